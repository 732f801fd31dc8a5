//! Turns the type of a field, an item or a map's value into a model node.

use super::go_type::{GoType, Kind, Named};
use super::syntax::Method;
use super::types::{Types, faulty};
use crate::crd::schema::{Schema, Type};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::limits;
use crate::types::compat::Switch;
use crate::types::model::{Node, Shape};

impl Types<'_> {
    /// As `typeToSchema` in controller-tools' pkg/crd/schema.go.
    pub(super) fn use_of(&mut self, go_type: &GoType) -> Node {
        self.try_use_of(go_type).unwrap_or_else(|error| faulty(error.or_at(go_type.span.clone())))
    }

    fn try_use_of(&mut self, go_type: &GoType) -> Result<Node> {
        match &go_type.kind {
            Kind::Basic(name) => self.predeclared(name).map(Node::leaf),
            Kind::Named(named) => self.reference(named),
            Kind::Pointer(target) => self.try_use_of(target),
            Kind::Slice(item) if matches!(item.kind, Kind::Basic("byte")) => {
                Ok(Node::leaf(Schema { format: Some("byte".into()), ..Schema::of(Type::String) }))
            }
            Kind::Slice(item) | Kind::Array { item, .. } => {
                Ok(Node { keywords: Schema::of(Type::Array), shape: Shape::List(Box::new(self.use_of(item))) })
            }
            Kind::Map { key, value } => {
                self.check_key(key)?;
                Ok(Node { keywords: Schema::of(Type::Object), shape: Shape::Map(Box::new(self.use_of(value))) })
            }
            Kind::Struct(_) => Err(without_schema("a struct without a name").help("declare it as a type")),
            Kind::Interface(_) => Err(without_schema("an interface")),
            Kind::Function => Err(without_schema("a function")),
            Kind::Channel => Err(without_schema("a channel")),
            Kind::Parameter => Err(without_schema("a type parameter")),
            Kind::Unresolved(error) => Err(Diagnostic::clone(error)),
        }
    }

    fn check_key(&self, key: &GoType) -> Result<()> {
        let is_text = || {
            self.options.release.has(Switch::TextMapKeys)
                && matches!(key.kind, Kind::Named(_))
                && self.program.implements(key, Method::MarshalText)
        };
        if let Kind::Unresolved(error) = &key.kind {
            Err(Diagnostic::clone(error))
        } else if self.basic(key) == Some("string") || is_text() {
            Ok(())
        } else {
            let message = format!("a map's keys must be strings, not {}", key.text());
            Err(Diagnostic::of(code::NON_STRING_MAP_KEY, message)
                .help("use a string type for the key, or a list of pairs"))
        }
    }

    /// As `localNamedToSchema` and `namedToSchema` in controller-tools' pkg/crd/schema.go. They see through
    /// some aliases, which then lose their own comment and markers.
    fn reference(&mut self, written: &Named) -> Result<Node> {
        let release = self.options.release;
        let mut named = written.clone();
        for step in 0..limits::TYPE_DEPTH.max {
            let is_kept = release.has(Switch::AliasesAreTypes) && (written.is_qualified || step > 0);
            if !named.declaration.is_alias() || is_kept {
                return Ok(self.reference_to(&named, written));
            }
            match self.program.definition(&named).kind {
                Kind::Named(target) => named = target,
                Kind::Basic(name) if release.has(Switch::NamedAliases) => {
                    // Of a chain of aliases, the first is referred to, and it refers to the next.
                    let kept = if written.is_qualified { &named } else { written };
                    return Ok(Node { keywords: self.predeclared(name)?, shape: Shape::Named(self.refer(kept)) });
                }
                Kind::Basic(name) => return self.predeclared(name).map(Node::leaf),
                Kind::Interface(None) => return Err(without_schema("an interface")),
                Kind::Unresolved(error) => return Err(Diagnostic::clone(&error)),
                _ => return Ok(self.reference_to(&named, written)),
            }
        }
        Err(limits::TYPE_DEPTH.exceeded())
    }

    /// `written` is the name that led to `target`.
    fn reference_to(&mut self, target: &Named, written: &Named) -> Node {
        let id = self.refer(target);
        let mut node = Node::named(id);
        let release = self.options.release;
        let shows_its_type = release.has(Switch::TypedLocalScalars)
            && !written.is_qualified
            && (!target.declaration.is_alias() || release.has(Switch::TypedNamedCollections))
            && self.basic(&target.clone().into_type()).is_some();
        if shows_its_type {
            self.define(id);
            let defined = &self.model.get(id).node.keywords;
            node.keywords.kind = defined.kind;
            node.keywords.format = defined.format.clone();
        } else if release.has(Switch::TypedNamedCollections) {
            node.keywords.kind = self.collection_type(target);
        }
        node
    }

    /// The JSON type of a named slice or map. controller-gen takes each slice for an array, and so fails on one
    /// that is written as a string, such as `net.IP`.
    fn collection_type(&self, named: &Named) -> Option<Type> {
        let kind = match self.program.underlying(&named.clone().into_type()).kind {
            Kind::Slice(item) if matches!(item.kind, Kind::Basic("byte")) => Type::String,
            Kind::Slice(_) => Type::Array,
            Kind::Map { .. } => Type::Object,
            _ => return None,
        };
        match self.self_encoding(named, &self.markers_of(&named.declaration)) {
            Some(node) => node.keywords.kind,
            None => Some(kind),
        }
    }

    /// As `builtinToType` in controller-tools' pkg/crd/schema.go.
    fn predeclared(&self, name: &str) -> Result<Schema> {
        let integer = |format: &str| Schema { format: Some(format.into()), ..Schema::of(Type::Integer) };
        match name {
            "string" => Ok(Schema::of(Type::String)),
            "bool" => Ok(Schema::of(Type::Boolean)),
            "int32" | "uint32" | "rune" => Ok(integer("int32")),
            "int64" | "uint64" => Ok(integer("int64")),
            "float32" | "float64" if self.options.allow_floats => Ok(Schema::of(Type::Number)),
            "float32" | "float64" => {
                Err(Diagnostic::of(code::FLOAT_TYPE, "floats are off by default, as languages round them differently")
                    .help("use a string or resource.Quantity, or set the option allowDangerousTypes to true"))
            }
            "complex64" | "complex128" => Err(without_schema("a complex number")),
            _ => Ok(Schema::of(Type::Integer)),
        }
    }
}

fn without_schema(what: &str) -> Diagnostic {
    Diagnostic::of(code::TYPE_WITHOUT_SCHEMA, format!("{what} has no schema"))
        .help("use apiextensionsv1.JSON, mark the field Schemaless, or tag it `json:\"-\"`")
}
