//! Claims about all the items of a list or map, and about how many of them pass a test.
//!
//! Such a claim is an atom. Where the proof needs it to be true, it is applied to each item that the proof speaks
//! of. Where the proof needs it to be false, a new item is made up that fails the test.

use std::rc::Rc;

use super::Proof;
use super::key::{ClaimKey, Fingerprint, LoopOutcome, TermKey};
use super::numbers::Limit;
use super::place::Side;
use super::term::{Case, Make, Term, Truth, Value, always};
use super::translate::Scope;
use crate::changes::prover::logic::Claim;
use crate::changes::prover::sort::Sort;
use crate::server::cel::Ty;
use crate::server::cel::ast::{Expr, Loop, Yield};

/// No more items are made up for one list or map than this.
const MOST_ITEMS: usize = 8;

/// The items of a longer list that a rule writes out are not counted.
const MOST_COUNTED: usize = 64;

/// An item with its index, or a map's value with its key.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Member {
    pub key: Term,
    pub value: Value,
    /// That no `filter` has left it out.
    is_kept: Claim,
}

pub type Test<'a> = Rc<dyn Fn(&mut Proof<'a>, &Member) -> Claim + 'a>;

type Pick<'a> = Rc<dyn Fn(&mut Proof<'a>, Member) -> Member + 'a>;

/// A list that a loop makes of the members of `base`, which is no selection itself.
#[derive(Clone)]
pub struct Selection<'a> {
    base: Term,
    pick: Pick<'a>,
}

/// A test over the members of a list or map that the proof cannot list.
#[derive(Clone)]
struct Sweep<'a> {
    over: Term,
    side: Side,
    test: Test<'a>,
}

/// The claim that every member passes.
pub struct Universal<'a> {
    sweep: Sweep<'a>,
    claim: Claim,
    /// How many of the keys of the list or map it has been applied to.
    applied: usize,
    has_counterexample: bool,
}

/// The number of members that pass.
#[derive(Clone)]
pub struct Count<'a> {
    sweep: Sweep<'a>,
    term: Term,
}

impl<'a> Proof<'a> {
    /// Whether the proof is looking at a loop's body only to tell it from other bodies.
    pub(super) fn is_in_placeholder(&self) -> bool {
        self.placeholders > 0
    }

    fn selection(&self, term: Term) -> Selection<'a> {
        match &self.about(term).make {
            Make::Selection(selection) => selection.clone(),
            _ => Selection { base: term, pick: Rc::new(|_, member| member) },
        }
    }

    /// The members of a list that a rule writes out.
    fn written_members(&mut self, list: Term) -> Option<Vec<Member>> {
        let Make::Items(items) = self.about(list).make.clone() else { return None };
        let member = |(index, value): (i128, &Value)| Member {
            key: self.whole(Sort::Int, index),
            value: value.clone(),
            is_kept: Claim::TRUE,
        };
        Some((0..).zip(items.iter()).map(member).collect())
    }

    fn key_sort(&self, over: Term) -> Sort {
        if self.sort(over) == Sort::List { Sort::Int } else { Sort::String }
    }

    /// A member of a list or map, which is assumed to have it, and the claim that it does.
    fn member(&mut self, over: Term, key: Term, side: Side) -> (Member, Claim) {
        let child = self.child(over, key, Sort::Other);
        let value = self.read(child.term, side);
        (Member { key, value, is_kept: Claim::TRUE }, child.is_given)
    }

    fn fingerprint<T>(&mut self, over: Term, side: Side, function: impl Fn(&mut Self, Member) -> T) -> Fingerprint<T> {
        let sort = self.key_sort(over);
        // Each level of nested loops has a placeholder of its own.
        let placeholder = self.named(TermKey::Placeholder(self.placeholders, sort), sort, Make::Unknown);
        self.placeholders += 1;
        let (member, _) = self.member(over, placeholder, side);
        let outcome = function(self, member);
        self.placeholders -= 1;
        Fingerprint { over, placeholder, outcome }
    }

    /// The same test, over what the list was selected from. It gives `left_out` for a member that was not selected.
    fn sweep(&self, over: Term, side: Side, test: Test<'a>, left_out: Claim) -> Sweep<'a> {
        let Selection { base, pick } = self.selection(over);
        let test = move |proof: &mut Self, member: &Member| {
            let picked = pick(proof, member.clone());
            let passes = test(proof, &picked);
            let ways = [proof.logic.all([picked.is_kept, passes]), proof.logic.all([!picked.is_kept, left_out])];
            proof.logic.any(ways)
        };
        Sweep { over: base, side, test: Rc::new(test) }
    }

    pub(super) fn every(&mut self, over: Term, side: Side, test: Test<'a>) -> Claim {
        let sweep = self.sweep(over, side, test, Claim::TRUE);
        if let Some(members) = self.written_members(sweep.over) {
            let outcomes: Vec<Claim> = members.iter().map(|member| (sweep.test)(self, member)).collect();
            return self.logic.all(outcomes);
        }
        let fingerprint = self.fingerprint(sweep.over, side, |proof, member| (sweep.test)(proof, &member));
        match fingerprint.outcome {
            Claim::TRUE => return Claim::TRUE,
            Claim::FALSE => return self.is_empty(sweep.over),
            _ => {}
        }
        let claim = self.named_claim(ClaimKey::Every(fingerprint));
        if !self.is_in_placeholder() && self.universals.iter().all(|known| known.claim != claim) {
            self.universals.push(Universal { sweep, claim, applied: 0, has_counterexample: false });
        }
        claim
    }

    pub(super) fn count(&mut self, over: Term, side: Side, test: Test<'a>) -> Value {
        let sweep = self.sweep(over, side, test, Claim::FALSE);
        if let Some(members) = self.written_members(sweep.over) {
            let outcomes: Vec<Claim> = members.iter().map(|member| (sweep.test)(self, member)).collect();
            if outcomes.len() > MOST_COUNTED {
                return always(self.named(TermKey::Tally(outcomes), Sort::Int, Make::Unknown));
            }
            let tally = self.logic.tally(&outcomes);
            let possible = (0..).zip(tally).filter(|(_, when)| *when != Claim::FALSE);
            return possible.map(|(count, when)| Case { when, term: self.whole(Sort::Int, count) }).collect();
        }
        let fingerprint = self.fingerprint(sweep.over, side, |proof, member| (sweep.test)(proof, &member));
        let size = self.size_of(sweep.over);
        match fingerprint.outcome {
            Claim::TRUE => return always(size),
            Claim::FALSE => return always(self.whole(Sort::Int, 0)),
            _ => {}
        }
        let term = self.named(TermKey::Count(fingerprint), Sort::Int, Make::Unknown);
        self.about_mut(term).range = self.about(size).range.of_part();
        if !self.is_in_placeholder() && self.counts.iter().all(|known| known.term != term) {
            self.counts.push(Count { sweep, term });
        }
        always(term)
    }

    pub(super) fn each(&mut self, each: &'a Loop, ty: &Ty, scope: &Scope) -> Value {
        let over = self.value(&each.over, scope);
        self.each_case(&over, |proof, over| {
            let is_selection = matches!(proof.about(over).make, Make::Selection(_));
            // A selection's indexes are not those of the list that it was selected from.
            if !matches!(proof.sort(over), Sort::List | Sort::Map) || (is_selection && each.second.is_some()) {
                return proof.unknown(Sort::of_type(ty));
            }
            let rounds = Rounds { each, over, is_list: proof.sort(over) == Sort::List, scope: scope.clone() };
            rounds.value(proof, Sort::of_type(ty))
        })
    }

    /// Applies the claims about every member, and makes up members where they are needed.
    pub(super) fn unfold_loops(&mut self) {
        while !self.is_spent()
            && let Some(count) = self.counts.get(self.explained_counts).cloned()
        {
            self.explain(&count);
            self.explained_counts += 1;
        }
        // What the new rule needs is made up first, while there is room.
        for side in [Side::New, Side::Old] {
            for position in 0..self.universals.len() {
                let Universal { sweep, claim, has_counterexample, .. } = &self.universals[position];
                if sweep.side == side && !has_counterexample && self.logic.relies_on(!*claim) {
                    self.add_counterexample(position);
                }
            }
        }
        for position in 0..self.universals.len() {
            let Universal { sweep, claim, applied, .. } = &self.universals[position];
            let (sweep, claim) = (sweep.clone(), *claim);
            let keys = self.about(sweep.over).keys[*applied..].to_vec();
            if self.is_spent() || !self.logic.relies_on(claim) {
                continue;
            }
            self.universals[position].applied += keys.len();
            for key in keys {
                let (member, is_present) = self.member(sweep.over, key, sweep.side);
                let passes = (sweep.test)(self, &member);
                let consequence = self.logic.implies(is_present, passes);
                self.logic.assume_if(claim, consequence);
            }
        }
    }

    /// A key of which nothing is known, unless the list or map has enough of those.
    fn made_up_key(&mut self, over: Term) -> Option<Term> {
        let has_room = self.about(over).keys.len() < MOST_ITEMS && !self.is_spent();
        has_room.then(|| self.fresh(self.key_sort(over)))
    }

    /// That there is a member under a key, and that it passes or fails as wanted.
    fn has_outcome(&mut self, sweep: &Sweep<'a>, key: Term, wanted: Claim) -> Claim {
        let (member, is_present) = self.member(sweep.over, key, sweep.side);
        let passes = (sweep.test)(self, &member);
        let is_as_wanted = self.logic.agree(passes, wanted);
        self.logic.all([is_present, is_as_wanted])
    }

    fn add_counterexample(&mut self, position: usize) {
        self.universals[position].has_counterexample = true;
        let (sweep, claim) = (self.universals[position].sweep.clone(), self.universals[position].claim);
        if let Some(key) = self.made_up_key(sweep.over) {
            let fails = self.has_outcome(&sweep, key, Claim::FALSE);
            self.logic.assume_if(!claim, fails);
        }
    }

    /// Ties a count to the members that it counts.
    fn explain(&mut self, count: &Count<'a>) {
        let Sweep { over, side, test } = count.sweep.clone();
        let none_passes = self.every(over, side, Rc::new(move |proof, member| !test(proof, member)));
        let is_zero = self.is_within(count.term, Limit::up_to(0.0));
        self.logic.assume_if(is_zero, none_passes);
        if side == Side::Old {
            return;
        }
        // The rest makes up members, which only the new rule is worth.
        self.logic.assume_if(!is_zero, !none_passes);
        let size = self.size_of(over);
        let exceeds_size = self.is_less(size, count.term).holds;
        self.logic.assume(!exceeds_size);
        self.explain_by_uniqueness(count);
        let rivals = self.counts.iter().filter(|other| other.sweep.over == over && other.sweep.side == Side::Old);
        for rival in rivals.cloned().collect::<Vec<_>>() {
            // If the new count is greater, it counts a member that the old one does not.
            let Some(key) = self.made_up_key(over) else { return };
            let differ =
                [self.has_outcome(&count.sweep, key, Claim::TRUE), self.has_outcome(&rival.sweep, key, Claim::FALSE)];
            let differ = self.logic.all(differ);
            let is_greater = self.is_less(rival.term, count.term).holds;
            self.logic.assume_if(is_greater, differ);
        }
    }

    /// To count more than one in a set, or in a list with keys, takes two items that differ.
    fn explain_by_uniqueness(&mut self, count: &Count<'a>) {
        let over = count.sweep.over;
        let Some(schema) = self.old_schema(over) else { return };
        let list_type = schema.list_type.as_deref();
        let (Some(items), Some("set" | "map")) = (&schema.items, list_type) else { return };
        // The server tells items apart by their JSON. A rule takes `1h` for `60m`, and a null key for none.
        let is_literal =
            |schema| matches!(Sort::of_schema(schema), Some(Sort::Bool | Sort::Int | Sort::String | Sort::IntOrString));
        let is_literal_key = |key| items.properties.get(key).is_some_and(|field| is_literal(field) && !field.nullable);
        let is_comparable =
            if list_type == Some("set") { is_literal(items) } else { schema.list_map_keys.iter().all(is_literal_key) };
        if !is_comparable || items.nullable {
            return;
        }
        let (Some(first), Some(second)) = (self.made_up_key(over), self.made_up_key(over)) else { return };
        let [one, other] = [first, second].map(|key| self.child(over, key, Sort::Other).term);
        let mut agreements = Vec::new();
        if list_type == Some("set") {
            let [one, other] = [one, other].map(|item| self.read_existing(item, Side::Old));
            agreements.push(self.are_equal_values(&one, &other));
        } else {
            for name in &schema.list_map_keys {
                let key = self.string(name);
                agreements.push(self.agree_on(one, other, key));
            }
        }
        let two_pass = [
            self.has_outcome(&count.sweep, first, Claim::TRUE),
            self.has_outcome(&count.sweep, second, Claim::TRUE),
            !self.logic.all(agreements),
        ];
        let two_pass = self.logic.all(two_pass);
        let is_at_most_one = self.is_within(count.term, Limit::up_to(1.0));
        self.logic.assume_if(!is_at_most_one, two_pass);
    }
}

/// One loop over one list or map.
#[derive(Clone)]
struct Rounds<'a> {
    each: &'a Loop,
    over: Term,
    is_list: bool,
    scope: Scope,
}

impl<'a> Rounds<'a> {
    fn scope_of(&self, member: &Member) -> Scope {
        match &self.each.second {
            Some(second) => self.scope.with(&self.each.first, always(member.key)).with(second, member.value.clone()),
            None if self.is_list => self.scope.with(&self.each.first, member.value.clone()),
            None => self.scope.with(&self.each.first, always(member.key)),
        }
    }

    /// A test of members by what a condition gives for them.
    fn test(&self, condition: &'a Expr, judge: fn(&mut Proof, Truth) -> Claim) -> Test<'a> {
        let rounds = self.clone();
        Rc::new(move |proof, member| {
            let truth = proof.condition(condition, &rounds.scope_of(member));
            judge(proof, truth)
        })
    }

    fn always(&self, proof: &mut Proof<'a>, judge: fn(&mut Proof, Truth) -> Claim) -> Claim {
        proof.every(self.over, self.scope.side, self.test(&self.each.body, judge))
    }

    fn value(&self, proof: &mut Proof<'a>, sort: Sort) -> Value {
        let truth = match self.each.yields {
            Yield::All => Truth {
                holds: self.always(proof, |_, body| body.holds),
                fails: !self.always(proof, |_, body| !body.fails),
            },
            Yield::Any => Truth {
                holds: !self.always(proof, |_, body| !body.holds),
                fails: self.always(proof, |_, body| body.fails),
            },
            Yield::ExactlyOne => {
                let is_defined = self.always(proof, |proof, body| proof.logic.any([body.holds, body.fails]));
                let count = proof.count(self.over, self.scope.side, self.test(&self.each.body, |_, body| body.holds));
                let one = always(proof.whole(Sort::Int, 1));
                let is_one = proof.are_equal_values(&count, &one);
                Truth { holds: proof.logic.all([is_defined, is_one]), fails: proof.logic.all([is_defined, !is_one]) }
            }
            Yield::List => return self.selection(proof),
            Yield::MapValues | Yield::MapEntries | Yield::Sorted => {
                let (_, outcome) = self.selected(proof);
                return proof.opaque(TermKey::Loop(self.each.yields, outcome), sort);
            }
        };
        proof.boolean(truth)
    }

    /// What the loop makes of one member, and the claim that it gives no error for it.
    fn round(&self, proof: &mut Proof<'a>, member: &Member) -> (Member, Claim) {
        let scope = self.scope_of(member);
        let filter = self.each.filter.as_ref().map_or(Truth::of(Claim::TRUE), |filter| proof.condition(filter, &scope));
        let value = proof.value(&self.each.body, &scope);
        let has_value = proof.is_defined(&value);
        let is_mapped = proof.logic.all([filter.holds, has_value]);
        let is_defined = proof.logic.any([filter.fails, is_mapped]);
        (Member { key: member.key, value, is_kept: proof.logic.all([member.is_kept, filter.holds]) }, is_defined)
    }

    /// The members that the loop keeps, and all that it does to them.
    fn selected(&self, proof: &mut Proof<'a>) -> (Selection<'a>, LoopOutcome) {
        let Selection { base, pick } = proof.selection(self.over);
        let side = self.scope.side;
        let outcome = |proof: &mut Proof<'a>, member: Member| {
            let picked = pick(proof, member);
            let (mut made, is_defined) = self.round(proof, &picked);
            // The list may be compared or passed on as a whole, so its key holds all that a rule could see in it.
            made.value = proof.as_computed(&made.value, side);
            (made, is_defined)
        };
        let made = match proof.written_members(base) {
            Some(members) => LoopOutcome::OfEach(members.into_iter().map(|member| outcome(proof, member)).collect()),
            None => LoopOutcome::OfAny(proof.fingerprint(base, side, outcome)),
        };
        let rounds = self.clone();
        let pick = move |proof: &mut Proof<'a>, member: Member| {
            let picked = pick(proof, member);
            rounds.round(proof, &picked).0
        };
        (Selection { base, pick: Rc::new(pick) }, made)
    }

    /// The value of `filter`, `map` or `transformList`.
    fn selection(&self, proof: &mut Proof<'a>) -> Value {
        let (selection, outcome) = self.selected(proof);
        let term = proof.named(TermKey::Loop(Yield::List, outcome), Sort::List, Make::Selection(selection));
        let rounds = self.clone();
        let when = proof.every(self.over, self.scope.side, Rc::new(move |proof, member| rounds.round(proof, member).1));
        vec![Case { when, term }]
    }
}
