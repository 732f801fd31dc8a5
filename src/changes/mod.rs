//! How an API changed between two sets of CRDs, and whether that hurts anyone.
//!
//! `diff` compares an old side with a new one, and gives a list of changes. A change is *breaking* unless it can be shown
//! to be harmless, so a doubt never passes. `prover` shows that where the schemas alone cannot, as for a new CEL rule.
//! `witness` works the other way: it looks for a resource that the old CRD takes and the new one treats differently.
//! A project's `policy` then excuses some changes, and `report` prints them. A `snapshot` is an old side that a project
//! has stored.
//!
//! Each folder imports only those declared before it here.

pub mod snapshot;

pub mod model;

mod prover;

mod witness;

pub mod diff;

pub mod policy;

pub mod report;
