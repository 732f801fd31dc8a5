//! Turns the tags in descriptions, and the templates' keyword for gates, into notes on each schema's origin.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;

use super::{Channel, Meaning};
use crate::crd::schema::{Behind, Gated, Schema};
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Diagnostics};

const KEYWORD: &str = "x-crdforge-gates";

/// An item of `KEYWORD`.
#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Item {
    Whole(Text),
    Values { gate: Text, values: Vec<Value> },
    Marker { gate: Text, marker: Text },
}

pub struct NoteTaker<'a> {
    channel: &'a Channel,
    diagnostics: &'a mut Diagnostics,
    /// By address. The root keeps each original alive.
    done: FxHashMap<*const Schema, Arc<Schema>>,
}

impl<'a> NoteTaker<'a> {
    pub fn new(channel: &'a Channel, diagnostics: &'a mut Diagnostics) -> NoteTaker<'a> {
        NoteTaker { channel, diagnostics, done: FxHashMap::default() }
    }

    /// A schema in which nothing changes stays shared.
    pub fn visit(&mut self, schema: &Arc<Schema>) -> Arc<Schema> {
        if let Some(done) = self.done.get(&Arc::as_ptr(schema)) {
            return Arc::clone(done);
        }
        let mut result = Arc::clone(schema);
        for (name, child) in schema.children() {
            let visited = self.visit(child);
            if !Arc::ptr_eq(&visited, child) {
                Arc::make_mut(&mut result).set_child(name, visited);
            }
        }
        if let Some((_, items)) = schema.other.iter().find(|(key, _)| key == KEYWORD) {
            self.read_keyword(items, Arc::make_mut(&mut result));
        }
        if let Some(description) = &schema.description
            && self.channel.tags.iter().any(|tag| tag.pattern.is_match(description))
        {
            self.read_tags(description, Arc::make_mut(&mut result));
        }
        self.done.insert(Arc::as_ptr(schema), Arc::clone(&result));
        result
    }

    fn read_keyword(&mut self, items: &Value, schema: &mut Schema) {
        schema.other.retain(|(key, _)| key != KEYWORD);
        let span = schema.origin.span();
        for item in items.as_array().map_or(std::slice::from_ref(items), Vec::as_slice) {
            let (gate, behind) = match Item::deserialize(item) {
                Ok(Item::Whole(gate)) => (gate, Behind::Whole),
                Ok(Item::Values { gate, values }) => (gate, Behind::Values(values)),
                Ok(Item::Marker { gate, marker }) => (gate, Behind::Marker(marker)),
                Err(_) => {
                    let error = Diagnostic::error(format!("{item} is no item of {KEYWORD}")).at(span.clone());
                    self.diagnostics
                        .report(error.help("write NAME, {gate: NAME, values: [...]} or {gate: NAME, marker: TEXT}"));
                    continue;
                }
            };
            schema.origin.gates.push(Gated { gate, behind, span: span.clone() });
        }
    }

    fn read_tags(&mut self, description: &str, schema: &mut Schema) {
        let mut text = description.to_owned();
        for tag in &self.channel.tags {
            let span = schema.origin.span().or_else(|| Some(tag.span.clone()));
            for found in tag.pattern.captures_iter(&text) {
                let behind = match &tag.meaning {
                    Meaning::Field => Behind::Whole,
                    Meaning::Marker(template) => {
                        let mut marker = String::new();
                        found.expand(template, &mut marker);
                        Behind::Marker(marker.into())
                    }
                    Meaning::Text(_) => continue,
                };
                schema.origin.gates.push(Gated {
                    gate: tag.gate.clone().unwrap_or_default(),
                    behind,
                    span: span.clone(),
                });
            }
            let replacement = match &tag.meaning {
                Meaning::Text(_) if tag.gate.as_ref().is_some_and(|gate| !self.channel.is_open(gate)) => continue,
                Meaning::Text(replacement) => replacement.as_str(),
                Meaning::Field | Meaning::Marker(_) => "",
            };
            text = tag.pattern.replace_all(&text, replacement).into_owned();
        }
        // A tag often has a line to itself, at the start or the end.
        schema.description = Some(text.trim_matches('\n')).filter(|text| !text.is_empty()).map(Text::from);
    }
}
