//! Carries out a plan, or shows how far the disk is from it.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::TempPath;

use super::console::Console;
use crate::files::plan::{self, OutputFile, Pending, State};
use crate::files::unified::unified;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result};
use crate::text::source::display_path;

const STAGED_PREFIX: &str = ".crdforge-";
const STAGED_SUFFIX: &str = ".tmp";
/// Each claim holds a file descriptor.
const MOST_CLAIMS: usize = 128;

fn outdated(plan: &[Pending]) -> Vec<&Pending> {
    plan.iter().filter(|pending| !matches!(pending.state, State::Current)).collect()
}

/// Stages every file beside its target before it renames the first, so a failure changes nothing
/// and a kill leaves each file wholly old or wholly new. Returns the files that it wrote.
pub fn write(plan: &[Pending]) -> Result<Vec<&Pending>> {
    let outdated = outdated(plan);
    let failed = |pending: &Pending, error| Diagnostic::io("write", &pending.file.path(), &error);
    let mut folders: Vec<&Path> = outdated.iter().map(|pending| folder_of(pending)).collect();
    folders.sort_unstable();
    folders.dedup();
    let _claims: Vec<File> = folders.into_iter().take(MOST_CLAIMS).filter_map(claim).collect();
    let staged: Vec<Result<TempPath>> = outdated
        .par_iter()
        .map(|pending| stage(pending).map_err(|error| failed(pending, error).help("no file was changed")))
        .collect();
    for (pending, staged) in outdated.iter().zip(staged.into_iter().collect::<Result<Vec<_>>>()?) {
        staged
            .persist(&pending.target)
            .map_err(|failure| failed(pending, failure.error).help("run again to finish"))?;
    }
    Ok(outdated)
}

/// Writes the files and names those that changed, unless the run has failed.
pub fn create(files: Vec<OutputFile>, console: &mut Console) -> Result<()> {
    let mut diagnostics = Diagnostics::default();
    let plan = plan::inspect(files, &mut diagnostics);
    console.report_all(diagnostics);
    if !console.failed() {
        write(&plan)?
            .iter()
            .for_each(|pending| console.status(format!("wrote {}", display_path(&pending.file.path()))));
    }
    Ok(())
}

fn folder_of(pending: &Pending) -> &Path {
    pending.target.parent().unwrap_or(Path::new("."))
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
    let folder = folder_of(pending);
    if matches!(pending.state, State::Missing) && !folder.is_dir() {
        std::fs::create_dir_all(folder)?;
    }
    // `create_new` gives the mode of an ordinary file, where tempfile's own would be 0600.
    let mut staged = tempfile::Builder::new()
        .prefix(STAGED_PREFIX)
        .suffix(STAGED_SUFFIX)
        .make_in(folder, |path| File::create_new(path))?;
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
    let describe = |pending: &&Pending| {
        let name = display_path(&pending.file.path());
        let below = name.trim_start_matches('/');
        let (verdict, old_name) = match pending.state {
            State::Missing => ("missing", "/dev/null".to_owned()),
            _ => ("changed", format!("a/{below}")),
        };
        let old_text = pending.existing().map_or("", |existing| &existing.text);
        (format!("{verdict}: {name}"), unified(&old_name, &format!("b/{below}"), old_text, &pending.file.text))
    };
    let drift: Vec<(String, String)> = outdated(plan).par_iter().map(describe).collect();
    drift.iter().for_each(|(_, diff)| console.print(diff));
    for (verdict, _) in &drift {
        console.status(verdict);
        console.record(Level::Finding);
    }
    drift.len()
}

/// Another run may have been first.
pub fn delete(paths: &[PathBuf], console: &Console) -> Result<()> {
    for path in paths {
        match std::fs::remove_file(path) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                return Err(Diagnostic::io("delete", path, &error));
            }
            _ => console.status(format!("deleted {}", display_path(path))),
        }
    }
    Ok(())
}
