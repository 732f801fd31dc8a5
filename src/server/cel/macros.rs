//! The calls that are syntax: `has`, the loops, `optMap` and `optFlatMap`.

use super::ast::{Access, Expr, Kind, Loop, Unwrap, Yield};
use super::fault::{Compiled, refuse, refuse_with};
use crate::text::data::Text;

pub const NAMES: &[&str] = &[
    "all",
    "exists",
    "exists_one",
    "existsOne",
    "map",
    "filter",
    "transformList",
    "transformMap",
    "transformMapEntry",
    "optMap",
    "optFlatMap",
    "has",
];

/// What a loop yields and how many variables it has, by its name and its number of arguments.
fn loop_form(name: &str, count: usize) -> Option<(Yield, usize)> {
    Some(match (name, count) {
        ("all", 2 | 3) => (Yield::All, count - 1),
        ("exists", 2 | 3) => (Yield::Any, count - 1),
        ("exists_one", 2 | 3) | ("existsOne", 3) => (Yield::ExactlyOne, count - 1),
        ("map", 2 | 3) | ("filter", 2) => (Yield::List, 1),
        ("transformList", 3 | 4) => (Yield::List, 2),
        ("transformMap", 3 | 4) => (Yield::MapValues, 2),
        ("transformMapEntry", 3 | 4) => (Yield::MapEntries, 2),
        _ => return None,
    })
}

pub fn is_macro(name: &str, count: usize) -> bool {
    loop_form(name, count).is_some() || matches!((name, count), ("optMap" | "optFlatMap", 2))
}

pub fn has(mut args: Vec<Expr>) -> Compiled<Kind> {
    match args.pop().map(|arg| arg.kind) {
        Some(Kind::Field { of, name, access: Access::Plain | Access::Test }) => {
            Ok(Kind::Field { of, name, access: Access::Test })
        }
        _ => refuse_with("`has` takes a field, as in `has(self.name)`", "for a map's key write `'key' in self.map`"),
    }
}

/// `args` starts with the receiver, and `is_macro` holds.
pub fn expand(name: &str, mut args: Vec<Expr>) -> Compiled<Kind> {
    let variable = |arg: &Expr| match &arg.kind {
        Kind::Variable(variable) if variable != "__result__" || name.starts_with("opt") => Ok(variable.clone()),
        _ => refuse::<Text>(format!("`{name}` must start with a name for its variable")),
    };
    let first = variable(&args[1])?;
    let Some((yields, variables)) = loop_form(name, args.len() - 1) else {
        let (body, of) = (args.swap_remove(2), args.swap_remove(0));
        return Ok(Kind::Unwrap(Box::new(Unwrap { of, name: first, body, is_flat: name == "optFlatMap" })));
    };
    let second = (variables == 2).then(|| variable(&args[2])).transpose()?;
    if second.as_ref() == Some(&first) {
        return refuse(format!("both variables of `{name}` are called `{first}`"));
    }
    // `filter` yields its own variable.
    let body = args.remove(if name == "filter" { 1 } else { args.len() - 1 });
    let filter = if name == "filter" || args.len() > 1 + variables { args.pop() } else { None };
    Ok(Kind::Loop(Box::new(Loop { yields, over: args.swap_remove(0), first, second, filter, body })))
}
