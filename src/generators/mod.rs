//! The generators: what makes CRDs, roles, webhook configurations and Go code of types and markers.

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
