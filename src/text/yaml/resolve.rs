//! What an unquoted scalar means to go-yaml v2, the parser behind kubectl.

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
    let numeric = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-'));
    number(text.parse().ok().filter(|_| numeric)?)
}

/// Whether a string must be quoted to stay one. `sexagesimal` adds `1:30`, which v2 quotes.
pub fn looks_like_another_type(text: &str, sexagesimal: bool) -> bool {
    let numeric_start = text.starts_with(|first: char| first.is_ascii_digit() || first == '+' || first == '-');
    !matches!(resolve(text), Plain::Str) || numeric_start && (is_timestamp(text) || sexagesimal && is_base_60(text))
}

fn all_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_base_60(text: &str) -> bool {
    let (whole, fraction) = unsigned(text).split_once('.').unwrap_or((unsigned(text), ""));
    let Some((head, rest)) = whole.split_once(':') else { return false };
    head.starts_with(|first: char| first.is_ascii_digit())
        && all_digits(&head.replace('_', ""))
        && all_digits(&fraction.replace('_', ""))
        && rest.split(':').all(|part| bounded(part, 59).is_some())
}

/// A field of one or two digits.
fn bounded(text: &str, max: u32) -> Option<u32> {
    text.parse().ok().filter(|value| *value <= max && text.len() <= 2 && all_digits(text))
}

fn is_timestamp(text: &str) -> bool {
    match text.find(['T', 't', ' ']) {
        None => is_date(text),
        Some(at) if text.as_bytes()[at] == b' ' => is_date(&text[..at]) && is_time(text[at..].trim_start_matches(' ')),
        Some(at) => is_date(&text[..at]) && without_zone(&text[at + 1..]).is_some_and(is_time),
    }
}

fn is_date(text: &str) -> bool {
    let [year, month, day] = text.split('-').collect::<Vec<_>>()[..] else { return false };
    let (Ok(year_number), Some(month), Some(day)) = (year.parse::<u32>(), bounded(month, 12), bounded(day, 31)) else {
        return false;
    };
    let leap = year_number % 4 == 0 && (year_number % 100 != 0 || year_number % 400 == 0);
    let days = match month {
        0 => 0,
        2 => 28 + u32::from(leap),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    year.len() == 4 && all_digits(year) && (1..=days).contains(&day)
}

fn without_zone(text: &str) -> Option<&str> {
    text.strip_suffix('Z').or_else(|| {
        let (time, zone) = text.rsplit_once(['+', '-'])?;
        let (hours, minutes) = zone.split_once(':').filter(|_| zone.len() == 5)?;
        bounded(hours, 24).and(bounded(minutes, 60)).map(|_| time)
    })
}

fn is_time(text: &str) -> bool {
    let (clock, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    let [hours, minutes, seconds] = clock.split(':').collect::<Vec<_>>()[..] else { return false };
    !fraction.is_empty()
        && all_digits(fraction)
        && bounded(hours, 23).and(bounded(minutes, 59)).and(bounded(seconds, 59)).is_some()
}
