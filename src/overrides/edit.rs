//! What one override does to the keywords of one schema.

use std::sync::Arc;

use super::config::{KeywordChange, Override, Word};
use super::lists::drop_map_markers;
use super::usage::Usage;
use crate::crd::schema::{Edit, EditKind, Hidden, Schema, Type};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::Span;
use crate::types::marker::{Effect, Marker};

/// Notes what a line of the overrides did to a schema, for `explain`.
pub fn record(schema: &mut Schema, span: &Span, effect: impl AsRef<str>) {
    record_as(EditKind::Other, schema, span, effect);
}

pub fn record_as(kind: EditKind, schema: &mut Schema, span: &Span, effect: impl AsRef<str>) {
    schema.origin.edits.push(Edit { span: span.clone(), effect: effect.as_ref().into(), kind });
}

/// Declares the field with a schema that no value passes. The server prunes before it validates, so a field that was
/// merely left out could not be refused. Unlike a CEL rule, `not` costs nothing against any budget.
pub fn forbid(schema: &mut Schema, name: &Text, original: Option<&Arc<Schema>>, line: &Span) {
    let mut refusing = bare_type(original.map_or(&Schema::default(), Arc::as_ref));
    refusing.not = Some(Arc::default());
    refusing.origin.place.0 = Some(line.clone());
    record(&mut refusing, line, "forbade it");

    hide(schema, Hidden::new(name, line));
    schema.origin.hidden.retain(|hidden| hidden.name != *name);
    schema.properties.insert(name.clone(), Arc::new(refusing));
}

/// Only the type of a schema, which a CEL rule needs to ask `has()`. It prunes nothing, so that a strict client is told
/// of the forbidden field and not of unknown ones within it.
fn bare_type(original: &Schema) -> Schema {
    let mut bare = Schema { kind: original.kind, int_or_string: original.int_or_string, ..Schema::default() };
    match (original.kind, &original.items) {
        (Some(Type::Array), Some(items)) => bare.items = Some(Arc::new(bare_type(items))),
        (Some(Type::Object), _) => bare.preserve_unknown_fields = Some(true),
        (Some(Type::Array) | None, _) if !original.int_or_string => {
            bare = Schema { preserve_unknown_fields: Some(true), ..Schema::default() };
        }
        _ => {}
    }
    bare
}

pub fn hide(schema: &mut Schema, hidden: Hidden) {
    if schema.properties.remove(&hidden.name).is_some() {
        schema.required.retain(|name| *name != hidden.name);
        // A field that is kept as unknown content can still meet what the branches ask of it.
        if !schema.preserves_unknown_fields() {
            forget_in_all_of(schema, &hidden.name);
        }
        schema.origin.hidden.push(hidden);
    }
}

/// If a branch of `allOf` went on requiring a field that is now pruned, every object would be refused. A branch of
/// `oneOf` or `anyOf` does go on requiring it, which rules out just the variant that needs the field.
fn forget_in_all_of(schema: &mut Schema, field: &Text) {
    for branch in &mut schema.all_of {
        let branch = Arc::make_mut(branch);
        branch.required.retain(|name| name != field);
        branch.properties.remove(field);
        forget_in_all_of(branch, field);
    }
    schema.all_of.retain(|branch| **branch != Schema::default());
}

/// The edits that speak of a value as a whole, and so mean nothing for an inlined struct.
pub fn whole(schema: &mut Schema, rule: &Override) {
    if let Some(description) = &rule.description {
        schema.description = Some(description.text.clone()).filter(|text| !text.is_empty());
        record_as(EditKind::Prose, schema, &description.span, "set the description");
    }
    if let Some(marker) = rule.drops_properties() {
        drop_properties(schema, marker);
    }
}

/// `marker` is DropProperties, or Schemaless, which drops the value's own keywords too.
fn drop_properties(schema: &mut Schema, marker: &Marker) {
    for name in std::mem::take(&mut schema.properties).keys() {
        schema.origin.hidden.push(Hidden::new(name, &marker.span));
    }
    schema.required.clear();
    schema.items = None;
    schema.additional_properties = None;
    if marker.is("kubebuilder:validation:Schemaless") {
        let Schema { description, origin, .. } = std::mem::take(schema);
        *schema = Schema { description, origin, ..Schema::default() };
    }
    // With no type left, it no longer matters that the Go type had no schema.
    if schema.kind.is_none() {
        schema.origin.faults.clear();
    }
    record(schema, &marker.span, "dropped the properties");
}

/// The edits that apply to an inlined struct too, in the order that docs/overrides.md gives.
pub fn keywords(schema: &mut Schema, rule: &Override, usage: &mut Usage) {
    for word in &rule.drop_rules {
        drop_rules(schema, word, usage);
    }
    for KeywordChange { name, holder } in &rule.keywords {
        drop_from_all_of(schema, &name.text);
        schema.copy_keyword(&name.text, holder);
        let verb = if holder.keywords().is_empty() { "removed" } else { "set" };
        let kind = match name.text.as_str() {
            "x-kubernetes-preserve-unknown-fields" => EditKind::UnknownFields,
            "description" | "title" | "example" | "externalDocs" => EditKind::Prose,
            _ => EditKind::Other,
        };
        record_as(kind, schema, &name.span, format!("{verb} {}", name.text));
    }
    for marker in rule.markers.iter().filter(|marker| matches!(marker.definition.effect, Effect::Schema { .. })) {
        // Under a wildcard, a marker has to fit only one of the schemas that it meets.
        match apply_once(schema, marker) {
            Ok(()) => usage.hit(&marker.span),
            Err(error) => usage.miss(&marker.span, || error),
        }
    }
    for (name, added) in &rule.add_fields {
        schema.origin.hidden.retain(|hidden| hidden.name != *name);
        schema.properties.insert(name.clone(), Arc::clone(added));
    }
    if let Some(marker) = rule.marker("kubebuilder:validation:DropListMapMarkers") {
        drop_map_markers(schema);
        record(schema, &marker.span, "dropped the list-map markers");
    }
}

/// Removes each CEL rule that contains `word`.
fn drop_rules(schema: &mut Schema, word: &Word, usage: &mut Usage) {
    let before = schema.validations.len();
    schema.validations.retain(|validation| !validation.rule.contains(word.text.as_str()));
    if schema.validations.len() < before {
        usage.hit(&word.span);
        record(schema, &word.span, "removed a CEL rule");
    } else {
        usage.miss(&word.span, || {
            Diagnostic::of(code::OVERRIDE_UNMATCHED_CEL, format!("no CEL rule here contains `{}`", word.text))
                .help("quote a part of the rule, not of its message")
        });
    }
}

/// A rule that is there already is not added again, so that patching twice equals patching once.
pub fn apply_once(schema: &mut Schema, marker: &Marker) -> Result<()> {
    let target = match &mut schema.items {
        Some(items) if marker.on_items => Arc::make_mut(items),
        None if marker.on_items => return Err(marker.fault("with `items:` needs a list")),
        _ => schema,
    };
    let before = target.validations.len();
    marker.apply(target)?;
    if target.validations.get(before).is_some_and(|added| target.validations[..before].contains(added)) {
        target.validations.pop();
    }
    let is_about_unknown_fields = marker.definition.name.ends_with("PreserveUnknownFields");
    let kind = if is_about_unknown_fields { EditKind::UnknownFields } else { EditKind::Other };
    record_as(kind, target, &marker.span, format!("applied {}", marker.definition.name));
    Ok(())
}

/// Where a type and its field disagree, controller-gen leaves both values in `allOf`. They would outlast
/// a change to the keyword itself.
fn drop_from_all_of(schema: &mut Schema, keyword: &str) {
    schema.all_of.retain(|branch| !matches!(branch.keywords()[..], [(only, _)] if only == keyword));
}
