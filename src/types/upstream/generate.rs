//! Writes catalogue.txt from Go source. It is test code, so that it is no part of the binary.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use crate::crd::schema::{Schema, Type};
use crate::types::compat::Release;
use crate::types::go::{DEFAULT_BUILD_TAG, Loader, ObjectMeta, Options, Types};
use crate::types::lower::{Conflicts, Depths, Lowerer};
use crate::types::model::{Model, Node, Shape, TypeId};

const HEADER: &str = "# Generated from k8s.io/api and k8s.io/apimachinery; see docs/contributing.md. Do not edit.\n";

/// A line, and the first and last minor version that have it.
struct Line {
    text: String,
    since: u8,
    until: u8,
}

/// `modules` has a minor version and a Go module that builds with it, oldest first.
fn catalogue(modules: &[(u8, impl AsRef<Path>)], packages: &[String]) -> String {
    let mut types: BTreeMap<String, Vec<Line>> = BTreeMap::new();
    for (minor, module) in modules {
        for (name, texts) in lines_by_type(module.as_ref(), packages) {
            merge(types.entry(name).or_default(), texts, *minor);
        }
    }
    let mut text = HEADER.to_owned();
    for lines in types.values() {
        for line in lines {
            text += &line.text;
            if line.since > modules[0].0 {
                text += &format!(" since 1.{}", line.since);
            }
            if line.until < modules[modules.len() - 1].0 {
                text += &format!(" until 1.{}", line.until);
            }
            text.push('\n');
        }
    }
    text
}

/// A line that the previous version had is extended. A new one follows the older lines of its field,
/// or else the field before it in Go.
fn merge(lines: &mut Vec<Line>, texts: Vec<String>, minor: u8) {
    let mut next = 0;
    for text in texts {
        let older = lines.iter().rposition(|line| line.text.split(' ').next() == text.split(' ').next());
        next = older.map_or(next, |index| index + 1);
        match older.map(|index| &mut lines[index]).filter(|line| line.text == text && line.until + 1 == minor) {
            Some(line) => line.until = minor,
            None => {
                lines.insert(next, Line { text, since: minor, until: minor });
                next += 1;
            }
        }
    }
}

/// Every exported type that has a schema, and the types that those need.
fn lines_by_type(module: &Path, packages: &[String]) -> BTreeMap<String, Vec<String>> {
    let mut problems = crate::text::diagnostic::Diagnostics::default();
    let program = Loader::default().load(module, packages, &[DEFAULT_BUILD_TAG.to_owned()], &mut problems);
    assert_eq!(*problems, []);
    let release = Release::OF_BUILT_IN_TYPES;
    let options = Options {
        release,
        ignore_unexported_fields: false,
        allow_floats: false,
        object_meta: ObjectMeta::Common,
        keeps_traps: false,
    };
    let mut types = Types::new(&program, options);
    for declaration in program.roots.iter().flat_map(|root| root.package.declarations()) {
        if declaration.name().starts_with(char::is_uppercase) {
            types.add(&declaration);
        }
    }
    let (model, depths) = (&types.model, Depths::default());
    let mut lowerer = Lowerer::new(Conflicts::Like(release), &depths);
    let mut by_type = BTreeMap::new();
    for id in (0..model.types.len()).map(TypeId) {
        if let Ok(schema) = lowerer.root(model, id)
            && is_sound(&schema)
        {
            by_type.insert(model.get(id).name.to_string(), lines(model, id, &schema));
        }
    }
    by_type
}

/// A marker that does not suit its field is a fault too, but leaves the field its type.
fn is_sound(schema: &Schema) -> bool {
    (schema.origin.faults.is_empty() || schema.kind.is_some()) && schema.children().all(|(_, child)| is_sound(child))
}

fn lines(model: &Model, id: TypeId, lowered: &Schema) -> Vec<String> {
    let definition = model.get(id);
    let package = definition.name.trim_end_matches(|found| found != '.');
    let spelled = |node: &Node, lowered: Option<&Schema>| {
        let (form, mut keywords) = spell(model, node, package);
        if lowered.is_some_and(has_unusable_list_type) {
            keywords.list_type = None;
            keywords.list_map_keys.clear();
        }
        // The API server refuses a transition rule below a list, where many types are embedded.
        keywords.validations.retain(|validation| !validation.rule.contains("oldSelf"));
        if keywords == Schema::default() { form } else { format!("{form} {}", keywords.to_value()) }
    };
    let mut lines = vec![format!("{} {}", definition.name, spelled(&definition.node, Some(lowered)))];
    if let Shape::Struct(fields) = &definition.node.shape {
        for field in fields {
            let json_name = field.json_name.as_deref().unwrap_or("-");
            let mark = if definition.node.keywords.required.iter().any(|name| name == json_name) { "!" } else { "" };
            let property = lowered.properties.get(json_name).map(|property| &**property);
            lines.push(format!("\t{} {json_name}{mark} {}", field.go_name, spelled(&field.node, property)));
        }
    }
    lines
}

/// Built-in resources may have list types that the API server refuses in a CRD.
fn has_unusable_list_type(list: &Schema) -> bool {
    let Some(items) = &list.items else { return false };
    let is_always_set =
        |key| items.properties.get(key).is_some_and(|found| found.default.is_some() || items.required.contains(key));
    match list.list_type.as_deref() {
        Some("map") => list.list_map_keys.is_empty() || !list.list_map_keys.iter().all(is_always_set),
        Some("set") => items.is(Type::Object) && items.map_type.as_deref() != Some("atomic"),
        _ => false,
    }
}

/// A node's type expression, and the keywords that the expression does not imply.
fn spell(model: &Model, node: &Node, package: &str) -> (String, Schema) {
    let mut keywords = Schema { description: None, ..node.keywords.clone() };
    let mut holding = |prefix: &str, element: &Node| {
        let (form, inner) = spell(model, element, package);
        keywords.items = Some(inner).filter(|inner| *inner != Schema::default()).map(Arc::new);
        format!("{prefix}{form}")
    };
    let (implied, form) = match &node.shape {
        Shape::List(items) => (Some(Type::Array), holding("[]", items)),
        Shape::Map(values) => (Some(Type::Object), holding("map[string]", values)),
        Shape::Struct(_) => {
            keywords.required.clear();
            (Some(Type::Object), "struct".to_owned())
        }
        Shape::Leaf => {
            let format = keywords.format.take().map(|format| format!(":{format}")).unwrap_or_default();
            (keywords.kind, format!("{}{format}", keywords.kind.map_or("any", Type::name)))
        }
        Shape::Named(id) => {
            let target = model.get(*id);
            if keywords.format == target.node.keywords.format {
                keywords.format = None;
            }
            (target.node.keywords.kind, target.name.strip_prefix(package).unwrap_or(&target.name).to_owned())
        }
    };
    if keywords.kind == implied {
        keywords.kind = None;
    }
    (form, keywords)
}

/// `CRDFORGE_CATALOGUE=write` renews the file, and any other value only checks it.
#[cfg(catalogue)]
#[test]
fn catalogue_is_current() {
    const GROUPS: &str = "admissionregistration/v1 apps/v1 autoscaling/v1 autoscaling/v2 batch/v1 core/v1 \
                          networking/v1 policy/v1 rbac/v1 storage/v1";
    let groups = GROUPS.split(' ').map(|group| format!("k8s.io/api/{group}"));
    let packages: Vec<String> = groups.chain(["k8s.io/apimachinery/pkg/apis/meta/v1".to_owned()]).collect();
    let module = |&(minor, patch): &(u8, u8)| {
        let folder = tempfile::tempdir().unwrap();
        let needs = ["api", "apimachinery"].map(|name| format!("k8s.io/{name}@v0.{minor}.{patch}"));
        // A Go older than the modules ask for fails after it has unpacked them, which is all that counts.
        let mut download = std::process::Command::new("go");
        download.current_dir(&folder).args(["mod", "download"]).args(&needs).status().expect("go is not on PATH");
        let text = format!("module catalogue\ngo 1.21\nrequire (\n{}\n)\n", needs.join("\n").replace('@', " "));
        std::fs::write(folder.path().join("go.mod"), text).unwrap();
        (minor, folder)
    };
    let fresh = catalogue(&crate::crd::MODULES.iter().map(module).collect::<Vec<_>>(), &packages);
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/types/upstream/catalogue.txt");
    if std::env::var("CRDFORGE_CATALOGUE").is_ok_and(|mode| mode == "write") {
        std::fs::write(&path, &fresh).unwrap();
    }
    let stored = std::fs::read_to_string(&path).unwrap();
    let changes = similar::TextDiff::from_lines(&stored, &fresh).unified_diff().to_string();
    assert!(changes.is_empty(), "{changes}\nthe catalogue is stale; run this again with CRDFORGE_CATALOGUE=write");
}

#[test]
fn versions_share_their_lines() {
    let module = |minor: u8, fields: &str| {
        let folder = tempfile::tempdir().unwrap();
        let source = format!(
            "package v1\ntype Codec interface{{}}\ntype Mode string\n// A door.\ntype Door struct {{\n{fields}\n}}\n\
             type Key struct {{\nCut int32 `json:\"cut,omitempty\"`\n}}\n"
        );
        std::fs::write(folder.path().join("go.mod"), "module example.com/v1\ngo 1.21\n").unwrap();
        std::fs::write(folder.path().join("types.go"), source).unwrap();
        (minor, folder)
    };
    let modules = [
        module(29, "Key `json:\",inline\"`\nOld bool `json:\"old\"`"),
        module(30, "Key `json:\",inline\"`\n// +default=\"open\"\nMode Mode `json:\"mode,omitempty\"`"),
        module(31, "Key `json:\",inline\"`\n// +listType=map\n// +listMapKey=cut\nKeys []Key `json:\"keys\"`"),
    ];
    let expected = "example.com/v1.Door struct\n\tKey - Key\n\tKeys keys! []Key since 1.31\n\
                    \tMode mode Mode {\"default\":\"open\"} since 1.30 until 1.30\n\tOld old! boolean until 1.29\n\
                    example.com/v1.Key struct\n\tCut cut integer:int32\nexample.com/v1.Mode string\n";
    assert_eq!(catalogue(&modules, &[".".to_owned()]), format!("{HEADER}{expected}"));
}
