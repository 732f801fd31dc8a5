//! The copies of a generated role: in a chart, in a bundle, or among a ClusterServiceVersion's permissions.
//!
//! Rules that stand there as they were generated are replaced. A role that is written by hand, split or conditional is
//! only held to the permissions that the markers give.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::hosts::{GeneratedCopy, yaml_lines};
use super::permissions::{self, Granted, Permission};
use super::rule_lists::{self, RuleList};
use crate::files::manifest::Manifest;
use crate::files::staged::OutputFile;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::display_path;
use crate::text::yaml::Node;

/// How many permissions a message names.
const MOST_NAMED: usize = 4;

/// A role that the markers give.
struct Role<'a> {
    name: String,
    rules: &'a [Value],
    /// Its rules in the generator's own file on disk.
    earlier: &'a [Value],
    /// There are several if a chart chooses among variants.
    copies: Vec<&'a RuleList<'a>>,
}

/// The files of the copy, with the rules that can follow as the markers now give them.
pub fn follow(copy: &GeneratedCopy, diagnostics: &mut Diagnostics) -> Result<Vec<OutputFile>> {
    let hosts = copy.hosts(&["verbs", "rules", "roleRef", "Role\n"])?;
    let lists = rule_lists::find(&hosts);
    let roles = roles_with_copies(copy, &lists);

    let mut changes: Vec<Vec<(&Node, Value, Value)>> = vec![Vec::new(); hosts.len()];
    let mut used = BTreeSet::new();
    for Role { name, rules, earlier, copies } in &roles {
        let kept = copy.kept.of(copy.path, name);
        let is_meant_to_lack = kept.entries().next().is_some() || copy.kept.is_recording();
        for main in copies.iter().copied().map(Some).chain(copies.is_empty().then_some(None)) {
            // Of the variants that a chart chooses among, none makes up for another.
            let mut parts = main.map_or(Vec::new(), |main| main.parts(&lists));
            parts.retain(|part| is_among(part, main) || !is_among(part, copies.iter().copied()));
            let granted = Granted::new(parts.iter().flat_map(|list| list.permissions.iter().cloned()));
            let mut lacking =
                Vec::from_iter(permissions::of_rules(*rules).into_iter().filter(|it| !granted.covers(it)));
            used.extend(main.map(|main| main.host));

            // Rewrite a plain copy. One that is meant to lack something is not plain.
            if let Some(main) = main
                && !is_meant_to_lack
                && changes[main.host].iter().all(|(node, ..)| !std::ptr::eq(*node, main.rules))
                && let Some(followed) = main.followed(&hosts[main.host].manifest, rules, earlier, &lacking)
            {
                changes[main.host].push((main.rules, main.rules.to_value(), followed));
                continue;
            }

            // Any other is left to the user.
            lacking.retain(|permission| !kept.may_lack(&permission.to_string()));
            if !lacking.is_empty() {
                let path = main.map_or(copy.path, |main| &hosts[main.host].path);
                let place = main.map(|it| hosts[it.host].manifest.source.span(it.extent.start..it.extent.start));
                let position =
                    main.and_then(|it| it.last_line).map(|line| format!(" below line {line}")).unwrap_or_default();
                let mut help = vec![format!("this role is hand-written, so add these rules{position} yourself:")];
                help.extend(yaml_lines(&permissions::to_rules(&lacking).into()));
                help.extend(kept.how_to_keep(lacking.iter().map(Permission::to_string)));
                diagnostics.report(lack_of(path, name, &lacking).at(place).help_lines(help));
            }
        }
    }
    used.into_iter().map(|index| Ok(hosts[index].with_text(hosts[index].manifest.edited(&changes[index])?))).collect()
}

/// A role that the markers no longer give is among them, with no rules.
fn roles_with_copies<'a>(copy: &GeneratedCopy<'a>, lists: &'a [RuleList<'a>]) -> Vec<Role<'a>> {
    let is_same =
        |left: &Value, right: &Value| left["kind"] == right["kind"] && namespace_of(left) == namespace_of(right);
    let namespaces: Vec<&str> = copy.objects.iter().chain(copy.earlier).filter_map(namespace_of).collect();
    let gone = copy.earlier.iter().filter(|old| !copy.objects.iter().any(|role| is_same(role, old)));

    let mut roles: Vec<Role> = Vec::new();
    for (role, rules) in copy.objects.iter().map(|role| (role, rules_of(role))).chain(gone.map(|old| (old, &[][..]))) {
        let namesake = copy.earlier.iter().find(|old| is_same(old, role) && old["metadata"] == role["metadata"]);
        let earlier = namesake.or(copy.earlier.iter().find(|old| is_same(old, role))).map_or(&[][..], rules_of);
        // A copy may rename a namespace, but one that the markers name is meant.
        let is_elsewhere = |list: &RuleList| {
            list.namespace.is_some_and(|it| namespaces.contains(&it) && Some(it) != namespace_of(role))
        };
        let is_taken =
            |list: &RuleList| rules.is_empty() && roles.iter().any(|it| is_among(list, it.copies.iter().copied()));
        let open: Vec<&RuleList> = lists.iter().filter(|list| !is_elsewhere(list) && !is_taken(list)).collect();
        let copies = copies_of(role, if earlier.is_empty() { rules } else { earlier }, &open);
        roles.push(Role { name: role_name(role), rules, earlier, copies });
    }
    roles
}

fn is_among<'a>(list: &RuleList<'a>, others: impl IntoIterator<Item = &'a RuleList<'a>>) -> bool {
    others.into_iter().any(|other| std::ptr::eq(other.rules, list.rules))
}

fn namespace_of(role: &Value) -> Option<&str> {
    role["metadata"]["namespace"].as_str()
}

fn lack_of(path: &Path, role: &str, lacking: &[Permission]) -> Diagnostic {
    let mut named: Vec<String> = lacking.iter().take(MOST_NAMED).map(Permission::to_string).collect();
    if lacking.len() > MOST_NAMED {
        named.push(format!("and {} more", lacking.len() - MOST_NAMED));
    }
    let message = format!("{} lacks what the markers give to {role}: {}", display_path(path), named.join(", "));
    Diagnostic::of(code::ROLE_LACKS_PERMISSION, message)
}

pub fn rules_of(role: &Value) -> &[Value] {
    role["rules"].as_array().map_or(&[], Vec::as_slice)
}

pub fn role_name(role: &Value) -> String {
    let name = role["metadata"]["name"].as_str().unwrap_or_default();
    namespace_of(role).map_or(name.to_owned(), |namespace| format!("{namespace}/{name}"))
}

/// The list that is most like a role with these `rules`, and those under its name that have as much of them.
fn copies_of<'a>(role: &Value, rules: &[Value], lists: &[&'a RuleList<'a>]) -> Vec<&'a RuleList<'a>> {
    let wanted = permissions::of_rules(rules);
    let shared = |list: &RuleList| {
        let granted = Granted::new(list.permissions.iter().cloned());
        wanted.iter().filter(|permission| granted.covers(permission)).count()
    };
    // A role for editors may have all of a small one too, but is bound to no account and has another name.
    let likeness = |list: &&RuleList| {
        let is_in_use = !list.accounts.is_empty() || list.name.is_some_and(|name| role["metadata"]["name"] == name);
        let is_of_its_kind = list.kind.is_some_and(|kind| role["kind"] == kind);
        (2 * shared(list) >= wanted.len() && is_in_use, shared(list), is_of_its_kind, Reverse(list.permissions.len()))
    };

    // What a role permits in one namespace, a cluster role may permit everywhere. A chart for one namespace has only roles.
    let has_cluster_role = lists.iter().any(|list| list.kind == Some("ClusterRole"));
    let can_stand_for = |list: &&RuleList| role["kind"] == "Role" || list.kind != Some("Role") || !has_cluster_role;
    let Some(main) = lists.iter().copied().rev().filter(can_stand_for).max_by_key(likeness) else { return Vec::new() };
    let is_a_variant = |list: &&RuleList| {
        let is_as_full = shared(list) == shared(main) && 2 * shared(main) >= wanted.len();
        is_among(list, [main]) || (main.name.is_some() && list.name == main.name && is_as_full && list.is_switched)
    };
    lists.iter().copied().filter(is_a_variant).collect()
}

impl RuleList<'_> {
    /// Its rules with the generated ones replaced. `None` if it is not known which those are.
    fn followed(
        &self,
        manifest: &Manifest,
        rules: &[Value],
        earlier: &[Value],
        lacking: &[Permission],
    ) -> Option<Value> {
        let has_directive = manifest.template().is_some_and(|it| !it.directives_in(self.extent.clone()).is_empty());
        let items: Vec<Value> = self.rules.items().iter().map(Node::to_value).collect();
        let is_generated = |item: &Value| earlier.contains(item);
        let has_all_earlier = !earlier.is_empty() && earlier.iter().all(|rule| items.contains(rule));
        // The generator's own file may have been renewed by another command. Then nothing is lost by a rewrite only
        // if the markers give all that the copy has.
        let granted = Granted::new(permissions::of_rules(rules));
        let is_behind = !lacking.is_empty()
            && !items.is_empty()
            && !earlier.is_empty()
            && self.permissions.iter().all(|it| granted.covers(it));
        if has_directive || !self.is_written_as_generated(manifest) || !(has_all_earlier || is_behind) {
            return None;
        }
        if !has_all_earlier {
            return Some(rules.into());
        }
        if rules == earlier {
            return Some(items.into());
        }

        // The new rules take the place of the old ones, among those that the user has added.
        let first = items.iter().position(is_generated).unwrap_or(0);
        let mut followed: Vec<Value> = items.iter().filter(|item| !is_generated(item)).cloned().collect();
        followed.splice(first..first, rules.iter().cloned());
        Some(followed.into())
    }

    /// In block style, with sorted keys and no comment, however it is indented or quoted.
    fn is_written_as_generated(&self, manifest: &Manifest) -> bool {
        let is_plain = |rule: &Node| {
            !rule.flow
                && rule.entries().is_sorted_by_key(|it| &it.key)
                && rule.entries().iter().all(|it| !it.value.flow)
        };
        let text = &manifest.source.text[self.extent.clone()];
        self.rules.items().iter().all(is_plain) && !text.contains(" #") && !text.contains("\n#")
    }
}
