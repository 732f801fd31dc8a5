//! The values that a proof speaks of without knowing them.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Proof;
use super::key::{ClaimKey, TermKey};
use super::loops::Selection;
use super::numbers::{Limit, Range};
use super::place::Place;
use crate::changes::prover::logic::Claim;
use crate::changes::prover::sort::Sort;
use crate::text::data::Text;

/// Beyond this, a double no longer holds every whole number.
const LARGEST_EXACT: u64 = 1 << 53;

/// One value. Terms that are built alike are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(usize);

#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Null,
    Bool(bool),
    /// A duration is in nanoseconds.
    Number(f64),
    String(Text),
    Type(&'static str),
}

/// How a term is made.
#[derive(Clone)]
pub enum Make<'a> {
    Unknown,
    Constant(Constant),
    Optional(Option<Term>),
    /// A quantity that a rule writes out, by its amount.
    Quantity(f64),
    /// A list that a rule writes out.
    Items(Rc<[Value]>),
    /// What `filter` or `map` gives.
    Selection(Selection<'a>),
}

/// A field, a map's value or a list's item.
#[derive(Clone, Copy)]
pub struct Child {
    pub term: Term,
    /// That the parent has it, without the help of a default that the two schemas disagree on.
    pub is_given: Claim,
}

/// All that is recorded of a term.
pub struct About<'a> {
    pub sort: Sort,
    pub make: Make<'a>,
    /// Set for a part of the resource.
    pub place: Option<Place<'a>>,
    /// By their names, keys or indexes.
    pub children: BTreeMap<Term, Child>,
    /// The keys of those children that are real values, as opposed to a loop's placeholder.
    pub keys: Vec<Term>,
    pub size: Option<Term>,
    pub range: Range,
    /// The claims that it is below a number.
    pub limits: Vec<(Limit, Claim)>,
    /// The claims that it is a certain string.
    pub texts: BTreeMap<Text, Claim>,
}

/// What an expression gives in one set of circumstances.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Case {
    pub when: Claim,
    pub term: Term,
}

/// What an expression gives. At most one case applies; if none does, the expression ends in an error.
pub type Value = Vec<Case>;

pub fn always(term: Term) -> Value {
    vec![Case { when: Claim::TRUE, term }]
}

/// When a condition is true and when it is false. It is neither when it ends in an error.
#[derive(Clone, Copy)]
pub struct Truth {
    pub holds: Claim,
    pub fails: Claim,
}

impl Truth {
    /// Of a condition that never ends in an error.
    pub fn of(claim: Claim) -> Truth {
        Truth { holds: claim, fails: !claim }
    }

    pub fn negated(self) -> Truth {
        Truth { holds: self.fails, fails: self.holds }
    }
}

impl<'a> Proof<'a> {
    pub(super) fn about(&self, term: Term) -> &About<'a> {
        &self.terms[term.0]
    }

    pub(super) fn about_mut(&mut self, term: Term) -> &mut About<'a> {
        &mut self.terms[term.0]
    }

    pub(super) fn sort(&self, term: Term) -> Sort {
        self.about(term).sort
    }

    /// A term that no other is known to equal.
    pub(super) fn fresh(&mut self, sort: Sort) -> Term {
        self.terms.push(About {
            sort,
            make: Make::Unknown,
            place: None,
            children: BTreeMap::new(),
            keys: Vec::new(),
            size: None,
            range: Range::default(),
            limits: Vec::new(),
            texts: BTreeMap::new(),
        });
        Term(self.terms.len() - 1)
    }

    /// The one term with this key.
    pub(super) fn named(&mut self, key: TermKey, sort: Sort, make: Make<'a>) -> Term {
        if let Some(known) = self.named_terms.get(&key) {
            return *known;
        }
        let term = self.fresh(sort);
        self.about_mut(term).make = make;
        self.named_terms.insert(key, term);
        term
    }

    /// The same for a claim of which nothing else is known.
    pub(super) fn named_claim(&mut self, key: ClaimKey) -> Claim {
        *self.named_claims.entry(key).or_insert_with(|| self.logic.atom())
    }

    pub(super) fn constant(&mut self, sort: Sort, constant: Constant) -> Term {
        self.named(TermKey::of_constant(sort, &constant), sort, Make::Constant(constant))
    }

    pub(super) fn string(&mut self, text: &str) -> Term {
        self.constant(Sort::String, Constant::String(text.into()))
    }

    /// A number that a double cannot hold is only known to equal itself.
    pub(super) fn whole(&mut self, sort: Sort, number: i128) -> Term {
        if number.unsigned_abs() < LARGEST_EXACT.into() {
            return self.constant(sort, Constant::Number(number as f64));
        }
        self.named(TermKey::LargeWhole(sort, number), sort, Make::Unknown)
    }

    pub(super) fn optional(&mut self, content: Option<Term>) -> Term {
        self.named(TermKey::Optional(content), Sort::Optional, Make::Optional(content))
    }

    pub(super) fn as_constant(&self, term: Term) -> Option<&Constant> {
        match &self.about(term).make {
            Make::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    pub(super) fn as_number(&self, term: Term) -> Option<f64> {
        match self.as_constant(term)? {
            Constant::Number(number) => Some(*number),
            _ => None,
        }
    }

    pub(super) fn as_text(&self, term: Term) -> Option<Text> {
        match self.as_constant(term)? {
            Constant::String(text) => Some(text.clone()),
            _ => None,
        }
    }

    /// Adds to `value` the cases of `more`, each under a further condition.
    pub(super) fn merge(&mut self, value: &mut Value, condition: Claim, more: &[Case]) {
        for case in more {
            let when = self.logic.all([condition, case.when]);
            match value.iter_mut().find(|known| known.term == case.term) {
                Some(known) => known.when = self.logic.any([known.when, when]),
                None if when != Claim::FALSE => value.push(Case { when, term: case.term }),
                None => {}
            }
        }
    }

    /// The value under a condition, and an error otherwise.
    pub(super) fn only_if(&mut self, condition: Claim, value: &[Case]) -> Value {
        let mut guarded = Value::new();
        self.merge(&mut guarded, condition, value);
        guarded
    }

    pub(super) fn either(&mut self, condition: Truth, when_true: &[Case], when_false: &[Case]) -> Value {
        let mut value = self.only_if(condition.holds, when_true);
        self.merge(&mut value, condition.fails, when_false);
        value
    }

    /// Applies a function in each case of a value.
    pub(super) fn each_case(&mut self, value: &[Case], mut function: impl FnMut(&mut Self, Term) -> Value) -> Value {
        let mut result = Value::new();
        for case in value {
            let outcome = function(self, case.term);
            self.merge(&mut result, case.when, &outcome);
        }
        result
    }

    /// That a value is no error.
    pub(super) fn is_defined(&mut self, value: &[Case]) -> Claim {
        self.logic.any(value.iter().map(|case| case.when))
    }

    pub(super) fn boolean(&mut self, truth: Truth) -> Value {
        let [yes, no] = [true, false].map(|truth| always(self.constant(Sort::Bool, Constant::Bool(truth))));
        self.either(truth, &yes, &no)
    }

    pub(super) fn truth(&mut self, value: &[Case]) -> Truth {
        let decided = self.each_case(value, |proof, term| match proof.sort(term) {
            Sort::Other if proof.as_constant(term).is_none() => {
                let is_bool = proof.named_claim(ClaimKey::IsBool(term));
                let split = proof.split_bool(term);
                proof.only_if(is_bool, &split)
            }
            _ => always(term),
        });
        let when = |truth| {
            let case = decided.iter().find(|case| self.as_constant(case.term) == Some(&Constant::Bool(truth)));
            case.map_or(Claim::FALSE, |case| case.when)
        };
        Truth { holds: when(true), fails: when(false) }
    }

    fn split_bool(&mut self, term: Term) -> Value {
        let is_true = self.named_claim(ClaimKey::IsTrue(term));
        self.boolean(Truth::of(is_true))
    }

    /// The cases of an unknown term. No later step has to deal with an unknown bool or optional.
    pub(super) fn split(&mut self, term: Term) -> Value {
        match self.sort(term) {
            Sort::Bool => self.split_bool(term),
            Sort::Optional => {
                let has_value = self.named_claim(ClaimKey::HasValue(term));
                let content = self.named(TermKey::ContentOf(term), Sort::Other, Make::Unknown);
                self.optional_if(has_value, &always(content))
            }
            _ => always(term),
        }
    }

    /// An optional that holds `content` under a condition, and is empty otherwise.
    pub(super) fn optional_if(&mut self, has_value: Claim, content: &[Case]) -> Value {
        let full = self.each_case(content, |proof, term| always(proof.optional(Some(term))));
        let empty = always(self.optional(None));
        self.either(Truth::of(has_value), &full, &empty)
    }

    /// The result of something that the proof does not follow. It may be an error.
    pub(super) fn unknown(&mut self, sort: Sort) -> Value {
        let term = self.fresh(sort);
        let is_defined = self.logic.atom();
        let cases = self.split(term);
        self.only_if(is_defined, &cases)
    }
}
