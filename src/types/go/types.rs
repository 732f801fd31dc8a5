//! Turns Go type declarations and their markers into the model's named types.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::comment::description;
use super::go_type::{GoType, Kind, Named, NamedKey};
use super::package::{Declaration, Package};
use super::program::Program;
use super::scan::constants_of;
use super::syntax::{Form, Method};
use super::{known, workaround};
use crate::crd::schema::{Schema, Type};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::limits;
use crate::types::compat::{Release, Switch};
use crate::types::marker::{Marker, Target, apply_to_node, unquote};
use crate::types::model::{Model, Node, TypeId};

#[derive(Clone, Copy)]
pub struct Options {
    pub release: Release,
    pub ignore_unexported_fields: bool,
    pub allow_floats: bool,
    pub object_meta: ObjectMeta,
    /// Whether a type loses its content where controller-gen's does.
    pub keeps_traps: bool,
}

/// Which fields an embedded ObjectMeta has.
#[derive(Clone, Copy, PartialEq)]
pub enum ObjectMeta {
    Empty,
    /// Those that `generateEmbeddedObjectMeta` keeps.
    Common,
    Whole,
}

/// The model of the types asked for so far. What is wrong with a type rides on its node as a fault.
pub struct Types<'a> {
    pub model: Model,
    /// The packages that those types came from, in the order of first use.
    pub packages: Vec<Arc<Package>>,
    pub(super) program: &'a Program,
    pub(super) options: Options,
    /// For each of `packages`, whether it has the marker `kubebuilder:validation:Optional`.
    pub(super) optional_by_default: FxHashMap<*const Package, bool>,
    ids: FxHashMap<NamedKey, TypeId>,
    /// By id, the types that the model declares and that are yet to be defined.
    pending: Vec<Option<Named>>,
    first_pending: usize,
    generic_instances: usize,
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
            generic_instances: 0,
        }
    }

    /// Adds a type to the model, with every type that it needs.
    pub fn add(&mut self, declaration: &Declaration) -> TypeId {
        let id = self.refer(&Named::of(declaration.clone()));
        // Level by level, so that a chain of types is followed no further than a schema can be deep.
        for _ in 0..2 * limits::TYPE_DEPTH.max {
            let level = self.first_pending..self.pending.len();
            self.first_pending = level.end;
            for index in level {
                self.define(TypeId(index));
            }
        }
        id
    }

    /// Adds the type with a full name such as `k8s.io/api/core/v1.PodSpec`, as the first root package would import it.
    pub fn add_named(&mut self, name: &str) -> Option<TypeId> {
        let (path, short_name) = name.rsplit_once('.')?;
        let package = self.program.import(&self.program.roots.first()?.package, path).ok()?;
        Some(self.add(&self.program.declaration(&package, short_name)?))
    }

    /// The markers of a type, in the order in which they take effect.
    pub fn markers_of(&self, declaration: &Declaration) -> Vec<Marker> {
        // Their faults are reported with the type's schema.
        let mut unreported = Diagnostics::default();
        declaration.markers(declaration.spec().comments, Target::Type, self.options.release, &mut unreported)
    }

    /// The id of a type, which is defined later if it is new. Each instance of a generic type has its own.
    pub(super) fn refer(&mut self, named: &Named) -> TypeId {
        let key = named.key();
        if let Some(id) = self.ids.get(&key) {
            return *id;
        }
        self.note_package(&named.declaration.package);
        self.pending.push(Some(named.clone()));
        let id = self.model.declare(named.full_name());
        self.ids.insert(key, id);
        id
    }

    fn note_package(&mut self, package: &Arc<Package>) {
        if !self.optional_by_default.contains_key(&Arc::as_ptr(package)) {
            let markers = package.markers(&["kubebuilder:validation:Optional"], self.options.release, |_| true);
            self.optional_by_default.insert(Arc::as_ptr(package), !markers.is_empty());
            self.packages.push(Arc::clone(package));
        }
    }

    /// Does nothing for a type that is defined already.
    pub(super) fn define(&mut self, id: TypeId) {
        let Some(named) = self.pending[id.0].take() else { return };
        let declaration = &named.declaration;
        let is_instance = !named.arguments.is_empty();
        if is_instance {
            self.generic_instances += 1;
        }
        let mut node = if is_instance && self.generic_instances > limits::GENERIC_INSTANCES.max {
            faulty(limits::GENERIC_INSTANCES.exceeded().at(declaration.span()))
        } else if let Some(known) = known::node(&declaration.package.import_path, declaration.name(), &self.options) {
            known
        } else {
            self.declared(&named)
        };
        node.keywords.origin.place.0 = Some(declaration.span());
        let data_loss = known::data_loss(declaration, &node, self.options.release);
        node.keywords.origin.faults.extend(data_loss);
        self.model.define(id, node);
    }

    /// As `infoToSchema` in controller-tools' pkg/crd/schema.go.
    fn declared(&mut self, named: &Named) -> Node {
        let declaration = &named.declaration;
        let mut faults = Diagnostics::default();
        let markers = declaration.markers(declaration.spec().comments, Target::Type, self.options.release, &mut faults);
        let mut node = match self.self_encoding(named, &markers) {
            Some(node) => node,
            None => self.spelled_out(named, &markers),
        };
        node.keywords.origin.faults.extend(faults);
        workaround::offer_for_type(named, &mut node);
        node
    }

    /// A type that marshals itself is described by its markers alone.
    pub(super) fn self_encoding(&self, named: &Named, markers: &[Marker]) -> Option<Node> {
        let release = self.options.release;
        let go_type = named.clone().into_type();
        let has = |method| self.program.implements(&go_type, method);
        let sets_type =
            |marker: &Marker| marker.is("kubebuilder:validation:Type") && !marker.on_items && marker.value != "";
        // encoding/json prefers MarshalJSON. Only a Type marker says what that method writes.
        let is_text = release.has(Switch::TextMarshalers) && has(Method::MarshalText) && !has(Method::MarshalJson);
        let is_typed_json =
            release.has(Switch::JsonMarshalers) && markers.iter().any(sets_type) && has(Method::MarshalJson);
        if !is_text && !is_typed_json {
            return None;
        }
        let mut node = Node::leaf(if is_text { Schema::of(Type::String) } else { Schema::default() });
        self.apply_to_type(named, markers, &mut node);
        if is_text && !node.keywords.is(Type::String) {
            let message = format!("{} has MarshalText, so its type is string", named.declaration.name());
            let error = Diagnostic::of(code::TEXT_MARSHALER_TYPE, message);
            node.keywords.origin.faults.push(error.at(go_type.span).help("remove its Type marker"));
        }
        Some(node)
    }

    /// A type that is described by the right-hand side of its declaration.
    fn spelled_out(&mut self, named: &Named, markers: &[Marker]) -> Node {
        let declaration = &named.declaration;
        let spec = declaration.spec();
        let definition = self.program.definition(named);
        let mut node = match &definition.kind {
            Kind::Struct(structure) => self.structure(structure, markers),
            _ => self.use_of(&definition),
        };
        node.keywords.description = description(declaration.file.text(spec.comments.doc), self.options.release);
        self.apply_to_type(named, markers, &mut node);
        if !self.options.release.has(Switch::PointerMarkersOnce) {
            let mut expression = &spec.expression;
            while let Form::Pointer(target) = &expression.form {
                apply_to_node(markers, &mut node);
                expression = target;
            }
        }
        node
    }

    fn apply_to_type(&self, named: &Named, markers: &[Marker], node: &mut Node) {
        if let Some(marker) = markers.iter().find(|marker| marker.is("k8s:enum"))
            && let Err(fault) = self.enumerate(named, marker, &mut node.keywords)
        {
            node.keywords.origin.faults.push(fault);
        }
        apply_to_node(markers, node);
    }

    /// Lists the constants of a type as its enum.
    fn enumerate(&self, named: &Named, marker: &Marker, keywords: &mut Schema) -> Result<()> {
        if self.basic(&named.clone().into_type()) != Some("string") {
            return Err(marker.fault("needs a type that is a string"));
        }
        let mut values = Vec::new();
        for file in &named.declaration.package.files {
            let constants = constants_of(file, named.declaration.name())?;
            values.extend(constants.iter().filter(|it| !it.is_converted).filter_map(|it| unquote(it.literal)));
        }
        // controller-gen sorts the values as JSON, closing quote and all.
        values.sort_by_cached_key(|value| serde_json::Value::from(value.as_str()).to_string());
        keywords.kind = Some(Type::String);
        keywords.enumeration = values.into_iter().map(Into::into).collect();
        if keywords.enumeration.is_empty() { Err(marker.fault("finds no constants of this type")) } else { Ok(()) }
    }

    /// The predeclared boolean, number or string that a type comes down to.
    pub(super) fn basic(&self, go_type: &GoType) -> Option<&'static str> {
        match self.program.underlying(go_type).kind {
            Kind::Basic(name) => Some(name),
            _ => None,
        }
    }
}

pub(super) fn faulty(error: Diagnostic) -> Node {
    let mut node = Node::default();
    node.keywords.origin.faults.push(error);
    node
}
