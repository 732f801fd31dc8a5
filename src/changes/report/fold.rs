//! Writes many paths as few: `.spec.{livenessProbe, readinessProbe}.{exec, grpc}`.

use std::collections::BTreeMap;

use crate::crd::schema::{SchemaPath, Step};

/// The width that a list of names is wrapped at.
const WIDTH: usize = 96;
/// A list of this many names stays on its line.
const UNBROKEN: usize = 3;

/// The names that each step may have. `name[*]` is one step.
type Pattern = Vec<Vec<String>>;

/// One line for each pattern, and further, indented ones where it ends in many names.
pub fn fold<'a>(paths: impl Iterator<Item = &'a [Step]>) -> Vec<String> {
    let mut patterns: Vec<Pattern> = paths.map(pattern_of).collect();
    let longest = patterns.iter().map(Vec::len).max().unwrap_or(0);
    for from_end in 1..=longest {
        patterns = merge_at(patterns, from_end);
    }
    // The fields of one object come before anything that lies deeper in it.
    patterns.sort_by(|left, right| parent_and_last(left).cmp(&parent_and_last(right)));
    patterns.iter().flat_map(lines).collect()
}

/// Makes one pattern of those that are the same but for one step, counted from their ends.
fn merge_at(patterns: Vec<Pattern>, from_end: usize) -> Vec<Pattern> {
    let mut names_by_rest = BTreeMap::<Pattern, Vec<String>>::new();
    for mut pattern in patterns {
        let names = match pattern.len().checked_sub(from_end) {
            Some(index) => std::mem::take(&mut pattern[index]),
            None => Vec::new(),
        };
        names_by_rest.entry(pattern).or_default().extend(names);
    }
    let mut merged = Vec::new();
    for (mut pattern, mut names) in names_by_rest {
        if let Some(index) = pattern.len().checked_sub(from_end) {
            names.sort();
            pattern[index] = names;
        }
        merged.push(pattern);
    }
    merged
}

fn parent_and_last(pattern: &Pattern) -> (&[Vec<String>], &[Vec<String>]) {
    pattern.split_at(pattern.len().saturating_sub(1))
}

fn pattern_of(path: &[Step]) -> Pattern {
    let mut pattern = Pattern::new();
    for field_with_items in path.chunk_by(|_, next| *next == Step::Element) {
        let written = SchemaPath(field_with_items.to_vec()).to_string();
        pattern.push(vec![written.strip_prefix('.').unwrap_or(&written).to_owned()]);
    }
    pattern
}

fn lines(pattern: &Pattern) -> Vec<String> {
    if pattern.is_empty() {
        return vec![".".to_owned()];
    }
    let mut lines = Vec::new();
    let mut line = String::new();
    for names in pattern {
        if let [only] = names.as_slice() {
            line += &format!(".{only}");
            continue;
        }
        line += ".{";
        for (index, name) in names.iter().enumerate() {
            let overflows = names.len() > UNBROKEN && line.len() + name.len() > WIDTH;
            if index > 0 && overflows {
                lines.push(format!("{line},"));
                line = "  ".to_owned();
            } else if index > 0 {
                line += ", ";
            }
            line += name;
        }
        line += "}";
    }
    lines.push(line);
    lines
}
