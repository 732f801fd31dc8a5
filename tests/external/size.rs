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
