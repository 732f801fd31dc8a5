//! The rules for a version's `selectableFields`.

use rustc_hash::FxHashSet;

use super::coerce::schema_of;
use super::fault::ValueFaults;
use super::field::Field;
use super::switch::Switch;
use super::wording::with_absence;
use crate::crd::Kubernetes;
use crate::crd::schema::{Schema, Type};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Result};

const MOST_FIELDS: usize = 8;

/// As ValidateCustomResourceSelectableFields in apiextensions-apiserver.
pub fn check(fields: &Field, root: &Schema, server: Kubernetes, faults: &mut ValueFaults) {
    if !server.has(Switch::SelectableFieldsServed) {
        // A server that does not know the field at all has refused it already.
        if server.has(Switch::SelectableFieldsKnown) && fields.items().next().is_some() {
            let since = Switch::SelectableFieldsServed.since();
            let message = format!("the server drops selectable fields, which work from Kubernetes {since}");
            faults.report(fields, Diagnostic::of(code::SELECTABLE_FIELDS_DROPPED, message));
        }
        return;
    }
    let mut seen = FxHashSet::default();
    for path in fields.items().map(|field| field.get("jsonPath")) {
        if let Err(finding) = check_path(path.text(), root) {
            faults.report(&path, finding);
        } else if !seen.insert(path.text()) {
            faults.refuse(code::SELECTABLE_FIELD_REPEATED, &path, "this field is already selectable");
        }
    }
    if seen.len() > MOST_FIELDS {
        let message = format!("at most {MOST_FIELDS} fields can be selectable");
        faults.refuse(code::SELECTABLE_FIELDS_TOO_MANY, fields, message);
    }
}

fn check_path(path: &str, root: &Schema) -> Result<()> {
    let steps: Vec<&str> = path.split('.').skip(1).collect();
    if !path.starts_with('.') || path.contains(['[', ']']) || steps.contains(&"") {
        let message = "a selectable field is a path of names, such as .spec.color";
        return Err(Diagnostic::of(code::SELECTABLE_PATH_INVALID, message));
    }
    if steps.first() == Some(&"metadata") {
        return Err(Diagnostic::of(code::SELECTABLE_PATH_INVALID, "nothing in metadata can be made selectable"));
    }
    let mut schema = root;
    for step in steps {
        let Some(inner) = schema_of(schema, step) else {
            let message = format!("the schema has no `{step}` along `{path}`");
            return Err(with_absence(Diagnostic::of(code::SELECTABLE_FIELD_ABSENT, message), schema, step));
        };
        schema = inner;
    }
    if !matches!(schema.kind, Some(Type::String | Type::Integer | Type::Boolean)) {
        let message = format!("`{path}` is not a string, an integer or a boolean");
        return Err(Diagnostic::of(code::SELECTABLE_FIELD_WRONG_TYPE, message));
    }
    Ok(())
}
