//! The one build, and the front doors that describe a job for it.
//!
//! A front door (`controller_gen`, `project`, `patch` or `library`) turns what the user said into a `Job`.
//! `Job::build` makes the CRDs and the text of every file, and `Build::plan` sets those against the disk.

mod amend;
mod batch;
mod build;
mod command;
mod compat;
pub mod controller_gen;
mod door;
mod existing;
pub mod explain;
mod gates;
pub mod init;
mod job;
mod judge;
mod kustomize;
pub mod library;
pub mod lint;
mod output;
mod own_output;
pub mod patch;
mod planning;
pub mod project;
mod shape;
pub mod side;
mod source;
mod standard_comments;

pub use batch::Summary;
pub use compat::Compat;
pub use job::Commands;
