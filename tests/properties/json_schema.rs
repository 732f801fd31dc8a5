//! The exported JSON Schema, read by an independent validator, agrees with `validate`.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::exported::{Example, exported};
use crate::support::{Sandbox, copy};

/// The codes of refusals for what JSON Schema cannot say: a CEL rule, a list's keys, or the scale subresource.
const BEYOND_JSON_SCHEMA: [&str; 4] = ["cel-rule-broken", "cel-rule-error", "value-repeated", "value-not-scalable"];
/// The witnesses that turn on a quirk of the server, with what the JSON Schema does instead. The server matches 65
/// with the choice "A" and 2.5 with the choice 2, rounds the bounds of integers, and drops some fields before it judges.
const QUIRKS: [&str; 9] = [
    "refuses int-or-string-enum-to-string",
    "refuses number-enum-maximum",
    "takes any-format-password",
    "takes declared-any-drops-null",
    "takes int64-maximum-spelled-out",
    "takes integer-multiple-of-fraction",
    "takes number-exclusive-maximum-fraction",
    "takes number-multiple-of-1-to-half",
    "takes required-status-with-default",
];

#[test]
fn the_witnesses_get_the_same_verdicts() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/changes");
    let mut refusals = 0;
    let mut differing = BTreeSet::new();
    for case in std::fs::read_dir(cases).unwrap().map(|entry| entry.unwrap().path()) {
        if !case.join("witness.yaml").exists() {
            continue;
        }
        let sandbox = Sandbox::new();
        copy(&case, &sandbox.path(""));
        let target = |side| format!("- {{source: {{crds: {side}.yaml}}, outputs: {{jsonSchema: {side}}}}}\n");
        sandbox.write("crdforge.yaml", format!("targets:\n{}{}", target("old"), target("new")));
        sandbox.run(&["generate"]).expect(0);
        let witness: Value = serde_yaml::from_str(&sandbox.read("witness.yaml")).unwrap();
        for side in ["old", "new"] {
            let run = sandbox.run(&[
                "validate",
                &format!("{side}.yaml"),
                "witness.yaml",
                "--format=json",
                "--kubernetes=1.34",
            ]);
            if BEYOND_JSON_SCHEMA.iter().any(|code| run.stdout.contains(code)) {
                continue;
            }
            let (group, version) = witness["apiVersion"].as_str().unwrap().split_once('/').unwrap();
            let file = sandbox
                .path(&format!("{side}/{group}/{}_{version}.json", witness["kind"].as_str().unwrap().to_lowercase()));
            let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
            let is_taken = compiler
                .compile(file.to_str().unwrap(), &mut schemas)
                .is_ok_and(|index| schemas.validate(&witness, index).is_ok());
            let is_refused = run.stdout.contains("\"refused\"");
            refusals += usize::from(is_refused);
            let is_only_pruned = run.code == 1 && !is_refused;
            if is_taken != (run.code == 0) && !is_only_pruned {
                let verb = if is_taken { "takes" } else { "refuses" };
                differing.insert(format!("{verb} {}", case.file_name().unwrap().display()));
            }
        }
    }
    assert_eq!(Vec::from_iter(differing), QUIRKS);
    assert!(refusals >= 15, "only {refusals} witnesses were refused");
}

/// tests/external checks the table against the real server and kubeconform.
#[test]
fn nulls_defaults_and_formats_get_the_servers_verdicts() {
    let (sandbox, examples) = exported();
    let file = sandbox.path("schemas/export.example.com/export_v1.json");
    let mut schemas = boon::Schemas::new();
    let mut compiler = boon::Compiler::new();
    compiler.enable_format_assertions();
    let index = compiler.compile(file.to_str().unwrap(), &mut schemas).unwrap();
    for Example { resource, is_taken } in examples {
        assert_eq!(schemas.validate(&resource, index).is_ok(), is_taken, "{resource}");
    }
}
