//! CEL validation rules, judged as the API server of one Kubernetes version judges them.
//!
//! `parser`, `checker` and `literals` make a `Program` of an expression. `cost` prices it and `eval` runs it.
//! `rules` applies all that to a schema, and `run` to a value. `reading` hands the trees to `changes`.

pub mod ast;
mod budget;
mod checker;
mod cost;
mod eval;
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
mod reading;
mod refusal;
mod rules;
mod run;
mod site;
mod template;
mod trail;
mod types;
mod view;

pub use field_path::names as field_path_names;
pub use names::{escape, unescape};
pub use program::Program;
pub use reading::{compile, constant_duration, constant_quantity, is_transition, may_pass_cost_limit, parse};
pub use rules::{RuleFault, check_rules};
pub use run::{Evaluator, Old};
pub use types::Ty;
pub use view::{Form, SchemaView};
