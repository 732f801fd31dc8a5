//! Turns a list of type map into an ordinary one when the overrides hide its key or make it optional. The API server
//! would otherwise refuse the CRD.

use std::sync::Arc;

use super::edit;
use crate::crd::schema::{Schema, Step};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

/// What the user can write to get the same result without a warning.
const OUTRIGHT: &str = "additionalMarkers: [kubebuilder:validation:DropListMapMarkers]";

pub fn drop_map_markers(schema: &mut Schema) {
    if schema.is_map_list() {
        schema.list_type = None;
        schema.list_map_keys.clear();
    }
}

/// A key of a list of type map that its items are not sure to have.
fn broken_key(list: &Schema) -> Option<&Text> {
    if !list.is_map_list() {
        return None;
    }
    let is_always_there = |key: &Text| {
        let Some(items) = &list.items else { return false };
        items.properties.get(key).is_some_and(|field| field.default.is_some() || items.required.contains(key))
    };
    list.list_map_keys.iter().find(|key| !is_always_there(key))
}

pub fn has_sound_keys(list: &Schema) -> bool {
    !list.list_map_keys.is_empty() && broken_key(list).is_none()
}

/// Drops the markers of the list at `step` below `parent`, if overrides broke one of its keys.
pub fn mend(parent: &mut Schema, step: &Step) -> Option<Diagnostic> {
    let after = parent.child_mut(step)?;
    let key = broken_key(after)?.clone();
    let items = after.items.as_deref().unwrap_or(after);
    let (fate, cause) = match items.properties.get(&key) {
        Some(field) => ("is optional", last_edit(field)),
        None => ("is pruned", items.origin.find_hidden(&key).map(|hidden| hidden.by.clone())),
    };
    let cause = cause.or_else(|| last_edit(items));

    let mended = Arc::make_mut(after);
    drop_map_markers(mended);
    if let Some(cause) = &cause {
        edit::record(mended, cause, "cost it its list-map markers");
    }

    let warning = |list: &str| {
        let message = format!("dropped the list-map markers of {list}, because its key `{key}` {fate}");
        Diagnostic::of(code::LIST_MAP_KEY_LOST, message).at(cause)
    };
    let name = step.field();
    let declared_in = name.and_then(|name| parent.origin.named.as_ref()?.owner_of(name));
    Some(match declared_in {
        Some((owner, field)) => warning(&format!("{}.{field}", owner.short_name())).help_lines([
            "say so outright:".to_owned(),
            format!("{}:", owner.name),
            "  fieldOverrides:".to_owned(),
            format!("    {field}:"),
            format!("      {OUTRIGHT}"),
        ]),
        None => warning(name.map_or("a list", Text::as_str))
            .help(format!("say so outright in the list's override: {OUTRIGHT}")),
    })
}

fn last_edit(schema: &Schema) -> Option<Span> {
    schema.origin.edits.last().map(|edit| edit.span.clone())
}
