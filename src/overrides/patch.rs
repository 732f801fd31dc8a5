//! Applies the overrides to CRDs that exist already, by recognising the upstream types in them.

use std::sync::Arc;

use rayon::prelude::*;

use crate::crd::schema::{Schema, SchemaPath};
use crate::crd::{Crd, Kubernetes};
use crate::files::input::InputFile;
use crate::files::manifest::Manifest;
use crate::overrides::{Engine, Lookup, Overrides};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result, nearest_type};
use crate::types::recognise::{Recognition, Sighting, recognise};
use crate::types::upstream::{Outlines, brief_name, canonical_name};

pub struct Patched {
    pub crd: Crd,
    /// One list for each entry of `spec.versions`.
    pub sightings: Vec<Vec<Sighting>>,
}

/// A list for each manifest, which lines up with its `crds`. With no `kubernetes`, the CRDs may
/// come from any version. `check_unused_types`, `server::check_before_writing` and `Engine::finish` have the rest to say.
pub fn manifests(
    manifests: &mut [(InputFile, Manifest)],
    kubernetes: Option<Kubernetes>,
    engine: &mut Engine,
    diagnostics: &mut Diagnostics,
) -> Vec<Vec<Patched>> {
    let recogniser = Recogniser { kubernetes, outlines: Outlines::of(kubernetes), overrides: engine.overrides() };
    // Recognition is the slow part, and runs in parallel. The engine keeps state, so it takes the CRDs in order.
    let recognised: Vec<Vec<Vec<Recognised>>> = manifests
        .par_iter_mut()
        .map(|(_, manifest)| manifest.crds.par_iter_mut().map(|crd| recogniser.crd(crd)).collect())
        .collect();

    let mut all = Vec::new();
    for ((_, manifest), crds) in manifests.iter().zip(recognised) {
        let mut of_manifest = Vec::new();
        for (given, versions) in manifest.crds.iter().zip(crds) {
            let mut patched = Patched { crd: given.to_edit(), sightings: Vec::new() };
            for version in versions {
                diagnostics.report_all(version.diagnostics);
                patched.sightings.push(version.sightings);
            }
            engine.apply(&mut patched.crd);
            of_manifest.push(patched);
        }
        all.push(of_manifest);
    }
    all
}

/// For the end of a source: looks among the upstream types for those of the overrides that no CRD had.
pub fn check_unused_types(kubernetes: Option<Kubernetes>, engine: &mut Engine) {
    let outlines = Outlines::of(kubernetes);
    engine.check_types(|name| match outlines.schema_of(name) {
        Some(schema) => Lookup::Found(Arc::new(schema.clone())),
        None => Lookup::Missing(outlines.all().iter().map(|outline| Text::new_static(outline.name)).collect()),
    });
}

struct Recogniser<'a> {
    kubernetes: Option<Kubernetes>,
    outlines: &'static Outlines,
    overrides: &'a Overrides,
}

/// What was found in one version.
struct Recognised {
    sightings: Vec<Sighting>,
    diagnostics: Diagnostics,
}

impl Recogniser<'_> {
    /// Names the upstream types in each version.
    fn crd(&self, crd: &mut Crd) -> Vec<Recognised> {
        let name = crd.name().to_owned();
        let versions: Vec<Text> = crd.versions().map(|version| version.name.into()).collect();
        let slots = versions.par_iter().zip(&mut crd.schemas);
        slots.map(|(version, schema)| self.version(&name, version, schema.as_mut())).collect()
    }

    fn version(&self, crd: &str, version: &str, schema: Option<&mut Arc<Schema>>) -> Recognised {
        let mut diagnostics = Diagnostics::default();
        let pins = self.overrides.pins(crd, version);
        let mut pinned_types: Vec<(&SchemaPath, &str)> = Vec::new();
        for pin in &pins {
            let type_name = canonical_name(pin.type_name).unwrap_or(pin.type_name);
            diagnostics.report_err(self.check_pinned_type(type_name).map_err(|error| error.at(pin.span.clone())));
            pinned_types.push((&pin.path, type_name));
        }
        let sightings = schema.map(|schema| recognise(schema, self.kubernetes, &pinned_types)).unwrap_or_default();
        for Sighting { path, span, verdict } in &sightings {
            match verdict {
                Recognition::Found { .. } => {}
                // The doubt matters only if the overrides would treat one of the candidates differently.
                Recognition::Unsure(candidates) => {
                    if let Some(overridden) = candidates.iter().find(|name| self.is_overridden(name, crd, version)) {
                        diagnostics.report(ambiguity(crd, path, candidates, overridden).at(span.clone()));
                    }
                }
                Recognition::Misfit(pin) => {
                    let (_, type_name) = pinned_types[*pin];
                    let error = Diagnostic::error(format!("{path} of {crd} has nothing in common with {type_name}"))
                        .at(pins[*pin].span.clone())
                        .related(span.clone(), "this is what stands there")
                        .help("correct the path or the type; the items of a list are at [*]");
                    diagnostics.report(error);
                }
            }
        }
        Recognised { sightings, diagnostics }
    }

    /// A pin names a built-in type, or by the import path of another module, a type of the user's own.
    fn check_pinned_type(&self, name: &str) -> Result<()> {
        let is_own = name.split_once('/').is_some_and(|(host, _)| host.contains('.') && host != "k8s.io");
        if is_own || self.outlines.find(name).is_some() {
            return Ok(());
        }
        let help = match nearest_type(name, self.outlines.all().iter().map(|outline| outline.name)) {
            Some(guess) => format!("did you mean `{guess}`?"),
            None => "name a type by its import path, as in k8s.io/api/core/v1.PodSpec".to_owned(),
        };
        Err(Diagnostic::error(format!("{name} is not a built-in type")).help(help))
    }

    /// Whether an override would change the fields or checks of this type, or of one that it inlines.
    fn is_overridden(&self, name: &str, crd: &str, version: &str) -> bool {
        let Some(named) = self.outlines.schema_of(name).and_then(|schema| schema.origin.named.as_ref()) else {
            return false;
        };
        named
            .parts()
            .iter()
            .any(|part| self.overrides.of_type(part, crd, version).iter().any(|rule| !rule.only_saves_bytes()))
    }
}

fn ambiguity(crd: &str, path: &SchemaPath, candidates: &[&str], example: &str) -> Diagnostic {
    let message = format!("{path} of {crd} is ambiguous and was left alone: it may be {}", either(candidates));
    let quoted_key = serde_json::Value::from(format!("{crd}:{path}"));
    Diagnostic::of(code::AMBIGUOUS_TYPE, message).help_lines([
        "pin it to one of them, or to a type of your own such as example.com/api.Mine:".to_owned(),
        format!("{quoted_key}:"),
        format!("  goType: {example}"),
    ])
}

/// `core/v1.HTTPHeader or core/v1.Sysctl`
pub fn either(types: &[&str]) -> String {
    types.iter().map(|name| brief_name(name)).collect::<Vec<_>>().join(" or ")
}
