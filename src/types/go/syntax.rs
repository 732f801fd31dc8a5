//! What the scanner keeps of a Go file. Names and comments are ranges of its text.

use std::ops::Range;
use std::sync::Arc;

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
    /// The receivers of `MarshalJSON` and `MarshalText`.
    pub marshalers: Vec<(Piece, Marshaler)>,
    /// Whole `const` declarations, read only for `+k8s:enum`.
    pub constants: Vec<Piece>,
    /// Comment groups whose markers belong to the package.
    pub free_comments: Vec<Piece>,
    /// Comment groups whose markers controller-gen drops, such as a function's doc.
    pub unread_comments: Vec<Piece>,
}

impl File {
    pub fn text(&self, piece: Piece) -> &str {
        &self.source.text[piece.range()]
    }

    pub fn span(&self, piece: Piece) -> Span {
        self.source.span(piece.range())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Marshaler {
    Json,
    Text,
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
    pub is_alias: bool,
    pub comments: Comments,
    pub expression: Expression,
}

pub struct Expression {
    pub piece: Piece,
    pub form: Form,
}

pub enum Form {
    Name {
        qualifier: Piece,
        name: Piece,
    },
    Pointer(Box<Expression>),
    Slice(Box<Expression>),
    Array(Box<Expression>),
    Map(Box<Expression>, Box<Expression>),
    Struct(Vec<FieldSpec>),
    /// Valid Go that has no schema: "an interface".
    Unsupported(&'static str),
}

pub struct FieldSpec {
    /// Empty for an embedded field.
    pub names: Vec<Piece>,
    pub expression: Expression,
    /// With its quotes.
    pub tag: Piece,
    pub comments: Comments,
}

impl Expression {
    pub fn without_pointers(&self) -> &Expression {
        match &self.form {
            Form::Pointer(inner) => inner.without_pointers(),
            _ => self,
        }
    }
}
