//! The empty values that the API server does not store, because its Go types omit them.

use serde_json::Value;

use super::Crd;

// The fields that have `omitempty` and are no pointers, in apiextensions-apiserver's pkg/apis/apiextensions/v1.
const IN_DOCUMENT: [(&str, &str); 5] = [
    ("/metadata", "annotations"),
    ("/metadata", "labels"),
    ("/spec", "preserveUnknownFields"),
    ("/spec/names", "categories"),
    ("/spec/names", "shortNames"),
];
const IN_VERSION: [&str; 3] = ["additionalPrinterColumns", "deprecated", "selectableFields"];
const IN_COLUMN: [&str; 3] = ["description", "format", "priority"];

/// A key of the document whose value the API server drops.
pub struct EmptyValue {
    /// The JSON pointer of the map that holds it.
    pub holder: String,
    pub key: &'static str,
    pub value: Value,
}

impl Crd {
    /// Those outside the schemas. A typed schema has lost its own already.
    pub fn empty_values(&self) -> Vec<EmptyValue> {
        let mut found = Vec::new();
        let mut look_at = |holder: &str, key: &'static str| {
            let value = self.document.pointer(holder).and_then(|map| map.get(key));
            if let Some(value) = value.filter(|value| is_empty(value)) {
                found.push(EmptyValue { holder: holder.to_owned(), key, value: value.clone() });
            }
        };
        for (holder, key) in IN_DOCUMENT {
            look_at(holder, key);
        }
        for (index, version) in self.versions().enumerate() {
            let holder = format!("/spec/versions/{index}");
            for key in IN_VERSION {
                look_at(&holder, key);
            }
            for column in 0..version.entry["additionalPrinterColumns"].as_array().map_or(0, Vec::len) {
                for key in IN_COLUMN {
                    look_at(&format!("{holder}/additionalPrinterColumns/{column}"), key);
                }
            }
        }
        found
    }

    pub fn remove_empty_values(&mut self) {
        for EmptyValue { holder, key, .. } in self.empty_values() {
            if let Some(Value::Object(map)) = self.document.pointer_mut(&holder) {
                map.shift_remove(key);
            }
        }
    }
}

/// A null is not among these, since the tools that compare a file with a cluster take it for an absent field.
pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(is_set) => !is_set,
        Value::Number(number) => number.as_i64() == Some(0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.is_empty(),
    }
}
