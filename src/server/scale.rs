//! A resource against the paths of its scale subresource.

use serde_json::Value;

use super::cause::Objection;
use super::fault::ValueFaults;
use super::field::Field;
use super::go_text;
use super::wording::shown;
use crate::text::code;
use crate::text::diagnostic::Diagnostic;

/// A field that the scale subresource reads.
struct ScaleField {
    /// The key under `subresources.scale` that has its path.
    key: &'static str,
    is_count: bool,
}

const SCALE_FIELDS: [ScaleField; 3] = [
    ScaleField { key: "specReplicasPath", is_count: true },
    ScaleField { key: "statusReplicasPath", is_count: true },
    ScaleField { key: "labelSelectorPath", is_count: false },
];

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
    for ScaleField { key, is_count } in fields {
        let Some(path) = scale[*key].as_str().filter(|path| path.starts_with('.')) else { continue };
        if let Some((field, message, objection)) = fault_at(resource, path, *is_count) {
            faults.report(&field, Diagnostic::of(code::VALUE_NOT_SCALABLE, message));
            faults.because(path.to_owned(), objection);
        }
    }
}

/// What is wrong with the field at a dotted path, if the resource has it.
fn fault_at<'v>(resource: &Field<'v>, path: &str, is_count: bool) -> Option<(Field<'v>, String, Objection)> {
    let wrong_type = |reached: &str, value: &Value, wanted: &str| {
        let (text, type_name) = (go_text::plain(value), go_text::type_name(value));
        let detail = format!("{reached} accessor error: {text} is of the type {type_name}, expected {wanted}");
        Objection::Invalid(Some(if is_count { 0.into() } else { "".into() }), detail)
    };
    let mut field = resource.clone();
    let mut reached = String::new();
    for step in path.split('.').skip(1) {
        reached.extend([".", step]);
        if field.is_set() && !field.value.is_object() {
            let objection = wrong_type(&reached, field.value, "map[string]interface{}");
            return Some((field, format!("the scale subresource needs an object here, to reach {path}"), objection));
        }
        field.value.get(step)?;
        field = field.get(step);
    }

    let out_of_range = |detail: String| Objection::Invalid(Some(field.value.clone()), detail);
    let objection = match field.value.as_i64() {
        _ if !is_count && field.value.is_string() => return None,
        _ if !is_count => wrong_type(path, field.value, "string"),
        None => wrong_type(path, field.value, "int64"),
        Some(..0) => out_of_range("should be a non-negative integer".to_owned()),
        Some(count) if count > i32::MAX.into() => out_of_range(format!("should be less than or equal to {}", i32::MAX)),
        Some(_) => return None,
    };
    let wanted = if is_count { "a count from 0 to 2147483647" } else { "a string" };
    let message = format!("the scale subresource needs {wanted}, not {}", shown(field.value));
    Some((field, message, objection))
}
