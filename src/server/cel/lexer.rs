//! Splits an expression into tokens.

use std::ops::Range;

use super::ast::Literal;
use super::fault::{Compiled, quoted, refuse, refuse_with};

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    Sign(&'a str),
    /// Without its minus, which decides whether the largest one fits.
    Whole(u64),
    Literal(Literal),
    End,
}

pub struct Lexer<'a> {
    source: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a str) -> Lexer<'a> {
        Lexer { source, at: 0 }
    }

    pub fn next_token(&mut self) -> Compiled<(Token<'a>, Range<usize>)> {
        self.skip_blanks();
        let start = self.at;
        let token = match self.rest() {
            [] => Token::End,
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number()?,
            [b'"' | b'\'', ..]
            | [b'r' | b'R' | b'b' | b'B', b'"' | b'\'', ..]
            | [b'b' | b'B', b'r' | b'R', b'"' | b'\'', ..] => Token::Literal(self.string()?),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                match self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
                    "true" => Token::Literal(Literal::Bool(true)),
                    "false" => Token::Literal(Literal::Bool(false)),
                    "null" => Token::Literal(Literal::Null),
                    "in" => Token::Sign("in"),
                    word => Token::Word(word),
                }
            }
            [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'&', b'&', ..] | [b'|', b'|', ..] => Token::Sign(self.take(2)),
            [sign, ..] if b"<>[]{}().,-!?:+*/%".contains(sign) => Token::Sign(self.take(1)),
            _ => return self.stray(),
        };
        Ok((token, start..self.at))
    }

    fn stray<T>(&self) -> Compiled<T> {
        let message = format!("syntax error at {}", quoted(&self.source[self.at..]));
        match self.source[self.at..].chars().next() {
            Some('=') => refuse_with(message, "compare with `==`"),
            Some('`') => refuse_with(message, "in a field's name write `__dash__`, `__dot__` or `__slash__`"),
            Some('“' | '”' | '‘' | '’') => {
                refuse_with(message, "use straight quotes; gofmt turns '' into a curly one")
            }
            _ => refuse(message),
        }
    }

    fn rest(&self) -> &'a [u8] {
        &self.source.as_bytes()[self.at..]
    }

    fn take(&mut self, length: usize) -> &'a str {
        self.at += length;
        &self.source[self.at - length..self.at]
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        self.take(self.rest().iter().take_while(|byte| wanted(**byte)).count())
    }

    fn eat(&mut self, any_of: &[u8]) -> bool {
        let found = self.rest().first().is_some_and(|byte| any_of.contains(byte));
        self.at += usize::from(found);
        found
    }

    fn skip_blanks(&mut self) {
        loop {
            self.take_while(|byte| byte.is_ascii_whitespace());
            if !self.rest().starts_with(b"//") {
                return;
            }
            self.take_while(|byte| byte != b'\n');
        }
    }

    fn number(&mut self) -> Compiled<Token<'a>> {
        let start = self.at;
        let radix = if matches!(self.rest(), [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit()) { 16 } else { 10 };
        self.at += if radix == 16 { 2 } else { 0 };
        let digits = self.take_while(|byte| char::from(byte).is_digit(radix));
        let token = if radix == 10 && self.fraction_and_exponent() {
            let double = self.source[start..self.at].parse().ok().filter(|double: &f64| double.is_finite());
            double.map(|double| Token::Literal(Literal::Double(double)))
        } else {
            let whole = u64::from_str_radix(digits, radix).ok();
            if self.eat(b"uU") {
                whole.map(|whole| Token::Literal(Literal::Uint(whole)))
            } else {
                whole.map(Token::Whole)
            }
        };
        token.map_or_else(|| refuse(format!("the number {} is too large", quoted(&self.source[start..self.at]))), Ok)
    }

    /// Whether there was either.
    fn fraction_and_exponent(&mut self) -> bool {
        let start = self.at;
        if let [b'.', b'0'..=b'9', ..] = self.rest() {
            self.at += 1;
            self.take_while(|byte| byte.is_ascii_digit());
        }
        if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = self.rest() {
            self.at += 2;
            self.take_while(|byte| byte.is_ascii_digit());
        }
        self.at > start
    }

    fn string(&mut self) -> Compiled<Literal> {
        let start = self.at;
        let is_bytes = self.eat(b"bB");
        let is_raw = self.eat(b"rR");
        let is_triple = matches!(self.rest(), [a, b, c, ..] if a == b && b == c);
        let quote = self.take(if is_triple { 3 } else { 1 }).as_bytes();
        let mut content = Vec::new();
        while !self.rest().starts_with(quote) {
            match self.rest() {
                [b'\\', ..] if !is_raw => self.escape(is_bytes, &mut content)?,
                [b'\r', ..] if is_triple => {
                    self.at += 1;
                    self.eat(b"\n");
                    content.push(b'\n');
                }
                [byte, ..] if is_triple || !matches!(byte, b'\n' | b'\r') => {
                    self.at += 1;
                    content.push(*byte);
                }
                _ => return refuse(format!("the string {} is not closed", quoted(&self.source[start..self.at]))),
            }
        }
        self.at += quote.len();
        Ok(if is_bytes { Literal::Bytes(content) } else { Literal::String(String::from_utf8_lossy(&content).into()) })
    }

    fn escape(&mut self, is_bytes: bool, content: &mut Vec<u8>) -> Compiled<()> {
        let rest = &self.source[self.at..];
        let digits = |range: Range<usize>, radix| {
            let digits = rest.get(range.clone()).filter(|digits| !digits.starts_with('+'))?;
            Some((u32::from_str_radix(digits, radix).ok()?, range.end))
        };
        let read = match rest.as_bytes().get(1) {
            Some(b'x' | b'X') => digits(2..4, 16),
            Some(b'u') if !is_bytes => digits(2..6, 16),
            Some(b'U') if !is_bytes => digits(2..10, 16),
            Some(b'0'..=b'3') => digits(1..4, 8),
            Some(sign @ (b'\\' | b'\'' | b'"' | b'`' | b'?')) => Some((u32::from(*sign), 2)),
            // These stand for the codes from 7 on.
            Some(letter) => (7..).zip(b"abtnvfr").find(|(_, known)| *known == letter).map(|(code, _)| (code, 2)),
            None => None,
        };
        let Some((character, length)) = read.and_then(|(code, length)| Some((char::from_u32(code)?, length))) else {
            let shown: String = rest.chars().take(2).collect();
            let help = "double the backslash, or write a raw string: r'...'";
            return refuse_with(format!("{} does not start a valid escape", quoted(&shown)), help);
        };
        self.at += length;
        match u8::try_from(character) {
            Ok(byte) if is_bytes => content.push(byte),
            _ => content.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
        Ok(())
    }
}
