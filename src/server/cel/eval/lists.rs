//! The functions that build a list from another, as in cel-go's ext/lists.go.

use std::cmp::Ordering;

use super::equality::position;
use super::operators::compare;
use super::value::{Context, Evaluated, Stop, Val, error};
use crate::server::switch::Switch;

/// The longest list that `lists.range` builds on a server that checks its argument.
const LONGEST_RANGE: i64 = 1_000_000;

/// Go's `sort.Slice` keeps the order of equal items only up to this many.
const LONGEST_STABLE_SORT: usize = 12;

pub fn call<'a>(name: &str, args: &[Val<'a>], context: &mut Context<'a>) -> Option<Evaluated<Val<'a>>> {
    Some(match (name, args) {
        ("lists.range", &[Val::Int(end)]) => range(end, context),
        ("slice", [Val::List(list), Val::Int(start), Val::Int(end)]) => slice(&list.items, *start, *end, context),
        ("reverse", [Val::List(list)]) => {
            context.charge(list.items.len()).map(|()| Val::list(list.items.iter().rev().cloned().collect()))
        }
        ("flatten", [Val::List(list)]) => flatten(&list.items, 1, context).map(Val::list),
        ("flatten", [Val::List(list), Val::Int(depth)]) => flatten(&list.items, *depth, context).map(Val::list),
        ("distinct", [Val::List(list)]) => distinct(&list.items, context),
        ("sort", [Val::List(list)]) => sorted(&list.items, &list.items, context),
        _ => return None,
    })
}

fn range<'a>(end: i64, context: &mut Context) -> Evaluated<Val<'a>> {
    if context.kubernetes.has(Switch::CelArgumentRanges) && !(0..=LONGEST_RANGE).contains(&end) {
        return error(format!("`lists.range` takes 0 to {LONGEST_RANGE}"));
    }
    context.charge(usize::try_from(end).unwrap_or(0))?;
    Ok(Val::list((0..end).map(Val::Int).collect()))
}

fn slice<'a>(items: &[Val<'a>], start: i64, end: i64, context: &mut Context) -> Evaluated<Val<'a>> {
    let bounds = usize::try_from(start).ok().zip(usize::try_from(end).ok());
    let Some(part) = bounds.and_then(|(start, end)| items.get(start..end)) else {
        return error("a slice is outside its list");
    };
    context.charge(part.len())?;
    Ok(Val::list(part.to_vec()))
}

fn flatten<'a>(items: &[Val<'a>], depth: i64, context: &mut Context) -> Evaluated<Vec<Val<'a>>> {
    if depth < 0 {
        return error("`flatten` has a negative depth");
    }
    context.charge(items.len())?;
    let mut flat = Vec::new();
    for item in items {
        match item {
            Val::List(inner) if depth > 0 => flat.extend(flatten(&inner.items, depth - 1, context)?),
            _ => flat.push(item.clone()),
        }
    }
    Ok(flat)
}

fn distinct<'a>(items: &[Val<'a>], context: &mut Context<'a>) -> Evaluated<Val<'a>> {
    let mut unique = Vec::new();
    for item in items {
        if position(unique.iter(), item, context)?.is_none() {
            unique.push(item.clone());
        }
    }
    Ok(Val::list(unique))
}

/// The items in the order of their keys, of which there is one for each item.
pub fn sorted<'a>(items: &[Val<'a>], keys: &[Val<'a>], context: &mut Context) -> Evaluated<Val<'a>> {
    context.charge(keys.iter().map(|key| 1 + key.weight()).sum())?;
    for key in keys {
        if matches!(key, Val::Double(double) if double.is_nan()) {
            return Err(Stop::Undecided("sorts by NaN"));
        }
        if key.type_name() != keys[0].type_name() || compare(key, key).is_none() {
            return error("a list's items have no order");
        }
    }
    let mut positions: Vec<usize> = (0..items.len()).collect();
    let order = |left: usize, right: usize| compare(&keys[left], &keys[right]).unwrap_or(Ordering::Equal);
    positions.sort_by(|left, right| order(*left, *right));
    let is_by_other_keys = !std::ptr::eq(items, keys);
    let has_ties = || positions.windows(2).any(|pair| order(pair[0], pair[1]).is_eq());
    if is_by_other_keys && items.len() > LONGEST_STABLE_SORT && has_ties() {
        return Err(Stop::Undecided("sorts a long list in which some keys are equal"));
    }
    Ok(Val::list(positions.into_iter().map(|position| items[position].clone()).collect()))
}
