//! YAML as Kubernetes reads it and as go-yaml writes it.

mod node;
mod order;
mod quick;
mod read;
mod resolve;
mod scalar;
mod splice;
mod style;
mod typed;
mod write;

pub use node::{Entry, Kind, Node};
pub use read::{Keys, read};
pub use splice::{Change, splice};
pub use style::Style;
pub use typed::{Entries, OneOrMany, Spanned, deserialize};
pub use write::{to_json, to_yaml};
