//! Runs a checked expression on JSON data.

mod collections;
mod convert;
mod formats;
mod net;
mod operators;
mod quantity;
mod semver;
mod strings;
mod time;
mod value;

use std::collections::BTreeMap;

use serde_json::Value;

use super::ast::{Access, Call, Expr, Item, Kind, Literal, Loop, Unwrap, Yield};
use super::shape::Shape;
use super::types::Ty;
use crate::text::data::Text;
use crate::text::limits::{CEL_DEPTH, CEL_WORK};
pub use convert::is_conversion;
use value::{Context, Key, Outcome, error, wrong_types};
pub use value::{Stop, Val};

pub struct Machine<'a> {
    context: Context<'a>,
    allowed: usize,
    scope: Vec<(Text, Val<'a>)>,
}

/// The value of an expression without variables.
pub fn constant(expr: &Expr) -> Outcome<Val<'static>> {
    Machine::new(CEL_WORK.max).run(expr)
}

fn literal<'a>(literal: &Literal) -> Val<'a> {
    match literal {
        Literal::Null => Val::Null,
        Literal::Bool(value) => Val::Bool(*value),
        Literal::Int(value) => Val::Int(*value),
        Literal::Uint(value) => Val::Uint(*value),
        Literal::Double(value) => Val::Double(*value),
        Literal::String(value) => Val::String(value.clone()),
        Literal::Bytes(value) => Val::Bytes(value.as_slice().into()),
    }
}

/// `&&`, `||`, `all` and `exists` forgive an error if another term decides.
struct Vote {
    decisive: bool,
    held: Option<Stop>,
}

impl Vote {
    fn is_decided_by(&mut self, term: Outcome<bool>) -> bool {
        match term {
            Ok(value) => return value == self.decisive,
            Err(undecided @ Stop::Undecided(_)) => self.held = Some(undecided),
            Err(error) => _ = self.held.get_or_insert(error),
        }
        false
    }

    fn end<'a>(self, is_decided: bool) -> Outcome<Val<'a>> {
        match self.held {
            Some(stop) if !is_decided => Err(stop),
            _ => Ok(Val::Bool(is_decided == self.decisive)),
        }
    }
}

impl<'a> Machine<'a> {
    pub fn new(allowed: usize) -> Machine<'a> {
        Machine { context: Context::new(allowed), allowed, scope: Vec::new() }
    }

    pub fn work_done(&self) -> usize {
        self.allowed - self.context.work_left()
    }

    /// If there is an old value, it is the same as the new one.
    pub fn bind_self(&mut self, value: &'a Value, shape: Shape<'a>, has_old: bool, is_optional: bool) -> Outcome<()> {
        let own = self.context.read(value, shape)?;
        let old = has_old.then(|| own.clone());
        let old = if is_optional { Some(Val::optional(old)) } else { old };
        self.scope.push((Text::new_static("self"), own));
        self.scope.extend(old.map(|old| (Text::new_static("oldSelf"), old)));
        Ok(())
    }

    pub fn run(&mut self, expr: &Expr) -> Outcome<Val<'a>> {
        self.context.charge(1)?;
        let value = match &expr.kind {
            Kind::Literal(value) => Ok(literal(value)),
            Kind::TypeName(name) => Ok(Val::Type(name)),
            Kind::Variable(name) => self.variable(name),
            Kind::Field { of, name, access } => self.field(of, name, *access),
            Kind::Call(call) => self.call(call, &expr.ty),
            Kind::Logic { decisive, terms } => self.logic(*decisive, terms),
            Kind::List(items) => self.list(items),
            Kind::Map(entries) => self.map(entries),
            Kind::Loop(each) => self.each(each),
            Kind::Unwrap(unwrap) => self.unwrap(unwrap),
        }?;
        if value.depth() > CEL_DEPTH.max { Err(Stop::Undecided("builds too deep a value")) } else { Ok(value) }
    }

    fn variable(&self, name: &str) -> Outcome<Val<'a>> {
        let found = self.scope.iter().rfind(|(known, _)| known == name);
        found.map_or_else(|| error(format!("`{name}` has no value")), |(_, value)| Ok(value.clone()))
    }

    fn condition(&mut self, expr: &Expr) -> Outcome<bool> {
        match self.run(expr)? {
            Val::Bool(value) => Ok(value),
            other => error(format!("a condition has the type {}", other.type_name())),
        }
    }

    fn logic(&mut self, decisive: bool, terms: &[Expr]) -> Outcome<Val<'a>> {
        let mut vote = Vote { decisive, held: None };
        let is_decided = terms.iter().any(|term| vote.is_decided_by(self.condition(term)));
        vote.end(is_decided)
    }

    fn field(&mut self, of: &Expr, name: &Text, access: Access) -> Outcome<Val<'a>> {
        let holder = self.run(of)?;
        let found = self.context.select(&holder, &Val::String(name.clone()), access != Access::Plain)?;
        Ok(if access == Access::Test { Val::Bool(matches!(found, Val::Optional(Some(_)))) } else { found })
    }

    fn call(&mut self, call: &Call, ty: &Ty) -> Outcome<Val<'a>> {
        match (call.name.as_str(), &call.args[..]) {
            ("?:", [condition, yes, no]) => {
                self.condition(condition).and_then(|it| self.branch(if it { yes } else { no }))
            }
            (name @ ("or" | "orValue"), [first, otherwise]) => match self.run(first)? {
                Val::Optional(None) => self.run(otherwise),
                Val::Optional(Some(value)) if name == "orValue" => Ok(Val::clone(&value)),
                other => Ok(other),
            },
            (name, exprs) => {
                let mut args = Vec::with_capacity(exprs.len());
                for expr in exprs {
                    args.push(self.run(expr)?);
                }
                self.apply(name, &args, ty)
            }
        }
    }

    /// On the server, `has(a.?b.c)` as a branch of `?:` gives an optional in place of a bool.
    fn branch(&mut self, expr: &Expr) -> Outcome<Val<'a>> {
        match &expr.kind {
            Kind::Field { of, name, access: Access::Test } if matches!(of.ty, Ty::Optional(_)) => {
                self.field(of, name, Access::Optional)
            }
            _ => self.run(expr),
        }
    }

    /// Each library answers `None` to a call that is not its own.
    fn apply(&mut self, name: &str, args: &[Val<'a>], ty: &Ty) -> Outcome<Val<'a>> {
        let context = &mut self.context;
        context.charge(args.iter().map(Val::weight).sum())?;
        let outcome = operators::call(name, args, context)
            .or_else(|| collections::call(name, args, ty, context))
            .or_else(|| convert::call(name, args))
            .or_else(|| strings::call(name, args, context))
            .or_else(|| time::call(name, args))
            .or_else(|| net::call(name, args))
            .or_else(|| quantity::call(name, args))
            .or_else(|| semver::call(name, args))
            .or_else(|| formats::call(name, args));
        outcome.unwrap_or_else(|| wrong_types(name, args))
    }

    fn item(&mut self, item: &Item) -> Outcome<Option<Val<'a>>> {
        match self.run(&item.value)? {
            value if !item.is_optional => Ok(Some(value)),
            Val::Optional(value) => Ok(value.as_deref().cloned()),
            other => wrong_types("?", &[other]),
        }
    }

    fn list(&mut self, items: &[Item]) -> Outcome<Val<'a>> {
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.extend(self.item(item)?);
        }
        Ok(Val::list(values))
    }

    fn map(&mut self, entries: &[(Expr, Item)]) -> Outcome<Val<'a>> {
        let mut map = BTreeMap::new();
        for (key, item) in entries {
            let key = self.run(key)?;
            match self.item(item)? {
                Some(value) => map.insert(Key::of(&key)?, (key, value)),
                None => map.remove(&Key::of(&key)?),
            };
        }
        Ok(Val::map(map))
    }

    /// The value of a loop's body for one entry, unless its filter leaves the entry out.
    fn round(&mut self, each: &Loop, first: Val<'a>, second: Val<'a>) -> Outcome<Option<Val<'a>>> {
        let outer = self.scope.len();
        self.scope.push((each.first.clone(), first));
        self.scope.extend(each.second.clone().map(|name| (name, second)));
        let is_wanted = each.filter.as_ref().map_or(Ok(true), |filter| self.condition(filter));
        let value = is_wanted.and_then(|is_wanted| is_wanted.then(|| self.run(&each.body)).transpose());
        self.scope.truncate(outer);
        value
    }

    fn test(&mut self, each: &Loop, (first, second): (Val<'a>, Val<'a>)) -> Outcome<bool> {
        match self.round(each, first, second)? {
            Some(Val::Bool(value)) => Ok(value),
            _ => error("a loop's condition is not a bool"),
        }
    }

    fn each(&mut self, each: &Loop) -> Outcome<Val<'a>> {
        let over = self.run(&each.over)?;
        let mut entries = self.context.entries(&over)?;
        if each.second.is_none() && matches!(over, Val::List(_)) {
            entries.iter_mut().for_each(|(index, item)| std::mem::swap(index, item));
        }
        match each.yields {
            Yield::All | Yield::Any => {
                let mut vote = Vote { decisive: each.yields == Yield::Any, held: None };
                let is_decided = entries.into_iter().any(|entry| vote.is_decided_by(self.test(each, entry)));
                vote.end(is_decided)
            }
            Yield::ExactlyOne => {
                let hits = entries.into_iter().map(|entry| self.test(each, entry).map(usize::from));
                Ok(Val::Bool(hits.sum::<Outcome<usize>>()? == 1))
            }
            Yield::List => {
                let values =
                    entries.into_iter().filter_map(|(first, second)| self.round(each, first, second).transpose());
                values.collect::<Outcome<_>>().map(Val::list)
            }
            Yield::MapValues | Yield::MapEntries => self.gather_map(each, entries),
        }
    }

    fn gather_map(&mut self, each: &Loop, entries: Vec<(Val<'a>, Val<'a>)>) -> Outcome<Val<'a>> {
        let mut map = BTreeMap::new();
        for (first, second) in entries {
            let added = match self.round(each, first.clone(), second)? {
                None => continue,
                Some(value) if each.yields == Yield::MapValues => vec![(first, value)],
                Some(other @ Val::List(_)) => return wrong_types("transformMapEntry", &[other]),
                Some(entries) => self.context.entries(&entries)?,
            };
            for (key, value) in added {
                if map.insert(Key::of(&key)?, (key, value)).is_some() {
                    return error("a loop gives the same key twice");
                }
            }
        }
        Ok(Val::map(map))
    }

    fn unwrap(&mut self, unwrap: &Unwrap) -> Outcome<Val<'a>> {
        match self.run(&unwrap.of)? {
            Val::Optional(Some(value)) => {
                self.scope.push((unwrap.name.clone(), Val::clone(&value)));
                let result = self.run(&unwrap.body);
                self.scope.pop();
                if unwrap.is_flat { result } else { result.map(|value| Val::optional(Some(value))) }
            }
            none @ Val::Optional(None) => Ok(none),
            other => wrong_types("optMap", &[other]),
        }
    }
}
