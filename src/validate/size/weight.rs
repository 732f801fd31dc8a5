//! The length of compact JSON as Go writes it, counted without writing it.

use std::iter::Sum;
use std::ops::{Add, AddAssign};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::data::{Data, go_json_number};
use crate::schema::Schema;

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
    schemas: std::marker::PhantomData<&'a Schema>,
}

impl<'a> Scale<'a> {
    pub fn remembering() -> Scale<'a> {
        Scale { remembers_all: true, ..Scale::default() }
    }

    pub fn weigh(&mut self, schema: &'a Arc<Schema>) -> Weight {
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
        Weight::plain(key_bytes(name) + 1) + self.weigh(schema)
    }

    fn weigh_anew(&mut self, schema: &'a Schema) -> Weight {
        let keywords = schema.keywords();
        let mut weight = Weight::plain(punctuation(keywords.len()));
        let typed = keywords.len() - schema.other.len();
        for (index, (name, data)) in keywords.iter().enumerate() {
            weight.bytes += key_bytes(name);
            match (*name, data) {
                _ if index >= typed => weight.bytes += json_bytes(data),
                ("description", _) => {
                    let text = json_bytes(data);
                    weight += Weight {
                        bytes: text,
                        description_bytes: key_bytes(name) + text + u64::from(keywords.len() > 1),
                    };
                }
                ("properties", Data::Map(entries)) => {
                    weight.bytes +=
                        punctuation(entries.len()) + entries.iter().map(|(name, _)| key_bytes(name)).sum::<u64>();
                }
                ("allOf" | "anyOf" | "oneOf", Data::List(branches)) => weight.bytes += punctuation(branches.len()),
                ("items" | "not" | "additionalProperties", Data::Lazy(_)) => {}
                _ => weight.bytes += json_bytes(data),
            }
        }
        let below = schema.children().map(|(_, child)| child).chain(schema.branches());
        weight + below.map(|child| self.weigh(child)).sum()
    }
}

pub fn json_bytes(data: &Data) -> u64 {
    match data {
        Data::Null | Data::Bool(true) => 4,
        Data::Bool(false) => 5,
        Data::Number(number) => go_json_number(number).len() as u64,
        Data::Str(text) => string_bytes(text),
        Data::List(items) => punctuation(items.len()) + items.iter().map(json_bytes).sum::<u64>(),
        Data::Map(entries) => {
            punctuation(entries.len())
                + entries.iter().map(|(key, value)| key_bytes(key) + json_bytes(value)).sum::<u64>()
        }
        Data::Lazy(inner) => json_bytes(&inner.to_data()),
    }
}

/// The brackets and commas around and between so many members.
fn punctuation(members: usize) -> u64 {
    members.max(1) as u64 + 1
}

fn key_bytes(key: &str) -> u64 {
    string_bytes(key) + 1
}

/// Go escapes for HTML too: `<`, `>`, `&` and the two Unicode separators take six bytes each.
fn string_bytes(text: &str) -> u64 {
    const EXTRA: [u8; 256] = {
        let (mut table, mut byte) = ([0; 256], 0);
        while byte < 128 {
            table[byte as usize] = match byte {
                b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0C => 1,
                b'<' | b'>' | b'&' | 0..0x20 => 5,
                _ => 0,
            };
            byte += 1;
        }
        table
    };
    let escapes: u64 = text.bytes().map(|byte| u64::from(EXTRA[usize::from(byte)])).sum();
    let separators = if text.is_ascii() { 0 } else { text.matches(['\u{2028}', '\u{2029}']).count() };
    (text.len() + 2 + 3 * separators) as u64 + escapes
}
