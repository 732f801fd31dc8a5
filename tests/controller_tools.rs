//! Runs controller-tools' own test data, from a checkout of v0.21.0 that `CRDFORGE_CONTROLLER_TOOLS` names.
//!
//! The module zip leaves that data out, so this is a target of its own: `cargo test --test controller_tools`.

pub mod support;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use serde_yaml::Value;
use support::{Run, Sandbox, capture, crdforge};

const STAMP: &str = "controller-gen.kubebuilder.io/version";
const LENIENT: &str = "crd:ignoreUnexportedFields=true,allowDangerousTypes=true";

fn test_data(generator: &str) -> PathBuf {
    let checkout = std::env::var_os("CRDFORGE_CONTROLLER_TOOLS");
    let checkout = checkout.expect("set CRDFORGE_CONTROLLER_TOOLS to a checkout of controller-tools v0.21.0");
    let folder = Path::new(&checkout).join("pkg").join(generator).join("testdata");
    capture(Command::new("go").current_dir(&folder).args(["mod", "download"]), b"").expect(0);
    folder
}

fn run(folder: &Path, generator: &str, paths: &str) -> (Run, Sandbox) {
    let out = Sandbox::new();
    let arguments = [generator.to_owned(), format!("paths={paths}"), format!("output:dir={}", out.path("").display())];
    (capture(crdforge(folder).arg("--compat=v0.21.0").args(arguments), b""), out)
}

/// Without what its own tests leave out of the comparison.
fn documents(text: &str) -> Vec<Value> {
    let tidied = |document| {
        let mut value = Value::deserialize(document).unwrap();
        value.as_mapping_mut()?.remove("status");
        if let Some(Value::Mapping(annotations)) = value["metadata"].get_mut("annotations") {
            annotations.remove(STAMP);
            if annotations.is_empty() {
                value["metadata"].as_mapping_mut()?.remove("annotations");
            }
        }
        Some(value)
    };
    serde_yaml::Deserializer::from_str(text).filter_map(tidied).collect()
}

/// Byte for byte if controller-gen stamped the file, and as data if it was written by hand.
#[track_caller]
fn assert_matches(path: PathBuf, actual: &str) {
    let expected = std::fs::read_to_string(&path).unwrap().replace(": (devel)", ": v0.21.0");
    let is_stamped = expected.contains(&format!("{STAMP}: v0.21.0"));
    let same = if is_stamped { expected == actual } else { documents(&expected) == documents(actual) };
    assert!(same, "{}\n{}", path.display(), similar::TextDiff::from_lines(expected.as_str(), actual).unified_diff());
}

#[track_caller]
fn assert_refused(folder: &Path, generator: &str, paths: &str, message: &str) {
    let (run, out) = run(folder, generator, paths);
    assert!(run.code == 2 && run.stderr.contains(message), "{paths}: exit {}\n{}", run.code, run.stderr);
    assert_eq!(std::fs::read_dir(out.path("")).unwrap().count(), 0);
}

#[test]
fn crds_match() {
    let data = test_data("crd");
    let of_group = |plural: &str| format!("testdata.kubebuilder.io_{plural}.yaml");
    let same_name = |folder: &str, name: String| (format!("{folder}{name}"), name);
    let cases = [
        (LENIENT, "./;./deprecated;./unserved;./job/...", same_name("", of_group("cronjobs"))),
        (LENIENT, "./job/...", same_name("", of_group("jobs"))),
        (LENIENT, "./oneof/...", same_name("", of_group("oneofs"))),
        (LENIENT, "./enum/...", same_name("", of_group("enums"))),
        (LENIENT, "./immutable", same_name("", of_group("immutabletypes"))),
        (LENIENT, "./external_docs/...", same_name("", of_group("externaldocs"))),
        (LENIENT, "./nogroup", ("testdata._cronjobs.yaml".to_owned(), "_cronjobs.yaml".to_owned())),
        ("crd", "./plural", same_name("plural/", "plural.example.com_testquotas.yaml".to_owned())),
        (
            "crd",
            "./multiple_versions/v1beta1;./multiple_versions/v1beta2",
            same_name("multiple_versions/", of_group("versionedresources")),
        ),
        ("crd:crdVersions=v1", "./gen", same_name("gen/", "bar.example.com_foos.yaml".to_owned())),
        ("crd:crdVersions=v1", "./gen/...", same_name("gen/zoo/", "bar.example.com_zoos.yaml".to_owned())),
        (
            "crd:maxDescLen=50",
            "./gen",
            ("gen/bar.example.com_foos_maxdesclen.yaml".to_owned(), "bar.example.com_foos.yaml".to_owned()),
        ),
    ];
    for (generator, paths, (wanted, written)) in cases {
        let (run, out) = run(&data, generator, paths);
        run.expect(0);
        assert_matches(data.join(wanted), &out.read(&written));
    }
    let (skipped, out) = run(&data, "crd", "./internal_version");
    skipped.expect(0);
    assert_eq!(std::fs::read_dir(out.path("")).unwrap().count(), 0);
}

#[test]
fn faulty_types_are_refused() {
    let data = test_data("crd");
    for (paths, message) in [
        ("./enum_error", "belongs on a type"),
        ("./oneof_error", "cannot name the nested field"),
        ("./wrong_annotation_format", "needs key=value"),
        ("./wrong_title_format", "takes a string"),
        ("./iface", "an interface has no schema"),
    ] {
        assert_refused(&data, LENIENT, paths, message);
    }
    assert_refused(&data, "crd:crdVersions=v1beta1", "./gen", "v1beta1");
}

/// As data, because controller-gen also indents the hand-written part anew.
#[test]
fn patched_manifests_match() {
    let data = test_data("schemapatcher");
    let (patched, out) = run(&data, "schemapatch:manifests=./valid", "./...");
    patched.expect(0);
    let names = ["kubebuilder-example-crd.v1.yaml", "kubebuilder-unchanged-crd.yaml"];
    for name in names {
        assert_matches(data.join("expected").join(name), &out.read(name));
    }
    assert_eq!(std::fs::read_dir(out.path("")).unwrap().count(), names.len());
    assert_refused(&data, "schemapatch:manifests=./invalid", "./...", "v1beta1");
}

#[test]
fn deepcopy_code_matches() {
    const FILE: &str = "zz_generated.deepcopy.go";
    let data = test_data("deepcopy");
    let (run, out) = run(&data, "object", ".");
    run.expect(0);
    assert_eq!(std::fs::read_to_string(data.join(FILE)).unwrap(), out.read(FILE));
}

#[test]
fn the_role_matches() {
    let data = test_data("rbac");
    let (run, out) = run(&data, "rbac:roleName=manager-role", ".");
    run.expect(0);
    assert_eq!(std::fs::read_to_string(data.join("role.yaml")).unwrap(), out.read("role.yaml"));
}

#[test]
fn webhooks_match() {
    let data = test_data("webhook");
    for name in
        ["valid", "valid-crosspkg-stable", "valid-custom-name", "valid-custom-service", "valid-ordered", "valid-url"]
    {
        let (run, out) = run(&data.join(name), "webhook", "./...");
        run.expect(0);
        assert_matches(data.join(name).join("manifests.yaml"), &out.read("manifests.yaml"));
    }
}

#[test]
fn faulty_webhooks_are_refused() {
    let data = test_data("webhook");
    for (paths, message) in [
        ("./invalid-admissionReviewVersionsRequired", "admissionReviewVersions"),
        ("./invalid-multiple-webhookconfigurations", "webhookconfiguration"),
        ("./invalid-path-and-url", "url"),
        ("./invalid-sideEffects", "sideEffects"),
        ("./invalid-timeoutSeconds", "timeoutSeconds"),
        ("./invalid-v1beta1NotSupported", "v1beta1"),
    ] {
        assert_refused(&data, "webhook", paths, message);
    }
}
