//! Claims about strings, and what the old schema's `enum` and `pattern` say of them.

use serde_json::Value;

use super::Proof;
use super::term::Term;
use crate::changes::prover::automata::includes;
use crate::changes::prover::logic::Claim;
use crate::crd::schema::Schema;
use crate::server::formats::pattern;
use crate::text::data::Text;

/// A call such as `subject.startsWith('a')`, whose argument is a constant.
#[derive(Clone)]
pub struct TextTest {
    subject: Term,
    method: Text,
    argument: Text,
    holds: Claim,
}

/// `None` if the method is not a test, or the regular expression is not valid.
fn outcome(method: &str, text: &str, argument: &str) -> Option<bool> {
    match method {
        "startsWith" => Some(text.starts_with(argument)),
        "endsWith" => Some(text.ends_with(argument)),
        "contains" => Some(text.contains(argument)),
        "matches" => pattern::matches(argument, text).ok(),
        _ => None,
    }
}

impl TextTest {
    /// Whether every string that passes this test passes the other too.
    fn entails(&self, other: &TextTest) -> bool {
        match (self.method.as_str(), other.method.as_str()) {
            ("matches", "matches") => includes(&other.argument, &self.argument),
            ("matches", _) | (_, "matches") => false,
            (own, others) if own == others || others == "contains" => {
                outcome(others, &self.argument, &other.argument) == Some(true)
            }
            _ => false,
        }
    }
}

impl<'a> Proof<'a> {
    /// The strings of the term's `enum`, if it has one.
    fn listed_texts(&self, term: Term) -> Option<impl Iterator<Item = &'a str> + use<'a>> {
        let listing = self.old_schema(term)?.with_all_of().find(|schema| !schema.enumeration.is_empty())?;
        Some(listing.enumeration.iter().filter_map(Value::as_str))
    }

    fn patterns(&self, term: Term) -> impl Iterator<Item = &'a Text> + use<'a> {
        self.old_schema(term).into_iter().flat_map(Schema::with_all_of).filter_map(|schema| schema.pattern.as_ref())
    }

    pub(super) fn is_text(&mut self, term: Term, text: &str) -> Claim {
        if let Some(claim) = self.about(term).texts.get(text) {
            return *claim;
        }
        let is_unlisted = self.listed_texts(term).is_some_and(|mut listed| listed.all(|other| other != text));
        if is_unlisted || self.patterns(term).any(|regex| pattern::matches(regex, text) == Ok(false)) {
            return Claim::FALSE;
        }
        let size = self.size_of(term);
        let has_length = self.is_number(size, text.chars().count() as f64);
        let claim = if text.is_empty() || has_length == Claim::FALSE { has_length } else { self.logic.atom() };
        self.logic.assume_if(claim, has_length);
        let others: Vec<Claim> = self.about(term).texts.values().copied().collect();
        let is_other = self.logic.any(others);
        self.logic.assume_if(claim, !is_other);
        self.about_mut(term).texts.insert(text.into(), claim);
        claim
    }

    /// `None` unless the method is a test of strings that takes this argument.
    pub(super) fn passes(&mut self, subject: Term, method: &Text, argument: &Text) -> Option<Claim> {
        if let Some(text) = self.as_text(subject) {
            return outcome(method, &text, argument).map(Claim::of);
        }
        outcome(method, "", argument)?;
        let is_same =
            |test: &&TextTest| test.subject == subject && test.method == *method && test.argument == *argument;
        if let Some(known) = self.text_tests.iter().find(is_same) {
            return Some(known.holds);
        }
        let is_certain = method == "matches" && self.patterns(subject).any(|regex| includes(argument, regex));
        let holds = if is_certain { Claim::TRUE } else { self.logic.atom() };
        let test = TextTest { subject, method: method.clone(), argument: argument.clone(), holds };
        for other in self.text_tests.iter().filter(|other| other.subject == subject) {
            if other.entails(&test) {
                self.logic.assume_if(other.holds, holds);
            }
            if test.entails(other) {
                self.logic.assume_if(holds, other.holds);
            }
        }
        self.text_tests.push(test);
        Some(holds)
    }

    /// Assumes that a string is one of those in its `enum`.
    pub(super) fn assume_listed_text(&mut self, term: Term, exists: Claim) {
        // Each pair of strings excludes each other, so a very long list would use up the whole proof.
        const MOST_LISTED: usize = 100;
        let Some(listed) = self.listed_texts(term).map(Vec::from_iter) else { return };
        if listed.len() <= MOST_LISTED {
            let cases: Vec<Claim> = listed.into_iter().map(|text| self.is_text(term, text)).collect();
            let is_listed = self.logic.any(cases);
            self.logic.assume_if(exists, is_listed);
        }
    }

    /// Assumes the outcome of each test for each string that its subject is compared with.
    pub(super) fn link_text_tests(&mut self) {
        for test in self.text_tests.clone() {
            for (text, is_text) in self.about(test.subject).texts.clone() {
                if let Some(passes) = outcome(&test.method, &text, &test.argument) {
                    self.logic.assume_if(is_text, if passes { test.holds } else { !test.holds });
                }
            }
        }
    }
}
