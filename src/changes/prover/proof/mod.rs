//! Proves that a new rule holds for every resource that the old CRD took.
//!
//! The proof assumes what the old schema and the old rules say, assumes that the new rule is false or ends in an
//! error, and looks for a contradiction. It may miss one, but whatever it cannot follow it leaves unknown, so it
//! never finds one that is not there.
//!
//! A *term* is a value that the proof speaks of without knowing it, such as `self.a` or `size(self.a)`. A *claim* is
//! something that may be true of terms. Two that are built alike are one, which `key` sees to; that is how an old rule
//! comes to say something about a new one. `translate`, `calls` and `loops` turn a rule into claims about the terms of
//! `term` and `place`. `compare`, `numbers` and `strings` add what those claims imply of one another.

mod calls;
mod compare;
mod key;
mod loops;
mod numbers;
mod place;
mod strings;
mod term;
mod translate;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use self::compare::Comparison;
use self::key::{ClaimKey, TermKey};
use self::loops::{Count, Universal};
use self::place::{Place, Side};
use self::strings::TextTest;
use self::term::{About, Term};
use self::translate::Scope;
use super::logic::{Claim, Logic};
use super::old_rules::{CompiledRule, OldRules};
use super::shift::Shift;
use super::sort::Sort;
use crate::crd::node::Node;
use crate::crd::schema::{self, SchemaPath, Step};

/// A proof grows to about this many claims and assumptions, and no further.
const MOST_CLAIMS: usize = 30_000;

/// Each round follows the loops and the comparisons one step further.
const ROUNDS: usize = 6;

/// Whether the new CRD finds the same stored value for `oldSelf` as the old one did.
#[derive(Clone, Copy, PartialEq)]
pub enum Pairing {
    Kept,
    /// It finds none, whatever the old one found.
    Lost,
}

/// A pair of nodes further up than the pair that is judged.
pub struct Above<'a> {
    pub old: Node<'a>,
    pub new: Node<'a>,
    /// The step from here toward the pair that is judged.
    pub step: Step,
}

/// Where a new rule stands.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub old: Node<'a>,
    pub new: Node<'a>,
    pub above: &'a [Above<'a>],
    pub pairing: Pairing,
    /// An integer may have been sent as `1.0`. The schema takes that, and a rule that reads it ends in an error.
    pub has_float_integers: bool,
}

/// One proof under way. Its methods are spread over the files of this folder, by subject.
#[derive(Default)]
pub struct Proof<'a> {
    logic: Logic,
    terms: Vec<About<'a>>,
    named_terms: FxHashMap<TermKey, Term>,
    named_claims: FxHashMap<ClaimKey, Claim>,
    comparisons: BTreeMap<(Term, Term), Comparison>,
    text_tests: Vec<TextTest>,
    universals: Vec<Universal<'a>>,
    counts: Vec<Count<'a>>,
    /// How many of the counts have been tied to their members.
    explained_counts: usize,
    /// The terms whose old rules and junctors have not been assumed yet.
    unvisited: Vec<Term>,
    /// The shifts that the new rule meets, in the order that it does.
    shifts: Vec<Shift>,
    /// How many loops are being looked at with a placeholder for their member.
    placeholders: usize,
    /// How deep in an expression the translation is.
    depth: usize,
    /// How many expressions have been translated.
    translated: usize,
    has_float_integers: bool,
    reads_integer: bool,
    /// The words by which the old rules that matter are found.
    subject: String,
    /// The stored counterpart of the outermost term.
    stored_root: Option<Term>,
}

impl<'a> Proof<'a> {
    /// Starts a proof by assuming that the rule refuses some resource.
    pub fn doubting(written: &schema::Rule, rule: &'a CompiledRule, setting: Setting<'a>) -> Proof<'a> {
        let steps = setting.above.iter().filter_map(|above| Some(above.step.field()?.as_str()));
        let subject = Vec::from_iter(steps.chain([written.rule.as_str()])).join(" ");
        let mut proof = Proof { subject, has_float_integers: setting.has_float_integers, ..Proof::default() };
        let own = proof.reach(setting);
        let stored = if setting.pairing == Pairing::Kept { proof.stored(own) } else { None };
        let passes = proof.passes_rule(rule, own, stored, Side::New);
        proof.logic.assume(!passes);
        let depth = proof.about(own).place.as_ref().map_or(0, |place| place.path.0.len());
        for shift in &mut proof.shifts {
            shift.path.0.drain(..depth.min(shift.path.0.len()));
        }
        proof
    }

    /// Returns whether the old schema and the old rules leave no such resource.
    pub fn refute_with(mut self, old_rules: &'a OldRules) -> bool {
        for _ in 0..ROUNDS {
            let size_before = self.logic.size();
            while let Some(term) = self.unvisited.pop() {
                self.visit(term, old_rules);
            }
            self.unfold_loops();
            self.link_comparisons();
            self.link_text_tests();
            if self.logic.is_contradictory() {
                return true;
            }
            if self.is_spent() || (self.logic.size() == size_before && self.unvisited.is_empty()) {
                break;
            }
        }
        false
    }

    /// True if the new rule reads an integer that the old CRD declared.
    pub fn reads_integer(&self) -> bool {
        self.reads_integer
    }

    /// The first shift that the new rule meets, with its path from the rule's own node.
    pub fn first_shift(&self) -> Option<Shift> {
        self.shifts.first().cloned()
    }

    fn is_spent(&self) -> bool {
        self.logic.size() + self.terms.len() > MOST_CLAIMS || self.translated > 10 * MOST_CLAIMS
    }

    /// The term for `self`, within the terms for all that is above it.
    fn reach(&mut self, setting: Setting<'a>) -> Term {
        // Only below the last schema without a type is it known what kind of step each one is.
        let is_typed = |node: Node| Sort::of_schema(node.schema).is_some();
        let start = setting.above.iter().rposition(|above| !is_typed(above.old)).map_or(0, |untyped| untyped + 1);
        let above = &setting.above[start..];
        let (old, new) = above.first().map_or((setting.old, setting.new), |outermost| (outermost.old, outermost.new));
        let root = Place {
            old: Some(old),
            new: Some(new),
            path: SchemaPath::default(),
            exists: Claim::TRUE,
            is_null: Claim::FALSE,
            parent: None,
            is_stored: false,
        };
        let is_update = self.logic.atom();
        let stored_root = self.add_place(Place { exists: is_update, is_stored: true, ..root.clone() }, Sort::Other);
        self.stored_root = Some(stored_root);
        let mut term = self.add_place(root, Sort::Other);
        self.unvisited.extend([stored_root, term]);
        for Above { step, .. } in above {
            let key = match step {
                Step::Field(name) => self.string(name),
                Step::Element => self.pairing_key(),
            };
            term = self.child(term, key, Sort::Other).term;
        }
        let exists = self.exists(term);
        self.logic.assume(exists);
        term
    }

    fn exists(&self, term: Term) -> Claim {
        self.about(term).place.as_ref().map_or(Claim::FALSE, |place| place.exists)
    }

    /// The part of the stored resource that the server pairs a term with, if the proof can tell which that is.
    fn stored(&mut self, term: Term) -> Option<Term> {
        let place = self.about(term).place.as_ref().filter(|place| !place.is_stored)?;
        let Some((parent, key)) = place.parent else { return self.stored_root };
        if self.sort(parent) == Sort::List && key != self.pairing_key() {
            return None;
        }
        let stored_parent = self.stored(parent)?;
        Some(self.child(stored_parent, key, Sort::Other).term)
    }

    /// Assumes what the old CRD's junctors and rules say of a term.
    fn visit(&mut self, term: Term, old_rules: &'a OldRules) {
        let Some(schema) = self.old_schema(term) else { return };
        let exists = self.exists(term);
        self.assume_junctors(term, exists);
        for rule in old_rules.of(schema, &self.subject) {
            let mut stored = None;
            if rule.program.uses_old_self {
                stored = self.stored(term);
                if stored.is_none() {
                    continue;
                }
            }
            let passes = self.passes_rule(rule, term, stored, Side::Old);
            self.logic.assume_if(exists, passes);
        }
    }

    /// That the server lets `own` pass a rule, whether or not it runs it.
    fn passes_rule(&mut self, rule: &'a CompiledRule, own: Term, stored: Option<Term>, side: Side) -> Claim {
        let mut scope = Scope::new(side).with("self", self.read_existing(own, side));
        let mut is_run = Claim::TRUE;
        if rule.program.uses_old_self {
            let has_stored = stored.map_or(Claim::FALSE, |stored| self.exists(stored));
            let mut old_self = stored.map(|stored| self.read_existing(stored, side)).unwrap_or_default();
            if rule.is_old_self_optional {
                old_self = self.optional_if(has_stored, &old_self);
            } else {
                is_run = has_stored;
            }
            scope = scope.with("oldSelf", old_self);
        }
        let holds = self.condition(&rule.program.expr, &scope).holds;
        self.logic.implies(is_run, holds)
    }
}
