//! The phrases and pointers that the messages of many checks share.

use serde_json::Value;

use crate::crd::schema::Schema;
use crate::text::code::Code;
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;

/// The most characters of a value that a message shows.
const LONGEST_SHOWN: usize = 80;

/// A value as JSON, cut short enough for a message.
pub fn shown(value: &Value) -> String {
    let text = value.to_string();
    match text.char_indices().nth(LONGEST_SHOWN) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

/// Says that a value is not one of the choices, and suggests the nearest.
pub fn not_among(code: Code, value: &Value, choices: &[&str]) -> Diagnostic {
    let subject = if value.is_null() { "a value is required,".to_owned() } else { format!("{} is not", shown(value)) };
    let finding = Diagnostic::of(code, format!("{subject} one of {}", choices.join(", ")));
    finding.suggest(value.as_str().unwrap_or_default(), choices.iter().copied())
}

/// Points at the config lines that changed a schema, since they may be the cause.
pub fn with_edits(mut diagnostic: Diagnostic, schema: &Schema) -> Diagnostic {
    for edit in schema.origin.edits.iter() {
        diagnostic = diagnostic.related(edit.span.clone(), edit.effect.as_str());
    }
    diagnostic
}

/// Explains why a schema has no property `name`: the config line that hid it, or a likely slip.
pub fn with_absence(diagnostic: Diagnostic, schema: &Schema, name: &str) -> Diagnostic {
    match schema.origin.hidden.iter().find(|hidden| hidden.name == name) {
        Some(hidden) => diagnostic.related(hidden.by.clone(), format!("`{name}` is hidden here")),
        None => diagnostic.suggest(name, schema.properties.keys().map(Text::as_str)),
    }
}
