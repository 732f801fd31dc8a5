//! The override that turns one node into another, leaving aside the nodes below them.

use serde_json::{Value, json};

use super::Body;
use crate::crd::schema::Schema;
use crate::text::data::Text;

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
pub fn is_emptied(ours: &Schema, wanted: &Schema) -> bool {
    ours.children().next().is_some() && wanted.children().next().is_none()
}

/// Everything but which properties there are and which of them are required.
pub fn keywords(ours: &Schema, wanted: &Schema) -> Body {
    let mut body = Body::new();
    let mut settled = vec!["description", "properties", "required"];
    if ours.description != wanted.description {
        body.insert("description".to_owned(), wanted.description.as_deref().unwrap_or_default().into());
    }
    if is_emptied(ours, wanted) {
        add_marker(&mut body, "kubebuilder:validation:DropProperties");
        settled.push("items");
        settled.extend(wanted.additional_properties.is_none().then_some("additionalProperties"));
    } else if ours.facing_elements(wanted).is_some() {
        settled.push(if ours.items.is_some() { "items" } else { "additionalProperties" });
    }
    if wanted.preserves_unknown_fields() && !ours.preserves_unknown_fields() {
        add_marker(&mut body, "kubebuilder:pruning:PreserveUnknownFields");
        settled.push("x-kubernetes-preserve-unknown-fields");
    }
    if ours.list_type.as_deref() == Some("map") && wanted.list_type.is_none() && wanted.list_map_keys.is_empty() {
        add_marker(&mut body, "kubebuilder:validation:DropListMapMarkers");
        settled.extend(["x-kubernetes-list-type", "x-kubernetes-list-map-keys"]);
    }
    let (before, after) = (ours.keywords(), wanted.keywords());
    for keyword in Schema::KEYWORDS.iter().filter(|keyword| !settled.contains(keyword)) {
        match [&before, &after].map(|all| all.iter().find(|(name, _)| name == keyword).map(|(_, data)| data)) {
            [old, new] if old == new => {}
            [_, Some(new)] => set(&mut body, keyword, new.clone().into_value()),
            [_, None] => push(&mut body, "unset", keyword),
        }
    }
    body
}

/// What `keywords` leaves out, by JSON names as a path rule takes them.
pub fn add_properties(ours: &Schema, wanted: &Schema, body: &mut Body) {
    let is_gone = |name: &Text| ours.properties.contains_key(name) && !wanted.properties.contains_key(name);
    if !is_emptied(ours, wanted) {
        ours.properties.keys().filter(|name| is_gone(name)).for_each(|name| push(body, "dropFields", name));
    }
    for (name, added) in wanted.properties.iter().filter(|(name, _)| !ours.properties.contains_key(*name)) {
        body.entry("addFields").or_insert(Value::Null)[name.as_str()] = added.to_value();
    }
    match &wanted.required[..] {
        required if ours.required.iter().filter(|name| !is_gone(name)).eq(required) => {}
        [] => push(body, "unset", "required"),
        required => set(body, "required", json!(required)),
    }
}
