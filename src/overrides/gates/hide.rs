//! Takes out of a schema what is behind a closed gate, and applies the markers that are behind an open one.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::Channel;
use crate::crd::schema::{Behind, Gated, Hidden, Schema};
use crate::overrides::edit;
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::Source;
use crate::types::compat::Release;
use crate::types::marker::{self, Effect, Marker, Target};

pub struct Hider<'a> {
    channel: &'a Channel,
    diagnostics: &'a mut Diagnostics,
    /// By address. The root keeps each original alive.
    done: FxHashMap<*const Schema, Visited>,
}

#[derive(Clone)]
struct Visited {
    schema: Arc<Schema>,
    /// The gated markers that speak of more than the schema: of its parent's `required`, or of the whole CRD.
    outer_markers: Arc<Vec<Marker>>,
}

impl<'a> Hider<'a> {
    pub fn new(channel: &'a Channel, diagnostics: &'a mut Diagnostics) -> Hider<'a> {
        Hider { channel, diagnostics, done: FxHashMap::default() }
    }

    /// The schema of a version, and the markers that are yet to be applied to its CRD.
    pub fn root(mut self, root: &Arc<Schema>) -> (Arc<Schema>, Arc<Vec<Marker>>) {
        let Visited { schema, outer_markers } = self.visit(root);
        (schema, outer_markers)
    }

    fn visit(&mut self, schema: &Arc<Schema>) -> Visited {
        if let Some(done) = self.done.get(&Arc::as_ptr(schema)) {
            return done.clone();
        }
        let mut result = Arc::clone(schema);
        for (name, child) in schema.children() {
            // A hidden field is visited too, so that a slip in it is an error in every channel.
            let visited = self.visit(child);
            if !Arc::ptr_eq(&visited.schema, child) {
                self.replace_child(Arc::make_mut(&mut result), name, visited);
            }
            if let (Some(name), Some(gated)) = (name, self.channel.hider_of(child)) {
                hide_field(Arc::make_mut(&mut result), name, gated);
            }
        }
        let mut outer_markers = Vec::new();
        for gated in &schema.origin.gates {
            let applied = self.apply(gated, Arc::make_mut(&mut result));
            outer_markers.extend(self.diagnostics.report_err(applied).flatten());
        }
        if !schema.origin.gates.is_empty() {
            // The others have had their effect, and an output's own overrides must not repeat it.
            Arc::make_mut(&mut result).origin.gates.retain(|gated| gated.behind == Behind::Whole);
        }
        let visited = Visited { schema: result, outer_markers: Arc::new(outer_markers) };
        self.done.insert(Arc::as_ptr(schema), visited.clone());
        visited
    }

    fn replace_child(&mut self, parent: &mut Schema, name: Option<&Text>, visited: Visited) {
        parent.set_child(name, visited.schema);
        for marker in visited.outer_markers.iter() {
            match (marker.definition.effect, name) {
                (Effect::Presence { required: true, .. }, Some(name)) => parent.require(name),
                (Effect::Presence { .. }, Some(name)) => parent.required.retain(|other| other != name),
                _ => self.diagnostics.report(marker.fault("has no effect here")),
            }
        }
        forget_hidden_keys(parent);
    }

    /// Returns a marker that the schema itself has no use for.
    fn apply(&mut self, gated: &Gated, schema: &mut Schema) -> Result<Option<Marker>> {
        // A tag's marker may have no gate.
        if !gated.gate.is_empty() || gated.behind == Behind::Whole {
            self.channel.check_name(&gated.gate, gated.span.clone())?;
        }
        let is_open = gated.gate.is_empty() || self.channel.is_open(&gated.gate);
        match &gated.behind {
            Behind::Whole => {}
            Behind::Values(values) => self.gate_values(gated, values, is_open, schema)?,
            Behind::Marker(text) => {
                let marker = parse(text, gated)?;
                match marker.definition.effect {
                    Effect::Schema { .. } if is_open => edit::apply_once(schema, &marker)?,
                    Effect::Flag => return Err(marker.fault("cannot stand behind a gate")),
                    _ => return Ok(is_open.then_some(marker)),
                }
            }
        }
        Ok(None)
    }

    fn gate_values(&mut self, gated: &Gated, values: &[Value], is_open: bool, schema: &mut Schema) -> Result<()> {
        let is_listed = |value: &&Value| schema.with_all_of().any(|part| part.enumeration.contains(value));
        if let Some(stranger) = values.iter().find(|value| !is_listed(value)) {
            let error = Diagnostic::error(format!("{stranger} is behind a gate, but the enum here does not list it"));
            return Err(error.at(gated.span.clone()).help("list every value in the enum, the gated ones too"));
        }
        if is_open {
            return Ok(());
        }
        let in_branches = schema.all_of.iter_mut().map(|branch| &mut Arc::make_mut(branch).enumeration);
        for choices in in_branches.chain([&mut schema.enumeration]).filter(|choices| !choices.is_empty()) {
            if choices.iter().all(|choice| values.contains(choice)) {
                // An empty enum would allow anything.
                let message = format!("without the gate `{}`, this enum has no value left", gated.gate);
                let finding = Diagnostic::of(code::GATED_ENUM_EMPTY, message).at(gated.span.clone());
                self.diagnostics.report(finding.help("put the whole field behind the gate"));
            } else {
                choices.retain(|choice| !values.contains(choice));
            }
        }
        Ok(())
    }
}

fn parse(text: &str, gated: &Gated) -> Result<Marker> {
    let span = || gated.span.clone().unwrap_or_else(|| Source::new("a gated marker", text).span(0..text.len()));
    let text = text.trim_start_matches('+');
    marker::parse(text, Target::Override, Release::NEWEST, span).unwrap_or_else(|| {
        let error = Diagnostic::error(format!("`{text}` is behind a gate, but is no marker")).at(span());
        Err(error.help("docs/markers.md lists the markers"))
    })
}

fn hide_field(parent: &mut Schema, name: &Text, gated: &Gated) {
    let by = gated.span.clone().unwrap_or_else(|| Source::new("a gate", "").span(0..0));
    edit::hide(parent, Hidden { gate: Some(gated.gate.clone()), ..Hidden::new(name, &by) });
    if let Some(Value::Object(default)) = parent.default.as_mut().map(Arc::make_mut) {
        default.shift_remove(name.as_str());
    }
}

/// A list whose only key is hidden keeps it, and the server's rules then report that.
fn forget_hidden_keys(list: &mut Schema) {
    let Some(items) = &list.items else { return };
    let is_kept = |key: &Text| items.origin.find_hidden(key).is_none_or(|hidden| hidden.gate.is_none());
    if list.list_map_keys.iter().any(is_kept) {
        list.list_map_keys.retain(is_kept);
    }
}
