//! The logic of the rules. Each function looks at one pair of things and walks no further.

mod cel;
mod constraint;
mod context;
mod document;
mod entry;
mod field;
mod junctor;
mod keyword;
mod known;
pub mod pattern;
mod topology;
mod version;

use crate::server::node::Node;
use crate::text::data::Text;
pub use cel::{Hint, hints, is_transition};
pub use context::{Kept, noticing_keyword, refused_scalar};
pub use document::document;
pub use field::{
    field_added, field_allowed, field_forbidden, field_removed, hidden, is_refused_whole, other_fields, required,
};
pub use keyword::keywords;
pub use known::admits;
pub use topology::is_merged_by_parts;
pub use version::{version, version_removed};

/// A pair of nodes further up than the pair that is judged.
pub struct Above<'a> {
    pub old: Node<'a>,
    pub new: Node<'a>,
    /// The step from here toward the pair that is judged.
    pub step: Option<Text>,
}
