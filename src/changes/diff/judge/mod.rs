//! The logic of the rules. Each function looks at one pair of things and walks no further.

mod cel;
mod cel_edit;
mod changed_key;
mod constraint;
mod context;
mod document;
mod field;
mod junctor;
mod keyword;
mod surroundings;
mod topology;
mod version;

pub use cel::added_rules_hold_for;
pub use context::{Kept, noticing_keyword, refused_scalar};
pub use document::document;
pub use field::{
    field_added, field_allowed, field_forbidden, field_removed, hidden, is_refused_whole, other_fields, required,
};
pub use keyword::keywords;
pub use surroundings::Surroundings;
pub use topology::is_merged_by_parts;
pub use version::{preferred_version, version, version_removed};
