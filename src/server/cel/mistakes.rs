//! Words for the commonest type errors, each with its likeliest way out.

use super::ast::Call;
use super::refusal::{Refusal, quoted};
use super::types::Ty;
use super::view::SchemaView;
use super::{library, macros, names};
use crate::crd::Kubernetes;
use crate::crd::schema::Schema;
use crate::server::switch::Switch;
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;

pub fn unknown_variable(name: &str, scope: &[(Text, Ty)], own: Option<SchemaView>) -> Refusal {
    let finding = Diagnostic::of(code::CEL_UNKNOWN_VARIABLE, format!("there is no variable `{name}`"));
    Box::new(match name {
        "duration" => finding.help("the type is called `google.protobuf.Duration`"),
        "timestamp" => finding.help("the type is called `google.protobuf.Timestamp`"),
        _ if own.is_some_and(|own| own.field(name).is_some()) => finding.help(format!("did you mean `self.{name}`?")),
        _ => finding.suggest(name, scope.iter().map(|(known, _)| known.as_str())),
    })
}

/// Points at the config line, if an override took the property out of `schema`.
pub fn blame_override(finding: Diagnostic, schema: Option<&Schema>, property: &str) -> Diagnostic {
    match schema.and_then(|schema| schema.origin.hidden.iter().find(|hidden| hidden.name == property)) {
        Some(hidden) => finding
            .related(hidden.by.clone(), format!("`{property}` is hidden here"))
            .help(format!("keep `{property}`, or remove or rewrite the rule")),
        None => finding,
    }
}

pub fn unknown_field(holder: &str, view: SchemaView, field: &str) -> Refusal {
    let finding = Diagnostic::of(code::CEL_UNKNOWN_FIELD, format!("{holder} has no field `{field}`"));
    let property = names::unescape(field).unwrap_or(field.into());
    let spellings: Vec<_> = view.property_names().filter_map(names::escape).collect();
    // `self.a-b` reads as a subtraction from `self.a`.
    let longer = spellings.iter().find(|it| it.strip_prefix(field).is_some_and(|rest| rest.starts_with("__")));
    let finding = if !names::is_word(field) && view.property(field).is_some() {
        match names::escape(field) {
            Some(spelling) => finding.help(format!("write `{spelling}`, also in backticks")),
            None => finding.help("no rule can name this field: rename it"),
        }
    } else if view.property(&property).is_some() {
        finding.help(format!("rules cannot read `{property}` until it, or what it holds, has a `type`"))
    } else if matches!(view, SchemaView::Metadata(_)) {
        finding.help("of a resource's metadata, rules can read only `name` and `generateName`")
    } else if let Some(longer) = longer {
        finding.help(format!("did you mean `{longer}`?"))
    } else if view.schema().is_some_and(Schema::preserves_unknown_fields) {
        finding.help("rules cannot read preserved unknown fields: declare it under `properties`")
    } else {
        finding.suggest(field, spellings.iter().map(|spelling| &**spelling))
    };
    Box::new(blame_override(finding, view.schema(), &property))
}

/// `what` is a part of CEL that comes with `switch`.
pub fn too_new(what: &str, kubernetes: Kubernetes, switch: Switch) -> Refusal {
    let finding =
        Diagnostic::of(code::CEL_UNAVAILABLE, format!("Kubernetes {kubernetes} refuses {what} in a new rule"));
    Box::new(finding.help(format!("write the rule without it; Kubernetes {} is the first to take it", switch.since())))
}

pub fn reserved_field(word: &str, kubernetes: Kubernetes) -> Refusal {
    let finding = too_new(&format!("the reserved word `{word}` as a field"), kubernetes, Switch::CelReservedFields);
    Box::new(finding.help(format!("write `__{word}__`, which every version takes")))
}

pub fn unknown_function(name: &str) -> Refusal {
    Box::new(if macros::NAMES.contains(&name) {
        Diagnostic::of(code::CEL_UNKNOWN_FUNCTION, format!("`{name}` is called with the wrong arguments"))
            .help("macros look like `has(self.a)`, `self.list.all(x, x > 0)` and `self.map.existsOne(k, v, v > 0)`")
    } else {
        let known = library::NAMES.iter().chain(macros::NAMES).copied();
        Diagnostic::of(code::CEL_UNKNOWN_FUNCTION, format!("there is no function `{name}`")).suggest(name, known)
    })
}

pub fn no_overload(source: &str, call: &Call, types: &[Ty]) -> Refusal {
    let name = &call.name;
    let listed = |types: &[Ty]| types.iter().map(Ty::to_string).collect::<Vec<_>>().join(", ");
    let attempt = match (name.as_str(), types) {
        (_, [receiver, others @ ..]) if call.is_method => format!("{receiver}.{name}({})", listed(others)),
        ("?:", [condition, left, right]) => format!("{condition} ? {left} : {right}"),
        ("[]" | "[?]", [of, index]) => format!("{of}{}{index}]", name.trim_end_matches(']')),
        ("!" | "-", [operand]) => format!("{name}{operand}"),
        (sign, [left, right]) if sign == "in" || !sign.starts_with(char::is_alphabetic) => {
            format!("{left} {sign} {right}")
        }
        _ => format!("{name}({})", listed(types)),
    };
    let finding =
        Diagnostic::of(code::CEL_TYPE_MISMATCH, format!("the types in {} do not fit: {attempt}", quoted(source)));
    Box::new(match types {
        [Ty::Object(_), Ty::Object(_)] => {
            finding.help("objects at different paths are different types: compare their fields")
        }
        [Ty::Timestamp | Ty::Duration | Ty::Bytes, ..] if types.len() == 1 || types.contains(&Ty::String) => {
            finding.help("a string with the format date, date-time, duration or byte is not a string in a rule")
        }
        [Ty::Optional(_), ..] => finding.help("take the value out of an optional with `.orValue(...)` or `.value()`"),
        [Ty::Int, Ty::Double] | [Ty::Double, Ty::Int] => finding.help("convert one side with `double()` or `int()`"),
        _ => finding,
    })
}
