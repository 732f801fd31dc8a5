//! controller-gen's generators, and the command line that drives them.

mod crd;
mod document;
pub mod help;
mod invocation;
mod kinds;
mod plural;
mod rbac;
mod run;
mod schemapatch;
mod templates;
mod webhook;

pub use crd::STAMP;
pub use document::{header, push_document};
pub use invocation::{Invocation, Output};
pub use kinds::{Api, Settings};
pub use plural::plural;
pub use run::{Context, other_release, run};
pub use schemapatch::manifests;
pub use templates::from_templates;
