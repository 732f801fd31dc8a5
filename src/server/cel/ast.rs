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
    /// `||` if one true term decides, `&&` if one false term does.
    Logic {
        decisive: bool,
        terms: Vec<Expr>,
    },
    List(Vec<Item>),
    Map(Vec<(Expr, Item)>),
    Loop(Box<Loop>),
    Unwrap(Box<Unwrap>),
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

#[derive(Clone, Copy, PartialEq, Eq)]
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Yield {
    All,
    Any,
    ExactlyOne,
    List,
    MapValues,
    MapEntries,
}

/// `optMap` and `optFlatMap`.
pub struct Unwrap {
    pub of: Expr,
    pub name: Text,
    pub body: Expr,
    /// The body gives an optional itself.
    pub is_flat: bool,
}

/// The same walk for shared and for exclusive references.
macro_rules! visit_children {
    ($kind:expr, $visit:ident, $iter:ident, $($borrow:tt)+) => {
        match $kind {
            Kind::Literal(_) | Kind::Variable(_) | Kind::TypeName(_) => {}
            Kind::Field { of, .. } => $visit(of),
            Kind::Call(Call { args: all, .. }) | Kind::Logic { terms: all, .. } => all.$iter().for_each($visit),
            Kind::List(items) => items.$iter().for_each(|item| $visit($($borrow)+ item.value)),
            Kind::Map(entries) => entries.$iter().for_each(|(key, item)| {
                $visit(key);
                $visit($($borrow)+ item.value);
            }),
            Kind::Loop(each) => {
                $visit($($borrow)+ each.over);
                each.filter.$iter().for_each(&mut $visit);
                $visit($($borrow)+ each.body);
            }
            Kind::Unwrap(unwrap) => {
                $visit($($borrow)+ unwrap.of);
                $visit($($borrow)+ unwrap.body);
            }
        }
    };
}

impl Expr {
    pub fn new(kind: Kind, range: Range<usize>) -> Expr {
        Expr { kind, range, depth: 0, ty: Ty::Dyn }
    }

    pub fn each_child(&self, mut visit: impl FnMut(&Expr)) {
        visit_children!(&self.kind, visit, iter, &);
    }

    pub fn each_child_mut(&mut self, mut visit: impl FnMut(&mut Expr)) {
        visit_children!(&mut self.kind, visit, iter_mut, &mut);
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
