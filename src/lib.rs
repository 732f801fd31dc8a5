//! Generate, prune, validate and diff Kubernetes CustomResourceDefinitions.
//!
//! crdforge is mainly a command; its README is the manual. As a library it offers one thing:
//! [`CrdBuilder`] makes a CRD from any type that implements [`schemars::JsonSchema`].

// Data passes through the folders in this order: text, crd, files, types, overrides, generators, server,
// changes, outputs, pipeline, frontends, init, cli. Each imports only those before it; see docs/architecture.md.
mod changes;
mod cli;
mod crd;
mod files;
mod frontends;
#[cfg(fuzzing)]
pub mod fuzzing;
mod generators;
mod init;
mod outputs;
mod overrides;
mod pipeline;
mod server;
mod text;
mod types;

#[doc(hidden)]
pub use cli::run;
pub use frontends::library::{CrdBuilder, Error, Generated};
