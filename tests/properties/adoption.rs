//! The two laws of `init`, on generated files that were edited at random: straight after it nothing changes, and from
//! then on every change of the source reaches each file or fails the check.

use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::safety::{pick, seeds, tree};
use crate::support::{Sandbox, copy};

const FILES: [&str; 3] = ["config/crd/example.com_widgets.yaml", "chart/templates/widgets.yaml", "deploy/install.yaml"];
const FIELDS: [&str; 4] = ["a", "b", "c", "d"];
const SPEC: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";

/// One field of the Go type. Each number is new when it changes, so that it can be looked for in the files.
#[derive(Clone)]
struct Field {
    name: String,
    maximum: u32,
    comment: u32,
    is_required: bool,
}

fn write_source(sandbox: &Sandbox, fields: &[Field], short_name: u32) {
    let mut text = "package v1\n\ntype Spec struct {\n".to_owned();
    for Field { name, maximum, comment, is_required } in fields {
        let tag = if *is_required { "" } else { ",omitempty" };
        text += &format!("\t// Note {comment}.\n\t// +kubebuilder:validation:Maximum={maximum}\n");
        text += &format!("\t{} int32 `json:\"{name}{tag}\"`\n", name.to_uppercase());
    }
    sandbox.write("api/v1/spec.go", text + "}\n");
    let widget = sandbox.read("_gadget.go").replace("Gadget", "Widget");
    let marked = format!("// +kubebuilder:resource:shortName=w{short_name}\ntype Widget");
    sandbox.write("api/v1/widget.go", widget.replace("type Widget", &marked));
}

/// As a script would, or as time does.
fn edit(crd: &mut Value, rng: &mut Rng) {
    let name = pick(rng, &FIELDS);
    let (pointer, patch) = match rng.u8(..11) {
        0 => (SPEC, json!({ "properties": { name: null } })),
        1 => (SPEC, json!({ "properties": { "extra": { "type": "string" } } })),
        2 => (SPEC, json!({ "properties": null, "x-kubernetes-preserve-unknown-fields": true })),
        3 => (SPEC, json!({ "required": pick(rng, &[json!(["d", "a"]), json!([name]), Value::Null]) })),
        4 => (SPEC, json!({ "properties": { name: { "type": "integer", "maximum": rng.u8(..) } } })),
        5 => (SPEC, json!({ "properties": { name: { "type": "integer", "maximum": null, "minimum": 1 } } })),
        6 => (SPEC, json!({ "properties": { name: { "type": "integer", "description": "{ Other }: words." } } })),
        7 => ("/spec/versions/0", json!({ "subresources": { "status": {} } })),
        8 => ("/spec/names", json!({ "shortNames": pick(rng, &[json!(["x"]), Value::Null]) })),
        9 => ("/metadata", json!({ "labels": { "release": "1.0" } })),
        _ => ("/metadata", json!({ "annotations": null })),
    };
    json_patch::merge(crd.pointer_mut(pointer).unwrap(), &patch);
}

fn read_crd(sandbox: &Sandbox, file: &str) -> Value {
    let text = sandbox.read(file);
    let document = text.split("---\n").find(|document| document.contains("CustomResourceDefinition")).unwrap();
    serde_yaml::from_str(&document.replace("{{- end }}", "")).unwrap()
}

/// Returns whether the change reached the files, as opposed to failing the check.
fn try_seed(seed: u64) -> bool {
    let mut rng = Rng::with_seed(seed);
    let sandbox = Sandbox::new();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/small-module"), &sandbox.path(""));
    let field =
        |name: &str, rng: &mut Rng| Field { name: name.into(), maximum: 1000, comment: 1, is_required: rng.bool() };
    let mut fields: Vec<Field> = FIELDS.iter().map(|name| field(name, &mut rng)).collect();
    write_source(&sandbox, &fields, 1);
    sandbox.run(&["crd", "paths=./api/...", "output:dir=config/crd"]).expect(0);

    let generated = read_crd(&sandbox, FILES[0]);
    let frames = [("", ""), ("{{- if .Values.crds }}\n", "{{- end }}\n"), ("apiVersion: v1\nkind: Namespace\n", "")];
    sandbox.write("chart/Chart.yaml", "name: c\n");
    for (file, (before, after)) in FILES.iter().zip(frames) {
        let mut crd = generated.clone();
        for _ in 0..rng.u8(..4) {
            edit(&mut crd, &mut rng);
        }
        crd.sort_all_objects();
        sandbox.write(file, format!("{before}---\n{}{after}", serde_yaml::to_string(&crd).unwrap()));
    }

    // Law A.
    let checked_in = FILES.map(|file| sandbox.read(file));
    let table = sandbox.run(&["init"]).expect(0).stdout;
    assert!(!table.contains("not at all"), "{table}");
    let adopted = tree(&sandbox);
    sandbox.run(&["generate", "--prune"]).expect(0);
    assert_eq!(tree(&sandbox), adopted);
    assert_eq!(FILES.map(|file| sandbox.read(file)), checked_in);
    sandbox.run(&["check", "--strict"]).expect(0);

    // Law B. `has_arrived` gets a CRD and the schema of its spec.
    let index = rng.usize(..fields.len());
    let Field { name, is_required, .. } = fields[index].clone();
    let change = rng.u8(..6);
    match change {
        0 => fields[index].maximum = 2000,
        1 => fields[index].comment = 2,
        2 => fields[index].is_required = !is_required,
        3 => drop(fields.remove(index)),
        4 => fields.push(field("e", &mut rng)),
        _ => {}
    }
    write_source(&sandbox, &fields, if change == 5 { 2 } else { 1 });
    let has_no_words = |crd: &Value| table.contains("descriptions") && !crd.to_string().contains("description");
    let has_arrived = |crd: &Value, spec: &Value| match change {
        0 => spec["properties"][&name]["maximum"] == 2000,
        1 => spec["properties"][&name]["description"] == "Note 2." || has_no_words(crd),
        2 => spec["required"].as_array().is_some_and(|all| all.contains(&json!(name))) != is_required,
        3 => spec["properties"][&name].is_null(),
        4 => spec["properties"]["e"].is_object(),
        _ => crd["spec"]["names"]["shortNames"] == json!(["w2"]),
    };
    sandbox.run(&["generate"]);
    sandbox.run(&["accept", "--allow-breaking"]);
    let check = sandbox.run(&["check"]);
    if check.code != 0 {
        assert!(check.stderr.contains("[kept-source-changed]"), "{}", check.stderr);
        return false;
    }
    for file in FILES {
        let crd = read_crd(&sandbox, file);
        assert!(has_arrived(&crd, crd.pointer(SPEC).unwrap()), "{file} lacks change {change} of {name}\n{table}");
    }
    true
}

#[test]
fn after_init_nothing_changes_and_every_change_is_seen() {
    let mut outcomes = Vec::new();
    for seed in 0..seeds(40) {
        println!("seed {seed}");
        outcomes.push(try_seed(seed));
    }
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}
