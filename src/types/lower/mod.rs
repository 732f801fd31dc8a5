//! Turns the model into schemas. Each type is lowered once and its subtrees are shared.

mod merge;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::crd::schema::{Additional, Behind, Gated, Member, NamedType, Schema, Type};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::limits;
use crate::types::compat::Release;
use crate::types::model::{Field, Model, Node, Shape, TypeId};

/// How a keyword that both a type and its use have is settled.
#[derive(Clone, Copy)]
pub enum Conflicts {
    /// As this release of controller-gen does, mostly by moving both values into `allOf`.
    Like(Release),
    /// The use wins, and lists of rules and required names are joined.
    UseWins,
    /// The same, but of two checks on a value both hold, as between the branches of an `allOf`.
    ChecksAdd,
}

/// How many times each named type may contain itself.
pub type Depths = FxHashMap<Text, usize>;

pub struct Lowerer<'a> {
    conflicts: Conflicts,
    depths: &'a Depths,
    /// By type, and by the depth-limited types that enclose it.
    done: FxHashMap<(TypeId, Vec<TypeId>), Lowered>,
    /// The named types that are being lowered, outermost first.
    open: Vec<OpenType>,
    /// Those of the open types that have a `maxDepth`.
    enclosing: Vec<TypeId>,
}

/// A type that is met again at the same `limited_depth` would recur without end.
#[derive(Clone, Copy, PartialEq)]
struct OpenType {
    id: TypeId,
    /// How many depth-limited types enclose it.
    limited_depth: usize,
}

/// Whether a struct is a resource itself, or lies within one.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Root,
    Nested,
}

#[derive(Clone)]
struct Lowered {
    schema: Arc<Schema>,
    extent: Extent,
}

/// What a schema comes to when written out, however much of it is shared.
#[derive(Clone, Copy, Default)]
struct Extent {
    size: usize,
    height: usize,
}

impl Lowered {
    fn leaf(schema: Schema) -> Lowered {
        Lowered { schema: Arc::new(schema), extent: Extent { size: 1, height: 0 } }
    }
}

impl Extent {
    /// The size of one node without its children. Long text and long lists weigh as much as several nodes.
    fn of(keywords: &Schema) -> Extent {
        const BYTES_PER_NODE: usize = 512;
        const ENUM_VALUES_PER_NODE: usize = 8;
        let description = keywords.description.as_ref().map_or(0, |text| text.len() / BYTES_PER_NODE);
        let values = keywords.enumeration.len() / ENUM_VALUES_PER_NODE;
        Extent { size: 1 + description + values + keywords.validations.len(), height: 0 }
    }

    fn include(&mut self, part: Extent) {
        self.size += part.size;
        self.height = self.height.max(part.height + 1);
    }
}

impl<'a> Lowerer<'a> {
    pub fn new(conflicts: Conflicts, depths: &'a Depths) -> Lowerer<'a> {
        Lowerer { conflicts, depths, done: FxHashMap::default(), open: Vec::new(), enclosing: Vec::new() }
    }

    /// The schema of a whole resource. `model` may grow between calls, but not change.
    pub fn root(&mut self, model: &Model, id: TypeId) -> Result<Schema> {
        self.open.clear();
        self.enclosing.clear();
        if self.depths.contains_key(&model.get(id).name) {
            self.enclosing.push(id);
        }
        self.definition(model, id, Position::Root).map(|(schema, _)| schema)
    }

    fn definition(&mut self, model: &Model, id: TypeId, position: Position) -> Result<(Schema, Extent)> {
        let definition = model.get(id);
        let (mut schema, extent) = self.node(model, &definition.node, position)?;
        // A struct that is spelled out here hands over its members. A named type becomes the underlying one.
        let (members, underlying) = match schema.origin.named.take() {
            Some(inner) if inner.name.is_empty() => (Arc::unwrap_or_clone(inner).members, None),
            underlying => (Vec::new(), underlying),
        };
        let declared = definition.node.keywords.origin.span();
        schema.origin.named =
            Some(Arc::new(NamedType { name: definition.name.clone(), declared, members, underlying }));
        Ok((schema, extent))
    }

    fn named(&mut self, model: &Model, id: TypeId) -> Result<Lowered> {
        let key = (id, self.enclosing.clone());
        if let Some(lowered) = self.done.get(&key) {
            return Ok(lowered.clone());
        }
        let definition = model.get(id);
        let limit = self.depths.get(&definition.name);
        if limit.is_some_and(|limit| self.enclosing.iter().filter(|outer| **outer == id).count() >= *limit) {
            let kind = definition.node.keywords.kind.filter(|kind| *kind == Type::Object);
            return Ok(Lowered::leaf(Schema { kind, preserve_unknown_fields: Some(true), ..Schema::default() }));
        }
        let frame = OpenType { id, limited_depth: self.enclosing.len() };
        if let Some(start) = self.open.iter().position(|open| *open == frame) {
            // controller-gen leaves the schema empty here. See `Flattener.FlattenType` in its pkg/crd/flatten.go.
            let mut schema = Schema::default();
            schema.origin.faults.push(cycle(model, &self.open[start..]));
            return Ok(Lowered::leaf(schema));
        }
        if self.open.len() > limits::TYPE_DEPTH.max {
            return Err(limits::TYPE_DEPTH.exceeded().at(definition.node.keywords.origin.span()));
        }
        self.open.push(frame);
        if limit.is_some() {
            self.enclosing.push(id);
        }
        let (schema, extent) = self.definition(model, id, Position::Nested)?;
        self.enclosing.truncate(frame.limited_depth);
        self.open.pop();
        let lowered = Lowered { schema: Arc::new(schema), extent };
        self.done.insert(key, lowered.clone());
        Ok(lowered)
    }

    fn node(&mut self, model: &Model, node: &Node, position: Position) -> Result<(Schema, Extent)> {
        let keywords = &node.keywords;
        let mut extent = Extent::of(keywords);
        let schema = match &node.shape {
            Shape::Leaf => keywords.clone(),
            Shape::Named(id) => {
                let target = self.named(model, *id)?;
                // A use and its type come to one node.
                extent = Extent { size: extent.size + target.extent.size - 1, height: target.extent.height };
                merge::use_of(&target.schema, keywords, self.conflicts)
            }
            Shape::List(element) | Shape::Map(element) => {
                let (element, inner) = self.node(model, element, Position::Nested)?;
                extent.include(inner);
                let mut schema = keywords.clone();
                match node.shape {
                    Shape::List(_) => schema.items = Some(Arc::new(element)),
                    _ => schema.additional_properties = Some(Additional::Schema(Arc::new(element))),
                }
                schema
            }
            Shape::Struct(fields) => self.structure(model, keywords, fields, position, &mut extent)?,
        };
        if extent.size > limits::SCHEMA_SIZE.max {
            return Err(limits::SCHEMA_SIZE.exceeded().at(keywords.origin.span()));
        }
        if extent.height > limits::TYPE_DEPTH.max {
            return Err(limits::TYPE_DEPTH.exceeded().at(keywords.origin.span()));
        }
        Ok((schema, extent))
    }

    fn structure(
        &mut self,
        model: &Model,
        keywords: &Schema,
        fields: &[Field],
        position: Position,
        extent: &mut Extent,
    ) -> Result<Schema> {
        let mut own = keywords.clone();
        let mut inlined = Vec::new();
        let mut members = Vec::with_capacity(fields.len());
        for field in fields {
            let (schema, inner) = self.node(model, &field.node, Position::Nested)?;
            extent.include(inner);
            let go_name = field.go_name.clone();
            match &field.json_name {
                Some(json_name) => {
                    members.push(Member::Field { go_name, json_name: json_name.clone() });
                    own.properties.insert(json_name.clone(), Arc::new(schema));
                }
                None => {
                    if let Some(named) = &schema.origin.named {
                        members.push(Member::Inline { go_name, inlined: Arc::clone(named) });
                    }
                    inlined.push(with_gates_on_fields(schema));
                }
            }
        }
        let mut schema = merge::with_inlined(own, inlined, position, self.conflicts);
        schema.origin.named =
            Some(Arc::new(NamedType { name: Text::default(), declared: None, members, underlying: None }));
        Ok(schema)
    }
}

/// The gate of an inlined struct is for the fields that it contributes, and not for the struct around it.
fn with_gates_on_fields(mut inlined: Schema) -> Schema {
    let gates: Vec<Gated> = inlined.origin.gates.extract_if(.., |gated| gated.behind == Behind::Whole).collect();
    if !gates.is_empty() {
        for property in inlined.properties.values_mut() {
            Arc::make_mut(property).origin.gates.extend(gates.iter().cloned());
        }
    }
    inlined
}

/// The warning for types that contain each other, from the first that recurs.
fn cycle(model: &Model, frames: &[OpenType]) -> Diagnostic {
    let name = |frame: &OpenType| model.get(frame.id).name.as_str();
    let round_trip = frames.iter().chain(&frames[..1]);
    let chain: Vec<&str> = round_trip.map(|frame| name(frame).rsplit('.').next().unwrap_or_default()).collect();
    let message = format!("recursive type: {}; its schema is empty where it recurs", chain.join(" -> "));
    Diagnostic::of(code::RECURSIVE_TYPE, message).help(format!(
        "in the overrides, give `{}` a `maxDepth`; or mark the field Schemaless and PreserveUnknownFields",
        name(&frames[0])
    ))
}

/// The faults that a finished schema holds back and that still stand.
///
/// A recursion that is cut at a schema which preserves unknown fields does no harm: the server takes the CRD, and
/// keeps the whole value.
pub fn standing_faults(schema: &Schema) -> impl Iterator<Item = Diagnostic> {
    let is_harmless =
        |fault: &Diagnostic| fault.code == Some(code::RECURSIVE_TYPE) && schema.preserves_unknown_fields();
    schema.origin.faults.iter().filter(move |fault| !is_harmless(fault)).cloned()
}
