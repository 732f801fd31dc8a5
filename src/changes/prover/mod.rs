//! Shows that something new refuses no resource that the old CRD took.
//!
//! Every answer is one-sided: "it holds" is certain, and anything else only means that it was not shown. The rest of
//! `changes` asks through three things. `Known` says what a schema's keywords imply together, `automata` compares
//! patterns, and `Premises` proves CEL rules.
//!
//! `Premises` puts a keyword as a rule where it has to (`keywords`), picks the `old_rules` that may help, and starts a
//! `proof`. That turns rules into claims, among which `logic` looks for a contradiction.

pub mod automata;
mod keywords;
mod known;
mod logic;
mod old_rules;
mod premises;
mod proof;
mod shift;
pub mod similar;
mod sort;

pub use known::{End, Known, admits, admits_type_of};
pub use old_rules::RuleCache;
pub use premises::{Conclusion, Premises};
pub use proof::Above;
pub use shift::Shift;
