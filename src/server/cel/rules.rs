//! Judges every `x-kubernetes-validations` of one version's schema, as `ValidateCustomResourceDefinitionOpenAPISchema`
//! in k8s.io/apiextensions-apiserver's pkg/apis/apiextensions/validation/validation.go.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::budget::{self, Expense, PER_EXPRESSION, PER_SCHEMA, Role};
use super::field_path;
use super::program::{self, Environment, Program};
use super::refusal::{Compiled, quoted, refuse, refuse_with};
use super::site::{Ancestor, Site};
use super::view::SchemaView;
use crate::crd::Kubernetes;
use crate::crd::schema::{Rule, Schema, SchemaPath};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, grouped};

const REASONS: [&str; 4] = ["FieldValueInvalid", "FieldValueForbidden", "FieldValueRequired", "FieldValueDuplicate"];

/// How many of the dearest expressions a finding about the total points at.
const DEAREST_SHOWN: usize = 4;

/// An expression that costs less is never blamed for the total.
const NOTABLE_COST: u64 = PER_SCHEMA / 10_000;

/// What the server refuses in a rule, or with the level of a warning, what is undecided.
pub struct RuleFault {
    pub path: SchemaPath,
    /// The key of the rule and its text, which tell apart the faults at one path.
    pub subject: String,
    pub diagnostic: Diagnostic,
}

pub fn check_rules(root: &Arc<Schema>, kubernetes: Kubernetes) -> Vec<RuleFault> {
    let mut walk = Walk {
        kubernetes,
        site: Site { ancestors: Vec::new(), schema: root },
        without_rules: FxHashSet::default(),
        total: 0,
        notable: Vec::new(),
        faults: Vec::new(),
    };
    walk.visit(root);
    walk.check_total(root);
    // A fault in a type that is used twice is reported at the first path that reaches it.
    let mut seen = FxHashSet::default();
    walk.faults.retain(|RuleFault { diagnostic, .. }| match &diagnostic.span {
        Some(span) => {
            seen.insert((Arc::as_ptr(&span.source), span.start, diagnostic.message.clone(), diagnostic.help.clone()))
        }
        None => true,
    });
    walk.faults
}

struct Walk<'s> {
    kubernetes: Kubernetes,
    site: Site<'s>,
    /// Shared subtrees that need no second visit.
    without_rules: FxHashSet<*const Schema>,
    total: u64,
    notable: Vec<Charged<'s>>,
    faults: Vec<RuleFault>,
}

/// An expression that counts toward the total.
struct Charged<'s> {
    cost: u64,
    rule: &'s Rule,
    expense: Expense<'s>,
}

fn has_line_break(text: &str) -> bool {
    text.trim().contains(['\n', '\r'])
}

fn check_wording(rule: &Rule) -> Compiled<()> {
    let message = rule.message.as_deref().unwrap_or_default();
    if !message.is_empty() && message.trim().is_empty() {
        refuse(code::CEL_INVALID_MESSAGE, "its `message` is blank")
    } else if has_line_break(message) {
        refuse(code::CEL_INVALID_MESSAGE, "its `message` has a line break")
    } else if message.is_empty() && has_line_break(&rule.rule) {
        let reason = "it has a line break, so it cannot serve as its own message";
        refuse_with(code::CEL_INVALID_MESSAGE, reason, "add a `message`")
    } else if let Some(reason) = rule.reason.as_deref().filter(|reason| !REASONS.contains(reason)) {
        let help = format!("use one of {}", REASONS.join(", "));
        refuse_with(code::CEL_INVALID_REASON, format!("{} is not a `reason`", quoted(reason)), help)
    } else {
        Ok(())
    }
}

impl<'s> Walk<'s> {
    /// Returns whether there were any rules.
    fn visit(&mut self, schema: &'s Arc<Schema>) -> bool {
        // A schema with a single owner is reached by one path, so remembering it would never pay.
        let may_recur = Arc::strong_count(schema) > 1 && !schema.properties.is_empty();
        if may_recur && self.without_rules.contains(&Arc::as_ptr(schema)) {
            return false;
        }
        let mut has_rules = !schema.validations.is_empty();
        if has_rules {
            self.site.schema = schema;
            let view = self.site.view();
            for rule in &schema.validations {
                self.check_rule(rule, view);
            }
        }
        for (step, child) in schema.children() {
            self.site.ancestors.push(Ancestor { schema, step });
            has_rules |= self.visit(child);
            self.site.ancestors.pop();
        }
        if may_recur && !has_rules {
            self.without_rules.insert(Arc::as_ptr(schema));
        }
        has_rules
    }

    /// `key` is the key of the rule that holds `text`.
    fn report_err(&mut self, rule: &Rule, key: &str, text: &str, outcome: Compiled<()>) {
        let Err(mut refusal) = outcome else { return };
        refusal.message = format!("{key} {}: {}", quoted(text), refusal.message);
        let diagnostic = refusal.at(rule.place.0.clone()).or_at(self.site.schema.origin.span());
        self.faults.push(RuleFault { path: self.site.path(), subject: format!("{key} {text}"), diagnostic });
    }

    fn check_rule(&mut self, rule: &'s Rule, view: Option<SchemaView<'s>>) {
        if rule.rule.trim().is_empty() {
            let refusal = refuse_with(code::CEL_EMPTY_RULE, "it is empty", "write a CEL expression, or remove it");
            return self.report_err(rule, "rule", "", refusal);
        }
        self.report_err(rule, "rule", &rule.rule, check_wording(rule));
        if let Some(path) = &rule.field_path {
            self.report_err(rule, "fieldPath", path, field_path::check(path, self.site.schema));
        }
        let Some(view) = view else {
            let help = "give a `type` to this schema, to its items or values, and to those around it";
            let refusal = refuse_with(code::CEL_UNTYPED_SELF, "`self` has no type", help);
            return self.report_err(rule, "rule", &rule.rule, refusal);
        };
        let environment = Environment::new(rule, view, self.kubernetes);
        let outcome = environment.condition(rule).and_then(|program| {
            self.report_err(rule, "rule", &rule.rule, self.check_old_self(rule, &program));
            let site = self.site.clone();
            self.charge(rule, Expense { site, environment, program, source: &rule.rule, role: Role::Condition })
        });
        self.report_err(rule, "rule", &rule.rule, outcome);
        if let Some(source) = &rule.message_expression
            && let Some(compiled) = environment.message(rule)
        {
            let site = self.site.clone();
            let outcome = compiled.and_then(|program| {
                self.charge(rule, Expense { site, environment, program, source, role: Role::Message })
            });
            self.report_err(rule, "messageExpression", source, outcome);
        }
    }

    fn check_old_self(&self, rule: &Rule, program: &Program) -> Compiled<()> {
        if !program.uses_old_self {
            if program::optional_old_self(rule, self.kubernetes).is_none() {
                return Ok(());
            }
            let message = "it has `optionalOldSelf`, but does not use `oldSelf`";
            return refuse_with(code::CEL_IDLE_OPTIONAL_OLD_SELF, message, "remove `optionalOldSelf`");
        }
        let Some((path, list)) = self.site.unpaired_list() else { return Ok(()) };
        let message = format!("it uses `oldSelf`, but the items of {path} have no old values");
        let mut finding = Diagnostic::of(code::CEL_UNPAIRED_OLD_SELF, message)
            .help(format!("give {path} the list type `map`, or move the rule up to it"));
        for edit in &list.origin.edits {
            finding = finding.related(edit.span.clone(), edit.effect.as_str());
        }
        Err(Box::new(finding))
    }

    fn charge(&mut self, rule: &'s Rule, expense: Expense<'s>) -> Compiled<()> {
        let cost = expense.cost().units;
        if cost > PER_EXPRESSION {
            // It is left out of the total, which would only report it again.
            let shown = if cost == u64::MAX { "has no end".to_owned() } else { format!("is {}", grouped(cost)) };
            let message = format!("its estimated cost {shown}, over the limit of {}", grouped(PER_EXPRESSION));
            let advice = budget::advice(&[&expense], PER_EXPRESSION);
            return Err(Box::new(Diagnostic::of(code::CEL_RULE_COST, message).help_lines(advice)));
        }
        self.total = self.total.saturating_add(cost);
        if cost >= NOTABLE_COST {
            self.notable.push(Charged { cost, rule, expense });
        }
        Ok(())
    }

    fn check_total(&mut self, root: &Schema) {
        if self.total <= PER_SCHEMA {
            return;
        }
        let message = format!(
            "the estimated cost of all rules together is {}, over the limit of {}",
            grouped(self.total),
            grouped(PER_SCHEMA)
        );
        let mut finding = Diagnostic::of(code::CEL_TOTAL_COST, message).at(root.origin.span());
        self.notable.sort_by_key(|charged| std::cmp::Reverse(charged.cost));
        for Charged { cost, rule, expense } in self.notable.iter().take(DEAREST_SHOWN) {
            finding = finding.related(rule.place.0.clone(), format!("{} at {}", grouped(*cost), expense.site.path()));
        }
        // The advice is for enough of the dearest expressions to pay for the excess twice over.
        let excess = self.total - PER_SCHEMA;
        let mut culprits = Vec::new();
        let mut their_cost = 0;
        for charged in &self.notable {
            if their_cost / 2 < excess {
                culprits.push(&charged.expense);
                their_cost += charged.cost;
            }
        }
        let diagnostic = finding.help_lines(budget::advice(&culprits, their_cost.saturating_sub(excess)));
        self.faults.push(RuleFault { path: SchemaPath::default(), subject: String::new(), diagnostic });
    }
}
