//! An outline of the standard library's types that APIs use, for machines without Go. It has no comments.

use std::sync::Arc;

use super::package::Package;
use crate::text::source::{Source, Span};

static OUTLINE: &str = include_str!("outline.txt");

const NAME_PREFIX: &str = "<built-in ";

/// Stands for the comment of each type here, until the pipeline puts in the real one or takes this out. It is one
/// byte long, so that no limit on the length of descriptions cuts it.
pub const UNKNOWN_COMMENT: &str = "\u{1A}";

/// The source of a standard package. One that the outline lacks declares nothing.
pub fn outline(path: &str) -> Arc<Source> {
    // The name is the last part of the path, as in `math/rand`, or the last before a version: `math/rand/v2`.
    let last_part = path.rsplit('/').find(|part| *part != "v2").unwrap_or(path);
    let name = last_part.replace(|letter: char| !letter.is_alphanumeric(), "_");
    let mut sections = OUTLINE.split("\n== ").filter_map(|section| section.split_once('\n'));
    let declarations = sections.find(|(heading, _)| heading.trim_end() == path).map_or("", |(_, body)| body);
    let text =
        format!("package {name}\n{declarations}").replace("\ntype ", &format!("\n\n// {UNKNOWN_COMMENT}\ntype "));
    Source::new(format!("{NAME_PREFIX}{path}>"), text)
}

pub fn is_outline(package: &Package) -> bool {
    package.files.first().is_some_and(|file| file.source.name.starts_with(NAME_PREFIX))
}

pub fn is_in_outline(span: &Span) -> bool {
    span.source.name.starts_with(NAME_PREFIX)
}
