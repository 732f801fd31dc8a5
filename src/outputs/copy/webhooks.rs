//! The copies of generated webhook configurations: in a chart, in a bundle, or among a ClusterServiceVersion's
//! webhook definitions. Services, namespaces and directives stay the copy's.

use std::collections::BTreeSet;
use std::ops::Range;

use serde_json::{Value, json};

use super::follow::not_always_there;
use super::hosts::{GeneratedCopy, Host, by_hand, yaml_lines};
use crate::files::helm::escape;
use crate::files::manifest::Manifest;
use crate::files::staged::OutputFile;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::display_path;
use crate::text::yaml::{Entry, Node};

/// What follows the markers, each with the value that the server gives it if it is left out.
const FIELDS: [(&str, &str); 11] = [
    ("admissionReviewVersions", "null"),
    ("failurePolicy", "\"Fail\""),
    ("matchConditions", "null"),
    ("matchPolicy", "\"Equivalent\""),
    ("namespaceSelector", "null"),
    ("objectSelector", "null"),
    ("path", "null"),
    ("reinvocationPolicy", "\"Never\""),
    ("rules", "null"),
    ("sideEffects", "null"),
    ("timeoutSeconds", "10"),
];
/// Few markers give these, and many charts add them.
const SELECTORS: [&str; 3] = ["matchConditions", "namespaceSelector", "objectSelector"];

/// A webhook that the markers give, or gave.
#[derive(Clone, Copy)]
pub struct Generated<'a> {
    is_mutating: bool,
    value: &'a Value,
}

/// A webhook in a copy.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub host: usize,
    manifest: &'a Manifest,
    /// The object that it is a part of, and the list that it is an item of.
    document: &'a Node,
    list: &'a Node,
    node: &'a Node,
    /// `None` in a file that holds only a list of webhooks.
    is_mutating: Option<bool>,
    /// It is a definition in a ClusterServiceVersion.
    is_definition: bool,
}

pub fn follow(copy: &GeneratedCopy, diagnostics: &mut Diagnostics) -> Result<Vec<OutputFile>> {
    let mut hosts = copy.hosts(&["clientConfig", "webhookdefinitions"])?;
    let (hooks, earlier) = (generated(copy.objects), generated(copy.earlier));

    // First whole webhooks come and go.
    let edits = additions_and_removals(copy, &hosts, &hooks, &earlier, diagnostics)?;
    let mut used: BTreeSet<usize> = edits.iter().map(|(host, ..)| *host).collect();
    for index in &used {
        let mut text = hosts[*index].manifest.source.text.clone();
        for (_, range, new) in edits.iter().rev().filter(|(host, ..)| host == index) {
            text.replace_range(range.clone(), new);
        }
        hosts[*index].manifest = hosts[*index].manifest.with_text(&text)?;
    }

    // Then the fields of each follow.
    let all = written(&hosts);
    let mut changes: Vec<Vec<(&Node, Value, Value)>> = vec![Vec::new(); hosts.len()];
    for (hook, written) in hooks.iter().zip(pair(&hooks, &earlier, &all)) {
        let Some(written) = written.map(|index| all[index]) else { continue };
        used.insert(written.host);
        let before = earlier.iter().find(|old| old.name() == hook.name() || old.field("path") == hook.field("path"));
        let (old, new) = written.change_to(hook, before, copy, diagnostics);
        changes[written.host].extend((old != new).then_some((written.node, old, new)));
    }
    used.into_iter().map(|index| Ok(hosts[index].with_text(edited(&hosts[index], &changes[index])?))).collect()
}

/// The host's text with the changes, read back.
fn edited(host: &Host, changes: &[(&Node, Value, Value)]) -> Result<String> {
    let wanted = || changes.iter().map(|(.., new)| new.clone());
    let text = host.manifest.edited(changes).map_err(|error| by_hand(error, wanted()))?;
    if changes.is_empty() || !host.manifest.is_template() {
        return Ok(text);
    }
    let after = [Host { path: host.path.clone(), original: None, manifest: host.manifest.with_text(&text)? }];
    for (old, new) in written(std::slice::from_ref(host)).iter().zip(written(&after)) {
        let Some((.., wanted)) = changes.iter().find(|(node, ..)| std::ptr::eq(*node, old.node)) else { continue };
        let template = new.manifest.template();
        if let Some(lacking) = template.and_then(|it| not_always_there(wanted, Some(new.node), it, &new.node.range())) {
            let message = format!(
                "{} would not always render the webhook {} as its marker has it",
                host.manifest.source.name,
                old.name()
            );
            let finding = Diagnostic::of(code::EDIT_BY_HAND, message).at(host.manifest.source.span(old.node.range()));
            return Err(by_hand(finding, Some(lacking)));
        }
    }
    Ok(text)
}

/// Each is the index of a host, a part of its text, and what replaces that. They are in order.
fn additions_and_removals(
    copy: &GeneratedCopy,
    hosts: &[Host],
    hooks: &[Generated],
    earlier: &[Generated],
    diagnostics: &mut Diagnostics,
) -> Result<Vec<(usize, Range<usize>, String)>> {
    let all = written(hosts);
    let (pairs, earlier_pairs) = (pair(hooks, earlier, &all), pair(earlier, &[], &all));
    let ours = pairs.iter().zip(hooks).chain(earlier_pairs.iter().zip(earlier));
    let ours: Vec<(Written, bool)> =
        ours.filter_map(|(index, hook)| Some((all[(*index)?], hook.is_mutating))).collect();
    let mut edits = Vec::new();
    for (hook, _) in hooks.iter().zip(&pairs).filter(|(_, written)| written.is_none()) {
        if copy.kept.of(copy.path, hook.name()).may_lack("webhook") {
            continue;
        }
        let can_hold =
            |(written, is_mutating): &&(Written, bool)| written.is_definition || *is_mutating == hook.is_mutating;
        let list = ours.iter().find(can_hold).map(|(written, _)| written.list);
        let siblings: Vec<Written> =
            all.iter().filter(|it| list.is_some_and(|list| std::ptr::eq(it.list, list))).copied().collect();
        edits.push(addition(hook, &siblings).ok_or_else(|| {
            let path = siblings.first().map_or(copy.path, |sibling| &hosts[sibling.host].path);
            let message = format!(
                "{} lacks the webhook {}, and has no plain one that it could be like",
                display_path(path),
                hook.name()
            );
            by_hand(Diagnostic::of(code::EDIT_BY_HAND, message), Some(json!([hook.value])))
        })?);
    }

    for (index, written) in all.iter().enumerate().filter(|(index, _)| !pairs.contains(&Some(*index))) {
        let place = written.manifest.source.span(written.node.range());
        let kept = copy.kept.of(copy.path, written.name());
        if earlier_pairs.contains(&Some(index)) {
            let lines = written.manifest.own_lines(written.node).map(|_| written.manifest.extent_of(written.node))?;
            edits.push((written.host, lines, String::new()));
        } else if ours.iter().any(|(other, _)| std::ptr::eq(other.list, written.list)) && !kept.may_lack("marker") {
            let message = format!("{} has the webhook {}, which no marker gives", place.source.name, written.name());
            let help = ["delete it, or".to_owned()].into_iter().chain(kept.how_to_keep(["marker"]));
            diagnostics.report(Diagnostic::of(code::WEBHOOK_WITHOUT_MARKER, message).at(place).help_lines(help));
        }
    }
    edits.sort_by_key(|(host, range, _)| (*host, range.start, range.end));
    Ok(edits)
}

/// A new webhook has the service of a sibling, and whatever else all its siblings have alike.
fn addition(hook: &Generated, siblings: &[Written]) -> Option<(usize, Range<usize>, String)> {
    let plain: Vec<&Written> = siblings.iter().filter(|it| !it.is_switched(it.node.start) && !it.node.flow).collect();
    let model = plain.iter().find(|it| it.node.entry("clientConfig").is_none_or(|entry| !it.has_block(entry)))?;
    let (manifest, text) = (model.manifest, &model.manifest.source.text);
    let escaped = |value: &Value| {
        if manifest.is_template() { escape::each_string(value.clone(), &escape::braces) } else { value.clone() }
    };

    // What the model has is put in as it is written, once the rest is YAML.
    let mut item = json!({});
    let mut stand_ins: Vec<&str> = Vec::new();
    let mut as_written = |node: &Node| {
        stand_ins.push(&text[node.range()]);
        Value::from(format!("crdforge-stand-in-{}-", stand_ins.len() - 1))
    };
    if model.is_definition {
        for entry in model
            .node
            .entries()
            .iter()
            .filter(|it| ["containerPort", "deploymentName", "targetPort"].contains(&it.key.as_str()))
        {
            item[entry.key.as_str()] = as_written(&entry.value);
        }
        item["type"] = if hook.is_mutating { "MutatingAdmissionWebhook" } else { "ValidatingAdmissionWebhook" }.into();
    } else {
        let client = model.node.get("clientConfig")?;
        for entry in client.get("service")?.entries().iter().filter(|entry| entry.key != "path") {
            item["clientConfig"]["service"][entry.key.as_str()] = as_written(&entry.value);
        }
        if let Some(authority) = client.get("caBundle") {
            item["clientConfig"]["caBundle"] = as_written(authority);
        }
    }
    item[model.keys_of("name")?[0]] = hook.name().into();
    for (field, _) in FIELDS {
        if let Some((keys, value)) = model.keys_of(field).zip(hook.field(field)) {
            *keys.iter().fold(&mut item, |slot, key| &mut slot[key]) = escaped(value);
        }
    }
    let lines = manifest.own_lines(model.node).ok()?;
    let indent = &text[lines.start..lines.start + text[lines.clone()].find('-')?];
    let mut new: String = yaml_lines(&json!([item])).iter().map(|line| format!("{indent}{line}\n")).collect();
    for (index, written) in stand_ins.iter().enumerate() {
        new = new.replace(&format!("crdforge-stand-in-{index}-"), written);
    }
    for entry in
        model.node.entries().iter().filter(|it| {
            item.get(it.key.as_str()).is_none() && !model.is_switched(it.key_start) && !model.has_block(it)
        })
    {
        let written = model.text_of(entry);
        let is_shared =
            siblings.iter().all(|it| it.node.entry(&entry.key).is_some_and(|own| it.text_of(own) == written));
        if is_shared && siblings.len() > 1 && SELECTORS.contains(&entry.key.as_str()) {
            new += &format!("{indent}  {written}");
        }
    }

    // Directives below a webhook may print more of it, so there the new one goes above.
    let next = plain.iter().find(|sibling| sibling.name() > hook.name());
    let last = plain.last()?;
    let end = manifest.extent_of(last.node).end.min(manifest.lines_of(last.node).end);
    let is_open = text[end..].trim_start().starts_with("{{") || !text[..end].ends_with('\n');
    let at = next.or(is_open.then_some(last)).map_or(end, |below| manifest.lines_of(below.node).start);
    Some((model.host, at..at, new))
}

/// For each of `hooks`, the index of its copy: the one of its name, or else of its path, now or `earlier`.
pub fn pair(hooks: &[Generated], earlier: &[Generated], all: &[Written]) -> Vec<Option<usize>> {
    let mut pairs: Vec<Option<usize>> = vec![None; hooks.len()];
    let path_before = |hook: &Generated| earlier.iter().find(|old| old.name() == hook.name())?.field("path").cloned();
    let tests: [&dyn Fn(&Generated, &Written) -> bool; 3] = [
        &|hook, written| written.name() == hook.name(),
        &|hook, written| written.field("path").is_some() && written.field("path").as_ref() == hook.field("path"),
        &|hook, written| written.field("path").is_some() && written.field("path") == path_before(hook),
    ];
    for is_copy_of in tests {
        for (index, hook) in hooks.iter().enumerate() {
            let is_free = |at: &usize| {
                all[*at].is_mutating.is_none_or(|it| it == hook.is_mutating) && !pairs.contains(&Some(*at))
            };
            pairs[index] =
                pairs[index].or_else(|| (0..all.len()).find(|at| is_copy_of(hook, &all[*at]) && is_free(at)));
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
        let bare_lists =
            manifest.documents().iter().filter(|it| it.items().iter().any(|item| item.get("clientConfig").is_some()));
        for document in manifest.objects().chain(bare_lists) {
            let definitions = document.get("spec").and_then(|spec| spec.get("webhookdefinitions"));
            let list = definitions.or(document.get("webhooks")).unwrap_or(document);
            for node in list.items() {
                let sort =
                    if definitions.is_some() { node.get("type") } else { document.get("kind") }.and_then(Node::as_str);
                let is_mutating = sort.map(|sort| sort.starts_with("Mutating"));
                // A kustomize patch names a webhook too, but lacks what the server requires of one.
                if sort != Some("ConversionWebhook")
                    && node.get("admissionReviewVersions").or(node.get("sideEffects")).is_some()
                {
                    all.push(Written {
                        host,
                        manifest,
                        document,
                        list,
                        node,
                        is_mutating,
                        is_definition: definitions.is_some(),
                    });
                }
            }
        }
    }
    all
}

impl<'a> Generated<'a> {
    fn name(&self) -> &'a str {
        self.value["name"].as_str().unwrap_or_default()
    }

    fn field(&self, field: &str) -> Option<&'a Value> {
        if field == "path" { self.value.pointer("/clientConfig/service/path") } else { self.value.get(field) }
    }
}

impl<'a> Written<'a> {
    fn name(&self) -> &'a str {
        self.entry("name").map_or("", |entry| self.manifest.source.text[entry.value.range()].trim_matches(['"', '\'']))
    }

    /// The keys that lead to a field. `None` for one that a ClusterServiceVersion does not have.
    fn keys_of<'f>(&self, field: &'f str) -> Option<Vec<&'f str>> {
        Some(match (field, self.is_definition) {
            ("name", true) => vec!["generateName"],
            ("path", true) => vec!["webhookPath"],
            ("path", false) => vec!["clientConfig", "service", "path"],
            ("namespaceSelector" | "matchConditions", true) => return None,
            _ => vec![field],
        })
    }

    fn entry(&self, field: &str) -> Option<&'a Entry> {
        let keys = self.keys_of(field)?;
        let (last, parents) = keys.split_last()?;
        parents.iter().try_fold(self.node, |node, key| node.get(key))?.entry(last)
    }

    fn field(&self, field: &str) -> Option<Value> {
        let value = self.entry(field)?.value.to_value();
        Some(if self.manifest.is_template() {
            escape::each_string(value, &|text| escape::undo(text).into_owned())
        } else {
            value
        })
    }

    fn text_of(&self, entry: &Entry) -> &'a str {
        &self.manifest.source.text[entry.key_start as usize..self.manifest.lines_of(&entry.value).end]
    }

    fn is_switched(&self, at: u32) -> bool {
        self.manifest.template().is_some_and(|it| it.block_around(at as usize, &self.document.range()).is_some())
    }

    fn has_block(&self, entry: &Entry) -> bool {
        let range = entry.key_start as usize..entry.value.range().end;
        self.manifest.template().is_some_and(|it| it.blocks.iter().any(|block| range.contains(&block.whole.start)))
    }

    /// The fields that must change, as they are and as they must be. `before` is what its marker gave before.
    fn change_to(
        &self,
        hook: &Generated,
        before: Option<&Generated>,
        copy: &GeneratedCopy,
        diagnostics: &mut Diagnostics,
    ) -> (Value, Value) {
        let kept = copy.kept.of(copy.path, hook.name());
        let (mut old, mut new) = (json!({}), json!({}));
        let was_renamed = before.is_some_and(|before| before.name() == self.name() && before.name() != hook.name());
        for (field, default) in FIELDS.into_iter().chain(was_renamed.then_some(("name", "null"))) {
            let Some(keys) = self.keys_of(field) else { continue };
            let (wanted, present) = (hook.field(field), self.field(field));
            let as_served = |value: Option<&Value>| {
                normalised(value.cloned().unwrap_or_else(|| serde_json::from_str(default).unwrap_or_default()))
            };
            let is_the_copys = wanted.is_none()
                && SELECTORS.contains(&field)
                && before.is_none_or(|it| it.field(field) != present.as_ref());
            if is_the_copys || as_served(wanted) == as_served(present.as_ref()) {
                continue;
            }
            // A directive is the chart's choice, for as long as the marker stays as it was.
            let has_directive = self.manifest.template().is_some_and(|template| match self.entry(field) {
                Some(entry) => template.has_directive(entry),
                None => {
                    field == "path"
                        && self.node.entry("clientConfig").is_some_and(|it| it.value.get("service").is_none())
                }
            });
            let in_file = if has_directive { None } else { present.as_ref() };
            if kept.keeps(field, wanted, in_file, diagnostics) || has_directive {
                continue;
            }
            for (side, value) in [(&mut old, present.as_ref()), (&mut new, wanted)] {
                let Some((last, parents)) = keys.split_last() else { continue };
                let parent = parents.iter().fold(side, |slot, key| &mut slot[key]);
                *parent = if parent.is_object() { parent.take() } else { json!({}) };
                if let Some(value) = value {
                    parent[last] = value.clone();
                }
            }
        }
        (old, new)
    }
}

/// The order within a rule does not count, and nor does a scope of `*`.
fn normalised(mut value: Value) -> Value {
    for rule in value.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        rule.retain(|key, scope| key != "scope" || scope != "*");
        for list in rule.values_mut().filter_map(Value::as_array_mut) {
            list.sort_by_key(Value::to_string);
        }
    }
    value
}
