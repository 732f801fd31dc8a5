//! The ways to print changes.
//!
//! `summary` groups a list of changes for people, so that one change in many places is told once. `text`, `markdown` and
//! `github` print that summary, and `json` prints the list itself. Each escapes users' text for its own medium.

mod document;
mod fold;
mod github;
mod json;
mod markdown;
mod new_fields;
mod pruned;
mod summary;
mod text;
mod witness;

use serde_json::json;

pub use self::json::to_json;
pub use self::pruned::pruned_fields;
use crate::changes::diff::Side;
use crate::changes::model::change::Change;
use crate::text::diagnostic::printable_json;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// A summary for people, breaking changes first
    #[default]
    Text,
    /// A line diff of each CRD
    Unified,
    /// Every change, for programs
    Json,
    /// An RFC 6902 patch that turns the old CRDs into the new
    JsonPatch,
    /// A pull-request comment or release note
    Markdown,
    /// Annotations for GitHub Actions
    Github,
}

/// Whether a summary prints its witnesses. The JSON format always has them.
#[derive(Clone, Copy, PartialEq)]
pub enum Witnesses {
    Hidden,
    Shown,
}

/// The result may hold colours, so print it with `Console::print_styled`.
pub fn render(format: Format, witnesses: Witnesses, changes: &[Change], old: Side, new: Side) -> String {
    match format {
        Format::Text => text::render(changes, witnesses, &document::sizes(changes, old, new)),
        Format::Unified => document::unified(old, new),
        Format::Json => printable_json(&json!({ "changes": to_json(changes) })),
        Format::JsonPatch => json::patch(old, new),
        Format::Markdown => markdown::render(changes, witnesses),
        Format::Github => github::render(changes),
    }
}
