//! What the generators' output files have in common.

use serde_json::{Value, json};

use crate::text::data::Data;
use crate::text::yaml::{self, Style};
use crate::types::compat::{Release, Switch};

/// The text of a `headerFile`, with its year filled in.
pub fn header(text: &str, year: Option<&str>) -> String {
    text.replace(" YEAR", &format!(" {}", year.unwrap_or_default()))
}

/// Appends one document, as `GenerationContext.WriteYAML` in controller-tools' pkg/genall does.
pub fn push_document(out: &mut String, data: Data, release: Release) {
    push_document_in(Style::V2, out, data, release);
}

pub fn push_document_in(style: Style, out: &mut String, data: Data, release: Release) {
    out.push_str(if release.has(Switch::CompactDocuments) { "---\n" } else { "\n---\n" });
    yaml::to_yaml(out, data, style);
}

/// A Kubernetes object with nothing but its name.
pub fn object(api_version: &str, kind: &str, name: &str, namespace: &str, release: Release) -> Value {
    let mut metadata = json!({});
    for (key, value) in [("name", name), ("namespace", namespace)] {
        if !value.is_empty() {
            metadata[key] = value.into();
        }
    }
    if !release.has(Switch::NoCreationTimestamp) {
        metadata["creationTimestamp"] = Value::Null;
    }
    json!({ "apiVersion": api_version, "kind": kind, "metadata": metadata })
}

/// A string argument. As in Go, an empty one counts as not given.
pub fn text(argument: &Value) -> Option<&str> {
    argument.as_str().filter(|text| !text.is_empty())
}

/// The items of a list argument.
pub fn strings(argument: &Value) -> impl Iterator<Item = &str> {
    argument.as_array().into_iter().flatten().filter_map(Value::as_str)
}
