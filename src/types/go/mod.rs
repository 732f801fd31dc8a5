//! Reads Go API types into the model, with no Go toolchain.
//!
//! The `Loader` turns the patterns of `paths` into a `Program`. Its *roots* are the packages that were named. Any other
//! package is opened only when a type needs it, and `modules` says where that lies. `scan` keeps a file's declarations and
//! comments, and skips all bodies. `resolve` says what a name stands for, and `Types` turns declarations into the model.
//!
//! Nothing is type-checked, so code that does not compile may still be read.

mod comment;
mod comments_above;
mod constraint;
mod folders;
mod go_type;
mod known;
mod lexer;
mod lint;
mod loader;
mod markers;
mod methods;
mod modules;
mod notes;
mod order;
mod outline;
mod package;
mod pattern;
mod program;
mod resolve;
mod roots;
mod scan;
mod structs;
mod syntax;
mod types;
mod uses;
mod workaround;

#[cfg(fuzzing)]
pub use {modules::ModFile, modules::compare_versions, scan::scan};

pub use comment::comments;
pub use comments_above::CommentsAbove;
pub use go_type::{GoType, Kind, Named, NamedKey, Struct, StructField, is_exported};
pub use lexer::first_token;
pub use lint::{allow_lists, lint};
pub use loader::{Loader, may_be_go_source};
pub use markers::MarkerLine;
pub use modules::{module_cache, pinned_controller_gen, pinned_kubernetes};
pub use notes::Constant;
pub use outline::{UNKNOWN_COMMENT, is_in_outline};
pub use package::{DEEPCOPY_FILE, Declaration, Package};
pub use program::{DEFAULT_BUILD_TAG, Program, Root};
pub use syntax::{Method, Receiver};
pub use types::{ObjectMeta, Options, Types};
