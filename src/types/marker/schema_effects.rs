//! What markers do to a schema.

use std::sync::Arc;

use serde_json::{Number, Value};

use super::{Marker, Outcome};
use crate::crd::schema::{Place, Rule, Schema, Type};
use crate::text::data::Text;
use crate::types::compat::Switch;

/// Checks that a marker suits the schema. Int-or-string counts as a string.
pub fn needs(schema: &Schema, kinds: &[Type]) -> Outcome {
    if kinds.iter().any(|kind| schema.is(*kind) || *kind == Type::String && schema.int_or_string) {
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

pub fn bound(schema: &Schema, marker: &Marker) -> Result<Option<Number>, String> {
    needs(schema, NUMERIC)?;
    if schema.is(Type::Integer) && marker.value.as_f64().is_some_and(|value| value.fract() != 0.0) {
        return Err(format!("needs a whole number on an integer, not {}", marker.value));
    }
    Ok(marker.value.as_number().cloned())
}

pub fn count(schema: &Schema, kind: Type, marker: &Marker) -> Result<Option<i64>, String> {
    needs(schema, &[kind]).map(|()| marker.value.as_i64())
}

pub fn flag(schema: &Schema, kinds: &[Type], marker: &Marker) -> Result<bool, String> {
    needs(schema, kinds).map(|()| marker.value == true)
}

pub fn text(value: &Value) -> Option<Text> {
    value.as_str().filter(|text| !text.is_empty()).map(Text::from)
}

fn choice(marker: &Marker, allowed: &[&str]) -> Result<Option<Text>, String> {
    let chosen = text(&marker.value).filter(|chosen| allowed.contains(&chosen.as_str()));
    chosen.map(Some).ok_or_else(|| format!("takes one of {}, not {}", allowed.join(", "), marker.value))
}

pub fn kind(schema: &mut Schema, marker: &Marker) -> Outcome {
    schema.kind = Type::parse(&marker.text());
    schema.other.retain(|(key, _)| key != "type");
    if schema.kind.is_none() && marker.value != "" {
        schema.other.push(("type".into(), marker.value.clone()));
    }
    Ok(())
}

pub fn default(schema: &mut Schema, marker: &Marker) -> Outcome {
    let empty_list = schema.is(Type::Array) && marker.value.as_object().is_some_and(serde_json::Map::is_empty);
    schema.default = Some(Arc::new(if empty_list { Value::Array(Vec::new()) } else { marker.value.clone() }));
    Ok(())
}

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
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme.chars().all(|found| found.is_ascii_alphanumeric() || "+-.".contains(found))
    };
    let has_clean_host =
        |rest: &str| !rest.strip_prefix("//").and_then(|rest| rest.split('/').next()).unwrap_or("").contains(' ');
    if !url.starts_with('/')
        && !url.split_once(':').is_some_and(|(scheme, rest)| is_scheme(scheme) && has_clean_host(rest))
    {
        return Err(format!("needs an absolute URL, not `{url}`"));
    }
    let entries =
        ["description", "url"].into_iter().filter_map(|key| Some((key, text(&marker.value[key])?.to_string())));
    schema.external_docs = Some(Arc::new(entries.collect()));
    Ok(())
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

/// A rule on how many of some fields are set, such as `== 1`.
pub fn one_of(schema: &mut Schema, marker: &Marker, comparison: &str, phrase: &str, verb: &str) -> Outcome {
    let fields: Vec<&str> = marker.value.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    if let Some(nested) = fields.iter().find(|field| field.contains('.')) {
        return Err(format!("cannot name the nested field {nested}"));
    }
    if fields.is_empty() {
        return Ok(());
    }
    let tests: Vec<String> = fields.iter().map(|field| format!("has(self.{field})")).collect();
    let rule = if !marker.release.has(Switch::SummedOneOfRules) {
        format!("[{}].filter(x,x==true).size() {comparison}", tests.join(","))
    } else if comparison == ">= 1" {
        tests.join("||")
    } else {
        format!("({}?1:0) {comparison}", tests.join("?1:0)+("))
    };
    push_rule(schema, marker, &rule, &format!("{phrase} one of the fields in [{}] {verb} be set", fields.join(" ")))
}
