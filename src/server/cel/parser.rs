//! Reads an expression, taking exactly what the API server's grammar takes.

use std::ops::Range;

use super::ast::{Access, Call, Connective, Expr, Item, Kind, Literal};
use super::lexer::{Lexer, Token};
use super::refusal::{Compiled, quoted, refuse, refuse_with, undecided};
use super::{library, macros, names};
use crate::crd::Kubernetes;
use crate::text::code;
use crate::text::data::Text;
use crate::text::limits::CEL_DEPTH;

/// The server's limit, in characters.
const LONGEST_EXPRESSION: usize = 100_000;

// How tightly each kind of operator binds.
const OR: u8 = 1;
const AND: u8 = 2;
const COMPARISON: u8 = 3;
const SUM: u8 = 4;
const PRODUCT: u8 = 5;

pub fn parse(source: &str, kubernetes: Kubernetes) -> Compiled<Expr> {
    if source.len() > LONGEST_EXPRESSION && source.chars().count() > LONGEST_EXPRESSION {
        return refuse(code::CEL_TOO_LARGE, format!("it is longer than {LONGEST_EXPRESSION} characters"));
    }
    let mut lexer = Lexer::new(source, kubernetes);
    let (token, range) = lexer.next_token()?;
    let mut parser =
        Parser { source, lexer, token, range, end: 0, nesting: 0, open_comparisons: 0, open_arithmetic: 0 };
    let expr = parser.expression()?;
    if parser.token == Token::End { Ok(*expr) } else { parser.unexpected("an operator") }
}

/// Boxed to keep the frames of the recursion small.
type Parsed = Compiled<Box<Expr>>;

struct Parser<'a> {
    source: &'a str,
    lexer: Lexer<'a>,
    token: Token<'a>,
    range: Range<usize>,
    /// Where the token before this one ended.
    end: usize,
    /// How many whole expressions are open, one inside the other.
    nesting: usize,
    /// How many right operands of comparisons are open. The server limits the sum of this and `nesting`.
    open_comparisons: usize,
    /// The same for arithmetic, which the server counts apart.
    open_arithmetic: usize,
}

fn binding_power(sign: &str) -> Option<u8> {
    match sign {
        "||" => Some(OR),
        "&&" => Some(AND),
        "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" => Some(COMPARISON),
        "+" | "-" => Some(SUM),
        "*" | "/" | "%" => Some(PRODUCT),
        _ => None,
    }
}

fn too_deep<T>() -> Compiled<T> {
    refuse(code::CEL_TOO_LARGE, format!("it is nested more than {} levels deep", CEL_DEPTH.max))
}

fn int(number: i128) -> Compiled<Literal> {
    match i64::try_from(number) {
        Ok(int) => Ok(Literal::Int(int)),
        Err(_) => refuse(code::CEL_SYNTAX, format!("the number `{}` is too large", number.abs())),
    }
}

fn operator(sign: &str, args: Vec<Expr>) -> Kind {
    Kind::Call(Call { name: sign.into(), is_method: false, args, fitting: 0 })
}

impl<'a> Parser<'a> {
    fn advance(&mut self) -> Compiled<Token<'a>> {
        let (token, range) = self.lexer.next_token()?;
        self.end = std::mem::replace(&mut self.range, range).end;
        Ok(std::mem::replace(&mut self.token, token))
    }

    fn is_at(&self, sign: &str) -> bool {
        matches!(self.token, Token::Sign(found) if found == sign)
    }

    fn eat(&mut self, sign: &str) -> Compiled<bool> {
        let is_there = self.is_at(sign);
        if is_there {
            self.advance()?;
        }
        Ok(is_there)
    }

    fn expect(&mut self, sign: &str) -> Compiled<()> {
        if self.eat(sign)? { Ok(()) } else { self.unexpected(&format!("`{sign}`")) }
    }

    fn unexpected<T>(&self, wanted: &str) -> Compiled<T> {
        match self.token {
            Token::End => refuse(code::CEL_SYNTAX, format!("syntax error: expected {wanted} at the end")),
            _ => refuse(
                code::CEL_SYNTAX,
                format!("syntax error: expected {wanted} at {}", quoted(&self.source[self.range.start..])),
            ),
        }
    }

    fn word(&mut self) -> Compiled<&'a str> {
        match (&self.token, &self.source[self.range.clone()]) {
            (&Token::Word(word), _) => self.advance().map(|_| word),
            (_, word) if names::is_reserved(word) => refuse_with(
                code::CEL_SYNTAX,
                format!("`{word}` is a keyword, not a field"),
                format!("write `__{word}__`"),
            ),
            _ => self.unexpected("a name"),
        }
    }

    /// A node that adds nothing to the depth that the server limits.
    fn flat(&self, start: usize, kind: Kind) -> Box<Expr> {
        let mut expr = Box::new(Expr::new(kind, start..self.end));
        expr.depth = expr.children().iter().map(|child| child.depth).max().unwrap_or(0);
        expr
    }

    fn nested(&self, start: usize, kind: Kind) -> Parsed {
        let mut expr = self.flat(start, kind);
        expr.depth += 1;
        if expr.depth > CEL_DEPTH.max { too_deep() } else { Ok(expr) }
    }

    fn expression(&mut self) -> Parsed {
        self.nesting += 1;
        let start = self.range.start;
        let mut expr = self.binary(OR)?;
        if self.eat("?")? {
            expr = self.branches(start, expr)?;
        }
        self.nesting -= 1;
        Ok(expr)
    }

    fn branches(&mut self, start: usize, condition: Box<Expr>) -> Parsed {
        let when_true = self.binary(OR)?;
        self.expect(":")?;
        let when_false = self.expression()?;
        self.apply(start, "?:", [condition, when_true, when_false])
    }

    fn apply<const N: usize>(&self, start: usize, sign: &str, operands: [Box<Expr>; N]) -> Parsed {
        self.nested(start, operator(sign, operands.into_iter().map(|operand| *operand).collect()))
    }

    /// Operands joined by the operators that bind at least as tightly as `weakest`.
    fn binary(&mut self, weakest: u8) -> Parsed {
        if self.nesting + self.open_comparisons.max(self.open_arithmetic) > CEL_DEPTH.max {
            return too_deep();
        }
        let start = self.range.start;
        let mut left = self.unary()?;
        while let Token::Sign(sign) = self.token
            && let Some(power) = binding_power(sign).filter(|power| *power >= weakest)
        {
            left = if power <= AND {
                self.logic(start, left, sign, power)?
            } else {
                self.expect(sign)?;
                *self.open_operands(power) += 1;
                let right = self.binary(power + 1)?;
                *self.open_operands(power) -= 1;
                self.apply(start, sign, [left, right])?
            };
        }
        Ok(left)
    }

    fn open_operands(&mut self, power: u8) -> &mut usize {
        if power == COMPARISON { &mut self.open_comparisons } else { &mut self.open_arithmetic }
    }

    #[expect(clippy::boxed_local, reason = "unboxing in the caller would enlarge a frame of the recursion")]
    fn logic(&mut self, start: usize, first: Box<Expr>, sign: &str, power: u8) -> Parsed {
        let mut terms = vec![*first];
        while self.eat(sign)? {
            terms.push(*self.binary(power + 1)?);
        }
        let connective = if power == OR { Connective::Or } else { Connective::And };
        Ok(self.flat(start, Kind::Logic { connective, terms }))
    }

    /// Signs do not mix: `!-x` is refused, but `!-1` is not, because `-1` is a literal.
    fn unary(&mut self) -> Parsed {
        let start = self.range.start;
        let sign = if self.is_at("!") { "!" } else { "-" };
        let mut count = 0;
        while self.eat(sign)? {
            count += 1;
        }
        let operand = if sign == "-" && count == 1 && self.is_at_signed_number() {
            count = 0;
            self.negative_number(start)?
        } else {
            self.primary()?
        };
        let operand = self.suffixes(operand)?;
        // The server drops signs in pairs, without a look at the operand.
        Ok(if count % 2 == 0 { operand } else { self.prefixed(start, sign, *operand) })
    }

    fn prefixed(&self, start: usize, sign: &str, operand: Expr) -> Box<Expr> {
        self.flat(start, operator(sign, vec![operand]))
    }

    fn is_at_signed_number(&self) -> bool {
        matches!(self.token, Token::Whole(_) | Token::Literal(Literal::Double(_)))
    }

    /// The number after a minus.
    fn negative_number(&mut self, start: usize) -> Parsed {
        let literal = match self.token {
            Token::Whole(digits) => int(-i128::from(digits))?,
            Token::Literal(Literal::Double(double)) => Literal::Double(-double),
            _ => return self.unexpected("a number"),
        };
        self.advance()?;
        Ok(self.flat(start, Kind::Literal(literal)))
    }

    fn literal(&mut self, start: usize) -> Parsed {
        let literal = match &self.token {
            Token::Whole(digits) => int(i128::from(*digits))?,
            Token::Literal(literal) => literal.clone(),
            _ => return self.unexpected("a value"),
        };
        self.advance()?;
        Ok(self.flat(start, Kind::Literal(literal)))
    }

    fn primary(&mut self) -> Parsed {
        let start = self.range.start;
        match self.token {
            Token::Word(_) | Token::Sign(".") => self.name_or_call(start),
            Token::Sign("(") => {
                self.expect("(")?;
                let mut inner = self.expression()?;
                self.expect(")")?;
                inner.range = start..self.end;
                Ok(inner)
            }
            Token::Sign("[") => self.list(start),
            Token::Sign("{") => self.map(start),
            Token::Sign("-") => {
                self.expect("-")?;
                self.negative_number(start)
            }
            _ => self.literal(start),
        }
    }

    fn name_or_call(&mut self, start: usize) -> Parsed {
        let is_rooted = self.eat(".")?;
        let name = self.word()?;
        if names::is_reserved(name) {
            return refuse(code::CEL_SYNTAX, format!("`{name}` is a reserved word"));
        }
        if !self.eat("(")? {
            return Ok(self.flat(start, Kind::Variable(name.into())));
        }
        let args = self.arguments(Vec::new())?;
        if name == "has" && !is_rooted && args.len() == 1 {
            return Ok(self.flat(start, macros::has(args)?));
        }
        Ok(self.flat(start, operator(name, args)))
    }

    fn arguments(&mut self, mut args: Vec<Expr>) -> Compiled<Vec<Expr>> {
        let mut has_more = !self.is_at(")");
        while has_more {
            args.push(*self.expression()?);
            has_more = self.eat(",")?;
        }
        self.expect(")")?;
        Ok(args)
    }

    /// The entries of a literal, from its opening sign. A last comma is allowed, even with no entries.
    fn entries<T>(&mut self, close: &str, entry: impl Fn(&mut Self, bool) -> Compiled<T>) -> Compiled<Vec<T>> {
        self.advance()?;
        let mut entries = Vec::new();
        let mut has_more = !self.eat(",")?;
        while has_more && !self.is_at(close) {
            let is_optional = self.eat("?")?;
            entries.push(entry(self, is_optional)?);
            has_more = self.eat(",")?;
        }
        self.expect(close)?;
        Ok(entries)
    }

    fn list(&mut self, start: usize) -> Parsed {
        let items = self.entries("]", |parser, is_optional| Ok(Item { value: *parser.expression()?, is_optional }))?;
        Ok(self.flat(start, Kind::List(items)))
    }

    fn map(&mut self, start: usize) -> Parsed {
        let entries = self.entries("}", |parser, is_optional| {
            let key = parser.expression()?;
            parser.expect(":")?;
            Ok((*key, Item { value: *parser.expression()?, is_optional }))
        })?;
        Ok(self.flat(start, Kind::Map(entries)))
    }

    fn suffixes(&mut self, mut expr: Box<Expr>) -> Parsed {
        loop {
            expr = match self.token {
                Token::Sign(".") => self.member(expr)?,
                Token::Sign("[") => self.index(expr)?,
                Token::Sign("{") if expr.dotted_name().is_some_and(|name| names::is_protobuf_type(&name)) => {
                    return undecided("builds a protobuf message");
                }
                _ => return Ok(expr),
            };
        }
    }

    fn index(&mut self, of: Box<Expr>) -> Parsed {
        self.expect("[")?;
        let sign = if self.eat("?")? { "[?]" } else { "[]" };
        let index = self.expression()?;
        self.expect("]")?;
        self.apply(of.range.start, sign, [of, index])
    }

    fn member(&mut self, of: Box<Expr>) -> Parsed {
        let start = of.range.start;
        self.expect(".")?;
        let access = if self.eat("?")? { Access::Optional } else { Access::Plain };
        // A name in backticks is never that of a method.
        if let Token::Quoted(name) = self.token {
            self.advance()?;
            return self.nested(start, Kind::Field { of, name: name.into(), access });
        }
        let name = self.word()?;
        if access == Access::Optional || !self.eat("(")? {
            return self.nested(start, Kind::Field { of, name: name.into(), access });
        }
        let args = self.arguments(vec![*of])?;
        self.nested(start, method(name, args)?)
    }
}

/// What `a.name(...)` means: a macro, a function in the namespace `a`, or a method.
fn method(name: &str, mut args: Vec<Expr>) -> Compiled<Kind> {
    if macros::is_macro(name, args.len() - 1) {
        return macros::expand(name, args);
    }
    if let Kind::Variable(namespace) = &args[0].kind
        && library::NAMESPACES.contains(&namespace.as_str())
        && let full_name = format!("{namespace}.{name}")
        && library::function(&full_name).is_some()
    {
        args.remove(0);
        return Ok(operator(&full_name, args));
    }
    Ok(Kind::Call(Call { name: Text::new(name), is_method: true, args, fitting: 0 }))
}
