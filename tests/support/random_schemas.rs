//! Random pairs of schemas whose keywords act on one another. Most are valid.

use fastrand::Rng;
use serde_json::{Value, json};

#[path = "random_rules.rs"]
mod random_rules;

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

/// Two schemas that differ in a few keywords, in their own CEL rules, or in both.
pub fn random_pair(rng: &mut Rng) -> (Value, Value) {
    let (mut old, mut new) = edited_pair(rng);
    if rng.usize(0..3) == 0 {
        if rng.bool() {
            new = old.clone();
        }
        random_rules::add_rules(rng, &mut old, &mut new);
    }
    (old, new)
}

/// A schema, and the same with a few keywords set, changed or removed.
fn edited_pair(rng: &mut Rng) -> (Value, Value) {
    let old = random_schema(rng, 2);
    let mut new = old.clone();
    while new == old {
        for _ in 0..rng.usize(1..3) {
            edit(rng, &mut new, 2);
        }
    }
    // Most edits add a keyword, and so tighten. The other way round, most seem harmless.
    if rng.bool() { (old, new) } else { (new, old) }
}

fn random_schema(rng: &mut Rng, depth: usize) -> Value {
    let mut schema = match rng.usize(if depth == 0 { 0..6 } else { 0..17 }) {
        0 | 1 => json!({ "type": "string" }),
        2 => json!({ "type": "integer" }),
        3 => json!({ "type": "number" }),
        4 => json!({ "x-kubernetes-int-or-string": true }),
        5 => json!({ "x-kubernetes-preserve-unknown-fields": true }),
        6 | 7 => json!({ "type": "array", "maxItems": 4, "items": random_schema(rng, depth - 1) }),
        8 => json!({ "type": "object", "maxProperties": 4, "additionalProperties": random_schema(rng, depth - 1) }),
        9 => json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true }),
        10 => {
            let fields = json!({ "a": { "type": "integer" }, "b": random_schema(rng, 0) });
            let items = json!({ "type": "object", "required": ["a"], "properties": fields });
            let keys = json!(["a"]);
            json!({ "type": "array", "maxItems": 4, "items": items, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": keys })
        }
        _ => {
            let fields = json!({ "a": random_schema(rng, depth - 1), "b": random_schema(rng, 0) });
            json!({ "type": "object", "properties": fields })
        }
    };
    for _ in 0..rng.usize(0..4) {
        set_keyword(rng, &mut schema);
    }
    schema
}

fn edit(rng: &mut Rng, schema: &mut Value, depth: usize) {
    let child = rng.choice(["/properties/a", "/properties/b", "/items", "/additionalProperties"]).unwrap();
    match (rng.usize(0..10), schema.pointer_mut(child).filter(|child| child.is_object())) {
        (0..6, Some(child)) => edit(rng, child, depth.saturating_sub(1)),
        (6, _) => *schema = random_schema(rng, depth),
        (7, _) => {
            let drops_a_field = schema["properties"].is_object() && rng.bool();
            let holder = if drops_a_field { &mut schema["properties"] } else { schema };
            let keys = holder.as_object_mut().unwrap();
            let key = rng.choice(keys.keys().filter(|key| *key != "type").cloned().collect::<Vec<_>>());
            keys.shift_remove(&key.unwrap_or_default());
        }
        _ => set_keyword(rng, schema),
    }
}

fn set_keyword(rng: &mut Rng, schema: &mut Value) {
    let mut choices = match schema["type"].as_str() {
        Some("string") => string_keywords(rng),
        Some("integer" | "number") => number_keywords(rng),
        Some("array") => list_keywords(rng),
        Some("object") => object_keywords(rng),
        _ => untyped_keywords(rng),
    };
    choices["nullable"] = true.into();
    let (key, value) = rng.choice(choices.as_object().unwrap()).unwrap();
    schema[key] = value.clone();
}

fn one_rule(rng: &mut Rng, rules: &[&str]) -> Value {
    let rule = rng.choice(rules).unwrap().replace('N', &rng.usize(0..3).to_string());
    json!([{ "rule": rule }])
}

fn string_keywords(rng: &mut Rng) -> Value {
    let name = rng.choice(["a", "b", "ab"]);
    json!({
        "minLength": rng.usize(0..3), "maxLength": rng.usize(0..3), "enum": ["a", name], "default": name,
        "format": rng.choice(["date", "duration", "password", "byte", "colour"]), "description": name,
        "pattern": rng.choice(["^a", "^[a-z]*$", "^[ab]$", "b", "^.{1,2}$"]), "not": { "enum": [name] },
        "x-kubernetes-validations": one_rule(rng, &["self.size() <= N", "self != 'a'", "self == oldSelf"]),
    })
}

fn number_keywords(rng: &mut Rng) -> Value {
    let bounds = json!([-1.5, -1, 0, 0.5, 1, 1.5, 2, 2147483647, i64::MAX]);
    let bound = rng.choice(bounds.as_array().unwrap());
    json!({
        "minimum": bound, "maximum": bound, "exclusiveMinimum": true, "exclusiveMaximum": true,
        "default": rng.usize(0..3), "multipleOf": rng.choice([json!(0.5), json!(1), json!(1.5), json!(2), json!(3)]),
        "enum": [1, rng.usize(0..3)], "type": "number", "allOf": [{ "maximum": bound }], "format": "int32",
        "x-kubernetes-validations": one_rule(rng, &["self < N", "self <= N", "self > N", "self >= N", "self >= oldSelf"]),
    })
}

fn list_keywords(rng: &mut Rng) -> Value {
    json!({
        "minItems": rng.usize(0..3), "maxItems": rng.usize(0..3), "x-kubernetes-preserve-unknown-fields": true,
        "x-kubernetes-list-type": rng.choice(["set", "atomic"]),
        "x-kubernetes-validations": one_rule(rng, &["self.size() <= N", "self == oldSelf", "self.all(x, x == self[0])"]),
    })
}

fn object_keywords(rng: &mut Rng) -> Value {
    let name = rng.choice(["a", "b"]);
    let branches = json!([{ "required": ["a"] }, { "required": [name] }]);
    let rules = ["has(self.a) || has(self.b)", "!(has(self.a) && has(self.b))", "self.a == self.b", "self == oldSelf"];
    json!({
        "required": [name], "minProperties": rng.usize(0..3), "maxProperties": rng.usize(0..3), "default": {},
        "oneOf": branches, "anyOf": branches, "not": { "required": [name] }, "additionalProperties": true,
        "x-kubernetes-preserve-unknown-fields": true, "x-kubernetes-embedded-resource": true,
        "x-kubernetes-map-type": "atomic", "x-kubernetes-validations": one_rule(rng, &rules),
    })
}

fn untyped_keywords(rng: &mut Rng) -> Value {
    json!({
        "maximum": rng.usize(0..3), "maxLength": rng.usize(0..3), "enum": rng.choice([json!(["a"]), json!([1, "a"])]),
        "format": rng.choice(["password", "colour"]), "default": 1,
    })
}
