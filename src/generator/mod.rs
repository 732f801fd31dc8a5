//! controller-gen's generators, and the command line that drives them.

mod crd;
mod invocation;
mod kinds;
mod plural;
mod run;
mod schemapatch;

pub use invocation::Invocation;
pub use kinds::{Api, Settings};
pub use run::{Context, other_release, run};
