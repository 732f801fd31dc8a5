//! CRDs written by hand whose schemas use `$ref` and `allOf`, which the API server forbids.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::json_schema;
use super::pointer::unescape;
use crate::crd::Crd;
use crate::crd::Kubernetes;
use crate::crd::OBJECT_META;
use crate::crd::schema::{Additional, Schema, Type};
use crate::files::reader::Reader;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::{Source, Span};
use crate::text::yaml::{self, Keys};
use crate::types::lower::{Conflicts, Depths, Lowerer};
use crate::types::model::{Field, Model, Node, Shape, TypeId};
use crate::types::upstream::{Catalogue, canonical_name};

/// Resolves references, to upstream types and to definitions in files, each of which is read once.
pub struct Templates<'a> {
    model: Model,
    kubernetes: Kubernetes,
    catalogue: Catalogue,
    lowerer: Lowerer<'a>,
    files: FxHashMap<PathBuf, Arc<Definitions>>,
    reader: &'a Reader<'a>,
    /// By file and JSON pointer.
    ids: FxHashMap<(PathBuf, String), TypeId>,
    pending: Vec<(TypeId, Schema, Arc<Definitions>)>,
    pub diagnostics: Diagnostics,
}

/// A file that references can point into.
struct Definitions {
    path: PathBuf,
    source: Arc<Source>,
    documents: Vec<yaml::Node>,
    /// Made structural on reading, so its nodes have no positions.
    is_json_schema: bool,
}

impl<'a> Templates<'a> {
    pub fn new(kubernetes: Kubernetes, depths: &'a Depths, reader: &'a Reader<'a>) -> Templates<'a> {
        Templates {
            model: Model::default(),
            kubernetes,
            catalogue: Catalogue::new(kubernetes),
            lowerer: Lowerer::new(Conflicts::UseWins, depths),
            files: FxHashMap::default(),
            reader,
            ids: FxHashMap::default(),
            pending: Vec::new(),
            diagnostics: Diagnostics::default(),
        }
    }

    /// Makes `source` the content of `path`. JSON Schema that has no `$schema` needs `is_json_schema`.
    pub fn provide(&mut self, path: &Path, source: Arc<Source>, is_json_schema: bool) -> Result<()> {
        let mut documents = yaml::read(&source, Keys::Kubernetes, &mut self.diagnostics)?;
        let is_json_schema = is_json_schema || documents.iter().any(|document| document.get("$schema").is_some());
        for document in documents.iter_mut().filter(|_| is_json_schema) {
            *document = yaml::Node::from_value(&json_schema::structural(&document.to_value()));
        }
        self.files
            .insert(identity(path), Arc::new(Definitions { path: path.to_owned(), source, documents, is_json_schema }));
        Ok(())
    }

    fn file(&mut self, path: &Path) -> Result<Arc<Definitions>> {
        let key = identity(path);
        if !self.files.contains_key(&key) {
            let source = self
                .reader
                .read(path)
                .map_err(|error| error.help("a path in $ref starts at the file that holds it"))?;
            self.provide(path, source, false)?;
        }
        Ok(Arc::clone(&self.files[&key]))
    }

    /// `template`, which stands in the file at `path`, with every reference spelled out.
    pub fn expand(&mut self, template: &Crd, path: &Path) -> Result<Crd> {
        let mut crd = template.clone();
        crd.remove_definitions();
        for slot in crd.schemas.iter_mut().flatten() {
            let id = self.model.declare("");
            let node = self.lift(slot, path);
            self.model.define(id, node);
            let mut root = self.lower(id)?;
            // The server allows no more than this of a resource's own metadata.
            if let Some(metadata) =
                root.properties.get_mut("metadata").filter(|it| it.origin.type_name() == Some(OBJECT_META))
            {
                *metadata = Arc::new(Schema::of(Type::Object));
            }
            *slot = Arc::new(root);
        }
        Ok(crd)
    }

    /// The schema of a definition that has been read, or of an upstream type.
    pub fn schema_of(&mut self, name: &str) -> Option<Schema> {
        let own = self.model.types.iter().position(|known| known.name == name).map(TypeId);
        let id = own.or_else(|| self.catalogue.add(&mut self.model, name))?;
        self.lower(id).ok()
    }

    pub fn type_names(&self) -> Vec<Text> {
        self.catalogue.names().map(Text::from).chain(self.model.types.iter().map(|known| known.name.clone())).collect()
    }

    fn lower(&mut self, id: TypeId) -> Result<Schema> {
        while let Some((id, schema, file)) = self.pending.pop() {
            let node = self.lift(&schema, &file.path);
            self.model.define(id, node);
        }
        self.lowerer.root(&self.model, id)
    }

    fn lift(&mut self, schema: &Schema, path: &Path) -> Node {
        let mut keywords = schema.clone();
        keywords.other.retain(|(key, _)| key != "$ref" && !Schema::DEFINITION_KEYS.contains(&key.as_str()));
        let mut parts = Vec::new();
        if let Some((_, reference)) = schema.other.iter().find(|(key, _)| key == "$ref") {
            let span = schema.origin.span().map(|span| narrowed(span, reference.as_str().unwrap_or("$ref")));
            match self.resolve(reference, path) {
                Ok(id) => parts.push(Node::named(id)),
                Err(error) => self.diagnostics.report(error.or_at(span)),
            }
        }
        let (inlined, checks) =
            std::mem::take(&mut keywords.all_of).into_iter().partition(|branch| declares_structure(branch));
        keywords.all_of = checks;
        parts.extend(inlined.iter().map(|branch: &Arc<Schema>| self.lift(branch, path)));
        let mut fields: Vec<Field> = Vec::new();
        for (name, property) in std::mem::take(&mut keywords.properties) {
            fields.push(Field { go_name: name.clone(), json_name: Some(name), node: self.lift(&property, path) });
        }
        let values = keywords.values().cloned();
        keywords.additional_properties.take_if(|additional| matches!(additional, Additional::Schema(_)));
        let items = keywords.items.take().map(|items| Shape::List(Box::new(self.lift(&items, path))));
        let element = items.or_else(|| values.map(|values| Shape::Map(Box::new(self.lift(&values, path)))));
        parts.extend(element.map(|shape| Node { keywords: Schema::default(), shape }));
        let shape = match parts.as_mut_slice() {
            [] if fields.is_empty() => Shape::Leaf,
            [only] if fields.is_empty() && only.keywords == Schema::default() => std::mem::take(&mut only.shape),
            _ => {
                let inline = |node: Node| {
                    let name = if let Shape::Named(id) = node.shape { &self.model.get(id).name } else { "" };
                    Field { go_name: name.rsplit('.').next().unwrap_or_default().into(), json_name: None, node }
                };
                Shape::Struct(parts.into_iter().map(inline).chain(fields).collect())
            }
        };
        Node { keywords, shape }
    }

    fn resolve(&mut self, reference: &Value, from: &Path) -> Result<TypeId> {
        let Some(reference) = reference.as_str() else {
            return Err(
                Diagnostic::error("$ref must be a string").help("quote it: a value that starts with # is a comment")
            );
        };
        if reference.contains("://") {
            return Err(
                Diagnostic::error(format!("$ref cannot fetch {reference}")).help("save the file beside the template")
            );
        }
        let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let names_file =
            reference.contains('#') || [".yaml", ".yml", ".json"].iter().any(|extension| file.ends_with(extension));
        // schemars names the types of k8s-openapi as OpenAPI does.
        let last = pointer.rsplit('/').next().filter(|last| last.starts_with("io.k8s."));
        if let Some(id) =
            last.or((!names_file).then_some(reference)).and_then(|name| self.catalogue.add(&mut self.model, name))
        {
            return Ok(id);
        }
        if !names_file {
            return Err(self.unknown_type(reference));
        }
        let path = if file.is_empty() { from.to_owned() } else { from.parent().unwrap_or(from).join(file) };
        let key = (identity(&path), pointer.to_owned());
        if let Some(id) = self.ids.get(&key) {
            return Ok(*id);
        }
        let file = self.file(&path)?;
        let (name, node) = file.find(pointer)?;
        let schema = match file.is_json_schema {
            true => Schema::from_value(&node.to_value()),
            false => Schema::read(node, &file.source, &mut self.diagnostics),
        };
        let mut schema = schema.ok_or_else(|| {
            Diagnostic::error(format!("{reference} is not a schema")).help("point at a map of keywords")
        })?;
        if file.is_json_schema {
            let start = file.source.span(0..0);
            schema.origin.place.0 = Some(narrowed(start, &format!("\"{name}\":")));
            schema.title = None;
        }
        let id = self.model.declare(name);
        self.ids.insert(key, id);
        self.pending.push((id, schema, file));
        Ok(id)
    }

    fn unknown_type(&self, name: &str) -> Diagnostic {
        if canonical_name(name).is_some() {
            return Diagnostic::error(format!("Kubernetes {} has no {name}", self.kubernetes))
                .help("choose another Kubernetes version");
        }
        let error = Diagnostic::error(format!("unknown type {name}"))
            .help("name an upstream type, as in k8s.io/api/core/v1.PodSpec, or a definition, as in common.yaml#/Name");
        match crate::text::diagnostic::nearest_type(name, self.catalogue.names()) {
            Some(guess) => error.help(format!("did you mean `{guess}`?")),
            None => error,
        }
    }
}

impl Definitions {
    /// The node at a JSON pointer, and the name that overrides know it by.
    fn find(&self, pointer: &str) -> Result<(String, &yaml::Node)> {
        let tokens: Vec<String> = pointer.split('/').filter(|token| !token.is_empty()).map(unescape).collect();
        let mut candidates: Vec<&yaml::Node> = self.documents.iter().collect();
        for token in &tokens {
            let step = |node: &'_ &'_ yaml::Node| -> bool {
                node.get(token).is_some() || token.parse().is_ok_and(|at: usize| at < node.items().len())
            };
            let Some(parent) = candidates.iter().copied().find(|node| step(node)) else {
                let keys = candidates.iter().flat_map(|node| node.entries()).map(|entry| entry.key.as_str());
                let error = Diagnostic::error(format!("{} has nothing at #{pointer}", self.source.name));
                return Err(error
                    .help("after the #, list the keys that lead to the schema, each after a /")
                    .suggest(token, keys));
            };
            candidates =
                parent.get(token).or_else(|| parent.items().get(token.parse::<usize>().ok()?)).into_iter().collect();
        }
        let node = *candidates
            .first()
            .ok_or_else(|| Diagnostic::error(format!("{} is empty", self.source.name)).help("put a schema in it"))?;
        let whole = || node.get("title").and_then(yaml::Node::as_str).map(str::to_owned);
        let stem = || self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok((tokens.last().cloned().or_else(whole).unwrap_or_else(stem), node))
    }
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// A branch of `allOf` that only checks values is legal in a CRD, and stays.
fn declares_structure(branch: &Schema) -> bool {
    branch.kind.is_some()
        || branch.other.iter().any(|(key, _)| key == "$ref")
        || branch.children().map(|(_, child)| child).chain(&branch.all_of).any(|inner| declares_structure(inner))
}

/// The first place at or after `span` where `text` stands.
fn narrowed(span: Span, text: &str) -> Span {
    let start = span.start as usize;
    span.source.text[start..]
        .find(text)
        .map_or(span.clone(), |at| span.source.span(start + at..start + at + text.len()))
}
