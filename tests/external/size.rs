//! `size` against real kubectl and etcd.

use serde_json::{Value, json};

use crate::apiserver::server;
use crate::mutate::Mutator;
use crate::support::{Run, Sandbox, capture};

pub fn size(path: &str) -> Value {
    let run = Sandbox::new().run(&["size", "--format=json", path]);
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr))
}

/// A CRD in a group of its own, padded to stand `beyond` bytes over the limit with this index.
fn padded(sandbox: &Sandbox, group: &str, mut crd: Value, limit: usize, beyond: i64) -> String {
    crd["spec"]["group"] = group.into();
    crd["metadata"]["name"] = format!("widgets.{group}").into();
    let path = sandbox.path("crd.json").display().to_string();
    let mut write = |length: i64| {
        for version in crd["spec"]["versions"].as_array_mut().unwrap() {
            version["schema"]["openAPIV3Schema"]["description"] = "x".repeat(length as usize).into();
        }
        sandbox.write("crd.json", format!("{crd:#}"));
        let usage = &size(&path)["crds"][0]["limits"][limit];
        usage["bytes"].as_i64().unwrap() - usage["max"].as_i64().unwrap()
    };
    let room = beyond - write(1);
    assert_eq!(write(1 + room), beyond);
    path
}

pub fn kubectl(arguments: &[&str]) -> Run {
    capture(server().kubectl().args(arguments), b"")
}

#[test]
fn the_apply_limit_is_exact_to_the_byte() {
    let awkward = json!({
        "a": {"type": "string", "description": "<a> & \"b\" \\ \n\t\u{8}\u{1} é \u{2028} \u{1F600}", "nullable": false},
        "b": {"type": "number", "minimum": 1e-7, "maximum": 1e21, "multipleOf": 2.0, "required": [], "title": null},
    });
    let metadata = [
        json!({}),
        json!({"annotations": null, "creationTimestamp": null, "namespace": "default"}),
        json!({"annotations": {"note": "<é>", "kubectl.kubernetes.io/last-applied-configuration": "{}"}}),
    ];
    for (metadata, beyond) in metadata.iter().flat_map(|metadata| [(metadata, 0), (metadata, 1)]) {
        let (sandbox, mut crd) = (Sandbox::new(), Mutator::holding(awkward.clone()));
        crd["metadata"] = metadata.clone();
        let path = padded(&sandbox, "apply.example.com", crd, 0, beyond);
        let applied = kubectl(&["apply", "--dry-run=server", "-f", &path]).expect(beyond as i32);
        assert_eq!(applied.stderr.contains("Too long"), beyond == 1, "{}", applied.stderr);
        sandbox.run(&["size", "--strict", &path]).expect(beyond as i32);
    }
}

#[test]
fn the_etcd_limit_is_right_within_a_kilobyte_and_counts_equal_schemas_once() {
    let (sandbox, mut crd) = (Sandbox::new(), Mutator::holding(json!({})));
    let over = padded(&sandbox, "over.example.com", crd.clone(), 1, 1000);
    assert!(kubectl(&["create", "-f", &over]).expect(1).stderr.contains("too large"));
    sandbox.run(&["size", &over]).expect(1);

    let mut second = crd["spec"]["versions"][0].clone();
    (second["name"], second["storage"]) = ("v2".into(), false.into());
    crd["spec"]["versions"].as_array_mut().unwrap().push(second);
    let under = padded(&sandbox, "under.example.com", crd, 1, -1000);
    kubectl(&["create", "-f", &under]).expect(0);
    server().wait_until_established(under.as_ref());
    sandbox.run(&["size", &under]).expect(0);
}

fn template_with_pod(group: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let pod = json!({"$ref": "corev1.PodSpec"});
    let deep =
        json!({"type": "array", "items": {"type": "array", "items": {"type": "object", "additionalProperties": pod}}});
    let mut crd = Mutator::holding(json!({"pod": pod, "deep": deep}));
    crd["spec"]["group"] = group.into();
    crd["metadata"]["name"] = format!("widgets.{group}").into();
    sandbox.write("widget.json", crd.to_string());
    sandbox.write("crdforge.yaml", "targets: {source: {templates: widget.json}, outputs: {bundle: crd.yaml}}");
    sandbox
}

fn widget(group: &str, volume: Value) -> String {
    let container = json!({"name": "a", "ports": [{"containerPort": 80}], "livenessProbe": {"grpc": {"port": 80}}});
    let pod = json!({"containers": [container], "volumes": [volume]});
    json!({"apiVersion": format!("{group}/v1"), "kind": "Widget", "metadata": {"name": "a"}, "spec": {"deep": [[{"a": pod}]]}}).to_string()
}

fn stored_spec(sandbox: &Sandbox, file: &str) -> Value {
    let path = sandbox.path(file).display().to_string();
    let stored = kubectl(&["create", "--dry-run=server", "-o", "json", "-f", &path]).expect(0).stdout;
    serde_json::from_str::<Value>(&stored).unwrap()["spec"].take()
}

#[test]
fn a_fitted_crd_is_applied_on_the_client_side_and_stores_what_the_whole_one_does() {
    let [whole, fitted] = ["whole.example.com", "fitted.example.com"].map(|group| {
        let sandbox = template_with_pod(group);
        let crd = sandbox.path("crd.yaml").display().to_string();
        sandbox.run(&["generate"]).expect(0);
        assert!(kubectl(&["apply", "-f", &crd]).expect(1).stderr.contains("Too long"));
        if group.starts_with("fitted") {
            sandbox
                .write("schemapatch-config.yaml", sandbox.run(&["size", "--fit", "--budget=45000"]).expect(0).stdout);
            sandbox.run(&["generate", "--strict"]).expect(0);
            kubectl(&["apply", "-f", &crd]).expect(0);
        } else {
            kubectl(&["create", "-f", &crd]).expect(0);
        }
        server().wait_until_established(crd.as_ref());
        sandbox.write("a.json", widget(group, json!({"name": "v", "rbd": {"image": "a", "monitors": []}})));
        stored_spec(&sandbox, "a.json")
    });
    assert_eq!(whole["deep"][0][0]["a"]["volumes"][0]["rbd"]["pool"], "rbd");
    assert_eq!(whole, fitted);
}

#[test]
fn a_forbidden_field_is_refused_from_lenient_clients_where_a_hidden_one_is_dropped() {
    for (key, code) in [("dropFields", 0), ("forbidFields", 1)] {
        let group = format!("{}.example.com", key.to_lowercase());
        let sandbox = template_with_pod(&group);
        sandbox.write(
            "schemapatch-config.yaml",
            format!("corev1.VolumeSource: {{{key}: [HostPath]}}\n.: {{maxDescLen: 0}}"),
        );
        sandbox.run(&["generate", "--strict"]).expect(0);
        let path = |name: &str| sandbox.path(name).display().to_string();
        kubectl(&["apply", "-f", &path("crd.yaml")]).expect(0);
        server().wait_until_established(&sandbox.path("crd.yaml"));
        sandbox.write("good.json", widget(&group, json!({"name": "v", "emptyDir": {}})));
        stored_spec(&sandbox, "good.json");

        sandbox.write("chart/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}");
        sandbox.write(
            "chart/templates/a.yaml",
            widget(&group, json!({"name": "v", "hostPath": {"path": "/"}})).replace("}}", "} }").replace("}}", "} }"),
        );
        let applied =
            kubectl(&["apply", "--validate=false", "--dry-run=server", "-f", &path("chart/templates/a.yaml")]);
        // Helm 3 is lenient. Helm 4 is too, unless it applies on the server side.
        let installed = capture(
            server().client("helm").args(["install", "--server-side=false", &key.to_lowercase(), &path("chart")]),
            b"",
        );
        for run in [applied, installed] {
            let stderr = run.expect(code).stderr;
            assert_eq!(stderr.contains("volumes[0].hostPath\" must not validate"), code == 1, "{stderr}");
        }
    }
}
