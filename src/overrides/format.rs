//! The file format. The doc comments here are what editors show.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::text::yaml::{Entries, OneOrMany, Spanned};

/// Overrides by Go type (`k8s.io/api/core/v1.PodSpec`), by package (`k8s.io/api/core/v1.*`) or by
/// schema path (`.spec.template.**`), each after an optional `CRD-NAME:` or `CRD-NAME/VERSION:`.
pub type File = Entries<Body>;

type Names = OneOrMany<Spanned<String>>;

/// What to change in a type, a field or the schemas at a path.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Override")]
pub struct Body {
    /// Keep only these fields: Go names for a type, JSON names for a path. Empty keeps all.
    pub field_mask: Names,
    /// Remove these fields.
    pub drop_fields: Names,
    /// Refuse a resource that sets one of these fields.
    pub forbid_fields: Names,
    /// Overrides for single fields. Each replaces the override of the field's type.
    pub field_overrides: Entries<Body>,
    /// The override for a list's items or a map's values. It replaces that of their type.
    pub item_override: Option<Spanned<Box<Body>>>,
    /// Replace the description.
    pub description: Option<Spanned<String>>,
    /// Markers as in Go source, such as `optional` or `kubebuilder:validation:DropProperties`.
    pub additional_markers: Names,
    /// Schema keywords to set, such as `maxItems` or `default`.
    pub set: Entries<Value>,
    /// Schema keywords to remove, such as `pattern` or `x-kubernetes-validations`.
    pub unset: Names,
    /// Remove each CEL rule that contains one of these texts.
    pub drop_rules: Names,
    /// Properties to add, each with its schema.
    pub add_fields: Entries<Map<String, Value>>,
    /// Shorten the descriptions below to this many bytes; 0 drops them.
    pub max_desc_len: Option<Spanned<usize>>,
    /// How many times a recursive type may nest. Below that, any content is kept unchecked.
    pub max_depth: Option<Spanned<usize>>,
    /// For a path in an existing CRD: the upstream type that stands there.
    pub go_type: Option<Spanned<String>>,
    /// The 2021 name of `fieldMask`.
    pub allowed_fields: Names,
    /// The 2021 form of the marker `kubebuilder:pruning:PreserveUnknownFields`.
    pub preserve_unknown_fields: Option<Spanned<bool>>,
    /// The 2021 form of the marker `optional`.
    pub optional: Option<Spanned<bool>>,
}
