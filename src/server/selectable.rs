//! The rules for a version's `selectableFields`.

use rustc_hash::FxHashSet;

use super::coerce::schema_of;
use super::fault::ValueFaults;
use super::field::Field;
use super::switch::Switch;
use super::wording::with_absence;
use crate::crd::schema::{Schema, Type};
use crate::crd::{Crd, Kubernetes};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Result};

const MOST_FIELDS: usize = 8;

/// As ValidateCustomResourceSelectableFields in apiextensions-apiserver.
pub fn check(fields: &Field, root: &Schema, crd: &Crd, server: Kubernetes, faults: &mut ValueFaults) {
    if !server.has(Switch::SelectableFieldsServed) {
        // A server that does not know the field at all has refused it already.
        if server.has(Switch::SelectableFieldsKnown) && fields.items().next().is_some() {
            let since = Switch::SelectableFieldsServed.since();
            let message = format!("the server drops selectable fields, which work from Kubernetes {since}");
            faults.report(fields, Diagnostic::of(code::SELECTABLE_FIELDS_DROPPED, message));
        }
        return;
    }
    if fields.items().next().is_some()
        && let Some((message, help)) = sharing_fault(crd)
    {
        return faults.report(fields, Diagnostic::of(code::SELECTABLE_FIELDS_DIFFER, message).help(help));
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

/// The server moves what all versions share out of them, and needs to find the selectable fields beside their schema.
/// Returns the message and the way out.
fn sharing_fault(crd: &Crd) -> Option<(&'static str, &'static str)> {
    let selectable: Vec<Vec<&str>> = crd.versions().map(|version| version.selectable_paths().collect()).collect();
    let shares_fields = selectable.windows(2).all(|pair| pair[0] == pair[1]);
    let shares_schema = crd.schemas.windows(2).all(|pair| pair[0] == pair[1]);
    match (shares_schema, shares_fields) {
        (true, false) => Some((
            "the versions have one schema but different selectable fields, which the server cannot take",
            "give every version the same selectable fields, or make the schemas differ, if only in a description",
        )),
        (false, true) => Some((
            "the versions have the same selectable fields but different schemas, which the server cannot take",
            "make one version's selectable fields differ, if only in their order, or give all the same schema",
        )),
        _ => None,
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
