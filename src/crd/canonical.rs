//! One spelling for each CRD, so that two that mean the same to the API server compare as equal.

use serde_json::{Map, Value, json};

use crate::crd::schema::Schema;
use crate::crd::{Crd, SCHEMA_KEY};
use crate::text::data::ToData;
use crate::text::json_length::Dialect;

/// The keywords that only people read.
pub const PROSE: [&str; 4] = ["description", "title", "example", "externalDocs"];

/// The CRD with its `document` in place of the one that was written.
pub fn tidied(crd: &Crd) -> Crd {
    Crd::new(document(crd), crd.schemas.clone())
}

/// The bytes of compact JSON that the tidied CRD has.
pub fn size(crd: &Crd) -> usize {
    Dialect::Plain.bytes(&tidied(crd).to_data()) as usize
}

/// The document without what the server or `kubectl` sets, and without values that are the default.
pub fn document(crd: &Crd) -> Value {
    let source = crd.document();
    let mut metadata = json!({ "name": crd.name() });
    for part in ["labels", "annotations"] {
        let entries = source["metadata"][part].as_object().into_iter().flatten();
        let kept: Map<_, _> = entries
            .filter(|(key, _)| !key.ends_with("/last-applied-configuration"))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect();
        if !kept.is_empty() {
            metadata[part] = kept.into();
        }
    }
    let mut spec = source["spec"].clone();
    drop_empty(&mut spec);
    drop_default(&mut spec, "/names", "listKind", format!("{}List", crd.kind()));
    drop_default(&mut spec, "/names", "singular", crd.kind().to_lowercase());
    drop_default(&mut spec, "/conversion/webhook/clientConfig/service", "port", 443);
    drop_default(&mut spec, "", "conversion", json!({ "strategy": "None" }));
    // A certificate is injected in the cluster, and rotates.
    remove(&mut spec, "/conversion/webhook/clientConfig", "caBundle");
    sort(spec.pointer_mut("/names/shortNames"));
    sort(spec.pointer_mut("/names/categories"));
    for version in items(spec.get_mut("versions")) {
        sort(version.get_mut("selectableFields"));
        for column in items(version.get_mut("additionalPrinterColumns")) {
            drop_default(column, "", "priority", 0);
        }
    }
    let mut document =
        json!({ "apiVersion": source["apiVersion"], "kind": source["kind"], "metadata": metadata, "spec": spec });
    document.sort_all_objects();
    document
}

/// `document` without labels, annotations and prose: the part that a snapshot records.
pub fn outline(crd: &Crd) -> Value {
    let mut outline = document(crd);
    outline["metadata"] = json!({ "name": crd.name() });
    for version in items(outline.pointer_mut("/spec/versions")) {
        remove(version, "", "deprecationWarning");
        for column in items(version.get_mut("additionalPrinterColumns")) {
            remove(column, "", "description");
        }
    }
    outline
}

/// A schema as JSON, without prose and with every unordered list sorted.
pub fn schema(schema: &Schema) -> Value {
    let mut value = schema.to_value();
    tidy_schema(&mut value);
    value.sort_all_objects();
    value
}

/// One keyword's value, as `schema` writes it.
pub fn keyword(name: &str, mut value: Value) -> Value {
    tidy_keyword(name, &mut value);
    value.sort_all_objects();
    value
}

fn tidy_schema(schema: &mut Value) {
    if let Value::Object(keywords) = schema {
        keywords.retain(|name, _| !PROSE.contains(&name.as_str()));
        for (name, value) in keywords {
            tidy_keyword(name, value);
        }
    }
}

fn tidy_keyword(name: &str, value: &mut Value) {
    match name {
        "items" | "additionalProperties" | "not" => tidy_schema(value),
        "properties" => {
            for property in value.as_object_mut().into_iter().flat_map(Map::values_mut) {
                tidy_schema(property);
            }
        }
        "allOf" | "anyOf" | "oneOf" => {
            for branch in items(Some(value)) {
                tidy_schema(branch);
            }
            sort(Some(value));
        }
        "x-kubernetes-validations" => {
            // The other keys only word the refusal.
            for rule in items(Some(value)).filter_map(Value::as_object_mut) {
                rule.retain(|key, value| key == "rule" || (key == "optionalOldSelf" && *value == true));
            }
            sort(Some(value));
        }
        "enum" | "required" | "x-kubernetes-list-map-keys" => sort(Some(value)),
        _ => {}
    }
}

/// Removes the keys that Go reads as absent, at any depth.
fn drop_empty(value: &mut Value) {
    match value {
        Value::Array(list) => {
            for item in list {
                drop_empty(item);
            }
        }
        Value::Object(map) => {
            for inner in map.values_mut() {
                drop_empty(inner);
            }
            map.retain(|key, inner| !is_absent(key, inner));
        }
        _ => {}
    }
}

fn is_absent(key: &str, value: &Value) -> bool {
    match value {
        // This null holds the place of a schema.
        Value::Null => key != SCHEMA_KEY,
        Value::Bool(is_set) => !is_set,
        Value::Number(_) => false,
        Value::String(text) => text.is_empty(),
        Value::Array(list) => list.is_empty(),
        // An empty `status` switches that subresource on.
        Value::Object(map) => map.is_empty() && key != "status",
    }
}

/// Removes a key of the map at the JSON pointer `holder` if it has its default value.
fn drop_default(value: &mut Value, holder: &str, key: &str, default: impl Into<Value>) {
    if value.pointer(holder).and_then(|holder| holder.get(key)) == Some(&default.into()) {
        remove(value, holder, key);
    }
}

fn remove(value: &mut Value, holder: &str, key: &str) {
    if let Some(Value::Object(map)) = value.pointer_mut(holder) {
        map.shift_remove(key);
    }
}

fn items(list: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    list.and_then(Value::as_array_mut).into_iter().flatten()
}

fn sort(list: Option<&mut Value>) {
    if let Some(Value::Array(list)) = list {
        for item in list.iter_mut() {
            item.sort_all_objects();
        }
        list.sort_by_cached_key(Value::to_string);
    }
}
