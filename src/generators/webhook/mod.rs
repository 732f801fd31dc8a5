//! The `webhook` generator: admission configurations from `+kubebuilder:webhook` markers.

mod hook;
mod patch;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::document::{object, strings, text};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::Span;
use crate::types::compat::{Release, Switch};
use crate::types::marker::Marker;

const HOOK: &str = "kubebuilder:webhook";
const CONFIGURATION: &str = "kubebuilder:webhookconfiguration";
pub const MARKERS: &[&str] = &[HOOK, CONFIGURATION];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Mutating,
    Validating,
}

impl Phase {
    fn of(marker: &Marker) -> Phase {
        if marker.value["mutating"] == true { Phase::Mutating } else { Phase::Validating }
    }

    fn kind_and_default_name(self) -> (&'static str, &'static str) {
        match self {
            Phase::Mutating => ("MutatingWebhookConfiguration", "mutating-webhook-configuration"),
            Phase::Validating => ("ValidatingWebhookConfiguration", "validating-webhook-configuration"),
        }
    }
}

/// Whether the order of the packages shows in the output.
pub fn depends_on_order(packages: &[Vec<Marker>], release: Release) -> bool {
    let matters = |marker: &Marker| marker.is(CONFIGURATION) || !release.has(Switch::SortedWebhooks);
    packages.iter().filter(|markers| markers.iter().any(matters)).count() > 1
}

/// The documents of each file, from the markers of each package.
pub fn files(
    packages: &[Vec<Marker>],
    release: Release,
    diagnostics: &mut Diagnostics,
) -> BTreeMap<String, Vec<Value>> {
    let names = configuration_names(packages, diagnostics);
    let mut configurations: BTreeMap<(&str, Phase), Vec<(Value, &Span)>> = BTreeMap::new();
    for markers in packages {
        let mut hooks: Vec<&Marker> = markers.iter().filter(|marker| marker.is(HOOK)).collect();
        if release.has(Switch::WebhooksSortedInPackage) {
            hooks.sort_by_key(|marker| marker.value["name"].as_str());
        }
        for marker in hooks {
            let mut faults = Vec::new();
            match versions(&marker.value, release) {
                Err(error) => faults.push(error),
                Ok(versions) => {
                    let hook = hook::build(&marker.value, versions.contains(&"v1"), release, &mut faults);
                    for version in versions {
                        let hooks = configurations.entry((version, Phase::of(marker))).or_default();
                        hooks.push((hook.clone(), &marker.span));
                    }
                }
            }
            diagnostics.report_all(faults.into_iter().map(|fault| fault.at(marker.span.clone())));
        }
    }
    let mut files: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for ((version, phase), mut hooks) in configurations {
        if release.has(Switch::SortedWebhooks) {
            hooks.sort_by(|(left, _), (right, _)| left["name"].as_str().cmp(&right["name"].as_str()));
        }
        if version == "v1" {
            warn_of_repeated_names(&hooks, diagnostics);
        }
        let (kind, default_name) = phase.kind_and_default_name();
        let name = names.get(&phase).copied().flatten().unwrap_or(default_name);
        let mut document = object(&format!("admissionregistration.k8s.io/{version}"), kind, name, "", release);
        document["webhooks"] = hooks.into_iter().map(|(hook, _)| hook).collect();
        let file = if version == "v1" { "manifests.yaml".to_owned() } else { format!("manifests.{version}.yaml") };
        files.entry(file).or_default().push(document);
    }
    files
}

/// The last package to name a configuration decides.
fn configuration_names<'a>(
    packages: &'a [Vec<Marker>],
    diagnostics: &mut Diagnostics,
) -> BTreeMap<Phase, Option<&'a str>> {
    let mut naming: BTreeMap<Phase, (usize, &Marker)> = BTreeMap::new();
    for (package, markers) in packages.iter().enumerate() {
        for marker in markers.iter().filter(|marker| marker.is(CONFIGURATION)) {
            let Some((earlier_package, earlier)) = naming.insert(Phase::of(marker), (package, marker)) else {
                continue;
            };
            let message = format!("the {} is named twice", Phase::of(marker).kind_and_default_name().0);
            let fault = match earlier_package == package {
                true => Diagnostic::error(message),
                false if earlier.value["name"] == marker.value["name"] => continue,
                false => Diagnostic::warning(format!("{message}, and this name is used")),
            };
            let fault = fault.at(marker.span.clone()).related(earlier.span.clone(), "also named here");
            diagnostics.report(fault.help("remove one of the markers"));
        }
    }
    naming.into_iter().map(|(phase, (_, marker))| (phase, text(&marker.value["name"]))).collect()
}

/// The API versions of the configurations that a hook goes into.
fn versions(marker: &Value, release: Release) -> Result<Vec<&'static str>> {
    let known: &[&str] = if release.has(Switch::OnlyV1Webhooks) { &["v1"] } else { &["v1", "v1beta1"] };
    let wanted: Vec<&str> = strings(&marker["webhookVersions"]).collect();
    match wanted.iter().find(|version| !known.contains(version)) {
        Some(other) => Err(Diagnostic::error(format!("webhookVersions={other} is not supported"))
            .help("remove `webhookVersions`, which is v1 by default")),
        None if wanted.is_empty() => Ok(vec!["v1"]),
        None => Ok(known.iter().copied().filter(|version| wanted.contains(version)).collect()),
    }
}

fn warn_of_repeated_names(hooks: &[(Value, &Span)], diagnostics: &mut Diagnostics) {
    let mut seen = FxHashMap::default();
    for (hook, span) in hooks {
        let name = hook["name"].as_str().unwrap_or_default();
        if let Some(earlier) = seen.insert(name, *span) {
            let warning = Diagnostic::warning(format!("the API server will refuse two webhooks named {name}"));
            diagnostics
                .report(warning.at((*span).clone()).related(earlier.clone(), "the other").help("rename one of them"));
        }
    }
}
