//! A CustomResourceDefinition: typed schemas inside a document that is kept as it is.

use std::sync::Arc;

use serde_json::Value;

use super::{API_VERSION, KIND, SCHEMA_KEY, Version};
use crate::crd::schema::Schema;
use crate::text::data::{Data, ToData};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::{Source, Span};
use crate::text::yaml::{Kind, Node};

#[derive(Clone, Debug)]
pub struct Crd {
    /// Everything but the schemas. Where a version has one, `schema.openAPIV3Schema` is null here.
    document: Value,
    /// One for each entry of `spec.versions`.
    pub schemas: Vec<Option<Arc<Schema>>>,
    /// The place of each part of `document` by JSON pointer. The empty pointer is the whole CRD.
    places: Vec<(String, Span)>,
}

/// One of the two maps of strings in `metadata`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Labels,
    Annotations,
}

impl Section {
    pub fn key(self) -> &'static str {
        match self {
            Section::Labels => "labels",
            Section::Annotations => "annotations",
        }
    }
}

impl Crd {
    /// `schemas` lines up with the entries of `spec.versions`.
    pub fn new(document: Value, schemas: Vec<Option<Arc<Schema>>>) -> Crd {
        Crd { document, schemas, places: Vec::new() }
    }

    /// Records where a part of the document comes from. The empty pointer is the whole CRD.
    pub fn place(&mut self, pointer: impl Into<String>, span: Span) {
        self.places.push((pointer.into(), span));
    }

    /// For a CRD that was rebuilt from the JSON of `other`, which carries no places.
    pub fn take_places_of(&mut self, other: &Crd) {
        self.places.clone_from(&other.places);
    }

    /// The document without its schemas, for code that judges or measures it as the JSON that it is.
    pub fn document(&self) -> &Value {
        &self.document
    }

    pub fn document_mut(&mut self) -> &mut Value {
        &mut self.document
    }

    pub fn is_crd(node: &Node) -> bool {
        node.get("kind").and_then(Node::as_str) == Some(KIND)
    }

    pub fn read(node: &Node, source: &Arc<Source>, warnings: &mut Diagnostics) -> Result<Crd> {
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

    pub fn is_namespaced(&self) -> bool {
        self.text_at("/spec/scope") == "Namespaced"
    }

    pub fn has_conversion_webhook(&self) -> bool {
        self.text_at("/spec/conversion/strategy") == "Webhook"
    }

    /// Whether `status.storedVersions`, which only a CRD from a cluster has, lists this version.
    pub fn lists_as_stored(&self, version: &str) -> bool {
        let stored = self.document["status"]["storedVersions"].as_array();
        stored.is_some_and(|stored| stored.iter().any(|name| name == version))
    }

    /// One of the labels or of the annotations.
    pub fn metadata(&self, section: Section, key: &str) -> Option<&str> {
        self.document["metadata"][section.key()][key].as_str()
    }

    pub fn set_metadata(&mut self, section: Section, key: &str, value: &str) {
        json_patch::merge(&mut self.document, &serde_json::json!({ "metadata": { section.key(): { key: value } } }));
    }

    #[allow(dead_code)]
    pub fn set_preserve_unknown_fields(&mut self, preserve: bool) {
        self.document["spec"]["preserveUnknownFields"] = preserve.into();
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
