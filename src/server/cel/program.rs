//! From the text of an expression to a tree that the server would agree to run.

use super::ast::Expr;
use super::refusal::{Compiled, Refusal, refuse, refuse_with};
use super::types::Ty;
use super::view::SchemaView;
use super::{checker, literals, parser};
use crate::crd::Kubernetes;
use crate::crd::schema::Rule;
use crate::server::switch::Switch;
use crate::text::code;

/// What an expression is compiled against.
#[derive(Clone, Copy)]
pub struct Environment<'s> {
    pub kubernetes: Kubernetes,
    /// What `self` is.
    pub own: SchemaView<'s>,
    pub is_old_self_optional: bool,
}

pub struct Program {
    pub expr: Expr,
    pub uses_old_self: bool,
}

/// The rule's `optionalOldSelf`, which a server that does not ratchet drops from the CRD.
pub fn optional_old_self(rule: &Rule, kubernetes: Kubernetes) -> Option<bool> {
    if kubernetes.has(Switch::Ratcheting) { rule.optional_old_self } else { None }
}

impl<'s> Environment<'s> {
    pub fn new(rule: &Rule, own: SchemaView<'s>, kubernetes: Kubernetes) -> Environment<'s> {
        Environment { kubernetes, own, is_old_self_optional: optional_old_self(rule, kubernetes) == Some(true) }
    }

    pub fn condition(self, rule: &Rule) -> Compiled<Program> {
        self.compile(&rule.rule, Ty::Bool)
    }

    /// Why the server cannot compile a rule again once it is stored. It then makes every check that it knows, also
    /// those that it still spares a new rule.
    pub fn refusal_when_stored(self, rule: &Rule, program: &Program) -> Option<Refusal> {
        if self.kubernetes.has(Switch::CelLiteralChecks) {
            return None;
        }
        literals::check(&program.expr, &rule.rule, Switch::CelLiteralChecks.since()).err()
    }

    /// `None` if the rule has no `messageExpression`.
    pub fn message(self, rule: &Rule) -> Option<Compiled<Program>> {
        let source = rule.message_expression.as_ref().filter(|source| !source.is_empty())?;
        Some(self.compile(source, Ty::String))
    }

    /// As `compileRule` in k8s.io/apiextensions-apiserver's pkg/apiserver/schema/cel/compilation.go.
    fn compile(self, source: &str, wanted: Ty) -> Compiled<Program> {
        let mut expr = parser::parse(source, self.kubernetes)?;
        checker::check(&mut expr, source, self)?;
        literals::check(&expr, source, self.kubernetes)?;
        if expr.ty == wanted {
            let uses_old_self = source.contains("oldSelf") && expr.mentions("oldSelf");
            return Ok(Program { expr, uses_old_self });
        }
        let message = format!("its result has the type {}, not {wanted}", expr.ty);
        match expr.ty {
            Ty::Dyn => refuse_with(code::CEL_RESULT_TYPE, message, format!("wrap it in `{wanted}()`")),
            _ => refuse(code::CEL_RESULT_TYPE, message),
        }
    }
}
