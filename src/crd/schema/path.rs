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
        let (scope, path) = if text.starts_with('.') { ("", text) } else { text.split_at(text.find(":.")? + 1) };
        let scope = scope.strip_suffix(':').unwrap_or(scope);
        Some((scope.split_once('/').unwrap_or((scope, "")), path))
    }

    /// Reads what `Display` writes. `None` if the text is not a path.
    pub fn parse(text: &str) -> Option<SchemaPath> {
        let mut steps = Vec::new();
        let mut rest = if text == "." { "" } else { Some(text).filter(|text| !text.is_empty())? };
        while !rest.is_empty() {
            if let Some(after) = rest.strip_prefix("[*]") {
                steps.push(None);
                rest = after;
                continue;
            }
            rest = rest.strip_prefix('.')?;
            let (name, length) = if rest.starts_with('"') {
                let mut quoted = serde_json::Deserializer::from_str(rest).into_iter::<Text>();
                (quoted.next()?.ok()?, quoted.byte_offset())
            } else {
                let length = Some(rest.find(['.', '[']).unwrap_or(rest.len())).filter(|length| *length > 0)?;
                (rest[..length].into(), length)
            };
            steps.push(Some(name));
            rest = &rest[length..];
        }
        Some(SchemaPath(steps))
    }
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
        self.0.iter().try_for_each(|step| match step {
            None => formatter.write_str("[*]"),
            Some(name) if is_word(name) => write!(formatter, ".{name}"),
            Some(name) => write!(formatter, ".{}", serde_json::Value::from(name.as_str())),
        })
    }
}
