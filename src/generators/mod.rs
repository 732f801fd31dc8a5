//! controller-gen's generators.

mod crd;
mod document;
mod kinds;
mod plural;
pub mod rbac;
mod schemapatch;
mod templates;
pub mod webhook;

pub use document::{header, push_document, text};
pub use kinds::{Api, Settings};
pub use plural::plural;
pub use schemapatch::manifests;
pub use templates::from_templates;
