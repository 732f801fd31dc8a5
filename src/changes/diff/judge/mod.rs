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

pub use document::document;
pub use field::{field_added, field_removed, hidden, other_fields, required};
pub use keyword::keywords;
pub use known::admits;
pub use version::{version, version_removed};

/// A rule that applies, and the message.
pub type Verdict = (super::rule::Rule, String);
