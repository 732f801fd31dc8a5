//! Printer columns, scale paths and selectable fields that lead to no field, or to one of the wrong type.

use crate::crd::Crd;
use crate::crd::reference::{DeadEnd, Destination, Reference, ScalePath, User};
use crate::crd::schema::{Schema, Type};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, nearest};

pub fn check(crd: &Crd, index: usize) -> Vec<Diagnostic> {
    let version = crd.version(index);
    let Some(root) = version.schema else { return Vec::new() };
    let mut findings = Vec::new();
    for reference in version.references() {
        let finding = match reference.follow(root) {
            Destination::Nothing(dead_end) => Some(without_field(&reference, &dead_end)),
            Destination::Field(field) => of_wrong_type(&reference, field),
            Destination::Unknown => None,
        };
        let place = crd.span(&reference.pointer_in(index));
        findings.extend(finding.map(|finding| finding.at(place).about(crd.name(), reference.path)));
    }
    findings
}

fn without_field(reference: &Reference, dead_end: &DeadEnd) -> Diagnostic {
    let Reference { user, path, .. } = reference;
    let code = match user {
        User::Column { .. } => code::COLUMN_WITHOUT_FIELD,
        User::Scale(_) => code::SCALE_WITHOUT_FIELD,
        User::SelectableField => code::SELECTABLE_WITHOUT_FIELD,
    };
    let message = format!("{user} reads {path}, which no resource can have, so {}", user.without_field());
    let finding = Diagnostic::of(code, message);
    let DeadEnd { reached, schema, missing } = dead_end;
    let Some(name) = missing else {
        return finding.help(format!("{reached} is not a list: remove the brackets after it"));
    };
    if let Some(hidden) = schema.origin.find_hidden(name) {
        return finding.related(hidden.by.clone(), format!("this hides `{name}`")).help("remove one of the two");
    }
    let help = match (schema.kind, nearest(name, schema.properties.keys().map(Text::as_str))) {
        (Some(Type::Array), _) => format!("{reached} is a list: choose an item, as in {reached}[0].{name}"),
        (Some(Type::Object), Some(guess)) => format!("{reached} has no field `{name}`; did you mean `{guess}`?"),
        (Some(Type::Object), None) => format!("{reached} has no field `{name}`: add it, or correct the path"),
        _ => format!("{reached} has no fields; a dot within a key is written \\."),
    };
    finding.help(help)
}

fn of_wrong_type(reference: &Reference, field: &Schema) -> Option<Diagnostic> {
    let found = field.kind?;
    let (user, path) = (reference.user, reference.path);
    let finding = match user {
        User::Column { kind, .. } if !column_shows(kind, found) => {
            let message =
                format!("{user} is of type {kind} but {path} is of type {}, so it is always empty", found.name());
            Diagnostic::of(code::COLUMN_OF_WRONG_TYPE, message)
                .help("give the column the type string, which shows any value")
        }
        User::Scale(which) => {
            let wanted: &[Type] =
                if which == ScalePath::LabelSelector { &[Type::String] } else { &[Type::Integer, Type::Number] };
            if wanted.contains(&found) {
                return None;
            }
            let message =
                format!("{user} reads {path}, which is of type {}, so a resource that has it is refused", found.name());
            Diagnostic::of(code::SCALE_OF_WRONG_TYPE, message)
                .help(format!("name a field of type {}", wanted[0].name()))
        }
        _ => return None,
    };
    Some(finding.related(field.origin.span(), "this is the field"))
}

/// As `cellForJSONValue` in apiextensions-apiserver's pkg/registry/customresource/tableconvertor.
fn column_shows(column_type: &str, field: Type) -> bool {
    match column_type {
        "integer" | "number" => matches!(field, Type::Integer | Type::Number),
        "boolean" => field == Type::Boolean,
        "date" => field == Type::String,
        _ => true,
    }
}
