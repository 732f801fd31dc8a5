//! What the API server does to a value before it judges it: prune, tidy metadata, and fill in defaults.

use serde_json::Value;

use super::fault::{Outcome, ValueFaults};
use super::field::{Field, ValuePath};
use super::go_type::{GoType, UnknownFields};
use super::metadata;
use super::wording::with_absence;
use crate::crd::node::{Fate, Node};
use crate::crd::schema::Schema;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::limits::DEFAULT_EXPANSION;

/// To guess what was meant takes a look at every field of the object, so only so many faults of a value get a guess.
const MOST_EXPLAINED: usize = 20;

/// Where a schema stands. The root describes a resource without saying so, and other schemas only if they embed one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Root,
    Nested,
}

impl Position {
    /// Whether a schema here describes a resource, which has `apiVersion`, `kind` and `metadata`.
    pub fn holds_resource(self, schema: &Schema) -> bool {
        self == Position::Root || schema.embedded_resource
    }
}

/// The schema of an object's field.
pub fn schema_of<'a>(object: &'a Schema, key: &str) -> Option<&'a Schema> {
    object.properties.get(key).or(object.values()).map(|schema| &**schema)
}

/// Removes and reports the fields that the schema does not know. As Prune in apiextensions-apiserver.
pub fn prune(value: &mut Value, schema: &Schema, position: Position, faults: &mut ValueFaults) {
    let node = if position == Position::Root { Node::root(Some(schema)) } else { Node::declared(schema) };
    prune_node(value, node, faults);
}

pub fn prune_node(value: &mut Value, node: Node, faults: &mut ValueFaults) {
    prune_at(value, node, &ValuePath::default(), faults);
}

fn prune_at(value: &mut Value, node: Node, path: &ValuePath, faults: &mut ValueFaults) {
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                prune_at(item, node.items(), &path.index(index), faults);
            }
        }
        Value::Object(fields) => fields.retain(|key, field| {
            // These are decoded by their Go types, in `settle_metadata`.
            if node.is_resource() && metadata::is_implicit(key) {
                return true;
            }
            match node.field(key) {
                Fate::Kept(inner) => prune_at(field, inner, &path.key(key), faults),
                // The field stays for the validator to refuse, but nothing is declared within it.
                Fate::Refused => prune_at(field, Node::declared(&Schema::default()), &path.key(key), faults),
                Fate::Pruned => {
                    let mut finding = Diagnostic::of(code::FIELD_PRUNED, "the schema has no such field");
                    if faults.len() < MOST_EXPLAINED || node.schema.origin.find_hidden(key).is_some() {
                        finding = with_absence(finding, node.schema, key);
                    }
                    faults.add(&path.key(key), Outcome::Pruned, finding);
                    return false;
                }
            }
            true
        }),
        _ => {}
    }
}

/// Calls `visit` on a value and then on each value within it that has a schema.
fn descend(
    value: &mut Value,
    schema: &Schema,
    path: &ValuePath,
    visit: &mut impl FnMut(&mut Value, &Schema, &ValuePath),
) {
    visit(value, schema, path);
    match (value, &schema.items) {
        (Value::Array(items), Some(inner)) => {
            for (index, item) in items.iter_mut().enumerate() {
                descend(item, inner, &path.index(index), visit);
            }
        }
        (Value::Object(fields), _) => {
            for (key, field) in fields {
                if let Some(inner) = schema_of(schema, key) {
                    descend(field, inner, &path.key(key), visit);
                }
            }
        }
        _ => {}
    }
}

/// Removes each null field that can be neither kept nor defaulted. As PruneNonNullableNullsWithoutDefaults in
/// apiextensions-apiserver.
pub fn drop_nulls(value: &mut Value, schema: &Schema) {
    descend(value, schema, &ValuePath::default(), &mut |value, schema, _| {
        let Value::Object(fields) = value else { return };
        let takes_null = |inner: &Schema| inner.nullable || inner.default.is_some();
        fields.retain(|key, field| !field.is_null() || schema_of(schema, key).is_none_or(takes_null));
    });
}

/// Decodes `apiVersion`, `kind` and `metadata` of each resource in a value, as the server does whatever the schema
/// says. As objectmeta.Coerce in apiextensions-apiserver.
pub fn settle_metadata(value: &mut Value, schema: &Schema, position: Position, faults: &mut ValueFaults) {
    descend(value, schema, &ValuePath::default(), &mut |value, schema, path| {
        let position = if path.is_root() { position } else { Position::Nested };
        if !position.holds_resource(schema) {
            return;
        }
        let resource = Field { value, path: path.clone() };
        for (key, go_type) in [("apiVersion", &GoType::Str), ("kind", &GoType::Str), ("metadata", &metadata::GO_TYPE)] {
            go_type.check(&resource.get(key), UnknownFields::Pruned, faults);
        }
        if let Some(metadata) = value.get_mut("metadata") {
            metadata::normalise(metadata);
        }
    });
}

/// As defaulting.Default in apiextensions-apiserver. A defaulted list whose items have defaulted lists grows
/// exponentially, so there is a limit on the values that are added.
pub fn fill_defaults(value: &mut Value, schema: &Schema) -> Result<()> {
    let mut added = 0;
    let mut copy = |default: &Value| {
        if added <= DEFAULT_EXPANSION.max {
            added += count_values(default);
        }
        // Past the limit the result is thrown away, and null ends the growth.
        if added <= DEFAULT_EXPANSION.max { default.clone() } else { Value::Null }
    };
    descend(value, schema, &ValuePath::default(), &mut |value, schema, _| {
        if let Some(default) = &schema.default
            && value.is_null()
            && !schema.nullable
        {
            *value = copy(default);
        }
        let Value::Object(fields) = value else { return };
        for (name, property) in &schema.properties {
            if let Some(default) = &property.default {
                fields.entry(name.as_str()).or_insert_with(|| copy(default));
            }
        }
    });
    if added > DEFAULT_EXPANSION.max { Err(DEFAULT_EXPANSION.exceeded()) } else { Ok(()) }
}

/// A value and all those within it.
fn count_values(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(count_values).sum::<usize>(),
        Value::Object(fields) => 1 + fields.values().map(count_values).sum::<usize>(),
        _ => 1,
    }
}
