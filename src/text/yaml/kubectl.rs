//! Finds the places where a text is good YAML, but kubectl refuses it or reads something else.
//!
//! kubectl cuts a file at its `---` lines (YAMLReader.Read in apimachinery's pkg/util/yaml) and gives each piece
//! to go-yaml v2, which follows YAML 1.1 and has habits of its own. Helm and Flux use the same parser.

use std::sync::Arc;

use super::respell::json_document_ends;
use super::style::{column, line_start};
use super::tokens::{Token, TokenKind, tokens};
use crate::text::code;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Source;

/// One thing that kubectl cannot read, and the way out.
#[derive(Clone, Copy, PartialEq)]
struct Obstacle {
    what: &'static str,
    help: &'static str,
}

const TAB: Obstacle = Obstacle { what: "a tab here", help: "use spaces, or delete it" };
const TAB_IN_BLOCK: Obstacle = Obstacle {
    what: "a block of text that starts with a tab",
    help: "state the block's indentation in its header, as in `|2`",
};
const QUESTION_MARK: Obstacle = Obstacle { what: "an unquoted `?` within brackets", help: "quote the text" };
const LOOSE_COLON: Obstacle =
    Obstacle { what: "this colon within brackets", help: "quote the text, or put a space after the colon" };
const SPLIT_KEY: Obstacle =
    Obstacle { what: "a key that is not on one line with its colon", help: "put them on one line" };
const NAME: Obstacle =
    Obstacle { what: "this anchor's name", help: "use only ASCII letters, digits, `-` and `_` in it" };
const AFTER_SEPARATOR: Obstacle =
    Obstacle { what: "anything but a comment after `---`", help: "start the document on the next line" };
const UNSEPARATED: Obstacle =
    Obstacle { what: "a document that no `---` line comes before", help: "add that line, or kubectl leaves it out" };
const LINE_SEPARATOR: Obstacle = Obstacle {
    what: "U+0085, U+2028 or U+2029, which it takes for a line break",
    help: "delete the invisible character, or escape it between double quotes",
};
const JSON_ESCAPE: Obstacle = Obstacle {
    what: r"the escapes \/ and \uD800 to \uDFFF in a file that is not strictly JSON",
    help: "write the character itself",
};

/// A finding for the first place of each kind. `source` must be a text that `read` takes.
pub fn obstacles_to_kubectl(source: &Arc<Source>) -> Vec<Diagnostic> {
    let text = source.text.as_str();
    // JSON never reaches go-yaml.
    if json_document_ends(text).last().is_some_and(|end| text[*end..].trim().is_empty()) {
        return Vec::new();
    }
    let mut search = Search { text, ..Search::default() };
    search.lines();
    for token in tokens(text) {
        search.token(&token);
    }
    search.found.sort_by_key(|(at, _)| *at);
    let finding = |(at, Obstacle { what, help }): (usize, Obstacle)| {
        let finding = Diagnostic::of(code::KUBECTL_CANNOT_READ, format!("kubectl cannot read {what}"));
        let width = text[at..].chars().next().map_or(0, char::len_utf8);
        finding.at(source.span(at..at + width)).help(help)
    };
    search.found.into_iter().map(finding).collect()
}

#[derive(Default)]
struct Search<'a> {
    text: &'a str,
    found: Vec<(usize, Obstacle)>,
    /// How many brackets and braces are open.
    brackets: usize,
    /// The column of each open block map and list.
    indents: Vec<usize>,
    /// The kind of the last token that had any text, and where it ended.
    previous: Option<TokenKind>,
    previous_end: usize,
    /// Where a key without a `?` has started whose colon is still to come, for each open key.
    open_keys: Vec<OpenKey>,
}

struct OpenKey {
    start: usize,
    brackets: usize,
}

impl Search<'_> {
    fn report(&mut self, at: usize, obstacle: Obstacle) {
        if self.found.iter().all(|(_, known)| *known != obstacle) {
            self.found.push((at, obstacle));
        }
    }

    /// What kubectl minds wherever it stands, even inside a string.
    fn lines(&mut self) {
        let mut start = 0;
        for line in self.text.split_inclusive('\n') {
            let rest = line.strip_prefix("---").unwrap_or_default().trim();
            if !rest.is_empty() && !rest.starts_with('#') {
                self.report(start, AFTER_SEPARATOR);
            }
            start += line.len();
        }
    }

    fn token(&mut self, token: &Token) {
        let start = token.range.start;
        match token.kind {
            TokenKind::Indent => return self.indents.push(column(self.text, start)),
            TokenKind::Dedent => {
                self.indents.pop();
                return;
            }
            TokenKind::Key if token.range.is_empty() => {
                return self.open_keys.push(OpenKey { start, brackets: self.brackets });
            }
            _ => {}
        }
        self.between(start);
        let starts_document =
            !matches!(token.kind, TokenKind::DocumentStart | TokenKind::DocumentEnd | TokenKind::StreamEnd);
        if self.previous == Some(TokenKind::DocumentEnd) && starts_document {
            self.report(start, UNSEPARATED);
        }
        let written = &self.text[token.range.clone()];
        let mut end = token.range.end;
        match token.kind {
            TokenKind::Plain => self.plain(start, written),
            TokenKind::Quoted if written.starts_with('"') && has_json_only_escape(written) => {
                self.report(start, JSON_ESCAPE);
            }
            TokenKind::BlockScalar => self.block_scalar(start, written),
            TokenKind::Name => self.name(start, written),
            TokenKind::Colon => self.colon(start),
            TokenKind::OpeningBracket => self.brackets += 1,
            TokenKind::ClosingBracket => self.brackets = self.brackets.saturating_sub(1),
            _ => {}
        }
        // The scanner counts the blanks and the comment after a `?` as part of it.
        if token.kind == TokenKind::Key {
            end = end.min(start + 1);
        }
        if token.kind != TokenKind::Quoted {
            self.line_separators(start, written);
        }
        if start < end {
            self.previous = Some(token.kind);
            self.previous_end = end;
        }
    }

    /// The blanks and comments up to `end`. Outside brackets, yaml_parser_scan_to_next_token passes over a tab
    /// only where no key could start.
    fn between(&mut self, end: usize) {
        let start = self.previous_end;
        let Some(between) = self.text.get(start..end) else { return };
        self.line_separators(start, between);
        let first_comment = between.find('#').map_or(end, |distance| start + distance);
        for tab in between.match_indices('\t').map(|(distance, _)| start + distance) {
            let line = line_start(self.text, tab);
            if self.text[line.max(start)..tab].contains('#') {
                continue;
            }
            let starts_line = is_blank(&self.text[line..tab]);
            let is_refused = match self.previous {
                // A plain scalar takes in the blanks after it, up to a comment.
                Some(TokenKind::Plain) if tab < first_comment => starts_line && self.is_in_indentation(tab),
                Some(TokenKind::Dash | TokenKind::Key) if is_blank(&self.text[start..tab]) => self.brackets == 0,
                _ => starts_line && self.brackets == 0,
            };
            if is_refused {
                self.report(tab, TAB);
            }
        }
    }

    fn is_in_indentation(&self, at: usize) -> bool {
        self.indents.last().is_some_and(|indent| column(self.text, at) <= *indent)
    }

    fn line_separators(&mut self, start: usize, written: &str) {
        if !written.is_ascii()
            && let Some(distance) = written.find(['\u{85}', '\u{2028}', '\u{2029}'])
        {
            self.report(start + distance, LINE_SEPARATOR);
        }
    }

    /// As yaml_parser_scan_plain_scalar, where `?` ends a scalar within brackets and `:` cannot start one.
    fn plain(&mut self, start: usize, written: &str) {
        for tab in written.match_indices('\t').map(|(distance, _)| start + distance) {
            if is_blank(&self.text[line_start(self.text, tab)..tab]) && self.is_in_indentation(tab) {
                self.report(tab, TAB);
            }
        }
        if self.brackets == 0 {
            return;
        }
        if let Some(distance) = written.find('?') {
            self.report(start + distance, QUESTION_MARK);
        }
        if written.starts_with(':') {
            self.report(start, LOOSE_COLON);
        }
    }

    /// As yaml_parser_scan_block_scalar_breaks, which takes no tab until it has passed the block's indentation.
    fn block_scalar(&mut self, start: usize, written: &str) {
        let header = self.text.get(self.previous_end..start).unwrap_or_default().split('#').next().unwrap_or_default();
        if written.starts_with('\t') && !header.contains(|found: char| found.is_ascii_digit()) {
            self.report(start, TAB_IN_BLOCK);
        }
        let indent = column(self.text, start);
        for tab in written.match_indices('\t').map(|(distance, _)| start + distance) {
            if column(self.text, tab) < indent {
                self.report(tab, TAB);
            }
        }
    }

    /// As yaml_parser_scan_anchor. A colon at the end is that of an alias that is used as a key.
    fn name(&mut self, start: usize, written: &str) {
        let name = written.strip_prefix('*').map_or(&written[1..], |alias| alias.trim_end_matches(':'));
        if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_') {
            self.report(start, NAME);
        }
    }

    fn colon(&mut self, at: usize) {
        if let Some(key) = self.open_keys.pop_if(|key| key.brackets == self.brackets)
            && self.text.get(key.start..at).is_some_and(|key| key.contains('\n'))
        {
            self.report(at, SPLIT_KEY);
        }
        // To go-yaml, `{a:}` has the key `a:`.
        let touches_plain = self.previous == Some(TokenKind::Plain) && self.previous_end == at;
        if touches_plain && self.text[at..].chars().nth(1).is_some_and(|next| !next.is_whitespace()) {
            self.report(at, LOOSE_COLON);
        }
    }
}

fn is_blank(text: &str) -> bool {
    text.bytes().rev().all(|byte| byte == b' ' || byte == b'\t')
}

/// Whether a double-quoted scalar has `\/` or half of a surrogate pair, which JSON allows and go-yaml does not.
pub(super) fn has_json_only_escape(quoted: &str) -> bool {
    let mut rest = quoted.as_bytes();
    while let Some(at) = memchr::memchr(b'\\', rest) {
        if matches!(rest[at + 1..], [b'/', ..] | [b'u', b'd' | b'D', b'8' | b'9' | b'a'..=b'f' | b'A'..=b'F', ..]) {
            return true;
        }
        rest = rest.get(at + 2..).unwrap_or_default();
    }
    false
}
