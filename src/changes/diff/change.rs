//! One finding of a comparison.

use super::rule::{Rule, Severity};
use crate::crd::schema::SchemaPath;
use crate::text::data::Text;
use crate::text::source::Span;

/// The most of one piece of users' text that a message quotes.
const QUOTED_LENGTH: usize = 120;

/// No two breaking changes share a CRD, version, path and rule, so a waiver names exactly one.
#[derive(Clone, Debug)]
pub struct Change {
    pub crd: Text,
    pub version: Option<Text>,
    pub path: Option<SchemaPath>,
    pub rule: Rule,
    pub severity: Severity,
    /// Users' text stands between backticks, and nothing else does.
    pub message: String,
    /// The place on the new side, if there is one.
    pub span: Option<Span>,
    /// It can hurt only the users of alpha versions.
    pub(super) is_alpha: bool,
    pub(super) excuse: Option<Excuse>,
}

/// Why a policy lets a breaking change pass.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Excuse {
    Waived(String),
    Alpha,
}

impl Change {
    /// Breaking, and neither waived nor exempt.
    pub fn blocks(&self) -> bool {
        self.severity == Severity::Breaking && self.excuse.is_none()
    }
}

/// Users' text as a message holds it: on one line, not too long, between backticks.
pub fn quote(text: impl ToString) -> String {
    let text = text.to_string();
    let line = text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    let shown: String = line.chars().take(QUOTED_LENGTH).collect();
    format!("`{}{}`", shown.replace('`', "\\u{60}"), if shown.len() < line.len() { "…" } else { "" })
}

pub fn quote_all(texts: impl IntoIterator<Item = impl ToString>) -> String {
    texts.into_iter().map(quote).collect::<Vec<_>>().join(", ")
}

/// "maximum `5` added", "maximum `5` removed" or "maximum changed from `5` to `9`".
pub fn transition(what: &str, old: Option<impl ToString>, new: Option<impl ToString>) -> String {
    match (old.map(quote), new.map(quote)) {
        (Some(old), Some(new)) if old != new => format!("{what} changed from {old} to {new}"),
        (None, Some(new)) => format!("{what} {new} added"),
        (Some(old), None) => format!("{what} {old} removed"),
        _ => format!("{what} changed"),
    }
}
