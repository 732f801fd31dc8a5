//! What one override does to the keywords of one schema.

use std::sync::Arc;

use super::config::{KeywordChange, Override, Word};
use super::lists::drop_map_markers;
use super::usage::Usage;
use crate::crd::schema::{Edit, Hidden, Schema};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::Span;
use crate::types::marker::{Effect, Marker};

/// Notes what a line of the overrides did to a schema, for `explain`.
pub fn record(schema: &mut Schema, span: &Span, effect: impl AsRef<str>) {
    schema.origin.edits.push(Edit { span: span.clone(), effect: effect.as_ref().into() });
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
        record(schema, &description.span, "set the description");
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
        record(schema, &name.span, format!("{verb} {}", name.text));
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
    record(target, &marker.span, format!("applied {}", marker.definition.name));
    Ok(())
}

/// Where a type and its field disagree, controller-gen leaves both values in `allOf`. They would outlast
/// a change to the keyword itself.
fn drop_from_all_of(schema: &mut Schema, keyword: &str) {
    schema.all_of.retain(|branch| !matches!(branch.keywords()[..], [(only, _)] if only == keyword));
}
