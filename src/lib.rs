//! Generate, prune, validate and diff Kubernetes CustomResourceDefinitions.
//!
//! crdforge is mainly a command; its README is the manual. As a library it offers one thing:
//! [`CrdBuilder`] makes a CRD from any type that implements [`schemars::JsonSchema`].

mod canonical;
mod cli;
mod compat;
mod crd;
mod data;
mod diagnostic;
mod diff;
mod facade;
#[cfg(fuzzing)]
pub mod fuzzing;
mod generator;
mod git;
mod go;
mod helm;
mod infer;
mod input;
mod lift;
mod limits;
mod lower;
mod manifest;
mod marker;
mod model;
mod overrides;
mod patch;
mod plan;
mod project;
mod schema;
mod snapshot;
mod source;
mod upstream;
mod validate;
mod yaml;

#[doc(hidden)]
pub use cli::run;
pub use facade::{CrdBuilder, Error, Generated};
