//! A webhook's `patch=`, which sets the fields that the marker has no argument for.

use serde_json::{Value, json};

use super::{Phase, strategic};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result};
use crate::types::compat::{Release, Switch};

/// Strings that Go writes even when they are empty.
const ALWAYS_WRITTEN: &[&str] = &["name", "namespace", "key", "operator", "expression"];

/// Every field of a webhook, with a value of its type. `*` is any key.
fn shape(phase: Phase) -> Value {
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
    if phase == Phase::Mutating {
        shape["reinvocationPolicy"] = "".into();
    }
    shape
}

pub fn apply(hook: &mut Value, patch: &str, phase: Phase, release: Release, diagnostics: &mut Diagnostics) {
    if patch.trim().is_empty() {
        return;
    }
    let applied = match serde_json::from_str(patch) {
        Err(error) => Err(Diagnostic::error(format!("`patch` is not JSON: {error}"))),
        Ok(patch) if release.has(Switch::StrategicWebhookPatches) => merge(hook, &patch, phase, diagnostics),
        Ok(patch) => overlay(hook, &patch, &shape(phase), "patch", diagnostics),
    };
    if let Err(error) = applied {
        diagnostics.report(error.help("write patch=`{\"objectSelector\":{\"matchLabels\":{...}}}`"));
    }
}

/// Merges the patch, and reads the result strictly. As `applyPatch` in controller-tools' pkg/webhook/parser.go.
fn merge(hook: &mut Value, patch: &Value, phase: Phase, diagnostics: &mut Diagnostics) -> Result<()> {
    strategic::merge(hook, patch)?;
    // Go writes this struct even when it is empty.
    let merged = std::mem::replace(hook, json!({ "clientConfig": {} }));
    let mut unknown_fields = Diagnostics::default();
    overlay(hook, &merged, &shape(phase), "patch", &mut unknown_fields)?;
    diagnostics.report_all(unknown_fields.into_iter().map(|warning| warning.with_level(Level::Error)));
    Ok(())
}

/// Decodes `patch` over `target` as Go decodes JSON over a struct: it sets the fields that the struct has, item by
/// item in a list, and it removes none.
fn overlay(target: &mut Value, patch: &Value, shape: &Value, path: &str, diagnostics: &mut Diagnostics) -> Result<()> {
    match (patch, shape) {
        (Value::Object(entries), Value::Object(fields)) => {
            let mut merged = target.as_object_mut().map(std::mem::take).unwrap_or_default();
            for (key, value) in entries.iter().filter(|(_, value)| !value.is_null()) {
                let path = format!("{path}.{key}");
                let Some(field) = fields.get(key).or_else(|| fields.get("*")) else {
                    let warning =
                        Diagnostic::of(code::WEBHOOK_SETTING_IGNORED, format!("a webhook has no field `{path}`"));
                    diagnostics.report(warning.suggest(key, fields.keys().map(String::as_str)));
                    continue;
                };
                let place = merged.entry(key).or_insert(Value::Null);
                overlay(place, value, field, &path, diagnostics)?;
                // Go leaves out an empty slice or map, but not an empty struct.
                if *place == json!([]) || (key == "matchLabels" && *place == json!({})) {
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
                overlay(place, item, &item_shape[0], &format!("{path}[{index}]"), diagnostics)?;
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
