//! Tries the project's sample resources and test suites against what it ships.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Run;
use crate::crd::Crd;
use crate::files::large::LazyCrd;
use crate::files::{input, unchecked};
use crate::pipeline::build::blame;
use crate::pipeline::job::Output;
use crate::server::{self, suite::Suite};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics};

impl Run {
    /// What the API server would make of them. Returns how many tests the suites have.
    pub fn check_samples(&self, diagnostics: &mut Diagnostics) -> usize {
        let project = &self.project;
        if project.file.samples.is_empty() {
            return 0;
        }
        let mut tests = 0;
        let (plain, variants) = self.forms_for_samples();
        for pattern in project.file.samples.iter() {
            let place = pattern.span(&project.source);
            let first = diagnostics.len();
            let files = input::expand(&project.root, &[&pattern.value], diagnostics);
            let manifests = input::load(files, diagnostics);
            blame(&mut diagnostics[first..], Some(&place));
            let samples = manifests.iter().map(|(_, manifest)| manifest);
            let built = self.review.current.first_forms.values().map(LazyCrd::outline);
            diagnostics.report_all(unchecked::among(built, samples.clone()));

            let suites = Suite::all_in(samples.clone(), diagnostics);
            diagnostics.report_all(suites.par_iter().flat_map_iter(|suite| self.run_suite(suite)).collect::<Vec<_>>());

            tests += suites.iter().map(Suite::count).sum::<usize>();

            let mut checked = suites.len();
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
        tests
    }

    /// On each form of its CRD that is shipped with its gates.
    fn run_suite(&self, suite: &Suite) -> Vec<Diagnostic> {
        let known = &self.project.file.gates.names;
        let mut wanted: Vec<(&str, bool)> = Vec::new();
        for gate in &suite.feature_gates {
            let (name, is_on) = gate.strip_prefix('-').map_or((gate.as_str(), true), |name| (name, false));
            if !known.iter().any(|listed| listed == name) {
                let error = Diagnostic::error(format!("the project has no gate `{name}`")).at(suite.span_of(gate));
                return vec![error.help("list it under `gates.names`").suggest(name, known.iter().map(String::as_str))];
            }
            wanted.push((name, is_on));
        }

        let mut forms: Vec<(Option<&Output>, &Crd)> = Vec::new();
        for built in &self.build.targets {
            let target = &self.job.targets[built.index];
            let is_on = |name: &str| target.channel.iter().flat_map(|channel| &channel.on).any(|gate| gate == name);
            if wanted.iter().any(|(name, should_be_on)| is_on(name) != *should_be_on) {
                continue;
            }
            if target.outputs.is_empty() {
                forms.extend(built.installed.iter().map(|crd| (None, crd)));
            }
            for shipped in &built.shipped {
                forms.extend(shipped.crds.iter().map(|crd| (Some(&target.outputs[shipped.output]), crd)));
            }
        }
        forms.retain(|(_, crd)| crd.name() == suite.crd_name.as_str());
        forms.dedup_by(|(_, one), (_, other)| one.schemas == other.schemas);

        if forms.is_empty() {
            let names = self.review.current.first_forms.keys();
            return vec![match suite.feature_gates.first() {
                Some(gate) if names.clone().any(|name| *name == suite.crd_name.value) => Diagnostic::of(
                    code::SUITE_NOT_RUN,
                    "no target ships the CRD with these gates, so the suite was not run",
                )
                .at(suite.span_of(gate))
                .help("turn them on in a target's `gates`; a name after `-` must be off"),
                _ => suite.without_crd(names.map(String::as_str)),
            }];
        }
        let mut diagnostics = Vec::new();
        for (output, crd) in &forms {
            let place = if forms.len() > 1 { output.and_then(|output| output.place.clone()) } else { None };
            let faults = suite.run(crd, self.project.kubernetes).into_iter();
            diagnostics.extend(faults.map(|fault| fault.diagnostic.related(place.clone(), "as this output ships it")));
        }
        diagnostics
    }

    /// The first forms that some output ships as they are, and then each output's other forms.
    fn forms_for_samples(&self) -> (Vec<LazyCrd>, Vec<(&Output, Vec<LazyCrd>)>) {
        let mut first_builders: FxHashMap<&str, usize> = FxHashMap::default();
        let mut plain: Vec<LazyCrd> = Vec::new();
        let mut variants = Vec::new();
        let mut taken = FxHashSet::default();
        let gates_of = |index: usize| self.job.targets[index].channel.as_ref().map(|channel| &channel.on);
        for built in &self.build.targets {
            let target = &self.job.targets[built.index];
            if target.outputs.is_empty() {
                plain.extend(built.installed.iter().cloned().map(LazyCrd::from));
            }
            for shipped in &built.shipped {
                let output = &target.outputs[shipped.output];
                let mut own = Vec::new();
                for crd in &shipped.crds {
                    let first = *first_builders.entry(crd.name()).or_insert(built.index);
                    if first == built.index && !output.is_a_variant() {
                        plain.extend(taken.insert(crd.name()).then(|| crd.clone().into()));
                    // Another channel is meant to lack the fields that samples of the first one set.
                    } else if gates_of(first) == gates_of(built.index) {
                        own.push(crd.clone().into());
                    }
                }
                if !own.is_empty() {
                    variants.push((output, own));
                }
            }
        }
        (plain, variants)
    }
}
