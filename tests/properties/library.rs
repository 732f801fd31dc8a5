//! `CrdBuilder`, the library's one public job.

#![allow(dead_code, reason = "the types are only read for their schemas")]

use crdforge::CrdBuilder;
use schemars::JsonSchema;

use crate::support::Sandbox;

/// What to back up.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Spec {
    /// When, as for cron.
    schedule: String,
    keep_last: Option<u16>,
    mode: Mode,
}

#[derive(JsonSchema)]
enum Mode {
    Full,
    Incremental,
}

#[derive(JsonSchema)]
struct Status {
    ready: bool,
}

fn backup() -> CrdBuilder {
    CrdBuilder::new::<Spec>("example.com", "v1", "Backup")
}

fn rule(text: &str) -> String {
    format!("'.spec.schedule': {{set: {{maxLength: 45, x-kubernetes-validations: [{{rule: '{text}'}}]}}}}")
}

#[test]
fn every_option_reaches_a_manifest_that_validate_takes() {
    let builder = backup().status::<Status>().plural("copies").cluster_scoped();
    let generated = builder.overrides("Spec: {dropFields: [mode]}").build().unwrap();
    assert_eq!(generated.warnings, [""; 0]);
    snapbox::assert_data_eq!(&generated.yaml, snapbox::file!["../whole/library.yaml": Text].raw());
    let sandbox = Sandbox::new();
    sandbox.write("crd.yaml", generated.yaml);
    sandbox.run(&["validate", "--strict", "crd.yaml"]).expect(0);
}

#[test]
fn an_override_without_effect_is_a_warning() {
    let generated = backup().overrides("'.spec.shedule': {description: x}").build().unwrap();
    let [warning] = &generated.warnings[..] else { panic!("{:?}", generated.warnings) };
    assert!(warning.contains("[override-unmatched-path]") && warning.contains("`schedule`"), "{warning}");
    assert!(generated.yaml.contains("name: backups.example.com"));
}

#[test]
fn a_fault_is_an_error_that_names_it() {
    let faulty = [
        (backup().overrides("Spec: {fieldMsk: [a]}"), "<overrides>:1"),
        (backup().overrides(&rule("self.nope")), "[cel-"),
        (backup().overrides(&rule("isIP(self)")).kubernetes("1.30"), "isIP"),
        (backup().kubernetes("1.2"), "is not built in"),
        (backup().plural("Not Plural"), "Not Plural"),
    ];
    for (builder, expected) in faulty {
        let error = builder.build().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    backup().overrides(&rule("isIP(self)")).kubernetes("1.31-1.37").build().unwrap();
}
