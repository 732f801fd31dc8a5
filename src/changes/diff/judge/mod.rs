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
mod surroundings;
mod topology;
mod version;

pub use cel::{Hint, RuleCache, added_rules_hold_for, hints, implies_presence, is_transition};
pub use context::{Kept, noticing_keyword, refused_scalar};
pub use document::document;
pub use field::{
    field_added, field_allowed, field_forbidden, field_removed, hidden, is_refused_whole, other_fields, required,
};
pub use keyword::keywords;
pub use known::{admits, admits_type_of};
pub use surroundings::{Above, Surroundings};
pub use topology::is_merged_by_parts;
pub use version::{preferred_version, version, version_removed};
