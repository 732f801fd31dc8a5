//! Reads Go API types into the model, with no Go toolchain.

mod comment;
mod constraint;
mod go_type;
mod known;
mod lexer;
mod markers;
mod methods;
mod modfile;
mod modules;
mod order;
mod outline;
mod package;
mod pattern;
mod program;
mod resolve;
mod scan;
mod standard;
mod structs;
mod syntax;
mod types;
mod uses;
mod workaround;

#[cfg(fuzzing)]
pub use {modfile::ModFile, modfile::compare_versions, scan::scan};

pub use package::{Declaration, Package};
pub use program::{DEFAULT_BUILD_TAG, Program, Root};
pub use types::{Options, Types};
