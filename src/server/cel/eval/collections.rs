//! The functions on lists, sets and optionals.

use std::cmp::Ordering;

use super::equality::{contains_all, equal, every, position};
use super::operators::{arithmetic, compare};
use super::value::{Context, Evaluated, Identity, List, Val, error, worded_error, wrong_types};
use crate::server::cel::types::Ty;

/// `ty` is the type of the result.
pub fn call<'a>(name: &str, args: &[Val<'a>], ty: &Ty, context: &mut Context<'a>) -> Option<Evaluated<Val<'a>>> {
    Some(match (name, args) {
        ("size", [value]) => Ok(Val::count(value.size()?)),
        ("optional.none", []) => Ok(Val::Optional(None)),
        ("optional.of", [value]) => Ok(Val::optional(Some(value.clone()))),
        ("optional.ofNonZeroValue", [value]) => Ok(Val::optional((!is_zero(value)).then(|| value.clone()))),
        ("hasValue", [Val::Optional(value)]) => Ok(Val::Bool(value.is_some())),
        ("value", [Val::Optional(value)]) => value
            .as_deref()
            .cloned()
            .map_or_else(|| worded_error("an optional is empty", "optional.none() dereference"), Ok),
        ("first", [Val::List(list)]) => Ok(Val::optional(list.items.first().cloned())),
        ("last", [Val::List(list)]) => Ok(Val::optional(list.items.last().cloned())),
        ("indexOf", [Val::List(list), item]) => {
            position(list.items.iter(), item, context).map(|at| at.map_or(Val::Int(-1), Val::count))
        }
        ("lastIndexOf", [Val::List(list), item]) => position(list.items.iter().rev(), item, context)
            .map(|from_end| from_end.map_or(Val::Int(-1), |from_end| Val::count(list.items.len() - 1 - from_end))),
        ("includes", [Val::List(list), item]) => {
            position(list.items.iter(), item, context).map(|at| Val::Bool(at.is_some()))
        }
        ("includes", [single, item]) => equal(single, item, context).map(Val::Bool),
        ("sets.contains", [Val::List(all), Val::List(some)]) => contains_all(all, some, context).map(Val::Bool),
        ("sets.equivalent", [Val::List(left), Val::List(right)]) => {
            every([(left, right), (right, left)], |(all, some)| contains_all(all, some, context)).map(Val::Bool)
        }
        ("sets.intersects", [Val::List(left), Val::List(right)]) => {
            every(&left.items, |item| Ok(position(right.items.iter(), item, context)?.is_none()))
                .map(|is_apart| Val::Bool(!is_apart))
        }
        ("isSorted", [Val::List(list)]) => read(list, context).and_then(is_sorted),
        ("min", [Val::List(list)]) => read(list, context).and_then(|items| extreme(name, items, Ordering::Less)),
        ("max", [Val::List(list)]) => read(list, context).and_then(|items| extreme(name, items, Ordering::Greater)),
        ("sum", [Val::List(list)]) => read(list, context).and_then(|items| sum(items, ty)),
        ("unwrapOpt" | "optional.unwrap", [Val::List(list)]) => {
            read(list, context).and_then(|items| unwrapped(name, items))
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

/// Charges for one look at each item.
fn read<'l, 'a>(list: &'l List<'a>, context: &mut Context) -> Evaluated<&'l [Val<'a>]> {
    context.charge(list.items.iter().map(|item| 1 + item.weight()).sum())?;
    Ok(&list.items)
}

fn order(left: &Val, right: &Val) -> Evaluated<Ordering> {
    compare(left, right).map_or_else(|| error("a list's items have no order"), Ok)
}

fn is_sorted<'a>(items: &[Val]) -> Evaluated<Val<'a>> {
    every(items.windows(2), |pair| Ok(order(&pair[0], &pair[1])?.is_le())).map(Val::Bool)
}

/// The first item that no other is `better` than.
fn extreme<'a>(name: &str, items: &[Val<'a>], better: Ordering) -> Evaluated<Val<'a>> {
    let Some((mut best, others)) = items.split_first() else {
        return error(format!("`{name}` is called on an empty list"));
    };
    for item in others {
        if order(item, best)? == better {
            best = item;
        }
    }
    Ok(best.clone())
}

/// `ty` gives an empty list its zero.
fn sum<'a>(items: &[Val<'a>], ty: &Ty) -> Evaluated<Val<'a>> {
    let mut sum = match (items.first(), ty) {
        (None, Ty::Uint) => Val::Uint(0),
        (None, Ty::Double) => Val::Double(0.0),
        (None, Ty::Duration) => Val::Duration(0),
        (None, _) => Val::Int(0),
        (Some(first @ (Val::Int(_) | Val::Uint(_) | Val::Double(_) | Val::Duration(_))), _) => first.clone(),
        (Some(_), _) => return wrong_types("sum", &items[..1]),
    };
    for item in items.iter().skip(1) {
        sum = arithmetic("+", &sum, item).unwrap_or_else(|| wrong_types("sum", &[sum, item.clone()]))?;
    }
    Ok(sum)
}

/// The values of those optionals that have one.
fn unwrapped<'a>(name: &str, items: &[Val<'a>]) -> Evaluated<Val<'a>> {
    let mut values = Vec::new();
    for item in items {
        let Val::Optional(value) = item else { return wrong_types(name, std::slice::from_ref(item)) };
        values.extend(value.as_deref().cloned());
    }
    Ok(Val::list(values))
}
