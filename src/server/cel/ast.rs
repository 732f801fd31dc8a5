//! A parsed expression. Macros keep their own shape, so that messages speak of what was written.

use std::ops::Range;

use super::types::Ty;
use crate::text::data::Text;

pub struct Expr {
    pub kind: Kind,
    /// Bytes of the source.
    pub range: Range<usize>,
    /// How deep the operators, selections and method calls in it are nested.
    pub depth: usize,
    /// Set by the checker.
    pub ty: Ty,
}

pub enum Kind {
    Literal(Literal),
    Variable(Text),
    /// A name such as `int`, once the checker has found that it is no variable.
    TypeName(&'static str),
    Field {
        of: Box<Expr>,
        name: Text,
        access: Access,
    },
    Call(Call),
    Logic {
        connective: Connective,
        terms: Vec<Expr>,
    },
    List(Vec<Item>),
    Map(Vec<(Expr, Item)>),
    Loop(Box<Loop>),
    Unwrap(Box<Unwrap>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connective {
    And,
    Or,
}

impl Connective {
    /// The value of a term that decides the whole, whatever the other terms give.
    pub fn decisive(self) -> bool {
        self == Connective::Or
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(Text),
    Bytes(Vec<u8>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// `a.b`
    Plain,
    /// `a.?b`
    Optional,
    /// `has(a.b)`
    Test,
}

/// Operators are calls too, named by their signs: `+`, `in`, `?:`, `[]`, `[?]`.
pub struct Call {
    pub name: Text,
    pub is_method: bool,
    /// A method's receiver comes first.
    pub args: Vec<Expr>,
    /// Set by the checker: a bit for each of the function's overloads that fits.
    pub fitting: u32,
}

impl Call {
    /// The positions of the arguments in the order that cel-go's checker and its estimate visit them: a method's
    /// receiver comes last.
    pub fn visiting_order(&self) -> impl Iterator<Item = usize> + use<> {
        let first = if self.is_method { 1 } else { 0 };
        (first..self.args.len()).chain(0..first)
    }

    pub fn fits(&self, overload_position: usize) -> bool {
        self.fitting & (1 << overload_position) != 0
    }
}

/// An element of a list literal or a value of a map literal.
pub struct Item {
    pub value: Expr,
    /// Written with `?`: left out when it has no value.
    pub is_optional: bool,
}

pub struct Loop {
    pub yields: Yield,
    pub over: Expr,
    /// Alone, a list's element or a map's key. With `second`, the index or key.
    pub first: Text,
    pub second: Option<Text>,
    pub filter: Option<Expr>,
    pub body: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Yield {
    /// `all`
    All,
    /// `exists`
    Any,
    /// `exists_one`
    ExactlyOne,
    /// `map`, `filter` and `transformList`
    List,
    /// `transformMap`
    MapValues,
    /// `transformMapEntry`
    MapEntries,
    /// `sortBy`, whose body gives the key of each item.
    Sorted,
}

/// `optMap` and `optFlatMap`.
pub struct Unwrap {
    pub of: Expr,
    pub name: Text,
    pub body: Expr,
    /// The body gives an optional itself.
    pub is_flat: bool,
}

impl Expr {
    pub fn new(kind: Kind, range: Range<usize>) -> Expr {
        Expr { kind, range, depth: 0, ty: Ty::Dyn }
    }

    /// The expressions directly inside this one, in the order of the source.
    pub fn children(&self) -> Vec<&Expr> {
        match &self.kind {
            Kind::Literal(_) | Kind::Variable(_) | Kind::TypeName(_) => Vec::new(),
            Kind::Field { of, .. } => vec![of],
            Kind::Call(call) => call.args.iter().collect(),
            Kind::Logic { terms, .. } => terms.iter().collect(),
            Kind::List(items) => items.iter().map(|item| &item.value).collect(),
            Kind::Map(entries) => entries.iter().flat_map(|(key, item)| [key, &item.value]).collect(),
            Kind::Loop(each) => [&each.over].into_iter().chain(&each.filter).chain([&each.body]).collect(),
            Kind::Unwrap(unwrap) => vec![&unwrap.of, &unwrap.body],
        }
    }

    pub fn children_mut(&mut self) -> Vec<&mut Expr> {
        match &mut self.kind {
            Kind::Literal(_) | Kind::Variable(_) | Kind::TypeName(_) => Vec::new(),
            Kind::Field { of, .. } => vec![of],
            Kind::Call(call) => call.args.iter_mut().collect(),
            Kind::Logic { terms, .. } => terms.iter_mut().collect(),
            Kind::List(items) => items.iter_mut().map(|item| &mut item.value).collect(),
            Kind::Map(entries) => entries.iter_mut().flat_map(|(key, item)| [key, &mut item.value]).collect(),
            Kind::Loop(each) => [&mut each.over].into_iter().chain(&mut each.filter).chain([&mut each.body]).collect(),
            Kind::Unwrap(unwrap) => vec![&mut unwrap.of, &mut unwrap.body],
        }
    }

    /// Whether a variable of this name stands anywhere in the expression.
    pub fn mentions(&self, variable: &str) -> bool {
        match &self.kind {
            Kind::Variable(name) => name == variable,
            _ => self.children().iter().any(|child| child.mentions(variable)),
        }
    }

    /// `a.b.c`, if the expression is nothing but that.
    pub fn dotted_name(&self) -> Option<String> {
        match &self.kind {
            Kind::Variable(name) => Some(name.to_string()),
            Kind::Field { of, name, access: Access::Plain } => Some(of.dotted_name()? + "." + name),
            _ => None,
        }
    }

    /// The `a` of `a.b.c`.
    pub fn first_name(&self) -> Option<&str> {
        match &self.kind {
            Kind::Variable(name) => Some(name),
            Kind::Field { of, access: Access::Plain, .. } => of.first_name(),
            _ => None,
        }
    }
}
