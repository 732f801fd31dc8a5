//! A CRD's versions as standard JSON Schema, for editors and kubeconform.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::crd::schema::{Additional, Schema, Type};
use crate::crd::{Crd, Version};
use crate::pipeline::own_output::MARK;
use crate::text::data::ToData;
use crate::text::yaml;

/// Each served version's file, named as kubeconform looks for it.
pub fn files(crd: &Crd) -> Vec<(PathBuf, String)> {
    let file = |version: Version| {
        let mut root = Map::from_iter([
            ("$comment".to_owned(), json!(MARK)),
            ("$schema".to_owned(), json!("http://json-schema.org/draft-07/schema#")),
        ]);
        root.extend(convert(version.schema?, Position::Resource));
        let mut root = Value::Object(root);
        root["properties"]["apiVersion"]["enum"] = json!([format!("{}/{}", crd.group(), version.name)]);
        root["properties"]["kind"]["enum"] = json!([crd.kind()]);
        let name = Path::new(crd.group()).join(format!("{}_{}.json", crd.kind().to_lowercase(), version.name));
        Some((name, yaml::to_json(&root.to_data(), "  ") + "\n"))
    };
    crd.versions().filter(|version| version.is_served()).filter_map(file).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Position {
    Resource,
    Value,
    /// Within `allOf` and its kin, or a resource's metadata, where unlisted fields are not pruned.
    Open,
}

fn convert(schema: &Schema, position: Position) -> Map<String, Value> {
    let is_resource = position == Position::Resource || schema.embedded_resource;
    let below = if position == Position::Open { Position::Open } else { Position::Value };
    let mut out = Map::new();
    for (keyword, data) in schema.keywords() {
        let branches = |list: &[std::sync::Arc<Schema>]| {
            list.iter().map(|branch| Value::Object(convert(branch, Position::Open))).collect()
        };
        let value: Value = match keyword {
            "properties" => {
                let position_of = |name: &str| if is_resource && name == "metadata" { Position::Open } else { below };
                schema
                    .properties
                    .iter()
                    .map(|(name, property)| (name.as_str(), Value::Object(convert(property, position_of(name)))))
                    .collect()
            }
            "items" => schema.items.as_ref().map_or(json!({}), |items| convert(items, below).into()),
            "additionalProperties" => match &schema.additional_properties {
                Some(Additional::Schema(values)) => convert(values, below).into(),
                _ => data.into_value(),
            },
            "allOf" => branches(&schema.all_of),
            "oneOf" => branches(&schema.one_of),
            "anyOf" if schema.int_or_string && schema.any_of.iter().all(|branch| branch.kind.is_some()) => continue,
            "anyOf" => branches(&schema.any_of),
            "not" => schema.not.as_ref().map_or(json!({}), |not| convert(not, Position::Open).into()),
            // The server fills in defaults before it looks for required fields.
            "required" => {
                let needed = |name: &&crate::text::data::Text| {
                    schema.properties.get(*name).is_none_or(|property| property.default.is_none())
                };
                schema.required.iter().filter(needed).map(|name| json!(name)).collect()
            }
            "exclusiveMinimum" | "exclusiveMaximum" | "nullable" | "example" | "externalDocs" => continue,
            _ => data.into_value(),
        };
        out.insert(keyword.to_owned(), value);
    }
    for (is_exclusive, bound, exclusive) in [
        (schema.exclusive_minimum, "minimum", "exclusiveMinimum"),
        (schema.exclusive_maximum, "maximum", "exclusiveMaximum"),
    ] {
        if let Some(value) = is_exclusive.then(|| out.shift_remove(bound)).flatten() {
            out.insert(exclusive.to_owned(), value);
        }
    }
    let types: Vec<&str> = if schema.int_or_string {
        vec!["integer", "string"]
    } else {
        schema.kind.map(Type::name).into_iter().collect()
    };
    if !types.is_empty() && (schema.nullable || types.len() > 1) {
        out.insert("type".to_owned(), types.into_iter().chain(schema.nullable.then_some("null")).collect());
    }
    out.extend(schema.example.as_ref().map(|example| ("examples".to_owned(), json!([**example]))));
    out.extend((schema.list_type.as_deref() == Some("set")).then(|| ("uniqueItems".to_owned(), json!(true))));
    if is_resource {
        for (name, kind) in [("apiVersion", "string"), ("kind", "string"), ("metadata", "object")] {
            if !schema.properties.contains_key(name) {
                out.entry("properties").or_insert(json!({}))[name] = json!({ "type": kind });
            }
            if let Some(required) = out
                .entry("required")
                .or_insert(json!([]))
                .as_array_mut()
                .filter(|required| !required.contains(&json!(name)))
            {
                required.extend((name != "metadata").then(|| json!(name)));
            }
        }
    }
    // What the server would prune is a mistake that an editor should show.
    if schema.is(Type::Object) && position != Position::Open && !schema.preserves_unknown_fields() {
        out.entry("additionalProperties").or_insert(json!(false));
    }
    out
}
