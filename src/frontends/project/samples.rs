//! Tries the project's sample resources against what it ships.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Run;
use crate::crd::Crd;
use crate::files::{input, unchecked};
use crate::pipeline::build::blame;
use crate::pipeline::job::Output;
use crate::server;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics};

impl Run {
    /// What the API server would make of them.
    pub fn check_samples(&self, diagnostics: &mut Diagnostics) {
        let project = &self.project;
        if project.file.samples.is_empty() {
            return;
        }
        let (plain, variants) = self.forms_for_samples();
        for pattern in project.file.samples.iter() {
            let place = pattern.span(&project.source);
            let first = diagnostics.len();
            let files = input::expand(&project.root, &[&pattern.value], diagnostics);
            let manifests = input::load(files, diagnostics);
            blame(&mut diagnostics[first..], Some(&place));
            let samples = manifests.iter().map(|(_, manifest)| manifest);
            diagnostics.report_all(unchecked::among(self.review.current.first_forms.values(), samples.clone()));

            let mut checked = 0;
            let mut seen = FxHashSet::default();
            for (output, crds) in [(None, &plain)].into_iter().chain(variants.iter().map(|(it, crds)| (Some(it), crds)))
            {
                let resources = server::check_resources(crds, samples.clone(), None, project.kubernetes);
                checked += resources.checked;
                for fault in resources.faults.into_iter().map(|fault| fault.diagnostic) {
                    if seen.insert((fault.message.clone(), fault.position())) {
                        let place = output.and_then(|output| output.place.clone());
                        diagnostics.report(fault.related(place, "as this output ships it"));
                    }
                }
            }
            if checked == 0 && diagnostics.len() == first {
                let warning =
                    Diagnostic::of(code::NO_SAMPLES, "no resource here is of a kind that the project defines");
                diagnostics.report(warning.at(place).help("check their apiVersion and kind"));
            }
        }
    }

    /// The first forms that some output ships as they are, and then each output's other forms.
    fn forms_for_samples(&self) -> (Vec<Crd>, Vec<(&Output, Vec<Crd>)>) {
        let mut first_builders: FxHashMap<&str, usize> = FxHashMap::default();
        let mut plain: Vec<Crd> = Vec::new();
        let mut variants = Vec::new();
        let mut taken = FxHashSet::default();
        let gates_of = |index: usize| self.job.targets[index].channel.as_ref().map(|channel| &channel.on);
        for built in &self.build.targets {
            let target = &self.job.targets[built.index];
            if target.outputs.is_empty() {
                plain.extend(built.installed.iter().cloned());
            }
            for shipped in &built.shipped {
                let output = &target.outputs[shipped.output];
                let mut own = Vec::new();
                for crd in &shipped.crds {
                    let first = *first_builders.entry(crd.name()).or_insert(built.index);
                    if first == built.index && !output.is_a_variant() {
                        plain.extend(taken.insert(crd.name()).then(|| crd.clone()));
                    // Another channel is meant to lack the fields that samples of the first one set.
                    } else if gates_of(first) == gates_of(built.index) {
                        own.push(crd.clone());
                    }
                }
                variants.push((output, own));
            }
        }
        (plain, variants)
    }
}
