//! A best-first search through combinations of edits, for a value that meets a node's rules, or breaks the new ones.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::edit::{Edit, Edits};
use super::route::NodePair;
use super::sample::{Pin, Sampler, count_values};
use crate::crd::schema::Schema;

/// The work that may go into mending one value.
const MENDING_WORK: usize = 12_000;
/// What it costs to judge a value, beside one for each value within it.
const WORK_PER_TRY: usize = 20;

/// How far a value is from what is sought.
pub struct Distance {
    /// The reasons why the old schema does not take it.
    pub objections: usize,
    /// Whether the new schema has yet to object in the way that is sought.
    pub misses_aim: bool,
}

pub struct Exploration<'e, 'a> {
    /// The first `aiming` of them bear on the aim. The rest only help to satisfy the old schema.
    pub edits: &'e [Edit<'a>],
    pub aiming: usize,
    pub pin: Option<Pin<'e, 'a>>,
    /// How much may be spent on judging values.
    pub work: usize,
}

impl Distance {
    fn steps(&self) -> usize {
        // An objection is usually one edit from being met, and the aim is further off.
        self.objections + if self.misses_aim { 2 } else { 0 }
    }
}

impl<'a> Exploration<'_, 'a> {
    /// The first value at no distance.
    pub fn run(
        mut self,
        sampler: &mut Sampler<'a>,
        start: Value,
        mut measure: impl FnMut(&mut Sampler<'a>, &Value) -> Distance,
    ) -> Option<Value> {
        let distance = measure(sampler, &start);
        if distance.steps() == 0 {
            return Some(start);
        }
        let mut seen = FxHashSet::from_iter([start.clone()]);
        // Each entry has the edits made plus the distance left, the edits made, and an index into `reached`.
        let mut queue = BinaryHeap::from([Reverse((distance.steps(), 0, 0))]);
        let mut reached = vec![(start, distance)];
        while let Some(Reverse((_, made, index))) = queue.pop() {
            let is_only_aiming = reached[index].1.objections == 0;
            for edit in if is_only_aiming { &self.edits[..self.aiming] } else { self.edits } {
                let Some(mut value) = edit.applied(sampler, &reached[index].0) else { continue };
                if let Some(pin) = self.pin {
                    sampler.set(&mut value, pin)?;
                }
                if !seen.insert(value.clone()) {
                    continue;
                }
                let distance = measure(sampler, &value);
                if distance.steps() == 0 {
                    return Some(value);
                }
                self.work = self.work.checked_sub(WORK_PER_TRY + count_values(&value))?;
                queue.push(Reverse((made + 1 + distance.steps(), made + 1, reached.len())));
                reached.push((value, distance));
            }
        }
        None
    }
}

impl<'a> Sampler<'a> {
    /// Edits a value whose parts are each valid until the old schema takes it as a whole.
    pub fn mend(&mut self, pair: NodePair<'a>, value: Value, pin: Option<Pin<'_, 'a>>) -> Option<Value> {
        let schema = pair.old.schema;
        let is_compound = value.is_object() || value.is_array();
        if (is_compound && !ties_parts(schema)) || self.takes(pair.old, &value) {
            return Some(value);
        }
        let mut edits = Edits::new(pair);
        edits.add_for_schema(self, schema);
        let exploration = Exploration { edits: &edits.list, aiming: 0, pin, work: MENDING_WORK };
        exploration.run(self, value, |sampler, value| Distance {
            objections: sampler.judge.write(pair.old, value.clone(), None).objections(),
            misses_aim: false,
        })
    }
}

/// Whether a schema can refuse a list or an object whose parts are each valid, and which has its required fields.
fn ties_parts(schema: &Schema) -> bool {
    !schema.validations.is_empty()
        || schema.branches().next().is_some()
        || schema.min_properties.is_some()
        || schema.max_properties.is_some()
        || schema.min_items > Some(1)
}
