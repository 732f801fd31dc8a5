//! What an unquoted scalar means to go-yaml v2, the parser behind kubectl.

use jiff::civil::Date;
use serde_json::Number;

use crate::text::data::number;

pub enum Plain {
    Null,
    Bool(bool),
    Number(Number),
    /// Infinity or NaN, which JSON cannot hold.
    NotFinite,
    Str,
}

/// As `resolve` in go-yaml v2's resolve.go, except that a timestamp stays text, as it does on its way to JSON.
pub fn resolve(text: &str) -> Plain {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Plain::Null,
        "true" | "True" | "TRUE" | "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Plain::Bool(true),
        "false" | "False" | "FALSE" | "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Plain::Bool(false),
        _ if !matches!(text.as_bytes()[0], b'0'..=b'9' | b'+' | b'-' | b'.') => Plain::Str,
        ".nan" | ".NaN" | ".NAN" => Plain::NotFinite,
        _ if matches!(unsigned(text), ".inf" | ".Inf" | ".INF") => Plain::NotFinite,
        _ => {
            let digits = if text.starts_with('.') { text.to_owned() } else { text.replace('_', "") };
            integer(&digits).or_else(|| float(&digits)).map_or(Plain::Str, Plain::Number)
        }
    }
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn integer(text: &str) -> Option<Number> {
    let magnitude = unsigned(text);
    let (radix, digits) = match magnitude.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &magnitude[2..]),
        [b'0', b'o' | b'O', ..] => (8, &magnitude[2..]),
        [b'0', b'b' | b'B', ..] => (2, &magnitude[2..]),
        [b'0', ..] => (8, magnitude),
        _ => (10, magnitude),
    };
    if digits.starts_with('+') {
        return None;
    }
    let value = u64::from_str_radix(digits, radix).ok()?;
    if text.starts_with('-') { i64::try_from(-i128::from(value)).ok().map(Number::from) } else { Some(value.into()) }
}

fn float(text: &str) -> Option<Number> {
    // Rust also reads words such as `-inf` as floats.
    if !text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-')) {
        return None;
    }
    number(text.parse().ok()?)
}

/// Whether a string must be quoted to stay one.
pub fn looks_like_another_type(text: &str) -> bool {
    !matches!(resolve(text), Plain::Str) || starts_like_a_number(text) && is_timestamp(text)
}

fn starts_like_a_number(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit() || first == '+' || first == '-')
}

fn all_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A number of YAML 1.1, such as `1:30`. go-yaml v2 reads it as text, but quotes it for other readers.
pub fn is_base_60(text: &str) -> bool {
    if !starts_like_a_number(text) {
        return false;
    }
    let (whole, fraction) = unsigned(text).split_once('.').unwrap_or((unsigned(text), ""));
    let Some((head, rest)) = whole.split_once(':') else { return false };
    head.starts_with(|first: char| first.is_ascii_digit())
        && all_digits(&head.replace('_', ""))
        && all_digits(&fraction.replace('_', ""))
        && rest.split(':').all(|part| bounded(part, 59).is_some())
}

/// The value of a field of one or two digits, if it is at most `max`.
fn bounded(text: &str, max: i8) -> Option<i8> {
    text.parse().ok().filter(|value| *value <= max && text.len() <= 2 && all_digits(text))
}

/// The layouts of allowedTimestampFormats in go-yaml v2's resolve.go.
fn is_timestamp(text: &str) -> bool {
    match text.find(['T', 't', ' ']) {
        None => is_date(text),
        Some(at) if text.as_bytes()[at] == b' ' => is_date(&text[..at]) && is_time(text[at..].trim_start_matches(' ')),
        Some(at) => is_date(&text[..at]) && without_zone(&text[at + 1..]).is_some_and(is_time),
    }
}

fn is_date(text: &str) -> bool {
    let [year, month, day] = text.split('-').collect::<Vec<_>>()[..] else { return false };
    let (Ok(year_number), Some(month), Some(day)) = (year.parse(), bounded(month, 12), bounded(day, 31)) else {
        return false;
    };
    year.len() == 4 && all_digits(year) && Date::new(year_number, month, day).is_ok()
}

fn without_zone(text: &str) -> Option<&str> {
    if let Some(time) = text.strip_suffix('Z') {
        return Some(time);
    }
    let (time, zone) = text.rsplit_once(['+', '-'])?;
    let (hours, minutes) = zone.split_once(':')?;
    let is_zone = zone.len() == "00:00".len() && bounded(hours, 24).is_some() && bounded(minutes, 60).is_some();
    is_zone.then_some(time)
}

fn is_time(text: &str) -> bool {
    let (clock, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    let [hours, minutes, seconds] = clock.split(':').collect::<Vec<_>>()[..] else { return false };
    !fraction.is_empty()
        && all_digits(fraction)
        && bounded(hours, 23).and(bounded(minutes, 59)).and(bounded(seconds, 59)).is_some()
}
