//! JSON Schemas of our own two files, for completion and checking in editors.

use std::path::Path;

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::ProjectFile;
use crate::files::staged::{Content, OutputFile};
use crate::overrides;
use crate::text::data::ToData;
use crate::text::yaml;
use crate::types::model::{Model, Shape};
use crate::types::upstream::Catalogue;

const PROJECT_SCHEMA: &str = ".crdforge/project.schema.json";
const OVERRIDES_SCHEMA: &str = ".crdforge/overrides.schema.json";

fn comment(schema: &str) -> String {
    format!("# yaml-language-server: $schema={schema}\n")
}

pub fn project_comment() -> String {
    comment(PROJECT_SCHEMA)
}

pub fn overrides_comment() -> String {
    comment(OVERRIDES_SCHEMA)
}

pub fn schema_files(root: &Path) -> Vec<OutputFile> {
    let generator = || SchemaSettings::draft07().into_generator();
    let project = generator().into_root_schema_for::<ProjectFile>().to_value();
    let mut overrides = generator().into_root_schema_for::<overrides::File>().to_value();
    overrides["title"] = super::DEFAULT_OVERRIDES.into();
    overrides["properties"] = upstream_types(&overrides["additionalProperties"]);
    let file = |name, schema: Value, indent| {
        OutputFile::new(root, name, yaml::to_json(&schema.to_data(), indent) + "\n", Content::Any)
    };
    vec![file(PROJECT_SCHEMA, project, "  "), file(OVERRIDES_SCHEMA, overrides, "")]
}

/// Field names are offered, not demanded: JSON names and newer fields are right too.
fn upstream_types(body: &Value) -> Value {
    let (mut model, mut catalogue) = (Model::default(), Catalogue::new(None));
    let entry = |name: &'static str| {
        let id = catalogue.add(&mut model, name)?;
        let fields = match &model.get(id).node.shape {
            Shape::Struct(fields) if !fields.is_empty() => fields,
            _ => return Some((name, body.clone())),
        };
        let names: Vec<&str> = fields.iter().map(|field| field.go_name.as_str()).collect();
        let list = json!({ "items": { "examples": names } });
        let keys = json!({ "propertyNames": { "anyOf": [{ "enum": names }, { "type": "string" }] } });
        Some((
            name,
            json!({ "allOf": [body], "properties": { "fieldMask": list, "dropFields": list, "fieldOverrides": keys } }),
        ))
    };
    Catalogue::new(None).names().filter_map(entry).collect()
}
