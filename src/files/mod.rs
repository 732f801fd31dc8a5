//! Files of Kubernetes objects: where they come from, and the plan of where they go.

mod disk;
mod git;
pub mod helm;
pub mod input;
pub mod ledger;
pub mod manifest;
pub mod plan;
pub mod reader;
pub mod shelf;
mod tree;
pub mod unchecked;
pub mod unified;
