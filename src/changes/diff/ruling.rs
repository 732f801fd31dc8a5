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
    /// `None` if the ruling's own rule and path say it.
    pub lead: Option<Lead>,
}

/// Where the search for a witness starts, and the rule that says what to try there. A field that is newly declared
/// may break through an enum deep within it, and a null through a `oneOf` far above it.
#[derive(Clone, Debug)]
pub struct Lead {
    pub rule: Rule,
    pub path: SchemaPath,
    /// From there to the node that changed, if that is another than the one that refuses.
    pub operand: SchemaPath,
}

impl Lead {
    pub fn new(rule: Rule, path: SchemaPath) -> Lead {
        Lead { rule, path, operand: SchemaPath::default() }
    }
}

impl Ruling {
    pub fn new(rule: Rule, message: impl Into<String>) -> Ruling {
        Ruling {
            rule,
            cause: rule,
            message: message.into(),
            values: Values::default(),
            path: None,
            span: None,
            lead: None,
        }
    }

    pub fn with_values(self, values: Values) -> Ruling {
        Ruling { values, ..self }
    }

    pub fn with_path(self, path: impl Into<Option<SchemaPath>>) -> Ruling {
        Ruling { path: path.into(), ..self }
    }

    pub fn with_lead(self, lead: Lead) -> Ruling {
        Ruling { lead: Some(lead), ..self }
    }

    pub fn lead(&self) -> Lead {
        self.lead.clone().unwrap_or_else(|| Lead::new(self.rule, self.path.clone().unwrap_or_default()))
    }

    /// The same difference under a rule that stands for a whole group of them.
    pub fn standing_for(self, rule: Rule, message: String) -> Ruling {
        Ruling { rule, message, lead: Some(self.lead()), ..self }
    }

    pub fn at(self, span: Option<Span>) -> Ruling {
        Ruling { span, ..self }
    }
}
