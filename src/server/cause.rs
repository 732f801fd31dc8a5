//! A refusal in the server's own words. People get our messages, but their tests expect these.
//!
//! The server's answer to an invalid resource is a list of causes, each about one field.

use serde_json::Value;

use super::formats::name::Name;
use super::go_text;
use super::switch::Switch;
use crate::crd::Kubernetes;

#[derive(Clone)]
pub struct Cause {
    /// As the server spells it, such as `spec.ports[0]`. Empty for the root.
    pub field: String,
    pub objection: Objection,
}

/// The strings are details, which may be empty. A value is `None` where the server leaves it out.
#[derive(Clone)]
pub enum Objection {
    Required(String),
    Forbidden(String),
    Invalid(Option<Value>, String),
    WrongType(Value, String),
    Duplicate(Option<Value>),
    Unsupported {
        value: Value,
        choices: Vec<Value>,
    },
    TooLong {
        most: i64,
    },
    /// Each with the cause that an older server gives.
    TooShort {
        least: i64,
        earlier: Box<Cause>,
    },
    TooFew {
        count: usize,
        least: i64,
        earlier: Box<Cause>,
    },
    /// For the `apiVersion` or `kind` of an embedded resource.
    TypeMissing,
    TooMany {
        count: usize,
        most: i64,
    },
    BadName(String, Name),
}

impl Cause {
    /// Whether the server then runs no CEL rule, as hasBlockingErr in apiextensions-apiserver.
    pub fn stops_rules(&self) -> bool {
        use Objection::*;
        matches!(
            self.objection,
            Required(_) | TypeMissing | WrongType(..) | Unsupported { .. } | TooLong { .. } | TooMany { .. }
        )
    }

    /// What the server adds to its answer then.
    pub fn rules_not_run() -> Cause {
        let detail = "some validation rules were not checked because the object was invalid; correct the existing errors to complete validation";
        Cause { field: String::new(), objection: Objection::Invalid(Some(Value::Null), detail.to_owned()) }
    }

    /// Only a name can have several.
    pub fn messages(&self, server: Kubernetes) -> Vec<String> {
        let field = if self.field.is_empty() { "<nil>" } else { &self.field };
        let message = |kind: &str, value: Option<&Value>, detail: &str| {
            let value = value.map(|value| format!(": {}", shown(value, server))).unwrap_or_default();
            let colon = if detail.is_empty() { "" } else { ": " };
            format!("{field}: {kind}{value}{colon}{detail}")
        };
        let counted = |count: i64, noun: &str| {
            format!("{count} {noun}{}", if count == 1 && server.has(Switch::JsonInErrors) { "" } else { "s" })
        };
        vec![match &self.objection {
            Objection::Required(detail) => message("Required value", None, detail),
            Objection::Forbidden(detail) => message("Forbidden", None, detail),
            Objection::Invalid(value, detail) => message("Invalid value", value.as_ref(), detail),
            Objection::WrongType(value, detail) => message("Invalid value", Some(value), detail),
            Objection::Duplicate(value) => message("Duplicate value", value.as_ref(), ""),
            Objection::Unsupported { value, choices } => {
                let text = |choice: &Value| choice.as_str().map_or_else(|| go_text::json(choice), str::to_owned);
                let choices: Vec<String> = choices.iter().map(|choice| go_text::quote(&text(choice))).collect();
                message("Unsupported value", Some(value), &format!("supported values: {}", choices.join(", ")))
            }
            Objection::TooLong { most } if server.has(Switch::LengthErrorsInBytes) => {
                message("Too long", None, &format!("may not be more than {}", counted(*most, "byte")))
            }
            Objection::TooLong { most } => message("Too long", None, &format!("may not be longer than {most}")),
            Objection::TooMany { count, most } => {
                message("Too many", Some(&(*count).into()), &format!("must have at most {}", counted(*most, "item")))
            }
            Objection::TooShort { earlier, .. } | Objection::TooFew { earlier, .. }
                if !server.has(Switch::TooFewInErrors) =>
            {
                return earlier.messages(server);
            }
            Objection::TooShort { least, .. } => {
                message("Too short", None, &format!("must be at least {}", counted(*least, "character")))
            }
            Objection::TooFew { count, least, .. } => {
                message("Too few", Some(&(*count).into()), &format!("must have at least {}", counted(*least, "item")))
            }
            Objection::TypeMissing if server.has(Switch::JsonInErrors) => message("Required value", None, ""),
            Objection::TypeMissing => message("Required value", None, "must not be empty"),
            Objection::BadName(text, name) => {
                let complaints = (name.complaints)(text, server).into_iter();
                return complaints
                    .map(|detail| message("Invalid value", Some(&text.as_str().into()), &detail))
                    .collect();
            }
        }]
    }
}

fn shown(value: &Value, server: Kubernetes) -> String {
    match value {
        Value::Null | Value::Array(_) | Value::Object(_) if server.has(Switch::JsonInErrors) => go_text::json(value),
        Value::Null => go_text::quote("null"),
        _ => go_text::syntax(value),
    }
}
