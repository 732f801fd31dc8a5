//! The two promises, held against what the release 052d867 wrote and printed: tests/fixtures/released.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::support::{Sandbox, copy};

fn released() -> Sandbox {
    let sandbox = Sandbox::new();
    for fixture in ["small-module", "released"] {
        copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(fixture), &sandbox.path(""));
    }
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

fn run(sandbox: &Sandbox, command: &[String]) -> String {
    sandbox.run(&Vec::from_iter(command.iter().map(String::as_str))).stdout
}

#[test]
fn its_project_and_snapshots_check_clean_and_stay_as_they_are() {
    let sandbox = released();
    sandbox.run(&["check", "--strict"]).expect(0);
    assert!(sandbox.run(&["generate", "--strict"]).expect(0).stderr.contains("up to date"));
    let snapshot = sandbox.read("snapshots/gadgets.example.com.snapshot");
    sandbox.run(&["accept"]).expect(0);
    assert_eq!(sandbox.read("snapshots/gadgets.example.com.snapshot"), snapshot);
    sandbox.run(&["check", "--strict"]).expect(0);
}

#[test]
fn its_commands_and_flags_are_all_there() {
    let sandbox = released();
    for (command, flags) in promised(&sandbox, "flags.txt") {
        let help = run(&sandbox, &command);
        let words: BTreeSet<&str> = help.split([' ', ',', '\n', '.']).collect();
        for flag in flags {
            assert!(words.contains(flag.as_str()), "{command:?} has lost {flag}");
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
    let sandbox = released();
    for (command, promised_keys) in promised(&sandbox, "json-keys.txt") {
        let mut keys = BTreeSet::new();
        add_keys(&serde_json::from_str(&run(&sandbox, &command)).unwrap(), "", &mut keys);
        for key in promised_keys {
            assert!(keys.contains(&key), "{command:?} has lost {key}");
        }
    }
}
