//! What the server checks of one value, as short phrases of Markdown.

use std::sync::Arc;

use serde_json::Value;

use super::markdown::{code, prose};
use super::upstream::is_quantity;
use crate::crd::canonical;
use crate::crd::schema::{Additional, Schema};

/// The checks of the value itself, and not of its fields or items.
pub fn of(schema: &Schema) -> Vec<String> {
    if schema.is_forbidden() {
        return vec!["Forbidden: a resource that sets it is refused".to_owned()];
    }
    let mut checks = Vec::new();
    if !schema.enumeration.is_empty() {
        let values: Vec<String> = schema.enumeration.iter().map(value).collect();
        checks.push(format!("One of: {}", values.join(", ")));
    }
    checks.extend(bounds(schema));
    // The pattern of a quantity is its syntax, which the link to its type explains.
    if let Some(pattern) = schema.pattern.as_ref()
        && !is_quantity(schema)
    {
        checks.push(format!("Pattern: {}", code(pattern)));
    }
    checks.extend(structure(schema));
    checks.extend(junctors(schema));
    for rule in &schema.validations {
        checks.push(format!("Rule: {}", rule.message.as_deref().map_or_else(|| code(&one_line(&rule.rule)), prose)));
    }
    checks
}

/// A value as one would type it in YAML: a word without quotes, and anything else as JSON.
pub fn value(value: &Value) -> String {
    let is_word = |text: &&str| {
        text.starts_with(|first: char| first.is_ascii_alphabetic())
            && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./".contains(letter))
            && !["true", "false", "null", "yes", "no", "on", "off", "y", "n"].contains(&text.to_lowercase().as_str())
    };
    value.as_str().filter(is_word).map_or_else(|| code(&value.to_string()), code)
}

fn one_line(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

fn bounds(schema: &Schema) -> Vec<String> {
    let numbers = [
        (if schema.exclusive_minimum { "Greater than" } else { "Minimum" }, &schema.minimum),
        (if schema.exclusive_maximum { "Less than" } else { "Maximum" }, &schema.maximum),
        ("Multiple of", &schema.multiple_of),
    ];
    let counts = [
        ("Min length", schema.min_length),
        ("Max length", schema.max_length),
        ("Min items", schema.min_items),
        ("Max items", schema.max_items),
        ("Min fields", schema.min_properties),
        ("Max fields", schema.max_properties),
    ];
    let numbers = numbers.into_iter().filter_map(|(label, bound)| Some(format!("{label}: {}", bound.as_ref()?)));
    numbers.chain(counts.into_iter().filter_map(|(label, bound)| Some(format!("{label}: {}", bound?)))).collect()
}

fn structure(schema: &Schema) -> Vec<String> {
    let mut checks = Vec::new();
    if schema.list_type.as_deref() == Some("set") || schema.unique_items {
        checks.push("Items are unique".to_owned());
    }
    if !schema.list_map_keys.is_empty() {
        checks.push(format!("Items are unique by {}", names(&schema.list_map_keys)));
    }
    if schema.nullable {
        checks.push("May be null".to_owned());
    }
    if schema.embedded_resource {
        checks.push("A whole resource, with `apiVersion` and `kind`".to_owned());
    }
    let keeps_others = schema.additional_properties == Some(Additional::Allowed(true));
    if (schema.preserves_unknown_fields() || keeps_others) && !schema.int_or_string {
        let what = if schema.properties.is_empty() { "Its content is" } else { "Other fields are" };
        checks.push(format!("{what} kept unchecked"));
    }
    checks
}

fn junctors(schema: &Schema) -> Vec<String> {
    let mut checks = Vec::new();
    for branch in &schema.all_of {
        checks.extend(of(branch));
        if !branch.properties.is_empty() || !branch.required.is_empty() || branch.items.is_some() {
            checks.push(format!("Must fit {}", alternative(branch)));
        }
    }
    // The branches of an int-or-string only repeat its type.
    let is_type = |branch: &Arc<Schema>| branch.kind.is_some();
    for (label, branches) in [("Exactly one of", &schema.one_of), ("At least one of", &schema.any_of)] {
        if !branches.iter().all(is_type) {
            let alternatives: Vec<String> = branches.iter().map(|branch| alternative(branch)).collect();
            checks.push(format!("{label}: {}", alternatives.join("; ")));
        }
    }
    if let Some(branch) = &schema.not {
        checks.push(format!("Not: {}", alternative(branch)));
    }
    checks
}

/// A branch that only requires fields is their names, and any other is its schema.
fn alternative(branch: &Schema) -> String {
    if !branch.required.is_empty() && branch.keywords().len() == 1 {
        names(&branch.required)
    } else {
        code(&canonical::schema(branch).to_string())
    }
}

fn names(names: &[impl AsRef<str>]) -> String {
    names.iter().map(|name| code(name.as_ref())).collect::<Vec<_>>().join(" and ")
}
