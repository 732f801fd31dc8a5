//! Words for the commonest type errors, each with its likeliest way out.

use super::ast::Call;
use super::fault::{Fault, quoted};
use super::shape::Shape;
use super::types::Ty;
use super::{library, macros, names};
use crate::crd::schema::Schema;
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;

pub fn unknown_variable(name: &str, scope: &[(Text, Ty)], own: Option<Shape>) -> Fault {
    let finding = Diagnostic::finding(format!("there is no variable `{name}`"));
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

pub fn unknown_field(holder: &str, shape: Shape, field: &str) -> Fault {
    let finding = Diagnostic::finding(format!("{holder} has no field `{field}`"));
    let property = names::unescape(field).unwrap_or(field.into());
    let spellings: Vec<_> = shape.property_names().filter_map(names::escape).collect();
    // `self.a-b` reads as a subtraction from `self.a`.
    let longer = spellings.iter().find(|it| it.strip_prefix(field).is_some_and(|rest| rest.starts_with("__")));
    let finding = if shape.property(&property).is_some() {
        finding.help(format!("rules cannot read `{property}` until it, or what it holds, has a `type`"))
    } else if matches!(shape, Shape::Metadata) {
        finding.help("of a resource's metadata, rules can read only `name` and `generateName`")
    } else if let Some(longer) = longer {
        finding.help(format!("did you mean `{longer}`?"))
    } else if shape.schema().is_some_and(Schema::preserves_unknown_fields) {
        finding.help("rules cannot read preserved unknown fields: declare it under `properties`")
    } else {
        finding.suggest(field, spellings.iter().map(|spelling| &**spelling))
    };
    Box::new(blame_override(finding, shape.schema(), &property))
}

pub fn unknown_function(name: &str) -> Fault {
    Box::new(if library::is_too_new(name) {
        Diagnostic::finding(format!("Kubernetes 1.34 refuses `{name}` in a new rule"))
            .help("write the rule without it; the server allows a function one release after adding it")
    } else if macros::NAMES.contains(&name) {
        Diagnostic::finding(format!("`{name}` is called with the wrong arguments"))
            .help("macros look like `has(self.a)`, `self.list.all(x, x > 0)` and `self.map.existsOne(k, v, v > 0)`")
    } else {
        let known = library::NAMES.iter().chain(macros::NAMES).copied();
        Diagnostic::finding(format!("there is no function `{name}`")).suggest(name, known)
    })
}

pub fn no_overload(source: &str, call: &Call, types: &[Ty]) -> Fault {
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
    let finding = Diagnostic::finding(format!("the types in {} do not fit: {attempt}", quoted(source)));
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
