//! The one build.
//!
//! A frontend turns what the user said into a `Job`. `Job::build` makes the CRDs and the text of every file, and
//! `Job::plan` sets those against the disk.

mod amend;
pub mod build;
mod command;
pub mod existing;
pub mod frontend;
mod gates;
mod install;
pub mod job;
pub mod judge;
pub mod kustomize;
pub mod lint;
mod own_output;
mod planning;
pub mod release;
pub mod ship;
mod ship_files;
mod source;
mod standard_comments;
mod summary;

pub use job::Commands;
pub use release::Compat;
pub use summary::Summary;
