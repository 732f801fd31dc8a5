//! One real kube-apiserver on loopback, shared by every test of a run.

use std::fmt::Write as _;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Sandbox, capture};

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/external/apiserver.sh");

/// The keeper waits for its input to close, which happens however the test process ends.
const KEEPER: &str = r#"trap '' PIPE; "$0" up "$1" && read -r _; exec >/dev/null 2>&1; "$0" down "$1"; rm -r "$1""#;

pub struct ApiServer {
    folder: PathBuf,
    address: String,
    token: String,
    _keeper: Child,
}

#[derive(Debug)]
pub struct Verdict {
    pub accepted: bool,
    /// Why it was refused.
    pub message: String,
    /// What would be stored.
    pub object: Value,
}

/// A resource to create, or to put in the place of a stored one.
pub struct Write {
    /// An index into the CRDs that come with it.
    pub crd: usize,
    pub stored: Option<Value>,
    pub object: Value,
}

/// Starts the server on first use.
pub fn server() -> &'static ApiServer {
    static SERVER: LazyLock<ApiServer> = LazyLock::new(ApiServer::start);
    &SERVER
}

impl ApiServer {
    fn start() -> ApiServer {
        let folder = tempfile::tempdir().unwrap().keep();
        let mut keeper = Command::new("sh");
        keeper.args(["-c", KEEPER]).arg(SCRIPT).arg(&folder);
        let mut keeper = keeper.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut ready = String::new();
        BufReader::new(keeper.stdout.take().unwrap()).read_line(&mut ready).unwrap();
        assert!(!ready.is_empty(), "the API server did not start; etcd and kube-apiserver must be on PATH");
        let config: Value = serde_yaml::from_str(&std::fs::read_to_string(ready.trim()).unwrap()).unwrap();
        let text = |pointer| config.pointer(pointer).and_then(Value::as_str).unwrap().to_owned();
        ApiServer {
            folder,
            address: text("/clusters/0/cluster/server"),
            token: text("/users/0/user/token"),
            _keeper: keeper,
        }
    }

    /// kubectl or helm, aimed at this server.
    pub fn client(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env("KUBECONFIG", self.folder.join("kubeconfig")).env("KUBECACHEDIR", self.folder.join("cache"));
        command.env("NO_PROXY", "127.0.0.1");
        command
    }

    pub fn kubectl(&self) -> Command {
        self.client("kubectl")
    }

    /// Would each CRD be created? A dry run with strict field validation, as kubectl asks for.
    pub fn crd_verdicts(&self, crds: &[Value]) -> Vec<Verdict> {
        self.dry_run(crds.iter().map(|crd| (CRDS.to_owned(), crd)), "Strict")
    }

    /// Creates CRDs for good and waits until they are served. Tests share the server: give each a group of its own.
    pub fn install(&self, crds: &[Value]) {
        self.carry_out("POST", crds.iter().map(|crd| (CRDS.to_owned(), crd)));
        let served = |crd: &Value| {
            let mut versions = crd["spec"]["versions"].as_array().unwrap().iter();
            versions.find(|version| version["served"] == true).map(|version| collection(crd, &version["name"]))
        };
        self.wait_until_served(&crds.iter().filter_map(served).collect::<Vec<_>>());
    }

    /// Waits until the CRDs in a file or folder, which kubectl has sent, are established.
    pub fn wait_until_established(&self, path: &Path) {
        for _ in 0..300 {
            let wait = capture(self.kubectl().args(["wait", "--for=condition=Established", "-f"]).arg(path), b"");
            // kubectl gives up at once on a CRD so new that its conditions are still null.
            if !wait.stderr.contains(".status.conditions accessor error") {
                wait.expect(0);
                return;
            }
            std::thread::sleep(Duration::from_millis(200));
        }
        panic!("the CRDs had no conditions after a minute");
    }

    fn wait_until_served(&self, collections: &[String]) {
        let empty = json!({});
        for _ in 0..300 {
            let probes = self.dry_run(collections.iter().map(|path| (path.clone(), &empty)), "Ignore");
            if probes.iter().all(|probe| probe.message.starts_with("400")) {
                return;
            }
            std::thread::sleep(Duration::from_millis(200));
        }
        panic!("the CRDs were not served within a minute");
    }

    /// Would each update succeed? Each CRD has the one version `v1`, and is not installed yet. It first takes any
    /// content, so that what is stored need not be valid under it.
    pub fn update_verdicts(&self, crds: &[Value], updates: &[Write]) -> Vec<Verdict> {
        let open = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let mut open_crds = crds.to_vec();
        for crd in &mut open_crds {
            crd["spec"]["versions"] = json!([{"name": "v1", "served": true, "storage": true, "schema": open}]);
        }
        self.install(&open_crds);
        let collection_of = |update: &Write| collection(&crds[update.crd], &"v1".into());
        let stored = updates.iter().map(|update| (collection_of(update), update.stored.as_ref().unwrap()));
        let created = self.carry_out("POST", stored);

        // The second version only shows when the server has begun to use the new schema.
        let signal = json!({"name": "signal", "served": true, "storage": false, "schema": open});
        let mut patches = Vec::new();
        for crd in crds {
            let path = format!("{CRDS}/{}", crd["metadata"]["name"].as_str().unwrap());
            patches.push((path, json!({"spec": {"versions": [crd["spec"]["versions"][0], signal]}})));
        }
        self.carry_out("PATCH", patches.iter().map(|(path, patch)| (path.clone(), patch)));
        self.wait_until_served(&crds.iter().map(|crd| collection(crd, &signal["name"])).collect::<Vec<_>>());

        let mut replacements = Vec::new();
        for (update, stored) in updates.iter().zip(created) {
            let mut object = update.object.clone();
            object["metadata"]["resourceVersion"] = stored["metadata"]["resourceVersion"].clone();
            let name = stored["metadata"]["name"].as_str().unwrap();
            replacements.push((format!("{}/{name}?dryRun=All&fieldValidation=Ignore", collection_of(update)), object));
        }
        self.send("PUT", replacements.iter().map(|(path, object)| (path.clone(), object)))
    }

    /// Makes requests that must succeed, and returns what they stored.
    fn carry_out<'a>(&self, method: &str, requests: impl Iterator<Item = (String, &'a Value)>) -> Vec<Value> {
        let mut objects = Vec::new();
        for verdict in self.send(method, requests) {
            assert!(verdict.accepted, "{}", verdict.message);
            objects.push(verdict.object);
        }
        objects
    }

    /// Would each resource of an installed CRD be created? `field_validation` is `Strict` or `Ignore`.
    pub fn resource_verdicts(&self, resources: &[(&Value, &Value)], field_validation: &str) -> Vec<Verdict> {
        let requests = resources.iter().map(|(crd, resource)| {
            let version = resource["apiVersion"].as_str().and_then(|text| text.rsplit('/').next());
            (collection(crd, &version.into()), *resource)
        });
        self.dry_run(requests, field_validation)
    }

    fn dry_run<'a>(&self, requests: impl Iterator<Item = (String, &'a Value)>, field_validation: &str) -> Vec<Verdict> {
        let query = format!("dryRun=All&fieldValidation={field_validation}");
        self.send("POST", requests.map(|(path, body)| (format!("{path}?{query}"), body)))
    }

    /// One curl, and so one connection, for the whole batch.
    fn send<'a>(&self, method: &str, requests: impl Iterator<Item = (String, &'a Value)>) -> Vec<Verdict> {
        let sandbox = Sandbox::new();
        let media_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let mut script = Vec::new();
        for (index, (path, body)) in requests.enumerate() {
            sandbox.write(&format!("{index}.in"), body.to_string());
            let mut options = String::new();
            for (option, value) in [
                ("url", format!("{}{path}", self.address)),
                ("cacert", self.folder.join("serving-certs/apiserver.crt").display().to_string()),
                ("noproxy", "*".to_owned()),
                ("header", format!("Authorization: Bearer {}", self.token)),
                ("header", format!("Content-Type: {media_type}")),
                ("request", method.to_owned()),
                ("data-binary", format!("@{index}.in")),
                ("output", format!("{index}.out")),
                ("write-out", "%{http_code} ".to_owned()),
            ] {
                writeln!(options, "{option} = \"{value}\"").unwrap();
            }
            script.push(options);
        }
        if script.is_empty() {
            return Vec::new();
        }
        let mut curl = Command::new("curl");
        curl.current_dir(sandbox.path("")).args(["--silent", "--show-error", "--config", "-"]);
        let codes = capture(&mut curl, script.join("next\n").as_bytes()).stdout;
        assert_eq!(codes.split_whitespace().count(), script.len(), "curl gave up");
        let verdict = |(index, code): (usize, &str)| {
            // The name is found to be taken only after the object has passed validation.
            if matches!(code, "200" | "201") || code == "409" && method == "POST" {
                let object = serde_json::from_str(&sandbox.read(&format!("{index}.out"))).unwrap();
                return Verdict { accepted: true, message: String::new(), object };
            }
            // The server panics on a selectable field in a schema that it cannot read, and resets the stream.
            if code == "000" {
                let request = sandbox.read(&format!("{index}.in"));
                assert!(request.contains("selectableFields"), "no answer to {request}");
                return Verdict { accepted: false, message: "no answer".to_owned(), object: Value::Null };
            }
            let body = sandbox.read(&format!("{index}.out"));
            assert!(matches!(code, "400" | "404" | "413" | "422" | "500"), "no verdict: {code} {body}");
            let status: Value = serde_json::from_str(&body).unwrap_or_default();
            let message = format!("{code} {}", status["message"].as_str().unwrap_or(&body));
            Verdict { accepted: false, message, object: Value::Null }
        };
        codes.split_whitespace().enumerate().map(verdict).collect()
    }
}

fn collection(crd: &Value, version: &Value) -> String {
    let spec = &crd["spec"];
    let [group, version, plural] =
        [&spec["group"], version, &spec["names"]["plural"]].map(|text| text.as_str().unwrap());
    let namespace = if spec["scope"] == "Namespaced" { "namespaces/default/" } else { "" };
    format!("/apis/{group}/{version}/{namespace}{plural}")
}
