//! A value against the OpenAPI keywords of its schema, with the API server's quirks.

use std::sync::Arc;

use serde_json::Value;

use super::coerce::schema_of;
use super::correlate::{Pair, PairedItems};
use super::fault::{Outcome, ValueFaults};
use super::field::Field;
use super::formats::{self, Format, pattern};
use super::number::{self, Width, float, is_whole, truncated};
use super::switch::Switch;
use super::wording::{not_among, shown, with_absence, with_edits};
use crate::crd::Kubernetes;
use crate::crd::schema::{Additional, Schema, Type};
use crate::text::code::{self, Code};
use crate::text::diagnostic::Diagnostic;

/// What a value is part of. The server builds its validator for defaults in another way than that for resources, and
/// the two read `format` and int-or-string differently.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Resource,
    Default,
}

/// As SchemaValidator in kube-openapi.
#[derive(Clone, Copy)]
pub struct Validator {
    pub server: Kubernetes,
    pub subject: Subject,
}

/// One of the keyword pairs that bound a count.
struct Count {
    code: Code,
    noun: &'static str,
    least: Option<i64>,
    most: Option<i64>,
}

impl Validator {
    /// With a `pair`, the faults of each value that is unchanged are ratcheted, as by ratchetingValueValidator in
    /// apiextensions-apiserver.
    pub fn check(self, field: &Field, schema: &Schema, pair: Option<Pair>, faults: &mut ValueFaults) {
        let start = faults.len();
        let found = self.own_faults(field.value, schema);
        self.check_items(field, schema, pair, faults);
        self.check_fields(field, schema, pair, faults);
        // The branches of a value that is already refused would mostly repeat the reason.
        if field.is_set() && found.is_empty() {
            self.check_branches(field, schema, faults);
        }
        for diagnostic in found {
            faults.report(field, with_edits(diagnostic, schema));
        }
        if faults.len() > start && pair.is_some_and(Pair::is_unchanged) {
            faults.ratchet_from(start);
        }
    }

    /// The faults of the value itself, and not of those within it.
    fn own_faults(self, value: &Value, schema: &Schema) -> Vec<Diagnostic> {
        let types = self.types(schema);
        let format = self.format(schema);
        let type_fault = type_fault(value, types, format, schema);
        let has_its_type = type_fault.is_none();
        let mut found: Vec<Diagnostic> = type_fault.or_else(|| enum_fault(value, schema)).into_iter().collect();
        match value {
            Value::Null | Value::Bool(_) => {}
            Value::Number(number) => {
                let width = Width::of(types, format).filter(|_| has_its_type && self.server.has(Switch::FormatsByType));
                match width.and_then(|width| width.objection(number, schema)) {
                    Some(objection) => found.push(objection),
                    None => number::check(number, schema, &mut found),
                }
            }
            Value::String(text) => {
                check_string(text, schema, format.and_then(|name| self.string_format(name)), &mut found);
            }
            Value::Array(items) => {
                let (least, most) = (schema.min_items, schema.max_items);
                Count { code: code::VALUE_ITEM_COUNT, noun: "items", least, most }.check(items.len(), &mut found);
            }
            Value::Object(fields) => {
                let (least, most) = (schema.min_properties, schema.max_properties);
                Count { code: code::VALUE_FIELD_COUNT, noun: "fields", least, most }.check(fields.len(), &mut found);
            }
        }
        found
    }

    /// The types that a value may have. Any will do if there are none.
    pub fn types(self, schema: &Schema) -> &[Type] {
        match self.subject {
            Subject::Resource if schema.int_or_string => &[Type::Integer, Type::String],
            _ => schema.kind.as_slice(),
        }
    }

    /// The format as the validator sees it. For resources the server first removes those that it does not support,
    /// in StripUnsupportedFormatsPostProcessorForVersion.
    pub fn format(self, schema: &Schema) -> Option<&str> {
        let name = schema.format.as_deref().filter(|name| !name.is_empty())?;
        if self.subject == Subject::Default {
            return Some(name);
        }
        let is_by_type = self.server.has(Switch::FormatsByType);
        let is_supported = match self.types(schema) {
            [Type::Integer] if is_by_type => matches!(name, "int32" | "int64"),
            [Type::Number] if is_by_type => matches!(name, "float" | "double"),
            [Type::Array | Type::Boolean | Type::Object] if is_by_type => false,
            _ => self.string_format(name).is_some(),
        };
        is_supported.then_some(name)
    }

    /// The string format of this name, if this server holds the subject to it.
    pub fn string_format(self, name: &str) -> Option<&'static Format> {
        let name_formats = match self.subject {
            Subject::Resource => Switch::NameFormatsInResources,
            Subject::Default => Switch::NameFormatsInDefaults,
        };
        formats::find(name).filter(|format| !format.is_name_format || self.server.has(name_formats))
    }

    fn check_items(self, list: &Field, schema: &Schema, pair: Option<Pair>, faults: &mut ValueFaults) {
        let Some(inner) = &schema.items else { return };
        let pairs = PairedItems::of(pair);
        for (index, item) in list.items().enumerate() {
            self.check(&item, inner, pairs.get(index), faults);
        }
    }

    fn check_fields(self, object: &Field, schema: &Schema, pair: Option<Pair>, faults: &mut ValueFaults) {
        let Value::Object(fields) = object.value else { return };
        // A list with a null in it was left unread. Go reads the null as an empty name.
        let unread = schema
            .other
            .iter()
            .filter(|(key, _)| key == "required")
            .filter_map(|(_, names)| names.as_array())
            .flatten();
        let names = schema.required.iter().map(|name| name.as_str());
        let names = names.chain(unread.map(|name| name.as_str().unwrap_or_default()));
        for name in names.filter(|name| !fields.contains_key(*name)) {
            let finding = with_edits(Diagnostic::of(code::VALUE_REQUIRED, "this field is required"), schema);
            let finding = match schema.properties.get(name) {
                Some(property) => with_edits(finding, property),
                None => with_absence(finding, schema, name),
            };
            faults.report(&object.get(name), finding);
        }
        for (key, field) in object.entries() {
            if let Some(inner) = schema_of(schema, key) {
                let pair = pair.filter(|pair| pair.can_ratchet_field(key)).and_then(|pair| pair.field(key));
                self.check(&field, inner, pair, faults);
            } else if self.is_closed(schema) {
                let message = "`additionalProperties: false` allows no field here";
                faults.refuse(code::VALUE_FIELD_FORBIDDEN, &field, message);
            }
        }
    }

    /// A default is held to the structural schema, whose branches have lost their `additionalProperties: false`.
    fn is_closed(self, schema: &Schema) -> bool {
        let is_branch = schema.kind.is_none() && !schema.preserves_unknown_fields();
        let is_lost = is_branch && self.subject == Subject::Default;
        schema.additional_properties == Some(Additional::Allowed(false)) && !is_lost
    }

    /// Nothing is ratcheted within a branch, so a branch's fault passes only if the whole value is unchanged.
    fn check_branches(self, field: &Field, schema: &Schema, faults: &mut ValueFaults) {
        for branch in &schema.all_of {
            self.check(field, branch, None, faults);
        }
        self.require_a_branch(code::VALUE_ANY_OF, "anyOf", field, &schema.any_of, faults);
        let fitting = self.require_a_branch(code::VALUE_ONE_OF, "oneOf", field, &schema.one_of, faults);
        if fitting > 1 {
            faults.refuse(code::VALUE_ONE_OF, field, format!("{fitting} branches of `oneOf` fit, and only one may"));
        }
        if schema.is_forbidden() {
            faults.refuse(code::VALUE_NEGATED, field, "this field is forbidden");
        } else if schema.not.as_deref().is_some_and(|branch| self.objection(field, branch).is_none()) {
            faults.refuse(code::VALUE_NEGATED, field, "the value fits the schema under `not`");
        }
    }

    /// Refuses a value that fits none of some branches, and returns how many it fits.
    fn require_a_branch(
        self,
        code: Code,
        keyword: &str,
        field: &Field,
        branches: &[Arc<Schema>],
        faults: &mut ValueFaults,
    ) -> usize {
        let objections: Vec<String> = branches.iter().filter_map(|branch| self.objection(field, branch)).collect();
        let fitting = branches.len() - objections.len();
        if fitting == 0 && !branches.is_empty() {
            let finding = Diagnostic::of(code, format!("no branch of `{keyword}` fits"));
            let help = std::iter::once("mend one of these:".to_owned()).chain(objections);
            faults.report(field, finding.help_lines(help));
        }
        fitting
    }

    /// The first reason why a value does not fit a branch.
    fn objection(self, field: &Field, branch: &Schema) -> Option<String> {
        let mut trial = ValueFaults::default();
        self.check(field, branch, None, &mut trial);
        let first = trial.iter().find(|fault| fault.outcome == Outcome::Refused)?;
        Some(format!("{}: {}", first.path, first.diagnostic.message))
    }
}

/// As typeValidator in kube-openapi.
fn type_fault(value: &Value, types: &[Type], format: Option<&str>, schema: &Schema) -> Option<Diagnostic> {
    let has = |kind| types.contains(&kind);
    let fits = match value {
        Value::Null => types.is_empty() || schema.nullable,
        _ if types.is_empty() && format.is_none() => true,
        // A format makes the server take any string or list for any type that is not numeric.
        Value::String(_) | Value::Array(_) if format.is_some() && !has(Type::Integer) && !has(Type::Number) => true,
        Value::Bool(_) => has(Type::Boolean),
        Value::Number(number) => {
            let is_integer = number.is_i64() || is_whole(float(number));
            has(Type::Number) || (has(Type::Integer) && is_integer)
        }
        Value::String(_) => has(Type::String),
        Value::Array(_) => has(Type::Array),
        Value::Object(_) => has(Type::Object),
    };
    if fits {
        return None;
    }
    let names: Vec<&str> = types.iter().map(|kind| kind.name()).collect();
    let wanted = if names.is_empty() { "string".to_owned() } else { names.join(" or ") };
    let finding = Diagnostic::of(code::VALUE_WRONG_TYPE, format!("{} is not of type {wanted}", shown(value)));
    let needs_quotes = has(Type::String) && (value.is_boolean() || value.is_number());
    Some(if needs_quotes { finding.help("put it in quotes") } else { finding })
}

fn enum_fault(value: &Value, schema: &Schema) -> Option<Diagnostic> {
    let choices = &schema.enumeration;
    if choices.is_empty() || choices.iter().any(|choice| matches_choice(value, choice)) {
        return None;
    }
    if value.is_null() {
        return Some(Diagnostic::of(code::VALUE_NOT_IN_ENUM, "null never matches an enum, even where it is nullable"));
    }
    let names: Vec<String> =
        choices.iter().map(|choice| choice.as_str().map_or_else(|| shown(choice), str::to_owned)).collect();
    Some(not_among(code::VALUE_NOT_IN_ENUM, value, &names.iter().map(String::as_str).collect::<Vec<_>>()))
}

/// The server converts the value to the choice's Go type before it compares them.
fn matches_choice(value: &Value, choice: &Value) -> bool {
    match (value, choice) {
        (Value::Null, _) => false,
        (Value::Number(number), Value::Number(choice)) => match choice.as_i64() {
            Some(whole) => number.as_i64().unwrap_or_else(|| truncated(number)) == whole,
            None => float(number) == float(choice),
        },
        // Go converts an integer to the string of that one code point.
        (Value::Number(code_point), Value::String(text)) => {
            text.parse::<char>().is_ok_and(|only| code_point.as_i64() == Some(u32::from(only).into()))
        }
        _ => value == choice,
    }
}

impl Count {
    fn check(&self, count: usize, found: &mut Vec<Diagnostic>) {
        let mut refuse = |phrase: &str, bound: i64| {
            let message = format!("the number of {} is {count}, not {phrase} {bound}", self.noun);
            found.push(Diagnostic::of(self.code, message));
        };
        if let Some(least) = self.least.filter(|least| (count as i64) < *least) {
            refuse("at least", least);
        }
        if let Some(most) = self.most.filter(|most| count as i64 > *most) {
            refuse("at most", most);
        }
    }
}

fn check_string(text: &str, schema: &Schema, format: Option<&Format>, found: &mut Vec<Diagnostic>) {
    let length =
        Count { code: code::VALUE_LENGTH, noun: "characters", least: schema.min_length, most: schema.max_length };
    length.check(text.chars().count(), found);
    if let Some(pattern) = &schema.pattern {
        match pattern::matches(pattern, text) {
            Ok(true) => {}
            Ok(false) => {
                let message = format!("{} does not match {pattern}", shown(&text.into()));
                found.push(Diagnostic::of(code::VALUE_PATTERN_MISMATCH, message));
            }
            // A pattern that Go cannot read is a fault of the CRD, and is reported there.
            Err(_) if pattern::check(pattern).is_err() => {}
            Err(reason) => found.push(Diagnostic::of(code::VALUE_PATTERN_UNCHECKED, reason)),
        }
    }
    if let Some(format) = format
        && !(format.accepts)(text)
    {
        let message = format!("{} is not in the format {}", shown(&text.into()), format.name);
        found.push(Diagnostic::of(code::VALUE_FORMAT_MISMATCH, message));
    }
}
