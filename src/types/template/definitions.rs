//! A file that references can point into: a template, a file of definitions, or JSON Schema.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::json_schema::Converter;
use super::reference;
use crate::crd::schema::Schema;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::Source;
use crate::text::yaml::{self, Keys, Kind, Node};

pub struct Definitions {
    pub path: PathBuf,
    source: Arc<Source>,
    documents: Vec<Node>,
    dialect: Dialect,
}

/// How the schemas in a file are written.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// With the keywords of a CRD, and `$ref`.
    Crd,
    JsonSchema,
}

/// What a pointer leads to.
pub struct Definition<'a> {
    file: &'a Definitions,
    document: &'a Node,
    node: &'a Node,
    /// As the overrides know it.
    pub name: String,
}

impl Definitions {
    /// A file that has `$schema` is JSON Schema, whatever is `assumed`.
    pub fn read(path: &Path, source: Arc<Source>, assumed: Dialect, warnings: &mut Diagnostics) -> Result<Self> {
        let documents = yaml::read(&source, Keys::Kubernetes, warnings)?;
        let names_a_schema = documents.iter().any(|document| document.get("$schema").is_some());
        let dialect = if names_a_schema { Dialect::JsonSchema } else { assumed };
        Ok(Definitions { path: path.to_owned(), source, documents, dialect })
    }

    /// Looks in the first document that has the pointer's first key.
    pub fn find(&self, pointer: &str) -> Result<Definition<'_>> {
        let tokens = reference::tokens(pointer);
        let nothing_at = |token: &str, parents: &[Node]| {
            let keys = parents.iter().flat_map(Node::entries).map(|entry| entry.key.as_str());
            Diagnostic::error(format!("{} has nothing at #{pointer}", self.source.name))
                .help("after the #, list the keys that lead to the schema, each after a /")
                .suggest(token, keys)
        };
        let document = match tokens.first() {
            Some(first) => {
                let has_it = |document: &&Node| reference::child(document, first).is_some();
                self.documents.iter().find(has_it).ok_or_else(|| nothing_at(first, &self.documents))?
            }
            None => {
                let empty = || Diagnostic::error(format!("{} is empty", self.source.name)).help("put a schema in it");
                self.documents.first().ok_or_else(empty)?
            }
        };
        let mut node = document;
        for token in &tokens {
            node = reference::child(node, token).ok_or_else(|| nothing_at(token, std::slice::from_ref(node)))?;
        }
        let name = match tokens.last().map(String::as_str).or(node.get("title").and_then(Node::as_str)) {
            Some(name) => name.to_owned(),
            None => self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        };
        Ok(Definition { file: self, document, node, name })
    }
}

impl Definition<'_> {
    /// `None` if what stands there is no schema. `budget` bounds the work on JSON Schema.
    pub fn schema(&self, budget: &mut usize, warnings: &mut Diagnostics) -> Option<Schema> {
        if self.file.dialect == Dialect::Crd {
            return Schema::read(self.node, &self.file.source, warnings);
        }
        // In JSON Schema, `true` takes any value.
        let is_schema = matches!(self.node.kind, Kind::Map(_) | Kind::Bool(_));
        is_schema.then(|| Converter::new(self.document, &self.file.source, budget).definition(self.node))
    }

    /// The schema for a nullable use, if that differs. It does for an enum of JSON Schema.
    pub fn nullable_schema(&self, budget: &mut usize) -> Option<Schema> {
        if self.file.dialect == Dialect::Crd {
            return None;
        }
        Converter::new(self.document, &self.file.source, budget).optional_enum(self.node)
    }
}
