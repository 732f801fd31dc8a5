//! Asks the model of the API server about the CRDs that a target is about to write.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::build::{Build, BuiltTarget};
use super::job::{Job, Output, SourceKind, Target};
use crate::changes::snapshot;
use crate::crd::Crd;
use crate::generators::Unit;
use crate::outputs;
use crate::server::{self, Fault, KnownFaults, Outcome, size::Helm};
use crate::text::diagnostic::{Diagnostic, Level};

/// One list for each CRD of the units, in order.
pub fn faults_of(job: &Job, target: &Target, units: &[Unit]) -> Vec<Vec<Fault>> {
    if target.is_only_documentation() {
        return Vec::new();
    }
    let crds = units.iter().flat_map(|unit| &unit.crds);
    Vec::from_iter(crds)
        .into_par_iter()
        .map(|crd| server::check_to_write(crd, None, &job.budget, job.servers))
        .collect()
}

/// For a frontend that passes on what it is given. A fault that a CRD came with is not of our making, so it is a warning.
pub fn as_given(job: &Job, units: &[Unit], faults: Vec<Vec<Fault>>) -> Vec<Diagnostic> {
    let worst = job.frontend.level_of_refusals();
    let mut diagnostics = Vec::new();
    let crds = units.iter().flat_map(|unit| unit.crds.iter().map(move |crd| (unit, crd)));
    for ((unit, crd), faults) in crds.zip(faults) {
        // controller-gen also passes on what is none of its work: a kind with no group, which has been warned of,
        // and a manifest that its packages do not define.
        if worst < Level::Finding && (crd.group().is_empty() || unit.has_left_alone(crd)) {
            continue;
        }
        let inherited = match unit.excused_form_of(crd) {
            Some(given) if faults.iter().any(|fault| fault.outcome == Outcome::Refused) => {
                KnownFaults::new(server::check_to_write(given, None, &job.budget, job.servers))
            }
            _ => KnownFaults::default(),
        };
        for fault in faults {
            let is_inherited = fault.outcome == Outcome::Refused && inherited.has(&fault);
            let mut diagnostic = fault.diagnostic;
            if is_inherited {
                diagnostic.level = Level::Warning;
                diagnostic.message += "; the CRD came with this fault, and will not install";
            } else if diagnostic.level > worst {
                diagnostic.level = worst;
                diagnostic.message += "; this CRD will not install";
            }
            diagnostics.push(diagnostic);
        }
    }
    diagnostics
}

/// For a project: each output's CRDs as they reach a cluster. The faults of the target's own forms
/// count only as far as an output ships them.
pub fn as_shipped(job: &Job, built: &BuiltTarget) -> Vec<Diagnostic> {
    let target = &job.targets[built.index];
    if target.is_only_documentation() {
        return Vec::new();
    }
    let crds = built.units.iter().flat_map(|unit| &unit.crds);
    let own: FxHashMap<&str, (&Crd, &[Fault])> =
        crds.zip(&built.faults).map(|(crd, faults)| (crd.name(), (crd, faults.as_slice()))).collect();
    let mut forms: Vec<(Option<&Output>, &Crd)> = Vec::new();
    for shipped in &built.shipped {
        forms.extend(shipped.crds.iter().map(|crd| (Some(&target.outputs[shipped.output]), crd)));
    }
    if target.outputs.is_empty() {
        forms.extend(built.installed.iter().map(|crd| (None, crd)));
    }

    let judge = |(output, crd): &(Option<&Output>, &Crd)| {
        let known = own.get(crd.name()).copied();
        let mut diagnostics = Vec::new();
        for Fault { mut diagnostic, .. } in server::check_to_write(crd, known, &job.budget, job.servers) {
            let is_the_targets = known.is_some_and(|(_, faults)| faults.iter().any(|it| it.diagnostic == diagnostic));
            if let Some(output) = output
                && !is_the_targets
            {
                diagnostic = diagnostic.related(output.place.clone(), "as this output ships it");
            }
            diagnostics.push(diagnostic);
        }
        diagnostics
    };
    let mut diagnostics: Vec<Diagnostic> = forms.par_iter().flat_map_iter(judge).collect();
    let mut seen = FxHashSet::default();
    diagnostics
        .retain(|it| seen.insert((it.message.clone(), it.position(), it.subject.as_ref().map(|it| it.crd.clone()))));
    diagnostics.extend(defined_twice(target, &built.units));
    diagnostics
}

/// Of two CRDs with one name, a cluster gets whichever is applied last.
fn defined_twice(target: &Target, units: &[Unit]) -> Vec<Diagnostic> {
    // Templates would put both in one file, so they cannot be written at all.
    let share_a_file = matches!(target.source.value, SourceKind::Templates(_));
    let mut seen: FxHashMap<&str, &Crd> = FxHashMap::default();
    let mut diagnostics = Vec::new();
    for crd in units.iter().flat_map(|unit| &unit.crds).filter(|crd| share_a_file || crd.is_whole()) {
        let Some(first) = seen.insert(crd.name(), crd) else { continue };
        if share_a_file || !are_alike(first, crd) {
            let finding = outputs::defined_twice(first, crd);
            diagnostics.push(if share_a_file { finding.with_level(Level::Error) } else { finding });
        }
    }
    diagnostics
}

/// Whether the two define the same API. Prose, labels, annotations and the order of the versions do not count.
pub fn are_alike(left: &Crd, right: &Crd) -> bool {
    snapshot::write_visible(left) == snapshot::write_visible(right)
}

/// The CRDs of one target are installed together. Those of two targets may be alternatives.
pub fn name_clashes(job: &Job, built: &BuiltTarget) -> Vec<Diagnostic> {
    let faults = server::check_names(built.units.iter().flat_map(|unit| &unit.crds));
    faults.into_iter().map(|fault| fault.diagnostic.with_level(job.frontend.level_of_refusals())).collect()
}

pub fn helm_budget(job: &Job, build: &Build) -> Option<Diagnostic> {
    job.budget.helm?;
    let texts: Vec<String> = build.crds().iter().map(|crd| outputs::yaml_documents(&[crd], job.release)).collect();
    Helm::estimate(&texts.iter().map(String::as_str).collect::<Vec<_>>(), &job.budget).diagnostic(&job.budget)
}
