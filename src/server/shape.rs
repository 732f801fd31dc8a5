//! Whether JSON decodes into a Go struct of the API server.

use base64::Engine;
use serde_json::Value;

use super::Outcome;
use super::field::{Field, Problems, shown};
use super::formats::is_date_time;
use crate::text::diagnostic::Diagnostic;

pub enum Shape {
    Any,
    Bool,
    Int32,
    Int64,
    Float,
    Str,
    Base64,
    Time,
    List(&'static Shape),
    Map(&'static Shape),
    Struct(&'static [(&'static str, Shape)]),
}

pub const STRINGS: Shape = Shape::List(&Shape::Str);

impl Shape {
    /// Null fits everything. A field that a struct lacks is reported with the outcome `unknown`.
    pub fn check(&self, field: &Field, unknown: Outcome, problems: &mut Problems) {
        if field.is_set() && !self.fits(field.value) {
            let finding = Diagnostic::finding(format!("{} is not {}", shown(field.value), self.noun()));
            let needs_quotes = matches!((self, field.value), (Shape::Str, Value::Bool(_) | Value::Number(_)));
            return problems.report(field, if needs_quotes { finding.help("put it in quotes") } else { finding });
        }
        match self {
            Shape::List(shape) => field.items().for_each(|item| shape.check(&item, unknown, problems)),
            Shape::Map(shape) => field.entries().for_each(|(_, entry)| shape.check(&entry, unknown, problems)),
            Shape::Struct(members) => {
                for (key, entry) in field.entries() {
                    match members.iter().find(|(name, _)| *name == key) {
                        Some((_, shape)) => shape.check(&entry, unknown, problems),
                        None => {
                            let diagnostic = Diagnostic::new(unknown.level(), "Kubernetes has no such field");
                            problems.add(&entry.path, unknown, diagnostic.suggest(key, self.member_names()));
                        }
                    }
                }
            }
            _ => {}
        }
    }

    pub fn member_names(&self) -> impl Iterator<Item = &'static str> {
        let members = if let Shape::Struct(members) = self { *members } else { &[] };
        members.iter().map(|(name, _)| *name)
    }

    fn fits(&self, value: &Value) -> bool {
        match self {
            Shape::Any => true,
            Shape::Bool => value.is_boolean(),
            Shape::Int32 => value.as_i64().is_some_and(|whole| i32::try_from(whole).is_ok()),
            Shape::Int64 => value.is_i64(),
            Shape::Float => value.is_number(),
            Shape::Str => value.is_string(),
            Shape::Base64 => value.as_str().is_some_and(is_base64),
            Shape::Time => value.as_str().is_some_and(|text| is_date_time(text) && !text.contains(['t', 'z'])),
            Shape::List(_) => value.is_array(),
            Shape::Map(_) | Shape::Struct(_) => value.is_object(),
        }
    }

    fn noun(&self) -> &'static str {
        match self {
            Shape::Any => "a value",
            Shape::Bool => "true or false",
            Shape::Int32 => "a 32-bit integer",
            Shape::Int64 => "a 64-bit integer",
            Shape::Float => "a number",
            Shape::Str => "a string",
            Shape::Base64 => "base64",
            Shape::Time => "a time such as 2006-01-02T15:04:05Z",
            Shape::List(_) => "a list",
            Shape::Map(_) | Shape::Struct(_) => "a map",
        }
    }
}

/// Go skips line breaks and does not mind spare bits.
fn is_base64(text: &str) -> bool {
    use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
    let lax = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    GeneralPurpose::new(&base64::alphabet::STANDARD, lax).decode(text.replace(['\n', '\r'], "")).is_ok()
}
