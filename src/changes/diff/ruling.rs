//! What a judge says of one difference, before it is known which CRD and version that is in.

use super::rule::Rule;
use super::values::Values;
use crate::crd::schema::SchemaPath;
use crate::text::source::Span;

/// The fields mean what they do in `Change`.
#[derive(Clone)]
pub struct Ruling {
    pub rule: Rule,
    pub cause: Rule,
    pub message: String,
    pub values: Values,
    pub path: Option<SchemaPath>,
    pub span: Option<Span>,
}

impl Ruling {
    pub fn new(rule: Rule, message: impl Into<String>) -> Ruling {
        Ruling { rule, cause: rule, message: message.into(), values: Values::default(), path: None, span: None }
    }

    pub fn with_values(self, values: Values) -> Ruling {
        Ruling { values, ..self }
    }

    pub fn with_path(self, path: impl Into<Option<SchemaPath>>) -> Ruling {
        Ruling { path: path.into(), ..self }
    }

    pub fn at(self, span: Option<Span>) -> Ruling {
        Ruling { span, ..self }
    }
}
