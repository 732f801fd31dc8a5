//! The laws of `patch` and of inference, on random overrides.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::builtin::{data, generated, patched, random_overrides, reference, versions};
use crate::support::Sandbox;

const SEEDS: u64 = 12;

/// A spec that holds a pod in one of the usual ways, a built-in version, and overrides.
fn case(seed: u64) -> (Value, String, String) {
    let mut rng = Rng::with_seed(seed);
    let object = |properties| json!({ "type": "object", "properties": properties });
    let spec = match seed % 3 {
        0 => object(json!({ "template": reference("PodTemplateSpec"), "replicas": { "type": "integer" } })),
        1 => json!({ "allOf": [reference("PodSpec"), object(json!({ "timeout": { "type": "integer" } }))] }),
        _ => object(json!({
            "sidecars": { "type": "array", "items": reference("Container") },
            "token": reference("SecretKeySelector"),
            "tolerations": { "type": "array", "items": reference("Toleration") },
            "image": { "type": "string" },
        })),
    };
    (spec, rng.choice(versions()).unwrap(), random_overrides(&mut rng))
}

#[test]
fn empty_overrides_change_nothing() {
    for seed in 0..SEEDS / 2 {
        let (spec, version, overrides) = case(seed);
        let crd = generated(spec, &version, &overrides);
        for text in [format!("{:#}", data(&crd)), crd.replace('\n', "\r\n"), crd] {
            assert!(patched(&text, "") == text, "seed {seed}");
        }
    }
}

#[test]
fn patching_equals_generating_with_overrides_and_a_second_time_changes_nothing() {
    for seed in 0..SEEDS {
        let (spec, version, overrides) = case(seed);
        let once = patched(&generated(spec.clone(), &version, ""), &overrides);
        assert!(data(&once) == data(&generated(spec, &version, &overrides)), "seed {seed}:\n{overrides}");
        assert!(patched(&once, &overrides) == once, "seed {seed}, twice:\n{overrides}");
    }
}

#[test]
fn inferred_overrides_give_the_pruned_crd() {
    for seed in 0..SEEDS / 2 {
        let (spec, version, overrides) = case(seed);
        let (whole, pruned) = (generated(spec.clone(), &version, ""), generated(spec, &version, &overrides));
        let sandbox = Sandbox::new();
        sandbox.write("whole.yaml", &whole);
        sandbox.write("pruned.yaml", &pruned);
        sandbox.run(&["init", "--infer", "pruned.yaml", "--from", "whole.yaml", "--strict"]).expect(0);
        assert!(data(&patched(&whole, &sandbox.read("schemapatch-config.yaml"))) == data(&pruned), "seed {seed}");
    }
}
