//! A CustomResourceDefinition: typed schemas inside a document that is kept as it is.

use std::sync::Arc;

use serde_json::Value;

use super::{API_VERSION, KIND, SCHEMA_KEY};
use crate::crd::schema::Schema;
use crate::text::data::{Data, ToData};
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::{Source, Span};
use crate::text::yaml::{Kind, Node};

#[derive(Clone, Debug)]
pub struct Crd {
    /// Everything but the schemas. Where a version has one, `schema.openAPIV3Schema` is null here.
    pub document: Value,
    /// One for each entry of `spec.versions`.
    pub schemas: Vec<Option<Arc<Schema>>>,
    /// The place of each part of `document` by JSON pointer. The empty pointer is the whole CRD.
    pub places: Vec<(String, Span)>,
}

pub struct Version<'a> {
    pub name: &'a str,
    /// The entry of `spec.versions`.
    pub entry: &'a Value,
    pub schema: Option<&'a Arc<Schema>>,
}

impl Crd {
    pub fn is_crd(node: &Node) -> bool {
        node.get("kind").and_then(Node::as_str) == Some(KIND)
    }

    pub fn read(node: &Node, source: &Arc<Source>, warnings: &mut Vec<Diagnostic>) -> Result<Crd> {
        let api_version = node.get("apiVersion");
        let problem = match api_version.and_then(Node::as_str) {
            Some(API_VERSION) => None,
            Some("apiextensions.k8s.io/v1beta1") => {
                Some("this is a v1beta1 CRD, which Kubernetes stopped serving in 1.22")
            }
            _ => Some("this CRD has a missing or unknown apiVersion"),
        };
        if let Some(problem) = problem {
            let span = source.span(api_version.unwrap_or(node).range());
            return Err(Diagnostic::error(problem).at(span).help(format!("convert it to {API_VERSION}")));
        }
        let mut crd = Crd::split(node, |schema| Schema::read(schema, source, warnings));
        let whole = node.get("metadata").and_then(|metadata| metadata.get("name")).unwrap_or(node);
        crd.places.push((String::new(), source.span(whole.range())));
        record_places(node, source, &mut String::new(), &mut crd.places);
        Ok(crd)
    }

    pub fn from_value(value: &Value) -> Crd {
        Crd::split(&Node::from_value(value), |schema| Schema::from_value(&schema.to_value()))
    }

    fn split(node: &Node, mut read: impl FnMut(&Node) -> Option<Schema>) -> Crd {
        let nodes = Crd::schema_nodes(node);
        let schemas = nodes.iter().map(|schema| schema.and_then(&mut read).map(Arc::new)).collect();
        Crd { document: without(node, &nodes), schemas, places: Vec::new() }
    }

    /// The `openAPIV3Schema` of each entry of `spec.versions`.
    pub fn schema_nodes(node: &Node) -> Vec<Option<&Node>> {
        let versions = node.get("spec").and_then(|spec| spec.get("versions")).map_or(&[][..], Node::items);
        let is_map = |schema: &&Node| matches!(schema.kind, Kind::Map(_));
        versions.iter().map(|version| version.get("schema")?.get(SCHEMA_KEY).filter(is_map)).collect()
    }

    fn text_at(&self, pointer: &str) -> &str {
        self.document.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.document["metadata"]["name"].as_str().unwrap_or_default()
    }

    pub fn group(&self) -> &str {
        self.text_at("/spec/group")
    }

    pub fn kind(&self) -> &str {
        self.text_at("/spec/names/kind")
    }

    pub fn plural(&self) -> &str {
        self.text_at("/spec/names/plural")
    }

    /// As controller-gen names it.
    pub fn file_name(&self) -> String {
        format!("{}_{}.yaml", self.group(), self.plural())
    }

    pub fn versions(&self) -> impl Iterator<Item = Version<'_>> {
        let entries = self.document["spec"]["versions"].as_array().into_iter().flatten();
        entries.zip(&self.schemas).map(|(entry, schema)| Version {
            name: entry["name"].as_str().unwrap_or_default(),
            entry,
            schema: schema.as_ref(),
        })
    }

    pub fn set_schema(&mut self, version: usize, schema: Arc<Schema>) {
        let Some(Value::Object(entry)) = self.document.pointer_mut(&format!("/spec/versions/{version}")) else {
            return;
        };
        if entry.get("schema").and_then(|holder| holder.get(SCHEMA_KEY)) != Some(&Value::Null) {
            entry.insert("schema".to_owned(), serde_json::json!({ SCHEMA_KEY: null }));
        }
        self.schemas[version] = Some(schema);
    }

    /// The place of a part of the document, or else of the nearest part around it.
    pub fn span(&self, mut pointer: &str) -> Option<Span> {
        loop {
            if let Some((_, span)) = self.places.iter().find(|(known, _)| known == pointer) {
                return Some(span.clone());
            }
            pointer = pointer.rsplit_once('/')?.0;
        }
    }

    pub fn to_value(&self) -> Value {
        self.to_data().into_value()
    }
}

impl ToData for Crd {
    fn to_data(&self) -> Data<'_> {
        fn step<'a, 'b>(data: &'b mut Data<'a>, key: &str) -> Option<&'b mut Data<'a>> {
            let Data::Map(entries) = data else { return None };
            let (_, inner) = entries.iter_mut().find(|(name, _)| *name == key)?;
            *inner = std::mem::replace(inner, Data::Null).open();
            Some(inner)
        }
        let mut data = self.document.to_data();
        if let Some(Data::List(versions)) = step(&mut data, "spec").and_then(|spec| step(spec, "versions")) {
            for (version, schema) in versions.iter_mut().zip(&self.schemas) {
                *version = std::mem::replace(version, Data::Null).open();
                if let (Some(slot), Some(schema)) =
                    (step(version, "schema").and_then(|holder| step(holder, SCHEMA_KEY)), schema)
                {
                    *slot = Data::Lazy(&**schema);
                }
            }
        }
        data
    }
}

fn without(node: &Node, schemas: &[Option<&Node>]) -> Value {
    match &node.kind {
        _ if schemas.iter().flatten().any(|schema| std::ptr::eq(*schema, node)) => Value::Null,
        Kind::List(items) => items.iter().map(|item| without(item, schemas)).collect(),
        Kind::Map(entries) => {
            entries.iter().map(|entry| (entry.key.as_str(), without(&entry.value, schemas))).collect()
        }
        _ => node.to_value(),
    }
}

fn record_places(node: &Node, source: &Arc<Source>, pointer: &mut String, places: &mut Vec<(String, Span)>) {
    let keyed = node
        .entries()
        .iter()
        .map(|entry| (entry.key.replace('~', "~0").replace('/', "~1"), entry.key_range(), &entry.value));
    let indexed = node.items().iter().enumerate().map(|(index, item)| (index.to_string(), item.range(), item));
    let length = pointer.len();
    for (token, range, child) in keyed.chain(indexed) {
        pointer.push('/');
        pointer.push_str(&token);
        places.push((pointer.clone(), source.span(range)));
        if token != SCHEMA_KEY && token != "managedFields" {
            record_places(child, source, pointer, places);
        }
        pointer.truncate(length);
    }
}
