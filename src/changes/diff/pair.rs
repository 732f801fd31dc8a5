//! Pairs CRDs by name and their versions by name.

use std::sync::Arc;

use rayon::prelude::*;

use super::change::Change;
use super::rule::{Rule, Severity};
use super::ruling::Ruling;
use super::side::{Knows, Namesakes, Recogniser, Side};
use super::view::{CrdView, VersionView};
use super::wording::quote;
use super::{judge, upstream, walk};
use crate::crd::Crd;
use crate::crd::schema::SchemaPath;
use crate::server::{self, Outcome};

/// Every change, the breaking ones first.
pub fn compare(old: Side, new: Side) -> Vec<Change> {
    let pairs = old.paired_with(new).into_par_iter();
    let mut changes: Vec<Change> = pairs.flat_map_iter(|pair| compare_namesakes(&pair, old, new)).collect();
    changes.sort_by_key(|change| change.severity);
    changes
}

fn compare_namesakes(pair: &Namesakes, old_side: Side, new_side: Side) -> Vec<Change> {
    let mut pairing = Pairing {
        name: pair.name,
        knows: old_side.shared_with(new_side),
        is_alpha: pair.old.iter().flat_map(|old| old.versions()).all(|version| is_alpha(version.name)),
        gains_webhook: new_side.gains_webhook(pair.name),
        changes: Vec::new(),
    };
    match (pair.old, pair.new) {
        (Some(old), Some(new)) => {
            pairing.crd(&CrdView::of(old, pairing.knows), &CrdView::of(new, pairing.knows));
            let seems_harmless = !pairing.changes.is_empty() && !pairing.changes.iter().any(Change::blocks);
            if seems_harmless && new_side.needs_validation() {
                pairing.refusals(old, new);
            }
            pairing.name_upstream_types(new, new_side.recogniser);
        }
        (None, Some(new)) => pairing.report(None, Ruling::new(Rule::CrdAdded, "CRD added").at(new.span(""))),
        (_, None) => pairing.report(None, Ruling::new(Rule::CrdRemoved, "CRD removed")),
    }
    pairing.finish()
}

/// The comparison of two CRDs of one name.
struct Pairing<'a> {
    name: &'a str,
    knows: Knows,
    /// All the old versions are alpha.
    is_alpha: bool,
    /// A conversion webhook is added at install, whatever the documents say.
    gains_webhook: bool,
    changes: Vec<Change>,
}

impl Pairing<'_> {
    fn report(&mut self, version: Option<&str>, ruling: Ruling) {
        let Ruling { rule, cause, message, values, path, span } = ruling;
        let hurts_other_versions = matches!(rule, Rule::StorageAltersData | Rule::CrdRefused);
        self.changes.push(Change {
            crd: self.name.into(),
            version: version.map(Into::into),
            path,
            rule,
            severity: rule.severity(),
            message,
            span,
            values,
            upstream: None,
            cause,
            is_alpha: self.is_alpha || (version.is_some_and(is_alpha) && !hurts_other_versions),
            excuse: None,
        });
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
        for version in before.iter() {
            match after.get(version.name) {
                Some(now) => self.version(version, now, has_webhook),
                None => {
                    let ruling = judge::version_removed(version).at(new.crd.span("/spec/versions"));
                    self.report(Some(version.name), ruling);
                }
            }
        }
        for version in after.iter().filter(|version| before.get(version.name).is_none()) {
            self.report(Some(version.name), Ruling::new(Rule::VersionAdded, "version added").at(version.span()));
        }
        if let (Some(from), Some(to)) = (before.storage(), after.storage())
            && from.name != to.name
        {
            let message = format!("now the storage version, in place of {}", quote(from.name));
            self.report(Some(to.name), Ruling::new(Rule::StorageMoved, message).at(to.span_of("storage")));
            if !has_webhook {
                self.storage(from, to);
            }
        }
    }

    fn version(&mut self, old: &VersionView, new: &VersionView, has_webhook: bool) {
        let start = self.changes.len();
        for ruling in judge::version(old, new).into_iter().chain(walk::compare(old.root, new.root, self.knows)) {
            self.report(Some(old.name), ruling);
        }
        let holds_every_version = new.is_storage && !has_webhook;
        for change in self.changes[start..].iter_mut().filter(|change| change.blocks()) {
            let alters_stored_objects = old.is_stored && change.rule.alters_data();
            if !old.is_served && !alters_stored_objects {
                change.severity = Severity::Compatible;
                change.message += ", but this version was not served";
            } else if holds_every_version && change.rule.alters_data() {
                // The users of every version lose data here, so it is an alpha matter only if all are alpha.
                change.is_alpha = self.is_alpha;
            }
        }
    }

    /// Without a webhook, the storage version's schema prunes and defaults the resources of every version.
    fn storage(&mut self, old: &VersionView, new: &VersionView) {
        for ruling in walk::compare(old.root, new.root, self.knows) {
            // A default that both have was applied by the version that the client wrote to.
            if ruling.rule.alters_data() && ruling.rule != Rule::DefaultChanged {
                let message = format!("the new storage version differs from the old: {}", ruling.message);
                self.report(Some(new.name), Ruling { rule: Rule::StorageAltersData, message, ..ruling });
            }
        }
    }

    /// Changes that are each harmless can add up to a CRD that the server does not take.
    fn refusals(&mut self, old: &Crd, new: &Crd) {
        let mut faults = server::check_crd(new, Default::default());
        faults.retain(|fault| fault.outcome == Outcome::Refused);
        if faults.is_empty() {
            return;
        }
        let had = server::check_crd(old, Default::default());
        for fault in faults.into_iter().filter(|fault| !fault.is_among(&had)) {
            let path = fault.version.as_ref().and_then(|_| SchemaPath::parse(&fault.path));
            let reason = fault.reason.replace('`', "'");
            let ruling = Ruling::new(Rule::CrdRefused, format!("the server refuses the new CRD: {}", quote(reason)));
            self.report(fault.version.as_deref(), ruling.with_path(path).at(fault.diagnostic.span));
        }
    }

    fn name_upstream_types(&mut self, new: &Crd, recogniser: Option<Recogniser>) {
        for version in new.versions() {
            let Some(root) = version.schema else { continue };
            let is_in_schema = |change: &&mut Change| {
                change.version.as_deref() == Some(version.name) && change.path.is_some() && change.rule.is_of_a_schema()
            };
            let changes: Vec<&mut Change> = self.changes.iter_mut().filter(is_in_schema).collect();
            if changes.is_empty() {
                continue;
            }
            let mut root = Arc::clone(root);
            if let Some(recognise) = recogniser {
                recognise(&mut root);
            }
            for change in changes {
                change.upstream =
                    change.path.as_ref().and_then(|path| upstream::declaring_type(&root, path, change.rule));
            }
        }
    }

    /// Sorts, and joins the breaking changes that one waiver would name.
    fn finish(mut self) -> Vec<Change> {
        self.changes.sort_by(|a, b| (&a.version, &a.path, a.rule).cmp(&(&b.version, &b.path, b.rule)));
        let mut joined: Vec<Change> = Vec::with_capacity(self.changes.len());
        for change in self.changes {
            match joined.last_mut() {
                Some(last) if last.blocks() && change.blocks() && is_same_place_and_rule(last, &change) => {
                    last.message = format!("{}; {}", last.message, change.message);
                    last.values.join(&change.values);
                    if last.cause != change.cause {
                        last.cause = last.rule;
                    }
                }
                _ => joined.push(change),
            }
        }
        joined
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
