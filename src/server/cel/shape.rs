//! A schema as CEL sees it. Each answer is read from the schema when it is asked for.

use super::types::Ty;
use crate::crd::schema::{Schema, Type};

/// The largest request that the server reads, which bounds whatever a schema does not.
pub const REQUEST_BYTES: u64 = 3 * 1024 * 1024;

/// What is left inside the quotes or brackets.
const ROOM: u64 = REQUEST_BYTES - 2;

#[derive(Clone, Copy)]
pub enum Shape<'s> {
    Declared(&'s Schema),
    /// A whole or embedded resource: it has `apiVersion`, `kind` and `metadata`, declared or not.
    Resource(&'s Schema),
    /// The part of a resource's metadata that rules can read.
    Metadata,
    /// One of the strings that `Resource` and `Metadata` add.
    AddedString,
}

pub enum Form<'s> {
    Scalar(Ty),
    List(Shape<'s>),
    Map(Shape<'s>),
    Object,
    Untyped,
}

const RESOURCE_FIELDS: [&str; 3] = ["apiVersion", "kind", "metadata"];
const METADATA_FIELDS: [&str; 2] = ["name", "generateName"];

/// Only a schema that declares every field that the server would add is left as it is.
fn declares_resource_fields(schema: &Schema) -> bool {
    let is_string = |parent: &Schema, name: &str| parent.properties.get(name).is_some_and(|it| it.is(Type::String));
    is_string(schema, "apiVersion")
        && is_string(schema, "kind")
        && schema.properties.get("metadata").is_some_and(|metadata| {
            metadata.is(Type::Object) && METADATA_FIELDS.iter().all(|name| is_string(metadata, name))
        })
}

impl<'s> Shape<'s> {
    pub fn new(schema: &'s Schema, is_root: bool) -> Shape<'s> {
        if (is_root || schema.embedded_resource) && !declares_resource_fields(schema) {
            Shape::Resource(schema)
        } else {
            Shape::Declared(schema)
        }
    }

    pub fn schema(self) -> Option<&'s Schema> {
        match self {
            Shape::Declared(schema) | Shape::Resource(schema) => Some(schema),
            Shape::Metadata | Shape::AddedString => None,
        }
    }

    pub fn form(self) -> Form<'s> {
        let schema = match self {
            Shape::Declared(schema) | Shape::Resource(schema) => schema,
            Shape::Metadata => return Form::Object,
            Shape::AddedString => return Form::Scalar(Ty::String),
        };
        match schema.kind {
            _ if schema.int_or_string => Form::Scalar(Ty::Dyn),
            Some(Type::Array) => schema.items.as_ref().map_or(Form::Untyped, |it| Form::List(Shape::new(it, false))),
            Some(Type::Object) => schema.values().map_or(Form::Object, |it| Form::Map(Shape::new(it, false))),
            Some(Type::Boolean) => Form::Scalar(Ty::Bool),
            Some(Type::Integer) => Form::Scalar(Ty::Int),
            Some(Type::Number) => Form::Scalar(Ty::Double),
            Some(Type::String) => Form::Scalar(match schema.format.as_deref() {
                Some("byte") => Ty::Bytes,
                Some("duration") => Ty::Duration,
                Some("date" | "date-time") => Ty::Timestamp,
                _ => Ty::String,
            }),
            None => Form::Untyped,
        }
    }

    /// A list or map of untyped values is untyped too.
    pub fn is_typed(self) -> bool {
        match self.form() {
            Form::List(element) | Form::Map(element) => element.is_typed(),
            Form::Scalar(_) | Form::Object => true,
            Form::Untyped => false,
        }
    }

    pub fn element(self) -> Option<Shape<'s>> {
        match self.form() {
            Form::List(element) | Form::Map(element) => Some(element),
            _ => None,
        }
    }

    /// By its name in JSON. It may be untyped.
    pub fn property(self, name: &str) -> Option<Shape<'s>> {
        match (self, name) {
            (Shape::Resource(_), "metadata") => Some(Shape::Metadata),
            (Shape::Resource(_), "apiVersion" | "kind") => Some(Shape::AddedString),
            (Shape::Metadata, _) => METADATA_FIELDS.contains(&name).then_some(Shape::AddedString),
            _ => self.schema()?.properties.get(name).map(|property| Shape::new(property, false)),
        }
    }

    /// A property that rules can read.
    pub fn field(self, name: &str) -> Option<Shape<'s>> {
        self.property(name).filter(|field| field.is_typed() && matches!(self.form(), Form::Object))
    }

    pub fn property_names(self) -> impl Iterator<Item = &'s str> {
        let added: &[&str] = match self {
            Shape::Resource(_) => &RESOURCE_FIELDS,
            Shape::Metadata => &METADATA_FIELDS,
            _ => &[],
        };
        let declared = self.schema().into_iter().flat_map(|schema| schema.properties.keys());
        declared.map(|name| name.as_str()).chain(added.iter().copied())
    }

    /// The keyword that bounds its size, and the keyword's value.
    pub fn bound(self) -> Option<(&'static str, Option<u64>)> {
        let schema = self.schema()?;
        let (keyword, value) = match self.form() {
            Form::List(_) => ("maxItems", schema.max_items),
            Form::Map(_) => ("maxProperties", schema.max_properties),
            Form::Scalar(Ty::String) if schema.max_length.is_none() && !schema.enumeration.is_empty() => return None,
            Form::Scalar(Ty::String | Ty::Bytes | Ty::Dyn) => ("maxLength", schema.max_length),
            _ => return None,
        };
        Some((keyword, value.map(|value| value.max(0).unsigned_abs())))
    }

    /// The most elements or bytes that the server reckons with, given the value of its bounding keyword.
    pub fn largest(self, bound: Option<u64>) -> u64 {
        let Some(schema) = self.schema() else {
            return if matches!(self, Shape::AddedString) { ROOM } else { 0 };
        };
        match (self.form(), bound) {
            // A character may take four bytes.
            (Form::Scalar(Ty::String | Ty::Dyn), Some(characters)) => characters.wrapping_mul(4),
            (_, Some(bound)) => bound,
            (Form::List(item), None) => ROOM / (item.shortest_json() + 1),
            (Form::Map(value), None) => ROOM / (value.shortest_json() + 6),
            (Form::Scalar(Ty::String), None) if !schema.enumeration.is_empty() => {
                schema.enumeration.iter().filter_map(|value| value.as_str()).map(str::len).max().unwrap_or(0) as u64
            }
            (Form::Scalar(Ty::String | Ty::Bytes | Ty::Dyn), None) => ROOM,
            (Form::Scalar(Ty::Timestamp), None) if self.is_date() => 12,
            (Form::Scalar(Ty::Timestamp | Ty::Duration), None) => 32,
            _ => 0,
        }
    }

    pub fn is_date(self) -> bool {
        self.schema().is_some_and(|schema| schema.format.as_deref() == Some("date"))
    }

    /// The fewest bytes that the server reckons a value takes in a request.
    pub fn shortest_json(self) -> u64 {
        match self.form() {
            Form::Scalar(Ty::Dyn | Ty::Int | Ty::Double) => 1,
            Form::Scalar(Ty::Duration) => 3,
            Form::Scalar(Ty::Bool) => 4,
            Form::Scalar(Ty::Timestamp) if self.is_date() => 12,
            Form::Scalar(Ty::Timestamp) => 21,
            Form::Object => 2 + self.shortest_required_fields(),
            _ => 2,
        }
    }

    fn shortest_required_fields(self) -> u64 {
        let mut required: Vec<_> = self.schema().iter().flat_map(|schema| &schema.required).collect();
        required.sort_unstable();
        required.dedup();
        let shortest = |name: &str| {
            let field = self.field(name).filter(|field| field.schema().is_none_or(|it| it.default.is_none()))?;
            Some(name.len() as u64 + 4 + field.shortest_json())
        };
        required.into_iter().filter_map(|name| shortest(name)).sum()
    }
}
