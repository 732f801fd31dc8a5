//! What the server checks once types are known: lists and maps of one type, and constants that it can try out.

use super::ast::{Call, Expr, Item, Kind, Literal};
use super::eval::{self, Val};
use super::refusal::{Compiled, quoted, refuse, refuse_with};
use super::template::{self, Piece};
use super::types::Ty;
use crate::crd::Kubernetes;
use crate::server::formats::pattern;
use crate::server::switch::Switch;
use crate::text::code;

pub fn check(expr: &Expr, source: &str, kubernetes: Kubernetes) -> Compiled<()> {
    Literals { source, kubernetes }.check(expr, Mixing::Refused)
}

struct Literals<'a> {
    source: &'a str,
    kubernetes: Kubernetes,
}

/// Whether one list or map may hold values of several types, as it may anywhere inside a call of `format`.
#[derive(Clone, Copy, PartialEq)]
enum Mixing {
    Allowed,
    Refused,
}

/// What the server works out while it builds the program, as `decOptimize` in cel-go's interpreter/decorators.go.
fn is_constant(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Literal(_) | Kind::TypeName(_) => true,
        Kind::List(items) => items.iter().all(|item| is_constant(&item.value)),
        Kind::Map(entries) => entries.iter().all(|(key, item)| is_constant(key) && is_constant(&item.value)),
        Kind::Call(call) => eval::is_conversion(&call.name) && call.args.iter().all(is_constant),
        _ => false,
    }
}

impl Literals<'_> {
    fn text(&self, expr: &Expr) -> String {
        quoted(&self.source[expr.range.clone()])
    }

    fn check(&self, expr: &Expr, outer: Mixing) -> Compiled<()> {
        let is_format = matches!(&expr.kind, Kind::Call(call) if call.name == "format");
        let mixing = if is_format { Mixing::Allowed } else { outer };
        for child in expr.children() {
            self.check(child, mixing)?;
        }
        match &expr.kind {
            Kind::List(items) if mixing == Mixing::Refused => self.same_values(expr, items.iter()),
            Kind::Map(entries) if mixing == Mixing::Refused => {
                self.same_type(expr, entries.iter().map(|(key, _)| &key.ty))?;
                self.same_values(expr, entries.iter().map(|(_, item)| item))
            }
            Kind::Variable(name) if matches!(expr.ty, Ty::Type(_)) => refuse(
                code::CEL_TYPE_MISMATCH,
                format!("the variable `{name}` holds a type, which the server cannot run"),
            ),
            Kind::Call(call) => self.call(expr, call),
            _ => Ok(()),
        }
    }

    fn same_values<'e>(&self, whole: &Expr, items: impl Iterator<Item = &'e Item> + Clone) -> Compiled<()> {
        if let Some(item) = items.clone().find(|item| item.is_optional && item.value.ty == Ty::Dyn) {
            return refuse(
                code::CEL_TYPE_MISMATCH,
                format!("{} follows a `?`, but is not known to be an optional", self.text(&item.value)),
            );
        }
        let types = items.map(|item| match &item.value.ty {
            Ty::Optional(inner) if item.is_optional => &**inner,
            ty => ty,
        });
        self.same_type(whole, types)
    }

    fn same_type<'e>(&self, whole: &Expr, mut types: impl Iterator<Item = &'e Ty>) -> Compiled<()> {
        let Some(first) = types.next() else { return Ok(()) };
        let Some(other) = types.find(|ty| *ty != first) else { return Ok(()) };
        let message = format!("{} mixes the types {first} and {other}", self.text(whole));
        refuse_with(code::CEL_MIXED_LITERAL, message, "wrap each of them in `dyn()`")
    }

    fn call(&self, expr: &Expr, call: &Call) -> Compiled<()> {
        match (call.name.as_str(), call.args.as_slice()) {
            ("matches" | "find" | "findAll", [subject, regex, ..]) => {
                // In `matches(a, b)` cel-go's `ValidateRegexLiterals` takes `a` for the regular expression.
                if !call.is_method
                    && self.kubernetes.has(Switch::CelLiteralChecks)
                    && matches!(subject.kind, Kind::Literal(_))
                {
                    self.regex(subject)?;
                }
                self.regex(regex)
            }
            (
                "format",
                [Expr { kind: Kind::Literal(Literal::String(text)), .. }, Expr { kind: Kind::List(args), .. }],
            ) => self.template(text, args),
            (name, [arg]) if eval::is_conversion(name) && is_constant(arg) => {
                match eval::constant(expr, self.kubernetes) {
                    Err(eval::Stop::Error(why)) => {
                        refuse(code::CEL_INVALID_CONSTANT, format!("{} always fails: {}", self.text(expr), why.ours))
                    }
                    _ => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    fn regex(&self, expr: &Expr) -> Compiled<()> {
        if is_constant(expr)
            && let Ok(Val::String(regex)) = eval::constant(expr, self.kubernetes)
            && let Err(why) = pattern::check(&regex, self.kubernetes)
        {
            return refuse(
                code::CEL_INVALID_CONSTANT,
                format!("{} is not a valid regular expression: {why}", self.text(expr)),
            );
        }
        Ok(())
    }

    fn template(&self, text: &str, args: &[Item]) -> Compiled<()> {
        let pieces = template::parse(text).or_else(|why| refuse(code::CEL_INVALID_CONSTANT, why))?;
        let verbs: Vec<char> = pieces.iter().filter_map(Piece::verb).collect();
        if verbs.len() != args.len() {
            return refuse(
                code::CEL_INVALID_CONSTANT,
                format!("{} formats {} values, but is given {}", quoted(text), verbs.len(), args.len()),
            );
        }
        match verbs.into_iter().zip(args).find(|(verb, arg)| !can_format(*verb, &arg.value)) {
            Some((verb, Item { value, .. })) => refuse(
                code::CEL_INVALID_CONSTANT,
                format!("`%{verb}` cannot format {}, which has the type {}", self.text(value), value.ty),
            ),
            None => Ok(()),
        }
    }
}

fn can_format(verb: char, arg: &Expr) -> bool {
    match (verb, &arg.ty) {
        ('s', Ty::Object(_) | Ty::Library(_) | Ty::Optional(_)) => false,
        ('s', _) if matches!(arg.kind, Kind::List(_) | Kind::Map(_)) => {
            arg.children().iter().all(|child| can_format(verb, child))
        }
        ('s', _)
        | (_, Ty::Dyn)
        | ('d' | 'b' | 'o' | 'x' | 'X', Ty::Int | Ty::Uint)
        | ('f' | 'e', Ty::Double | Ty::String)
        | ('b', Ty::Bool)
        | ('x' | 'X', Ty::String | Ty::Bytes) => true,
        _ => false,
    }
}
