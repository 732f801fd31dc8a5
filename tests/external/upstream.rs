//! The built-in types against Go source and the API server, and `patch` against real CRDs.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Map, Value, json};

use crate::apiserver::server;
use crate::builtin::{data, generated, patched, random_overrides, reference, template, versions};
use crate::support::{Sandbox, capture};

const SPEC: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";

pub fn read(path: impl Into<PathBuf>) -> String {
    std::fs::read_to_string(path.into()).unwrap()
}

/// Each file's name and text.
pub fn files(folder: impl Into<PathBuf>) -> Vec<(String, String)> {
    let entries = std::fs::read_dir(folder.into()).unwrap().map(Result::unwrap);
    let mut files: Vec<_> =
        entries.map(|entry| (entry.file_name().into_string().unwrap(), read(entry.path()))).collect();
    files.sort();
    files
}

pub fn assert_accepted(crds: &[Value]) {
    for (crd, verdict) in crds.iter().zip(server().crd_verdicts(crds)) {
        assert!(verdict.accepted, "{}: {}", crd["metadata"]["name"], verdict.message);
    }
}

fn strip_descriptions(value: &mut Value) {
    if let Value::Object(entries) = value {
        entries.retain(|key, value| key != "description" || !value.is_string());
        entries.values_mut().for_each(strip_descriptions);
    }
}

/// A Go module whose one resource has these fields in its spec, on the k8s.io/api of a built-in version.
fn go_module(kubernetes: &str, fields: &str) -> Sandbox {
    let minor = &kubernetes[2..];
    let table = include_str!("../../src/crd/kubernetes.rs").split_once(&format!("({minor}, ")).unwrap().1;
    let patch = table.split_once(')').unwrap().0;
    let modules = ["api", "apimachinery"].map(|name| format!("k8s.io/{name}@v0.{minor}.{patch}"));
    let sandbox = Sandbox::new();
    // An older Go unpacks the modules before it fails, and crdforge says so if they are missing.
    capture(Command::new("go").current_dir(sandbox.path("")).args(["mod", "download"]).args(&modules), b"");
    let required = modules.join("\n").replace('@', " ");
    sandbox.write("go.mod", format!("module example.com/w\ngo 1.21\nrequire (\n{required}\n)\n"));
    let head = "// +groupName=example.com\npackage v1\nimport (\ncorev1 \"k8s.io/api/core/v1\"\n\
                metav1 \"k8s.io/apimachinery/pkg/apis/meta/v1\"\n)\ntype Widget struct {\n\
                metav1.TypeMeta `json:\",inline\"`\nmetav1.ObjectMeta `json:\"metadata\"`\nSpec Spec `json:\"spec\"`\n}\n";
    sandbox.write("v1/types.go", format!("{head}type Spec struct {{\n{fields}\n}}\n"));
    sandbox
}

fn from_go(module: &Sandbox, overrides: &str) -> String {
    module.write("overrides.yaml", overrides);
    let arguments =
        ["crd:generateEmbeddedObjectMeta=true", "paths=./v1", "typeOverrides=overrides.yaml", "output:stdout"];
    // The built-in types are those that this release makes.
    let arguments = [&arguments[..], &["--compat=v0.21.0"]].concat();
    module.run(&arguments).expect(0).stdout
}

#[test]
fn the_built_in_pod_spec_is_that_of_the_go_source() {
    for version in versions() {
        let theirs = from_go(&go_module(&version, "corev1.PodSpec `json:\",inline\"`"), "");
        let [mut theirs, mut ours] = [theirs, generated(reference("PodSpec"), &version, "")]
            .map(|crd| data(&crd).pointer(SPEC).unwrap().clone());
        strip_descriptions(&mut theirs);
        strip_descriptions(&mut ours);
        assert!(ours["properties"]["containers"].is_object() && ours == theirs, "{version}");
    }
}

#[test]
fn go_source_with_overrides_equals_its_plain_crd_patched() {
    let holders = [
        "Template corev1.PodTemplateSpec `json:\"template\"`\nReplicas int32 `json:\"replicas\"`",
        "corev1.PodSpec `json:\",inline\"`\nTimeout int32 `json:\"timeout\"`",
        "// Ours.\nSidecars []corev1.Container `json:\"sidecars\"`\n// Ours.\nToken corev1.SecretKeySelector `json:\"token\"`\n\
         // Ours.\nSettings corev1.ConfigMapKeySelector `json:\"settings\"`\n// Ours.\nPull corev1.LocalObjectReference `json:\"pull\"`\n\
         // Ours.\nLimits corev1.ResourceRequirements `json:\"limits\"`\n// Ours.\nCheck corev1.Probe `json:\"check\"`",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for version in versions() {
        for fields in holders {
            let (module, overrides) = (go_module(&version, fields), random_overrides(&mut rng));
            let by_patch = patched(&from_go(&module, ""), &overrides);
            assert!(data(&by_patch) == data(&from_go(&module, &overrides)), "{version}\n{fields}\n{overrides}");
        }
    }
}

/// The types of a version that no other holds. Between them, they hold all the rest.
fn outermost_types(version: &str) -> Vec<String> {
    let is_in = |line: &&str| {
        let bound = |word| line.split_once(word).map(|(_, rest): (_, &str)| &rest[..4]);
        bound(" since ").is_none_or(|since| since <= version) && bound(" until ").is_none_or(|until| version <= until)
    };
    let (mut types, mut held, mut package) = (Vec::new(), Vec::new(), "");
    for line in include_str!("../../src/types/upstream/catalogue.txt").lines().skip(1).filter(is_in) {
        let words: Vec<&str> = line.split(' ').collect();
        if line.starts_with('\t') {
            let name = words[2].rsplit(']').next().unwrap();
            held.push(if name.contains('.') { name.to_owned() } else { format!("{package}.{name}") });
        } else {
            package = words[0].rsplit_once('.').unwrap().0;
            types.push(words[0].to_owned());
        }
    }
    assert!(types.len() > 400);
    types.retain(|name| !held.contains(name));
    types
}

#[test]
fn the_server_accepts_every_built_in_type() {
    for version in versions() {
        let names = outermost_types(&version);
        let sandbox = Sandbox::new();
        for (index, some) in names.chunks(25).enumerate() {
            let property = |name: &String| (name.replace(['/', '.'], "_"), json!({ "$ref": name }));
            let spec = json!({ "type": "object", "properties": some.iter().map(property).collect::<Map<_, _>>() });
            let mut crd = template(&format!("types{index}"), spec);
            crd["spec"]["names"]["kind"] = format!("Type{index}").into();
            sandbox.write(&format!("api/{index}.json"), crd.to_string());
        }
        sandbox.write("crdforge.yaml", "targets: [{source: {templates: api}, outputs: [{folder: out}]}]");
        sandbox.write("schemapatch-config.yaml", "'.': {maxDescLen: 0}");
        sandbox.run(&["generate", "--kubernetes", &version]).expect(0);
        assert_accepted(&files(sandbox.path("out")).iter().map(|(_, text)| data(text)).collect::<Vec<_>>());
    }
}

/// The folder of a Go module, which is one way to get a project's CRDs at a fixed release.
fn published(module: &str) -> PathBuf {
    let sandbox = Sandbox::new();
    let run = capture(Command::new("go").current_dir(sandbox.path("")).args(["mod", "download", "-json", module]), b"");
    serde_json::from_str::<Value>(&run.expect(0).stdout).unwrap()["Dir"].as_str().unwrap().into()
}

#[test]
fn every_pod_spec_of_published_crds_is_masked() {
    let crds = [
        published("github.com/ray-project/kuberay/ray-operator@v1.5.1").join("config/crd/bases"),
        published("github.com/cloudnative-pg/cloudnative-pg@v1.30.2")
            .join("config/crd/bases/postgresql.cnpg.io_poolers.yaml"),
    ];
    let texts = files(&crds[0]).into_iter().map(|(_, text)| text).chain([read(&crds[1])]);
    for text in texts {
        let masked = patched(&text, "k8s.io/api/core/v1.PodSpec: {fieldMask: [Containers, DNSPolicy]}");
        let count = |text: &str, name: &str| text.matches(&format!(" {name}:\n")).count();
        assert!(count(&text, "hostPID") > 0);
        assert_eq!((count(&masked, "hostPID"), count(&masked, "dnsPolicy")), (0, count(&text, "dnsPolicy")));
    }
}
