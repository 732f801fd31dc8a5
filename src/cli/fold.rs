//! Folds many warnings of one code into one message.

use crate::text::code::Code;
use crate::text::diagnostic::{Diagnostic, Level};

/// Up to this many are shown whole.
const MOST_UNFOLDED: usize = 3;
/// A folded message names this many after the first, each on one line.
const OTHERS_LISTED: usize = 5;

/// The folded message stands where the first of its kind stood.
pub fn fold(diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut by_code: rustc_hash::FxHashMap<Code, Vec<usize>> = Default::default();
    for (index, diagnostic) in diagnostics.iter().enumerate() {
        if let Some(code) = diagnostic.code
            && diagnostic.level <= Level::Warning
        {
            by_code.entry(code).or_default().push(index);
        }
    }
    let mut slots: Vec<Option<Diagnostic>> = diagnostics.into_iter().map(Some).collect();
    for indices in by_code.values().filter(|indices| indices.len() > MOST_UNFOLDED) {
        let others: Vec<Diagnostic> = indices[1..].iter().filter_map(|index| slots[*index].take()).collect();
        slots[indices[0]] = slots[indices[0]].take().map(|first| folded(first, &others));
    }
    slots.into_iter().flatten().collect()
}

fn folded(mut first: Diagnostic, others: &[Diagnostic]) -> Diagnostic {
    let mut help: Vec<String> = first.help.iter().flat_map(|help| help.lines()).map(str::to_owned).collect();
    help.push(format!("--verbose shows all {} whole; the others are:", others.len() + 1));
    for other in others.iter().take(OTHERS_LISTED) {
        let place = other.span.as_ref().map(|span| format!("{span}: ")).unwrap_or_default();
        help.push(format!("  {place}{}", other.message));
    }
    if others.len() > OTHERS_LISTED {
        help.push(format!("  and {} more", others.len() - OTHERS_LISTED));
    }
    first.message += &format!(" (and {} more like it)", others.len());
    first.help_lines(help)
}
