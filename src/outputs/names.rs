//! Patterns for the names of files, such as `crd-{plural}.yaml`.

use std::path::Path;

use crate::crd::Crd;

/// What controller-gen names its files.
pub const DEFAULT_PATTERN: &str = "{group}_{plural}.yaml";

type ReadName = fn(&Crd) -> String;

/// A longer value comes before one that may be a part of it.
pub const PLACEHOLDERS: [(&str, ReadName); 4] = [
    ("{group}", |crd| crd.group().to_owned()),
    ("{plural}", |crd| crd.plural().to_owned()),
    ("{Kind}", |crd| crd.kind().to_owned()),
    ("{kind}", |crd| crd.kind().to_lowercase()),
];

pub fn file_name(pattern: &str, crd: &Crd) -> String {
    let mut name = pattern.to_owned();
    for (placeholder, value) in PLACEHOLDERS {
        name = name.replace(placeholder, &value(crd));
    }
    name
}

/// Whether a pattern gives each kind a name of its own, and has no unknown placeholder.
pub fn is_valid(pattern: &str) -> bool {
    let mut rest = pattern.to_owned();
    for (placeholder, _) in PLACEHOLDERS {
        rest = rest.replace(placeholder, "");
    }
    !rest.contains(['{', '}', '/', '\\'])
        && PLACEHOLDERS[1..].iter().any(|(placeholder, _)| pattern.contains(placeholder))
}

/// The pattern that gives `crd` the name of this file, if there is one.
pub fn pattern_of(file: &Path, crd: &Crd) -> Option<String> {
    let name = file.file_name()?.to_str()?;
    let mut pattern = name.to_owned();
    for (placeholder, value) in PLACEHOLDERS {
        // The last, since a group or a prefix often holds the project's name, and so does its main kind.
        if let Some((before, after)) = pattern.rsplit_once(&value(crd))
            && !has_kind(&pattern)
        {
            pattern = format!("{before}{placeholder}{after}");
        }
    }
    Some(pattern).filter(|pattern| is_valid(pattern) && file_name(pattern, crd) == name)
}

fn has_kind(pattern: &str) -> bool {
    PLACEHOLDERS[1..].iter().any(|(placeholder, _)| pattern.contains(placeholder))
}

/// The name for `crd` beside a file that holds `sibling`.
pub fn named_like(file: &Path, sibling: &Crd, crd: &Crd) -> String {
    file_name(pattern_of(file, sibling).as_deref().unwrap_or(DEFAULT_PATTERN), crd)
}
