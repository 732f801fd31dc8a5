//! The copies of a generated role: in a chart, in a bundle, or among a ClusterServiceVersion's permissions.
//!
//! Rules that stand there as they were generated are replaced. A role that is written by hand, split or conditional is
//! only held to the permissions that the markers give.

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

/// The files of the copy, with the rules that can follow as the markers now give them.
pub fn follow(copy: &GeneratedCopy, diagnostics: &mut Diagnostics) -> Result<Vec<OutputFile>> {
    let hosts = copy.hosts(&["verbs", "rules", "roleRef", "Role\n"])?;
    let lists = rule_lists::find(&hosts);
    // A role that the markers no longer give is followed too, to no rules.
    let gone = copy.earlier.iter().filter(|old| copy.objects.iter().all(|role| role["kind"] != old["kind"]));
    let roles = copy.objects.iter().map(|role| (role, rules_of(role))).chain(gone.map(|old| (old, &[][..])));

    let mut changes: Vec<Vec<(&Node, Value, Value)>> = vec![Vec::new(); hosts.len()];
    let mut used = BTreeSet::new();
    for (role, rules) in roles {
        // Find its copy, and what that lacks.
        let earlier = earlier_rules(role, copy.earlier);
        let main = main_list(&lists, role, &permissions::of_rules(rules.iter().chain(earlier)));
        let parts = main.map_or(Vec::new(), |main| main.parts(&lists));
        let granted = Granted::new(parts.iter().flat_map(|list| list.permissions.iter().cloned()));
        let mut lacking = Vec::from_iter(permissions::of_rules(rules).into_iter().filter(|it| !granted.covers(it)));
        used.extend(main.map(|main| main.host));

        // Rewrite a plain copy. One that is meant to lack something is not plain.
        let name = role_name(role);
        let kept = copy.kept.of(copy.path, &name);
        let is_meant_to_lack = kept.entries().next().is_some() || copy.kept.is_recording();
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
            let place = main.map(|main| hosts[main.host].manifest.source.span(main.extent.start..main.extent.start));
            let mut help = vec!["it is not as it was generated, so it is not rewritten; add these rules:".to_owned()];
            help.extend(yaml_lines(&permissions::to_rules(&lacking)));
            help.extend(kept.how_to_keep(lacking.iter().map(Permission::to_string)));
            diagnostics.report(lack_of(path, &name, &lacking).at(place).help_lines(help));
        }
    }
    used.into_iter().map(|index| Ok(hosts[index].with_text(hosts[index].manifest.edited(&changes[index])?))).collect()
}

/// Those of its namesake, or else of a role of its kind, which it may have been renamed from.
fn earlier_rules<'a>(role: &Value, earlier: &'a [Value]) -> &'a [Value] {
    let mut of_its_kind = earlier.iter().filter(|old| old["kind"] == role["kind"]);
    let namesake = of_its_kind.clone().find(|old| old["metadata"] == role["metadata"]);
    namesake.or(of_its_kind.next()).map_or(&[], rules_of)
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

fn role_name(role: &Value) -> String {
    let name = role["metadata"]["name"].as_str().unwrap_or_default();
    role["metadata"]["namespace"].as_str().map_or(name.to_owned(), |namespace| format!("{namespace}/{name}"))
}

/// The list that has most of a role's permissions, and of those the one with the fewest others.
fn main_list<'a, 'b>(
    lists: &'b [RuleList<'a>],
    role: &Value,
    permissions: &BTreeSet<Permission>,
) -> Option<&'b RuleList<'a>> {
    // What a role permits in one namespace, a cluster role may permit everywhere. A chart for one namespace has only roles.
    let has_cluster_role = lists.iter().any(|list| list.kind == Some("ClusterRole"));
    let can_stand_for = |list: &&RuleList| role["kind"] == "Role" || list.kind != Some("Role") || !has_cluster_role;
    let likeness = |list: &&RuleList| {
        let granted = Granted::new(list.permissions.iter().cloned());
        let shared = permissions.iter().filter(|permission| granted.covers(permission)).count();
        (shared, list.kind.is_some_and(|kind| role["kind"] == kind), std::cmp::Reverse(list.permissions.len()))
    };
    lists.iter().rev().filter(can_stand_for).max_by_key(likeness)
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
        let is_behind =
            !lacking.is_empty() && !items.is_empty() && self.permissions.iter().all(|it| granted.covers(it));
        if has_directive || !self.is_written_as_generated(manifest) || !(has_all_earlier || is_behind) {
            return None;
        }
        if has_all_earlier && rules == earlier {
            return Some(items.into());
        }
        let first = items.iter().position(is_generated).filter(|_| has_all_earlier).unwrap_or(0);
        let mut followed: Vec<Value> =
            items.iter().filter(|item| has_all_earlier && !is_generated(item)).cloned().collect();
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
