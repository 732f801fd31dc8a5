//! Turns the model into schemas. Each type is lowered once and its subtrees are shared.

mod merge;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::crd::schema::{Additional, Member, NamedType, Schema, Type};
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
    open: Vec<(TypeId, usize)>,
    enclosing: Vec<TypeId>,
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

impl Extent {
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
        self.enclosing.extend(self.depths.contains_key(&model.get(id).name).then_some(id));
        self.definition(model, id, true).map(|(schema, _)| schema)
    }

    fn definition(&mut self, model: &Model, id: TypeId, is_root: bool) -> Result<(Schema, Extent)> {
        let definition = model.get(id);
        let (mut schema, extent) = self.node(model, &definition.node, is_root)?;
        let inner = schema.origin.named.take();
        let (members, underlying) = match inner {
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
        let leaf = |schema| Ok(Lowered { schema: Arc::new(schema), extent: Extent { size: 1, height: 0 } });
        let limit = self.depths.get(&definition.name);
        if limit.is_some_and(|limit| self.enclosing.iter().filter(|outer| **outer == id).count() >= *limit) {
            let kind = definition.node.keywords.kind.filter(|kind| *kind == Type::Object);
            return leaf(Schema { kind, preserve_unknown_fields: Some(true), ..Schema::default() });
        }
        let frame = (id, self.enclosing.len());
        if let Some(start) = self.open.iter().position(|open| *open == frame) {
            let mut schema = Schema::default();
            schema.origin.faults.push(cycle(model, &self.open[start..]));
            return leaf(schema);
        }
        if self.open.len() > limits::TYPE_DEPTH.max {
            return Err(limits::TYPE_DEPTH.exceeded().at(definition.node.keywords.origin.span()));
        }
        self.open.push(frame);
        self.enclosing.extend(limit.map(|_| id));
        let (schema, extent) = self.definition(model, id, false)?;
        self.enclosing.truncate(frame.1);
        self.open.pop();
        let lowered = Lowered { schema: Arc::new(schema), extent };
        self.done.insert(key, lowered.clone());
        Ok(lowered)
    }

    fn node(&mut self, model: &Model, node: &Node, is_root: bool) -> Result<(Schema, Extent)> {
        let keywords = &node.keywords;
        let bulk = keywords.description.as_ref().map_or(0, |text| text.len() / 512) + keywords.enumeration.len() / 8;
        let mut extent = Extent { size: 1 + bulk + keywords.validations.len(), height: 0 };
        let schema = match &node.shape {
            Shape::Leaf => keywords.clone(),
            Shape::Named(id) => {
                let target = self.named(model, *id)?;
                extent = Extent { size: extent.size + target.extent.size - 1, height: target.extent.height };
                merge::use_of(&target.schema, keywords, self.conflicts)
            }
            Shape::List(element) | Shape::Map(element) => {
                let (element, inner) = self.node(model, element, false)?;
                extent.include(inner);
                let mut schema = keywords.clone();
                match node.shape {
                    Shape::List(_) => schema.items = Some(Arc::new(element)),
                    _ => schema.additional_properties = Some(Additional::Schema(Arc::new(element))),
                }
                schema
            }
            Shape::Struct(fields) => self.structure(model, keywords, fields, is_root, &mut extent)?,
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
        is_root: bool,
        extent: &mut Extent,
    ) -> Result<Schema> {
        let mut own = keywords.clone();
        let mut inlined = Vec::new();
        let mut members = Vec::with_capacity(fields.len());
        for field in fields {
            let (schema, inner) = self.node(model, &field.node, false)?;
            extent.include(inner);
            let go_name = field.go_name.clone();
            match &field.json_name {
                Some(json_name) => {
                    members.push(Member::Field { go_name, json_name: json_name.clone() });
                    own.properties.insert(json_name.clone(), Arc::new(schema));
                }
                None => {
                    members.extend(schema.origin.named.clone().map(|inlined| Member::Inline { go_name, inlined }));
                    inlined.push(schema);
                }
            }
        }
        let mut schema = merge::with_inlined(own, inlined, is_root, self.conflicts);
        schema.origin.named =
            Some(Arc::new(NamedType { name: Text::default(), declared: None, members, underlying: None }));
        Ok(schema)
    }
}

fn cycle(model: &Model, frames: &[(TypeId, usize)]) -> Diagnostic {
    let name = |id: TypeId| model.get(id).name.as_str();
    let ids = frames.iter().chain(&frames[..1]).map(|(id, _)| *id);
    let chain: Vec<&str> = ids.map(|id| name(id).rsplit('.').next().unwrap_or_default()).collect();
    Diagnostic::warning(format!("recursive type: {}; its schema is empty where it recurs", chain.join(" -> "))).help(
        format!(
            "in the overrides, give `{}` a `maxDepth`; or mark the field Schemaless and PreserveUnknownFields",
            name(frames[0].0)
        ),
    )
}
