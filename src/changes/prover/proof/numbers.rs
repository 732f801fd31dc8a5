//! Claims about numbers and sizes, and the bounds that the old schema sets on them.

use serde_json::Number;

use super::Proof;
use super::key::TermKey;
use super::term::{Make, Term};
use crate::changes::prover::known::whole_matching;
use crate::changes::prover::logic::Claim;
use crate::changes::prover::sort::Sort;
use crate::crd::schema::Schema;
use crate::server::formats::pattern;

/// "Less than `value`", or with `includes`, "at most `value`". A lesser limit allows fewer numbers.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Limit {
    value: f64,
    includes: bool,
}

impl Limit {
    pub fn under(value: f64) -> Limit {
        Limit { value, includes: false }
    }

    pub fn up_to(value: f64) -> Limit {
        Limit { value, includes: true }
    }

    /// For whole numbers, `< 3`, `<= 2` and `<= 2.5` are one limit.
    fn for_sort(self, sort: Sort) -> Limit {
        match sort {
            Sort::Int | Sort::Uint if self.includes => Limit::up_to(self.value.floor()),
            Sort::Int | Sort::Uint => Limit::up_to(self.value.ceil() - 1.0),
            _ => self,
        }
    }
}

/// What is certain of a number: it is within `ceiling`, and not within `floor`.
#[derive(Clone, Copy)]
pub struct Range {
    floor: Limit,
    ceiling: Limit,
}

impl Default for Range {
    fn default() -> Range {
        Range { floor: Limit::under(f64::NEG_INFINITY), ceiling: Limit::up_to(f64::INFINITY) }
    }
}

impl Range {
    fn raise(&mut self, floor: Limit) {
        if floor > self.floor {
            self.floor = floor;
        }
    }

    fn lower(&mut self, ceiling: Limit) {
        if ceiling < self.ceiling {
            self.ceiling = ceiling;
        }
    }

    /// From zero up to the ceiling of this range.
    pub fn of_part(self) -> Range {
        Range { floor: Limit::under(0.0), ..self }
    }

    /// A format such as `int32` is no bound, since most servers do not enforce it.
    pub fn of_numbers(schema: &Schema) -> Range {
        // A bound that no 64-bit integer holds becomes the least one when the server compares an integer with it.
        let reliable = |bound: &Number| bound.as_f64().filter(|value| value.abs() < i64::MAX as f64);
        let mut range = Range::default();
        for schema in schema.with_all_of() {
            if let Some(value) = schema.minimum.as_ref().and_then(reliable) {
                // For an integer the server cuts a fraction off the bound, so only the whole part is certain.
                let is_exact = value.fract() == 0.0;
                range.raise(Limit { value: value.floor(), includes: schema.exclusive_minimum && is_exact });
            }
            if let Some(value) = schema.maximum.as_ref().and_then(reliable) {
                let is_exact = value.fract() == 0.0;
                range.lower(Limit { value: value.ceil(), includes: !(schema.exclusive_maximum && is_exact) });
            }
        }
        range
    }

    fn of_sizes(schema: &Schema, sort: Sort) -> Range {
        let mut range = Range::default().of_part();
        for schema in schema.with_all_of() {
            let (least, most) = match sort {
                Sort::String => (schema.min_length, schema.max_length),
                Sort::List => (schema.min_items, schema.max_items),
                Sort::Map => (schema.min_properties, schema.max_properties),
                _ => continue,
            };
            range.raise(Limit::under(least.unwrap_or(0) as f64));
            range.lower(Limit::up_to(most.map_or(f64::INFINITY, |most| most as f64)));
            let refuses_empty = schema.pattern.as_ref().is_some_and(|regex| pattern::matches(regex, "") == Ok(false));
            if sort == Sort::String && refuses_empty {
                range.raise(Limit::up_to(0.0));
            }
        }
        range
    }
}

impl Proof<'_> {
    pub(super) fn is_within(&mut self, term: Term, limit: Limit) -> Claim {
        if let Some(number) = self.as_number(term) {
            return Claim::of(Limit::up_to(number) <= limit);
        }
        let about = self.about(term);
        let limit = limit.for_sort(about.sort);
        if limit >= about.range.ceiling.for_sort(about.sort) {
            return Claim::TRUE;
        }
        if limit <= about.range.floor.for_sort(about.sort) {
            return Claim::FALSE;
        }
        let position = about.limits.partition_point(|(known, _)| *known < limit);
        let lesser = position.checked_sub(1).map_or(Claim::FALSE, |before| about.limits[before].1);
        let greater = match about.limits.get(position) {
            Some((known, claim)) if *known == limit => return *claim,
            Some((_, claim)) => *claim,
            None => Claim::TRUE,
        };
        let claim = self.logic.atom();
        self.logic.assume_if(lesser, claim);
        self.logic.assume_if(claim, greater);
        self.about_mut(term).limits.insert(position, (limit, claim));
        claim
    }

    pub(super) fn is_number(&mut self, term: Term, number: f64) -> Claim {
        let bounds = [self.is_within(term, Limit::up_to(number)), !self.is_within(term, Limit::under(number))];
        self.logic.all(bounds)
    }

    /// Assumes that a number matches a choice of its `enum`. The server converts it to the choice's type first, so
    /// 65 matches "A", and 2.5 matches 2.
    pub(super) fn assume_listed_number(&mut self, term: Term, exists: Claim, schema: &Schema) {
        if schema.enumeration.is_empty() {
            return;
        }
        let mut cases = Vec::new();
        for choice in &schema.enumeration {
            let Some(number) = whole_matching(choice).map(|whole| whole as f64).or(choice.as_f64()) else { continue };
            // Where a double cannot tell neighbouring integers apart, it cannot tell which of them is listed.
            if number + 1.0 == number || number - 1.0 == number {
                return;
            }
            cases.push(if choice.is_i64() && self.sort(term) == Sort::Double {
                self.has_whole_part(term, number)
            } else {
                self.is_number(term, number)
            });
        }
        let is_listed = self.logic.any(cases);
        self.logic.assume_if(exists, is_listed);
    }

    /// That a number, cut off toward zero, is this whole one.
    fn has_whole_part(&mut self, term: Term, whole: f64) -> Claim {
        let ceiling = if whole < 0.0 { Limit::up_to(whole) } else { Limit::under(whole + 1.0) };
        let floor = if whole > 0.0 { Limit::under(whole) } else { Limit::up_to(whole - 1.0) };
        let bounds = [self.is_within(term, ceiling), !self.is_within(term, floor)];
        self.logic.all(bounds)
    }

    /// The size of a string, bytes, a map, or a list that no rule built.
    pub(super) fn size_of(&mut self, term: Term) -> Term {
        if let Some(text) = self.as_text(term) {
            return self.whole(Sort::Int, text.chars().count() as i128);
        }
        if let Some(size) = self.about(term).size {
            return size;
        }
        let size = self.named(TermKey::SizeOf(term), Sort::Int, Make::Unknown);
        self.about_mut(size).range = match self.old_schema(term) {
            Some(schema) => Range::of_sizes(schema, self.sort(term)),
            None => Range::default().of_part(),
        };
        self.about_mut(term).size = Some(size);
        size
    }

    pub(super) fn is_empty(&mut self, term: Term) -> Claim {
        let size = self.size_of(term);
        self.is_within(size, Limit::up_to(0.0))
    }
}
