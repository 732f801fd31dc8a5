//! Compares how crdforge and kubectl read the inputs of yaml-test-suite, from a checkout of its `data` branch that
//! `CRDFORGE_YAML_TEST_SUITE` names. It needs kubectl on PATH, but no server:
//! `cargo test --test yaml_test_suite -- --nocapture`.

pub mod support;

use std::path::{Path, PathBuf};
use std::process::Command;

use support::{Sandbox, capture};

/// The inputs that the two read differently. docs/evidence.md says what kinds they are.
const KNOWN_DIFFERENCES: &[&str] = &[
    "3HFZ", "4ABK", "652Z", "6WLZ", "7Z25", "9WXW", "HM87/01", "HWV9", "M7A3", "QT73", "S98Z", "U99R", "WZ62", "Y2GN",
];

/// Each document of an input becomes the `example` of a CRD, which may be any value.
const HEAD: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kNUMBERs.example.com}
spec:
  group: example.com
  names: {kind: KNUMBER, plural: kNUMBERs}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        example:
";
const INDENT: &str = "          ";

/// Directives and document markers stay at the start of their lines, and the rest is indented below `HEAD`.
fn as_crds(input: &str) -> String {
    let mut text = String::new();
    let mut documents = 0;
    let mut is_open = false;
    for mut line in input.split_inclusive('\n') {
        let is_marker =
            |mark| line.strip_prefix(mark).is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace));
        if is_marker("---") && !line[3..].trim().is_empty() {
            text += "---\n";
            line = &line[4..];
            is_open = false;
        } else if is_marker("---") || is_marker("...") || (!is_open && line.starts_with(['%', '#'])) {
            text += line;
            is_open = false;
            continue;
        }
        if !is_open {
            documents += 1;
            text += &HEAD.replace("NUMBER", &documents.to_string());
            is_open = true;
        }
        text.extend([if line == "\n" { "" } else { INDENT }, line]);
    }
    if documents == 0 { text + "\n---\n" + &HEAD.replace("NUMBER", "1") } else { text }
}

/// `None` if kubectl refuses the input and `validate` fails too, or both read the same data.
fn difference(input: &Path) -> Option<&'static str> {
    let sandbox = Sandbox::new();
    sandbox.write("input.yaml", as_crds(&std::fs::read_to_string(input).unwrap()));
    let mut kubectl = Command::new("kubectl");
    kubectl.current_dir(sandbox.path("")).args([
        "patch",
        "--local",
        "--type=merge",
        "--patch={}",
        "-f=input.yaml",
        "-o=json",
    ]);
    let theirs = capture(&mut kubectl, b"");
    let is_taken = sandbox.run(&["validate", "input.yaml"]).code == 0;
    if theirs.code != 0 {
        return is_taken.then_some("only crdforge reads it");
    }
    if !is_taken {
        return Some("only kubectl reads it");
    }
    sandbox.write("kubectl.json", theirs.stdout);
    let changes = sandbox.run(&["diff", "kubectl.json", "input.yaml", "--fail-on", "any"]);
    (changes.code != 0).then_some("the data differs")
}

#[test]
fn crdforge_reads_yaml_as_kubectl_does() {
    let suite = std::env::var_os("CRDFORGE_YAML_TEST_SUITE").map(PathBuf::from);
    let suite = suite.expect("set CRDFORGE_YAML_TEST_SUITE to a checkout of yaml-test-suite's data branch");
    // The suite's other folders are links to these.
    let files = walkdir::WalkDir::new(&suite).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let inputs: Vec<PathBuf> = files.filter(|path| path.ends_with("in.yaml")).collect();
    assert!(!inputs.is_empty(), "{} holds no in.yaml", suite.display());
    let mut differing = Vec::new();
    for input in &inputs {
        if let Some(difference) = difference(input) {
            let name = input.parent().unwrap().strip_prefix(&suite).unwrap().display().to_string();
            println!("{name}: {difference}");
            differing.push(name);
        }
    }
    println!("{} of {} agree", inputs.len() - differing.len(), inputs.len());
    assert_eq!(differing, KNOWN_DIFFERENCES);
}
