//! What is certain of every value that a schema allows, from all of its keywords together.

use serde_json::{Number, Value};

use crate::changes::diff::node::{Fate, Node};
use crate::crd::schema::{Schema, Type};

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
pub struct Bound {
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

pub fn admits(schema: &Schema, kind: Type) -> bool {
    declared_types(schema) & bit(kind) != 0
}

impl End {
    fn sign(self) -> f64 {
        if let End::Least = self { -1.0 } else { 1.0 }
    }

    /// The bound that `minimum` or `maximum` states.
    pub fn stated(self, schema: &Schema) -> Option<Bound> {
        let (limit, excludes) = match self {
            End::Least => (&schema.minimum, schema.exclusive_minimum),
            End::Greatest => (&schema.maximum, schema.exclusive_maximum),
        };
        Some(Bound { value: self.sign() * limit.as_ref().and_then(Number::as_f64)?, includes: !excludes })
    }

    fn at(self, value: f64) -> Bound {
        Bound { value: self.sign() * value, includes: true }
    }
}

impl<'a> Known<'a> {
    pub fn of(schema: &'a Schema) -> Known<'a> {
        let listed = schema.enumeration.iter().map(type_of).reduce(|all, one| all | one);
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

    pub fn may_be_numeric(self) -> bool {
        self.may_be(Type::Integer) || self.may_be(Type::Number)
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

    /// Whether every number is on the right side of `limit`.
    pub fn respects(self, end: End, limit: Bound) -> bool {
        !self.may_be_numeric()
            || self.bound(end).is_some_and(|bound| bound <= limit)
            || self.all_listed(|value| value.as_f64().is_none_or(|number| end.at(number) <= limit))
    }

    pub fn is_within(self, least: f64, greatest: f64) -> bool {
        self.respects(End::Least, End::Least.at(least)) && self.respects(End::Greatest, End::Greatest.at(greatest))
    }

    fn bound(self, end: End) -> Option<Bound> {
        if self.may_be(Type::Number) {
            return end.stated(self.schema);
        }
        let stated =
            end.stated(self.schema).map(|it| if it.includes { it.value.floor() } else { it.value.ceil() - 1.0 });
        let of_format = match (self.schema.format.as_deref(), end) {
            (Some("int32"), End::Least) => -f64::from(i32::MIN),
            (Some("int32"), End::Greatest) => i32::MAX.into(),
            _ => i64::MAX as f64,
        };
        Some(Bound { value: stated.map_or(of_format, |stated| stated.min(of_format)), includes: true })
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
            let (least, greatest) = (-self.bound(End::Least)?.value, self.bound(End::Greatest)?.value);
            (greatest - least < most as f64).then(|| (least as i64..=greatest as i64).map(Value::from).collect())
        } else {
            None
        }
    }

    /// Whether every string, list or object has a size in this range.
    pub fn has_size(self, kind: Type, least: Option<i64>, most: Option<i64>) -> bool {
        let schema = self.schema;
        let (smallest, largest) = match kind {
            Type::String => (schema.min_length, schema.max_length),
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
