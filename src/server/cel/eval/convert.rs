//! `int()`, `string()` and the other conversions.

use super::operators::in_range;
use super::time::{self, SECOND, Timestamp};
use super::value::{Evaluated, Stop, Val, error, parsed, worded_error};
use crate::server::cel::refusal::quoted;

pub fn is_conversion(name: &str) -> bool {
    matches!(name, "bool" | "bytes" | "double" | "duration" | "dyn" | "int" | "string" | "timestamp" | "type" | "uint")
}

pub fn call<'a>(name: &str, args: &[Val<'a>]) -> Option<Evaluated<Val<'a>>> {
    let [value] = args else { return None };
    Some(match (name, value) {
        ("type", _) => Ok(Val::Type(value.type_name())),
        ("string", _) => text(value)?.map(Val::string),
        ("dyn", _)
        | ("bool", Val::Bool(_))
        | ("bytes", Val::Bytes(_))
        | ("double", Val::Double(_))
        | ("duration", Val::Duration(_))
        | ("int", Val::Int(_))
        | ("timestamp", Val::Timestamp(_))
        | ("uint", Val::Uint(_)) => Ok(value.clone()),
        (_, Val::String(text)) => return parse(name, text),
        ("double", Val::Int(int)) => Ok(Val::Double(*int as f64)),
        ("double", Val::Uint(uint)) => Ok(Val::Double(*uint as f64)),
        ("int", Val::Uint(uint)) => in_range(i64::try_from(*uint).ok().map(Val::Int)),
        ("int", Val::Double(double)) => in_range((double.abs() < i64::MAX as f64).then_some(Val::Int(*double as i64))),
        ("int", Val::Duration(nanos)) => Ok(Val::Int(*nanos)),
        ("int", Val::Timestamp(time)) => Ok(Val::Int(time.seconds)),
        ("uint", Val::Int(int)) => in_range(u64::try_from(*int).ok().map(Val::Uint)),
        ("uint", Val::Double(double)) => {
            in_range((0.0..u64::MAX as f64).contains(double).then_some(Val::Uint(*double as u64)))
        }
        ("timestamp", Val::Int(seconds)) => in_range(Timestamp::from_seconds(*seconds).map(Val::Timestamp)),
        _ => return None,
    })
}

fn parse<'a>(name: &str, text: &str) -> Option<Evaluated<Val<'a>>> {
    Some(match (name, text) {
        ("bool", "1" | "t" | "T" | "true" | "TRUE" | "True") => Ok(Val::Bool(true)),
        ("bool", "0" | "f" | "F" | "false" | "FALSE" | "False") => Ok(Val::Bool(false)),
        ("bool", _) => converted(None, text, "a bool", "bool"),
        ("bytes", _) => Ok(Val::Bytes(text.as_bytes().into())),
        ("int", _) => converted(text.parse().ok(), text, "an int", "int").map(Val::Int),
        // Rust takes a sign there, and Go does not.
        ("uint", _) if text.starts_with('+') => parsed(None, text, "a uint").map(Val::Uint),
        ("uint", _) => parsed(text.parse().ok(), text, "a uint").map(Val::Uint),
        ("double", _) => double(text).map(Val::Double),
        ("duration", _) => {
            converted(time::duration(text), text, "a duration such as 1h30m", "google.protobuf.Duration")
                .map(Val::Duration)
        }
        ("timestamp", _) => {
            parsed(Timestamp::parse(text), text, "a timestamp such as 2020-01-31T12:00:00Z").map(Val::Timestamp)
        }
        _ => return None,
    })
}

fn double(text: &str) -> Evaluated<f64> {
    let unsigned = text.trim_start_matches(['+', '-']);
    if unsigned.starts_with(|first: char| first.is_ascii_digit()) && text.contains(['p', 'P', '_']) {
        return Err(Stop::Undecided("reads a double in one of Go's own notations"));
    }
    // Go takes the words for infinity and NaN, but no number that is too large, and no sign on NaN.
    let is_word = unsigned.starts_with(char::is_alphabetic);
    let is_valid = |double: &f64| double.is_finite() || (is_word && (double.is_infinite() || unsigned == text));
    converted(text.parse().ok().filter(is_valid), text, "a double", "double")
}

/// What `string()` makes of a value; `None` if it does not take its type.
pub fn text(value: &Val) -> Option<Evaluated<String>> {
    Some(Ok(match value {
        Val::String(text) => text.to_string(),
        Val::Bool(value) => value.to_string(),
        Val::Int(value) => value.to_string(),
        Val::Uint(value) => value.to_string(),
        Val::Double(value) => shortest_double(*value),
        Val::Bytes(bytes) => return Some(String::from_utf8(bytes.to_vec()).or_else(|_| error("bytes are not UTF-8"))),
        Val::Duration(nanos) => format!("{}s", (nanos / SECOND) as f64 + (nanos % SECOND) as f64 / 1e9),
        Val::Timestamp(time) => time.to_string(),
        Val::Ip(address) => address.to_string(),
        Val::Cidr(address, bits) => format!("{address}/{bits}"),
        _ => return None,
    }))
}

/// Go's `%g`.
fn shortest_double(value: f64) -> String {
    let scientific = format!("{value:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((_, -4..6)) => value.to_string(),
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None if value.is_nan() => "NaN".to_owned(),
        None => if value > 0.0 { "+Inf" } else { "-Inf" }.to_owned(),
    }
}

fn converted<T>(value: Option<T>, text: &str, what: &str, type_name: &str) -> Evaluated<T> {
    let failure = || {
        worded_error(
            format!("{} is not {what}", quoted(text)),
            format!("type conversion error from 'string' to '{type_name}'"),
        )
    };
    value.map_or_else(failure, Ok)
}
