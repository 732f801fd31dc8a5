//! Generate, prune, validate and diff Kubernetes CustomResourceDefinitions.

mod cli;
mod crd;
mod data;
mod diagnostic;
mod diff;
mod input;
mod limits;
mod manifest;
mod schema;
mod source;
mod validate;
mod yaml;

pub use cli::run;
