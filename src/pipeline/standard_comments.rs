//! Keeps the bytes the same where Go is not installed.
//!
//! A field of a type such as `time.Duration` may be described by that type's comment, which only Go's own source has.
//! Without Go the type gets a placeholder, which passes through markers and overrides as the comment would. Wherever
//! one is left in a finished schema, the description that the existing output has at that place is put in.

use std::sync::Arc;

use super::existing;
use super::job::Target;
use crate::crd::Crd;
use crate::crd::schema::{NamedType, Schema};
use crate::generators::Unit;
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::source::Span;
use crate::types::go::{UNKNOWN_COMMENT, is_in_outline};

/// A Go comment names its subject within this many words: "A nonzero finite Float represents".
const OPENING_WORDS: usize = 4;

pub fn restore(target: &Target, units: &mut [Unit], diagnostics: &mut Diagnostics) {
    let lacks_some = |crd: &&Crd| crd.schemas.iter().flatten().any(|schema| has_placeholder(schema));
    let names: Vec<&str> = units.iter().flat_map(|unit| &unit.crds).filter(lacks_some).map(Crd::name).collect();
    if names.is_empty() {
        return;
    }
    let mut on_disk = existing::in_outputs(target, |text| names.iter().any(|name| text.contains(name)));
    on_disk.extend(units.iter().filter_map(Unit::edit).flat_map(|edit| edit.manifest.crds.clone()));
    for crd in units.iter_mut().flat_map(|unit| &mut unit.crds) {
        for index in 0..crd.schemas.len() {
            let mut earlier: Vec<&Schema> = Vec::new();
            for namesake in on_disk.iter().filter(|other| other.name() == crd.name()) {
                let same_version = namesake.versions().find(|version| version.name == crd.version(index).name);
                earlier.extend(same_version.and_then(|version| version.schema).map(Arc::as_ref));
            }
            if let Some(schema) = &mut crd.schemas[index] {
                restore_in(schema, &earlier, None, diagnostics);
            }
        }
    }
}

fn has_placeholder(schema: &Schema) -> bool {
    is_placeholder(schema)
        || schema.children().any(|(_, child)| has_placeholder(child))
        || schema.branches().any(|branch| has_placeholder(branch))
}

fn is_placeholder(schema: &Schema) -> bool {
    schema.description.as_deref() == Some(UNKNOWN_COMMENT)
}

/// `earlier` has the schemas that stand at the same place in the existing outputs. `field` is the Go field around it.
fn restore_in(schema: &mut Arc<Schema>, earlier: &[&Schema], field: Option<&Span>, diagnostics: &mut Diagnostics) {
    if !has_placeholder(schema) {
        return;
    }
    let schema = Arc::make_mut(schema);
    let own_place = schema.origin.span().filter(|span| !is_in_outline(span));
    let field = own_place.as_ref().or(field);
    if is_placeholder(schema) {
        let types = standard_types(schema);
        let comment = earlier_comment(&types, earlier);
        if comment.is_none() {
            diagnostics.report(missing_comment(&types).at(field.cloned()));
        }
        schema.description = comment;
    }
    for (name, property) in &mut schema.properties {
        let earlier: Vec<&Schema> =
            earlier.iter().filter_map(|old| old.properties.get(name)).map(Arc::as_ref).collect();
        restore_in(property, &earlier, field, diagnostics);
    }
    if let Some(element) = schema.element_mut() {
        let earlier: Vec<&Schema> = earlier.iter().filter_map(|old| old.element()).map(Arc::as_ref).collect();
        restore_in(element, &earlier, field, diagnostics);
    }
    for (index, branch) in schema.all_of.iter_mut().enumerate() {
        let earlier: Vec<&Schema> = earlier.iter().filter_map(|old| old.all_of.get(index)).map(Arc::as_ref).collect();
        restore_in(branch, &earlier, field, diagnostics);
    }
}

/// The types of the standard library that a schema is declared as. `os.FileMode` is also `io/fs.FileMode`.
fn standard_types(schema: &Schema) -> Vec<&NamedType> {
    let chain = std::iter::successors(schema.origin.named.as_deref(), |named| named.underlying.as_deref());
    chain.filter(|named| named.declared.as_ref().is_some_and(is_in_outline)).collect()
}

/// An output may shorten descriptions, so the longest is nearest to the comment.
fn earlier_comment(types: &[&NamedType], earlier: &[&Schema]) -> Option<Text> {
    let descriptions = earlier.iter().filter_map(|old| old.description.as_ref());
    let comments = descriptions.filter(|text| types.iter().any(|named| is_comment_of(named.short_name(), text)));
    comments.max_by_key(|text| text.len()).cloned()
}

/// What stands at the place may also be the comment that the field used to have, or that of its former type.
fn is_comment_of(type_name: &str, description: &str) -> bool {
    let words: Vec<&str> = description.trim_end_matches('.').split_whitespace().take(OPENING_WORDS).collect();
    // `maxDescLen` may have cut the comment before the end of the name.
    let is_cut_short = match words[..] {
        ["A" | "An"] => true,
        ["A" | "An", start] | [start] => type_name.starts_with(start),
        _ => false,
    };
    words.contains(&type_name) || is_cut_short
}

fn missing_comment(types: &[&NamedType]) -> Diagnostic {
    let name = types.first().map_or("its type", |named| named.name.rsplit('/').next().unwrap_or_default());
    Diagnostic::of(
        code::STANDARD_COMMENT_MISSING,
        format!("with no Go installed, this field lacks the description of {name}"),
    )
    .help("generate once with `go` on PATH or GOROOT set; later runs keep the description without Go")
}
