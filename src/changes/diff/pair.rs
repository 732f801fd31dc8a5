//! Pairs CRDs by name and their versions by name.

use std::borrow::Cow;

use rayon::prelude::*;
use serde_json::json;

use super::change::Change;
use super::impact::Impact;
use super::rule::{Rule, Severity};
use super::ruling::Ruling;
use super::side::{Knows, Namesakes, Side};
use super::upstream::ChangedSchemas;
use super::versions::Unconverted;
use super::view::{CrdView, VersionView};
use super::walk::Setting;
use super::witness::Search;
use super::wording::{quote, quote_reason};
use super::{judge, walk};
use crate::crd::schema::SchemaPath;
use crate::crd::{Crd, Kubernetes, KubernetesChoice};
use crate::files::shelf::Held;
use crate::server::node::Node;
use crate::server::{self, KnownFaults, Outcome};

/// Every change, the breaking ones first.
pub fn compare(old: Side, new: Side) -> Vec<Change> {
    let pairs = old.paired_with(new).into_par_iter();
    let mut changes: Vec<Change> = pairs.flat_map_iter(|pair| compare_namesakes(&pair, old, new)).collect();
    changes.sort_by_key(|change| change.severity);
    changes
}

fn compare_namesakes(pair: &Namesakes, old_side: Side, new_side: Side) -> Vec<Change> {
    let (old, new) = (pair.old.map(Held::whole), pair.new.map(Held::whole));
    let (old, new) = (old.as_deref(), new.as_deref());
    let mut pairing = Pairing {
        name: pair.name,
        knows: old_side.shared_with(new_side),
        servers: &new_side.kubernetes.servers(),
        is_alpha: old.iter().flat_map(|old| old.versions()).all(|version| is_alpha(version.name)),
        gains_webhook: new_side.gains_webhook(pair.name),
        wants_witnesses: new_side.wants_witnesses,
        changes: Vec::new(),
    };
    match (old, new) {
        (Some(old), Some(new)) => {
            pairing.crd(&CrdView::of(old, pairing.knows), &CrdView::of(new, pairing.knows));
            if !pairing.changes.is_empty() {
                pairing.examine_changes(old, new, new_side);
            }
        }
        (None, Some(new)) => pairing.report(None, Ruling::new(Rule::CrdAdded, "CRD added").at(new.span(""))),
        (Some(old), None) => {
            pairing.report(None, Ruling::new(Rule::CrdRemoved, "CRD removed"));
            pairing.find_witnesses(old, old);
        }
        (None, None) => {}
    }
    pairing.changes
}

/// The comparison of two CRDs of one name.
struct Pairing<'a> {
    name: &'a str,
    knows: Knows,
    /// The oldest comes first.
    servers: &'a [Kubernetes],
    /// All the old versions are alpha.
    is_alpha: bool,
    /// A conversion webhook is added at install, whatever the documents say.
    gains_webhook: bool,
    wants_witnesses: bool,
    changes: Vec<Change>,
}

impl<'a> Pairing<'a> {
    /// For schemas that are compared apart from any version's subresources.
    fn setting(&self) -> Setting<'a> {
        Setting {
            knows: self.knows,
            servers: self.servers,
            has_status_subresource: false,
            scale_paths: &[],
            writers: &[],
        }
    }

    fn report(&mut self, version: Option<&str>, ruling: Ruling) {
        self.changes.push(self.change(version, ruling));
    }

    fn change(&self, version: Option<&str>, ruling: Ruling) -> Change {
        let leads = vec![ruling.lead()];
        let impact = ruling.rule.breaks().then(|| Impact::of(&ruling, self.servers[0]));
        let Ruling { rule, cause, message, values, path, span, lead: _ } = ruling;
        let hurts_other_versions = rule.needs_webhook() || rule == Rule::CrdRefused;
        Change {
            crd: self.name.into(),
            version: version.map(Into::into),
            path,
            rule,
            severity: rule.severity(),
            message,
            span,
            values,
            upstream: None,
            new_field: None,
            impact,
            witness: None,
            leads,
            cause,
            is_alpha: self.is_alpha || (version.is_some_and(is_alpha) && !hurts_other_versions),
            excuse: None,
        }
    }

    fn crd(&mut self, old: &CrdView, new: &CrdView) {
        for ruling in judge::document(old, new) {
            // A webhook that is added at install is there whichever side spells it out.
            if !(self.gains_webhook && ruling.rule == Rule::ConversionChanged) {
                self.report(None, ruling);
            }
        }
        let before = old.versions();
        let after = new.versions();
        let has_webhook = self.gains_webhook || new.crd.has_conversion_webhook();
        // Without a webhook, the storage version's schema prunes and defaults what every version writes.
        let writers: Vec<Node> =
            before.iter().filter(|version| version.is_served).map(|version| version.root).collect();
        let changes_in = |version: &VersionView| match after.get(version.name) {
            Some(now) if now.is_storage && !has_webhook => self.version(version, now, &writers),
            Some(now) => self.version(version, now, &[]),
            None => vec![self.removal(version, new.crd)],
        };
        let old_versions: Vec<&VersionView> = before.iter().collect();
        let changes: Vec<Change> = old_versions.into_par_iter().flat_map_iter(changes_in).collect();
        self.changes.extend(changes);
        for version in after.iter().filter(|version| before.get(version.name).is_none()) {
            self.report(Some(version.name), Ruling::new(Rule::VersionAdded, "version added").at(version.span()));
        }
        if let (Some(from), Some(to)) = (before.storage(), after.storage())
            && from.name != to.name
        {
            let message = format!("now the storage version, in place of {}", quote(from.name));
            self.report(Some(to.name), Ruling::new(Rule::StorageMoved, message).at(to.span_of("storage")));
        }
        if !has_webhook {
            let setting = Setting { writers: &writers, ..self.setting() };
            for (version, ruling) in (Unconverted { before: &before, after: &after, setting }).rulings() {
                self.report(Some(version), ruling);
            }
        }
    }

    fn removal(&self, version: &VersionView, new: &Crd) -> Change {
        let ruling = judge::version_removed(version).at(new.span("/spec/versions"));
        let mut removal = self.change(Some(version.name), ruling);
        if version.is_stored {
            removal.impact = Some(Impact::CrdUpdateRefused);
        }
        removal
    }

    /// See `Setting::writers`.
    fn version(&self, old: &VersionView, new: &VersionView, writers: &[Node]) -> Vec<Change> {
        let scale_paths = &new.scale_paths();
        let setting =
            Setting { has_status_subresource: new.has_status_subresource(), scale_paths, writers, ..self.setting() };
        let rulings = judge::version(old, new).into_iter().chain(walk::compare(old.root, new.root, setting));
        let mut changes: Vec<Change> = rulings.map(|ruling| self.change(Some(old.name), ruling)).collect();
        for change in changes.iter_mut().filter(|change| change.blocks()) {
            let alters_stored_objects = old.is_stored && change.rule.alters_data();
            let is_out_of_reach = !old.is_served || (!new.is_served && change.rule != Rule::VersionUnserved);
            if is_out_of_reach && !alters_stored_objects {
                change.severity = Severity::Compatible;
                change.impact = None;
                change.message += if old.is_served {
                    ", but this version is no longer served"
                } else {
                    ", but this version was not served"
                };
            } else if !writers.is_empty() && change.rule.alters_data() {
                // The users of every version lose data here, so it is an alpha matter only if all are alpha.
                change.is_alpha = self.is_alpha;
            }
        }
        changes
    }

    /// Finds out what the changes add up to, which resources show them, and which came from upstream.
    fn examine_changes(&mut self, old: &Crd, new: &Crd, new_side: Side) {
        let mut schemas = ChangedSchemas::of(old, new, new_side, &self.changes);
        // Each of the two takes about as long as the comparison itself.
        rayon::join(
            || schemas.recognise(),
            || {
                if new_side.needs_validation() {
                    self.refusals(old, new, new_side.kubernetes);
                }
                self.join_changes();
                self.find_witnesses(old, new);
            },
        );
        schemas.attribute(&mut self.changes);
    }

    /// Changes that are each harmless can add up to a CRD that the server does not take.
    fn refusals(&mut self, old: &Crd, new: &Crd, kubernetes: KubernetesChoice) {
        let mut faults = server::check_crd(new, kubernetes);
        faults.retain(|fault| fault.outcome == Outcome::Refused);
        if faults.is_empty() {
            return;
        }
        let had = KnownFaults::new(server::check_crd(old, kubernetes));
        for fault in faults.into_iter().filter(|fault| !had.has(fault)) {
            let path = fault.version.as_ref().and_then(|_| SchemaPath::parse(&fault.path));
            let ruling = Ruling::new(
                Rule::CrdRefused,
                format!("the server refuses the new CRD: {}", quote_reason(&fault.reason)),
            );
            self.report(fault.version.as_deref(), ruling.with_path(path).at(fault.diagnostic.span));
        }
    }

    fn find_witnesses(&mut self, old: &Crd, new: &Crd) {
        if !self.wants_witnesses || !self.changes.iter().any(Change::blocks) {
            return;
        }
        let old = self.as_installed(old);
        let new = self.as_installed(new);
        // The oldest server ratchets the least, and the newest checks the most formats.
        let mut ends = vec![self.servers[0], self.servers[self.servers.len() - 1]];
        ends.dedup();
        for server in ends {
            let mut search = Search::new(&old, &new, server);
            for change in self.changes.iter_mut().filter(|change| change.blocks() && change.witness.is_none()) {
                change.witness = search.witness(change).map(Box::new);
                change.impact = change.witness.as_ref().and_then(|witness| witness.impact).or(change.impact);
            }
        }
    }

    fn as_installed<'c>(&self, crd: &'c Crd) -> Cow<'c, Crd> {
        let mut document = crd.document().clone();
        match document.get_mut("spec").and_then(|spec| spec.as_object_mut()) {
            Some(spec) if self.gains_webhook => spec.insert("conversion".to_owned(), json!({ "strategy": "Webhook" })),
            _ => return Cow::Borrowed(crd),
        };
        Cow::Owned(Crd::new(document, crd.schemas.clone()))
    }

    /// Sorts, and joins the breaking changes that one waiver would name.
    fn join_changes(&mut self) {
        self.changes.sort_by(|a, b| (&a.version, &a.path, a.rule).cmp(&(&b.version, &b.path, b.rule)));
        let mut joined: Vec<Change> = Vec::with_capacity(self.changes.len());
        for change in self.changes.drain(..) {
            match joined.last_mut() {
                Some(last) if last.blocks() && change.blocks() && is_same_place_and_rule(last, &change) => {
                    last.message = format!("{}; {}", last.message, change.message);
                    last.leads.extend(change.leads);
                    last.values.join(&change.values);
                    if last.cause != change.cause {
                        last.cause = last.rule;
                    }
                }
                _ => joined.push(change),
            }
        }
        self.changes = joined;
    }
}

fn is_same_place_and_rule(first: &Change, second: &Change) -> bool {
    first.version == second.version && first.path == second.path && first.rule == second.rule
}

/// Such as v1alpha1.
fn is_alpha(version: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let parts = version.strip_prefix('v').and_then(|rest| rest.split_once("alpha"));
    parts.is_some_and(|(major, minor)| is_number(major) && is_number(minor))
}
