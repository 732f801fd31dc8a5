//! Why an expression does not compile.

use crate::text::code::{self, Code};
use crate::text::diagnostic::{Diagnostic, printable};

/// The diagnostic is boxed, because the parser and the checker recurse and their frames must stay small.
pub type Refusal = Box<Diagnostic>;
pub type Compiled<T> = Result<T, Refusal>;

pub const ASK_A_CLUSTER: &str = "ask a cluster: kubectl apply --dry-run=server";

pub fn refuse<T>(code: Code, message: impl Into<String>) -> Compiled<T> {
    Err(Box::new(Diagnostic::of(code, message)))
}

pub fn refuse_with<T>(code: Code, message: impl Into<String>, help: impl Into<String>) -> Compiled<T> {
    Err(Box::new(Diagnostic::of(code, message).help(help)))
}

/// `reason` completes "because it ...".
pub fn undecided<T>(reason: &str) -> Compiled<T> {
    refuse_with(code::CEL_UNDECIDED, format!("not checked, because it {reason}"), ASK_A_CLUSTER)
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
