//! What the scanner keeps of a Go file. Names and comments are ranges of its text.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::crd::schema::UPSTREAM_PREFIX;
use crate::text::data::Text;
use crate::text::source::{Source, Span};

/// A byte range; empty where there is nothing.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Piece {
    pub start: u32,
    pub end: u32,
}

impl Piece {
    pub fn new(start: usize, end: usize) -> Piece {
        Piece { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

pub struct File {
    pub source: Arc<Source>,
    pub package: Piece,
    pub imports: Vec<Import>,
    pub types: Vec<TypeSpec>,
    pub methods: Vec<MethodSpec>,
    /// Whole `const` declarations, read only for `+k8s:enum` and the API reference.
    pub constants: Vec<Piece>,
    /// Comment groups whose markers belong to the package.
    pub free_comments: Vec<Piece>,
    /// Comment groups whose markers controller-gen drops, such as a function's doc.
    pub unread_comments: Vec<Piece>,
    /// Every comment group. Only apply configurations need these.
    pub comment_groups: OnceLock<Vec<Piece>>,
}

impl File {
    pub fn text(&self, piece: Piece) -> &str {
        &self.source.text[piece.range()]
    }

    pub fn span(&self, piece: Piece) -> Span {
        self.source.span(piece.range())
    }

    /// The full name of a type from k8s.io, whose packages are named after the end of their paths.
    pub fn upstream_name(&self, name: &TypeName) -> Option<Text> {
        let qualifier = self.text(name.qualifier);
        let import = self.imports.iter().find(|import| match self.text(import.alias) {
            "" => self.text(import.path).rsplit('/').next() == Some(qualifier),
            alias => alias == qualifier,
        })?;
        let path = self.text(import.path);
        path.starts_with(UPSTREAM_PREFIX).then(|| format!("{path}.{}", self.text(name.name)).into())
    }
}

/// The methods that change what a generator writes. The scanner keeps no others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Method {
    MarshalJson,
    MarshalText,
    DeepCopy,
    DeepCopyInto,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Receiver {
    Value,
    Pointer,
}

/// A method that has one of the known names, and the signature that goes with that name.
pub struct MethodSpec {
    pub method: Method,
    pub type_name: Piece,
    pub receiver: Receiver,
}

pub struct Import {
    /// A name, `.` or `_`.
    pub alias: Piece,
    /// Without its quotes.
    pub path: Piece,
}

/// The comment groups that can mark a type or field.
#[derive(Clone, Copy, Default)]
pub struct Comments {
    /// The nearest group above that is not the doc.
    pub detached: Piece,
    pub doc: Piece,
}

pub struct TypeSpec {
    pub name: Piece,
    /// The names of a generic type's parameters.
    pub parameters: Vec<Piece>,
    pub is_alias: bool,
    pub comments: Comments,
    pub expression: Expression,
}

/// A type as it is written.
pub struct Expression {
    pub piece: Piece,
    pub form: Form,
}

pub enum Form {
    Name(TypeName),
    Pointer(Box<Expression>),
    Slice(Box<Expression>),
    Array {
        length: Piece,
        item: Box<Expression>,
    },
    Map {
        key: Box<Expression>,
        value: Box<Expression>,
    },
    Struct(Arc<[FieldSpec]>),
    /// What stands between its braces. Few interfaces matter, so it is parsed on demand.
    Interface(Piece),
    Function,
    Channel,
}

/// `qualifier.name[arguments]`, of which only the name must be there.
pub struct TypeName {
    pub qualifier: Piece,
    pub name: Piece,
    pub arguments: Vec<Expression>,
}

pub struct FieldSpec {
    /// Empty for an embedded field.
    pub names: Vec<Piece>,
    pub expression: Expression,
    /// With its quotes.
    pub tag: Piece,
    pub comments: Comments,
}

/// What an interface lists.
#[derive(Default)]
pub struct InterfaceSpec {
    pub methods: Vec<Method>,
    pub embedded: Vec<Expression>,
}

impl Expression {
    /// The name in `T`, `*T` or `package.T[A]`.
    pub fn type_name(&self) -> Option<&TypeName> {
        match &self.form {
            Form::Name(name) => Some(name),
            Form::Pointer(inner) => inner.type_name(),
            _ => None,
        }
    }
}
