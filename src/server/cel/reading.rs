//! Rules as syntax trees, for those who reason about them without running them.

use super::ast::Expr;
use super::budget::PER_RUN;
use super::cost;
use super::eval::{self, Val};
use super::parser;
use super::program::{Environment, Program};
use super::trail::Trails;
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

/// Whether the estimate of one run of a rule is more than the server lets a run cost. It is the worst case.
pub fn may_pass_cost_limit(rule: &Rule, schema: &Schema, is_resource: bool) -> bool {
    let view = if is_resource { SchemaView::of_resource(schema) } else { SchemaView::of(schema) };
    let kubernetes = Kubernetes::NEWEST;
    let estimate = |program: Program| cost::estimate(&program.expr, Trails::new(view, kubernetes, None), kubernetes);
    compile(rule, schema, is_resource).is_some_and(|program| estimate(program).units > PER_RUN)
}

/// The amount of a quantity such as `1Gi`. `None` if it has too many digits for a double to keep it apart from others.
pub fn constant_quantity(text: &str) -> Option<f64> {
    const MOST_CHARACTERS: usize = 8;
    if text.len() > MOST_CHARACTERS {
        return None;
    }
    let expr = parse(&format!("quantity({})", serde_json::Value::from(text)))?;
    match eval::constant(&expr, Kubernetes::NEWEST) {
        Ok(Val::Quantity(quantity)) => Some(quantity.amount()),
        _ => None,
    }
}

/// The nanoseconds in an expression such as `duration('1h')`, which has no variable.
pub fn constant_duration(expr: &Expr) -> Option<i64> {
    match eval::constant(expr, Kubernetes::NEWEST) {
        Ok(Val::Duration(nanos)) => Some(nanos),
        _ => None,
    }
}

/// Whether the rule compares a value with the stored one.
pub fn is_transition(rule: &Rule) -> bool {
    parse(&rule.rule).is_some_and(|expr| expr.mentions("oldSelf"))
}
