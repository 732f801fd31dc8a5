//! Writes many paths as few: `.spec.{livenessProbe, readinessProbe}.{exec, grpc}`.

use std::collections::BTreeMap;

use crate::crd::schema::SchemaPath;
use crate::text::data::Text;

/// The width that a list of names is wrapped at.
const WIDTH: usize = 96;
/// A list of this many names stays on its line.
const UNBROKEN: usize = 3;

/// The names that each step may have. `name[*]` is one step.
type Pattern = Vec<Vec<String>>;

/// One line for each pattern, and further, indented ones where it ends in many names.
pub fn fold<'a>(paths: impl Iterator<Item = &'a [Option<Text>]>) -> Vec<String> {
    let mut patterns: Vec<Pattern> = paths.map(steps).collect();
    for from_end in 1..=patterns.iter().map(Vec::len).max().unwrap_or(0) {
        // Patterns that are the same but for this step become one.
        let mut merged = BTreeMap::<Pattern, Vec<String>>::new();
        for mut pattern in patterns {
            let names = pattern.len().checked_sub(from_end).map(|index| std::mem::take(&mut pattern[index]));
            merged.entry(pattern).or_default().extend(names.into_iter().flatten());
        }
        let restore = |(mut pattern, mut names): (Pattern, Vec<String>)| {
            names.sort();
            if let Some(index) = pattern.len().checked_sub(from_end) {
                pattern[index] = names;
            }
            pattern
        };
        patterns = merged.into_iter().map(restore).collect();
    }
    patterns.sort_by(|left, right| {
        left.split_last().map(|it| (it.1, it.0)).cmp(&right.split_last().map(|it| (it.1, it.0)))
    });
    patterns.iter().flat_map(lines).collect()
}

fn steps(path: &[Option<Text>]) -> Pattern {
    let step = |steps: &[Option<Text>]| {
        let written = SchemaPath(steps.to_vec()).to_string();
        vec![written.strip_prefix('.').unwrap_or(&written).to_owned()]
    };
    path.chunk_by(|_, next| next.is_none()).map(step).collect()
}

fn lines(pattern: &Pattern) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = String::from(if pattern.is_empty() { "." } else { "" });
    for names in pattern {
        let (open, close) = if names.len() == 1 { (".", "") } else { (".{", "}") };
        line += open;
        for (index, name) in names.iter().enumerate() {
            if index > 0 && names.len() > UNBROKEN && line.len() + name.len() > WIDTH {
                lines.push(std::mem::replace(&mut line, "  ".to_owned()) + ",");
            } else if index > 0 {
                line += ", ";
            }
            line += name;
        }
        line += close;
    }
    lines.push(line);
    lines
}
