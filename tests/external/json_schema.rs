//! The exported JSON Schema in the real kubeconform, against the real API server.

use std::process::Command;

use serde_json::Value;

use crate::apiserver::server;
use crate::exported::{Example, exported};
use crate::support::capture;

/// With a location of ours, kubeconform looks nowhere else.
const LOCATION: &str = "schemas/{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json";

#[test]
fn kubeconform_takes_what_the_server_takes() {
    let (sandbox, examples) = exported();
    let crd: Value = serde_yaml::from_str(&sandbox.read("crd.yaml")).unwrap();
    server().install(std::slice::from_ref(&crd));
    let requests: Vec<(&Value, &Value)> = examples.iter().map(|example| (&crd, &example.resource)).collect();
    let mut wrong = Vec::new();
    for (Example { resource, is_taken }, verdict) in
        examples.iter().zip(server().resource_verdicts(&requests, "Strict"))
    {
        if verdict.accepted != *is_taken {
            wrong.push(format!("the server on {resource}: {}", verdict.message));
        }
        let mut kubeconform = Command::new("kubeconform");
        kubeconform.current_dir(sandbox.path("")).args(["-strict", "-schema-location", LOCATION, "-"]);
        let run = capture(&mut kubeconform, resource.to_string().as_bytes());
        let is_right = if *is_taken { run.code == 0 } else { run.stdout.contains("is invalid") };
        if !is_right {
            wrong.push(format!("kubeconform on {resource}: {}", run.stdout));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
