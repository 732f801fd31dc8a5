//! The calls that are syntax: `has`, the loops, `optMap` and `optFlatMap`.

use super::ast::{Access, Expr, Kind, Loop, Unwrap, Yield};
use super::refusal::{Compiled, refuse, refuse_with};
use crate::text::code;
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
    "sortBy",
    "optMap",
    "optFlatMap",
    "has",
];

/// A loop as it is written.
struct LoopForm {
    yields: Yield,
    variables: usize,
}

/// `count` is the number of arguments between the parentheses.
fn loop_form(name: &str, count: usize) -> Option<LoopForm> {
    let (yields, variables) = match (name, count) {
        ("all", 2 | 3) => (Yield::All, count - 1),
        ("exists", 2 | 3) => (Yield::Any, count - 1),
        ("exists_one", 2 | 3) | ("existsOne", 3) => (Yield::ExactlyOne, count - 1),
        ("map", 2 | 3) | ("filter", 2) => (Yield::List, 1),
        ("transformList", 3 | 4) => (Yield::List, 2),
        ("transformMap", 3 | 4) => (Yield::MapValues, 2),
        ("transformMapEntry", 3 | 4) => (Yield::MapEntries, 2),
        ("sortBy", 2) => (Yield::Sorted, 1),
        _ => return None,
    };
    Some(LoopForm { yields, variables })
}

pub fn is_macro(name: &str, count: usize) -> bool {
    loop_form(name, count).is_some() || matches!((name, count), ("optMap" | "optFlatMap", 2))
}

pub fn has(mut args: Vec<Expr>) -> Compiled<Kind> {
    match args.pop().map(|arg| arg.kind) {
        Some(Kind::Field { of, name, access: Access::Plain | Access::Test }) => {
            Ok(Kind::Field { of, name, access: Access::Test })
        }
        _ => refuse_with(
            code::CEL_SYNTAX,
            "`has` takes a field, as in `has(self.name)`",
            "for a map's key write `'key' in self.map`",
        ),
    }
}

/// `args` starts with the receiver, and `is_macro` holds.
pub fn expand(name: &str, mut args: Vec<Expr>) -> Compiled<Kind> {
    let receiver = args.remove(0);
    let first = variable(name, &args[0])?;
    let Some(LoopForm { yields, variables }) = loop_form(name, args.len()) else {
        let unwrap = Unwrap { of: receiver, name: first, body: args.remove(1), is_flat: name == "optFlatMap" };
        return Ok(Kind::Unwrap(Box::new(unwrap)));
    };
    let second = if variables == 2 { Some(variable(name, &args[1])?) } else { None };
    if second.as_ref() == Some(&first) {
        return refuse(code::CEL_SYNTAX, format!("both variables of `{name}` are called `{first}`"));
    }
    let last = args.remove(args.len() - 1);
    let (filter, body) = if name == "filter" {
        // `filter(x, condition)` is `map(x, condition, x)`.
        (Some(last), args.remove(0))
    } else if args.len() > variables {
        (args.pop(), last)
    } else {
        (None, last)
    };
    Ok(Kind::Loop(Box::new(Loop { yields, over: receiver, first, second, filter, body })))
}

fn variable(macro_name: &str, arg: &Expr) -> Compiled<Text> {
    match &arg.kind {
        // A loop keeps its result under this name.
        Kind::Variable(name) if name != "__result__" || macro_name.starts_with("opt") => Ok(name.clone()),
        _ => refuse(code::CEL_SYNTAX, format!("`{macro_name}` must start with a name for its variable")),
    }
}
