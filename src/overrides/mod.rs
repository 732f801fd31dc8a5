//! `schemapatch-config.yaml`: reading it, and applying it to schemas.
//!
//! There is one engine. It works on finished schemas, guided by the type names in their origins,
//! so it cannot tell Go source from a template or from a recognised CRD.

mod audit;
mod config;
mod edit;
mod engine;
mod fields;
mod format;
pub mod gates;
pub mod infer;
mod lists;
pub mod patch;
mod read;
mod shorten;
mod usage;
mod walk;

pub use config::Overrides;
pub use engine::Engine;
pub use format::File;
pub use shorten::{Ending, Shortener};
pub use usage::Lookup;
