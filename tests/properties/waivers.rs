//! The waivers that are printed for a set of changes are few, cover all of it, and hide nothing later.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

const PROJECT: &str = "targets: {source: {crds: new.json}, outputs: {folder: out}}\n";
const NAMES: [&str; 6] = ["a", "on", "*", "a.b: c", "é", "name"];

/// So many CRDs of two versions, each with the 36 fields `.NAME.NAME`.
fn crds(count: usize) -> Value {
    let object = |field: Value| json!({ "type": "object", "properties": Value::from_iter(NAMES.map(|name| (name, field.clone()))) });
    let schema = object(object(json!({ "type": "string", "maxLength": 90 })));
    let version = |name| json!({ "name": name, "served": true, "storage": name == "v1", "schema": { "openAPIV3Schema": schema } });
    let crd = |number| {
        json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": { "name": format!("k{number}s.example.com") },
            "spec": {
                "group": "example.com",
                "names": { "kind": format!("K{number}"), "plural": format!("k{number}s") },
                "scope": "Namespaced",
                "versions": [version("v1"), version("v2")],
            },
        })
    };
    (0..count).map(crd).collect()
}

fn random_field<'a>(rng: &mut Rng, crds: &'a mut Value) -> &'a mut Value {
    let crd = rng.usize(..crds.as_array().unwrap().len());
    let root = &mut crds[crd]["spec"]["versions"][rng.usize(..2)]["schema"]["openAPIV3Schema"];
    &mut root["properties"][rng.choice(NAMES).unwrap()]["properties"][rng.choice(NAMES).unwrap()]
}

/// Makes a breaking change that the field does not have yet. `variety` is how many values it may choose from.
fn tighten(rng: &mut Rng, field: &mut Value, variety: u64) {
    let number = rng.u64(1..=variety);
    match rng.usize(..3) {
        0 if field["default"].is_null() => field["default"] = json!(["x", "\n", "\u{202E}"][number as usize % 3]),
        1 if field["pattern"].is_null() => field["pattern"] = json!(format!("(?s)^.{{1,{number}}}$")),
        _ => field["maxLength"] = json!(field["maxLength"].as_u64().unwrap() - number.min(8)),
    }
}

/// The help of the run's finding, from its `changes:` on and with the reasons filled in.
fn pasted(run: &Run) -> String {
    let lines: Vec<&str> = run.stderr.lines().skip_while(|line| line.trim() != "changes:").collect();
    let margin = lines[0].len() - "changes:".len();
    let lines: Vec<&str> = lines.iter().map_while(|line| line.get(margin..)).collect();
    lines.join("\n").replace("reason: \"\"", "reason: Meant.")
}

#[test]
fn printed_waivers_cover_just_their_changes() {
    for seed in 0..12 {
        let mut rng = Rng::with_seed(seed);
        let old = crds([1, 3, 12][seed as usize % 3]);
        let mut new = old.clone();
        let variety = rng.choice([1, 60]).unwrap();
        for _ in 0..rng.choice([2, 12, 80]).unwrap() {
            let field = random_field(&mut rng, &mut new);
            tighten(&mut rng, field, variety);
        }
        let sandbox = Sandbox::new();
        sandbox.write("old.json", old.to_string());
        let diff = |new: &Value| {
            sandbox.write("new.json", new.to_string());
            sandbox.run(&["diff", "old.json", "new.json", "--project", ".", "--strict"])
        };
        sandbox.write("crdforge.yaml", PROJECT);
        let waivers = pasted(&diff(&new).expect(1));
        assert!(waivers.matches("- rule:").count() <= 30, "seed {seed}\n{waivers}");
        sandbox.write("crdforge.yaml", format!("{PROJECT}{waivers}"));
        diff(&new).expect(0);
        for _ in 0..3 {
            let mut later = new.clone();
            let field = random_field(&mut rng, &mut later);
            tighten(&mut rng, field, variety);
            assert_eq!(diff(&later).code, 1, "seed {seed}\n{waivers}");
        }
    }
}
