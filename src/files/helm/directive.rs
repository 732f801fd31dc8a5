//! Finds a template's directives, and the blocks that they open and close.

use std::ops::Range;

/// From an `if`, `with`, `range` or `define` to its `end`.
pub struct Block {
    /// With the directives at both ends.
    pub whole: Range<usize>,
    /// The text between its directives. There are several if it has an `else`.
    pub branches: Vec<Range<usize>>,
}

/// Escapes are among them. A `{{` that is never closed reaches to the end of its line.
pub fn all(text: &str) -> impl Iterator<Item = Range<usize>> {
    let next = move |from: usize| {
        let start = from + memchr::memmem::find(&text.as_bytes()[from..], b"{{")?;
        let end_of_line = || text[start..].find('\n').map_or(text.len(), |feed| start + feed);
        Some(start..end_of(text, start).unwrap_or_else(end_of_line))
    };
    std::iter::successors(next(0), move |previous| next(previous.end))
}

/// A directive ends at the first `}}` that is not in one of its strings or in its comment.
fn end_of(text: &str, start: usize) -> Option<usize> {
    let mut at = if is_comment(&text[start..]) { start + text[start..].find("*/")? } else { start + 2 };
    let mut quote = None;
    loop {
        match (quote, &text.as_bytes()[at..]) {
            (_, []) | (None, [b'{', b'{', ..]) | (Some(b'"'), [b'\n', ..]) => return None,
            (None, [b'}', b'}', ..]) => return Some(at + 2),
            (None, [opening @ (b'"' | b'`'), ..]) => quote = Some(*opening),
            (Some(b'"'), [b'\\', _, ..]) => at += 1,
            (Some(opening), [closing, ..]) if opening == *closing => quote = None,
            _ => {}
        }
        at += 1;
    }
}

/// What a directive prints if that is only a string, which is how charts write `{{` in a description.
pub fn escaped_text(directive: &str) -> Option<&str> {
    let inner = directive.strip_prefix("{{")?.strip_suffix("}}")?.trim();
    ['"', '`']
        .into_iter()
        .find_map(|quote| inner.strip_prefix(quote)?.strip_suffix(quote).filter(|text| !text.contains(quote)))
}

pub fn is_comment(directive: &str) -> bool {
    directive.trim_start_matches(['{', '-', ' ']).starts_with("/*")
}

/// Such as `if`, `include` or `$name`.
pub fn first_word(directive: &str) -> &str {
    let inner = directive.trim_start_matches(['{', '-']).trim_start();
    inner.split(|letter: char| letter.is_whitespace() || "(}-".contains(letter)).next().unwrap_or_default()
}

/// Whether a directive is a comment, a part of a block or an assignment.
pub fn prints_nothing(directive: &str) -> bool {
    is_comment(directive)
        || ["if", "with", "range", "else", "end"].contains(&first_word(directive))
        || (first_word(directive).starts_with('$') && directive.contains("= "))
}

/// In the order in which they start. One that is not closed reaches to the end.
pub fn blocks(text: &str, directives: &[Range<usize>]) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    for range in directives {
        let word = first_word(&text[range.clone()]);
        if ["if", "with", "range", "define", "block"].contains(&word) {
            open.push(blocks.len());
            blocks
                .push(Block { whole: range.start..text.len(), branches: Vec::from_iter(Some(range.end..text.len())) });
        } else if let ("else" | "end", Some(index)) = (word, open.last()) {
            let block = &mut blocks[*index];
            let last = block.branches.len() - 1;
            block.branches[last].end = range.start;
            if word == "else" {
                block.branches.push(range.end..text.len());
            } else {
                block.whole.end = range.end;
                open.pop();
            }
        }
    }
    blocks
}
