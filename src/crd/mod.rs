//! The CustomResourceDefinition: its document, its schemas, and the Kubernetes that it is meant for.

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
