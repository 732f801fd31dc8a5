//! The keywords that only ever refuse values. One question decides each: does the old schema imply the new keyword?

use std::collections::BTreeSet;

use serde_json::{Number, Value};

use super::known::{End, Known};
use super::pattern;
use crate::changes::diff::rule::Rule;
use crate::changes::diff::ruling::Ruling;
use crate::changes::diff::wording::{quote_all, transition};
use crate::crd::canonical;
use crate::crd::schema::{Schema, Type};
use crate::server;

struct Constraint {
    keyword: &'static str,
    /// The rules for when it allows less, and more.
    rules: (Rule, Rule),
    /// Its value, for comparing and for messages.
    shown: fn(&Schema) -> Option<String>,
    /// Whether every known value passes this keyword of the schema.
    holds: fn(Known, &Schema) -> bool,
}

const RANGE: (Rule, Rule) = (Rule::RangeTightened, Rule::RangeLoosened);
const SIZE: (Rule, Rule) = (Rule::SizeTightened, Rule::SizeLoosened);

macro_rules! constraint {
    ($keyword:literal, $field:ident, $rules:expr, $holds:expr) => {
        Constraint {
            keyword: $keyword,
            rules: $rules,
            shown: |schema| schema.$field.as_ref().map(ToString::to_string),
            holds: $holds,
        }
    };
}

const CONSTRAINTS: &[Constraint] = &[
    constraint!("minLength", min_length, SIZE, |known, it| known.has_size(Type::String, it.min_length, None)),
    constraint!("maxLength", max_length, SIZE, |known, it| known.has_size(Type::String, None, it.max_length)),
    constraint!("minItems", min_items, SIZE, |known, it| known.has_size(Type::Array, it.min_items, None)),
    constraint!("maxItems", max_items, SIZE, |known, it| known.has_size(Type::Array, None, it.max_items)),
    constraint!("minProperties", min_properties, SIZE, |known, it| known.has_size(
        Type::Object,
        it.min_properties,
        None
    )),
    constraint!("maxProperties", max_properties, SIZE, |known, it| known.has_size(
        Type::Object,
        None,
        it.max_properties
    )),
    constraint!("multipleOf", multiple_of, RANGE, multiple_holds),
    constraint!("pattern", pattern, (Rule::PatternTightened, Rule::PatternLoosened), pattern_holds),
    constraint!("format", format, (Rule::FormatTightened, Rule::FormatLoosened), format_holds),
    Constraint {
        keyword: "minimum",
        rules: RANGE,
        shown: |it| bound(&it.minimum, it.exclusive_minimum),
        holds: |known, it| End::Least.stated(it).is_none_or(|limit| known.respects(End::Least, limit)),
    },
    Constraint {
        keyword: "maximum",
        rules: RANGE,
        shown: |it| bound(&it.maximum, it.exclusive_maximum),
        holds: |known, it| End::Greatest.stated(it).is_none_or(|limit| known.respects(End::Greatest, limit)),
    },
    Constraint {
        keyword: "uniqueItems",
        rules: SIZE,
        shown: |it| it.unique_items.then(|| true.to_string()),
        holds: |known, it| !it.unique_items || known.schema.unique_items || known.has_size(Type::Array, None, Some(1)),
    },
    Constraint {
        keyword: "enum",
        rules: (Rule::EnumTightened, Rule::EnumLoosened),
        shown: |it| (!it.enumeration.is_empty()).then(|| Vec::from_iter(listed(&it.enumeration)).join(", ")),
        holds: |known, it| {
            it.enumeration.is_empty()
                || known
                    .values(it.enumeration.len())
                    .is_some_and(|all| listed(&all).is_subset(&listed(&it.enumeration)))
        },
    },
];

pub fn judge(old: Known, new: Known) -> Vec<Ruling> {
    let judge_one = |constraint: &Constraint| {
        let (before, after) = ((constraint.shown)(old.schema), (constraint.shown)(new.schema));
        if before == after {
            return None;
        }
        let rule = if !constraint.follows(old, new.schema) {
            constraint.rules.0
        } else if !constraint.follows(new, old.schema) {
            constraint.rules.1
        } else {
            Rule::ConstraintRestated
        };
        let is_edited_enum = constraint.keyword == "enum" && before.is_some() && after.is_some();
        let message = match is_edited_enum {
            true => enum_edit(old.schema, new.schema),
            false => transition(constraint.keyword, before, after),
        };
        Some(Ruling::new(rule, message))
    };
    CONSTRAINTS.iter().filter_map(judge_one).collect()
}

/// Whether every known value passes all of these keywords of `schema`.
pub fn all_follow(known: Known, schema: &Schema) -> bool {
    CONSTRAINTS.iter().all(|constraint| constraint.follows(known, schema))
}

impl Constraint {
    fn follows(&self, known: Known, schema: &Schema) -> bool {
        known.shows(&|known| (self.holds)(known, schema))
    }
}

fn bound(limit: &Option<Number>, is_exclusive: bool) -> Option<String> {
    limit.as_ref().map(|limit| format!("{limit}{}", if is_exclusive { ", exclusive" } else { "" }))
}

fn listed(values: &[Value]) -> BTreeSet<String> {
    values.iter().map(|value| canonical::keyword("default", value.clone()).to_string()).collect()
}

fn enum_edit(old: &Schema, new: &Schema) -> String {
    let (old, new) = (listed(&old.enumeration), listed(&new.enumeration));
    let edits = [("lost", &old - &new), ("gained", &new - &old)].into_iter().filter(|(_, values)| !values.is_empty());
    let edits: Vec<String> = edits.map(|(verb, values)| format!("{verb} {}", quote_all(values))).collect();
    format!("enum {}", edits.join(" and "))
}

fn multiple_holds(known: Known, schema: &Schema) -> bool {
    let Some(factor) = schema.multiple_of.as_ref().and_then(Number::as_f64) else { return true };
    // 0.3 is a multiple of 0.1, though not in binary.
    let divides = |number: f64| {
        let ratio = number / factor;
        (ratio - ratio.round()).abs() <= ratio.abs() * 4.0 * f64::EPSILON
    };
    !known.may_be_numeric()
        || known.schema.multiple_of.as_ref().and_then(Number::as_f64).is_some_and(divides)
        || (!known.may_be(Type::Number) && divides(1.0))
        || known.all_listed(|value| value.as_f64().is_none_or(divides))
}

fn pattern_holds(known: Known, schema: &Schema) -> bool {
    let Some(wanted) = schema.pattern.as_deref().filter(|_| known.may_be(Type::String)) else { return true };
    let matches =
        |value: &Value| value.as_str().is_none_or(|text| server::formats::pattern::matches(wanted, text) == Ok(true));
    known.all_listed(matches) || pattern::includes(wanted, known.schema.pattern.as_deref().unwrap_or_default())
}

fn format_holds(known: Known, schema: &Schema) -> bool {
    let [had, wanted] = [known.schema, schema].map(|it| it.format.as_deref().unwrap_or_default().replace('-', ""));
    match (had.as_str(), wanted.as_str()) {
        _ if had == wanted => true,
        ("uuid3" | "uuid4" | "uuid5", "uuid") | ("isbn10" | "isbn13", "isbn") | ("k8sshortname", "k8slongname") => true,
        (_, "int32") => known.is_within(i32::MIN.into(), i32::MAX.into()),
        (_, "float") => known.is_within(f32::MIN.into(), f32::MAX.into()),
        (_, "password") => true,
        // The server ignores a format that it does not know.
        _ => server::formats::find(&wanted).is_none_or(|format| {
            !known.may_be(Type::String) || known.all_listed(|value| value.as_str().is_none_or(format.accepts))
        }),
    }
}
