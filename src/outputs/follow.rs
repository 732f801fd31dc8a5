//! What a copy of a CRD must become to follow its source.

use serde_json::Value;

use crate::crd::{Crd, STAMP, Section};
use crate::files::helm;

/// The kind of file that the copy stands in.
#[derive(Clone, Copy)]
pub struct Context {
    pub is_rendered_by_helm: bool,
    /// It was read with its directives hidden. The manifest then escapes the lines that change.
    pub is_masked: bool,
}

/// The name and the whole spec are the source's, but for a conversion webhook that only the copy has. The source's
/// labels and annotations are set, and the copy's others stay.
pub fn followed(copy: &Crd, source: &Crd, context: Context) -> Crd {
    let mut value = copy.to_value();
    let mut wanted = source.to_value();
    let mut spec = wanted["spec"].take();
    // In a chart the webhook's address is templated, so there it is the copy's even if the source has one.
    let own_conversion = value["spec"].get("conversion");
    if let Some(conversion) = own_conversion.filter(|_| spec.get("conversion").is_none() || context.is_rendered_by_helm)
    {
        spec["conversion"] = conversion.clone();
    }
    keep_spelling(&mut spec, &value["spec"], context);
    value["spec"] = spec;
    if !value["metadata"].is_object() {
        value["metadata"] = serde_json::json!({});
    }
    value["metadata"]["name"] = source.name().into();
    for section in [Section::Labels, Section::Annotations] {
        let Some(entries) = wanted["metadata"][section.key()].as_object() else { continue };
        for (key, text) in entries {
            let own = &value["metadata"][section.key()];
            // Many copies drop the stamp on purpose. A section that is one directive has no place for a key.
            let has_no_place = !own.is_object() && (!own.is_null() || context.is_masked);
            if has_no_place || (key == STAMP && own.get(key).is_none()) {
                continue;
            }
            value["metadata"][section.key()][key] = text.clone();
        }
    }
    Crd::from_value(&value)
}

/// Where the copy says the same in another way, its way stays. New text is escaped for Helm.
fn keep_spelling(new: &mut Value, old: &Value, context: Context) {
    match new {
        Value::Object(entries) => {
            for (key, value) in entries {
                match (&*value, &old[key]) {
                    (Value::String(text), Value::String(written))
                        if key == "description" && reads_as(written, text, context) =>
                    {
                        *value = written.as_str().into();
                    }
                    (_, old) => keep_spelling(value, old, context),
                }
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                // Versions and columns go by name, so that a new one does not shift the rest.
                let namesake =
                    item.get("name").and_then(|name| old.as_array()?.iter().find(|old| old.get("name") == Some(name)));
                keep_spelling(item, namesake.unwrap_or(&old[index]), context);
            }
        }
        Value::String(text) if context.is_rendered_by_helm && (text.contains("{{") || text.contains("}}")) => {
            match old.as_str().filter(|written| rendered(written) == *text) {
                Some(written) => *text = written.to_owned(),
                None if context.is_masked => {}
                None => *text = helm::escape(text),
            }
        }
        _ => {}
    }
}

/// Scripts drop blank lines from descriptions and fold them anew, which changes nothing for a reader.
pub fn reads_as(written: &str, description: &str, context: Context) -> bool {
    written == description || {
        let written = if context.is_rendered_by_helm { rendered(written) } else { written.to_owned() };
        written.split_whitespace().eq(description.split_whitespace())
    }
}

/// A chart's copy, with the text that its escapes stand for.
pub fn unescaped(copy: &Crd) -> Crd {
    fn unescape(value: &mut Value) {
        match value {
            Value::String(text) => *text = rendered(text),
            Value::Array(items) => {
                for item in items {
                    unescape(item);
                }
            }
            Value::Object(entries) => {
                for inner in entries.values_mut() {
                    unescape(inner);
                }
            }
            _ => {}
        }
    }
    let mut value = copy.to_value();
    unescape(&mut value);
    Crd::from_value(&value)
}

/// What Helm makes of the directives that only print a string, which is how charts write `{{`.
fn rendered(text: &str) -> String {
    static ESCAPE: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r#"\{\{ *(?:"([^"]*)"|`([^`]*)`) *\}\}"#).expect("valid"));
    if text.contains("{{") { ESCAPE.replace_all(text, "$1$2").into_owned() } else { text.to_owned() }
}
