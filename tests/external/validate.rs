//! `validate` against a real API server. CRDFORGE_MUTATIONS sets the count, CRDFORGE_SEED the seed.

use std::process::Command;

use serde_json::{Value, json};

use crate::apiserver::{Verdict, server};
use crate::mutate::Mutator;
use crate::support::{Sandbox, capture};

/// The version of the kube-apiserver on PATH.
pub const REAL_SERVER: &str = "1.34";

pub fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

pub fn mutants(mut make: impl FnMut(&mut Mutator) -> Value) -> Vec<Value> {
    let mut mutator = Mutator::new(setting("CRDFORGE_SEED", 1) as u64);
    (0..setting("CRDFORGE_MUTATIONS", 400)).map(|_| make(&mut mutator)).collect()
}

/// Our findings on each object for the real server's version, from one run over them all.
pub fn findings(objects: &[Value], crds: &[Value]) -> Vec<Vec<Value>> {
    findings_with(&["--kubernetes", REAL_SERVER], objects, crds, &[])
}

/// The same with more flags, and with the resources that the objects update, if any.
pub fn findings_with(flags: &[&str], objects: &[Value], crds: &[Value], stored: &[Value]) -> Vec<Vec<Value>> {
    let sandbox = Sandbox::new();
    // With one object on each line, a finding's line says which object it belongs to.
    let lines: Vec<String> = objects.iter().map(Value::to_string).collect();
    sandbox.write("objects.json", format!("[{}]", lines.join(",\n")));
    sandbox.write("crds.json", json!(crds).to_string());
    let mut arguments = [&["validate", "--format=json", "crds.json", "objects.json"], flags].concat();
    if !stored.is_empty() {
        sandbox.write("stored.json", json!(stored).to_string());
        arguments.push("--stored=stored.json");
    }
    let run = sandbox.run(&arguments);
    assert!(run.code < 2, "{}", run.stderr);
    let mut by_object = vec![Vec::new(); objects.len()];
    for finding in serde_json::from_str::<Value>(&run.stdout).unwrap()["findings"].as_array().unwrap() {
        if finding["file"].as_str().unwrap() == "objects.json" {
            by_object[finding["line"].as_u64().unwrap() as usize - 1].push(finding.clone());
        }
    }
    by_object
}

pub fn assert_agreement(
    verdicts: &[Verdict],
    findings: &[Vec<Value>],
    refuses: fn(&Value) -> bool,
    show: impl Fn(usize) -> String,
) {
    let disagrees = |index: &usize| verdicts[*index].accepted == findings[*index].iter().any(refuses);
    let describe = |index: usize| {
        let ours: Vec<&Value> = findings[index].iter().map(|finding| &finding["message"]).collect();
        format!("{}\n  server: {}\n  crdforge: {}\n", show(index), verdicts[index].message, json!(ours))
    };
    let disagreements: Vec<String> = (0..verdicts.len()).filter(disagrees).map(describe).collect();
    let accepted = verdicts.iter().filter(|verdict| verdict.accepted).count();
    println!("{} tried, {accepted} accepted, {} disagreements", verdicts.len(), disagreements.len());
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    assert!((10..90).contains(&(100 * accepted / verdicts.len())), "too one-sided to prove much");
}

pub fn is_refusal(finding: &Value) -> bool {
    finding["outcome"] == "refused"
}

/// A strict request fails on each pruned field, except a status that is dropped whole.
pub fn fails_strictly(finding: &Value) -> bool {
    finding["level"] == "error" && finding["code"] != "status-not-written"
}

fn compare_crds(crds: &[Value]) {
    assert_agreement(&server().crd_verdicts(crds), &findings(crds, &[]), is_refusal, |index| crds[index].to_string());
}

#[test]
fn mutated_crds_get_the_servers_verdict() {
    compare_crds(&mutants(Mutator::crd));
}

#[test]
fn random_patterns_get_the_servers_verdict() {
    compare_crds(&mutants(|mutator| Mutator::holding(json!({"a": mutator.pattern_schema()}))));
}

#[test]
fn near_misses_of_formats_get_the_servers_verdict() {
    compare_crds(&mutants(|mutator| Mutator::holding(json!({"a": mutator.format_schema()}))));
}

#[test]
fn random_resources_get_the_servers_verdict() {
    let mut candidates = mutants(Mutator::roomy_crd);
    let count = candidates.len();
    candidates.truncate(count.div_ceil(12));
    for (index, crd) in candidates.iter_mut().enumerate() {
        crd["spec"]["group"] = format!("random{index}.example.com").into();
        crd["metadata"]["name"] = format!("widgets.random{index}.example.com").into();
    }
    let verdicts = server().crd_verdicts(&candidates);
    let crds: Vec<Value> =
        candidates.into_iter().zip(verdicts).filter(|pair| pair.1.accepted).map(|pair| pair.0).collect();
    server().install(&crds);

    let mut turns = crds.iter().cycle();
    let resources = mutants(|mutator| mutator.resource(turns.next().unwrap()));
    let pairs: Vec<(&Value, &Value)> = crds.iter().cycle().zip(&resources).collect();
    let ours = findings(&resources, &crds);
    let show = |index: usize| format!("{}\n{}", pairs[index].0["spec"]["versions"][0], pairs[index].1);
    assert_agreement(&server().resource_verdicts(&pairs, "Ignore"), &ours, is_refusal, show);
    assert_agreement(&server().resource_verdicts(&pairs, "Strict"), &ours, fails_strictly, show);
}

/// Its CRDs are heavy with CEL, and it keeps examples that the server must take and ones that it must refuse.
#[test]
fn gateway_api_and_its_examples_get_their_known_verdicts() {
    let sandbox = Sandbox::new();
    let mut download = Command::new("go");
    download.current_dir(sandbox.path("")).args(["mod", "download", "-json", "sigs.k8s.io/gateway-api@v1.4.0"]);
    let module: Value = serde_json::from_str(&capture(&mut download, b"").expect(0).stdout).unwrap();
    let path = |below: &str| format!("{}/{below}", module["Dir"].as_str().unwrap());
    for channel in ["standard", "experimental"] {
        let crds = path(&format!("config/crd/{channel}"));
        sandbox.run(&["validate", &crds, &path(&format!("examples/{channel}"))]).expect(0);
        let invalid = path(&format!("hack/invalid-examples/{channel}/**/*.yaml"));
        let report = sandbox.run(&["validate", "--format=json", &crds, &invalid]).expect(1).stdout;
        let findings = serde_json::from_str::<Value>(&report).unwrap()["findings"].as_array().unwrap().clone();
        for file in glob::glob(&invalid).unwrap().map(|file| file.unwrap().display().to_string()) {
            assert!(findings.iter().any(|finding| finding["file"] == file && finding["level"] == "error"), "{file}");
        }
    }
}
