//! YAML as Kubernetes reads it and as go-yaml writes it.

mod brackets;
mod kubectl;
mod node;
mod order;
mod quick;
mod read;
pub mod resolve;
mod respell;
mod scalar;
mod splice;
mod style;
mod tokens;
mod typed;
mod write;

pub use kubectl::obstacles_to_kubectl;
pub use node::{Entry, Kind, Node};
pub use read::{Keys, Spelling, read, read_with_spelling};
pub use splice::{Change, splice};
pub use style::Style;
pub use tokens::comments;
pub use typed::{Entries, OneOrMany, Spanned, deserialize};
pub use write::{push_entry, to_json, to_yaml};
