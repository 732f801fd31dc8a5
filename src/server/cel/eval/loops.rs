//! Runs `all`, `map` and the other loops.

use std::collections::BTreeMap;

use super::value::{Entry, Evaluated, Key, Val, error, wrong_types};
use super::{Machine, lists, vote};
use crate::server::cel::ast::{Connective, Loop, Yield};

impl<'a> Machine<'a> {
    pub(super) fn each(&mut self, each: &Loop) -> Evaluated<Val<'a>> {
        let over = self.run(&each.over)?;
        let mut entries = self.context.entries(&over)?;
        // A single variable is a map's key, but a list's item.
        if each.second.is_none() && matches!(over, Val::List(_)) {
            for entry in &mut entries {
                entry.key = entry.value.clone();
            }
        }
        match each.yields {
            Yield::All => vote(Connective::And, entries.iter().map(|entry| self.test(each, entry))),
            Yield::Any => vote(Connective::Or, entries.iter().map(|entry| self.test(each, entry))),
            Yield::ExactlyOne => {
                let mut hits = 0;
                for entry in &entries {
                    if self.test(each, entry)? {
                        hits += 1;
                    }
                }
                Ok(Val::Bool(hits == 1))
            }
            Yield::List => self.gather_list(each, &entries).map(Val::list),
            Yield::MapValues | Yield::MapEntries => self.gather_map(each, &entries),
            Yield::Sorted => {
                let keys = self.gather_list(each, &entries)?;
                let Val::List(list) = over else { return wrong_types("sortBy", &[over]) };
                lists::sorted(&list.items, &keys, &mut self.context)
            }
        }
    }

    /// The value of a loop's body for one entry, unless its filter leaves the entry out.
    fn round(&mut self, each: &Loop, entry: &Entry<'a>) -> Evaluated<Option<Val<'a>>> {
        let outer = self.scope.len();
        self.scope.push((each.first.clone(), Ok(entry.key.clone())));
        if let Some(second) = &each.second {
            self.scope.push((second.clone(), Ok(entry.value.clone())));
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

    fn test(&mut self, each: &Loop, entry: &Entry<'a>) -> Evaluated<bool> {
        match self.round(each, entry)? {
            Some(Val::Bool(value)) => Ok(value),
            _ => error("a loop's condition is not a bool"),
        }
    }

    fn gather_list(&mut self, each: &Loop, entries: &[Entry<'a>]) -> Evaluated<Vec<Val<'a>>> {
        let mut items = Vec::new();
        for entry in entries {
            items.extend(self.round(each, entry)?);
        }
        Ok(items)
    }

    fn gather_map(&mut self, each: &Loop, entries: &[Entry<'a>]) -> Evaluated<Val<'a>> {
        let mut map = BTreeMap::new();
        for entry in entries {
            let added = match self.round(each, entry)? {
                None => continue,
                Some(value) if each.yields == Yield::MapValues => vec![Entry { key: entry.key.clone(), value }],
                Some(other @ Val::List(_)) => return wrong_types("transformMapEntry", &[other]),
                Some(entries) => self.context.entries(&entries)?,
            };
            for entry in added {
                if map.insert(Key::of(&entry.key)?, entry).is_some() {
                    return error("a loop gives the same key twice");
                }
            }
        }
        Ok(Val::map(map))
    }
}
