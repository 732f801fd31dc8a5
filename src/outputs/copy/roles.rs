//! The copies of a generated role: in a chart, in a bundle, or among a ClusterServiceVersion's permissions.
//!
//! Rules that stand there as they were generated are replaced. A role that is written by hand, split or conditional is
//! only held to the permissions that the markers give.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use serde_json::Value;

use super::hosts::{GeneratedCopy, Host, yaml_lines};
use super::permissions::{self, Granted, Permission};
use crate::files::helm::{self, Template, directive};
use crate::files::manifest::Manifest;
use crate::files::staged::OutputFile;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::{Source, display_path};
use crate::text::yaml::{self, Keys, Node};

/// How many permissions a message names.
const MOST_NAMED: usize = 4;

/// The rules of one role in a copy.
pub struct RuleList<'a> {
    pub host: usize,
    /// `ClusterRole` or `Role`. `None` for a file that holds only rules.
    kind: Option<&'a str>,
    /// The object, or the item of a ClusterServiceVersion's permissions.
    owner: &'a Node,
    rules: &'a Node,
    /// Its text, up to whatever follows it.
    extent: Range<usize>,
    /// The service accounts that it is bound to, as they are written.
    accounts: Vec<&'a str>,
    pub permissions: BTreeSet<Permission>,
}

/// The files of the copy, with the rules that can follow as the markers now give them.
pub fn follow(copy: &GeneratedCopy, diagnostics: &mut Diagnostics) -> Result<Vec<OutputFile>> {
    let hosts = copy.hosts(&["verbs", "rules", "roleRef"])?;
    let lists = rule_lists(&hosts);
    let is_same = |left: &Value, right: &Value| left["kind"] == right["kind"] && left["metadata"] == right["metadata"];
    let gone = copy.earlier.iter().filter(|old| copy.objects.iter().all(|role| role["kind"] != old["kind"]));
    let roles = copy.objects.iter().map(|role| (role, rules_of(role))).chain(gone.map(|old| (old, &[][..])));

    let mut changes: Vec<Vec<(&Node, Value, Value)>> = vec![Vec::new(); hosts.len()];
    let mut used = BTreeSet::new();
    for (role, rules) in roles {
        let namesake = copy.earlier.iter().find(|old| is_same(old, role));
        let earlier =
            namesake.or(copy.earlier.iter().find(|old| old["kind"] == role["kind"])).map_or(&[][..], rules_of);
        let wanted = permissions::of_rules(rules);
        let main = main_list(&lists, role, &permissions::of_rules(rules.iter().chain(earlier)));
        let parts: Vec<&RuleList> = main.map_or(Vec::new(), |main| parts_of(main, &lists));
        let granted = Granted::new(parts.iter().flat_map(|list| list.permissions.iter().cloned()));
        let name = role_name(role);
        let kept = copy.kept.of(copy.path, &name);
        let mut lacking: Vec<Permission> = wanted.iter().filter(|it| !granted.covers(it)).cloned().collect();
        used.extend(main.map(|main| main.host));

        // A role that is meant to lack something is no plain copy.
        if let Some(main) = main.filter(|_| kept.entries().next().is_none() && !copy.kept.is_recording())
            && changes[main.host].iter().all(|(node, ..)| !std::ptr::eq(*node, main.rules))
            && let Some(followed) = main.followed(&hosts[main.host].manifest, rules, earlier, &lacking)
        {
            changes[main.host].push((main.rules, main.rules.to_value(), followed));
            continue;
        }
        lacking.retain(|permission| !kept.may_lack(&permission.to_string()));
        if !lacking.is_empty() {
            let host = main.map(|main| &hosts[main.host]);
            let path = host.map_or(copy.path, |host| &host.path);
            let place =
                main.zip(host).map(|(main, host)| host.manifest.source.span(main.extent.start..main.extent.start));
            let mut help = vec!["it is not as it was generated, so it is not rewritten; add these rules:".to_owned()];
            help.extend(yaml_lines(&permissions::to_rules(&lacking)));
            help.extend(kept.how_to_keep(lacking.iter().map(Permission::to_string)));
            diagnostics.report(lack_of(path, &name, &lacking).at(place).help_lines(help));
        }
    }
    used.into_iter().map(|index| Ok(hosts[index].with_text(hosts[index].manifest.edited(&changes[index])?))).collect()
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
pub fn main_list<'a, 'b>(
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

/// A split role is all those that are bound to one service account. Where no binding is seen, it is all of one kind.
pub fn parts_of<'a, 'b>(main: &'b RuleList<'a>, lists: &'b [RuleList<'a>]) -> Vec<&'b RuleList<'a>> {
    let is_part = |list: &&RuleList| {
        let shares_an_account = list.accounts.iter().any(|account| main.accounts.contains(account));
        (list.kind == main.kind || list.kind == Some("ClusterRole"))
            && (shares_an_account || (main.accounts.is_empty() && list.accounts.is_empty()))
    };
    lists.iter().filter(is_part).collect()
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

pub fn rule_lists<'a>(hosts: &'a [Host]) -> Vec<RuleList<'a>> {
    let mut lists = Vec::new();
    // The name of each bound role with that of a subject.
    let mut bindings: Vec<(&str, &str)> = Vec::new();
    for (host, Host { manifest, path, .. }) in hosts.iter().enumerate() {
        let written = |node: &Node| manifest.source.text[node.range()].trim_matches(['"', '\'']);
        let mut add = |kind: Option<&'a str>, owner: &'a Node, rules: &'a Node, start: u32, accounts: Vec<&'a str>| {
            let extent = start as usize..end_of_list(manifest, rules, start as usize);
            let mut all: Vec<Value> = rules.items().iter().map(Node::to_value).collect();
            all.extend(manifest.template().into_iter().flat_map(|it| included_rules(it, &extent, path)));
            lists.push(RuleList {
                host,
                kind,
                owner,
                rules,
                extent,
                accounts,
                permissions: permissions::of_rules(&all),
            });
        };
        for document in
            manifest.documents().iter().filter(|it| it.items().iter().any(|item| item.get("verbs").is_some()))
        {
            add(None, document, document, document.start, Vec::new());
        }
        for object in manifest.objects() {
            let kind = object.get("kind").and_then(Node::as_str);
            if let Some(rules) = object.entry("rules").filter(|_| object.get("metadata").is_some()) {
                let kind = kind.filter(|kind| kind.ends_with("Role"));
                add(kind, object, &rules.value, rules.key_start, Vec::new());
            }
            if let Some(role) = object.get("roleRef").and_then(|role| role.get("name")) {
                let subjects = object.get("subjects").map_or(&[][..], Node::items);
                bindings
                    .extend(subjects.iter().filter_map(|subject| Some((written(role), written(subject.get("name")?)))));
            }
            let install = ["spec", "install", "spec"].iter().try_fold(object, |node, key| node.get(key));
            for (key, kind) in [("clusterPermissions", "ClusterRole"), ("permissions", "Role")] {
                for item in install.and_then(|install| install.get(key)).map_or(&[][..], Node::items) {
                    let Some(rules) = item.entry("rules") else { continue };
                    let accounts = Vec::from_iter(item.get("serviceAccountName").map(written));
                    add(Some(kind), item, &rules.value, rules.key_start, accounts);
                }
            }
        }
    }
    for list in &mut lists {
        let Some(name) = list.owner.get("metadata").and_then(|metadata| metadata.get("name")) else { continue };
        let name = hosts[list.host].manifest.source.text[name.range()].trim_matches(['"', '\'']);
        list.accounts.extend(bindings.iter().filter(|(role, _)| *role == name).map(|(_, account)| *account));
    }
    lists
}

/// Directives that follow the last rule may print more, unless they only close what wraps the whole role.
fn end_of_list(manifest: &Manifest, rules: &Node, start: usize) -> usize {
    let mut end = manifest.line_end(manifest.source.text[..rules.range().end.max(start + 1)].trim_end().len());
    let Some(template) = manifest.template() else { return end };
    let mut at = end;
    while at < manifest.source.text.len()
        && template.masked.text[at..manifest.line_end(at)].trim().chars().all(|it| it == '#')
    {
        if !helm::prints_nothing(&manifest.source.text[at..manifest.line_end(at)]) {
            end = manifest.line_end(at);
        }
        at = manifest.line_end(at);
    }
    end
}

/// The rules in the named templates of the chart that a list includes.
fn included_rules(template: &Template, extent: &Range<usize>, path: &Path) -> Vec<Value> {
    let text = &template.source.text;
    let calls = template.directives_in(extent.clone()).iter().map(|range| &text[range.clone()]);
    let names: Vec<&str> = calls
        .filter(|call| call.contains("include") || call.contains("template"))
        .filter_map(|call| call.split('"').nth(1))
        .collect();
    let Some(top) = path.ancestors().find(|folder| folder.ends_with("templates")).filter(|_| !names.is_empty()) else {
        return Vec::new();
    };
    let mut rules = Vec::new();
    for entry in walkdir::WalkDir::new(top).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let Some(helpers) =
            Source::read(entry.path()).ok().filter(|it| it.text.contains("define")).map(|it| Template::of(&it))
        else {
            continue;
        };
        for block in &helpers.blocks {
            let opening = &helpers.source.text[block.whole.start..block.branches[0].start];
            if directive::first_word(opening) == "define"
                && opening.split('"').nth(1).is_some_and(|name| names.contains(&name))
            {
                let body = Source::new("", &helpers.masked.text[block.branches[0].clone()]);
                let documents = yaml::read(&body, Keys::Kubernetes, &mut Diagnostics::default()).unwrap_or_default();
                rules.extend(documents.iter().flat_map(Node::items).map(Node::to_value));
            }
        }
    }
    rules
}
