//! The verdicts of `diff`, and its laws.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::changes::{CORPUS, cel_pairs, changes, compare, corpus, crd, labelled, random_pair};
use crate::support::Sandbox;

type Pair = (Value, Value);

fn group(index: usize) -> String {
    format!("g{index}.example.com")
}

/// The pairs of rules.yaml, with the changes that each must have.
fn rule_cases() -> (Vec<Pair>, Vec<Vec<String>>) {
    let patched = |index: usize, patches: &Value| {
        let mut document = crd(&group(index), &json!({ "type": "string" }));
        let merge = |target: &mut Value, key: &str| patches.get(key).map(|patch| json_patch::merge(target, patch));
        let mut second = document["spec"]["versions"][0].clone();
        json_patch::merge(&mut second, &json!({ "name": "v2", "storage": false }));
        merge(&mut document["spec"]["versions"][0]["schema"]["openAPIV3Schema"], "root");
        merge(&mut document["spec"]["versions"][0], "v1");
        merge(&mut document, "crd");
        document["spec"]["versions"].as_array_mut().unwrap().extend(merge(&mut second, "v2").map(|()| second));
        document
    };
    let (mut pairs, mut expected) = (Vec::<Pair>::new(), Vec::new());
    for (section, usual_path) in [("values", ".spec.value"), ("documents", "-")] {
        for row in labelled(section) {
            let build =
                |side| if section == "values" { crd(&group(pairs.len()), side) } else { patched(pairs.len(), side) };
            pairs.push((build(&row[0]), build(&row[1])));
            let labels = row[2].as_array().unwrap().iter().map(|label| label.as_str().unwrap());
            let in_full =
                |label: &str| if label.contains(' ') { label.into() } else { format!("{label} {usual_path}") };
            expected.push(labels.map(in_full).collect());
        }
    }
    (pairs, expected)
}

fn random_pairs(seed: u64, count: usize) -> Vec<Pair> {
    let mut rng = Rng::with_seed(seed);
    let pair = |index| <[Value; 2]>::from(random_pair(&mut rng)).map(|value| crd(&group(index), &value)).into();
    (0..count).map(pair).collect()
}

fn label(change: &Value) -> String {
    format!("{} {}", change["rule"].as_str().unwrap(), change["path"].as_str().unwrap_or("-"))
}

/// Records old.json in snapshots/. `accept` takes only valid CRDs, but a unified diff against a snapshot spells out any.
fn record(sandbox: &Sandbox) {
    sandbox.write("other.snapshot", "crdforge snapshot 1\ncrd other\n");
    let diff = sandbox.run(&["diff", "other.snapshot", "old.json", "--format", "unified"]).expect(1).stdout;
    for file in diff.split("--- /dev/null\n+++ new/").skip(1) {
        let text: String = file.split_inclusive('\n').skip(2).map_while(|line| line.strip_prefix('+')).collect();
        sandbox.write(&format!("snapshots/{}.snapshot", file.lines().next().unwrap()), text);
    }
}

#[test]
fn the_corpus_gets_its_verdicts_and_paths() {
    let (pairs, table) = corpus();
    assert_eq!(table.len(), std::fs::read_dir(CORPUS).unwrap().flatten().filter(|entry| entry.path().is_dir()).count());
    let mut wrong = String::new();
    for (found, row) in compare(&Sandbox::new(), &pairs).into_iter().zip(table) {
        let [name, verdict, path, evidence] = &row[..] else { panic!("{row:?}") };
        let worst = found.first().map_or("none", |worst| worst["severity"].as_str().unwrap());
        let is_the_change =
            |change: &&Value| change["severity"] == **verdict && (path == "-" || change["path"] == **path);
        let named: Vec<&Value> = found.iter().filter(is_the_change).collect();
        let needs_witness = ["rejected", "pruned", "defaulted", "second-applier-refused"].contains(&evidence.as_str());
        let is_shown = named.iter().any(|change| change["certainty"] == "shown" && change["witness"].is_object());
        if worst != verdict || (path != "-" && named.is_empty()) || (needs_witness && !is_shown) {
            wrong += &format!("{name}: {}\n", Value::from(found));
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn each_labelled_pair_has_exactly_its_changes() {
    let (pairs, expected) = rule_cases();
    let rows = labelled("values").into_iter().chain(labelled("documents"));
    let mut wrong = String::new();
    for ((found, mut expected), row) in compare(&Sandbox::new(), &pairs).into_iter().zip(expected).zip(rows) {
        let mut found: Vec<String> = found.iter().map(label).collect();
        found.sort();
        expected.sort();
        if found != expected {
            wrong += &format!("{row}\n  got {found:?}\n");
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn each_labelled_cel_change_is_proved_harmless_or_shown_to_break() {
    let mut wrong = String::new();
    for (section, expected) in [("harmless", &[][..]), ("breaking", &["cel-rule-tightened shown"])] {
        let (pairs, rows) = cel_pairs(section);
        for (found, row) in compare(&Sandbox::new(), &pairs).iter().zip(rows) {
            let breaking = found.iter().filter(|change| change["severity"] == "breaking");
            let verdict = |change: &Value| ["rule", "certainty"].map(|key| change[key].as_str().unwrap()).join(" ");
            let verdicts: Vec<String> = breaking.map(verdict).collect();
            if verdicts != expected {
                wrong += &format!("{row}\n  is {section}, but got {verdicts:?}\n");
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn every_rule_has_a_case() {
    let found = compare(&Sandbox::new(), &[corpus().0, rule_cases().0].concat());
    let mut tested: BTreeSet<String> = found.iter().flatten().map(|it| it["rule"].as_str().unwrap().into()).collect();
    // These need a whole CRD to come or go, a mask, or a large size.
    let scripts = concat!(
        include_str!("../cases/diff/sides.txt"),
        include_str!("../cases/diff/snapshot-format.txt"),
        include_str!("../cases/diff/caution.txt")
    );
    let checks = scripts.lines().filter(|line| line.starts_with("stdout "));
    tested.extend(checks.filter_map(|line| Some(line.rsplit_once('[')?.1.split_once(']')?.0.to_owned())));
    let manual = include_str!("../../docs/diff-rules.md")
        .lines()
        .skip_while(|line| !line.starts_with("<!-- The rest is generated"));
    let rules: Vec<&str> = manual.filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    let untested: Vec<_> = rules.iter().filter(|rule| !tested.contains(**rule)).collect();
    assert!(!rules.is_empty() && untested.is_empty(), "{untested:?}");
}

#[test]
fn a_snapshot_gives_the_same_changes_as_its_manifest() {
    // A snapshot records no annotations, so nothing tells whether the server took the CRD that it is of.
    let needs_annotations = |change: &Value| change["rule"] == "approval-removed" || change["rule"] == "crd-refused";
    let is_recorded = |change: &&Value| change["severity"] != "cosmetic" && !needs_annotations(change);
    let recorded = |changes: &[Value]| changes.iter().filter(is_recorded).map(label).collect::<Vec<_>>();
    for pairs in [corpus().0, rule_cases().0, random_pairs(1, 300)] {
        let sandbox = Sandbox::new();
        let expected = compare(&sandbox, &pairs);
        record(&sandbox);
        let mut found = changes(&sandbox, "snapshots", "new.json");
        for ((old, _), expected) in pairs.iter().zip(expected) {
            let found = found.remove(old["metadata"]["name"].as_str().unwrap()).unwrap_or_default();
            assert_eq!(recorded(&found), recorded(&expected), "{old}");
        }
        for format in ["text", "unified"] {
            let run = sandbox.run(&["diff", "snapshots", "old.json", "--format", format, "--fail-on", "any"]).expect(0);
            assert_eq!(run.stdout, if format == "text" { "no changes\n" } else { "" });
        }
    }
}

#[test]
fn a_snapshot_reads_the_same_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let name = "snapshots/widgets.g0.example.com.snapshot";
    let value =
        json!({ "type": "object", "properties": { "é \"x\" \\": { "type": "string", "default": "a b\n\"é" } } });
    compare(&sandbox, &[(crd(&group(0), &value), crd(&group(0), &value))]);
    record(&sandbox);
    let text = sandbox.read(name);
    let utf16 = |unit: fn(u16) -> [u8; 2]| format!("\u{FEFF}{text}").encode_utf16().flat_map(unit).collect::<Vec<u8>>();
    let texts =
        [format!("\u{FEFF}{text}"), text.replace('\n', "\r\n"), text.replacen('\n', "\r\n", 2), text.trim().into()];
    for saved in texts.map(String::into_bytes).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]) {
        sandbox.write(name, saved);
        sandbox.run(&["diff", "snapshots", "old.json", "--fail-on", "any"]).expect(0);
    }
}

#[test]
fn a_crd_against_itself_has_no_changes() {
    fn reversed(value: &Value) -> Value {
        match value {
            Value::Object(map) => map.iter().rev().map(|(key, item)| (key.clone(), reversed(item))).collect(),
            Value::Array(list) => list.iter().rev().map(reversed).collect(),
            _ => value.clone(),
        }
    }
    for pairs in [corpus().0, rule_cases().0, random_pairs(2, 300)] {
        let same: Vec<Pair> = pairs.iter().map(|(_, new)| (new.clone(), reversed(new))).collect();
        assert_eq!(compare(&Sandbox::new(), &same).concat(), Vec::<Value>::new());
    }
}

#[test]
fn the_json_patch_turns_old_into_new() {
    let check = |old: &[Value], new: &[Value], document: fn(&[Value]) -> Value| {
        let sandbox = Sandbox::new();
        sandbox.write("old.json", Value::from(old).to_string());
        sandbox.write("new.json", Value::from(new).to_string());
        let run = sandbox.run(&["diff", "old.json", "new.json", "--format", "json-patch", "--fail-on", "never"]);
        let mut patched = document(old);
        json_patch::patch(&mut patched, &serde_json::from_str::<json_patch::Patch>(&run.expect(0).stdout).unwrap())
            .unwrap();
        assert_eq!(patched, document(new));
    };
    for (old, new) in [corpus().0, random_pairs(3, 30)].concat() {
        check(&[old], &[new], |crds| crds[0].clone());
    }
    let (old, new): (Vec<Value>, Vec<Value>) = random_pairs(4, 300).into_iter().unzip();
    let by_name =
        |crds: &[Value]| crds.iter().map(|it| (it["metadata"]["name"].as_str().unwrap(), it.clone())).collect();
    check(&old[1..], &new[..299], by_name);
}

#[test]
fn a_unified_diff_of_long_files_turns_old_into_new() {
    let mut rng = Rng::with_seed(5);
    let listing = |values: &[u32]| crd("example.com", &json!({ "type": "integer", "enum": values })).to_string();
    let old: Vec<u32> = (0..50_000).collect();
    let new: Vec<u32> =
        old.iter().map(|value| if rng.usize(0..2_000) == 0 { value + 50_000 } else { *value }).collect();
    let new = [&new[..19_000], &new[23_000..]].concat();
    let sandbox = Sandbox::new();
    sandbox.write("old.json", listing(&old));
    sandbox.write("new.json", listing(&new));
    let diff = sandbox.run(&["diff", "old.json", "new.json", "--format", "unified"]).expect(1).stdout;
    let marked = |sign: char| -> BTreeSet<u32> {
        diff.lines().filter_map(|line| line.strip_prefix(sign)?.trim().strip_prefix("- ")?.parse().ok()).collect()
    };
    let (old, new) = (BTreeSet::from_iter(old), BTreeSet::from_iter(new));
    assert_eq!((marked('-'), marked('+')), (&old - &new, &new - &old));
}

#[test]
fn users_text_stays_text_in_every_format() {
    let pieces = [
        "\u{1b}[31m",
        "\u{9b}2J",
        "\u{202e}",
        "\r",
        "\n::error::x\n",
        "::warning::x",
        "##[error]x",
        "`",
        "``",
        "\n# x\n",
        "<img src=x>",
        "</details>",
        "[x](http://x)",
        "@team",
        "|",
        "%0A",
        "\\",
        "*",
    ];
    let mut rng = Rng::with_seed(6);
    let mut text = || (0..3).map(|_| rng.choice(pieces).unwrap()).collect::<String>();
    let mut pairs = Vec::new();
    for index in 0..40 {
        let (name, version, field) = (format!("{}{index}", text()), text(), text());
        let mut side = || {
            let value = json!({
                "type": "object", "description": text(), text(): 1, "x-kubernetes-validations": [{ "rule": text() }],
                "properties": { text(): {}, &field: { "default": text(), "pattern": text(), "enum": [text()] } },
            });
            let mut document = crd("example.com", &value);
            document["metadata"] = json!({ "name": name, "labels": { text(): "x" } });
            document["spec"]["versions"][0]["name"] = version.as_str().into();
            document["spec"]["names"]["shortNames"] = json!([text()]);
            document
        };
        pairs.push((side(), side()));
    }
    let sandbox = Sandbox::new();
    compare(&sandbox, &pairs);
    let colours = regex::Regex::new("\u{1b}\\[[0-9]+m").unwrap();
    let ours = regex::Regex::new(r"`[^`<\n]+`|<code>[^<`*\[\\@|\n]*</code>|(?m)^</?details>.*|^## |(?m)^### ").unwrap();
    for format in ["text", "unified", "json", "json-patch", "markdown", "github"] {
        let mut command = crate::support::crdforge(&sandbox.path(""));
        command.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").args(["diff", "old.json", "new.json", "-f", format]);
        let coloured = crate::support::capture(&mut command, b"").expect(1).stdout;
        let out = sandbox.run(&["diff", "old.json", "new.json", "--format", format]).expect(1).stdout;
        assert_eq!(colours.replace_all(&coloured, ""), out);
        assert_eq!(coloured != out, matches!(format, "text" | "unified"));
        assert!(out.contains("team"), "{format} shows none of the text");
        for line in out.lines() {
            assert!(
                !line.contains(|it: char| it.is_control() || it == '\u{202e}') && !line.contains("##["),
                "{line:?}"
            );
            let is_ours = ["::error file=new.json,", "::warning file=new.json,", "::notice file=new.json,"]
                .iter()
                .any(|it| line.starts_with(it));
            assert!(if format == "github" { is_ours } else { !line.trim_start().starts_with("::") }, "{line}");
        }
        if format == "markdown" {
            let prose = ours.replace_all(&out, "");
            assert!(!prose.contains(['<', '`', '@', '[', '#', '*', '\\']), "{prose}");
        }
    }
}

#[test]
fn markdown_fits_in_a_comment() {
    let fields = |value: usize| -> Value {
        (0..3_000).map(|index| (format!("field{index}"), json!({ "default": index + value }))).collect()
    };
    let [old, new] = [0, 1].map(|value| crd("example.com", &json!({ "type": "object", "properties": fields(value) })));
    let sandbox = Sandbox::new();
    compare(&sandbox, &[(old, new)]);
    let out = sandbox.run(&["diff", "old.json", "new.json", "--format", "markdown"]).expect(1).stdout;
    assert!((30_000..65_536).contains(&out.chars().count()), "{}", out.len());
    assert!(out.contains("3000 breaking") && out.contains("more lines do not fit") && out.contains("</details>"));
}

#[test]
fn the_search_for_witnesses_in_a_very_wide_object_ends_early_and_the_rest_still_breaks() {
    const FIELDS: usize = 1200;
    let fields: serde_json::Map<String, Value> =
        (0..FIELDS).map(|index| (format!("field{index}"), json!({ "type": "string" }))).collect();
    let old = crd(&group(0), &json!({ "type": "object", "properties": fields }));
    let new = crd(&group(0), &json!({ "type": "object" }));
    let changes = compare(&Sandbox::new(), &[(old, new)]).remove(0);
    assert_eq!(changes.iter().filter(|change| change["severity"] == "breaking").count(), FIELDS);
    let shown = changes.iter().filter(|change| change["certainty"] == "shown").count();
    assert!((100..FIELDS).contains(&shown), "{shown}");
}

#[test]
fn deeply_nested_junctors_are_judged() {
    let nested = |limit: usize| (0..40).fold(json!({ "maximum": limit }), |inner, _| json!({ "anyOf": [inner] }));
    let found = compare(&Sandbox::new(), &[(crd("example.com", &nested(2)), crd("example.com", &nested(1)))]);
    assert_eq!(label(&found[0][0]), "junctor-tightened .spec.value");
}
