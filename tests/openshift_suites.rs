//! Runs the test suites of a checkout of openshift/api that `CRDFORGE_OPENSHIFT_API` names, unedited and then with every
//! expectation falsified: `cargo test --release --test openshift_suites -- --nocapture`.

pub mod support;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;
use support::Sandbox;

/// The version of their envtest, whose wording the suites expect.
const KUBERNETES: &str = "1.32";
const FEATURE_SET: &str = "release.openshift.io/feature-set";
const PROFILE_PREFIX: &str = "include.release.openshift.io/";

fn files(pattern: &Path) -> Vec<(PathBuf, Value)> {
    let read = |path: PathBuf| Some((path.clone(), serde_yaml::from_str(&std::fs::read_to_string(path).ok()?).ok()?));
    glob::glob(pattern.to_str().unwrap()).unwrap().flatten().filter_map(read).collect()
}

fn listed<'a>(object: &'a Value, annotation: &str) -> Vec<&'a str> {
    object["metadata"]["annotations"][annotation].as_str().map_or(Vec::new(), |text| text.split(',').collect())
}

/// A CRD has one file for each feature set and cluster profile. `payloads` say which gates are on in each.
fn has_gates(crd: &Value, gates: &[&str], payloads: &[(PathBuf, Value)]) -> bool {
    let mut sets = listed(crd, FEATURE_SET);
    if sets.contains(&"CustomNoUpgrade") {
        return gates.iter().all(|gate| !gate.starts_with('-'));
    }
    if sets.is_empty() {
        sets.push("Default");
    }
    let annotations = crd["metadata"]["annotations"].as_object().into_iter().flatten();
    let profiles = annotations.filter(|(key, value)| key.starts_with(PROFILE_PREFIX) && *value == "true");
    let Some(profile) = profiles.map(|(key, _)| key).min() else { return true };
    let majors = listed(crd, "release.openshift.io/major-version");
    let is_of_crd = |payload: &&Value| {
        let own_majors = listed(payload, "release.openshift.io/major-version");
        !listed(payload, profile).is_empty()
            && sets.contains(&listed(payload, FEATURE_SET)[0])
            && (majors.is_empty() || majors.iter().any(|major| own_majors.contains(major)))
    };
    let payload = payloads.iter().map(|(_, payload)| payload).find(is_of_crd).unwrap();
    let is_on = |name: &str| {
        payload["status"]["featureGates"][0]["enabled"].as_array().unwrap().iter().any(|it| it["name"] == name)
    };
    gates.iter().all(|gate| gate.strip_prefix('-').map_or_else(|| is_on(gate), |name| !is_on(name)))
}

/// The suites for each CRD file.
fn plan(checkout: &Path) -> BTreeMap<PathBuf, Vec<(PathBuf, Value)>> {
    let payloads = files(&checkout.join("payload-manifests/featuregates/*.yaml"));
    let mut plan: BTreeMap<PathBuf, Vec<_>> = BTreeMap::new();
    for folder in glob::glob(checkout.join("*/*/tests").to_str().unwrap()).unwrap().flatten() {
        let crds = files(&folder.with_file_name("zz_generated.crd-manifests/*.yaml"));
        for (path, suite) in files(&folder.join("*/*.yaml")) {
            let gates: Vec<&str> =
                suite["featureGates"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
            for (file, crd) in crds.iter().filter(|(_, crd)| crd["metadata"]["name"] == suite["crdName"]) {
                if has_gates(crd, &gates, &payloads) {
                    plan.entry(file.clone()).or_default().push((path.clone(), suite.clone()));
                }
            }
        }
    }
    plan
}

/// How many tests ran, and the findings of those that failed.
fn run(crd: &Path, suites: &[PathBuf]) -> (u64, Vec<Value>) {
    let mut arguments = vec!["validate", "--format=json", "--kubernetes", KUBERNETES, crd.to_str().unwrap()];
    arguments.extend(suites.iter().map(|path| path.to_str().unwrap()));
    let run = Sandbox::new().run(&arguments);
    assert!(run.code < 2, "{}", run.stderr);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let findings = report["findings"].as_array().unwrap().iter();
    let failed = findings.filter(|finding| finding["code"] == "test-failed" || finding["code"] == "suite-not-run");
    (report["checked"]["tests"].as_u64().unwrap(), failed.cloned().collect())
}

fn falsified(mut suite: Value) -> Value {
    for test in suite["tests"].as_object_mut().unwrap().values_mut().filter_map(Value::as_array_mut).flatten() {
        for (key, addition) in
            [("expected", "\nunheard: of\n"), ("expectedError", " unheard"), ("expectedStatusError", " unheard")]
        {
            if let Some(text) = test[key].as_str().filter(|text| !text.is_empty()) {
                test[key] = format!("{text}{addition}").into();
            }
        }
        test.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    }
    suite
}

#[test]
fn the_suites_pass_and_their_falsified_copies_fail() {
    let checkout =
        PathBuf::from(std::env::var("CRDFORGE_OPENSHIFT_API").expect("CRDFORGE_OPENSHIFT_API names no checkout"));
    let plan = plan(&checkout);
    let (mut runs, mut failures, mut false_runs, mut false_failures) = (0, Vec::new(), 0, 0);
    let mut time = std::time::Duration::ZERO;
    for (crd, suites) in &plan {
        let start = std::time::Instant::now();
        let (count, failed) = run(crd, &Vec::from_iter(suites.iter().map(|(path, _)| path.clone())));
        time += start.elapsed();
        runs += count;
        failures.extend(failed);

        let sandbox = Sandbox::new();
        let copies: Vec<Value> = suites.iter().map(|(_, suite)| falsified(suite.clone())).collect();
        sandbox.write(
            "false.yaml",
            copies.iter().map(|suite| format!("---\n{}", serde_yaml::to_string(suite).unwrap())).collect::<String>(),
        );
        let (count, failed) = run(crd, &[sandbox.path("false.yaml")]);
        false_runs += count;
        false_failures += failed.len() as u64;
    }

    let distinct: BTreeSet<String> =
        failures.iter().map(|it| format!("{}:{} {}\n{}", it["file"], it["line"], it["message"], it["help"])).collect();
    let suites: BTreeMap<&PathBuf, &Value> = plan.values().flatten().map(|(path, suite)| (path, suite)).collect();
    let tests: usize = suites
        .values()
        .flat_map(|suite| suite["tests"].as_object().unwrap().values())
        .filter_map(Value::as_array)
        .map(Vec::len)
        .sum();
    println!("{}", Vec::from_iter(distinct.iter().cloned()).join("\n"));
    println!("{} suites with {tests} tests, of which {} fail", suites.len(), distinct.len());
    println!("{runs} runs on {} CRD files, of which {} fail, in {time:.2?}", plan.len(), failures.len());
    println!("falsified, {false_failures} of {false_runs} fail");
    assert!(runs > 0 && distinct.len() * 100 <= tests && false_failures == false_runs);
}
