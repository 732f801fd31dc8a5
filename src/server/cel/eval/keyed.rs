//! Comparing and joining lists of type `map`. As `unstructuredMapList` in k8s.io/apiserver's pkg/cel/common.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::equality::equal;
use super::value::{Context, Evaluated, List, Stop, Val};
use crate::server::cel::names;
use crate::server::switch::Switch;
use crate::text::data::Text;

/// Up to this many keys, the server uses their values as the key of a Go map, which an object or a list cannot be.
/// With more keys it uses their printed form, which any value has.
const MOST_HASHED_KEYS: usize = 3;

/// What an item has for each of its list's keys.
type ItemKey<'a> = Vec<Option<&'a Value>>;

/// Where the server looks for an item's keys.
#[derive(Clone, Copy, PartialEq)]
enum Lookup {
    /// In its JSON, but under the names that rules use. So it never finds `namespace`, or a name with a dash.
    Json,
    /// In its CEL value, which has those names.
    Cel,
}

/// The lists are of one length.
pub fn are_equal<'a>(left: &List<'a>, right: &List<'a>, keys: &[Text], context: &mut Context<'a>) -> Evaluated<bool> {
    context.charge(left.items.len())?;
    let places = places_by_key(left, keys, Lookup::Json)?;
    let mut matched = FxHashSet::default();
    for item in &right.items {
        let Some(&place) = key_of(item, keys, Lookup::Json)?.and_then(|key| places.get(&key)) else {
            return Ok(false);
        };
        if !equal(&left.items[place], item, context)? {
            return Ok(false);
        }
        matched.insert(place);
    }
    // Before 1.37 the server does not ask whether each item on the left was matched.
    Ok(matched.len() == places.len() || !context.kubernetes.has(Switch::CelSetsByValue))
}

/// An item on the right takes the place of the one on the left with its key.
pub fn join<'a>(left: &List<'a>, right: &List<'a>, keys: &[Text], context: &mut Context<'a>) -> Evaluated<Val<'a>> {
    context.charge(left.items.len() + right.items.len())?;
    let lookup = if context.kubernetes.has(Switch::CelSetsByValue) { Lookup::Cel } else { Lookup::Json };
    let places = places_by_key(left, keys, lookup)?;
    let mut items = left.items.clone();
    for added in &right.items {
        match key_of(added, keys, lookup)?.and_then(|key| places.get(&key)) {
            Some(&place) => items[place] = added.clone(),
            None => items.push(added.clone()),
        }
    }
    Ok(Val::list_with(items, left.identity))
}

/// Of two items with one key, only the last can be found.
fn places_by_key<'a>(list: &List<'a>, keys: &[Text], lookup: Lookup) -> Evaluated<FxHashMap<ItemKey<'a>, usize>> {
    let mut places = FxHashMap::default();
    for (place, item) in list.items.iter().enumerate() {
        if let Some(key) = key_of(item, keys, lookup)? {
            places.insert(key, place);
        }
    }
    Ok(places)
}

/// `None` for an item that is no object of the document. It is like no other.
fn key_of<'a>(item: &Val<'a>, keys: &[Text], lookup: Lookup) -> Evaluated<Option<ItemKey<'a>>> {
    let Val::Object(fields, _) = item else { return Ok(None) };
    let mut values = Vec::new();
    for key in keys {
        let value = match lookup {
            Lookup::Json => {
                let value = fields.get(names::escape(key).as_deref().unwrap_or(key));
                if value.is_some_and(is_compound) && keys.len() <= MOST_HASHED_KEYS {
                    let why = "the server cannot compare or join lists";
                    return Err(Stop::Abort(format!("{why} in which the key `{key}` is an object or a list")));
                }
                value
            }
            // A key that CEL cannot read counts as missing.
            Lookup::Cel => fields.get(key.as_str()).filter(|value| !is_compound(value)),
        };
        values.push(value.filter(|value| !value.is_null()));
    }
    Ok(Some(values))
}

fn is_compound(value: &Value) -> bool {
    value.is_object() || value.is_array()
}
