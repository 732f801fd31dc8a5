//! The OpenAPI schema of a CRD version, typed.
//!
//! A type's schema is built once, and every use of the type holds an `Arc` of the same subtrees. So a pass over a schema can
//! remember its result by a node's address, and an edit copies only the nodes on its way down.
//!
//! Beside its keywords, a node has an `origin`: the type and the source line that it came from, and what overrides did to it.
//! Two schemas are equal whatever their origins.

mod keyword;
mod origin;
mod path;
mod pattern;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Number, Value};

use crate::text::data::{Data, Text, ToData};
use crate::text::diagnostic::Diagnostics;
use crate::text::source::Source;
use crate::text::yaml::Node;
use keyword::{Keyword, Reader};
pub use origin::{Behind, Edit, EditKind, Gated, Hidden, Member, NamedType, Origin, Place, UPSTREAM_PREFIX};
pub use path::{SchemaPath, Step};
pub use pattern::{PathPattern, PatternStep, Progress};

pub type Properties = BTreeMap<Text, Arc<Schema>>;

/// Declares the keywords once, in the order of Kubernetes' `JSONSchemaProps`, which is the order
/// that `schemapatch` writes. As in Go, an empty or false value is the same as an absent one.
macro_rules! schema {
    ($($field:ident: $kind:ty = $name:literal,)*) => {
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub struct Schema {
            $(pub $field: $kind,)*
            /// Keywords that are unknown, or whose value has the wrong JSON type.
            pub other: Vec<(Text, Value)>,
            pub origin: Origin,
        }

        impl Schema {
            pub const KEYWORDS: &[&str] = &[$($name),*];

            /// False if the keyword is unknown or the value does not fit it.
            fn read_keyword(&mut self, name: &str, node: &Node, reader: &mut Reader) -> bool {
                match name {
                    $($name => Keyword::read(node, reader).map(|value| self.$field = value).is_some(),)*
                    _ => false,
                }
            }

            /// Gives one keyword the value that it has, or lacks, in `from`.
            pub fn copy_keyword(&mut self, name: &str, from: &Schema) {
                match name {
                    $($name => self.$field = from.$field.clone(),)*
                    _ => {}
                }
                self.other.retain(|(key, _)| key != name);
                self.other.extend(from.other.iter().filter(|(key, _)| key == name).cloned());
            }

            /// The keywords that are set.
            pub fn keywords(&self) -> Vec<(&str, Data<'_>)> {
                let mut keywords = Vec::with_capacity(6);
                $(if let Some(data) = self.$field.data() {
                    keywords.push(($name, data));
                })*
                keywords.extend(self.other.iter().map(|(key, value)| (key.as_str(), Data::Lazy(value))));
                keywords
            }
        }
    };
}

schema! {
    description: Option<Text> = "description",
    kind: Option<Type> = "type",
    format: Option<Text> = "format",
    title: Option<Text> = "title",
    default: Option<Arc<Value>> = "default",
    maximum: Option<Number> = "maximum",
    exclusive_maximum: bool = "exclusiveMaximum",
    minimum: Option<Number> = "minimum",
    exclusive_minimum: bool = "exclusiveMinimum",
    max_length: Option<i64> = "maxLength",
    min_length: Option<i64> = "minLength",
    pattern: Option<Text> = "pattern",
    max_items: Option<i64> = "maxItems",
    min_items: Option<i64> = "minItems",
    unique_items: bool = "uniqueItems",
    multiple_of: Option<Number> = "multipleOf",
    enumeration: Vec<Value> = "enum",
    max_properties: Option<i64> = "maxProperties",
    min_properties: Option<i64> = "minProperties",
    required: Vec<Text> = "required",
    items: Option<Arc<Schema>> = "items",
    all_of: Vec<Arc<Schema>> = "allOf",
    one_of: Vec<Arc<Schema>> = "oneOf",
    any_of: Vec<Arc<Schema>> = "anyOf",
    not: Option<Arc<Schema>> = "not",
    properties: Properties = "properties",
    additional_properties: Option<Additional> = "additionalProperties",
    external_docs: Option<Arc<Value>> = "externalDocs",
    example: Option<Arc<Value>> = "example",
    nullable: bool = "nullable",
    preserve_unknown_fields: Option<bool> = "x-kubernetes-preserve-unknown-fields",
    embedded_resource: bool = "x-kubernetes-embedded-resource",
    int_or_string: bool = "x-kubernetes-int-or-string",
    list_map_keys: Vec<Text> = "x-kubernetes-list-map-keys",
    list_type: Option<Text> = "x-kubernetes-list-type",
    map_type: Option<Text> = "x-kubernetes-map-type",
    validations: Vec<Rule> = "x-kubernetes-validations",
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Array,
    Boolean,
    Integer,
    Number,
    Object,
    String,
}

impl Type {
    pub const ALL: [Type; 6] = [Type::Array, Type::Boolean, Type::Integer, Type::Number, Type::Object, Type::String];

    pub fn name(self) -> &'static str {
        match self {
            Type::Array => "array",
            Type::Boolean => "boolean",
            Type::Integer => "integer",
            Type::Number => "number",
            Type::Object => "object",
            Type::String => "string",
        }
    }

    pub fn parse(name: &str) -> Option<Type> {
        Type::ALL.into_iter().find(|kind| kind.name() == name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Additional {
    Allowed(bool),
    Schema(Arc<Schema>),
}

/// One entry of `x-kubernetes-validations`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rule {
    pub rule: Text,
    pub message: Option<Text>,
    pub message_expression: Option<Text>,
    pub reason: Option<Text>,
    pub field_path: Option<Text>,
    pub optional_old_self: Option<bool>,
    pub place: Place,
}

impl Schema {
    /// The keys under which templates and JSON Schema keep what `$ref` points at. A CRD may have neither.
    pub const DEFINITION_KEYS: [&str; 2] = ["$defs", "definitions"];

    pub fn of(kind: Type) -> Schema {
        Schema { kind: Some(kind), ..Schema::default() }
    }

    /// `None` if the node is not a map.
    pub fn read(node: &Node, source: &Arc<Source>, warnings: &mut Diagnostics) -> Option<Schema> {
        Reader { source: Some(source), warnings }
            .schema(node, node.start as usize..node.start as usize)
            .map(Arc::unwrap_or_clone)
    }

    /// `None` if the value is not an object.
    pub fn from_value(value: &Value) -> Option<Schema> {
        Reader { source: None, warnings: &mut Diagnostics::default() }
            .schema(&Node::from_value(value), 0..0)
            .map(Arc::unwrap_or_clone)
    }

    pub fn to_value(&self) -> Value {
        self.to_data().into_value()
    }

    pub fn is(&self, kind: Type) -> bool {
        self.kind == Some(kind)
    }

    pub fn preserves_unknown_fields(&self) -> bool {
        self.preserve_unknown_fields == Some(true)
    }

    /// Whether it has `not: {}`, which no value passes. That is how `forbidFields` refuses a field.
    pub fn is_forbidden(&self) -> bool {
        self.not.as_deref().is_some_and(|negated| *negated == Schema::default())
    }

    /// Whether this is an object that keeps no field at all.
    pub fn stores_nothing(&self) -> bool {
        let has_fields = !self.properties.is_empty() || self.additional_properties.is_some();
        self.is(Type::Object) && !has_fields && !self.preserves_unknown_fields() && !self.embedded_resource
    }

    /// Whether this is a list whose items are told apart by their keys.
    pub fn is_map_list(&self) -> bool {
        self.list_type.as_deref() == Some("map")
    }

    /// Adds a name to `required`, which stays sorted if it is.
    pub fn require(&mut self, name: &Text) {
        if self.required.contains(name) {
            return;
        }
        if self.required.is_sorted() {
            self.required.insert(self.required.partition_point(|known| known < name), name.clone());
        } else {
            self.required.push(name.clone());
        }
    }

    /// The schema of a map's values.
    pub fn values(&self) -> Option<&Arc<Schema>> {
        match &self.additional_properties {
            Some(Additional::Schema(values)) => Some(values),
            _ => None,
        }
    }

    /// What `[*]` stands for: a list's items or a map's values.
    pub fn element(&self) -> Option<&Arc<Schema>> {
        self.items.as_ref().or(self.values())
    }

    /// The items of both if both are lists, or the values of both if both are maps.
    pub fn facing_elements<'a>(&'a self, other: &'a Schema) -> Option<(&'a Schema, &'a Schema)> {
        match (&self.items, &other.items) {
            (Some(ours), Some(theirs)) => Some((ours, theirs)),
            _ => Some((self.values()?, other.values()?)),
        }
    }

    pub fn element_mut(&mut self) -> Option<&mut Arc<Schema>> {
        match (&mut self.items, &mut self.additional_properties) {
            (Some(element), _) | (None, Some(Additional::Schema(element))) => Some(element),
            _ => None,
        }
    }

    /// The schemas one step down a path: properties by name, and the element without one.
    pub fn children(&self) -> impl Iterator<Item = (Option<&Text>, &Arc<Schema>)> {
        let named = self.properties.iter().map(|(name, child)| (Some(name), child));
        named.chain(self.items.iter().chain(self.values()).map(|element| (None, element)))
    }

    pub fn child(&self, step: &Step) -> Option<&Arc<Schema>> {
        match step {
            Step::Field(name) => self.properties.get(name),
            Step::Element => self.element(),
        }
    }

    pub fn child_mut(&mut self, step: &Step) -> Option<&mut Arc<Schema>> {
        match step {
            Step::Field(name) => self.properties.get_mut(name),
            Step::Element => self.element_mut(),
        }
    }

    /// The schema that is declared at the end of a path.
    pub fn descend(&self, path: &[Step]) -> Option<&Schema> {
        path.iter().try_fold(self, |schema, step| schema.child(step).map(Arc::as_ref))
    }

    /// Replaces one of `children`.
    pub fn set_child(&mut self, name: Option<&Text>, child: Arc<Schema>) {
        if let Some(name) = name {
            self.properties.insert(name.clone(), child);
        } else if let Some(element) = self.element_mut() {
            *element = child;
        }
    }

    /// This schema and the branches of its `allOf`, all of which a value must pass.
    pub fn with_all_of(&self) -> impl Iterator<Item = &Schema> {
        std::iter::once(self).chain(self.all_of.iter().map(Arc::as_ref))
    }

    /// The branches of `allOf`, `oneOf`, `anyOf` and `not`.
    pub fn branches(&self) -> impl Iterator<Item = &Arc<Schema>> {
        self.all_of.iter().chain(&self.one_of).chain(&self.any_of).chain(&self.not)
    }

    /// Every schema directly below this one, branches included.
    pub fn subschemas_mut(&mut self) -> impl Iterator<Item = &mut Arc<Schema>> {
        let values = match &mut self.additional_properties {
            Some(Additional::Schema(values)) => Some(values),
            _ => None,
        };
        let branches = self.all_of.iter_mut().chain(&mut self.one_of).chain(&mut self.any_of).chain(&mut self.not);
        self.properties.values_mut().chain(&mut self.items).chain(values).chain(branches)
    }
}

impl ToData for Schema {
    fn to_data(&self) -> Data<'_> {
        Data::Map(self.keywords())
    }
}

impl Rule {
    /// Whether it is `self == oldSelf`, either way round.
    pub fn is_immutability(&self) -> bool {
        let bare: String = self.rule.chars().filter(|sign| !sign.is_whitespace() && !"()".contains(*sign)).collect();
        matches!(bare.as_str(), "self==oldSelf" | "oldSelf==self")
    }
}
