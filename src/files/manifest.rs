//! A YAML or JSON file of Kubernetes objects, some of which may be CRDs.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::crd::{API_VERSION, Crd, KIND, SCHEMA_KEY};
use crate::files::helm::{self, Template, UnreadObject, escape};
use crate::files::unread;
use crate::text::code;
use crate::text::data::{Data, ToData};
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
    /// A Helm template. The documents were read from its masked text.
    Template(Template),
    /// A Helm template without a CRD. It has no documents.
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
        let (documents, form) = if source.text.contains("{{") && source.text.contains(KIND) && is_for_helm(&source) {
            read_template(Template::of(&source))?
        } else {
            match yaml::read_with_spelling(&source, Keys::Kubernetes, warnings) {
                Ok((documents, spelling)) => (documents, Form::Yaml(spelling)),
                Err(error) => read_despite(error, &source, warnings)?,
            }
        };
        Manifest::of(source, documents, form, warnings)
    }

    /// For a file that an output edits. A template is read whatever it holds.
    pub fn parse_to_edit(source: Arc<Source>) -> Result<Manifest> {
        let ignored = &mut Diagnostics::default();
        let is_rendered = helm::is_rendered(source.name.as_ref());
        if !is_rendered {
            let manifest = Manifest::parse(Arc::clone(&source), ignored)?;
            if !manifest.is_unread() {
                return Ok(manifest);
            }
        }
        let (documents, form) = read_template(Template::of(&source))?;
        Manifest::of(source, documents, form, ignored)
    }

    /// The same, for its text after an edit.
    pub fn with_text(&self, text: &str) -> Result<Manifest> {
        let source = Source::new(&self.source.name, text);
        if !self.is_template() {
            return Manifest::parse(source, &mut Diagnostics::default());
        }
        let (documents, form) = read_template(Template::of(&source))?;
        Manifest::of(source, documents, form, &mut Diagnostics::default())
    }

    fn of(source: Arc<Source>, documents: Vec<Node>, form: Form, warnings: &mut Diagnostics) -> Result<Manifest> {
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
                let template = manifest.template().filter(|it| it.source.text[node.range()].contains("{{"));
                let view = template.map(|template| template.view_of_crd(node));
                crds.push(Crd::read(view.as_ref().unwrap_or(node), &manifest.source, warnings)?);
            } else {
                check_kind(node, &manifest.source, warnings)?;
                warnings.report_all(unread::api_in(node, &manifest.source));
            }
        }
        manifest.crds = crds;
        Ok(manifest)
    }

    pub fn is_template(&self) -> bool {
        self.template().is_some()
    }

    pub fn template(&self) -> Option<&Template> {
        if let Form::Template(template) = &self.form { Some(template) } else { None }
    }

    /// Whether a fault that the server would find in a CRD is only that of what stands in for a directive.
    pub fn is_about_a_directive(&self, fault: &Diagnostic) -> bool {
        let (Some(template), Some(span)) = (self.template(), &fault.span) else { return false };
        let metadata = self.crds_as_written().filter_map(|(_, node)| node.entry("metadata"));
        let may_be_approved = || {
            metadata.into_iter().any(|metadata| {
                let (start, end) = (metadata.key_start as usize, metadata.value.range().end);
                !template.directives_in(start..self.line_end(self.line_end(end))).is_empty()
            })
        };
        let start = span.start as usize;
        !template.directives_in(start..self.line_end(start)).is_empty()
            || (fault.code == Some(code::CRD_GROUP_UNAPPROVED) && may_be_approved())
    }

    /// Where the line after an offset starts.
    pub fn line_end(&self, at: usize) -> usize {
        self.source.text[at..].find('\n').map_or(self.source.text.len(), |feed| at + feed + 1)
    }

    pub fn documents(&self) -> &[Node] {
        &self.documents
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
    pub fn yaml_text(&self) -> &str {
        match &self.form {
            Form::Template(template) => &template.masked.text,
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
        // An edit is made to the node that stands in the text, not to its completed copy.
        let written = objects_in(&self.documents).into_iter().zip(self.objects());
        let nodes = written.filter(|(_, understood)| Crd::is_crd(understood)).map(|(object, _)| object.node);
        let changes = nodes.zip(self.crds.iter().zip(updated));
        self.spliced(
            changes.map(|(node, (before, after))| (node, before.to_data(), after.to_data())).collect(),
            rewrite,
        )
    }

    /// The file's text with each of some nodes changed from one value to another. What the first does not mention stays.
    pub fn edited(&self, changes: &[(&Node, Value, Value)]) -> Result<String> {
        let changes = changes.iter().map(|(node, before, after)| (*node, before.to_data(), after.to_data()));
        self.spliced(changes.collect(), Rewrite::ChangedLines)
    }

    fn spliced(&self, mut changes: Vec<(&Node, Data, Data)>, rewrite: Rewrite) -> Result<String> {
        let Some(template) = self.template() else { return self.spliced_yaml(changes, rewrite) };
        changes.retain(|(_, before, after)| before != after);
        if changes.is_empty() {
            return Ok(self.source.text.clone());
        }
        // Both sides are escaped, so that text which stays keeps its spelling, and new text renders as it is.
        let escaped = |data: Data| escape::each_string(data.into_value(), &escape::in_data);
        let values: Vec<_> =
            changes.into_iter().map(|(node, before, after)| (node, escaped(before), escaped(after))).collect();
        let changes = values.iter().map(|(node, before, after)| (*node, before.to_data(), after.to_data()));
        let edited = self.spliced_yaml(changes.collect(), rewrite)?;
        let mut places: Vec<Range<usize>> = values.iter().map(|(node, ..)| node.range()).collect();
        places.sort_by_key(|place| place.start);
        template.unmask(&escape::finish(&edited), &places)
    }

    fn spliced_yaml(&self, changes: Vec<(&Node, Data, Data)>, rewrite: Rewrite) -> Result<String> {
        let text = self.yaml_text();
        let changes = changes.into_iter().map(|(node, before, after)| {
            let detected = Style::detect(node, text);
            let (style, rewrite_key) = match rewrite {
                Rewrite::ChangedLines => (detected, None),
                Rewrite::WholeSchemas => (Style { step: detected.step, ..Style::V3 }, Some(SCHEMA_KEY)),
            };
            Change { node, before, after, style, rewrite_key }
        });
        yaml::splice(text, &self.documents, &changes.collect::<Vec<_>>()).ok_or_else(|| {
            Diagnostic::error(format!("cannot edit {} without rewriting all of it", self.source.name))
                .help("spell out its anchors and merge keys, or write it in block style")
        })
    }

    /// The file's text with `<no value>`, which Helm would delete, spelled in another way in each CRD.
    pub fn without_no_value(&self) -> Result<String> {
        let with_no_value = self.crds_as_written().filter(|(_, node)| self.source.text[node.range()].contains("<no"));
        let values: Vec<_> =
            with_no_value.map(|(_, node)| (node, escape::each_string(node.to_value(), &escape::no_value))).collect();
        let changes = values.iter().map(|(node, after)| (*node, node.to_data(), after.to_data()));
        let edited = escape::finish(&self.spliced_yaml(changes.collect(), Rewrite::ChangedLines)?);
        self.template().map_or(Ok(edited.clone()), |template| template.unmask(&edited, &[]))
    }
}

/// In a revision, the chart cannot be seen. Only a text that was written for Helm has an escape.
fn is_for_helm(source: &Source) -> bool {
    helm::is_rendered(source.name.as_ref())
        || (source.name.contains("templates/") && source.name.contains(':') && source.text.contains("{{`"))
}

/// Reads a text that is not YAML around its Helm directives. If they are not to blame, `error` stands.
fn read_despite(error: Diagnostic, source: &Arc<Source>, warnings: &mut Diagnostics) -> Result<(Vec<Node>, Form)> {
    let template = Template::of(source);
    // Braces in a string or a comment do no harm, so hiding them leaves the error as it was.
    if yaml::read(&template.masked, Keys::Kubernetes, &mut Diagnostics::default())
        .is_err_and(|remaining| remaining == error)
    {
        return Err(error);
    }
    if !source.text.contains(KIND) {
        warnings.report(Diagnostic::note(format!("{} is a Helm template without a CRD, and is not read", source.name)));
        return Ok((Vec::new(), Form::UnreadTemplate));
    }
    read_template(template)
}

fn read_template(template: Template) -> Result<(Vec<Node>, Form)> {
    let documents = yaml::read(&template.masked, Keys::Kubernetes, &mut Diagnostics::default());
    template.check_schemas(documents.as_deref().unwrap_or_default())?;
    let documents = documents.map_err(|error| {
        let at = error.span.as_ref().map_or(0, |span| span.start as usize);
        template.refusal(at, &format!("that is not YAML without its directives ({})", error.message))
    })?;
    Ok((documents, Form::Template(template)))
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
