//! Generate, prune, validate and diff Kubernetes CustomResourceDefinitions.

mod cli;
mod compat;
mod crd;
mod data;
mod diagnostic;
mod diff;
mod input;
mod limits;
mod lower;
mod manifest;
mod marker;
mod model;
mod schema;
mod source;
mod validate;
mod yaml;

pub use cli::run;
