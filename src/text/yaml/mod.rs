//! YAML as Kubernetes reads it and as go-yaml writes it.
//!
//! Reading gives `Node`s, which remember where each value stood. `quick` reads the plain block style that generators write,
//! and gives up on anything else; `read` then uses the full parser. Both `resolve` a bare scalar as kubectl does, which is
//! not what YAML 1.2 says.
//!
//! `write` lays out a whole document in a `Style`, with the bytes of go-yaml v2 or v3. `splice` changes a user's file
//! instead, and touches only the lines whose data differs.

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
