//! What a CRD's versions do to one another's resources when no webhook converts between them.
//!
//! The server then changes only `apiVersion`. Every resource is pruned and defaulted by the storage version's schema,
//! and pruned again by that of the version in which a client reads it.

use super::view::{VersionView, Versions};
use super::walk::{self, Setting};
use crate::changes::model::rule::Rule;
use crate::changes::model::ruling::Ruling;
use crate::changes::model::wording::quote;
use crate::changes::prover;
use crate::crd::schema::SchemaPath;

const CURE: &str = "a conversion webhook could prevent this";

pub struct Unconverted<'v, 'a> {
    pub before: &'v Versions<'a>,
    pub after: &'v Versions<'a>,
    pub setting: Setting<'v>,
}

impl<'a> Unconverted<'_, 'a> {
    /// Each ruling with the name of the version that it is about.
    pub fn rulings(&self) -> Vec<(&'a str, Ruling)> {
        let mut rulings = Vec::new();
        let (Some(from), Some(to)) = (self.before.storage(), self.after.storage()) else { return rulings };
        if from.name != to.name {
            rulings.extend(self.storage_move(from, to).into_iter().map(|ruling| (to.name, ruling)));
        }
        for version in self.after.iter().filter(|version| version.is_served && !version.is_storage) {
            if !self.was_served(version) {
                rulings.extend(self.losses(from, to, version).into_iter().map(|ruling| (version.name, ruling)));
            }
        }
        if let Some((before, after)) = preferred_in_turn(self.before, self.after) {
            rulings.extend(self.preferred_move(before, after).into_iter().map(|ruling| (after.name, ruling)));
        }
        rulings
    }

    /// kubectl now reads and writes through `to` what it stored through `from`.
    fn preferred_move(&self, from: &VersionView, to: &VersionView) -> Vec<Ruling> {
        let mut rulings = Vec::new();
        for ruling in walk::compare(from.root, to.root, self.setting) {
            let rule = match ruling.rule {
                Rule::RequiredAdded | Rule::TypeChanged if !prunes(&ruling) => Rule::VersionRefusesStored,
                // What is pruned has been reported, and so has a default of the storage version.
                _ if prunes(&ruling) || (to.is_storage && ruling.rule.alters_data()) => continue,
                rule if rule.breaks() => Rule::VersionsDisagree,
                _ => continue,
            };
            let message = format!(
                "kubectl now uses this version, which differs from {}: {}; {CURE}",
                quote(from.name),
                ruling.message
            );
            rulings.push(ruling.standing_for(rule, message));
        }
        rulings
    }

    /// What the other versions do with a field that one has gained.
    pub fn new_field(&self, version: &str, path: &SchemaPath) -> Option<Ruling> {
        let field = self.after.get(version).filter(|version| version.is_served)?.root.descend(&path.0)?;
        let (_, to_parent) = path.0.split_last()?;
        let mut others: Vec<&VersionView> =
            self.after.iter().filter(|it| it.name != version && (it.is_served || it.is_storage)).collect();
        others.sort_by_key(|other| !other.is_storage);

        for other in &others {
            let Some(stored) = self.before.get(other.name).and_then(|had| had.root.descend(&path.0)) else { continue };
            if stored.is_declared && !prover::admits_type_of(field.schema, stored.schema) {
                let message = format!(
                    "new field has another type in {}, so a stored value may not fit it; {CURE}",
                    quote(other.name)
                );
                return Some(Ruling::new(Rule::VersionRefusesStored, message));
            }
        }
        // A version that lacks the object around the field lost that before.
        let lacking =
            others.iter().find(|it| it.root.descend(to_parent).is_some() && it.root.descend(&path.0).is_none())?;
        let fate = if lacking.is_storage {
            format!("new field is never stored, since the storage version {} prunes it", quote(lacking.name))
        } else {
            format!("new field is lost when a client of {} writes the resource back", quote(lacking.name))
        };
        Some(Ruling::new(Rule::FieldInSomeVersions, format!("{fate}; {CURE}")))
    }

    fn was_served(&self, version: &VersionView) -> bool {
        self.before.get(version.name).is_some_and(|had| had.is_served)
    }

    fn storage_move(&self, from: &VersionView, to: &VersionView) -> Vec<Ruling> {
        let mut rulings = Vec::new();
        for ruling in walk::compare(from.root, to.root, self.setting) {
            let matters = match ruling.rule {
                Rule::DefaultChanged | Rule::FieldAddedWithDefault => self.shows_stored_default(&ruling.lead().path),
                rule => rule.alters_data() || rule == Rule::EmbeddedResourceAdded,
            };
            if matters {
                let message = format!("the new storage version differs from the old: {}; {CURE}", ruling.message);
                rulings.push(ruling.standing_for(Rule::StorageAltersData, message));
            }
        }
        rulings
    }

    /// Whether the clients of some version see the storage version's default. They do not if their version drops
    /// the field, or has a default of its own, which it applied when they wrote.
    fn shows_stored_default(&self, path: &SchemaPath) -> bool {
        let has_no_default = |version: &VersionView| {
            let old = self.before.get(version.name).filter(|had| had.is_served);
            let mut nodes = [old, Some(version)].into_iter().map(|view| view?.root.descend(&path.0));
            // A status that is a subresource is dropped from a new resource, default and all.
            let is_dropped = version.has_status_subresource() && path.starts_with_field("status");
            version.is_served && nodes.all(|node| node.is_some_and(|node| is_dropped || node.schema.default.is_none()))
        };
        self.after.iter().any(has_no_default)
    }

    /// What a client of a newly served version drops from a stored resource when it writes that back.
    fn losses(&self, from: &VersionView, to: &VersionView, version: &VersionView) -> Vec<Ruling> {
        let pruned = |storage: &VersionView| {
            let mut rulings = walk::compare(storage.root, version.root, self.setting);
            rulings.retain(prunes);
            rulings
        };
        // What the storage version itself no longer keeps is reported there.
        let still_stored: Vec<SchemaPath> = pruned(to).iter().map(|ruling| ruling.lead().path).collect();
        let mut rulings = Vec::new();
        for ruling in pruned(from) {
            let path = ruling.lead().path;
            if still_stored.iter().any(|other| other.0.starts_with(&path.0) || path.0.starts_with(&other.0)) {
                let message = format!(
                    "this version does not keep all that {} stores here, so every write through it loses data; {CURE}",
                    quote(to.name)
                );
                rulings.push(ruling.standing_for(Rule::VersionLosesData, message));
            }
        }
        rulings
    }
}

/// The version that kubectl used and the one that it uses now, both as they are now. `None` if the first is still the one,
/// or is no longer served, which is a break of its own.
pub fn preferred_in_turn<'v, 'a>(
    before: &Versions,
    after: &'v Versions<'a>,
) -> Option<(&'v VersionView<'a>, &'v VersionView<'a>)> {
    let (earlier, later) = (after.get(before.preferred()?.name)?, after.preferred()?);
    (earlier.is_served && earlier.name != later.name).then_some((earlier, later))
}

fn prunes(ruling: &Ruling) -> bool {
    match ruling.lead().rule {
        // A string or a number has no parts to prune, whatever type it meets.
        Rule::TypeChanged if ruling.rule == Rule::TypeChanged => {
            ruling.values.old["type"] == "object" || ruling.values.old["type"] == "array" || ruling.values.old.is_null()
        }
        rule => rule.loses_data() || rule == Rule::EmbeddedResourceAdded,
    }
}
