//! A value against the `x-kubernetes-` keywords of its schema.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::cel::{Evaluator, Subject};
use super::coerce::schema_of;
use super::field::{Field, Problems, shown};
use super::metadata;
use crate::crd::schema::Schema;

/// Calls `visit` on each value that has a schema, and says whether that value is a resource.
fn each<'s>(field: &Field, schema: &'s Schema, is_root: bool, visit: &mut impl FnMut(&Field, &'s Schema, bool)) {
    visit(field, schema, is_root || schema.embedded_resource);
    if let Some(inner) = &schema.items {
        field.items().for_each(|item| each(&item, inner, false, visit));
    }
    for (key, entry) in field.entries() {
        schema_of(schema, key).into_iter().for_each(|inner| each(&entry, inner, false, visit));
    }
}

pub fn check_embedded(field: &Field, schema: &Schema, is_root: bool, problems: &mut Problems) {
    each(field, schema, is_root, &mut |field, _, is_resource| {
        if is_resource && field.value.is_object() {
            metadata::check_embedded(field, problems);
        }
    });
}

pub fn check_list_types(field: &Field, schema: &Schema, problems: &mut Problems) {
    each(field, schema, false, &mut |list, schema, _| {
        let Some(list_type @ ("set" | "map")) = schema.list_type.as_deref() else { return };
        let mut seen = FxHashMap::default();
        for (index, item) in list.items().enumerate() {
            let key = |name: &str| Some((name.to_owned(), item.value.get(name)?.clone()));
            let identity = match list_type {
                "map" => Value::Object(schema.list_map_keys.iter().filter_map(|name| key(name)).collect()),
                _ => item.value.clone(),
            };
            let (text, first) = (shown(&identity), *seen.entry(identity).or_insert(index));
            if first != index {
                problems.refuse(&item, format!("item {first} of this {list_type} already has {text}"));
            }
        }
    });
}

/// Only for a value that has passed the other checks, since rules rely on its types.
pub fn check_rules(field: &Field, schema: &Schema, is_root: bool, subject: Subject, problems: &mut Problems) {
    let mut evaluator = Evaluator::default();
    each(field, schema, is_root, &mut |field, schema, is_resource| {
        let failures = evaluator.evaluate(schema, field.value, is_resource, subject);
        failures.into_iter().for_each(|failure| problems.report(field, failure));
    });
}
