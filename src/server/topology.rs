//! The rules for list types, list-map keys and map types.

use super::fault::SchemaFaults;
use super::switch::Switch;
use super::wording::{not_among, with_absence, with_edits};
use crate::crd::Kubernetes;
use crate::crd::schema::{Schema, Type};
use crate::text::code::{self, Code};
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;

/// One of the two keywords that say how server-side apply merges a value.
struct MergeKeyword {
    code: Code,
    noun: &'static str,
    belongs_on: Type,
    choices: &'static [&'static str],
}

const MAP_TYPE: MergeKeyword = MergeKeyword {
    code: code::MAP_TYPE_INVALID,
    noun: "map",
    belongs_on: Type::Object,
    choices: &["atomic", "granular"],
};

const LIST_TYPE: MergeKeyword = MergeKeyword {
    code: code::LIST_TYPE_INVALID,
    noun: "list",
    belongs_on: Type::Array,
    choices: &["atomic", "set", "map"],
};

impl MergeKeyword {
    fn check(&self, value: Option<&str>, schema: &Schema, faults: &mut SchemaFaults) {
        let Some(value) = value else { return };
        if !schema.is(self.belongs_on) {
            let message = format!("`x-kubernetes-{}-type` needs `type: {}`", self.noun, self.belongs_on.name());
            faults.report(Diagnostic::of(self.code, message));
        }
        if !self.choices.contains(&value) {
            let mut finding = not_among(self.code, &value.into(), self.choices);
            finding.message = format!("the {} type {}", self.noun, finding.message);
            faults.report_about(value, finding);
        }
    }
}

/// As ValidateCustomResourceDefinitionOpenAPISchema and validateMapListKeysMapSet in apiextensions-apiserver.
pub fn check(schema: &Schema, server: Kubernetes, faults: &mut SchemaFaults) {
    let list_type = schema.list_type.as_deref();
    MAP_TYPE.check(schema.map_type.as_deref(), schema, faults);
    LIST_TYPE.check(list_type, schema, faults);
    let has_keys = !schema.list_map_keys.is_empty();
    if has_keys != (list_type == Some("map")) {
        let message = "`x-kubernetes-list-type: map` and `x-kubernetes-list-map-keys` need each other";
        faults.report(Diagnostic::of(code::LIST_MAP_KEYS_UNPAIRED, message));
    }
    let (Some(list_type @ ("set" | "map")), Some(items)) = (list_type, &schema.items) else { return };
    if items.nullable {
        refuse_items(items, "nullable", &format!("the items of a list of type {list_type} cannot be nullable"), faults);
    }
    if list_type == "set" {
        check_set(items, server, faults);
    } else if items.is(Type::Object) {
        let keys = &schema.list_map_keys;
        for (index, key) in keys.iter().enumerate() {
            if let Some(finding) = key_fault(items, key, &keys[..index]) {
                faults.report_about(key, with_edits(finding, items));
            }
        }
    } else {
        refuse_items(items, "type", "the items of a list of type map must be objects", faults);
    }
}

fn refuse_items(items: &Schema, keyword: &str, message: &str, faults: &mut SchemaFaults) {
    faults.report_about(keyword, with_edits(Diagnostic::of(code::LIST_ITEMS_INVALID, message), items));
}

fn check_set(items: &Schema, server: Kubernetes, faults: &mut SchemaFaults) {
    match items.kind {
        Some(Type::Object) if items.map_type.as_deref() != Some("atomic") => {
            refuse_items(items, "atomic", "objects in a set need `x-kubernetes-map-type: atomic`", faults);
        }
        Some(Type::Array) if items.list_type.as_ref().is_some_and(|inner| inner != "atomic") => {
            refuse_items(items, "atomic", "lists in a set must be atomic", faults);
        }
        Some(kind @ (Type::Object | Type::Array)) if server.has(Switch::WarnsOfCompoundSets) => {
            let message =
                format!("the server warns that server-side apply and CEL do not support a set of {}s", kind.name());
            faults.report(Diagnostic::of(code::LIST_SET_NOT_SCALAR, message).help("use the list type map or atomic"));
        }
        _ => {}
    }
}

fn key_fault(items: &Schema, key: &Text, earlier: &[Text]) -> Option<Diagnostic> {
    let finding = |code, reason: &str| Diagnostic::of(code, format!("the list-map key `{key}` {reason}"));
    if earlier.contains(key) {
        return Some(finding(code::LIST_MAP_KEY_REPEATED, "is listed twice"));
    }
    let Some(property) = items.properties.get(key) else {
        let absent = finding(code::LIST_MAP_KEY_ABSENT, "is not a property of the items");
        return Some(with_absence(absent.help("add the property, or make the list atomic"), items, key));
    };
    let fault = if matches!(property.kind, Some(Type::Array | Type::Object)) {
        finding(code::LIST_MAP_KEY_NOT_SCALAR, "is not a scalar")
    } else if property.nullable {
        finding(code::LIST_MAP_KEY_NULLABLE, "is nullable")
    } else if property.default.is_none() && !items.required.contains(key) {
        finding(code::LIST_MAP_KEY_OPTIONAL, "may be absent")
            .help("make it required or give it a default, or make the list atomic")
    } else {
        return None;
    };
    Some(with_edits(fault.related(property.origin.span(), "the key"), property))
}
