//! What the OpenAPI keywords of one schema have against one value, in our words and in the server's.

use serde_json::Value;

use super::cause::{Cause, Objection};
use super::field::Field;
use super::go_text;
use crate::text::diagnostic::Diagnostic;

/// We leave out what would only repeat a reason, and the server stops at the first fault of a string.
pub struct Breach {
    pub finding: Option<Diagnostic>,
    pub cause: Option<Cause>,
}

/// Words the causes about one value, as kube-openapi does.
#[derive(Clone, Copy)]
pub struct Wording<'a> {
    pub field: &'a Field<'a>,
    /// Where the validation started: at the root, which is empty, or at `status`.
    pub start: &'static str,
}

impl Breach {
    pub fn new(finding: Diagnostic, cause: Cause) -> Breach {
        Breach { finding: Some(finding), cause: Some(cause) }
    }
}

impl Wording<'_> {
    /// The value's path from the start.
    pub fn name(self) -> String {
        let path = self.field.path.for_server();
        match path.strip_prefix(self.start) {
            Some(rest) if !self.start.is_empty() => rest.trim_start_matches('.').to_owned(),
            _ => path,
        }
    }

    pub fn cause(self, objection: Objection) -> Cause {
        Cause { field: self.field.path.for_server(), objection }
    }

    /// `demand` completes "it should".
    pub fn should(self, value: Value, demand: &str) -> Cause {
        self.cause(Objection::Invalid(Some(value), format!("{} in body should {demand}", self.name())))
    }

    /// `found` is the name of the value's type, or a string that misses a format.
    pub fn wrong_type(self, wanted: &str, found: &str) -> Cause {
        let detail = format!("{} in body must be of type {wanted}: {}", self.name(), go_text::quote(found));
        self.cause(Objection::WrongType(found.into(), detail))
    }

    /// An error that kube-openapi gives no field, so that only its text says where it is.
    pub fn unplaced(self, detail: String) -> Cause {
        Cause { field: self.start.to_owned(), objection: Objection::Invalid(Some("".into()), detail) }
    }

    /// `demand` completes "it must".
    pub fn of_junctor(self, demand: &str) -> Cause {
        self.unplaced(format!("{} must {demand}", go_text::quote(&self.name())))
    }
}
