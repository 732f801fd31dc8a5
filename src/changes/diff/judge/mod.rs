//! The logic of the rules. Each function looks at one pair of things and walks no further.

mod cel;
mod constraint;
mod document;
mod entry;
mod field;
mod junctor;
mod keyword;
mod known;
mod pattern;
mod topology;
mod version;

#[allow(unused_imports)]
pub use cel::{Hint, hints, is_transition};
pub use document::document;
pub use field::{field_added, field_removed, hidden, other_fields, required};
pub use keyword::keywords;
pub use known::admits;
pub use version::{version, version_removed};

/// A pair of nodes further up than the pair that is judged.
#[allow(dead_code)]
pub struct Above<'a> {
    pub old: super::node::Node<'a>,
    pub new: super::node::Node<'a>,
    /// The step from here toward the pair that is judged.
    pub step: Option<crate::text::data::Text>,
}
