//! Applies the overrides to CRDs that exist already, by recognising the upstream types in them.

use std::sync::Arc;

use rayon::prelude::*;

use crate::crd::Crd;
use crate::crd::Kubernetes;
use crate::crd::schema::{Schema, SchemaPath};
use crate::files::input::InputFile;
use crate::files::manifest::Manifest;
use crate::overrides::{Engine, Lookup, Overrides};
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Diagnostics, nearest_type};
use crate::types::recognise::{Recognition, Sighting, recognise};
use crate::types::upstream::{Outlines, brief_name, canonical_name};

pub struct Patched {
    pub crd: Crd,
    /// One list for each entry of `spec.versions`.
    pub sightings: Vec<Vec<Sighting>>,
}

/// A list for each manifest, which lines up with its `crds`. With no `kubernetes`, the CRDs may
/// come from any version. `server::before_writing` and `Engine::finish` have the rest to say.
pub fn manifests(
    manifests: &mut [(InputFile, Manifest)],
    kubernetes: Option<Kubernetes>,
    engine: &mut Engine,
    diagnostics: &mut Diagnostics,
) -> Vec<Vec<Patched>> {
    let overrides = engine.overrides();
    let name_all = |(_, manifest): &mut (InputFile, Manifest)| {
        manifest.crds.par_iter_mut().map(|crd| name_types(crd, kubernetes, overrides)).collect::<Vec<_>>()
    };
    let named: Vec<_> = manifests.par_iter_mut().map(name_all).collect();
    let mut apply = |(mut patched, problems): (Patched, Vec<Diagnostic>)| {
        diagnostics.report_all(problems);
        engine.apply(&mut patched.crd);
        patched
    };
    let patched = named.into_iter().map(|crds| crds.into_iter().map(&mut apply).collect()).collect();
    let outlines = Outlines::of(kubernetes);
    engine.check_types(|name| match outlines.find(name) {
        Some(outline) => Lookup::Found(Arc::new(outlines.schema(outline).clone())),
        None => Lookup::Missing(outlines.all().iter().map(|outline| Text::new_static(outline.name)).collect()),
    });
    patched
}

fn name_types(crd: &mut Crd, kubernetes: Option<Kubernetes>, overrides: &Overrides) -> (Patched, Vec<Diagnostic>) {
    let outlines = Outlines::of(kubernetes);
    let (name, versions): (_, Vec<Text>) = (crd.name().to_owned(), crd.versions().map(|one| one.name.into()).collect());
    let in_version = |(version, schema): (&Text, &mut Option<Arc<Schema>>)| {
        let (pins, mut problems) = (overrides.pins(&name, version), Vec::new());
        let mut types: Vec<(&SchemaPath, &str)> = Vec::new();
        for pin in &pins {
            let type_name = canonical_name(pin.type_name).unwrap_or(pin.type_name);
            problems.extend(unknown_pin(type_name, outlines).map(|error| error.at(pin.span.clone())));
            types.push((pin.path, type_name));
        }
        let seen = schema.as_mut().map(|schema| recognise(schema, kubernetes, &types)).unwrap_or_default();
        problems.extend(seen.iter().filter_map(|Sighting { path, span, verdict }| {
            match verdict {
                Recognition::Found { .. } => None,
                Recognition::Unsure(candidates) => {
                    let overridden =
                        candidates.iter().find(|candidate| is_overridden(candidate, outlines, overrides))?;
                    Some(ambiguity(&name, path, candidates, overridden).at(span.clone()))
                }
                Recognition::Misfit(index) => Some(
                    Diagnostic::error(format!("{path} of {name} has nothing in common with {}", types[*index].1))
                        .at(pins[*index].span.clone())
                        .related(span.clone(), "this is what stands there")
                        .help("correct the path or the type; the items of a list are at [*]"),
                ),
            }
        }));
        (seen, problems)
    };
    let (sightings, problems): (_, Vec<_>) = versions.par_iter().zip(&mut crd.schemas).map(in_version).unzip();
    (Patched { crd: crd.to_edit(), sightings }, problems.concat())
}

/// A name with the import path of another module is a type of the user's own.
fn unknown_pin(name: &str, outlines: &Outlines) -> Option<Diagnostic> {
    let is_own = name.split_once('/').is_some_and(|(host, _)| host.contains('.') && host != "k8s.io");
    (!is_own && outlines.find(name).is_none()).then(|| {
        Diagnostic::error(format!("{name} is not a built-in type")).help(
            match nearest_type(name, outlines.all().iter().map(|outline| outline.name)) {
                Some(guess) => format!("did you mean `{guess}`?"),
                None => "name a type by its import path, as in k8s.io/api/core/v1.PodSpec".to_owned(),
            },
        )
    })
}

/// Whether the outcome depends on a node being of this type.
fn is_overridden(name: &str, outlines: &Outlines, overrides: &Overrides) -> bool {
    let named = outlines.find(name).and_then(|outline| outlines.schema(outline).origin.named.as_ref());
    overrides.has_rule_for(name)
        || named.is_some_and(|named| named.inlined().any(|inner| is_overridden(&inner.name, outlines, overrides)))
}

fn ambiguity(crd: &str, path: &SchemaPath, candidates: &[&str], example: &str) -> Diagnostic {
    let key = serde_json::Value::from(format!("{crd}:{path}"));
    Diagnostic::warning(format!("{path} of {crd} is ambiguous and was left alone: it may be {}", either(candidates)))
        .help(format!(
            "pin it to one of them, or to a type of your own such as example.com/api.Mine:\n{key}:\n  goType: {example}"
        ))
}

/// `core/v1.HTTPHeader or core/v1.Sysctl`
pub fn either(types: &[&str]) -> String {
    types.iter().map(|name| brief_name(name)).collect::<Vec<_>>().join(" or ")
}
