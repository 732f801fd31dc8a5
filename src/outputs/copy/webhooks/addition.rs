//! The text of a webhook that a copy gains. It has the service of a sibling, and the selectors that all have alike.

use std::ops::Range;

use serde_json::{Value, json};

use super::pairing::{Generated, Written};
use super::{FIELDS, SELECTORS};
use crate::files::helm::escape;
use crate::outputs::copy::hosts::{Host, yaml_lines};
use crate::text::yaml::Entry;

/// What says where a definition in a ClusterServiceVersion is served.
const DEFINITION_ADDRESS: [&str; 3] = ["containerPort", "deploymentName", "targetPort"];

pub struct Edit {
    /// The index of its file.
    pub host: usize,
    pub range: Range<usize>,
    pub text: String,
}

/// `None` if no sibling is plain enough to be its model.
pub fn of(hook: &Generated, siblings: &[Written]) -> Option<Edit> {
    let plain: Vec<&Written> = siblings.iter().filter(|it| !it.is_switched(it.node.start) && !it.node.flow).collect();
    let has_url = hook.field("url").is_some();
    let has_plain_address = |sibling: &&&Written| match sibling.node.entry("clientConfig") {
        Some(client) => has_url || (!sibling.has_block(client) && client.value.get("service").is_some()),
        None => !has_url,
    };
    let model = plain.iter().find(has_plain_address)?;
    let (manifest, source) = (model.manifest, &model.manifest.source.text);

    // The model's address may hold directives, so it is put in as it is written once the rest is YAML.
    let mut item = fields_of(hook, model)?;
    let address = if has_url { Vec::new() } else { address_of(model)? };
    for (index, (parents, entry)) in address.iter().enumerate() {
        parents.iter().fold(&mut item, |slot, key| &mut slot[key])[entry.key.as_str()] = stand_in(index).into();
    }
    item.sort_all_objects();
    let lines = manifest.own_lines(model.node).ok()?;
    let (indent, _) = source[lines.clone()].split_once('-')?;
    let mut text: String = yaml_lines(&json!([item])).iter().map(|line| format!("{indent}{line}\n")).collect();
    for (index, (_, entry)) in address.iter().enumerate() {
        text = text.replace(&stand_in(index), &source[entry.value.range()]);
    }

    // A selector that only one sibling has is that one's own.
    for entry in SELECTORS.iter().filter(|key| item.get(key).is_none()).filter_map(|key| model.node.entry(key)) {
        let written = model.text_of(entry);
        let has_it_too =
            |other: &Written| other.node.entry(&entry.key).is_some_and(|own| other.text_of(own) == written);
        let is_plain = !model.is_switched(entry.key_start) && !model.has_block(entry);
        if is_plain && siblings.len() > 1 && siblings.iter().all(has_it_too) {
            text += &format!("{indent}  {written}");
        }
    }

    // The same goes for one under a condition.
    let blocks = manifest.template().map_or(&[][..], |template| &template.blocks);
    let mut copied = lines.start;
    for block in blocks.iter().filter(|block| siblings.len() > 1 && lines.contains(&block.whole.start)) {
        let written = &source[block.whole.clone()];
        let has_it_too =
            |other: &Written| other.manifest.source.text[other.manifest.lines_of(other.node)].contains(written);
        let is_a_selector = SELECTORS.iter().any(|key| written.contains(key) && !text.contains(key));
        if block.whole.start >= copied && is_a_selector && siblings.iter().all(has_it_too) {
            text += &format!("{indent}  {written}\n");
            copied = block.whole.end;
        }
    }

    let at = position(hook, &plain)?;
    Some(Edit { host: model.host, range: at..at, text })
}

/// For the user to add, in the form that the copy takes.
pub fn to_show(hook: &Generated, hosts: &[Host]) -> Value {
    let mut item = hook.value.clone();
    if hosts.iter().any(|host| host.manifest.source.text.contains("kind: ClusterServiceVersion")) {
        let definition = json!({
            "clientConfig": null, "name": null, "namespaceSelector": null, "matchConditions": null,
            "deploymentName": "YOUR-DEPLOYMENT", "generateName": hook.name(), "type": type_of(hook),
            "webhookPath": hook.field("path"),
        });
        json_patch::merge(&mut item, &definition);
        item.sort_all_objects();
    }
    item
}

fn type_of(hook: &Generated) -> &'static str {
    if hook.is_mutating { "MutatingAdmissionWebhook" } else { "ValidatingAdmissionWebhook" }
}

fn stand_in(index: usize) -> String {
    format!("crdforge-stand-in-{index}-")
}

/// What the marker gives, under the keys that the model has for it.
fn fields_of(hook: &Generated, model: &Written) -> Option<Value> {
    let mut item = json!({ model.keys_of("name")?[0]: hook.name() });
    if model.is_definition {
        item["type"] = type_of(hook).into();
    }
    for (field, _) in FIELDS {
        if let Some((keys, value)) = model.keys_of(field).zip(hook.field(field)) {
            *keys.iter().fold(&mut item, |slot, key| &mut slot[key]) = value.clone();
        }
    }
    Some(if model.manifest.is_template() { escape::each_string(item, &escape::braces) } else { item })
}

/// The entries that say where a webhook is served, each with the keys that lead to it.
fn address_of<'a>(model: &Written<'a>) -> Option<Vec<(&'static [&'static str], &'a Entry)>> {
    if model.is_definition {
        return Some(DEFINITION_ADDRESS.iter().filter_map(|key| Some((&[][..], model.node.entry(key)?))).collect());
    }
    let client = model.node.get("clientConfig")?;
    let of_service = client.get("service")?.entries().iter().filter(|entry| entry.key != "path");
    let mut address = Vec::from_iter(of_service.map(|entry| (&["clientConfig", "service"][..], entry)));
    address.extend(client.entry("caBundle").map(|entry| (&["clientConfig"][..], entry)));
    Some(address)
}

/// Among its siblings by name.
fn position(hook: &Generated, plain: &[&Written]) -> Option<usize> {
    let last = plain.last()?;
    let (manifest, source) = (last.manifest, &last.manifest.source.text);
    let end = manifest.extent_of(last.node).end.min(manifest.lines_of(last.node).end);

    // Directives below the last webhook may print more of it, so there the new one goes above.
    let is_open = source[end..].trim_start().starts_with("{{") || !source[..end].ends_with('\n');
    let next = plain.iter().find(|sibling| sibling.name() > hook.name()).or(is_open.then_some(last));
    Some(next.map_or(end, |next| manifest.lines_of(next.node).start))
}
