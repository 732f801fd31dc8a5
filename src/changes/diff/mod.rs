//! What changed between two sets of CRDs, and whether it hurts anyone.
//!
//! `pair` and `walk` decide what faces what, `judge` holds the rules' logic, and `rule` their table. For each
//! breaking change, `witness` looks for a resource that shows it.

mod change;
mod format;
mod impact;
mod judge;
#[cfg(test)]
mod misses;
mod pair;
mod policy;
mod pruned;
mod rule;
mod ruling;
mod side;
mod upstream;
mod values;
mod versions;
mod view;
mod walk;
mod witness;
mod wording;

pub use change::{Change, Excuse};
pub use format::{Format, Witnesses, render, to_json};
pub use judge::is_merged_by_parts;
pub use pair::compare;
pub use policy::{Policy, waivers_for};
pub use pruned::pruned_fields;
pub use rule::Severity;
pub use side::{Crds, Side};
