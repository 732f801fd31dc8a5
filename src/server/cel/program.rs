//! From the text of an expression to a tree that the server would agree to run.

use super::ast::Expr;
use super::fault::{Compiled, refuse, refuse_with};
use super::shape::Shape;
use super::types::Ty;
use super::{checker, literals, parser};
use crate::crd::schema::Rule;

pub struct Program {
    pub expr: Expr,
    pub uses_old_self: bool,
}

impl Program {
    pub fn condition(rule: &Rule, shape: Shape) -> Compiled<Program> {
        Program::compile(&rule.rule, rule, shape, Ty::Bool)
    }

    pub fn message(rule: &Rule, shape: Shape) -> Option<Compiled<Program>> {
        let source = rule.message_expression.as_ref().filter(|source| !source.is_empty())?;
        Some(Program::compile(source, rule, shape, Ty::String))
    }

    fn compile(source: &str, rule: &Rule, shape: Shape, wanted: Ty) -> Compiled<Program> {
        let mut expr = parser::parse(source)?;
        let uses_old_self = checker::check(&mut expr, source, shape, rule.optional_old_self == Some(true))?;
        literals::check(&expr, source)?;
        let message = || format!("its result has the type {}, not {wanted}", expr.ty);
        match &expr.ty {
            found if *found == wanted => Ok(Program { expr, uses_old_self }),
            Ty::Dyn => refuse_with(message(), format!("wrap it in `{wanted}()`")),
            _ => refuse(message()),
        }
    }
}
