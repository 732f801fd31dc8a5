//! Seeded, quick property tests of the real binary.

#[path = "../support/builtin.rs"]
mod builtin;
#[path = "../support/changes.rs"]
mod changes;
#[path = "../support/exported.rs"]
mod exported;
#[path = "../support/mutate.rs"]
mod mutate;
#[path = "../support/mod.rs"]
mod support;

mod adoption;
mod codes;
mod diff;
mod example;
mod go;
mod json_schema;
mod large;
mod layout;
mod library;
mod links;
#[cfg(unix)]
mod patch;
#[cfg(unix)]
mod program_name;
mod released;
mod safety;
mod validate;
mod waivers;
mod whole;
#[cfg(unix)]
mod writes;
mod yaml;
