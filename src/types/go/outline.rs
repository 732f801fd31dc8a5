//! An outline of the standard library's types that APIs use, for machines without Go. It has no comments.

use std::sync::Arc;

use super::package::Package;
use crate::text::source::Source;

static OUTLINE: &str = include_str!("outline.txt");

const NAME_PREFIX: &str = "<built-in ";

/// The source of a standard package. One that the outline lacks declares nothing.
pub fn outline(path: &str) -> Arc<Source> {
    // The name is the last part of the path, as in `math/rand`, or the last before a version: `math/rand/v2`.
    let last_part = path.rsplit('/').find(|part| *part != "v2").unwrap_or(path);
    let name = last_part.replace(|letter: char| !letter.is_alphanumeric(), "_");
    let mut sections = OUTLINE.split("\n== ").filter_map(|section| section.split_once('\n'));
    let declarations = sections.find(|(heading, _)| heading.trim_end() == path).map_or("", |(_, body)| body);
    Source::new(format!("{NAME_PREFIX}{path}>"), format!("package {name}\n{declarations}"))
}

pub fn is_outline(package: &Package) -> bool {
    package.files.first().is_some_and(|file| file.source.name.starts_with(NAME_PREFIX))
}
