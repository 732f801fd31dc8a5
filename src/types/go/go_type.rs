//! Go types with every name resolved and every type argument filled in.
//!
//! This layer stands between the syntax and its two readers. The model of a schema is made from it, and
//! drops what JSON does not show. The `object` generator needs all of it: pointers, arrays, aliases and
//! the fields that have no JSON name.

use std::rc::Rc;
use std::sync::Arc;

use super::comment::json_tag;
use super::known;
use super::package::Declaration;
use super::program::Program;
use super::resolve::Resolved;
use super::syntax::{Expression, FieldSpec, Form, Piece, TypeName};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::limits;
use crate::text::source::Span;

#[derive(Clone)]
pub struct GoType {
    pub kind: Kind,
    /// Where it is written.
    pub span: Span,
}

#[derive(Clone)]
pub enum Kind {
    /// A predeclared boolean, number or string, as it is spelled: `byte` is not `uint8`.
    Basic(&'static str),
    Named(Named),
    Pointer(Rc<GoType>),
    Slice(Rc<GoType>),
    Array {
        /// As it is written, which may be a constant expression.
        length: Text,
        item: Rc<GoType>,
    },
    Map {
        key: Rc<GoType>,
        value: Rc<GoType>,
    },
    Struct(Struct),
    /// `None` for the predeclared `any` and `error`.
    Interface(Option<Interface>),
    Function,
    Channel,
    /// A type parameter, in a generic declaration that is given no arguments.
    Parameter,
    /// A name that could not be resolved. It is an error only if something needs to know the type.
    Unresolved(Rc<Diagnostic>),
}

/// A declared type or an alias. It is also the scope in which the names in its declaration are resolved.
#[derive(Clone)]
pub struct Named {
    pub declaration: Declaration,
    /// One for each parameter of a generic type, or none at all.
    pub arguments: Vec<GoType>,
    /// It was written with its package's name, as in `metav1.Time`.
    pub is_qualified: bool,
}

/// The same for the same declaration with the same arguments.
#[derive(PartialEq, Eq, Hash)]
pub struct NamedKey {
    declaration: (usize, usize),
    arguments: String,
}

/// A struct type. Its fields are resolved one by one, so that no package is opened before it is needed.
#[derive(Clone)]
pub struct Struct {
    /// The declaration in which it is written.
    pub scope: Named,
    specs: Arc<[FieldSpec]>,
}

pub struct StructField<'a> {
    pub scope: &'a Named,
    pub(super) spec: &'a FieldSpec,
    pub(super) name: Piece,
}

#[derive(Clone)]
pub struct Interface {
    /// The declaration in which it is written.
    pub(super) scope: Named,
    pub(super) body: Piece,
}

impl GoType {
    /// As it is written.
    pub fn text(&self) -> &str {
        &self.span.source.text[self.span.start as usize..self.span.end as usize]
    }

    pub fn without_pointers(&self) -> &GoType {
        match &self.kind {
            Kind::Pointer(target) => target.without_pointers(),
            _ => self,
        }
    }

    /// Appends a text that is the same for equal types, and differs for different ones.
    fn push_identity(&self, out: &mut String) {
        let mut compound = |head: &str, parts: &[&GoType]| {
            *out += head;
            for part in parts {
                out.push('(');
                part.push_identity(out);
                out.push(')');
            }
        };
        match &self.kind {
            Kind::Basic(name) => compound(name, &[]),
            Kind::Named(named) => compound(&named.full_name(), &Vec::from_iter(&named.arguments)),
            Kind::Pointer(target) => compound("*", &[target]),
            Kind::Slice(item) => compound("[]", &[item]),
            Kind::Array { length, item } => compound(&format!("[{length}]"), &[item]),
            Kind::Map { key, value } => compound("map", &[key, value]),
            // A struct without a name may mention the parameters of the declaration that it stands in.
            Kind::Struct(Struct { scope, .. }) => compound(&self.place(), &Vec::from_iter(&scope.arguments)),
            _ => compound(&self.place(), &[]),
        }
    }

    fn place(&self) -> String {
        format!("{}@{}", self.span.source.name, self.span.start)
    }

    /// How many types it is made of, itself included.
    fn size(&self) -> usize {
        1 + match &self.kind {
            Kind::Named(named) | Kind::Struct(Struct { scope: named, .. }) => named.size_of_arguments(),
            Kind::Pointer(item) | Kind::Slice(item) | Kind::Array { item, .. } => item.size(),
            Kind::Map { key, value } => key.size() + value.size(),
            _ => 0,
        }
    }
}

impl Named {
    /// A declaration as its own package sees it, with no type arguments.
    pub fn of(declaration: Declaration) -> Named {
        Named { declaration, arguments: Vec::new(), is_qualified: false }
    }

    /// `k8s.io/api/core/v1.PodSpec`. All instances of a generic type have the same name.
    pub fn full_name(&self) -> String {
        format!("{}.{}", self.declaration.package.import_path, self.declaration.name())
    }

    pub fn key(&self) -> NamedKey {
        let mut arguments = String::new();
        for argument in &self.arguments {
            argument.push_identity(&mut arguments);
            arguments.push(',');
        }
        NamedKey { declaration: self.declaration.key(), arguments }
    }

    pub fn into_type(self) -> GoType {
        GoType { span: self.declaration.span(), kind: Kind::Named(self) }
    }

    fn size_of_arguments(&self) -> usize {
        self.arguments.iter().map(GoType::size).sum()
    }

    /// What a name stands for, if it is one of this declaration's type parameters.
    fn parameter(&self, written: &TypeName, span: &Span) -> Option<GoType> {
        if !written.qualifier.is_empty() {
            return None;
        }
        let name = self.declaration.file.text(written.name);
        let position = self.declaration.parameters().position(|parameter| parameter == name)?;
        let unbound = || GoType { kind: Kind::Parameter, span: span.clone() };
        Some(self.arguments.get(position).cloned().unwrap_or_else(unbound))
    }
}

impl Struct {
    /// In the order of the source. `A, B int` gives two fields.
    pub fn fields(&self) -> impl Iterator<Item = StructField<'_>> {
        self.specs.iter().flat_map(|spec| {
            // An embedded field goes by the name of its type.
            let embedded_name = spec.expression.type_name().map_or(spec.expression.piece, |written| written.name);
            let names = spec.names.iter().copied().chain(spec.names.is_empty().then_some(embedded_name));
            names.map(|name| StructField { scope: &self.scope, spec, name })
        })
    }
}

impl<'a> StructField<'a> {
    pub fn name(&self) -> &'a str {
        self.scope.declaration.file.text(self.name)
    }

    pub fn span(&self) -> Span {
        self.scope.declaration.file.span(self.name)
    }

    pub fn is_embedded(&self) -> bool {
        self.spec.names.is_empty()
    }

    /// The `json` part of its tag.
    pub fn json_tag(&self) -> Option<String> {
        json_tag(self.scope.declaration.file.text(self.spec.tag))
    }

    pub fn go_type(&self, program: &Program) -> GoType {
        program.type_of(self.scope, &self.spec.expression)
    }
}

/// Whether other packages can see a name.
pub fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

impl Program {
    /// The right-hand side of a declaration: `B` for both `type A B` and `type A = B`.
    pub fn definition(&self, named: &Named) -> GoType {
        self.type_of(named, &named.declaration.spec().expression)
    }

    /// Follows declarations and aliases to a type that is not named.
    pub fn underlying(&self, go_type: &GoType) -> GoType {
        self.follow_while(go_type, |_| true)
    }

    /// Follows aliases to a declared type, or to one that is not named.
    pub fn unaliased(&self, go_type: &GoType) -> GoType {
        self.follow_while(go_type, Declaration::is_alias)
    }

    fn follow_while(&self, start: &GoType, is_followed: impl Fn(&Declaration) -> bool) -> GoType {
        let mut current = start.clone();
        for _ in 0..limits::TYPE_DEPTH.max {
            match &current.kind {
                Kind::Named(named) if is_followed(&named.declaration) => current = self.definition(named),
                _ => return current,
            }
        }
        unresolved(limits::TYPE_DEPTH.exceeded(), start.span.clone())
    }

    pub(super) fn type_of(&self, scope: &Named, expression: &Expression) -> GoType {
        let file = &scope.declaration.file;
        let span = file.span(expression.piece);
        let part = |expression| Rc::new(self.type_of(scope, expression));
        let kind = match &expression.form {
            Form::Name(written) => {
                if let Some(argument) = scope.parameter(written, &span) {
                    return argument;
                }
                match self.kind_of_name(scope, written) {
                    Ok(kind) => kind,
                    Err(error) => return unresolved(error, span),
                }
            }
            Form::Pointer(target) => Kind::Pointer(part(target)),
            Form::Slice(item) => Kind::Slice(part(item)),
            Form::Array { length, item } => Kind::Array { length: file.text(*length).trim().into(), item: part(item) },
            Form::Map { key, value } => Kind::Map { key: part(key), value: part(value) },
            Form::Struct(specs) => Kind::Struct(Struct { scope: scope.clone(), specs: Arc::clone(specs) }),
            Form::Interface(body) => Kind::Interface(Some(Interface { scope: scope.clone(), body: *body })),
            Form::Function => Kind::Function,
            Form::Channel => Kind::Channel,
        };
        GoType { kind, span }
    }

    fn kind_of_name(&self, scope: &Named, written: &TypeName) -> Result<Kind> {
        let declaration = match self.resolve(&scope.declaration, written.qualifier, written.name)? {
            Resolved::Predeclared("any" | "error") => return Ok(Kind::Interface(None)),
            Resolved::Predeclared(name) => return Ok(Kind::Basic(name)),
            Resolved::Declared(declaration) => declaration,
        };
        let wanted = declaration.parameters().count();
        let given = written.arguments.len();
        if given != wanted {
            let message = format!("{} takes {wanted} type argument(s), and is given {given}", declaration.name());
            return Err(Diagnostic::of(code::TYPE_ARGUMENTS, message)
                .related(declaration.span(), "declared here")
                .help("give one type in brackets for each of its parameters"));
        }
        let arguments = written.arguments.iter().map(|argument| self.type_of(scope, argument)).collect();
        let named = Named { declaration, arguments, is_qualified: !written.qualifier.is_empty() };
        // In `type List[T any] struct{ Next *List[[]T] }` the arguments grow without end. Go refuses it too.
        if named.size_of_arguments() > limits::TYPE_DEPTH.max {
            return Err(limits::TYPE_DEPTH.exceeded());
        }
        Ok(Kind::Named(named))
    }

    /// Whether a type is a resource: a struct that embeds both TypeMeta and ObjectMeta.
    /// As `FindKubeKinds` in controller-tools' pkg/crd/gen.go.
    pub fn is_kind(&self, declaration: &Declaration) -> Result<bool> {
        let spec = declaration.spec();
        let Form::Struct(fields) = &spec.expression.form else { return Ok(false) };
        let embedded = |wanted: &str| {
            fields.iter().find_map(|field| match &field.expression.form {
                Form::Name(written) if field.names.is_empty() && declaration.file.text(written.name) == wanted => {
                    Some(written)
                }
                _ => None,
            })
        };
        // The names come first, so that no import is opened for the many structs that lack them.
        let (Some(type_meta), Some(object_meta)) = (embedded("TypeMeta"), embedded("ObjectMeta")) else {
            return Ok(false);
        };
        for written in [type_meta, object_meta] {
            match self.resolve(declaration, written.qualifier, written.name)? {
                Resolved::Declared(found) if found.package.import_path == known::META => {}
                _ => return Ok(false),
            }
        }
        // A generic struct is no type at all until it is given arguments.
        Ok(spec.parameters.is_empty())
    }
}

fn unresolved(error: Diagnostic, span: Span) -> GoType {
    GoType { kind: Kind::Unresolved(Rc::new(error.or_at(span.clone()))), span }
}
