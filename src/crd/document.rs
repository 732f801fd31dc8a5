//! A CustomResourceDefinition: typed schemas inside a document that is kept as it is.

use std::sync::Arc;

use serde_json::Value;

use super::schema::Schema;
use super::{SCHEMA_KEY, Version};
use crate::text::data::{Data, ToData};
use crate::text::source::Span;

/// This file has its readers, and edit.rs its setters.
#[derive(Clone, Debug)]
pub struct Crd {
    /// Everything but the schemas. Where a version has one, `schema.openAPIV3Schema` is null here.
    pub(super) document: Value,
    /// One for each entry of `spec.versions`.
    pub schemas: Vec<Option<Arc<Schema>>>,
    /// The place of each part of `document` by JSON pointer. The empty pointer is the whole CRD.
    pub(super) places: Vec<(String, Span)>,
    /// The name that it had before an override gave it another plural.
    pub(super) former_name: Option<String>,
    is_edit: bool,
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
        Crd { document, schemas, places: Vec::new(), former_name: None, is_edit: false }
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

    /// A copy to change and then write back into the manifest that this CRD was read from.
    pub fn to_edit(&self) -> Crd {
        Crd { is_edit: true, ..self.clone() }
    }

    /// Whether it goes back into somebody's manifest, as opposed to a file that is generated whole.
    pub fn is_edit(&self) -> bool {
        self.is_edit
    }

    fn text_at(&self, keys: &[&str]) -> &str {
        keys.iter().fold(&self.document, |value, key| &value[key]).as_str().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.document["metadata"]["name"].as_str().unwrap_or_default()
    }

    /// The name that its source gives it, which is the one that the overrides know it by.
    pub fn name_in_source(&self) -> &str {
        self.former_name.as_deref().unwrap_or(self.name())
    }

    pub fn group(&self) -> &str {
        self.text_at(&["spec", "group"])
    }

    pub fn kind(&self) -> &str {
        self.text_at(&["spec", "names", "kind"])
    }

    pub fn plural(&self) -> &str {
        self.text_at(&["spec", "names", "plural"])
    }

    pub fn is_namespaced(&self) -> bool {
        self.text_at(&["spec", "scope"]) == "Namespaced"
    }

    /// False for a kustomize patch, which looks like a CRD but has only a part of one.
    pub fn is_whole(&self) -> bool {
        self.schemas.iter().any(Option::is_some) && !self.plural().is_empty()
    }

    pub fn has_conversion_webhook(&self) -> bool {
        self.text_at(&["spec", "conversion", "strategy"]) == "Webhook"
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

    /// As controller-gen names it.
    pub fn file_name(&self) -> String {
        format!("{}_{}.yaml", self.group(), self.plural())
    }

    pub fn versions(&self) -> impl Iterator<Item = Version<'_>> {
        (0..self.schemas.len()).map(|index| self.version(index))
    }

    /// The entry of `spec.versions` at this index.
    pub fn version(&self, index: usize) -> Version<'_> {
        let entry = &self.document["spec"]["versions"][index];
        Version { name: entry["name"].as_str().unwrap_or_default(), entry, schema: self.schemas[index].as_ref() }
    }

    /// The schema of each version that has one.
    pub fn schemas(&self) -> impl Iterator<Item = &Arc<Schema>> {
        self.schemas.iter().flatten()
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
    /// The document, with each schema in the place of its null.
    fn to_data(&self) -> Data<'_> {
        let mut data = self.document.to_data();
        if let Some(Data::List(versions)) = open_at(&mut data, &["spec", "versions"]) {
            for (version, schema) in versions.iter_mut().zip(&self.schemas) {
                if let Some(slot) = open_at(version, &["schema", SCHEMA_KEY])
                    && let Some(schema) = schema
                {
                    *slot = Data::Lazy(&**schema);
                }
            }
        }
        data
    }
}

/// The data at a path of keys, unfolded all along that path so that it can be changed.
fn open_at<'a, 'b>(data: &'b mut Data<'a>, keys: &[&str]) -> Option<&'b mut Data<'a>> {
    *data = std::mem::replace(data, Data::Null).open();
    let [key, rest @ ..] = keys else { return Some(data) };
    let Data::Map(entries) = data else { return None };
    let (_, inner) = entries.iter_mut().find(|(name, _)| name == key)?;
    open_at(inner, rest)
}
