//! `jsonSchema`: a CRD's versions as standard JSON Schema, for editors and kubeconform.
//!
//! The server drops nulls and fills in defaults before it validates, and a JSON Schema sees the resource as it is
//! written. So the export allows for both, and takes what the server takes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::{Map, Value, json};

use super::stale::{Claim, Territory};
use super::{Destination, MARK, Rendered, Shipment, folder};
use crate::crd::schema::{Schema, Type};
use crate::crd::{Crd, Version};
use crate::files::documents::json_text;
use crate::files::staged::{Content, OutputFile};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostics, Result};

type Keywords = Map<String, Value>;

/// The formats that the server reads more loosely than JSON Schema does, each with a pattern that takes all that the
/// server takes. They are written in what the regular expressions of Go and JavaScript have in common.
const LOOSER_FORMATS: [(&str, &str); 7] = [
    (
        "date-time",
        concat!(
            "^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])[Tt]([01][0-9]|2[0-3])(:[0-5][0-9]){2}",
            r"([^\n][0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})([Tt]|$)"
        ),
    ),
    ("duration", r"^[+-]?0$|[0-9]\.?\s*[A-Za-zµμ]"),
    ("email", "@"),
    ("hostname", r"^[^\s/:@_]+$"),
    ("ipv4", r"(^|:)(0*(25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])\.){3}0*(25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])$"),
    ("uri", r"^(/|\*$|[A-Za-z][A-Za-z0-9+.-]*:)"),
    ("uuid", "^[0-9A-Fa-f]{8}(-?[0-9A-Fa-f]{4}){3}-?[0-9A-Fa-f]{12}$"),
];

/// The formats that validators of JSON Schema check, and the server does not.
const IGNORED_FORMATS: [&str; 13] = [
    "idn-email",
    "idn-hostname",
    "iri",
    "iri-reference",
    "json-pointer",
    "period",
    "regex",
    "relative-json-pointer",
    "semver",
    "time",
    "uri-reference",
    "uri-template",
    "url",
];

const JUNCTORS: [&str; 4] = ["allOf", "oneOf", "anyOf", "not"];

const SCHEMAS: Content = Content::Marked {
    extension: "json",
    has_mark: |text| text.lines().nth(1).is_some_and(|line| line.contains(MARK)),
    when_stale: code::STALE,
};

pub struct JsonSchema;

impl Destination for JsonSchema {
    fn render(&self, shipment: &Shipment, _: &mut Diagnostics) -> Result<Rendered> {
        folder::refuse_helm_templates(shipment)?;
        let files = shipment.crds().into_par_iter().flat_map_iter(files);
        Ok(files.map(|(name, text)| OutputFile::new(shipment.path, name, text, SCHEMAS)).collect())
    }

    fn territory(&self, shipment: &Shipment) -> Territory {
        Territory::new(shipment.path, 2, SCHEMAS, Claim::Everything)
    }
}

/// Each served version's file, named as kubeconform looks for it.
fn files(crd: &Crd) -> Vec<(PathBuf, String)> {
    let file = |version: Version| {
        let schema = version.schema?;
        let mut root = Map::from_iter([
            ("$comment".to_owned(), json!(MARK)),
            ("$schema".to_owned(), json!("http://json-schema.org/draft-07/schema#")),
        ]);
        root.extend(Export { schema, declared: schema, position: Position::Resource }.keywords(Null::Refused));
        let mut root = Value::Object(root);
        root["properties"]["apiVersion"]["enum"] = json!([format!("{}/{}", crd.group(), version.name)]);
        root["properties"]["kind"]["enum"] = json!([crd.kind()]);
        // Such a status is set aside when the resource is written, so the `status: {}` that Go prints does no harm.
        if version.has_status_subresource()
            && let Some(Value::Object(status)) = root.pointer_mut("/properties/status")
        {
            status.shift_remove("required");
            status.shift_remove("minProperties");
        }
        let name = Path::new(crd.group()).join(format!("{}_{}.json", crd.kind().to_lowercase(), version.name));
        Some((name, json_text(&root)))
    };
    crd.versions().filter(|version| version.is_served()).filter_map(file).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Position {
    Resource,
    Value,
    /// An item of a list that preserves unknown fields. It keeps its own, but those further down are pruned.
    PreservedItem,
    /// Within a resource's metadata, where unlisted fields are not pruned.
    Metadata,
    /// Within `allOf` and its kin, which only add checks to what is declared outside them.
    Branch,
}

/// What the server makes of a null in some place.
#[derive(Clone, Copy, PartialEq)]
enum Null {
    Refused,
    /// It stays, and only `enum` is checked.
    Kept,
    /// It is dropped or replaced by the default before anything is checked.
    Gone,
}

#[derive(Clone, Copy)]
struct Export<'a> {
    schema: &'a Schema,
    /// The schema outside all branches that declares this value. Outside branches, it is `schema` itself.
    declared: &'a Schema,
    position: Position,
}

impl<'a> Export<'a> {
    fn keywords(self, null: Null) -> Keywords {
        let schema = self.schema;
        let mut out = Keywords::new();
        for (keyword, data) in schema.keywords() {
            let value: Value = match keyword {
                "properties" => schema.properties.keys().map(|name| (name.as_str(), self.property(name))).collect(),
                "items" | "additionalProperties" => self.element(keyword).unwrap_or_else(|| data.into_value()),
                "allOf" => self.branches(&schema.all_of),
                "oneOf" => self.branches(&schema.one_of),
                "anyOf" if schema.int_or_string && schema.any_of.iter().all(|branch| branch.kind.is_some()) => continue,
                "anyOf" => self.branches(&schema.any_of),
                "not" => schema.not.as_ref().map_or(json!({}), |not| self.branch(not)),
                "required" => self.required().map(|name| json!(name)).collect(),
                "minProperties" => json!((schema.min_properties.unwrap_or(0) - self.defaulted_fields()).max(0)),
                "exclusiveMinimum" | "exclusiveMaximum" | "nullable" | "example" | "externalDocs" => continue,
                _ => data.into_value(),
            };
            out.insert(keyword.to_owned(), value);
        }
        self.respell_keywords(&mut out);
        respell_format(&mut out);
        if self.is_resource() {
            add_resource_fields(&mut out);
        }
        if self.position == Position::Branch {
            self.refuse_dropped_nulls(&mut out);
        }
        // What the server would prune is a mistake that an editor should show.
        let prunes = matches!(self.position, Position::Resource | Position::Value);
        if prunes && schema.is(Type::Object) && !schema.preserves_unknown_fields() {
            out.entry("additionalProperties").or_insert(json!(false));
        }
        allow_null(&mut out, null);
        out
    }

    fn is_resource(self) -> bool {
        self.position == Position::Resource || self.schema.embedded_resource
    }

    /// A schema one step down. `declared` is the one that faces it outside all branches.
    fn child(self, schema: &'a Schema, declared: Option<&'a Arc<Schema>>) -> Export<'a> {
        let is_inherited = matches!(self.position, Position::Metadata | Position::Branch);
        let position = if is_inherited { self.position } else { Position::Value };
        Export { schema, declared: declared.map_or(schema, |declared| declared), position }
    }

    fn property(self, name: &Text) -> Value {
        let mut field = self.child(&self.schema.properties[name], self.declared.properties.get(name));
        if self.is_resource() && name == "metadata" {
            field.position = Position::Metadata;
        }
        let names_the_resource = self.is_resource() && (name == "apiVersion" || name == "kind");
        let is_needed = names_the_resource || self.schema.required.contains(name);
        field.keywords(field.null_or(if is_needed { Null::Refused } else { Null::Gone })).into()
    }

    /// `None` for an `additionalProperties` that is only true or false.
    fn element(self, keyword: &str) -> Option<Value> {
        if keyword == "additionalProperties" {
            let value = self.child(self.schema.values()?, self.declared.values());
            return Some(value.keywords(value.null_or(Null::Gone)).into());
        }
        let mut item = self.child(self.schema.items.as_ref()?, self.declared.items.as_ref());
        let preserves = self.schema.preserves_unknown_fields() || self.position == Position::PreservedItem;
        if preserves && item.position == Position::Value {
            item.position = Position::PreservedItem;
        }
        Some(item.keywords(item.null_or(Null::Refused)).into())
    }

    /// `otherwise` is for a value that is not nullable and has no default.
    fn null_or(self, otherwise: Null) -> Null {
        if self.declared.nullable {
            Null::Kept
        } else if self.declared.default.is_some() {
            Null::Gone
        } else {
            otherwise
        }
    }

    fn branches(self, branches: &'a [Arc<Schema>]) -> Value {
        branches.iter().map(|branch| self.branch(branch)).collect()
    }

    fn branch(self, schema: &'a Schema) -> Value {
        Export { schema, declared: self.declared, position: Position::Branch }.keywords(Null::Refused).into()
    }

    /// The required fields that no default supplies.
    fn required(self) -> impl Iterator<Item = &'a Text> {
        let has_default = move |name: &Text| self.declared.properties.get(name).is_some_and(|it| it.default.is_some());
        self.schema.required.iter().filter(move |name| !has_default(name))
    }

    fn defaulted_fields(self) -> i64 {
        self.declared.properties.values().filter(|property| property.default.is_some()).count() as i64
    }

    /// Under `oneOf: [{required: [a]}, {required: [b]}]`, the server sees only `b` in `{a: null, b: 1}`.
    fn refuse_dropped_nulls(self, out: &mut Keywords) {
        for name in self.required() {
            if self.declared.properties.get(name).is_some_and(|field| !field.nullable) {
                let field = &mut out.entry("properties").or_insert(json!({}))[name.as_str()];
                let is_set = json!({ "not": { "type": "null" } });
                *field = if field.is_null() { is_set } else { json!({ "allOf": [is_set, field.take()] }) };
            }
        }
    }

    /// What OpenAPI 3.0 and Kubernetes say in another way than draft 7 does.
    fn respell_keywords(self, out: &mut Keywords) {
        let schema = self.schema;
        let bounds = [
            (schema.exclusive_minimum, "minimum", "exclusiveMinimum"),
            (schema.exclusive_maximum, "maximum", "exclusiveMaximum"),
        ];
        for (is_exclusive, inclusive, exclusive) in bounds {
            if is_exclusive && let Some(bound) = out.shift_remove(inclusive) {
                out.insert(exclusive.to_owned(), bound);
            }
        }
        if schema.int_or_string {
            out.insert("type".to_owned(), json!(["integer", "string"]));
        }
        if let Some(example) = &schema.example {
            out.insert("examples".to_owned(), json!([**example]));
        }
        if schema.list_type.as_deref() == Some("set") {
            out.insert("uniqueItems".to_owned(), json!(true));
        }
    }
}

fn respell_format(out: &mut Keywords) {
    let Some(format) = out.get("format").and_then(Value::as_str) else { return };
    if IGNORED_FORMATS.contains(&format) {
        out.shift_remove("format");
    } else if let Some((_, pattern)) = LOOSER_FORMATS.iter().find(|(name, _)| *name == format) {
        out.shift_remove("format");
        if out.contains_key("pattern") {
            push(out, "allOf", json!({ "pattern": pattern }));
        } else {
            out.insert("pattern".to_owned(), json!(pattern));
        }
    }
}

/// The server knows these fields of a resource whether or not its schema declares them.
fn add_resource_fields(out: &mut Keywords) {
    for (name, kind) in [("apiVersion", "string"), ("kind", "string"), ("metadata", "object")] {
        let field = &mut out.entry("properties").or_insert(json!({}))[name];
        if field.is_null() {
            *field = json!({ "type": kind });
        }
    }
    push(out, "required", json!("apiVersion"));
    push(out, "required", json!("kind"));
}

fn allow_null(out: &mut Keywords, null: Null) {
    if null == Null::Refused {
        return;
    }
    if let Some(kind) = out.get_mut("type") {
        if kind.is_string() {
            *kind = json!([kind.take()]);
        }
        push(out, "type", json!("null"));
    }
    if null == Null::Gone && out.contains_key("enum") {
        push(out, "enum", Value::Null);
    }
    // Null passes most branches, and so would fail `not` and `oneOf`.
    let junctors = JUNCTORS.iter().filter_map(|keyword| out.shift_remove_entry(*keyword));
    let junctors: Keywords = junctors.collect();
    if !junctors.is_empty() {
        out.insert("if".to_owned(), json!({ "type": "null" }));
        out.insert("else".to_owned(), junctors.into());
    }
}

/// Adds an item to a keyword's list, unless it is there already.
fn push(out: &mut Keywords, keyword: &str, item: Value) {
    if let Value::Array(items) = out.entry(keyword).or_insert(json!([]))
        && !items.contains(&item)
    {
        items.push(item);
    }
}
