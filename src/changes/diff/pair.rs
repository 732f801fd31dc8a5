//! Pairs CRDs by name and their versions by name.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rayon::prelude::*;
use serde_json::{Value, json};

use super::side::{Namesakes, RecordedParts, Side};
use super::upstream::ChangedSchemas;
use super::versions::{Unconverted, preferred_in_turn};
use super::view::{CrdView, VersionView};
use super::walk::Setting;
use super::{judge, walk};
use crate::changes::model::change::Change;
use crate::changes::model::impact::Impact;
use crate::changes::model::rule::{Rule, Severity};
use crate::changes::model::ruling::Ruling;
use crate::changes::model::values::Values;
use crate::changes::model::wording::{quote, quote_all, quote_reason};
use crate::changes::witness::Search;
use crate::crd::node::Node;
use crate::crd::schema::SchemaPath;
use crate::crd::version::{Maturity, maturity};
use crate::crd::{Crd, Kubernetes, KubernetesChoice};
use crate::files::large::LazyCrd;
use crate::server::switch::Switch;
use crate::server::{self, KnownFaults, NameClash, Outcome, size};
use crate::text::diagnostic::grouped;

/// Every change, the breaking ones first.
pub fn compare(old: Side, new: Side) -> Vec<Change> {
    let pairs = old.paired_with(new).into_par_iter();
    let mut changes: Vec<Change> = pairs.flat_map_iter(|pair| compare_namesakes(&pair, old, new)).collect();
    changes.extend(new_name_clashes(old, new));
    changes.sort_by_key(|change| change.severity);
    changes
}

/// The changes from one CRD to another, each with the impact that its rule suggests and no witness.
pub fn compare_manifests(old: &Crd, new: &Crd, kubernetes: KubernetesChoice) -> Vec<Change> {
    let [old, new] = [old, new].map(|crd| [LazyCrd::from(crd.clone())]);
    compare(Side::manifests(&old), Side::manifests(&new).with_kubernetes(kubernetes).without_witnesses())
}

/// One change for each CRD that wants a name which another has, unless the two did so before.
fn new_name_clashes(old: Side, new: Side) -> Vec<Change> {
    let (before, after) = (old.by_name(), new.by_name());
    let key = |clash: &NameClash| {
        (BTreeSet::from([clash.crd.name(), clash.other.name()].map(str::to_owned)), clash.name.clone())
    };
    let known: BTreeSet<_> = server::name_clashes(before.values().map(|crd| crd.outline())).iter().map(key).collect();
    // A CRD that was there before keeps its names, so it comes first.
    let mut crds: Vec<&Crd> = after.values().map(|crd| crd.outline()).collect();
    crds.sort_by_key(|crd| {
        before
            .get(crd.name())
            .is_none_or(|had| had.outline().document()["spec"]["names"] != crd.document()["spec"]["names"])
    });
    let mut clashes = server::name_clashes(crds);
    clashes.retain(|clash| !known.contains(&key(clash)));

    let mut changes = Vec::new();
    for of_one in clashes.chunk_by(|left, right| left.crd.name() == right.crd.name()) {
        let names: Vec<&str> = of_one.iter().map(|clash| clash.name.as_str()).collect();
        let NameClash { crd, other, .. } = &of_one[0];
        let message = format!(
            "{} of this group has {} too, so the server gives it to only one",
            quote(other.name()),
            quote_all(&names)
        );
        let values = Values::of_key("names", &Value::Null, &names.into());
        let ruling = Ruling::new(Rule::NameClash, message).with_values(values).at(crd.span("/spec/names"));
        changes.push(Change::new(crd.name(), None, ruling, Some(Impact::RequestsFail)));
    }
    changes
}

fn compare_namesakes(pair: &Namesakes, old_side: Side, new_side: Side) -> Vec<Change> {
    let (old, new) = (pair.old.map(LazyCrd::whole), pair.new.map(LazyCrd::whole));
    let (old, new) = (old.as_deref(), new.as_deref());
    // From the first server that checks the width of a number, later ones take the same plain values.
    let mut servers = new_side.kubernetes.servers();
    servers.dedup_by(|_, earlier| earlier.has(Switch::FormatsByType));
    let mut pairing = Pairing {
        name: pair.name,
        recorded: old_side.shared_with(new_side),
        servers: &servers,
        is_alpha: old.or(new).iter().flat_map(|crd| crd.versions()).all(|version| is_alpha(version.name)),
        gains_webhook: new_side.gains_webhook(pair.name),
        wants_witnesses: new_side.wants_witnesses,
        changes: Vec::new(),
    };
    match (old, new) {
        (Some(old), Some(new)) => {
            pairing.crd(&CrdView::of(old, pairing.recorded), &CrdView::of(new, pairing.recorded));
            if !pairing.changes.is_empty() {
                pairing.growth(Some(old), new);
                pairing.examine_changes(old, new, new_side);
            }
        }
        (None, Some(new)) => {
            pairing.report(None, Ruling::new(Rule::CrdAdded, "CRD added").at(new.span("")));
            pairing.growth(None, new);
            if new_side.needs_validation() {
                pairing.refusals(None, new, new_side.kubernetes);
                pairing.join_changes();
            }
        }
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
    recorded: RecordedParts,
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
            recorded: self.recorded,
            servers: self.servers,
            has_status_subresource: false,
            scale_paths: &[],
            writers: &[],
            peers: &[],
            identity: None,
        }
    }

    fn report(&mut self, version: Option<&str>, ruling: Ruling) {
        self.changes.push(self.change(version, ruling));
    }

    fn change(&self, version: Option<&str>, ruling: Ruling) -> Change {
        let hurts_other_versions = ruling.rule.needs_webhook() || ruling.rule == Rule::CrdRefused;
        let is_alpha = self.is_alpha || (version.is_some_and(is_alpha) && !hurts_other_versions);
        let impact = ruling.impact(self.servers[0]);
        Change { is_alpha, ..Change::new(self.name, version, ruling, impact) }
    }

    /// Only the sides that have descriptions have a size.
    fn growth(&mut self, old: Option<&Crd>, new: &Crd) {
        if !self.recorded.prose {
            return;
        }
        let Some(bytes) = size::beyond_client_side_apply(new) else { return };
        if old.and_then(size::beyond_client_side_apply).is_none() {
            let message = format!(
                "too large for client-side kubectl apply by {} bytes; install it with --server-side",
                grouped(bytes)
            );
            self.report(None, Ruling::new(Rule::ApplyLimitCrossed, message).at(new.span("")));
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
            Some(now) => {
                let api_version = format!("{}/{}", old.crd.group(), version.name);
                let is_peer = |other: &&VersionView| {
                    !has_webhook && other.name != version.name && (other.is_served || other.is_stored)
                };
                let peers: Vec<Node> = before.iter().filter(is_peer).map(|other| other.root).collect();
                let setting = Setting {
                    has_status_subresource: now.has_status_subresource(),
                    scale_paths: &now.scale_paths(),
                    writers: if now.is_storage && !has_webhook { &writers } else { &[] },
                    peers: &peers,
                    identity: Some([&api_version, old.crd.kind()]),
                    ..self.setting()
                };
                self.version(version, now, setting)
            }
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
            if before.get(to.name).is_none() {
                let message = "stored in this new version at once, so the server refuses a rollback to the old CRD";
                self.report(Some(to.name), Ruling::new(Rule::RollbackBlocked, message).at(to.span_of("storage")));
            }
        }
        if let Some((earlier, later)) = preferred_in_turn(&before, &after) {
            for ruling in judge::preferred_version(earlier, later) {
                self.report(Some(later.name), ruling);
            }
        }
        if !has_webhook {
            let setting = Setting { writers: &writers, ..self.setting() };
            let unconverted = Unconverted { before: &before, after: &after, setting };
            let of_new_field = |change: &Change| {
                let (version, path) = change.version.as_deref().zip(change.path.as_ref())?;
                let ruling = unconverted.new_field(version, path)?.with_path(path.clone()).at(change.span.clone());
                Some(self.change(Some(version), ruling))
            };
            let new_fields = self
                .changes
                .iter()
                .filter(|change| matches!(change.rule, Rule::FieldAdded | Rule::FieldAddedWithDefault));
            let across: Vec<Change> = new_fields.filter_map(of_new_field).collect();
            self.changes.extend(across);
            for (version, ruling) in unconverted.rulings() {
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

    fn version(&self, old: &VersionView, new: &VersionView, setting: Setting) -> Vec<Change> {
        let rulings = judge::version(old, new).into_iter().chain(walk::compare(old.root, new.root, setting));
        let mut changes: Vec<Change> = rulings.map(|ruling| self.change(Some(old.name), ruling)).collect();
        for change in changes.iter_mut().filter(|change| change.needs_attention()) {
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
            } else if !setting.writers.is_empty() && change.rule.alters_data() {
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
                    self.refusals(Some(old), new, new_side.kubernetes);
                }
                self.join_changes();
                self.find_witnesses(old, new);
            },
        );
        schemas.attribute(&mut self.changes);
    }

    /// Changes that are each harmless can add up to a CRD that the server does not take.
    fn refusals(&mut self, old: Option<&Crd>, new: &Crd, kubernetes: KubernetesChoice) {
        let mut faults = server::check_crd(new, kubernetes);
        faults.retain(|fault| fault.outcome == Outcome::Refused);
        if faults.is_empty() {
            return;
        }
        let had = old.map(|old| KnownFaults::new(server::check_crd(old, kubernetes))).unwrap_or_default();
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
        if !self.wants_witnesses || !self.changes.iter().any(wants_witness) {
            return;
        }
        let old = self.as_installed(old);
        let new = self.as_installed(new);
        // The oldest server ratchets the least, and the newest checks the most formats.
        let mut ends = vec![self.servers[0], self.servers[self.servers.len() - 1]];
        ends.dedup();
        for server in ends {
            let mut search = Search::new(&old, &new, server);
            for change in self.changes.iter_mut().filter(|change| wants_witness(change) && change.witness.is_none()) {
                change.witness = search.witness(change).map(Box::new);
                change.impact = match (change.witness.as_ref().and_then(|witness| witness.impact), change.impact) {
                    // The witness was tried with no edit, and so says nothing of an edit to its neighbours.
                    (Some(Impact::NewObjectsRefused), Some(Impact::UpdatesRefused)) | (None, _) | (_, None) => {
                        change.impact
                    }
                    (shown, _) => shown,
                };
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

    /// Sorts, and joins the changes that one waiver would name.
    fn join_changes(&mut self) {
        self.changes.sort_by(|a, b| (&a.version, &a.path, a.rule).cmp(&(&b.version, &b.path, b.rule)));
        let mut joined: Vec<Change> = Vec::with_capacity(self.changes.len());
        for change in self.changes.drain(..) {
            match joined.last_mut() {
                Some(last)
                    if last.needs_attention() && change.needs_attention() && is_same_place_and_rule(last, &change) =>
                {
                    last.message.extend(["; ", &change.message]);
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

fn wants_witness(change: &Change) -> bool {
    change.blocks() || (change.needs_attention() && change.rule.is_caution_with_witness())
}

fn is_same_place_and_rule(first: &Change, second: &Change) -> bool {
    first.version == second.version && first.path == second.path && first.rule == second.rule
}

/// Such as v1alpha1.
fn is_alpha(version: &str) -> bool {
    maturity(version) == Maturity::Alpha
}
