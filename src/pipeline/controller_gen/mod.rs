//! controller-gen's own command line as a front door.

pub mod help;
mod invocation;
mod run;

pub use invocation::{Invocation, Output};
pub use run::{Context, other_release, run};
