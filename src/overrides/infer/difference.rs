//! The override that turns one node into another, leaving aside the nodes below them.

use serde_json::{Value, json};

use super::{Body, Facing};
use crate::crd::schema::Schema;
use crate::text::data::{Data, Text};

pub fn add_marker(body: &mut Body, marker: &str) {
    push(body, "additionalMarkers", marker);
}

fn push(body: &mut Body, key: &str, item: &str) {
    if let Value::Array(items) = body.entry(key).or_insert(json!([])) {
        items.push(item.into());
    }
}

fn set(body: &mut Body, keyword: &str, value: Value) {
    body.entry("set").or_insert(Value::Null)[keyword] = value;
}

/// Whether all that was below the node is gone.
pub fn is_emptied(Facing { ours, wanted }: Facing) -> bool {
    ours.children().next().is_some() && wanted.children().next().is_none()
}

/// Everything but which properties there are and which of them are required.
pub fn keywords(node: Facing) -> Body {
    let Facing { ours, wanted } = node;
    let mut body = Body::new();
    // The keywords that have a key or a marker of their own, and so need no `set` or `unset`.
    let mut settled = vec!["description", "properties", "required"];
    if ours.description != wanted.description {
        body.insert("description".to_owned(), wanted.description.as_deref().unwrap_or_default().into());
    }
    if is_emptied(node) {
        add_marker(&mut body, "kubebuilder:validation:DropProperties");
        settled.push("items");
        // Without this, an object that is left empty is taken for a mistake.
        if wanted.stores_nothing() && ours.preserve_unknown_fields.is_none() {
            push(&mut body, "unset", "x-kubernetes-preserve-unknown-fields");
        }
        if wanted.additional_properties.is_none() {
            settled.push("additionalProperties");
        }
    } else if node.elements().is_some() {
        settled.push(if ours.items.is_some() { "items" } else { "additionalProperties" });
    }
    if wanted.preserves_unknown_fields() && !ours.preserves_unknown_fields() {
        add_marker(&mut body, "kubebuilder:pruning:PreserveUnknownFields");
        settled.push("x-kubernetes-preserve-unknown-fields");
    }
    if ours.is_map_list() && wanted.list_type.is_none() && wanted.list_map_keys.is_empty() {
        add_marker(&mut body, "kubebuilder:validation:DropListMapMarkers");
        settled.extend(["x-kubernetes-list-type", "x-kubernetes-list-map-keys"]);
    }
    let before = ours.keywords();
    let after = wanted.keywords();
    for keyword in Schema::KEYWORDS {
        let new = value_of(keyword, &after);
        if settled.contains(keyword) || value_of(keyword, &before) == new {
            continue;
        }
        match new {
            Some(new) => set(&mut body, keyword, new.clone().into_value()),
            None => push(&mut body, "unset", keyword),
        }
    }
    body
}

fn value_of<'a, 'b>(keyword: &str, keywords: &'b [(&str, Data<'a>)]) -> Option<&'b Data<'a>> {
    keywords.iter().find(|(name, _)| *name == keyword).map(|(_, data)| data)
}

/// The marker that a property of `parent` needs to be as required as it should be.
pub fn presence_marker(parent: Facing, name: &Text) -> Option<&'static str> {
    match (parent.ours.required.contains(name), parent.wanted.required.contains(name)) {
        (true, false) => Some("optional"),
        (false, true) => Some("required"),
        _ => None,
    }
}

/// Adds what `keywords` leaves out, by JSON names as a path rule takes them.
pub fn add_properties(node: Facing, body: &mut Body) {
    let Facing { ours, wanted } = node;
    let is_gone = |name: &Text| ours.properties.contains_key(name) && !wanted.properties.contains_key(name);
    if !is_emptied(node) {
        for name in ours.properties.keys().filter(|name| is_gone(name)) {
            push(body, "dropFields", name);
        }
    }
    for (name, added) in &wanted.properties {
        if !ours.properties.contains_key(name) {
            body.entry("addFields").or_insert(Value::Null)[name.as_str()] = added.to_value();
        }
    }
    // Dropped fields and the fields' own markers change `required` by themselves. To set the list would freeze it.
    let mut expected = Schema { required: ours.required.clone(), ..Schema::default() };
    expected.required.retain(|name| !is_gone(name));
    for name in ours.properties.keys().filter(|name| !is_gone(name)) {
        if wanted.required.contains(name) {
            expected.require(name);
        } else {
            expected.required.retain(|other| other != name);
        }
    }
    if expected.required == wanted.required {
        return;
    }
    if wanted.required.is_empty() {
        push(body, "unset", "required");
    } else {
        set(body, "required", json!(wanted.required));
    }
}
