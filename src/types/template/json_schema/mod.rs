//! Turns JSON Schema, as schemars writes it, into the structural subset that CRDs allow.
//!
//! The result takes every value that the Rust type serialises to, and prunes none of it. It refuses as much else as
//! a CRD can, and what it has to let pass gets a note. References stay, for the template reader to resolve.

mod merge;
mod numbers;
mod union;

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::reference::{self, declares_structure};
use crate::crd::schema::{Additional, Schema, Type};
use crate::text::code::{self, Code};
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;
use crate::text::limits;
use crate::text::source::{Source, Span};
use crate::text::yaml::{Entry, Kind, Node};
use union::Junctor;

/// Keywords that check nothing, so that nothing is lost with them.
const ANNOTATIONS: [&str; 13] = [
    "$anchor",
    "$comment",
    "$defs",
    "$id",
    "$schema",
    "components",
    "contentEncoding",
    "contentMediaType",
    "definitions",
    "deprecated",
    "discriminator",
    "readOnly",
    "writeOnly",
];

/// Keywords that have a step of their own in `Converter::convert`.
const REWRITTEN: [&str; 15] = [
    "type",
    "const",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "properties",
    "additionalProperties",
    "unevaluatedProperties",
    "patternProperties",
    "items",
    "prefixItems",
    "uniqueItems",
    "allOf",
    "oneOf",
    "anyOf",
    "not",
];

pub struct Converter<'a> {
    /// What a `#` refers to.
    document: &'a Node,
    source: &'a Arc<Source>,
    /// How many more schemas may be converted to follow a reference. Unions of unions can multiply.
    budget: &'a mut usize,
    /// The references that are being followed or merged. One that comes up again belongs to a recursive type.
    following: Vec<Text>,
}

impl<'a> Converter<'a> {
    pub fn new(document: &'a Node, source: &'a Arc<Source>, budget: &'a mut usize) -> Converter<'a> {
        Converter { document, source, budget, following: Vec::new() }
    }

    /// A definition, as a reference to it should find it.
    pub fn definition(&mut self, node: &Node) -> Schema {
        let mut schema = self.untitled(node);
        let_null_pass(&mut schema);
        schema
    }

    /// The form that a definition has within an `Option`, if it is an enum and so needs one of its own.
    pub fn optional_enum(&mut self, node: &Node) -> Option<Schema> {
        let mut schema = self.untitled(node);
        if self.spelled_out(&schema)?.enumeration.is_empty() {
            return None;
        }
        schema.nullable = true;
        let_null_pass(&mut schema);
        Some(schema)
    }

    /// schemars gives a definition the name of its type as its title, which says nothing of a field.
    fn untitled(&mut self, definition: &Node) -> Schema {
        let first_keyword = definition.entries().first().map_or(definition.range(), Entry::key_range);
        Schema { title: None, ..self.value(definition, self.source.span(first_keyword)) }
    }

    /// The schema of a field, an item or a definition, which must have a type or else say that it has none.
    fn value(&mut self, node: &Node, place: Span) -> Schema {
        let mut schema = self.convert(node, place, None);
        if !has_structure(&schema) && !schema.preserves_unknown_fields() {
            // This is a `serde_json::Value`, of which null is one.
            schema.nullable |= without_prose(&schema) == Schema::default();
            schema.preserve_unknown_fields = Some(true);
        }
        schema
    }

    fn field(&mut self, entry: &Entry) -> Schema {
        self.value(&entry.value, self.source.span(entry.key_range()))
    }

    /// A branch of a junctor has the type `outer` of the schema around it, unless it states another.
    fn convert(&mut self, node: &Node, place: Span, outer: Option<Type>) -> Schema {
        *self.budget = self.budget.saturating_sub(1);
        let mut schema = plain_keywords(node, place);
        set_type(&mut schema, node, outer);
        numbers::set_bounds(&mut schema, node);
        self.add_properties(&mut schema, node);
        self.add_items(&mut schema, node);
        add_negation(&mut schema, node);
        for part in node.get("allOf").map_or(&[][..], Node::items) {
            let part = self.convert(part, self.source.span(part.range()), schema.kind);
            schema.all_of.push(Arc::new(part));
        }
        for junctor in [Junctor::OneOf, Junctor::AnyOf] {
            if let Some(branches) = node.get(junctor.keyword()) {
                self.add_union(&mut schema, junctor, branches.items());
            }
        }
        // A flattened enum may have brought the only properties, so this comes last.
        self.add_other_properties(&mut schema, node);
        schema
    }

    fn add_properties(&mut self, schema: &mut Schema, node: &Node) {
        for entry in node.get("properties").map_or(&[][..], Node::entries) {
            if !is_false(&entry.value) {
                schema.properties.insert(entry.key.clone(), Arc::new(self.field(entry)));
            }
        }
    }

    /// The values of a map, or the fields that a struct takes beyond its own.
    fn add_other_properties(&mut self, schema: &mut Schema, node: &Node) {
        let patterns = node.get("patternProperties").map_or(&[][..], Node::entries);
        let rest = ["additionalProperties", "unevaluatedProperties"].map(|keyword| node.entry(keyword));
        let entries: Vec<&Entry> =
            rest.into_iter().flatten().chain(patterns).filter(|entry| !is_false(&entry.value)).collect();
        if entries.is_empty() {
            return;
        }
        let is_struct = !schema.properties.is_empty() || schema.all_of.iter().any(|part| !part.properties.is_empty());
        if entries.iter().any(|entry| matches!(entry.value.kind, Kind::Bool(true))) {
            schema.preserve_unknown_fields = Some(true);
        } else if is_struct {
            schema.preserve_unknown_fields = Some(true);
            unchecked(schema, "a CRD cannot describe both fields and a map, so the map's entries go unchecked");
        } else {
            let values: Vec<Schema> = entries.into_iter().map(|entry| self.field(entry)).collect();
            schema.additional_properties = Some(Additional::Schema(Arc::new(self.any_of(&values))));
            if !patterns.is_empty() {
                unchecked(schema, "a CRD has no patterns for the keys of a map, so they go unchecked");
            }
        }
    }

    fn add_items(&mut self, schema: &mut Schema, node: &Node) {
        let mut forms = Vec::new();
        for entry in ["prefixItems", "items"].into_iter().filter_map(|keyword| node.entry(keyword)) {
            match &entry.value.kind {
                Kind::List(tuple) => {
                    forms.extend(tuple.iter().map(|item| self.value(item, self.source.span(item.range()))));
                }
                Kind::Bool(false) => {}
                _ => forms.push(self.field(entry)),
            }
        }
        if forms.is_empty() && !schema.is(Type::Array) {
            return;
        }
        if forms.iter().any(|form| without_prose(form) != without_prose(&forms[0])) {
            unchecked(schema, "a CRD has one schema for all the items of a tuple, so their order goes unchecked");
        }
        let items = if forms.is_empty() { any_value() } else { self.any_of(&forms) };
        if node.get("uniqueItems").is_some_and(|unique| matches!(unique.kind, Kind::Bool(true))) {
            self.make_set(schema, &items);
        }
        schema.items = Some(Arc::new(items));
    }

    fn make_set(&mut self, list: &mut Schema, items: &Schema) {
        if list.list_type.is_some() {
            return;
        }
        let is_scalar =
            |items: Schema| !items.nullable && !matches!(items.kind, None | Some(Type::Object | Type::Array));
        if self.spelled_out(items).is_some_and(is_scalar) {
            list.list_type = Some("set".into());
        } else {
            unchecked(list, "only a set of plain values can be a set in a CRD, so repeated items go unchecked");
        }
    }

    /// One schema in place of a reference and the parts of an `allOf`. The references below it stay.
    /// `None` if a reference leaves this document, or leads back to itself.
    fn spelled_out(&mut self, schema: &Schema) -> Option<Schema> {
        let mut whole = schema.clone();
        whole.other.retain(|(key, _)| key != reference::KEY);
        whole.all_of.retain(|part| !declares_structure(part));
        for part in schema.all_of.iter().filter(|part| declares_structure(part)) {
            join(&mut whole, self.spelled_out(part)?);
        }
        if let Some(reference) = reference::of(schema) {
            let reference = reference.as_str()?;
            let node = reference::node_at(self.document, reference.strip_prefix('#')?)?;
            let target = self.unless_recursive(reference, |converter| {
                let target = converter.untitled(node);
                converter.spelled_out(&target)
            })?;
            join(&mut whole, target);
        }
        Some(whole)
    }

    /// Runs a step that follows references, which `key` stands for, unless it is under way already.
    fn unless_recursive<T>(&mut self, key: &str, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let is_too_deep = self.following.len() > limits::MARKER_DEPTH.max;
        if is_too_deep || *self.budget == 0 || self.following.iter().any(|known| known == key) {
            return None;
        }
        self.following.push(key.into());
        let result = step(self);
        self.following.pop();
        result
    }
}

/// The keywords that mean the same in a CRD.
fn plain_keywords(node: &Node, place: Span) -> Schema {
    let mut kept = Map::new();
    let mut lost = Vec::new();
    for Entry { key, value, .. } in node.entries() {
        match key.as_str() {
            "const" => kept.extend([("enum".to_owned(), json!([value.to_value()]))]),
            "examples" => kept.extend(value.items().first().map(|first| ("example".to_owned(), first.to_value()))),
            key if REWRITTEN.contains(&key) || ANNOTATIONS.contains(&key) => {}
            key if key == reference::KEY || Schema::KEYWORDS.contains(&key) => {
                kept.insert(key.to_owned(), value.to_value());
            }
            key => lost.push(key),
        }
    }
    let mut schema = Schema::from_value(&Value::Object(kept)).unwrap_or_default();
    schema.origin.place.0 = Some(place);
    for keyword in lost {
        dropped(&mut schema, &format!("a CRD has no `{keyword}`, so it is dropped"));
    }
    schema
}

fn set_type(schema: &mut Schema, node: &Node, outer: Option<Type>) {
    let names: Vec<&str> = match node.get("type") {
        Some(stated) => stated.as_str().into_iter().chain(stated.items().iter().filter_map(Node::as_str)).collect(),
        None => schema.enumeration.iter().map(type_of).collect(),
    };
    schema.nullable |= names.contains(&"null");
    schema.enumeration.retain(|value| !value.is_null());
    let kinds: Vec<Type> = names.iter().filter_map(|name| Type::parse(name)).collect();
    if !kinds.is_empty() {
        set_kinds(schema, &kinds);
    } else if names.contains(&"null") {
        schema.enumeration = vec![Value::Null];
    } else if let Some(unknown) = names.first() {
        dropped(schema, &format!("there is no type `{unknown}`, so it is dropped"));
    } else if node.get("properties").is_some() {
        schema.kind = Some(Type::Object);
    } else if !has_structure(schema) {
        schema.kind = outer;
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// Lets a schema take values of all these types.
fn set_kinds(schema: &mut Schema, kinds: &[Type]) {
    let is_covered = |kind: &Type| *kind == Type::Integer && kinds.contains(&Type::Number);
    let distinct: Vec<Type> = Type::ALL.into_iter().filter(|kind| kinds.contains(kind) && !is_covered(kind)).collect();
    match distinct[..] {
        [] => schema.preserve_unknown_fields = Some(true),
        [only] => schema.kind = Some(only),
        [Type::Integer, Type::String] => {
            schema.int_or_string = true;
            schema.any_of = vec![Arc::new(Schema::of(Type::Integer)), Arc::new(Schema::of(Type::String))];
        }
        _ => {
            schema.preserve_unknown_fields = Some(true);
            let names: Vec<&str> = distinct.iter().map(|kind| kind.name()).collect();
            unchecked(schema, &format!("a CRD has no type for {}, so the type goes unchecked", names.join(" or ")));
        }
    }
}

/// A CRD's `not` may only check values. schemars uses it for the zero that a `NonZeroI32` cannot be.
fn add_negation(schema: &mut Schema, node: &Node) {
    let Some(negated) = node.get("not") else { return };
    let is_check = |entry: &Entry| matches!(entry.key.as_str(), "const" | "enum" | "required");
    if let Some(place) = schema.origin.span()
        && !negated.entries().is_empty()
        && negated.entries().iter().all(is_check)
    {
        schema.not = Some(Arc::new(plain_keywords(negated, place)));
    } else {
        dropped(schema, "this `not` does more than list values or required fields, so it is dropped");
    }
}

/// Adds to `into` what another schema says of the same value. Where both have a keyword, `into` keeps its own.
fn join(into: &mut Schema, mut part: Schema) {
    for (name, property) in std::mem::take(&mut part.properties) {
        into.properties.entry(name).or_insert(property);
    }
    into.required.retain(|name| !part.required.contains(name));
    into.required.splice(..0, std::mem::take(&mut part.required));
    into.validations.append(&mut part.validations);
    into.all_of.append(&mut part.all_of);
    into.origin.faults.append(&mut part.origin.faults);
    // The `anyOf` of an int-or-string has a fixed form and place, so it is the one that stays where it is.
    if part.int_or_string {
        std::mem::swap(&mut into.any_of, &mut part.any_of);
    }
    Junctor::OneOf.add(into, std::mem::take(&mut part.one_of));
    Junctor::AnyOf.add(into, std::mem::take(&mut part.any_of));
    let stated: Vec<Text> = into.keywords().into_iter().map(|(name, _)| name.into()).collect();
    for (name, _) in part.keywords() {
        if !stated.iter().any(|known| known == name) {
            into.copy_keyword(name, &part);
        }
    }
}

/// The API server matches null against no `enum`, not even one that lists it, but it does not try null against
/// an `allOf`. So the values of each nullable schema move there.
fn let_null_pass(schema: &mut Schema) {
    if schema.nullable {
        for part in schema.all_of.iter_mut().filter(|part| declares_structure(part)) {
            Arc::make_mut(part).nullable = true;
        }
        move_enum_to_all_of(schema);
    }
    for inner in schema.subschemas_mut() {
        let_null_pass(Arc::make_mut(inner));
    }
}

fn move_enum_to_all_of(schema: &mut Schema) {
    if !schema.enumeration.is_empty() {
        let enumeration = std::mem::take(&mut schema.enumeration);
        schema.all_of.push(Arc::new(Schema { enumeration, ..Schema::default() }));
    }
}

fn has_structure(schema: &Schema) -> bool {
    schema.int_or_string
        || schema.kind.is_some()
        || reference::of(schema).is_some()
        || schema.all_of.iter().any(|part| declares_structure(part))
}

/// The schema of `()` and of a unit variant.
fn is_only_null(schema: &Schema) -> bool {
    schema.enumeration == [Value::Null]
}

fn is_false(node: &Node) -> bool {
    matches!(node.kind, Kind::Bool(false))
}

fn any_value() -> Schema {
    Schema { preserve_unknown_fields: Some(true), ..Schema::default() }
}

fn without_prose(schema: &Schema) -> Schema {
    Schema { description: None, title: None, example: None, ..schema.clone() }
}

fn unchecked(schema: &mut Schema, message: &str) {
    note(schema, code::JSON_SCHEMA_UNCHECKED, message);
}

fn dropped(schema: &mut Schema, message: &str) {
    note(schema, code::JSON_SCHEMA_DROPPED, message);
}

/// The note rides on the schema, and gets its path once the schema has its place in a CRD.
fn note(schema: &mut Schema, code: Code, message: &str) {
    let note = Diagnostic::of(code, message).at(schema.origin.span());
    schema.origin.faults.push(note);
}
