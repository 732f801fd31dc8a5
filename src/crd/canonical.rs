//! One spelling for each CRD, so that two that mean the same to the API server compare as equal.

use serde_json::{Map, Value, json};

use crate::crd::schema::Schema;
use crate::crd::{Crd, SCHEMA_KEY};

/// The keywords that only people read.
pub const PROSE: [&str; 4] = ["description", "title", "example", "externalDocs"];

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
        items(version.get_mut("additionalPrinterColumns")).for_each(|column| drop_default(column, "", "priority", 0));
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
        items(version.get_mut("additionalPrinterColumns")).for_each(|column| remove(column, "", "description"));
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
        keywords.iter_mut().for_each(|(name, value)| tidy_keyword(name, value));
    }
}

fn tidy_keyword(name: &str, value: &mut Value) {
    match name {
        "items" | "additionalProperties" | "not" => return tidy_schema(value),
        "properties" => return value.as_object_mut().into_iter().flat_map(Map::values_mut).for_each(tidy_schema),
        "allOf" | "anyOf" | "oneOf" => items(Some(value)).for_each(tidy_schema),
        "x-kubernetes-validations" => {
            for rule in items(Some(value)).filter_map(Value::as_object_mut) {
                rule.retain(|key, value| key == "rule" || (key == "optionalOldSelf" && *value == true));
            }
        }
        "enum" | "required" | "x-kubernetes-list-map-keys" => {}
        _ => return,
    }
    sort(Some(value));
}

/// Go reads null, false and empty as absent. An empty `status` switches that subresource on.
fn drop_empty(value: &mut Value) {
    match value {
        Value::Array(list) => list.iter_mut().for_each(drop_empty),
        Value::Object(map) => map.retain(|key, value| {
            drop_empty(value);
            match value {
                Value::Null => key == SCHEMA_KEY,
                Value::Bool(set) => *set,
                Value::Number(_) => true,
                Value::String(text) => !text.is_empty(),
                Value::Array(list) => !list.is_empty(),
                Value::Object(map) => !map.is_empty() || key == "status",
            }
        }),
        _ => {}
    }
}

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
        list.iter_mut().for_each(Value::sort_all_objects);
        list.sort_by_cached_key(Value::to_string);
    }
}
