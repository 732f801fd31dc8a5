//! Suites that need more than Rust. A missing tool fails them; docs/contributing.md lists the tools.

#[path = "../support/builtin.rs"]
mod builtin;
#[path = "../support/changes.rs"]
mod changes;
#[path = "../support/mutate.rs"]
mod mutate;
#[path = "../support/mod.rs"]
mod support;

mod apiserver;
mod cel;
mod cel_grammar;
mod controller_gen;
mod controller_gen_packages;
mod diff;
mod generators;
mod project;
mod size;
mod upstream;
mod validate;

use std::path::PathBuf;

/// The folder with the corpus and the API server script.
fn shared() -> PathBuf {
    let default = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../shared");
    let folder = std::env::var_os("CRDFORGE_SHARED").map_or_else(default, PathBuf::from);
    folder.canonicalize().unwrap_or_else(|_| panic!("{} is missing; set CRDFORGE_SHARED", folder.display()))
}
