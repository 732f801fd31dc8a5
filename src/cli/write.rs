//! Carries out a plan, or shows how far the disk is from it.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::TempPath;

use super::console::Console;
use crate::files::plan::{self, OutputFile, Pending, State};
use crate::files::unified::unified;
use crate::text::diagnostic::{Diagnostic, Level, Result};
use crate::text::source::display_path;

const STAGED_PREFIX: &str = ".crdforge-";
const STAGED_SUFFIX: &str = ".tmp";
/// Each claim holds a file descriptor.
const MOST_CLAIMS: usize = 128;

/// Writes the files of a plan that are out of date and deletes the stale ones: all of that, or none.
///
/// Every file is staged beside its target before the first is renamed, so a kill leaves each wholly old or wholly new.
pub fn carry_out<'a>(plan: impl IntoIterator<Item = &'a Pending>, stale: &[PathBuf]) -> Result<()> {
    let outdated: Vec<&Pending> = plan.into_iter().filter(|pending| !pending.is_current()).collect();
    let mut folders: Vec<&Path> = outdated.iter().map(|pending| folder_of(&pending.target)).collect();
    folders.extend(stale.iter().map(|path| folder_of(path)));
    folders.sort_unstable();
    folders.dedup();
    let _claims: Vec<File> = folders.into_iter().take(MOST_CLAIMS).filter_map(claim).collect();
    let stage_one =
        |pending: &&Pending| stage(pending).map_err(|error| Diagnostic::io("write", &pending.file.path(), &error));
    // Collected in two steps, so that the error is that of the first file whatever the threads do.
    let staged: Vec<Result<TempPath>> = outdated.par_iter().map(stage_one).collect();
    let staged: Result<Vec<TempPath>> = staged.into_iter().collect();
    let mut done: Vec<Step> = Vec::new();
    let result = staged.and_then(|staged| commit(&outdated, staged, stale, &mut done));
    if result.is_err() {
        for step in done.into_iter().rev() {
            step.undo();
        }
    }
    result.map_err(|error| error.help("no file was changed"))
}

/// A file that has been replaced, made or deleted.
struct Step<'a> {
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

fn commit<'a>(
    outdated: &[&'a Pending],
    staged: Vec<TempPath>,
    stale: &'a [PathBuf],
    done: &mut Vec<Step<'a>>,
) -> Result<()> {
    for path in stale {
        let old = Old::keep(path);
        match std::fs::remove_file(path) {
            Ok(()) => done.push(Step { path, old }),
            // Another run was first.
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            Err(error) => return Err(Diagnostic::io("delete", path, &error)),
        }
    }
    for (pending, staged) in outdated.iter().zip(staged) {
        let old = if matches!(pending.state, State::Missing) { Old::Absent } else { Old::keep(&pending.target) };
        staged
            .persist(&pending.target)
            .map_err(|failure| Diagnostic::io("write", &pending.file.path(), &failure.error))?;
        done.push(Step { path: &pending.target, old });
    }
    Ok(())
}

impl Old {
    fn keep(path: &Path) -> Old {
        let link = staged_name().make_in(folder_of(path), |link| std::fs::hard_link(path, link));
        link.map_or(Old::Lost, |link| Old::Kept(link.into_temp_path()))
    }
}

impl Step<'_> {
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
pub fn announce(plan: &[Pending], stale: &[PathBuf], console: &Console) {
    for pending in plan.iter().filter(|pending| !pending.is_current()) {
        console.status(format!("wrote {}", display_path(&pending.file.path())));
    }
    for path in stale {
        console.status(format!("deleted {}", display_path(path)));
    }
}

/// Writes files that come from no build, unless the run has failed.
pub fn create(files: Vec<OutputFile>, console: &mut Console) -> Result<()> {
    let plan = console.collecting(|diagnostics| plan::inspect(files, diagnostics));
    if !console.failed() {
        carry_out(&plan, &[])?;
        announce(&plan, &[], console);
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
    staged.as_file_mut().write_all(&pending.encoding().encode(&pending.file.text))?;
    Ok(staged.into_temp_path())
}

/// Prints a unified diff of each file that is out of date, as a finding. Returns how many are.
pub fn show_drift(plan: &[Pending], console: &mut Console) -> usize {
    let describe = |pending: &Pending| {
        let name = display_path(&pending.file.path());
        let below = name.trim_start_matches('/');
        let (verdict, old_name) = match pending.state {
            State::Missing => ("missing", "/dev/null".to_owned()),
            _ => ("changed", format!("a/{below}")),
        };
        let old_text = pending.existing().map_or("", |existing| &existing.text);
        (format!("{verdict}: {name}"), unified(&old_name, &format!("b/{below}"), old_text, &pending.file.text))
    };
    let drift: Vec<(String, String)> = plan.par_iter().filter(|pending| !pending.is_current()).map(describe).collect();
    for (_, diff) in &drift {
        console.print(diff);
    }
    for (verdict, _) in &drift {
        console.status(verdict);
        console.record(Level::Finding);
    }
    drift.len()
}
