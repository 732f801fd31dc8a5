//! Files of Kubernetes objects: where they come from, and those that a run is about to write.
//!
//! `input` turns a PATH into files of a `tree`, which is the disk or a git revision. Each file becomes a `Manifest`: its text,
//! its CRDs and its other objects. A Helm template is a manifest too, once `helm` has masked its directives.
//!
//! A project reads through a `Reader`, which records each file so that no output replaces it, and which sees what an earlier
//! target has `staged`. `unread` and `unchecked` name what was passed over, and `large` keeps memory in proportion.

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
