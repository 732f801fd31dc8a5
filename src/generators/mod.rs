//! The generators: what makes CRDs, roles, webhook configurations and Go code of types and markers.
//!
//! A generator is a struct of options that implements `Generator`, and a row of `table`. It is given a `Context` with the Go
//! packages and the release to match, and gives back a `Product`. It writes no file and does not know where one goes.
//!
//! CRDs travel as a `Unit`: one generated CRD, or those that share a file in their source, so that the file can be edited
//! and not rewritten.

pub mod apply;
mod crd;
mod document;
mod generator;
pub mod go_code;
mod kinds;
mod near_miss;
pub mod object;
mod options;
mod plural;
pub mod rbac;
pub mod reference;
mod schemapatch;
mod table;
mod templates;
mod unit;
pub mod webhook;

pub use document::{push_document, push_document_in};
pub use generator::{Context, GeneratedFile, Generator, Product};
pub use near_miss::near_misses;
pub use options::{CrdOptions, SchemapatchOptions};
pub use plural::plural;
pub use table::{Definition, GENERATORS, Makes, named};
pub use templates::from_templates;
pub use unit::{Edit, Form, Unit};
