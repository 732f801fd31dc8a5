//! The webhooks that the markers give, those that stand in a copy, and which is which.

use serde_json::Value;

use crate::files::helm::escape;
use crate::files::manifest::Manifest;
use crate::outputs::copy::Host;
use crate::text::yaml::{Entry, Node};

/// A webhook that the markers give, or gave.
#[derive(Clone, Copy)]
pub struct Generated<'a> {
    pub is_mutating: bool,
    pub value: &'a Value,
}

/// A webhook in a copy.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    /// The index of its file.
    pub host: usize,
    pub manifest: &'a Manifest,
    /// The object that it is a part of, and the list that it is an item of.
    document: &'a Node,
    pub list: &'a Node,
    pub node: &'a Node,
    /// `None` in a file that holds only a list of webhooks.
    is_mutating: Option<bool>,
    /// It is a definition in a ClusterServiceVersion.
    pub is_definition: bool,
}

/// For each of `hooks`, the index of its copy: the one of its name, or else of its path, now or `earlier`.
pub fn pair(hooks: &[Generated], earlier: &[Generated], all: &[Written]) -> Vec<Option<usize>> {
    let mut pairs: Vec<Option<usize>> = vec![None; hooks.len()];
    let written: Vec<(Value, Option<Value>)> = all.iter().map(|it| (it.name().into(), it.field("path"))).collect();
    for round in 0..3 {
        for (index, hook) in hooks.iter().enumerate() {
            let before = earlier.iter().find(|old| old.name() == hook.name());
            let wanted = [hook.field("name"), hook.field("path"), before.and_then(|old| old.field("path"))][round];
            if pairs[index].is_some() || wanted.is_none() {
                continue;
            }
            pairs[index] = written.iter().enumerate().position(|(at, (name, path))| {
                let is_of_its_sort = all[at].is_mutating.is_none_or(|is_mutating| is_mutating == hook.is_mutating);
                let found = if round == 0 { Some(name) } else { path.as_ref() };
                found == wanted && is_of_its_sort && !pairs.contains(&Some(at))
            });
        }
    }
    pairs
}

pub fn generated(configurations: &[Value]) -> Vec<Generated<'_>> {
    let mut hooks = Vec::new();
    for configuration in configurations {
        let is_mutating = configuration["kind"] == "MutatingWebhookConfiguration";
        hooks.extend(
            configuration["webhooks"].as_array().into_iter().flatten().map(|value| Generated { is_mutating, value }),
        );
    }
    hooks
}

pub fn written(hosts: &[Host]) -> Vec<Written<'_>> {
    let mut all = Vec::new();
    for (host, Host { manifest, .. }) in hosts.iter().enumerate() {
        let is_bare_list = |document: &&Node| document.items().iter().any(|item| item.get("clientConfig").is_some());
        for document in manifest.objects().chain(manifest.documents().iter().filter(is_bare_list)) {
            let definitions = document.get("spec").and_then(|spec| spec.get("webhookdefinitions"));
            let is_definition = definitions.is_some();
            let list = definitions.or(document.get("webhooks")).unwrap_or(document);
            for node in list.items() {
                let sort = if is_definition { node.get("type") } else { document.get("kind") }.and_then(Node::as_str);
                let is_mutating = sort.map(|sort| sort.starts_with("Mutating"));
                // A kustomize patch names a webhook too, but lacks what the server requires of one.
                let is_whole = node.get("admissionReviewVersions").or(node.get("sideEffects")).is_some();
                if is_whole && sort != Some("ConversionWebhook") {
                    all.push(Written { host, manifest, document, list, node, is_mutating, is_definition });
                }
            }
        }
    }
    all
}

/// The webhooks of a copy, in one set for each variant that a chart chooses among. A list that repeats a name of an
/// earlier one belongs to another variant.
pub fn variants(hosts: &[Host]) -> Vec<Vec<Written<'_>>> {
    let mut variants: Vec<Vec<Written>> = vec![Vec::new()];
    for list in written(hosts).chunk_by(|left, right| std::ptr::eq(left.list, right.list)) {
        let is_repeated =
            |old: &Written| list.iter().any(|new| new.name() == old.name() && new.is_mutating == old.is_mutating);
        match variants.iter_mut().find(|variant| !variant.iter().any(is_repeated)) {
            Some(variant) => variant.extend(list),
            None => variants.push(list.to_vec()),
        }
    }
    variants
}

impl<'a> Generated<'a> {
    pub fn name(&self) -> &'a str {
        self.value["name"].as_str().unwrap_or_default()
    }

    pub fn field(&self, field: &str) -> Option<&'a Value> {
        match field {
            "path" => self.value.pointer("/clientConfig/service/path"),
            "url" => self.value.pointer("/clientConfig/url"),
            _ => self.value.get(field),
        }
    }
}

impl<'a> Written<'a> {
    pub fn name(&self) -> &'a str {
        self.entry("name").map_or("", |entry| self.manifest.source.text[entry.value.range()].trim_matches(['"', '\'']))
    }

    /// The keys that lead to a field. `None` for one that a ClusterServiceVersion does not have.
    pub fn keys_of<'f>(&self, field: &'f str) -> Option<Vec<&'f str>> {
        Some(match (field, self.is_definition) {
            ("name", true) => vec!["generateName"],
            ("path", true) => vec!["webhookPath"],
            ("path", false) => vec!["clientConfig", "service", "path"],
            ("url", false) => vec!["clientConfig", "url"],
            ("namespaceSelector" | "matchConditions" | "url", true) => return None,
            _ => vec![field],
        })
    }

    pub fn entry(&self, field: &str) -> Option<&'a Entry> {
        let keys = self.keys_of(field)?;
        let (last, parents) = keys.split_last()?;
        parents.iter().try_fold(self.node, |node, key| node.get(key))?.entry(last)
    }

    pub fn field(&self, field: &str) -> Option<Value> {
        let value = self.entry(field)?.value.to_value();
        Some(if self.manifest.is_template() {
            escape::each_string(value, &|text| escape::undo(text).into_owned())
        } else {
            value
        })
    }

    pub fn can_stand_beside(&self, hook: &Generated) -> bool {
        self.is_definition || self.is_mutating.is_none_or(|is_mutating| is_mutating == hook.is_mutating)
    }

    pub fn has_service_of(&self, other: &Written) -> bool {
        let [own, others] = [self, other].map(|written| {
            let name = written.node.get("clientConfig")?.get("service")?.get("name")?;
            Some(&written.manifest.source.text[name.range()])
        });
        own.is_some() && own == others
    }

    /// Whether the chart works a field out. One that has no service works out its path too.
    pub fn is_by_directive(&self, field: &str) -> bool {
        let Some(template) = self.manifest.template() else { return false };
        let has_no_service = self.node.get("clientConfig").is_some_and(|client| client.get("service").is_none());
        self.entry(field).map_or(field == "path" && has_no_service, |entry| template.has_directive(entry))
    }

    pub fn text_of(&self, entry: &Entry) -> &'a str {
        &self.manifest.source.text[entry.key_start as usize..self.manifest.lines_of(&entry.value).end]
    }

    /// Whether a place in it stands under a condition that does not wrap its whole document.
    pub fn is_switched(&self, at: u32) -> bool {
        self.manifest.template().is_some_and(|it| it.block_around(at as usize, &self.document.range()).is_some())
    }

    pub fn has_block(&self, entry: &Entry) -> bool {
        let range = entry.key_start as usize..entry.value.range().end;
        self.manifest.template().is_some_and(|it| it.blocks.iter().any(|block| range.contains(&block.whole.start)))
    }
}
