//! Go's tokens and comment groups, and a fast way past whatever stands in brackets.

use std::sync::Arc;

use memchr::{memchr, memchr3, memmem};

use super::syntax::Piece;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::{Source, Span};

#[derive(Clone, Copy, PartialEq)]
pub enum Token {
    /// A name, keyword or number.
    Word,
    /// A string or a rune, with its quotes.
    Literal,
    Symbol(u8),
    End,
}

/// A position in a file. To look ahead, clone it.
#[derive(Clone)]
pub struct Lexer<'a> {
    pub source: &'a Arc<Source>,
    bytes: &'a [u8],
    pub token: Token,
    pub piece: Piece,
    pub previous_end: usize,
    /// A line break stands between the previous token and this one.
    pub on_new_line: bool,
    /// The comment groups between the previous token and this one.
    pub groups: Vec<Piece>,
    /// The first group stands on the previous token's line.
    pub first_trails: bool,
    /// The last group ends on the line above this token.
    pub last_leads: bool,
    /// A field rather than a local of `skip_brackets`, so that a file allocates it once.
    open_brackets: Vec<usize>,
}

/// The bytes that open or close a bracket, a literal or a comment. Most of a file is function bodies,
/// so skipping them looks each byte up here and passes over the rest.
const STRUCTURAL: [bool; 256] = {
    let bytes = b"()[]{}\"'`/";
    let mut table = [false; 256];
    let mut index = 0;
    while index < bytes.len() {
        table[bytes[index] as usize] = true;
        index += 1;
    }
    table
};

/// Outside comments and literals, valid Go has bytes beyond ASCII only in names.
fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The first thing in a text that is not a whole comment, if there is any.
pub fn first_token(source: &Arc<Source>) -> Option<Span> {
    match Lexer::new(source, Piece::new(0, source.text.len())) {
        Ok(lexer) if lexer.token == Token::End => None,
        Ok(lexer) => Some(source.span(lexer.piece.range())),
        Err(unclosed) => unclosed.span,
    }
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a Arc<Source>, within: Piece) -> Result<Lexer<'a>> {
        let mut lexer = Lexer {
            source,
            bytes: &source.text.as_bytes()[..within.end as usize],
            token: Token::End,
            piece: Piece { start: within.start, end: within.start },
            previous_end: 0,
            on_new_line: true,
            groups: Vec::new(),
            first_trails: false,
            last_leads: false,
            open_brackets: Vec::new(),
        };
        lexer.advance()?;
        Ok(lexer)
    }

    pub fn text(&self) -> &'a str {
        &self.source.text[self.piece.range()]
    }

    pub fn error_at(&self, piece: Piece, problem: &str) -> Diagnostic {
        Diagnostic::of(code::GO_SYNTAX, format!("Go syntax error: {problem}"))
            .at(self.source.span(piece.range()))
            .help("correct the file; `gofmt -e` reports the same fault")
    }

    /// Moves to the next token and returns the one that it leaves.
    pub fn advance(&mut self) -> Result<Piece> {
        let left = self.piece;
        self.previous_end = left.end as usize;
        let start = self.skip_space_and_comments()?;
        let (token, end) = match self.bytes.get(start) {
            None => (Token::End, start),
            Some(b'"' | b'\'' | b'`') => (Token::Literal, self.literal_end(start)?),
            Some(byte) if is_word_byte(*byte) => {
                let length = self.bytes[start..].iter().take_while(|byte| is_word_byte(**byte)).count();
                (Token::Word, start + length)
            }
            Some(byte) => (Token::Symbol(*byte), start + 1),
        };
        self.token = token;
        self.piece = Piece::new(start, end);
        Ok(left)
    }

    /// Gathers the comments after the previous token, and returns where the next token starts.
    fn skip_space_and_comments(&mut self) -> Result<usize> {
        let mut at = self.previous_end;
        self.groups.clear();
        self.first_trails = false;
        self.on_new_line = at == 0;
        // The line breaks since the previous token or comment.
        let mut line_breaks = 0;
        loop {
            match self.bytes.get(at) {
                Some(b' ' | b'\t' | b'\r') => at += 1,
                Some(b'\n') => {
                    line_breaks += 1;
                    self.on_new_line = true;
                    at += 1;
                }
                Some(b'/') if self.starts_comment(at) => {
                    let end = self.comment_end(at)?;
                    self.add_comment(Piece::new(at, end), line_breaks);
                    line_breaks = 0;
                    at = end;
                }
                _ => break,
            }
        }
        self.last_leads = line_breaks == 1 && !self.groups.is_empty() && !self.has_only_trailing_group();
        Ok(at)
    }

    /// Groups comments as `parser.next` in go/parser does. A comment joins the group on the line above
    /// it, unless that group trails a token: such a group ends with its line.
    fn add_comment(&mut self, comment: Piece, line_breaks_before: usize) {
        let reach = if self.has_only_trailing_group() { 0 } else { 1 };
        match self.groups.last_mut() {
            Some(group) if line_breaks_before <= reach => group.end = comment.end,
            _ => {
                if !self.on_new_line {
                    self.first_trails = true;
                }
                self.groups.push(comment);
            }
        }
        let text = &self.bytes[comment.range()];
        if text.starts_with(b"/*") && text.contains(&b'\n') {
            self.on_new_line = true;
        }
    }

    fn has_only_trailing_group(&self) -> bool {
        self.first_trails && self.groups.len() == 1
    }

    fn starts_comment(&self, slash: usize) -> bool {
        matches!(self.bytes.get(slash + 1), Some(b'/' | b'*'))
    }

    fn comment_end(&self, start: usize) -> Result<usize> {
        let body_start = start + "//".len();
        let body = &self.bytes[body_start..];
        if self.bytes[start + 1] == b'/' {
            return Ok(body_start + memchr(b'\n', body).unwrap_or(body.len()));
        }
        match memmem::find(body, b"*/") {
            Some(length) => Ok(body_start + length + "*/".len()),
            None => Err(self.error_at(Piece::new(start, body_start), "this comment is not closed")),
        }
    }

    fn literal_end(&self, start: usize) -> Result<usize> {
        let quote = self.bytes[start];
        let mut at = start + 1;
        while let Some(rest) = self.bytes.get(at..) {
            // A raw string has no escapes, and may run over several lines.
            let found = if quote == b'`' { memchr(quote, rest) } else { memchr3(quote, b'\\', b'\n', rest) };
            let Some(offset) = found else { break };
            match rest[offset] {
                b'\\' => at += offset + 2,
                b'\n' => break,
                _ => return Ok(at + offset + 1),
            }
        }
        Err(self.error_at(Piece::new(start, start + 1), "this quote is not closed"))
    }

    /// From an opening bracket, moves to the token after its partner. Returns what stands between the two.
    pub fn skip_brackets(&mut self) -> Result<Piece> {
        let start = self.piece.start as usize;
        let mut at = start;
        self.open_brackets.clear();
        while let Some(offset) = self.bytes[at..].iter().position(|byte| STRUCTURAL[*byte as usize]) {
            let found = at + offset;
            at = found + 1;
            match self.bytes[found] {
                b'(' | b'[' | b'{' => self.open_brackets.push(found),
                b'"' | b'\'' | b'`' => at = self.literal_end(found)?,
                b'/' if self.starts_comment(found) => at = self.comment_end(found)?,
                b'/' => {}
                _ => {
                    self.close_bracket(found)?;
                    if self.open_brackets.is_empty() {
                        self.piece.end = at as u32;
                        self.advance()?;
                        return Ok(Piece::new(start + 1, found));
                    }
                }
            }
        }
        let open = self.open_brackets.last().copied().unwrap_or(start);
        Err(self.error_at(Piece::new(open, open + 1), "this bracket is not closed"))
    }

    fn close_bracket(&mut self, close: usize) -> Result<()> {
        let open = self.open_brackets.pop().unwrap_or(close);
        if matches!((self.bytes[open], self.bytes[close]), (b'(', b')') | (b'[', b']') | (b'{', b'}')) {
            return Ok(());
        }
        let problem = format!("unexpected `{}`", self.bytes[close] as char);
        let error = self.error_at(Piece::new(close, close + 1), &problem);
        Err(error.related(self.source.span(open..open + 1), "this is still open"))
    }
}
