//! CEL validation rules, judged as kube-apiserver v1.34 judges them.
//!
//! `parser`, `checker` and `literals` make a `Program` of an expression. `cost` prices it and `eval` runs it.
//! `rules` applies all that to a schema, and `run` to a value.

mod ast;
mod budget;
mod checker;
mod cost;
mod eval;
mod fault;
mod field_path;
mod lexer;
mod library;
mod literals;
mod macros;
mod mistakes;
mod names;
mod parser;
mod price;
mod program;
mod rules;
mod run;
mod shape;
mod site;
mod template;
mod trail;
mod types;

pub use rules::check_rules;
pub use run::{Evaluator, Subject};
