//! What a copy of a CRD must become to follow its source, and whether it has.

use std::ops::Range;

use serde_json::{Value, json};

use crate::crd::{Crd, STAMP, Section};
use crate::files::helm::Template;
use crate::text::yaml::Node;

/// The name and the whole spec are the source's, but for the conversion. The source's labels and annotations are set,
/// and the copy's others stay.
pub fn followed(copy: &Crd, source: &Crd, conversion: Option<&Value>) -> Crd {
    let mut document = copy.document().clone();
    let mut spec = source.document()["spec"].clone();
    if let Some(spec) = spec.as_object_mut() {
        match conversion {
            Some(conversion) => spec.insert("conversion".to_owned(), conversion.clone()),
            None => spec.shift_remove("conversion"),
        };
    }
    document["spec"] = spec;
    if !document["metadata"].is_object() {
        document["metadata"] = json!({});
    }
    document["metadata"]["name"] = source.name().into();
    for section in [Section::Labels, Section::Annotations] {
        for (key, text) in source.document()["metadata"][section.key()].as_object().into_iter().flatten() {
            let own = &mut document["metadata"][section.key()];
            // Many copies drop the stamp on purpose.
            if key != STAMP || own.get(key).is_some() {
                *own = if own.is_object() { own.take() } else { json!({}) };
                own[key] = text.clone();
            }
        }
        if copy.document()["metadata"].get(section.key()).is_none() && document["metadata"][section.key()].is_null() {
            document["metadata"].as_object_mut().map(|metadata| metadata.shift_remove(section.key()));
        }
    }

    let wanted = Crd::new(document, source.schemas.clone());
    if wanted.schemas == copy.schemas && wanted.document() == copy.document() {
        return wanted;
    }
    let mut value = wanted.to_value();
    keep_spacing(&mut value["spec"], &copy.to_value()["spec"]);
    Crd::from_value(&value)
}

/// Scripts drop blank lines from descriptions and fold them anew, which changes nothing for a reader.
fn keep_spacing(new: &mut Value, old: &Value) {
    match new {
        Value::Object(entries) => {
            for (key, value) in entries {
                match (value.as_str(), old[key].as_str()) {
                    (Some(text), Some(written)) if key == "description" && reads_as(written, text) => {
                        *value = written.into()
                    }
                    _ => keep_spacing(value, &old[key]),
                }
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                // Versions and columns go by name, so that a new one does not shift the rest.
                let namesake =
                    item.get("name").and_then(|name| old.as_array()?.iter().find(|old| old.get("name") == Some(name)));
                keep_spacing(item, namesake.unwrap_or(&old[index]));
            }
        }
        _ => {}
    }
}

pub fn reads_as(written: &str, description: &str) -> bool {
    written.split_whitespace().eq(description.split_whitespace())
}

/// What a copy takes from its source, without the schemas.
pub fn taken_from(source: &Crd, takes_conversion: bool) -> Value {
    let mut taken = json!({ "metadata": {}, "spec": source.document()["spec"] });
    for section in [Section::Labels, Section::Annotations] {
        let mut entries = source.document()["metadata"][section.key()].as_object().cloned().unwrap_or_default();
        entries.shift_remove(STAMP);
        if !entries.is_empty() {
            taken["metadata"][section.key()] = entries.into();
        }
    }
    if !takes_conversion && let Some(spec) = taken["spec"].as_object_mut() {
        spec.shift_remove("conversion");
    }
    taken
}

/// The part of `wanted` that `node` lacks, or has only under a condition that does not wrap `whole`. A scalar that a
/// directive prints is the chart's choice.
pub fn not_always_there(
    wanted: &Value,
    node: Option<&Node>,
    template: &Template,
    whole: &Range<usize>,
) -> Option<Value> {
    let is_always_there = |at: u32| template.block_around(at as usize, whole).is_none();
    let Some(node) = node else { return Some(wanted.clone()) };
    match wanted {
        Value::Object(entries) => {
            let mut lacking = serde_json::Map::new();
            for (key, value) in entries {
                let entry = node.entry(key).filter(|entry| is_always_there(entry.key_start));
                let missing = not_always_there(value, entry.map(|entry| &entry.value), template, whole);
                lacking.extend(missing.map(|missing| (key.clone(), missing)));
            }
            (!lacking.is_empty()).then_some(lacking.into())
        }
        Value::Array(items) => {
            let mut lacking = Vec::new();
            for (index, item) in items.iter().enumerate() {
                let written = node.items().get(index).filter(|written| is_always_there(written.start));
                lacking.extend(not_always_there(item, written, template, whole));
            }
            (!lacking.is_empty()).then_some(lacking.into())
        }
        _ => None,
    }
}
