//! Text, and what a run has to say about it.
//!
//! A `Source` is one decoded input, and a `Span` a range of it. Whatever is read keeps its span, so that any later message
//! can show the line. A `Diagnostic` is such a message, with a level and a `code`. Steps report to one `Diagnostics` and go
//! on, so that a run shows as many faults as it can; only what ends a step is returned as an error.
//!
//! `data` is the one view through which anything is written as YAML or JSON. `limits` bounds all input, and `repository`
//! bounds the paths that a project may reach.

pub mod allowance;
pub mod code;
pub mod data;
pub mod diagnostic;
pub mod json_length;
pub mod limits;
pub mod name_pattern;
pub mod repository;
pub mod source;
pub mod yaml;

#[cfg(test)]
pub mod manual;
