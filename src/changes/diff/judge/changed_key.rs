//! One key of two JSON objects, with a different value in each.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::changes::model::rule::Rule;
use crate::changes::model::ruling::Ruling;
use crate::changes::model::values::Values;
use crate::changes::model::wording::{quote, quote_all, transition};

/// A value is null on the side that lacks the key.
#[derive(Clone, Copy)]
pub struct ChangedKey<'a> {
    pub key: &'a str,
    pub old: &'a Value,
    pub new: &'a Value,
}

/// The rules and the wording for a list whose order does not count.
pub struct Members {
    pub noun: &'static str,
    pub removed: Rule,
    pub added: Rule,
}

/// The keys whose values differ, in order.
pub fn differences<'a>(old: &'a Value, new: &'a Value) -> Vec<ChangedKey<'a>> {
    let objects = [old, new].into_iter().filter_map(Value::as_object);
    let keys: BTreeSet<&str> = objects.flat_map(|object| object.keys().map(String::as_str)).collect();
    let entries = keys.into_iter().map(|key| ChangedKey { key, old: &old[key], new: &new[key] });
    entries.filter(|entry| entry.old != entry.new).collect()
}

impl<'a> ChangedKey<'a> {
    /// The differences one level down.
    pub fn inner(self) -> Vec<ChangedKey<'a>> {
        differences(self.old, self.new)
    }

    /// A ruling whose values are those of this entry.
    pub fn ruling(self, rule: Rule, message: impl Into<String>) -> Ruling {
        Ruling::new(rule, message).with_values(Values::of_key(self.key, self.old, self.new))
    }

    /// "WHAT changed from OLD to NEW", or the like for a key that came or went.
    pub fn transition(self, what: &str) -> String {
        transition(what, shown(self.old), shown(self.new))
    }

    /// For a key that no rule understands.
    pub fn unknown(self) -> Ruling {
        self.ruling(Rule::UnknownChange, self.transition(&quote(self.key)))
    }

    /// What two lists lost and gained. `name_of` finds the name in one of their items.
    pub fn members(self, members: &Members, name_of: fn(&Value) -> &Value) -> Vec<Ruling> {
        let names = |list: &Value| -> BTreeSet<String> {
            list.as_array().into_iter().flatten().map(name_of).filter_map(shown).collect()
        };
        let before = names(self.old);
        let after = names(self.new);
        let lost = Vec::from_iter(&before - &after);
        let gained = Vec::from_iter(&after - &before);

        let mut rulings = Vec::new();
        if !lost.is_empty() {
            let ruling = Ruling::new(members.removed, format!("{} {} removed", members.noun, quote_all(&lost)));
            rulings.push(ruling.with_values(Values::of_key(self.key, &lost.into(), &Value::Null)));
        }
        if !gained.is_empty() {
            let ruling = Ruling::new(members.added, format!("{} {} added", members.noun, quote_all(&gained)));
            rulings.push(ruling.with_values(Values::of_key(self.key, &Value::Null, &gained.into())));
        }
        rulings
    }
}

/// A string without its quotes, and anything else as JSON. `None` for an absent value.
pub fn shown(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        _ => Some(value.to_string()),
    }
}
