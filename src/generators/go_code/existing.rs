//! What a project's generated Go file keeps of the one that it replaces.

use super::header::is_marked;
use crate::types::go::DEFAULT_BUILD_TAG;

/// The generated text with the build constraint of the existing one, or the existing text if gofmt makes them equal.
pub fn in_place_of(existing: &str, generated: &str) -> String {
    if existing == generated || generated.is_empty() || !is_marked(existing) {
        return generated.to_owned();
    }

    // Without the usual tag the file would be read as source, and never be renewed.
    let constraint = constraint_of(existing);
    let mut text = generated.to_owned();
    if constraint.contains(&format!("!{DEFAULT_BUILD_TAG}")) {
        text.replace_range(..constraint_of(generated).len(), constraint);
    }
    if without_layout(&text) == without_layout(existing) { existing.to_owned() } else { text }
}

fn constraint_of(text: &str) -> &str {
    let is_constraint = |line: &&str| line.starts_with("//go:build") || line.starts_with("// +build");
    &text[..text.split_inclusive('\n').take_while(is_constraint).map(str::len).sum()]
}

/// The lines without what gofmt and goimports may change: white space, blank lines, and the order of the imports.
fn without_layout(text: &str) -> Vec<String> {
    // The indentation of an embedded schema is part of its meaning.
    let (code, schema) = text.split_once("(`types:").unwrap_or((text, ""));
    let mut lines: Vec<String> = code.lines().map(|line| line.split_whitespace().collect()).collect();
    lines.extend(schema.lines().map(str::to_owned));
    lines.retain(|line| !line.is_empty());
    if let Some(start) = lines.iter().position(|line| line == "import(") {
        let count = lines[start..].iter().position(|line| line == ")").unwrap_or(0);
        lines[start..start + count].sort();
    }
    lines
}
