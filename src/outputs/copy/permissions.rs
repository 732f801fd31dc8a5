//! What the rules of a role permit, one verb and one resource at a time.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Permission {
    /// `None` for a URL that is no resource.
    group: Option<String>,
    resource: String,
    /// `None` is every object.
    name: Option<String>,
    verb: String,
}

/// Permissions that can be asked whether they cover another, by their verb.
pub struct Granted(FxHashMap<String, BTreeSet<Permission>>);

pub fn of_rules<'a>(rules: impl IntoIterator<Item = &'a Value>) -> BTreeSet<Permission> {
    let mut permissions = BTreeSet::new();
    for rule in rules {
        let list = |key: &str| {
            Vec::from_iter(rule[key].as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned))
        };
        let mut names: Vec<Option<String>> = list("resourceNames").into_iter().map(Some).collect();
        if names.is_empty() {
            names.push(None);
        }
        let mut resources: Vec<(Option<String>, String)> =
            list("nonResourceURLs").into_iter().map(|url| (None, url)).collect();
        for group in list("apiGroups") {
            resources.extend(list("resources").into_iter().map(|resource| (Some(group.clone()), resource)));
        }
        for verb in list("verbs") {
            for (group, resource) in &resources {
                let permission = |name: &Option<String>| Permission {
                    group: group.clone(),
                    resource: resource.clone(),
                    name: name.clone(),
                    verb: verb.clone(),
                };
                permissions.extend(names.iter().map(permission));
            }
        }
    }
    permissions
}

impl Permission {
    pub fn group(&self) -> Option<&str> {
        self.group.as_deref()
    }
}

impl Granted {
    pub fn new(permissions: impl IntoIterator<Item = Permission>) -> Granted {
        let mut by_verb: FxHashMap<String, BTreeSet<Permission>> = FxHashMap::default();
        for permission in permissions {
            by_verb.entry(permission.verb.clone()).or_default().insert(permission);
        }
        Granted(by_verb)
    }

    /// As `RuleAllows` in Kubernetes' RBAC authorizer.
    pub fn covers(&self, wanted: &Permission) -> bool {
        let mut resources = vec![wanted.resource.clone(), "*".to_owned()];
        let mut groups = vec![wanted.group.clone()];
        if wanted.group.is_some() {
            groups.push(Some("*".to_owned()));
            resources.extend(wanted.resource.split_once('/').map(|(_, subresource)| format!("*/{subresource}")));
        } else {
            resources.extend(
                wanted.resource.char_indices().map(|(at, letter)| format!("{}{letter}*", &wanted.resource[..at])),
            );
        }
        let has = |verb: &str, group: &Option<String>, resource: &String| {
            [wanted.name.clone(), None].into_iter().any(|name| {
                let permission =
                    Permission { group: group.clone(), resource: resource.clone(), name, verb: verb.to_owned() };
                self.0.get(verb).is_some_and(|granted| granted.contains(&permission))
            })
        };
        [wanted.verb.as_str(), "*"]
            .iter()
            .any(|verb| groups.iter().any(|group| resources.iter().any(|it| has(verb, group, it))))
    }
}

/// One rule for each resource. `permissions` are in order.
pub fn to_rules(permissions: &[Permission]) -> Vec<Value> {
    let same_object = |left: &Permission, right: &Permission| {
        (&left.group, &left.resource, &left.name) == (&right.group, &right.resource, &right.name)
    };
    let rule = |alike: &[Permission]| {
        let Permission { group, resource, name, .. } = &alike[0];
        let mut rule = match group {
            Some(group) => json!({ "apiGroups": [group], "resources": [resource] }),
            None => json!({ "nonResourceURLs": [resource] }),
        };
        if let Some(name) = name {
            rule["resourceNames"] = json!([name]);
        }
        rule["verbs"] = alike.iter().map(|permission| permission.verb.as_str()).collect();
        rule
    };
    permissions.chunk_by(same_object).map(rule).collect()
}

/// `widgets/status.example.com get`
impl std::fmt::Display for Permission {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.resource)?;
        if let Some(group) = self.group.as_ref().filter(|group| !group.is_empty()) {
            write!(formatter, ".{group}")?;
        }
        if let Some(name) = &self.name {
            write!(formatter, " named {name}")?;
        }
        write!(formatter, " {}", self.verb)
    }
}
