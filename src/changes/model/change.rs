//! One result of a comparison.

use super::impact::Impact;
use super::new_field::NewField;
use super::rule::{Rule, Severity};
use super::ruling::{Lead, Ruling};
use super::values::Values;
use super::witness::Witness;
use crate::crd::schema::SchemaPath;
use crate::text::data::Text;
use crate::text::source::Span;

/// No two breaking changes share a CRD, version, path and rule, so those four name exactly one.
#[derive(Clone, Debug)]
pub struct Change {
    pub crd: Text,
    pub version: Option<Text>,
    pub path: Option<SchemaPath>,
    pub rule: Rule,
    pub severity: Severity,
    /// Users' text stands between backticks, and nothing else does.
    pub message: String,
    /// The place on the new side, if there is one.
    pub span: Option<Span>,
    /// What it was and what it is now.
    pub values: Values,
    /// The Kubernetes type that brought the change, such as `k8s.io/api/core/v1.PodSpec`.
    pub upstream: Option<Text>,
    pub new_field: Option<Box<NewField>>,
    /// Of a field that is new.
    pub description: Option<Text>,
    /// Set for a change that is breaking by its rule, whatever a policy makes of it, and for a new default.
    pub impact: Option<Impact>,
    pub witness: Option<Box<Witness>>,
    pub leads: Vec<Lead>,
    /// The rule that describes the difference itself. It is `rule`, unless that stands for a whole group of
    /// differences, as `storage-alters-data` does.
    pub cause: Rule,
    /// It can hurt only the users of alpha versions.
    pub is_alpha: bool,
    pub excuse: Option<Excuse>,
}

/// Why a policy lets a breaking change pass.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Excuse {
    Waived(String),
    Alpha,
    Upstream,
    Status,
    ZeroDefault,
    /// It breaks nothing that the base has.
    Unreleased,
}

impl Change {
    pub fn new(crd: &str, version: Option<&str>, ruling: Ruling, impact: Option<Impact>) -> Change {
        let leads = vec![ruling.lead()];
        let Ruling { rule, cause, message, values, path, span, description, .. } = ruling;
        Change {
            crd: crd.into(),
            version: version.map(Into::into),
            path,
            rule,
            severity: rule.severity(),
            message,
            span,
            values,
            upstream: None,
            new_field: None,
            description,
            impact,
            witness: None,
            leads,
            cause,
            is_alpha: false,
            excuse: None,
        }
    }

    /// Breaking, and neither waived nor exempt.
    pub fn blocks(&self) -> bool {
        self.severity == Severity::Breaking && self.excuse.is_none()
    }

    /// Breaking or a caution, and neither waived nor exempt.
    pub fn needs_attention(&self) -> bool {
        self.severity <= Severity::Caution && self.excuse.is_none()
    }

    /// What tells it from all other breaking changes.
    pub fn key(&self) -> (&'static str, &Text, &Option<Text>, &Option<SchemaPath>) {
        (self.rule.id(), &self.crd, &self.version, &self.path)
    }

    /// Whether all that happened is that a default of `""`, `0` or `false` came or went. A Go client
    /// reads an unset field as that value anyway, unless the field is a pointer.
    pub fn is_zero_default(&self) -> bool {
        let default = match self.cause {
            Rule::DefaultAdded | Rule::FieldAddedWithDefault if self.values.old.is_null() => {
                &self.values.new["default"]
            }
            Rule::DefaultRemoved if self.values.new.is_null() => &self.values.old["default"],
            _ => return false,
        };
        default == "" || *default == false || default.as_f64() == Some(0.0)
    }
}

impl Excuse {
    /// The reason, as the JSON format gives it.
    pub fn reason(&self) -> &str {
        match self {
            Excuse::Waived(reason) => reason,
            Excuse::Alpha => "alpha versions are exempt",
            Excuse::Upstream => "upstream types are exempt",
            Excuse::Status => "the status is exempt",
            Excuse::ZeroDefault => "zero defaults are exempt",
            Excuse::Unreleased => "the base does not have what it breaks",
        }
    }

    /// The reason, as a summary gives it. Users' text stands between backticks.
    pub fn remark(&self) -> String {
        match self {
            Excuse::Waived(reason) => format!("waived: {}", super::wording::quote(reason)),
            _ => self.reason().to_owned(),
        }
    }
}
