//! The length of compact JSON as Go writes it, counted without writing it.

use std::iter::Sum;
use std::ops::{Add, AddAssign};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::crd::schema::Schema;
use crate::text::data::{Data, go_json_number};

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
        Weight::plain(key_bytes(name) + 1) + self.weigh(schema)
    }

    fn weigh_anew(&mut self, schema: &'a Schema) -> Weight {
        let keywords = schema.keywords();
        let mut weight = Weight::plain(punctuation(keywords.len()));
        // The keywords that could not be read come last. They are plain JSON, whatever their names.
        let typed = keywords.len() - schema.other.len();
        for (index, (name, data)) in keywords.iter().enumerate() {
            weight.bytes += key_bytes(name);
            match (*name, data) {
                _ if index >= typed => weight.bytes += json_bytes(data),
                ("description", _) => {
                    let text = json_bytes(data);
                    let comma = if keywords.len() > 1 { 1 } else { 0 };
                    weight += Weight { bytes: text, description_bytes: key_bytes(name) + text + comma };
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
        // The loop has counted only what stands around the schemas below this one.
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

/// With its colon.
fn key_bytes(key: &str) -> u64 {
    string_bytes(key) + 1
}

/// Go escapes for HTML too: `<`, `>`, `&` and the two Unicode separators take six bytes each.
fn string_bytes(text: &str) -> u64 {
    // This runs over every description. Without branches, and in sums that fit a byte, it compiles to vector
    // instructions. A short escape such as `\n` adds one byte, and a long one such as `\u003c` adds five.
    let extra = |&byte: &u8| {
        let is_short = (byte == b'"') | (byte == b'\\') | (matches!(byte, 0x08..=0x0D) & (byte != 0x0B));
        let is_long = ((byte < 0x20) | (byte == b'<') | (byte == b'>') | (byte == b'&')) & !is_short;
        u8::from(is_short) + 5 * u8::from(is_long)
    };
    let (blocks, rest) = text.as_bytes().as_chunks::<32>();
    let in_blocks: u64 = blocks.iter().map(|block| u64::from(block.iter().map(extra).sum::<u8>())).sum();
    let escapes = in_blocks + u64::from(rest.iter().map(extra).sum::<u8>());
    let separators = if text.is_ascii() { 0 } else { text.matches(['\u{2028}', '\u{2029}']).count() };
    // Two quotes go around the text, and each separator grows from three bytes to six.
    (text.len() + 2 + 3 * separators) as u64 + escapes
}
