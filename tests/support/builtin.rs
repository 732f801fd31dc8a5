//! CRDs that embed the built-in types, and random overrides for them.

use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::Sandbox;

const TYPES: &str = "PodSpec Container ContainerPort Volume VolumeSource Probe ProbeHandler HTTPGetAction HTTPHeader \
                     EnvVar EnvVarSource SecretKeySelector ConfigMapKeySelector LocalObjectReference Toleration \
                     ResourceRequirements SecurityContext PodSecurityContext Affinity PodTemplateSpec";

pub fn reference(name: &str) -> Value {
    json!({ "$ref": format!("k8s.io/api/core/v1.{name}") })
}

pub fn template(plural: &str, spec: Value) -> Value {
    let schema = json!({ "openAPIV3Schema": { "type": "object", "properties": { "spec": spec } } });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": { "name": format!("{plural}.example.com") },
        "spec": {
            "group": "example.com",
            "names": { "kind": "Widget", "plural": plural },
            "scope": "Namespaced",
            "versions": [{ "name": "v1", "served": true, "storage": true, "schema": schema }],
        },
    })
}

/// The CRD that a template with this `spec` gives.
pub fn generated(spec: Value, kubernetes: &str, overrides: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("crdforge.yaml", "targets: [{source: {templates: widget.json}, outputs: [{folder: out}]}]");
    sandbox.write("widget.json", template("widgets", spec).to_string());
    sandbox.write("schemapatch-config.yaml", overrides);
    sandbox.run(&["generate", "--kubernetes", kubernetes]).expect(0);
    sandbox.read("out/example.com_widgets.yaml")
}

pub fn patched(crd: &str, overrides: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("crd.yaml", crd);
    sandbox.write("schemapatch-config.yaml", overrides);
    sandbox.run(&["patch", "crd.yaml"]).expect(0).stdout
}

pub fn data(yaml: &str) -> Value {
    serde_yaml::from_str(yaml).unwrap()
}

/// As the error for an unknown one lists them.
pub fn versions() -> Vec<String> {
    let stderr = Sandbox::new().run(&["explain", "PodSpec", "--kubernetes", "0"]).expect(2).stderr;
    let listed = stderr.split_once("one of: ").unwrap().1.lines().next().unwrap();
    listed.split(", ").map(str::to_owned).collect()
}

/// The Go name and the type of each of a type's own fields, but for inlined structs no type.
fn fields(name: &str) -> Vec<(String, Option<String>)> {
    let table = Sandbox::new().run(&["explain", &format!("corev1.{name}")]).expect(0).stdout;
    let rows = table.lines().skip(3).filter(|row| !row.starts_with("   "));
    let field = |row: &str| {
        let words: Vec<&str> = row.split_whitespace().collect();
        (words[0].to_owned(), (words[1] != "(inline)").then(|| words[2].to_owned()))
    };
    rows.map(field).collect()
}

pub fn random_overrides(rng: &mut Rng) -> String {
    type Fields = Vec<(String, Option<String>)>;
    static FIELDS: LazyLock<Vec<(&str, Fields)>> =
        LazyLock::new(|| TYPES.split(' ').map(|name| (name, fields(name))).collect());
    let emptied = json!(["kubebuilder:validation:DropProperties", "kubebuilder:pruning:PreserveUnknownFields"]);
    let mut config = json!({});
    for (name, fields) in FIELDS.iter() {
        if rng.bool() {
            continue;
        }
        let body = &mut config[format!("k8s.io/api/core/v1.{name}")];
        let kept_in_ten = rng.u8(3..10);
        let some: Vec<&String> = fields.iter().map(|(name, _)| name).filter(|_| rng.u8(..10) < kept_in_ten).collect();
        *body = match rng.u8(..4) {
            0 => json!({ "dropFields": [fields[rng.usize(..fields.len())].0] }),
            1 => json!({ "description": format!("Our {name}.") }),
            _ => json!({ "fieldMask": some }),
        };
        // The masks may well leave an object empty.
        body["unset"] = "x-kubernetes-preserve-unknown-fields".into();
        for (field, kind) in fields {
            let Some(kind) = kind.as_ref().filter(|_| rng.u8(..6) == 0) else { continue };
            body["fieldOverrides"][field] = match rng.u8(..3) {
                0 => json!({ "description": format!("Behind the flag {}.", rng.u8(..)) }),
                1 if kind.starts_with("[]") => json!({ "itemOverride": { "additionalMarkers": emptied } }),
                1 if kind.ends_with("Source") || kind.ends_with("Action") => json!({ "additionalMarkers": emptied }),
                _ => json!({ "additionalMarkers": ["optional"] }),
            };
        }
    }
    serde_yaml::to_string(&config).unwrap()
}
