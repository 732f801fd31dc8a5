//! Pairs the values of an update with those of the stored resource, for transition rules and ratcheting.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::coerce::{Position, schema_of};
use crate::crd::schema::Schema;

/// A new value and the stored value that it replaces. As CorrelatedObject in apiserver's pkg/cel/common.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    new: &'a Value,
    stored: &'a Value,
    schema: &'a Schema,
    position: Position,
}

impl<'a> Pair<'a> {
    pub fn root(new: &'a Value, stored: &'a Value, schema: &'a Schema) -> Pair<'a> {
        Pair { new, stored, schema, position: Position::Root }
    }

    pub fn stored(self) -> &'a Value {
        self.stored
    }

    /// A field is paired if both objects have it and the schema describes it.
    pub fn field(self, key: &str) -> Option<Pair<'a>> {
        let schema = schema_of(self.schema, key)?;
        Some(Pair { new: self.new.get(key)?, stored: self.stored.get(key)?, schema, position: Position::Nested })
    }

    /// The server converts the stored resource to the version of the update, so it cannot tell whether the resource's
    /// own `apiVersion` and `kind` have changed, and never ratchets them.
    pub fn can_ratchet_field(self, key: &str) -> bool {
        self.position == Position::Nested || !matches!(key, "apiVersion" | "kind")
    }

    /// The pair for each item of the new list. Only a list of type `map` pairs its items, by their keys.
    pub fn items(self) -> PairedItems<'a> {
        let (Value::Array(new), Value::Array(stored), Some(schema)) = (self.new, self.stored, &self.schema.items)
        else {
            return PairedItems::default();
        };
        if !self.is_list_map() {
            return PairedItems::default();
        }
        let mut by_keys = FxHashMap::default();
        for item in stored {
            if let Some(keys) = self.keys_of(item) {
                // Of stored items with the same keys, the first counts.
                by_keys.entry(keys).or_insert(item);
            }
        }
        let pair = |new: &'a Value| {
            let stored = by_keys.get(&self.keys_of(new)?)?;
            Some(Pair { new, stored, schema, position: Position::Nested })
        };
        PairedItems(new.iter().map(pair).collect())
    }

    fn is_list_map(self) -> bool {
        self.schema.list_type.as_deref() == Some("map")
    }

    /// `None` unless the item has a scalar for each key.
    fn keys_of(self, item: &'a Value) -> Option<Vec<&'a Value>> {
        let is_scalar = |value: &&Value| value.is_string() || value.is_number() || value.is_boolean();
        self.schema.list_map_keys.iter().map(|key| item.get(key.as_str()).filter(is_scalar)).collect()
    }

    /// As CachedDeepEqual. The items of a list of type `map` may change places. An object with a field that the
    /// schema does not describe always counts as changed, and so does the root, for the fields in its metadata.
    pub fn is_unchanged(self) -> bool {
        if self.position == Position::Root {
            return false;
        }
        match (self.new, self.stored) {
            (Value::Object(new), Value::Object(stored)) => {
                new.len() == stored.len() && new.keys().all(|key| self.field(key).is_some_and(Pair::is_unchanged))
            }
            (Value::Array(new), Value::Array(stored)) if self.is_list_map() => {
                new.len() == stored.len() && self.items().0.into_iter().all(|item| item.is_some_and(Pair::is_unchanged))
            }
            (new, stored) => new == stored,
        }
    }
}

/// Empty where no item can be paired.
#[derive(Default)]
pub struct PairedItems<'a>(Vec<Option<Pair<'a>>>);

impl<'a> PairedItems<'a> {
    pub fn of(list: Option<Pair<'a>>) -> PairedItems<'a> {
        list.map(Pair::items).unwrap_or_default()
    }

    pub fn get(&self, index: usize) -> Option<Pair<'a>> {
        self.0.get(index).copied().flatten()
    }
}
