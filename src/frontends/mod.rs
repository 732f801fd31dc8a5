//! The ways in which users ask for a build. Each turns what the user said into a `Job` of the pipeline.

pub mod controller_gen;
pub mod explain;
pub mod fit;
pub mod library;
pub mod patch;
pub mod project;
pub mod side;
