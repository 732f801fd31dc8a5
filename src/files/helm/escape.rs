//! Text that Helm renders back to itself.
//!
//! Helm runs what follows `{{`, and deletes `<no value>` from all that it prints. The first is escaped by a directive.
//! The second can only be spelled in another way, in a YAML string with double quotes.

use std::borrow::Cow;

use serde_json::Value;

use super::directive;

pub const NO_VALUE: &str = "<no value>";
/// No YAML writer leaves these characters as they are, so they make it choose double quotes.
const NO_VALUE_IN_DATA: &str = "\u{1}\u{2}no value>";

/// Backquotes leave it valid YAML inside any quotes.
pub fn braces(text: &str) -> String {
    text.replace("{{", "{{`{{`}}")
}

/// For data that is about to be written. `finish` must see the text.
pub fn no_value(text: &str) -> String {
    text.replace(NO_VALUE, NO_VALUE_IN_DATA)
}

/// Both, for data that is about to be written.
pub fn in_data(text: &str) -> String {
    no_value(&braces(text))
}

/// Completes the text that was written for data that `no_value` has seen.
pub fn finish(text: &str) -> String {
    text.replace(r"\x01\x02no", r"\x3cno").replace(r"\u0001\u0002no", r"\u003cno")
}

/// What Helm prints for a text whose only directives are escapes. Any other stays.
pub fn undo(text: &str) -> Cow<'_, str> {
    if !text.contains("{{") {
        return Cow::Borrowed(text);
    }
    let mut printed = String::new();
    let mut copied = 0;
    for range in directive::all(text) {
        if let Some(escaped) = directive::escaped_text(&text[range.clone()]) {
            printed.extend([&text[copied..range.start], escaped]);
            copied = range.end;
        }
    }
    Cow::Owned(printed + &text[copied..])
}

/// Changes each string of a value, and each key.
pub fn each_string(value: Value, change: &impl Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(&text).into(),
        Value::Array(items) => items.into_iter().map(|item| each_string(item, change)).collect(),
        Value::Object(entries) => {
            entries.into_iter().map(|(key, item)| (change(&key), each_string(item, change))).collect()
        }
        _ => value,
    }
}
