//! The `rbac` generator: roles from `+kubebuilder:rbac` markers.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::document::{object, strings, text};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::types::compat::{Release, Switch};
use crate::types::marker::Marker;

pub const KINDS: &[&str] = &["ClusterRole", "Role"];
pub const MARKERS: &[&str] = &["kubebuilder:rbac"];

/// Which role a rule belongs to. With no namespace it is a ClusterRole.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RoleName<'a> {
    namespace: &'a str,
    name: &'a str,
}

#[derive(Clone)]
struct Rule<'a> {
    groups: BTreeSet<&'a str>,
    resources: BTreeSet<&'a str>,
    resource_names: BTreeSet<&'a str>,
    urls: BTreeSet<&'a str>,
    verbs: BTreeSet<&'a str>,
    /// The marker that it comes from; of several that were joined, the first.
    marker: &'a Marker,
}

/// A list in which two rules may differ and still be joined.
#[derive(Clone, Copy)]
enum List {
    Groups,
    Resources,
    Urls,
    Verbs,
}

/// A ClusterRole or a Role for each namespace and name, in order. As `GenerateRoles` in controller-tools'
/// pkg/rbac/parser.go.
pub fn roles(markers: &[Marker], role_name: &str, release: Release, diagnostics: &mut Diagnostics) -> Vec<Value> {
    let mut rules_by_role: BTreeMap<RoleName, Vec<Rule>> = BTreeMap::new();
    for marker in markers {
        let role = RoleName {
            namespace: text(&marker.value["namespace"]).unwrap_or_default(),
            name: text(&marker.value["roleName"]).unwrap_or(role_name),
        };
        let rules = rules_of(marker, release);
        if rules.is_empty() {
            let message = format!("controller-gen {release} drops a rule that has no resources");
            let warning = Diagnostic::of(code::RBAC_RULE_DROPPED, message).at(marker.span.clone());
            diagnostics.report(warning.help("use --compat v0.16.2 or later to keep it"));
        } else {
            rules_by_role.entry(role).or_default().extend(rules);
        }
    }

    let mut roles = Vec::new();
    for (RoleName { namespace, name }, rules) in rules_by_role {
        let rules = condensed(rules, release);
        // A marker may lack what another one supplies, so the rules are judged only once they are joined.
        for rule in &rules {
            if let Some(help) = rule.why_refused(namespace) {
                let warning =
                    Diagnostic::of(code::RBAC_RULE_REFUSED, "the API server will refuse a role with this rule");
                diagnostics.report(warning.at(rule.marker.span.clone()).help(help));
            }
        }
        let kind = if namespace.is_empty() { "ClusterRole" } else { "Role" };
        let mut role = object("rbac.authorization.k8s.io/v1", kind, name, namespace, release);
        role["rules"] = rules.iter().map(|rule| rule.written(release)).collect();
        roles.push(role);
    }
    roles
}

/// The rules of one marker: since v0.16.0, one for each of its resources.
fn rules_of(marker: &Marker, release: Release) -> Vec<Rule<'_>> {
    let list = |name: &str| strings(&marker.value[name]).collect();
    let mut rule = Rule {
        groups: list("groups"),
        resources: list("resources"),
        resource_names: list("resourceNames"),
        urls: list("urls"),
        verbs: list("verbs"),
        marker,
    };
    let has_url_rules = release.has(Switch::JoinedUrlRules);
    if has_url_rules && rule.groups.remove("core") {
        rule.groups.insert("");
    }
    if !release.has(Switch::RegroupedRules) || (has_url_rules && rule.resources.is_empty()) {
        return vec![rule];
    }
    let resources = std::mem::take(&mut rule.resources);
    resources.into_iter().map(|resource| Rule { resources: BTreeSet::from([resource]), ..rule.clone() }).collect()
}

fn condensed(mut rules: Vec<Rule>, release: Release) -> Vec<Rule> {
    rules = joined(rules, List::Verbs);
    if release.has(Switch::RegroupedRules) {
        rules = joined(rules, List::Resources);
        rules = joined(rules, List::Groups);
    }
    if release.has(Switch::JoinedUrlRules) {
        rules = joined(rules, List::Urls);
    }
    // Joining can leave two rules for the same things. controller-gen loses one of them at random.
    joined(rules, List::Verbs)
}

/// Joins the rules that differ only in one list, and sorts them by the others.
fn joined(rules: Vec<Rule>, differing: List) -> Vec<Rule> {
    let mut by_rest: BTreeMap<String, Rule> = BTreeMap::new();
    for mut rule in rules {
        let mut items = std::mem::take(rule.list_mut(differing));
        let kept = match by_rest.entry(rule.key()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(rule),
        };
        kept.list_mut(differing).append(&mut items);
    }
    by_rest.into_values().collect()
}

impl<'a> Rule<'a> {
    fn list_mut(&mut self, list: List) -> &mut BTreeSet<&'a str> {
        match list {
            List::Groups => &mut self.groups,
            List::Resources => &mut self.resources,
            List::Urls => &mut self.urls,
            List::Verbs => &mut self.verbs,
        }
    }

    /// The text by which controller-gen compares and sorts rules. No group and the core group give the same.
    fn key(&self) -> String {
        let lists = [&self.groups, &self.resources, &self.resource_names, &self.urls, &self.verbs];
        lists.map(|items| Vec::from_iter(items.iter().copied()).join("&")).join(" + ")
    }

    /// The way out, if the API server would refuse a role in `namespace` with this rule.
    fn why_refused(&self, namespace: &str) -> Option<&'static str> {
        let names_resources = !(self.groups.is_empty() && self.resources.is_empty() && self.resource_names.is_empty());
        let names_urls = !self.urls.is_empty();
        if self.verbs.is_empty() {
            Some("name at least one verb")
        } else if names_urls && !namespace.is_empty() {
            Some("remove `namespace`: only a ClusterRole may name URLs")
        } else if names_urls && names_resources {
            Some("give `urls` a marker of its own")
        } else if !names_urls && self.groups.is_empty() {
            Some("add `groups`; the core group is \"\" or core")
        } else if !names_urls && self.resources.is_empty() {
            Some("add `resources`")
        } else {
            None
        }
    }

    fn written(&self, release: Release) -> Value {
        let groups: Vec<&str> = self.groups.iter().map(|group| if *group == "core" { "" } else { group }).collect();
        let has_every_verb = release.has(Switch::StarHidesOtherVerbs) && self.verbs.contains("*");
        let lists = [
            ("apiGroups", json!(groups)),
            ("resources", json!(self.resources)),
            ("resourceNames", json!(self.resource_names)),
            ("nonResourceURLs", json!(self.urls)),
            ("verbs", if has_every_verb { json!(["*"]) } else { json!(self.verbs) }),
        ];
        // Go leaves out every empty list but the verbs.
        let mut written = json!({ "verbs": null });
        for (name, items) in lists {
            if items != json!([]) {
                written[name] = items;
            }
        }
        written
    }
}
