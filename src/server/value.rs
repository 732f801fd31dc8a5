//! A value against the OpenAPI keywords of its schema, with the API server's quirks.

use serde_json::Value;

use super::breach::{Breach, Wording};
use super::cause::{Cause, Objection};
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
use crate::text::code;
use crate::text::diagnostic::Diagnostic;

/// What a value is part of. The server builds its validator for defaults in another way than that for resources, and
/// the two read `format` and int-or-string differently.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Resource,
    /// The status alone, when it is written through its subresource.
    Status,
    Default,
}

/// As SchemaValidator in kube-openapi.
#[derive(Clone, Copy)]
pub struct Validator {
    pub server: Kubernetes,
    pub subject: Subject,
}

impl Validator {
    /// With a `pair`, the faults of each value that is unchanged are ratcheted, as by ratchetingValueValidator in
    /// apiextensions-apiserver.
    ///
    /// Returns the number of checks that ran. By that the server picks the branch of a junctor that it explains.
    pub fn check(self, field: &Field, schema: &Schema, pair: Option<Pair>, faults: &mut ValueFaults) -> usize {
        let start = faults.len();
        let wording = self.wording(field);
        let of_type = self.type_breach(wording, schema);
        let has_its_type = of_type.is_none();
        let mut of_enum = enum_breach(wording, schema);
        if !has_its_type && let Some(breach) = &mut of_enum {
            breach.finding = None;
        }
        let of_scalar = self.scalar_breaches(wording, schema, has_its_type);
        let of_count = count_breaches(wording, schema);

        // Our findings come first, so that each of the server's causes can be given to one.
        let mut take = |breaches: Vec<Breach>| -> Vec<(usize, Cause)> {
            let mut causes = Vec::new();
            for Breach { finding, cause } in breaches {
                let owner = if finding.is_some() { faults.len() } else { start };
                if let Some(finding) = finding {
                    faults.report(field, with_edits(finding, schema));
                }
                causes.extend(cause.map(|cause| (owner, cause)));
            }
            causes
        };
        let [of_type, of_enum, of_scalar, mut of_count] =
            [Vec::from_iter(of_type), Vec::from_iter(of_enum), of_scalar, of_count].map(&mut take);
        let is_refused = faults[start..].iter().any(|fault| fault.outcome == Outcome::Refused);

        // The causes are in the server's order.
        faults.add_causes(of_type);
        let mut checks = self.own_checks(field.value, schema, has_its_type);
        if field.is_set() {
            checks += self.check_junctors(field, schema, is_refused.then_some(start), faults);
        }
        faults.add_causes(of_scalar);
        checks += self.check_items(field, schema, pair, faults);
        if field.value.is_array() {
            faults.add_causes(std::mem::take(&mut of_count));
        }
        faults.add_causes(of_enum);
        faults.add_causes(of_count);
        checks += self.check_fields(field, schema, pair, faults);

        if faults.len() > start && pair.is_some_and(Pair::is_unchanged) {
            faults.ratchet_from(start);
        }
        checks
    }

    pub fn wording<'a>(self, field: &'a Field<'a>) -> Wording<'a> {
        Wording { field, start: if self.subject == Subject::Status { "status" } else { "" } }
    }

    /// As kube-openapi counts them.
    fn own_checks(self, value: &Value, schema: &Schema, has_its_type: bool) -> usize {
        let has_format = schema.format.is_some() && self.format(schema).is_some();
        let of_type = if self.types(schema).is_empty() && !has_format { 0 } else { 1 + usize::from(has_its_type) };
        match value {
            Value::Null => usize::from(has_its_type),
            Value::Bool(_) => of_type + 4,
            Value::String(_) => of_type + 5 + usize::from(has_format),
            Value::Object(_) => of_type + 5,
            Value::Number(_) | Value::Array(_) => of_type + 6,
        }
    }

    fn scalar_breaches(self, wording: Wording, schema: &Schema, has_its_type: bool) -> Vec<Breach> {
        match wording.field.value {
            Value::Number(number) => {
                let format = self.format(schema);
                let width =
                    if self.server.has(Switch::FormatsByType) { Width::of(self.types(schema), format) } else { None };
                let mut breaches = number::breaches(number, schema, width, wording, format);
                // Of a fraction where an integer belongs, the wrong type says enough.
                for breach in &mut breaches {
                    breach.finding.take_if(|finding| !has_its_type && finding.code == Some(code::VALUE_OUTSIDE_FORMAT));
                }
                breaches
            }
            Value::String(text) => {
                string_breaches(text, schema, self.format(schema).and_then(|name| self.string_format(name)), wording)
            }
            _ => Vec::new(),
        }
    }

    /// As typeValidator in kube-openapi.
    fn type_breach(self, wording: Wording, schema: &Schema) -> Option<Breach> {
        let (value, types, format) = (wording.field.value, self.types(schema), self.format(schema));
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
        let mut finding = Diagnostic::of(code::VALUE_WRONG_TYPE, format!("{} is not of type {wanted}", shown(value)));
        if has(Type::String) && (value.is_boolean() || value.is_number()) {
            finding = finding.help("put it in quotes");
        }
        // Where the schema has a format, the server compares that with the Go type of a number.
        let (type_name, go_type) = match value {
            Value::Null => ("null", None),
            Value::String(_) => ("string", None),
            Value::Array(_) => ("array", None),
            Value::Bool(_) => ("boolean", Some("")),
            Value::Object(_) => ("object", Some("")),
            Value::Number(number) if number.is_i64() => ("integer", Some("int64")),
            Value::Number(_) => ("number", Some("float64")),
        };
        let (wanted, found) =
            format.zip(go_type).map_or((names.join(","), type_name), |(format, it)| (format.to_owned(), it));
        Some(Breach::new(finding, wording.wrong_type(&wanted, found)))
    }

    /// The types that a value may have. Any will do if there are none.
    pub fn types(self, schema: &Schema) -> &[Type] {
        match self.subject {
            Subject::Resource | Subject::Status if schema.int_or_string => &[Type::Integer, Type::String],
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
            Subject::Resource | Subject::Status => Switch::NameFormatsInResources,
            Subject::Default => Switch::NameFormatsInDefaults,
        };
        formats::find(name).filter(|format| !format.is_name_format || self.server.has(name_formats))
    }

    fn check_items(self, list: &Field, schema: &Schema, pair: Option<Pair>, faults: &mut ValueFaults) -> usize {
        let Some(inner) = &schema.items else { return 0 };
        let pairs = PairedItems::of(pair);
        list.items().enumerate().map(|(index, item)| self.check(&item, inner, pairs.get(index), faults)).sum()
    }

    fn check_fields(self, object: &Field, schema: &Schema, pair: Option<Pair>, faults: &mut ValueFaults) -> usize {
        let Value::Object(fields) = object.value else { return 0 };
        let mut checks = 0;
        for (key, field) in object.entries() {
            if let Some(inner) = schema_of(schema, key) {
                let pair = pair.filter(|pair| pair.can_ratchet_field(key)).and_then(|pair| pair.field(key));
                checks += self.check(&field, inner, pair, faults);
            } else if self.is_closed(schema) {
                let message = "`additionalProperties: false` allows no field here";
                faults.report(&field, Diagnostic::of(code::VALUE_FIELD_FORBIDDEN, message));
                let detail = format!("{}.{key} in body is a forbidden property", self.wording(object).name());
                faults.because(object.path.for_server(), Objection::Invalid(Some(key.into()), detail));
            }
        }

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
            let absent = object.get(name);
            faults.report(&absent, finding);
            faults.because(absent.path.for_server(), Objection::Required(String::new()));
        }
        checks
    }

    /// A default is held to the structural schema, whose branches have lost their `additionalProperties: false`.
    fn is_closed(self, schema: &Schema) -> bool {
        let is_branch = schema.kind.is_none() && !schema.preserves_unknown_fields();
        let is_lost = is_branch && self.subject == Subject::Default;
        schema.additional_properties == Some(Additional::Allowed(false)) && !is_lost
    }
}

fn enum_breach(wording: Wording, schema: &Schema) -> Option<Breach> {
    let (value, choices) = (wording.field.value, &schema.enumeration);
    if choices.is_empty() || choices.iter().any(|choice| matches_choice(value, choice)) {
        return None;
    }
    let finding = if value.is_null() {
        Diagnostic::of(code::VALUE_NOT_IN_ENUM, "null never matches an enum, even where it is nullable")
    } else {
        let names: Vec<String> =
            choices.iter().map(|choice| choice.as_str().map_or_else(|| shown(choice), str::to_owned)).collect();
        not_among(code::VALUE_NOT_IN_ENUM, value, &names.iter().map(String::as_str).collect::<Vec<_>>())
    };
    Some(Breach::new(
        finding,
        wording.cause(Objection::Unsupported { value: value.clone(), choices: choices.to_vec() }),
    ))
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

/// Of a list's items or an object's fields.
fn count_breaches(wording: Wording, schema: &Schema) -> Vec<Breach> {
    let (count, least, most, code, [noun, their_noun]) = match wording.field.value {
        Value::Array(items) => (items.len(), schema.min_items, schema.max_items, code::VALUE_ITEM_COUNT, ["items"; 2]),
        Value::Object(fields) => (
            fields.len(),
            schema.min_properties,
            schema.max_properties,
            code::VALUE_FIELD_COUNT,
            ["fields", "properties"],
        ),
        _ => return Vec::new(),
    };
    let mut breaches = Vec::new();
    if let Some(least) = least.filter(|least| (count as i64) < *least) {
        let finding = Diagnostic::of(code, format!("the number of {noun} is {count}, and must be at least {least}"));
        let earlier = Box::new(wording.should(count.into(), &format!("have at least {least} {their_noun}")));
        breaches.push(Breach::new(finding, wording.cause(Objection::TooFew { count, least, earlier })));
    }
    if let Some(most) = most.filter(|most| count as i64 > *most) {
        let finding = Diagnostic::of(code, format!("the number of {noun} is {count}, and may be at most {most}"));
        breaches.push(Breach::new(finding, wording.cause(Objection::TooMany { count, most })));
    }
    breaches
}

fn string_breaches(text: &str, schema: &Schema, format: Option<&Format>, wording: Wording) -> Vec<Breach> {
    let mut breaches = Vec::new();
    let length = text.chars().count() as i64;
    if let Some(most) = schema.max_length.filter(|most| length > *most) {
        let finding = Diagnostic::of(
            code::VALUE_LENGTH,
            format!("the number of characters is {length}, and may be at most {most}"),
        );
        breaches.push(Breach::new(finding, wording.cause(Objection::TooLong { most })));
    }
    if let Some(least) = schema.min_length.filter(|least| length < *least) {
        let finding = Diagnostic::of(
            code::VALUE_LENGTH,
            format!("the number of characters is {length}, and must be at least {least}"),
        );
        let earlier = Box::new(wording.should(text.into(), &format!("be at least {least} chars long")));
        breaches.push(Breach::new(finding, wording.cause(Objection::TooShort { least, earlier })));
    }
    if let Some(pattern) = &schema.pattern {
        match pattern::matches(pattern, text) {
            Ok(true) => {}
            Ok(false) => {
                let finding = Diagnostic::of(
                    code::VALUE_PATTERN_MISMATCH,
                    format!("{} does not match {pattern}", shown(&text.into())),
                );
                breaches.push(Breach::new(finding, wording.should(text.into(), &format!("match '{pattern}'"))));
            }
            // A pattern that Go cannot read is a fault of the CRD, and is reported there.
            Err(_) if pattern::translate(pattern).is_err() => {}
            Err(reason) => breaches
                .push(Breach { finding: Some(Diagnostic::of(code::VALUE_PATTERN_UNCHECKED, reason)), cause: None }),
        }
    }
    // The server tells only the first of these.
    for later in breaches.iter_mut().skip(1) {
        later.cause = None;
    }

    if let Some(format) = format
        && !(format.accepts)(text)
    {
        let message = format!("{} is not in the format {}", shown(&text.into()), format.name);
        let cause = wording.wrong_type(schema.format.as_deref().unwrap_or_default(), text);
        breaches.push(Breach::new(Diagnostic::of(code::VALUE_FORMAT_MISMATCH, message), cause));
    }
    breaches
}
