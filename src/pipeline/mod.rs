//! The one build, and the front doors that describe a job for it.

pub mod controller_gen;
pub mod library;
pub mod project;
