//! A webhook's `patch=`. controller-gen decodes it over the Go struct, so it can set fields but not
//! remove them, and only the fields that the struct has.

use serde_json::{Value, json};

use crate::text::diagnostic::{Diagnostic, Result};

/// Strings that Go writes even when they are empty.
const ALWAYS_WRITTEN: &[&str] = &["name", "namespace", "key", "operator", "expression"];

/// Every field of a webhook, with a value of its type. `*` is any key.
fn shape(is_mutating: bool) -> Value {
    let selector = json!({
        "matchLabels": { "*": "" },
        "matchExpressions": [{ "key": "", "operator": "", "values": [""] }],
    });
    let mut shape = json!({
        "name": "", "failurePolicy": "", "matchPolicy": "", "sideEffects": "", "timeoutSeconds": 0,
        "admissionReviewVersions": [""],
        "clientConfig": { "url": "", "caBundle": "", "service": { "name": "", "namespace": "", "path": "", "port": 0 } },
        "rules": [{ "operations": [""], "apiGroups": [""], "apiVersions": [""], "resources": [""], "scope": "" }],
        "namespaceSelector": selector,
        "objectSelector": selector,
        "matchConditions": [{ "name": "", "expression": "" }],
    });
    if is_mutating {
        shape["reinvocationPolicy"] = "".into();
    }
    shape
}

pub fn apply(hook: &mut Value, patch: &str, is_mutating: bool, faults: &mut Vec<Diagnostic>) {
    if patch.trim().is_empty() {
        return;
    }
    let applied = serde_json::from_str(patch)
        .map_err(|error| Diagnostic::error(format!("`patch` is not JSON: {error}")))
        .and_then(|patch| overlay(hook, &patch, &shape(is_mutating), "patch", faults));
    faults.extend(applied.err().map(|error| error.help("write patch=`{\"objectSelector\":{\"matchLabels\":{...}}}`")));
}

fn overlay(target: &mut Value, patch: &Value, shape: &Value, path: &str, faults: &mut Vec<Diagnostic>) -> Result<()> {
    match (patch, shape) {
        (Value::Object(entries), Value::Object(fields)) => {
            let mut merged = target.as_object_mut().map(std::mem::take).unwrap_or_default();
            for (key, value) in entries.iter().filter(|(_, value)| !value.is_null()) {
                let path = format!("{path}.{key}");
                let Some(field) = fields.get(key).or_else(|| fields.get("*")) else {
                    let warning = Diagnostic::warning(format!("unknown field `{path}` is ignored"));
                    faults.push(warning.suggest(key, fields.keys().map(String::as_str)));
                    continue;
                };
                let place = merged.entry(key).or_insert(Value::Null);
                overlay(place, value, field, &path, faults)?;
                if *place == json!([]) || key == "matchLabels" && *place == json!({}) {
                    merged.remove(key);
                }
            }
            for key in ALWAYS_WRITTEN.iter().filter(|key| fields.contains_key(**key)) {
                merged.entry(*key).or_insert("".into());
            }
            *target = merged.into();
        }
        (Value::Array(items), Value::Array(item_shape)) => {
            let mut merged = target.as_array_mut().map(std::mem::take).unwrap_or_default();
            merged.resize(items.len(), Value::Null);
            for (index, (place, item)) in merged.iter_mut().zip(items).enumerate() {
                overlay(place, item, &item_shape[0], &format!("{path}[{index}]"), faults)?;
            }
            *target = merged.into();
        }
        (Value::String(_), Value::String(_)) => *target = patch.clone(),
        (Value::Number(number), Value::Number(_)) if number.is_i64() => *target = patch.clone(),
        _ => {
            let wanted = match shape {
                Value::Object(_) => "an object",
                Value::Array(_) => "a list",
                Value::Number(_) => "an integer",
                _ => "a string",
            };
            return Err(Diagnostic::error(format!("`{path}` must be {wanted}")));
        }
    }
    Ok(())
}
