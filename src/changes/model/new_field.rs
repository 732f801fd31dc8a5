//! What a change says of a field that came with a Kubernetes upgrade.

use serde::Serialize;

use crate::text::data::Text;
use crate::text::source::Span;

/// A field that a Kubernetes type has gained.
#[derive(Clone, Debug)]
pub struct NewField {
    pub type_name: Text,
    pub go_name: Text,
    pub exposure: Exposure,
    /// The line of the overrides that decides on the fields of this type, if there is one.
    pub line: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Exposure {
    /// It is in the schema.
    Exposed,
    /// It is not, but its object keeps unknown fields.
    Unchecked,
    /// It is pruned.
    Hidden,
}
