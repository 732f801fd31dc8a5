//! A value against the OpenAPI keywords of its schema, with the API server's quirks.

use serde_json::{Number, Value};

use super::cel::Subject;
use super::coerce::schema_of;
use super::field::{Field, Problems, not_among, shown, with_absence, with_edits};
use super::formats::{self, pattern};
use crate::crd::schema::{Additional, Schema, Type};
use crate::text::diagnostic::Diagnostic;

/// The server reads `format` and int-or-string in one way for resources and in another for defaults.
pub fn check(field: &Field, schema: &Schema, subject: Subject, problems: &mut Problems) {
    let mut found = Vec::new();
    let format = schema.format.as_deref().filter(|name| match subject {
        Subject::Resource => formats::find(name).is_some_and(|format| !format.only_in_defaults),
        Subject::Default => !name.is_empty(),
    });
    found.extend(type_fault(field.value, schema, format, subject));
    if found.is_empty() {
        found.extend(enum_fault(field.value, &schema.enumeration));
    }
    match field.value {
        Value::Null | Value::Bool(_) => {}
        Value::Number(number) => check_number(number, schema, &mut found),
        Value::String(text) => check_string(text, schema, format, &mut found),
        Value::Array(items) => {
            check_count(items.len(), "items", (schema.min_items, schema.max_items), &mut found);
            if let Some(inner) = &schema.items {
                field.items().for_each(|item| check(&item, inner, subject, problems));
            }
        }
        Value::Object(fields) => {
            check_count(fields.len(), "fields", (schema.min_properties, schema.max_properties), &mut found);
            check_fields(field, schema, subject, problems);
        }
    }
    if field.is_set() && found.is_empty() {
        check_branches(field, schema, subject, problems);
    }
    found.into_iter().for_each(|diagnostic| problems.report(field, with_edits(diagnostic, schema)));
}

fn type_fault(value: &Value, schema: &Schema, format: Option<&str>, subject: Subject) -> Option<Diagnostic> {
    let types = match subject {
        Subject::Resource if schema.int_or_string => &[Type::Integer, Type::String],
        _ => schema.kind.as_slice(),
    };
    let has = |kind| types.contains(&kind);
    let fits = match value {
        Value::Null => types.is_empty() || schema.nullable,
        _ if types.is_empty() && format.is_none() => true,
        // A format makes the server take any string or list for any type that is not numeric.
        Value::String(_) | Value::Array(_) if format.is_some() && !has(Type::Integer) && !has(Type::Number) => true,
        Value::Bool(_) => has(Type::Boolean),
        Value::Number(number) => {
            has(Type::Number) || has(Type::Integer) && (number.is_i64() || is_whole(float(number)))
        }
        Value::String(_) => has(Type::String),
        Value::Array(_) => has(Type::Array),
        Value::Object(_) => has(Type::Object),
    };
    (!fits).then(|| {
        let names: Vec<&str> = types.iter().map(|kind| kind.name()).collect();
        let wanted = if names.is_empty() { "string".to_owned() } else { names.join(" or ") };
        let finding = Diagnostic::finding(format!("{} is not of type {wanted}", shown(value)));
        if has(Type::String) && (value.is_boolean() || value.is_number()) {
            finding.help("put it in quotes")
        } else {
            finding
        }
    })
}

/// The server converts the value to each choice's Go type first, and null matches nothing.
fn enum_fault(value: &Value, choices: &[Value]) -> Option<Diagnostic> {
    let matches = |choice: &Value| match (value, choice) {
        (Value::Null, _) => false,
        (Value::Number(number), Value::Number(choice)) => match choice.as_i64() {
            Some(whole) => number.as_i64().unwrap_or_else(|| truncated(number)) == whole,
            None => float(number) == float(choice),
        },
        (Value::Number(code), Value::String(text)) => {
            text.parse::<char>().is_ok_and(|only| code.as_i64() == Some(u32::from(only).into()))
        }
        _ => value == choice,
    };
    if choices.is_empty() || choices.iter().any(matches) {
        return None;
    }
    if value.is_null() {
        return Some(Diagnostic::finding("null never matches an enum, even where it is nullable"));
    }
    let names: Vec<String> =
        choices.iter().map(|choice| choice.as_str().map_or_else(|| shown(choice), str::to_owned)).collect();
    Some(not_among(value, &names.iter().map(String::as_str).collect::<Vec<_>>()))
}

fn float(number: &Number) -> f64 {
    number.as_f64().unwrap_or_default()
}

/// Go's conversion of a float to an integer on amd64, where whatever is out of range becomes the least.
fn truncated(number: &Number) -> i64 {
    if float(number) < i64::MAX as f64 { float(number) as i64 } else { i64::MIN }
}

/// The server forgives a rounding error just above a positive integer, and no other.
fn is_whole(value: f64) -> bool {
    let is_near = || value > 1.0 && value.fract() / (value + value.trunc()) < 1e-9;
    value.abs() < (1_u64 << 53) as f64 && (value.fract() == 0.0 || is_near())
}

fn check_number(number: &Number, schema: &Schema, found: &mut Vec<Diagnostic>) {
    let limit = |bound: &Number| match number.as_i64().map(|_| truncated(bound)) {
        Some(read) if Number::from(read) != *bound => format!("{bound}, which for an integer is read as {read}"),
        _ => bound.to_string(),
    };
    let bounds = [
        (&schema.minimum, schema.exclusive_minimum, std::cmp::Ordering::Less, ["at least", "more than"]),
        (&schema.maximum, schema.exclusive_maximum, std::cmp::Ordering::Greater, ["at most", "less than"]),
    ];
    for (bound, exclusive, beyond, phrases) in bounds {
        let Some(bound) = bound else { continue };
        let order = match number.as_i64() {
            Some(whole) => whole.cmp(&truncated(bound)),
            None => float(number).total_cmp(&float(bound)),
        };
        if order == beyond || exclusive && order.is_eq() {
            found.push(Diagnostic::finding(format!(
                "{number} is not {} {}",
                phrases[usize::from(exclusive)],
                limit(bound)
            )));
        }
    }
    let Some(factor) = &schema.multiple_of else { return };
    let divides = match (number.as_i64(), float(factor)) {
        (Some(whole), _) => truncated(factor) > 0 && whole % truncated(factor) == 0,
        (None, small) if small < 1.0 => small > 0.0 && is_whole(1.0 / small * float(number)),
        (None, large) => is_whole(float(number) / large),
    };
    if !divides {
        found.push(Diagnostic::finding(format!("{number} is not a multiple of {}", limit(factor))));
    }
}

fn check_count(count: usize, noun: &str, (least, most): (Option<i64>, Option<i64>), found: &mut Vec<Diagnostic>) {
    let too_few = least.filter(|least| (count as i64) < *least).map(|least| ("at least", least));
    let too_many = most.filter(|most| count as i64 > *most).map(|most| ("at most", most));
    let finding =
        |(phrase, bound)| Diagnostic::finding(format!("the number of {noun} is {count}, not {phrase} {bound}"));
    found.extend(too_few.into_iter().chain(too_many).map(finding));
}

fn check_string(text: &str, schema: &Schema, format: Option<&str>, found: &mut Vec<Diagnostic>) {
    check_count(text.chars().count(), "characters", (schema.min_length, schema.max_length), found);
    if let Some(pattern) = &schema.pattern {
        match pattern::matches(pattern, text) {
            Ok(true) => {}
            Ok(false) => found.push(Diagnostic::finding(format!("{} does not match {pattern}", shown(&text.into())))),
            Err(_) if pattern::check(pattern).is_err() => {}
            Err(reason) => found.push(Diagnostic::warning(reason)),
        }
    }
    if let Some(format) = format.and_then(formats::find).filter(|format| !(format.accepts)(text)) {
        found.push(Diagnostic::finding(format!("{} is not in the format {}", shown(&text.into()), format.name)));
    }
}

fn check_fields(object: &Field, schema: &Schema, subject: Subject, problems: &mut Problems) {
    for name in schema.required.iter().filter(|name| object.value.get(name.as_str()).is_none()) {
        let finding = with_edits(Diagnostic::finding("this field is required"), schema);
        let finding = match schema.properties.get(name) {
            Some(property) => with_edits(finding, property),
            None => with_absence(finding, schema, name),
        };
        problems.report(&object.get(name), finding);
    }
    for (key, field) in object.entries() {
        match schema_of(schema, key) {
            Some(inner) => check(&field, inner, subject, problems),
            None if schema.additional_properties == Some(Additional::Allowed(false)) => {
                problems.refuse(&field, "`additionalProperties: false` allows no field here");
            }
            None => {}
        }
    }
}

fn check_branches(field: &Field, schema: &Schema, subject: Subject, problems: &mut Problems) {
    schema.all_of.iter().for_each(|branch| check(field, branch, subject, problems));
    let objection = |branch: &Schema| {
        let mut trial = Problems::default();
        check(field, branch, subject, &mut trial);
        let first = trial.0.into_iter().find(|problem| problem.outcome == super::Outcome::Refused)?;
        Some(format!("{}: {}", first.path, first.diagnostic.message))
    };
    for (keyword, branches) in [("anyOf", &schema.any_of), ("oneOf", &schema.one_of)] {
        let objections: Vec<String> = branches.iter().filter_map(|branch| objection(branch)).collect();
        match branches.len() - objections.len() {
            0 if !branches.is_empty() => {
                let finding = Diagnostic::finding(format!("no branch of `{keyword}` fits"));
                problems.report(field, finding.help(format!("mend one of these:\n{}", objections.join("\n"))));
            }
            fitting @ 2.. if keyword == "oneOf" => {
                problems.refuse(field, format!("{fitting} branches of `oneOf` fit, and only one may"));
            }
            _ => {}
        }
    }
    if schema.not.as_deref().is_some_and(|branch| objection(branch).is_none()) {
        problems.refuse(field, "the value fits the schema under `not`");
    }
}
