//! The operators, with arithmetic and comparison.

use std::cmp::Ordering;

use super::equality::{check_set_items, differs_from_its_json, equal, position};
use super::keyed;
use super::value::{Context, Evaluated, Identity, List, Stop, Val, error, worded_error};
use crate::server::switch::Switch;

pub fn call<'a>(name: &str, args: &[Val<'a>], context: &mut Context<'a>) -> Option<Evaluated<Val<'a>>> {
    Some(match (name, args) {
        ("==", [Val::Quantity(_), Val::Quantity(right)]) if right.is_computed => {
            error("the server cannot take a result of `add` or `sub` on the right of `==`; use `compareTo`")
        }
        ("==", [left, right]) => equal(left, right, context).map(Val::Bool),
        ("!=", [left, right]) => match equal(left, right, context) {
            // As `evalNe` in cel-go's interpreter, for which all that is not equal is unequal.
            Err(Stop::Error(_)) => Ok(Val::Bool(true)),
            outcome => outcome.map(|is_equal| Val::Bool(!is_equal)),
        },
        ("<" | "<=" | ">" | ">=", [Val::Double(nan), _] | [_, Val::Double(nan)]) if nan.is_nan() => {
            if context.kubernetes.has(Switch::CelUnorderedNan) {
                Ok(Val::Bool(false))
            } else {
                error("NaN has no order")
            }
        }
        ("<", [left, right]) => Ok(Val::Bool(compare(left, right)?.is_lt())),
        ("<=", [left, right]) => Ok(Val::Bool(compare(left, right)?.is_le())),
        (">", [left, right]) => Ok(Val::Bool(compare(left, right)?.is_gt())),
        (">=", [left, right]) => Ok(Val::Bool(compare(left, right)?.is_ge())),
        ("!", [Val::Bool(value)]) => Ok(Val::Bool(!value)),
        ("-", [Val::Int(value)]) => in_range(value.checked_neg().map(Val::Int)),
        ("-", [Val::Double(value)]) => Ok(Val::Double(-value)),
        ("-", [Val::Duration(value)]) => in_range(value.checked_neg().map(Val::Duration)),
        ("in", [item, Val::List(list)]) => position(list.items.iter(), item, context).map(|at| Val::Bool(at.is_some())),
        ("in", [key, map @ (Val::Map(..) | Val::Object(..))]) => {
            context.find(map, key).map(|it| Val::Bool(it.is_some()))
        }
        ("+", [Val::List(left), Val::List(right)]) => concatenate(left, right, context),
        ("+" | "-" | "*" | "/" | "%", [left, right]) => arithmetic(name, left, right)?,
        _ => return None,
    })
}

pub fn in_range<T>(value: Option<T>) -> Evaluated<T> {
    value.map_or_else(|| worded_error("a result is out of range", "integer overflow"), Ok)
}

/// Exact arithmetic on whole numbers, whose result must fit `T`.
fn whole<T: TryFrom<i128>>(sign: &str, left: i128, right: i128) -> Evaluated<T> {
    let result = match sign {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" if right == 0 => return worded_error("it divides by zero", "division by zero"),
        _ if right == 0 => return worded_error("it divides by zero", "modulus by zero"),
        "/" => Some(left / right),
        // A remainder overflows where its quotient does.
        _ => T::try_from(left / right).ok().map(|_| left % right),
    };
    in_range(result.and_then(|result| T::try_from(result).ok()))
}

pub fn arithmetic<'a>(sign: &str, left: &Val, right: &Val) -> Option<Evaluated<Val<'a>>> {
    Some(match (sign, left, right) {
        (_, &Val::Int(left), &Val::Int(right)) => whole(sign, left.into(), right.into()).map(Val::Int),
        (_, &Val::Uint(left), &Val::Uint(right)) => whole(sign, left.into(), right.into()).map(Val::Uint),
        ("+", Val::Double(left), Val::Double(right)) => Ok(Val::Double(left + right)),
        ("-", Val::Double(left), Val::Double(right)) => Ok(Val::Double(left - right)),
        ("*", Val::Double(left), Val::Double(right)) => Ok(Val::Double(left * right)),
        ("/", Val::Double(left), Val::Double(right)) => Ok(Val::Double(left / right)),
        ("+", Val::String(left), Val::String(right)) => Ok(Val::string([left.as_str(), right].concat())),
        ("+", Val::Bytes(left), Val::Bytes(right)) => Ok(Val::Bytes([&**left, right].concat().into())),
        ("+" | "-", &Val::Duration(left), &Val::Duration(right)) => {
            whole(sign, left.into(), right.into()).map(Val::Duration)
        }
        ("-", Val::Timestamp(left), Val::Timestamp(right)) => {
            whole(sign, left.nanos(), right.nanos()).map(Val::Duration)
        }
        ("+" | "-", Val::Timestamp(time), &Val::Duration(span)) | ("+", &Val::Duration(span), Val::Timestamp(time)) => {
            whole(sign, time.nanos(), span.into()).and_then(|nanos| in_range(time.moved_to(nanos))).map(Val::Timestamp)
        }
        _ => return None,
    })
}

/// `None` if the two have no order.
pub fn compare(left: &Val, right: &Val) -> Option<Ordering> {
    match (left, right) {
        (Val::Bool(left), Val::Bool(right)) => left.partial_cmp(right),
        (Val::Int(left), Val::Int(right)) | (Val::Duration(left), Val::Duration(right)) => left.partial_cmp(right),
        (Val::Uint(left), Val::Uint(right)) => left.partial_cmp(right),
        (Val::Int(left), Val::Uint(right)) => i128::from(*left).partial_cmp(&i128::from(*right)),
        (Val::Double(left), Val::Double(right)) => left.partial_cmp(right),
        (Val::Double(left), Val::Int(right)) => left.partial_cmp(&(*right as f64)),
        (Val::Double(left), Val::Uint(right)) => left.partial_cmp(&(*right as f64)),
        (Val::Uint(_), Val::Int(_)) | (Val::Int(_) | Val::Uint(_), Val::Double(_)) => {
            compare(right, left).map(Ordering::reverse)
        }
        (Val::String(left), Val::String(right)) => left.partial_cmp(right),
        (Val::Bytes(left), Val::Bytes(right)) => left.partial_cmp(right),
        (Val::Timestamp(left), Val::Timestamp(right)) => left.nanos().partial_cmp(&right.nanos()),
        _ => None,
    }
}

/// A set or a keyed list merges, and stays one.
fn concatenate<'a>(left: &List<'a>, right: &List<'a>, context: &mut Context<'a>) -> Evaluated<Val<'a>> {
    if let Identity::Keys(keys) = left.identity {
        return keyed::join(left, right, keys, context);
    }
    if matches!(left.identity, Identity::Value) {
        check_set_items(left.items.iter().chain(right.items.iter().filter(|item| is_readable(item))), context)?;
    }
    let mut items = left.items.clone();
    let most = items.len() + right.items.len();
    context.charge(most / 4)?;
    for added in &right.items {
        let replaced = match left.identity {
            Identity::Value => {
                let misses_own = !context.kubernetes.has(Switch::CelSetsByValue) && differs_from_its_json(added);
                let first = if misses_own { left.items.len() } else { 0 };
                place_in_set(&items, first, added, context)?
            }
            _ => None,
        };
        match replaced {
            Some(position) => items[position] = added.clone(),
            None => items.push(added.clone()),
        }
    }
    Ok(Val::list_with(items, left.identity))
}

fn is_readable(item: &Val) -> bool {
    item.check_readable().is_ok()
}

/// Where a set has `wanted`, from the place `first` on. An unreadable item is like no other.
fn place_in_set<'a>(
    items: &[Val<'a>],
    first: usize,
    wanted: &Val<'a>,
    context: &mut Context<'a>,
) -> Evaluated<Option<usize>> {
    for (place, item) in items.iter().enumerate().skip(first) {
        if is_readable(item) && is_readable(wanted) && equal(item, wanted, context)? {
            return Ok(Some(place));
        }
    }
    Ok(None)
}
