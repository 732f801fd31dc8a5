//! The places outside its schema where a version names a field, and what each of those paths leads to.

use std::fmt;

use serde_json::Value;

use super::node::Node;
use super::schema::{Schema, SchemaPath, Type};
use super::{Crd, Version};
use crate::text::data::Text;
use crate::text::source::Span;

/// A path to a field of the resource.
pub struct Reference<'a> {
    pub user: User<'a>,
    pub path: &'a str,
    /// Its place among the version's columns, or among its selectable fields.
    index: usize,
}

/// What reads the field.
#[derive(Clone, Copy)]
pub enum User<'a> {
    Column { name: &'a str, kind: &'a str },
    Scale(ScalePath),
    SelectableField,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ScalePath {
    SpecReplicas,
    StatusReplicas,
    LabelSelector,
}

pub enum Destination<'a> {
    Field(&'a Schema),
    /// The path enters content that the schema does not describe, or has a form that is not followed here.
    Unknown,
    /// No resource can have anything there.
    Nothing(DeadEnd<'a>),
}

pub struct DeadEnd<'a> {
    /// As far as the path got.
    pub reached: SchemaPath,
    pub schema: &'a Schema,
    /// The field that is not there. `None` if the path takes items from something that is no list.
    pub missing: Option<Text>,
}

enum JsonPathStep {
    Field(Text),
    /// An index, a slice or `[*]`.
    Items,
    /// `[?(@.type=="Ready")]`, with the steps after the `@`.
    Filter(Vec<JsonPathStep>),
}

impl<'a> Version<'a> {
    pub fn references(&self) -> Vec<Reference<'a>> {
        let entry = self.entry;
        let list = |key: &str| entry[key].as_array().into_iter().flatten().enumerate();
        let mut references = Vec::new();
        let mut add =
            |user, path: &'a Value, index| references.extend(path.as_str().map(|path| Reference { user, path, index }));
        for (index, column) in list("additionalPrinterColumns") {
            let text = |key: &str| column[key].as_str().unwrap_or_default();
            add(User::Column { name: text("name"), kind: text("type") }, &column["jsonPath"], index);
        }
        for path in [ScalePath::SpecReplicas, ScalePath::StatusReplicas, ScalePath::LabelSelector] {
            add(User::Scale(path), &entry["subresources"]["scale"][path.key()], 0);
        }
        for (index, field) in list("selectableFields") {
            add(User::SelectableField, &field["jsonPath"], index);
        }
        references
    }
}

impl Crd {
    /// Records a marker as the place of the paths that it has just added, which are those that have no place yet.
    pub fn place_references(&mut self, version: usize, marker: &Span) {
        let references = self.version(version).references();
        let pointers: Vec<String> = references.iter().map(|reference| reference.pointer_in(version)).collect();
        for pointer in pointers {
            if self.places.iter().all(|(known, _)| *known != pointer) {
                self.place(pointer, marker.clone());
            }
        }
    }
}

impl Reference<'_> {
    /// Where the path is written, given the index of its version.
    pub fn pointer_in(&self, version: usize) -> String {
        let index = self.index;
        match self.user {
            User::Column { .. } => format!("/spec/versions/{version}/additionalPrinterColumns/{index}/jsonPath"),
            User::Scale(path) => format!("/spec/versions/{version}/subresources/scale/{}", path.key()),
            User::SelectableField => format!("/spec/versions/{version}/selectableFields/{index}/jsonPath"),
        }
    }

    pub fn follow<'s>(&self, root: &'s Schema) -> Destination<'s> {
        // The API server refuses a path without the dot.
        let Some(names) = self.path.strip_prefix('.') else { return Destination::Unknown };
        let steps = match self.user {
            User::Column { .. } => parse_json_path(self.path),
            // These two know nothing of JSONPath but its dots.
            User::Scale(_) | User::SelectableField => {
                Some(names.split('.').map(|name| JsonPathStep::Field(name.into())).collect())
            }
        };
        steps.map_or(Destination::Unknown, |steps| follow(Node::root(Some(root)), SchemaPath::default(), &steps))
    }
}

impl ScalePath {
    /// Its key under `subresources.scale`.
    fn key(self) -> &'static str {
        match self {
            ScalePath::SpecReplicas => "specReplicasPath",
            ScalePath::StatusReplicas => "statusReplicasPath",
            ScalePath::LabelSelector => "labelSelectorPath",
        }
    }
}

impl User<'_> {
    /// What happens if its field is not there, as a clause.
    pub fn without_field(self) -> &'static str {
        match self {
            User::Column { .. } => "the column is always empty",
            User::Scale(ScalePath::SpecReplicas) => "`kubectl scale` stores nothing",
            User::Scale(ScalePath::StatusReplicas) => "autoscalers always see 0 replicas",
            User::Scale(ScalePath::LabelSelector) => "autoscalers find no selector",
            User::SelectableField => "nothing can be selected by it",
        }
    }
}

/// As the subject of a sentence: "the column Ready".
impl fmt::Display for User<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            User::Column { name, .. } => write!(formatter, "the column {name}"),
            User::Scale(path) => write!(formatter, "the scale subresource's {}", path.key()),
            User::SelectableField => formatter.write_str("a selectable field"),
        }
    }
}

/// The forms of client-go's util/jsonpath that lead to one place in a schema. `None` for the others, such as
/// `..name`, `.*` and unions.
fn parse_json_path(mut rest: &str) -> Option<Vec<JsonPathStep>> {
    let mut steps = Vec::new();
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix("[?(") {
            let (condition, after) = after.split_once(")]")?;
            let operand = condition.split(['!', '<', '>', '=']).next()?.trim();
            steps.push(JsonPathStep::Filter(parse_json_path(operand.strip_prefix('@')?)?));
            rest = after;
        } else if let Some(after) = rest.strip_prefix("['") {
            // client-go reads `['a.b']` as `.a.b`, so a dot needs its backslash here too.
            let (name, after) = after.split_once("']")?;
            steps.extend(parse_json_path(&format!(".{name}"))?);
            rest = after;
        } else if let Some(after) = rest.strip_prefix('[') {
            let (index, after) = after.split_once(']')?;
            if index != "*" && !index.chars().all(|found| found.is_ascii_digit() || "-:".contains(found)) {
                return None;
            }
            steps.push(JsonPathStep::Items);
            rest = after;
        } else {
            let (name, after) = split_field(rest.strip_prefix('.')?)?;
            steps.push(JsonPathStep::Field(name));
            rest = after;
        }
    }
    Some(steps)
}

/// The name at the start of `text`, without its backslashes, and what follows it.
fn split_field(text: &str) -> Option<(Text, &str)> {
    let mut name = String::new();
    let mut end = text.len();
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        if character == '\\' {
            name.push(characters.next()?.1);
        } else if character.is_whitespace() || ".,[]$@{}'".contains(character) {
            end = at;
            break;
        } else {
            name.push(character);
        }
    }
    (!name.is_empty() && name != "*").then(|| (name.into(), &text[end..]))
}

fn follow<'s>(mut node: Node<'s>, mut reached: SchemaPath, steps: &[JsonPathStep]) -> Destination<'s> {
    for step in steps {
        let schema = node.schema;
        if schema.kind.is_none() && !schema.int_or_string && schema.children().next().is_none() && !node.is_root() {
            return Destination::Unknown;
        }

        let name = if let JsonPathStep::Field(name) = step { Some(name) } else { None };
        let next = match name {
            Some(name) if node.is_metadata_without(name) || !can_have_fields(schema) => None,
            Some(name) => node.field(name).kept(),
            None if schema.is(Type::Array) || schema.items.is_some() => Some(node.items()),
            None if schema.preserves_unknown_fields() => return Destination::Unknown,
            None => None,
        };
        node = match next {
            None => return Destination::Nothing(DeadEnd { reached, schema, missing: name.cloned() }),
            Some(next) if next.is_undescribed() => return Destination::Unknown,
            Some(next) => next,
        };
        reached.push(name);

        if let JsonPathStep::Filter(operand) = step
            && let Destination::Nothing(dead_end) = follow(node, reached.clone(), operand)
        {
            return Destination::Nothing(dead_end);
        }
    }
    Destination::Field(node.schema)
}

fn can_have_fields(schema: &Schema) -> bool {
    schema.kind.is_none_or(|kind| kind == Type::Object)
}
