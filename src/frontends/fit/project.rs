//! Fits the CRDs that a project ships, on top of its overrides.

use std::path::PathBuf;

use super::{Fitted, Form, Subject, fit};
use crate::crd::Crd;
use crate::files::input;
use crate::files::staged::Staged;
use crate::frontends::project::{DEFAULT_OVERRIDES, Project};
use crate::pipeline::build::{Build, BuiltTarget};
use crate::pipeline::job::{Job, Placed};
use crate::server::size::{Budget, Size};
use crate::text::code::Code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result};
use crate::text::source::{Source, display_path};

/// The overrides, and the path where they belong. `job` and `build` are the project's as it is.
pub fn of_project(
    project: &Project,
    mut job: Job,
    build: &Build,
    diagnostics: &mut Diagnostics,
) -> Result<(Fitted, PathBuf)> {
    let budget = job.budget.clone();
    let path = overrides_to_extend(project, &job, build)?;
    let existing = if path.exists() { Some(Source::read(&path)?) } else { None };
    let mut forms = Vec::new();
    for built in build.targets.iter().filter(|built| overrides_of(project, &job, built) == path) {
        let crds = built.units.iter().flat_map(|unit| &unit.crds);
        forms.extend(crds.map(|crd| Form { crd: crd.clone(), extra_bytes: gain_when_shipped(crd, built) }));
    }
    let patterns: Vec<&String> = project.file.samples.iter().map(|pattern| &pattern.value).collect();
    let samples = input::load(input::expand(&project.root, &patterns, diagnostics), diagnostics);
    let samples: Vec<_> = samples.into_iter().map(|(_, manifest)| manifest).collect();
    let fitted = fit(&Subject::all(forms, &samples, &budget, project.kubernetes), existing.as_deref());
    if fitted.outcomes.is_empty() || fitted.outcomes.iter().any(|outcome| outcome.finding.is_some()) {
        return Ok((fitted, path));
    }

    // A patch of the project's may name something that is now gone, and only a build can tell.
    for built in &build.targets {
        if overrides_of(project, &job, built) == path {
            job.targets[built.index].overrides = Some(Placed::nowhere(path.clone()));
        }
    }
    let mut faults = Diagnostics::default();
    job.build_on(&Staged::of([(&path, &fitted.overrides)].into_iter()), &mut faults);
    let is_new = |fault: &Diagnostic| !build.verdicts.iter().any(|known| known.message == fault.message);
    let fails_check = |fault: &Diagnostic| fault.level >= Level::Finding || fault.code.is_some_and(Code::fails_check);
    diagnostics.report_all(faults.into_iter().filter(|fault| fails_check(fault) && is_new(fault)));
    Ok((fitted, path))
}

/// The one file that serves all the targets with a CRD that is too large.
fn overrides_to_extend(project: &Project, job: &Job, build: &Build) -> Result<PathBuf> {
    let is_too_large = |crd: &Crd| Size::of(crd, None, &job.budget).excess() > 0;
    let too_large = build.targets.iter().filter(|built| shipped_forms(built).any(is_too_large));
    let mut paths: Vec<PathBuf> = too_large.map(|built| overrides_of(project, job, built)).collect();
    paths.sort();
    paths.dedup();
    if let [first, second, ..] = &paths[..] {
        let (first, second) = (display_path(first), display_path(second));
        let error =
            Diagnostic::error(format!("the CRDs that are too large have different overrides: {first} and {second}"));
        return Err(
            error.help("run `crdforge size OUTPUT --fit` for each target, and add its rules to that target's file")
        );
    }
    let of_first_target = || build.targets.first().map(|built| overrides_of(project, job, built));
    Ok(paths.pop().or_else(of_first_target).unwrap_or_default())
}

/// A target with no overrides takes the default file once that exists.
fn overrides_of(project: &Project, job: &Job, built: &BuiltTarget) -> PathBuf {
    let named = job.targets[built.index].overrides.as_ref();
    named.map_or_else(|| project.root.join(DEFAULT_OVERRIDES), |file| file.value.clone())
}

fn shipped_forms(built: &BuiltTarget) -> impl Iterator<Item = &Crd> {
    built.shipped.iter().flat_map(|shipped| &shipped.crds).chain(&built.installed)
}

/// How many more bytes the largest form that an output ships has. Client-side apply counts annotations twice.
fn gain_when_shipped(crd: &Crd, built: &BuiltTarget) -> u64 {
    let applied_bytes = |crd: &Crd| Size::of(crd, None, &Budget::default()).usages[0].bytes;
    let largest = shipped_forms(built).filter(|shipped| shipped.name() == crd.name()).map(applied_bytes).max();
    largest.unwrap_or(0).saturating_sub(applied_bytes(crd))
}
