//! CRD templates and JSON Schema: the sources that need no Go.

mod definitions;
mod expand;
mod json_schema;
mod reference;
mod resource;

pub use expand::Templates;
pub use resource::{Resource, ResourceVersion};
