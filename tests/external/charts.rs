//! Copies in random charts, as real Helm renders them under every setting of their switches.

use std::process::Command;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::project::documents;
use crate::support::{Sandbox, capture};

const SWITCHES: [&str; 3] = ["crds", "keep", "widgets"];
const SPEC: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";
const AWKWARD: [&str; 5] = ["{{ .Name }}", "a <no value> b", "{{- end }}\n\"}}\" `x`", "it's: {{{", "plain"];

fn crd(kind: &str) -> Value {
    let widget = include_str!("../fixtures/two-kinds/.spare/widget.yaml");
    let mut crd = documents(&widget.replace("Widget", kind).replace("widget", &kind.to_lowercase())).remove(0);
    crd["metadata"]["annotations"] = json!({ "first": "a" });
    crd
}

/// A copy of the CRD with some of the directives that charts have. Returns the switch that wraps it too.
fn template(crd: &Value, rng: &mut Rng) -> (String, Option<&'static str>) {
    let mut text = serde_yaml::to_string(crd).unwrap();
    let additions = [
        (
            "    first: a\n",
            "    first: a\n    {{- if .Values.keep }}\n    helm.sh/resource-policy: keep\n    {{- end }}\n",
        ),
        ("  annotations:\n", "  annotations:\n    {{- with .Values.keep }}\n    kept: 'yes'\n    {{- end }}\n"),
        (
            "  annotations:\n",
            "  {{- if .Values.keep }}\n  labels:\n    app: {{ .Chart.Name }}\n  {{- end }}\n  annotations:\n",
        ),
        (
            "  scope: Namespaced\n",
            "  scope: Namespaced\n  {{- if .Values.keep }}\n  conversion:\n    strategy: None\n  {{- end }}\n",
        ),
    ];
    for (line, longer) in additions {
        if rng.u8(..3) == 0 {
            text = text.replacen(line, longer, 1);
        }
    }
    let own = (crd["spec"]["names"]["kind"] == "Widget").then_some("widgets");
    let switch = rng.choice([None, Some("crds"), own]).unwrap();
    match switch {
        Some(switch) => (format!("{{{{- if .Values.{switch} }}}}\n{text}{{{{- end }}}}\n"), Some(switch)),
        None => (text, None),
    }
}

fn change(crds: &mut Vec<Value>, rng: &mut Rng) {
    let text = rng.choice(AWKWARD).unwrap();
    let (pointer, patch) = match rng.u8(..7) {
        0 => ("/metadata", json!({ "annotations": { rng.choice(["a", "z"]).unwrap(): text } })),
        1 => ("/metadata", json!({ "labels": { "tier": "a" } })),
        2 => ("/spec", json!({ "names": { "categories": ["x"] }, "preserveUnknownFields": false })),
        3 => (SPEC, json!({ "properties": { "zone": { "type": "string", "default": text } } })),
        4 => (SPEC, json!({ "description": text, "properties": { "size": null } })),
        5 => (SPEC, json!({ "properties": { "text": { "enum": [text, "b"] } } })),
        _ => {
            let new = crd(rng.choice(["Apple", "Mango", "Zebra"]).unwrap());
            return crds
                .extend(crds.iter().all(|old| old["metadata"]["name"] != new["metadata"]["name"]).then_some(new));
        }
    };
    let index = rng.usize(..crds.len());
    json_patch::merge(crds[index].pointer_mut(pointer).unwrap(), &patch);
}

/// Returns whether the chart was edited, as opposed to being left to the user.
fn try_seed(seed: u64) -> bool {
    let mut rng = Rng::with_seed(seed);
    let sandbox = Sandbox::new();
    let mut crds = vec![crd("Gadget"), crd("Widget")];
    let (texts, switches): (Vec<String>, Vec<Option<&str>>) = crds.iter().map(|crd| template(crd, &mut rng)).unzip();
    let files = match rng.bool() {
        true => vec![("chart/templates/all.yaml", texts.join("---\n"))],
        false => ["chart/templates/gadgets.yaml", "chart/templates/widgets.yaml"].into_iter().zip(texts).collect(),
    };
    for (path, text) in &files {
        sandbox.write(path, text);
    }
    sandbox.write("chart/Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\n");
    sandbox.write(
        "crdforge.yaml",
        "lint: false\ntargets: {source: {crds: source.json}, outputs: {copy: chart/templates}}\n",
    );

    for _ in 0..rng.u8(1..4) {
        change(&mut crds, &mut rng);
    }
    sandbox.write("source.json", json!({ "apiVersion": "v1", "kind": "List", "items": crds }).to_string());
    let run = sandbox.run(&["generate"]);
    if run.code != 0 {
        assert!(run.stderr.contains("[edit-by-hand]"), "{}", run.stderr);
        assert!(files.iter().all(|(path, text)| sandbox.read(path) == *text));
        return false;
    }
    sandbox.run(&["check"]).expect(0);

    for setting in 0..1 << SWITCHES.len() {
        let is_on = |switch: &str| setting & 1 << SWITCHES.iter().position(|other| *other == switch).unwrap() != 0;
        let values = SWITCHES.map(|switch| format!("{switch}={}", is_on(switch))).join(",");
        let mut helm = Command::new("helm");
        helm.current_dir(sandbox.path("")).args(["template", "chart", "--set", &values]);
        let rendered = documents(&capture(&mut helm, b"").expect(0).stdout);
        for (index, source) in crds.iter().enumerate() {
            // A new kind has only the switch that all its siblings have.
            let switch = switches.get(index).copied().unwrap_or(switches[0].filter(|_| switches[0] == switches[1]));
            let copy = rendered.iter().find(|copy| copy["metadata"]["name"] == source["metadata"]["name"]);
            assert_eq!(copy.is_some(), switch.is_none_or(is_on), "{} with {values}", source["metadata"]["name"]);
            let Some(copy) = copy else { continue };
            let mut with_source = copy.clone();
            json_patch::merge(&mut with_source, source);
            assert_eq!(with_source, *copy, "with {values}");
        }
    }
    true
}

#[test]
fn helm_renders_every_edited_chart_as_its_source_under_every_setting() {
    let count = std::env::var("CRDFORGE_SAFETY_SEEDS").map_or(60, |count| count.parse().unwrap());
    let mut edited = 0;
    for seed in 0..count {
        println!("seed {seed}");
        edited += u64::from(try_seed(seed));
    }
    println!("{edited} of {count} charts were edited");
    assert!(2 * edited > count);
}
