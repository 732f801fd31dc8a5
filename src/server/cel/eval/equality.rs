//! When two values are equal. For the lists and objects of a document, that depends on their schemas.

use std::cmp::Ordering;

use serde_json::{Map, Value};

use super::keyed;
use super::operators::compare;
use super::value::{Context, Evaluated, Identity, KeyedValue, List, Reason, Stop, Val, error};
use crate::server::cel::view::{Form, SchemaView};
use crate::server::switch::Switch;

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
    left.check_readable().and(right.check_readable())?;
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
        (&Val::Object(values, view), map @ Val::Map(..)) => equal_to_built_map(Fields { values, view }, map, context)?,
        // The server wraps a value without a type in something that no plain value equals.
        (Val::Map(..), &Val::Object(values, view)) if (Fields { values, view }).has_untyped() => false,
        (map @ Val::Map(..), other @ (Val::Map(..) | Val::Object(..))) => {
            every(context.entries(map)?, |KeyedValue { key, value }| match context.find(other, &key)? {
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
        check_set_items(&left.items, context)?;
        if !is_by_value && right.items.iter().any(differs_from_its_json) {
            return Ok(false);
        }
    }
    if let Identity::Keys(keys) = left.identity {
        return keyed::are_equal(left, right, keys, context);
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
pub fn check_set_items<'v, 'a: 'v>(items: impl IntoIterator<Item = &'v Val<'a>>, context: &Context) -> Evaluated<()> {
    let is_by_value = context.kubernetes.has(Switch::CelSetsByValue);
    for item in items {
        let what = match item {
            Val::List(_) | Val::Map(..) | Val::Object(..) => "objects or lists",
            Val::Unreadable { is_compound: true, .. } if !is_by_value => "objects or lists",
            Val::Bytes(_) if !is_by_value => "bytes",
            _ => continue,
        };
        let why = format!("the server cannot compare or join sets of {what}; make the list atomic, or of type map");
        return Err(if is_by_value {
            Stop::Error(Reason {
                ours: why,
                theirs: Some("listSet operations are only supported on lists of scalar values".to_owned()),
            })
        } else {
            Stop::Abort(why)
        });
    }
    Ok(())
}

/// Before 1.37 the server looks for a CEL value among a set's JSON values, so it never finds one of these.
pub fn differs_from_its_json(item: &Val) -> bool {
    match item {
        Val::Timestamp(_) | Val::Duration(_) | Val::Unreadable { .. } => true,
        // Go reads a whole number as an int64 if it fits.
        Val::Double(number) => number.fract() == 0.0 && (i64::MIN as f64..i64::MAX as f64).contains(number),
        _ => false,
    }
}

/// An object or map of the document.
struct Fields<'a> {
    values: &'a Map<String, Value>,
    view: SchemaView<'a>,
}

impl<'a> Fields<'a> {
    fn declared(&self, key: &str) -> Option<SchemaView<'a>> {
        self.view.element().or(self.view.property(key))
    }

    fn has_untyped(&self) -> bool {
        self.values.keys().any(|key| self.declared(key).is_some_and(|view| matches!(view.form(), Form::Untyped)))
    }

    /// An object's field that is null counts as missing. A map's value does not.
    fn find(&self, key: &str) -> Option<&'a Value> {
        self.values.get(key).filter(|value| !value.is_null() || self.view.element().is_some())
    }
}

/// The two are of one size. As `Equal` of `unstructuredMap` in k8s.io/apiserver's pkg/cel/common.
fn equal_fields<'a>(left: Fields<'a>, right: Fields<'a>, context: &mut Context<'a>) -> Evaluated<bool> {
    every(left.values, |(key, value)| {
        let Some(view) = left.declared(key) else {
            // An unknown field that only the left side has is overlooked.
            return right.values.get(key).map_or(Ok(true), |facing| equal_json(value, facing, context));
        };
        let Some(facing) = right.find(key) else {
            return Ok(left.find(key).is_none() && context.kubernetes.has(Switch::CelEqualNullFields));
        };
        match right.declared(key) {
            Some(facing_view) if view.is_typed() && facing_view.is_typed() && !value.is_null() && !facing.is_null() => {
                equal(&context.read(value, view)?, &context.read(facing, facing_view)?, context)
            }
            _ => equal_json(value, facing, context),
        }
    })
}

fn equal_json(left: &Value, right: &Value, context: &mut Context) -> Evaluated<bool> {
    context.charge(1 + left.to_string().len() / 10).map(|()| left == right)
}

/// The same for a map that is not the document's, and so cannot say what it has for an unknown field.
fn equal_to_built_map<'a>(left: Fields<'a>, right: &Val<'a>, context: &mut Context<'a>) -> Evaluated<bool> {
    every(left.values, |(key, value)| {
        let Some(view) = left.declared(key) else {
            return error(format!("the field `{key}` is not in the schema, and so cannot be compared"));
        };
        let facing = context.find(right, &Val::string(key))?;
        if left.find(key).is_none() && context.kubernetes.has(Switch::CelEqualNullFields) {
            return Ok(facing.is_none());
        }
        facing.map_or(Ok(false), |facing| equal(&context.read(value, view)?, &facing, context))
    })
}
