//! `crdforge explain`: why a field is or is not there, and what fields a type has.

mod answer;
mod path;
mod types;

pub use answer::Answer;

use crate::crd::Kubernetes;
use crate::crd::schema::SchemaPath;
use crate::files::large::LazyCrd;
use crate::text::diagnostic::Result;
use crate::types::compat::Release;
use crate::types::go::Program;

/// Where the answers come from.
pub struct Sources<'a> {
    /// Their nodes carry the names of their types.
    pub crds: &'a [LazyCrd],
    /// A type that these can import is read from Go source, and not from the built-in types.
    pub programs: Vec<&'a Program>,
    pub release: Release,
    /// The version of the built-in types.
    pub kubernetes: Kubernetes,
}

/// Otherwise it is a type.
pub fn is_a_path(subject: &str) -> bool {
    SchemaPath::scoped(subject).is_some()
}

/// A path has one answer for each set of versions that say the same of it.
pub fn explain(subject: &str, sources: &Sources) -> Result<Vec<Answer>> {
    match SchemaPath::scoped(subject) {
        Some((scope, path)) => path::explain(sources.crds, scope, path),
        None => Ok(vec![types::explain(sources, subject)?]),
    }
}
