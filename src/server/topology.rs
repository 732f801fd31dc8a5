//! The rules for list types, list-map keys and map types.

use super::field::{not_among, with_absence, with_edits};
use crate::crd::schema::{Schema, Type};
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;

pub fn check(schema: &Schema, found: &mut Vec<Diagnostic>) {
    let list_type = schema.list_type.as_deref();
    check_marker(schema, "map", schema.map_type.as_deref(), Type::Object, &["atomic", "granular"], found);
    check_marker(schema, "list", list_type, Type::Array, &["atomic", "set", "map"], found);
    if (list_type == Some("map")) == schema.list_map_keys.is_empty() {
        found.push(Diagnostic::finding(
            "`x-kubernetes-list-type: map` and `x-kubernetes-list-map-keys` need each other",
        ));
    }
    let (Some(list_type @ ("set" | "map")), Some(items)) = (list_type, &schema.items) else { return };
    let mut refuse = |finding: Diagnostic| found.push(with_edits(finding, items));
    if items.nullable {
        refuse(Diagnostic::finding(format!("the items of a list of type {list_type} cannot be nullable")));
    }
    match (list_type, items.kind) {
        ("set", Some(Type::Object)) if items.map_type.as_deref() != Some("atomic") => {
            refuse(Diagnostic::finding("objects in a set need `x-kubernetes-map-type: atomic`"));
        }
        ("set", Some(Type::Array)) if items.list_type.as_ref().is_some_and(|inner| inner != "atomic") => {
            refuse(Diagnostic::finding("lists in a set must be atomic"));
        }
        ("set", _) => {}
        (_, Some(Type::Object)) => {
            let keys = &schema.list_map_keys;
            let faults = keys.iter().enumerate().filter_map(|(index, key)| key_fault(items, key, &keys[..index]));
            faults.for_each(refuse);
        }
        _ => refuse(Diagnostic::finding("the items of a list of type map must be objects")),
    }
}

fn check_marker(
    schema: &Schema,
    noun: &str,
    value: Option<&str>,
    on: Type,
    choices: &[&str],
    found: &mut Vec<Diagnostic>,
) {
    let Some(value) = value else { return };
    if !schema.is(on) {
        found.push(Diagnostic::finding(format!("`x-kubernetes-{noun}-type` needs `type: {}`", on.name())));
    }
    if !choices.contains(&value) {
        let finding = not_among(&value.into(), choices);
        found.push(Diagnostic { message: format!("the {noun} type {}", finding.message), ..finding });
    }
}

fn key_fault(items: &Schema, key: &Text, earlier: &[Text]) -> Option<Diagnostic> {
    let finding = |fault: &str| Diagnostic::finding(format!("the list-map key `{key}` {fault}"));
    if earlier.contains(key) {
        return Some(finding("is listed twice"));
    }
    let Some(property) = items.properties.get(key) else {
        let absent = finding("is not a property of the items").help("add the property, or make the list atomic");
        return Some(with_absence(absent, items, key));
    };
    let fault = match property.kind {
        Some(Type::Array | Type::Object) => finding("is not a scalar"),
        _ if property.nullable => finding("is nullable"),
        _ if property.default.is_none() && !items.required.contains(key) => {
            finding("may be absent").help("make it required or give it a default, or make the list atomic")
        }
        _ => return None,
    };
    Some(with_edits(fault.related(property.origin.span(), "the key"), property))
}
