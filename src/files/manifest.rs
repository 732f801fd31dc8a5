//! A YAML or JSON file of Kubernetes objects, some of which may be CRDs.

use std::sync::Arc;

use crate::crd::{API_VERSION, Crd, KIND, SCHEMA_KEY};
use crate::files::helm;
use crate::text::data::ToData;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::Source;
use crate::text::yaml::{self, Change, Keys, Kind, Node, Style};

pub struct Manifest {
    pub source: Arc<Source>,
    /// For a Helm template, the text with its directives hidden, which `documents` was read from.
    masked: Option<Arc<Source>>,
    documents: Vec<Node>,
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
    pub fn parse(source: Arc<Source>, warnings: &mut Diagnostics) -> Result<Manifest> {
        let (documents, masked) = match yaml::read(&source, Keys::Kubernetes, warnings) {
            Ok(documents) => (documents, None),
            Err(error) if !helm::may_explain(&source, &error) => return Err(error),
            Err(_) if !source.text.contains(KIND) => {
                warnings.report(Diagnostic::note(format!(
                    "{} is a Helm template without a CRD, and is not read",
                    source.name
                )));
                (Vec::new(), None)
            }
            Err(_) => {
                let masked = helm::masked(&source)?;
                let documents = yaml::read(&masked, Keys::Kubernetes, &mut Diagnostics::default());
                (documents.map_err(|error| helm::unreadable(&source, &error))?, Some(masked))
            }
        };
        objects(&documents).try_for_each(|node| check_kind(node, &source))?;
        let crds = objects(&documents).filter(|node| Crd::is_crd(node)).map(|node| Crd::read(node, &source, warnings));
        Ok(Manifest { crds: crds.collect::<Result<_>>()?, documents, source, masked })
    }

    pub fn is_template(&self) -> bool {
        self.masked.is_some()
    }

    /// Each CRD with the node that it was read from.
    pub fn crds_as_written(&self) -> impl Iterator<Item = (&Crd, &Node)> {
        self.crds.iter().zip(objects(&self.documents).filter(|node| Crd::is_crd(node)))
    }

    /// The objects that are not CRDs.
    pub fn resources(&self) -> impl Iterator<Item = &Node> {
        objects(&self.documents).filter(|node| !Crd::is_crd(node))
    }

    /// The file's text with its CRDs changed to `updated`, which lines up with `crds`.
    pub fn rewritten(&self, updated: &[Crd], rewrite: Rewrite) -> Result<String> {
        let text = &self.masked.as_ref().unwrap_or(&self.source).text;
        let nodes = objects(&self.documents).filter(|node| Crd::is_crd(node));
        let changes = nodes.zip(self.crds.iter().zip(updated)).map(|(node, (before, after))| {
            let detected = Style::detect(node, text);
            let (style, rewrite_key) = match rewrite {
                Rewrite::ChangedLines => (detected, None),
                Rewrite::WholeSchemas => (Style { step: detected.step, ..Style::V3 }, Some(SCHEMA_KEY)),
            };
            Change { node, before: before.to_data(), after: after.to_data(), style, rewrite_key }
        });
        let edited = yaml::splice(text, &self.documents, &changes.collect::<Vec<_>>()).ok_or_else(|| {
            Diagnostic::error(format!("cannot edit {} without rewriting all of it", self.source.name))
                .help("spell out its anchors and merge keys, or write it in block style")
        })?;
        if self.is_template() { helm::unmask(&self.source, text, &edited) } else { Ok(edited) }
    }
}

/// A slip in `kind` would make a CRD pass for some other resource.
fn check_kind(node: &Node, source: &Arc<Source>) -> Result<()> {
    let text = |key| node.get(key).and_then(Node::as_str);
    if text("apiVersion") != Some(API_VERSION)
        || matches!(text("kind"), Some(KIND | "ConversionReview"))
        || node.get("spec").is_none()
    {
        return Ok(());
    }
    let error = Diagnostic::error(format!("{API_VERSION} has no kind `{}`", text("kind").unwrap_or_default()));
    Err(error.at(source.span(node.get("kind").unwrap_or(node).range())).help(format!("write `kind: {KIND}`")))
}

/// Every object, with each `kind: List` replaced by its items.
fn objects(documents: &[Node]) -> impl Iterator<Item = &Node> {
    let mut pending: Vec<&Node> = documents.iter().rev().collect();
    std::iter::from_fn(move || {
        loop {
            let node = pending.pop()?;
            let is_list = node.get("kind").and_then(Node::as_str).is_some_and(|kind| kind.ends_with("List"));
            match &node.get("items").filter(|items| is_list && matches!(items.kind, Kind::List(_))).unwrap_or(node).kind
            {
                Kind::List(items) => pending.extend(items.iter().rev()),
                _ => return Some(node),
            }
        }
    })
}
