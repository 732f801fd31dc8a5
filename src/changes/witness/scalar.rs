//! Strings, numbers and booleans that are worth trying against a schema. Only the validator says which of them fit.

use rustc_hash::FxHashSet;
use serde_json::{Number, Value};

use crate::changes::prover::{admits, automata};
use crate::crd::schema::{Schema, Type};
use crate::server::formats;

/// The longest string that a witness may hold. A request to the server may have 3 MiB.
const LONGEST_TEXT: usize = 1 << 20;
/// A string is made longer by repeating a piece of at most this many characters, which starts within as many again.
const LONGEST_PIECE: usize = 4;
/// How many multiples of a `multipleOf` are tried. With a fraction, rounding spoils only some of them.
const MULTIPLES: u8 = 12;
/// How many of an enum's choices are tried. Judging one reads them all, so trying all would take quadratic time.
const CHOICES: usize = 256;

/// Strings in each format. Of two durations or times, the earlier is the later as text.
const FORMAT_EXAMPLES: &[(&str, &[&str])] = &[
    ("date-time", &["2024-01-02T03:04:05Z", "2024-01-02T02:04:05-02:00"]),
    ("date", &["2024-01-02", "2025-01-02"]),
    ("duration", &["90s", "2m"]),
    ("byte", &["YQ==", "Yg=="]),
    ("uri", &["https://example.com/a", "/b"]),
    ("email", &["a@example.com", "b@example.com"]),
    ("hostname", &["example.com", "a"]),
    ("ipv4", &["192.0.2.1", "192.0.2.2"]),
    ("ipv6", &["2001:db8::1", "2001:db8::2"]),
    ("cidr", &["192.0.2.0/24", "2001:db8::/32"]),
    ("mac", &["00:00:5e:00:53:01"]),
    ("uuid", &["00000000-0000-1000-8000-000000000000"]),
    ("uuid3", &["00000000-0000-3000-8000-000000000000"]),
    ("uuid4", &["00000000-0000-4000-8000-000000000000"]),
    ("uuid5", &["00000000-0000-5000-8000-000000000000"]),
    ("bsonobjectid", &["000000000000000000000000"]),
    ("isbn", &["0000000000", "0000000000000"]),
    ("isbn10", &["0000000000"]),
    ("isbn13", &["0000000000000"]),
    ("creditcard", &["4111111111111111"]),
    ("ssn", &["000-00-0000"]),
    ("hexcolor", &["#000"]),
    ("rgbcolor", &["rgb(0,0,0)"]),
    ("k8s-long-name", &["a", "a.b"]),
];

/// `a`, `b`, ... `z`, `aa`, `ab`, ...
pub fn letters(index: usize) -> String {
    let last = char::from(b'a' + (index % 26) as u8);
    if index < 26 { last.to_string() } else { format!("{}{last}", letters(index / 26 - 1)) }
}

/// Values that are likely to fit, the plainest first.
pub fn ordinary(schema: &Schema) -> Vec<Value> {
    if !schema.enumeration.is_empty() {
        return first_choices(schema).cloned().collect();
    }
    let mut values = Vec::new();
    if admits(schema, Type::String) {
        values.extend(ordinary_texts(schema).into_iter().map(Value::from));
    }
    if admits(schema, Type::Integer) {
        values.extend([1, 2, 0, -1].map(Value::from));
        values.extend(near_bounds(schema).into_iter().filter_map(number));
    }
    if admits(schema, Type::Boolean) {
        values.extend([true, false].map(Value::from));
    }
    // The author's own values pass the rules that nothing above knows of.
    let given = [&schema.default, &schema.example].into_iter().flatten();
    values.extend(given.filter(|value| !value.is_object() && !value.is_array()).map(|value| (**value).clone()));
    for branch in schema.branches() {
        values.extend(ordinary(&Schema {
            kind: schema.kind,
            int_or_string: schema.int_or_string,
            ..(**branch).clone()
        }));
    }
    values
}

/// Some of an enum's choices. Those that `other` lists too come first.
pub fn likely_choices(schema: &Schema, other: &Schema) -> Vec<Value> {
    let kept: FxHashSet<&Value> = other.enumeration.iter().collect();
    let shared = schema.enumeration.iter().filter(|choice| kept.contains(choice)).take(CHOICES);
    shared.chain(first_choices(schema)).cloned().collect()
}

/// Values that may fit `old`, at and beyond the limits that `other` or one of its branches sets.
pub fn edges(old: &Schema, other: &Schema) -> Vec<Value> {
    let mut values = Vec::new();
    if admits(old, Type::String) && old.enumeration.is_empty() {
        values.extend(edge_texts(old, other).into_iter().map(Value::from));
    }
    if admits(old, Type::Integer) {
        values.extend(edge_numbers(old, other).into_iter().filter_map(number));
    }
    let kept: FxHashSet<&Value> = other.enumeration.iter().collect();
    values.extend(old.enumeration.iter().filter(|choice| !kept.contains(choice)).take(CHOICES).cloned());
    values.extend(first_choices(other).cloned());
    for branch in other.branches() {
        values.extend(edges(old, branch));
    }
    values
}

/// Strings that match a pattern, and strings that may fit the schema but do not match it.
pub fn around_pattern(schema: &Schema, wanted: &str) -> Vec<Value> {
    let had = schema.pattern.as_deref().unwrap_or_default();
    let least = count(schema.min_length).max(1);
    let examples = [automata::example(wanted, None, least), automata::example(had, Some(wanted), least)];
    examples.into_iter().flatten().map(Value::from).collect()
}

/// Values that differ from `first` and from those of any other index, in several styles.
pub fn variants(first: &Value, schema: &Schema, index: usize) -> Vec<Value> {
    if !schema.enumeration.is_empty() {
        return schema
            .enumeration
            .iter()
            .filter(|choice| *choice != first)
            .nth(index - 1)
            .cloned()
            .into_iter()
            .collect();
    }
    match first {
        Value::String(text) => {
            let word = letters(index);
            let stem = text.trim_end_matches(|last: char| last.is_ascii_digit());
            let styles = [format!("{text}{word}"), format!("{word}{text}"), format!("{stem}{}", index + 1)];
            let others = ordinary_texts(schema).into_iter().filter(|other| other != text).nth(index - 1);
            let plain = (text == "a").then_some(word.clone());
            plain
                .into_iter()
                .chain(styles)
                .chain([format!("{text}{}", word.to_uppercase())])
                .chain(others)
                .map(Value::from)
                .collect()
        }
        Value::Number(start) => {
            let distance = index as f64 * schema.multiple_of.as_ref().map_or(1.0, float);
            [float(start) + distance, float(start) - distance].into_iter().filter_map(number).collect()
        }
        Value::Bool(first) if index == 1 => vec![Value::Bool(!first)],
        _ => Vec::new(),
    }
}

/// Strings of this many characters that may fit the schema.
pub fn texts_of_length(schema: &Schema, length: usize) -> Vec<String> {
    if length > LONGEST_TEXT {
        return Vec::new();
    }
    let mut texts = vec!["a".repeat(length)];
    let Some(pattern) = &schema.pattern else {
        texts.extend(format_examples(schema).iter().flat_map(|example| stretched(example, length)));
        return texts;
    };
    // A short match may have no part that can be repeated, as with `^(a|b+c)$`.
    for least in [1, 3, 8] {
        let Some(seed) = automata::example(pattern, None, least.min(length)) else { continue };
        texts.extend(stretched(&seed, length).find(|text| formats::pattern::matches(pattern, text) == Ok(true)));
        if texts.len() > 1 {
            return texts;
        }
    }
    texts.extend(automata::example(pattern, None, length));
    texts
}

/// `seed` brought to a length in each way of repeating one piece of it.
fn stretched(seed: &str, length: usize) -> impl Iterator<Item = String> + use<> {
    let seed: Vec<char> = seed.chars().collect();
    let count = seed.len();
    let starts = (0..count).rev().take(LONGEST_PIECE).chain(0..count.saturating_sub(LONGEST_PIECE).min(LONGEST_PIECE));
    let pieces =
        starts.flat_map(move |start| (start + 1..=count.min(start + LONGEST_PIECE)).map(move |end| start..end));
    pieces.filter_map(move |piece| {
        let filling = seed[piece.clone()].iter().cycle().take(length.checked_sub(count)?);
        Some(seed[..piece.end].iter().chain(filling).chain(&seed[piece.end..]).collect())
    })
}

fn format_examples(schema: &Schema) -> &'static [&'static str] {
    let Some(format) = schema.format.as_deref().and_then(formats::find) else { return &[] };
    FORMAT_EXAMPLES.iter().find(|(name, _)| *name == format.name).map_or(&[], |(_, examples)| examples)
}

fn ordinary_texts(schema: &Schema) -> Vec<String> {
    let mut texts: Vec<String> = format_examples(schema).iter().map(|example| (*example).to_owned()).collect();
    texts.extend(["a", "b"].map(str::to_owned));
    let least = count(schema.min_length);
    if let Some(pattern) = &schema.pattern {
        texts.extend(automata::example(pattern, None, least.max(1)));
    }
    if least > 1 {
        texts.extend(texts_of_length(schema, least));
    }
    texts.push(String::new());
    texts
}

fn edge_texts(old: &Schema, other: &Schema) -> Vec<String> {
    let mut texts = Vec::new();
    if other.min_length > old.min_length {
        texts.extend(texts_of_length(old, count(other.min_length).saturating_sub(1)));
    }
    if let Some(most) = other.max_length
        && old.max_length.is_none_or(|had| most < had)
    {
        let too_long = count(Some(most)) + 1;
        texts.extend(texts_of_length(old, too_long));
        // A pattern may allow only some lengths, and base64 comes in groups of four.
        texts.extend(texts_of_length(old, (too_long + 1).next_multiple_of(4)));
    }
    let had = old.pattern.as_deref().unwrap_or_default();
    if let Some(wanted) = other.pattern.as_deref().filter(|wanted| *wanted != had) {
        let least = count(old.min_length);
        texts.extend([least.max(1), least].into_iter().filter_map(|least| automata::example(had, Some(wanted), least)));
    }
    texts.extend(["z", "A", "0", "-", "a b"].map(str::to_owned));
    texts
}

/// The numbers around each bound, and the first multiples.
fn near_bounds(schema: &Schema) -> Vec<f64> {
    let mut numbers = Vec::new();
    let factor = schema.multiple_of.as_ref().map(float);
    let bounds: Vec<f64> = [&schema.minimum, &schema.maximum].into_iter().flatten().map(float).collect();
    for bound in &bounds {
        numbers.extend([bound.trunc(), bound.trunc() + 1.0, bound.trunc() - 1.0, *bound, bound + 0.5, bound - 0.5]);
        if let Some(factor) = factor {
            numbers.extend([-1.0, 0.0, 1.0].map(|offset| ((bound / factor).round() + offset) * factor));
        }
    }
    if let [least, greatest] = bounds[..] {
        numbers.push(least.midpoint(greatest));
    }
    if let Some(factor) = factor {
        numbers.extend((1..=MULTIPLES).map(|times| f64::from(times) * factor));
    }
    numbers
}

fn edge_numbers(old: &Schema, other: &Schema) -> Vec<f64> {
    let mut numbers = near_bounds(other);
    for bound in [&other.minimum, &other.maximum].into_iter().flatten() {
        // The nearest numbers that the old `multipleOf` allows, and those between the two bounds.
        for old_bound in [&old.minimum, &old.maximum] {
            let between = Schema { minimum: Some(bound.clone()), maximum: old_bound.clone(), ..Schema::default() };
            numbers.extend(near_bounds(&Schema { multiple_of: old.multiple_of.clone(), ..between }));
        }
    }
    for choice in first_choices(old).chain(first_choices(other)) {
        // The server matches 2.5 with the choice 2, and 65 with the choice "A".
        if let Some(whole) = choice.as_f64() {
            numbers.extend([whole + 0.5, whole - 0.5, whole + 1.0, whole - 1.0]);
        } else if let Some(Ok(only)) = choice.as_str().map(str::parse::<char>) {
            numbers.push(u32::from(only).into());
        }
    }
    let beyond_int32 = f64::from(i32::MAX) + 1.0;
    numbers.extend([-1.0, 3.0, 0.5, -0.5, 1.5, beyond_int32, -beyond_int32 - 1.0, f64::from(f32::MAX) * 2.0]);
    numbers
}

fn first_choices(schema: &Schema) -> impl Iterator<Item = &Value> {
    schema.enumeration.iter().take(CHOICES)
}

fn count(keyword: Option<i64>) -> usize {
    keyword.and_then(|count| count.try_into().ok()).unwrap_or(0)
}

fn float(number: &Number) -> f64 {
    number.as_f64().unwrap_or_default()
}

/// A whole number is written as an integer, as every client would send it.
fn number(value: f64) -> Option<Value> {
    if value.fract() == 0.0 && value.abs() < i64::MAX as f64 {
        return Some((value as i64).into());
    }
    Number::from_f64(value).map(Value::Number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_has_an_ordinary_value() {
        for format in formats::FORMATS {
            let schema = Schema { format: Some(format.name.into()), ..Schema::of(Type::String) };
            assert!((format.accepts)(&ordinary_texts(&schema)[0]), "{}", format.name);
        }
    }
}
