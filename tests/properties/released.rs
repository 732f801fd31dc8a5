//! The two promises, held against what each release wrote and printed: tests/fixtures/released.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::support::{Sandbox, copy};

const RELEASES: [&str; 2] = ["052d867", "fdeb15d"];

fn project_of(release: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    copy(&fixtures.join("small-module"), &sandbox.path(""));
    copy(&fixtures.join("released").join(release), &sandbox.path(""));
    sandbox
}

/// Each line of such a file is a command, a colon, and the words that it must have.
fn promised(sandbox: &Sandbox, file: &str) -> Vec<(Vec<String>, Vec<String>)> {
    let words = |text: &str| text.split_whitespace().map(str::to_owned).collect();
    let text = sandbox.read(file);
    let rows: Vec<_> =
        text.lines().map(|line| line.split_once(": ").unwrap()).map(|(it, rest)| (words(it), words(rest))).collect();
    assert!(!rows.is_empty());
    rows
}

#[test]
fn its_project_and_snapshots_check_clean_and_stay_as_they_are() {
    for release in RELEASES {
        let sandbox = project_of(release);
        sandbox.run(&["check", "--strict"]).expect(0);
        assert!(sandbox.run(&["generate", "--strict"]).expect(0).stderr.contains("up to date"), "{release}");
        let snapshot = sandbox.read("snapshots/gadgets.example.com.snapshot");
        sandbox.run(&["accept"]).expect(0);
        assert_eq!(sandbox.read("snapshots/gadgets.example.com.snapshot"), snapshot, "{release}");
        sandbox.run(&["check", "--strict"]).expect(0);
    }
}

#[test]
fn a_waiver_that_it_printed_still_matches() {
    let sandbox = project_of("fdeb15d");
    sandbox.run(&["diff", "before.yaml", "crds", "--project", "crdforge.yaml"]).expect(1);
    sandbox.run(&["diff", "before.yaml", "crds", "--project", "waived.yaml"]).expect(0);
}

#[test]
fn its_commands_take_all_their_flags() {
    for release in RELEASES {
        let sandbox = project_of(release);
        for (help, flags) in promised(&sandbox, "flags.txt") {
            let command = &help[..help.len() - 1];
            // With `--help` after it, nothing runs: a flag is refused, lacks its value or leads to the help.
            let is_refused = |flag: &str| {
                let arguments = Vec::from_iter(command.iter().map(String::as_str).chain([flag, "--help"]));
                sandbox.run(&arguments).stderr.contains("unexpected argument")
            };
            assert!(is_refused("--no-such-flag"), "{command:?}");
            for flag in flags {
                assert!(!is_refused(&flag), "{command:?} has lost {flag}");
            }
        }
    }
}

fn add_keys(value: &Value, path: &str, keys: &mut BTreeSet<String>) {
    for item in value.as_array().into_iter().flatten() {
        add_keys(item, path, keys);
    }
    for (key, inner) in value.as_object().into_iter().flatten() {
        keys.insert(format!("{path}.{key}"));
        add_keys(inner, &format!("{path}.{key}"), keys);
    }
}

#[test]
fn its_json_keys_are_all_there() {
    for release in RELEASES {
        let sandbox = project_of(release);
        for (command, promised_keys) in promised(&sandbox, "json-keys.txt") {
            let output = sandbox.run(&Vec::from_iter(command.iter().map(String::as_str))).stdout;
            let mut keys = BTreeSet::new();
            add_keys(&serde_json::from_str(&output).unwrap(), "", &mut keys);
            for key in promised_keys {
                assert!(keys.contains(&key), "{command:?} has lost {key}");
            }
        }
    }
}
