//! What changed between two sets of CRDs, and whether it hurts anyone.

mod unified;

pub use unified::unified;
