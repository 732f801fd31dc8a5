//! Splits an expression into tokens.

use std::ops::Range;

use super::ast::Literal;
use super::names;
use super::refusal::{Compiled, quoted, refuse, refuse_with};
use crate::crd::Kubernetes;
use crate::server::switch::Switch;
use crate::text::code;

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    /// A field's name without its backticks.
    Quoted(&'a str),
    Sign(&'a str),
    /// Without its minus, which decides whether the largest one fits.
    Whole(u64),
    Literal(Literal),
    End,
}

pub struct Lexer<'a> {
    source: &'a str,
    at: usize,
    kubernetes: Kubernetes,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a str, kubernetes: Kubernetes) -> Lexer<'a> {
        Lexer { source, at: 0, kubernetes }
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
            [b'`', ..] if self.kubernetes.has(Switch::CelQuotedFields) => self.quoted_field()?,
            _ => return self.stray(),
        };
        Ok((token, start..self.at))
    }

    fn quoted_field(&mut self) -> Compiled<Token<'a>> {
        let start = self.at;
        self.take(1);
        let name = self.take_while(|byte| byte.is_ascii_alphanumeric() || b"_.-/ ".contains(&byte));
        if name.is_empty() || !self.rest().starts_with(b"`") {
            self.at = start;
            return self.stray();
        }
        self.take(1);
        Ok(Token::Quoted(name))
    }

    fn stray<T>(&self) -> Compiled<T> {
        let message = format!("syntax error at {}", quoted(&self.source[self.at..]));
        match self.source[self.at..].chars().next() {
            Some('=') => refuse_with(code::CEL_SYNTAX, message, "compare with `==`"),
            Some('`') => {
                refuse_with(code::CEL_SYNTAX, message, "in a field's name write `__dash__`, `__dot__` or `__slash__`")
            }
            Some('“' | '”' | '‘' | '’') => {
                refuse_with(code::CEL_SYNTAX, message, "use straight quotes; gofmt turns '' into a curly one")
            }
            _ => refuse(code::CEL_SYNTAX, message),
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
        if found {
            self.at += 1;
        }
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
        let is_hex = matches!(self.rest(), [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit());
        if is_hex {
            self.at += "0x".len();
        }
        let radix = if is_hex { 16 } else { 10 };
        let digits = self.take_while(|byte| char::from(byte).is_digit(radix));
        let token = if !is_hex && self.fraction_and_exponent() {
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
        match token {
            Some(token) => Ok(token),
            None => {
                refuse(code::CEL_SYNTAX, format!("the number {} is too large", quoted(&self.source[start..self.at])))
            }
        }
    }

    /// Takes a fraction and an exponent, and says whether there was either.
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
        let quoting = if self.eat(b"bB") { Quoting::Bytes } else { Quoting::Text };
        let is_raw = self.eat(b"rR");
        let is_triple = matches!(self.rest(), [a, b, c, ..] if a == b && b == c);
        let quote = self.take(if is_triple { 3 } else { 1 }).as_bytes();
        let mut content = Vec::new();
        while !self.rest().starts_with(quote) {
            match self.rest() {
                [b'\\', ..] if !is_raw => self.escape(quoting, &mut content)?,
                // Every kind of line break reads as `\n`.
                [b'\r', ..] if is_triple => {
                    self.at += 1;
                    self.eat(b"\n");
                    content.push(b'\n');
                }
                [byte, ..] if is_triple || !matches!(byte, b'\n' | b'\r') => {
                    self.at += 1;
                    content.push(*byte);
                }
                _ => {
                    return refuse(
                        code::CEL_SYNTAX,
                        format!("the string {} is not closed", quoted(&self.source[start..self.at])),
                    );
                }
            }
        }
        self.at += quote.len();
        Ok(match quoting {
            Quoting::Bytes => Literal::Bytes(content),
            Quoting::Text => Literal::String(String::from_utf8_lossy(&content).into()),
        })
    }

    fn escape(&mut self, quoting: Quoting, content: &mut Vec<u8>) -> Compiled<()> {
        let rest = &self.source[self.at..];
        let Some((character, length)) = escaped_character(rest, quoting, self.kubernetes) else {
            let shown: String = rest.chars().take(2).collect();
            let help = "double the backslash, or write a raw string: r'...'";
            return refuse_with(code::CEL_SYNTAX, format!("{} does not start a valid escape", quoted(&shown)), help);
        };
        self.at += length;
        match u8::try_from(character) {
            Ok(byte) if quoting == Quoting::Bytes => content.push(byte),
            _ => content.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
        Ok(())
    }
}

/// What stands between quotes: `'text'` or `b'bytes'`.
#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Text,
    Bytes,
}

/// The character that the escape at the start of `text` stands for, and the length of the escape.
fn escaped_character(text: &str, quoting: Quoting, kubernetes: Kubernetes) -> Option<(char, usize)> {
    let by_number = |place: Range<usize>, radix| {
        // Rust's parser would take a plus sign.
        let digits = text.get(place.clone()).filter(|digits| !digits.starts_with('+'))?;
        let character = match u32::from_str_radix(digits, radix).ok()? {
            0xD800..=0xDFFF if !kubernetes.has(Switch::CelNoSurrogates) => char::REPLACEMENT_CHARACTER,
            number => char::from_u32(number)?,
        };
        Some((character, place.end))
    };
    match text.chars().nth(1)? {
        'x' | 'X' => by_number(2..4, 16),
        'u' if quoting == Quoting::Text => by_number(2..6, 16),
        'U' if quoting == Quoting::Text => by_number(2..10, 16),
        '0'..='3' => by_number(1..4, 8),
        sign @ ('\\' | '\'' | '"' | '`' | '?') => Some((sign, 2)),
        letter => Some((names::control_character(letter)?, 2)),
    }
}
