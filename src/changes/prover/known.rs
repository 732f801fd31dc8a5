//! What is certain of every value that a schema allows, from all of its keywords together.

use serde_json::{Number, Value};

use super::automata;
use crate::crd::node::{Fate, Node};
use crate::crd::schema::{Schema, Type};
use crate::server::{formats, number};

#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub schema: &'a Schema,
    /// One bit for each `Type`, where `Number` stands for the numbers that are not whole.
    types: u8,
    /// An object has no fields but those it declares.
    is_closed: bool,
}

/// An upper bound; a lower one is negated. Of two at one value, the one that excludes it is less.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Bound {
    value: f64,
    includes: bool,
}

#[derive(Clone, Copy)]
pub enum End {
    Least,
    Greatest,
}

fn bit(kind: Type) -> u8 {
    1 << kind as u8
}

fn declared_types(schema: &Schema) -> u8 {
    match schema.kind {
        _ if schema.int_or_string => bit(Type::Integer) | bit(Type::String),
        Some(Type::Number) => bit(Type::Integer) | bit(Type::Number),
        Some(kind) => bit(kind),
        None => Type::ALL.into_iter().map(bit).sum(),
    }
}

fn type_of(value: &Value) -> u8 {
    match value {
        Value::Null => 0,
        Value::Bool(_) => bit(Type::Boolean),
        Value::Number(number) => bit(if number.is_f64() { Type::Number } else { Type::Integer }),
        Value::String(_) => bit(Type::String),
        Value::Array(_) => bit(Type::Array),
        Value::Object(_) => bit(Type::Object),
    }
}

/// The types of the values that match one choice of an enum. The server converts a value to the choice's type before
/// it compares them, so 2.5 matches 2, and 65 matches "A".
fn types_matching(choice: &Value) -> u8 {
    match choice {
        Value::Number(number) if !number.is_f64() => bit(Type::Integer) | bit(Type::Number),
        Value::String(_) if whole_matching(choice).is_some() => bit(Type::String) | bit(Type::Integer),
        _ => type_of(choice),
    }
}

/// The integer that matches a choice of an enum.
pub fn whole_matching(choice: &Value) -> Option<i64> {
    match choice {
        Value::String(text) => text.parse::<char>().ok().map(|only| u32::from(only).into()),
        _ => choice.as_i64(),
    }
}

pub fn admits(schema: &Schema, kind: Type) -> bool {
    declared_types(schema) & bit(kind) != 0
}

/// Whether `schema` takes every type of value that `other` does.
pub fn admits_type_of(schema: &Schema, other: &Schema) -> bool {
    Known::of(other).fits_type_of(schema)
}

impl End {
    fn sign(self) -> f64 {
        if let End::Least = self { -1.0 } else { 1.0 }
    }

    fn signed(self, whole: i64) -> i128 {
        if let End::Least = self { -i128::from(whole) } else { whole.into() }
    }

    /// `minimum` or `maximum`, and whether it is exclusive.
    fn keyword(self, schema: &Schema) -> Option<(&Number, bool)> {
        match self {
            End::Least => Some((schema.minimum.as_ref()?, schema.exclusive_minimum)),
            End::Greatest => Some((schema.maximum.as_ref()?, schema.exclusive_maximum)),
        }
    }

    /// The bound that the schema states for numbers that are not whole.
    fn on_fractions(self, schema: &Schema) -> Option<Bound> {
        let (limit, excludes) = self.keyword(schema)?;
        Some(Bound { value: self.sign() * number::float(limit), includes: !excludes })
    }

    /// The last integer that the schema's bound allows. The server compares an integer with the bound's whole part.
    fn on_integers(self, schema: &Schema) -> Option<i128> {
        let (limit, excludes) = self.keyword(schema)?;
        let whole = self.signed(number::truncated(limit));
        Some(if excludes { whole - 1 } else { whole })
    }

    /// The bound on the fractions that match a choice of an enum.
    fn around(self, choice: &Number) -> Bound {
        let value = self.sign() * number::float(choice);
        let reaches_beyond = !choice.is_f64() && value >= 0.0;
        if reaches_beyond { Bound { value: value + 1.0, includes: false } } else { Bound { value, includes: true } }
    }
}

impl<'a> Known<'a> {
    pub fn of(schema: &'a Schema) -> Known<'a> {
        let listed = schema.enumeration.iter().map(types_matching).reduce(|all, one| all | one);
        Known { schema, types: declared_types(schema) & listed.unwrap_or(u8::MAX), is_closed: false }
    }

    pub fn at(node: Node<'a>) -> Known<'a> {
        let is_closed = !node.is_resource() && !matches!(node.other_fields(), Fate::Kept(_));
        Known { is_closed, ..Known::of(node.schema) }
    }

    /// What is known of a value that also fits one of this schema's branches.
    pub fn within(self, branch: &'a Schema) -> Known<'a> {
        let known = Known::of(branch);
        Known { types: known.types & self.types, ..known }
    }

    /// Whether this schema, or one of its `allOf` branches, shows something.
    pub fn shows(self, test: &impl Fn(Known) -> bool) -> bool {
        test(self) || self.schema.all_of.iter().any(|branch| self.within(branch).shows(test))
    }

    pub fn may_be(self, kind: Type) -> bool {
        self.types & bit(kind) != 0
    }

    pub fn is_only(self, kind: Type) -> bool {
        self.types & !bit(kind) == 0
    }

    pub fn fits_type_of(self, other: &Schema) -> bool {
        self.types & !declared_types(other) == 0
    }

    /// Whether there is an enum, and all its values pass.
    pub fn all_listed(self, test: impl Fn(&Value) -> bool) -> bool {
        !self.schema.enumeration.is_empty() && self.schema.enumeration.iter().all(test)
    }

    /// Whether there is an enum, and all the integers that match it pass.
    pub fn all_listed_integers(self, test: impl Fn(i64) -> bool) -> bool {
        self.all_listed(|choice| whole_matching(choice).is_none_or(&test))
    }

    /// Whether every number passes the `minimum` or the `maximum` of another schema.
    pub fn respects(self, end: End, other: &Schema) -> bool {
        let (Some(on_integers), Some(on_fractions)) = (end.on_integers(other), end.on_fractions(other)) else {
            return true;
        };
        (!self.may_be(Type::Integer) || self.last_integer(end) <= on_integers)
            && self.keeps_fractions_to(end, on_fractions)
    }

    pub fn is_within(self, least: f64, greatest: f64) -> bool {
        [(End::Least, -least), (End::Greatest, greatest)].into_iter().all(|(end, value)| {
            (!self.may_be(Type::Integer) || self.last_integer(end) as f64 <= value)
                && self.keeps_fractions_to(end, Bound { value, includes: true })
        })
    }

    /// Negated at the lower end. The format `int32` sets no bound, since servers before 1.36 do not check it.
    fn last_integer(self, end: End) -> i128 {
        let of_type = end.signed(if let End::Least = end { i64::MIN } else { i64::MAX });
        let listed = self.schema.enumeration.iter().filter_map(whole_matching).map(|whole| end.signed(whole)).max();
        [end.on_integers(self.schema), listed].into_iter().flatten().fold(of_type, i128::min)
    }

    fn keeps_fractions_to(self, end: End, limit: Bound) -> bool {
        !self.may_be(Type::Number)
            || end.on_fractions(self.schema).is_some_and(|bound| bound <= limit)
            || self.all_listed(|choice| choice.as_number().is_none_or(|choice| end.around(choice) <= limit))
    }

    /// Every value that is allowed, unless there are more than `most`.
    pub fn values(self, most: usize) -> Option<Vec<Value>> {
        if !self.schema.enumeration.is_empty() {
            Some(self.schema.enumeration.clone())
        } else if self.schema.nullable {
            None
        } else if self.is_only(Type::Boolean) {
            Some(vec![false.into(), true.into()])
        } else if self.is_only(Type::Integer) {
            let range = -self.last_integer(End::Least)..=self.last_integer(End::Greatest);
            (range.end() - range.start() < most as i128).then(|| range.map(|whole| Value::from(whole as i64)).collect())
        } else {
            None
        }
    }

    /// The least and the greatest length of a string, from its pattern and its format too.
    fn lengths(self) -> (Option<i64>, Option<i64>) {
        let schema = self.schema;
        let (fewest, most) = schema.pattern.as_deref().map_or((0, None), automata::lengths);
        let format = schema.format.as_deref().and_then(formats::find);
        let of_format = format.filter(|format| !format.is_name_format && !(format.accepts)("")).map(|_| 1);
        let most = most.and_then(|most| most.try_into().ok());
        (schema.min_length.max(fewest.try_into().ok()).max(of_format), schema.max_length.into_iter().chain(most).min())
    }

    /// Whether every string, list or object has a size in this range.
    pub fn has_size(self, kind: Type, least: Option<i64>, most: Option<i64>) -> bool {
        if least.is_none() && most.is_none() {
            return true;
        }
        let schema = self.schema;
        let (smallest, largest) = match kind {
            Type::String => self.lengths(),
            Type::Array => (schema.min_items, schema.max_items),
            _ => {
                let required = schema.required.iter().collect::<std::collections::BTreeSet<_>>().len() as i64;
                let declared = self.is_closed.then_some(schema.properties.len() as i64);
                (schema.min_properties.max(Some(required)), schema.max_properties.into_iter().chain(declared).min())
            }
        };
        let allowed = least.unwrap_or(0)..=most.unwrap_or(i64::MAX);
        let fits = |value: &Value| match (kind, value) {
            (Type::String, Value::String(text)) => allowed.contains(&(text.chars().count() as i64)),
            _ => type_of(value) != bit(kind),
        };
        !self.may_be(kind)
            || (smallest.unwrap_or(0) >= *allowed.start() && largest.unwrap_or(i64::MAX) <= *allowed.end())
            || self.all_listed(fits)
    }
}
