//! Holds a value to the rules of its schema.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::eval::{Machine, Stop, Val};
use super::fault::quoted;
use super::program::Program;
use super::shape::Shape;
use crate::crd::schema::{Rule, Schema};
use crate::text::diagnostic::{Diagnostic, printable};
use crate::text::limits::CEL_WORK;

/// One document may take as much work as this many rules that each take the most.
const RULES_PER_DOCUMENT: usize = 10;

/// The server ignores a longer result of a `messageExpression`.
const LONGEST_MESSAGE: usize = 5 * 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// Part of a resource that is being created, so it has no old value.
    Resource,
    /// A default, which must pass both as a new value and as one that stays the same.
    Default,
}

/// Serves one document, whose work it bounds. Each rule is compiled once.
#[derive(Default)]
pub struct Evaluator<'s> {
    programs: FxHashMap<(*const Rule, bool), (&'s Rule, Option<Program>)>,
    work: usize,
}

impl<'s> Evaluator<'s> {
    /// Runs the rules of this one schema on a value of its type. A finding is a refusal; a warning is undecided.
    /// The diagnostics point at the rules as related places, and have no place of their own.
    pub fn evaluate(&mut self, schema: &'s Schema, value: &Value, is_root: bool, subject: Subject) -> Vec<Diagnostic> {
        let shape = Shape::new(schema, is_root);
        if value.is_null() || schema.validations.is_empty() || !shape.is_typed() {
            return Vec::new();
        }
        let mut failures = Vec::new();
        for rule in &schema.validations {
            // A rule that does not compile is a fault of its CRD, and is reported there.
            let compiled = self.programs.entry((rule, is_root));
            let (_, Some(program)) = compiled.or_insert_with(|| (rule, Program::condition(rule, shape).ok())) else {
                continue;
            };
            let is_optional = rule.optional_old_self == Some(true);
            let as_kept = program.uses_old_self && subject == Subject::Default;
            let as_new = !program.uses_old_self || is_optional;
            let mut runs = [as_kept.then_some(true), as_new.then_some(false)].into_iter().flatten();
            failures.extend(runs.find_map(|has_old| {
                let allowed = CEL_WORK.max.min((RULES_PER_DOCUMENT * CEL_WORK.max).saturating_sub(self.work));
                let mut machine = Machine::new(allowed);
                let outcome =
                    machine.bind_self(value, shape, has_old, is_optional).and_then(|()| machine.run(&program.expr));
                let failure = failure(rule, outcome, || message(rule, shape, &mut machine));
                self.work += machine.work_done();
                failure
            }));
        }
        failures
    }
}

fn message(rule: &Rule, shape: Shape, machine: &mut Machine) -> Option<String> {
    let Ok(Val::String(text)) = machine.run(&Program::message(rule, shape)?.ok()?.expr) else { return None };
    let text = text.trim();
    (!text.is_empty() && text.len() <= LONGEST_MESSAGE && !text.contains('\n')).then(|| text.to_owned())
}

fn failure(rule: &Rule, outcome: Result<Val, Stop>, message: impl FnOnce() -> Option<String>) -> Option<Diagnostic> {
    let name = || format!("the rule {}", quoted(&rule.rule));
    let diagnostic = match outcome {
        Ok(Val::Bool(true)) => return None,
        Ok(_) => {
            let field = rule.field_path.as_ref().map(|path| format!(" at {path}")).unwrap_or_default();
            let message = message().or_else(|| rule.message.as_deref().map(|message| message.trim().to_owned()));
            let message = message.map(|message| format!(": {message}")).unwrap_or_default();
            Diagnostic::finding(format!("breaks {}{}", name(), printable(&(field + &message))))
        }
        Err(Stop::Error(why)) => Diagnostic::finding(format!("{} ends in an error: {}", name(), printable(&why))),
        Err(Stop::Undecided(why)) => Diagnostic::warning(format!("{} was not checked, because it {why}", name()))
            .help("ask a cluster: kubectl apply --dry-run=server"),
    };
    Some(diagnostic.related(rule.place.0.clone(), "the rule"))
}
