//! Descriptions and marker lines from comment groups, and names from struct tags.

use super::syntax::{File, Piece};
use crate::text::data::Text;
use crate::types::compat::{Release, Switch};
use crate::types::marker::unquote;

/// Each comment of a group with its offset, delimiters included.
fn comments(group: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + memchr::memchr(b'/', &group.as_bytes()[at..])?;
        let rest = &group[start..];
        let length = match rest.strip_prefix("/*") {
            Some(block) => block.find("*/").map(|end| end + 4),
            None => memchr::memchr(b'\n', rest.as_bytes()),
        };
        at = start + length.unwrap_or(rest.len());
        Some((start, &group[start..at]))
    })
}

/// The text after the `+`.
fn marker_text(comment: &str) -> Option<&str> {
    comment.strip_prefix("//")?.trim_start().strip_prefix('+')
}

/// Each marker of a group, without its `+`.
pub fn marker_lines(file: &File, group: Piece) -> impl Iterator<Item = Piece> {
    let text = Some(file.text(group)).filter(|text| text.contains('+')).unwrap_or_default();
    comments(text).filter_map(move |(offset, comment)| {
        let marker = marker_text(comment)?;
        let start = group.start as usize + offset + comment.len() - marker.len();
        Some(Piece::new(start, start + marker.trim_end().len()))
    })
}

/// `//go:generate` and `//nolint:all` speak to tools.
fn is_directive(text: &str) -> bool {
    let lower = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    ["line ", "extern ", "export "].iter().any(|word| text.starts_with(word))
        || text.split_once(':').is_some_and(|(tool, rest)| {
            !tool.is_empty() && tool.as_bytes().iter().all(lower) && rest.as_bytes().first().is_some_and(lower)
        })
}

/// A doc comment as `release` turns it into a description.
pub fn description(group: &str, release: Release) -> Option<Text> {
    let mut lines: Vec<&str> = Vec::new();
    let mut has_block = false;
    for (_, comment) in comments(group).filter(|(_, comment)| marker_text(comment).is_none()) {
        let body = match comment.strip_prefix("//") {
            Some(line) if !line.starts_with(' ') && is_directive(line) => continue,
            Some(line) => line.strip_prefix(' ').unwrap_or(line),
            None => {
                has_block = true;
                &comment[2..comment.len() - 2]
            }
        };
        for line in body.split('\n').map(|line| line.trim_end_matches([' ', '\t', '\r'])) {
            if !line.is_empty() || lines.last().is_some_and(|last| !last.is_empty()) {
                lines.push(line);
            }
        }
    }
    lines.pop_if(|last| last.is_empty());
    let multiline = release.has(Switch::MultilineDescriptions);
    if release.has(Switch::TrimmedCommentLines) && (has_block || !multiline) {
        lines.iter_mut().for_each(|line| *line = line.trim());
    }
    if release.has(Switch::FilteredDescriptions) {
        let (mut in_code, mut ended) = (false, false);
        lines.retain(|line| {
            in_code ^= line.starts_with("```") || line.starts_with("~~~");
            ended |= !in_code && line.starts_with("---");
            !ended && (in_code || !line.starts_with("TODO"))
        });
    } else {
        lines.iter_mut().filter(|line| line.is_empty()).for_each(|line| *line = "\n");
    }
    Some(Text::from(lines.join(if multiline { "\n" } else { " " }))).filter(|text| !text.is_empty())
}

/// The `json` part of a struct tag, which is given with its quotes. Like Go's reflect package,
/// this gives up at the first part that is malformed.
pub fn json_tag(literal: &str) -> Option<String> {
    let tag = unquote(literal)?;
    let mut rest = tag.as_str();
    loop {
        let (key, value) = rest.trim_start_matches(' ').split_once(":\"")?;
        if key.is_empty() || key.contains(|found: char| found <= ' ' || found == ':' || found == '"') {
            return None;
        }
        let mut escaped = false;
        let closes = |found: char| {
            let closes = found == '"' && !escaped;
            escaped = found == '\\' && !escaped;
            closes
        };
        let length = value.find(closes)?;
        if key == "json" {
            let start = tag.len() - value.len();
            return unquote(&tag[start - 1..=start + length]);
        }
        rest = &value[length + 1..];
    }
}
