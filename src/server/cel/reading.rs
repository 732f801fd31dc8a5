//! Rules as syntax trees, for those who reason about them without running them.

use super::ast::Expr;
use super::eval::{self, Val};
use super::parser;
use super::program::{Environment, Program};
use super::view::SchemaView;
use crate::crd::Kubernetes;
use crate::crd::schema::{Rule, Schema};

/// The tree of an expression, in which every type is `dyn`. `None` if it does not parse.
pub fn parse(source: &str) -> Option<Expr> {
    parser::parse(source, Kubernetes::NEWEST).ok()
}

/// The tree of a rule with its types. `None` if even the newest server refuses the rule.
pub fn compile(rule: &Rule, schema: &Schema, is_resource: bool) -> Option<Program> {
    let view = if is_resource { SchemaView::of_resource(schema) } else { SchemaView::of(schema) };
    Environment::new(rule, view, Kubernetes::NEWEST).condition(rule).ok()
}

/// The nanoseconds in an expression such as `duration('1h')`, which has no variable.
pub fn constant_duration(expr: &Expr) -> Option<i64> {
    match eval::constant(expr, Kubernetes::NEWEST) {
        Ok(Val::Duration(nanos)) => Some(nanos),
        _ => None,
    }
}
