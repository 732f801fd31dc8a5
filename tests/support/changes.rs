//! Pairs of CRDs for `diff`: the labelled ones of tests/fixtures/changes/rules.yaml, and random ones.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::Sandbox;

/// The rows of one section of rules.yaml.
pub fn labelled(section: &str) -> Vec<Value> {
    let mut file: serde_yaml::Value = serde_yaml::from_str(include_str!("../fixtures/changes/rules.yaml")).unwrap();
    // A merged map may itself hold a merge.
    (0..2).for_each(|_| file.apply_merge().unwrap());
    serde_yaml::from_value(file[section].clone()).unwrap()
}

/// A CRD whose `.spec.value` has this schema.
pub fn crd(group: &str, value: &Value) -> Value {
    let spec = json!({ "type": "object", "properties": { "value": value } });
    let schema = json!({ "openAPIV3Schema": { "type": "object", "properties": { "spec": spec } } });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": { "name": format!("widgets.{group}") },
        "spec": {
            "group": group,
            "names": { "kind": "Widget", "plural": "widgets" },
            "scope": "Namespaced",
            "versions": [{ "name": "v1", "served": true, "storage": true, "schema": schema }],
        },
    })
}

/// What `diff` reports between two paths, by CRD name, the worst first.
pub fn changes(sandbox: &Sandbox, old: &str, new: &str) -> BTreeMap<String, Vec<Value>> {
    let run = sandbox.run(&["diff", old, new, "--format", "json", "--fail-on", "never"]).expect(0);
    let mut by_crd = BTreeMap::<String, Vec<Value>>::new();
    for change in serde_json::from_str::<Value>(&run.stdout).unwrap()["changes"].as_array().unwrap() {
        by_crd.entry(change["crd"].as_str().unwrap().to_owned()).or_default().push(change.clone());
    }
    by_crd
}

/// Writes the pairs to old.json and new.json, and returns the changes of each.
pub fn compare(sandbox: &Sandbox, pairs: &[(Value, Value)]) -> Vec<Vec<Value>> {
    let (old, new): (Vec<Value>, Vec<Value>) = pairs.iter().cloned().unzip();
    for (name, crds) in [("old.json", old), ("new.json", new)] {
        // YAML has this control character only as an escape.
        sandbox.write(name, Value::from(crds).to_string().replace('\u{9b}', "\\u009b"));
    }
    let mut found = changes(sandbox, "old.json", "new.json");
    pairs.iter().map(|(old, _)| found.remove(old["metadata"]["name"].as_str().unwrap()).unwrap_or_default()).collect()
}

/// A schema, and the same with a few keywords set, changed or removed. Most are valid.
pub fn random_pair(rng: &mut Rng) -> (Value, Value) {
    let old = random_schema(rng, 2);
    let mut new = old.clone();
    while new == old {
        (0..rng.usize(1..3)).for_each(|_| edit(rng, &mut new, 2));
    }
    (old, new)
}

fn random_schema(rng: &mut Rng, depth: usize) -> Value {
    let mut schema = match rng.usize(if depth == 0 { 0..5 } else { 0..14 }) {
        0 | 1 => json!({ "type": "string" }),
        2 => json!({ "type": "integer" }),
        3 => json!({ "type": "number" }),
        4 => json!({ "x-kubernetes-int-or-string": true }),
        5 | 6 => json!({ "type": "array", "items": random_schema(rng, depth - 1) }),
        7 => json!({ "type": "object", "additionalProperties": random_schema(rng, depth - 1) }),
        8 => json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true }),
        _ => {
            json!({ "type": "object", "properties": { "a": random_schema(rng, depth - 1), "b": random_schema(rng, 0) } })
        }
    };
    (0..rng.usize(0..3)).for_each(|_| set_keyword(rng, &mut schema));
    schema
}

fn edit(rng: &mut Rng, schema: &mut Value, depth: usize) {
    let child = rng.choice(["/properties/a", "/properties/b", "/items", "/additionalProperties"]).unwrap();
    match (rng.usize(0..8), schema.pointer_mut(child).filter(|child| child.is_object())) {
        (0..4, Some(child)) => edit(rng, child, depth.saturating_sub(1)),
        (4, _) => *schema = random_schema(rng, depth),
        (5, _) => {
            let holder =
                if schema["properties"].is_object() && rng.bool() { &mut schema["properties"] } else { schema };
            let keys = holder.as_object_mut().unwrap();
            let key = rng.choice(keys.keys().filter(|key| *key != "type").cloned().collect::<Vec<_>>());
            keys.shift_remove(&key.unwrap_or_default());
        }
        _ => set_keyword(rng, schema),
    }
}

fn set_keyword(rng: &mut Rng, schema: &mut Value) {
    let (small, name) = (rng.usize(0..3), rng.choice(["a", "b"]).unwrap());
    let branches = json!([{ "required": ["a"] }, { "required": [name] }]);
    let rule = |rule: String| json!([{ "rule": rule }]);
    let choices = match schema["type"].as_str() {
        Some("string") => json!({
            "minLength": small, "maxLength": small, "enum": ["a", name], "default": name, "format": "date",
            "pattern": rng.choice(["^a", "^[a-z]*$", "^[ab]$", "b"]), "not": { "enum": [name] },
        }),
        Some("integer" | "number") => json!({
            "minimum": small, "maximum": small, "exclusiveMinimum": true, "exclusiveMaximum": true, "default": small,
            "multipleOf": small + 1, "enum": [1, small], "type": "number", "allOf": [{ "maximum": small }],
            "x-kubernetes-validations": rule(format!("self {} {small}", rng.choice(["<", "<=", ">", ">="]).unwrap())),
        }),
        Some("array") => json!({
            "minItems": small, "maxItems": small, "x-kubernetes-list-type": rng.choice(["set", "atomic"]),
            "x-kubernetes-preserve-unknown-fields": true,
        }),
        Some("object") => json!({
            "required": [name], "minProperties": small, "maxProperties": small, "default": {}, "oneOf": branches,
            "anyOf": branches, "x-kubernetes-preserve-unknown-fields": true, "additionalProperties": true,
            "x-kubernetes-embedded-resource": true, "not": { "required": [name] },
        }),
        _ => json!({ "maximum": small, "maxLength": small }),
    };
    let always = [("nullable", &json!(true)), ("description", &json!(name))];
    let choices = choices.as_object().unwrap().iter().map(|(key, value)| (key.as_str(), value));
    let (key, value) = rng.choice(choices.chain(always).collect::<Vec<_>>()).unwrap();
    schema[key] = value.clone();
}
