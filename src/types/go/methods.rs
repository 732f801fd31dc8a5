//! Whether a type has `MarshalJSON` or `MarshalText`, of its own or promoted from an embedded field.

use rustc_hash::FxHashSet;

use super::package::Declaration;
use super::program::Program;
use super::resolve::Resolved;
use super::syntax::{Expression, Form, Marshaler};
use crate::text::limits;

/// As in Go, the shallowest method counts, and two at one depth cancel out.
pub fn implements(program: &Program, declaration: &Declaration, method: Marshaler) -> bool {
    let mut level: Vec<Declaration> = unaliased(program, declaration.clone()).into_iter().collect();
    let mut seen = FxHashSet::default();
    while !level.is_empty() {
        match level.iter().filter(|candidate| declares(candidate, method)).count() {
            0 => {}
            count => return count == 1,
        }
        level.retain(|outer| seen.insert(outer.key()));
        level = level.into_iter().flat_map(|outer| embedded(program, outer)).collect();
    }
    false
}

fn declares(declaration: &Declaration, method: Marshaler) -> bool {
    declaration.package.files.iter().any(|file| {
        file.marshalers.iter().any(|(receiver, found)| *found == method && file.text(*receiver) == declaration.name())
    })
}

/// A name that cannot be resolved has no methods; it is reported if its schema is ever needed.
fn named(program: &Program, scope: &Declaration, expression: &Expression) -> Option<Declaration> {
    let Form::Name { qualifier, name } = expression.without_pointers().form else { return None };
    match program.resolve(scope, qualifier, name) {
        Ok(Resolved::Declared(declaration)) => Some(declaration),
        _ => None,
    }
}

fn unaliased(program: &Program, declaration: Declaration) -> Option<Declaration> {
    std::iter::successors(Some(declaration), |alias| named(program, alias, &alias.spec().expression))
        .take(limits::TYPE_DEPTH.max)
        .find(|declaration| !declaration.spec().is_alias)
}

fn embedded(program: &Program, outer: Declaration) -> Vec<Declaration> {
    let Some(Resolved::Declared(spelled)) = program.underlying(Resolved::Declared(outer)) else { return Vec::new() };
    let Form::Struct(fields) = &spelled.spec().expression.form else { return Vec::new() };
    let embedded = fields.iter().filter(|field| field.names.is_empty());
    embedded.filter_map(|field| unaliased(program, named(program, &spelled, &field.expression)?)).collect()
}
