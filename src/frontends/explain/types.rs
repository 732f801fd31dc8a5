//! Explains a type.

use std::collections::BTreeMap;

use super::Sources;
use super::answer::{Answer, Object, form};
use crate::crd::schema::{NamedType, Schema};
use crate::text::diagnostic::{Diagnostic, Result, nearest_type};
use crate::types::go::{ObjectMeta, Options, Types};
use crate::types::lower::{Conflicts, Depths, Lowerer};
use crate::types::upstream::{Outlines, canonical_name, schema_in};

/// By its full name, the use of each type that declares the most fields. A use may inline the type.
type Uses<'a> = BTreeMap<&'a str, (&'a NamedType, &'a Schema)>;

pub fn explain(sources: &Sources, given: &str) -> Result<Answer> {
    let crds: Vec<_> = sources.crds.iter().map(|crd| crd.whole()).collect();
    let mut uses = Uses::new();
    for schema in crds.iter().flat_map(|crd| crd.schemas()) {
        add_uses(schema, &mut uses);
    }
    let name = full_name(given, &uses)?;

    // The built-in types stand in only for what the Go source cannot give.
    let from_go = from_go(sources, name);
    let whole = from_go.as_ref().or_else(|| schema_in(name, sources.kubernetes));
    let unused = whole.and_then(|whole| Some((whole.origin.named.as_deref()?, whole)));
    let Some((named, schema)) = uses.get(name).copied().or(unused) else {
        return Err(unknown(name, &uses, sources));
    };

    let object = Object { schema, whole: whole.unwrap_or(schema) };
    let is_inlined = schema.origin.type_name() != Some(name);
    Ok(Answer {
        subject: name.to_owned(),
        kind: named.fields().is_empty().then(|| form(schema)),
        source: named.declared.as_ref().map(ToString::to_string),
        fields: if is_inlined { object.fields(named.fields()) } else { object.all_fields() },
        ..Answer::default()
    })
}

/// `given` may lack its package where that leaves one type, and the project's own come first.
fn full_name<'a>(given: &'a str, uses: &Uses<'a>) -> Result<&'a str> {
    if let Some(name) = canonical_name(given) {
        return Ok(name);
    }
    let is_meant =
        |known: &&str| known.strip_suffix(given).is_some_and(|rest| rest.is_empty() || rest.ends_with(['.', '/']));
    let (upstream, own): (Vec<&str>, Vec<&str>) =
        uses.keys().copied().filter(is_meant).partition(|name| uses[name].0.is_upstream());
    let built_in = Outlines::of(None).all().iter().map(|outline| outline.name).filter(is_meant).collect();
    match [own, upstream, built_in].into_iter().find(|names| !names.is_empty()).as_deref() {
        None => Ok(given),
        Some([only]) => Ok(only),
        Some(names) => {
            let error = Diagnostic::error(format!("several types are named {given}"));
            Err(error.help(format!("name one of: {}", names.join(", "))))
        }
    }
}

fn from_go(sources: &Sources, name: &str) -> Option<Schema> {
    // Only names and types are shown, so the options leave out as little as they can.
    let options = Options {
        release: sources.release,
        ignore_unexported_fields: false,
        allow_floats: true,
        object_meta: ObjectMeta::Common,
        keeps_traps: false,
    };
    sources.programs.iter().find_map(|program| {
        let mut types = Types::new(program, options);
        let id = types.add_named(name)?;
        Lowerer::new(Conflicts::Like(sources.release), &Depths::default()).root(&types.model, id).ok()
    })
}

fn unknown(name: &str, uses: &Uses, sources: &Sources) -> Diagnostic {
    if canonical_name(name).is_some() {
        let error = Diagnostic::error(format!("Kubernetes {} has no {name}", sources.kubernetes));
        return error.help("choose another with --kubernetes");
    }
    let built_in = Outlines::of(Some(sources.kubernetes)).all().iter().map(|outline| outline.name);
    let help = match nearest_type(name, uses.keys().copied().chain(built_in)) {
        Some(guess) => format!("did you mean `{guess}`?"),
        None => "name a type as in k8s.io/api/core/v1.PodSpec; a schema path starts with a dot".to_owned(),
    };
    Diagnostic::error(format!("unknown type {name}")).help(help)
}

fn add_uses<'a>(schema: &'a Schema, uses: &mut Uses<'a>) {
    for part in schema.origin.named.as_deref().map(NamedType::parts).unwrap_or_default() {
        let is_fuller = |(_, known): &(_, &Schema)| schema.properties.len() > known.properties.len();
        if !part.name.is_empty() && uses.get(part.name.as_str()).is_none_or(is_fuller) {
            uses.insert(&part.name, (part, schema));
        }
    }
    for (_, child) in schema.children() {
        add_uses(child, uses);
    }
}
