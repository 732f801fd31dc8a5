//! CEL rules. A rule is harmless if the old schema and the old rules prove that it holds.
//!
//! `edit` finds the rules that came and went, and `shift` the changes beneath a rule that stayed. `prover` runs a
//! proof: `translate`, `calls` and `loops` turn a rule into claims about the terms of `term` and `place`;
//! `compare`, `numbers` and `strings` tie those claims together; and `logic` looks for a contradiction.

mod calls;
mod compare;
mod edit;
mod hints;
mod logic;
mod loops;
mod numbers;
mod place;
mod prover;
mod shift;
mod strings;
mod term;
mod translate;

use std::cell::LazyCell;

use crate::changes::diff::judge::Above;
use crate::changes::diff::rule::Rule;
use crate::changes::diff::ruling::Ruling;
use crate::changes::diff::side::Knows;
use crate::changes::diff::values::Values;
use crate::changes::diff::wording::quote;
use crate::crd::schema::{self, Schema};
use crate::server::node::Node;
use edit::{Edit, excerpt, is_long};
pub use hints::{Hint, hints, is_transition};
use prover::{CompiledRule, OldRules, Pairing, Prover, Setting};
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

/// The rulings on the rules of one node. One on a rule that stayed has the path, from the node, of what changed.
pub fn judge<'a>(old: Node<'a>, new: Node<'a>, above: &[Above<'a>], knows: Knows) -> Vec<Ruling> {
    let mut rulings = Vec::from_iter(rekeyed(old, new));
    if old.schema.validations.is_empty() && new.schema.validations.is_empty() {
        return rulings;
    }
    let edit = Edit::between(old, new);
    let setting = Setting { old, new, above, pairing: Pairing::Kept };
    let old_rules = LazyCell::new(|| OldRules::around(old, above));

    let follows = |rule: &&schema::Rule| {
        CompiledRule::new(rule, new).is_some_and(|rule| Prover::doubting(&rule, setting).refute_with(&old_rules))
    };
    let (harmless, harmful): (Vec<_>, Vec<_>) = edit.added.iter().copied().partition(follows);
    if harmful.is_empty() {
        rulings.extend(replacement(Rule::CelLoosened, &edit.removed, &harmless));
    } else {
        rulings.extend(replacement(Rule::CelTightened, &edit.removed, &harmful));
    }

    if !edit.kept.is_empty() && shift::find(old, new, Use::Any).is_some() {
        for (_, rule) in &edit.kept {
            // A rule that no longer compiles makes the server refuse the CRD, which is reported as that.
            let Some(compiled) = CompiledRule::new(rule, new) else { continue };
            let prover = Prover::doubting(&compiled, setting);
            if let Some(shift) = prover.shifts.first().cloned()
                && !prover.refute_with(&old_rules)
            {
                rulings.push(shifted(rule, shift, old.schema, new.schema));
            }
        }
    }
    rulings.extend(rewording(&edit, knows));
    rulings
}

/// A rule as a message names it. Its own message says best what a refused user will meet, and what a long rule is for.
fn named(rule: &schema::Rule, verdict: Rule, counterparts: &[&schema::Rule]) -> String {
    let shown = excerpt(rule, counterparts);
    match rule.message.as_ref().filter(|_| verdict.breaks() || is_long(rule)) {
        Some(message) => format!("{shown} (message {})", quote(message)),
        None => shown,
    }
}

fn replacement(verdict: Rule, removed: &[&schema::Rule], added: &[&schema::Rule]) -> Option<Ruling> {
    let from = Vec::from_iter(removed.iter().map(|rule| excerpt(rule, added))).join(", ");
    let to = Vec::from_iter(added.iter().map(|rule| named(rule, verdict, removed))).join(", ");
    let has_same_texts = removed.iter().map(|rule| &rule.rule).eq(added.iter().map(|rule| &rule.rule));
    let message = match (removed, added) {
        ([], []) => return None,
        ([], _) => format!("CEL rule {to} added"),
        (_, []) => format!("CEL rule {from} removed"),
        _ if has_same_texts => format!("CEL rule {to} has another optionalOldSelf"),
        _ => format!("CEL rule {from} replaced by {to}"),
    };
    Some(Ruling::new(verdict, message))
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
            reworded.push(excerpt(new, &[old]));
        }
    }
    let message = format!("CEL rule {} has another message or layout", reworded.join(", "));
    (!reworded.is_empty()).then(|| Ruling::new(Rule::CelReworded, message))
}

/// The ruling on a rule that stayed, and may refuse more because of a shift.
fn shifted(rule: &schema::Rule, shift: Shift, old: &Schema, new: &Schema) -> Ruling {
    let message =
        format!("CEL rule {} may refuse more, now that {}", named(rule, Rule::CelTightened, &[]), shift.cause);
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
fn rekeyed(old: Node, new: Node) -> Option<Ruling> {
    let keys = &old.schema.list_map_keys;
    if keys.is_empty() || new.schema.list_map_keys.iter().all(|key| keys.contains(key)) {
        return None;
    }
    let mut pending = vec![(old.items(), new.items())];
    while let Some((before, after)) = pending.pop() {
        for rule in after.schema.validations.iter().filter(|rule| rule.optional_old_self == Some(true)) {
            let Some(compiled) = CompiledRule::new(rule, after) else { continue };
            let setting = Setting { old: before, new: after, above: &[], pairing: Pairing::Lost };
            if !Prover::doubting(&compiled, setting).refute_with(&OldRules::around(before, &[])) {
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
