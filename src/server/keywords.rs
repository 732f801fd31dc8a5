//! Keywords that the API server does not know, does not support, or cannot decode.

use serde_json::Value;

use super::fault::{Outcome, SchemaFaults, ValueFault, ValueFaults};
use super::field::{Field, ValuePath};
use super::go_type::GoType::{self, Any, Bool, Float, Int64, List, Map, Str, Struct};
use super::go_type::{STRINGS, UnknownFields};
use super::wording::{not_among, shown};
use crate::crd::schema::{Schema, Type};
use crate::text::code;
use crate::text::diagnostic::Diagnostic;

/// The server decodes these, and then refuses them.
const UNSUPPORTED: [&str; 7] =
    ["id", "$schema", "$ref", "definitions", "patternProperties", "dependencies", "additionalItems"];

const SCHEMA: GoType = Map(&Any);

const EXTERNAL_DOCS: GoType = Struct(&[("description", Str), ("url", Str)]);

const RULE: GoType = Struct(&[
    ("rule", Str),
    ("message", Str),
    ("messageExpression", Str),
    ("reason", Str),
    ("fieldPath", Str),
    ("optionalOldSelf", Bool),
]);

/// Judges the keywords that `Schema` could not read, and `externalDocs`, which it keeps as plain JSON.
pub fn check(schema: &Schema, unknown: UnknownFields, faults: &mut SchemaFaults) {
    let mut found = ValueFaults::default();
    let field = |keyword: &str, value| Field { value, path: ValuePath::default().key(keyword) };
    if let Some(docs) = &schema.external_docs {
        EXTERNAL_DOCS.check(&field("externalDocs", docs), unknown, &mut found);
    }
    for (keyword, value) in &schema.other {
        check_unread(keyword, &field(keyword, value), unknown, &mut found);
    }
    for ValueFault { path, mut diagnostic, .. } in found {
        let path = path.to_string();
        let keyword = path.strip_prefix('.').unwrap_or(&path);
        diagnostic.message = format!("`{keyword}`: {}", diagnostic.message);
        faults.report_about(keyword, diagnostic);
    }
}

/// Whether a keyword was given a value that is refused, so that its absence needs no second message.
pub fn is_malformed(schema: &Schema, keyword: &str) -> bool {
    let is_refused = |value: &Value| match keyword {
        "items" => value.as_array().is_some_and(|tuple| !tuple.is_empty()),
        _ => value != "",
    };
    schema.other.iter().any(|(name, value)| name == keyword && is_refused(value))
}

/// Whether Go decodes this value of a keyword to the same as no value.
fn is_as_if_absent(keyword: &str, value: &Value) -> bool {
    match (keyword, value) {
        ("type" | "id" | "$schema", Value::String(text)) => text.is_empty(),
        ("patternProperties" | "definitions", Value::Object(map)) => map.is_empty(),
        (_, Value::Null) => UNSUPPORTED.contains(&keyword),
        _ => false,
    }
}

fn check_unread(keyword: &str, field: &Field, unknown: UnknownFields, faults: &mut ValueFaults) {
    if is_as_if_absent(keyword, field.value) {
        return;
    }
    if let Some(diagnostic) = common_mistake(keyword, field.value) {
        faults.report(field, diagnostic);
    } else if Schema::KEYWORDS.contains(&keyword) {
        check_decoding(keyword, field, unknown, faults);
    } else {
        let diagnostic = if unknown == UnknownFields::Refused {
            Diagnostic::of(code::SCHEMA_KEYWORD_UNKNOWN, "Kubernetes has no such keyword")
        } else {
            Diagnostic::of(code::SCHEMA_KEYWORD_DROPPED, "Kubernetes has no such keyword, and the server drops it")
        };
        faults.report(field, diagnostic.suggest(keyword, Schema::KEYWORDS.iter().copied()));
    }
}

/// What people write who know JSON Schema, with the way to say it in a CRD.
fn common_mistake(keyword: &str, value: &Value) -> Option<Diagnostic> {
    let unsupported = |message| Diagnostic::of(code::SCHEMA_KEYWORD_UNSUPPORTED, message);
    Some(match (keyword, value) {
        ("$ref" | "definitions", _) => {
            unsupported("CRDs do not support this keyword").help("write the schema in place, or let a template do it")
        }
        _ if UNSUPPORTED.contains(&keyword) => unsupported("CRDs do not support this keyword"),
        ("type", Value::Array(_)) => unsupported("a schema has one type")
            .help("for null add `nullable: true`; for an integer or a string use `x-kubernetes-int-or-string: true`"),
        ("type", name) => not_among(code::SCHEMA_KEYWORD_MALFORMED, name, &Type::ALL.map(Type::name)),
        ("items", Value::Array(tuple)) if !tuple.is_empty() => unsupported("all items share one schema"),
        ("items", _) => {
            let message = format!("{} is not a schema, and the server ignores it", shown(value));
            Diagnostic::of(code::SCHEMA_KEYWORD_DROPPED, message)
        }
        ("additionalProperties", _) => {
            Diagnostic::of(code::SCHEMA_KEYWORD_MALFORMED, format!("{} is not a schema, true or false", shown(value)))
        }
        ("exclusiveMinimum" | "exclusiveMaximum", Value::Number(bound)) => {
            let plain = if keyword == "exclusiveMinimum" { "minimum" } else { "maximum" };
            Diagnostic::of(code::SCHEMA_KEYWORD_MALFORMED, "in a CRD this is true or false")
                .help(format!("write `{plain}: {bound}` and `{keyword}: true`"))
        }
        _ => return None,
    })
}

/// Finds out why `Schema` could not read a keyword that it knows.
fn check_decoding(keyword: &str, field: &Field, unknown: UnknownFields, faults: &mut ValueFaults) {
    let start = faults.len();
    go_type_of(keyword).check(field, unknown, faults);
    let found = &faults[start..];
    if found.is_empty() {
        // Only a null in a list is left. Go reads it as an empty string, which `required` may hold.
        if keyword != "required" {
            faults.refuse(code::SCHEMA_KEYWORD_MALFORMED, field, "null cannot stand in this list");
        }
    } else if found.iter().all(|fault| fault.outcome != Outcome::Refused) {
        let message = "the server drops the unknown fields; until they go, these rules are not checked";
        faults.report(field, Diagnostic::of(code::SCHEMA_KEYWORD_DROPPED, message));
    }
}

/// The type of the keyword's field in JSONSchemaProps.
fn go_type_of(keyword: &str) -> &'static GoType {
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
