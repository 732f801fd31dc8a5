//! A list of type map whose key is gone makes the API server refuse the CRD. This prevents that.

use std::sync::Arc;

use crate::crd::schema::{Edit, Schema};
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;

pub fn drop_map_markers(schema: &mut Schema) {
    if schema.list_type.as_deref() == Some("map") {
        schema.list_type = None;
        schema.list_map_keys.clear();
    }
}

fn broken_key(list: &Schema) -> Option<&Text> {
    let items = list.items.as_deref();
    let holds = |key: &Text| {
        items.is_some_and(|items| {
            items.properties.get(key).is_some_and(|field| field.default.is_some() || items.required.contains(key))
        })
    };
    list.list_map_keys.iter().find(|key| !holds(key)).filter(|_| list.list_type.as_deref() == Some("map"))
}

/// Drops the markers of a list that overrides broke. `name` is its property in `parent`.
pub fn mend(before: &Schema, after: &mut Arc<Schema>, parent: &Schema, name: Option<&Text>) -> Option<Diagnostic> {
    let key = broken_key(after).filter(|_| !before.list_map_keys.is_empty() && broken_key(before).is_none())?.clone();
    let items = after.items.as_deref().unwrap_or(after);
    let last_edit = |schema: &Schema| schema.origin.edits.last().map(|edit| edit.span.clone());
    let (fate, cause) = match items.properties.get(&key) {
        Some(field) => ("is optional", last_edit(field)),
        None => {
            ("is pruned", items.origin.hidden.iter().find(|hidden| hidden.name == key).map(|hidden| hidden.by.clone()))
        }
    };
    let cause = cause.or_else(|| last_edit(items));
    let marker = "additionalMarkers: [kubebuilder:validation:DropListMapMarkers]";
    let (list, help) = match parent.origin.named.as_deref().zip(name).and_then(|(named, name)| named.owner_of(name)) {
        Some((owner, field)) => (
            format!("{}.{field}", owner.short_name()),
            format!("say so outright:\n{}:\n  fieldOverrides:\n    {field}:\n      {marker}", owner.name),
        ),
        None => (
            name.map_or("a list", Text::as_str).to_owned(),
            format!("say so outright in the list's override: {marker}"),
        ),
    };
    let mended = Arc::make_mut(after);
    drop_map_markers(mended);
    mended.origin.edits.extend(cause.clone().map(|span| Edit { span, effect: "cost it its list-map markers".into() }));
    Some(
        Diagnostic::warning(format!("dropped the list-map markers of {list}, because its key `{key}` {fate}"))
            .at(cause)
            .help(help),
    )
}
