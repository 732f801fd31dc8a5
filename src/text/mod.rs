//! Text and what a run has to say about it: sources, diagnostics, the bounds on input, and YAML.

pub mod allowance;
pub mod code;
pub mod data;
pub mod diagnostic;
pub mod json_length;
pub mod limits;
mod repository;
pub mod source;
pub mod yaml;
