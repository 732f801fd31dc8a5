//! Arranges changes for people: the same change in many paths, versions or CRDs is told once.

use std::collections::{BTreeMap, BTreeSet};

use super::fold::fold;
use crate::changes::diff::change::{Change, Excuse};
use crate::changes::diff::rule::{Rule, Severity};
use crate::crd::schema::SchemaPath;
use crate::text::data::Text;

/// A Kubernetes upgrade makes hundreds of changes that have no effect; this many lines of each kind are listed.
const IDLE_LINES: usize = 4;
/// From this many changes on, the start that their paths share is said once.
const MANY: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Breaking,
    Excused,
    Compatible,
    Cosmetic,
}

/// The changes that some CRDs and versions have in common.
pub struct Section<'a> {
    pub places: Vec<Place<'a>>,
    pub groups: Vec<Group<'a>>,
}

pub struct Place<'a> {
    pub crd: &'a str,
    pub versions: Vec<&'a str>,
    /// What the section's paths are relative to here.
    pub below: Option<String>,
}

/// One rule and message.
pub struct Group<'a> {
    pub example: &'a Change,
    pub paths: Vec<String>,
    /// The lines left out of `paths`.
    pub omitted: usize,
}

type Steps<'a> = &'a [Option<Text>];
type What<'a> = (Rule, &'a str, Option<&'a Excuse>);
/// What happened, and at which path.
type Item<'a> = (What<'a>, Option<Steps<'a>>);
/// A CRD, the path that items are relative to, and a version.
type Owner<'a> = (&'a str, Steps<'a>, Option<&'a str>);

impl Tier {
    fn of(change: &Change) -> Tier {
        match change.severity {
            Severity::Breaking if change.blocks() => Tier::Breaking,
            Severity::Breaking => Tier::Excused,
            Severity::Compatible => Tier::Compatible,
            Severity::Cosmetic => Tier::Cosmetic,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Tier::Breaking => "Breaking",
            Tier::Excused => "Breaking, but allowed",
            Tier::Compatible => "Compatible",
            Tier::Cosmetic => "Cosmetic",
        }
    }
}

/// "3 breaking, 1 compatible", or "no changes".
pub fn tally(changes: &[Change]) -> String {
    let counts = by_tier(changes)
        .into_iter()
        .map(|(tier, changes)| format!("{} {}", changes.len(), tier.title().to_lowercase().replace(',', "")));
    if changes.is_empty() { "no changes".to_owned() } else { counts.collect::<Vec<_>>().join(", ") }
}

fn by_tier(changes: &[Change]) -> BTreeMap<Tier, Vec<&Change>> {
    let mut tiers = BTreeMap::<Tier, Vec<&Change>>::new();
    changes.iter().for_each(|change| tiers.entry(Tier::of(change)).or_default().push(change));
    tiers
}

pub fn summarise(changes: &[Change]) -> Vec<(Tier, Vec<Section<'_>>)> {
    by_tier(changes).into_iter().map(|(tier, changes)| (tier, sections(&changes))).collect()
}

/// Items, each with one of the changes that it stands for, by who has them.
type Shared<'a> = BTreeMap<BTreeSet<Owner<'a>>, Vec<(Item<'a>, &'a Change)>>;

fn sections<'a>(changes: &[&'a Change]) -> Vec<Section<'a>> {
    let at_same_paths = share(changes.iter().map(|change| {
        let what = (change.rule, change.message.as_str(), change.excuse.as_ref());
        let owner = (change.crd.as_str(), &[][..], change.version.as_deref());
        ((what, change.path.as_ref().map(|path| &path.0[..])), owner, *change)
    }));
    // One type may stand at different paths in different CRDs, so try again from where the changes cluster.
    let mut relative = Vec::new();
    for (owners, items) in &at_same_paths {
        let hub = hub(items.iter().filter_map(|((_, path), _)| *path).collect(), 90);
        for ((what, path), change) in items {
            let below = path.filter(|path| path.len() > hub.len() && path.starts_with(hub)).map_or(&[][..], |_| hub);
            let item = (*what, path.map(|path| &path[below.len()..]));
            relative.extend(owners.iter().map(|(crd, _, version)| (item, (*crd, below, *version), *change)));
        }
    }
    let mut sections = Shared::new();
    for (owners, items) in share(relative.into_iter()) {
        if owners.iter().map(|owner| owner.1).collect::<BTreeSet<_>>().len() > 1 {
            sections.insert(owners, items);
            continue;
        }
        // Nothing was gained: these go back to their whole paths.
        let whole = items.into_iter().map(|((what, _), it)| ((what, it.path.as_ref().map(|path| &path.0[..])), it));
        let owners = owners.into_iter().map(|(crd, _, version)| (crd, &[][..], version));
        sections.entry(owners.collect()).or_default().extend(whole);
    }
    sections.into_iter().map(|(owners, items)| section(owners, items)).collect()
}

fn section<'a>(mut owners: BTreeSet<Owner<'a>>, mut items: Vec<(Item<'a>, &'a Change)>) -> Section<'a> {
    if items.len() >= MANY && owners.iter().all(|owner| owner.1.is_empty()) {
        let start = hub(items.iter().map(|((_, path), _)| path.unwrap_or_default()).collect(), 100);
        if start.len() > 1 {
            items.iter_mut().for_each(|((_, path), _)| *path = path.map(|path| &path[start.len()..]));
            owners = owners.into_iter().map(|(crd, _, version)| (crd, start, version)).collect();
        }
    }
    Section { places: places(&owners), groups: groups(items) }
}

fn share<'a>(entries: impl Iterator<Item = (Item<'a>, Owner<'a>, &'a Change)>) -> Shared<'a> {
    let mut owners_of = BTreeMap::<Item, (BTreeSet<Owner>, &Change)>::new();
    for (item, owner, change) in entries {
        owners_of.entry(item).or_insert((BTreeSet::new(), change)).0.insert(owner);
    }
    let mut shared = Shared::new();
    owners_of.into_iter().for_each(|(item, (owners, change))| shared.entry(owners).or_default().push((item, change)));
    shared
}

/// The deepest object that has at least this percentage of the paths below it.
fn hub(mut paths: Vec<Steps<'_>>, percent: usize) -> Steps<'_> {
    paths.sort();
    let Some(middle) = paths.get(paths.len() / 2) else { return &[] };
    let is_hub = |length: &usize| {
        let below = paths.iter().filter(|path| path.len() > *length && path.starts_with(&middle[..*length]));
        middle[*length].is_some() && below.count() * 100 >= paths.len() * percent
    };
    &middle[..(0..middle.len()).rfind(is_hub).unwrap_or(0)]
}

fn places<'a>(owners: &BTreeSet<Owner<'a>>) -> Vec<Place<'a>> {
    let owners: Vec<&Owner> = owners.iter().collect();
    let is_relative = owners.iter().any(|owner| !owner.1.is_empty());
    let place = |same: &[&Owner<'a>]| Place {
        crd: same[0].0,
        versions: same.iter().filter_map(|owner| owner.2).collect(),
        below: is_relative.then(|| SchemaPath(same[0].1.to_vec()).to_string()),
    };
    owners.chunk_by(|left, right| (left.0, left.1) == (right.0, right.1)).map(place).collect()
}

fn groups<'a>(mut items: Vec<(Item<'a>, &'a Change)>) -> Vec<Group<'a>> {
    items.sort_by_key(|(item, _)| *item);
    let group = |same: &[(Item<'a>, &'a Change)]| {
        let example = same[0].1;
        let mut paths = fold(same.iter().filter_map(|((_, path), _)| *path));
        let is_long = matches!(example.rule, Rule::DescriptionChanged | Rule::ConstraintRestated)
            && !example.blocks()
            && paths.len() > IDLE_LINES + 1;
        let omitted = if is_long { paths.drain(IDLE_LINES..).count() } else { 0 };
        Group { example, paths, omitted }
    };
    items.chunk_by(|left, right| left.0.0 == right.0.0).map(group).collect()
}

impl Place<'_> {
    /// "widgets.example.com v1, v2, below .spec", with users' text passed through `quote`.
    pub fn describe(&self, quote: impl Fn(&str) -> String) -> String {
        let versions: Vec<String> = self.versions.iter().map(|version| quote(version)).collect();
        let below = self.below.as_ref().map(|below| format!(", below {}", quote(below))).unwrap_or_default();
        format!("{} {}", quote(self.crd), versions.join(", ")).trim_end().to_owned() + &below
    }
}

impl Group<'_> {
    /// The message, with the excuse if there is one. Users' text stands between backticks.
    pub fn message(&self) -> String {
        let message = &self.example.message;
        match &self.example.excuse {
            Some(excuse) => format!("{message} ({})", excuse.remark()),
            None => message.clone(),
        }
    }
}
