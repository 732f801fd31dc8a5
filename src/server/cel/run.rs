//! Holds a value to the rules of its schema, as `validateExpressions` in k8s.io/apiextensions-apiserver's
//! pkg/apiserver/schema/cel/validation.go.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::eval::{Evaluated, MOST_COST, Machine, Stop, Val};
use super::program::{Environment, Program};
use super::refusal::{ASK_A_CLUSTER, quoted};
use super::view::SchemaView;
use crate::crd::Kubernetes;
use crate::crd::schema::{Rule, Schema};
use crate::server::cause::Objection;
use crate::server::switch::Switch;
use crate::text::code::{self, Code};
use crate::text::diagnostic::{Diagnostic, grouped, printable};
use crate::text::limits::CEL_RUN_WORK;

/// What all the rules of one document may cost.
const DOCUMENT_BUDGET: u64 = 10_000_000;
const NO_FURTHER_RULES: &str = "no further validation rules will be run";

/// The server ignores a longer result of a `messageExpression`.
const LONGEST_MESSAGE: usize = 5 * 1024;

/// What `oldSelf` is.
#[derive(Clone, Copy)]
pub enum Old<'v> {
    /// The resource is being created, or the stored one has nothing in this place.
    Absent,
    Stored(&'v Value),
    /// The value is a default, which must pass both as a value that stays the same and as a new one.
    OfDefault,
}

/// A rule that refuses a value, or with the level of a warning, one that is undecided.
pub struct Failure<'s> {
    /// It points at the rule as a related place, and has no place of its own.
    pub diagnostic: Diagnostic,
    /// Whether the server lets it pass when an update leaves the value as it was. That is never so for a rule that
    /// uses `oldSelf`, or for one that ends in an error.
    pub can_ratchet: bool,
    /// The rule's `fieldPath`, if the server blames that field.
    pub field_path: Option<&'s str>,
    /// `None` for a rule that is undecided.
    pub objection: Option<Objection>,
}

/// Runs rules as one server does, and compiles each of them once.
pub struct Evaluator<'s> {
    kubernetes: Kubernetes,
    /// By the address of the schema, and whether it was taken for a resource.
    compiled: FxHashMap<(*const Schema, bool), Rc<[CompiledRule<'s>]>>,
    /// The work done on the present document.
    work: usize,
    /// What its rules may still cost. `None` once one has cost too much, after which the server runs no other.
    budget: Option<u64>,
}

struct CompiledRule<'s> {
    rule: &'s Rule,
    /// The `type` of the rule's schema.
    type_name: &'static str,
    environment: Environment<'s>,
    program: Program,
}

/// A rule that does not compile is left out. It is a fault of its CRD, and is reported there.
fn compile<'s>(schema: &'s Schema, view: SchemaView<'s>, kubernetes: Kubernetes) -> Rc<[CompiledRule<'s>]> {
    let compile_rule = |rule| {
        let environment = Environment::new(rule, view, kubernetes);
        Some(CompiledRule {
            rule,
            type_name: schema.kind.map_or("", |kind| kind.name()),
            environment,
            program: environment.condition(rule).ok()?,
        })
    };
    schema.validations.iter().filter_map(compile_rule).collect()
}

impl<'s> Evaluator<'s> {
    pub fn new(kubernetes: Kubernetes) -> Evaluator<'s> {
        Evaluator { kubernetes, compiled: FxHashMap::default(), work: 0, budget: Some(DOCUMENT_BUDGET) }
    }

    /// The cost of the rules, and the work that they may do, is bounded for each document.
    pub fn start_document(&mut self) {
        self.work = 0;
        self.budget = Some(DOCUMENT_BUDGET);
    }

    /// Runs the rules of this one schema on a value of its type.
    pub fn evaluate(&mut self, schema: &'s Schema, value: &Value, is_resource: bool, old: Old) -> Vec<Failure<'s>> {
        if value.is_null() || schema.validations.is_empty() {
            return Vec::new();
        }
        let view = if is_resource { SchemaView::of_resource(schema) } else { SchemaView::of(schema) };
        if !view.is_typed() {
            return Vec::new();
        }
        let rules =
            self.compiled.entry((schema, is_resource)).or_insert_with(|| compile(schema, view, self.kubernetes));
        let rules = Rc::clone(rules);
        // The server gives a `messageExpression` the old value only if one of the schema's rules needs it.
        let knows_old = rules.iter().any(|compiled| compiled.program.uses_old_self);
        let mut failures = Vec::new();
        for compiled in rules.iter() {
            let failure = match old {
                Old::Stored(stored) if knows_old && !stored.is_null() => self.run(compiled, value, Some(stored)),
                Old::OfDefault if compiled.program.uses_old_self => {
                    self.run(compiled, value, Some(value)).or_else(|| self.run(compiled, value, None))
                }
                Old::OfDefault if knows_old => self.run(compiled, value, Some(value)),
                _ => self.run(compiled, value, None),
            };
            failures.extend(failure);
        }
        failures
    }

    /// Runs an expression, and takes its cost out of the document's budget.
    fn charged<'v>(
        &mut self,
        program: &Program,
        environment: Environment<'v>,
        value: &'v Value,
        old: Option<&'v Value>,
    ) -> Evaluated<Val<'v>> {
        let mut machine = Machine::new(self.kubernetes, CEL_RUN_WORK.max.saturating_sub(self.work));
        machine.bind(environment, value, old);
        let outcome = machine.run(&program.expr);
        self.work += machine.work_done();
        self.budget = self.budget.and_then(|left| left.checked_sub(machine.cost()));
        outcome
    }

    fn run(&mut self, compiled: &CompiledRule<'s>, value: &Value, old: Option<&Value>) -> Option<Failure<'s>> {
        let CompiledRule { rule, environment, program, .. } = compiled;
        self.budget?;
        if let Some(refusal) = environment.refusal_when_stored(rule, program) {
            let ours = format!("does not compile once it is stored: {}", refusal.message);
            return Some(compiled.error(
                code::CEL_RULE_ERROR,
                &ours,
                format!("rule compile error: {}", refusal.message),
            ));
        }
        if program.uses_old_self && old.is_none() && !environment.is_old_self_optional {
            return None;
        }

        let outcome = self.charged(program, *environment, value, old);
        if self.budget.is_none() {
            let ours = format!("takes the cost of this resource's rules past {}", grouped(DOCUMENT_BUDGET));
            let theirs = format!("validation failed due to running out of cost budget, {NO_FURTHER_RULES}");
            return Some(compiled.error(code::CEL_RUN_TOO_COSTLY, &ours, theirs));
        }
        let named = || rule.message.as_ref().filter(|message| !message.is_empty()).unwrap_or(&rule.rule).trim();
        match outcome {
            Ok(Val::Bool(true)) => None,
            Ok(_) => Some(self.broken(compiled, value, old)),
            Err(Stop::TooCostly) => {
                self.budget = None;
                let ours = format!("costs more than {} on this value", grouped(MOST_COST));
                let why = "'operation cancelled: actual cost limit exceeded'";
                let theirs = format!("{why}: {NO_FURTHER_RULES} due to call cost exceeds limit for rule: {}", named());
                Some(compiled.error(code::CEL_RUN_TOO_COSTLY, &ours, theirs))
            }
            Err(Stop::Error(why)) => {
                let theirs = format!("{} evaluating rule: {}", why.theirs.as_ref().unwrap_or(&why.ours), named());
                Some(compiled.error(code::CEL_RULE_ERROR, &format!("ends in an error: {}", why.ours), theirs))
            }
            Err(Stop::Abort(why)) => {
                let theirs = format!("internal error: {why} evaluating rule: {}", named());
                Some(compiled.error(code::CEL_RULE_ERROR, &format!("ends in an error: {why}"), theirs))
            }
            Err(Stop::Undecided(why)) => {
                let message = format!("the rule {} was not checked, because it {why}", quoted(&rule.rule));
                Some(compiled.failure(Diagnostic::of(code::CEL_UNDECIDED, message).help(ASK_A_CLUSTER), None))
            }
        }
    }

    /// For a rule that is false.
    fn broken(&mut self, compiled: &CompiledRule<'s>, value: &Value, old: Option<&Value>) -> Failure<'s> {
        let rule = compiled.rule;
        let message = self.message(compiled, value, old);
        let shown_message = message.as_ref().map(|message| format!(": {}", printable(message))).unwrap_or_default();
        let diagnostic =
            Diagnostic::of(code::CEL_RULE_BROKEN, format!("breaks the rule {}{shown_message}", quoted(&rule.rule)));

        let detail = message.unwrap_or_else(|| format!("failed rule: {}", rule.rule.trim()));
        let shown_value = match compiled.type_name {
            name if !self.kubernetes.has(Switch::ValuesInRuleErrors) => Some(name.into()),
            "object" | "array" => None,
            _ => Some(value.clone()),
        };
        let objection = match rule.reason.as_deref() {
            Some("FieldValueRequired") => Objection::Required(detail),
            Some("FieldValueForbidden") => Objection::Forbidden(detail),
            Some("FieldValueDuplicate") => Objection::Duplicate(shown_value),
            _ => Objection::Invalid(shown_value, detail),
        };
        let can_ratchet = !compiled.program.uses_old_self;
        Failure { can_ratchet, field_path: rule.field_path.as_deref(), ..compiled.failure(diagnostic, Some(objection)) }
    }

    /// The result of the rule's `messageExpression` if the server would use it, or else its `message`.
    fn message(&mut self, compiled: &CompiledRule, value: &Value, old: Option<&Value>) -> Option<String> {
        let CompiledRule { rule, environment, .. } = compiled;
        if let Some(Ok(program)) = environment.message(rule) {
            // The server compiles a message with an optional `oldSelf` where the rule has one, but never gives it one.
            let result =
                self.charged(&program, Environment { is_old_self_optional: false, ..*environment }, value, old);
            if matches!(result, Err(Stop::TooCostly)) {
                self.budget = None;
            }
            if let Some(text) = usable_message(result) {
                return Some(text);
            }
        }
        rule.message.as_deref().filter(|message| !message.is_empty()).map(|message| message.trim().to_owned())
    }
}

impl<'s> CompiledRule<'s> {
    fn failure(&self, diagnostic: Diagnostic, objection: Option<Objection>) -> Failure<'s> {
        let diagnostic = diagnostic.related(self.rule.place.0.clone(), "the rule");
        Failure { diagnostic, can_ratchet: false, field_path: None, objection }
    }

    /// For a rule that gives no result. `ours` completes "the rule ...".
    fn error(&self, code: Code, ours: &str, theirs: String) -> Failure<'s> {
        let own_message =
            self.rule.message.as_ref().map(|message| format!(" ({})", message.trim())).unwrap_or_default();
        let message = printable(&format!("the rule {}{own_message} {ours}", quoted(&self.rule.rule)));
        self.failure(Diagnostic::of(code, message), Some(Objection::Invalid(Some(self.type_name.into()), theirs)))
    }
}

fn usable_message(result: Evaluated<Val>) -> Option<String> {
    let Ok(Val::String(text)) = result else { return None };
    let text = text.trim();
    (!text.is_empty() && text.len() <= LONGEST_MESSAGE && !text.contains('\n')).then(|| text.to_owned())
}
