//! The one build.
//!
//! A frontend turns what the user said into a `Job`, which is plain data. Each *target* of a job has one source of CRDs and
//! any number of *outputs*. `Job::build` takes a target through `source`, `gates`, `amend`, `judge` and `ship`, and `install`
//! then adds what the installer would. The result has the text of every file.
//!
//! `Job::plan` sets those texts against the disk. Writing and checking both take that plan, so they cannot disagree.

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
