//! Asks the model of the API server about the CRDs that a target is about to write.

use rustc_hash::FxHashMap;

use super::build::{BuiltTarget, OutputForm};
use super::job::{Destination, Job, SourceKind, Target};
use crate::changes::snapshot;
use crate::crd::Crd;
use crate::generators::Unit;
use crate::outputs;
use crate::server::{self, size::Helm};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Level};

pub fn target(job: &Job, built: &BuiltTarget) -> Vec<Diagnostic> {
    let target = &job.targets[built.index];
    if target.is_only_documentation() {
        return Vec::new();
    }
    let worst = job.door.level_of_refusals();
    let mut pairs: Vec<(Option<&Crd>, &Crd)> = Vec::new();
    let units = built.units.iter().flat_map(|unit| std::iter::repeat_n(unit, unit.crds.len()));
    for (unit, crd) in units.zip(&built.installed) {
        // controller-gen also passes on what is none of its work: a kind with no group, which has been warned of,
        // and a manifest that its packages do not define.
        let is_passed_on = worst < Level::Finding && (crd.group().is_empty() || unit.has_left_alone(crd));
        if !is_passed_on {
            pairs.push((unit.excused_form_of(crd), crd));
        }
    }
    let mut diagnostics = server::check_before_writing(&pairs, &job.budget, job.servers);
    for refusal in diagnostics.iter_mut().filter(|diagnostic| diagnostic.level > worst) {
        refusal.level = worst;
        refusal.message += "; this CRD will not install";
    }
    for form in &built.output_forms {
        let place = &target.outputs[form.output].place;
        diagnostics.extend(added_by_output(job, built, form).map(|finding| finding.at(place.clone())));
    }
    if job.door.ships_its_sources() {
        diagnostics.extend(defined_twice(target, &built.units));
    }
    diagnostics
}

/// The findings that an output's own changes cause. Those of the target have been told, once for all its outputs.
fn added_by_output(job: &Job, built: &BuiltTarget, form: &OutputForm) -> impl Iterator<Item = Diagnostic> {
    // Labels and annotations are the same on every CRD, so one CRD shows what is wrong with them.
    let crds = form.crds.iter().take(if form.is_a_variant { usize::MAX } else { 1 });
    let pairs: Vec<_> = crds.map(|crd| (built.crds().find(|plain| plain.name() == crd.name()), crd)).collect();
    let budget = if form.is_a_variant { job.budget.clone() } else { Default::default() };
    let diagnostics = server::check_before_writing(&pairs, &budget, job.servers);
    diagnostics.into_iter().filter(|diagnostic| diagnostic.level == Level::Finding)
}

/// Of two CRDs with one name, a cluster gets whichever is applied last.
fn defined_twice(target: &Target, units: &[Unit]) -> Vec<Diagnostic> {
    // These would put both in one file, so they cannot be written at all.
    let share_a_file = matches!(target.source.value, SourceKind::Templates(_))
        || target.outputs.iter().any(|output| matches!(output.destination, Destination::Bundle(..)));
    let mut seen: FxHashMap<&str, &Crd> = FxHashMap::default();
    let mut diagnostics = Vec::new();
    for crd in units.iter().flat_map(|unit| &unit.crds).filter(|crd| share_a_file || is_whole(crd)) {
        let Some(first) = seen.insert(crd.name(), crd) else { continue };
        if share_a_file || !are_alike(first, crd) {
            let finding = Diagnostic::of(code::DEFINED_TWICE, format!("{} is defined twice in one target", crd.name()))
                .at(crd.span(""))
                .related(first.span(""), "also defined here")
                .help("rename or remove one");
            diagnostics.push(if share_a_file { finding.with_level(Level::Error) } else { finding });
        }
    }
    diagnostics
}

/// False for a kustomize patch, which looks like a CRD but has only a part of one.
pub fn is_whole(crd: &Crd) -> bool {
    crd.schemas.iter().any(Option::is_some) && !crd.plural().is_empty()
}

/// Whether the two define the same API. Prose, labels, annotations and the order of the versions do not count.
pub fn are_alike(left: &Crd, right: &Crd) -> bool {
    snapshot::write_visible(left) == snapshot::write_visible(right)
}

pub fn helm_budget(job: &Job, crds: &[Crd]) -> Option<Diagnostic> {
    job.budget.helm?;
    let texts: Vec<String> = crds.iter().map(|crd| outputs::yaml_documents(&[crd], job.release)).collect();
    Helm::estimate(&texts.iter().map(String::as_str).collect::<Vec<_>>()).diagnostic(&job.budget)
}
