//! Warnings that a user has chosen to live with.

use std::path::Path;

use super::code::Code;
use super::diagnostic::{Diagnostic, Level, Result};
use super::name_pattern::NamePattern;
use super::source::Span;

pub struct Allowance {
    pub code: Code,
    /// A pattern for the name of the CRD that the diagnostic is about.
    pub crd: Option<NamePattern>,
    pub scope: Option<Scope>,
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
        Ok(Allowance { code, crd: None, scope: None, place: None, is_used: false })
    }

    /// A finding cannot be allowed, since a green check must mean that what ships works. Lint is only advice.
    pub fn covers(&self, diagnostic: &Diagnostic) -> bool {
        let is_advice = diagnostic.level <= Level::Warning || self.code.is_lint();
        let subject = diagnostic.subject.as_deref();
        let is_in_scope = match &self.scope {
            None => true,
            Some(Scope::Schema(outer)) => subject.is_some_and(|subject| is_at_or_below(&subject.path, outer)),
            Some(Scope::Files(outer)) => {
                diagnostic.span.as_ref().is_some_and(|span| Path::new(&span.source.name).starts_with(outer))
            }
        };
        let is_our_crd = self.crd.as_ref().is_none_or(|name| subject.is_some_and(|subject| name.matches(&subject.crd)));
        diagnostic.code == Some(self.code) && is_advice && is_in_scope && is_our_crd
    }
}

fn is_at_or_below(path: &str, outer: &str) -> bool {
    outer == "." || path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}
