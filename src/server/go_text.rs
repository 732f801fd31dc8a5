//! JSON values as Go prints them in the server's errors.

use serde_json::{Number, Value};

/// Go's `%q`.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        let code = u32::from(character);
        match "\x07\x08\x0c\n\r\t\x0b\"\\".find(character) {
            Some(position) => quoted.extend(['\\', char::from(br#"abfnrtv"\"#[position])]),
            None if is_printable(character) => quoted.push(character),
            None if code < 0x80 => quoted += &format!("\\x{code:02x}"),
            None if code < 0x10000 => quoted += &format!("\\u{code:04x}"),
            None => quoted += &format!("\\U{code:08x}"),
        }
    }
    quoted + "\""
}

/// Rust escapes the same characters as Go does, and also an accent that starts a string.
fn is_printable(character: char) -> bool {
    character == '\'' || format!("a{character}").escape_debug().count() == 2
}

/// Go's `%v`, of an integer as the server decodes it, or else of a float.
pub fn number(number: &Number) -> String {
    number.as_i64().map_or_else(|| float(number.as_f64().unwrap_or_default()), |whole| whole.to_string())
}

/// Go's `%v`: the shortest digits, with an exponent if that is below -4 or above 5.
pub fn float(value: f64) -> String {
    float_within(value, -4..6)
}

fn float_within(value: f64, plain_exponents: std::ops::Range<i32>) -> String {
    let scientific = format!("{value:e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    let exponent: i32 = exponent.parse().unwrap_or(0);
    if plain_exponents.contains(&exponent) { value.to_string() } else { format!("{digits}e{exponent:+03}") }
}

/// Go's `%v`.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => "<nil>".to_owned(),
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(plain)).join(" ")),
        Value::Object(_) => format!("map[{}]", fields(value, |key, field| format!("{key}:{}", plain(field))).join(" ")),
        Value::Number(_) | Value::Bool(_) => syntax(value),
    }
}

/// Go's `%T`.
pub fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "<nil>",
        Value::Bool(_) => "bool",
        Value::Number(it) if it.is_i64() => "int64",
        Value::Number(_) => "float64",
        Value::String(_) => "string",
        Value::Array(_) => "[]interface {}",
        Value::Object(_) => "map[string]interface {}",
    }
}

/// Go's `%#v`.
pub fn syntax(value: &Value) -> String {
    match value {
        Value::Null => "interface {}(nil)".to_owned(),
        Value::Array(items) => format!("[]interface {{}}{{{}}}", Vec::from_iter(items.iter().map(syntax)).join(", ")),
        Value::Object(_) => format!(
            "map[string]interface {{}}{{{}}}",
            fields(value, |key, field| format!("{}:{}", quote(key), syntax(field))).join(", ")
        ),
        Value::String(text) => quote(text),
        Value::Number(it) => number(it),
        Value::Bool(it) => it.to_string(),
    }
}

/// As encoding/json writes it.
pub fn json(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(json)).join(",")),
        Value::Object(_) => {
            format!("{{{}}}", fields(value, |key, field| format!("{}:{}", json(&key.into()), json(field))).join(","))
        }
        Value::Number(it) if !it.is_i64() => float_within(it.as_f64().unwrap_or_default(), -6..21).replace("e-0", "e-"),
        _ => {
            let escaped = ['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter();
            escaped.fold(value.to_string(), |text, sign| text.replace(sign, &format!("\\u{:04x}", u32::from(sign))))
        }
    }
}

/// In the order of their keys.
fn fields(object: &Value, show: fn(&str, &Value) -> String) -> Vec<String> {
    let mut fields: Vec<(&String, &Value)> = object.as_object().into_iter().flatten().collect();
    fields.sort_by_key(|(key, _)| *key);
    fields.into_iter().map(|(key, field)| show(key, field)).collect()
}
