//! The `rbac` generator: roles from `+kubebuilder:rbac` markers.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::document::{object, strings, text};
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::types::compat::{Release, Switch};
use crate::types::marker::Marker;

pub const MARKERS: &[&str] = &["kubebuilder:rbac"];

/// The lists of a rule, by their names in a marker and in a role.
const LISTS: [(&str, &str); 5] = [
    ("groups", "apiGroups"),
    ("resources", "resources"),
    ("resourceNames", "resourceNames"),
    ("urls", "nonResourceURLs"),
    ("verbs", "verbs"),
];
const GROUPS: usize = 0;
const RESOURCES: usize = 1;
const URLS: usize = 3;
const VERBS: usize = 4;

type Rule<'a> = [BTreeSet<&'a str>; LISTS.len()];

/// A ClusterRole or a Role for each namespace and name, in order.
pub fn roles(markers: &[Marker], role_name: &str, release: Release, diagnostics: &mut Diagnostics) -> Vec<Value> {
    let mut roles: BTreeMap<(&str, &str), Vec<Rule>> = BTreeMap::new();
    for marker in markers {
        let role = (text(&marker.value["namespace"]).unwrap_or_default(), text(&marker.value["roleName"]));
        let rules = rules_of(&marker.value, release);
        let fault = if rules.is_empty() {
            let warning = Diagnostic::warning(format!("controller-gen {release} drops a rule that has no resources"));
            Some(warning.help("pass a later --compat to keep it"))
        } else {
            refusal(&marker.value)
        };
        diagnostics.report_all(fault.map(|warning| warning.at(marker.span.clone())));
        for rule in rules {
            roles.entry((role.0, role.1.unwrap_or(role_name))).or_default().push(rule);
        }
    }
    let role = |((namespace, name), rules): ((&str, &str), Vec<Rule>)| {
        let kind = if namespace.is_empty() { "ClusterRole" } else { "Role" };
        let mut role = object("rbac.authorization.k8s.io/v1", kind, name, namespace, release);
        role["rules"] = condensed(rules, release).iter().map(|rule| written(rule, release)).collect();
        role
    };
    roles.into_iter().map(role).collect()
}

/// Why the API server would refuse the role.
fn refusal(marker: &Value) -> Option<Diagnostic> {
    let has = |list: &str| strings(&marker[list]).next().is_some();
    let help = match has("urls") {
        _ if !has("verbs") => "name at least one verb",
        true if text(&marker["namespace"]).is_some() => "remove `namespace`: only a ClusterRole may name URLs",
        true if has("groups") || has("resources") || has("resourceNames") => "give `urls` a marker of its own",
        false if !has("groups") => "add `groups`; the core group is \"\" or core",
        false if !has("resources") => "add `resources`",
        _ => return None,
    };
    Some(Diagnostic::warning("the API server will refuse a role with this rule").help(help))
}

fn rules_of(marker: &Value, release: Release) -> Vec<Rule<'_>> {
    let mut rule: Rule = LISTS.map(|(list, _)| strings(&marker[list]).collect());
    let has_url_rules = release.has(Switch::JoinedUrlRules);
    if has_url_rules && rule[GROUPS].remove("core") {
        rule[GROUPS].insert("");
    }
    if !release.has(Switch::RegroupedRules) || has_url_rules && rule[RESOURCES].is_empty() {
        return vec![rule];
    }
    let resources = std::mem::take(&mut rule[RESOURCES]);
    let for_one = |resource| {
        let mut single = rule.clone();
        single[RESOURCES].insert(resource);
        single
    };
    resources.into_iter().map(for_one).collect()
}

fn condensed(mut rules: Vec<Rule>, release: Release) -> Vec<Rule> {
    rules = joined(rules, VERBS);
    if release.has(Switch::RegroupedRules) {
        rules = joined(joined(rules, RESOURCES), GROUPS);
    }
    if release.has(Switch::JoinedUrlRules) {
        rules = joined(rules, URLS);
    }
    // Joining can leave two rules for the same things. controller-gen loses one of them at random.
    joined(rules, VERBS)
}

/// Joins the rules that differ only in one list, and sorts them by the others.
fn joined(rules: Vec<Rule>, differing: usize) -> Vec<Rule> {
    let mut by_rest: BTreeMap<String, Rule> = BTreeMap::new();
    for mut rule in rules {
        let rest = rule.iter().enumerate().filter(|(list, _)| *list != differing);
        let key: Vec<String> = rest.map(|(_, items)| Vec::from_iter(items.iter().copied()).join("&")).collect();
        match by_rest.entry(key.join(" + ")) {
            Entry::Occupied(mut known) => known.get_mut()[differing].append(&mut rule[differing]),
            Entry::Vacant(new) => drop(new.insert(rule)),
        }
    }
    by_rest.into_values().collect()
}

fn written(rule: &Rule, release: Release) -> Value {
    let mut written = json!({ "verbs": null });
    for (list, items) in rule.iter().enumerate().filter(|(_, items)| !items.is_empty()) {
        written[LISTS[list].1] = match list {
            VERBS if release.has(Switch::StarHidesOtherVerbs) && items.contains("*") => json!(["*"]),
            GROUPS => items.iter().map(|group| if *group == "core" { "" } else { group }).collect(),
            _ => json!(items),
        };
    }
    written
}
