//! The rules that make one schema structural. `structure` decides which of them apply where.

use std::sync::Arc;

use super::fault::SchemaFaults;
use super::formats::{self, pattern};
use super::keywords;
use super::number::{UnfitBound, Width};
use super::switch::Switch;
use super::value::{Subject, Validator};
use super::wording::{with_absence, with_edits};
use crate::crd::schema::{Additional, Schema, Type};
use crate::crd::{Kubernetes, Version};
use crate::text::code;
use crate::text::data::{Data, Text};
use crate::text::diagnostic::Diagnostic;

/// What a branch of `allOf`, `anyOf`, `oneOf` or `not` cannot say, besides any `x-kubernetes-` keyword.
const NOT_IN_BRANCHES: [&str; 6] = ["type", "description", "title", "default", "nullable", "additionalProperties"];

/// What the root cannot say beside a status subresource, since the status is then validated alone.
const NOT_BESIDE_STATUS: [&str; 11] = [
    "default",
    "enum",
    "minProperties",
    "maxProperties",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "x-kubernetes-map-type",
    "x-kubernetes-embedded-resource",
    "x-kubernetes-int-or-string",
];

/// The keywords that reach the server's own form of a schema, in which an empty string is the same as none.
fn keywords_said(schema: &Schema) -> impl Iterator<Item = &str> {
    let mut keywords = schema.keywords();
    // Of the keywords that we could not read, the server keeps only a `required` with a null in it.
    let unread = keywords.split_off(keywords.len() - schema.other.len());
    keywords.extend(unread.into_iter().filter(|(name, _)| *name == "required"));
    let is_empty_text = |(name, data): &(&str, Data)| {
        matches!(*name, "description" | "title" | "format" | "pattern") && matches!(data, Data::Str(""))
    };
    keywords.into_iter().filter(move |keyword| !is_empty_text(keyword)).map(|(name, _)| name)
}

/// The keywords that count where the server wants a schema to say nothing else.
fn structural_keywords(schema: &Schema, server: Kubernetes) -> impl Iterator<Item = &str> {
    let counts_examples = server.has(Switch::ExamplesAreStructure);
    keywords_said(schema).filter(move |keyword| counts_examples || !matches!(*keyword, "example" | "externalDocs"))
}

/// Whether `anyOf` is exactly `[{type: integer}, {type: string}]`, the only branches that may have a type.
pub fn spells_int_or_string(schema: &Schema, server: Kubernetes) -> bool {
    let is_only = |choice: &Schema, kind| {
        let is_dropped = |keyword: &&str| *keyword == "additionalProperties" && is_closed_branch(choice, server);
        choice.is(kind) && structural_keywords(choice, server).filter(|keyword| !is_dropped(keyword)).eq(["type"])
    };
    matches!(&schema.any_of[..], [first, second] if is_only(first, Type::Integer) && is_only(second, Type::String))
}

/// The rules for every schema, whether or not it is a branch.
pub fn check_anywhere(schema: &Schema, server: Kubernetes, faults: &mut SchemaFaults) {
    if let Some(pattern) = &schema.pattern
        && let Err(reason) = pattern::check(pattern, server)
    {
        let message = format!("the pattern is not a Go regular expression: {reason}");
        faults.report_about(pattern, Diagnostic::of(code::SCHEMA_PATTERN_INVALID, message));
    }
    let validator = Validator { server, subject: Subject::Resource };
    check_format(schema, validator, faults);
    if server.has(Switch::FormatsByType) {
        check_bounds(schema, validator, faults);
    }
    if schema.unique_items {
        let finding = Diagnostic::of(code::SCHEMA_KEYWORD_UNSUPPORTED, "CRDs do not support `uniqueItems`");
        faults.report_about("uniqueItems", finding.help("use `x-kubernetes-list-type: set`"));
    }
    if schema.preserve_unknown_fields == Some(false) {
        let keyword = "x-kubernetes-preserve-unknown-fields";
        let finding = Diagnostic::of(code::SCHEMA_KEYWORD_MALFORMED, format!("`{keyword}` cannot be false"));
        faults.report_about(keyword, finding.help("leave it out"));
    }
    let restricts_others = !matches!(schema.additional_properties, None | Some(Additional::Allowed(true)));
    if restricts_others && !schema.properties.is_empty() {
        let message = "`properties` and `additionalProperties` exclude each other";
        let help = "leave out `additionalProperties`; unknown fields are pruned without it";
        faults.report(Diagnostic::of(code::SCHEMA_STRUCT_AND_MAP, message).help(help));
    }
}

/// As GetUnrecognizedFormats in apiextensions-apiserver. Servers before 1.34 ignore the same string formats in
/// silence, so we warn for them too.
fn check_format(schema: &Schema, validator: Validator, faults: &mut SchemaFaults) {
    let Some(name) = schema.format.as_deref().filter(|name| !name.is_empty()) else { return };
    if validator.format(schema).is_some() {
        return;
    }
    if schema.is(Type::String) {
        let message = format!("the server does not check values against the format `{name}`");
        let all = formats::FORMATS.iter().map(|format| format.name);
        let checked = all.filter(|known| validator.string_format(known).is_some());
        faults.report(Diagnostic::of(code::SCHEMA_FORMAT_UNCHECKED, message).suggest(name, checked));
    } else if validator.server.has(Switch::FormatsByType) {
        let message = format!("the server has no format `{name}` for this type, and ignores it with a warning");
        faults.report(Diagnostic::of(code::SCHEMA_FORMAT_IGNORED, message));
    }
}

/// The server takes a CRD with such a bound, and then refuses every resource that sets the field.
fn check_bounds(schema: &Schema, validator: Validator, faults: &mut SchemaFaults) {
    let Some(width) = Width::of(validator.types(schema), validator.format(schema)) else { return };
    for UnfitBound { keyword, value } in width.unfit_bounds(schema) {
        let since = Switch::FormatsByType.since();
        let message = format!(
            "the {keyword} {value} does not fit {}, so from {since} Kubernetes refuses every value of this field",
            width.noun()
        );
        let help = match width {
            Width::Int32 if value.is_i64() => format!("give it the format int64, or change the {keyword}"),
            Width::Float32 => format!("give it the format double, or change the {keyword}"),
            Width::Int32 | Width::Int64 => format!("make the {keyword} a whole number that fits, or leave it out"),
        };
        faults.report_about(keyword, Diagnostic::of(code::SCHEMA_BOUND_OUTSIDE_FORMAT, message).help(help));
    }
}

/// Whether a branch has an `additionalProperties: false` that the server leaves out of its structural schema.
fn is_closed_branch(branch: &Schema, server: Kubernetes) -> bool {
    server.has(Switch::ClosedBranches) && branch.additional_properties == Some(Additional::Allowed(false))
}

/// As validateNestedValueValidation in apiextensions-apiserver.
pub fn check_branch(schema: &Schema, server: Kubernetes, faults: &mut SchemaFaults) {
    let is_forbidden = |keyword: &&str| match *keyword {
        "additionalProperties" => !is_closed_branch(schema, server),
        other => NOT_IN_BRANCHES.contains(&other) || other.starts_with("x-kubernetes-"),
    };
    let metadata = schema.properties.contains_key("metadata").then_some("metadata");
    for keyword in keywords_said(schema).filter(is_forbidden).chain(metadata) {
        let message = format!("`{keyword}` cannot stand within allOf, anyOf, oneOf or not");
        let finding = Diagnostic::of(code::SCHEMA_BRANCH_KEYWORD, message);
        faults.report_about(keyword, finding.help("say it outside; a branch can only restrict values"));
    }
}

pub fn check_type(schema: &Schema, faults: &mut SchemaFaults) {
    let is_open = schema.int_or_string || schema.preserves_unknown_fields();
    if schema.kind.is_none() && !is_open && !keywords::is_malformed(schema, "type") {
        let help = "add one, or `x-kubernetes-preserve-unknown-fields: true` to take any value";
        faults.report(Diagnostic::of(code::SCHEMA_TYPE_MISSING, "the schema has no `type`").help(help));
    }
    if schema.is(Type::Array) && schema.items.is_none() && !keywords::is_malformed(schema, "items") {
        let help = "to take any items, write `items: {x-kubernetes-preserve-unknown-fields: true}`";
        faults.report(Diagnostic::of(code::SCHEMA_ITEMS_MISSING, "an array needs `items`").help(help));
    }
    if schema.int_or_string && (schema.preserves_unknown_fields() || schema.embedded_resource) {
        let message = "an int-or-string cannot preserve unknown fields or embed a resource";
        faults.report(Diagnostic::of(code::SCHEMA_INT_OR_STRING_CONFLICT, message));
    }
}

pub fn check_embedded(schema: &Schema, faults: &mut SchemaFaults) {
    let mut refuse = |keyword: &str, reason: &str| {
        let message = format!("an embedded resource {reason}");
        faults.report_about(keyword, Diagnostic::of(code::SCHEMA_EMBEDDED_RESOURCE_INVALID, message));
    };
    if !schema.is(Type::Object) {
        refuse("type", "needs `type: object`");
    }
    if schema.properties.is_empty() && !schema.preserves_unknown_fields() {
        refuse("properties", "needs `properties` or `x-kubernetes-preserve-unknown-fields: true`");
    }
    if schema.additional_properties.is_some() {
        refuse("additionalProperties", "cannot have `additionalProperties`");
    }
}

/// A resource need not declare `apiVersion`, `kind` and `metadata`, but cannot give them another type.
pub fn check_implicit_types(resource: &Schema, faults: &mut SchemaFaults) {
    for (name, kind) in [("apiVersion", Type::String), ("kind", Type::String), ("metadata", Type::Object)] {
        if let Some(property) = resource.properties.get(name)
            && !property.is(kind)
        {
            let message = format!("a resource's `{name}` needs `type: {}`", kind.name());
            let finding = Diagnostic::of(code::SCHEMA_RESOURCE_FIELD_TYPE, message).at(property.origin.span());
            faults.report_about(name, with_edits(finding, property));
        }
    }
}

pub fn root_faults(root: &Schema, version: &Version) -> SchemaFaults {
    let mut faults = SchemaFaults::default();
    if root.kind.is_some_and(|kind| kind != Type::Object) {
        faults.report(Diagnostic::of(code::SCHEMA_ROOT_NOT_OBJECT, "the root needs `type: object`"));
    }
    for keyword in keywords_said(root) {
        let message = if matches!(keyword, "nullable" | "additionalProperties") {
            format!("the root cannot have `{keyword}`")
        } else if NOT_BESIDE_STATUS.contains(&keyword) && version.has_status_subresource() {
            format!("with a status subresource the root cannot have `{keyword}`")
        } else {
            continue;
        };
        faults.report_about(keyword, Diagnostic::of(code::SCHEMA_ROOT_KEYWORD, message));
    }
    for branch in root.branches() {
        check_declared(branch, root, &mut faults);
    }
    faults
}

/// What a branch restricts must be declared outside it too. validateStructuralCompleteness in
/// apiextensions-apiserver asks this only of the root's branches.
fn check_declared(branch: &Schema, outer: &Schema, faults: &mut SchemaFaults) {
    for nested in branch.branches() {
        check_declared(nested, outer, faults);
    }
    let mut check_part = |name: &str, restricted: &Schema, declared: Option<&Arc<Schema>>| match declared {
        Some(declared) => check_declared(restricted, declared, faults),
        None => {
            let message = format!("a branch restricts `{name}`, which is not declared outside it");
            let finding = Diagnostic::of(code::SCHEMA_BRANCH_FIELD_UNDECLARED, message).at(restricted.origin.span());
            faults.report_about(name, with_absence(finding, outer, name));
        }
    };
    for (name, restricted) in &branch.properties {
        check_part(name, restricted, outer.properties.get(name));
    }
    if let Some(restricted) = &branch.items {
        check_part("items", restricted, outer.items.as_ref());
    }
}

pub fn root_metadata_faults(metadata: &Schema, server: Kubernetes) -> SchemaFaults {
    let keywords =
        structural_keywords(metadata, server).filter(|keyword| !matches!(*keyword, "type" | "default" | "properties"));
    let names = metadata.properties.keys().map(Text::as_str).filter(|name| !matches!(*name, "name" | "generateName"));
    let mut faults = SchemaFaults::default();
    for extra in keywords.chain(names) {
        let message = format!("a resource's own metadata cannot have `{extra}`");
        let help = "only the properties `name` and `generateName` can be restricted";
        faults.report_about(extra, Diagnostic::of(code::SCHEMA_ROOT_METADATA, message).help(help));
    }
    faults
}
