//! The resources of tests/fixtures/json-schema, with the JSON Schema that crdforge exports for them.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Sandbox, copy};

pub struct Example {
    pub resource: Value,
    pub is_taken: bool,
}

/// A folder with the fixture and its `schemas`.
pub fn exported() -> (Sandbox, Vec<Example>) {
    let sandbox = Sandbox::new();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/json-schema"), &sandbox.path(""));
    sandbox.run(&["generate"]).expect(0);
    let table: Value = serde_yaml::from_str(&sandbox.read("resources.yaml")).unwrap();
    let mut examples = Vec::new();
    for (verdict, all) in table.as_object().unwrap() {
        for fields in all.as_array().unwrap() {
            let mut resource = fields.clone();
            resource["apiVersion"] = json!("export.example.com/v1");
            resource["kind"] = json!("Export");
            resource["metadata"] = json!({ "name": "a" });
            examples.push(Example { resource, is_taken: verdict == "taken" });
        }
    }
    (sandbox, examples)
}
