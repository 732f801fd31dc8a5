//! Reading YAML as kubectl does, writing it so that it reads back, and splicing it.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::Sandbox;

const HEAD: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com # A comment.
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced

  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
";
const PROPERTIES: &str = "/spec/versions/0/schema/openAPIV3Schema/properties";
const FREE: &str = "x-kubernetes-preserve-unknown-fields";

fn indented(text: &str, width: usize) -> String {
    text.lines().map(|line| if line.is_empty() { "\n".to_owned() } else { format!("{:width$}{line}\n", "") }).collect()
}

/// A CRD with the one property `value`.
fn crd(body: &str) -> String {
    format!("{HEAD}          value:\n{}", indented(body, 12))
}

/// As an independent parser reads it, once its last line has the line end that kubectl gives it.
fn data(text: &str) -> Value {
    let text = &format!("{}\n", text.strip_suffix('\n').unwrap_or(text));
    let mut value: serde_yaml::Value = serde_yaml::from_str(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    value.apply_merge().unwrap();
    serde_json::to_value(value).unwrap()
}

fn json_crd(property: Value) -> String {
    let mut document = data(&crd("type: string"));
    document.pointer_mut(PROPERTIES).unwrap()["value"] = property;
    format!("{document:#}")
}

fn patched(text: &str, overrides: &Value) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("crd.yaml", text);
    sandbox.write("config.json", overrides.to_string());
    sandbox.run(&["patch", "crd.yaml", "--config", "config.json", "--in-place"]).expect(0);
    sandbox.read("crd.yaml")
}

fn saved_as(way: &str) -> Vec<u8> {
    let text = crd("type: string\ndescription: |\n  é\n  b");
    let json = json_crd(json!({ "description": "é\nb\n", "type": "string" }));
    let (marked, windows) = (format!("\u{FEFF}{text}"), text.replace('\n', "\r\n"));
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let latin = || text.chars().map(|character| character as u8);
    match way {
        "UTF-8, LF" => text.into(),
        "UTF-8 with BOM" => marked.into(),
        "CRLF" => windows.into(),
        "CR only" => text.replace('\n', "\r").into(),
        "UTF-16LE with BOM" => utf16(&marked, u16::to_le_bytes),
        "UTF-16BE with BOM" => utf16(&marked, u16::to_be_bytes),
        "UTF-16LE with BOM, CRLF" => utf16(&format!("\u{FEFF}{windows}"), u16::to_le_bytes),
        "UTF-16LE without BOM" => utf16(&text, u16::to_le_bytes),
        "UTF-32LE with BOM" => marked.chars().flat_map(|character| u32::from(character).to_le_bytes()).collect(),
        "Latin-1" => latin().collect(),
        "Latin-1 after a UTF-8 BOM" => "\u{FEFF}".bytes().chain(latin()).collect(),
        "empty and comment-only documents around the CRD" => format!("---\n---\n# a\n---\n{text}---\n# b\n").into(),
        "comment after the --- marker" => format!("--- # a\n{text}").into(),
        "%YAML 1.1 directive" => format!("%YAML 1.1\n---\n{text}").into(),
        "ends with the ... marker" => format!("{text}...\n").into(),
        "JSON with BOM" => format!("\u{FEFF}{json}").into(),
        r#"JSON with "type": "integer", "type": "string""# => {
            json.replace(r#""type": "string""#, r#""type": "integer", "type": "string""#).into()
        }
        _ => panic!("unknown way: {way}"),
    }
}

/// `diff` finds no change from what the server stored, and `validate` fails where kubectl did.
#[test]
fn each_row_of_the_table_reads_as_it_did_for_kubectl() {
    let table = include_str!("../fixtures/yaml-reading.tsv");
    for row in table.lines().filter(|line| !line.starts_with('#')).skip(1) {
        let [input, stored, ..] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        // On purpose, whole numbers keep every digit, and bytes that are not UTF-8 are an error.
        let stored = match input {
            "file: Latin-1" => "ERROR".to_owned(),
            "maximum: 9223372036854775807" => stored.replace("6000", "5807"),
            _ => stored.replace("9223372036854776000", "9223372036854775808"),
        };
        let is_typed = input.starts_with("type:") || input.starts_with("file:");
        let body = input.replace("\\n", "\n").replace("\\t", "\t")
            + &if is_typed { String::new() } else { format!("\n{FREE}: true") };
        let sandbox = Sandbox::new();
        sandbox.write("input.yaml", input.strip_prefix("file: ").map_or_else(|| crd(&body).into(), saved_as));
        if stored.starts_with("ERROR") {
            let run = sandbox.run(&["validate", "input.yaml"]);
            assert!(matches!(run.code, 1 | 2) && (run.stdout + &run.stderr).contains("input.yaml:"), "{input}");
            continue;
        }
        let mut property: Value = serde_json::from_str(&stored).unwrap();
        if !is_typed {
            property[FREE] = true.into();
        }
        sandbox.write("stored.json", json_crd(property));
        let run = sandbox.run(&["diff", "stored.json", "input.yaml", "--format", "json"]);
        assert_eq!((run.code, &data(&run.stdout)["changes"]), (0, &json!([])), "{input}\n{}", run.stderr);
    }
}

fn random_text(rng: &mut Rng) -> String {
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        " ", " ", "\n", "\n", "\t", "\r", "a", "some more words to fold", "yes", "null", "~", "0x1F", "1.5", "1:30", "2024-01-01", "-", "---",
        ":", "#", "?", "'", "\"", "\\", "|", ">", "&", "*", "!", "%", "{", "]", ",", "<<", "é", "😀", "\u{A0}", "\u{1}",
    ];
    (0..rng.choice([0, 1, 2, 3, 30]).unwrap()).map(|_| *rng.choice(PIECES).unwrap()).collect()
}

fn random_value(rng: &mut Rng, depth: usize) -> Value {
    match rng.usize(..if depth < 3 { 8 } else { 6 }) {
        0 => [json!(null), json!(true), json!(u64::MAX), json!(i64::MIN), json!(1.5e-9), json!(1e21)][rng.usize(..6)]
            .clone(),
        1..=5 => random_text(rng).into(),
        6 => (0..rng.usize(..4)).map(|_| random_value(rng, depth + 1)).collect(),
        _ => (0..rng.usize(..4)).map(|_| (format!("{}k", random_text(rng)), random_value(rng, depth + 1))).collect(),
    }
}

#[test]
fn what_is_written_reads_back_the_same() {
    let block = crd("type: string");
    let sorted = serde_yaml::to_string(&{
        let mut document = data(&block);
        document.sort_all_objects();
        document
    });
    let layouts = [sorted.unwrap(), crd("{type: string}"), json_crd(json!({ "type": "string" })), block];
    for seed in 0..16 {
        let mut rng = Rng::with_seed(seed);
        let example: Value = (0..40).map(|_| random_value(&mut rng, 0)).collect();
        let overrides = json!({ ".value": { "set": { "example": example } } });
        let written = patched(&layouts[seed as usize % layouts.len()], &overrides);
        assert_eq!(data(&written).pointer(PROPERTIES).unwrap()["value"]["example"], example, "seed {seed}\n{written}");
        assert_eq!(patched(&written, &overrides), written, "seed {seed}");
    }
}

/// Ways to write a property. The last two need the first.
const BODIES: &[&str] = &[
    " &base\n  type: string\n  maxLength: 5",
    "   # Beside.\n  # Above.\n  description: 'quoted'  # Kept.\n\n  type: string",
    "\n  type: string\n  description: |+\n    kept\n\n    # not a comment\n",
    "\n  description: >-\n    folded\n    text\n  type: string",
    "\n  type: string\n  description: |\n    last",
    " {type: string, maxLength: 5, description: \"a, b\"}",
    " {\n    maxLength: 5,\n    type: string\n  }",
    "\n  type: string\n  x-kubernetes-validations:\n  - rule: self != 'a'\n    message: a\n  # Between.\n  -   rule: self != 'b'",
    " *base",
    "\n  <<: *base\n  description: merged",
];

/// Overrides for one property, with their effect on its data.
fn random_edit(rng: &mut Rng, property: &mut Value) -> Value {
    let keywords = property.as_object_mut().unwrap();
    match rng.usize(..4) {
        0 => {
            let keyword = rng.choice(["description", "maxLength"]).unwrap();
            keywords.remove(keyword);
            json!({ "unset": keyword })
        }
        1 if keywords.contains_key("x-kubernetes-validations") => {
            keywords["x-kubernetes-validations"].as_array_mut().unwrap().remove(0);
            json!({ "dropRules": "'a'" })
        }
        _ => {
            let (keyword, value) = match rng.usize(..3) {
                0 => ("maxLength", json!(9)),
                1 => ("enum", json!(["on", "b"])),
                _ => ("description", json!(rng.choice(["new", "two\nlines\n", " blank lines\n\n"]).unwrap())),
            };
            keywords.insert(keyword.to_owned(), value.clone());
            json!({ "set": { keyword: value } })
        }
    }
}

#[test]
fn splicing_gives_the_wanted_data_and_leaves_other_lines_alone() {
    for seed in 0..120 {
        let mut rng = Rng::with_seed(seed);
        let (wide, in_list, windows, open_end) = (rng.bool(), rng.bool(), rng.bool(), rng.bool());
        let laid_out = |text: &str, width: usize| {
            let text = indented(text, width + if in_list { 2 } else { 0 });
            if windows { text.replace('\n', "\r\n") } else { text }
        };
        let bodies: Vec<usize> = (0..6).map(|at| if at == 0 { 0 } else { rng.usize(1..BODIES.len()) }).collect();
        let chunk = |(at, body): (usize, &usize)| {
            laid_out(&format!("p{at}:{}\n", BODIES[*body].replace("\n  ", if wide { "\n    " } else { "\n  " })), 10)
        };
        let chunks: Vec<String> = bodies.iter().enumerate().map(chunk).collect();
        let list_head = if in_list { "kind: List\nitems:\n- kind: Namespace\n-\n" } else { "" };
        let head = list_head.replace('\n', if windows { "\r\n" } else { "\n" }) + &laid_out(HEAD, 0);
        let mut text = head.clone() + &chunks.concat();
        if open_end {
            text.truncate(text.trim_end().len());
        }

        let mut wanted = data(&text);
        let properties = wanted.pointer_mut(&format!("{}{PROPERTIES}", if in_list { "/items/1" } else { "" })).unwrap();
        let mut overrides = json!({});
        let mut dropped = Vec::new();
        let touched: Vec<usize> = (0..6).filter(|_| rng.usize(..3) == 0).collect();
        for name in touched.iter().map(|at| format!("p{at}")) {
            if rng.usize(..4) == 0 && dropped.len() < 5 {
                properties.as_object_mut().unwrap().remove(&name);
                dropped.push(name);
            } else {
                overrides[format!(".{name}")] = random_edit(&mut rng, &mut properties[&name]);
            }
        }
        properties["p9"] = json!({ "type": "integer" });
        overrides["."] = json!({ "dropFields": dropped, "addFields": { "p9": properties["p9"] } });

        let result = patched(&text, &overrides);
        assert_eq!(data(&result), wanted, "seed {seed}: {overrides}\n{text}\n{result}");
        for comment in ["# Beside.", "# Above.", "# Kept.", "# Between."] {
            assert_eq!(result.matches(comment).count(), text.matches(comment).count(), "seed {seed}\n{text}\n{result}");
        }
        assert!(result.starts_with(&head), "seed {seed}\n{result}");
        assert!(!windows || !result.replace("\r\n", "").contains('\n'), "seed {seed}: mixed line ends");
        for at in (0..6).filter(|at| !touched.contains(at)) {
            let follows_anchor = chunks[at].contains('*') && touched.contains(&0);
            assert!(follows_anchor || result.contains(chunks[at].trim_end()), "seed {seed}: p{at}\n{text}\n{result}");
        }
    }
}
