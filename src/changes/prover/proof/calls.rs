//! What the proof knows of operators and functions. Of any other, it knows that equal arguments give equal results.

use std::rc::Rc;

use super::Proof;
use super::key::TermKey;
use super::loops::Member;
use super::numbers::Limit;
use super::place::Side;
use super::term::{Case, Constant, Make, Term, Truth, Value, always};
use super::translate::Scope;
use crate::changes::prover::logic::Claim;
use crate::changes::prover::shift::Use;
use crate::changes::prover::sort::Sort;
use crate::server::cel::ast::{Access, Call, Expr, Kind};
use crate::server::cel::{self, Ty};

/// A call is worked out for each combination of its arguments' cases, unless there are more than this.
const MOST_COMBINATIONS: usize = 256;

/// The functions that give no error when all their arguments are strings.
const TOTAL_ON_STRINGS: [&str; 16] = [
    "+",
    "contains",
    "startsWith",
    "endsWith",
    "lowerAscii",
    "upperAscii",
    "trim",
    "split",
    "replace",
    "string",
    "isIP",
    "isCIDR",
    "isURL",
    "isQuantity",
    "isSemver",
    "format.named",
];

impl<'a> Proof<'a> {
    pub(super) fn call(&mut self, expr: &'a Expr, call: &'a Call, scope: &Scope) -> Value {
        let args: Vec<Value> = call.args.iter().map(|arg| self.value(arg, scope)).collect();
        let sort = Sort::of_type(&expr.ty);
        // These forgive an error in an argument that they do not need.
        match (call.name.as_str(), &args[..]) {
            ("?:", _) if call.args[1..].iter().any(is_test_of_optional) => {
                return self.opaque(TermKey::Conditional(args), sort);
            }
            ("?:", [condition, when_true, when_false]) => {
                let condition = self.truth(condition);
                return self.either(condition, when_true, when_false);
            }
            ("orValue", [optional, otherwise]) => {
                return self.unwrapped(optional, otherwise, |_, content| always(content));
            }
            ("or", [optional, otherwise]) => {
                return self.unwrapped(optional, otherwise, |proof, content| always(proof.optional(Some(content))));
            }
            _ => {}
        }
        if args.iter().map(Vec::len).fold(1, usize::saturating_mul) > MOST_COMBINATIONS {
            return self.unknown(sort);
        }
        self.combine(&args, &mut Vec::new(), &mut |proof, terms| proof.apply(expr, call, terms, scope.side))
    }

    /// Applies a function to `chosen` and then each combination of the cases of `rest`.
    fn combine(
        &mut self,
        rest: &[Value],
        chosen: &mut Vec<Term>,
        function: &mut dyn FnMut(&mut Self, &[Term]) -> Value,
    ) -> Value {
        let Some((next, rest)) = rest.split_first() else { return function(self, chosen) };
        self.each_case(next, |proof, term| {
            chosen.push(term);
            let value = proof.combine(rest, chosen, function);
            chosen.pop();
            value
        })
    }

    fn apply(&mut self, expr: &Expr, call: &Call, args: &[Term], side: Side) -> Value {
        if let Some(truth) = self.test(call, args, side) {
            return self.boolean(truth);
        }
        if let Some(value) = self.compute(expr, call, args, side) {
            return value;
        }
        let args: Vec<Term> = args.iter().map(|arg| self.deeply_used(*arg, Use::Computed, side)).collect();
        let are_strings = args.iter().all(|arg| self.sort(*arg) == Sort::String);
        let key = TermKey::Call(call.name.clone(), args);
        let sort = Sort::of_type(&expr.ty);
        if are_strings && TOTAL_ON_STRINGS.contains(&call.name.as_str()) {
            let term = self.named(key, sort, Make::Unknown);
            return self.split(term);
        }
        self.opaque(key, sort)
    }

    /// As `as_used`, and it looks into an optional.
    fn deeply_used(&mut self, term: Term, purpose: Use, side: Side) -> Term {
        match self.about(term).make {
            Make::Optional(Some(content)) => {
                let content = self.deeply_used(content, purpose, side);
                self.optional(Some(content))
            }
            _ => self.as_used(term, purpose, side),
        }
    }

    pub(super) fn as_computed(&mut self, value: &[Case], side: Side) -> Value {
        self.each_case(value, |proof, term| always(proof.deeply_used(term, Use::Computed, side)))
    }

    fn as_compared(&mut self, value: &[Case], side: Side) -> Value {
        self.each_case(value, |proof, term| always(proof.deeply_used(term, Use::Compared, side)))
    }

    /// The calls that give a bool.
    fn test(&mut self, call: &Call, args: &[Term], side: Side) -> Option<Truth> {
        let is_list = |term: Term| self.sort(term) == Sort::List;
        Some(match (call.name.as_str(), args) {
            ("!", &[operand]) => self.truth(&always(operand)).negated(),
            ("==" | "!=", &[left, right]) => {
                let [left, right] = [left, right].map(|term| self.deeply_used(term, Use::Compared, side));
                let are_equal = self.are_equal(left, right);
                Truth::of(if call.name == "==" { are_equal } else { !are_equal })
            }
            ("<", &[left, right]) => self.is_less(left, right),
            (">", &[left, right]) => self.is_less(right, left),
            ("<=", &[left, right]) => self.is_less(right, left).negated(),
            (">=", &[left, right]) => self.is_less(left, right).negated(),
            ("isLessThan" | "isGreaterThan", &[quantity, limit]) => {
                let Make::Quantity(limit) = self.about(limit).make else { return None };
                let amount = match self.about(quantity).make {
                    Make::Quantity(amount) => self.constant(Sort::Double, Constant::Number(amount)),
                    _ => self.named(TermKey::AmountOf(quantity), Sort::Double, Make::Unknown),
                };
                Truth::of(match call.name.as_str() {
                    "isLessThan" => self.is_within(amount, Limit::under(limit)),
                    _ => !self.is_within(amount, Limit::up_to(limit)),
                })
            }
            ("in", &[item, list]) if is_list(list) => Truth::of(self.contains(list, always(item), side)),
            ("in", &[key, map]) if self.sort(map) == Sort::Map && self.sort(key) == Sort::String => {
                Truth::of(self.select(map, key, Sort::Other, side).is_present)
            }
            ("sets.contains", &[all, some]) if is_list(all) && is_list(some) => {
                Truth::of(self.contains_all(all, some, side))
            }
            ("sets.equivalent", &[left, right]) if is_list(left) && is_list(right) => {
                let both_ways = [self.contains_all(left, right, side), self.contains_all(right, left, side)];
                Truth::of(self.logic.all(both_ways))
            }
            ("sets.intersects", &[left, right]) if is_list(left) && is_list(right) => {
                let is_outside =
                    move |proof: &mut Self, member: &Member| !proof.contains(right, member.value.clone(), side);
                Truth::of(!self.every(left, side, Rc::new(is_outside)))
            }
            ("hasValue", &[optional]) => match self.about(optional).make {
                Make::Optional(content) => Truth::of(Claim::of(content.is_some())),
                _ => return None,
            },
            (_, &[subject, argument]) if self.sort(subject) == Sort::String => {
                Truth::of(self.passes(subject, &call.name, &self.as_text(argument)?)?)
            }
            _ => return None,
        })
    }

    fn contains(&mut self, list: Term, wanted: Value, side: Side) -> Claim {
        let wanted = self.as_compared(&wanted, side);
        let differs = move |proof: &mut Self, member: &Member| {
            let item = proof.as_compared(&member.value, side);
            !proof.are_equal_values(&item, &wanted)
        };
        !self.every(list, side, Rc::new(differs))
    }

    fn contains_all(&mut self, all: Term, some: Term, side: Side) -> Claim {
        self.every(some, side, Rc::new(move |proof, member| proof.contains(all, member.value.clone(), side)))
    }

    /// The other calls that the proof can see into.
    fn compute(&mut self, expr: &Expr, call: &Call, args: &[Term], side: Side) -> Option<Value> {
        Some(match (call.name.as_str(), args) {
            ("[]", &[holder, key]) => self.access(holder, key, Access::Plain, &expr.ty, side),
            ("[?]", &[holder, key]) => self.access(holder, key, Access::Optional, &expr.ty, side),
            ("dyn", &[term]) => always(term),
            ("optional.none", []) => always(self.optional(None)),
            ("optional.of", &[term]) => always(self.optional(Some(term))),
            ("value", &[optional]) if matches!(self.about(optional).make, Make::Optional(_)) => {
                self.unwrapped(&always(optional), &[], |_, content| always(content))
            }
            ("size", &[term]) => match self.sort(term) {
                Sort::List => self.count(term, side, Rc::new(|_, _| Claim::TRUE)),
                Sort::String | Sort::Bytes | Sort::Map => always(self.size_of(term)),
                _ => return None,
            },
            // The type of an object does not depend on what it holds.
            ("type", &[term]) if self.sort(term) == Sort::Object => {
                let term = self.as_used(term, Use::Read, side);
                self.opaque(TermKey::TypeOf(term), Sort::Other)
            }
            ("type", &[term]) => {
                let term = self.as_used(term, Use::Computed, side);
                let name = match self.sort(term) {
                    Sort::Int => "int",
                    Sort::String => "string",
                    _ => return None,
                };
                always(self.constant(Sort::Other, Constant::Type(name)))
            }
            ("+", &[left, right]) if self.sort(left) == Sort::Int && self.sort(right) == Sort::Int => {
                let sum = self.as_number(left)? as i128 + self.as_number(right)? as i128;
                always(self.whole(Sort::Int, sum))
            }
            ("quantity", &[text]) => {
                let amount = cel::constant_quantity(&self.as_text(text)?)?;
                always(self.named(TermKey::Quantity(text), Sort::Other, Make::Quantity(amount)))
            }
            ("duration", _) if matches!(call.args[0].kind, Kind::Literal(_)) => {
                always(self.whole(Sort::Duration, cel::constant_duration(expr)?.into()))
            }
            _ => return None,
        })
    }
}

/// As a branch of `?:`, the server's `has(a.?b.c)` gives an optional in place of a bool.
fn is_test_of_optional(expr: &Expr) -> bool {
    matches!(&expr.kind, Kind::Field { of, access: Access::Test, .. } if matches!(of.ty, Ty::Optional(_)))
}
