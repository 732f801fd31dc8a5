//! Go's tokens and comment groups, and a fast way past whatever stands in brackets.

use std::sync::Arc;

use memchr::{memchr, memchr3, memmem};

use super::syntax::Piece;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::Source;

#[derive(Clone, Copy, PartialEq)]
pub enum Token {
    /// A name, keyword or number.
    Word,
    Literal,
    Symbol(u8),
    End,
}

pub struct Lexer<'a> {
    pub source: &'a Arc<Source>,
    bytes: &'a [u8],
    pub token: Token,
    pub piece: Piece,
    pub previous_end: usize,
    pub on_new_line: bool,
    /// The comment groups between the previous token and this one.
    pub groups: Vec<Piece>,
    /// The first group stands on the previous token's line.
    pub first_trails: bool,
    /// The last group ends on the line above this token.
    pub last_leads: bool,
    open_brackets: Vec<usize>,
}

/// The bytes that matter while skipping.
const STRUCTURAL: [bool; 256] = {
    let (mut table, bytes, mut index) = ([false; 256], b"()[]{}\"'`/", 0);
    while index < bytes.len() {
        table[bytes[index] as usize] = true;
        index += 1;
    }
    table
};

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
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
        Diagnostic::error(format!("Go syntax error: {problem}"))
            .at(self.source.span(piece.range()))
            .help("correct the file; `gofmt -e` reports the same fault")
    }

    /// Moves to the next token and returns the one that it leaves.
    pub fn advance(&mut self) -> Result<Piece> {
        let left = self.piece;
        let mut at = left.end as usize;
        self.previous_end = at;
        self.groups.clear();
        self.first_trails = false;
        self.on_new_line = at == 0;
        let mut line_feeds = 0;
        loop {
            match self.bytes.get(at) {
                Some(b' ' | b'\t' | b'\r') => at += 1,
                Some(b'\n') => {
                    line_feeds += 1;
                    self.on_new_line = true;
                    at += 1;
                }
                Some(b'/') if matches!(self.bytes.get(at + 1), Some(b'/' | b'*')) => {
                    let end = self.comment_end(at)?;
                    let reach = usize::from(!self.only_trailing());
                    match self.groups.last_mut() {
                        Some(group) if line_feeds <= reach => group.end = end as u32,
                        _ => {
                            self.first_trails |= !self.on_new_line;
                            self.groups.push(Piece::new(at, end));
                        }
                    }
                    self.on_new_line |= self.bytes[at + 1] == b'*' && self.bytes[at..end].contains(&b'\n');
                    (at, line_feeds) = (end, 0);
                }
                _ => break,
            }
        }
        self.last_leads = line_feeds == 1 && !self.groups.is_empty() && !self.only_trailing();
        let (token, end) = match self.bytes.get(at) {
            None => (Token::End, at),
            Some(b'"' | b'\'' | b'`') => (Token::Literal, self.literal_end(at)?),
            Some(byte) if is_word_byte(*byte) => {
                (Token::Word, at + self.bytes[at..].iter().take_while(|byte| is_word_byte(**byte)).count())
            }
            Some(byte) => (Token::Symbol(*byte), at + 1),
        };
        (self.token, self.piece) = (token, Piece::new(at, end));
        Ok(left)
    }

    fn only_trailing(&self) -> bool {
        self.first_trails && self.groups.len() == 1
    }

    fn comment_end(&self, start: usize) -> Result<usize> {
        let rest = &self.bytes[start + 2..];
        if self.bytes[start + 1] == b'/' {
            return Ok(start + 2 + memchr(b'\n', rest).unwrap_or(rest.len()));
        }
        let close = memmem::find(rest, b"*/");
        close
            .map(|at| start + at + 4)
            .ok_or_else(|| self.error_at(Piece::new(start, start + 2), "this comment is not closed"))
    }

    fn literal_end(&self, start: usize) -> Result<usize> {
        let quote = self.bytes[start];
        let mut at = start + 1;
        while let Some(rest) = self.bytes.get(at..) {
            let found = if quote == b'`' { memchr(quote, rest) } else { memchr3(quote, b'\\', b'\n', rest) };
            match found.map(|offset| (at + offset, rest[offset])) {
                Some((escape, b'\\')) => at = escape + 2,
                Some((close, byte)) if byte == quote => return Ok(close + 1),
                _ => break,
            }
        }
        Err(self.error_at(Piece::new(start, start + 1), "this quote is not closed"))
    }

    /// From an opening bracket, moves to the token after its partner.
    pub fn skip_brackets(&mut self) -> Result<()> {
        let mut at = self.piece.start as usize;
        self.open_brackets.clear();
        while let Some(offset) = self.bytes[at..].iter().position(|byte| STRUCTURAL[*byte as usize]) {
            let found = at + offset;
            at = found + 1;
            match self.bytes[found] {
                b'(' | b'[' | b'{' => self.open_brackets.push(found),
                b'"' | b'\'' | b'`' => at = self.literal_end(found)?,
                b'/' if matches!(self.bytes.get(at), Some(b'/' | b'*')) => at = self.comment_end(found)?,
                b'/' => {}
                close => {
                    let open = self.open_brackets.pop().unwrap_or(found);
                    if !matches!((self.bytes[open], close), (b'(', b')') | (b'[', b']') | (b'{', b'}')) {
                        let error = self.error_at(Piece::new(found, at), &format!("unexpected `{}`", close as char));
                        return Err(error.related(self.source.span(open..open + 1), "this is still open"));
                    }
                    if self.open_brackets.is_empty() {
                        self.piece.end = at as u32;
                        return self.advance().map(drop);
                    }
                }
            }
        }
        let open = self.open_brackets.last().copied().unwrap_or(self.piece.start as usize);
        Err(self.error_at(Piece::new(open, open + 1), "this bracket is not closed"))
    }
}
