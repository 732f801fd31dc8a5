//! Applies the overrides to CRDs: the type rules, then each path rule in file order, then the gates, and last the markers
//! for the CRD as a whole.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::audit;
use super::config::{Override, Overrides};
use super::gates::{Channel, Hider, NoteTaker};
use super::usage::Lookup;
use super::walk::Walk;
use crate::crd::Crd;
use crate::crd::reference::{Destination, User};
use crate::crd::schema::{Schema, SchemaPath};
use crate::text::code;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;
use crate::types::marker::{Marker, Target};

/// One engine serves a whole run, because a line of the overrides is useless only if no CRD had a use for it.
pub struct Engine<'a> {
    overrides: &'a Overrides,
    walk: Walk<'a>,
    /// By the name that each CRD has in its source.
    storage_choices: FxHashMap<String, StorageChoice>,
    /// `None` where there is no project file, and so no gate has any effect.
    channel: Option<Channel>,
}

/// The version that an override has made a CRD's storage version.
struct StorageChoice {
    version: String,
    marker: Span,
}

impl<'a> Engine<'a> {
    pub fn new(overrides: &'a Overrides) -> Engine<'a> {
        Engine { overrides, walk: Walk::new(overrides), storage_choices: FxHashMap::default(), channel: None }
    }

    /// Sets the gates for the CRDs that follow.
    pub fn set_channel(&mut self, channel: Option<Channel>) {
        self.channel = channel;
    }

    pub fn channel(&self) -> Option<&Channel> {
        self.channel.as_ref()
    }

    pub fn overrides(&self) -> &'a Overrides {
        self.overrides
    }

    /// Lets go of the schemas so far, for a caller that will not show them again.
    pub fn forget_schemas(&mut self) {
        self.walk.forget_schemas();
    }

    pub fn apply(&mut self, crd: &mut Crd) {
        for version in 0..crd.versions().count() {
            self.apply_to_version(crd, version);
        }
    }

    /// The versions of one CRD must come in order.
    pub fn apply_to_version(&mut self, crd: &mut Crd, index: usize) {
        let version = crd.version(index);
        let Some(mut before) = version.schema.cloned() else { return };
        if let Some(channel) = &self.channel {
            before = NoteTaker::new(channel, &mut self.walk.diagnostics).visit(&before);
        }
        let mut root_rules = self.walk.rules_of_type(&before);
        let mut schema = self.walk.apply_type_rules(&before);
        for position in self.overrides.paths_for(crd.name_in_source(), version.name) {
            let rule = &self.overrides.paths[position];
            self.walk.apply_path_rule(&mut schema, position);
            // A CRD that has had the rules of `size --fit` may have lost the types that they name.
            if rule.only_type.is_some() && rule.body.opens_to_save_bytes() {
                self.walk.usage.hit(&rule.body.span);
            }
            let is_for_root = match &rule.only_type {
                Some(_) => schema.origin.named.as_ref().is_some_and(|named| rule.names_type(named)),
                None => rule.pattern.matches(&SchemaPath::default()),
            };
            if is_for_root {
                root_rules.push(&rule.body);
            }
        }

        if !self.overrides.is_empty() {
            let findings = audit::check(self.overrides, crd, version.name, &before, &schema);
            self.walk.diagnostics.report_all(findings);
        }
        let mut gated_markers = Arc::default();
        if let Some(channel) = &self.channel {
            (schema, gated_markers) = Hider::new(channel, &mut self.walk.diagnostics).root(&schema);
        }
        crd.replace_schema(index, schema);
        for marker in gated_markers.iter() {
            self.walk.diagnostics.report_err(marker.apply_to_crd(crd, index, Target::Override));
        }
        for marker in root_rules.into_iter().flat_map(Override::crd_markers) {
            self.walk.usage.hit(&marker.span);
            if marker.is("kubebuilder:storageversion") {
                self.choose_storage(crd, index, marker);
            }
            self.walk.diagnostics.report_err(marker.apply_to_crd(crd, index, Target::Override));
        }
        self.walk.diagnostics.report_all(lost_fields(crd, index, &before));
    }

    /// A new storage version replaces the old, so of two that the overrides choose, the last would win in silence.
    fn choose_storage(&mut self, crd: &Crd, index: usize, marker: &Marker) {
        let version = crd.version(index).name;
        let choice = StorageChoice { version: version.to_owned(), marker: marker.span.clone() };
        let Some(earlier) = self.storage_choices.insert(crd.name_in_source().to_owned(), choice) else { return };
        // The earlier choice may instead have been for another variant of this CRD.
        if !crd.versions().take(index).any(|other| other.name == earlier.version && other.is_storage()) {
            return;
        }
        let name = crd.name_in_source();
        let message =
            format!("the overrides make both {} and {version} the storage version of {name}", earlier.version);
        let finding = Diagnostic::of(code::CONFLICTING_STORAGE_OVERRIDES, message)
            .at(marker.span.clone())
            .related(Some(earlier.marker).filter(|span| *span != marker.span), "this is the other marker")
            .help(format!("put the marker on one version alone, under a key such as \"{name}/{version}:.\""));
        self.walk.diagnostics.report(finding);
    }

    /// Asks a front end about each type that no schema has used so far, to tell a type that is
    /// merely unused from a slip, and to check the field names under it.
    pub fn check_types(&mut self, mut lookup: impl FnMut(&str) -> Lookup) {
        let mut unused: Vec<_> =
            self.overrides.types.iter().filter(|(_, rule)| !self.walk.usage.was_hit(&rule.span)).collect();
        unused.sort_by_key(|(_, rule)| rule.span.start);
        for (name, rule) in unused {
            match lookup(name) {
                Lookup::Found(schema) => self.walk.try_out(&schema, rule),
                Lookup::Missing(candidates) => self.walk.usage.unknown_type(name, &rule.span, &candidates),
            }
        }
    }

    /// Everything that there is to say about the overrides, in file order.
    pub fn finish(self) -> Vec<Diagnostic> {
        let mut usage = self.walk.usage;
        let mut diagnostics = self.walk.diagnostics;
        // Every rule gets a miss here, which counts only if the rule has had no hit and no closer miss.
        for (name, rule) in &self.overrides.types {
            usage.unknown_type(name, &rule.span, &[]);
        }
        for (package, rule) in &self.overrides.packages {
            usage.miss(&rule.span, || {
                Diagnostic::of(code::OVERRIDE_UNUSED_PACKAGE, format!("no type of the package {package} is used"))
                    .help("check the import path")
            });
        }
        for rule in &self.overrides.paths {
            usage.miss(&rule.body.span, || match &rule.only_type {
                Some(name) => Diagnostic::of(code::OVERRIDE_UNKNOWN_TYPE, format!("this CRD does not use {name}"))
                    .help("check the CRD's name and version before the colon, and the type's name after it"),
                None => Diagnostic::of(code::OVERRIDE_UNMATCHED_PATH, "this path rule matches nothing")
                    .help("check the CRD's name and version before the colon"),
            });
        }
        diagnostics.report_all(usage.misses());
        diagnostics.sort_by_key(|diagnostic| diagnostic.span.as_ref().map(|span| span.start));
        diagnostics.take()
    }
}

/// A warning for each column or scale path whose field the overrides have removed from the schema `before`.
/// The API server takes such a CRD without a word.
fn lost_fields(crd: &Crd, index: usize, before: &Schema) -> Vec<Diagnostic> {
    let version = crd.version(index);
    let Some(after) = version.schema else { return Vec::new() };
    let mut warnings = Vec::new();
    for reference in version.references() {
        // The server does refuse a selectable field that is gone, and that finding names the mask.
        if matches!(reference.user, User::SelectableField) {
            continue;
        }
        let Destination::Nothing(dead_end) = reference.follow(after) else { continue };
        if matches!(reference.follow(before), Destination::Nothing(_)) {
            continue;
        }
        let origin = &dead_end.schema.origin;
        let mask = dead_end.missing.and_then(|name| origin.find_hidden(&name)).map(|hidden| &hidden.by);
        let cause = mask.or(origin.edits.last().map(|edit| &edit.span)).cloned();
        let written = crd.span(&reference.pointer_in(index));
        let message = format!("this hides {} of {}, which {} reads", reference.path, crd.name(), reference.user);
        let help = format!("keep the field, since without it {}", reference.user.without_field());
        let warning = Diagnostic::of(code::HIDDEN_FIELD_IN_USE, message).at(cause).or_at(written.clone());
        warnings
            .push(warning.related(written, "the path comes from here").about(crd.name(), reference.path).help(help));
    }
    warnings
}
