//! Holds a value to the rules of its schema, as `validateExpressions` in k8s.io/apiextensions-apiserver's
//! pkg/apiserver/schema/cel/validation.go.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::eval::{Evaluated, Machine, Stop, Val};
use super::program::{Environment, Program};
use super::refusal::{ASK_A_CLUSTER, quoted};
use super::view::SchemaView;
use crate::crd::Kubernetes;
use crate::crd::schema::{Rule, Schema};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, printable};
use crate::text::limits::CEL_WORK;

/// One document may take as much work as this many rules that each take the most.
const RULES_PER_DOCUMENT: usize = 10;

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
pub struct Failure {
    /// It points at the rule as a related place, and has no place of its own.
    pub diagnostic: Diagnostic,
    /// Whether the server lets it pass when an update leaves the value as it was. That is never so for a rule that
    /// uses `oldSelf`, or for one that ends in an error.
    pub can_ratchet: bool,
}

/// Runs rules as one server does, and compiles each of them once.
pub struct Evaluator<'s> {
    kubernetes: Kubernetes,
    /// By the address of the schema, and whether it was taken for a resource.
    compiled: FxHashMap<(*const Schema, bool), Rc<[CompiledRule<'s>]>>,
    /// The work done on the present document.
    work: usize,
}

struct CompiledRule<'s> {
    rule: &'s Rule,
    environment: Environment<'s>,
    program: Program,
}

/// A rule that does not compile is left out. It is a fault of its CRD, and is reported there.
fn compile<'s>(schema: &'s Schema, view: SchemaView<'s>, kubernetes: Kubernetes) -> Rc<[CompiledRule<'s>]> {
    let compile_rule = |rule| {
        let environment = Environment::new(rule, view, kubernetes);
        Some(CompiledRule { rule, environment, program: environment.condition(rule).ok()? })
    };
    schema.validations.iter().filter_map(compile_rule).collect()
}

impl<'s> Evaluator<'s> {
    pub fn new(kubernetes: Kubernetes) -> Evaluator<'s> {
        Evaluator { kubernetes, compiled: FxHashMap::default(), work: 0 }
    }

    /// The work that rules may do is bounded for each document.
    pub fn start_document(&mut self) {
        self.work = 0;
    }

    /// Runs the rules of this one schema on a value of its type.
    pub fn evaluate(&mut self, schema: &'s Schema, value: &Value, is_resource: bool, old: Old) -> Vec<Failure> {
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

    fn machine<'v>(&self) -> Machine<'v> {
        let left = (RULES_PER_DOCUMENT * CEL_WORK.max).saturating_sub(self.work);
        Machine::new(self.kubernetes, left.min(CEL_WORK.max))
    }

    fn run(&mut self, compiled: &CompiledRule, value: &Value, old: Option<&Value>) -> Option<Failure> {
        let CompiledRule { rule, environment, program } = compiled;
        let name = || format!("the rule {}", quoted(&rule.rule));
        if let Some(refusal) = environment.refusal_when_stored(rule, program) {
            let message = format!("{} does not compile once it is stored: {}", name(), refusal.message);
            let diagnostic = Diagnostic::of(code::CEL_RULE_ERROR, message).related(rule.place.0.clone(), "the rule");
            return Some(Failure { diagnostic, can_ratchet: false });
        }
        if program.uses_old_self && old.is_none() && !environment.is_old_self_optional {
            return None;
        }
        let mut machine = self.machine();
        machine.bind(*environment, value, old);
        let outcome = machine.run(&program.expr);
        self.work += machine.work_done();

        let can_ratchet = outcome.is_ok() && !program.uses_old_self;
        let diagnostic = match outcome {
            Ok(Val::Bool(true)) => return None,
            Ok(_) => {
                let mut details = rule.field_path.as_ref().map(|path| format!(" at {path}")).unwrap_or_default();
                if let Some(message) = self.message(compiled, value, old) {
                    details += &format!(": {message}");
                }
                Diagnostic::of(code::CEL_RULE_BROKEN, format!("breaks {}{}", name(), printable(&details)))
            }
            Err(Stop::Error(why) | Stop::Abort(why)) => {
                Diagnostic::of(code::CEL_RULE_ERROR, format!("{} ends in an error: {}", name(), printable(&why)))
            }
            Err(Stop::Undecided(why)) => {
                Diagnostic::of(code::CEL_UNDECIDED, format!("{} was not checked, because it {why}", name()))
                    .help(ASK_A_CLUSTER)
            }
        };
        Some(Failure { diagnostic: diagnostic.related(rule.place.0.clone(), "the rule"), can_ratchet })
    }

    /// The result of the rule's `messageExpression` if the server would use it, or else its `message`.
    fn message(&mut self, compiled: &CompiledRule, value: &Value, old: Option<&Value>) -> Option<String> {
        let CompiledRule { rule, environment, .. } = compiled;
        if let Some(Ok(program)) = environment.message(rule) {
            let mut machine = self.machine();
            // The server compiles a message with an optional `oldSelf` where the rule has one, but never gives it one.
            machine.bind(Environment { is_old_self_optional: false, ..*environment }, value, old);
            let result = machine.run(&program.expr);
            self.work += machine.work_done();
            if let Some(text) = usable_message(result) {
                return Some(text);
            }
        }
        rule.message.as_deref().map(|message| message.trim().to_owned())
    }
}

fn usable_message(result: Evaluated<Val>) -> Option<String> {
    let Ok(Val::String(text)) = result else { return None };
    let text = text.trim();
    (!text.is_empty() && text.len() <= LONGEST_MESSAGE && !text.contains('\n')).then(|| text.to_owned())
}
