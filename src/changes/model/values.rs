//! The old and new value of a change, in one spelling.
//!
//! Waivers are tied to these values, so the spelling is promised for good. It holds no prose and no order
//! that the server ignores, and is the same whether a side is a manifest, a snapshot or generated.

use rustc_hash::FxHashSet;
use serde_json::{Map, Value};

use crate::crd::canonical;
use crate::crd::schema::Schema;

const VALIDATIONS: &str = "x-kubernetes-validations";

/// Each side is an object of the keywords or keys that differ, such as `{"maximum": 9}`, or null if it has
/// none of them. Both are null where the rule says it all, as `field-removed` does.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Values {
    pub old: Value,
    pub new: Value,
}

impl Values {
    /// One key, whose value is null on a side that lacks it.
    pub fn of_key(key: &str, old: &Value, new: &Value) -> Values {
        let mut values = Values::default();
        values.add(key, old.clone(), new.clone());
        values
    }

    /// Those of `keywords` in which two schemas differ.
    pub fn of_keywords(keywords: &[&str], old: &Schema, new: &Schema) -> Values {
        let mut values = Values::default();
        for keyword in keywords {
            let mut before = keyword_value(old, keyword);
            let mut after = keyword_value(new, keyword);
            if *keyword == VALIDATIONS {
                // Each rule stands by itself, so those that both sides have are no part of the change.
                (before, after) = (items_only_in(&before, &after), items_only_in(&after, &before));
            }
            values.add(keyword, before, after);
        }
        values
    }

    /// Takes in the values of another change at the same place.
    pub fn join(&mut self, other: &Values) {
        for (side, more) in [(&mut self.old, &other.old), (&mut self.new, &other.new)] {
            for (key, value) in more.as_object().into_iter().flatten() {
                insert(side, key, value.clone());
            }
        }
    }

    fn add(&mut self, key: &str, old: Value, new: Value) {
        if old != new {
            insert(&mut self.old, key, old);
            insert(&mut self.new, key, new);
        }
    }
}

fn insert(side: &mut Value, key: &str, value: Value) {
    if value.is_null() {
        return;
    }
    if side.is_null() {
        *side = Map::new().into();
    }
    side[key] = value;
    side.sort_all_objects();
}

/// Null if the schema lacks the keyword.
fn keyword_value(schema: &Schema, keyword: &str) -> Value {
    match schema.keywords().into_iter().find(|(name, _)| *name == keyword) {
        Some((_, data)) => canonical::keyword(keyword, data.into_value()),
        None => Value::Null,
    }
}

/// The items of `list` that `other` lacks, or null if there are none.
fn items_only_in(list: &Value, other: &Value) -> Value {
    let others: FxHashSet<String> = other.as_array().into_iter().flatten().map(Value::to_string).collect();
    let items: Vec<Value> =
        list.as_array().into_iter().flatten().filter(|item| !others.contains(&item.to_string())).cloned().collect();
    if items.is_empty() { Value::Null } else { items.into() }
}
