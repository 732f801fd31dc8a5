//! The CustomResourceDefinition: its document, its schemas, and the Kubernetes that it is meant for.
//!
//! A `Crd` types only its schemas. The rest of the document stays as it was read, so that keys which we do not know survive.
//! All changes go through the setters of `edit`.
//!
//! A `Schema` is what the file says. A `Node` is what the server makes of it: whether a field is kept, pruned or refused,
//! also where the schema does not declare it. Ask a node, and not the keywords, what happens to a value.

pub mod canonical;
mod document;
mod edit;
pub mod empty;
mod kubernetes;
mod names;
pub mod node;
mod read;
pub mod reference;
pub mod schema;
pub mod version;

pub use document::{Crd, Section};
pub use edit::{Column, NameList, Scale};
pub use kubernetes::{Kubernetes, KubernetesChoice, MODULES};
pub use names::{API_VERSION, KIND, OBJECT_META, SCHEMA_KEY, STAMP};
pub use version::Version;
