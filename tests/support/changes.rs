//! Pairs of CRDs for `diff`: the labelled ones of tests/fixtures/changes/rules.yaml, and random ones.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::Sandbox;

#[path = "random_schemas.rs"]
mod random_schemas;
pub use random_schemas::{crd, random_pair};

pub const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/changes");

/// Each pair of the corpus under a name of its own, with its row of verdicts.tsv.
pub fn corpus() -> (Vec<(Value, Value)>, Vec<Vec<String>>) {
    let table = std::fs::read_to_string(format!("{CORPUS}/verdicts.tsv")).unwrap();
    let rows: Vec<Vec<String>> = table.lines().skip(1).map(|row| row.split('\t').map(Into::into).collect()).collect();
    let read = |name: &str, side: &str| {
        let text = std::fs::read_to_string(format!("{CORPUS}/{name}/{side}.yaml")).unwrap();
        serde_yaml::from_str(&text.replace("example.com", &format!("{name}.example.com"))).unwrap()
    };
    (rows.iter().map(|row| (read(&row[0], "old"), read(&row[0], "new"))).collect(), rows)
}

/// The rows of one section of rules.yaml.
pub fn labelled(section: &str) -> Vec<Value> {
    let mut file: serde_yaml::Value = serde_yaml::from_str(include_str!("../fixtures/changes/rules.yaml")).unwrap();
    // A merged map may itself hold a merge.
    file.apply_merge().unwrap();
    file.apply_merge().unwrap();
    serde_yaml::from_value(file[section].clone()).unwrap()
}

/// The pairs of one section of cel.yaml, each with its row.
pub fn cel_pairs(section: &str) -> (Vec<(Value, Value)>, Vec<Value>) {
    let file: Value = serde_yaml::from_str(include_str!("../fixtures/changes/cel.yaml")).unwrap();
    let mut with_new_fields = file["schema"].clone();
    json_patch::merge(&mut with_new_fields, &file["newFields"]);
    let rows = file[section].as_array().unwrap().clone();
    let mut pairs = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let with_rules = |mut schema: Value, rules: &Value| {
            let rules = rules.as_array().unwrap().iter().map(|rule| json!({ "rule": rule }));
            schema["x-kubernetes-validations"] = rules.collect();
            crd(&format!("{section}{index}.example.com"), &schema)
        };
        pairs.push((with_rules(file["schema"].clone(), &row[0]), with_rules(with_new_fields.clone(), &row[1])));
    }
    (pairs, rows)
}

/// What `diff` reports between two paths, by CRD name, the worst first. The version is that of the real server.
pub fn changes(sandbox: &Sandbox, old: &str, new: &str) -> BTreeMap<String, Vec<Value>> {
    let run =
        sandbox.run(&["diff", old, new, "--format", "json", "--fail-on", "never", "--kubernetes", "1.34"]).expect(0);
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
