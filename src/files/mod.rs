//! Files of Kubernetes objects: where they come from, and those that a run is about to write.

pub mod disk;
pub mod documents;
pub mod git;
pub mod helm;
pub mod input;
pub mod kustomization;
pub mod large;
pub mod manifest;
pub mod program;
pub mod reader;
pub mod staged;
mod tree;
pub mod unchecked;
pub mod unified;
pub mod unread;
