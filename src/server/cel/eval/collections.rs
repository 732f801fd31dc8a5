//! The functions on lists, sets and optionals.

use std::cmp::Ordering;

use super::operators::{arithmetic, compare, contains_all, every, position};
use super::value::{Context, Identity, List, Outcome, Val, error, wrong_types};
use crate::server::cel::types::Ty;

/// `ty` is the type of the result.
pub fn call<'a>(name: &str, args: &[Val<'a>], ty: &Ty, context: &mut Context<'a>) -> Option<Outcome<Val<'a>>> {
    Some(match (name, args) {
        ("size", [value]) => Ok(Val::count(value.size()?)),
        ("optional.none", []) => Ok(Val::Optional(None)),
        ("optional.of", [value]) => Ok(Val::optional(Some(value.clone()))),
        ("optional.ofNonZeroValue", [value]) => Ok(Val::optional((!is_zero(value)).then(|| value.clone()))),
        ("hasValue", [Val::Optional(value)]) => Ok(Val::Bool(value.is_some())),
        ("value", [Val::Optional(value)]) => {
            value.as_deref().cloned().map_or_else(|| error("an optional is empty"), Ok)
        }
        ("first", [Val::List(list)]) => Ok(Val::optional(list.items.first().cloned())),
        ("last", [Val::List(list)]) => Ok(Val::optional(list.items.last().cloned())),
        ("indexOf", [Val::List(list), item]) => {
            position(list.items.iter(), item, context).map(|at| at.map_or(Val::Int(-1), Val::count))
        }
        ("lastIndexOf", [Val::List(list), item]) => position(list.items.iter().rev(), item, context)
            .map(|from_end| from_end.map_or(Val::Int(-1), |from_end| Val::count(list.items.len() - 1 - from_end))),
        ("sets.contains", [Val::List(all), Val::List(some)]) => contains_all(all, some, context).map(Val::Bool),
        ("sets.equivalent", [Val::List(left), Val::List(right)]) => {
            every([(left, right), (right, left)], |(all, some)| contains_all(all, some, context)).map(Val::Bool)
        }
        ("sets.intersects", [Val::List(left), Val::List(right)]) => {
            every(&left.items, |item| Ok(position(right.items.iter(), item, context)?.is_none()))
                .map(|is_apart| Val::Bool(!is_apart))
        }
        ("isSorted" | "min" | "max" | "sum" | "unwrapOpt" | "optional.unwrap", [Val::List(list)]) => {
            context.charge(list.items.iter().map(|item| 1 + item.weight()).sum()).and_then(|()| reduce(name, list, ty))
        }
        _ => return None,
    })
}

fn is_zero(value: &Val) -> bool {
    match value {
        Val::Null | Val::Bool(false) | Val::Int(0) | Val::Uint(0) | Val::Double(0.0) | Val::Duration(0) => true,
        Val::Timestamp(time) => time.is_earliest(),
        // The server's wrappers for a document's lists and maps are never zero.
        Val::Object(..) => false,
        Val::List(list) if !matches!(list.identity, Identity::Built) => false,
        other => other.size() == Some(0),
    }
}

fn reduce<'a>(name: &str, list: &List<'a>, ty: &Ty) -> Outcome<Val<'a>> {
    let order =
        |left: &Val, right: &Val| compare(left, right).map_or_else(|| error("a list's items have no order"), Ok);
    match (name, &list.items[..]) {
        ("isSorted", items) => every(items.windows(2), |pair| Ok(order(&pair[0], &pair[1])?.is_le())).map(Val::Bool),
        ("min" | "max", []) => error(format!("`{name}` is called on an empty list")),
        ("min" | "max", [first, others @ ..]) => {
            let better = if name == "min" { Ordering::Less } else { Ordering::Greater };
            others
                .iter()
                .try_fold(first, |best, item| Ok(if order(item, best)? == better { item } else { best }))
                .cloned()
        }
        ("sum", []) => Ok(match ty {
            Ty::Uint => Val::Uint(0),
            Ty::Double => Val::Double(0.0),
            Ty::Duration => Val::Duration(0),
            _ => Val::Int(0),
        }),
        ("sum", [first @ (Val::Int(_) | Val::Uint(_) | Val::Double(_) | Val::Duration(_)), others @ ..]) => {
            others.iter().try_fold(first.clone(), |sum, item| {
                arithmetic("+", &sum, item).unwrap_or_else(|| wrong_types(name, &[sum, item.clone()]))
            })
        }
        (_, items) => {
            let unwrapped = items.iter().filter_map(|item| match item {
                Val::Optional(value) if name != "sum" => value.as_deref().cloned().map(Ok),
                other => Some(wrong_types(name, std::slice::from_ref(other))),
            });
            unwrapped.collect::<Outcome<_>>().map(Val::list)
        }
    }
}
