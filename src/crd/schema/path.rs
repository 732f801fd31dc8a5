//! Paths within a schema, written `.spec.containers[*].name`.

use std::fmt;

use crate::text::data::Text;

/// The root displays as `.`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SchemaPath(pub Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    /// `[*]`: a list's items or a map's values.
    Element,
    Field(Text),
}

impl Step {
    /// To the child that `Schema::children` gives with this name.
    pub fn to(name: Option<&Text>) -> Step {
        name.map_or(Step::Element, |name| Step::Field(name.clone()))
    }

    pub fn field(&self) -> Option<&Text> {
        if let Step::Field(name) = self { Some(name) } else { None }
    }

    pub fn is_field(&self, name: &str) -> bool {
        self.field().is_some_and(|field| field == name)
    }
}

impl SchemaPath {
    /// These two take a name as `Step::to` does.
    pub fn join(&self, name: Option<&Text>) -> SchemaPath {
        SchemaPath(self.0.iter().cloned().chain([Step::to(name)]).collect())
    }

    pub fn push(&mut self, name: Option<&Text>) {
        self.0.push(Step::to(name));
    }

    pub fn pop(&mut self) {
        self.0.pop();
    }

    /// True for `.status` and `.status.phase`, given `status`.
    pub fn starts_with_field(&self, name: &str) -> bool {
        self.0.first().is_some_and(|step| step.is_field(name))
    }

    /// The last field on the path, with its index: `(1, "ports")` for `.spec.ports[*]`.
    pub fn last_field(&self) -> Option<(usize, &Text)> {
        self.0.iter().enumerate().rev().find_map(|(index, step)| Some((index, step.field()?)))
    }

    /// Splits `CRD/VERSION:PATH` into the two names, empty if left out, and the path's text.
    /// `None` if there is no path in it.
    pub fn scoped(text: &str) -> Option<((&str, &str), &str)> {
        if text.starts_with('.') {
            return Some((("", ""), text));
        }
        let colon = text.find(":.")?;
        let scope = &text[..colon];
        Some((scope.split_once('/').unwrap_or((scope, "")), &text[colon + 1..]))
    }

    /// Reads what `Display` writes. `None` if the text is not a path.
    pub fn parse(text: &str) -> Option<SchemaPath> {
        let mut rest = match text {
            "" => return None,
            "." => "",
            _ => text,
        };
        let mut steps = Vec::new();
        while !rest.is_empty() {
            if let Some(after) = rest.strip_prefix("[*]") {
                steps.push(Step::Element);
                rest = after;
            } else {
                let (name, after) = split_name(rest.strip_prefix('.')?)?;
                steps.push(Step::Field(name));
                rest = after;
            }
        }
        Some(SchemaPath(steps))
    }
}

/// The name at the start of `text`, bare or quoted, and what follows it.
fn split_name(text: &str) -> Option<(Text, &str)> {
    if text.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<Text>();
        let name = strings.next()?.ok()?;
        return Some((name, &text[strings.byte_offset()..]));
    }
    let (name, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
    (!name.is_empty()).then(|| (name.into(), rest))
}

impl fmt::Display for SchemaPath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() {
            return formatter.write_str(".");
        }
        self.0.iter().try_for_each(|step| step.fmt(formatter))
    }
}

/// A name that is more than a word is quoted as in JSON: `."app.kubernetes.io/name"`.
impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Step::Element => formatter.write_str("[*]"),
            Step::Field(name) if is_word(name) => write!(formatter, ".{name}"),
            Step::Field(name) => write!(formatter, ".{}", serde_json::Value::from(name.as_str())),
        }
    }
}

fn is_word(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|found| found.is_alphanumeric() || "_-$/@".contains(found))
}
