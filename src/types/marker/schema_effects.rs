//! What markers do to a schema.

use std::sync::Arc;

use serde_json::{Number, Value};

use super::{Marker, Outcome};
use crate::crd::schema::{Behind, Gated, Place, Rule, Schema, Type};
use crate::text::data::Text;
use crate::types::compat::Switch;

/// Checks that a marker suits the schema. Int-or-string counts as a string.
pub fn needs(schema: &Schema, kinds: &[Type]) -> Outcome {
    if kinds.iter().any(|kind| schema.is(*kind) || (*kind == Type::String && schema.int_or_string)) {
        return Ok(());
    }
    let wanted = kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(" or ");
    Err(match schema.kind {
        Some(found) => format!("needs type {wanted}, not {}", found.name()),
        None => format!(
            "needs type {wanted}; move it to the named type, or add +kubebuilder:validation:Type={}",
            kinds[0].name()
        ),
    })
}

pub const NUMERIC: &[Type] = &[Type::Integer, Type::Number];

/// The value of a marker that bounds a number.
pub fn bound(schema: &Schema, marker: &Marker) -> Result<Option<Number>, String> {
    needs(schema, NUMERIC)?;
    if schema.is(Type::Integer) && marker.value.as_f64().is_some_and(|value| value.fract() != 0.0) {
        return Err(format!("needs a whole number on an integer, not {}", marker.value));
    }
    Ok(marker.value.as_number().cloned())
}

/// The value of a marker that bounds the size of a string, list or object.
pub fn count(schema: &Schema, kind: Type, marker: &Marker) -> Result<Option<i64>, String> {
    needs(schema, &[kind]).map(|()| marker.value.as_i64())
}

/// The value of a marker that is true or false.
pub fn flag(schema: &Schema, kinds: &[Type], marker: &Marker) -> Result<bool, String> {
    needs(schema, kinds).map(|()| marker.value == true)
}

/// A string argument. As in Go, an empty one counts as not given.
pub fn text(value: &Value) -> Option<Text> {
    value.as_str().filter(|text| !text.is_empty()).map(Text::from)
}

fn choice(marker: &Marker, allowed: &[&str]) -> Result<Option<Text>, String> {
    let chosen = text(&marker.value).filter(|chosen| allowed.contains(&chosen.as_str()));
    chosen.map(Some).ok_or_else(|| format!("takes one of {}, not {}", allowed.join(", "), marker.value))
}

/// A type that JSON Schema does not have is written as it is given, for the server to refuse.
pub fn kind(schema: &mut Schema, marker: &Marker) -> Outcome {
    schema.kind = Type::parse(&marker.text());
    schema.other.retain(|(key, _)| key != "type");
    if schema.kind.is_none() && marker.value != "" {
        schema.other.push(("type".into(), marker.value.clone()));
    }
    Ok(())
}

pub fn default(schema: &mut Schema, marker: &Marker) -> Outcome {
    // `{}` reads as an empty map, but on a list it means an empty list.
    let empty_list = schema.is(Type::Array) && marker.value.as_object().is_some_and(serde_json::Map::is_empty);
    schema.default = Some(Arc::new(if empty_list { Value::Array(Vec::new()) } else { marker.value.clone() }));
    Ok(())
}

/// Null stands for `ref(Constant)` too, which controller-gen passes over.
pub fn json_default(schema: &mut Schema, marker: &Marker) -> Outcome {
    if !marker.value.is_null() {
        schema.default = Some(Arc::new(marker.value.clone()));
    }
    Ok(())
}

pub fn title(schema: &mut Schema, marker: &Marker) -> Outcome {
    schema.title = text(&marker.value);
    if marker.value.is_string() { Ok(()) } else { Err(format!("takes a string, not {}", marker.value)) }
}

pub fn external_docs(schema: &mut Schema, marker: &Marker) -> Outcome {
    let url = marker.value["url"].as_str().unwrap_or_default();
    if !is_request_uri(url) {
        return Err(format!("needs an absolute URL, not `{url}`"));
    }
    let entries =
        ["description", "url"].into_iter().filter_map(|key| Some((key, text(&marker.value[key])?.to_string())));
    schema.external_docs = Some(Arc::new(entries.collect()));
    Ok(())
}

/// Whether Go's `url.ParseRequestURI` takes this: a path from the root, or a scheme and a host with no space in it.
fn is_request_uri(url: &str) -> bool {
    if url.starts_with('/') {
        return true;
    }
    let Some((scheme, rest)) = url.split_once(':') else { return false };
    let is_scheme = scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && scheme.chars().all(|found| found.is_ascii_alphanumeric() || "+-.".contains(found));
    let host = rest.strip_prefix("//").and_then(|rest| rest.split('/').next()).unwrap_or_default();
    is_scheme && !host.contains(' ')
}

pub fn list_type(schema: &mut Schema, marker: &Marker) -> Outcome {
    needs(schema, &[Type::Array])?;
    schema.list_type = choice(marker, &["atomic", "set", "map"])?;
    if marker.value != "map" {
        schema.list_map_keys.clear();
    }
    Ok(())
}

pub fn list_map_key(schema: &mut Schema, marker: &Marker) -> Outcome {
    needs(schema, &[Type::Array])?;
    if schema.list_type.as_deref() != Some("map") {
        return Err("needs +listType=map beside it".to_owned());
    }
    if !schema.list_map_keys.contains(&marker.text()) {
        schema.list_map_keys.push(marker.text());
    }
    Ok(())
}

pub fn map_type(schema: &mut Schema, marker: &Marker) -> Outcome {
    // The use of a named struct has no type yet.
    if schema.kind.is_some() || !marker.is("structType") {
        needs(schema, &[Type::Object])?;
    }
    schema.map_type = choice(marker, &["atomic", "granular"])?;
    Ok(())
}

pub fn rule(schema: &mut Schema, marker: &Marker) -> Outcome {
    const REASONS: [&str; 4] =
        ["FieldValueInvalid", "FieldValueForbidden", "FieldValueRequired", "FieldValueDuplicate"];
    let argument = |name: &str| text(&marker.value[name]);
    if let Some(reason) = argument("reason").filter(|reason| !REASONS.contains(&reason.as_str())) {
        return Err(format!("takes one of the reasons {}, not {reason}", REASONS.join(", ")));
    }
    schema.validations.push(Rule {
        rule: argument("rule").unwrap_or_default(),
        message: argument("message"),
        message_expression: argument("messageExpression"),
        reason: argument("reason"),
        field_path: argument("fieldPath"),
        optional_old_self: marker.value["optionalOldSelf"].as_bool(),
        place: Place(Some(marker.span.clone())),
    });
    Ok(())
}

pub fn push_rule(schema: &mut Schema, marker: &Marker, rule: &str, message: &str) -> Outcome {
    let place = Place(Some(marker.span.clone()));
    schema.validations.push(Rule { rule: rule.into(), message: Some(message.into()), place, ..Rule::default() });
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
pub enum OneOf {
    AtMost,
    Exactly,
    AtLeast,
}

/// A rule on how many of some fields are set.
pub fn one_of(schema: &mut Schema, marker: &Marker, bound: OneOf) -> Outcome {
    let fields: Vec<&str> = marker.value.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    if let Some(nested) = fields.iter().find(|field| field.contains('.')) {
        return Err(format!("cannot name the nested field {nested}"));
    }
    if fields.is_empty() {
        return Ok(());
    }
    let names = fields.join(" ");
    let (comparison, message) = match bound {
        OneOf::AtMost => ("<= 1", format!("at most one of the fields in [{names}] may be set")),
        OneOf::Exactly => ("== 1", format!("exactly one of the fields in [{names}] must be set")),
        OneOf::AtLeast => (">= 1", format!("at least one of the fields in [{names}] must be set")),
    };
    let tests: Vec<String> = fields.iter().map(|field| format!("has(self.{field})")).collect();
    let rule = if !marker.release.has(Switch::SummedOneOfRules) {
        format!("[{}].filter(x,x==true).size() {comparison}", tests.join(","))
    } else if bound == OneOf::AtLeast {
        tests.join("||")
    } else {
        let summands: Vec<String> = tests.iter().map(|test| format!("({test}?1:0)")).collect();
        format!("{} {comparison}", summands.join("+"))
    };
    push_rule(schema, marker, &rule, &message)
}

/// Only notes it. A target's gates decide later, and without a project file the note has no effect.
pub fn gate(schema: &mut Schema, marker: &Marker, name: &Value, behind: Behind) -> Outcome {
    let gate = name.as_str().filter(|name| !name.is_empty()).ok_or("names no gate")?.into();
    schema.origin.gates.push(Gated { gate, behind, span: Some(marker.span.clone()) });
    Ok(())
}
