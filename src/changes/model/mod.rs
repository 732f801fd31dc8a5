//! The data that the other folders of `changes` pass to one another.
//!
//! A `Rule` is a kind of difference. A `Ruling` is one difference between two nodes, and becomes a `Change` once it is
//! known which CRD and version it is in. A change may have an `Impact` and a `Witness`.

pub(super) mod change;
pub(super) mod impact;
pub(super) mod new_field;
pub(super) mod rule;
pub(super) mod ruling;
pub(super) mod values;
pub(super) mod witness;
pub(super) mod wording;

pub use change::{Change, Excuse};
pub use rule::Severity;
