//! What the API server does to a value before it judges it: prune, tidy metadata, and fill in defaults.

use serde_json::Value;

use super::field::{Field, Problems, ValuePath, with_absence};
use super::shape::Shape;
use super::{Outcome, metadata};
use crate::crd::schema::Schema;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::limits::DEFAULT_EXPANSION;

/// The schema of an object's field.
pub fn schema_of<'a>(object: &'a Schema, key: &str) -> Option<&'a Schema> {
    object.properties.get(key).or(object.values()).map(|schema| &**schema)
}

/// Removes and reports the fields that the schema does not know.
pub fn prune(value: &mut Value, schema: &Schema, is_root: bool, path: &ValuePath, problems: &mut Problems) {
    prune_within(value, schema, is_root, false, path, problems);
}

/// A list that preserves unknown fields does so for its items; a declared field starts pruning again.
fn prune_within(
    value: &mut Value,
    schema: &Schema,
    is_root: bool,
    keep: bool,
    path: &ValuePath,
    problems: &mut Problems,
) {
    let keep = keep || schema.preserves_unknown_fields();
    match value {
        Value::Array(items) => {
            let blank = Schema::default();
            for (index, item) in items.iter_mut().enumerate() {
                prune_within(
                    item,
                    schema.items.as_deref().unwrap_or(&blank),
                    false,
                    keep,
                    &path.index(index),
                    problems,
                );
            }
        }
        Value::Object(fields) => fields.retain(|key, field| {
            match schema_of(schema, key) {
                _ if (is_root || schema.embedded_resource) && metadata::is_implicit(key) => {}
                Some(inner) => prune(field, inner, false, &path.key(key), problems),
                None if schema.additional_properties.is_some() => {
                    prune(field, &Schema::default(), false, &path.key(key), problems);
                }
                None if keep => {}
                None => {
                    let finding = with_absence(Diagnostic::finding("the schema has no such field"), schema, key);
                    problems.add(&path.key(key), Outcome::Pruned, finding);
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
            items.iter_mut().enumerate().for_each(|(index, item)| descend(item, inner, &path.index(index), visit));
        }
        (Value::Object(fields), _) => {
            for (key, field) in fields {
                schema_of(schema, key).into_iter().for_each(|inner| descend(field, inner, &path.key(key), visit));
            }
        }
        _ => {}
    }
}

/// Removes each null field that can be neither kept nor defaulted.
pub fn drop_nulls(value: &mut Value, schema: &Schema) {
    descend(value, schema, &ValuePath::default(), &mut |value, schema, _| {
        let Value::Object(fields) = value else { return };
        let takes_null = |inner: &Schema| inner.nullable || inner.default.is_some();
        fields.retain(|key, field| !field.is_null() || schema_of(schema, key).is_none_or(takes_null));
    });
}

/// Decodes the implicit fields of each resource in a value, as the server does whatever the schema says.
pub fn settle_metadata(value: &mut Value, schema: &Schema, is_root: bool, start: &ValuePath, problems: &mut Problems) {
    descend(value, schema, start, &mut |value, schema, path| {
        if !(schema.embedded_resource || is_root && path.is_root()) {
            return;
        }
        let resource = Field { value, path: path.clone() };
        for (key, shape) in [("apiVersion", &Shape::Str), ("kind", &Shape::Str), ("metadata", &metadata::SHAPE)] {
            shape.check(&resource.get(key), Outcome::Pruned, problems);
        }
        value.get_mut("metadata").into_iter().for_each(metadata::normalise);
    });
}

/// A defaulted list whose items have defaulted lists grows exponentially, hence the limit.
pub fn fill_defaults(value: &mut Value, schema: &Schema) -> Result<()> {
    fn count(value: &Value) -> usize {
        let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
        1 + value.as_array().into_iter().flatten().chain(fields).map(count).sum::<usize>()
    }
    let mut added = 0;
    let mut copy = |default: &Value| {
        if added <= DEFAULT_EXPANSION.max {
            added += count(default);
        }
        if added <= DEFAULT_EXPANSION.max { default.clone() } else { Value::Null }
    };
    descend(value, schema, &ValuePath::default(), &mut |value, schema, _| {
        if let Some(default) = schema.default.as_deref().filter(|_| value.is_null() && !schema.nullable) {
            *value = copy(default);
        }
        let Value::Object(fields) = value else { return };
        for (name, property) in &schema.properties {
            if let Some(default) = property.default.as_deref() {
                fields.entry(name.as_str()).or_insert_with(|| copy(default));
            }
        }
    });
    if added > DEFAULT_EXPANSION.max { Err(DEFAULT_EXPANSION.exceeded()) } else { Ok(()) }
}
