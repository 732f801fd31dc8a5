//! `allOf`, `anyOf`, `oneOf` and `not`. Whatever cannot be shown to be harmless is breaking.

use std::cell::Cell;
use std::sync::Arc;

use super::constraint;
use crate::changes::model::rule::Rule;
use crate::changes::model::ruling::Ruling;
use crate::changes::prover::Known;
use crate::crd::canonical;
use crate::crd::schema::{Schema, Type};
use crate::text::data::Text;

/// How many branches one proof may try, since nested junctors multiply. Equal branches cost nothing.
const STEPS: usize = 2_000;

/// Whether no resource that worked has a field of this name.
pub type IsAbsent<'a> = &'a dyn Fn(&str) -> bool;

#[derive(Clone, Copy)]
struct Proof<'a> {
    is_absent: IsAbsent<'a>,
    steps_left: &'a Cell<usize>,
}

struct Junctor {
    keyword: &'static str,
    branches: fn(&Schema) -> &[Arc<Schema>],
    /// Whether every known value passes these branches.
    holds: fn(Known, &[Arc<Schema>], Proof) -> bool,
}

const JUNCTORS: [Junctor; 4] = [
    Junctor { keyword: "allOf", branches: |schema| &schema.all_of, holds: all_hold },
    Junctor { keyword: "anyOf", branches: |schema| &schema.any_of, holds: any_holds },
    Junctor { keyword: "oneOf", branches: |schema| &schema.one_of, holds: one_holds },
    Junctor { keyword: "not", branches: |schema| schema.not.as_slice(), holds: none_holds },
];

pub fn judge(old: Known, new: &Schema, is_absent: IsAbsent) -> Vec<Ruling> {
    let mut rulings = Vec::new();
    for junctor in &JUNCTORS {
        let before = (junctor.branches)(old.schema);
        let after = (junctor.branches)(new);
        let verb = match (before, after) {
            _ if spelled(before) == spelled(after) => continue,
            ([], _) => "added",
            (_, []) => "removed",
            _ => "changed",
        };
        let proof = Proof { is_absent, steps_left: &Cell::new(STEPS) };
        let rule = if junctor.follows(old, new, proof) { Rule::JunctorLoosened } else { Rule::JunctorTightened };
        rulings.push(Ruling::new(rule, format!("{} {verb}", junctor.keyword)));
    }
    rulings
}

impl Junctor {
    fn follows(&self, known: Known, schema: &Schema, proof: Proof) -> bool {
        let branches = (self.branches)(schema);
        branches.is_empty() || (self.holds)(known, branches, proof)
    }
}

/// The branches in a form that ignores their order.
fn spelled(branches: &[Arc<Schema>]) -> Vec<String> {
    let mut spelled: Vec<String> = branches.iter().map(|branch| canonical::schema(branch).to_string()).collect();
    spelled.sort();
    spelled
}

/// Whether `branch` is one of those that `spelled` gave.
fn is_among(branch: &Schema, spelled: &[String]) -> bool {
    spelled.binary_search(&canonical::schema(branch).to_string()).is_ok()
}

fn all_hold(known: Known, branches: &[Arc<Schema>], proof: Proof) -> bool {
    let had = spelled(&known.schema.all_of);
    branches.iter().all(|branch| is_among(branch, &had) || implies(known, branch, proof))
}

/// One branch takes every value, or the old schema had cases and each of them is taken by some branch.
fn any_holds(known: Known, branches: &[Arc<Schema>], proof: Proof) -> bool {
    let offered = spelled(branches);
    let is_offered = |known: Known| branches.iter().any(|branch| implies(known, branch, proof));
    let covers = |cases: &[Arc<Schema>]| {
        !cases.is_empty() && cases.iter().all(|case| is_among(case, &offered) || is_offered(known.within(case)))
    };
    // The usual spelling of int-or-string says no more than the type does.
    let is_int_or_string = [Type::Integer, Type::String].map(|kind| Arc::new(Schema::of(kind))) == branches;
    (is_int_or_string && known.fits_type_of(&Schema { int_or_string: true, ..Schema::default() }))
        || covers(&known.schema.any_of)
        || covers(&known.schema.one_of)
        || is_offered(known)
}

/// A new branch could become a second match, unless it needs a field that no resource has.
fn one_holds(known: Known, branches: &[Arc<Schema>], proof: Proof) -> bool {
    let possible: Vec<_> = branches.iter().filter(|branch| !is_impossible(branch, proof)).cloned().collect();
    match &possible[..] {
        [] => false,
        _ if spelled(&possible) == spelled(&known.schema.one_of) => true,
        [only] => implies(known, only, proof),
        _ => false,
    }
}

/// `not` holds if its branch fits nothing, or only what the old `not` refused already.
fn none_holds(known: Known, branches: &[Arc<Schema>], proof: Proof) -> bool {
    branches.iter().all(|branch| {
        is_impossible(branch, proof)
            || known.schema.not.as_ref().is_some_and(|had| implies(known.within(branch), had, proof))
    })
}

fn is_impossible(branch: &Schema, proof: Proof) -> bool {
    branch.required.iter().any(|name| (proof.is_absent)(name))
}

/// Whether every known value passes a branch. A branch neither prunes nor defaults.
fn implies(known: Known, branch: &Schema, proof: Proof) -> bool {
    let Some(steps_left) = proof.steps_left.get().checked_sub(1) else { return false };
    proof.steps_left.set(steps_left);

    let has_field = |name: &Text| known.shows(&|known| known.schema.required.contains(name));
    let fits_field = |(name, wanted): (&Text, &Arc<Schema>)| {
        (proof.is_absent)(name) || child_implies(known.schema.properties.get(name), wanted, proof)
    };
    let has_only_plain_keywords =
        branch.additional_properties.is_none() && branch.validations.is_empty() && branch.other.is_empty();
    has_only_plain_keywords
        && known.fits_type_of(branch)
        && constraint::all_follow(known, branch)
        && branch.required.iter().all(has_field)
        && branch.properties.iter().all(fits_field)
        && branch.items.iter().all(|wanted| child_implies(known.schema.items.as_ref(), wanted, proof))
        && JUNCTORS.iter().all(|junctor| junctor.follows(known, branch, proof))
}

/// `implies` for a field or item, of which nothing is known if it has no schema.
fn child_implies(child: Option<&Arc<Schema>>, wanted: &Schema, proof: Proof) -> bool {
    let unknown = Schema::default();
    // `is_absent` speaks of the parent's fields, not of the child's.
    let proof = Proof { is_absent: &|_| false, ..proof };
    implies(Known::of(child.map_or(&unknown, |child| child)), wanted, proof)
}
