//! `schemapatch-config.yaml`: reading it, and applying it to schemas.
//!
//! `read` checks the file's `format` and gives `Overrides`. A *type rule* applies wherever a type is used, and a *path rule* at
//! places in one schema. The `Engine` has `walk` find those places, and `edit` and `fields` change them. `audit` then looks for
//! what the author cannot have meant, and `usage` for lines that did nothing.
//!
//! There is one engine. It works on finished schemas, guided by the type names in their origins, so it cannot tell Go source
//! from a template or from a recognised CRD.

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
