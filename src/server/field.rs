//! A value with its path in a document.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::crd::schema::{SchemaPath, Step};
use crate::text::data::Text;
use crate::text::yaml::{Entry, Node};

/// Displays as `.spec.ports[0].name`. Extending one copies nothing.
#[derive(Clone, Default)]
pub struct ValuePath(Option<Rc<(ValuePath, ValueStep)>>);

enum ValueStep {
    Key(Text),
    /// A key of a map, which some of the server's errors put in brackets.
    MapKey(Text),
    Index(usize),
}

/// The entries of each map that has been searched, by key. Thousands of faults may lie in one map.
#[derive(Default)]
pub struct EntryIndex<'a>(FxHashMap<*const Node, FxHashMap<&'a str, &'a Entry>>);

impl<'a> EntryIndex<'a> {
    fn entry(&mut self, map: &'a Node, key: &str) -> Option<&'a Entry> {
        let by_key = || map.entries().iter().rev().map(|entry| (entry.key.as_str(), entry)).collect();
        self.0.entry(map).or_insert_with(by_key).get(key).copied()
    }
}

impl ValuePath {
    pub fn key(&self, key: &str) -> ValuePath {
        ValuePath(Some(Rc::new((self.clone(), ValueStep::Key(key.into())))))
    }

    pub fn map_key(&self, key: &str) -> ValuePath {
        ValuePath(Some(Rc::new((self.clone(), ValueStep::MapKey(key.into())))))
    }

    /// As the server spells it in an error: `spec.ports[0].name`.
    pub fn for_server(&self) -> String {
        let mut text = String::new();
        for step in self.steps() {
            match step {
                ValueStep::Key(key) if text.is_empty() => text += key,
                ValueStep::Key(key) => text.extend([".", key]),
                ValueStep::MapKey(key) => text.extend(["[", key, "]"]),
                ValueStep::Index(index) => text += &format!("[{index}]"),
            }
        }
        text
    }

    pub fn parent(&self) -> ValuePath {
        self.0.as_ref().map(|link| link.0.clone()).unwrap_or_default()
    }

    pub fn index(&self, index: usize) -> ValuePath {
        ValuePath(Some(Rc::new((self.clone(), ValueStep::Index(index)))))
    }

    pub fn is_root(&self) -> bool {
        self.0.is_none()
    }

    /// From the root down.
    fn steps(&self) -> Vec<&ValueStep> {
        let mut steps = Vec::new();
        let mut path = self;
        while let Some((parent, step)) = path.0.as_deref() {
            steps.push(step);
            path = parent;
        }
        steps.reverse();
        steps
    }

    /// The path of the value's schema, if it lies within no map.
    pub fn with_any_index(&self) -> SchemaPath {
        let name = |step: &ValueStep| match step {
            ValueStep::Key(key) | ValueStep::MapKey(key) => Step::Field(key.clone()),
            ValueStep::Index(_) => Step::Element,
        };
        SchemaPath(self.steps().into_iter().map(name).collect())
    }

    /// As RFC 6901 writes it.
    pub fn pointer(&self) -> String {
        let token = |step: &ValueStep| match step {
            ValueStep::Key(key) | ValueStep::MapKey(key) => format!("/{}", key.replace('~', "~0").replace('/', "~1")),
            ValueStep::Index(index) => format!("/{index}"),
        };
        self.steps().into_iter().map(token).collect()
    }

    /// Where the value is written, or else the nearest value around it. `None` if that is the root.
    pub fn locate<'a>(&self, mut node: &'a Node, index: &mut EntryIndex<'a>) -> Option<Range<usize>> {
        let mut nearest = None;
        for step in self.steps() {
            let found = match step {
                ValueStep::Key(key) | ValueStep::MapKey(key) => {
                    index.entry(node, key).map(|entry| (entry.key_range(), &entry.value))
                }
                ValueStep::Index(index) => node.items().get(*index).map(|item| (item.range(), item)),
            };
            let Some((range, inner)) = found else { break };
            nearest = Some(range);
            node = inner;
        }
        nearest
    }
}

impl fmt::Display for ValuePath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.is_root() {
            return formatter.write_str(".");
        }
        for step in self.steps() {
            match step {
                // A schema path knows which names need quotes.
                ValueStep::Key(key) | ValueStep::MapKey(key) => Step::Field(key.clone()).fmt(formatter)?,
                ValueStep::Index(index) => write!(formatter, "[{index}]")?,
            }
        }
        Ok(())
    }
}

/// Absent, null and wrongly typed values all read as empty, as they do in Go once `GoType` has passed them.
#[derive(Clone)]
pub struct Field<'a> {
    pub value: &'a Value,
    pub path: ValuePath,
}

impl<'a> Field<'a> {
    pub fn root(value: &'a Value) -> Field<'a> {
        Field { value, path: ValuePath::default() }
    }

    pub fn get(&self, key: &str) -> Field<'a> {
        Field { value: &self.value[key], path: self.path.key(key) }
    }

    pub fn items(&self) -> impl Iterator<Item = Field<'a>> {
        let items = self.value.as_array().into_iter().flatten().enumerate();
        items.map(|(index, value)| Field { value, path: self.path.index(index) })
    }

    pub fn entries(&self) -> impl Iterator<Item = (&'a str, Field<'a>)> {
        let entries = self.value.as_object().into_iter().flatten();
        entries.map(|(key, value)| (key.as_str(), Field { value, path: self.path.key(key) }))
    }

    pub fn text(&self) -> &'a str {
        self.value.as_str().unwrap_or_default()
    }

    pub fn is_set(&self) -> bool {
        !self.value.is_null()
    }

    pub fn is_true(&self) -> bool {
        *self.value == true
    }
}
