//! `allOf`, `anyOf`, `oneOf` and `not`. Whatever cannot be shown to be harmless is breaking.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::known::Known;
use super::{Verdict, constraint};
use crate::changes::diff::rule::Rule;
use crate::crd::canonical;
use crate::crd::schema::{Schema, Type};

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
    Junctor { keyword: "allOf", branches: |it| &it.all_of, holds: all_hold },
    Junctor { keyword: "anyOf", branches: |it| &it.any_of, holds: any_holds },
    Junctor { keyword: "oneOf", branches: |it| &it.one_of, holds: one_holds },
    Junctor { keyword: "not", branches: |it| it.not.as_slice(), holds: none_holds },
];

pub fn judge(old: Known, new: &Schema, is_absent: IsAbsent) -> Vec<Verdict> {
    let judge_one = |junctor: &Junctor| {
        let (before, after) = ((junctor.branches)(old.schema), (junctor.branches)(new));
        let verb = match (before, after) {
            _ if spelled(before) == spelled(after) => return None,
            ([], _) => "added",
            (_, []) => "removed",
            _ => "changed",
        };
        let proof = Proof { is_absent, steps_left: &Cell::new(STEPS) };
        let rule = if junctor.follows(old, new, proof) { Rule::JunctorLoosened } else { Rule::JunctorTightened };
        Some((rule, format!("{} {verb}", junctor.keyword)))
    };
    JUNCTORS.iter().filter_map(judge_one).collect()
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

fn all_hold(known: Known, branches: &[Arc<Schema>], proof: Proof) -> bool {
    let had = spelled(&known.schema.all_of);
    branches.iter().all(|branch| {
        had.binary_search(&canonical::schema(branch).to_string()).is_ok() || implies(known, branch, proof)
    })
}

fn any_holds(known: Known, branches: &[Arc<Schema>], proof: Proof) -> bool {
    let offered = spelled(branches);
    let is_offered = |known: Known| branches.iter().any(|branch| implies(known, branch, proof));
    let covers = |cases: &[Arc<Schema>]| {
        let is_covered = |case: &Arc<Schema>| {
            offered.binary_search(&canonical::schema(case).to_string()).is_ok() || is_offered(known.within(case))
        };
        !cases.is_empty() && cases.iter().all(is_covered)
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
    let unknown = Schema::default();
    let below = |had: Option<&Arc<Schema>>, wanted: &Schema| {
        implies(Known::of(had.map_or(&unknown, |had| had)), wanted, Proof { is_absent: &|_| false, ..proof })
    };
    let wanted: BTreeSet<_> = branch.required.iter().collect();
    known.fits_type_of(branch)
        && constraint::all_follow(known, branch)
        && wanted.iter().all(|name| known.shows(&|known| known.schema.required.contains(name)))
        && branch
            .properties
            .iter()
            .all(|(name, it)| (proof.is_absent)(name) || below(known.schema.properties.get(name), it))
        && branch.items.iter().all(|items| below(known.schema.items.as_ref(), items))
        && JUNCTORS.iter().all(|junctor| junctor.follows(known, branch, proof))
        && branch.additional_properties.is_none()
        && branch.validations.is_empty()
        && branch.other.is_empty()
}
