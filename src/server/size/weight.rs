//! How many bytes a schema takes in compact JSON as Go writes it, and how many of those are descriptions.

use std::iter::Sum;
use std::ops::{Add, AddAssign};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::crd::schema::Schema;
use crate::text::data::{Data, Text};
use crate::text::json_length::Dialect::Go;
use crate::text::json_length::punctuation;

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Weight {
    pub bytes: u64,
    /// The part of `bytes` that would go with the schemas' descriptions.
    pub description_bytes: u64,
}

impl Weight {
    pub fn plain(bytes: u64) -> Weight {
        Weight { bytes, description_bytes: 0 }
    }

    pub fn less(self, part: Weight) -> Weight {
        Weight {
            bytes: self.bytes.saturating_sub(part.bytes),
            description_bytes: self.description_bytes.saturating_sub(part.description_bytes),
        }
    }
}

impl Add for Weight {
    type Output = Weight;

    fn add(self, other: Weight) -> Weight {
        Weight { bytes: self.bytes + other.bytes, description_bytes: self.description_bytes + other.description_bytes }
    }
}

impl AddAssign for Weight {
    fn add_assign(&mut self, other: Weight) {
        *self = *self + other;
    }
}

impl Sum for Weight {
    fn sum<I: Iterator<Item = Weight>>(weights: I) -> Weight {
        weights.fold(Weight::default(), Add::add)
    }
}

/// Weighs schemas, each shared one once.
#[derive(Default)]
pub struct Scale<'a> {
    known: FxHashMap<*const Schema, Weight>,
    /// Remember every schema, for a caller that asks about each one.
    remembers_all: bool,
    /// Keeps the schemas borrowed, so that no address in `known` can come to mean another.
    schemas: std::marker::PhantomData<&'a Schema>,
}

impl<'a> Scale<'a> {
    pub fn remembering() -> Scale<'a> {
        Scale { remembers_all: true, ..Scale::default() }
    }

    pub fn weigh(&mut self, schema: &'a Arc<Schema>) -> Weight {
        // A schema with a single owner is reached by one path, so remembering it would not pay.
        if !self.remembers_all && Arc::strong_count(schema) == 1 {
            return self.weigh_anew(schema);
        }
        if let Some(known) = self.known.get(&Arc::as_ptr(schema)) {
            return *known;
        }
        let weight = self.weigh_anew(schema);
        self.known.insert(Arc::as_ptr(schema), weight);
        weight
    }

    /// With its name and one comma.
    pub fn weigh_property(&mut self, name: &str, schema: &'a Arc<Schema>) -> Weight {
        Weight::plain(Go.key_bytes(name) + 1) + self.weigh(schema)
    }

    /// A property, or with no name a list's items or a map's values.
    pub fn weigh_child(&mut self, name: Option<&Text>, schema: &'a Arc<Schema>) -> Weight {
        match name {
            Some(name) => self.weigh_property(name, schema),
            None => self.weigh(schema),
        }
    }

    fn weigh_anew(&mut self, schema: &'a Schema) -> Weight {
        let keywords = schema.keywords();
        let mut weight = Weight::plain(punctuation(keywords.len()));
        // The keywords that could not be read come last. They are plain JSON, whatever their names.
        let typed = keywords.len() - schema.other.len();
        for (index, (name, data)) in keywords.iter().enumerate() {
            weight.bytes += Go.key_bytes(name);
            match (*name, data) {
                _ if index >= typed => weight.bytes += Go.bytes(data),
                ("description", _) => {
                    let text = Go.bytes(data);
                    let comma = if keywords.len() > 1 { 1 } else { 0 };
                    weight += Weight { bytes: text, description_bytes: Go.key_bytes(name) + text + comma };
                }
                ("properties", Data::Map(entries)) => {
                    weight.bytes +=
                        punctuation(entries.len()) + entries.iter().map(|(name, _)| Go.key_bytes(name)).sum::<u64>();
                }
                ("allOf" | "anyOf" | "oneOf", Data::List(branches)) => weight.bytes += punctuation(branches.len()),
                ("items" | "not" | "additionalProperties", Data::Lazy(_)) => {}
                _ => weight.bytes += Go.bytes(data),
            }
        }
        // The loop has counted only what stands around the schemas below this one.
        let below = schema.children().map(|(_, child)| child).chain(schema.branches());
        weight + below.map(|child| self.weigh(child)).sum()
    }
}
