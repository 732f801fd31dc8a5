//! The tests that read other projects' manifests, which are not in this repository. `--skip corpus::` leaves them out.

use std::path::PathBuf;

use serde_json::Value;

use crate::apiserver::server;
use crate::builtin::{data, generated, reference, versions};
use crate::changes::changes;
use crate::size::{kubectl, size};
use crate::support::{Sandbox, capture};
use crate::upstream::{assert_accepted, files, read};

/// A path within the corpus, which is under `../shared` or CRDFORGE_SHARED.
pub fn corpus(name: &str) -> String {
    let default = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../shared");
    let shared = std::env::var_os("CRDFORGE_SHARED").map_or_else(default, PathBuf::from);
    let shared =
        shared.canonicalize().unwrap_or_else(|_| panic!("{} is missing; set CRDFORGE_SHARED", shared.display()));
    shared.join("corpus").join(name).display().to_string()
}

#[test]
fn real_crds_are_accepted() {
    let paths = [
        "manifests",
        "knative/masked",
        "knative/unmasked",
        "knative/unmasked-k8s-1.30",
        "changes/*/old.yaml",
        "changes/*/new.yaml",
    ];
    for path in paths {
        Sandbox::new().run(&["validate", &corpus(path)]).expect(0);
    }
}

#[test]
fn the_helm_estimate_is_within_three_percent() {
    let original = read(corpus("knative/unmasked/service.yaml"));
    for folder in ["templates", "crds"] {
        let (sandbox, file) = (Sandbox::new(), format!("{folder}/crd.yaml"));
        sandbox.write("Chart.yaml", "apiVersion: v2\nname: sized\nversion: 1.0.0\n");
        sandbox.write(&file, original.replace("serving.knative.dev", &format!("{folder}.example.com")));
        capture(server().client("helm").args(["install", folder]).arg(sandbox.path("")), b"").expect(0);
        let secret = format!("secret/sh.helm.release.v1.{folder}.v1");
        let actual = kubectl(&["get", &secret, "-o=jsonpath={.data.release}"]).expect(0).stdout.len() as f64 * 0.75;
        let estimate = size(sandbox.path(&file).to_str().unwrap())["helm"][format!("{folder}Bytes")].as_f64().unwrap();
        println!("{folder}: estimated {estimate}, actual {actual}");
        assert!((estimate / actual - 1.0).abs() < 0.03, "estimated {estimate}, actual {actual}");
    }
}

#[test]
fn an_unmasked_pod_spec_is_named_as_the_cause() {
    let path = |folder: &str| corpus(&format!("knative/{folder}/service.yaml"));
    Sandbox::new().run(&["size", "--strict", &path("masked")]).expect(0);
    let run = Sandbox::new().run(&["size", "--strict", &path("unmasked")]).expect(1);
    assert!(run.stderr.contains("too large for client-side"), "{}", run.stderr);
    for cause in
        ["k8s.io/api/core/v1.PodSpec\n", "k8s.io/api/core/v1.Container", ".spec.template.spec.volumes", "With --fit"]
    {
        assert!(run.stdout.contains(cause), "no {cause} in\n{}", run.stdout);
    }
}

#[test]
fn masking_pod_spec_reads_as_a_short_summary() {
    let [old, new] = ["unmasked", "masked"].map(|side| corpus(&format!("knative/{side}")));
    let text = Sandbox::new().run(&["diff", &old, &new]).expect(1).stdout;
    assert!(text.lines().count() <= 75 && text.lines().all(|line| line.len() <= 120), "{text}");
    assert_eq!(text.matches("hostNetwork").count(), 1, "{text}");
    assert!(text.contains("below .spec.initContainers[*].ports[*]"), "{text}");
}

#[test]
fn a_cluster_export_equals_the_files_that_were_applied() {
    let export = corpus("manifests/k0s-cluster-export.yaml");
    let list: Value = serde_yaml::from_str(&read(&export)).unwrap();
    let sandbox = Sandbox::new();
    for (index, exported) in list["items"].as_array().unwrap().iter().enumerate() {
        let applied = &exported["metadata"]["annotations"]["k0s.k0sproject.io/last-applied-configuration"];
        sandbox.write(&format!("crds/{index}.json"), applied.as_str().unwrap());
    }
    let found = changes(&sandbox, &export, "crds");
    assert!(found.values().flatten().all(|change| change["rule"] == "metadata-changed"), "{found:#?}");
    sandbox.run(&["diff", "crds/0.json", &export, "--fail-on", "any"]).expect(1);
}

#[test]
fn pod_spec_under_knatives_config_is_accepted_for_every_built_in_version() {
    let sandbox = Sandbox::new();
    sandbox.run(&["init"]).expect(0);
    sandbox.write("schemapatch-config.yaml", read(corpus("knative/schemapatch-config.yaml")));
    let generate = |version: &String| {
        sandbox.run(&["generate", "--kubernetes", version]).expect(0);
        data(&sandbox.read("crds/example.com_widgets.yaml"))
    };
    let crds: Vec<Value> = versions().iter().map(generate).collect();
    assert!(crds.len() >= 10);
    assert_accepted(&crds);
}

#[test]
fn the_server_accepts_a_masked_pod_spec_of_every_version() {
    let overrides = read(corpus("knative/schemapatch-config.yaml"));
    let masked = |version: &String| data(&generated(reference("PodSpec"), version, &overrides));
    assert_accepted(&versions().iter().map(masked).collect::<Vec<_>>());
}

#[test]
fn patching_gives_the_masked_corpus_and_then_nothing_new() {
    let (sandbox, config) = (Sandbox::new(), corpus("knative/schemapatch-config.yaml"));
    let masked = files(corpus("knative/masked"));
    assert_eq!(masked.len(), 7);
    for (from, to) in [(corpus("knative/unmasked").as_str(), "once"), ("once", "twice")] {
        sandbox.run(&["patch", from, "--config", &config, "--out", to]).expect(0);
        assert!(files(sandbox.path(to)) == masked, "{to}");
    }
}

#[test]
fn a_newer_crd_loses_the_list_map_markers_that_its_mask_breaks() {
    let (crd, config) = (corpus("knative/unmasked-k8s-1.30/service.yaml"), corpus("knative/schemapatch-config.yaml"));
    let run = Sandbox::new().run(&["patch", &crd, "--config", &config]).expect(0);
    assert!(run.stderr.contains("dropped the list-map markers of PodSpec.Containers"), "{}", run.stderr);
    assert_accepted(&[data(&run.stdout)]);
}

#[test]
fn empty_overrides_leave_real_manifests_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("empty.yaml", "");
    sandbox.run(&["patch", &corpus("manifests"), "--config", "empty.yaml", "--out", "out"]).expect(0);
    assert!(files(sandbox.path("out")) == files(corpus("manifests")));
}

#[test]
fn the_inferred_overrides_give_the_masked_corpus() {
    let (sandbox, masked, unmasked) = (Sandbox::new(), corpus("knative/masked"), corpus("knative/unmasked"));
    sandbox.run(&["init", "--infer", &masked, "--from", &unmasked, "--strict"]).expect(0);
    sandbox.run(&["patch", &unmasked, "--out", "out"]).expect(0);
    let as_data = |files: Vec<(String, String)>| files.iter().map(|(_, text)| data(text)).collect::<Vec<_>>();
    assert!(as_data(files(sandbox.path("out"))) == as_data(files(masked)));
}
