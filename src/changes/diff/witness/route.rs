//! The way from a schema node down to a place below it, in both schemas and in a value.

use serde_json::Value;

use crate::crd::schema::SchemaPath;
use crate::server::node::Node;
use crate::text::data::Text;

/// A node of the old schema, with the node that the new schema has in its place.
#[derive(Clone, Copy)]
pub struct Twin<'a> {
    pub old: Node<'a>,
    pub new: Option<Node<'a>>,
}

/// A step into a value.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Step {
    Key(Text),
    /// The first item of a list.
    Item,
}

#[derive(Clone)]
pub struct Route<'a> {
    /// Each step, with the node that it starts from.
    pub steps: Vec<(Twin<'a>, Step)>,
    /// `None` if the old schema does not keep the field at the end.
    pub end: Option<Twin<'a>>,
}

impl<'a> Twin<'a> {
    /// `None` if the old schema does not keep the field.
    pub fn field(self, name: &str) -> Option<Twin<'a>> {
        Some(Twin { old: self.old.field(name).kept()?, new: self.new.and_then(|new| new.field(name).kept()) })
    }

    pub fn items(self) -> Twin<'a> {
        Twin { old: self.old.items(), new: self.new.map(Node::items) }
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
    fn element_step(self) -> Step {
        let is_list = self.nodes().any(|node| node.schema.items.is_some());
        if is_list { Step::Item } else { Step::Key(self.free_keys().next().unwrap_or_default()) }
    }
}

impl<'a> Route<'a> {
    /// `None` if the old schema drops a field that is not the last.
    pub fn new(start: Twin<'a>, path: &[Option<Text>]) -> Option<Route<'a>> {
        let mut route = Route { steps: Vec::new(), end: Some(start) };
        for name in path {
            let parent = route.end?;
            let step = name.clone().map_or_else(|| parent.element_step(), Step::Key);
            route.end = match &step {
                Step::Key(key) => parent.field(key),
                Step::Item => Some(parent.items()),
            };
            route.steps.push((parent, step));
        }
        Some(route)
    }

    /// As RFC 6901 writes it.
    pub fn pointer(&self) -> String {
        let token = |(_, step): &(Twin, Step)| match step {
            Step::Key(key) => format!("/{}", key.replace('~', "~0").replace('/', "~1")),
            Step::Item => "/0".to_owned(),
        };
        self.steps.iter().map(token).collect()
    }

    /// As faults write it: `.spec.ports[0].name`.
    pub fn shown(&self) -> String {
        let token = |(_, step): &(Twin, Step)| match step {
            Step::Key(key) => SchemaPath(vec![Some(key.clone())]).to_string(),
            Step::Item => "[0]".to_owned(),
        };
        self.steps.iter().map(token).collect()
    }
}

impl Step {
    pub fn within<'v>(&self, value: &'v mut Value) -> Option<&'v mut Value> {
        match self {
            Step::Key(key) => value.get_mut(key.as_str()),
            Step::Item => value.get_mut(0),
        }
    }

    /// Sets the field or the item, or removes it. A parent of another type gives way to an object or a list.
    pub fn put(&self, parent: &mut Value, child: Option<Value>) {
        match (self, parent, child) {
            (Step::Key(key), Value::Object(fields), Some(child)) => {
                fields.insert(key.to_string(), child);
            }
            (Step::Key(key), Value::Object(fields), None) => {
                fields.shift_remove(key.as_str());
            }
            (Step::Key(key), parent, child) => *parent = child.into_iter().map(|child| (key.as_str(), child)).collect(),
            (Step::Item, Value::Array(items), child) if !items.is_empty() => {
                items.splice(..1, child);
            }
            (Step::Item, parent, child) => *parent = child.into_iter().collect(),
        }
    }
}
