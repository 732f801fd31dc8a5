//! Fits the CRDs that a project ships, on top of its overrides.

use std::path::PathBuf;

use super::{Fitted, Form, Subject, fit};
use crate::crd::Crd;
use crate::files::input;
use crate::files::staged::Staged;
use crate::frontends::project::{DEFAULT_OVERRIDES, Project};
use crate::pipeline::build::{Build, BuiltTarget};
use crate::pipeline::job::{Job, Placed};
use crate::pipeline::ship::Shipped;
use crate::server::size::{Budget, Size};
use crate::text::code;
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
    let path = overrides_to_extend(project, &job, build, diagnostics);
    let existing = if path.exists() { Some(Source::read(&path)?) } else { None };
    let mut forms = Vec::new();
    for built in build.targets.iter().filter(|built| overrides_of(project, &job, built) == path) {
        forms.extend(forms_of(&job, built));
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
    let fails_check = |fault: &Diagnostic| {
        fault.level >= Level::Finding || fault.code.is_some_and(|it| it.fails_check() || it == code::MASK_CANNOT_REACH)
    };
    diagnostics.report_all(faults.into_iter().filter(|fault| fails_check(fault) && is_new(fault)));
    Ok((fitted, path))
}

/// The file of the first target with a CRD that is too large.
fn overrides_to_extend(project: &Project, job: &Job, build: &Build, diagnostics: &mut Diagnostics) -> PathBuf {
    let is_too_large = |form: &Form| form.size(&form.crd, &job.budget).excess() > 0;
    let too_large = build.targets.iter().filter(|built| forms_of(job, built).iter().any(is_too_large));
    let paths: Vec<PathBuf> = too_large.map(|built| overrides_of(project, job, built)).collect();
    if let Some(other) = paths.iter().find(|path| **path != paths[0]) {
        let note =
            Diagnostic::note(format!("CRDs that take their overrides from {} are too large too", display_path(other)));
        diagnostics.report(note.help("put these rules in place, and then run `crdforge size --fit` again"));
    }
    let of_first_target = || build.targets.first().map(|built| overrides_of(project, job, built));
    paths.into_iter().next().or_else(of_first_target).unwrap_or_default()
}

/// A target with no overrides takes the default file once that exists.
fn overrides_of(project: &Project, job: &Job, built: &BuiltTarget) -> PathBuf {
    let named = job.targets[built.index].overrides.as_ref();
    named.map_or_else(|| project.root.join(DEFAULT_OVERRIDES), |file| file.value.clone())
}

/// An output that reshapes its CRDs has forms of its own. The others share the target's, if there are any others.
fn forms_of(job: &Job, built: &BuiltTarget) -> Vec<Form> {
    let outputs = &job.targets[built.index].outputs;
    let (reshaped, plain): (Vec<&Shipped>, Vec<&Shipped>) = built.shipped.iter().partition(|shipped| {
        let output = &outputs[shipped.output];
        output.overrides.is_some() || output.options.drops_descriptions
    });
    let reshaped_crds = reshaped.iter().flat_map(|shipped| &shipped.crds);
    let mut forms: Vec<Form> = reshaped_crds.map(|crd| Form { crd: crd.clone(), extra_bytes: 0 }).collect();
    if plain.is_empty() && !reshaped.is_empty() {
        return forms;
    }

    // Client-side apply counts annotations twice.
    let applied_bytes = |crd: &Crd| Size::of(crd, None, &Budget::default()).usages[0].bytes;
    for crd in built.units.iter().flat_map(|unit| &unit.crds) {
        let shipped = plain.iter().flat_map(|shipped| &shipped.crds).chain(&built.installed);
        let largest = shipped.filter(|shipped| shipped.name() == crd.name()).map(applied_bytes).max();
        forms.push(Form { crd: crd.clone(), extra_bytes: largest.unwrap_or(0).saturating_sub(applied_bytes(crd)) });
    }
    forms
}
