//! controller-gen's grammar for the arguments of a marker or of a command-line option.

use std::fmt;

use serde_json::{Map, Value};

use super::literal::{literal_length, unquote};
use super::number::Literal;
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
/// As `Definition.Parse` in controller-tools' pkg/markers/parse.go.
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
        Arguments::One(kind) | Arguments::Maybe(kind) => parser.value(*kind, Within::Argument)?,
        Arguments::Named(known) => parser.named(known)?,
    };
    match parser.peek() {
        None => Ok(value),
        Some(_) => Err(format!("unexpected `{}`", parser.rest)),
    }
}

/// A clone of the parser looks ahead without consuming anything.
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

/// Where a value stands. Outside a list, `a;b` is a list without braces.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    Argument,
    List,
}

/// What a string is read as. A map's key always ends at a colon.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Key,
    Value,
}

impl<'a> Parser<'a> {
    /// The next character, after any white space.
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
        let is_next = self.peek() == Some(wanted);
        if is_next {
            self.take(wanted.len_utf8());
        }
        is_next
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
            values.insert(name.to_owned(), self.value(argument.kind, Within::Argument)?);
            more = self.eat(',');
        }
        match known.iter().find(|argument| argument.required && !values.contains_key(argument.name)) {
            Some(missing) if self.peek().is_none() => Err(format!("the argument `{}` is missing", missing.name)),
            _ => Ok(Value::Object(values)),
        }
    }

    fn value(&mut self, kind: Kind, within: Within) -> Parsed<Value> {
        match kind {
            Kind::Bool => match self.clone().word() {
                "true" | "false" => Ok(Value::Bool(self.word() == "true")),
                _ => self.expected("true or false"),
            },
            Kind::Int | Kind::Number => {
                let start = self.clone();
                let parsed = self.number().and_then(|literal| match kind {
                    Kind::Int => literal.integer().map(Into::into),
                    _ => literal.float().and_then(number),
                });
                match parsed {
                    Some(number) => Ok(Value::Number(number)),
                    None => start.expected(&format!("a value of type {kind}")),
                }
            }
            Kind::Str => self.string(Role::Value).map(Value::String),
            Kind::Any => {
                let mut form = self.clone().form()?;
                if within == Within::Argument && self.clone().reaches_semicolon() {
                    form = Form::List(Box::new(form));
                }
                self.formed(&form)
            }
            Kind::List(item) => self.list(|parser| parser.value(*item, Within::List)),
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

    /// Reads a value of a form that was guessed. An empty list is nil in Go, and so null.
    fn formed(&mut self, form: &Form) -> Parsed<Value> {
        match form {
            Form::Known(kind) => self.value(*kind, Within::List),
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

    /// Guesses the form of the value ahead. As `guessType` in controller-tools' pkg/markers/parse.go.
    fn form(mut self) -> Parsed<Form> {
        if self.eat('{') {
            self.descend()?;
            let first = self.clone().form()?;
            let is_map = match first {
                _ if self.peek() == Some('}') => self.release.has(Switch::EmptyBracesAreAMap),
                Form::Known(Kind::Str) => self.string(Role::Key).is_ok() && self.eat(':'),
                _ => false,
            };
            return Ok(if is_map { Form::Known(Kind::Map(&Kind::Any)) } else { Form::List(Box::new(first)) });
        }
        if matches!(self.clone().word(), "true" | "false") {
            return Ok(Form::Known(Kind::Bool));
        }
        let Some(literal) = self.number() else { return Ok(Form::Known(Kind::Str)) };
        let is_all_of_it = literal.is_valid && matches!(self.peek(), None | Some(',' | ';' | '}'));
        Ok(Form::Known(match literal.text.trim_start_matches('-') {
            _ if !is_all_of_it && self.release.has(Switch::LooseBareStrings) => Kind::Str,
            digits if digits.starts_with('.') && !self.release.has(Switch::FractionsInMarkers) => Kind::Str,
            _ if literal.is_float => Kind::Number,
            _ => Kind::Int,
        }))
    }

    fn number(&mut self) -> Option<Literal<'a>> {
        self.peek();
        let literal = Literal::at_start_of(self.rest)?;
        self.take(literal.text.len());
        Some(literal)
    }

    /// One character, or a whole quoted string.
    fn token(&mut self) -> Parsed<&'a str> {
        let length = match self.peek() {
            Some('"' | '`') => {
                literal_length(self.rest).ok_or_else(|| format!("the string {} is not closed", self.rest))?
            }
            other => other.map_or(0, char::len_utf8),
        };
        Ok(self.take(length))
    }

    /// Whether a `;` comes before the next `,`, outside quotes.
    fn reaches_semicolon(mut self) -> bool {
        let Some(end) = memchr::memchr2(b',', b';', self.rest.as_bytes()) else { return false };
        if !self.rest[..end].contains(['"', '`']) {
            return self.rest[end..].starts_with(';');
        }
        loop {
            match self.token() {
                Ok(";") => return true,
                Ok("" | ",") | Err(_) => return false,
                Ok(_) => {}
            }
        }
    }

    fn string(&mut self, role: Role) -> Parsed<String> {
        self.peek();
        let start = self.rest;
        let first = self.token()?;
        if first.starts_with(['"', '`']) {
            return unquote(first)
                .ok_or_else(|| format!("{first} has an escape that Go does not know; use `backquotes`"));
        }
        let colon_ends = role == Role::Key || !self.release.has(Switch::LooseBareStrings);
        let ends_string = |next: char| matches!(next, ',' | ';' | '}') || (next == ':' && colon_ends);
        while self.peek().is_some_and(|next| !ends_string(next)) {
            self.token()?;
        }
        Ok(start[..start.len() - self.rest.len()].trim_end_matches([' ', '\t']).to_owned())
    }

    fn list(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<Value>) -> Parsed<Value> {
        let mut items = Vec::new();
        if self.eat('{') {
            self.braced(|parser| {
                items.push(item(parser)?);
                Ok(())
            })?;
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
            let key = parser.string(Role::Key)?;
            if !parser.eat(':') {
                return parser.expected("`:`");
            }
            entries.insert(key, parser.value(kind, Within::Argument)?);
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
            Arguments::Named(known) => {
                for (index, Argument { name, kind, required }) in known.iter().enumerate() {
                    let separator = if index == 0 { ':' } else { ',' };
                    let usage = format!("{separator}{name}=<{kind}>");
                    if *required { write!(formatter, "{usage}")? } else { write!(formatter, "[{usage}]")? }
                }
                Ok(())
            }
        }
    }
}
