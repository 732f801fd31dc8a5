//! Pairs the entries or items that a collection has with the ones that it should have.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::text::data::Data;
use crate::text::yaml::node::{Entry, Kind, Node};
use crate::text::yaml::order;
use crate::text::yaml::style::Style;

/// Steps come in the order of the text. A number is a position in the collection as it is.
pub enum Step<'a> {
    Keep(usize, Data<'a>),
    Drop(usize),
    /// A new part. In a map it has a key.
    Add(Option<&'a str>, Data<'a>),
}

/// The steps that turn `node` into `wanted`. `None` unless both are maps or both lists, and neither is empty.
pub fn steps<'a>(node: &Node, wanted: &Data<'a>, style: Style) -> Option<Vec<Step<'a>>> {
    match (&node.kind, wanted.clone().open()) {
        (Kind::Map(old), Data::Map(mut new)) if !old.is_empty() && !new.is_empty() => {
            if style.is_go_yaml_v2 {
                order::sort(&mut new);
            }
            Some(entries(old, new))
        }
        (Kind::List(old), Data::List(new)) if !old.is_empty() && !new.is_empty() => {
            Some(items(&old.iter().map(|item| Data::Lazy(item)).collect::<Vec<_>>(), new))
        }
        _ => None,
    }
}

/// Keys that stay keep their order; a new one follows the key that `new` has before it.
fn entries<'a>(old: &[Entry], new: Vec<(&'a str, Data<'a>)>) -> Vec<Step<'a>> {
    let present: FxHashSet<&str> = old.iter().map(|entry| entry.key.as_str()).collect();
    let mut steps = Vec::with_capacity(old.len());
    let mut kept: FxHashMap<&str, Data> = FxHashMap::default();
    let mut added_after: FxHashMap<&str, Vec<Step>> = FxHashMap::default();
    let mut last_kept = None;
    for (key, value) in new {
        if present.contains(key) {
            kept.insert(key, value);
            last_kept = Some(key);
        } else if let Some(last_kept) = last_kept {
            added_after.entry(last_kept).or_default().push(Step::Add(Some(key), value));
        } else {
            steps.push(Step::Add(Some(key), value));
        }
    }
    for (at, entry) in old.iter().enumerate() {
        match kept.remove(entry.key.as_str()) {
            Some(value) => steps.push(Step::Keep(at, value)),
            None => steps.push(Step::Drop(at)),
        }
        steps.extend(added_after.remove(entry.key.as_str()).unwrap_or_default());
    }
    steps
}

/// How far to look for an item's counterpart, which keeps long lists linear.
const LOOKAHEAD: usize = 64;

/// An item without a counterpart is dropped while the list has too many, and otherwise becomes the next new one.
pub fn items<'a>(old: &[Data], new: Vec<Data<'a>>) -> Vec<Step<'a>> {
    let mut new = new.into_iter();
    let mut steps = Vec::with_capacity(old.len());
    for (at, item) in old.iter().enumerate() {
        let left = old.len() - at;
        let wanted = new.len();
        let reach = wanted.saturating_sub(left).min(LOOKAHEAD);
        match new.as_slice().iter().take(reach + 1).position(|candidate| corresponds(item, candidate)) {
            Some(skipped) => steps.extend(new.by_ref().take(skipped).map(|added| Step::Add(None, added))),
            None if left > wanted => {
                steps.push(Step::Drop(at));
                continue;
            }
            None => {}
        }
        if let Some(value) = new.next() {
            steps.push(Step::Keep(at, value));
        }
    }
    steps.extend(new.map(|added| Step::Add(None, added)));
    steps
}

/// Versions and columns go by their names.
fn corresponds(old: &Data, new: &Data) -> bool {
    fn name<'a>(data: &Data<'a>) -> Option<Data<'a>> {
        let Data::Map(entries) = data.clone().open() else { return None };
        entries.into_iter().find(|(key, _)| *key == "name").map(|(_, name)| name)
    }
    match (name(old), name(new)) {
        (Some(old), Some(new)) => old == new,
        _ => old == new,
    }
}
