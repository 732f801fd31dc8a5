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
mod webhook;

pub use invocation::Invocation;
pub use kinds::{Api, Settings};
pub use run::{Context, other_release, run};
