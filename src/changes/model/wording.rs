//! How a change's message quotes users' text.

/// The most characters of one piece of users' text that a message quotes.
pub const QUOTED_LENGTH: usize = 120;

/// Users' text as a message holds it: on one line, not too long, between backticks.
pub fn quote(text: impl ToString) -> String {
    let text = text.to_string();
    let line = text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    let shown: String = line.chars().take(QUOTED_LENGTH).collect();
    let ellipsis = if shown.len() < line.len() { "…" } else { "" };
    // The formats tell users' text from ours by the backticks, so the text itself may hold none.
    format!("`{}{ellipsis}`", shown.replace('`', "\\u{60}"))
}

/// Quotes one of the server model's messages, which holds users' text and backticks of its own.
pub fn quote_reason(reason: &str) -> String {
    quote(reason.replace('`', "'"))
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
