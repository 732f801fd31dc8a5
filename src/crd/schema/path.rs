//! Paths within a schema, written `.spec.containers[*].name`.

use std::fmt;

use crate::text::data::Text;

/// `None` is `[*]`: a list's items or a map's values. The root displays as `.`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SchemaPath(pub Vec<Option<Text>>);

impl SchemaPath {
    pub fn join(&self, step: Option<&Text>) -> SchemaPath {
        SchemaPath(self.0.iter().cloned().chain([step.cloned()]).collect())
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
                steps.push(None);
                rest = after;
            } else {
                let (name, after) = split_name(rest.strip_prefix('.')?)?;
                steps.push(Some(name));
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

/// A name that is more than a word is quoted as in JSON: `.labels."app.kubernetes.io/name"`.
impl fmt::Display for SchemaPath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() {
            return formatter.write_str(".");
        }
        let is_word = |name: &str| {
            !name.is_empty() && name.chars().all(|found| found.is_alphanumeric() || "_-$/@".contains(found))
        };
        for step in &self.0 {
            match step {
                None => formatter.write_str("[*]")?,
                Some(name) if is_word(name) => write!(formatter, ".{name}")?,
                Some(name) => write!(formatter, ".{}", serde_json::Value::from(name.as_str()))?,
            }
        }
        Ok(())
    }
}
