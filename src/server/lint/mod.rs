//! Finds the CRDs that the API server takes, and that then do not do what they say.
//!
//! These rules need nothing but the CRD. Those that compare it with its Go source are in types/go/lint.

mod absence;
mod dropped;
mod paths;
mod rules;
mod values;

use crate::crd::Crd;
use crate::text::diagnostic::Diagnostic;
use crate::text::yaml::Node;

/// `written` is the YAML that the CRD was read from, if that text is what gets applied.
pub fn check(crd: &Crd, written: Option<&Node>) -> Vec<Diagnostic> {
    let mut findings = dropped::check(crd, written);
    // No request reaches a version that is not served.
    for (index, version) in crd.versions().enumerate().filter(|(_, version)| version.is_served()) {
        findings.extend(paths::check(crd, index));
        findings.extend(values::check(crd, &version));
        findings.extend(rules::check(crd, &version));
    }
    findings
}
