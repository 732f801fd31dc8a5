//! Kubernetes' strategic merge patch, as far as it bears on a webhook that a marker has just made.
//!
//! The one list of a webhook that is merged by key, `matchConditions`, is always empty then. So every list in a patch
//! simply replaces the webhook's.

use serde_json::{Map, Value};

use crate::text::diagnostic::{Diagnostic, Result};

const PATCH: &str = "$patch";
const RETAIN_KEYS: &str = "$retainKeys";
const DELETE_FROM_LIST: &str = "$deleteFromPrimitiveList/";

/// As `mergeMap` in k8s.io/apimachinery's pkg/util/strategicpatch/patch.go.
pub fn merge(target: &mut Value, patch: &Value) -> Result<()> {
    let (Value::Object(fields), Value::Object(changes)) = (&mut *target, patch) else {
        *target = without_directives(patch).unwrap_or_default();
        return Ok(());
    };
    match changes.get(PATCH).map(Value::as_str) {
        None => {}
        Some(Some("replace")) => fields.clear(),
        Some(Some("delete")) => {
            fields.clear();
            return Ok(());
        }
        Some(_) => return Err(Diagnostic::error(format!("`{PATCH}` must be replace or delete"))),
    }
    if let Some(Value::Array(retained)) = changes.get(RETAIN_KEYS) {
        fields.retain(|key, _| retained.iter().any(|name| name == key));
    }
    for (key, change) in changes.iter().filter(|(key, _)| *key != PATCH && *key != RETAIN_KEYS) {
        if let Some(list) = key.strip_prefix(DELETE_FROM_LIST) {
            if let (Some(Value::Array(items)), Value::Array(unwanted)) = (fields.get_mut(list), change) {
                items.retain(|item| !unwanted.contains(item));
            }
        } else if key.starts_with('$') {
            return Err(Diagnostic::error(format!("the directive `{key}` is not supported")));
        } else {
            // A field that ends up null is left out when the webhook is read.
            merge(fields.entry(key).or_insert(Value::Null), change)?;
        }
    }
    Ok(())
}

/// A value of the patch that has nothing to be merged with. `None` if it is an object that holds a directive.
fn without_directives(value: &Value) -> Option<Value> {
    match value {
        Value::Object(entries) if entries.contains_key(PATCH) => None,
        Value::Object(entries) => {
            let kept = entries.iter().filter_map(|(key, value)| Some((key.clone(), without_directives(value)?)));
            Some(kept.collect::<Map<_, _>>().into())
        }
        Value::Array(items) => Some(items.iter().filter_map(without_directives).collect()),
        scalar => Some(scalar.clone()),
    }
}
