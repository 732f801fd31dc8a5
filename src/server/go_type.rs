//! Whether JSON decodes into a Go type of the API server.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use serde_json::Value;

use super::fault::{Outcome, ValueFaults};
use super::field::Field;
use super::formats::is_date_time;
use super::wording::shown;
use crate::text::code;
use crate::text::diagnostic::Diagnostic;

pub enum GoType {
    Any,
    Bool,
    Int32,
    Int64,
    Float,
    Str,
    Base64,
    Time,
    List(&'static GoType),
    Map(&'static GoType),
    Struct(&'static [(&'static str, GoType)]),
}

pub const STRINGS: GoType = GoType::List(&GoType::Str);

/// What comes of a field that a struct lacks, which depends on where the struct stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum UnknownFields {
    /// In a CRD, strict field validation refuses it.
    #[default]
    Refused,
    /// In a resource's metadata it is pruned.
    Pruned,
    /// Below `items` or `additionalProperties` the server decodes a schema without strictness, and says nothing.
    Dropped,
}

impl GoType {
    /// Null fits every type, as it does in Go.
    pub fn check(&self, field: &Field, unknown: UnknownFields, faults: &mut ValueFaults) {
        if field.is_set() && !self.fits(field.value) {
            let message = format!("{} is not {}", shown(field.value), self.noun());
            let mut finding = Diagnostic::of(code::API_FIELD_WRONG_TYPE, message);
            if matches!((self, field.value), (GoType::Str, Value::Bool(_) | Value::Number(_))) {
                finding = finding.help("put it in quotes");
            }
            faults.report(field, finding);
            return;
        }
        match self {
            GoType::List(element) => {
                for item in field.items() {
                    element.check(&item, unknown, faults);
                }
            }
            GoType::Map(element) => {
                for (_, entry) in field.entries() {
                    element.check(&entry, unknown, faults);
                }
            }
            GoType::Struct(_) => {
                for (key, entry) in field.entries() {
                    match self.member(key) {
                        Some(member) => member.check(&entry, unknown, faults),
                        None => self.report_unknown(key, &entry, unknown, faults),
                    }
                }
            }
            _ => {}
        }
    }

    pub fn member(&self, key: &str) -> Option<&'static GoType> {
        self.members().iter().find(|(name, _)| *name == key).map(|(_, member)| member)
    }

    fn members(&self) -> &'static [(&'static str, GoType)] {
        if let GoType::Struct(members) = self { members } else { &[] }
    }

    fn report_unknown(&self, key: &str, field: &Field, unknown: UnknownFields, faults: &mut ValueFaults) {
        let (code, outcome) = match unknown {
            UnknownFields::Refused => (code::API_FIELD_UNKNOWN, Outcome::Refused),
            UnknownFields::Pruned => (code::METADATA_FIELD_PRUNED, Outcome::Pruned),
            UnknownFields::Dropped => (code::SCHEMA_KEYWORD_DROPPED, Outcome::Warning),
        };
        let known = self.members().iter().map(|(name, _)| *name);
        faults.add(&field.path, outcome, Diagnostic::of(code, "Kubernetes has no such field").suggest(key, known));
    }

    fn fits(&self, value: &Value) -> bool {
        match self {
            GoType::Any => true,
            GoType::Bool => value.is_boolean(),
            GoType::Int32 => value.as_i64().is_some_and(|whole| i32::try_from(whole).is_ok()),
            GoType::Int64 => value.is_i64(),
            GoType::Float => value.is_number(),
            GoType::Str => value.is_string(),
            // Go also reads bytes from a list of numbers.
            GoType::Base64 => match value {
                Value::Array(bytes) => {
                    bytes.iter().all(|byte| byte.is_null() || byte.as_u64().is_some_and(|it| it < 256))
                }
                _ => value.as_str().is_some_and(is_base64),
            },
            // Unlike the format `date-time`, Go's time parser wants its letters in upper case.
            GoType::Time => value.as_str().is_some_and(|text| is_date_time(text) && !text.contains(['t', 'z'])),
            GoType::List(_) => value.is_array(),
            GoType::Map(_) | GoType::Struct(_) => value.is_object(),
        }
    }

    fn noun(&self) -> &'static str {
        match self {
            GoType::Any => "a value",
            GoType::Bool => "true or false",
            GoType::Int32 => "a 32-bit integer",
            GoType::Int64 => "a 64-bit integer",
            GoType::Float => "a number",
            GoType::Str => "a string",
            GoType::Base64 => "base64",
            GoType::Time => "a time such as 2006-01-02T15:04:05Z",
            GoType::List(_) => "a list",
            GoType::Map(_) | GoType::Struct(_) => "a map",
        }
    }
}

/// Go skips line breaks and does not mind spare bits.
fn is_base64(text: &str) -> bool {
    let lax = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    GeneralPurpose::new(&base64::alphabet::STANDARD, lax).decode(text.replace(['\n', '\r'], "")).is_ok()
}
