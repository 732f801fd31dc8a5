//! Where in a schema a rule stands, and what follows from that.

use super::names;
use super::trail::Bounds;
use super::view::{REQUEST_BYTES, SchemaView, SizeKeyword};
use crate::crd::schema::{Schema, SchemaPath, Step, Type};
use crate::text::data::Text;

#[derive(Clone)]
pub struct Site<'s> {
    /// From the root down.
    pub ancestors: Vec<Ancestor<'s>>,
    pub schema: &'s Schema,
}

#[derive(Clone, Copy)]
pub struct Ancestor<'s> {
    pub schema: &'s Schema,
    /// The property that leads on from it, or `None` for its items or values.
    pub step: Option<&'s Text>,
}

impl<'s> Site<'s> {
    pub fn path(&self) -> SchemaPath {
        self.path_of(self.ancestors.len())
    }

    fn path_of(&self, depth: usize) -> SchemaPath {
        SchemaPath(self.ancestors[..depth].iter().map(|ancestor| Step::to(ancestor.step)).collect())
    }

    /// What `self` is, if it has a type. Below a schema with rules, it is what those rules see.
    pub fn view(&self) -> Option<SchemaView<'s>> {
        let outermost = self.ancestors.iter().position(|ancestor| !ancestor.schema.validations.is_empty());
        let outermost = outermost.unwrap_or(self.ancestors.len());
        let mut view = self.view_alone(outermost)?;
        for (depth, ancestor) in self.ancestors.iter().enumerate().skip(outermost) {
            let seen_from_above = match ancestor.step {
                Some(property) if names::escape(property).is_none() => None,
                Some(property) => view.field(property),
                None => view.element(),
            };
            view = seen_from_above.or_else(|| self.view_alone(depth + 1))?;
        }
        Some(view)
    }

    /// The view of the schema at a depth, without regard to those above it.
    fn view_alone(&self, depth: usize) -> Option<SchemaView<'s>> {
        let schema = self.ancestors.get(depth).map_or(self.schema, |ancestor| ancestor.schema);
        let view = if depth == 0 { SchemaView::of_resource(schema) } else { SchemaView::of(schema) };
        view.is_typed().then_some(view)
    }

    /// The outermost list whose items the server cannot pair with their old values.
    pub fn unpaired_list(&self) -> Option<(SchemaPath, &'s Schema)> {
        let depth = self.ancestors.iter().position(|Ancestor { schema, step }| {
            step.is_none() && schema.items.is_some() && schema.list_type.as_deref() != Some("map")
        })?;
        Some((self.path_of(depth), self.ancestors[depth].schema))
    }

    /// How often the server reckons that a rule here can run for one resource.
    pub fn runs(&self, view: SchemaView, mut bounds: Option<&mut Bounds>) -> u64 {
        // It is `None` from the first list or map that has no bound.
        let mut runs = Some(1u64);
        for (depth, Ancestor { schema, .. }) in self.ancestors.iter().enumerate() {
            let limit = match schema.kind {
                Some(Type::Array) => SizeKeyword::Items.of(schema),
                Some(Type::Object) if schema.additional_properties.is_some() => SizeKeyword::Properties.of(schema),
                _ => continue,
            };
            let most = match &mut bounds {
                Some(bounds) => bounds.consult(self.path_of(depth), limit),
                None => limit.value,
            };
            runs = runs.zip(most).map(|(runs, most)| runs.saturating_mul(most));
        }
        runs.unwrap_or_else(|| REQUEST_BYTES / (view.shortest_json() + 1))
    }
}
