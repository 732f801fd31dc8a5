//! The API reference as Markdown, made from finished CRDs.
//!
//! `index` finds the types in the schemas and tells which are the same, and `page` writes them out.

mod checks;
mod index;
mod markdown;
mod page;
mod upstream;

use crate::crd::{Crd, Kubernetes};
use crate::types::compat::Release;
use crate::types::go::Program;

/// What a page is made from, besides the CRDs.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The version whose reference the upstream types link to.
    pub kubernetes: Kubernetes,
    /// The Go source of the CRDs, which has the comments of types and their constants.
    pub program: Option<&'a Program>,
    pub release: Release,
}

/// One page, with all the types that its links lead to.
pub fn page(title: &str, crds: &[&Crd], context: Context) -> String {
    page::write(title, &index::Index::of(crds, context))
}
