//! Why an expression does not compile.

use crate::text::diagnostic::{Diagnostic, printable};

/// Boxed, because the parser and the checker recurse and their frames must stay small.
pub type Fault = Box<Diagnostic>;
pub type Compiled<T> = Result<T, Fault>;

pub fn refuse<T>(message: impl Into<String>) -> Compiled<T> {
    Err(Box::new(Diagnostic::finding(message)))
}

pub fn refuse_with<T>(message: impl Into<String>, help: impl Into<String>) -> Compiled<T> {
    Err(Box::new(Diagnostic::finding(message).help(help)))
}

pub fn undecided<T>(what: &str) -> Compiled<T> {
    let warning = Diagnostic::warning(format!("not checked, because it {what}"));
    Err(Box::new(warning.help("ask a cluster: kubectl apply --dry-run=server")))
}

/// Part of an expression as a message shows it: in backticks, on one line, and short.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 80;
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(LONGEST) {
        Some((cut, _)) => format!("`{}...`", printable(&line[..cut])),
        None => format!("`{}`", printable(&line)),
    }
}
