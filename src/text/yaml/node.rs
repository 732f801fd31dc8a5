//! A parsed document that remembers where each value stood.

use std::ops::Range;

use serde_json::{Number, Value};

use super::resolve::Plain;
use crate::text::data::{Data, Text, ToData};

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    /// The offsets of its text in the source.
    pub start: u32,
    pub end: u32,
    /// Written with brackets or braces.
    pub flow: bool,
    /// Holds text that stands elsewhere, through an alias, a merge key or a repeated key,
    /// so its parts cannot be edited one by one.
    pub indirect: bool,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Null,
    Bool(bool),
    Number(Number),
    Str(Text),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Text,
    pub key_start: u32,
    pub key_end: u32,
    pub value: Node,
}

impl Kind {
    /// The value of a scalar whose text has been resolved. `None` for a number that JSON cannot hold.
    pub(super) fn of_scalar(resolved: Plain, text: &str) -> Option<Kind> {
        match resolved {
            Plain::Null => Some(Kind::Null),
            Plain::Bool(value) => Some(Kind::Bool(value)),
            Plain::Number(number) => Some(Kind::Number(number)),
            Plain::Str => Some(Kind::Str(text.into())),
            Plain::NotFinite => None,
        }
    }
}

impl Entry {
    pub fn key_range(&self) -> Range<usize> {
        self.key_start as usize..self.key_end as usize
    }
}

impl Node {
    /// A node that stands nowhere.
    pub fn from_value(value: &Value) -> Node {
        let kind = match value {
            Value::Null => Kind::Null,
            Value::Bool(value) => Kind::Bool(*value),
            Value::Number(number) => Kind::Number(number.clone()),
            Value::String(text) => Kind::Str(text.into()),
            Value::Array(items) => Kind::List(items.iter().map(Node::from_value).collect()),
            Value::Object(map) => {
                let entry = |(key, item): (&String, &Value)| Entry {
                    key: key.into(),
                    key_start: 0,
                    key_end: 0,
                    value: Node::from_value(item),
                };
                Kind::Map(map.iter().map(entry).collect())
            }
        };
        Node { kind, start: 0, end: 0, flow: false, indirect: true }
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// Empty unless this is a map.
    pub fn entries(&self) -> &[Entry] {
        if let Kind::Map(entries) = &self.kind { entries } else { &[] }
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Node] {
        if let Kind::List(items) = &self.kind { items } else { &[] }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Kind::Str(text) = &self.kind { Some(text) } else { None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    pub fn to_value(&self) -> Value {
        self.to_data().into_value()
    }
}

impl ToData for Node {
    fn to_data(&self) -> Data<'_> {
        match &self.kind {
            Kind::Null => Data::Null,
            Kind::Bool(value) => Data::Bool(*value),
            Kind::Number(number) => Data::Number(number.clone()),
            Kind::Str(text) => Data::Str(text),
            Kind::List(items) => Data::List(items.iter().map(|item| Data::Lazy(item)).collect()),
            Kind::Map(entries) => {
                Data::Map(entries.iter().map(|entry| (entry.key.as_str(), Data::Lazy(&entry.value))).collect())
            }
        }
    }
}
