//! A schema as CEL sees it. Each answer is read from the schema when it is asked for.
//!
//! The types and sizes are those of `SchemaDeclType` in k8s.io/apiserver's pkg/cel/common/schemas.go.

use std::collections::BTreeSet;

use super::types::Ty;
use crate::crd::Kubernetes;
use crate::crd::schema::{Schema, Type};
use crate::server::switch::Switch;

/// The largest request that the server reads, which bounds whatever a schema does not.
pub const REQUEST_BYTES: u64 = 3 * 1024 * 1024;

/// What is left inside the quotes or brackets.
const ROOM: u64 = REQUEST_BYTES - 2;

// The sizes in JSON, quotes included, of k8s.io/apiserver's pkg/cel/limits.go.
const DATE_BYTES: u64 = 12;
const SHORTEST_TIMESTAMP_BYTES: u64 = 21;
const LONGEST_TIME_BYTES: u64 = 32;

/// The longest name of a resource.
const NAME_LENGTH: u64 = 253;

/// The keywords that bound the size of a value.
#[derive(Clone, Copy, PartialEq)]
pub enum SizeKeyword {
    Items,
    Properties,
    Length,
}

/// A size keyword, and the value that a schema gives it.
#[derive(Clone, Copy, PartialEq)]
pub struct SizeLimit {
    pub keyword: SizeKeyword,
    pub value: Option<u64>,
}

#[derive(Clone, Copy)]
pub enum SchemaView<'s> {
    Declared(&'s Schema),
    /// A whole or embedded resource: it has `apiVersion`, `kind` and `metadata`, declared or not.
    Resource(&'s Schema),
    /// The part of a resource's metadata that rules can read, with what the resource declares of it.
    Metadata(Option<&'s Schema>),
    /// The `apiVersion` or `kind` that `Resource` adds.
    AddedString,
    /// The `name` or `generateName` that `Metadata` adds.
    AddedName {
        max_length: u64,
    },
}

pub enum Form<'s> {
    Scalar(Ty),
    List(SchemaView<'s>),
    Map(SchemaView<'s>),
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

impl SizeKeyword {
    pub fn name(self) -> &'static str {
        match self {
            SizeKeyword::Items => "maxItems",
            SizeKeyword::Properties => "maxProperties",
            SizeKeyword::Length => "maxLength",
        }
    }

    /// The server reads a negative value as zero.
    pub fn of(self, schema: &Schema) -> SizeLimit {
        let value = match self {
            SizeKeyword::Items => schema.max_items,
            SizeKeyword::Properties => schema.max_properties,
            SizeKeyword::Length => schema.max_length,
        };
        SizeLimit { keyword: self, value: value.map(|value| value.max(0).unsigned_abs()) }
    }
}

/// As `cappedLengthStringType` in k8s.io/apiextensions-apiserver's pkg/apiserver/schema/cel/model/schemas.go.
fn added_name<'s>(metadata: Option<&Schema>, field: &str) -> Option<SchemaView<'s>> {
    let longest = match field {
        "name" => NAME_LENGTH,
        // The server adds at least one character.
        "generateName" => NAME_LENGTH - 1,
        _ => return None,
    };
    let declared = metadata.and_then(|metadata| SizeKeyword::Length.of(metadata.properties.get(field)?).value);
    Some(SchemaView::AddedName { max_length: declared.unwrap_or(longest).min(longest) })
}

impl<'s> SchemaView<'s> {
    /// The view of a schema below the root.
    pub fn of(schema: &'s Schema) -> SchemaView<'s> {
        if schema.embedded_resource { SchemaView::of_resource(schema) } else { SchemaView::Declared(schema) }
    }

    pub fn of_resource(schema: &'s Schema) -> SchemaView<'s> {
        if declares_resource_fields(schema) { SchemaView::Declared(schema) } else { SchemaView::Resource(schema) }
    }

    pub fn schema(self) -> Option<&'s Schema> {
        match self {
            SchemaView::Declared(schema) | SchemaView::Resource(schema) => Some(schema),
            SchemaView::Metadata(_) | SchemaView::AddedString | SchemaView::AddedName { .. } => None,
        }
    }

    pub fn form(self) -> Form<'s> {
        let schema = match self {
            SchemaView::Declared(schema) | SchemaView::Resource(schema) => schema,
            SchemaView::Metadata(_) => return Form::Object,
            SchemaView::AddedString | SchemaView::AddedName { .. } => return Form::Scalar(Ty::String),
        };
        match schema.kind {
            _ if schema.int_or_string => Form::Scalar(Ty::Dyn),
            Some(Type::Array) => schema.items.as_ref().map_or(Form::Untyped, |it| Form::List(SchemaView::of(it))),
            Some(Type::Object) => schema.values().map_or(Form::Object, |it| Form::Map(SchemaView::of(it))),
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

    pub fn element(self) -> Option<SchemaView<'s>> {
        match self.form() {
            Form::List(element) | Form::Map(element) => Some(element),
            _ => None,
        }
    }

    /// A property, by its name in JSON. It may be untyped.
    pub fn property(self, name: &str) -> Option<SchemaView<'s>> {
        match (self, name) {
            (SchemaView::Resource(schema), "metadata") => {
                Some(SchemaView::Metadata(schema.properties.get(name).map(|metadata| &**metadata)))
            }
            (SchemaView::Resource(_), "apiVersion" | "kind") => Some(SchemaView::AddedString),
            (SchemaView::Metadata(declared), _) => added_name(declared, name),
            _ => self.schema()?.properties.get(name).map(|property| SchemaView::of(property)),
        }
    }

    /// A property that rules can read.
    pub fn field(self, name: &str) -> Option<SchemaView<'s>> {
        self.property(name).filter(|field| field.is_typed() && matches!(self.form(), Form::Object))
    }

    pub fn property_names(self) -> impl Iterator<Item = &'s str> {
        let added: &[&str] = match self {
            SchemaView::Resource(_) => &RESOURCE_FIELDS,
            SchemaView::Metadata(_) => &METADATA_FIELDS,
            _ => &[],
        };
        let declared = self.schema().into_iter().flat_map(|schema| schema.properties.keys());
        declared.map(|name| name.as_str()).chain(added.iter().copied())
    }

    /// The keyword that the server reads its size from, if there is one.
    pub fn size_limit(self, kubernetes: Kubernetes) -> Option<SizeLimit> {
        let schema = self.schema()?;
        let keyword = match self.form() {
            Form::List(_) => SizeKeyword::Items,
            Form::Map(_) => SizeKeyword::Properties,
            Form::Scalar(Ty::String) if schema.max_length.is_none() && !schema.enumeration.is_empty() => return None,
            Form::Scalar(Ty::String | Ty::Bytes) => SizeKeyword::Length,
            Form::Scalar(Ty::Dyn) if kubernetes.has(Switch::CelIntOrStringLength) => SizeKeyword::Length,
            _ => return None,
        };
        Some(keyword.of(schema))
    }

    /// The most elements or bytes that the server reckons with, given the value of its size keyword.
    pub fn largest(self, limit: Option<u64>, kubernetes: Kubernetes) -> u64 {
        const CHARACTER_BYTES: u64 = 4;
        const COMMA: u64 = 1;
        // A key of two characters in its quotes, a colon and a comma.
        const SHORTEST_KEY: u64 = 6;
        let schema = match self {
            SchemaView::Declared(schema) | SchemaView::Resource(schema) => schema,
            SchemaView::Metadata(_) => return 0,
            SchemaView::AddedName { max_length } if kubernetes.has(Switch::CelNameLength) => {
                return max_length * CHARACTER_BYTES;
            }
            SchemaView::AddedName { .. } | SchemaView::AddedString => return ROOM,
        };
        match (self.form(), limit) {
            (Form::Scalar(Ty::String | Ty::Dyn), Some(characters)) => characters.wrapping_mul(CHARACTER_BYTES),
            (_, Some(limit)) => limit,
            (Form::List(item), None) => ROOM / (item.shortest_json() + COMMA),
            (Form::Map(value), None) => ROOM / (value.shortest_json() + SHORTEST_KEY),
            (Form::Scalar(Ty::String), None) if !schema.enumeration.is_empty() => {
                schema.enumeration.iter().filter_map(|value| value.as_str()).map(str::len).max().unwrap_or(0) as u64
            }
            (Form::Scalar(Ty::String | Ty::Bytes | Ty::Dyn), None) => ROOM,
            (Form::Scalar(Ty::Timestamp), None) if self.is_date() => DATE_BYTES,
            (Form::Scalar(Ty::Timestamp | Ty::Duration), None) => LONGEST_TIME_BYTES,
            _ => 0,
        }
    }

    pub fn is_date(self) -> bool {
        self.schema().is_some_and(|schema| schema.format.as_deref() == Some("date"))
    }

    /// The fewest bytes that the server reckons a value takes in a request.
    pub fn shortest_json(self) -> u64 {
        let shortest = match self.form() {
            Form::Scalar(Ty::Dyn | Ty::Int | Ty::Double) => "0",
            Form::Scalar(Ty::Duration) => r#""0""#,
            Form::Scalar(Ty::Bool) => "true",
            Form::Scalar(Ty::Timestamp) if self.is_date() => return DATE_BYTES,
            Form::Scalar(Ty::Timestamp) => return SHORTEST_TIMESTAMP_BYTES,
            Form::Object => return "{}".len() as u64 + self.shortest_required_fields(),
            _ => "[]",
        };
        shortest.len() as u64
    }

    fn shortest_required_fields(self) -> u64 {
        let Some(schema) = self.schema() else { return 0 };
        let mut bytes = 0;
        for name in schema.required.iter().collect::<BTreeSet<_>>() {
            // A request may leave out a required field that has a default.
            if let Some(field) = self.field(name)
                && field.schema().is_none_or(|field| field.default.is_none())
            {
                bytes += (name.len() + r#""":,"#.len()) as u64 + field.shortest_json();
            }
        }
        bytes
    }
}
