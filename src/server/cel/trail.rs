//! How the server's estimate finds a value's size in the schema: by the steps that led to the value.
//!
//! Two of its slips decide real verdicts, so they are kept. The first step of a trail is taken for `self`, whatever
//! it is. And trails are Go slices that share memory: extending one twice overwrites the first extension, unless
//! its length is a power of two.

use super::names;
use super::price::Size;
use super::shape::{Form, Shape};
use crate::crd::schema::SchemaPath;

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Field(&'a str),
    Element,
    Key,
    /// A step that the schema has nothing for.
    Other,
}

#[derive(Clone, Copy)]
pub struct Trail {
    start: usize,
    length: usize,
}

/// A size keyword that an estimate read, or looked for in vain.
#[derive(Clone, PartialEq)]
pub struct Bound {
    pub path: SchemaPath,
    pub keyword: &'static str,
    pub value: Option<u64>,
}

pub struct Trails<'a> {
    own: Shape<'a>,
    memory: Vec<Step<'a>>,
    /// When advice is wanted: the path of `self`, and the bounds, whose values stand in for the schema's.
    advice: Option<(&'a SchemaPath, &'a mut Vec<Bound>)>,
}

/// The value to reckon with for a bound. One that is not yet listed is added.
pub fn consult(bounds: &mut Vec<Bound>, bound: Bound) -> Option<u64> {
    let position = bounds.iter().position(|known| known.path == bound.path).unwrap_or_else(|| {
        bounds.push(bound);
        bounds.len() - 1
    });
    bounds[position].value
}

impl<'a> Trails<'a> {
    pub fn new(own: Shape<'a>, advice: Option<(&'a SchemaPath, &'a mut Vec<Bound>)>) -> Trails<'a> {
        Trails { own, memory: Vec::with_capacity(32), advice }
    }

    pub fn extend(&mut self, trail: Option<Trail>, step: Step<'a>) -> Trail {
        let Trail { mut start, length } = trail.unwrap_or(Trail { start: 0, length: 0 });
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
        let mut shape = self.own;
        let mut path = self.advice.as_ref().map(|(own, _)| SchemaPath::clone(own));
        while let Some(step) = steps.next() {
            let (next, property) = match step {
                Step::Element => (shape.element()?, None),
                // Here a reserved word must be escaped.
                Step::Field(name) if !names::is_reserved(name) => {
                    let property = names::unescape(name)?;
                    (shape.field(&property)?, Some(property))
                }
                Step::Key if matches!(shape.form(), Form::Map(_)) && steps.next().is_none() => {
                    return Some(Size::exactly(0));
                }
                _ => return None,
            };
            shape = next;
            if let Some(path) = &mut path {
                path.0.push(property.map(Into::into));
            }
        }
        let bound = shape.bound().and_then(|(keyword, value)| match (&mut self.advice, path) {
            (Some((_, bounds)), Some(path)) => consult(bounds, Bound { path, keyword, value }),
            _ => value,
        });
        Some(Size::up_to(shape.largest(bound)))
    }
}
