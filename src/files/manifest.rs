//! A YAML or JSON file of Kubernetes objects, some of which may be CRDs.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::crd::{API_VERSION, Crd, KIND, SCHEMA_KEY};
use crate::files::helm::{self, Masked, UnreadObject};
use crate::files::unread;
use crate::text::code;
use crate::text::data::ToData;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::Source;
use crate::text::yaml::{self, Change, Entry, Keys, Kind, Node, Spelling, Style};

pub struct Manifest {
    pub source: Arc<Source>,
    form: Form,
    documents: Vec<Node>,
    /// Copies of the items of a list such as the API returns, with the `apiVersion` and `kind` that it leaves out of
    /// them. Each comes with its position among the objects.
    completed: FxHashMap<usize, Node>,
    /// One for each object that is a CRD, in order.
    pub crds: Vec<Crd>,
}

/// What sort of text a manifest is.
enum Form {
    Yaml(Spelling),
    /// A Helm template with a CRD. The documents were read from this text, in which its directives are hidden.
    Template(Arc<Source>),
    /// Any other Helm template. It has no documents.
    UnreadTemplate,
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
        warnings.report_all(unread::lfs_pointer(&source));
        let (documents, form) = match yaml::read_with_spelling(&source, Keys::Kubernetes, warnings) {
            Ok((documents, spelling)) => (documents, Form::Yaml(spelling)),
            Err(error) => read_as_template(&source, error, warnings)?,
        };
        let mut completed = FxHashMap::default();
        for (position, object) in objects_in(&documents).into_iter().enumerate() {
            if let Some(copy) = object.completed() {
                completed.insert(position, copy);
            }
        }
        let mut manifest = Manifest { source, form, documents, completed, crds: Vec::new() };
        let mut crds = Vec::new();
        for node in manifest.objects() {
            if Crd::is_crd(node) {
                crds.push(Crd::read(node, &manifest.source, warnings)?);
            } else {
                check_kind(node, &manifest.source, warnings)?;
                warnings.report_all(unread::api_in(node, &manifest.source));
            }
        }
        manifest.crds = crds;
        Ok(manifest)
    }

    pub fn is_template(&self) -> bool {
        matches!(self.form, Form::Template(_))
    }

    /// Every object, with each list replaced by its items.
    pub fn objects(&self) -> impl Iterator<Item = &Node> {
        let written = objects_in(&self.documents).into_iter().enumerate();
        written.map(|(position, object)| self.completed.get(&position).unwrap_or(object.node))
    }

    pub fn is_document(&self, node: &Node) -> bool {
        self.documents.as_ptr_range().contains(&std::ptr::from_ref(node))
    }

    /// The comments, and the lines that hold only Helm's directives.
    pub fn remarks(&self) -> Vec<Range<usize>> {
        yaml::comments(self.yaml_text())
    }

    pub fn is_within_object(&self, range: &Range<usize>) -> bool {
        self.objects().any(|object| self.lines_of(object).contains(&range.start))
    }

    /// The text that the documents were read from.
    fn yaml_text(&self) -> &str {
        match &self.form {
            Form::Template(masked) => &masked.text,
            Form::Yaml(_) | Form::UnreadTemplate => &self.source.text,
        }
    }

    pub fn is_unread(&self) -> bool {
        matches!(self.form, Form::UnreadTemplate)
    }

    /// Each CRD with the node that it was read from.
    pub fn crds_as_written(&self) -> impl Iterator<Item = (&Crd, &Node)> {
        self.crds.iter().zip(self.objects().filter(|node| Crd::is_crd(node)))
    }

    /// The objects that are not CRDs.
    pub fn resources(&self) -> impl Iterator<Item = &Node> {
        self.objects().filter(|node| !Crd::is_crd(node))
    }

    /// Frees the bulk of each CRD that is a document of its own. The manifest can no longer be rewritten.
    pub(super) fn forget_specs_of_crds(&mut self) {
        for document in self.documents.iter_mut().filter(|document| Crd::is_crd(document)) {
            if let Kind::Map(entries) = &mut document.kind {
                entries.retain(|entry| entry.key != "spec");
            }
        }
    }

    /// The objects in a Helm template that was not read.
    pub fn unread_objects(&self) -> Vec<UnreadObject<'_>> {
        match self.form {
            Form::UnreadTemplate => helm::unread_objects(&self.source.text),
            Form::Yaml(_) | Form::Template(_) => Vec::new(),
        }
    }

    /// Findings for what kubectl would refuse or misread. A file without a Kubernetes object is not meant for it.
    pub fn obstacles_to_kubectl(&self) -> Vec<Diagnostic> {
        let is_object = |node: &Node| node.get("kind").is_some() && node.get("metadata").is_some();
        match self.form {
            Form::Yaml(Spelling::Free) if self.objects().any(is_object) => yaml::obstacles_to_kubectl(&self.source),
            _ => Vec::new(),
        }
    }

    /// The file's text with its CRDs changed to `updated`, which lines up with `crds`.
    pub fn rewritten(&self, updated: &[Crd], rewrite: Rewrite) -> Result<String> {
        let text = self.yaml_text();
        // An edit is made to the node that stands in the text, not to its completed copy.
        let written = objects_in(&self.documents).into_iter().zip(self.objects());
        let nodes = written.filter(|(_, understood)| Crd::is_crd(understood)).map(|(object, _)| object.node);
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

/// Reads a text that is not YAML around its Helm directives. If they are not to blame, `error` stands.
fn read_as_template(source: &Arc<Source>, error: Diagnostic, warnings: &mut Diagnostics) -> Result<(Vec<Node>, Form)> {
    let Some(masked) = Masked::of(source) else { return Err(error) };
    let documents = yaml::read(&masked.source, Keys::Kubernetes, &mut Diagnostics::default());
    // Braces in a string or a comment do no harm, so hiding them leaves the error as it was.
    if documents.as_ref().is_err_and(|remaining| *remaining == error) {
        return Err(error);
    }
    if !source.text.contains(KIND) {
        warnings.report(Diagnostic::note(format!("{} is a Helm template without a CRD, and is not read", source.name)));
        return Ok((Vec::new(), Form::UnreadTemplate));
    }
    masked.check_schemas(source)?;
    let documents = documents.map_err(|remaining| helm::unreadable(source, &remaining))?;
    Ok((documents, Form::Template(masked.source)))
}

/// A slip in `kind` would make a CRD pass for some other resource.
fn check_kind(node: &Node, source: &Arc<Source>, warnings: &mut Diagnostics) -> Result<()> {
    let Some(spec) = node.get("spec") else { return Ok(()) };
    let kind = node.get("kind").and_then(Node::as_str);
    let span = source.span(node.get("kind").unwrap_or(node).range());
    if node.get("apiVersion").and_then(Node::as_str) == Some(API_VERSION) && kind != Some("ConversionReview") {
        let error = Diagnostic::error(format!("{API_VERSION} has no kind `{}`", kind.unwrap_or_default()));
        return Err(error.at(span).help(format!("write `kind: {KIND}`")));
    }
    if kind.is_none() && ["group", "names", "versions"].iter().all(|key| spec.get(key).is_some()) {
        let warning = Diagnostic::of(code::CRD_WITHOUT_KIND, "this looks like a CRD, but has no kind and is not read");
        warnings.report(warning.at(span).help(format!("write `apiVersion: {API_VERSION}` and `kind: {KIND}`")));
    }
    Ok(())
}

/// An object as it stands in the text.
struct Object<'a> {
    node: &'a Node,
    /// The list object that it is an item of.
    list: Option<&'a Node>,
}

impl Object<'_> {
    /// An item of a `WidgetList` that names neither is a `Widget` of the list's `apiVersion`, as in
    /// decodeToList of apimachinery's unstructured package.
    fn completed(&self) -> Option<Node> {
        let list = self.list?;
        let Kind::Map(entries) = &self.node.kind else { return None };
        if self.node.get("apiVersion").is_some() || self.node.get("kind").is_some() {
            return None;
        }
        let kind = list.get("kind")?.as_str()?.strip_suffix("List").filter(|kind| !kind.is_empty())?;
        // What is implied stands at the start of the item.
        let start = self.node.start;
        let entry = |key: &str, text: &str| {
            let value = Node { kind: Kind::Str(text.into()), start, end: start, flow: false, indirect: true };
            Entry { key: key.into(), key_start: start, key_end: start, value }
        };
        let implied = [entry("apiVersion", list.get("apiVersion")?.as_str()?), entry("kind", kind)];
        Some(Node { kind: Kind::Map(implied.into_iter().chain(entries.iter().cloned()).collect()), ..*self.node })
    }
}

/// Every object in order. An array or a list object stands for its items.
fn objects_in(documents: &[Node]) -> Vec<Object<'_>> {
    let mut objects = Vec::new();
    add_objects(documents, None, &mut objects);
    objects
}

fn add_objects<'a>(nodes: &'a [Node], list: Option<&'a Node>, objects: &mut Vec<Object<'a>>) {
    for node in nodes {
        if let Kind::List(items) = &node.kind {
            add_objects(items, None, objects);
        } else if let Some(items) = items_of_list(node) {
            add_objects(items, Some(node), objects);
        } else {
            objects.push(Object { node, list });
        }
    }
}

fn items_of_list(node: &Node) -> Option<&[Node]> {
    let Kind::List(items) = &node.get("items")?.kind else { return None };
    let is_list = match node.get("kind").and_then(Node::as_str) {
        Some(kind) => kind.ends_with("List"),
        // Client libraries often leave the kind out when they print a list.
        None => items.iter().any(|item| item.get("kind").is_some()),
    };
    is_list.then_some(items)
}
