//! What `generate` writes, against a real API server and real Helm.

use std::process::Command;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::apiserver::server;
use crate::support::{Sandbox, capture};

pub fn documents(text: &str) -> Vec<Value> {
    let all = serde_yaml::Deserializer::from_str(text).map(|document| Value::deserialize(document).unwrap());
    all.filter(|document| !document.is_null()).collect()
}

#[test]
fn the_example_installs_with_client_side_apply_and_takes_its_samples() {
    let sandbox = Sandbox::with_example();
    let kubectl =
        |arguments: &[&str]| capture(server().kubectl().current_dir(sandbox.path("")).args(arguments), b"").expect(0);
    assert_eq!(kubectl(&["apply", "-f", "crds"]).stderr, "");
    server().wait_until_established(&sandbox.path("crds"));
    kubectl(&["apply", "--validate=strict", "-f", "api/samples"]);
    sandbox.write("live.yaml", kubectl(&["get", "-f", "crds", "-o", "yaml"]).stdout);
    sandbox.run(&["diff", "live.yaml", "crds", "--fail-on", "any"]).expect(0);
}

#[test]
fn helm_renders_its_output_back_to_the_plain_crd() {
    let sandbox = Sandbox::with_example();
    let awkward = r#"'{{ .Values.x }}, {{{ and "}}" {{- end }}'"#;
    sandbox.write("api/common.yaml", sandbox.read("api/common.yaml").replace("What the controller last saw.", awkward));
    let outputs = "      - helm: plain/templates
      - helm: full/templates
        condition: .Values.install
        labels: {release: '{{ .Release.Name }}'}
        annotations: {helm.sh/resource-policy: keep}
        annotationsFrom: .Values.notes\n";
    sandbox.write("crdforge.yaml", sandbox.read("crdforge.yaml") + outputs);
    sandbox.run(&["generate"]).expect(0);
    let render = |chart: &str, values: &str| {
        sandbox.write(&format!("{chart}/Chart.yaml"), "apiVersion: v2\nname: crds\nversion: 1.0.0\n");
        let mut helm = Command::new("helm");
        documents(
            &capture(helm.current_dir(sandbox.path("")).args(["template", "mine", chart, "--set", values]), b"")
                .expect(0)
                .stdout,
        )
    };
    let read = |name| documents(&sandbox.read(&format!("crds/forge.example.com_{name}.yaml"))).remove(0);
    let mut plain = ["caches", "functions", "runners"].map(read);
    assert!(plain[0].to_string().contains("{{ .Values.x }}"));
    assert_eq!(render("plain", "x=1"), plain);
    assert_eq!(render("full", "install=false"), [] as [Value; 0]);
    for crd in &mut plain {
        crd["metadata"]["labels"] = json!({ "release": "mine" });
        crd["metadata"]["annotations"] = json!({ "helm.sh/resource-policy": "keep", "owner": "us" });
    }
    assert_eq!(render("full", "install=true,notes.owner=us"), plain);
}
