//! Reads a CRD from YAML or JSON: its schemas become typed, and each part of the rest keeps its place.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::schema::Schema;
use super::{API_VERSION, Crd, KIND, SCHEMA_KEY};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::Source;
use crate::text::yaml::{Kind, Node};

impl Crd {
    pub fn is_crd(node: &Node) -> bool {
        node.get("kind").and_then(Node::as_str) == Some(KIND)
    }

    pub fn read(node: &Node, source: &Arc<Source>, warnings: &mut Diagnostics) -> Result<Crd> {
        check_api_version(node, source)?;
        let mut crd = Crd::split(node, |schema| Schema::read(schema, source, warnings));
        let whole = node.get("metadata").and_then(|metadata| metadata.get("name")).unwrap_or(node);
        crd.place("", source.span(whole.range()));
        crd.place_children(node, "", source);
        Ok(crd)
    }

    pub fn from_value(value: &Value) -> Crd {
        Crd::split(&Node::from_value(value), |schema| Schema::from_value(&schema.to_value()))
    }

    /// The `openAPIV3Schema` of each entry of `spec.versions`.
    pub fn schema_nodes(node: &Node) -> Vec<Option<&Node>> {
        let versions = node.get("spec").and_then(|spec| spec.get("versions")).map_or(&[][..], Node::items);
        let is_map = |schema: &&Node| matches!(schema.kind, Kind::Map(_));
        versions.iter().map(|version| version.get("schema")?.get(SCHEMA_KEY).filter(is_map)).collect()
    }

    fn split(node: &Node, mut read: impl FnMut(&Node) -> Option<Schema>) -> Crd {
        let nodes = Crd::schema_nodes(node);
        let schemas = nodes.iter().map(|schema| schema.and_then(&mut read).map(Arc::new)).collect();
        Crd::new(without(node, &nodes), schemas)
    }

    fn place_children(&mut self, node: &Node, pointer: &str, source: &Arc<Source>) {
        let mut place = |token: &str, range: Range<usize>, child: &Node| {
            let pointer = format!("{pointer}/{token}");
            self.place(pointer.as_str(), source.span(range));
            // A schema holds its own places, and nothing is ever reported within `managedFields`.
            if token != SCHEMA_KEY && token != "managedFields" {
                self.place_children(child, &pointer, source);
            }
        };
        for entry in node.entries() {
            place(&entry.key.replace('~', "~0").replace('/', "~1"), entry.key_range(), &entry.value);
        }
        for (index, item) in node.items().iter().enumerate() {
            place(&index.to_string(), item.range(), item);
        }
    }
}

fn check_api_version(node: &Node, source: &Arc<Source>) -> Result<()> {
    let api_version = node.get("apiVersion");
    let message = match api_version.and_then(Node::as_str) {
        Some(API_VERSION) => return Ok(()),
        Some("apiextensions.k8s.io/v1beta1") => "this is a v1beta1 CRD, which Kubernetes stopped serving in 1.22",
        _ => "this CRD has a missing or unknown apiVersion",
    };
    let span = source.span(api_version.unwrap_or(node).range());
    Err(Diagnostic::error(message).at(span).help(format!("convert it to {API_VERSION}")))
}

/// The node as JSON, with a null in the place of each of the schemas.
fn without(node: &Node, schemas: &[Option<&Node>]) -> Value {
    if schemas.iter().flatten().any(|schema| std::ptr::eq(*schema, node)) {
        return Value::Null;
    }
    match &node.kind {
        Kind::List(items) => items.iter().map(|item| without(item, schemas)).collect(),
        Kind::Map(entries) => {
            entries.iter().map(|entry| (entry.key.as_str(), without(&entry.value, schemas))).collect()
        }
        _ => node.to_value(),
    }
}
