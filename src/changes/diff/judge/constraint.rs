//! The keywords that only ever refuse values. One question decides each: does the old schema imply the new keyword?

use std::collections::BTreeSet;

use serde_json::{Number, Value};

use crate::changes::model::rule::Rule;
use crate::changes::model::ruling::Ruling;
use crate::changes::model::wording::{quote_all, transition};
use crate::changes::prover::automata;
use crate::changes::prover::{End, Known};
use crate::crd::canonical;
use crate::crd::schema::{Schema, Type};
use crate::server::{self, number};

struct Constraint {
    keyword: &'static str,
    rules: Rules,
    /// Its value, for comparing and for messages.
    shown: fn(&Schema) -> Option<String>,
    /// Whether every known value passes this keyword of the schema.
    holds: fn(Known, &Schema) -> bool,
}

/// The rules for a keyword that now allows less, and more.
struct Rules {
    tightened: Rule,
    loosened: Rule,
}

const RANGE: Rules = Rules { tightened: Rule::RangeTightened, loosened: Rule::RangeLoosened };
const SIZE: Rules = Rules { tightened: Rule::SizeTightened, loosened: Rule::SizeLoosened };
const PATTERN: Rules = Rules { tightened: Rule::PatternTightened, loosened: Rule::PatternLoosened };
const FORMAT: Rules = Rules { tightened: Rule::FormatTightened, loosened: Rule::FormatLoosened };
const ENUM: Rules = Rules { tightened: Rule::EnumTightened, loosened: Rule::EnumLoosened };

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
    constraint!("pattern", pattern, PATTERN, pattern_holds),
    constraint!("format", format, FORMAT, format_holds),
    Constraint {
        keyword: "minimum",
        rules: RANGE,
        shown: |it| bound(&it.minimum, it.exclusive_minimum),
        holds: |known, it| known.respects(End::Least, it),
    },
    Constraint {
        keyword: "maximum",
        rules: RANGE,
        shown: |it| bound(&it.maximum, it.exclusive_maximum),
        holds: |known, it| known.respects(End::Greatest, it),
    },
    Constraint {
        keyword: "uniqueItems",
        rules: SIZE,
        shown: |it| it.unique_items.then(|| true.to_string()),
        holds: |known, it| !it.unique_items || known.schema.unique_items || known.has_size(Type::Array, None, Some(1)),
    },
    Constraint {
        keyword: "enum",
        rules: ENUM,
        shown: |it| (!it.enumeration.is_empty()).then(|| Vec::from_iter(listed(&it.enumeration)).join(", ")),
        holds: enum_holds,
    },
];

/// `justify` may know from elsewhere why a keyword that seems to allow less does not. Its answer ends the message.
pub fn judge(old: Known, new: Known, justify: impl Fn(&str) -> Option<&'static str>) -> Vec<Ruling> {
    let mut rulings = Vec::new();
    for constraint in CONSTRAINTS {
        let before = (constraint.shown)(old.schema);
        let after = (constraint.shown)(new.schema);
        if before == after {
            continue;
        }
        let rule = if !constraint.follows(old, new.schema) {
            constraint.rules.tightened
        } else if !constraint.follows(new, old.schema) {
            constraint.rules.loosened
        } else {
            Rule::ConstraintRestated
        };
        let message = if constraint.keyword == "enum" && before.is_some() && after.is_some() {
            enum_edit(old.schema, new.schema)
        } else {
            transition(constraint.keyword, before, after)
        };
        let excuse = if rule == constraint.rules.tightened { justify(constraint.keyword) } else { None };
        rulings.push(match excuse {
            Some(reason) => Ruling {
                rests_on_surroundings: true,
                ..Ruling::new(Rule::ConstraintRestated, format!("{message}, {reason}"))
            },
            None => Ruling::new(rule, message),
        });
    }
    rulings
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
    let before = listed(&old.enumeration);
    let after = listed(&new.enumeration);
    let mut edits = Vec::new();
    for (verb, values) in [("lost", &before - &after), ("gained", &after - &before)] {
        if !values.is_empty() {
            edits.push(format!("{verb} {}", quote_all(values)));
        }
    }
    format!("enum {}", edits.join(" and "))
}

fn enum_holds(known: Known, schema: &Schema) -> bool {
    let choices = &schema.enumeration;
    choices.is_empty() || known.values(choices.len()).is_some_and(|all| listed(&all).is_subset(&listed(choices)))
}

/// The server divides an integer by the whole part of the factor, and refuses every integer if that is 0.
fn multiple_holds(known: Known, schema: &Schema) -> bool {
    let Some(factor) = &schema.multiple_of else { return true };
    let had = known.schema.multiple_of.as_ref();
    let whole_had = had.map_or(1, number::truncated);
    let divides_whole = |whole: i64| number::is_multiple(&whole.into(), factor);
    let holds_for_integers = !known.may_be(Type::Integer)
        || whole_had <= 0
        || divides_whole(whole_had)
        || known.all_listed_integers(divides_whole);

    // 0.3 is a multiple of 0.1, though not in binary.
    let divides = |had: &Number| {
        let ratio = number::float(had) / number::float(factor);
        (ratio - ratio.round()).abs() <= ratio.abs() * 4.0 * f64::EPSILON
    };
    let is_listed_multiple = |choice: &Number| choice.is_f64() && number::is_multiple(choice, factor);
    let holds_for_fractions = !known.may_be(Type::Number)
        || had.is_some_and(divides)
        || known.all_listed(|choice| choice.as_number().is_none_or(is_listed_multiple));
    holds_for_integers && holds_for_fractions
}

fn pattern_holds(known: Known, schema: &Schema) -> bool {
    let Some(wanted) = schema.pattern.as_deref() else { return true };
    if !known.may_be(Type::String) {
        return true;
    }
    let matches =
        |value: &Value| value.as_str().is_none_or(|text| server::formats::pattern::matches(wanted, text) == Ok(true));
    let had = known.schema.pattern.as_deref().unwrap_or_default();
    let least_length = known.schema.min_length.and_then(|least| least.try_into().ok()).unwrap_or(0);
    known.all_listed(matches) || automata::includes_from(wanted, had, least_length)
}

fn format_holds(known: Known, schema: &Schema) -> bool {
    let [had, wanted] = [known.schema, schema].map(|it| it.format.as_deref().unwrap_or_default().replace('-', ""));
    let is_untyped = schema.kind.is_none() && schema.preserves_unknown_fields() && !schema.int_or_string;
    match (had.as_str(), wanted.as_str()) {
        _ if had == wanted => true,
        ("uuid3" | "uuid4" | "uuid5", "uuid") | ("isbn10" | "isbn13", "isbn") | ("k8sshortname", "k8slongname") => true,
        (_, "int32") => known.is_within(i32::MIN.into(), i32::MAX.into()),
        (_, "float") => known.is_within(f32::MIN.into(), f32::MAX.into()),
        // With no type beside it, a format that the server knows lets only strings and lists through.
        _ if is_untyped && server::formats::find(&wanted).is_some() && !known.is_only(Type::String) => false,
        (_, "password") => true,
        // The server ignores a format that it does not know.
        _ => server::formats::find(&wanted).is_none_or(|format| {
            !known.may_be(Type::String) || known.all_listed(|value| value.as_str().is_none_or(format.accepts))
        }),
    }
}
