//! Arithmetic, comparison and equality.

use std::cmp::Ordering;

use serde_json::{Map, Value};

use super::value::{Absence, Context, Entry, Evaluated, Identity, List, Stop, Val, error};
use crate::server::cel::view::SchemaView;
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
            error("NaN has no order")
        }
        ("<", [left, right]) => Ok(Val::Bool(compare(left, right)?.is_lt())),
        ("<=", [left, right]) => Ok(Val::Bool(compare(left, right)?.is_le())),
        (">", [left, right]) => Ok(Val::Bool(compare(left, right)?.is_gt())),
        (">=", [left, right]) => Ok(Val::Bool(compare(left, right)?.is_ge())),
        ("!", [Val::Bool(value)]) => Ok(Val::Bool(!value)),
        ("-", [Val::Int(value)]) => in_range(value.checked_neg().map(Val::Int)),
        ("-", [Val::Double(value)]) => Ok(Val::Double(-value)),
        ("-", [Val::Duration(value)]) => in_range(value.checked_neg().map(Val::Duration)),
        ("[]", [holder, key]) => context.select(holder, key, Absence::IsError),
        ("[?]", [holder, key]) => context.select(holder, key, Absence::IsEmpty),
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
    value.map_or_else(|| error("a result is out of range"), Ok)
}

/// Exact arithmetic on whole numbers, whose result must fit `T`.
fn whole<T: TryFrom<i128>>(sign: &str, left: i128, right: i128) -> Evaluated<T> {
    let result = match sign {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        _ if right == 0 => return error("it divides by zero"),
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

/// Whether `test` holds for every item.
pub fn every<T>(items: impl IntoIterator<Item = T>, mut test: impl FnMut(T) -> Evaluated<bool>) -> Evaluated<bool> {
    for item in items {
        if !test(item)? {
            return Ok(false);
        }
    }
    Ok(true)
}

pub fn position<'v, 'a: 'v>(
    items: impl Iterator<Item = &'v Val<'a>>,
    wanted: &Val<'a>,
    context: &mut Context<'a>,
) -> Evaluated<Option<usize>> {
    for (position, item) in items.enumerate() {
        if equal(item, wanted, context)? {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

pub fn contains_all<'a>(list: &List<'a>, wanted: &List<'a>, context: &mut Context<'a>) -> Evaluated<bool> {
    every(&wanted.items, |item| Ok(position(list.items.iter(), item, context)?.is_some()))
}

pub fn equal<'a>(left: &Val<'a>, right: &Val<'a>, context: &mut Context<'a>) -> Evaluated<bool> {
    context.charge(1 + left.weight().min(right.weight()))?;
    Ok(match (left, right) {
        (Val::Null, Val::Null) | (Val::Optional(None), Val::Optional(None)) => true,
        (Val::Optional(Some(left)), Val::Optional(Some(right))) => equal(left, right, context)?,
        (Val::List(_), Val::List(_)) | (Val::Map(..) | Val::Object(..), Val::Map(..) | Val::Object(..))
            if left.size() != right.size() =>
        {
            false
        }
        (Val::List(left), Val::List(right)) => equal_lists(left, right, context)?,
        (&Val::Object(left, view), &Val::Object(right, facing)) => {
            equal_fields(Fields { values: left, view }, Fields { values: right, view: facing }, context)?
        }
        (map @ Val::Map(..), other @ (Val::Map(..) | Val::Object(..)))
        | (other @ Val::Object(..), map @ Val::Map(..)) => {
            every(context.entries(map)?, |Entry { key, value }| match context.find(other, &key)? {
                Some(facing) => equal(&value, &facing, context),
                None => Ok(false),
            })?
        }
        (Val::Type(left), Val::Type(right)) => left == right,
        (Val::Url(left), Val::Url(right)) | (Val::Format(left), Val::Format(right)) => left == right,
        (Val::Ip(left), Val::Ip(right)) => left == right,
        (Val::Cidr(left, bits), Val::Cidr(right, facing)) => (left, bits) == (right, facing),
        (Val::Quantity(left), Val::Quantity(right)) => !right.is_computed && left.compare(right).is_eq(),
        (Val::Version(left), Val::Version(right)) => left == right,
        _ => compare(left, right).is_some_and(Ordering::is_eq),
    })
}

/// The lists are of one length. Order does not count if the left one is a set or has keys.
fn equal_lists<'a>(left: &List<'a>, right: &List<'a>, context: &mut Context<'a>) -> Evaluated<bool> {
    let is_by_value = context.kubernetes.has(Switch::CelSetsByValue);
    if matches!(left.identity, Identity::Value) {
        check_set_items(left, context)?;
        if !is_by_value && right.items.iter().any(differs_from_its_json) {
            return Ok(false);
        }
    }
    if every(left.items.iter().zip(&right.items), |(left, right)| equal(left, right, context))? {
        return Ok(true);
    }
    if matches!(left.identity, Identity::Built | Identity::Position) {
        return Ok(false);
    }
    Ok(contains_all(left, right, context)? && (!is_by_value || contains_all(right, left, context)?))
}

/// The server makes the items of a set the keys of a Go map, which not every value can be. As `unstructuredSetList` in
/// k8s.io/apiserver's pkg/cel/common.
fn check_set_items(set: &List, context: &Context) -> Evaluated<()> {
    let is_by_value = context.kubernetes.has(Switch::CelSetsByValue);
    for item in &set.items {
        let what = match item {
            Val::List(_) | Val::Map(..) | Val::Object(..) => "objects or lists",
            Val::Bytes(_) if !is_by_value => "bytes",
            _ => continue,
        };
        let why = format!("the server cannot compare or join sets of {what}; make the list atomic, or of type map");
        return Err(if is_by_value { Stop::Error(why) } else { Stop::Abort(why) });
    }
    Ok(())
}

/// Before 1.37 the server looks for a CEL value among a set's JSON values, so it never finds one of these.
fn differs_from_its_json(item: &Val) -> bool {
    match item {
        Val::Timestamp(_) | Val::Duration(_) => true,
        Val::Double(number) => number.fract() == 0.0,
        _ => false,
    }
}

/// An object or map of the document.
struct Fields<'a> {
    values: &'a Map<String, Value>,
    view: SchemaView<'a>,
}

/// What has no type is compared as JSON.
fn equal_fields<'a>(left: Fields<'a>, right: Fields<'a>, context: &mut Context<'a>) -> Evaluated<bool> {
    let typed = |view: SchemaView<'a>, key: &str| view.element().or(view.property(key)).filter(|it| it.is_typed());
    every(left.values, |(key, value)| {
        let Some(facing) = right.values.get(key) else { return Ok(false) };
        match typed(left.view, key).zip(typed(right.view, key)) {
            Some((view, facing_view)) if !value.is_null() && !facing.is_null() => {
                equal(&context.read(value, view)?, &context.read(facing, facing_view)?, context)
            }
            _ => context.charge(1 + value.to_string().len() / 10).map(|()| value == facing),
        }
    })
}

/// A set or a keyed list merges, and stays one.
fn concatenate<'a>(left: &List<'a>, right: &List<'a>, context: &mut Context<'a>) -> Evaluated<Val<'a>> {
    if matches!(left.identity, Identity::Value) {
        check_set_items(left, context)?;
        check_set_items(right, context)?;
    }
    let mut items = left.items.clone();
    let most = items.len() + right.items.len();
    context.charge(most / 4)?;
    for added in &right.items {
        let replaced = match (left.identity, added) {
            (Identity::Value, _) => position(items.iter(), added, context)?,
            (Identity::Keys(keys), Val::Object(added, _)) => {
                context.charge(items.len())?;
                let has_key = |item: &Map<_, _>, key: &str| item.get(key) == added.get(key);
                let is_same =
                    |item: &Val| matches!(item, Val::Object(it, _) if keys.iter().all(|key| has_key(it, key)));
                items[..left.items.len()].iter().position(is_same)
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
