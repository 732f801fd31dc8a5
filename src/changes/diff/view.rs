//! A CRD as a comparison reads it.

use std::collections::BTreeMap;

use serde_json::Value;

use super::side::RecordedParts;
use crate::crd::node::Node;
use crate::crd::schema::{SchemaPath, Step};
use crate::crd::{Crd, canonical, version};
use crate::text::source::Span;

pub struct CrdView<'a> {
    pub crd: &'a Crd,
    /// In canonical form, and without what the other side cannot know.
    pub document: Value,
}

pub struct VersionView<'a> {
    pub name: &'a str,
    /// Its entry in the canonical document.
    pub entry: &'a Value,
    pub root: Node<'a>,
    pub is_served: bool,
    pub is_storage: bool,
    /// Objects may be stored in it: it is the storage version, or it once was.
    pub is_stored: bool,
    crd: &'a Crd,
    index: usize,
}

pub struct Versions<'a>(BTreeMap<&'a str, VersionView<'a>>);

impl<'a> CrdView<'a> {
    pub fn of(crd: &'a Crd, recorded: RecordedParts) -> CrdView<'a> {
        let document = if recorded.prose { canonical::document(crd) } else { canonical::outline(crd) };
        CrdView { crd, document }
    }

    /// The first version of each name.
    pub fn versions(&self) -> Versions<'_> {
        let mut versions = BTreeMap::new();
        for (index, version) in self.crd.versions().enumerate() {
            versions.entry(version.name).or_insert(VersionView {
                name: version.name,
                entry: &self.document["spec"]["versions"][index],
                root: Node::root(version.schema.map(|schema| &**schema)),
                is_served: version.is_served(),
                is_storage: version.is_storage(),
                is_stored: version.is_storage() || self.crd.lists_as_stored(version.name),
                crd: self.crd,
                index,
            });
        }
        Versions(versions)
    }
}

impl VersionView<'_> {
    pub fn has_status_subresource(&self) -> bool {
        self.crd.version(self.index).has_status_subresource()
    }

    /// The fields that `/scale` reads.
    pub fn scale_paths(&self) -> Vec<SchemaPath> {
        let paths = self.entry["subresources"]["scale"].as_object().into_iter().flat_map(|scale| scale.values());
        paths.filter_map(Value::as_str).map(scale_path).collect()
    }

    /// The place of the version's entry.
    pub fn span(&self) -> Option<Span> {
        self.crd.span(&format!("/spec/versions/{}", self.index))
    }

    /// The place of one key of the entry.
    pub fn span_of(&self, key: &str) -> Option<Span> {
        self.crd.span(&format!("/spec/versions/{}/{key}", self.index))
    }
}

/// The server splits such a path at its dots, and knows no quotes or indexes.
pub fn scale_path(written: &str) -> SchemaPath {
    SchemaPath(written.split('.').skip(1).map(|name| Step::Field(name.into())).collect())
}

impl<'a> Versions<'a> {
    pub fn get(&self, name: &str) -> Option<&VersionView<'a>> {
        self.0.get(name)
    }

    /// In the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = &VersionView<'a>> {
        self.0.values()
    }

    /// The one that kubectl uses.
    pub fn preferred(&self) -> Option<&VersionView<'a>> {
        self.iter().filter(|version| version.is_served).max_by_key(|version| version::priority(version.name))
    }

    pub fn storage(&self) -> Option<&VersionView<'a>> {
        self.iter().find(|version| version.is_storage)
    }
}
