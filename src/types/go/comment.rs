//! Descriptions and marker lines from comment groups, and names from struct tags.

use super::syntax::{File, Piece};
use crate::text::data::Text;
use crate::types::compat::{Release, Switch};
use crate::types::marker::unquote;

/// One `//` or `/* */` comment, delimiters included.
#[derive(Clone, Copy)]
pub struct Comment<'a> {
    /// Where it starts in the text that was split.
    pub offset: usize,
    pub text: &'a str,
}

/// Splits a text that holds only comments and white space.
pub fn comments(group: &str) -> impl Iterator<Item = Comment<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let offset = at + memchr::memchr(b'/', &group.as_bytes()[at..])?;
        let rest = &group[offset..];
        let length = match rest.strip_prefix("/*") {
            Some(block) => block.find("*/").map(|body| body + "/**/".len()),
            None => memchr::memchr(b'\n', rest.as_bytes()),
        };
        at = offset + length.unwrap_or(rest.len());
        Some(Comment { offset, text: &group[offset..at] })
    })
}

impl<'a> Comment<'a> {
    /// The text after the `+`, if this is a marker.
    fn marker(self) -> Option<&'a str> {
        self.text.strip_prefix("//")?.trim_start().strip_prefix('+')
    }

    fn is_block(self) -> bool {
        self.text.starts_with("/*")
    }

    /// The text without delimiters. `None` for a directive.
    fn prose(self) -> Option<&'a str> {
        let body = &self.text["//".len()..];
        if self.is_block() {
            body.strip_suffix("*/")
        } else if is_directive(body) {
            None
        } else {
            Some(body.strip_prefix(' ').unwrap_or(body))
        }
    }
}

/// Each marker of a group, without its `+`.
pub fn marker_lines(file: &File, group: Piece) -> impl Iterator<Item = Piece> {
    // Most groups have no marker, and one search tells that faster than splitting them.
    let text = if file.text(group).contains('+') { file.text(group) } else { "" };
    comments(text).filter_map(move |comment| {
        let marker = comment.marker()?;
        let start = group.start as usize + comment.offset + comment.text.len() - marker.len();
        Some(Piece::new(start, start + marker.trim_end().len()))
    })
}

/// Whether the text after `//` is like `go:generate` or `nolint:all`. As `isDirective` in go/ast.
fn is_directive(text: &str) -> bool {
    if ["line ", "extern ", "export "].iter().any(|word| text.starts_with(word)) {
        return true;
    }
    let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    let Some((tool, command)) = text.split_once(':') else { return false };
    !tool.is_empty() && tool.chars().all(is_plain) && command.starts_with(is_plain)
}

/// A doc comment as `release` turns it into a description. As `extractDoc` in controller-tools'
/// pkg/markers/zip.go.
pub fn description(group: &str, release: Release) -> Option<Text> {
    let mut lines = lines_of(comments(group).filter(|comment| comment.marker().is_none()));
    let is_multiline = release.has(Switch::MultilineDescriptions);
    if release.has(Switch::TrimmedCommentLines) && (!is_multiline || comments(group).any(Comment::is_block)) {
        for line in &mut lines {
            *line = line.trim();
        }
    }
    if release.has(Switch::FilteredDescriptions) {
        lines = without_internal_notes(lines);
    } else {
        for line in &mut lines {
            if line.is_empty() {
                *line = "\n";
            }
        }
    }
    let text = lines.join(if is_multiline { "\n" } else { " " });
    (!text.is_empty()).then(|| text.into())
}

/// The lines of a group, markers too.
pub fn text_lines(group: &str) -> Vec<&str> {
    lines_of(comments(group))
}

/// As `CommentGroup.Text` in go/ast: no empty line at either end, and never two in a row.
fn lines_of<'a>(comments: impl Iterator<Item = Comment<'a>>) -> Vec<&'a str> {
    let mut lines: Vec<&str> = Vec::new();
    for prose in comments.filter_map(Comment::prose) {
        for line in prose.split('\n') {
            let line = line.trim_end_matches([' ', '\t', '\r']);
            let follows_text = lines.last().is_some_and(|last| !last.is_empty());
            if !line.is_empty() || follows_text {
                lines.push(line);
            }
        }
    }
    lines.pop_if(|last| last.is_empty());
    lines
}

/// Drops `TODO` lines and everything from `---` on, except within a fenced code block.
fn without_internal_notes(lines: Vec<&str>) -> Vec<&str> {
    let mut kept = Vec::with_capacity(lines.len());
    let mut in_code = false;
    for line in lines {
        if line.starts_with("```") || line.starts_with("~~~") {
            in_code = !in_code;
        }
        if !in_code && line.starts_with("---") {
            break;
        }
        if in_code || !line.starts_with("TODO") {
            kept.push(line);
        }
    }
    kept
}

/// The `json` part of a struct tag, which is given with its quotes. As `StructTag.Lookup` in Go's reflect
/// package, this gives up at the first part that is malformed.
pub fn json_tag(literal: &str) -> Option<String> {
    let tag = unquote(literal)?;
    let mut rest = tag.as_str();
    loop {
        let (key, after_key) = rest.trim_start_matches(' ').split_once(':')?;
        if key.is_empty() || key.contains(|letter: char| letter <= ' ' || letter == '"') {
            return None;
        }
        let (value, after_value) = after_key.split_at(quoted_length(after_key)?);
        if key == "json" {
            return unquote(value);
        }
        rest = after_value;
    }
}

/// The length of the double-quoted string that `text` starts with, quotes included.
fn quoted_length(text: &str) -> Option<usize> {
    if !text.starts_with('"') {
        return None;
    }
    let mut at = 1;
    loop {
        match text.as_bytes().get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}
