//! The files that a run wants, set against what is on disk. Writing and checking both start here.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::ownership::{self, Shrinking};
use crate::files::documents::ObjectId;
use crate::files::staged::{Content, OutputFile};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result};
use crate::text::repository::{self, real_path};
use crate::text::source::{Encoding, Source, display_path};

pub struct Pending {
    pub file: OutputFile,
    /// Where the bytes go once links are followed.
    pub target: PathBuf,
    pub state: State,
    /// The text that was there when it was read. `None` if there was none, or if it is no longer needed.
    pub existing: Option<Arc<Source>>,
    /// Of that text, to see that nobody has changed the file since.
    pub digest: Option<u64>,
    pub encoding: Encoding,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Current,
    Missing,
    Changed,
    /// It is to be deleted.
    Obsolete,
}

/// What becomes of a file that holds more than its new text.
#[derive(Clone, Copy, PartialEq)]
pub enum Replacing {
    /// Objects of the output's sort stay in it, and anything else is a finding.
    KeepsObjects,
    /// Those objects go, since the file mirrors an input. Anything else is a finding.
    DropsObjects,
    /// As controller-gen does, with a warning in place of the finding.
    DropsAnything,
}

impl Pending {
    /// For a file that has been read. `None` deletes it.
    pub fn edit(path: &Path, existing: &Arc<Source>, text: Option<String>) -> Pending {
        let state = if text.is_some() { State::Changed } else { State::Obsolete };
        let file = OutputFile::at(path, text.unwrap_or_default(), Content::Any);
        let (digest, encoding) = (Some(existing.digest()), existing.encoding);
        Pending { file, target: real_path(path), state, existing: Some(Arc::clone(existing)), digest, encoding }
    }

    pub fn is_current(&self) -> bool {
        self.state == State::Current
    }
}

/// Files that cannot or must not be written are reported and left out.
pub fn inspect(files: Vec<OutputFile>, replacing: Replacing, diagnostics: &mut Diagnostics) -> Vec<Pending> {
    let mut plan: Vec<Pending> = Vec::new();
    let mut claimed: FxHashMap<PathBuf, usize> = FxHashMap::default();
    let inspect_one = |file: OutputFile| {
        let mut faults = Diagnostics::default();
        let pending = against_disk(file, replacing, &mut faults);
        (faults.report_err(pending), faults)
    };
    for (pending, faults) in files.into_par_iter().map(inspect_one).collect::<Vec<_>>() {
        diagnostics.report_all(faults);
        let Some(pending) = pending else { continue };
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

fn against_disk(mut file: OutputFile, replacing: Replacing, warnings: &mut Diagnostics) -> Result<Pending> {
    let path = file.path();
    let shown = display_path(&path);
    if file.name.as_os_str().is_empty() || !file.name.components().all(|part| matches!(part, Component::Normal(_))) {
        let error =
            Diagnostic::error(format!("the name {} leads out of {}", file.name.display(), display_path(&file.folder)));
        return Err(error.help("a CRD's group and plural may hold only small letters, digits, `-` and `.`"));
    }
    let target = real_path(&path);
    repository::check_writing(&path, &target)?;
    let original = file.edit_of.take();
    let encoding = original.as_ref().map(|original| original.encoding);

    // An edit in place is held against the text that it was made from, and not against a later one.
    let (mut existing, mut digest) = (None, None);
    let mut state = State::Changed;
    match (std::fs::metadata(&target), &original) {
        (Err(error), _) if error.kind() == std::io::ErrorKind::NotFound => state = State::Missing,
        (Err(error), _) => return Err(Diagnostic::io("write", &path, &error)),
        (Ok(metadata), _) if !metadata.is_file() => {
            let error = Diagnostic::error(format!("cannot write {shown}: it is not a regular file"));
            return Err(error.help("move it out of the way"));
        }
        (_, Some(original)) if original.path == path || real_path(&original.path) == target => {
            (existing, digest) = (original.source.clone(), Some(original.digest));
            file.content = Content::Any;
        }
        _ => match Source::read(&path) {
            Ok(source) => (digest, existing) = (Some(source.digest()), Some(source)),
            Err(_) if replacing == Replacing::DropsAnything || matches!(file.content, Content::Any) => {}
            Err(error) => return Err(error),
        },
    }
    file.edit_of = original;

    if let Some(existing) = existing.as_ref().filter(|existing| existing.text != file.text) {
        match ownership::check(existing, &file) {
            Ok(Some(Shrinking { old, new })) if replacing == Replacing::KeepsObjects => {
                file.text = new.with_the_rest_of(&old)?;
                file.built = Some(new.objects().map(ObjectId::of).collect());
            }
            Ok(_) => {}
            Err(finding) if replacing == Replacing::DropsAnything => {
                warnings.report(finding.with_level(Level::Warning))
            }
            Err(finding) => return Err(finding),
        }
    }
    if existing.as_ref().map_or(digest == Some(Source::digest_of(&file.text)), |it| it.text == file.text) {
        state = State::Current;
    }
    if state != State::Current && !target.starts_with(real_path(&file.folder)) {
        let message =
            format!("{shown} would change, but it links to a file outside the output folder and is left alone");
        let fault = Diagnostic::of(code::DRIFT_BEHIND_LINK, message);
        return Err(fault.help(format!("update {} where it comes from", display_path(&target))));
    }
    let encoding = encoding.or(existing.as_ref().map(|source| source.encoding)).unwrap_or_default();
    let keeps_old_text = file.edit_of.as_ref().is_none_or(|original| original.source.is_some());
    // A current file has the text that is planned for it, and is searched for stale objects only if it has kept some.
    if !keeps_old_text || (state == State::Current && file.built.is_none()) {
        existing = None;
    }
    Ok(Pending { file, target, state, existing, digest, encoding })
}
