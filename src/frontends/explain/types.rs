//! Explains a type.

use super::table::{fact, field_table, form};
use crate::crd::Crd;
use crate::crd::schema::{NamedType, Schema};
use crate::text::diagnostic::{Diagnostic, Result, nearest_type};
use crate::types::upstream::{Outlines, canonical_name};

/// `name` may lack its package where that leaves one type, and the project's own come first.
pub fn explain(crds: &[Crd], outlines: &Outlines, name: &str) -> Result<String> {
    let mut used = Vec::new();
    for schema in crds.iter().flat_map(|crd| crd.schemas.iter().flatten()) {
        named_types(schema, &mut used);
    }
    used.retain(|(named, _)| canonical_name(&named.name).is_none());
    let is_meant =
        |known: &str| known.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with(['.', '/']));
    let mut matches: Vec<(&NamedType, &Schema)> =
        used.iter().filter(|(named, _)| is_meant(&named.name)).copied().collect();
    if matches.is_empty() {
        let schemas =
            outlines.all().iter().filter(|outline| is_meant(outline.name)).map(|outline| outlines.schema(outline));
        matches.extend(schemas.filter_map(|schema| Some((schema.origin.named.as_deref()?, schema))));
    }
    let [(named, schema)] = matches[..] else {
        let names: Vec<&str> = matches.iter().map(|(named, _)| named.name.as_str()).collect();
        if !names.is_empty() {
            return Err(Diagnostic::error(format!("several types are named {name}"))
                .help(format!("name one of: {}", names.join(", "))));
        }
        let known =
            used.iter().map(|(named, _)| named.name.as_str()).chain(outlines.all().iter().map(|outline| outline.name));
        return Err(Diagnostic::error(format!("unknown type {name}")).help(match nearest_type(name, known) {
            Some(guess) => format!("did you mean `{guess}`?"),
            None => "name a type as in k8s.io/api/core/v1.PodSpec; a schema path starts with a dot".to_owned(),
        }));
    };
    let mut text = format!("{}\n", named.name);
    if named.fields().is_empty() {
        fact(&mut text, "type", &form(schema));
    }
    if let Some(span) = &named.declared {
        fact(&mut text, "declared", &span.to_string());
    }
    Ok(text + &field_table(schema, Some(named)))
}

/// The first use of each type.
fn named_types<'a>(schema: &'a Schema, found: &mut Vec<(&'a NamedType, &'a Schema)>) {
    let mut pending = Vec::from_iter(schema.origin.named.as_deref());
    while let Some(named) = pending.pop() {
        if !named.name.is_empty() && found.iter().all(|(known, _)| known.name != named.name) {
            found.push((named, schema));
        }
        pending.extend(named.inlined());
    }
    for (_, child) in schema.children() {
        named_types(child, found);
    }
}
