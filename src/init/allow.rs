//! The allowances for what lint finds in a repository as it is, so that `check` tells only of new traps.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::draft::keys;
use crate::text::code::{self, Code};
use crate::text::diagnostic::Diagnostic;

/// These would fail `check` too, and `init` cannot mend them.
pub const WARNINGS: [Code; 2] = [code::DEEPCOPY_NOT_COVERED, code::PLAIN_TYPE_AS_VERSION];

/// A code with more entries than this gets one for all its CRDs and paths, so that the project file stays short.
const MOST_ENTRIES: usize = 8;
/// A longer list is left out, which stands for any CRD or any path.
const MOST_LISTED: usize = 100;
const REASON: &str = "It was there before crdforge.";

/// The paths that each CRD has findings at. `None` stands for no CRD, or for no path.
type Places<'a> = BTreeMap<Option<&'a str>, BTreeSet<Option<&'a str>>>;

pub fn existing(findings: &[Diagnostic]) -> Vec<Value> {
    let mut by_code: BTreeMap<&str, Places> = BTreeMap::new();
    for finding in findings {
        let (crd, path) = match &finding.subject {
            Some(subject) => (Some(subject.crd.as_str()), Some(subject.path.as_str()).filter(|path| *path != ".")),
            None => (None, finding.span.as_ref().map(|span| span.source.name.as_str())),
        };
        let Some(code) = finding.code else { continue };
        by_code.entry(code.name()).or_default().entry(crd).or_default().insert(path);
    }

    let mut entries = Vec::new();
    for (code, places) in by_code {
        // CRDs with the same paths share an entry.
        let mut by_paths: BTreeMap<BTreeSet<Option<&str>>, BTreeSet<Option<&str>>> = BTreeMap::new();
        for (crd, paths) in &places {
            by_paths.entry(paths.clone()).or_default().insert(*crd);
        }
        if by_paths.len() > MOST_ENTRIES {
            by_paths =
                BTreeMap::from([(places.values().flatten().copied().collect(), places.keys().copied().collect())]);
        }
        for (paths, crds) in by_paths {
            let entry = json!({ "code": code, "crd": listed(crds), "path": listed(paths), "reason": REASON });
            entries.push(keys(entry).into());
        }
    }
    entries
}

/// Null if one of them stands for any.
fn listed(names: BTreeSet<Option<&str>>) -> Value {
    match names.into_iter().collect::<Option<Vec<&str>>>().as_deref() {
        Some([only]) => json!(only),
        Some(names) if names.len() <= MOST_LISTED => json!(names),
        _ => Value::Null,
    }
}
