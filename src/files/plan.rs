//! The files that a run wants, set against what is on disk. Writing and checking both start here.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::{Encoding, Source, display_path};

pub struct OutputFile {
    /// The folder that the user named. Nothing is written outside it.
    pub folder: PathBuf,
    /// Below `folder`. It may come from input, and is not trusted.
    pub name: PathBuf,
    pub text: String,
    /// The file that this one is an edit of. Its encoding is kept; a file that is generated whole
    /// keeps that of the file that it replaces.
    pub edit_of: Option<Original>,
    /// For a file of the user's, the name and digest of each CRD in it that crdforge keeps current.
    pub parts: Vec<(String, String)>,
}

pub struct Original {
    pub path: PathBuf,
    pub encoding: Encoding,
    /// `None` once a large run has let it go. The plan then keeps no old text for this file either.
    pub source: Option<Arc<Source>>,
}

impl Original {
    pub fn new(path: &Path, source: &Arc<Source>) -> Original {
        Original { path: path.to_owned(), encoding: source.encoding, source: Some(Arc::clone(source)) }
    }
}

pub struct Pending {
    pub file: OutputFile,
    /// Where the bytes go once links are followed.
    pub target: PathBuf,
    pub state: State,
}

pub enum State {
    Current,
    Missing,
    /// With what it holds now, if that is text.
    Changed(Option<Arc<Source>>),
}

impl OutputFile {
    pub fn new(folder: impl Into<PathBuf>, name: impl Into<PathBuf>, text: String) -> OutputFile {
        OutputFile { folder: folder.into(), name: name.into(), text, edit_of: None, parts: Vec::new() }
    }

    /// For a file that the user named itself.
    pub fn at(path: &Path, text: String) -> OutputFile {
        OutputFile::new(path.parent().unwrap_or(Path::new("")), path.file_name().unwrap_or_default(), text)
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join(&self.name)
    }
}

impl Pending {
    pub fn is_current(&self) -> bool {
        matches!(self.state, State::Current)
    }

    pub fn is_edit_in_place(&self) -> bool {
        self.file.edit_of.as_ref().is_some_and(|original| real_path(&original.path) == self.target)
    }

    pub fn existing(&self) -> Option<&Arc<Source>> {
        if let State::Changed(existing) = &self.state { existing.as_ref() } else { None }
    }

    pub fn encoding(&self) -> Encoding {
        match &self.file.edit_of {
            Some(original) => original.encoding,
            None => self.existing().map(|source| source.encoding).unwrap_or_default(),
        }
    }
}

/// Files that cannot or must not be written are reported and left out.
pub fn inspect(files: Vec<OutputFile>, diagnostics: &mut Diagnostics) -> Vec<Pending> {
    let mut plan: Vec<Pending> = Vec::new();
    let mut claimed: FxHashMap<PathBuf, usize> = FxHashMap::default();
    for inspected in files.into_par_iter().map(inspect_one).collect::<Vec<_>>() {
        let Some(pending) = diagnostics.report_err(inspected) else { continue };
        match claimed.get(&pending.target) {
            None => {
                claimed.insert(pending.target.clone(), plan.len());
                plan.push(pending);
            }
            Some(earlier) if plan[*earlier].file.text == pending.file.text => {}
            Some(_) => {
                let message =
                    format!("two different outputs would be written to {}", display_path(&pending.file.path()));
                diagnostics.report(Diagnostic::error(message).help("give them different folders or names"));
            }
        }
    }
    for pending in &plan {
        if let Some(outer) = pending.target.ancestors().skip(1).find(|folder| claimed.contains_key(*folder)) {
            let message = format!("{} would be a file for one output and a folder for another", display_path(outer));
            diagnostics.report(Diagnostic::error(message).help("give them different folders or names"));
        }
    }
    plan
}

fn inspect_one(file: OutputFile) -> Result<Pending> {
    let path = file.path();
    let shown = display_path(&path);
    if file.name.as_os_str().is_empty() || !file.name.components().all(|part| matches!(part, Component::Normal(_))) {
        let error =
            Diagnostic::error(format!("the name {} leads out of {}", file.name.display(), display_path(&file.folder)));
        return Err(error.help("a CRD's group and plural may hold only small letters, digits, `-` and `.`"));
    }
    let failed = |error| Diagnostic::io("write", &path, &error);
    let target = follow_links(&path, 0).map_err(failed)?;
    let state = match std::fs::metadata(&target) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => State::Missing,
        Err(error) => return Err(failed(error)),
        Ok(metadata) if !metadata.is_file() => {
            return Err(Diagnostic::error(format!("cannot write {shown}: it is not a regular file"))
                .help("move it out of the way"));
        }
        Ok(_) => {
            let already_read = file.edit_of.as_ref().filter(|original| original.path == path);
            let keeps_old_text = file.edit_of.as_ref().is_none_or(|original| original.source.is_some());
            match already_read.and_then(|original| original.source.clone()).or_else(|| Source::read(&path).ok()) {
                Some(existing) if existing.text == file.text => State::Current,
                existing => State::Changed(existing.filter(|_| keeps_old_text)),
            }
        }
    };
    if !matches!(state, State::Current) && !target.starts_with(follow_links(&file.folder, 0).map_err(failed)?) {
        let warning = Diagnostic::of(
            code::DRIFT_BEHIND_LINK,
            format!("{shown} would change, but it links to a file outside the output folder and is left alone"),
        );
        return Err(warning.help(format!("update {} where it comes from", display_path(&target))));
    }
    Ok(Pending { file, target, state })
}

/// The one name of a file that may not exist yet, whatever links and `..` lead to it.
pub fn real_path(path: &Path) -> PathBuf {
    follow_links(path, 0).unwrap_or_else(|_| path.to_owned())
}

/// Like `canonicalize`, for a path whose end may not exist yet.
fn follow_links(path: &Path, links_followed: usize) -> std::io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    match (path.canonicalize(), path.parent(), path.components().next_back()) {
        (Err(error), Some(parent), Some(last))
            if error.kind() == std::io::ErrorKind::NotFound && links_followed < MOST_LINKS =>
        {
            let parent = follow_links(parent, links_followed)?;
            match std::fs::read_link(path) {
                Ok(link) => follow_links(&parent.join(link), links_followed + 1),
                Err(_) if last == Component::ParentDir => Ok(parent.parent().unwrap_or(&parent).to_owned()),
                Err(_) => Ok(parent.join(last)),
            }
        }
        (resolved, ..) => resolved,
    }
}
