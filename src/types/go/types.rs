//! Turns Go type declarations and their markers into model nodes.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::comment::{description, marker_lines};
use super::methods::implements;
use super::package::{Declaration, Package};
use super::program::Program;
use super::resolve::Resolved;
use super::scan::string_constants;
use super::syntax::{Comments, Expression, Form, Marshaler, Piece};
use super::{known, standard};
use crate::crd::schema::{Schema, Type};
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::limits;
use crate::types::compat::{Release, Switch};
use crate::types::marker::{self, Marker, Target, unquote};
use crate::types::model::{Model, Node, Shape, TypeId};

#[derive(Clone, Copy)]
pub struct Options {
    pub release: Release,
    pub ignore_unexported_fields: bool,
    pub allow_floats: bool,
    pub embedded_object_meta: bool,
}

/// The model of the types asked for so far. What is wrong with a type rides on its node as a fault.
pub struct Types<'a> {
    pub model: Model,
    /// The packages that those types came from, in the order of first use.
    pub packages: Vec<Arc<Package>>,
    pub(super) program: &'a Program,
    pub(super) options: Options,
    pub(super) optional_by_default: FxHashMap<*const Package, bool>,
    ids: FxHashMap<(usize, usize), TypeId>,
    /// Declared in the model, and yet to be defined.
    pending: Vec<Option<Declaration>>,
    first_pending: usize,
}

impl<'a> Types<'a> {
    pub fn new(program: &'a Program, options: Options) -> Types<'a> {
        Types {
            model: Model::default(),
            packages: Vec::new(),
            program,
            options,
            optional_by_default: FxHashMap::default(),
            ids: FxHashMap::default(),
            pending: Vec::new(),
            first_pending: 0,
        }
    }

    /// Adds a type to the model, with every type that it needs.
    pub fn add(&mut self, declaration: &Declaration) -> TypeId {
        let id = self.refer(declaration);
        // Level by level, so that a chain of types is followed no further than a schema can be deep.
        for _ in 0..2 * limits::TYPE_DEPTH.max {
            let level = self.first_pending..self.pending.len();
            self.first_pending = level.end;
            level.for_each(|at| self.define(TypeId(at)));
        }
        id
    }

    fn refer(&mut self, declaration: &Declaration) -> TypeId {
        *self.ids.entry(declaration.key()).or_insert_with(|| {
            let package = &declaration.package;
            self.optional_by_default.entry(Arc::as_ptr(package)).or_insert_with(|| {
                self.packages.push(Arc::clone(package));
                !package.markers(&["kubebuilder:validation:Optional"], self.options.release, |_| true).is_empty()
            });
            self.pending.push(Some(declaration.clone()));
            self.model.declare(format!("{}.{}", package.import_path, declaration.name()))
        })
    }

    fn define(&mut self, id: TypeId) {
        let Some(declaration) = self.pending[id.0].take() else { return };
        let known = known::node(&declaration.package.import_path, declaration.name(), &self.options);
        let mut node = known.unwrap_or_else(|| self.declared(&declaration));
        node.keywords.origin.place.0 = Some(declaration.span());
        self.model.define(id, node);
    }

    /// The markers of a type, in the order in which they stand.
    pub fn markers_of(&self, declaration: &Declaration) -> Vec<Marker> {
        self.markers(declaration, declaration.spec().comments, Target::Type, &mut Vec::new())
    }

    pub(super) fn markers(
        &self,
        scope: &Declaration,
        comments: Comments,
        target: Target,
        faults: &mut Vec<Diagnostic>,
    ) -> Vec<Marker> {
        let (file, release) = (&scope.file, self.options.release);
        let mut markers = Vec::new();
        for line in marker_lines(file, comments.detached).chain(marker_lines(file, comments.doc)) {
            let text = file.text(line);
            match marker::parse(text, target, release, || file.span(line)) {
                Some(Ok(marker)) => markers.push(marker),
                Some(Err(error)) => faults.push(error),
                None if !scope.package.is_own => {}
                None if target == Target::Type
                    && line.end <= comments.detached.end
                    && marker::is_known(text, Target::Package, release) => {}
                None => faults.extend(
                    marker::explain_unknown(text, Some(target), release).map(|warning| warning.at(file.span(line))),
                ),
            }
        }
        marker::sort(&mut markers);
        markers
    }

    fn declared(&mut self, declaration: &Declaration) -> Node {
        let spec = declaration.spec();
        let mut faults = Vec::new();
        let markers = self.markers(declaration, spec.comments, Target::Type, &mut faults);
        let mut node = self.self_encoding(declaration, &markers).unwrap_or_else(|| {
            let mut node = match &spec.expression.form {
                Form::Struct(fields) => self.structure(declaration, fields, &markers),
                _ => self.expression(declaration, &spec.expression),
            };
            node.keywords.description = description(declaration.file.text(spec.comments.doc), self.options.release);
            self.apply_to_type(declaration, &markers, &mut node);
            let mut expression = &spec.expression;
            while let Form::Pointer(inner) = &expression.form
                && !self.options.release.has(Switch::PointerMarkersOnce)
            {
                apply(&markers, &mut node);
                expression = inner;
            }
            node
        });
        node.keywords.origin.faults.extend(faults);
        node
    }

    /// A type that marshals itself is described by its markers alone.
    fn self_encoding(&mut self, declaration: &Declaration, markers: &[Marker]) -> Option<Node> {
        let release = self.options.release;
        let has = |method| implements(self.program, declaration, method);
        let typed = markers
            .iter()
            .any(|marker| marker.is("kubebuilder:validation:Type") && !marker.on_items && marker.value != "");
        let is_text = release.has(Switch::TextMarshalers) && !has(Marshaler::Json) && has(Marshaler::Text);
        if !(is_text || typed && release.has(Switch::JsonMarshalers) && has(Marshaler::Json)) {
            return None;
        }
        let mut node = Node::leaf(Schema { kind: is_text.then_some(Type::String), ..Schema::default() });
        self.apply_to_type(declaration, markers, &mut node);
        if is_text && !node.keywords.is(Type::String) {
            let error = Diagnostic::error(format!("{} has MarshalText, so its type is string", declaration.name()));
            node.keywords.origin.faults.push(error.at(declaration.span()).help("remove its Type marker"));
        }
        Some(node)
    }

    fn apply_to_type(&self, declaration: &Declaration, markers: &[Marker], node: &mut Node) {
        if let Some(marker) = markers.iter().find(|marker| marker.is("k8s:enum")) {
            let fault = self.enumerate(declaration, marker, &mut node.keywords).err();
            node.keywords.origin.faults.extend(fault);
        }
        apply(markers, node);
    }

    fn enumerate(&self, declaration: &Declaration, marker: &Marker, keywords: &mut Schema) -> Result<()> {
        if self.basic(declaration) != Some("string") {
            return Err(marker.fault("needs a type that is a string"));
        }
        let mut values = Vec::new();
        for file in &declaration.package.files {
            values.extend(string_constants(file, declaration.name())?.into_iter().filter_map(unquote));
        }
        // controller-gen sorts the values as JSON, closing quote and all.
        values.sort_by_cached_key(|value| serde_json::Value::from(value.as_str()).to_string());
        keywords.kind = Some(Type::String);
        keywords.enumeration = values.into_iter().map(Into::into).collect();
        if keywords.enumeration.is_empty() { Err(marker.fault("finds no constants of this type")) } else { Ok(()) }
    }

    /// The predeclared type that a declaration comes down to.
    fn basic(&self, declaration: &Declaration) -> Option<&'static str> {
        match self.program.underlying(Resolved::Declared(declaration.clone()))? {
            Resolved::Predeclared(name) => Some(name),
            Resolved::Declared(_) => None,
        }
    }

    pub(super) fn expression(&mut self, scope: &Declaration, expression: &Expression) -> Node {
        self.try_expression(scope, expression)
            .unwrap_or_else(|error| faulty(error.or_at(scope.file.span(expression.piece))))
    }

    fn try_expression(&mut self, scope: &Declaration, expression: &Expression) -> Result<Node> {
        let holding = |kind, shape| Ok(Node { keywords: Schema::of(kind), shape });
        match &expression.form {
            Form::Name { qualifier, name } => self.name(scope, *qualifier, *name),
            Form::Pointer(inner) => self.try_expression(scope, inner),
            Form::Slice(item) if scope.file.text(item.piece) == "byte" => {
                Ok(Node::leaf(Schema { format: Some("byte".into()), ..Schema::of(Type::String) }))
            }
            Form::Slice(item) | Form::Array(item) => {
                holding(Type::Array, Shape::List(Box::new(self.expression(scope, item))))
            }
            Form::Map(key, value) if self.is_string_key(scope, key)? => {
                holding(Type::Object, Shape::Map(Box::new(self.expression(scope, value))))
            }
            Form::Map(key, _) => {
                let error =
                    Diagnostic::error(format!("a map's keys must be strings, not {}", scope.file.text(key.piece)));
                Err(error.help("use a string type for the key, or a list of pairs"))
            }
            Form::Struct(_) => {
                Err(Diagnostic::error("a struct without a name has no schema").help("declare it as a type"))
            }
            Form::Unsupported(what) => Err(unsupported(what)),
        }
    }

    fn is_string_key(&self, scope: &Declaration, key: &Expression) -> Result<bool> {
        let Form::Name { qualifier, name } = key.form else { return Ok(false) };
        Ok(match self.program.resolve(scope, qualifier, name)? {
            Resolved::Predeclared(name) => name == "string",
            Resolved::Declared(declaration) => {
                self.basic(&declaration) == Some("string")
                    || self.options.release.has(Switch::TextMapKeys)
                        && implements(self.program, &declaration, Marshaler::Text)
            }
        })
    }

    fn name(&mut self, scope: &Declaration, qualifier: Piece, name: Piece) -> Result<Node> {
        let release = self.options.release;
        let is_local = qualifier.is_empty();
        let mut resolved = self.program.resolve(scope, qualifier, name)?;
        for step in 0..limits::TYPE_DEPTH.max {
            let declaration = match resolved {
                Resolved::Predeclared(name) => return self.predeclared(name).map(Node::leaf),
                Resolved::Declared(declaration) => declaration,
            };
            let spec = declaration.spec();
            // Some aliases are seen through, and lose their own comment and markers.
            let is_kept = release.has(Switch::AliasesAreTypes) && (!is_local || step > 0);
            if let (true, Form::Name { qualifier, name }) = (spec.is_alias && !is_kept, &spec.expression.form) {
                resolved = self.program.resolve(&declaration, *qualifier, *name)?;
                match resolved {
                    Resolved::Predeclared(basic) if release.has(Switch::NamedAliases) => {
                        return Ok(Node {
                            keywords: self.predeclared(basic)?,
                            shape: Shape::Named(self.refer(&declaration)),
                        });
                    }
                    _ => continue,
                }
            }
            let id = self.refer(&declaration);
            let mut node = Node::named(id);
            if is_local
                && !spec.is_alias
                && release.has(Switch::TypedLocalScalars)
                && self.basic(&declaration).is_some()
            {
                self.define(id);
                let Schema { kind, format, .. } = &self.model.get(id).node.keywords;
                (node.keywords.kind, node.keywords.format) = (*kind, format.clone());
            }
            return Ok(node);
        }
        Err(limits::TYPE_DEPTH.exceeded())
    }

    fn predeclared(&self, name: &str) -> Result<Schema> {
        let (kind, format) = match name {
            "string" => (Type::String, None),
            "bool" => (Type::Boolean, None),
            "int32" | "uint32" | "rune" => (Type::Integer, Some("int32".into())),
            "int64" | "uint64" => (Type::Integer, Some("int64".into())),
            "float32" | "float64" if self.options.allow_floats => (Type::Number, None),
            "float32" | "float64" => {
                return Err(Diagnostic::error("floats are off by default, as languages round them differently")
                    .help("use a string or resource.Quantity, or pass crd:allowDangerousTypes=true"));
            }
            "any" | "error" => return Err(unsupported("an interface")),
            "complex64" | "complex128" => return Err(unsupported("a complex number")),
            _ => (Type::Integer, None),
        };
        Ok(Schema { format, ..Schema::of(kind) })
    }

    /// A note for an undocumented field that controller-gen would describe from the standard library.
    pub(super) fn missing_standard_comment(&self, scope: &Declaration, expression: &Expression) -> Option<Diagnostic> {
        let Form::Name { qualifier, name } = expression.without_pointers().form else { return None };
        let Ok(Resolved::Declared(used)) = self.program.resolve(scope, qualifier, name) else { return None };
        (standard::is_outline(&used.package) && !implements(self.program, &used, Marshaler::Text)).then(|| {
            Diagnostic::note(format!(
                "with no Go installed, this field lacks the description of {}",
                scope.file.text(expression.piece)
            ))
            .at(scope.file.span(expression.piece))
            .help("give the field a comment, or set GOROOT")
        })
    }
}

fn unsupported(what: &str) -> Diagnostic {
    Diagnostic::error(format!("{what} has no schema"))
        .help("use apiextensionsv1.JSON, mark the field Schemaless, or tag it `json:\"-\"`")
}

pub(super) fn faulty(error: Diagnostic) -> Node {
    let mut node = Node::default();
    node.keywords.origin.faults.push(error);
    node
}

pub(super) fn apply(markers: &[Marker], node: &mut Node) {
    // Where the type itself failed, every marker would fail after it.
    if !node.keywords.origin.faults.is_empty() {
        return;
    }
    for marker in markers {
        let result = match (&mut node.shape, marker.on_items) {
            (_, false) => marker.apply(&mut node.keywords),
            (Shape::List(items), true) if node.keywords.is(Type::Array) => marker.apply(&mut items.keywords),
            (_, true) => Err(marker.fault("with `items:` needs a list that is spelled out here")),
        };
        node.keywords.origin.faults.extend(result.err());
    }
}
