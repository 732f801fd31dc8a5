//! A search for breaks that `compare` misses: when it finds a random pair harmless, random resources must agree.
//!
//! The resources come from a generator of their own, which shares nothing with the search for witnesses. The test
//! stands here because no command prints a resource as the server would store it.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::{Side, compare};
use crate::changes::model::Change;
use crate::crd::{Crd, Kubernetes, KubernetesChoice};
use crate::server::{self, Endpoint, Outcome, Written};

#[path = "../../../tests/support/random_schemas.rs"]
mod random_schemas;

const RESOURCES_PER_PAIR: usize = 40;

/// A value that often fits the schema, and is often at one of its edges.
fn random_value(rng: &mut Rng, schema: &Value, depth: usize) -> Value {
    let kind = match schema["type"].as_str() {
        _ if rng.usize(0..8) == 0 => return Value::Null,
        Some(kind) => kind,
        None if depth == 0 || schema["x-kubernetes-int-or-string"] == true => {
            rng.choice(["string", "integer"]).unwrap()
        }
        None => rng.choice(["string", "integer", "number", "array", "object"]).unwrap(),
    };
    let choices = match kind {
        "array" => {
            return (0..rng.usize(0..4))
                .map(|_| random_value(rng, &schema["items"], depth.saturating_sub(1)))
                .collect();
        }
        "object" => return random_object(rng, schema, depth.saturating_sub(1)),
        "string" => json!(["", "a", "a", "b", "ab", "a1!", "é", "2024-01-02", "90s", "2m", "YQ=="]),
        "integer" => json!([-2, -1, 0, 1, 1, 2, 3, 6, 97, 2147483648_i64]),
        _ => json!([-1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5, 3]),
    };
    rng.choice(choices.as_array().unwrap()).unwrap().clone()
}

fn random_object(rng: &mut Rng, schema: &Value, depth: usize) -> Value {
    let mut fields = Map::new();
    for name in ["a", "b", "z"] {
        let declared = schema["properties"].get(name);
        let chance = if declared.is_some() || schema.get("properties").is_none() { 0.6 } else { 0.1 };
        if rng.f64() < chance {
            fields
                .insert(name.to_owned(), random_value(rng, declared.unwrap_or(&schema["additionalProperties"]), depth));
        }
    }
    if schema["x-kubernetes-embedded-resource"] == true {
        fields.extend([("apiVersion".to_owned(), json!("v1")), ("kind".to_owned(), json!("Pod"))]);
    }
    fields.into()
}

fn with_lists_reversed(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().rev().map(with_lists_reversed).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), with_lists_reversed(field))).collect(),
        _ => value.clone(),
    }
}

/// `after` may have kept a null that `before` dropped, which is what making a field nullable is for.
fn is_same(before: &Value, after: &Value) -> bool {
    match (before, after) {
        (Value::Object(before), Value::Object(after)) => {
            before.keys().all(|key| after.contains_key(key))
                && after.iter().all(|(key, field)| before.get(key).map_or(field.is_null(), |had| is_same(had, field)))
        }
        (Value::Array(before), Value::Array(after)) => {
            before.len() == after.len() && before.iter().zip(after).all(|(had, item)| is_same(had, item))
        }
        _ => before == after,
    }
}

/// How many writes worked under the old CRD, or the first that the new one treats differently.
fn try_resources(rng: &mut Rng, schema: &Value, old: &Crd, new: &Crd) -> Result<usize, String> {
    let mut old = Endpoint::new(old, "v1", Kubernetes::NEWEST);
    let mut new = Endpoint::new(new, "v1", Kubernetes::NEWEST);
    let mut worked = 0;
    let mut agree = |request: &Value, before: &Written, after: Written| {
        if !before.faults.is_empty() {
            return Ok(false);
        }
        worked += 1;
        if after.faults.refuses() || !is_same(&before.object, &after.object) {
            return Err(format!("{request} gave {}, and now {}", before.object["spec"], after.object["spec"]));
        }
        Ok(true)
    };
    let mut previous: Option<Value> = None;
    for index in 0..RESOURCES_PER_PAIR {
        let spec = if index == 0 { json!({}) } else { json!({ "value": random_value(rng, schema, 3) }) };
        let resource =
            json!({ "apiVersion": "example.com/v1", "kind": "Widget", "metadata": { "name": "a" }, "spec": spec });
        let created = old.create(resource.clone());
        if !agree(&spec, &created, new.create(resource.clone()))? {
            continue;
        }
        let reordered = Some(with_lists_reversed(&created.object)).filter(|reordered| *reordered != created.object);
        for stored in previous.iter().chain(&reordered) {
            let request = json!({ "stored": stored["spec"], "update": spec });
            let before = old.update(stored.clone(), resource.clone());
            agree(&request, &before, new.update(stored.clone(), resource.clone()))?;
        }
        previous = Some(created.object);
    }
    Ok(worked)
}

/// `CRDFORGE_SEED` and `CRDFORGE_PAIRS` make a longer run.
#[test]
fn resources_behave_the_same_under_a_pair_that_is_judged_harmless() {
    let setting = |name, default| std::env::var(name).map_or(default, |text: String| text.parse().unwrap());
    let pairs = setting("CRDFORGE_PAIRS", 400);
    let mut rng = Rng::with_seed(setting("CRDFORGE_SEED", 1));
    let is_valid =
        |crd: &Crd| server::check_crd(crd, KubernetesChoice::Unchosen).iter().all(|it| it.outcome != Outcome::Refused);
    let mut harmless = 0;
    let mut shown = 0;
    let mut writes = 0;
    let mut misses = Vec::new();
    for _ in 0..pairs {
        let (schemas, crds) = loop {
            let schemas = <[Value; 2]>::from(random_schemas::random_pair(&mut rng));
            let crds = schemas.each_ref().map(|schema| Crd::from_value(&random_schemas::crd("example.com", schema)));
            if crds.iter().all(is_valid) {
                break (schemas, crds);
            }
        };
        let [old, new] = crds.clone().map(|crd| [crd.into()]);
        let changes = compare(Side::generated(&old), Side::generated(&new));
        if changes.iter().any(|change| change.witness.is_some()) {
            shown += 1;
        } else if !changes.iter().any(Change::blocks) {
            harmless += 1;
            match try_resources(&mut rng.fork(), &schemas[0], &crds[0], &crds[1]) {
                Ok(count) => writes += count,
                Err(miss) => misses.push(format!("{}\n{}\n  {miss}", schemas[0], schemas[1])),
            }
        }
    }
    println!("{pairs} valid pairs: {shown} shown to break, {harmless} judged harmless and tried with {writes} writes");
    assert!(misses.is_empty(), "{} misses:\n{}", misses.len(), misses.join("\n"));
    assert!(harmless * 5 > pairs && writes as u64 > harmless * 10, "the generators try too little");
}
