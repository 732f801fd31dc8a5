//! Shows the consequence that each lint rule claims: on the real API server, with Go's own encoder, and for what
//! starts with Kubernetes 1.36, with the newest oracle.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::apiserver::{Verdict, Write, server};
use crate::oracle;
use crate::support::{Sandbox, capture, copy};

/// A CRD whose group is named after `code`, which must be all that `lint` says of it. `version` is merged into its
/// only version.
fn trap(code: &str, spec: Value, version: Value) -> Value {
    let group = format!("{code}.example.com");
    let root = json!({ "type": "object", "properties": { "spec": spec } });
    let mut entry = json!({ "name": "v1", "served": true, "storage": true, "schema": { "openAPIV3Schema": root } });
    json_patch::merge(&mut entry, &version);
    let names = json!({ "kind": "Trap", "listKind": "TrapList", "plural": "traps", "singular": "trap" });
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": { "name": format!("traps.{group}") },
        "spec": { "group": group, "names": names, "scope": "Cluster", "versions": [entry] },
    });
    let mut codes = codes_for(&crd);
    codes.dedup();
    assert_eq!(codes, [code]);
    crd
}

fn codes_for(crd: &Value) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write("crd.json", crd.to_string());
    codes(&sandbox, &["crd.json"])
}

fn codes(sandbox: &Sandbox, paths: &[&str]) -> Vec<String> {
    let run = sandbox.run(&[&["lint", "--format=json"], paths].concat()).expect(1);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    report["findings"].as_array().unwrap().iter().map(|finding| finding["code"].as_str().unwrap().to_owned()).collect()
}

fn with_field(schema: Value) -> Value {
    json!({ "type": "object", "properties": { "field": schema } })
}

fn resource(crd: &Value, spec: Value) -> Value {
    let api_version = format!("{}/v1", crd["spec"]["group"].as_str().unwrap());
    json!({ "apiVersion": api_version, "kind": "Trap", "metadata": { "name": "a" }, "spec": spec })
}

/// As a controller would create it: an unknown field is pruned, not refused.
fn create(crd: &Value, spec: Value) -> Verdict {
    server().resource_verdicts(&[(crd, &resource(crd, spec))], "Ignore").remove(0)
}

fn kubectl(words: &[&str], input: &str) -> String {
    capture(server().kubectl().args(words), input.as_bytes()).expect(0).stdout
}

fn name(crd: &Value) -> &str {
    crd["metadata"]["name"].as_str().unwrap()
}

fn scale_of_field() -> Value {
    json!({ "subresources": { "scale": { "specReplicasPath": ".spec.field", "statusReplicasPath": ".status.size" } },
        "schema": { "openAPIV3Schema": { "properties": { "status": { "type": "object", "properties": { "size": { "type": "integer" } } } } } } })
}

/// Why Kubernetes 1.38 refuses a resource.
fn refusal_by_newest(crd: &Value, spec: Value) -> String {
    let question = json!({ "crd": crd, "writes": [{ "object": resource(crd, spec) }] });
    let answer = oracle::ask("1.38", &[question]).remove(0);
    answer["writes"][0]["refusal"].as_str().unwrap().to_owned()
}

#[test]
fn the_values_that_a_schema_is_meant_for_are_refused() {
    let integer = json!({ "type": "integer" });
    let requires_status = json!({
        "subresources": { "status": {} },
        "schema": { "openAPIV3Schema": { "required": ["status"], "properties": { "status": { "type": "object" } } } },
    });
    let nullable_enum = json!({ "type": "string", "nullable": true, "enum": ["a", null] });
    // Each row is a code, the schema of the spec, the rest of the version, the value of `field` and the refusal.
    let rows = [
        (
            "required-field-undeclared",
            json!({ "type": "object", "required": ["field"] }),
            json!({}),
            json!(1),
            "spec.field: Required value",
        ),
        ("required-status", with_field(integer), requires_status, json!(1), "status: Required value"),
        (
            "enum-of-wrong-type",
            with_field(json!({ "type": "string", "enum": [1] })),
            json!({}),
            json!("1"),
            "Unsupported value",
        ),
        (
            "pattern-matches-nothing",
            with_field(json!({ "type": "string", "pattern": "'^a$'" })),
            json!({}),
            json!("a"),
            "should match",
        ),
        ("null-refused-by-enum", with_field(nullable_enum), json!({}), json!(null), "Unsupported value"),
        (
            "contradictory-bounds",
            with_field(json!({ "type": "integer", "minimum": 2, "maximum": 1 })),
            json!({}),
            json!(2),
            "less than or equal",
        ),
        (
            "scale-of-wrong-type",
            with_field(json!({ "type": "string" })),
            scale_of_field(),
            json!("1"),
            "expected int64",
        ),
    ];
    let crds = rows.each_ref().map(|(code, spec, version, ..)| trap(code, spec.clone(), version.clone()));
    server().install(&crds);
    for (crd, (code, _, _, value, refusal)) in crds.iter().zip(rows) {
        let mut object = resource(crd, json!({ "field": value }));
        object["status"] = json!({});
        let verdict = server().resource_verdicts(&[(crd, &object)], "Ignore").remove(0);
        assert!(verdict.message.contains(refusal), "{code}: {verdict:?}");
    }

    let too_wide = with_field(json!({ "type": "integer", "format": "int32", "maximum": 4294967295u32 }));
    let refusal = refusal_by_newest(&trap("bound-outside-format", too_wide, json!({})), json!({ "field": 1 }));
    assert!(refusal.contains("int32"), "{refusal}");

    let selectable = json!({ "selectableFields": [{ "jsonPath": ".spec.other" }] });
    let crd = trap("selectable-without-field", with_field(json!({ "type": "string" })), selectable);
    assert!(server().crd_verdicts(&[crd])[0].message.contains("selectableFields"));
}

#[test]
fn rules_forget_that_a_field_is_optional() {
    let mut unguarded = with_field(json!({ "type": "integer" }));
    unguarded["x-kubernetes-validations"] = json!([{ "rule": "self.field != 3" }]);
    let unguarded = trap("rule-reads-optional-field", unguarded, json!({}));
    server().install(std::slice::from_ref(&unguarded));
    assert!(create(&unguarded, json!({})).message.contains("no such key: field"));

    let immutable =
        with_field(json!({ "type": "integer", "x-kubernetes-validations": [{ "rule": "self == oldSelf" }] }));
    let immutable = trap("immutable-but-removable", immutable, json!({}));
    let (one, none, two) = (json!({ "field": 1 }), json!({}), json!({ "field": 2 }));
    assert_eq!(updates(&immutable, &[[&one, &two], [&one, &none], [&none, &two]]), [false, true, true]);
}

/// Whether the server takes each second spec in place of the first.
fn updates(crd: &Value, pairs: &[[&Value; 2]]) -> Vec<bool> {
    let mut writes = Vec::new();
    for (index, specs) in pairs.iter().enumerate() {
        let [stored, object] = specs.map(|spec| {
            let mut object = resource(crd, spec.clone());
            object["metadata"]["name"] = format!("update{index}").into();
            object
        });
        writes.push(Write { crd: 0, stored: Some(stored), object });
    }
    server().update_verdicts(std::slice::from_ref(crd), &writes).iter().map(|verdict| verdict.accepted).collect()
}

/// The server ties a permission and a webhook to a group and a plural, letter for letter.
#[test]
fn a_marker_that_just_misses_has_no_effect() {
    let mut crd = trap("required-field-undeclared", json!({ "type": "object", "required": ["field"] }), json!({}));
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = json!({ "type": "object" });
    crd["spec"]["group"] = "near-miss.example.com".into();
    crd["metadata"]["name"] = "traps.near-miss.example.com".into();
    server().install(std::slice::from_ref(&crd));

    for (name, is_hit) in [("trap", false), ("traps", true)] {
        let rule = json!({ "apiGroups": [crd["spec"]["group"]], "resources": [name], "verbs": ["get"] });
        let role = json!({ "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": { "name": name }, "rules": [rule] });
        kubectl(&["create", "-f", "-"], &role.to_string());
        kubectl(&["create", "clusterrolebinding", name, "--clusterrole", name, "--user", name], "");

        // The service does not exist, so a webhook that is called refuses the resource.
        let rule = json!({ "apiGroups": [crd["spec"]["group"]], "apiVersions": ["v1"], "resources": [name], "operations": ["CREATE"] });
        let hook = json!({
            "name": "a.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None", "rules": [rule],
            "clientConfig": { "service": { "name": "absent", "namespace": "default" } },
        });
        let hooks = json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
            "metadata": { "name": name }, "webhooks": [hook],
        });
        kubectl(&["create", "-f", "-"], &hooks.to_string());

        // The server takes a moment to notice either.
        let is_in_effect = || {
            let may_get =
                capture(server().kubectl().args(["auth", "can-i", "get", self::name(&crd), "--as", name]), b"").code
                    == 0;
            [may_get, create(&crd, json!({})).message.contains("failed calling webhook")]
        };
        let mut effects = is_in_effect();
        for _ in 0..if is_hit { 100 } else { 10 } {
            if effects == [true; 2] {
                break;
            }
            std::thread::sleep(std::time::Duration::from_millis(100));
            effects = is_in_effect();
        }
        assert_eq!(effects, [is_hit; 2], "{name}");
    }
}

/// Each path of a printer column, and whether it shows anything of the resource below.
const COLUMN_PATHS: [(&str, bool); 17] = [
    (".spec.name", true),
    (".spec.nam", false),
    (".spec['name']", true),
    (".spec.name.more", false),
    (".spec.name[?(@ == \"1\")]", false),
    (".spec.items[0].type", true),
    (".spec.items[*].type", true),
    (".spec.items[-1:].type", true),
    (".spec.items.type", false),
    (".spec.items[?(@.type==\"Ready\")].type", true),
    (".spec.items[?(@.kind==\"Ready\")].type", false),
    (".spec.map.key", true),
    (".spec.map[*]", false),
    (".metadata.labels.example\\.com/key", true),
    (".metadata.labels.example.com/key", false),
    (".metadata.creationTimestamp", true),
    (".metadata.CreationTimestamp", false),
];

#[test]
fn a_column_is_reported_if_and_only_if_it_stays_empty() {
    let string = json!({ "type": "string" });
    let spec = json!({ "type": "object", "properties": {
        "name": string,
        "items": { "type": "array", "items": { "type": "object", "properties": { "type": string } } },
        "map": { "type": "object", "additionalProperties": string },
    } });
    let column = |path: &str, kind: &str| json!({ "name": "Column", "type": kind, "jsonPath": path });
    let columns = COLUMN_PATHS.map(|(path, _)| column(path, "string"));
    let dead = trap("column-without-field", spec.clone(), json!({ "additionalPrinterColumns": columns }));
    let mistyped = ["integer", "number", "boolean"].map(|kind| column(".spec.name", kind));
    let mistyped = trap("column-of-wrong-type", spec, json!({ "additionalPrinterColumns": mistyped }));
    server().install(&[dead.clone(), mistyped.clone()]);

    // Whether each column has a value, in the table that kubectl asks for.
    let shown = |crd: &Value| -> Vec<bool> {
        let mut object = resource(crd, json!({ "name": "1", "items": [{ "type": "Ready" }], "map": { "key": "a" } }));
        object["metadata"]["labels"] = json!({ "example.com/key": "a" });
        kubectl(&["create", "-f", "-"], &object.to_string());
        let table = kubectl(&["get", name(crd)], "");
        let (header, row) = table.split_once('\n').unwrap();
        header
            .match_indices("COLUMN")
            .map(|(at, _)| row.get(at..=at).is_some_and(|cell| !cell.trim().is_empty()))
            .collect()
    };
    assert_eq!(shown(&dead), COLUMN_PATHS.map(|(_, is_shown)| is_shown));
    assert_eq!(shown(&mistyped), [false; 3]);

    let sandbox = Sandbox::new();
    sandbox.write("crd.json", dead.to_string());
    let report = sandbox.run(&["lint", "crd.json"]).expect(1).stderr;
    for (path, is_shown) in COLUMN_PATHS {
        assert_eq!(report.contains(&format!("reads {path}, ")), !is_shown, "{path}");
    }
}

#[test]
fn scaling_stores_nothing_and_shows_nothing() {
    let scale = json!({
        "specReplicasPath": ".spec.replicas",
        "statusReplicasPath": ".status.replicas",
        "labelSelectorPath": ".status.selector",
    });
    let spec = with_field(json!({ "type": "integer" }));
    let crd = trap("scale-without-field", spec, json!({ "subresources": { "scale": scale } }));
    server().install(std::slice::from_ref(&crd));
    let mut object = resource(&crd, json!({ "field": 1 }));
    object["status"] = json!({ "replicas": 2, "selector": "a=b" });
    kubectl(&["create", "--validate=false", "-f", "-"], &object.to_string());
    assert!(kubectl(&["scale", name(&crd), "a", "--replicas=3"], "").contains("scaled"));
    assert_eq!(kubectl(&["get", name(&crd), "a", "-o=jsonpath={.spec}"], ""), r#"{"field":1}"#);

    // The server shows a scale only if the spec has its replicas.
    let mut crd = crd;
    crd["metadata"]["name"] = "traps.status.example.com".into();
    crd["spec"]["group"] = "status.example.com".into();
    crd["spec"]["versions"][0]["subresources"]["scale"]["specReplicasPath"] = ".spec.field".into();
    server().install(std::slice::from_ref(&crd));
    object["apiVersion"] = "status.example.com/v1".into();
    kubectl(&["create", "--validate=false", "-f", "-"], &object.to_string());
    let shown = kubectl(&["get", name(&crd), "a", "--subresource=scale", "-o=jsonpath={.status}"], "");
    assert_eq!(shown, r#"{"replicas":0}"#);
}

/// How many values of `sent` the server's copy lacks.
fn count_dropped(sent: &Value, stored: &Value) -> usize {
    match sent {
        Value::Object(map) => {
            map.iter().map(|(key, value)| stored.get(key).map_or(1, |kept| count_dropped(value, kept))).sum()
        }
        Value::Array(items) => items.iter().enumerate().map(|(at, item)| count_dropped(item, &stored[at])).sum(),
        _ => 0,
    }
}

#[test]
fn an_empty_value_is_reported_if_and_only_if_it_is_dropped() {
    let every_empty_keyword = json!({
        "type": "object", "description": "", "title": "", "format": "", "pattern": "", "nullable": false,
        "uniqueItems": false, "exclusiveMinimum": false, "exclusiveMaximum": false, "enum": [], "required": [],
        "properties": {}, "allOf": [], "anyOf": [], "oneOf": [], "default": {}, "example": "", "minProperties": 0,
        "additionalProperties": false, "x-kubernetes-embedded-resource": false, "x-kubernetes-int-or-string": false,
        "x-kubernetes-list-map-keys": [], "x-kubernetes-validations": [],
    });
    let column =
        json!({ "name": "A", "type": "string", "jsonPath": ".spec", "priority": 0, "description": "", "format": "" });
    let version = json!({ "deprecated": false, "selectableFields": [], "subresources": {}, "additionalPrinterColumns": [column] });
    let mut crd = trap("dropped-on-install", with_field(every_empty_keyword), version);
    let schema = json!({ "openAPIV3Schema": { "type": "object" } });
    let unserved =
        json!({ "name": "v2", "served": false, "storage": false, "schema": schema, "additionalPrinterColumns": [] });
    crd["spec"]["versions"].as_array_mut().unwrap().push(unserved);
    let around = json!({
        "metadata": { "labels": {}, "annotations": {} },
        "spec": { "preserveUnknownFields": false, "names": { "shortNames": [], "categories": [] } },
    });
    json_patch::merge(&mut crd, &around);

    let verdict = server().crd_verdicts(std::slice::from_ref(&crd)).remove(0);
    assert!(verdict.accepted, "{}", verdict.message);
    assert_eq!(codes_for(&crd).len(), count_dropped(&crd, &verdict.object), "{}", verdict.object);
}

#[test]
fn go_and_the_schema_disagree() {
    let sandbox = Sandbox::new();
    for fixture in ["go-module", "go-traps"] {
        copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(fixture), &sandbox.path(""));
    }
    sandbox.run(&["generate"]).expect(0);
    let crd: Value = serde_yaml::from_str(&sandbox.read("crds/traps.example.com_traps.yaml")).unwrap();
    server().install(std::slice::from_ref(&crd));

    // Each row is a code, a spec that a Go client holds, and what the server stores when the client writes it.
    let refused = Value::Null;
    let rows = [
        ("raw-message-as-base64", json!({ "raw": { "a": 1 } }), refused.clone()),
        ("number-as-string", json!({ "number": 1 }), refused.clone()),
        ("bytes-as-list", json!({ "bytes": [1, 2] }), refused.clone()),
        ("quoted-by-go", json!({ "quoted": "1" }), refused),
        ("not-inlined-by-go", json!({ "Limits": { "burst": 1 }, "burst": 1 }), json!({ "enabled": true })),
        ("private-field-in-schema", json!({ "secret": "a" }), json!({ "enabled": true })),
        ("default-beats-zero", json!({ "enabled": false }), json!({ "enabled": true })),
        ("enum-discarded", json!({ "colour": "Green" }), json!({ "colour": "Green", "enabled": true })),
        ("marker-near-miss", json!({ "count": 4 }), json!({ "count": 4, "enabled": true })),
        ("json-name-twice", json!({ "net": true }), json!({ "enabled": true })),
        ("constant-outside-enum", json!({ "shade": "Blue" }), Value::Null),
        // This server is older than 1.36.
        ("uint32-as-int32", json!({ "wide": u32::MAX }), json!({ "wide": u32::MAX, "enabled": true })),
    ];
    let held = Value::from_iter(rows.iter().map(|(_, spec, _)| spec.clone()));
    let mut go = Command::new("go");
    let written = capture(go.args(["run", "./encode"]).current_dir(sandbox.path("")), held.to_string().as_bytes());
    let written: Vec<Value> = serde_json::from_str(&written.expect(0).stdout).unwrap();
    let found = codes(&sandbox, &[]);
    for ((code, _, stored), spec) in rows.iter().zip(written) {
        assert!(found.iter().any(|found| found == code), "{code}");
        let verdict = create(&crd, spec);
        assert_eq!(verdict.object["spec"], *stored, "{code}: {}", verdict.message);
        assert!(
            verdict.accepted
                || verdict.message.contains("must be of type")
                || verdict.message.contains("Unsupported value"),
            "{code}: {}",
            verdict.message
        );
    }
    let through_go = |spec: &Value| {
        capture(
            Command::new("go").args(["run", "./encode"]).current_dir(sandbox.path("")),
            json!([spec]).to_string().as_bytes(),
        )
    };
    let days = json!({ "every": "2d" });
    assert!(found.iter().any(|code| code == "duration-unchecked") && create(&crd, days.clone()).accepted);
    assert!(through_go(&days).expect(1).stderr.contains("unknown unit"));
    let zero = json!({ "fixed": { "burst": 0 } });
    let rewritten: Vec<Value> = serde_json::from_str(&through_go(&zero).expect(0).stdout).unwrap();
    assert!(found.iter().any(|code| code == "immutable-over-omitempty"));
    assert_eq!(updates(&crd, &[[&zero, &zero], [&zero, &rewritten[0]]]), [true, false]);

    let refusal = refusal_by_newest(&crd, json!({ "wide": u32::MAX }));
    assert!(refusal.contains("int32"), "{refusal}");
}
