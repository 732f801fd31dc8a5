//! What changed between two sets of CRDs, and whether it hurts anyone.
//!
//! `pair` and `walk` decide what faces what, `judge` holds the rules' logic, and `rule` their table.

mod change;
mod format;
mod judge;
mod node;
mod pair;
mod policy;
mod rule;
mod ruling;
mod side;
mod upstream;
mod values;
mod view;
mod walk;
mod wording;

pub use change::Change;
pub use format::{Format, render};
pub use pair::compare;
pub use policy::{Policy, waiver_yaml};
pub use side::Side;
