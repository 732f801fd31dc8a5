//! What a name in a Go file stands for.

use std::sync::Arc;

use super::outline::is_outline;
use super::package::{Declaration, Package};
use super::program::Program;
use super::syntax::{Import, Piece};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Result};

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

/// How likely an import's path makes it that the package has a certain name. The likeliest sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Hint {
    /// `k8s.io/api/core/v1` for `v1`.
    EndsWithName,
    /// `gopkg.in/yaml.v3` or `example.com/yaml/v3` for `yaml`.
    MentionsName,
    None,
}

impl Hint {
    fn of(path: &str, name: &str) -> Hint {
        if path.rsplit('/').next() == Some(name) {
            Hint::EndsWithName
        } else if path.rsplit('/').take(2).any(|part| part.contains(name)) {
            Hint::MentionsName
        } else {
            Hint::None
        }
    }
}

impl Program {
    pub fn declaration(&self, package: &Arc<Package>, name: &str) -> Option<Declaration> {
        let in_bulk = || package.declarations_in_bulk().find(|declaration| declaration.name() == name);
        package.declaration(name).or_else(in_bulk)
    }

    /// What `qualifier.name` means in the file of `scope`.
    pub(super) fn resolve(&self, scope: &Declaration, qualifier: Piece, name: Piece) -> Result<Resolved> {
        let text = scope.file.text(name);
        let package = if qualifier.is_empty() {
            if let Some(resolved) = self.unqualified(scope, text)? {
                return Ok(resolved);
            }
            Arc::clone(&scope.package)
        } else {
            self.qualified(scope, qualifier)?
        };
        match self.declaration(&package, text) {
            Some(declaration) => Ok(Resolved::Declared(declaration)),
            None => Err(no_such_type(&package, text).at(scope.file.span(name))),
        }
    }

    /// Leaves the package's generated files to the caller, since opening them costs the most.
    fn unqualified(&self, scope: &Declaration, name: &str) -> Result<Option<Resolved>> {
        if let Some(declaration) = scope.package.declaration(name) {
            return Ok(Some(Resolved::Declared(declaration)));
        }
        if let Some(predeclared) = PREDECLARED.iter().find(|predeclared| **predeclared == name) {
            return Ok(Some(Resolved::Predeclared(predeclared)));
        }
        for import in &scope.file.imports {
            if scope.file.text(import.alias) == "."
                && let Some(declaration) = self.declaration(&self.follow(scope, import)?, name)
            {
                return Ok(Some(Resolved::Declared(declaration)));
            }
        }
        Ok(None)
    }

    fn follow(&self, scope: &Declaration, import: &Import) -> Result<Arc<Package>> {
        self.import_at(&scope.package, scope.file.text(import.path), || Some(scope.file.span(import.path)))
    }

    /// An import goes by its package's name, which its path only hints at. Trying the likely ones first
    /// leaves the others unopened.
    fn qualified(&self, scope: &Declaration, qualifier: Piece) -> Result<Arc<Package>> {
        let file = &scope.file;
        let wanted = file.text(qualifier);
        if let Some(import) = file.imports.iter().find(|import| file.text(import.alias) == wanted) {
            return self.follow(scope, import);
        }
        let hint = |import: &Import| Hint::of(file.text(import.path), wanted);
        let mut unnamed: Vec<&Import> = file.imports.iter().filter(|import| import.alias.is_empty()).collect();
        unnamed.sort_by_key(|import| hint(import));
        let mut first_failure = None;
        for import in unnamed {
            match self.follow(scope, import) {
                Ok(package) if package.name == wanted => return Ok(package),
                Ok(_) => {}
                Err(error) if hint(import) == Hint::EndsWithName => return Err(error),
                Err(error) => first_failure = first_failure.or(Some(error)),
            }
        }
        Err(first_failure.unwrap_or_else(|| {
            Diagnostic::of(code::UNDECLARED_GO_NAME, format!("no import is named `{wanted}`"))
                .at(file.span(qualifier))
                .help("import the package")
        }))
    }
}

fn no_such_type(package: &Package, name: &str) -> Diagnostic {
    let help = if is_outline(package) {
        "only some of the standard library is built in; set GOROOT, or mark the field Schemaless and give it a Type"
    } else {
        "declare it, or if its file has a build constraint, add that tag to the run's build tags"
    };
    Diagnostic::of(code::UNDECLARED_GO_NAME, format!("package {} has no type {name}", package.import_path))
        .help(help)
        .suggest(name, package.type_names())
}
