//! controller-gen's grammar for the arguments of a marker or of a command-line option.

use std::fmt;

use serde_json::{Map, Value};

use crate::text::data::number;
use crate::text::limits;
use crate::types::compat::{Release, Switch};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Bool,
    Int,
    Number,
    Str,
    /// Told from how it is written.
    Any,
    /// `{a,b}` or `a;b`.
    List(&'static Kind),
    /// `{key: value}`.
    Map(&'static Kind),
    /// The rest of the text, as JSON.
    Json,
}

pub struct Argument {
    pub name: &'static str,
    pub kind: Kind,
    pub required: bool,
}

impl Argument {
    pub const fn required(name: &'static str, kind: Kind) -> Argument {
        Argument { name, kind, required: true }
    }

    pub const fn optional(name: &'static str, kind: Kind) -> Argument {
        Argument { name, kind, required: false }
    }
}

pub enum Arguments {
    None,
    One(Kind),
    /// One that may be left out.
    Maybe(Kind),
    Named(&'static [Argument]),
}

type Parsed<T> = Result<T, String>;

/// `text` is what follows the name: nothing, `=value`, or `:name=value,...`.
pub fn parse_arguments(text: &str, arguments: &Arguments, release: Release) -> Parsed<Value> {
    let rest = match arguments {
        Arguments::Named(_) => text.get(1..).unwrap_or_default(),
        _ => text.split_once('=').map_or("", |(_, rest)| rest),
    };
    let mut parser = Parser { rest, release, depth: 0 };
    let value = match arguments {
        Arguments::None => Value::Null,
        Arguments::Maybe(_) if rest.is_empty() => Value::Null,
        Arguments::One(_) if rest.is_empty() => return Err("it needs a value".to_owned()),
        Arguments::One(kind) | Arguments::Maybe(kind) => parser.value(*kind, false)?,
        Arguments::Named(known) => parser.named(known)?,
    };
    match parser.peek() {
        None => Ok(value),
        Some(_) => Err(format!("unexpected `{}`", parser.rest)),
    }
}

#[derive(Clone)]
struct Parser<'a> {
    rest: &'a str,
    release: Release,
    depth: usize,
}

/// How an untyped value is written. The first item of a list fixes the form of the others.
enum Form {
    Known(Kind),
    List(Box<Form>),
}

impl<'a> Parser<'a> {
    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\r', '\n']);
        self.rest.chars().next()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.peek() == Some(wanted) && !self.take(1).is_empty()
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        Err(match self.rest {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} at `{rest}`"),
        })
    }

    fn word(&mut self) -> &'a str {
        self.peek();
        self.take(self.rest.find(|found: char| !found.is_alphanumeric() && found != '_').unwrap_or(self.rest.len()))
    }

    fn named(&mut self, known: &[Argument]) -> Parsed<Value> {
        let mut values = Map::new();
        let mut more = !self.rest.is_empty();
        while more {
            let name = self.word();
            let Some(argument) = known.iter().find(|argument| argument.name == name) else {
                return match crate::text::diagnostic::nearest(name, known.iter().map(|argument| argument.name)) {
                    _ if name.is_empty() => self.expected("an argument's name"),
                    Some(near) => Err(format!("unknown argument `{name}` (did you mean `{near}`?)")),
                    None => Err(format!("unknown argument `{name}`")),
                };
            };
            if !self.eat('=') {
                return self.expected("`=`");
            }
            values.insert(name.to_owned(), self.value(argument.kind, false)?);
            more = self.eat(',');
        }
        match known.iter().find(|argument| argument.required && !values.contains_key(argument.name)) {
            Some(missing) if self.peek().is_none() => Err(format!("the argument `{}` is missing", missing.name)),
            _ => Ok(Value::Object(values)),
        }
    }

    fn value(&mut self, kind: Kind, in_list: bool) -> Parsed<Value> {
        match kind {
            Kind::Bool => match self.clone().word() {
                "true" | "false" => Ok(Value::Bool(self.word() == "true")),
                _ => self.expected("true or false"),
            },
            Kind::Int | Kind::Number => {
                let start = self.clone();
                let digits = self.number();
                let parsed = match kind {
                    Kind::Int => digits.parse::<i64>().ok().map(Into::into),
                    _ => digits.parse().ok().and_then(number),
                };
                parsed.map(Value::Number).map_or_else(|| start.expected(&format!("a value of type {kind}")), Ok)
            }
            Kind::Str => self.string(false).map(Value::String),
            Kind::Any => {
                let mut form = self.clone().form()?;
                if !in_list && self.clone().reaches_semicolon() {
                    form = Form::List(Box::new(form));
                }
                self.formed(&form)
            }
            Kind::List(item) => self.list(|parser| parser.value(*item, true)),
            Kind::Map(item) => self.map(*item),
            // A reference to a Go constant, which controller-gen passes over.
            Kind::Json if self.rest.trim_start().starts_with("ref(") => {
                self.rest = "";
                Ok(Value::Null)
            }
            Kind::Json => match serde_json::from_str(self.take(self.rest.len())) {
                Ok(value) => self.decoded(value),
                Err(error) if error.to_string().starts_with("recursion limit") => {
                    Err(limits::MARKER_DEPTH.exceeded().message)
                }
                Err(error) => Err(error.to_string()),
            },
        }
    }

    fn formed(&mut self, form: &Form) -> Parsed<Value> {
        match form {
            Form::Known(kind) => self.value(*kind, true),
            Form::List(item) => match self.list(|parser| parser.formed(item))? {
                Value::Array(items) if items.is_empty() => Ok(Value::Null),
                list => Ok(list),
            },
        }
    }

    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > limits::MARKER_DEPTH.max { Err(limits::MARKER_DEPTH.exceeded().message) } else { Ok(()) }
    }

    fn form(mut self) -> Parsed<Form> {
        if self.eat('{') {
            self.descend()?;
            let first = self.clone().form()?;
            let is_map = match first {
                _ if self.peek() == Some('}') => self.release.has(Switch::EmptyBracesAreAMap),
                Form::Known(Kind::Str) => self.string(true).is_ok() && self.eat(':'),
                _ => false,
            };
            return Ok(if is_map { Form::Known(Kind::Map(&Kind::Any)) } else { Form::List(Box::new(first)) });
        }
        if matches!(self.clone().word(), "true" | "false") {
            return Ok(Form::Known(Kind::Bool));
        }
        let digits = self.number();
        let ends_here = matches!(self.peek(), None | Some(',' | ';' | '}'));
        Ok(Form::Known(match digits {
            "" => Kind::Str,
            _ if !ends_here && self.release.has(Switch::LooseBareStrings) => Kind::Str,
            _ if digits.contains(['.', 'e', 'E']) => Kind::Number,
            _ => Kind::Int,
        }))
    }

    /// A signed decimal number, or nothing.
    fn number(&mut self) -> &'a str {
        self.peek();
        let bytes = self.rest.as_bytes();
        let digits_from = |at: usize| at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let start = usize::from(bytes.first() == Some(&b'-'));
        let mut end = digits_from(start);
        if bytes.get(end) == Some(&b'.') {
            end = digits_from(end + 1);
        }
        if !bytes[start..end].iter().any(u8::is_ascii_digit) {
            return "";
        }
        if matches!(bytes.get(end), Some(b'e' | b'E')) {
            let exponent = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
            end = Some(digits_from(exponent)).filter(|after| *after > exponent).unwrap_or(end);
        }
        self.take(end)
    }

    /// One character, or a whole quoted string.
    fn token(&mut self) -> Parsed<&'a str> {
        let length = match self.peek() {
            Some(quote @ ('"' | '`')) => {
                let mut escaped = false;
                let closes = |found: char| {
                    let closes = found == quote && !escaped;
                    escaped = quote == '"' && found == '\\' && !escaped;
                    closes
                };
                self.rest[1..].find(closes).ok_or_else(|| format!("the string {} is not closed", self.rest))? + 2
            }
            other => other.map_or(0, char::len_utf8),
        };
        Ok(self.take(length))
    }

    fn reaches_semicolon(mut self) -> bool {
        let Some(end) = memchr::memchr2(b',', b';', self.rest.as_bytes()) else { return false };
        if !self.rest[..end].contains(['"', '`']) {
            return self.rest[end..].starts_with(';');
        }
        std::iter::from_fn(|| self.token().ok()).find(|token| matches!(*token, "" | "," | ";")) == Some(";")
    }

    fn string(&mut self, is_key: bool) -> Parsed<String> {
        self.peek();
        let start = self.rest;
        let first = self.token()?;
        if first.starts_with(['"', '`']) {
            return unquote(first)
                .ok_or_else(|| format!("{first} has an escape that Go does not know; use `backquotes`"));
        }
        let colon_ends = is_key || !self.release.has(Switch::LooseBareStrings);
        while self.peek().is_some_and(|next| !(matches!(next, ',' | ';' | '}') || next == ':' && colon_ends)) {
            self.token()?;
        }
        Ok(start[..start.len() - self.rest.len()].trim_end_matches([' ', '\t']).to_owned())
    }

    fn list(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<Value>) -> Parsed<Value> {
        let mut items = Vec::new();
        if self.eat('{') {
            self.braced(|parser| item(parser).map(|value| items.push(value)))?;
        } else {
            while !matches!(self.peek(), None | Some(',' | '}')) {
                items.push(item(self)?);
                if !self.eat(';') {
                    break;
                }
            }
        }
        Ok(Value::Array(items))
    }

    fn map(&mut self, kind: Kind) -> Parsed<Value> {
        if !self.eat('{') {
            return self.expected("`{`");
        }
        let mut entries = Map::new();
        self.braced(|parser| {
            let key = parser.string(true)?;
            if !parser.eat(':') {
                return parser.expected("`:`");
            }
            entries.insert(key, parser.value(kind, false)?);
            Ok(())
        })?;
        entries.sort_keys();
        Ok(Value::Object(entries))
    }

    /// The items after a `{`, and the `}`.
    fn braced(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.descend()?;
        while !self.eat('}') {
            if self.peek().is_none() {
                return self.expected("`}`");
            }
            item(self)?;
            if !self.eat(',') && self.peek() != Some('}') {
                return self.expected("`,` or `}`");
            }
        }
        self.depth -= 1;
        Ok(())
    }

    /// Go reads every JSON number as a float, and writes keys sorted.
    fn decoded(&mut self, mut value: Value) -> Parsed<Value> {
        let parts: Vec<&mut Value> = match &mut value {
            Value::Number(exact) => return Ok(exact.as_f64().and_then(number).map_or(Value::Null, Value::Number)),
            Value::Array(items) => items.iter_mut().collect(),
            Value::Object(entries) => {
                entries.sort_keys();
                entries.values_mut().collect()
            }
            _ => return Ok(value),
        };
        self.descend()?;
        for part in parts {
            *part = self.decoded(part.take())?;
        }
        self.depth -= 1;
        Ok(value)
    }
}

/// The value of a Go string literal, given with its quotes.
pub fn unquote(literal: &str) -> Option<String> {
    let inner = literal.get(1..literal.len().checked_sub(1)?)?;
    if literal.starts_with('`') || !inner.contains('\\') {
        return Some(inner.replace('\r', ""));
    }
    let mut bytes = Vec::with_capacity(inner.len());
    let mut rest = inner;
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let code = |from: usize, to: usize, radix: u32| {
            u32::from_str_radix(escape.get(from..to).filter(|digits| !digits.starts_with('+'))?, radix).ok()
        };
        let letter = *escape.as_bytes().first()?;
        let length = match letter {
            b'x' => 3,
            b'0'..=b'7' => 3,
            b'u' => 5,
            b'U' => 9,
            _ => 1,
        };
        match letter {
            b'x' => bytes.push(u8::try_from(code(1, length, 16)?).ok()?),
            b'0'..=b'7' => bytes.push(u8::try_from(code(0, length, 8)?).ok()?),
            b'u' | b'U' => bytes.extend(char::from_u32(code(1, length, 16)?)?.to_string().bytes()),
            _ => bytes.push(b"\x07\x08\x0C\n\r\t\x0B\\\""[b"abfnrtv\\\"".iter().position(|known| *known == letter)?]),
        }
        rest = &escape[length..];
    }
    bytes.extend(rest.bytes());
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Kind::Bool => formatter.write_str("bool"),
            Kind::Int => formatter.write_str("int"),
            Kind::Number => formatter.write_str("number"),
            Kind::Str => formatter.write_str("string"),
            Kind::Any => formatter.write_str("any"),
            Kind::Json => formatter.write_str("json"),
            Kind::List(item) => write!(formatter, "[]{item}"),
            Kind::Map(item) => write!(formatter, "map[string]{item}"),
        }
    }
}

/// The usage that follows a name.
impl fmt::Display for Arguments {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Arguments::None => Ok(()),
            Arguments::One(kind) => write!(formatter, "=<{kind}>"),
            Arguments::Maybe(kind) => write!(formatter, "[=<{kind}>]"),
            Arguments::Named(known) => known.iter().enumerate().try_for_each(|(index, argument)| {
                let Argument { name, kind, required } = argument;
                let separator = if index == 0 { ':' } else { ',' };
                let (open, close) = if *required { ("", "") } else { ("[", "]") };
                write!(formatter, "{open}{separator}{name}=<{kind}>{close}")
            }),
        }
    }
}
