//! Suites that need more than Rust. A missing tool fails them; docs/contributing.md lists the tools.

#[path = "../support/builtin.rs"]
mod builtin;
#[path = "../support/changes.rs"]
mod changes;
#[path = "../support/exported.rs"]
mod exported;
#[path = "../support/mutate.rs"]
mod mutate;
#[path = "../support/mod.rs"]
mod support;

mod action;
mod apiserver;
mod apply;
mod apply_packages;
mod cel;
mod cel_grammar;
mod charts;
mod controller_gen;
mod controller_gen_packages;
mod corpus;
mod diff;
mod generators;
mod go_source;
mod install;
mod json_schema;
mod kubebuilder;
mod lint;
mod module_proxy;
mod object;
mod object_packages;
mod oracle;
mod project;
mod release_site;
mod rust_types;
mod size;
mod upstream;
mod validate;
mod versions;
mod witness;
