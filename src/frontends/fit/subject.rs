//! One CRD to fit: what it really weighs after some cuts, and whether they harm anyone.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde_json::Value;

use super::cut::{self, Cut};
use crate::changes::diff::{self};
use crate::changes::model::Severity;
use crate::crd::schema::{Schema, SchemaPath};
use crate::crd::{Crd, KubernetesChoice};
use crate::files::manifest::Manifest;
use crate::overrides::{Engine, Overrides};
use crate::server::Endpoint;
use crate::server::size::{Budget, Size};
use crate::text::diagnostic::Diagnostics;
use crate::text::source::Source;
use crate::text::yaml::Node;

pub struct Subject<'a> {
    /// As the overrides know it.
    pub name: String,
    /// Before any cut, as the methods of these names give them.
    pub bytes: u64,
    pub excess: u64,
    /// The rules for one name reach all the CRDs of that name. The largest comes first.
    forms: Vec<Form>,
    budget: &'a Budget,
    kubernetes: KubernetesChoice,
    samples: Vec<Sample>,
}

/// A CRD whose types have their names.
pub struct Form {
    pub crd: Crd,
    /// What it gains on its way to a cluster, from labels, patches or keywords that its file spells out.
    pub extra_bytes: u64,
}

/// A resource of the CRD's kind.
struct Sample {
    version: String,
    resource: Value,
}

impl<'a> Subject<'a> {
    /// One for each name. `samples` may hold resources of any kind.
    pub fn all(
        forms: Vec<Form>,
        samples: &[Manifest],
        budget: &'a Budget,
        kubernetes: KubernetesChoice,
    ) -> Vec<Subject<'a>> {
        let mut by_kind: BTreeMap<[&str; 2], Vec<(&str, &Node)>> = BTreeMap::new();
        for node in samples.iter().flat_map(Manifest::resources) {
            let text = |key| node.get(key).and_then(Node::as_str).unwrap_or_default();
            let (group, version) = text("apiVersion").split_once('/').unwrap_or_default();
            by_kind.entry([group, text("kind")]).or_default().push((version, node));
        }
        let mut by_name: BTreeMap<String, Vec<Form>> = BTreeMap::new();
        for form in forms {
            by_name.entry(form.crd.name_in_source().to_owned()).or_default().push(form);
        }

        let mut subjects = Vec::new();
        for (name, mut forms) in by_name {
            if forms.len() > 1 {
                forms.sort_by_cached_key(|form| std::cmp::Reverse(form.size(&form.crd, budget).weight.bytes));
            }
            let nodes = by_kind.get(&[forms[0].crd.group(), forms[0].crd.kind()]).into_iter().flatten();
            let samples = nodes
                .map(|(version, node)| Sample { version: (*version).to_owned(), resource: node.to_value() })
                .collect();
            subjects.push(Subject { name, bytes: 0, excess: 0, forms, budget, kubernetes, samples });
        }
        subjects.par_iter_mut().for_each(|subject| {
            let sizes: Vec<Size> = subject.sizes(&subject.crds()).collect();
            subject.bytes = sizes[0].weight.bytes;
            subject.excess = sizes.iter().map(Size::excess).max().unwrap_or(0);
        });
        subjects
    }

    /// One for each form. The methods below take such a list.
    pub fn crds(&self) -> Vec<Crd> {
        self.forms.iter().map(|form| form.crd.clone()).collect()
    }

    pub fn with(&self, cuts: &[Cut]) -> Vec<Crd> {
        self.applied_to(&self.crds(), cuts)
    }

    /// It goes through the rules' text, so that what is measured is what the user gets.
    pub fn applied_to(&self, crds: &[Crd], cuts: &[Cut]) -> Vec<Crd> {
        let text = cut::rules_for(&self.name, cuts);
        let overrides = Overrides::parse(&Source::new("the rules of --fit", text), &mut Diagnostics::default());
        let mut engine = Engine::new(&overrides);
        let mut crds = crds.to_vec();
        for crd in &mut crds {
            engine.apply(crd);
        }
        crds
    }

    /// The bytes that must still go from the form that is furthest over a limit.
    pub fn excess(&self, crds: &[Crd]) -> u64 {
        self.sizes(crds).map(|size| size.excess()).max().unwrap_or(0)
    }

    /// The bytes of JSON that it may have, under the tightest limit.
    pub fn room(&self) -> u64 {
        self.bytes.saturating_sub(self.excess)
    }

    /// Of the largest form.
    pub fn bytes(&self, crds: &[Crd]) -> u64 {
        self.sizes(crds).map(|size| size.weight.bytes).max().unwrap_or(0)
    }

    fn sizes(&self, crds: &[Crd]) -> impl Iterator<Item = Size> {
        self.forms.iter().zip(crds).map(|(form, crd)| form.size(crd, self.budget))
    }

    /// Whether `diff` finds no break, the server takes the result, and each sample is stored just as it was.
    pub fn is_harmless(&self, before: &[Crd], after: &[Crd]) -> bool {
        before.iter().zip(after).all(|(old, new)| {
            let changes = diff::compare_manifests(old, new, self.kubernetes);
            changes.iter().all(|change| change.severity >= Severity::Compatible) && self.stores_samples_alike(old, new)
        })
    }

    fn stores_samples_alike(&self, old: &Crd, new: &Crd) -> bool {
        let server = self.kubernetes.servers()[0];
        old.versions().all(|version| {
            let [mut old, mut new] = [old, new].map(|crd| Endpoint::new(crd, version.name, server));
            self.samples.iter().filter(|sample| sample.version == version.name).all(|sample| {
                let (before, after) = (old.create(sample.resource.clone()), new.create(sample.resource.clone()));
                // A sample that was refused or pruned never worked.
                before.faults.iter().next().is_some() || (!after.faults.refuses() && after.object == before.object)
            })
        })
    }

    /// The paths at which some sample has a value.
    pub fn paths_in_samples(&self) -> BTreeSet<SchemaPath> {
        let mut paths = BTreeSet::new();
        for sample in &self.samples {
            for root in self.forms[0].crd.schemas() {
                add_paths(&sample.resource, root, &mut SchemaPath::default(), &mut paths);
            }
        }
        paths
    }

    /// Whether a rule for this type, or for `PACKAGE.*`, would reach the CRD.
    pub fn uses(&self, wanted: &str) -> bool {
        self.forms.iter().flat_map(|form| form.crd.schemas()).any(|root| has_type(root, wanted))
    }
}

impl Form {
    /// `crd` is its own after some cuts.
    pub(super) fn size(&self, crd: &Crd, budget: &Budget) -> Size {
        Size::of(crd, None, budget).with_more(self.extra_bytes)
    }
}

fn add_paths(value: &Value, schema: &Schema, path: &mut SchemaPath, paths: &mut BTreeSet<SchemaPath>) {
    paths.insert(path.clone());
    for (name, child) in schema.children() {
        let inner: Vec<&Value> = match (name, value) {
            (Some(name), _) => Vec::from_iter(value.get(name.as_str())),
            (None, Value::Array(items)) => items.iter().collect(),
            (None, Value::Object(entries)) => entries.values().collect(),
            (None, _) => Vec::new(),
        };
        path.push(name);
        for value in inner {
            add_paths(value, child, path, paths);
        }
        path.pop();
    }
}

fn has_type(schema: &Schema, wanted: &str) -> bool {
    let is_it =
        schema.origin.named.as_ref().is_some_and(|named| named.parts().iter().any(|part| part.is_named_by(wanted)));
    is_it || schema.children().any(|(_, child)| has_type(child, wanted))
}
