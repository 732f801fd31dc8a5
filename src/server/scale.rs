//! A resource against the paths of its scale subresource.

use serde_json::Value;

use super::fault::ValueFaults;
use super::field::Field;
use super::wording::shown;
use crate::text::code;

/// A field that the scale subresource reads.
struct ScaleField {
    /// The key under `subresources.scale` that has its path.
    key: &'static str,
    fits: fn(&Value) -> bool,
    wanted: &'static str,
}

const SCALE_FIELDS: [ScaleField; 3] = [
    ScaleField { key: "specReplicasPath", fits: is_count, wanted: "a count from 0 to 2147483647" },
    ScaleField { key: "statusReplicasPath", fits: is_count, wanted: "a count from 0 to 2147483647" },
    ScaleField { key: "labelSelectorPath", fits: Value::is_string, wanted: "a string" },
];

fn is_count(value: &Value) -> bool {
    value.as_i64().is_some_and(|count| (0..=i32::MAX.into()).contains(&count))
}

/// As ValidateScaleSpec and ValidateScaleStatus in apiextensions-apiserver, which are never ratcheted.
pub fn check(resource: &Field, scale: &Value, faults: &mut ValueFaults) {
    check_fields(resource, scale, &SCALE_FIELDS, faults);
}

/// For a write to the status subresource, which leaves the spec's count alone.
pub fn check_status(resource: &Field, scale: &Value, faults: &mut ValueFaults) {
    let [_spec, of_status @ ..] = &SCALE_FIELDS;
    check_fields(resource, scale, of_status, faults);
}

fn check_fields(resource: &Field, scale: &Value, fields: &[ScaleField], faults: &mut ValueFaults) {
    for ScaleField { key, fits, wanted } in fields {
        if let Some(path) = scale[*key].as_str().and_then(|path| path.strip_prefix('.'))
            && let Some(field) = follow(resource, path, faults)
            && !fits(field.value)
        {
            let message = format!("the scale subresource needs {wanted}, not {}", shown(field.value));
            faults.refuse(code::VALUE_NOT_SCALABLE, &field, message);
        }
    }
}

/// The field at a dotted path, if the resource has it.
fn follow<'v>(resource: &Field<'v>, path: &str, faults: &mut ValueFaults) -> Option<Field<'v>> {
    let mut field = resource.clone();
    for step in path.split('.') {
        if field.is_set() && !field.value.is_object() {
            let message = format!("the scale subresource needs an object here, to reach .{path}");
            faults.refuse(code::VALUE_NOT_SCALABLE, &field, message);
        }
        field.value.get(step)?;
        field = field.get(step);
    }
    Some(field)
}
