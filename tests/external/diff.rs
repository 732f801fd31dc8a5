//! `diff` against a real API server.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::apiserver::{Write, server};
use crate::changes::{compare, crd, labelled, random_pair};
use crate::support::Sandbox;

/// Values that may fit a schema, or just miss it. `None` leaves the field out.
fn probes(schema: &Value, depth: usize) -> Vec<Option<Value>> {
    let below = |schema: &Value| if depth == 0 { vec![Some(json!("a"))] } else { probes(schema, depth - 1) };
    let mut values = Vec::new();
    let kind = schema["type"].as_str();
    let is_untyped = kind.is_none() && schema["x-kubernetes-int-or-string"] != true;
    let mut add = |list: Value| values.extend(list.as_array().unwrap().iter().cloned());
    match kind {
        Some("string") => add(json!(["", "a", "b", "ab", "a1!"])),
        Some("integer") => add(json!([-1, 0, 1, 2, 3, 9])),
        Some("number") => add(json!([0, 0.5, 1, 2, 3])),
        Some("boolean") => add(json!([true, false])),
        Some("array") => {
            add(json!([[]]));
            below(&schema["items"]).into_iter().flatten().for_each(|item| add(json!([[item], [item, item]])));
        }
        Some(_) => {
            add(json!([{}, { "a": "a", "b": "a" }, { "a": 1, "b": 1 }, { "apiVersion": "v1", "kind": "Pod" }]));
            for name in ["a", "b", "z"] {
                let field = schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
                below(field).into_iter().flatten().for_each(|value| add(json!([{ name: value }])));
            }
        }
        None if is_untyped => add(json!(["a", 1, { "z": 1 }])),
        None => add(json!(["a", "ab", 1, 3])),
    }
    values.into_iter().map(Some).chain([Some(Value::Null), None]).collect()
}

/// Whether all that was sent came back, nulls aside unless they were dropped.
fn is_kept(sent: &Value, stored: &Value) -> bool {
    match (sent, stored) {
        (Value::Object(sent), _) => sent.iter().all(|(key, it)| stored.get(key).is_some_and(|kept| is_kept(it, kept))),
        (Value::Array(sent), Value::Array(stored)) => sent.iter().zip(stored).all(|(it, kept)| is_kept(it, kept)),
        _ => true,
    }
}

/// For each pair of CRDs, a spec that worked under the old one and is treated differently under the new.
fn witnesses(pairs: &[(Value, Value)], extra: impl Fn(usize) -> Option<Value>) -> Vec<Option<Value>> {
    let renamed = |new: &Value| {
        let value =
            &new["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]["value"];
        crd(&format!("new.{}", new["spec"]["group"].as_str().unwrap()), value)
    };
    let installed: Vec<[Value; 2]> = pairs.iter().map(|(old, new)| [old.clone(), renamed(new)]).collect();
    server().install(installed.as_flattened());
    let stored = |side: usize, specs: &[(usize, Value)]| -> Vec<Option<Value>> {
        let resource = |(index, spec): &(usize, Value)| {
            let version = format!("{}/v1", installed[*index][side]["spec"]["group"].as_str().unwrap());
            json!({ "apiVersion": version, "kind": "Widget", "metadata": { "name": "probe" }, "spec": spec })
        };
        let resources: Vec<Value> = specs.iter().map(resource).collect();
        let requests: Vec<_> = specs.iter().map(|(index, _)| &installed[*index][side]).zip(&resources).collect();
        let verdicts = server().resource_verdicts(&requests, "Ignore");
        verdicts.into_iter().map(|verdict| verdict.accepted.then(|| verdict.object["spec"].clone())).collect()
    };
    let mut specs = Vec::new();
    for (index, (old, _)) in pairs.iter().enumerate() {
        let schema = old.pointer("/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/value").unwrap();
        let values = probes(schema, 2).into_iter().chain(extra(index).map(Some));
        specs.extend(values.map(|value| (index, value.map_or(json!({}), |value| json!({ "value": value })))));
    }
    let before = stored(0, &specs);
    let worked =
        specs.into_iter().zip(before).filter(|((_, spec), it)| it.as_ref().is_some_and(|it| is_kept(spec, it)));
    let (specs, before): (Vec<_>, Vec<_>) = worked.unzip();
    let mut found = vec![None; pairs.len()];
    for ((before, after), (index, spec)) in before.iter().zip(stored(1, &specs)).zip(&specs) {
        if *before != after {
            found[*index] = Some(json!({ "sent": spec, "before": before, "after": after }));
        }
    }
    found
}

/// A new default is only a caution, but changes what is stored too.
fn is_breaking(changes: &[Value]) -> bool {
    changes.iter().any(|change| change["severity"] == "breaking" || change["rule"] == "field-added-with-default")
}

#[test]
fn a_labelled_change_is_breaking_exactly_when_the_server_shows_it() {
    let rows = labelled("values");
    let pair =
        |(index, row): (usize, &Value)| [0, 1].map(|side| crd(&format!("l{index}.diff.test"), &row[side])).into();
    let pairs: Vec<(Value, Value)> = rows.iter().enumerate().map(pair).collect();
    let found = witnesses(&pairs, |index| rows[index].get(3).cloned());
    let judged = rows.iter().zip(compare(&Sandbox::new(), &pairs)).zip(found);
    let wrong =
        judged.filter(|((row, changes), found)| row[3] != "unproven" && is_breaking(changes) != found.is_some());
    let wrong: Vec<String> = wrong.map(|((row, _), found)| format!("{row}\n  {}", Value::from(found))).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// `CRDFORGE_SEED` and `CRDFORGE_PAIRS` make a longer run.
#[test]
fn no_random_change_that_the_server_shows_is_missed() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let mut rng = Rng::with_seed(setting("CRDFORGE_SEED", 1));
    let pair = |index| {
        let (old, new) = random_pair(&mut rng);
        [old, new].map(|value| crd(&format!("r{index}.diff.test"), &value)).into()
    };
    let pairs: Vec<(Value, Value)> = (0..setting("CRDFORGE_PAIRS", 200)).map(pair).collect();
    let olds: Vec<Value> = pairs.iter().map(|(old, _)| old.clone()).collect();
    let judged = pairs.iter().zip(compare(&Sandbox::new(), &pairs)).zip(server().crd_verdicts(&olds));
    // Installing these also shows that the server takes each new CRD.
    let passed = judged.filter(|((_, changes), old)| old.accepted && !is_breaking(changes));
    let passed: Vec<_> = passed.map(|((pair, _), _)| pair.clone()).collect();
    println!("{} of {} pairs are valid and not breaking", passed.len(), pairs.len());
    assert!(passed.len() * 10 > pairs.len());
    let missed = passed.iter().zip(witnesses(&passed, |_| None)).filter_map(|((old, new), found)| {
        let [old, new] = [old, new].map(|crd| &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]);
        Some(format!("{old}\n{new}\n  {}", found?))
    });
    let missed: Vec<String> = missed.collect();
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}

/// "New objects are refused" promises that a stored resource keeps working for as long as the value is not edited.
#[test]
fn an_edit_beside_an_invalid_value_is_refused_exactly_when_the_impact_says_so() {
    let object =
        |a: Value| json!({ "type": "object", "required": ["b"], "properties": { "a": a, "b": { "type": "integer" } } });
    let (loose, tight) = (json!({ "type": "integer" }), json!({ "type": "integer", "maximum": 1 }));
    let with = |mut schema: Value, more: Value| {
        json_patch::merge(&mut schema, &more);
        schema
    };
    let rule = |text: &str| json!({ "x-kubernetes-validations": [{ "rule": text }] });
    let list = |items: Value| json!({ "type": "array", "maxItems": 9, "items": items });
    let keyed = |items: Value| {
        with(list(items), json!({ "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["b"] }))
    };
    let map = |values: &Value| json!({ "type": "object", "additionalProperties": values });
    let fields = [json!({ "a": 2, "b": 1 }), json!({ "a": 2, "b": 0 })];
    let items = [json!([{ "a": 2, "b": 1 }]), json!([{ "a": 2, "b": 1 }, { "b": 0 }])];
    let plain = object(loose.clone());
    // Each row is the old schema, the new one, and a stored value with its edit.
    let rows = [
        (plain.clone(), object(tight.clone()), &fields),
        (plain.clone(), object(with(loose.clone(), rule("self < 2"))), &fields),
        (plain.clone(), with(plain.clone(), rule("!has(self.a) || self.a < 2")), &fields),
        (plain.clone(), with(plain.clone(), json!({ "maxProperties": 1 })), &fields),
        (plain.clone(), with(plain.clone(), json!({ "not": { "required": ["a"] } })), &fields),
        (map(&loose), map(&tight), &fields),
        (list(plain.clone()), list(object(tight.clone())), &items),
        (keyed(plain.clone()), keyed(object(tight.clone())), &items),
        (keyed(plain.clone()), with(keyed(plain.clone()), rule("self.all(it, !has(it.a))")), &items),
    ];

    let mut pairs = Vec::new();
    let mut writes = Vec::new();
    for (index, (old, new, values)) in rows.iter().enumerate() {
        let group = format!("impact{index}.diff.test");
        pairs.push((crd(&group, old), crd(&group, new)));
        let [stored, object] = values.each_ref().map(|value| {
            json!({ "apiVersion": format!("{group}/v1"), "kind": "Widget", "metadata": { "name": "a" }, "spec": { "value": value } })
        });
        writes.push(Write { crd: index, stored: Some(stored), object });
    }
    let crds: Vec<Value> = pairs.iter().map(|(_, new)| new.clone()).collect();
    let verdicts = server().update_verdicts(&crds, &writes);
    for ((changes, verdict), (_, new, _)) in compare(&Sandbox::new(), &pairs).iter().zip(verdicts).zip(&rows) {
        let impact = if verdict.accepted { "new-objects-refused" } else { "updates-refused" };
        assert_eq!(changes[0]["impact"], impact, "{new}: {}", verdict.message);
    }
}
