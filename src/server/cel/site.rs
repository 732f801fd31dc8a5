//! Where in a schema a rule stands, and what follows from that.

use super::names;
use super::shape::{REQUEST_BYTES, Shape};
use super::trail::{Bound, consult};
use crate::crd::schema::{Schema, SchemaPath, Type};
use crate::text::data::Text;

#[derive(Clone)]
pub struct Site<'s> {
    /// From the root down, each with the step that leads on from it.
    pub ancestors: Vec<(&'s Schema, Option<&'s Text>)>,
    pub schema: &'s Schema,
}

impl<'s> Site<'s> {
    pub fn path(&self) -> SchemaPath {
        self.path_of(self.ancestors.len())
    }

    fn path_of(&self, depth: usize) -> SchemaPath {
        SchemaPath(self.ancestors[..depth].iter().map(|(_, step)| step.cloned()).collect())
    }

    /// What `self` is, if it has a type. Below a schema with rules, it is what those rules see.
    pub fn shape(&self) -> Option<Shape<'s>> {
        let outermost = self.ancestors.iter().position(|(ancestor, _)| !ancestor.validations.is_empty());
        let outermost = outermost.unwrap_or(self.ancestors.len());
        let schema_at = |depth: usize| self.ancestors.get(depth).map_or(self.schema, |(ancestor, _)| ancestor);
        let alone = |depth: usize| Some(Shape::new(schema_at(depth), depth == 0)).filter(|shape| shape.is_typed());
        (outermost..self.ancestors.len()).try_fold(alone(outermost)?, |parent, depth| {
            let seen = match self.ancestors[depth].1 {
                Some(property) => parent.field(property).filter(|_| names::escape(property).is_some()),
                None => parent.element(),
            };
            seen.or_else(|| alone(depth + 1))
        })
    }

    /// The outermost list whose items the server cannot pair with their old values.
    pub fn unpaired_list(&self) -> Option<(SchemaPath, &'s Schema)> {
        let depth = self.ancestors.iter().position(|(ancestor, step)| {
            step.is_none() && ancestor.items.is_some() && ancestor.list_type.as_deref() != Some("map")
        })?;
        Some((self.path_of(depth), self.ancestors[depth].0))
    }

    /// How often the server reckons that a rule here can run for one resource.
    pub fn runs(&self, shape: Shape, mut bounds: Option<&mut Vec<Bound>>) -> u64 {
        let mut runs = Some(1u64);
        for (depth, (ancestor, _)) in self.ancestors.iter().enumerate() {
            let (keyword, value) = match ancestor.kind {
                Some(Type::Array) => ("maxItems", ancestor.max_items),
                Some(Type::Object) if ancestor.additional_properties.is_some() => {
                    ("maxProperties", ancestor.max_properties)
                }
                _ => continue,
            };
            let mut value = value.map(|value| value.max(0).unsigned_abs());
            if let Some(bounds) = &mut bounds {
                value = consult(bounds, Bound { path: self.path_of(depth), keyword, value });
            }
            runs = runs.zip(value).map(|(runs, value)| runs.saturating_mul(value));
        }
        runs.unwrap_or_else(|| REQUEST_BYTES / (shape.shortest_json() + 1))
    }
}
