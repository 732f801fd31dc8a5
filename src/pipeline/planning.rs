//! Sets a build's files against the disk, and keeps them off everything that the run has read.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::build::{Build, Read};
use crate::crd::STAMP;
use crate::files::plan::{self, Pending, State, real_path};
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::source::display_path;
use crate::types::compat::Release;
use crate::types::go::may_be_go_source;

impl Build {
    /// Takes the build's files. If this reports an error, none of them may be written.
    pub fn plan(&mut self, diagnostics: &mut Diagnostics) -> Vec<Pending> {
        let mut writers: FxHashMap<PathBuf, usize> = FxHashMap::default();
        for built in &self.targets {
            writers.extend(self.files[built.files.clone()].iter().map(|file| (file.path(), built.index)));
        }
        let plan = plan::inspect(std::mem::take(&mut self.files), diagnostics);
        // A module has thousands of files, so their real paths are looked up only if an output could be one of them.
        if plan.iter().any(|pending| may_be_go_source(&pending.target)) {
            let read = |path| Read { path, role: "Go source", target: None, place: None };
            self.reads.extend(self.loader.files_read().into_iter().map(read));
        }
        let mut reads: FxHashMap<PathBuf, Vec<&Read>> = FxHashMap::default();
        for read in &self.reads {
            reads.entry(real_path(&read.path)).or_default().push(read);
        }
        for pending in &plan {
            let writer = writers.get(&pending.file.path()).copied();
            let mut readers = reads.get(&pending.target).into_iter().flatten();
            if let Some(error) = readers.find_map(|read| conflict(pending, writer, read)) {
                diagnostics.report(error);
            }
        }
        // What one target no longer generates, another still may.
        self.leftovers.retain(|leftover| {
            let path = real_path(&leftover.path);
            plan.iter().all(|pending| pending.target != path)
        });
        diagnostics.report_all(other_release(&plan, self.door.compat_setting()));
        plan
    }
}

/// Why the target at index `writer` may not write a file that the run has read from the disk.
fn conflict(pending: &Pending, writer: Option<usize>, read: &Read) -> Option<Diagnostic> {
    let is_read_earlier = read.target.zip(writer).is_some_and(|(reader, writer)| reader < writer);
    // An edit in place is fine, unless a target has already built on the text that it replaces.
    // A copy may gain files, which that target would read on the next run.
    let is_current = matches!(pending.state, State::Current) && pending.file.parts.is_empty();
    if pending.is_edit_in_place() && (read.target == writer || is_current) {
        return None;
    }
    let help = match is_read_earlier {
        true => "write the output elsewhere; if this source is meant to read it, put the target that writes it first",
        false => "write the output elsewhere",
    };
    Some(replaces_input(&pending.file.path(), read.role).at(read.place.clone()).help(help))
}

pub fn replaces_input(path: &Path, role: &str) -> Diagnostic {
    Diagnostic::error(format!("an output would replace {}, which this run reads as {role}", display_path(path)))
}

/// If the files on disk come from another release, that explains the diff better than the diff does.
fn other_release(plan: &[Pending], setting: &str) -> Option<Diagnostic> {
    for pending in plan {
        let Some(existing) = pending.existing() else { continue };
        let (Some((at, theirs)), Some((_, ours))) = (stamp(&existing.text), stamp(&pending.file.text)) else {
            continue;
        };
        if theirs == ours {
            continue;
        }
        let message =
            format!("the existing files were written by controller-gen {theirs}, and this run matches {ours}");
        let help = match Release::parse(theirs) {
            Ok(_) => format!("to keep their bytes, use {setting} {theirs}"),
            Err(_) => {
                format!("{setting} does not take {theirs}; docs/compatibility.md lists the releases that it takes")
            }
        };
        return Some(Diagnostic::note(message).at(existing.span(at..at + STAMP.len())).help(help));
    }
    None
}

/// Where controller-gen's annotation starts in a manifest's text, and the release that it names.
fn stamp(text: &str) -> Option<(usize, &str)> {
    let at = text.find(STAMP)?;
    let rest_of_line = text[at + STAMP.len()..].lines().next()?;
    Some((at, rest_of_line.trim_matches([':', ' ', '"', '\'', ','])))
}
