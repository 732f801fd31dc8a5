//! How the server's estimate finds a value's size in the schema: by the steps that led to the value.
//!
//! This is `sizeEstimator.EstimateSize` in k8s.io/apiextensions-apiserver's pkg/apiserver/schema/cel/compilation.go.
//! Two of its slips decide real verdicts, so they are kept. The first step of a trail is taken for `self`, whatever
//! it is. And trails are Go slices that share memory: extending one twice overwrites the first extension, unless
//! its length is a power of two.

use super::names;
use super::price::Size;
use super::view::{Form, SchemaView, SizeKeyword, SizeLimit};
use crate::crd::Kubernetes;
use crate::crd::schema::SchemaPath;

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Field(&'a str),
    Element,
    Key,
    /// A step that the schema has nothing for.
    Other,
}

/// A stretch of `Trails::memory`, as a Go slice is.
#[derive(Clone, Copy, Default)]
pub struct Trail {
    start: usize,
    length: usize,
}

/// A size keyword that an estimate read, or looked for in vain.
#[derive(Clone, PartialEq)]
pub struct Bound {
    pub path: SchemaPath,
    pub keyword: SizeKeyword,
    pub value: Option<u64>,
}

/// Bounds that stand in for the schema's, so that advice can be tried out before it is given.
#[derive(Clone, Default)]
pub struct Bounds(pub Vec<Bound>);

impl Bounds {
    /// The value to reckon with at a path. A limit that is not yet listed is added as the schema has it.
    pub fn consult(&mut self, path: SchemaPath, limit: SizeLimit) -> Option<u64> {
        if let Some(known) = self.0.iter().find(|known| known.path == path) {
            return known.value;
        }
        self.0.push(Bound { path, keyword: limit.keyword, value: limit.value });
        limit.value
    }
}

/// An estimate that is made for advice.
pub struct Trial<'a> {
    pub path_of_self: SchemaPath,
    pub bounds: &'a mut Bounds,
}

pub struct Trails<'a> {
    own: SchemaView<'a>,
    kubernetes: Kubernetes,
    memory: Vec<Step<'a>>,
    trial: Option<Trial<'a>>,
}

impl<'a> Trails<'a> {
    pub fn new(own: SchemaView<'a>, kubernetes: Kubernetes, trial: Option<Trial<'a>>) -> Trails<'a> {
        Trails { own, kubernetes, memory: Vec::with_capacity(32), trial }
    }

    /// As Go's `append`: a slice that is full moves to memory of twice its length, and any other grows in place.
    pub fn extend(&mut self, trail: Option<Trail>, step: Step<'a>) -> Trail {
        let Trail { mut start, length } = trail.unwrap_or_default();
        if length == 0 || length.is_power_of_two() {
            let moved = self.memory.len();
            self.memory.extend_from_within(start..start + length);
            self.memory.resize(moved + (2 * length).max(1), Step::Other);
            start = moved;
        }
        self.memory[start + length] = step;
        Trail { start, length: length + 1 }
    }

    /// The size of what the trail leads to, or with `last`, of what is one step further.
    pub fn size(&mut self, trail: Trail, last: Option<Step<'a>>) -> Option<Size> {
        let mut steps = self.memory[trail.start + 1..trail.start + trail.length].iter().copied().chain(last);
        let mut view = self.own;
        let mut path = self.trial.as_ref().map(|trial| trial.path_of_self.clone());
        while let Some(step) = steps.next() {
            let (next, property) = match step {
                Step::Element => (view.element()?, None),
                // The estimate knows a reserved word only in its escaped spelling.
                Step::Field(name) if !names::is_reserved(name) => {
                    let property = names::unescape(name)?;
                    (view.field(&property)?, Some(property))
                }
                // The server gives the keys of a map no size.
                Step::Key if matches!(view.form(), Form::Map(_)) && steps.next().is_none() => {
                    return Some(Size::exactly(0));
                }
                _ => return None,
            };
            view = next;
            if let Some(path) = &mut path {
                path.push(property.map(Into::into).as_ref());
            }
        }
        let limit = view.size_limit(self.kubernetes).and_then(|limit| match (&mut self.trial, path) {
            (Some(trial), Some(path)) => trial.bounds.consult(path, limit),
            _ => limit.value,
        });
        Some(Size::up_to(view.largest(limit, self.kubernetes)))
    }
}
