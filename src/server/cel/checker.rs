//! Gives each part of an expression its type, or says why it has none.

use std::rc::Rc;

use super::ast::{Access, Call, Expr, Item, Kind, Literal, Loop, Unwrap, Yield};
use super::fault::{Compiled, quoted, refuse, refuse_with, undecided};
use super::shape::{Form, Shape};
use super::types::{Inference, LibraryType, Ty};
use super::{library, mistakes, names};
use crate::text::data::Text;

/// Returns whether the expression reads `oldSelf`.
pub fn check(expr: &mut Expr, source: &str, shape: Shape, is_old_self_optional: bool) -> Compiled<bool> {
    let mut checker = Checker {
        source,
        inference: Inference::default(),
        objects: Vec::new(),
        scope: Vec::new(),
        uses_old_self: false,
    };
    let own = checker.type_of(shape, None, "");
    let old = if is_old_self_optional { Ty::optional(own.clone()) } else { own.clone() };
    checker.scope.extend([(Text::new_static("self"), own), (Text::new_static("oldSelf"), old)]);
    let checked = checker.check(expr);
    checker.settle(expr);
    if checker.inference.is_exhausted() {
        return undecided("has types that are too large to follow");
    }
    checked.map(|_| checker.uses_old_self)
}

struct Checker<'a> {
    source: &'a str,
    inference: Inference,
    /// The objects that the expression has reached; `Ty::Object` indexes this.
    objects: Vec<Object<'a>>,
    scope: Vec<(Text, Ty)>,
    uses_old_self: bool,
}

struct Object<'a> {
    parent: Option<usize>,
    property: Text,
    shape: Shape<'a>,
}

/// The types that have a name, with the name that `type()` gives.
fn named_type(name: &str) -> Option<(&'static str, Ty)> {
    Some(match name {
        "bool" => ("bool", Ty::Bool),
        "int" => ("int", Ty::Int),
        "uint" => ("uint", Ty::Uint),
        "double" => ("double", Ty::Double),
        "string" => ("string", Ty::String),
        "bytes" => ("bytes", Ty::Bytes),
        "null_type" => ("null_type", Ty::Null),
        "list" => ("list", Ty::list(Ty::Dyn)),
        "map" => ("map", Ty::map(Ty::Dyn, Ty::Dyn)),
        "type" => ("type", Ty::Type(Rc::new(Ty::Dyn))),
        "optional_type" => ("optional_type", Ty::optional(Ty::Dyn)),
        "google.protobuf.Duration" => ("google.protobuf.Duration", Ty::Duration),
        "google.protobuf.Timestamp" => ("google.protobuf.Timestamp", Ty::Timestamp),
        "net.IP" => ("net.IP", Ty::Library(LibraryType::Ip)),
        "net.CIDR" => ("net.CIDR", Ty::Library(LibraryType::Cidr)),
        _ => return None,
    })
}

fn literal_type(literal: &Literal) -> Ty {
    match literal {
        Literal::Null => Ty::Null,
        Literal::Bool(_) => Ty::Bool,
        Literal::Int(_) => Ty::Int,
        Literal::Uint(_) => Ty::Uint,
        Literal::Double(_) => Ty::Double,
        Literal::String(_) => Ty::String,
        Literal::Bytes(_) => Ty::Bytes,
    }
}

impl<'a> Checker<'a> {
    fn text(&self, expr: &Expr) -> String {
        quoted(&self.source[expr.range.clone()])
    }

    fn type_of(&mut self, shape: Shape<'a>, parent: Option<usize>, property: &str) -> Ty {
        match shape.form() {
            Form::Scalar(ty) => ty,
            Form::List(item) => Ty::list(self.type_of(item, parent, property)),
            Form::Map(value) => Ty::map(Ty::String, self.type_of(value, parent, property)),
            Form::Untyped => Ty::Dyn,
            Form::Object => {
                let known = self.objects.iter().position(|it| it.parent == parent && it.property == property);
                Ty::Object(known.unwrap_or_else(|| {
                    self.objects.push(Object { parent, property: property.into(), shape });
                    self.objects.len() - 1
                }))
            }
        }
    }

    fn settle(&mut self, expr: &mut Expr) {
        expr.ty = self.inference.settled(&expr.ty);
        expr.each_child_mut(|child| self.settle(child));
    }

    fn check(&mut self, expr: &mut Expr) -> Compiled<Ty> {
        if self.name_a_type(expr)? {
            return Ok(expr.ty.clone());
        }
        let source = &self.source[expr.range.clone()];
        expr.ty = match &mut expr.kind {
            Kind::Literal(literal) => Ok(literal_type(literal)),
            Kind::TypeName(_) => Ok(expr.ty.clone()),
            Kind::Variable(name) => self.variable(name),
            Kind::Field { of, name, access } => self.field(of, name, *access),
            Kind::Call(call) => self.call(call, source),
            Kind::Logic { terms, .. } => terms.iter_mut().try_for_each(|term| self.condition(term)).map(|()| Ty::Bool),
            Kind::List(items) => self.list(items),
            Kind::Map(entries) => self.map(entries),
            Kind::Loop(each) => self.each(each),
            Kind::Unwrap(unwrap) => self.unwrap(unwrap),
        }?;
        Ok(expr.ty.clone())
    }

    /// Turns a name that stands for a type into a `TypeName`.
    fn name_a_type(&self, expr: &mut Expr) -> Compiled<bool> {
        let found = match &expr.kind {
            Kind::Variable(name) if self.scope.iter().all(|(known, _)| known != name) => named_type(name),
            Kind::Field { .. } if matches!(expr.first_name(), Some("google" | "net")) => {
                let name = expr.dotted_name().unwrap_or_default();
                match named_type(&name) {
                    None if names::is_protobuf_type(&name) => return undecided("names a protobuf type"),
                    found => found,
                }
            }
            _ => None,
        };
        let Some((name, ty)) = found else { return Ok(false) };
        expr.kind = Kind::TypeName(name);
        expr.ty = Ty::Type(Rc::new(ty));
        Ok(true)
    }

    fn variable(&mut self, name: &str) -> Compiled<Ty> {
        self.uses_old_self |= name == "oldSelf";
        match self.scope.iter().rfind(|(known, _)| known == name) {
            Some((_, ty)) => Ok(ty.clone()),
            None => Err(mistakes::unknown_variable(name, &self.scope, self.objects.first().map(|own| own.shape))),
        }
    }

    fn field(&mut self, of: &mut Expr, name: &str, access: Access) -> Compiled<Ty> {
        let holder = self.check(of)?;
        let holder = self.inference.current(&holder);
        let (holder, is_optional) = match &holder {
            Ty::Optional(inner) => (&**inner, true),
            plain => (plain, access == Access::Optional),
        };
        let ty = match holder {
            Ty::Map(_, value) => Ty::clone(value),
            &Ty::Object(object) => {
                let shape = self.objects[object].shape;
                match names::unescape(name).and_then(|property| Some((shape.field(&property)?, property))) {
                    Some((field, property)) => self.type_of(field, Some(object), &property),
                    None => return Err(mistakes::unknown_field(&self.text(of), shape, name)),
                }
            }
            Ty::Dyn | Ty::Open(_) => {
                self.inference.fits(&Ty::Dyn, holder);
                Ty::Dyn
            }
            other => return refuse(format!("{} has the type {other}, which has no field `{name}`", self.text(of))),
        };
        Ok(match access {
            Access::Test => Ty::Bool,
            _ if is_optional => Ty::optional(ty),
            _ => ty,
        })
    }

    fn call(&mut self, call: &mut Call, source: &str) -> Compiled<Ty> {
        let overloads = library::overloads(&call.name);
        if overloads.is_empty() {
            return Err(mistakes::unknown_function(&call.name));
        }
        let (receiver, others) = call.args.split_at_mut(usize::from(call.is_method));
        for arg in others.iter_mut().chain(receiver) {
            self.check(arg)?;
        }
        match self.resolve(call, overloads) {
            Some(ty) => Ok(ty),
            None => {
                let types: Vec<Ty> = call.args.iter().map(|arg| self.inference.settled(&arg.ty)).collect();
                Err(mistakes::no_overload(source, call, &types))
            }
        }
    }

    /// With `dyn` among the arguments several overloads may fit. If their results differ, it is `dyn` too.
    fn resolve(&mut self, call: &mut Call, overloads: &[library::Overload]) -> Option<Ty> {
        let mut result = None;
        for (position, overload) in overloads.iter().enumerate() {
            if overload.is_method != call.is_method || overload.params.len() != call.args.len() {
                continue;
            }
            let mut open = [None, None];
            let fits = self.inference.attempt(|inference| {
                call.args.iter().zip(overload.params).all(|(arg, param)| {
                    let wanted = param.instance(&mut open, inference);
                    inference.compare(&arg.ty, &wanted)
                })
            });
            if fits {
                call.fitting |= 1 << position;
                let ty = overload.result.instance(&mut open, &mut self.inference);
                let ty = self.inference.current(&ty);
                result = Some(if result.is_none_or(|earlier| earlier == ty) { ty } else { Ty::Dyn });
            }
        }
        result
    }

    fn demand(&mut self, expr: &Expr, wanted: &Ty, described: &str) -> Compiled<()> {
        if self.inference.fits(&expr.ty, wanted) {
            return Ok(());
        }
        let found = self.inference.settled(&expr.ty);
        refuse(format!("{} has the type {found}, where {described} is needed", self.text(expr)))
    }

    fn condition(&mut self, expr: &mut Expr) -> Compiled<()> {
        self.check(expr)?;
        self.demand(expr, &Ty::Bool, "a bool")
    }

    fn item(&mut self, item: &mut Item) -> Compiled<Ty> {
        match self.check(&mut item.value)? {
            ty if !item.is_optional => Ok(ty),
            Ty::Optional(inner) => Ok(Ty::clone(&inner)),
            Ty::Dyn => Ok(Ty::Dyn),
            _ => refuse_with(format!("{} is not an optional", self.text(&item.value)), "remove the `?` before it"),
        }
    }

    fn widen(&mut self, so_far: &mut Option<Ty>, next: Ty) {
        *so_far = Some(match so_far.take() {
            None => next,
            Some(earlier) if self.inference.fits(&earlier, &next) => earlier.wider(&next).clone(),
            Some(_) => Ty::Dyn,
        });
    }

    fn or_open(&mut self, ty: Option<Ty>) -> Ty {
        ty.unwrap_or_else(|| self.inference.open())
    }

    fn list(&mut self, items: &mut [Item]) -> Compiled<Ty> {
        let mut common = None;
        for item in items {
            let ty = self.item(item)?;
            self.widen(&mut common, ty);
        }
        Ok(Ty::list(self.or_open(common)))
    }

    fn map(&mut self, entries: &mut [(Expr, Item)]) -> Compiled<Ty> {
        let (mut keys, mut values) = (None, None);
        for (key, value) in entries {
            let ty = self.check(key)?;
            self.widen(&mut keys, ty);
            let ty = self.item(value)?;
            self.widen(&mut values, ty);
        }
        Ok(Ty::map(self.or_open(keys), self.or_open(values)))
    }

    /// The types of a loop's variables.
    fn loop_variables(&mut self, each: &Loop) -> Compiled<(Ty, Ty)> {
        Ok(match self.inference.current(&each.over.ty) {
            Ty::List(item) if each.second.is_none() => (Ty::clone(&item), Ty::Dyn),
            Ty::List(item) => (Ty::Int, Ty::clone(&item)),
            Ty::Map(key, value) => (Ty::clone(&key), Ty::clone(&value)),
            unknown @ (Ty::Dyn | Ty::Open(_)) => {
                self.inference.fits(&Ty::Dyn, &unknown);
                (Ty::Dyn, Ty::Dyn)
            }
            other => {
                return refuse(format!(
                    "{} has the type {other}, where a list or map is needed",
                    self.text(&each.over)
                ));
            }
        })
    }

    fn each(&mut self, each: &mut Loop) -> Compiled<Ty> {
        self.check(&mut each.over)?;
        let (first, second) = self.loop_variables(each)?;
        let outer = self.scope.len();
        self.scope.push((each.first.clone(), first.clone()));
        self.scope.extend(each.second.clone().map(|name| (name, second)));
        each.filter.iter_mut().try_for_each(|filter| self.condition(filter))?;
        let body = self.check(&mut each.body)?;
        self.scope.truncate(outer);
        let ty = match each.yields {
            Yield::All | Yield::Any | Yield::ExactlyOne => {
                self.demand(&each.body, &Ty::Bool, "a bool").map(|()| Ty::Bool)?
            }
            Yield::List => Ty::list(body),
            Yield::MapValues => Ty::map(first, body),
            Yield::MapEntries => {
                let merged = Ty::map(self.inference.open(), self.inference.open());
                self.demand(&each.body, &merged, "a map")?;
                merged
            }
        };
        Ok(self.inference.current(&ty))
    }

    fn unwrap(&mut self, unwrap: &mut Unwrap) -> Compiled<Ty> {
        self.check(&mut unwrap.of)?;
        let value = self.inference.open();
        self.demand(&unwrap.of, &Ty::optional(value.clone()), "an optional")?;
        let value = self.inference.current(&value);
        self.scope.push((unwrap.name.clone(), value));
        let body = self.check(&mut unwrap.body)?;
        self.scope.pop();
        if !unwrap.is_flat {
            return Ok(Ty::optional(self.inference.current(&body)));
        }
        let none = Ty::optional(self.inference.open());
        self.demand(&unwrap.body, &none, "an optional")?;
        Ok(self.inference.current(none.wider(&body)))
    }
}
