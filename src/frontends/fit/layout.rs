//! The nodes of a CRD's schemas in one list, each before those below it. So a subtree is a range of indices.

use std::ops::Range;
use std::sync::Arc;

use crate::changes::diff::is_merged_by_parts;
use crate::crd::Crd;
use crate::crd::schema::Step;
use crate::crd::schema::{Schema, SchemaPath};
use crate::server::size::{Scale, Weight};
use crate::text::data::Text;

pub struct Layout<'a> {
    pub nodes: Vec<Node<'a>>,
}

pub struct Node<'a> {
    pub schema: &'a Schema,
    /// `None` for a root, a list's items and a map's values.
    pub name: Option<&'a Text>,
    pub parent: Option<usize>,
    /// The index after the last node below it.
    pub end: usize,
    /// Its name and its own keywords, without the nodes below it.
    pub weight: Weight,
    /// How many fields down it is: from the outermost upstream type around it, or else from the root.
    pub depth: i32,
    /// An upstream type declares it, or a field above it.
    pub is_upstream: bool,
    /// Nothing above it is atomic, so server-side apply goes by its list type or map type.
    pub is_merged: bool,
}

impl<'a> Layout<'a> {
    pub fn of(crd: &'a Crd) -> Layout<'a> {
        let mut layout = Layout { nodes: Vec::new() };
        let mut scale = Scale::remembering();
        for root in crd.schemas.iter().flatten() {
            layout.add(root, None, None, &mut scale);
        }
        layout
    }

    fn add(&mut self, schema: &'a Arc<Schema>, name: Option<&'a Text>, parent: Option<usize>, scale: &mut Scale<'a>) {
        let above = parent.map(|parent| &self.nodes[parent]);
        let owner = above.and_then(|above| above.schema.origin.named.as_ref()?.owner_of(name?));
        let is_within_upstream = above.is_some_and(|above| above.is_upstream);
        let is_upstream = is_within_upstream || owner.is_some_and(|(owner, _)| owner.is_upstream());
        let depth = match above {
            Some(above) if is_upstream == is_within_upstream => above.depth + i32::from(name.is_some()),
            _ => 0,
        };
        let is_merged = above.is_none_or(|above| above.is_merged && is_merged_by_parts(above.schema));

        let mut weight = scale.weigh_child(name, schema);
        for (name, child) in schema.children() {
            weight = weight.less(scale.weigh_child(name, child));
        }

        let index = self.nodes.len();
        self.nodes.push(Node { schema, name, parent, end: 0, weight, depth, is_upstream, is_merged });
        for (name, child) in schema.children() {
            self.add(child, name, Some(index), scale);
        }
        self.nodes[index].end = self.nodes.len();
    }

    /// The node and all below it.
    pub fn subtree(&self, index: usize) -> Range<usize> {
        index..self.nodes[index].end
    }

    pub fn children(&self, index: usize) -> impl Iterator<Item = usize> {
        let end = self.nodes[index].end;
        let if_within = move |next: usize| (next < end).then_some(next);
        std::iter::successors(if_within(index + 1), move |child| if_within(self.nodes[*child].end))
    }

    pub fn path(&self, index: usize) -> SchemaPath {
        let mut steps = Vec::new();
        let mut node = &self.nodes[index];
        while let Some(parent) = node.parent {
            steps.push(Step::to(node.name));
            node = &self.nodes[parent];
        }
        steps.reverse();
        SchemaPath(steps)
    }
}
