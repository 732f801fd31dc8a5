//! Schemas that refuse the values that they were written to take.

use regex_syntax::hir::{Hir, HirKind, Look};
use rustc_hash::FxHashSet;
use serde_json::{Number, Value};

use crate::crd::schema::{Additional, Schema, SchemaPath, Type};
use crate::crd::{Crd, Version};
use crate::server::formats::pattern;
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;

/// The fields that a resource keeps whether its schema declares them or not.
const RESOURCE_FIELDS: [&str; 3] = ["apiVersion", "kind", "metadata"];

pub fn check(crd: &Crd, version: &Version) -> Vec<Diagnostic> {
    let Some(root) = version.schema else { return Vec::new() };
    let mut walk = Walk { crd, path: SchemaPath::default(), seen: FxHashSet::default(), findings: Vec::new() };
    if version.has_status_subresource() && root.required.iter().any(|name| name == "status") {
        let message = "`status` is required but is dropped from a new resource, so none can be created";
        let finding = Diagnostic::of(code::REQUIRED_STATUS, message).help("make it optional; in Go, with omitempty");
        walk.report(finding, root.properties.get("status").unwrap_or(root));
    }
    walk.visit(root, Unknown::Pruned);
    walk.findings
}

struct Walk<'a> {
    crd: &'a Crd,
    path: SchemaPath,
    /// A shared schema is reported at the first path that reaches it.
    seen: FxHashSet<*const Schema>,
    findings: Vec<Diagnostic>,
}

/// What happens to the undeclared fields of a value because of where it stands.
#[derive(Clone, Copy, PartialEq)]
enum Unknown {
    Pruned,
    /// It is a resource's metadata, or an item of a list that preserves unknown fields.
    Kept,
}

impl Walk<'_> {
    fn report(&mut self, finding: Diagnostic, schema: &Schema) {
        let place = schema.origin.span().or_else(|| self.crd.span(""));
        self.findings.push(finding.at(place).about(self.crd.name(), &self.path));
    }

    fn visit(&mut self, schema: &Schema, unknown: Unknown) {
        if !self.seen.insert(schema) {
            return;
        }
        let is_resource = self.path.0.is_empty() || schema.embedded_resource;
        let is_kept = unknown == Unknown::Kept || schema.preserves_unknown_fields();
        let mut findings = Vec::new();
        if !is_kept {
            findings.extend(required_but_undeclared(schema, is_resource));
        }
        findings.extend(enum_of_wrong_type(schema));
        findings.extend(null_refused(schema));
        findings.extend(contradictory_bounds(schema));
        findings.extend(bound_outside_format(schema));
        findings.extend(pattern_without_match(schema));
        for finding in findings {
            self.report(finding, schema);
        }
        for (name, child) in schema.children() {
            let keeps_all = match name {
                Some(name) => is_resource && name == "metadata",
                None => is_kept && schema.items.is_some(),
            };
            self.path.push(name);
            self.visit(child, if keeps_all { Unknown::Kept } else { Unknown::Pruned });
            self.path.pop();
        }
    }
}

/// The server prunes before it validates, so a required field that is not declared is always missing.
fn required_but_undeclared(schema: &Schema, is_resource: bool) -> Vec<Diagnostic> {
    let is_a_map = !matches!(schema.additional_properties, None | Some(Additional::Allowed(false)));
    if !schema.is(Type::Object) || is_a_map {
        return Vec::new();
    }
    let is_declared =
        |name: &Text| schema.properties.contains_key(name) || (is_resource && RESOURCE_FIELDS.contains(&name.as_str()));
    let mut findings = Vec::new();
    for name in schema.with_all_of().flat_map(|part| &part.required).filter(|name| !is_declared(name)) {
        let message =
            format!("`{name}` is required but not declared, so it is pruned and the object is always refused");
        let finding = Diagnostic::of(code::REQUIRED_FIELD_UNDECLARED, message);
        findings.push(if name.is_empty() {
            finding.help("in Go, an inlined struct cannot be required: remove that marker from it")
        } else {
            let declared = schema.properties.keys().map(Text::as_str);
            finding.help("add it to `properties`, or take it out of `required`").suggest(name, declared)
        });
    }
    findings
}

fn enum_of_wrong_type(schema: &Schema) -> Option<Diagnostic> {
    let kind = schema.kind?;
    let mut values = schema.with_all_of().flat_map(|part| &part.enumeration);
    let stranger = values.find(|value| !value.is_null() && !is_of_type(value, kind))?;
    let message = format!("the enum lists {stranger}, which no value of type {} can equal", kind.name());
    let help = match kind {
        Type::Array => "put the enum on the items; in Go, with +kubebuilder:validation:items:Enum",
        Type::String => "put the value in quotes",
        _ => "correct the value or the type",
    };
    Some(Diagnostic::of(code::ENUM_OF_WRONG_TYPE, message).help(help))
}

fn is_of_type(value: &Value, kind: Type) -> bool {
    match kind {
        Type::Array => value.is_array(),
        Type::Boolean => value.is_boolean(),
        Type::Integer | Type::Number => value.is_number(),
        Type::Object => value.is_object(),
        Type::String => value.is_string(),
    }
}

/// kube-openapi's `basicCommonValidator` matches null against no value, not even a null.
fn null_refused(schema: &Schema) -> Option<Diagnostic> {
    if !schema.nullable || schema.enumeration.is_empty() {
        return None;
    }
    let finding = Diagnostic::of(code::NULL_REFUSED_BY_ENUM, "this is nullable, but its enum refuses null");
    Some(finding.help("remove `nullable`, so that a null is dropped, or move the enum into an `allOf`"))
}

fn contradictory_bounds(schema: &Schema) -> Option<Diagnostic> {
    let number = |bound: &Option<Number>| bound.as_ref().and_then(Number::as_f64);
    let count = |bound: Option<i64>| bound.map(|count| count as f64);
    let ranges = [
        ("minimum", number(&schema.minimum), "maximum", number(&schema.maximum)),
        ("minLength", count(schema.min_length), "maxLength", count(schema.max_length)),
        ("minItems", count(schema.min_items), "maxItems", count(schema.max_items)),
        ("minProperties", count(schema.min_properties), "maxProperties", count(schema.max_properties)),
    ];
    ranges.into_iter().find_map(|(lower_name, lower, upper_name, upper)| {
        let (lower, upper) = lower.zip(upper).filter(|(lower, upper)| lower > upper)?;
        let message = format!("{lower_name} {lower} is above {upper_name} {upper}, so every value is refused");
        Some(Diagnostic::of(code::CONTRADICTORY_BOUNDS, message).help("correct one of the two"))
    })
}

fn bound_outside_format(schema: &Schema) -> Option<Diagnostic> {
    if !schema.is(Type::Integer) || schema.format.as_deref() != Some("int32") {
        return None;
    }
    let range = f64::from(i32::MIN)..=f64::from(i32::MAX);
    let mut bounds = schema.minimum.iter().chain(&schema.maximum);
    let bound = bounds.find(|bound| bound.as_f64().is_some_and(|bound| !range.contains(&bound)))?;
    let message =
        format!("the bound {bound} does not fit the format int32, so from Kubernetes 1.36 every value is refused");
    let help = "use the format int64; in Go, with +kubebuilder:validation:Format=int64";
    Some(Diagnostic::of(code::BOUND_OUTSIDE_FORMAT, message).help(help))
}

fn pattern_without_match(schema: &Schema) -> Option<Diagnostic> {
    let (Some(written), true) = (schema.pattern.as_deref(), schema.is(Type::String)) else { return None };
    // Nearly every pattern has its anchors at its ends, and is spared the parsing.
    if !written.trim_start_matches('^').trim_end_matches('$').replace("[^", "").contains(['^', '$'])
        && !written.contains(r"\A")
    {
        return None;
    }
    if !matches_nothing(&regex_syntax::parse(&pattern::translate(written).ok()?).ok()?) {
        return None;
    }
    let message = format!("no string matches the pattern {written}, so every value is refused");
    let help = "nothing can stand before `^` or after `$`; in Go, put a pattern between backticks, not single quotes";
    Some(Diagnostic::of(code::PATTERN_MATCHES_NOTHING, message).help(help))
}

/// Whether each way through it needs text before the start or after the end.
fn matches_nothing(pattern: &Hir) -> bool {
    let needs_text = |parts: &[Hir]| parts.iter().any(|part| part.properties().minimum_len() != Some(0));
    match pattern.kind() {
        HirKind::Concat(parts) => parts.iter().enumerate().any(|(position, part)| {
            matches_nothing(part)
                || (part.properties().look_set_prefix().contains(Look::Start) && needs_text(&parts[..position]))
                || (part.properties().look_set_suffix().contains(Look::End) && needs_text(&parts[position + 1..]))
        }),
        HirKind::Alternation(choices) => choices.iter().all(matches_nothing),
        HirKind::Repetition(repetition) => repetition.min > 0 && matches_nothing(&repetition.sub),
        HirKind::Capture(group) => matches_nothing(&group.sub),
        _ => pattern.properties().minimum_len().is_none(),
    }
}
