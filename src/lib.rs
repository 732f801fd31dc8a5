//! Generate, prune, validate and diff Kubernetes CustomResourceDefinitions.

mod canonical;
mod cli;
mod compat;
mod crd;
mod data;
mod diagnostic;
mod diff;
#[cfg(fuzzing)]
pub mod fuzzing;
mod generator;
mod git;
mod go;
mod input;
mod lift;
mod limits;
mod lower;
mod manifest;
mod marker;
mod model;
mod overrides;
mod plan;
mod schema;
mod snapshot;
mod source;
mod upstream;
mod validate;
mod yaml;

pub use cli::run;
