//! A model of the Kubernetes API server: would it take this CRD, and what would it do to these resources?
//!
//! `check_crd` judges a CRD: `document` has the rules for all but its schemas, and `structure` those for the
//! schemas. An `Endpoint` creates or updates one resource, and `check_resources` does so for whole manifests.
//! Each answers for one Kubernetes version. `switch` has the ways in which versions differ, and `range` joins the
//! answers of several.

mod breach;
mod cause;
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
mod go_text;
mod go_type;
mod junctors;
mod keywords;
pub mod lint;
mod metadata;
mod name_clash;
pub mod number;
mod part;
mod range;
mod resources;
mod scale;
mod schema_rules;
mod selectable;
pub mod size;
mod structure;
pub mod suite;
pub mod switch;
mod topology;
mod value;
mod wording;

use crate::crd::{Crd, Kubernetes, KubernetesChoice, SCHEMA_KEY, Version};
pub use coerce::fill_defaults;
pub use endpoint::{Endpoint, Written};
use fault::SchemaFault;
pub use fault::{Fault, KnownFaults, Outcome, ValueFault};
pub use name_clash::{NameClash, check_names, name_clashes};
pub use part::{Judgement, PartJudge};
pub use resources::{Resources, check_resources};

/// The faults of a CRD, other than its size. A fault in a shared schema is reported at the first path that reaches it.
pub fn check_crd(crd: &Crd, kubernetes: KubernetesChoice) -> Vec<Fault> {
    range::across_those_that_differ(kubernetes, |server| faults_on(server, crd, crd.versions()))
}

/// As ValidateCustomResourceDefinition in apiextensions-apiserver, after strict decoding. Of the schemas, it looks at
/// those of `versions`.
fn faults_on<'a>(server: Kubernetes, crd: &Crd, versions: impl Iterator<Item = Version<'a>>) -> Vec<Fault> {
    let mut faults = Vec::new();
    for ValueFault { path, diagnostic, .. } in document::check(crd, server) {
        let diagnostic = diagnostic.or_at(crd.span(&path.pointer()));
        faults.push(Fault::in_crd(crd.name(), None, path.to_string(), diagnostic));
    }
    let mut walk = structure::Walk::new(server);
    for (index, version) in versions.enumerate() {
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

/// What is wrong with a CRD that is about to be written, size included. `known` is another form of it with its faults,
/// which saves judging the same schemas again.
pub fn check_to_write(
    crd: &Crd,
    known: Option<(&Crd, &[Fault])>,
    budget: &size::Budget,
    kubernetes: KubernetesChoice,
) -> Vec<Fault> {
    let has_same_versions = |other: &Crd| {
        other.schemas == crd.schemas && other.document()["spec"]["versions"] == crd.document()["spec"]["versions"]
    };
    let mut faults = match known.filter(|(other, _)| has_same_versions(other)) {
        Some((other, faults)) if other.document() == crd.document() => return faults.to_vec(),
        Some((_, faults)) => {
            let mut own =
                range::across_those_that_differ(kubernetes, |server| faults_on(server, crd, std::iter::empty()));
            own.extend(faults.iter().filter(|fault| fault.version.is_some()).cloned());
            own
        }
        None => check_crd(crd, kubernetes),
    };
    faults.extend(size::limits(crd, budget).into_iter().map(|diagnostic| Fault::of_whole(crd.name(), diagnostic)));
    faults
}
