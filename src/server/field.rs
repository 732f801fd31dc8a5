//! A value with its path in a document, and what is wrong there.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use serde_json::Value;

use super::Outcome;
use super::formats::name::Name;
use crate::crd::schema::{Schema, SchemaPath};
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;
use crate::text::yaml::Node;

/// Displays as `.spec.ports[0].name`. Extending one copies nothing.
#[derive(Clone, Default)]
pub struct ValuePath(Option<Rc<(ValuePath, Step)>>);

enum Step {
    Key(Text),
    Index(usize),
}

impl ValuePath {
    pub fn key(&self, key: &str) -> ValuePath {
        ValuePath(Some(Rc::new((self.clone(), Step::Key(key.into())))))
    }

    pub fn index(&self, index: usize) -> ValuePath {
        ValuePath(Some(Rc::new((self.clone(), Step::Index(index)))))
    }

    pub fn is_root(&self) -> bool {
        self.0.is_none()
    }

    fn steps(&self) -> impl Iterator<Item = &Step> {
        let upward = std::iter::successors(self.0.as_deref(), |(parent, _)| parent.0.as_deref());
        upward.map(|(_, step)| step).collect::<Vec<_>>().into_iter().rev()
    }

    /// As RFC 6901 writes it.
    pub fn pointer(&self) -> String {
        let token = |step: &Step| match step {
            Step::Key(key) => format!("/{}", key.replace('~', "~0").replace('/', "~1")),
            Step::Index(index) => format!("/{index}"),
        };
        self.steps().map(token).collect()
    }

    /// Where the value is written, or else the nearest value around it. `None` if that is the root.
    pub fn locate(&self, mut node: &Node) -> Option<Range<usize>> {
        let descend = |step: &Step| {
            let range;
            (range, node) = match step {
                Step::Key(key) => node.entry(key).map(|entry| (entry.key_range(), &entry.value))?,
                Step::Index(index) => node.items().get(*index).map(|item| (item.range(), item))?,
            };
            Some(range)
        };
        self.steps().map_while(descend).last()
    }
}

impl fmt::Display for ValuePath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(if self.is_root() { "." } else { "" })?;
        self.steps().try_for_each(|step| match step {
            Step::Key(key) => SchemaPath(vec![Some(key.clone())]).fmt(formatter),
            Step::Index(index) => write!(formatter, "[{index}]"),
        })
    }
}

/// Absent, null and wrongly typed values all read as empty, as they do in Go once `shape` has passed them.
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

/// The diagnostic has no place yet, and its message does not name the path.
pub struct Problem {
    pub path: ValuePath,
    pub outcome: Outcome,
    pub diagnostic: Diagnostic,
}

#[derive(Default)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    pub fn add(&mut self, path: &ValuePath, outcome: Outcome, diagnostic: Diagnostic) {
        self.0.push(Problem { path: path.clone(), outcome, diagnostic });
    }

    pub fn report(&mut self, at: &Field, diagnostic: Diagnostic) {
        self.add(&at.path, Outcome::of(&diagnostic), diagnostic);
    }

    pub fn refuse(&mut self, at: &Field, message: impl Into<String>) {
        self.report(at, Diagnostic::finding(message));
    }

    pub fn refuses(&self) -> bool {
        self.0.iter().any(|problem| problem.outcome == Outcome::Refused)
    }

    /// False if the string is missing or empty.
    pub fn require(&mut self, field: &Field) -> bool {
        if field.text().is_empty() && (field.value.is_string() || !field.is_set()) {
            self.refuse(field, "a value is required");
        }
        !field.text().is_empty()
    }

    pub fn require_name(&mut self, field: &Field, kind: Name) {
        if self.require(field) {
            self.check_name(field, field.text(), kind);
        }
    }

    pub fn check_name(&mut self, at: &Field, text: &str, kind: Name) {
        if !(kind.accepts)(text) {
            self.refuse(at, format!("{} is not valid here, where a name has {}", shown(&text.into()), kind.takes));
        }
    }

    pub fn require_one_of(&mut self, field: &Field, choices: &[&str]) {
        if !choices.contains(&field.text()) {
            self.report(field, not_among(field.value, choices));
        }
    }
}

pub fn not_among(value: &Value, choices: &[&str]) -> Diagnostic {
    let subject = if value.is_null() { "a value is required,".to_owned() } else { format!("{} is not", shown(value)) };
    let finding = Diagnostic::finding(format!("{subject} one of {}", choices.join(", ")));
    finding.suggest(value.as_str().unwrap_or_default(), choices.iter().copied())
}

/// A value as JSON, cut short enough for a message.
pub fn shown(value: &Value) -> String {
    let text = value.to_string();
    text.char_indices().nth(80).map(|(end, _)| format!("{}...", &text[..end])).unwrap_or(text)
}

/// Points at the config lines that changed a schema, since they may be the cause.
pub fn with_edits(diagnostic: Diagnostic, schema: &Schema) -> Diagnostic {
    schema.origin.edits.iter().fold(diagnostic, |so_far, edit| so_far.related(edit.span.clone(), edit.effect.as_str()))
}

/// Explains why a schema has no property `name`: the config line that hid it, or a likely slip.
pub fn with_absence(diagnostic: Diagnostic, schema: &Schema, name: &str) -> Diagnostic {
    match schema.origin.hidden.iter().find(|hidden| hidden.name == name) {
        Some(hidden) => diagnostic.related(hidden.by.clone(), format!("`{name}` is hidden here")),
        None => diagnostic.suggest(name, schema.properties.keys().map(Text::as_str)),
    }
}
