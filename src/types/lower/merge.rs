//! Joins two statements about one value: a type and its use, or a struct and what it inlines.

use std::sync::Arc;

use super::{Conflicts, Position};
use crate::crd::schema::{Additional, Schema};
use crate::text::diagnostic::Diagnostic;
use crate::types::compat::Switch;

/// The server forbids these within `allOf`.
const STRUCTURAL: [&str; 6] = ["default", "items", "list_type", "list_map_keys", "map_type", "preserve_unknown_fields"];

/// A type's schema with what one use says of it.
pub fn use_of(target: &Schema, keywords: &Schema, conflicts: Conflicts) -> Schema {
    let mut schema = target.clone();
    absorb(&mut schema, keywords, conflicts);
    take_annotations(&mut schema, keywords);
    for fault in &mut schema.origin.faults {
        fault.span = fault.span.take().or(keywords.origin.span());
    }
    schema
}

/// controller-gen joins a resource's own keywords before those that it inlines, and any other
/// struct's after them. That decides the order of rules and which map type stands.
pub fn with_inlined(own: Schema, inlined: Vec<Schema>, position: Position, conflicts: Conflicts) -> Schema {
    if inlined.is_empty() {
        return own;
    }
    let mut schema = Schema::default();
    take_annotations(&mut schema, &own);
    let own_first = position == Position::Root && matches!(conflicts, Conflicts::Like(_));
    let among_inlined = if let Conflicts::UseWins = conflicts { Conflicts::ChecksAdd } else { conflicts };
    if own_first {
        absorb(&mut schema, &own, conflicts);
    }
    for part in &inlined {
        absorb(&mut schema, part, among_inlined);
    }
    if !own_first {
        absorb(&mut schema, &own, conflicts);
    }
    schema
}

/// Copies what only describes a value. Two descriptions never clash: the later one stands.
fn take_annotations(schema: &mut Schema, from: &Schema) {
    fn prefer<T: Clone>(slot: &mut Option<T>, value: &Option<T>) {
        if value.is_some() {
            slot.clone_from(value);
        }
    }
    prefer(&mut schema.description, &from.description);
    prefer(&mut schema.title, &from.title);
    prefer(&mut schema.example, &from.example);
    prefer(&mut schema.external_docs, &from.external_docs);
    prefer(&mut schema.origin.place.0, &from.origin.place.0);
}

/// Adds what `from` states to `into`. As `flattenAllOfInto` in controller-tools' pkg/crd/flatten.go.
fn absorb(into: &mut Schema, from: &Schema, conflicts: Conflicts) {
    // Every field is named, so that the compiler asks how a new keyword is merged.
    let Schema {
        description: _,
        title: _,
        example: _,
        external_docs: _,
        kind,
        format,
        default,
        maximum,
        exclusive_maximum,
        minimum,
        exclusive_minimum,
        max_length,
        min_length,
        pattern,
        max_items,
        min_items,
        unique_items,
        multiple_of,
        enumeration,
        max_properties,
        min_properties,
        required,
        items,
        all_of,
        one_of,
        any_of,
        not,
        properties,
        additional_properties,
        nullable,
        preserve_unknown_fields,
        embedded_resource,
        int_or_string,
        list_map_keys,
        list_type,
        map_type,
        validations,
        other,
        origin,
    } = from;
    let use_wins = !matches!(conflicts, Conflicts::Like(_));
    let checks_add = matches!(conflicts, Conflicts::ChecksAdd);
    let has = |switch| matches!(conflicts, Conflicts::Like(release) if release.has(switch));
    let mut clashes: Option<Box<Clashes>> = None;

    // Settles keywords that are an `Option` or a `Vec`, which is why `iter` tells whether they are set.
    // `$replace` says when the newer value simply stands. Otherwise both move into `allOf`.
    macro_rules! settle {
        ($($field:ident),+ replace if $replace:expr) => {$(
            if $field.iter().next().is_some() {
                let is_first = into.$field.iter().next().is_none();
                let both_hold = checks_add && !STRUCTURAL.contains(&stringify!($field)) && into.$field != *$field;
                if is_first || (use_wins && !both_hold) || $replace {
                    into.$field = $field.clone();
                } else {
                    let clashes = clashes.get_or_insert_default();
                    clashes.older.$field = std::mem::take(&mut into.$field);
                    clashes.newer.$field = $field.clone();
                }
            }
        )+};
    }
    // One marker that is reached along two ways is no clash; two equal ones are.
    settle!(default replace if into.default.as_ref().map(Arc::as_ptr) == default.as_ref().map(Arc::as_ptr));
    let is_same_list_marker =
        list_type.is_some() && into.list_type == *list_type && into.origin.span() == origin.span();
    settle!(list_type replace if is_same_list_marker || has(Switch::FieldListTypeWins));
    settle!(list_map_keys replace if has(Switch::FieldListTypeWins));
    settle!(maximum, minimum, max_length, min_length, max_items, min_items, multiple_of replace if false);
    settle!(items, one_of, any_of, not replace if false);
    settle!(format replace if into.format == *format);
    settle!(pattern replace if into.pattern == *pattern);
    settle!(max_properties replace if has(Switch::EqualPropertyCountsMerge) && into.max_properties == *max_properties);
    settle!(min_properties replace if has(Switch::EqualPropertyCountsMerge) && into.min_properties == *min_properties);
    settle!(map_type replace if has(Switch::FieldMapTypeWins));
    settle!(preserve_unknown_fields replace if has(Switch::FieldPruningWins));
    if into.enumeration.is_empty() || !has(Switch::FirstEnumWins) {
        settle!(enumeration replace if false);
    }
    if use_wins || has(Switch::MergedRules) {
        into.validations.splice(..0, validations.iter().cloned());
    } else {
        settle!(validations replace if false);
    }

    match (into.kind, kind) {
        (Some(ours), Some(theirs)) if ours != *theirs => {
            let message = format!("conflicting types: {} and {}", ours.name(), theirs.name());
            let help = "make the two agree; in Go, a field marked Schemaless may have any Type";
            into.origin.faults.push(Diagnostic::error(message).at(origin.span()).help(help));
        }
        _ => into.kind = into.kind.or(*kind),
    }
    into.exclusive_maximum |= exclusive_maximum;
    into.exclusive_minimum |= exclusive_minimum;
    into.unique_items |= unique_items;
    into.nullable |= nullable;
    into.embedded_resource |= embedded_resource;
    into.int_or_string |= int_or_string;
    if !required.is_empty() {
        into.required.extend(required.iter().cloned());
        into.required.sort();
        into.required.dedup();
    }
    for (name, theirs) in properties {
        into.properties
            .entry(name.clone())
            .and_modify(|ours| join(ours, theirs, conflicts))
            .or_insert_with(|| theirs.clone());
    }
    match (&mut into.additional_properties, additional_properties) {
        (Some(Additional::Schema(ours)), Some(Additional::Schema(theirs))) => join(ours, theirs, conflicts),
        (Some(_), Some(Additional::Allowed(_))) | (_, None) => {}
        (ours, theirs) => ours.clone_from(theirs),
    }
    into.other.retain(|(key, _)| other.iter().all(|(newer, _)| newer != key));
    into.other.extend(other.iter().cloned());
    into.origin.faults.extend(origin.faults.iter().cloned());
    into.origin.gates.extend(origin.gates.iter().cloned());
    into.all_of.extend(all_of.iter().cloned());
    if let Some(clashes) = clashes {
        into.all_of.extend([Arc::new(clashes.older), Arc::new(clashes.newer)]);
    }
}

/// The keywords that both of two schemas state. Each side becomes a branch of `allOf`.
#[derive(Default)]
struct Clashes {
    older: Schema,
    newer: Schema,
}

/// Joins two declarations of one property.
fn join(ours: &mut Arc<Schema>, theirs: &Schema, conflicts: Conflicts) {
    // controller-gen expands a named type late, so its keywords come after those of the other.
    if matches!(conflicts, Conflicts::Like(_)) && ours.origin.named.is_some() {
        let mut joined = Schema::default();
        take_annotations(&mut joined, ours);
        joined.origin.named = ours.origin.named.clone();
        absorb(&mut joined, theirs, conflicts);
        absorb(&mut joined, ours, conflicts);
        *ours = Arc::new(joined);
        return;
    }
    let ours = Arc::make_mut(ours);
    absorb(ours, theirs, conflicts);
    if !matches!(conflicts, Conflicts::Like(_)) {
        take_annotations(ours, theirs);
    }
}
