//! Sets a build's files against the disk, and keeps them off everything that the run has read.

use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::build::{Build, Read};
use super::job::{Job, SourceKind};
use crate::crd::STAMP;
use crate::files::manifest::Manifest;
use crate::files::reader::folder_of_pattern;
use crate::files::staged::{Content, OutputFile, Staged, StagedFile};
use crate::generators::go_code::is_marked;
use crate::outputs::plan::{self, Pending};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::repository::real_path;
use crate::text::source::{Source, display_path};
use crate::types::compat::Release;
use crate::types::go::may_be_go_source;

impl Job {
    /// Takes the build's files. If this reports a finding or an error, none of them may be written.
    pub fn plan(&self, build: &mut Build, diagnostics: &mut Diagnostics) -> Vec<Pending> {
        let refused = self.files_over_inputs(build, diagnostics);
        let staged = std::mem::take(&mut build.staged).files.into_iter();
        let files: Vec<OutputFile> = staged.filter(|it| !refused.contains(&it.real_path)).map(|it| it.file).collect();
        let level = self.frontend.level_of_refusals();
        diagnostics.report_all(files.iter().filter_map(unreadable_header).map(|fault| fault.with_level(level)));
        let plan = plan::inspect(files, self.frontend.replacing(), diagnostics);
        diagnostics.report_all(other_release(&plan, self.frontend.compat_setting()));
        plan
    }

    /// Reports the files that would replace one that the run has read, and returns their real paths.
    fn files_over_inputs(&self, build: &mut Build, diagnostics: &mut Diagnostics) -> FxHashSet<PathBuf> {
        // A module has thousands of files, so their real paths are looked up only if an output could be one of them.
        if build.staged.files.iter().any(|staged| may_be_go_source(&staged.real_path)) {
            let read = |path| Read { path, role: "Go source", target: None, place: None };
            // `./...` takes in the apply configurations of an earlier run, which are no source of this one.
            let outputs: FxHashSet<PathBuf> = build.territories.iter().map(|it| real_path(&it.path)).collect();
            let is_output = |path: &PathBuf| {
                outputs.contains(&real_path(path)) && Source::read(path).is_ok_and(|source| is_marked(&source.text))
            };
            let sources: Vec<PathBuf> =
                self.loader.files_read().into_par_iter().filter(|path| !is_output(path)).collect();
            build.reads.extend(sources.into_iter().map(read));
        }
        let mut reads: FxHashMap<PathBuf, Vec<&Read>> = FxHashMap::default();
        for read in &build.reads {
            reads.entry(real_path(&read.path)).or_default().push(read);
        }
        let mut refused = FxHashSet::default();
        for staged in &build.staged.files {
            let mut readers = reads.get(&staged.real_path).into_iter().flatten();
            if let Some(error) = readers.find_map(|read| conflict(staged, read)) {
                diagnostics.report(error);
                refused.insert(staged.real_path.clone());
            }
        }
        refused
    }

    /// A run must leave nothing for the next one to do. Only a file that the next run would read can break that, so
    /// if the plan changes one, the job is built again on what the plan leaves.
    pub fn check_second_run(&self, build: &Build, plan: &[Pending]) -> Option<Diagnostic> {
        let mut inputs: FxHashSet<PathBuf> = build.reads.iter().map(|read| real_path(&read.path)).collect();
        for target in &self.targets {
            if let SourceKind::Templates(patterns) | SourceKind::Crds(patterns) = &target.source.value {
                inputs.extend(patterns.iter().map(|pattern| real_path(&self.root.join(folder_of_pattern(pattern)))));
            }
        }
        let is_input = |pending: &Pending| pending.target.ancestors().any(|path| inputs.contains(path));
        let cause = plan.iter().find(|pending| !pending.is_current() && is_input(pending))?;

        let mut left = Staged::default();
        for pending in plan {
            left.add(pending.file.clone(), 0);
        }
        let mut faults = Diagnostics::default();
        let mut second = self.build_on(&left, &mut faults);
        self.files_over_inputs(&mut second, &mut faults);
        let differs = |staged: &&StagedFile| match left.get(&staged.real_path) {
            // A file that has kept a stale object is longer than what was built for it.
            Some(first) => first.text != staged.file.text && first.built.is_none(),
            None => !staged.real_path.exists(),
        };
        let outcome = match faults.iter().find(|fault| fault.level >= crate::text::diagnostic::Level::Finding) {
            Some(fault) => format!("fail: {}", fault.message),
            None => format!("change {}", display_path(&second.staged.files.iter().find(differs)?.file.path())),
        };
        let message = format!("a second run would read the new {}, and {outcome}", display_path(&cause.file.path()));
        let help = "write the output to a folder that no source reads; in place, a `merge` patch can be repeated";
        Some(Diagnostic::of(code::NOT_REPEATABLE, message).help(help))
    }
}

/// Why a file may not be written over one that the run has read from the disk.
fn conflict(staged: &StagedFile, read: &Read) -> Option<Diagnostic> {
    // An edit in place is fine, unless another target has already built on the text that it replaces.
    if let Some(original) = staged.file.edit_of.as_ref().filter(|it| real_path(&it.path) == staged.real_path)
        && (read.target == Some(staged.writer) || original.digest == Source::digest_of(&staged.file.text))
    {
        return None;
    }
    let help = match read.target.is_some_and(|reader| reader < staged.writer) {
        true => "write the output elsewhere; if this source is meant to read it, put the target that writes it first",
        false => "write the output elsewhere",
    };
    let message =
        format!("an output would replace {}, which this run reads as {}", display_path(&staged.file.path()), read.role);
    Some(Diagnostic::error(message).at(read.place.clone()).help(help))
}

/// A `headerFile` is copied as it is, and the usual one holds Go's comments.
fn unreadable_header(file: &OutputFile) -> Option<Diagnostic> {
    if file.edit_of.is_some() || !matches!(file.content, Content::Objects(_)) {
        return None;
    }
    let (header, _) = file.text.split_once("---\napiVersion:")?;
    if header.lines().all(|line| line.is_empty() || line.starts_with(['#', '{'])) {
        return None;
    }
    let source = Source::new(display_path(&file.path()), header);
    let parsed = Manifest::parse(source.clone(), &mut Diagnostics::default());
    if parsed.is_ok_and(|manifest| manifest.objects().all(|object| object.get("kind").is_some())) {
        return None;
    }
    let message = format!("the header of {} is not YAML, so kubectl and kustomize refuse the file", source.name);
    Some(
        Diagnostic::of(code::KUBECTL_CANNOT_READ, message).at(source.span(0..0)).help("start each of its lines with #"),
    )
}

/// If the files on disk come from another release, that explains the diff better than the diff does.
fn other_release(plan: &[Pending], setting: &str) -> Option<Diagnostic> {
    for pending in plan.iter().filter(|pending| !pending.is_current()) {
        let Some(existing) = &pending.existing else { continue };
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
