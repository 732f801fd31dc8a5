//! The allowances for what lint finds in a repository as it is, so that `check` tells only of new traps.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::draft::keys;
use crate::text::code::{self, Code};
use crate::text::diagnostic::Diagnostic;

/// These would fail `check` too, and `init` cannot mend them.
pub const WARNINGS: [Code; 2] = [code::DEEPCOPY_NOT_COVERED, code::PLAIN_TYPE_AS_VERSION];

/// A code with more entries than this gets wider ones, so that the project file stays short.
const MOST_ENTRIES: usize = 8;
const REASON: &str = "It was there before crdforge.";

/// A CRD and a path in it. `None` stands for any.
type Scope<'a> = (Option<&'a str>, Option<&'a str>);

pub fn existing(findings: &[Diagnostic]) -> Vec<Value> {
    let mut by_code: BTreeMap<&str, BTreeSet<Scope>> = BTreeMap::new();
    for finding in findings {
        let scope = match &finding.subject {
            Some(subject) => (Some(subject.crd.as_str()), Some(subject.path.as_str()).filter(|path| *path != ".")),
            None => (None, finding.span.as_ref().map(|span| span.source.name.as_str())),
        };
        let Some(code) = finding.code else { continue };
        by_code.entry(code.name()).or_default().insert(scope);
    }
    let mut entries = Vec::new();
    for (code, exact) in by_code {
        let by_path = exact.iter().map(|(_, path)| (None, *path)).collect();
        let by_crd = exact.iter().map(|(crd, _)| (*crd, None)).collect();
        let narrowest = [exact, by_path, by_crd].into_iter().find(|scopes| scopes.len() <= MOST_ENTRIES);
        for (crd, path) in narrowest.unwrap_or(BTreeSet::from([(None, None)])) {
            entries.push(keys(json!({ "code": code, "crd": crd, "path": path, "reason": REASON })).into());
        }
    }
    entries
}
