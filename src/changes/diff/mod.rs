//! Compares two sets of CRDs.
//!
//! `pair` matches CRDs and versions by name. `walk` matches the nodes of two schemas by what the server does with each
//! field, so that a declared field may face the `additionalProperties` that kept it before. `judge` looks at one such
//! pair and names the rule that its difference falls under. `versions` adds what versions do to one another, and
//! `upstream` says which changes came with a Kubernetes type.

mod judge;
#[cfg(test)]
mod misses;
mod pair;
pub(super) mod side;
mod upstream;
mod versions;
mod view;
mod walk;

pub use judge::is_merged_by_parts;
pub use pair::{compare, compare_manifests};
pub use side::Side;
