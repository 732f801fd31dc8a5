//! How the API changed: the comparison of two sets of CRDs, and the snapshots that remember one.

pub mod diff;
pub mod snapshot;
