//! Where encoding/json writes something other than the schema says. controller-gen writes the same schema.

use serde_json::{Number, Value};

use super::Property;
use crate::crd::schema::{Rule, Schema, Type};
use crate::text::code;
use crate::text::diagnostic::Diagnostic;
use crate::types::go::go_type::{GoType, Kind, StructField, is_exported};
use crate::types::go::program::Program;
use crate::types::go::structs::JsonTag;

pub fn raw_message(schema: &Schema) -> Option<Diagnostic> {
    if schema.format.as_deref() != Some("byte") {
        return None;
    }
    let message = "Go writes a json.RawMessage as the JSON that it holds, but the schema takes only base64";
    let help = "use apiextensionsv1.JSON, or mark the field Schemaless and PreserveUnknownFields";
    Some(Diagnostic::of(code::RAW_MESSAGE_AS_BASE64, message).help(help))
}

pub fn number(schema: &Schema) -> Option<Diagnostic> {
    let message = "Go writes a json.Number as a number, but the schema takes only a string";
    let help = "use an integer or resource.Quantity, or mark the field Schemaless and give it the Type number";
    schema.is(Type::String).then(|| Diagnostic::of(code::NUMBER_AS_STRING, message).help(help))
}

/// controller-gen knows a list of bytes only by the spelling `[]byte`.
pub fn bytes(schema: &Schema) -> Option<Diagnostic> {
    let message = "Go writes this list of bytes as a base64 string, but the schema takes only a list";
    let help = "write []byte for base64, or use a wider integer such as []int32 for a list";
    schema.is(Type::Array).then(|| Diagnostic::of(code::BYTES_AS_LIST, message).help(help))
}

pub fn uint32(schema: &Schema) -> Option<Diagnostic> {
    // A maximum beyond the format has a rule of its own, which needs no Go.
    let is_bounded = schema.with_all_of().any(|part| part.maximum.is_some() || !part.enumeration.is_empty());
    if is_bounded || schema.format.as_deref() != Some("int32") {
        return None;
    }
    let message = "a uint32 has the format int32, so from Kubernetes 1.36 its values above 2147483647 are refused";
    let help = "add +kubebuilder:validation:Format=int64, or a Maximum if it never gets that large";
    Some(Diagnostic::of(code::UINT32_AS_INT32, message).help(help))
}

pub fn quoted(property: &Property) -> Option<Diagnostic> {
    let kind = property.schema.kind.filter(|kind| matches!(kind, Type::Boolean | Type::Integer | Type::Number))?;
    if !property.tag.has("string") {
        return None;
    }
    let message =
        format!("`,string` makes Go write this in quotes, but the schema takes only the type {}", kind.name());
    let help = "remove `,string`, or add +kubebuilder:validation:Type=string";
    Some(Diagnostic::of(code::QUOTED_BY_GO, message).help(help))
}

pub fn unexported(property: &Property) -> Option<Diagnostic> {
    let name = property.field.name();
    if property.field.is_embedded() || is_exported(name) {
        return None;
    }
    let message =
        format!("the schema has `{}`, but Go neither reads nor writes the private field {name}", property.tag.name);
    Some(Diagnostic::of(code::PRIVATE_FIELD_IN_SCHEMA, message).help("export the field, or tag it `json:\"-\"`"))
}

/// For a field that the schema inlines. encoding/json knows no option `inline`: it inlines an embedded struct whose
/// tag has no name, and nothing else.
pub fn nested_by_go(
    program: &Program,
    field: &StructField,
    go_type: &GoType,
    tag: &JsonTag,
    parent: &Schema,
) -> Option<Diagnostic> {
    let Kind::Struct(inner) = program.underlying(go_type.without_pointers()).kind else { return None };
    let key = if tag.name.is_empty() { field.name() } else { tag.name };
    let is_inlined_by_go = field.is_embedded() && tag.name.is_empty();
    let is_kept = parent.properties.contains_key(key) || parent.preserves_unknown_fields();
    if is_inlined_by_go || is_kept || inner.fields().next().is_none() {
        return None;
    }
    let message =
        format!("the schema inlines {}, but Go looks for its fields under `{key}`, which is pruned", field.name());
    let help =
        "to inline it, embed the type with the tag `json:\",inline\"`; to nest it, give the tag a name and no `inline`";
    Some(Diagnostic::of(code::NOT_INLINED_BY_GO, message).help(help))
}

/// A Go client that reads a resource and writes it back leaves the zero out, and the server fills in the default.
pub fn default_beats_zero(program: &Program, property: &Property) -> Option<Diagnostic> {
    let Property { schema, tag, .. } = property;
    let default = schema.default.as_deref()?;
    let is_scalar = matches!(program.underlying(property.go_type).kind, Kind::Basic(_));
    if !is_scalar || !(tag.has("omitempty") || tag.has("omitzero")) {
        return None;
    }
    let zero = match schema.kind? {
        Type::Boolean => Value::from(false),
        Type::Integer | Type::Number => Value::from(0),
        // By convention an empty string means "not set", unless an enum offers it as a choice.
        Type::String if !schema.enumeration.is_empty() => Value::from(""),
        _ => return None,
    };
    if is_same(default, &zero) || !schema.with_all_of().all(|part| takes(part, &zero)) {
        return None;
    }
    let message =
        format!("omitempty drops {zero}, so a Go client that writes the resource turns it into the default {default}");
    let help = match schema.kind {
        Some(Type::Integer | Type::Number) => "make the field a pointer, or refuse 0 with a Minimum",
        _ => "make the field a pointer",
    };
    Some(Diagnostic::of(code::DEFAULT_BEATS_ZERO, message).help(help))
}

/// A Go client that reads a resource and writes it back leaves the zero out, which is a change.
pub fn zero_breaks_immutability(program: &Program, property: &Property, rule: &Rule) -> Option<Diagnostic> {
    let Property { schema, tag, .. } = property;
    let name = tag.name;
    let zero = match schema.kind? {
        Type::Boolean => Value::from(false),
        Type::Integer | Type::Number => Value::from(0),
        _ => return None,
    };
    let is_scalar = matches!(program.underlying(property.go_type).kind, Kind::Basic(_));
    let is_dropped = is_scalar && (tag.has("omitempty") || tag.has("omitzero")) && schema.default.is_none();
    if !is_dropped || !schema.with_all_of().all(|part| takes(part, &zero)) {
        return None;
    }
    let message = format!(
        "once a user writes {zero} in `{name}`, omitempty drops it, and this rule refuses every update by a Go client"
    );
    let finding = Diagnostic::of(code::IMMUTABLE_OVER_OMITEMPTY, message).at(rule.place.0.clone());
    let help = format!(
        "make the field a pointer, or give it the default {zero}; the same goes for others like it below the rule"
    );
    Some(finding.related(property.field.span(), "the field").help(help))
}

/// The format `duration` does not help, since the server takes days and weeks for that.
pub fn duration(schema: &Schema) -> Option<Diagnostic> {
    // A pattern that cannot be tried is taken at its word.
    let refuses_days = |pattern: &str| !regex::Regex::new(pattern).is_ok_and(|pattern| pattern.is_match("2d"));
    let is_checked = |part: &Schema| {
        part.pattern.as_deref().is_some_and(refuses_days)
            || !part.enumeration.is_empty()
            || !part.validations.is_empty()
    };
    if !schema.is(Type::String) || schema.with_all_of().any(is_checked) {
        return None;
    }
    let message =
        "this duration takes a string such as `2d`, and once that is stored Go can no longer list these resources";
    let help = r"add +kubebuilder:validation:Type=string and +kubebuilder:validation:Pattern=`^([0-9]+(\.[0-9]+)?(ns|us|ms|s|m|h))+$`";
    Some(Diagnostic::of(code::DURATION_UNCHECKED, message).help(help))
}

fn is_same(value: &Value, zero: &Value) -> bool {
    value == zero || (zero.is_number() && value.as_f64() == Some(0.0))
}

/// A CEL rule may well refuse the zero, so a schema that has one is not known to take it.
fn takes(schema: &Schema, zero: &Value) -> bool {
    let bound = |bound: &Option<Number>| bound.as_ref().and_then(Number::as_f64);
    let is_too_low =
        bound(&schema.minimum).is_some_and(|least| least > 0.0 || (least == 0.0 && schema.exclusive_minimum));
    let is_too_high =
        bound(&schema.maximum).is_some_and(|most| most < 0.0 || (most == 0.0 && schema.exclusive_maximum));
    let is_listed = schema.enumeration.is_empty() || schema.enumeration.iter().any(|value| is_same(value, zero));
    is_listed && !is_too_low && !is_too_high && schema.validations.is_empty()
}
