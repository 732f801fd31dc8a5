//! Arranges changes for people: the same change in many paths, versions or CRDs is told once.

use std::collections::{BTreeMap, BTreeSet};

use super::fold::fold;
use crate::changes::model::change::{Change, Excuse};
use crate::changes::model::impact::Impact;
use crate::changes::model::rule::{Rule, Severity};
use crate::changes::model::witness::Witness;
use crate::crd::schema::{SchemaPath, Step};

/// A Kubernetes upgrade makes hundreds of changes that have no effect; this many lines of each kind are listed.
const IDLE_LINES: usize = 4;
/// From this many changes on, the start that their paths share is said once.
const MANY: usize = 8;
/// The percentage of some changes that must lie below an object for their paths to be tried relative to it.
const MOST: usize = 90;
const ALL: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Breaking,
    Excused,
    Caution,
    Compatible,
    Cosmetic,
}

/// Whether new fields are told one by one, each with its description.
#[derive(Clone, Copy, PartialEq)]
pub enum Descriptions {
    Hidden,
    Shown,
}

/// The changes under one heading.
pub struct Part<'a> {
    pub tier: Tier,
    /// Set for breaking changes.
    pub impact: Option<Impact>,
    pub sections: Vec<Section<'a>>,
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
    /// That of the first change that has one.
    pub witness: Option<&'a Witness>,
    pub description: Option<&'a str>,
    pub paths: Vec<String>,
    /// The lines left out of `paths`.
    pub omitted: usize,
}

type Steps<'a> = &'a [Step];

/// What happened. The changes of one group agree in all of this.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct What<'a> {
    rule: Rule,
    message: &'a str,
    excuse: Option<&'a Excuse>,
    is_upstream: bool,
    description: Option<&'a str>,
}

/// What happened, and at which path below its owner's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Item<'a> {
    what: What<'a>,
    path: Option<Steps<'a>>,
}

/// Whose an item is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Owner<'a> {
    crd: &'a str,
    below: Steps<'a>,
    version: Option<&'a str>,
}

/// An item, with one of the changes that it stands for.
#[derive(Clone, Copy)]
struct ItemOfChange<'a> {
    item: Item<'a>,
    change: &'a Change,
}

/// Entries by the set of owners that have them.
type Shared<'a> = BTreeMap<BTreeSet<Owner<'a>>, Vec<ItemOfChange<'a>>>;

impl<'a> ItemOfChange<'a> {
    /// With the change's whole path.
    fn of(change: &'a Change, descriptions: Descriptions) -> ItemOfChange<'a> {
        let what = What {
            rule: change.rule,
            message: &change.message,
            excuse: change.excuse.as_ref(),
            is_upstream: change.severity == Severity::Breaking && change.upstream.is_some(),
            description: if descriptions == Descriptions::Shown { change.description.as_deref() } else { None },
        };
        ItemOfChange { item: Item { what, path: change.path.as_ref().map(|path| &path.0[..]) }, change }
    }

    fn relative_to(mut self, start: Steps) -> ItemOfChange<'a> {
        self.item.path = self.item.path.map(|path| &path[start.len()..]);
        self
    }
}

impl Part<'_> {
    pub fn title(&self) -> String {
        match self.impact {
            Some(impact) => format!("{}: {}", self.tier.title(), impact.title()),
            None => self.tier.title().to_owned(),
        }
    }
}

impl Tier {
    fn of(change: &Change) -> Tier {
        match change.severity {
            Severity::Breaking if change.blocks() => Tier::Breaking,
            Severity::Breaking => Tier::Excused,
            Severity::Caution => Tier::Caution,
            Severity::Compatible => Tier::Compatible,
            Severity::Cosmetic => Tier::Cosmetic,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Tier::Breaking => "Breaking",
            Tier::Excused => "Breaking, but allowed",
            Tier::Caution => "Caution",
            Tier::Compatible => "Compatible",
            Tier::Cosmetic => "Cosmetic",
        }
    }
}

/// "3 breaking, 1 compatible", or "no changes".
pub fn tally<'a>(changes: impl IntoIterator<Item = &'a Change>) -> String {
    let mut counts = BTreeMap::<Tier, usize>::new();
    for change in changes {
        *counts.entry(Tier::of(change)).or_default() += 1;
    }
    let count = |(tier, count): (Tier, usize)| format!("{count} {}", tier.title().to_lowercase().replace(',', ""));
    let counts: Vec<String> = counts.into_iter().map(count).collect();
    if counts.is_empty() { "no changes".to_owned() } else { counts.join(", ") }
}

/// The worst comes first.
pub fn summarise<'a>(changes: impl IntoIterator<Item = &'a Change>, descriptions: Descriptions) -> Vec<Part<'a>> {
    let mut by_heading = BTreeMap::<(Tier, Option<Impact>), Vec<&Change>>::new();
    for change in changes {
        let impact = if change.severity == Severity::Breaking { change.impact } else { None };
        by_heading.entry((Tier::of(change), impact)).or_default().push(change);
    }
    let part =
        |((tier, impact), changes): (_, Vec<_>)| Part { tier, impact, sections: sections(&changes, descriptions) };
    let mut parts: Vec<Part> = by_heading.into_iter().map(part).collect();
    // A change that only a policy made breaking has no impact, and follows those that have one.
    parts.sort_by_key(|part| (part.tier, part.impact.is_none()));
    parts
}

fn sections<'a>(changes: &[&'a Change], descriptions: Descriptions) -> Vec<Section<'a>> {
    let owner_of = |change: &'a Change| Owner { crd: &change.crd, below: &[], version: change.version.as_deref() };
    let at_same_paths = share(changes.iter().map(|change| (ItemOfChange::of(change, descriptions), owner_of(change))));

    // One type may stand at different paths in different CRDs, so try again from where the changes cluster.
    let mut relative = Vec::new();
    for (owners, entries) in &at_same_paths {
        let hub = hub(entries.iter().filter_map(|entry| entry.item.path).collect(), MOST);
        for entry in entries {
            let is_below = entry.item.path.is_some_and(|path| path.len() > hub.len() && path.starts_with(hub));
            let below = if is_below { hub } else { &[] };
            relative.extend(owners.iter().map(|owner| (entry.relative_to(below), Owner { below, ..*owner })));
        }
    }
    let mut sections = Shared::new();
    for (owners, entries) in share(relative.into_iter()) {
        let starts: BTreeSet<Steps> = owners.iter().map(|owner| owner.below).collect();
        if starts.len() > 1 {
            sections.insert(owners, entries);
        } else {
            // Nothing was gained, so these go back to their whole paths.
            let owners = owners.into_iter().map(|owner| Owner { below: &[], ..owner }).collect();
            sections
                .entry(owners)
                .or_default()
                .extend(entries.into_iter().map(|entry| ItemOfChange::of(entry.change, descriptions)));
        }
    }
    sections.into_iter().map(|(owners, entries)| section(owners, entries)).collect()
}

fn section<'a>(mut owners: BTreeSet<Owner<'a>>, mut entries: Vec<ItemOfChange<'a>>) -> Section<'a> {
    if entries.len() >= MANY && owners.iter().all(|owner| owner.below.is_empty()) {
        let start = hub(entries.iter().map(|entry| entry.item.path.unwrap_or_default()).collect(), ALL);
        if start.len() > 1 {
            entries = entries.into_iter().map(|entry| entry.relative_to(start)).collect();
            owners = owners.into_iter().map(|owner| Owner { below: start, ..owner }).collect();
        }
    }
    entries.sort_by_key(|entry| entry.item);
    let groups = entries.chunk_by(|left, right| left.item.what == right.item.what).map(group).collect();
    Section { places: places(&owners), groups }
}

fn share<'a>(owned: impl Iterator<Item = (ItemOfChange<'a>, Owner<'a>)>) -> Shared<'a> {
    let mut owners_of = BTreeMap::<Item, (ItemOfChange, BTreeSet<Owner>)>::new();
    for (entry, owner) in owned {
        let (_, owners) = owners_of.entry(entry.item).or_insert((entry, BTreeSet::new()));
        owners.insert(owner);
    }
    let mut shared = Shared::new();
    for (entry, owners) in owners_of.into_values() {
        shared.entry(owners).or_default().push(entry);
    }
    shared
}

/// The deepest object that has at least this percentage of the paths below it.
fn hub(mut paths: Vec<Steps<'_>>, percent: usize) -> Steps<'_> {
    paths.sort();
    let Some(middle) = paths.get(paths.len() / 2) else { return &[] };
    let is_hub = |length: &usize| {
        let below = paths.iter().filter(|path| path.len() > *length && path.starts_with(&middle[..*length]));
        middle[*length] != Step::Element && below.count() * 100 >= paths.len() * percent
    };
    &middle[..(0..middle.len()).rfind(is_hub).unwrap_or(0)]
}

fn places<'a>(owners: &BTreeSet<Owner<'a>>) -> Vec<Place<'a>> {
    let owners: Vec<&Owner> = owners.iter().collect();
    let is_relative = owners.iter().any(|owner| !owner.below.is_empty());
    let place = |same: &[&Owner<'a>]| Place {
        crd: same[0].crd,
        versions: same.iter().filter_map(|owner| owner.version).collect(),
        below: is_relative.then(|| SchemaPath(same[0].below.to_vec()).to_string()),
    };
    owners.chunk_by(|left, right| left.crd == right.crd && left.below == right.below).map(place).collect()
}

fn group<'a>(entries: &[ItemOfChange<'a>]) -> Group<'a> {
    let example = entries[0].change;
    let mut paths = fold(entries.iter().filter_map(|entry| entry.item.path));
    let is_long = matches!(example.rule, Rule::DescriptionChanged | Rule::ConstraintRestated)
        && !example.blocks()
        && paths.len() > IDLE_LINES + 1;
    let omitted = if is_long { paths.drain(IDLE_LINES..).count() } else { 0 };
    let witness = entries.iter().find_map(|entry| entry.change.witness.as_deref());
    Group { example, witness, description: entries[0].item.what.description, paths, omitted }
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
    /// The message, with its origin upstream if it has one. Users' text stands between backticks.
    pub fn what_happened(&self) -> String {
        let is_upstream = ItemOfChange::of(self.example, Descriptions::Hidden).item.what.is_upstream;
        format!("{}{}", self.example.message, if is_upstream { ", in a Kubernetes type" } else { "" })
    }

    /// The same, with its excuse.
    pub fn message(&self) -> String {
        let message = self.what_happened();
        match &self.example.excuse {
            Some(excuse) => format!("{message} ({})", excuse.remark()),
            None => message,
        }
    }
}
