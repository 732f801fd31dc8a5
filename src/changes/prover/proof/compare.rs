//! Equality and order between terms, and what follows from them.

use super::Proof;
use super::key::ClaimKey;
use super::numbers::Limit;
use super::place::Side;
use super::term::{Case, Constant, Make, Term, Truth};
use crate::changes::prover::logic::Claim;
use crate::changes::prover::sort::Sort;
use crate::crd::node::Fate;

/// An object with more fields is not shown to be equal field by field.
const MOST_FIELDS_COMPARED: usize = 32;

/// Two unknown terms that the rules compare. `left` is the earlier term.
#[derive(Clone, Copy)]
pub struct Comparison {
    left: Term,
    right: Term,
    are_equal: Claim,
    left_is_less: Claim,
}

impl Proof<'_> {
    /// That two values are no errors, and equal.
    pub(super) fn are_equal_values(&mut self, left: &[Case], right: &[Case]) -> Claim {
        let mut ways = Vec::new();
        for left in left {
            for right in right {
                let are_equal = self.are_equal(left.term, right.term);
                ways.push(self.logic.all([left.when, right.when, are_equal]));
            }
        }
        self.logic.any(ways)
    }

    /// `==` gives no error, whatever the types.
    pub(super) fn are_equal(&mut self, left: Term, right: Term) -> Claim {
        let sorts = [self.sort(left), self.sort(right)];
        match (self.about(left).make.clone(), self.about(right).make.clone()) {
            (Make::Constant(ours), Make::Constant(theirs)) => Claim::of(ours == theirs && are_alike(sorts)),
            (Make::Optional(Some(left)), Make::Optional(Some(right))) => self.are_equal(left, right),
            (Make::Optional(ours), Make::Optional(theirs)) => Claim::of(ours == theirs),
            (Make::Constant(constant), _) => self.is_constant(right, left, &constant),
            (_, Make::Constant(constant)) => self.is_constant(left, right, &constant),
            _ if self.is_orderly(left, right) || self.have_one_schema(left, right) => {
                if left == right {
                    Claim::TRUE
                } else {
                    self.comparison(left, right).are_equal
                }
            }
            // The sides cannot be swapped: a set on the left ignores the order of a list on the right.
            _ => self.named_claim(ClaimKey::IsEqual(left, right)),
        }
    }

    fn is_constant(&mut self, term: Term, other: Term, constant: &Constant) -> Claim {
        match constant {
            Constant::Number(number) if self.is_orderly(term, other) => self.is_number(term, *number),
            Constant::String(text) if self.sort(term) == Sort::String => self.is_text(term, text),
            // Where the resource may hold null, that is a case of its own.
            Constant::Null if self.old_schema(term).is_some() => Claim::FALSE,
            _ if self.sort(term).is_scalar() && !are_alike([self.sort(term), self.sort(other)]) => {
                if self.may_be_null(term) { self.named_claim(ClaimKey::IsEqual(term, other)) } else { Claim::FALSE }
            }
            _ => self.named_claim(ClaimKey::IsEqual(term, other)),
        }
    }

    /// CEL lets null pass for a duration or a timestamp.
    fn may_be_null(&self, term: Term) -> bool {
        matches!(self.sort(term), Sort::Duration | Sort::Timestamp) && self.about(term).place.is_none()
    }

    /// Whether one of the two is certain to be less than the other, or equal to it.
    fn is_orderly(&self, left: Term, right: Term) -> bool {
        // JSON has no NaN, but a computed double may be one.
        let is_plain = |term: Term| match self.sort(term) {
            Sort::Double => self.about(term).place.is_some() || self.as_constant(term).is_some(),
            sort => sort.is_scalar(),
        };
        is_plain(left) && is_plain(right) && are_alike([self.sort(left), self.sort(right)])
    }

    fn have_one_schema(&self, left: Term, right: Term) -> bool {
        self.old_schema(left).zip(self.old_schema(right)).is_some_and(|(left, right)| std::ptr::eq(left, right))
    }

    pub(super) fn is_less(&mut self, left: Term, right: Term) -> Truth {
        if !self.is_orderly(left, right) {
            let is_less = self.named_claim(ClaimKey::IsLess(left, right));
            let has_order = self.named_claim(ClaimKey::HaveOrder(left.min(right), left.max(right)));
            return Truth { holds: self.logic.all([has_order, is_less]), fails: self.logic.all([has_order, !is_less]) };
        }
        Truth::of(match (self.as_number(left), self.as_number(right)) {
            (_, Some(number)) => self.is_within(left, Limit::under(number)),
            (Some(number), None) => !self.is_within(right, Limit::up_to(number)),
            (None, None) if left == right => Claim::FALSE,
            (None, None) if self.as_constant(left).or(self.as_constant(right)).is_some() => {
                self.named_claim(ClaimKey::IsLess(left, right))
            }
            (None, None) => {
                let Comparison { are_equal, left_is_less, .. } = self.comparison(left, right);
                self.logic.all([!are_equal, if left < right { left_is_less } else { !left_is_less }])
            }
        })
    }

    fn comparison(&mut self, one: Term, other: Term) -> Comparison {
        let (left, right) = (one.min(other), one.max(other));
        let comparison = Comparison {
            left,
            right,
            are_equal: self.named_claim(ClaimKey::AreEqual(left, right)),
            left_is_less: self.named_claim(ClaimKey::Precedes(left, right)),
        };
        if !self.is_in_placeholder() {
            self.comparisons.insert((left, right), comparison);
        }
        comparison
    }

    /// Assumes what each comparison means for the other claims about its two terms.
    pub(super) fn link_comparisons(&mut self) {
        let comparisons: Vec<Comparison> = self.comparisons.values().copied().collect();
        for comparison in &comparisons {
            if self.is_spent() {
                return;
            }
            self.link_scalars(comparison);
            self.link_children(comparison);
            if self.logic.relies_on(!comparison.are_equal) {
                self.assume_a_field_differs(comparison);
            }
            // Two values that equal a third equal each other.
            for onward in comparisons.iter().filter(|onward| onward.left == comparison.right) {
                if let Some(&direct) = self.comparisons.get(&(comparison.left, onward.right)) {
                    let [first, second, third] = [comparison, onward, &direct].map(|side| side.are_equal);
                    for (one, other, last) in [(first, second, third), (first, third, second), (second, third, first)] {
                        let both = self.logic.all([one, other]);
                        self.logic.assume_if(both, last);
                    }
                }
            }
        }
    }

    fn link_scalars(&mut self, &Comparison { left, right, are_equal, left_is_less }: &Comparison) {
        let limits = [self.about(left).limits.clone(), self.about(right).limits.clone()].concat();
        for (limit, _) in limits {
            let [ours, theirs] = [left, right].map(|term| self.is_within(term, limit));
            // If only one of them is within a limit, then that one is less.
            for (within, beyond, order) in [(ours, theirs, left_is_less), (theirs, ours, !left_is_less)] {
                let differ = self.logic.all([within, !beyond]);
                self.logic.assume_if(differ, !are_equal);
                self.logic.assume_if(differ, order);
            }
        }
        let mut texts = self.about(left).texts.clone();
        texts.extend(self.about(right).texts.clone());
        for text in texts.keys() {
            let [ours, theirs] = [left, right].map(|term| self.is_text(term, text));
            let agree = self.logic.agree(ours, theirs);
            self.logic.assume_if(are_equal, agree);
            let both = self.logic.all([ours, theirs]);
            self.logic.assume_if(both, are_equal);
        }
        if self.about(left).size.or(self.about(right).size).is_some() {
            let [ours, theirs] = [left, right].map(|term| self.size_of(term));
            let same_size = self.are_equal(ours, theirs);
            self.logic.assume_if(are_equal, same_size);
        }
    }

    /// That two objects, maps or lists both lack a child, or have equal ones.
    pub(super) fn agree_on(&mut self, left: Term, right: Term, key: Term) -> Claim {
        let ours = self.select(left, key, Sort::Other, Side::Old);
        let theirs = self.select(right, key, Sort::Other, Side::Old);
        let both_lack = self.logic.all([!ours.is_present, !theirs.is_present]);
        let are_equal = self.are_equal_values(&ours.value, &theirs.value);
        self.logic.any([both_lack, are_equal])
    }

    fn link_children(&mut self, comparison: &Comparison) {
        let Some(schema) = self.old_schema(comparison.left) else { return };
        for key in [self.about(comparison.left).keys.clone(), self.about(comparison.right).keys.clone()].concat() {
            // Equal sets may hold different items at one index.
            let is_linked = match schema.list_type.as_deref() {
                Some("map") => key == self.pairing_key(),
                Some("set") => false,
                _ => true,
            };
            if is_linked {
                let agree = self.agree_on(comparison.left, comparison.right, key);
                self.logic.assume_if(comparison.are_equal, agree);
            }
        }
    }

    /// Objects that can hold nothing but the fields that rules see differ only if one of those fields does.
    fn assume_a_field_differs(&mut self, comparison: &Comparison) {
        let Some(node) = self.about(comparison.left).place.as_ref().and_then(|place| place.old) else { return };
        let fields = &node.schema.properties;
        let is_closed = !node.is_resource() && !matches!(node.other_fields(), Fate::Kept(_));
        let are_all_seen = fields.values().all(|field| !field.nullable && Sort::of_schema(field).is_some());
        if self.sort(comparison.left) != Sort::Object
            || !is_closed
            || !are_all_seen
            || fields.len() > MOST_FIELDS_COMPARED
        {
            return;
        }
        let mut agreements = Vec::new();
        for name in fields.keys() {
            let key = self.string(name);
            agreements.push(self.agree_on(comparison.left, comparison.right, key));
        }
        let all_agree = self.logic.all(agreements);
        self.logic.assume_if(!comparison.are_equal, !all_agree);
    }
}

/// Numbers of different types can be equal. Other values cannot.
fn are_alike([left, right]: [Sort; 2]) -> bool {
    left == right || (left.is_number() && right.is_number())
}
