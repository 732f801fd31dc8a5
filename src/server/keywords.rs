//! Keywords that the API server does not know, does not support, or cannot decode.

use serde_json::Value;

use super::Outcome;
use super::field::{Field, Problems, ValuePath, not_among, shown};
use super::shape::STRINGS;
use super::shape::Shape::{self, Any, Bool, Float, Int64, List, Map, Str, Struct};
use crate::crd::schema::{Schema, Type};
use crate::text::diagnostic::Diagnostic;

/// The server decodes these, and then refuses them.
const UNSUPPORTED: [&str; 7] =
    ["id", "$schema", "$ref", "definitions", "patternProperties", "dependencies", "additionalItems"];

const SCHEMA: Shape = Map(&Any);

const RULE: Shape = Struct(&[
    ("rule", Str),
    ("message", Str),
    ("messageExpression", Str),
    ("reason", Str),
    ("fieldPath", Str),
    ("optionalOldSelf", Bool),
]);

/// `unknown` is what comes of a keyword that Kubernetes has never heard of.
pub fn check(schema: &Schema, unknown: Outcome) -> Vec<Diagnostic> {
    let mut problems = Problems::default();
    let field = |keyword: &str, value| Field { value, path: ValuePath::default().key(keyword) };
    if let Some(docs) = &schema.external_docs {
        Struct(&[("description", Str), ("url", Str)]).check(&field("externalDocs", docs), unknown, &mut problems);
    }
    for (keyword, value) in &schema.other {
        check_unread(keyword, &field(keyword, value), unknown, &mut problems);
    }
    let name_keyword = |(path, diagnostic): (String, Diagnostic)| Diagnostic {
        message: format!("`{}`: {}", &path[1..], diagnostic.message),
        ..diagnostic
    };
    problems.0.into_iter().map(|problem| (problem.path.to_string(), problem.diagnostic)).map(name_keyword).collect()
}

/// Whether a keyword was given a value that is refused, so that its absence needs no second message.
pub fn is_malformed(schema: &Schema, keyword: &str) -> bool {
    let is_refused = |value: &Value| match keyword {
        "items" => value.as_array().is_some_and(|tuple| !tuple.is_empty()),
        _ => value != "",
    };
    schema.other.iter().any(|(name, value)| name == keyword && is_refused(value))
}

fn check_unread(keyword: &str, field: &Field, unknown: Outcome, problems: &mut Problems) {
    let unsupported = || Diagnostic::finding("CRDs do not support this keyword");
    let diagnostic = match (keyword, field.value) {
        ("type" | "id" | "$schema", Value::String(text)) if text.is_empty() => return,
        ("patternProperties" | "definitions", Value::Object(map)) if map.is_empty() => return,
        (_, Value::Null) if UNSUPPORTED.contains(&keyword) => return,
        ("$ref" | "definitions", _) => unsupported().help("write the schema in place, or let a template do it"),
        _ if UNSUPPORTED.contains(&keyword) => unsupported(),
        ("type", Value::Array(_)) => Diagnostic::finding("a schema has one type")
            .help("for null add `nullable: true`; for an integer or a string use `x-kubernetes-int-or-string: true`"),
        ("type", name) => not_among(name, &Type::ALL.map(Type::name)),
        ("items", Value::Array(tuple)) if !tuple.is_empty() => Diagnostic::finding("all items share one schema"),
        ("items", value) => Diagnostic::warning(format!("{} is not a schema, and the server ignores it", shown(value))),
        ("additionalProperties", value) => {
            Diagnostic::finding(format!("{} is not a schema, true or false", shown(value)))
        }
        ("exclusiveMinimum" | "exclusiveMaximum", Value::Number(bound)) => {
            let plain = keyword["exclusive".len()..].to_lowercase();
            Diagnostic::finding("in a CRD this is true or false")
                .help(format!("write `{plain}: {bound}` and `{keyword}: true`"))
        }
        _ if Schema::KEYWORDS.contains(&keyword) => {
            let before = problems.0.len();
            shape_of(keyword).check(field, unknown, problems);
            match &problems.0[before..] {
                [] if keyword == "required" => return,
                [] => Diagnostic::finding("null cannot stand in this list"),
                found if found.iter().any(|problem| problem.outcome == Outcome::Refused) => return,
                _ => Diagnostic::warning(
                    "the server drops the unknown fields; until they go, these rules are not checked",
                ),
            }
        }
        _ => {
            let fate = if unknown == Outcome::Refused { "" } else { ", and the server drops it" };
            Diagnostic::new(unknown.level(), format!("Kubernetes has no such keyword{fate}"))
                .suggest(keyword, Schema::KEYWORDS.iter().copied())
        }
    };
    problems.report(field, diagnostic);
}

fn shape_of(keyword: &str) -> &'static Shape {
    match keyword {
        "description" | "format" | "title" | "pattern" | "x-kubernetes-list-type" | "x-kubernetes-map-type" => &Str,
        "maximum" | "minimum" | "multipleOf" => &Float,
        "maxLength" | "minLength" | "maxItems" | "minItems" | "maxProperties" | "minProperties" => &Int64,
        "required" | "x-kubernetes-list-map-keys" => &STRINGS,
        "enum" => &List(&Any),
        "allOf" | "oneOf" | "anyOf" => &List(&SCHEMA),
        "not" => &SCHEMA,
        "properties" => &Map(&SCHEMA),
        "x-kubernetes-validations" => &List(&RULE),
        _ => &Bool,
    }
}
