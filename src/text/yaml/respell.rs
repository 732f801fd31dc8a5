//! Respells what kubectl reads although YAML 1.2, and so our parser, does not allow it.
//!
//! The parser is given the respelled text. Its offsets are mapped back, so nothing else ever sees that text.

use std::borrow::Cow;
use std::ops::Range;

use granit_parser::{ErrorKind, Options, Parser, ScanError};
use serde::de::IgnoredAny;

use crate::text::limits;

/// Each slip costs another parse. A text with more than this many is refused at the next one.
const MOST_SLIPS: usize = 200;

pub fn parser_options() -> Options {
    granit_parser::options! {
        disallow_directives: true,
        // Our own check of the depth comes first, since it can name the limit.
        flow_nesting_limit: limits::YAML_DEPTH.max + 2,
        block_nesting_limit: limits::YAML_DEPTH.max + 2,
    }
}

pub struct Respelled<'a> {
    pub text: Cow<'a, str>,
    /// In the order of the text.
    replaced: Vec<Replaced>,
}

/// One piece that differs between the two texts.
struct Replaced {
    original: Range<usize>,
    respelled: Range<usize>,
}

/// What to write in place of a range.
struct Respelling {
    range: Range<usize>,
    with: &'static str,
}

impl<'a> Respelled<'a> {
    pub fn unchanged(text: &'a str) -> Respelled<'a> {
        Respelled { text: Cow::Borrowed(text), replaced: Vec::new() }
    }

    /// `None` if the text holds nothing that respelling would help.
    pub fn of(original: &'a str) -> Option<Respelled<'a>> {
        let mut respellings = separators_between_json_documents(original);
        let mut respelled = Respelled::with(original, &respellings);
        for _ in 0..MOST_SLIPS {
            let error = Parser::new_from_str_with_options(&respelled.text, parser_options()).find_map(Result::err);
            let Some(Respelling { range, with }) = error.and_then(|error| remedy(&respelled.text, &error)) else {
                break;
            };
            let range = respelled.original_range(range);
            let position = respellings.partition_point(|earlier| earlier.range.end <= range.start);
            respellings.insert(position, Respelling { range, with });
            respelled = Respelled::with(original, &respellings);
        }
        if respellings.is_empty() { None } else { Some(respelled) }
    }

    fn with(original: &str, respellings: &[Respelling]) -> Respelled<'a> {
        let mut text = String::with_capacity(original.len());
        let mut replaced = Vec::new();
        let mut copied = 0;
        for Respelling { range, with } in respellings {
            text.push_str(&original[copied..range.start.max(copied)]);
            replaced.push(Replaced { original: range.clone(), respelled: text.len()..text.len() + with.len() });
            text.push_str(with);
            copied = range.end.max(copied);
        }
        text.push_str(&original[copied..]);
        Respelled { text: Cow::Owned(text), replaced }
    }

    pub fn original_range(&self, range: Range<usize>) -> Range<usize> {
        self.original_offset(range.start)..self.original_offset(range.end)
    }

    fn original_offset(&self, offset: usize) -> usize {
        let begun = self.replaced.partition_point(|piece| piece.respelled.start <= offset);
        match self.replaced[..begun].last() {
            None => offset,
            Some(piece) if offset < piece.respelled.end => piece.original.start,
            Some(piece) => piece.original.end + (offset - piece.respelled.end),
        }
    }
}

/// Where each of the JSON documents ends that a text starts with, as `jq` prints them, one after another.
pub fn json_document_ends(text: &str) -> Vec<usize> {
    let mut ends = Vec::new();
    if text.trim_start().starts_with('{') {
        let mut documents = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
        while let Some(Ok(_)) = documents.next() {
            ends.push(documents.byte_offset());
        }
    }
    ends
}

fn separators_between_json_documents(text: &str) -> Vec<Respelling> {
    let mut ends = json_document_ends(text);
    ends.pop();
    ends.into_iter().map(|end| Respelling { range: end..end, with: "\n---\n" }).collect()
}

/// The respelling that means to our parser what the text at an error means to go-yaml v2.
fn remedy(text: &str, error: &ScanError) -> Option<Respelling> {
    let at = error.marker().byte_offset()?;
    let rest = text.get(at..)?;
    let (offset, length, with) = match error.kind() {
        // A comment with no space before it: `"text"# why`.
        ErrorKind::CommentNotSeparated if rest.starts_with('#') => (0, 0, " "),
        // A lone dash in brackets: `[+, -]`.
        ErrorKind::PlainScalarStartsWithDashFlowIndicator => (0, 1, "'-'"),
        // An escaped apostrophe: `"it\'s"`. The error is placed at the opening quote.
        ErrorKind::UnknownQuotedScalarEscape => (escaped_apostrophe(rest)?, 2, "'"),
        // An alias as a key: `*name: value`. YAML 1.2 takes the colon to be part of the name.
        ErrorKind::UnknownAnchor => (rest.split_whitespace().next()?.strip_suffix(':')?.len(), 0, " "),
        // A tab that indents a line within brackets.
        ErrorKind::TabInBlockIndentation if is_within_brackets(text, at) => {
            let tab = text[..at].rfind('\t')?;
            return Some(Respelling { range: tab..tab + 1, with: " " });
        }
        _ => return None,
    };
    Some(Respelling { range: at + offset..at + offset + length, with })
}

fn is_within_brackets(text: &str, at: usize) -> bool {
    let error = Parser::new_from_str_with_options(text[..at].trim_end(), parser_options()).find_map(Result::err);
    error.is_some_and(|error| matches!(error.kind(), ErrorKind::UnclosedFlowCollection { .. }))
}

/// The offset of the first `\'` in the double-quoted scalar that `text` starts with.
fn escaped_apostrophe(text: &str) -> Option<usize> {
    let mut at = 1;
    loop {
        match text.as_bytes().get(at..)? {
            [b'\\', b'\'', ..] => return Some(at),
            [b'\\', ..] => at += 2,
            [b'"', ..] | [] => return None,
            _ => at += 1,
        }
    }
}
