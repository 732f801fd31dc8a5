//! Seeded, quick property tests of the real binary.

#[path = "../support/mutate.rs"]
mod mutate;
#[path = "../support/mod.rs"]
mod support;

#[path = "../support/changes.rs"]
mod changes;
#[path = "../support/mod.rs"]
mod support;
mod validate;

mod diff;
