//! Seeded, quick property tests of the real binary.

#[path = "../support/mod.rs"]
mod support;
