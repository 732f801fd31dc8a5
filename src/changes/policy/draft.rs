//! Writes the waivers for changes that block, for a person to paste and give reasons.
//!
//! They cover those changes and no other. A few changes are listed with their values. Many get wildcards, and a
//! digest that keeps the wildcards from covering anything later.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use super::waiver::{Selector, as_written, digest};
use crate::changes::model::change::Change;
use crate::changes::model::rule::Rule;
use crate::changes::model::values::Values;
use crate::crd::schema::{PathPattern, SchemaPath};
use crate::text::data::ToData;
use crate::text::diagnostic::printable;
use crate::text::name_pattern::NamePattern;
use crate::text::yaml::{self, Style};

/// More than this, and nobody would read them. Each rule needs a waiver of its own, however.
const MOST_WAIVERS: usize = 30;
/// The most names or paths that one key of a waiver lists.
const MOST_LISTED: usize = 10;
/// The most waivers that list the places of one change of values.
const MOST_FOR_SAME_VALUES: usize = 3;
/// In bytes of JSON. A longer value, such as a long CEL rule, is left to the digest.
const LONGEST_VALUES: usize = 200;

/// The lines of a project file's `changes` key, with empty reasons. The first two are `changes:` and `waivers:`.
pub fn waivers_for(blocking: &[&Change]) -> Vec<String> {
    let mut by_rule: BTreeMap<Rule, Vec<&Change>> = BTreeMap::new();
    for change in blocking {
        by_rule.entry(change.rule).or_default().push(change);
    }
    let mut rules: Vec<RuleDrafts> = by_rule.into_values().map(RuleDrafts::of).collect();
    while rules.iter().map(RuleDrafts::count).sum::<usize>() > MOST_WAIVERS {
        let Some(largest) = rules.iter_mut().filter(|rule| rule.count() > 1).max_by_key(|rule| rule.count()) else {
            break;
        };
        largest.give_up_smallest();
    }
    let waivers: Value = rules.into_iter().flat_map(RuleDrafts::finish).collect();
    let mut text = String::new();
    yaml::to_yaml(&mut text, serde_json::json!({ "changes": { "waivers": waivers } }).to_data(), Style::V3);
    if text.contains("##[") {
        // GitHub would run it as a command. JSON is YAML too, and can spell it in another way.
        let items = waivers.as_array().into_iter().flatten().map(|waiver| format!("    - {waiver}\n"));
        text = format!("changes:\n  waivers:\n{}", String::from_iter(items).replace("##[", "##\\u005b"));
    }
    text.lines().map(str::to_owned).collect()
}

/// The waivers for the changes of one rule.
struct RuleDrafts<'a> {
    /// Those with the most changes first.
    drafts: Vec<Draft<'a>>,
    /// The changes that share one last waiver, whatever their values.
    rest: Vec<&'a Change>,
}

struct Draft<'a> {
    /// Never empty.
    changes: Vec<&'a Change>,
    /// Whether lists of its CRDs, versions and paths name just its changes.
    is_listed: bool,
}

impl<'a> RuleDrafts<'a> {
    fn of(changes: Vec<&'a Change>) -> RuleDrafts<'a> {
        let mut drafts = Vec::new();
        for alike in grouped(changes, |change| (change.values.old.to_string(), change.values.new.to_string())) {
            let lists = split_into_lists(&alike);
            if lists.len() <= MOST_FOR_SAME_VALUES && lists.iter().all(|changes| Places::of(changes).are_few()) {
                drafts.extend(lists.into_iter().map(|changes| Draft { changes, is_listed: true }));
            } else {
                drafts.push(Draft { changes: alike, is_listed: false });
            }
        }
        drafts.sort_by_key(|draft| std::cmp::Reverse(draft.changes.len()));
        RuleDrafts { drafts, rest: Vec::new() }
    }

    fn count(&self) -> usize {
        if self.rest.is_empty() { self.drafts.len() } else { self.drafts.len() + 1 }
    }

    fn give_up_smallest(&mut self) {
        if let Some(smallest) = self.drafts.pop() {
            self.rest.extend(smallest.changes);
        }
    }

    fn finish(mut self) -> Vec<Value> {
        if !self.rest.is_empty() {
            self.drafts.push(Draft { changes: self.rest, is_listed: false });
        }
        let mut waivers = Vec::new();
        for draft in self.drafts.iter().filter(|draft| !draft.needs_digest()) {
            waivers.push(to_value(&draft.selector(), None));
        }
        // As when the policy is applied, each waiver with a digest takes all that it matches of what is still open.
        let with_digest = || self.drafts.iter().filter(|draft| draft.needs_digest());
        let mut open: Vec<&Change> = with_digest().flat_map(|draft| &draft.changes).copied().collect();
        for selector in with_digest().map(Draft::selector) {
            let taken: Vec<&Change> = open.extract_if(.., |change| selector.matches(change)).collect();
            if !taken.is_empty() {
                waivers.push(to_value(&selector, Some(digest(taken))));
            }
        }
        waivers
    }
}

impl Draft<'_> {
    /// The values that all its changes have, if they are fit to be printed and pasted.
    fn values(&self) -> Option<&Values> {
        let values = &self.changes[0].values;
        let text = format!("{}{}", values.old, values.new);
        let is_plain = printable(&text) == text && !text.contains("\\n");
        let are_shared = self.changes.iter().all(|change| change.values == *values);
        (are_shared && is_plain && text.len() <= LONGEST_VALUES).then_some(values)
    }

    fn needs_digest(&self) -> bool {
        !self.is_listed || self.values().is_none()
    }

    fn selector(&self) -> Selector {
        let places = Places::of(&self.changes);
        let values = self.values().filter(|values| **values != Values::default());
        Selector {
            rule: self.changes[0].rule,
            crds: places.crd_patterns(),
            versions: places.version_patterns(),
            paths: places.path_patterns(),
            old: values.map(|values| as_written(&values.old)),
            new: values.map(|values| as_written(&values.new)),
        }
    }
}

/// Splits changes so that in each part, every version of every CRD has every path.
fn split_into_lists<'a>(changes: &[&'a Change]) -> Vec<Vec<&'a Change>> {
    let mut of_one_crd = Vec::new();
    // No list can name the lack of a version or a path beside some that are there.
    let kind = |change: &&'a Change| (change.version.is_some(), change.path.is_some(), &change.crd);
    for in_crd in grouped(changes.to_vec(), kind) {
        let versions = grouped(in_crd, |change| change.version.clone());
        let with_same_paths = grouped(versions, |in_version| Places::of(in_version).paths);
        of_one_crd.extend(with_same_paths.iter().map(|versions| versions.concat()));
    }
    let with_same_places = grouped(of_one_crd, |in_crd| {
        let Places { versions, paths, .. } = Places::of(in_crd);
        (versions, paths)
    });
    with_same_places.iter().map(|crds| crds.concat()).collect()
}

/// In the order of their keys.
fn grouped<Item, Key: Ord>(items: Vec<Item>, key: impl Fn(&Item) -> Key) -> Vec<Vec<Item>> {
    let mut groups: BTreeMap<Key, Vec<Item>> = BTreeMap::new();
    for item in items {
        groups.entry(key(&item)).or_default().push(item);
    }
    groups.into_values().collect()
}

/// Where some changes are.
struct Places<'a> {
    crds: BTreeSet<&'a str>,
    versions: BTreeSet<Option<&'a str>>,
    paths: BTreeSet<Option<&'a SchemaPath>>,
}

impl<'a> Places<'a> {
    fn of(changes: &[&'a Change]) -> Places<'a> {
        Places {
            crds: changes.iter().map(|change| change.crd.as_str()).collect(),
            versions: changes.iter().map(|change| change.version.as_deref()).collect(),
            paths: changes.iter().map(|change| change.path.as_ref()).collect(),
        }
    }

    fn are_few(&self) -> bool {
        self.crds.len() <= MOST_LISTED && self.paths.len() <= MOST_LISTED
    }

    fn crd_patterns(&self) -> Vec<NamePattern> {
        if self.crds.len() <= MOST_LISTED {
            return self.crds.iter().map(|name| NamePattern::exactly(name)).collect();
        }
        let of_group = |name: &&str| name.split_once('.').map_or("*".to_owned(), |(_, group)| format!("*.{group}"));
        let groups: BTreeSet<String> = self.crds.iter().map(of_group).collect();
        if groups.len() > MOST_LISTED {
            return vec![NamePattern::new("*")];
        }
        groups.iter().map(|group| NamePattern::new(group)).collect()
    }

    fn version_patterns(&self) -> Vec<NamePattern> {
        if self.versions.contains(&None) && self.versions.len() > 1 {
            return vec![NamePattern::new("*")];
        }
        self.versions.iter().flatten().map(|name| NamePattern::exactly(name)).collect()
    }

    fn path_patterns(&self) -> Vec<PathPattern> {
        let paths: Vec<&SchemaPath> = self.paths.iter().flatten().copied().collect();
        if self.paths.contains(&None) && !paths.is_empty() {
            vec![PathPattern::everywhere()]
        } else if paths.len() > MOST_LISTED {
            vec![PathPattern::around(&paths)]
        } else {
            paths.into_iter().map(PathPattern::exactly).collect()
        }
    }
}

fn to_value(selector: &Selector, digest: Option<String>) -> Value {
    let entries = [
        ("rule", Some(selector.rule.id().into())),
        ("crd", one_or_many(&selector.crds)),
        ("version", one_or_many(&selector.versions)),
        ("path", one_or_many(&selector.paths)),
        ("old", selector.old.clone()),
        ("new", selector.new.clone()),
        ("digest", digest.map(Value::from)),
        ("reason", Some("".into())),
    ];
    let given = entries.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
    given.collect::<Map<String, Value>>().into()
}

fn one_or_many(items: &[impl ToString]) -> Option<Value> {
    match items {
        [] => None,
        [only] => Some(only.to_string().into()),
        _ => Some(items.iter().map(ToString::to_string).collect()),
    }
}
