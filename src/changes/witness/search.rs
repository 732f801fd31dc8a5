//! Follows the leads of a change until one gives a witness.

use serde_json::Value;

use super::candidate::{Candidate, candidates};
use super::route::{NodePair, Route};
use super::sample::{Pin, Sampler};
use super::trial::{Sought, Trial};
use crate::changes::model::change::Change;
use crate::changes::model::rule::Rule;
use crate::changes::model::ruling::Lead;
use crate::changes::model::witness::Witness;
use crate::crd::node::Node;
use crate::crd::schema::{Schema, SchemaPath, Step};
use crate::crd::{Crd, Kubernetes, Version};

/// How many values are tried for one lead.
const CANDIDATES: usize = 48;

/// The search in one pair of CRDs. What it learns of their schemas serves all their changes.
pub struct Search<'a> {
    old: &'a Crd,
    new: &'a Crd,
    /// One for each version that the old CRD serves, the storage version first.
    entrances: Vec<Entrance<'a>>,
    dead_ends: Vec<DeadEnd<'a>>,
}

/// A lead that gave no candidate. Such a search uses up all its work, and one type often stands in many places.
#[derive(PartialEq)]
struct DeadEnd<'a> {
    rule: Rule,
    operand: SchemaPath,
    old: &'a Schema,
    new: Option<&'a Schema>,
}

/// A version in which resources could be created.
struct Entrance<'a> {
    name: &'a str,
    root: Node<'a>,
    sampler: Sampler<'a>,
    trial: Trial<'a>,
}

impl<'a> Search<'a> {
    /// For a CRD that is gone, `new` is the old one again.
    pub fn new(old: &'a Crd, new: &'a Crd, server: Kubernetes) -> Search<'a> {
        let mut served: Vec<Version> = old.versions().filter(Version::is_served).collect();
        served.sort_by_key(|version| (!version.is_storage(), version.name));
        let entrance = |version: Version<'a>| {
            let trial = Trial::new(old, new, version.name, server);
            Entrance {
                name: version.name,
                root: root_of(&version),
                sampler: Sampler::new(trial.type_meta.clone(), server),
                trial,
            }
        };
        Search { old, new, entrances: served.into_iter().map(entrance).collect(), dead_ends: Vec::new() }
    }

    pub fn witness(&mut self, change: &Change) -> Option<Witness> {
        let changed = self.new.versions().find(|version| change.version.as_deref() == Some(version.name));
        // What the storage version prunes and defaults shows in every version.
        let is_storage = changed.as_ref().is_some_and(Version::is_storage) && !self.old.has_conversion_webhook();
        let shows_in_all = matches!(change.rule, Rule::CrdRemoved | Rule::StorageAltersData | Rule::VersionLosesData)
            || (is_storage && change.rule.alters_data());
        let mut entrances: Vec<&mut Entrance> = self.entrances.iter_mut().collect();
        let is_own = |entrance: &Entrance| change.version.as_deref() == Some(entrance.name);
        entrances.retain(|entrance| !entrance.trial.is_spent() && (shows_in_all || is_own(entrance)));
        entrances.sort_by_key(|entrance| !is_own(entrance));
        for entrance in entrances {
            let root = NodePair { old: entrance.root, new: changed.as_ref().map(root_of) };
            let is_still_served =
                self.new.versions().any(|version| version.name == entrance.name && version.is_served());
            let found = match change.rule {
                Rule::CrdRemoved | Rule::VersionRemoved | Rule::VersionUnserved => {
                    entrance.sampler.sample(root).and_then(|resource| entrance.trial.unserved(resource, change.rule))
                }
                _ if !is_still_served => None,
                Rule::SubresourceRemoved if change.values.old.get("status").is_some() => entrance.status_write(root),
                _ => change.leads.iter().find_map(|lead| entrance.follow(root, lead, change, &mut self.dead_ends)),
            };
            if found.is_some() {
                return found;
            }
        }
        None
    }
}

impl<'a> Entrance<'a> {
    fn follow(
        &mut self,
        root: NodePair<'a>,
        lead: &Lead,
        change: &Change,
        dead_ends: &mut Vec<DeadEnd<'a>>,
    ) -> Option<Witness> {
        let route = Route::new(root, &lead.path.0)?;
        let sought = Sought { rule: lead.rule, route: &route };
        let attempt = route.end.map(|end| DeadEnd {
            rule: lead.rule,
            operand: lead.operand.clone(),
            old: end.old.schema,
            new: end.new.map(|new| new.schema),
        });
        if attempt.as_ref().is_some_and(|attempt| dead_ends.contains(attempt)) {
            return None;
        }
        let own_type =
            if let [Step::Field(name)] = &lead.path.0[..] { self.trial.type_meta.get(name.as_str()) } else { None };
        let candidates = match own_type {
            Some(only) => vec![Candidate::of(only.clone())],
            None => candidates(&mut self.sampler, lead.rule, route.end, &lead.operand.0),
        };
        if candidates.is_empty() {
            dead_ends.extend(attempt);
        }
        candidates.into_iter().take(CANDIDATES).find_map(|Candidate { value, second }| {
            self.trial.pay_for(&route);
            let resource = self.sampler.surround(&route, value.as_ref())?;
            match second {
                Some(second) => self.with_second(resource, &second, sought),
                None if change.rule == Rule::VersionLosesData => {
                    self.trial.rewrite(resource, change.version.as_deref()?, sought)
                }
                None => self.trial.create(resource, sought),
            }
        })
    }

    /// A resource with a status, for the subresource that is gone.
    fn status_write(&mut self, root: NodePair<'a>) -> Option<Witness> {
        let route = Route::new(root, &[Step::Field("status".into())])?;
        let status = self.sampler.sample(route.end?)?;
        self.trial.unserved(self.sampler.surround(&route, Some(&status))?, Rule::SubresourceRemoved)
    }

    fn with_second(&mut self, resource: Value, value: &Value, sought: Sought<'_, 'a>) -> Option<Witness> {
        let mut second = resource.clone();
        self.sampler.set(&mut second, Pin { steps: &sought.route.steps, value: Some(value) })?;
        match sought.rule {
            Rule::MadeAtomic => self.trial.apply(resource, second, sought),
            _ => self.trial.update(resource, second, sought),
        }
    }
}

fn root_of<'a>(version: &Version<'a>) -> Node<'a> {
    Node::root(version.schema.map(|schema| &**schema))
}
