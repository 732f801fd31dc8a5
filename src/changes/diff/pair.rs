//! Pairs CRDs by name and their versions by name.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde_json::Value;

use super::change::{Change, quote};
use super::judge::{self, Verdict};
use super::node::Node;
use super::rule::{Rule, Severity};
use super::side::{Knows, Side};
use super::walk::{self, Finding};
use crate::crd::Crd;
use crate::crd::canonical;
use crate::crd::schema::SchemaPath;
use crate::server::{self, Fault, Outcome};

/// Every change, the breaking ones first.
pub fn compare(old: Side, new: Side) -> Vec<Change> {
    let knows = old.shared_with(new);
    // A snapshot is not a whole CRD, and generated CRDs have been validated already.
    let validates = new.knows.prose && !new.knows.hidden;
    let compare_one = |(name, old, new): (&str, Option<&Crd>, Option<&Crd>)| {
        let (old, new) = (old.map(|crd| View::of(crd, knows)), new.map(|crd| View::of(crd, knows)));
        let is_alpha = old.iter().flat_map(|old| old.crd.versions()).all(|version| is_alpha(version.name));
        let mut pairing = Pairing { name, knows, is_alpha, changes: Vec::new() };
        match (&old, &new) {
            (Some(old), Some(new)) => {
                pairing.crd(old, new);
                if validates && !pairing.changes.is_empty() && !pairing.changes.iter().any(Change::blocks) {
                    pairing.refusals(old.crd, new.crd);
                }
            }
            (_, Some(new)) => pairing.report(None, new.finding("", (Rule::CrdAdded, "CRD added".to_owned()))),
            _ => {
                let message = "CRD removed".to_owned();
                pairing.report(None, Finding { rule: Rule::CrdRemoved, message, path: None, span: None });
            }
        }
        pairing.finish()
    };
    let mut changes: Vec<Change> = old.paired_with(new).into_par_iter().flat_map_iter(compare_one).collect();
    changes.sort_by_key(|change| change.severity);
    changes
}

/// A CRD and its canonical document.
struct View<'a> {
    crd: &'a Crd,
    document: Value,
}

struct Version<'a> {
    index: usize,
    entry: &'a Value,
    root: Node<'a>,
    /// Objects may be stored in it: it is the storage version, or the server says that it once was.
    is_stored: bool,
}

impl<'a> View<'a> {
    fn of(crd: &'a Crd, knows: Knows) -> View<'a> {
        View { crd, document: if knows.prose { canonical::document(crd) } else { canonical::outline(crd) } }
    }

    fn versions(&self) -> BTreeMap<&str, Version<'_>> {
        let mut versions = BTreeMap::new();
        for (index, version) in self.crd.versions().enumerate() {
            let entry = &self.document["spec"]["versions"][index];
            let is_stored = version.is_storage() || self.crd.lists_as_stored(version.name);
            let root = Node::root(version.schema.map(|schema| &**schema));
            versions.entry(version.name).or_insert(Version { index, entry, root, is_stored });
        }
        versions
    }

    fn finding(&self, pointer: &str, (rule, message): Verdict) -> Finding {
        Finding { rule, message, path: None, span: self.crd.span(pointer) }
    }
}

struct Pairing<'a> {
    name: &'a str,
    knows: Knows,
    /// All the old versions are alpha.
    is_alpha: bool,
    changes: Vec<Change>,
}

impl Pairing<'_> {
    fn report(&mut self, version: Option<&str>, Finding { rule, message, path, span }: Finding) {
        let is_alpha = self.is_alpha
            || (version.is_some_and(is_alpha) && !matches!(rule, Rule::StorageAltersData | Rule::CrdRefused));
        let (crd, version, severity) = (self.name.into(), version.map(Into::into), rule.severity());
        self.changes.push(Change { crd, version, path, rule, severity, message, span, is_alpha, excuse: None });
    }

    fn crd(&mut self, old: &View, new: &View) {
        for (pointer, verdict) in judge::document(&old.document, &new.document) {
            self.report(None, new.finding(pointer, verdict));
        }
        let (before, after) = (old.versions(), new.versions());
        let has_webhook = new.document["spec"]["conversion"]["strategy"] == "Webhook";
        for (name, version) in &before {
            let Some(now) = after.get(name) else {
                let verdict = judge::version_removed(version.entry, version.is_stored);
                self.report(Some(name), new.finding("/spec/versions", verdict));
                continue;
            };
            let start = self.changes.len();
            self.version(name, version, now, new);
            let holds_every_version = now.entry["storage"] == true && !has_webhook;
            for change in self.changes[start..].iter_mut().filter(|change| change.blocks()) {
                if version.entry["served"] != true && !(version.is_stored && change.rule.alters_data()) {
                    change.severity = Severity::Compatible;
                    change.message += ", but this version was not served";
                } else if holds_every_version && change.rule.alters_data() {
                    change.is_alpha = self.is_alpha;
                }
            }
        }
        for (name, version) in after.iter().filter(|(name, _)| !before.contains_key(*name)) {
            let verdict = (Rule::VersionAdded, "version added".to_owned());
            self.report(Some(name), new.finding(&format!("/spec/versions/{}", version.index), verdict));
        }
        let [from, to] = [&before, &after].map(|versions| versions.iter().find(|(_, it)| it.entry["storage"] == true));
        if let (Some((from, stored)), Some((to, storing))) = (from, to)
            && from != to
        {
            let verdict = (Rule::StorageMoved, format!("now the storage version, in place of {}", quote(from)));
            self.report(Some(to), new.finding(&format!("/spec/versions/{}/storage", storing.index), verdict));
            if !has_webhook {
                self.storage(to, stored.root, storing.root);
            }
        }
    }

    fn version(&mut self, name: &str, old: &Version, new: &Version, view: &View) {
        for (key, path, verdict) in judge::version(old.entry, new.entry, old.root) {
            let finding = view.finding(&format!("/spec/versions/{}/{key}", new.index), verdict);
            self.report(Some(name), Finding { path, ..finding });
        }
        walk::compare(old.root, new.root, self.knows).into_iter().for_each(|finding| self.report(Some(name), finding));
    }

    /// Without a webhook, the storage version's schema prunes and defaults the resources of every version.
    fn storage(&mut self, name: &str, old: Node, new: Node) {
        // A default that both have was applied by the version that the client wrote to.
        let matters = |finding: &Finding| finding.rule.alters_data() && finding.rule != Rule::DefaultChanged;
        for finding in walk::compare(old, new, self.knows).into_iter().filter(matters) {
            let message = format!("the new storage version differs from the old: {}", finding.message);
            self.report(Some(name), Finding { rule: Rule::StorageAltersData, message, ..finding });
        }
    }

    /// Changes that are each harmless can add up to a CRD that the server does not take.
    fn refusals(&mut self, old: &Crd, new: &Crd) {
        let mut faults = server::crd(new);
        faults.retain(|fault| fault.outcome == Outcome::Refused);
        if faults.is_empty() {
            return;
        }
        let had: BTreeSet<String> = server::crd(old).iter().map(Fault::identity).collect();
        for fault in faults.into_iter().filter(|fault| !had.contains(&fault.identity())) {
            let path = fault.version.as_ref().and_then(|_| SchemaPath::parse(&fault.path));
            let said = &fault.diagnostic.message;
            let reason = said.split_once(": ").map_or(said.as_str(), |(_, reason)| reason).replace('`', "'");
            let message = format!("the server refuses the new CRD: {}", quote(reason));
            let finding = Finding { rule: Rule::CrdRefused, message, path, span: fault.diagnostic.span };
            self.report(fault.version.as_deref(), finding);
        }
    }

    /// Sorts, and joins the breaking changes that one waiver would name.
    fn finish(mut self) -> Vec<Change> {
        self.changes.sort_by(|a, b| (&a.version, &a.path, a.rule).cmp(&(&b.version, &b.path, b.rule)));
        self.changes.dedup_by(|next, kept| {
            let joins = next.blocks()
                && kept.blocks()
                && (&next.version, &next.path, next.rule) == (&kept.version, &kept.path, kept.rule);
            if joins {
                kept.message.extend(["; ", &next.message]);
            }
            joins
        });
        self.changes
    }
}

/// Such as v1alpha1.
fn is_alpha(version: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let parts = version.strip_prefix('v').and_then(|rest| rest.split_once("alpha"));
    parts.is_some_and(|(major, minor)| is_number(major) && is_number(minor))
}
