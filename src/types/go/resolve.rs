//! What a name in a Go file stands for.

use std::sync::Arc;

use super::package::{Declaration, Package};
use super::program::Program;
use super::syntax::{File, Form, Import, Piece};
use super::{known, standard};
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::limits;

const PREDECLARED: &[&str] = &[
    "string",
    "bool",
    "int",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "uintptr",
    "byte",
    "rune",
    "float32",
    "float64",
    "complex64",
    "complex128",
    "any",
    "error",
];

pub enum Resolved {
    Predeclared(&'static str),
    Declared(Declaration),
}

impl Program {
    pub fn declaration(&self, package: &Arc<Package>, name: &str) -> Option<Declaration> {
        package.declaration(name).or_else(|| package.declaration_in_bulk(name, &self.tags))
    }

    /// What `qualifier.name` means in the file of `scope`.
    pub(super) fn resolve(&self, scope: &Declaration, qualifier: Piece, name: Piece) -> Result<Resolved> {
        let (file, text) = (&scope.file, scope.file.text(name));
        let package = if qualifier.is_empty() {
            if let Some(declaration) = scope.package.declaration(text) {
                return Ok(Resolved::Declared(declaration));
            }
            if let Some(predeclared) = PREDECLARED.iter().find(|predeclared| **predeclared == text) {
                return Ok(Resolved::Predeclared(predeclared));
            }
            for import in file.imports.iter().filter(|import| file.text(import.alias) == ".") {
                if let Some(declaration) = self.declaration(&self.follow(scope, import)?, text) {
                    return Ok(Resolved::Declared(declaration));
                }
            }
            Arc::clone(&scope.package)
        } else {
            self.qualified(scope, qualifier)?
        };
        self.declaration(&package, text).map(Resolved::Declared).ok_or_else(|| {
            let help = if standard::is_outline(&package) {
                "only some of the standard library is built in; set GOROOT, or mark the field Schemaless and give it a Type"
            } else {
                "declare it, or pass --load-build-tags if its file has a build constraint"
            };
            Diagnostic::error(format!("package {} has no type {text}", package.import_path))
                .at(file.span(name))
                .help(help)
                .suggest(text, package.type_names())
        })
    }

    fn follow(&self, scope: &Declaration, import: &Import) -> Result<Arc<Package>> {
        self.import_at(&scope.package, scope.file.text(import.path), || Some(scope.file.span(import.path)))
    }

    /// An import goes by its package's name, which its path only hints at: try the likely ones first.
    fn qualified(&self, scope: &Declaration, qualifier: Piece) -> Result<Arc<Package>> {
        let file: &File = &scope.file;
        let wanted = file.text(qualifier);
        if let Some(import) = file.imports.iter().find(|import| file.text(import.alias) == wanted) {
            return self.follow(scope, import);
        }
        let distance = |import: &Import| match file.text(import.path) {
            path if path.rsplit('/').next() == Some(wanted) => 0,
            path if path.rsplit('/').take(2).any(|part| part.contains(wanted)) => 1,
            _ => 2,
        };
        let mut unnamed: Vec<&Import> = file.imports.iter().filter(|import| import.alias.is_empty()).collect();
        unnamed.sort_by_key(|import| distance(import));
        let mut failure = None;
        for import in unnamed {
            match self.follow(scope, import) {
                Ok(package) if package.name == wanted => return Ok(package),
                Ok(_) => {}
                Err(error) if distance(import) == 0 => return Err(error),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        Err(failure.unwrap_or_else(|| {
            Diagnostic::error(format!("no import is named `{wanted}`"))
                .at(file.span(qualifier))
                .help("import the package")
        }))
    }

    /// Follows `type A B` to a predeclared type, or to the declaration that spells the type out.
    pub(super) fn underlying(&self, mut resolved: Resolved) -> Option<Resolved> {
        for _ in 0..limits::TYPE_DEPTH.max {
            let Resolved::Declared(declaration) = &resolved else { return Some(resolved) };
            let Form::Name { qualifier, name } = declaration.spec().expression.form else { return Some(resolved) };
            resolved = self.resolve(declaration, qualifier, name).ok()?;
        }
        None
    }

    /// Whether a type is a resource: a struct that embeds both TypeMeta and ObjectMeta.
    pub fn is_kind(&self, declaration: &Declaration) -> Result<bool> {
        let Form::Struct(fields) = &declaration.spec().expression.form else { return Ok(false) };
        let embedded = |wanted: &str| {
            fields.iter().filter(|field| field.names.is_empty()).find_map(|field| match field.expression.form {
                Form::Name { qualifier, name } if declaration.file.text(name) == wanted => Some((qualifier, name)),
                _ => None,
            })
        };
        let (Some(type_meta), Some(object_meta)) = (embedded("TypeMeta"), embedded("ObjectMeta")) else {
            return Ok(false);
        };
        let is_meta = |(qualifier, name)| {
            let resolved = self.resolve(declaration, qualifier, name)?;
            Ok(matches!(resolved, Resolved::Declared(found) if found.package.import_path == known::META))
        };
        Ok(is_meta(type_meta)? && is_meta(object_meta)?)
    }
}
