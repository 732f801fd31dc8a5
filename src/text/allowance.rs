//! Warnings that a user has chosen to live with.

use std::path::Path;

use super::code::Code;
use super::diagnostic::{Diagnostic, Level, Result};
use super::name_pattern::NamePattern;
use super::source::Span;

pub struct Allowance {
    pub code: Code,
    /// Patterns for the name of the CRD that the diagnostic is about. Empty for any.
    pub crds: Vec<NamePattern>,
    /// Empty for anywhere.
    pub scopes: Vec<Scope>,
    /// The line of the project file, if it was not given by a flag.
    pub place: Option<Span>,
    pub is_used: bool,
}

pub enum Scope {
    /// At or below a schema path.
    Schema(String),
    /// In a file, or in a folder. It is written as messages show it.
    Files(String),
}

impl Allowance {
    /// For every diagnostic with the code of this name.
    pub fn of(name: &str) -> Result<Allowance> {
        let Some(code) = Code::all().find(|code| code.name() == name) else {
            let error = Diagnostic::error(format!("there is no code `{name}`")).help("docs/codes.md lists the codes");
            return Err(error.suggest(name, Code::all().map(Code::name)));
        };
        Ok(Allowance { code, crds: Vec::new(), scopes: Vec::new(), place: None, is_used: false })
    }

    /// A finding cannot be allowed, since a green check must mean that what ships works. Lint is only advice.
    pub fn covers(&self, diagnostic: &Diagnostic) -> bool {
        let is_advice = diagnostic.level <= Level::Warning || self.code.is_lint();
        if diagnostic.code != Some(self.code) || !is_advice {
            return false;
        }
        let crd = diagnostic.subject.as_ref().map(|subject| &subject.crd);
        let is_our_crd = self.crds.is_empty() || crd.is_some_and(|crd| self.crds.iter().any(|name| name.matches(crd)));
        is_our_crd && (self.scopes.is_empty() || self.scopes.iter().any(|scope| scope.holds(diagnostic)))
    }
}

impl Scope {
    fn holds(&self, diagnostic: &Diagnostic) -> bool {
        match self {
            Scope::Schema(outer) => diagnostic.subject.as_ref().is_some_and(|it| is_at_or_below(&it.path, outer)),
            Scope::Files(outer) => {
                diagnostic.span.as_ref().is_some_and(|span| Path::new(&span.source.name).starts_with(outer))
            }
        }
    }
}

fn is_at_or_below(path: &str, outer: &str) -> bool {
    outer == "." || path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}
