//! Judges every `x-kubernetes-validations` of one version's schema.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::budget::{self, Expense, PER_EXPRESSION, PER_SCHEMA};
use super::fault::{Compiled, quoted, refuse, refuse_with};
use super::field_path;
use super::program::Program;
use super::shape::Shape;
use super::site::Site;
use crate::crd::schema::{Rule, Schema, SchemaPath};
use crate::text::diagnostic::{Diagnostic, grouped};

const REASONS: [&str; 4] = ["FieldValueInvalid", "FieldValueForbidden", "FieldValueRequired", "FieldValueDuplicate"];

/// How many of the dearest expressions a finding about the total points at.
const DEAREST_SHOWN: usize = 4;

/// A finding is something that the API server refuses; a warning is something undecided.
pub fn check_rules(root: &Arc<Schema>) -> Vec<(SchemaPath, Diagnostic)> {
    let mut walk = Walk {
        site: Site { ancestors: Vec::new(), schema: root },
        without_rules: FxHashSet::default(),
        total: 0,
        dear: Vec::new(),
        found: Vec::new(),
    };
    walk.visit(root);
    walk.check_total(root);
    // A fault in a type that is used twice is reported at the first path that reaches it.
    let mut seen = FxHashSet::default();
    walk.found.retain(|(_, fault)| {
        let place = fault.span.as_ref().map(|span| (Arc::as_ptr(&span.source), span.start));
        place.is_none() || seen.insert((place, fault.message.clone(), fault.help.clone()))
    });
    walk.found
}

struct Walk<'s> {
    site: Site<'s>,
    /// Shared subtrees that need no second visit.
    without_rules: FxHashSet<*const Schema>,
    total: u64,
    /// The expressions that cost enough to matter to the total.
    dear: Vec<(u64, &'s Rule, Expense<'s>)>,
    found: Vec<(SchemaPath, Diagnostic)>,
}

fn has_line_break(text: &str) -> bool {
    text.trim().contains(['\n', '\r'])
}

fn check_wording(rule: &Rule) -> Compiled<()> {
    let message = rule.message.as_deref().unwrap_or_default();
    if !message.is_empty() && message.trim().is_empty() {
        refuse("its `message` is blank")
    } else if has_line_break(message) {
        refuse("its `message` has a line break")
    } else if message.is_empty() && has_line_break(&rule.rule) {
        refuse_with("it has a line break, so it cannot serve as its own message", "add a `message`")
    } else if let Some(reason) = rule.reason.as_deref().filter(|reason| !REASONS.contains(reason)) {
        refuse_with(format!("{} is not a `reason`", quoted(reason)), format!("use one of {}", REASONS.join(", ")))
    } else {
        Ok(())
    }
}

impl<'s> Walk<'s> {
    /// Returns whether there were any rules.
    fn visit(&mut self, schema: &'s Arc<Schema>) -> bool {
        let may_recur = Arc::strong_count(schema) > 1 && !schema.properties.is_empty();
        if may_recur && self.without_rules.contains(&Arc::as_ptr(schema)) {
            return false;
        }
        let mut has_rules = !schema.validations.is_empty();
        if has_rules {
            self.site.schema = schema;
            let shape = self.site.shape();
            schema.validations.iter().for_each(|rule| self.check_rule(rule, shape));
        }
        for (step, child) in schema.children() {
            self.site.ancestors.push((schema, step));
            has_rules |= self.visit(child);
            self.site.ancestors.pop();
        }
        if may_recur && !has_rules {
            self.without_rules.insert(Arc::as_ptr(schema));
        }
        has_rules
    }

    /// `part` is the key of the rule that holds `text`.
    fn report(&mut self, rule: &Rule, part: &str, text: &str, outcome: Compiled<()>) {
        if let Err(mut fault) = outcome {
            fault.message = format!("{part} {}: {}", quoted(text), fault.message);
            self.found.push((self.site.path(), fault.at(rule.place.0.clone()).or_at(self.site.schema.origin.span())));
        }
    }

    fn check_rule(&mut self, rule: &'s Rule, shape: Option<Shape<'s>>) {
        if rule.rule.trim().is_empty() {
            return self.report(rule, "rule", "", refuse_with("it is empty", "write a CEL expression, or remove it"));
        }
        self.report(rule, "rule", &rule.rule, check_wording(rule));
        if let Some(path) = &rule.field_path {
            self.report(rule, "fieldPath", path, field_path::check(path, self.site.schema));
        }
        let Some(shape) = shape else {
            let help = "give a `type` to this schema, to its items or values, and to those around it";
            return self.report(rule, "rule", &rule.rule, refuse_with("`self` has no type", help));
        };
        let outcome = Program::condition(rule, shape).and_then(|program| {
            self.report(rule, "rule", &rule.rule, self.check_old_self(rule, program.uses_old_self));
            self.charge(rule, shape, program, None)
        });
        self.report(rule, "rule", &rule.rule, outcome);
        if let Some((source, program)) = rule.message_expression.as_deref().zip(Program::message(rule, shape)) {
            let outcome = program.and_then(|program| self.charge(rule, shape, program, Some(source)));
            self.report(rule, "messageExpression", source, outcome);
        }
    }

    fn check_old_self(&self, rule: &Rule, is_used: bool) -> Compiled<()> {
        if !is_used && rule.optional_old_self.is_some() {
            return refuse_with("it has `optionalOldSelf`, but does not use `oldSelf`", "remove `optionalOldSelf`");
        }
        let Some((path, list)) = is_used.then(|| self.site.unpaired_list()).flatten() else { return Ok(()) };
        let finding = Diagnostic::finding(format!("it uses `oldSelf`, but the items of {path} have no old values"))
            .help(format!("give {path} the list type `map`, or move the rule up to it"));
        let edits = list.origin.edits.iter();
        Err(Box::new(edits.fold(finding, |finding, edit| finding.related(edit.span.clone(), edit.effect.as_str()))))
    }

    fn charge(&mut self, rule: &'s Rule, shape: Shape<'s>, program: Program, message: Option<&'s str>) -> Compiled<()> {
        let source = message.unwrap_or(&rule.rule);
        let expense = Expense { site: self.site.clone(), shape, program, source, is_message: message.is_some() };
        let cost = expense.cost().units;
        if cost > PER_EXPRESSION {
            // Left out of the total, which would only report it again.
            let shown = if cost == u64::MAX { "has no end".to_owned() } else { format!("is {}", grouped(cost)) };
            let message = format!("its estimated cost {shown}, over the limit of {}", grouped(PER_EXPRESSION));
            return refuse_with(message, budget::advice(&[&expense], PER_EXPRESSION));
        }
        self.total = self.total.saturating_add(cost);
        if cost >= PER_SCHEMA / 10_000 {
            self.dear.push((cost, rule, expense));
        }
        Ok(())
    }

    fn check_total(&mut self, root: &Schema) {
        if self.total <= PER_SCHEMA {
            return;
        }
        let (total, limit) = (grouped(self.total), grouped(PER_SCHEMA));
        let message = format!("the estimated cost of all rules together is {total}, over the limit of {limit}");
        let mut finding = Diagnostic::finding(message).at(root.origin.span());
        self.dear.sort_by_key(|(cost, ..)| std::cmp::Reverse(*cost));
        for (cost, rule, expense) in self.dear.iter().take(DEAREST_SHOWN) {
            finding = finding.related(rule.place.0.clone(), format!("{} at {}", grouped(*cost), expense.site.path()));
        }
        // Enough of the dearest to pay for the excess twice over.
        let excess = self.total - PER_SCHEMA;
        let (mut culprits, mut spent) = (Vec::new(), 0);
        for (cost, _, expense) in &self.dear {
            if spent / 2 < excess {
                culprits.push(expense);
                spent += cost;
            }
        }
        let help = budget::advice(&culprits, spent.saturating_sub(excess));
        self.found.push((SchemaPath::default(), finding.help(help)));
    }
}
