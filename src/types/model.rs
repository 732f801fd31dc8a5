//! Named types that refer to each other, as a front end found them. They may form cycles.

use crate::crd::schema::Schema;
use crate::text::data::Text;

#[derive(Default)]
pub struct Model {
    pub types: Vec<TypeDef>,
}

/// An index into `Model::types`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(pub usize);

#[derive(Default)]
pub struct TypeDef {
    /// As the config names it: `k8s.io/api/core/v1.PodSpec`.
    pub name: Text,
    /// Boxed, so that the list of types has little to move when it grows.
    pub node: Box<Node>,
}

/// A type as it is written in one place.
#[derive(Clone, Default)]
pub struct Node {
    /// What is said of it there: `type`, the description, `required`, and the effects of markers.
    pub keywords: Schema,
    pub shape: Shape,
}

#[derive(Clone, Default)]
pub enum Shape {
    /// `keywords` says it all.
    #[default]
    Leaf,
    Named(TypeId),
    List(Box<Node>),
    Map(Box<Node>),
    Struct(Vec<Field>),
}

#[derive(Clone)]
pub struct Field {
    pub go_name: Text,
    /// `None` if its properties stand among those of the struct.
    pub json_name: Option<Text>,
    pub node: Node,
}

impl Model {
    /// Adds a type whose node is filled in later, so that it can refer to itself.
    pub fn declare(&mut self, name: impl Into<Text>) -> TypeId {
        self.types.push(TypeDef { name: name.into(), node: Box::default() });
        TypeId(self.types.len() - 1)
    }

    pub fn define(&mut self, id: TypeId, node: Node) {
        *self.types[id.0].node = node;
    }

    pub fn get(&self, id: TypeId) -> &TypeDef {
        &self.types[id.0]
    }
}

impl Node {
    pub fn leaf(keywords: Schema) -> Node {
        Node { keywords, shape: Shape::Leaf }
    }

    pub fn named(id: TypeId) -> Node {
        Node { keywords: Schema::default(), shape: Shape::Named(id) }
    }
}
