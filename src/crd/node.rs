//! What the API server does with the fields and items of a schema node, declared or not.
//!
//! This is the one model of what the server keeps. `server` prunes values by it, `changes` compares schemas by it, and
//! `reference` follows the paths of columns through it.

use std::sync::LazyLock;

use serde_json::json;

use super::schema::{Additional, Schema, Step};
use crate::text::data::Text;

/// The fields that every resource has, whatever its schema says.
pub const RESOURCE_FIELDS: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// Keeps any value whole.
static ANYTHING: LazyLock<Schema> =
    LazyLock::new(|| Schema { preserve_unknown_fields: Some(true), ..Schema::default() });
/// Accepts any value, but empties the objects in it. This is what `additionalProperties: true` means.
static UNSPECIFIED: LazyLock<Schema> = LazyLock::new(Schema::default);
static RESOURCE: LazyLock<Schema> = LazyLock::new(|| {
    let text = json!({ "type": "string" });
    let texts = json!({ "type": "object", "additionalProperties": text });
    // Clients send null for these, as in `creationTimestamp: null`.
    let nullable = |kind: &str| json!({ "type": kind, "nullable": true });
    let metadata = json!({
        "name": text, "generateName": text, "namespace": text, "uid": text, "resourceVersion": text,
        "labels": texts, "annotations": texts, "finalizers": { "type": "array", "items": text },
        "selfLink": nullable("string"), "generation": nullable("integer"), "creationTimestamp": nullable("string"),
        "deletionTimestamp": nullable("string"), "deletionGracePeriodSeconds": nullable("integer"),
        "ownerReferences": nullable("array"), "managedFields": nullable("array"),
    });
    let fields = json!({ "apiVersion": text, "kind": text, "metadata": { "type": "object", "properties": metadata } });
    Schema::from_value(&json!({ "properties": fields })).unwrap_or_default()
});

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub schema: &'a Schema,
    /// False for a schema that stands in for the server's own behaviour.
    pub is_declared: bool,
    pub slot: Slot,
    role: Role,
}

/// Where a value stands in its parent. A default fills in a field that is absent, but only an item or map value that is null.
#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    Field,
    Item,
    MapValue,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Plain,
    Root,
    /// A resource's `metadata`, which its schema never prunes.
    Metadata,
    WithinMetadata,
    /// An item of a list that preserves unknown fields.
    PreservedItem,
}

/// What becomes of a field.
#[derive(Clone, Copy)]
pub enum Fate<'a> {
    Pruned,
    Refused,
    Kept(Node<'a>),
}

impl<'a> Node<'a> {
    pub fn root(schema: Option<&'a Schema>) -> Node<'a> {
        Node { role: Role::Root, ..schema.map_or(Node::implied(&ANYTHING), Node::declared) }
    }

    pub fn declared(schema: &'a Schema) -> Node<'a> {
        Node { schema, is_declared: true, slot: Slot::Field, role: Role::Plain }
    }

    fn implied(schema: &'a Schema) -> Node<'a> {
        Node { is_declared: false, ..Node::declared(schema) }
    }

    pub fn is_same(self, other: Node) -> bool {
        std::ptr::eq(self.schema, other.schema) && self.role == other.role
    }

    /// Whether the server treats a value alike under both, because they are the same or are written the same.
    pub fn is_alike(self, other: Node) -> bool {
        let stand_alike = self.is_declared && other.is_declared && self.role == other.role && self.slot == other.slot;
        self.is_same(other) || (stand_alike && self.schema == other.schema)
    }

    pub fn is_root(self) -> bool {
        self.role == Role::Root
    }

    pub fn is_resource(self) -> bool {
        self.is_root() || self.schema.embedded_resource
    }

    /// True if no schema, declared or built in, says what the value is.
    pub fn is_undescribed(self) -> bool {
        std::ptr::eq(self.schema, &*ANYTHING) || std::ptr::eq(self.schema, &*UNSPECIFIED)
    }

    /// True if this is a resource's `metadata`, and ObjectMeta has no such field. Pruning leaves it, and decoding drops it.
    pub fn is_metadata_without(self, name: &str) -> bool {
        self.role == Role::Metadata && !RESOURCE.properties["metadata"].properties.contains_key(name)
    }

    /// Whether a null stays as it is. Otherwise the server drops, defaults or refuses it.
    pub fn keeps_null(self) -> bool {
        let is_untyped_item = self.slot == Slot::Item && self.schema.kind.is_none() && !self.schema.int_or_string;
        self.schema.nullable || (self.is_undescribed() && !self.is_root()) || is_untyped_item
    }

    fn is_metadata(self) -> bool {
        matches!(self.role, Role::Metadata | Role::WithinMetadata)
    }

    fn preserves(self) -> bool {
        self.schema.preserves_unknown_fields() || self.is_metadata() || self.role == Role::PreservedItem
    }

    fn child(self, schema: &'a Schema) -> Node<'a> {
        let role = if self.is_metadata() { Role::WithinMetadata } else { Role::Plain };
        Node { schema, is_declared: self.is_declared, slot: Slot::Field, role }
    }

    pub fn field(self, name: &str) -> Fate<'a> {
        let is_resource_field = self.is_resource() && RESOURCE_FIELDS.contains(&name);
        let built_in = || match self.role {
            _ if is_resource_field => RESOURCE.properties.get(name),
            Role::Metadata => RESOURCE.properties["metadata"].properties.get(name),
            _ => None,
        };
        let declared = self.schema.properties.get(name).map(|schema| self.child(schema));
        match declared.or_else(|| built_in().map(|schema| Node { is_declared: false, ..self.child(schema) })) {
            Some(node) if is_resource_field && name == "metadata" => Fate::Kept(Node { role: Role::Metadata, ..node }),
            Some(node) => Fate::Kept(node),
            None => self.other_fields(),
        }
    }

    /// The fate of every field that has no name in the schema.
    pub fn other_fields(self) -> Fate<'a> {
        match &self.schema.additional_properties {
            Some(Additional::Schema(values)) => Fate::Kept(Node { slot: Slot::MapValue, ..self.child(values) }),
            Some(Additional::Allowed(false)) => Fate::Refused,
            Some(Additional::Allowed(true)) if !self.is_metadata() => Fate::Kept(Node::implied(&UNSPECIFIED)),
            _ if self.preserves() => Fate::Kept(Node::implied(&ANYTHING)),
            _ => Fate::Pruned,
        }
    }

    /// What becomes of the child that `Schema::children` gives with this name.
    pub fn below(self, name: Option<&Text>) -> Fate<'a> {
        match name {
            Some(name) => self.field(name),
            None if self.schema.items.is_some() => Fate::Kept(self.items()),
            None => self.other_fields(),
        }
    }

    /// The node at the end of a path. `None` if a field on the way is not kept.
    pub fn descend(self, path: &[Step]) -> Option<Node<'a>> {
        path.iter().try_fold(self, |node, step| node.below(step.field()).kept())
    }

    pub fn items(self) -> Node<'a> {
        let items = match &self.schema.items {
            Some(items) if self.preserves() && !self.is_metadata() => {
                Node { role: Role::PreservedItem, ..self.child(items) }
            }
            Some(items) => self.child(items),
            None => Node::implied(if self.preserves() { &ANYTHING } else { &UNSPECIFIED }),
        };
        Node { slot: Slot::Item, ..items }
    }
}

impl<'a> Fate<'a> {
    pub fn kept(self) -> Option<Node<'a>> {
        if let Fate::Kept(node) = self { Some(node) } else { None }
    }
}
