//! A model of the Kubernetes API server: would it take this CRD, and what would it do to these resources?
//!
//! `check_crd` judges a CRD: `document` has the rules for all but its schemas, and `structure` those for the
//! schemas. An `Endpoint` creates or updates one resource, and `check_resources` does so for whole manifests.
//! Each answers for one Kubernetes version. `switch` has the ways in which versions differ, and `range` joins the
//! answers of several.

pub mod cel;
mod coerce;
mod conversion;
mod correlate;
mod defaults;
mod document;
mod endpoint;
mod extensions;
mod fault;
mod field;
pub mod formats;
mod go_type;
mod keywords;
pub mod lint;
mod metadata;
pub mod node;
pub mod number;
mod part;
mod range;
mod resources;
mod scale;
mod schema_rules;
mod selectable;
pub mod size;
mod structure;
pub mod switch;
mod topology;
mod value;
mod wording;

use rayon::prelude::*;

use crate::crd::{Crd, Kubernetes, KubernetesChoice, SCHEMA_KEY};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Level};
pub use endpoint::{Endpoint, Written};
use fault::SchemaFault;
pub use fault::{Fault, KnownFaults, Outcome, ValueFault};
pub use part::{Judgement, PartJudge};
pub use resources::{Resources, check_resources};

/// The faults of a CRD, other than its size. A fault in a shared schema is reported at the first path that reaches it.
pub fn check_crd(crd: &Crd, kubernetes: KubernetesChoice) -> Vec<Fault> {
    range::across(kubernetes, |server| faults_on(server, crd))
}

/// As ValidateCustomResourceDefinition in apiextensions-apiserver, after strict decoding.
fn faults_on(server: Kubernetes, crd: &Crd) -> Vec<Fault> {
    let mut faults = Vec::new();
    for ValueFault { path, diagnostic, .. } in document::check(crd, server) {
        let diagnostic = diagnostic.or_at(crd.span(&path.pointer()));
        faults.push(Fault::in_crd(crd.name(), None, path.to_string(), diagnostic));
    }
    let mut walk = structure::Walk::new(server);
    for (index, version) in crd.versions().enumerate() {
        let Some(schema) = version.schema else { continue };
        let mut found = walk.version(schema, &version);
        for cel::RuleFault { path, subject, diagnostic } in cel::check_rules(schema, server) {
            found.push((path, SchemaFault { subject, diagnostic }));
        }
        for (path, SchemaFault { subject, diagnostic }) in found {
            let diagnostic = diagnostic.or_at(crd.span(&format!("/spec/versions/{index}/schema/{SCHEMA_KEY}")));
            faults.push(Fault::in_crd(crd.name(), Some(version.name), path.to_string(), diagnostic).about(subject));
        }
    }
    faults
}

/// What is wrong with CRDs that are about to be written, size included. Each may come after the form in which it
/// was given. A fault that it already had then is not of our making, so it is only a warning.
pub fn check_before_writing(
    crds: &[(Option<&Crd>, &Crd)],
    budget: &size::Budget,
    kubernetes: KubernetesChoice,
) -> Vec<Diagnostic> {
    let faults_of = |crd: &Crd| {
        let mut faults = check_crd(crd, kubernetes);
        for diagnostic in size::limits(crd, budget) {
            faults.push(Fault::of_whole(crd.name(), diagnostic));
        }
        faults
    };
    let judge = |(given, written): &(Option<&Crd>, &Crd)| {
        let faults = faults_of(written);
        let inherited = match given {
            Some(given) if faults.iter().any(|fault| fault.outcome == Outcome::Refused) => {
                KnownFaults::new(faults_of(given))
            }
            _ => KnownFaults::default(),
        };
        faults.into_iter().map(move |fault| {
            // A budget is the project's own limit, so it holds whoever made the CRD too large.
            let is_budget = fault.diagnostic.code == Some(code::SIZE_OVER_BUDGET);
            if fault.outcome != Outcome::Refused || is_budget || !inherited.has(&fault) {
                return fault.diagnostic;
            }
            let message = format!("{}; the CRD came with this fault, and will not install", fault.diagnostic.message);
            Diagnostic { message, ..fault.diagnostic }.with_level(Level::Warning)
        })
    };
    crds.par_iter().flat_map_iter(judge).collect()
}
