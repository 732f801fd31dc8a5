//! The `webhook` generator: admission configurations from `+kubebuilder:webhook` markers.

mod hook;
mod patch;
mod strategic;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::document::{object, strings, text};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::Span;
use crate::types::compat::{Release, Switch};
use crate::types::marker::Marker;

pub const HOOK: &str = "kubebuilder:webhook";
const CONFIGURATION: &str = "kubebuilder:webhookconfiguration";
pub const KINDS: &[&str] = &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];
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

    fn kind(self) -> &'static str {
        KINDS[self as usize]
    }

    fn default_name(self) -> &'static str {
        match self {
            Phase::Mutating => "mutating-webhook-configuration",
            Phase::Validating => "validating-webhook-configuration",
        }
    }
}

/// Which configuration a webhook belongs to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Configuration {
    /// The version of admissionregistration.k8s.io.
    version: &'static str,
    phase: Phase,
}

/// A finished webhook, and the place of its marker.
struct Webhook<'a> {
    value: Value,
    span: &'a Span,
}

impl Webhook<'_> {
    fn name(&self) -> &str {
        self.value["name"].as_str().unwrap_or_default()
    }
}

/// Whether the order of the packages shows in the output.
pub fn depends_on_order(packages: &[Vec<Marker>], release: Release) -> bool {
    let matters = |marker: &Marker| marker.is(CONFIGURATION) || !release.has(Switch::SortedWebhooks);
    packages.iter().filter(|markers| markers.iter().any(matters)).count() > 1
}

/// The documents of each file, from the markers of each package. As `Generator.Generate` in controller-tools'
/// pkg/webhook/parser.go.
pub fn files(
    packages: &[Vec<Marker>],
    release: Release,
    diagnostics: &mut Diagnostics,
) -> BTreeMap<String, Vec<Value>> {
    let naming = naming_markers(packages, diagnostics);
    let mut files: BTreeMap<String, Vec<Value>> = BTreeMap::from([("manifests.yaml".to_owned(), Vec::new())]);
    for (Configuration { version, phase }, mut hooks) in configurations(packages, release, diagnostics) {
        if release.has(Switch::SortedWebhooks) {
            hooks.sort_by(|left, right| left.name().cmp(right.name()));
        }
        if version == "v1" {
            warn_of_repeated_names(&hooks, diagnostics);
        }
        let given_name = naming.get(&phase).and_then(|naming| text(&naming.marker.value["name"]));
        let name = given_name.unwrap_or(phase.default_name());
        let mut document = object(&format!("admissionregistration.k8s.io/{version}"), phase.kind(), name, "", release);
        document["webhooks"] = hooks.into_iter().map(|hook| hook.value).collect();
        let file = if version == "v1" { "manifests.yaml".to_owned() } else { format!("manifests.{version}.yaml") };
        files.entry(file).or_default().push(document);
    }
    files
}

/// The webhooks of each configuration, package by package.
fn configurations<'a>(
    packages: &'a [Vec<Marker>],
    release: Release,
    diagnostics: &mut Diagnostics,
) -> BTreeMap<Configuration, Vec<Webhook<'a>>> {
    let mut configurations: BTreeMap<Configuration, Vec<Webhook>> = BTreeMap::new();
    for markers in packages {
        let mut hooks: Vec<&Marker> = markers.iter().filter(|marker| marker.is(HOOK)).collect();
        if release.has(Switch::WebhooksSortedInPackage) {
            hooks.sort_by_key(|marker| marker.value["name"].as_str());
        }
        for marker in hooks {
            let mut about_hook = Diagnostics::default();
            if let Some(versions) = about_hook.report_err(versions(&marker.value, release)) {
                let value = hook::build(&marker.value, Phase::of(marker), release, &mut about_hook);
                if versions.contains(&"v1") {
                    hook::check_v1(&value, &mut about_hook);
                }
                for version in versions {
                    let hook = Webhook { value: value.clone(), span: &marker.span };
                    configurations.entry(Configuration { version, phase: Phase::of(marker) }).or_default().push(hook);
                }
            }
            diagnostics.report_all(about_hook.into_iter().map(|diagnostic| diagnostic.at(marker.span.clone())));
        }
    }
    configurations
}

/// A marker that names a configuration, and the index of its package.
struct Naming<'a> {
    marker: &'a Marker,
    package: usize,
}

/// The last package to name a configuration decides.
fn naming_markers<'a>(packages: &'a [Vec<Marker>], diagnostics: &mut Diagnostics) -> BTreeMap<Phase, Naming<'a>> {
    let mut naming = BTreeMap::new();
    for (package, markers) in packages.iter().enumerate() {
        for marker in markers.iter().filter(|marker| marker.is(CONFIGURATION)) {
            let phase = Phase::of(marker);
            let Some(earlier) = naming.insert(phase, Naming { marker, package }) else { continue };
            let message = format!("the {} is named twice", phase.kind());
            let diagnostic = if earlier.package == package {
                Diagnostic::error(message)
            } else if earlier.marker.value["name"] != marker.value["name"] {
                Diagnostic::of(code::WEBHOOK_CONFIGURATION_NAMED_TWICE, format!("{message}, and this name is used"))
            } else {
                continue;
            };
            let placed = diagnostic.at(marker.span.clone()).related(earlier.marker.span.clone(), "also named here");
            diagnostics.report(placed.help("remove one of the markers"));
        }
    }
    naming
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

fn warn_of_repeated_names(hooks: &[Webhook], diagnostics: &mut Diagnostics) {
    let mut seen = FxHashMap::default();
    for hook in hooks {
        if let Some(earlier) = seen.insert(hook.name(), hook.span) {
            let message = format!("the API server will refuse two webhooks named {}", hook.name());
            let warning = Diagnostic::of(code::WEBHOOK_NAME_REPEATED, message).at(hook.span.clone());
            diagnostics.report(warning.related(earlier.clone(), "the other").help("rename one of them"));
        }
    }
}
