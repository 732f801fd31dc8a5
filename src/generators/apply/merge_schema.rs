//! internal.go, with the schema by which structured-merge-diff tells the fields that a manager owns.
//!
//! That schema keeps Go's named types apart, and of their keywords only what bears on merging. controller-gen gets there
//! through an OpenAPI v2 document, whose limits show: beside a reference, a field has only its default and map type.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use serde_json::Value;

use super::api::{Api, Settings};
use super::go_file::GoFile;
use crate::crd::schema::{Schema, Type};
use crate::text::code;
use crate::text::data::{Text, ToData};
use crate::text::limits;
use crate::text::yaml::resolve::{Plain, resolve};
use crate::text::yaml::{self, Style};
use crate::types::compat::Switch;
use crate::types::go::{ObjectMeta, Options, Types};
use crate::types::model::{Model, Node, Shape, TypeId};

const ATOMIC: &str = "__untyped_atomic_";
const DEDUCED: &str = "__untyped_deduced_";
const RAW_EXTENSION: &str = "k8s.io/apimachinery/pkg/runtime.RawExtension";

/// A type or a field, with its inlined structs merged in.
#[derive(Clone, Default)]
struct Flat {
    reference: Option<TypeId>,
    kind: Option<Type>,
    format: Option<Text>,
    default: Option<Arc<Value>>,
    keeps_unknown_fields: bool,
    map_type: Option<Text>,
    list_type: Option<Text>,
    list_keys: Vec<Text>,
    fields: BTreeMap<Text, Flat>,
    element: Option<Box<Flat>>,
}

struct Writer<'a> {
    model: &'a Model,
    keeps_traps: bool,
    out: String,
    /// The types that have been referred to, and are yet to be written.
    pending: Vec<TypeId>,
}

/// `com.example.api.v1.Widget` for `example.com/api/v1.Widget`.
pub fn schema_name(type_name: &str) -> String {
    let (host, rest) = type_name.split_once('/').unwrap_or((type_name, ""));
    let parts = host.rsplit('.').chain(rest.split('/').filter(|part| !part.is_empty()));
    parts.collect::<Vec<_>>().join(".")
}

/// From the package clause on. `apis` share the folder.
pub fn source(apis: &[&Api], settings: &Settings) -> String {
    let mut file = GoFile::new(format!("{}/internal", apis[0].base_path));
    let major = if settings.release.has(Switch::RuntimeBuilders) { 6 } else { 4 };
    for package in ["fmt", "sync", &format!("sigs.k8s.io/structured-merge-diff/v{major}/typed")] {
        file.qualified(package, "");
    }
    // A raw string cannot hold a backquote, which a default may.
    let schema = schema(apis, settings).replace('`', "` + \"`\" + `");
    file.with_body(&format!(
        r#"func Parser() *typed.Parser {{
	parserOnce.Do(func() {{
		var err error
		parser, err = typed.NewParser(schemaYAML)
		if err != nil {{
			panic(fmt.Sprintf("Failed to parse schema: %v", err))
		}}
	}})
	return parser
}}

var parserOnce sync.Once
var parser *typed.Parser
var schemaYAML = typed.YAMLObject(`{schema}`)
"#
    ))
}

fn schema(apis: &[&Api], settings: &Settings) -> String {
    let options = Options {
        release: settings.release,
        ignore_unexported_fields: true,
        allow_floats: true,
        object_meta: ObjectMeta::Whole,
        keeps_traps: settings.keeps_traps,
    };
    let mut types = Types::new(settings.program, options);
    let mut definitions = BTreeMap::new();
    let mut pending = Vec::new();
    for api in apis.iter().filter(|api| !api.schema_roots.is_empty()) {
        for root in &api.schema_roots {
            types.add(root);
        }
        for resource in &api.resources {
            // controller-gen has no schema for a resource that only `+genclient` marks, and takes it for any value.
            let name = format!("{}.{}", api.root.package.import_path, resource.name());
            if !settings.keeps_traps || types.model.types.iter().any(|known| known.name == name) {
                pending.push(types.add(resource));
            } else {
                definitions.insert(schema_name(&name), any_value(2, DEDUCED, "separable"));
            }
        }
    }

    let mut writer = Writer { model: &types.model, keeps_traps: settings.keeps_traps, out: String::new(), pending };
    while let Some(id) = writer.pending.pop() {
        let name = schema_name(&writer.model.get(id).name);
        definitions.entry(name).or_insert_with(|| {
            writer.body(&writer.definition(id, 0), 2);
            std::mem::take(&mut writer.out)
        });
    }

    let common =
        [(ATOMIC, "atomic"), (DEDUCED, "separable")].map(|(name, how)| (name.to_owned(), any_value(2, name, how)));
    let mut text = "types:\n".to_owned();
    for (name, body) in definitions.into_iter().chain(common) {
        let _ = write!(text, "- name: {name}\n{body}");
    }
    text
}

/// controller-gen writes a default as YAML 1.2 and reads it back as YAML 1.1, which takes `Off` or `y` for a boolean.
fn with_words_as_booleans(default: &Value) -> Value {
    match default {
        Value::String(word) if !["true", "false"].contains(&word.to_lowercase().as_str()) => match resolve(word) {
            Plain::Bool(truth) => truth.into(),
            _ => default.clone(),
        },
        Value::Array(items) => items.iter().map(with_words_as_booleans).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| (key.clone(), with_words_as_booleans(value))).collect()
        }
        _ => default.clone(),
    }
}

/// The lines for a value of any type, whose maps hold `element` and merge in this way.
fn any_value(indent: usize, element: &str, relationship: &str) -> String {
    let text = format!(
        "scalar: untyped\nlist:\n  elementType:\n    namedType: {ATOMIC}\n  elementRelationship: atomic\n\
         map:\n  elementType:\n    namedType: {element}\n  elementRelationship: {relationship}"
    );
    text.lines().map(|line| format!("{:indent$}{line}\n", "")).collect()
}

impl Flat {
    fn of(keywords: &Schema) -> Flat {
        Flat {
            kind: keywords.kind,
            format: keywords.format.clone(),
            default: keywords.default.clone(),
            keeps_unknown_fields: keywords.preserves_unknown_fields(),
            map_type: keywords.map_type.clone(),
            list_type: keywords.list_type.clone(),
            list_keys: keywords.list_map_keys.clone(),
            ..Flat::default()
        }
    }

    /// Takes what `other` says and this does not.
    fn fill_from(&mut self, other: Flat) {
        self.kind = self.kind.or(other.kind);
        self.format = self.format.take().or(other.format);
        self.default = self.default.take().or(other.default);
        self.keeps_unknown_fields |= other.keeps_unknown_fields;
        self.map_type = self.map_type.take().or(other.map_type);
        self.list_type = self.list_type.take().or(other.list_type);
        if self.list_keys.is_empty() {
            self.list_keys = other.list_keys;
        }
        self.element = self.element.take().or(other.element);
    }
}

impl Writer<'_> {
    /// A type that is declared as another, as in `type A B`, is a copy of that one with its own markers on top.
    fn definition(&self, id: TypeId, depth: usize) -> Flat {
        let mut flat = self.flatten(&self.model.get(id).node, depth);
        if let Some(target) = flat.reference.take()
            && depth < limits::TYPE_DEPTH.max
        {
            let mut target = self.definition(target, depth + 1);
            if flat.fields.is_empty() {
                flat.fields = std::mem::take(&mut target.fields);
            }
            (flat.kind, flat.format) = (None, None);
            flat.fill_from(target);
        }
        flat
    }

    fn flatten(&self, node: &Node, depth: usize) -> Flat {
        let mut flat = Flat::of(&node.keywords);
        let fields = match &node.shape {
            Shape::Leaf => return flat,
            Shape::Named(id) => return Flat { reference: Some(*id), ..flat },
            Shape::List(inner) | Shape::Map(inner) => {
                return Flat { element: Some(Box::new(self.flatten(inner, depth))), ..flat };
            }
            Shape::Struct(fields) => fields,
        };

        let is_untagged =
            |node: &Node| node.keywords.origin.faults.iter().any(|it| it.code == Some(code::MISSING_JSON_TAG));
        for field in fields.iter().filter(|field| !is_untagged(&field.node)) {
            if let Some(name) = &field.json_name {
                flat.fields.insert(name.clone(), self.flatten(&field.node, depth));
            }
        }
        for field in fields.iter().filter(|field| field.json_name.is_none() && depth < limits::TYPE_DEPTH.max) {
            let mut inlined = match field.node.shape {
                // controller-gen does not follow `type A B` here, and so loses the fields of `B`.
                Shape::Named(id) if self.keeps_traps => self.flatten(&self.model.get(id).node, depth + 1),
                Shape::Named(id) => self.definition(id, depth + 1),
                _ => self.flatten(&field.node, depth + 1),
            };
            for (name, theirs) in std::mem::take(&mut inlined.fields) {
                self.add_field(&mut flat, name, theirs);
            }
            flat.reference = flat.reference.xor(inlined.reference);
            flat.map_type = inlined.map_type.take().or(flat.map_type);
            flat.fill_from(inlined);
        }
        flat
    }

    /// Of two fields with one name, Go encodes the outer. controller-gen joins them, and two references cancel out.
    fn add_field(&self, flat: &mut Flat, name: Text, inner: Flat) {
        match flat.fields.get_mut(&name) {
            None => drop(flat.fields.insert(name, inner)),
            Some(outer) if self.keeps_traps => {
                outer.reference = outer.reference.xor(inner.reference);
                outer.fill_from(inner);
            }
            Some(_) => {}
        }
    }

    fn line(&mut self, indent: usize, text: std::fmt::Arguments) {
        let _ = writeln!(self.out, "{:indent$}{text}", "");
    }

    /// `key: value` as go-yaml writes it, where the key stands in the column `indent`.
    fn entry(&mut self, indent: usize, lead: &str, key: &str, value: &Value) {
        let _ = write!(self.out, "{:1$}{lead}", "", indent - lead.len());
        yaml::push_entry(&mut self.out, key, value.to_data(), indent, Style::V2);
    }

    /// The keys that say what a value is.
    fn body(&mut self, flat: &Flat, indent: usize) {
        if let Some(id) = flat.reference {
            self.pending.push(id);
            let name = &self.model.get(id).name;
            if name == RAW_EXTENSION {
                return self.line(indent, format_args!("namedType: {ATOMIC}"));
            }
            self.line(indent, format_args!("namedType: {}", schema_name(name)));
            return self.map_relationship(flat, indent);
        }
        match flat.kind {
            Some(Type::Object) | None if !flat.fields.is_empty() => self.structure(flat, indent),
            None => self.out += &any_value(indent, DEDUCED, "separable"),
            Some(Type::Object) => {
                self.line(indent, format_args!("map:"));
                self.element(flat, indent + 2);
                self.map_relationship(flat, indent + 2);
            }
            Some(Type::Array) => self.list(flat, indent),
            Some(Type::Integer | Type::Number) => self.line(indent, format_args!("scalar: numeric")),
            Some(Type::Boolean) => self.line(indent, format_args!("scalar: boolean")),
            Some(_) if matches!(flat.format.as_deref(), None | Some("" | "byte")) => {
                self.line(indent, format_args!("scalar: string"));
            }
            Some(_) => self.line(indent, format_args!("scalar: untyped")),
        }
    }

    fn structure(&mut self, flat: &Flat, indent: usize) {
        self.line(indent, format_args!("map:"));
        self.line(indent + 2, format_args!("fields:"));
        for (name, field) in &flat.fields {
            self.entry(indent + 4, "- ", "name", &name.as_str().into());
            self.line(indent + 4, format_args!("type:"));
            self.body(field, indent + 6);
            if let Some(default) = field.default.as_deref().filter(|default| !default.is_null()) {
                let default = if self.keeps_traps { with_words_as_booleans(default) } else { default.clone() };
                self.entry(indent + 4, "", "default", &default);
            }
        }
        if flat.keeps_unknown_fields {
            self.line(indent + 2, format_args!("elementType:"));
            self.line(indent + 4, format_args!("namedType: {DEDUCED}"));
        }
        self.map_relationship(flat, indent + 2);
    }

    fn list(&mut self, flat: &Flat, indent: usize) {
        self.line(indent, format_args!("list:"));
        self.element(flat, indent + 2);
        let list_type = flat.list_type.as_deref();
        let relationship = if matches!(list_type, Some("set" | "map")) { "associative" } else { "atomic" };
        self.line(indent + 2, format_args!("elementRelationship: {relationship}"));
        if list_type == Some("map") && !flat.list_keys.is_empty() {
            self.entry(indent + 2, "", "keys", &flat.list_keys.iter().map(Text::as_str).collect());
        }
    }

    fn element(&mut self, flat: &Flat, indent: usize) {
        self.line(indent, format_args!("elementType:"));
        self.body(flat.element.as_deref().unwrap_or(&Flat::default()), indent + 2);
    }

    fn map_relationship(&mut self, flat: &Flat, indent: usize) {
        match flat.map_type.as_deref() {
            Some("atomic") => self.line(indent, format_args!("elementRelationship: atomic")),
            Some(_) => self.line(indent, format_args!("elementRelationship: separable")),
            None => {}
        }
    }
}
