//! Finds the rules of the roles in a copy, and the service accounts that each role is bound to.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::hosts::Host;
use super::permissions::{self, Permission};
use crate::files::helm::directive::{self, Block};
use crate::files::helm::{self, Template};
use crate::files::manifest::Manifest;
use crate::text::diagnostic::Diagnostics;
use crate::text::source::Source;
use crate::text::yaml::{self, Entry, Keys, Node};

/// The rules of one role in a copy.
pub struct RuleList<'a> {
    /// The index of its file.
    pub host: usize,
    /// `ClusterRole` or `Role`. `None` for a file that holds only rules.
    pub kind: Option<&'a str>,
    /// The role itself, if a directive prints even its `rules` key.
    pub rules: &'a Node,
    /// Its text, up to whatever follows it.
    pub extent: Range<usize>,
    /// Where its last rule ends.
    pub last_line: Option<usize>,
    /// As they are written. A ClusterServiceVersion's lists have neither.
    pub name: Option<&'a str>,
    pub namespace: Option<&'a str>,
    /// It stands under a condition.
    pub is_switched: bool,
    /// The service accounts that it is bound to, as they are written.
    pub accounts: Vec<String>,
    pub permissions: BTreeSet<Permission>,
}

pub fn find(hosts: &[Host]) -> Vec<RuleList<'_>> {
    let bindings = bindings(hosts);
    let mut lists = Vec::new();
    for (index, host) in hosts.iter().enumerate() {
        let manifest = &host.manifest;
        let extent_of = |rules: &Entry| rules.key_start as usize..end_of_list(manifest, &rules.value, rules.key_start);

        // A script may cut the rules out for a chart to include.
        for document in manifest.documents() {
            if document.items().iter().any(|item| item.get("verbs").is_some()) {
                let extent = document.start as usize..end_of_list(manifest, document, document.start);
                lists.push(RuleList::new(index, host, None, document, extent));
            }
        }

        for object in manifest.objects() {
            let kind = object.get("kind").and_then(Node::as_str).filter(|kind| kind.ends_with("Role"));
            let [name, namespace] =
                ["name", "namespace"].map(|key| Some(as_written(manifest, object.get("metadata")?.get(key)?)));
            let role = match object.entry("rules") {
                Some(rules) if object.get("metadata").is_some() => Some((&rules.value, extent_of(rules))),
                None if kind.is_some() && manifest.is_template() => Some((object, 0..manifest.source.text.len())),
                _ => None,
            };
            if let Some((rules, extent)) = role {
                let own = bindings.iter().filter(|(role, _)| name == Some(role.as_str()));
                let accounts = own.map(|(_, account)| account.clone()).collect();
                lists.push(RuleList { name, namespace, accounts, ..RuleList::new(index, host, kind, rules, extent) });
            }

            // A ClusterServiceVersion has a list for each service account.
            let install = ["spec", "install", "spec"].iter().try_fold(object, |node, key| node.get(key));
            for (key, kind) in [("clusterPermissions", "ClusterRole"), ("permissions", "Role")] {
                for item in install.and_then(|install| install.get(key)).map_or(&[][..], Node::items) {
                    let Some(rules) = item.entry("rules") else { continue };
                    let accounts =
                        Vec::from_iter(item.get("serviceAccountName").map(|it| as_written(manifest, it).to_owned()));
                    let list = RuleList::new(index, host, Some(kind), &rules.value, extent_of(rules));
                    lists.push(RuleList { accounts, ..list });
                }
            }
        }
    }
    lists
}

impl<'a> RuleList<'a> {
    fn new(index: usize, host: &Host, kind: Option<&'a str>, rules: &'a Node, extent: Range<usize>) -> RuleList<'a> {
        let blocks = host.manifest.template().map_or(&[][..], |template| &template.blocks);
        let own = own_rules(rules, extent.start, blocks);
        let last_line =
            own.last().map(|last| host.manifest.source.span(last.range().end - 1..last.range().end - 1).line());
        let mut all: Vec<Value> = own.iter().map(Node::to_value).collect();
        if let Some(template) = host.manifest.template() {
            all.extend(included_rules(template, &extent, &host.path));
        }
        let permissions = permissions::of_rules(&all);
        let is_switched = blocks.iter().any(|block| block.whole.contains(&rules.range().start));
        let (name, namespace, accounts) = Default::default();
        RuleList { host: index, kind, rules, extent, last_line, name, namespace, is_switched, accounts, permissions }
    }

    /// A split role is all those that are bound to one service account. Where no binding is seen, it is all of one kind.
    pub fn parts<'b>(&self, lists: &'b [RuleList<'a>]) -> Vec<&'b RuleList<'a>> {
        let is_part = |list: &&RuleList| {
            let shares_an_account = list.accounts.iter().any(|account| self.accounts.contains(account));
            (list.kind == self.kind || list.kind == Some("ClusterRole"))
                && (shares_an_account || (self.accounts.is_empty() && list.accounts.is_empty()))
        };
        lists.iter().filter(is_part).collect()
    }
}

/// A rule below the `end` of the condition around a role is no part of it. It breaks the chart when the role is off.
fn own_rules<'a>(rules: &'a Node, start: usize, blocks: &[Block]) -> &'a [Node] {
    let items = rules.items();
    let Some(first) = items.first() else { return items };
    let wraps_the_start = |block: &&Block| block.whole.contains(&start) && block.whole.contains(&first.range().start);
    let end = blocks
        .iter()
        .filter(wraps_the_start)
        .filter(|block| block.branches.len() == 1)
        .map(|block| block.whole.end)
        .min();
    &items[..items.partition_point(|item| end.is_none_or(|end| item.range().start < end))]
}

/// The name of each bound role with that of a subject. A chart may bind a role in any of its templates.
fn bindings(hosts: &[Host]) -> Vec<(String, String)> {
    let others = if let [only] = hosts { templates_with(&only.path, "roleRef") } else { Vec::new() };
    let others: Vec<Manifest> = others.into_iter().filter_map(|source| Manifest::parse_to_edit(source).ok()).collect();
    let mut bindings = Vec::new();
    for manifest in hosts.iter().map(|host| &host.manifest).chain(&others) {
        for object in manifest.objects() {
            let Some(role) = object.get("roleRef").and_then(|role| role.get("name")) else { continue };
            let subjects = object.get("subjects").map_or(&[][..], Node::items);
            for subject in subjects.iter().filter_map(|subject| subject.get("name")) {
                bindings.push((as_written(manifest, role).to_owned(), as_written(manifest, subject).to_owned()));
            }
        }
    }
    bindings
}

/// Names in a chart are mostly directives, which are the same if their text is.
fn as_written<'a>(manifest: &'a Manifest, name: &Node) -> &'a str {
    manifest.source.text[name.range()].trim_matches(['"', '\''])
}

/// Directives that follow the last rule may print more, unless they only close what wraps the whole role.
fn end_of_list(manifest: &Manifest, rules: &Node, start: u32) -> usize {
    let text = &manifest.source.text;
    let mut end = manifest.line_end(text[..rules.range().end.max(start as usize + 1)].trim_end().len());
    let Some(template) = manifest.template() else { return end };

    // A line that holds only directives is masked as a comment.
    let mut line = end..manifest.line_end(end);
    while !line.is_empty() && template.masked.text[line.clone()].trim().chars().all(|letter| letter == '#') {
        if !helm::prints_nothing(&text[line.clone()]) {
            end = line.end;
        }
        line = line.end..manifest.line_end(line.end);
    }
    end
}

/// The rules in the named templates of the chart that a list includes.
fn included_rules(template: &Template, extent: &Range<usize>, path: &Path) -> Vec<Value> {
    let calls = template.directives_in(extent.clone()).iter().map(|range| &template.source.text[range.clone()]);
    let includes = calls.filter(|call| call.contains("include") || call.contains("template"));
    let names: Vec<&str> = includes.filter_map(|call| call.split('"').nth(1)).collect();
    if names.is_empty() {
        return Vec::new();
    }

    let mut rules = Vec::new();
    for source in templates_with(path, "define") {
        let helpers = Template::of(&source);
        for block in &helpers.blocks {
            let opening = &source.text[block.whole.start..block.branches[0].start];
            let is_included = opening.split('"').nth(1).is_some_and(|name| names.contains(&name));
            if directive::first_word(opening) == "define" && is_included {
                let body = Source::new("", &helpers.masked.text[block.branches[0].clone()]);
                for document in yaml::read(&body, Keys::Kubernetes, &mut Diagnostics::default()).unwrap_or_default() {
                    rules.extend(document.get("rules").unwrap_or(&document).items().iter().map(Node::to_value));
                }
            }
        }
    }
    rules
}

/// Of the chart that a file lies in, the templates that have a word in them.
fn templates_with(file: &Path, word: &str) -> Vec<Arc<Source>> {
    let top = file.ancestors().find(|folder| folder.ends_with("templates"));
    let entries = top.into_iter().flat_map(walkdir::WalkDir::new).flatten().filter(|entry| entry.file_type().is_file());
    entries.filter_map(|entry| Source::read(entry.path()).ok()).filter(|source| source.text.contains(word)).collect()
}
