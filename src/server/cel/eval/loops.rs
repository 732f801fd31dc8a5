//! Runs `all`, `map` and the other loops.
//!
//! On the server each is a macro around a hidden variable that holds the result so far. The costs here are those of
//! reading, testing and adding to that variable.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::value::{Evaluated, Key, KeyedValue, Val, error, wrong_types};
use super::{Machine, lists, meter, vote};
use crate::server::cel::ast::{Connective, Loop, Yield};
use crate::server::cel::price::NEW_LIST;

type Entries<'a> = Box<dyn ExactSizeIterator<Item = KeyedValue<'a>> + 'a>;

impl<'a> Machine<'a> {
    pub(super) fn each(&mut self, each: &Loop) -> Evaluated<Val<'a>> {
        let over = self.run(&each.over)?;
        let entries = self.entries(&over, each)?;
        let result = match each.yields {
            Yield::All => self.search(each, entries, Connective::And),
            Yield::Any => self.search(each, entries, Connective::Or),
            Yield::ExactlyOne => self.count(each, entries).map(|hits| Val::Bool(hits == 1)),
            Yield::List => self.gather_list(each, entries).map(Val::list),
            Yield::MapValues | Yield::MapEntries => self.gather_map(each, entries),
            Yield::Sorted => {
                let keys = self.gather_list(each, entries)?;
                let Val::List(list) = over else { return wrong_types("sortBy", &[over]) };
                self.context.spend(2 + meter::of_sorting(&keys))?;
                lists::sorted(&list.items, &keys, &mut self.context)
            }
        };
        self.context.spend(1).and(result)
    }

    /// A list is not copied, since a loop over it may end at once.
    fn entries(&mut self, over: &Val<'a>, each: &Loop) -> Evaluated<Entries<'a>> {
        let Val::List(list) = over else { return Ok(Box::new(self.context.entries(over)?.into_iter())) };
        let (list, has_index) = (Rc::clone(list), each.second.is_some());
        Ok(Box::new((0..list.items.len()).map(move |index| {
            let value = list.items[index].clone();
            // A single variable is a map's key, but a list's item.
            KeyedValue { key: if has_index { Val::count(index) } else { value.clone() }, value }
        })))
    }

    /// `all` and `exists`.
    fn search(&mut self, each: &Loop, mut entries: Entries<'a>, connective: Connective) -> Evaluated<Val<'a>> {
        let going_on = if connective == Connective::And { 2 } else { 3 };
        let terms =
            entries.by_ref().map(|entry| self.context.spend(going_on + 1).and_then(|()| self.test(each, entry)));
        let result = vote(connective, terms);
        // The server sees that the loop is decided only when it comes to the next entry.
        self.context.spend(if entries.len() > 0 { going_on } else { 0 }).and(result)
    }

    fn count(&mut self, each: &Loop, entries: Entries<'a>) -> Evaluated<usize> {
        let mut hits = 0;
        for entry in entries {
            if self.test(each, entry)? {
                hits += 1;
                self.context.spend(2)?;
            }
        }
        self.context.spend(1).map(|()| hits)
    }

    /// The value of a loop's body for one entry, unless its filter leaves the entry out.
    fn round(&mut self, each: &Loop, entry: KeyedValue<'a>) -> Evaluated<Option<Val<'a>>> {
        let outer = self.scope.len();
        self.define(&each.first, Ok(entry.key));
        if let Some(second) = &each.second {
            self.define(second, Ok(entry.value));
        }
        let value = self.filtered_body(each);
        self.scope.truncate(outer);
        value
    }

    fn filtered_body(&mut self, each: &Loop) -> Evaluated<Option<Val<'a>>> {
        match &each.filter {
            Some(filter) if !self.condition(filter)? => Ok(None),
            _ => self.run(&each.body).map(Some),
        }
    }

    fn test(&mut self, each: &Loop, entry: KeyedValue<'a>) -> Evaluated<bool> {
        match self.round(each, entry)? {
            Some(Val::Bool(value)) => Ok(value),
            _ => error("a loop's condition is not a bool"),
        }
    }

    fn gather_list(&mut self, each: &Loop, entries: Entries<'a>) -> Evaluated<Vec<Val<'a>>> {
        let adding = if meter::is_constant(&each.body) { 2 } else { 2 + NEW_LIST };
        let mut items = Vec::new();
        for entry in entries {
            if let Some(item) = self.round(each, entry)? {
                items.push(item);
                self.context.spend(adding)?;
            }
        }
        Ok(items)
    }

    fn gather_map(&mut self, each: &Loop, entries: Entries<'a>) -> Evaluated<Val<'a>> {
        let mut map = BTreeMap::new();
        for entry in entries {
            let key = entry.key.clone();
            let (added, adding) = match self.round(each, entry)? {
                None => continue,
                Some(value) if each.yields == Yield::MapValues => (vec![KeyedValue { key, value }], 3),
                Some(other @ Val::List(_)) => return wrong_types("transformMapEntry", &[other]),
                Some(entries) => (self.context.entries(&entries)?, 2),
            };
            self.context.spend(adding)?;
            for entry in added {
                if map.insert(Key::of(&entry.key)?, entry).is_some() {
                    return error("a loop gives the same key twice");
                }
            }
        }
        Ok(Val::map(map))
    }
}
