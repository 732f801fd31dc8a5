//! CEL rules. A rule is harmless if the old schema and the old rules prove that it holds.
//!
//! `edit` finds the rules that came and went, and `shift` the changes beneath a rule that stayed. `keywords` puts a new
//! keyword as a rule. `old_rules` picks what a proof may use, and `prover` runs it: `translate`, `calls` and `loops`
//! turn a rule into claims about the terms of `term` and `place`;
//! `compare`, `numbers` and `strings` tie those claims together; and `logic` looks for a contradiction.

mod calls;
mod compare;
mod edit;
mod hints;
mod keywords;
mod logic;
mod loops;
mod numbers;
mod old_rules;
mod place;
mod prover;
mod shift;
mod similar;
mod strings;
mod term;
mod translate;

use std::cell::LazyCell;
use std::collections::BTreeMap;

use crate::changes::diff::judge::Surroundings;
use crate::changes::diff::rule::Rule;
use crate::changes::diff::ruling::Ruling;
use crate::changes::diff::side::Knows;
use crate::changes::diff::values::Values;
use crate::changes::diff::wording::quote;
use crate::crd::schema::{self, Schema};
use crate::server::cel;
use crate::server::node::Node;
use edit::{Edit, excerpt};
pub use hints::{Hint, hints, is_transition};
pub use keywords::{implies_keyword, implies_presence};
pub use old_rules::RuleCache;
use old_rules::{CompiledRule, OldRules};
use prover::{Pairing, Prover, Setting};
use shift::{Shift, Use};

/// The keywords whose changes can be shifts.
const SHIFTING: [&str; 8] = [
    "type",
    "format",
    "nullable",
    "default",
    "x-kubernetes-int-or-string",
    "x-kubernetes-list-type",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-preserve-unknown-fields",
];

/// How many rules one message names.
const MOST_NAMED: usize = 10;

/// What is known of a rule that is new at its node.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Harmless,
    Harmful,
    /// It is true of every old resource, but the server may not get that far.
    MayFail(&'static str),
}

/// The rulings on the rules of one node. One on a rule that stayed has the path, from the node, of what changed.
pub fn judge<'a>(old: Node<'a>, new: Node<'a>, around: Surroundings<'_, 'a>) -> Vec<Ruling> {
    let mut rulings = Vec::from_iter(rekeyed(old, new, around.old_rules));
    if old.schema.validations.is_empty() && new.schema.validations.is_empty() {
        return rulings;
    }
    let edit = Edit::between(old, new);
    let setting = Setting { old, new, above: around.above, pairing: Pairing::Kept, has_float_integers: false };
    let old_rules = LazyCell::new(|| around.old_rules.around(old, around.above));

    // Each new rule is told with the old one that it replaces, so that one which is loosened does not pass for another.
    let (replacements, removed) = edit.replacements();
    let mut told: BTreeMap<Rule, Vec<String>> = BTreeMap::new();
    for (before, after) in replacements {
        let (rule, remark) = match verdict_on(after, before, setting, &old_rules) {
            Verdict::Harmless => (Rule::CelLoosened, ""),
            Verdict::Harmful => (Rule::CelTightened, ""),
            Verdict::MayFail(remark) => (Rule::CelMayFail, remark),
        };
        told.entry(rule).or_default().push(replacement(before, after) + remark);
    }
    for rule in removed {
        told.entry(Rule::CelLoosened).or_default().push(format!("{} removed", named(rule)));
    }
    rulings.extend(told.into_iter().map(|(rule, messages)| Ruling::new(rule, listed(messages))));

    if !edit.kept.is_empty() && shift::find(old, new, Use::Any).is_some() {
        for (_, rule) in &edit.kept {
            // A rule that no longer compiles makes the server refuse the CRD, which is reported as that.
            let Some(compiled) = CompiledRule::new(rule, new) else { continue };
            let prover = Prover::doubting(rule, &compiled, setting);
            if let Some(shift) = prover.shifts.first().cloned()
                && !prover.refute_with(&old_rules)
            {
                rulings.push(shifted(rule, shift, old.schema, new.schema));
            }
        }
    }
    rulings.extend(rewording(&edit, around.knows));
    rulings
}

fn verdict_on(rule: &schema::Rule, replaced: Option<&schema::Rule>, setting: Setting, old_rules: &OldRules) -> Verdict {
    let Some(compiled) = CompiledRule::new(rule, setting.new) else { return Verdict::Harmful };
    let prover = Prover::doubting(rule, &compiled, setting);
    let reads_integer = prover.reads_integer;
    if !prover.refute_with(old_rules) {
        return Verdict::Harmful;
    }
    let with_floats = Setting { has_float_integers: true, ..setting };
    if reads_integer && !Prover::doubting(rule, &compiled, with_floats).refute_with(old_rules) {
        return Verdict::MayFail("; it refuses an integer that a client spells as 1.0");
    }
    let may_be_too_dear =
        |rule: &schema::Rule, node: Node| cel::may_pass_cost_limit(rule, node.schema, node.is_resource());
    if may_be_too_dear(rule, setting.new) && !replaced.is_some_and(|replaced| may_be_too_dear(replaced, setting.old)) {
        return Verdict::MayFail("; on a large value it can cost more than the server allows");
    }
    Verdict::Harmless
}

/// Whether the rules that `new` has beside those of `old` also hold for what `other`, of another version, took.
pub fn added_rules_hold_for<'a>(other: Node<'a>, old: Node<'a>, new: Node<'a>, cache: &RuleCache) -> bool {
    let edit = Edit::between(old, new);
    // A rule that replaces another is judged no more widely than that one was.
    if !edit.removed.is_empty() || edit.added.is_empty() {
        return true;
    }
    let old_rules = cache.around(other, &[]);
    let setting = Setting { old: other, new, above: &[], pairing: Pairing::Kept, has_float_integers: false };
    edit.added.iter().all(|rule| {
        CompiledRule::new(rule, new)
            .is_none_or(|compiled| Prover::doubting(rule, &compiled, setting).refute_with(&old_rules))
    })
}

fn listed(mut messages: Vec<String>) -> String {
    let others = messages.len().saturating_sub(MOST_NAMED);
    messages.truncate(MOST_NAMED);
    if others > 0 {
        messages.push(format!("and {others} more"));
    }
    messages.join("; ")
}

/// Its own message comes first, since that says best what a refused user will meet.
fn named(rule: &schema::Rule) -> String {
    match &rule.message {
        Some(message) => format!("CEL rule {} ({})", quote(message), quote(&rule.rule)),
        None => format!("CEL rule {}", quote(&rule.rule)),
    }
}

fn replacement(before: Option<&schema::Rule>, after: &schema::Rule) -> String {
    let Some(before) = before else { return format!("{} added", named(after)) };
    if before.rule == after.rule {
        return format!("{} has another optionalOldSelf", named(after));
    }
    let message = after.message.as_ref().map(|message| format!(" {}", quote(message))).unwrap_or_default();
    format!("CEL rule{message} changed from {} to {}", excerpt(before, after), excerpt(after, before))
}

fn rewording(edit: &Edit, knows: Knows) -> Option<Ruling> {
    let mut reworded = Vec::new();
    for &(old, new) in &edit.kept {
        // No `..` here: a key added to a rule must be thought of before this compiles.
        let schema::Rule { rule, message, message_expression, reason, field_path, optional_old_self: _, place: _ } =
            old;
        let wording = [message, message_expression, reason, field_path];
        let has_other_wording = wording != [&new.message, &new.message_expression, &new.reason, &new.field_path];
        if *rule != new.rule || (knows.prose && has_other_wording) {
            reworded.push(format!("{} has another message or layout", named(new)));
        }
    }
    (!reworded.is_empty()).then(|| Ruling::new(Rule::CelReworded, listed(reworded)))
}

/// The ruling on a rule that stayed, and may refuse more because of a shift.
fn shifted(rule: &schema::Rule, shift: Shift, old: &Schema, new: &Schema) -> Ruling {
    let message = format!("{} may refuse more, now that {}", named(rule), shift.cause);
    let undeclared = Schema::default();
    let [old, new] = [old, new].map(|mut schema| {
        for step in &shift.path.0 {
            let child = step.as_ref().map_or(schema.element(), |name| schema.properties.get(name));
            schema = child.map_or(&undeclared, |child| child);
        }
        schema
    });
    Ruling::new(Rule::CelTightened, message).with_values(Values::of_keywords(&SHIFTING, old, new)).with_path(shift.path)
}

/// With a further key, a list pairs fewer of its items with stored ones. A rule with `optionalOldSelf` then takes
/// for a new item what used to be an update.
fn rekeyed(old: Node, new: Node, cache: &RuleCache) -> Option<Ruling> {
    let keys = &old.schema.list_map_keys;
    if keys.is_empty() || new.schema.list_map_keys.iter().all(|key| keys.contains(key)) {
        return None;
    }
    let mut pending = vec![(old.items(), new.items())];
    while let Some((before, after)) = pending.pop() {
        for rule in after.schema.validations.iter().filter(|rule| rule.optional_old_self == Some(true)) {
            let Some(compiled) = CompiledRule::new(rule, after) else { continue };
            let setting =
                Setting { old: before, new: after, above: &[], pairing: Pairing::Lost, has_float_integers: false };
            if !Prover::doubting(rule, &compiled, setting).refute_with(&cache.around(before, &[])) {
                let shift = Shift { path: Default::default(), cause: "fewer items are paired with stored ones" };
                return Some(shifted(rule, shift, old.schema, new.schema));
            }
        }
        for (step, _) in after.schema.children() {
            pending.extend(match step {
                Some(name) => before.field(name).kept().zip(after.field(name).kept()),
                None if after.schema.items.is_some() => Some((before.items(), after.items())),
                None => before.other_fields().kept().zip(after.other_fields().kept()),
            });
        }
    }
    None
}
