//! Fills serde types from nodes, so that our own files get located errors and can keep positions.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::sync::Arc;

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};

use super::node::{Kind, Node};
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::{Source, Span};

pub fn deserialize<T: DeserializeOwned>(node: &Node, source: &Arc<Source>) -> Result<T> {
    let input = Input { value: Part::Value(node), source };
    T::deserialize(input).map_err(|Failure(diagnostic)| diagnostic.or_at(input.span()))
}

/// A value and the bytes it was read from.
#[derive(Clone, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub range: Range<usize>,
}

/// A list, or one item standing for a list of one.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(transparent)]
pub struct OneOrMany<T>(pub Vec<T>);

/// A map in file order, with the place of each key.
#[derive(Clone, Debug)]
pub struct Entries<T>(pub Vec<(Spanned<String>, T)>);

/// The name by which `Spanned` asks the deserializer for offsets, since serde has no other way to pass them.
const SPANNED: &str = "$spanned";

/// A diagnostic in the role of serde's error.
#[derive(Debug)]
struct Failure(Diagnostic);

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.message)
    }
}

impl std::error::Error for Failure {}

impl Failure {
    fn unknown(what: &str, name: &str, known: &[&str]) -> Failure {
        let diagnostic = Diagnostic::error(format!("unknown {what} `{name}`"));
        Failure(diagnostic.help(format!("use one of: {}", known.join(", "))).suggest(name, known.iter().copied()))
    }
}

impl de::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Failure {
        Failure(Diagnostic::error(message.to_string()))
    }

    fn invalid_type(found: de::Unexpected, expected: &dyn de::Expected) -> Failure {
        let expected = expected.to_string();
        let expected = if expected.starts_with("struct ") { "a map of keys" } else { &expected };
        let found = found.to_string().replace("sequence", "a list").replace("unit value", "nothing");
        Failure(
            Diagnostic::error(format!("expected {expected}, found {found}"))
                .help("check the value and its indentation"),
        )
    }

    fn unknown_field(name: &str, known: &'static [&'static str]) -> Failure {
        Failure::unknown("key", name, known)
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Failure {
        Failure::unknown("value", name, known)
    }

    fn missing_field(name: &'static str) -> Failure {
        Failure(Diagnostic::error(format!("the key `{name}` is missing")).help(format!("add `{name}:` here")))
    }
}

/// What is being deserialized. An offset is one end of a `Spanned`.
#[derive(Clone, Copy)]
enum Part<'a> {
    Key(&'a super::Entry),
    Value(&'a Node),
    Offset(usize),
}

#[derive(Clone, Copy)]
struct Input<'a> {
    value: Part<'a>,
    source: &'a Arc<Source>,
}

impl<'a> Input<'a> {
    fn with(self, value: Part<'a>) -> Input<'a> {
        Input { value, ..self }
    }

    fn range(self) -> Range<usize> {
        match self.value {
            Part::Key(entry) => entry.key_range(),
            Part::Value(node) => node.range(),
            Part::Offset(offset) => offset..offset,
        }
    }

    fn span(self) -> Span {
        self.source.span(self.range())
    }

    fn kind(self) -> Option<&'a Kind> {
        if let Part::Value(node) = self.value { Some(&node.kind) } else { None }
    }

    fn locate<T>(self, result: Result<T, Failure>) -> Result<T, Failure> {
        result.map_err(|Failure(diagnostic)| Failure(diagnostic.or_at(self.span())))
    }

    fn list<'de, V: Visitor<'de>>(
        self,
        parts: impl Iterator<Item = Part<'a>>,
        visitor: V,
    ) -> Result<V::Value, Failure> {
        visitor.visit_seq(SeqDeserializer::new(parts.map(|part| self.with(part))))
    }

    fn map<'de, V: Visitor<'de>>(self, entries: &'a [super::Entry], visitor: V) -> Result<V::Value, Failure> {
        let pairs = entries.iter().map(|entry| (self.with(Part::Key(entry)), self.with(Part::Value(&entry.value))));
        visitor.visit_map(MapDeserializer::new(pairs))
    }
}

impl<'de> IntoDeserializer<'de, Failure> for Input<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Input<'_> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        self.locate(match self.value {
            Part::Key(entry) => visitor.visit_str(&entry.key),
            Part::Offset(offset) => visitor.visit_u64(offset as u64),
            Part::Value(node) => match &node.kind {
                Kind::Null => visitor.visit_unit(),
                Kind::Bool(value) => visitor.visit_bool(*value),
                Kind::Str(text) => visitor.visit_str(text),
                Kind::Number(number) => match (number.as_u64(), number.as_i64()) {
                    (Some(whole), _) => visitor.visit_u64(whole),
                    (_, Some(whole)) => visitor.visit_i64(whole),
                    _ => visitor.visit_f64(number.as_f64().unwrap_or_default()),
                },
                Kind::List(items) => self.list(items.iter().map(Part::Value), visitor),
                Kind::Map(entries) => self.map(entries, visitor),
            },
        })
    }

    /// Where text is wanted, `On` and `1.30` are the text as written.
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.value {
            Part::Value(node @ Node { kind: Kind::Bool(_) | Kind::Number(_), indirect: false, .. }) => {
                self.locate(visitor.visit_str(&self.source.text[node.range()]))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        if let Some(Kind::Null) = self.kind() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// Where a list is wanted, nothing is an empty list and any other value is a list of one.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.kind() {
            Some(Kind::List(_)) => self.deserialize_any(visitor),
            Some(Kind::Null) => self.list(std::iter::empty(), visitor),
            _ => self.list(std::iter::once(self.value), visitor),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.kind() {
            Some(Kind::Null) => self.locate(self.map(&[], visitor)),
            Some(Kind::List(_)) => self.locate(Err(de::Error::invalid_type(de::Unexpected::Seq, &visitor))),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(self, name: &str, _: &[&str], visitor: V) -> Result<V::Value, Failure> {
        if name != SPANNED {
            return self.deserialize_map(visitor);
        }
        let range = self.range();
        self.locate(self.list([Part::Offset(range.start), Part::Offset(range.end), self.value].into_iter(), visitor))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Failure> {
        self.locate(visitor.visit_newtype_struct(self))
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Failure> {
        let name = String::deserialize(self)?;
        self.locate(visitor.visit_enum(name.into_deserializer()))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct
        identifier ignored_any
    }
}

impl<T> Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Spanned<T> {
    pub fn span(&self, source: &Arc<Source>) -> Span {
        source.span(self.range.clone())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Spanned<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(serde::Deserialize)]
        #[serde(rename = "$spanned")]
        struct Parts<T> {
            start: usize,
            end: usize,
            value: T,
        }
        Parts::deserialize(deserializer).map(|Parts { start, end, value }| Spanned { value, range: start..end })
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Entries<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Collect<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Collect<T> {
            type Value = Entries<T>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a map")
            }

            fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Entries<T>, A::Error> {
                let mut entries = Vec::new();
                while let Some(entry) = map.next_entry()? {
                    entries.push(entry);
                }
                Ok(Entries(entries))
            }
        }
        deserializer.deserialize_map(Collect(PhantomData))
    }
}

impl<T> Default for Entries<T> {
    fn default() -> Self {
        Entries(Vec::new())
    }
}

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        OneOrMany(Vec::new())
    }
}

impl<T> Deref for OneOrMany<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

/// The wrappers are invisible in the JSON Schemas that editors get.
macro_rules! inline_json_schema {
    ($wrapper:ident, |$generator:ident| $schema:expr) => {
        impl<T: JsonSchema> JsonSchema for $wrapper<T> {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                format!("{}_{}", stringify!($wrapper), T::schema_name()).into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> schemars::Schema {
                $schema
            }
        }
    };
}

inline_json_schema!(Spanned, |generator| generator.subschema_for::<T>());
inline_json_schema!(Entries, |generator| generator.subschema_for::<std::collections::BTreeMap<String, T>>());
inline_json_schema!(OneOrMany, |generator| {
    schemars::json_schema!({ "anyOf": [generator.subschema_for::<Vec<T>>(), generator.subschema_for::<T>()] })
});
