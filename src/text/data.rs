//! A borrowed view of anything that can be written as YAML or JSON.
//!
//! Schemas share subtrees, so writers walk this view one level at a time and build no copy.

use serde::ser::{Serialize, Serializer};
use serde_json::{Number, Value};

/// A string that is cheap to clone.
pub type Text = smol_str::SmolStr;

#[derive(Clone)]
pub enum Data<'a> {
    Null,
    Bool(bool),
    Number(Number),
    Str(&'a str),
    List(Vec<Data<'a>>),
    Map(Vec<(&'a str, Data<'a>)>),
    /// Something that has not been unfolded yet: see `open`.
    Lazy(&'a dyn ToData),
}

pub trait ToData: Sync {
    /// The top level; never `Data::Lazy` itself.
    fn to_data(&self) -> Data<'_>;
}

impl ToData for Value {
    fn to_data(&self) -> Data<'_> {
        match self {
            Value::Null => Data::Null,
            Value::Bool(value) => Data::Bool(*value),
            Value::Number(number) => Data::Number(number.clone()),
            Value::String(text) => Data::Str(text),
            Value::Array(items) => Data::List(items.iter().map(|item| Data::Lazy(item)).collect()),
            Value::Object(map) => Data::Map(map.iter().map(|(key, item)| (key.as_str(), Data::Lazy(item))).collect()),
        }
    }
}

impl<'a> Data<'a> {
    /// The same data with its top level unfolded.
    pub fn open(self) -> Data<'a> {
        match self {
            Data::Lazy(inner) => inner.to_data(),
            other => other,
        }
    }

    pub fn into_value(self) -> Value {
        match self {
            Data::Null => Value::Null,
            Data::Bool(value) => Value::Bool(value),
            Data::Number(number) => Value::Number(number),
            Data::Str(text) => Value::String(text.to_owned()),
            Data::List(items) => items.into_iter().map(Data::into_value).collect(),
            Data::Map(entries) => entries.into_iter().map(|(key, item)| (key, item.into_value())).collect(),
            Data::Lazy(inner) => inner.to_data().into_value(),
        }
    }
}

/// Equal as JSON: the order of keys does not count.
impl PartialEq for Data<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Data::Lazy(left), Data::Lazy(right)) if std::ptr::eq(*left, *right) => true,
            (Data::Lazy(left), Data::Lazy(right)) => left.to_data() == right.to_data(),
            (Data::Lazy(lazy), open) | (open, Data::Lazy(lazy)) => lazy.to_data() == *open,
            (Data::Null, Data::Null) => true,
            (Data::Bool(left), Data::Bool(right)) => left == right,
            (Data::Number(left), Data::Number(right)) if left.is_f64() != right.is_f64() => {
                left.as_f64() == right.as_f64()
            }
            (Data::Number(left), Data::Number(right)) => left == right,
            (Data::Str(left), Data::Str(right)) => left == right,
            (Data::List(left), Data::List(right)) => left == right,
            (Data::Map(left), Data::Map(right)) => same_entries(left, right),
            _ => false,
        }
    }
}

fn same_entries(left: &[(&str, Data)], right: &[(&str, Data)]) -> bool {
    if left.len() != right.len() {
        return false;
    }
    // Most maps that are compared have their keys in the same order, so the facing entry is tried first.
    left.iter().zip(right).all(|((key, item), (facing_key, facing))| {
        if key == facing_key {
            item == facing
        } else {
            right.iter().any(|(other_key, other)| key == other_key && item == other)
        }
    })
}

impl Serialize for Data<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Data::Null => serializer.serialize_unit(),
            Data::Bool(value) => serializer.serialize_bool(*value),
            Data::Number(number) => number.serialize(serializer),
            Data::Str(text) => serializer.serialize_str(text),
            Data::List(items) => serializer.collect_seq(items),
            Data::Map(entries) => serializer.collect_map(entries.iter().map(|(key, item)| (key, item))),
            Data::Lazy(inner) => inner.to_data().serialize(serializer),
        }
    }
}

/// A float as JSON carries it: a whole one is an integer, with the digits that Go prints.
pub fn number(value: f64) -> Option<Number> {
    if value.fract() == 0.0 && value.abs() < 1e20 {
        // Adding zero turns -0 into 0.
        let digits = format!("{}", value + 0.0);
        let whole = digits.parse::<i64>().map(Number::from).or_else(|_| digits.parse::<u64>().map(Number::from));
        if let Ok(whole) = whole {
            return Some(whole);
        }
    }
    Number::from_f64(value)
}

/// A number as Go's encoding/json writes it.
pub fn go_json_number(number: &Number) -> String {
    match number.as_f64() {
        _ if !number.is_f64() => number.to_string(),
        Some(float) if float.abs() >= 1e21 => format!("{float:e}").replace('e', "e+"),
        Some(float) if float != 0.0 && float.abs() < 1e-6 => format!("{float:e}"),
        Some(float) => float.to_string(),
        None => number.to_string(),
    }
}
