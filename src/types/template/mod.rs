//! CRD templates and JSON Schema: the sources that need no Go.

mod expand;
mod json_schema;
mod pointer;
mod resource;

pub use expand::Templates;
pub use resource::{Resource, ResourceVersion};
