//! A YAML or JSON file of Kubernetes objects, some of which may be CRDs.

use std::sync::Arc;

use crate::crd::{Crd, SCHEMA_KEY};
use crate::data::ToData;
use crate::diagnostic::{Diagnostic, Result};
use crate::source::Source;
use crate::yaml::{self, Change, Keys, Kind, Node, Style};

pub struct Manifest {
    pub source: Arc<Source>,
    /// Every object, with each `kind: List` replaced by its items.
    objects: Vec<Node>,
    /// One for each object that is a CRD, in order.
    pub crds: Vec<Crd>,
}

/// How a changed schema gets into the text.
#[derive(Clone, Copy, PartialEq)]
pub enum Rewrite {
    /// Only the lines that differ, in the file's own style.
    ChangedLines,
    /// The whole schema, as controller-gen's `schemapatch` writes it.
    WholeSchemas,
}

impl Manifest {
    pub fn parse(source: Arc<Source>, warnings: &mut Vec<Diagnostic>) -> Result<Manifest> {
        let mut objects = Vec::new();
        for document in yaml::read(&source, Keys::Kubernetes, warnings)? {
            unpack(document, &mut objects);
        }
        let crds = objects.iter().filter(|node| Crd::is_crd(node)).map(|node| Crd::read(node, &source, warnings));
        Ok(Manifest { crds: crds.collect::<Result<_>>()?, objects, source })
    }

    /// Each CRD with the node that it was read from.
    pub fn crds_as_written(&self) -> impl Iterator<Item = (&Crd, &Node)> {
        self.crds.iter().zip(self.objects.iter().filter(|node| Crd::is_crd(node)))
    }

    /// The objects that are not CRDs.
    pub fn resources(&self) -> impl Iterator<Item = &Node> {
        self.objects.iter().filter(|node| !Crd::is_crd(node))
    }

    /// The file's text with its CRDs changed to `updated`, which lines up with `crds`.
    pub fn rewritten(&self, updated: &[Crd], rewrite: Rewrite) -> String {
        let text = &self.source.text;
        let nodes = self.objects.iter().filter(|node| Crd::is_crd(node));
        let changes = nodes.zip(self.crds.iter().zip(updated)).map(|(node, (before, after))| {
            let detected = Style::detect(node, text);
            let (style, rewrite_key) = match rewrite {
                Rewrite::ChangedLines => (detected, None),
                Rewrite::WholeSchemas => (Style { step: detected.step, ..Style::V3 }, Some(SCHEMA_KEY)),
            };
            Change { node, before: before.to_data(), after: after.to_data(), style, rewrite_key }
        });
        yaml::splice(text, &changes.collect::<Vec<_>>())
    }
}

fn unpack(node: Node, objects: &mut Vec<Node>) {
    let is_list = node.get("kind").and_then(Node::as_str).is_some_and(|kind| kind.ends_with("List"))
        && node.get("items").is_some_and(|items| matches!(items.kind, Kind::List(_)));
    match node.kind {
        Kind::List(items) => items.into_iter().for_each(|item| unpack(item, objects)),
        Kind::Map(entries) if is_list => {
            entries.into_iter().filter(|entry| entry.key == "items").for_each(|entry| unpack(entry.value, objects));
        }
        _ => objects.push(node),
    }
}
