//! Runs a checked expression on JSON data.
//!
//! A document becomes a `value` piece by piece, as a rule reaches into it. Its schema decides what each piece is, such as a
//! time or a set, and so how it compares. The `meter` charges each step what the server would, since a run that costs too
//! much refuses the resource. Where we cannot tell the server's result, the run ends undecided and not with a guess.

mod collections;
mod convert;
mod equality;
mod formats;
mod keyed;
mod lists;
mod loops;
mod meter;
mod net;
mod numerals;
mod operators;
mod quantity;
mod semver;
mod strings;
mod time;
mod value;

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::Value;

use super::ast::{Access, Call, Connective, Expr, Item, Kind, Literal, Unwrap};
use super::program::Environment;
use super::types::Ty;
use super::view::SchemaView;
use crate::crd::Kubernetes;
use crate::server::switch::Switch;
use crate::text::data::Text;
use crate::text::limits::{CEL_DEPTH, CEL_RUN_WORK};
pub use convert::is_conversion;
pub use meter::MOST_COST;
use value::{Absence, Context, Key, KeyedValue, error, wrong_types};
pub use value::{Evaluated, Stop, Val};

pub struct Machine<'a> {
    context: Context<'a>,
    allowed: usize,
    scope: Vec<Variable<'a>>,
}

struct Variable<'a> {
    name: Text,
    /// A stored value that does not fit its schema is an error only for a rule that reads it.
    value: Evaluated<Val<'a>>,
    /// What the server charges for working the value out, which it does when the variable is first read.
    unpaid: u64,
}

/// The value of an expression without variables.
pub fn constant(expr: &Expr, kubernetes: Kubernetes) -> Evaluated<Val<'static>> {
    Machine::new(kubernetes, CEL_RUN_WORK.max).run(expr)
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

/// Joins terms as `&&`, `||`, `all` and `exists` do: an error is forgiven if another term decides the whole.
fn vote<'a>(connective: Connective, terms: impl Iterator<Item = Evaluated<bool>>) -> Evaluated<Val<'a>> {
    let mut held = None;
    for term in terms {
        match term {
            Ok(value) if value == connective.decisive() => return Ok(Val::Bool(value)),
            Ok(_) => {}
            Err(abort @ (Stop::Abort(_) | Stop::TooCostly)) => return Err(abort),
            // A term that is undecided may have decided the whole, so it outranks an error.
            Err(undecided @ Stop::Undecided(_)) => held = Some(undecided),
            Err(error) => held = held.or(Some(error)),
        }
    }
    held.map_or(Ok(Val::Bool(!connective.decisive())), Err)
}

impl<'a> Machine<'a> {
    /// `allowed` is the work that it may do.
    pub fn new(kubernetes: Kubernetes, allowed: usize) -> Machine<'a> {
        Machine { context: Context::new(kubernetes, allowed), allowed, scope: Vec::new() }
    }

    pub fn work_done(&self) -> usize {
        self.allowed - self.context.work_left()
    }

    pub fn cost(&self) -> u64 {
        self.context.cost
    }

    fn define(&mut self, name: &str, value: Evaluated<Val<'a>>) {
        self.scope.push(Variable { name: name.into(), value, unpaid: 0 });
    }

    /// Gives `self` and `oldSelf` their values.
    pub fn bind(&mut self, environment: Environment<'a>, value: &'a Value, old: Option<&'a Value>) {
        let own = self.context.read(value, environment.own);
        self.define("self", own);
        let old = if environment.is_old_self_optional {
            Some(old.map(|old| self.optional_content(old, environment.own)).transpose().map(Val::optional))
        } else {
            old.map(|old| self.context.read(old, environment.own))
        };
        if let Some(old) = old {
            self.define("oldSelf", old);
        }
    }

    /// `applyQualifiers` in cel-go's interpreter/attributes.go once unpacked an optional variable down to its JSON.
    fn optional_content(&mut self, value: &'a Value, view: SchemaView<'a>) -> Evaluated<Val<'a>> {
        let keeps_schema = self.context.kubernetes.has(Switch::CelTypedOptionalOldSelf);
        match self.context.read_content(value, view)? {
            Val::List(_) | Val::Object(..) if !keeps_schema => Ok(Val::of_json(&as_stored(value, view))),
            typed => Ok(typed),
        }
    }

    pub fn run(&mut self, expr: &Expr) -> Evaluated<Val<'a>> {
        let value = self.run_in_chain(expr);
        self.context.cost = self.context.cost.saturating_add_signed(meter::of_chain(expr, self.context.kubernetes));
        self.context.spend(0).and(value)
    }

    /// The same for what a chain such as `a.b[c]` is made of, which the server charges as one.
    fn run_in_chain(&mut self, expr: &Expr) -> Evaluated<Val<'a>> {
        self.context.charge(1)?;
        let value = match &expr.kind {
            Kind::Literal(value) => Ok(literal(value)),
            Kind::TypeName(name) => Ok(Val::Type(name)),
            Kind::Variable(name) => self.variable(name),
            Kind::Field { of, name, access } => self.field(of, name, *access),
            Kind::Call(call) => self.call(call, &expr.ty),
            Kind::Logic { connective, terms } => vote(*connective, terms.iter().map(|term| self.condition(term))),
            Kind::List(items) => self.context.spend(meter::of_literal(expr)).and_then(|()| self.list(items)),
            Kind::Map(entries) => self.context.spend(meter::of_literal(expr)).and_then(|()| self.map(entries)),
            Kind::Loop(each) => self.each(each),
            Kind::Unwrap(unwrap) => self.unwrap(unwrap),
        }?;
        value.check_readable()?;
        if value.depth() > CEL_DEPTH.max { Err(Stop::Undecided("builds too deep a value")) } else { Ok(value) }
    }

    fn variable(&mut self, name: &str) -> Evaluated<Val<'a>> {
        let Some(variable) = self.scope.iter_mut().rfind(|known| known.name == name) else {
            return error(format!("`{name}` has no value"));
        };
        self.context.spend(std::mem::take(&mut variable.unpaid))?;
        variable.value.clone()
    }

    fn condition(&mut self, expr: &Expr) -> Evaluated<bool> {
        match self.run(expr)? {
            Val::Bool(value) => Ok(value),
            other => error(format!("a condition has the type {}", other.type_name())),
        }
    }

    fn field(&mut self, of: &Expr, name: &Text, access: Access) -> Evaluated<Val<'a>> {
        let holder = self.run_in_chain(of)?;
        let found = self.step(&holder, &Val::String(name.clone()), access)?;
        Ok(if access == Access::Test { Val::Bool(matches!(found, Val::Optional(Some(_)))) } else { found })
    }

    /// One step of a chain. It is free only if it is optional and finds nothing.
    fn step(&mut self, holder: &Val<'a>, key: &Val<'a>, access: Access) -> Evaluated<Val<'a>> {
        let absence = if access == Access::Plain { Absence::IsError } else { Absence::IsEmpty };
        let found = self.context.select(holder, key, absence);
        let is_free = match (holder, &found) {
            (Val::Optional(None), _) => true,
            (_, Ok(Val::Optional(None))) => access != Access::Test,
            _ => false,
        };
        self.context.spend(u64::from(!is_free)).and(found)
    }

    fn call(&mut self, call: &Call, ty: &Ty) -> Evaluated<Val<'a>> {
        match (call.name.as_str(), &call.args[..]) {
            ("?:", [condition, when_true, when_false]) => {
                let taken = if self.condition(condition)? { when_true } else { when_false };
                self.branch(taken)
            }
            (name @ ("or" | "orValue"), [first, otherwise]) => match self.run(first)? {
                Val::Optional(None) => self.run(otherwise),
                Val::Optional(Some(value)) if name == "orValue" => Ok(Val::clone(&value)),
                other => Ok(other),
            },
            (name, [holder, key]) if meter::is_index(call) => {
                let (holder, key) = (self.run_in_chain(holder)?, self.run_in_chain(key)?);
                self.step(&holder, &key, if name == "[]" { Access::Plain } else { Access::Optional })
            }
            _ if meter::is_search_in_nothing(call) => Ok(Val::Bool(false)),
            (name, exprs) => {
                let mut args = Vec::with_capacity(exprs.len());
                let mut failed = None;
                for (position, expr) in exprs.iter().enumerate() {
                    match self.run(expr) {
                        Ok(value) => args.push(value),
                        Err(error @ Stop::Error(_)) if self.context.kubernetes.has(Switch::CelStopsAtError) => {
                            args.resize(exprs.len(), Val::Null);
                            let is_charged = matches!(name, "==" | "!=" | "!");
                            let cost =
                                if is_charged { meter::of_call(call, &args, None, &mut self.context) } else { 0 };
                            return self.context.spend(cost).and(Err(error));
                        }
                        // An earlier server charges a call whose arguments it has all run. Of two, it always runs both.
                        Err(error @ Stop::Error(_)) if exprs.len() == 2 || position + 1 == exprs.len() => {
                            failed.get_or_insert(error);
                            args.push(Val::Null);
                        }
                        Err(stop) => return Err(stop),
                    }
                }
                let result = failed.map_or_else(|| self.apply(name, &args, ty), Err);
                let cost = meter::of_call(call, &args, result.as_ref().ok(), &mut self.context);
                self.context.spend(cost).and(result)
            }
        }
    }

    /// On the server, `has(a.?b.c)` as a branch of `?:` gives an optional in place of a bool.
    fn branch(&mut self, expr: &Expr) -> Evaluated<Val<'a>> {
        match &expr.kind {
            Kind::Field { of, name, access: Access::Test } if matches!(of.ty, Ty::Optional(_)) => {
                self.field(of, name, Access::Optional)
            }
            _ => self.run_in_chain(expr),
        }
    }

    /// Each library answers `None` to a call that is not its own.
    fn apply(&mut self, name: &str, args: &[Val<'a>], ty: &Ty) -> Evaluated<Val<'a>> {
        let context = &mut self.context;
        context.charge(args.iter().map(Val::weight).sum())?;
        let outcome = operators::call(name, args, context)
            .or_else(|| collections::call(name, args, ty, context))
            .or_else(|| lists::call(name, args, context))
            .or_else(|| convert::call(name, args))
            .or_else(|| strings::call(name, args, context))
            .or_else(|| time::call(name, args))
            .or_else(|| net::call(name, args, context.kubernetes))
            .or_else(|| quantity::call(name, args))
            .or_else(|| semver::call(name, args))
            .or_else(|| formats::call(name, args, context.kubernetes));
        outcome.unwrap_or_else(|| wrong_types(name, args))
    }

    fn item(&mut self, item: &Item) -> Evaluated<Option<Val<'a>>> {
        match self.run(&item.value)? {
            value if !item.is_optional => Ok(Some(value)),
            Val::Optional(value) => Ok(value.as_deref().cloned()),
            other => wrong_types("?", &[other]),
        }
    }

    fn list(&mut self, items: &[Item]) -> Evaluated<Val<'a>> {
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.extend(self.item(item)?);
        }
        Ok(Val::list(values))
    }

    fn map(&mut self, entries: &[(Expr, Item)]) -> Evaluated<Val<'a>> {
        let mut map = BTreeMap::new();
        for (key, item) in entries {
            let key = self.run(key)?;
            match self.item(item)? {
                Some(value) => map.insert(Key::of(&key)?, KeyedValue { key, value }),
                None => map.remove(&Key::of(&key)?),
            };
        }
        Ok(Val::map(map))
    }

    fn unwrap(&mut self, unwrap: &Unwrap) -> Evaluated<Val<'a>> {
        // The server runs `of.hasValue() ? optional.of(body) : optional.none()`, where the variable is `of.value()`.
        let before = self.cost();
        let optional = self.run(&unwrap.of)?;
        self.context.spend(1)?;
        let mut unpaid = self.cost() - before;
        self.context.spend(u64::from(!unwrap.is_flat || matches!(optional, Val::Optional(None))))?;
        match optional {
            Val::Optional(Some(value)) => {
                // An older server works the variable out even if the body never reads it.
                if !self.context.kubernetes.has(Switch::CelOpenUnwrap) {
                    self.context.spend(std::mem::take(&mut unpaid))?;
                }
                self.scope.push(Variable { name: unwrap.name.clone(), value: Ok(Val::clone(&value)), unpaid });
                let result = self.run(&unwrap.body);
                self.scope.pop();
                if unwrap.is_flat { result } else { result.map(|value| Val::optional(Some(value))) }
            }
            none @ Val::Optional(None) => Ok(none),
            other => wrong_types("optMap", &[other]),
        }
    }
}

/// A stored resource has metadata that no schema declares, even if the user's copy lacks it.
fn as_stored<'v>(value: &'v Value, view: SchemaView) -> Cow<'v, Value> {
    let mut stored = Cow::Borrowed(value);
    if matches!(view, SchemaView::Resource(schema) if !schema.embedded_resource)
        && let Some(Value::Object(metadata)) = stored.to_mut().get_mut("metadata")
    {
        metadata.entry("uid").or_insert_with(|| "".into());
    }
    stored
}
