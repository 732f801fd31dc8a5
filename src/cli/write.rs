//! Carries out a plan.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use rayon::prelude::*;
use tempfile::TempPath;

use super::console::Console;
use crate::files::staged::OutputFile;
use crate::outputs::plan::{self, Pending, Replacing, State};
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::repository;
use crate::text::source::{Source, display_path};

const STAGED_PREFIX: &str = ".crdforge-";
const STAGED_SUFFIX: &str = ".tmp";
/// Each claim holds a file descriptor.
const MOST_CLAIMS: usize = 128;

/// Writes and deletes the files of a plan that are out of date: all of that, or none.
///
/// Every file is staged beside its target before the first is renamed, so a kill leaves each wholly old or wholly new.
pub fn carry_out(plan: &[Pending]) -> Result<()> {
    let outdated: Vec<&Pending> = plan.iter().filter(|pending| !pending.is_current()).collect();
    for pending in &outdated {
        repository::check_writing(&pending.file.path(), &pending.target)?;
    }
    let mut folders: Vec<&Path> = outdated.iter().map(|pending| folder_of(&pending.target)).collect();
    folders.sort_unstable();
    folders.dedup();
    let _claims: Vec<File> = folders.into_iter().take(MOST_CLAIMS).filter_map(claim).collect();
    // Collected in two steps, so that the error is that of the first file whatever the threads do.
    let staged: Vec<Result<TempPath>> =
        outdated.par_iter().map(|it| stage(it).map_err(|error| failure(it, &error))).collect();
    let staged: Result<Vec<TempPath>> = staged.into_iter().collect();
    let mut done: Vec<ReplacedFile> = Vec::new();
    let result = staged.and_then(|staged| commit(&outdated, staged, &mut done));
    if result.is_err() {
        for file in done.into_iter().rev() {
            file.undo();
        }
    }
    result.map_err(|error| error.or_help("no file was changed"))
}

/// A file that has been replaced, made or deleted.
struct ReplacedFile<'a> {
    path: &'a Path,
    old: Old,
}

enum Old {
    Absent,
    /// A second link to the old file, which is removed when this is dropped.
    Kept(TempPath),
    /// The file system has no hard links.
    Lost,
}

fn commit<'a>(outdated: &[&'a Pending], staged: Vec<TempPath>, done: &mut Vec<ReplacedFile<'a>>) -> Result<()> {
    outdated.par_iter().try_for_each(|pending| check_untouched(pending))?;
    for (pending, staged) in outdated.iter().zip(staged) {
        let old = if pending.state == State::Missing { Old::Absent } else { Old::keep(&pending.target) };
        let result = match pending.state {
            // Another run may have been first.
            State::Obsolete if !pending.target.exists() => Ok(()),
            State::Obsolete => std::fs::remove_file(&pending.target),
            _ => staged.persist(&pending.target).map_err(|failure| failure.error),
        };
        result.map_err(|error| failure(pending, &error))?;
        done.push(ReplacedFile { path: &pending.target, old });
    }
    Ok(())
}

/// Somebody may have saved the file while the run was building. Another run that has done the same work does no harm.
fn check_untouched(pending: &Pending) -> Result<()> {
    let now = Source::read(&pending.target).ok();
    let is_done = now.as_ref().map_or(pending.state == State::Obsolete, |now| now.text == pending.file.text);
    if is_done || now.map(|now| now.digest()) == pending.digest {
        return Ok(());
    }
    let error = Diagnostic::error(format!("{} has changed since it was read", display_path(&pending.file.path())));
    Err(error.help("no file was changed; run the command again"))
}

fn failure(pending: &Pending, error: &std::io::Error) -> Diagnostic {
    Diagnostic::io(if pending.state == State::Obsolete { "delete" } else { "write" }, &pending.file.path(), error)
}

impl Old {
    fn keep(path: &Path) -> Old {
        let link = staged_name().make_in(folder_of(path), |link| std::fs::hard_link(path, link));
        link.map_or(Old::Lost, |link| Old::Kept(link.into_temp_path()))
    }
}

impl ReplacedFile<'_> {
    /// The run is failing already, so a failure here has nothing to add.
    fn undo(self) {
        match self.old {
            Old::Absent => drop(std::fs::remove_file(self.path)),
            Old::Kept(old) => drop(old.persist(self.path)),
            Old::Lost => {}
        }
    }
}

/// Names the files that `carry_out` wrote and deleted.
pub fn announce(plan: &[Pending], console: &Console) {
    for pending in plan.iter().filter(|pending| !pending.is_current()) {
        let verb = if pending.state == State::Obsolete { "deleted" } else { "wrote" };
        console.status(format!("{verb} {}", display_path(&pending.file.path())));
    }
}

/// Writes files that come from no build, unless the run has failed.
pub fn create(files: Vec<OutputFile>, console: &mut Console) -> Result<()> {
    let plan = console.collecting(|diagnostics| plan::inspect(files, Replacing::DropsObjects, diagnostics));
    if !console.failed() {
        carry_out(&plan)?;
        announce(&plan, console);
    }
    Ok(())
}

fn staged_name() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(STAGED_PREFIX).suffix(STAGED_SUFFIX);
    builder
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Tells other runs that files are being staged in a folder. A run that finds itself alone there
/// first removes what a killed one left behind.
fn claim(folder: &Path) -> Option<File> {
    std::fs::create_dir_all(folder).ok()?;
    let handle = File::open(folder).ok()?;
    if handle.try_lock().is_ok() {
        let is_staged = |name: &str| name.starts_with(STAGED_PREFIX) && name.ends_with(STAGED_SUFFIX);
        for entry in
            std::fs::read_dir(folder).ok()?.flatten().filter(|entry| entry.file_name().to_str().is_some_and(is_staged))
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
    handle.lock_shared().ok().map(|()| handle)
}

fn stage(pending: &Pending) -> std::io::Result<TempPath> {
    let folder = folder_of(&pending.target);
    if matches!(pending.state, State::Missing) && !folder.is_dir() {
        std::fs::create_dir_all(folder)?;
    }
    // `create_new` gives the mode of an ordinary file, where tempfile's own would be 0600.
    let mut staged = staged_name().make_in(folder, |path| File::create_new(path))?;
    if let Ok(old) = std::fs::metadata(&pending.target) {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may; it matters when root writes into a user's checkout from a container.
            let _ = fchown(staged.as_file(), Some(old.uid()), Some(old.gid()));
        }
        staged.as_file().set_permissions(old.permissions())?;
    }
    staged.as_file_mut().write_all(&pending.encoding.encode(&pending.file.text))?;
    Ok(staged.into_temp_path())
}
