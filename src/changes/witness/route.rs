//! The way from a schema node down to a place below it, in both schemas and in a value.

use serde_json::Value;

use crate::crd::node::Node;
use crate::crd::schema::Step;
use crate::text::data::Text;

/// A node of the old schema, with the node that the new schema has in its place.
#[derive(Clone, Copy)]
pub struct NodePair<'a> {
    pub old: Node<'a>,
    pub new: Option<Node<'a>>,
}

/// A step into a value.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum ValueStep {
    Key(Text),
    /// The first item of a list.
    Item,
}

#[derive(Clone)]
pub struct Route<'a> {
    /// Each step, with the node that it starts from.
    pub steps: Vec<(NodePair<'a>, ValueStep)>,
    /// `None` if the old schema does not keep the field at the end.
    pub end: Option<NodePair<'a>>,
}

impl<'a> NodePair<'a> {
    /// `None` if the old schema does not keep the field.
    pub fn field(self, name: &str) -> Option<NodePair<'a>> {
        Some(NodePair { old: self.old.field(name).kept()?, new: self.new.and_then(|new| new.field(name).kept()) })
    }

    pub fn items(self) -> NodePair<'a> {
        NodePair { old: self.old.items(), new: self.new.map(Node::items) }
    }

    pub fn nodes(self) -> impl Iterator<Item = Node<'a>> {
        std::iter::once(self.old).chain(self.new)
    }

    /// Map keys that neither schema declares as a field, without end.
    pub fn free_keys(self) -> impl Iterator<Item = Text> {
        let is_free = move |key: &Text| self.nodes().all(|node| !node.schema.properties.contains_key(key));
        (0..).map(|index| Text::from(super::scalar::letters(index))).filter(is_free)
    }

    /// The step that `[*]` stands for here.
    fn element_step(self) -> ValueStep {
        let is_list = self.nodes().any(|node| node.schema.items.is_some());
        if is_list { ValueStep::Item } else { ValueStep::Key(self.free_keys().next().unwrap_or_default()) }
    }
}

impl<'a> Route<'a> {
    /// `None` if the old schema drops a field that is not the last.
    pub fn new(start: NodePair<'a>, path: &[Step]) -> Option<Route<'a>> {
        let mut route = Route { steps: Vec::new(), end: Some(start) };
        for name in path {
            let parent = route.end?;
            let step = name.field().cloned().map_or_else(|| parent.element_step(), ValueStep::Key);
            route.end = match &step {
                ValueStep::Key(key) => parent.field(key),
                ValueStep::Item => Some(parent.items()),
            };
            route.steps.push((parent, step));
        }
        Some(route)
    }

    /// As RFC 6901 writes it.
    pub fn pointer(&self) -> String {
        let token = |(_, step): &(NodePair, ValueStep)| match step {
            ValueStep::Key(key) => format!("/{}", key.replace('~', "~0").replace('/', "~1")),
            ValueStep::Item => "/0".to_owned(),
        };
        self.steps.iter().map(token).collect()
    }

    /// As faults write it: `.spec.ports[0].name`.
    pub fn shown(&self) -> String {
        let token = |(_, step): &(NodePair, ValueStep)| match step {
            ValueStep::Key(key) => Step::Field(key.clone()).to_string(),
            ValueStep::Item => "[0]".to_owned(),
        };
        self.steps.iter().map(token).collect()
    }
}

impl ValueStep {
    pub fn within<'v>(&self, value: &'v mut Value) -> Option<&'v mut Value> {
        match self {
            ValueStep::Key(key) => value.get_mut(key.as_str()),
            ValueStep::Item => value.get_mut(0),
        }
    }

    /// Sets the field or the item, or removes it. A parent of another type gives way to an object or a list.
    pub fn put(&self, parent: &mut Value, child: Option<Value>) {
        match (self, parent, child) {
            (ValueStep::Key(key), Value::Object(fields), Some(child)) => {
                fields.insert(key.to_string(), child);
            }
            (ValueStep::Key(key), Value::Object(fields), None) => {
                fields.shift_remove(key.as_str());
            }
            (ValueStep::Key(key), parent, child) => {
                *parent = child.into_iter().map(|child| (key.as_str(), child)).collect()
            }
            (ValueStep::Item, Value::Array(items), child) if !items.is_empty() => {
                items.splice(..1, child);
            }
            (ValueStep::Item, parent, child) => *parent = child.into_iter().collect(),
        }
    }
}
