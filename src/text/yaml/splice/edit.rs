//! Makes edits to a text, and keeps the comments that stood in what they replace.

use std::ops::Range;

use crate::text::yaml::style::line_start;
use crate::text::yaml::tokens;

pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
    pub comments: Comments,
    /// The edit cannot change what any text around it means, which spares reading the result back.
    pub is_contained: bool,
}

/// Where the comments go that stood in the replaced range.
#[derive(Clone, Copy, PartialEq)]
pub enum Comments {
    /// On lines of their own, above the line that the edit starts on.
    Above,
    /// One that ended the first line still does, and the others go above.
    Beside,
    /// On lines of their own, in place of the whole lines that the edit deletes.
    InPlace { indent: usize },
    /// Nowhere, for a schema that is written afresh as controller-gen's `schemapatch` does it.
    Dropped,
}

impl Edit {
    pub fn new(range: Range<usize>, text: String) -> Edit {
        Edit { range, text, comments: Comments::Above, is_contained: false }
    }

    fn may_hold_comments(&self, text: &str) -> bool {
        if self.comments == Comments::Dropped {
            return false;
        }
        let Some(old) = text.get(self.range.clone()) else { return false };
        // Descriptions are full of links, whose `#` follows a letter or a slash and so starts no comment.
        let is_in_link = |at: usize| old[..at].ends_with(|before: char| before.is_ascii_alphabetic() || before == '/');
        old.match_indices('#').any(|(at, _)| !is_in_link(at))
    }
}

pub fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    // Telling a comment from a `#` in a string takes a scan of the whole text, which most edits do not need.
    let needs_scan = edits.iter().any(|edit| edit.may_hold_comments(text));
    let comments = if needs_scan { tokens::comments(text) } else { Vec::new() };
    // An insertion goes before a removal that starts at the same place.
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let added: usize = edits.iter().map(|edit| edit.text.len()).sum();
    let mut out = String::with_capacity(text.len() + added);
    let mut copied = 0;
    for edit in edits {
        let start = edit.range.start.max(copied);
        let end = edit.range.end.max(start);
        out.push_str(&text[copied..start]);
        let first = comments.partition_point(|comment| comment.start < start);
        let last = comments.partition_point(|comment| comment.start < end);
        write_edit(&mut out, text, &edit, &comments[first..last]);
        copied = end;
    }
    out + &text[copied..]
}

/// Appends the edit's new text, and finds a place for the comments that it has displaced.
fn write_edit(out: &mut String, text: &str, edit: &Edit, displaced: &[Range<usize>]) {
    let is_on_first_line = |comment: &Range<usize>| !text[edit.range.start..comment.start].contains('\n');
    match (edit.comments, displaced) {
        (Comments::Dropped, _) | (_, []) => out.push_str(&edit.text),
        (Comments::InPlace { indent }, _) => {
            for comment in displaced {
                out.push_str(&format!("\n{:indent$}{}", "", &text[comment.clone()]));
            }
        }
        (Comments::Beside, [beside, others @ ..]) if is_on_first_line(beside) => {
            write_above(out, text, others);
            let (first_line, rest) = edit.text.split_at(edit.text.find('\n').unwrap_or(edit.text.len()));
            out.extend([first_line, " ", &text[beside.clone()], rest]);
        }
        (Comments::Beside | Comments::Above, _) => {
            write_above(out, text, displaced);
            out.push_str(&edit.text);
        }
    }
}

/// Puts comments of `text` above the last line of `out`, indented like it.
fn write_above(out: &mut String, text: &str, comments: &[Range<usize>]) {
    let line = line_start(out, out.len());
    let indent = indentation(out, line);
    let lines: String = comments.iter().map(|comment| format!("{indent}{}\n", &text[comment.clone()])).collect();
    out.insert_str(line, &lines);
}

/// The blanks at the start of the line that holds `at`.
pub fn indentation(text: &str, at: usize) -> &str {
    let line = &text[line_start(text, at)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
