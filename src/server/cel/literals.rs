//! What the server checks once types are known: lists and maps of one type, and constants that it can try out.

use super::ast::{Call, Expr, Item, Kind, Literal};
use super::eval::{self, Val};
use super::fault::{Compiled, quoted, refuse, refuse_with};
use super::template::{self, Piece};
use super::types::Ty;
use crate::server::formats::pattern;

pub fn check(expr: &Expr, source: &str) -> Compiled<()> {
    Literals { source }.check(expr, false)
}

struct Literals<'a> {
    source: &'a str,
}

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

    /// Types may be mixed anywhere inside a call of `format`.
    fn check(&self, expr: &Expr, may_mix: bool) -> Compiled<()> {
        let may_mix = may_mix || matches!(&expr.kind, Kind::Call(call) if call.name == "format");
        let mut checked = Ok(());
        expr.each_child(|child| {
            if checked.is_ok() {
                checked = self.check(child, may_mix);
            }
        });
        checked?;
        match &expr.kind {
            Kind::List(items) if !may_mix => self.same_values(expr, items.iter()),
            Kind::Map(entries) if !may_mix => {
                self.same_type(expr, entries.iter().map(|(key, _)| &key.ty))?;
                self.same_values(expr, entries.iter().map(|(_, item)| item))
            }
            Kind::Variable(name) if matches!(expr.ty, Ty::Type(_)) => {
                refuse(format!("the variable `{name}` holds a type, which the server cannot run"))
            }
            Kind::Call(call) => self.call(expr, call),
            _ => Ok(()),
        }
    }

    fn same_values<'e>(&self, whole: &Expr, items: impl Iterator<Item = &'e Item> + Clone) -> Compiled<()> {
        if let Some(item) = items.clone().find(|item| item.is_optional && item.value.ty == Ty::Dyn) {
            return refuse(format!("{} follows a `?`, but is not known to be an optional", self.text(&item.value)));
        }
        let types = items.map(|item| match &item.value.ty {
            Ty::Optional(inner) if item.is_optional => &**inner,
            ty => ty,
        });
        self.same_type(whole, types)
    }

    fn same_type<'e>(&self, whole: &Expr, mut types: impl Iterator<Item = &'e Ty>) -> Compiled<()> {
        let Some(first) = types.next() else { return Ok(()) };
        types.find(|ty| *ty != first).map_or(Ok(()), |other| {
            let message = format!("{} mixes the types {first} and {other}", self.text(whole));
            refuse_with(message, "wrap each of them in `dyn()`")
        })
    }

    fn call(&self, expr: &Expr, call: &Call) -> Compiled<()> {
        match (call.name.as_str(), call.args.as_slice()) {
            ("matches" | "find" | "findAll", [subject, regex, ..]) => {
                // In `matches(a, b)` the server tries `a` as well.
                if !call.is_method && matches!(subject.kind, Kind::Literal(_)) {
                    self.regex(subject)?;
                }
                self.regex(regex)
            }
            (
                "format",
                [Expr { kind: Kind::Literal(Literal::String(text)), .. }, Expr { kind: Kind::List(args), .. }],
            ) => self.template(text, args),
            (name, [arg]) if eval::is_conversion(name) && is_constant(arg) => match eval::constant(expr) {
                Err(eval::Stop::Error(why)) => refuse(format!("{} always fails: {why}", self.text(expr))),
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    fn regex(&self, expr: &Expr) -> Compiled<()> {
        if is_constant(expr)
            && let Ok(Val::String(regex)) = eval::constant(expr)
            && let Err(why) = pattern::check(&regex)
        {
            return refuse(format!("{} is not a valid regular expression: {why}", self.text(expr)));
        }
        Ok(())
    }

    fn template(&self, text: &str, args: &[Item]) -> Compiled<()> {
        let pieces = template::parse(text).or_else(refuse)?;
        let verbs: Vec<char> = pieces.iter().filter_map(Piece::verb).collect();
        if verbs.len() != args.len() {
            return refuse(format!("{} formats {} values, but is given {}", quoted(text), verbs.len(), args.len()));
        }
        match verbs.into_iter().zip(args).find(|(verb, arg)| !can_format(*verb, &arg.value)) {
            Some((verb, Item { value, .. })) => {
                refuse(format!("`%{verb}` cannot format {}, which has the type {}", self.text(value), value.ty))
            }
            None => Ok(()),
        }
    }
}

fn can_format(verb: char, arg: &Expr) -> bool {
    match (verb, &arg.ty) {
        ('s', Ty::Object(_) | Ty::Library(_) | Ty::Optional(_)) => false,
        ('s', _) => {
            let mut can = true;
            if matches!(arg.kind, Kind::List(_) | Kind::Map(_)) {
                arg.each_child(|child| can &= can_format(verb, child));
            }
            can
        }
        (_, Ty::Dyn)
        | ('d' | 'b' | 'o' | 'x' | 'X', Ty::Int | Ty::Uint)
        | ('f' | 'e', Ty::Double | Ty::String)
        | ('b', Ty::Bool)
        | ('x' | 'X', Ty::String | Ty::Bytes) => true,
        _ => false,
    }
}
