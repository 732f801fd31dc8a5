//! CRDs written by hand whose schemas use `$ref` and `allOf`, which the API server forbids.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::definitions::{Definitions, Dialect};
use super::reference::{self, declares_structure};
use crate::crd::schema::{Schema, Type};
use crate::crd::{Crd, Kubernetes, OBJECT_META};
use crate::files::reader::Reader;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result, nearest_type};
use crate::text::limits;
use crate::text::source::{Source, Span};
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
    ids: FxHashMap<Address, TypeId>,
    /// The definitions that the model declares, and whose own references are yet to be resolved.
    pending: Vec<Pending>,
    /// How many more nodes of JSON Schema may be converted to merge variants.
    budget: usize,
    pub diagnostics: Diagnostics,
}

struct Pending {
    id: TypeId,
    schema: Schema,
    /// Its references start here.
    file: Arc<Definitions>,
}

/// A definition, as one use needs it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Address {
    file: PathBuf,
    pointer: String,
    is_nullable: bool,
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
            budget: limits::SCHEMA_SIZE.max,
            diagnostics: Diagnostics::default(),
        }
    }

    /// Makes `source` the content of `path`, to be read as JSON Schema whether or not it has `$schema`.
    pub fn provide_json_schema(&mut self, path: &Path, source: Arc<Source>) -> Result<()> {
        self.add_file(path, source, Dialect::JsonSchema)
    }

    fn add_file(&mut self, path: &Path, source: Arc<Source>, assumed: Dialect) -> Result<()> {
        let definitions = Definitions::read(path, source, assumed, &mut self.diagnostics)?;
        self.files.insert(identity(path), Arc::new(definitions));
        Ok(())
    }

    fn file(&mut self, path: &Path) -> Result<Arc<Definitions>> {
        let key = identity(path);
        if !self.files.contains_key(&key) {
            let source = self
                .reader
                .read(path)
                .map_err(|error| error.help("a path in $ref starts at the file that holds it"))?;
            self.add_file(path, source, Dialect::Crd)?;
        }
        Ok(Arc::clone(&self.files[&key]))
    }

    /// `template`, which stands in the file at `path`, with every reference spelled out.
    pub fn expand(&mut self, template: &Crd, path: &Path) -> Result<Crd> {
        let mut crd = template.clone();
        crd.remove_definitions();
        for slot in crd.schemas_mut() {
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
        while let Some(Pending { id, schema, file }) = self.pending.pop() {
            let node = self.lift(&schema, &file.path);
            self.model.define(id, node);
        }
        self.lowerer.root(&self.model, id)
    }

    /// The model's node for a schema that stands in the file at `path`.
    fn lift(&mut self, schema: &Schema, path: &Path) -> Node {
        let mut keywords = schema.clone();
        keywords.other.retain(|(key, _)| key != reference::KEY && !Schema::DEFINITION_KEYS.contains(&key.as_str()));

        // The parts are what the value is made of besides its own fields.
        let mut parts = Vec::from_iter(self.referent(schema, path));
        keywords.all_of.retain(|branch| !declares_structure(branch));
        for branch in schema.all_of.iter().filter(|branch| declares_structure(branch)) {
            parts.push(self.lift(branch, path));
        }
        let mut fields = Vec::new();
        for (name, property) in std::mem::take(&mut keywords.properties) {
            fields.push(Field { go_name: name.clone(), json_name: Some(name), node: self.lift(&property, path) });
        }
        if schema.values().is_some() {
            keywords.additional_properties = None;
        }
        if let Some(element) = schema.element() {
            let element = Box::new(self.lift(element, path));
            let shape = if keywords.items.take().is_some() { Shape::List(element) } else { Shape::Map(element) };
            parts.push(Node { keywords: Schema::default(), shape });
        }

        let adds_nothing = |part: &Node| part.keywords == Schema::default() && part.keywords.origin.faults.is_empty();
        let shape = match parts.as_mut_slice() {
            [] if fields.is_empty() => Shape::Leaf,
            // A plain reference, list or map needs no struct around it.
            [only] if fields.is_empty() && adds_nothing(only) => std::mem::take(&mut only.shape),
            _ => Shape::Struct(parts.into_iter().map(|part| self.inlined(part)).chain(fields).collect()),
        };
        Node { keywords, shape }
    }

    /// Like an embedded struct in Go, it goes by the name of its type.
    fn inlined(&self, node: Node) -> Field {
        let name = if let Shape::Named(id) = node.shape { &self.model.get(id).name } else { "" };
        Field { go_name: name.rsplit('.').next().unwrap_or_default().into(), json_name: None, node }
    }

    /// What the schema's `$ref` names. `None` if it has none, or one that is in error.
    fn referent(&mut self, schema: &Schema, path: &Path) -> Option<Node> {
        let reference = reference::of(schema)?;
        let place = || schema.origin.span().map(|span| narrowed(span, reference.as_str().unwrap_or(reference::KEY)));
        let resolved = self.resolve(reference, schema, path).map_err(|error| error.or_at(place()));
        self.diagnostics.report_err(resolved).map(Node::named)
    }

    fn resolve(&mut self, reference: &Value, user: &Schema, from: &Path) -> Result<TypeId> {
        let Some(reference) = reference.as_str() else {
            let error = Diagnostic::error("$ref must be a string");
            return Err(error.help("quote it: a value that starts with # is a comment"));
        };
        if reference.contains("://") {
            let error = Diagnostic::error(format!("$ref cannot fetch {reference}"));
            return Err(error.help("save the file beside the template"));
        }
        let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let has_extension = [".yaml", ".yml", ".json"].iter().any(|extension| file.ends_with(extension));
        if !reference.contains('#') && !has_extension {
            return self.catalogue.add(&mut self.model, reference).ok_or_else(|| self.unknown_type(reference));
        }
        // schemars names the types of k8s-openapi as OpenAPI does.
        if let Some(name) = pointer.rsplit('/').next().filter(|name| name.starts_with("io.k8s."))
            && let Some(id) = self.catalogue.add(&mut self.model, name)
        {
            return Ok(id);
        }
        let path = if file.is_empty() { from.to_owned() } else { from.parent().unwrap_or(from).join(file) };
        let address = Address { file: identity(&path), pointer: pointer.to_owned(), is_nullable: user.nullable };
        self.declare(address, &path, reference)
    }

    /// The id of a definition in the file at `path`. A new one is declared now, and defined in `lower`.
    fn declare(&mut self, address: Address, path: &Path, reference: &str) -> Result<TypeId> {
        if let Some(id) = self.ids.get(&address) {
            return Ok(*id);
        }
        let file = self.file(path)?;
        let definition = file.find(&address.pointer)?;
        let schema = if address.is_nullable {
            definition.nullable_schema(&mut self.budget)
        } else {
            definition.schema(&mut self.budget, &mut self.diagnostics)
        };
        let id = match schema {
            Some(schema) => {
                let id = self.model.declare(definition.name);
                self.pending.push(Pending { id, schema, file: Arc::clone(&file) });
                id
            }
            // Most definitions are the same for a nullable use, and then both uses share one type.
            None if address.is_nullable => {
                self.declare(Address { is_nullable: false, ..address.clone() }, path, reference)?
            }
            None => {
                let error = Diagnostic::error(format!("{reference} is not a schema"));
                return Err(error.help("point at a map of keywords"));
            }
        };
        self.ids.insert(address, id);
        Ok(id)
    }

    fn unknown_type(&self, name: &str) -> Diagnostic {
        if canonical_name(name).is_some() {
            return Diagnostic::error(format!("Kubernetes {} has no {name}", self.kubernetes))
                .help("choose another Kubernetes version");
        }
        let error = Diagnostic::error(format!("unknown type {name}"))
            .help("name an upstream type, as in k8s.io/api/core/v1.PodSpec, or a definition, as in common.yaml#/Name");
        match nearest_type(name, self.catalogue.names()) {
            Some(guess) => error.help(format!("did you mean `{guess}`?")),
            None => error,
        }
    }
}

/// The same for every path to one file.
fn identity(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// The first place at or after `span` where `text` stands.
fn narrowed(span: Span, text: &str) -> Span {
    let start = span.start as usize;
    span.source.text[start..]
        .find(text)
        .map_or(span.clone(), |at| span.source.span(start + at..start + at + text.len()))
}
