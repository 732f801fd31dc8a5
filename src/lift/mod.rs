//! The front ends that need no Go source.

mod json_schema;
mod recognise;
mod resource;
mod template;

pub use recognise::{Sighting, Verdict, is_reworded, recognise};
pub use resource::{Resource, ResourceVersion};
pub use template::Templates;
