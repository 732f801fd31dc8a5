//! CEL rules. A rule is harmless if the old schema and the old rules prove that it holds.

use std::collections::BTreeMap;

use super::Surroundings;
use super::cel_edit::{Edit, excerpt};
use crate::changes::diff::side::RecordedParts;
use crate::changes::model::rule::Rule;
use crate::changes::model::ruling::Ruling;
use crate::changes::model::values::Values;
use crate::changes::model::wording::quote;
use crate::changes::prover::{Conclusion, Premises, RuleCache, Shift};
use crate::crd::node::Node;
use crate::crd::schema::{self, Schema};
use crate::server::cel;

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
    let premises = Premises::new(old, new, around.above, around.old_rules);

    // Each new rule is told with the old one that it replaces, so that one which is loosened does not pass for another.
    let (replacements, removed) = edit.replacements();
    let mut told: BTreeMap<Rule, Vec<String>> = BTreeMap::new();
    for (before, after) in replacements {
        let (rule, remark) = match verdict_on(after, before, &premises) {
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

    // A rule that stayed may see the same resource differently, now that the schema beneath it changed.
    for (rule, shift) in premises.shifted_rules(edit.kept.iter().map(|(_, rule)| *rule)) {
        rulings.push(shifted(rule, shift, old.schema, new.schema));
    }
    rulings.extend(rewording(&edit, around.recorded));
    rulings
}

fn verdict_on(rule: &schema::Rule, replaced: Option<&schema::Rule>, premises: &Premises) -> Verdict {
    match premises.conclude(rule) {
        Conclusion::DoesNotCompile | Conclusion::NotShown => return Verdict::Harmful,
        Conclusion::HoldsButForFloatIntegers => {
            return Verdict::MayFail("; it refuses an integer that a client spells as 1.0");
        }
        Conclusion::Holds => {}
    }
    let was_too_costly = || replaced.is_some_and(|replaced| may_be_too_costly(replaced, premises.old));
    if may_be_too_costly(rule, premises.new) && !was_too_costly() {
        return Verdict::MayFail("; on a large value it can cost more than the server allows");
    }
    Verdict::Harmless
}

fn may_be_too_costly(rule: &schema::Rule, node: Node) -> bool {
    cel::may_pass_cost_limit(rule, node.schema, node.is_resource())
}

/// Whether the rules that `new` has beside those of `old` also hold for what `other`, of another version, took.
pub fn added_rules_hold_for<'a>(other: Node<'a>, old: Node<'a>, new: Node<'a>, cache: &RuleCache) -> bool {
    let edit = Edit::between(old, new);
    // A rule that replaces another is judged no more widely than that one was.
    if !edit.removed.is_empty() || edit.added.is_empty() {
        return true;
    }
    let premises = Premises::new(other, new, &[], cache);
    edit.added.iter().all(|rule| premises.conclude(rule) != Conclusion::NotShown)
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

fn rewording(edit: &Edit, recorded: RecordedParts) -> Option<Ruling> {
    let mut reworded = Vec::new();
    for &(old, new) in &edit.kept {
        // No `..` here: a key added to a rule must be thought of before this compiles.
        let schema::Rule { rule, message, message_expression, reason, field_path, optional_old_self: _, place: _ } =
            old;
        let wording = [message, message_expression, reason, field_path];
        let has_other_wording = wording != [&new.message, &new.message_expression, &new.reason, &new.field_path];
        if *rule != new.rule || (recorded.prose && has_other_wording) {
            reworded.push(format!("{} has another message or layout", named(new)));
        }
    }
    (!reworded.is_empty()).then(|| Ruling::new(Rule::CelReworded, listed(reworded)))
}

/// The ruling on a rule that stayed, and may refuse more because of a shift.
fn shifted(rule: &schema::Rule, shift: Shift, old: &Schema, new: &Schema) -> Ruling {
    let message = format!("{} may refuse more, now that {}", named(rule), shift.cause);
    let undeclared = Schema::default();
    let [old, new] = [old, new].map(|schema| schema.descend(&shift.path.0).unwrap_or(&undeclared));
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
            if Premises::new(before, after, &[], cache).unpaired().conclude(rule) == Conclusion::NotShown {
                let shift = Shift { path: Default::default(), cause: "fewer items are paired with stored ones" };
                return Some(shifted(rule, shift, old.schema, new.schema));
            }
        }
        for (name, _) in after.schema.children() {
            pending.extend(before.below(name).kept().zip(after.below(name).kept()));
        }
    }
    None
}
