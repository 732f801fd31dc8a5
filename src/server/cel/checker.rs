//! Gives each part of an expression its type, or says why it has none, as cel-go's checker/checker.go does.

use std::rc::Rc;

use super::ast::{Access, Call, Expr, Item, Kind, Literal, Loop, Unwrap, Yield};
use super::program::Environment;
use super::refusal::{Compiled, quoted, refuse, refuse_with, undecided};
use super::types::{Inference, LibraryType, Ty};
use super::view::{Form, SchemaView};
use super::{library, mistakes, names};
use crate::crd::Kubernetes;
use crate::server::switch::Switch;
use crate::text::code;
use crate::text::data::Text;

pub fn check(expr: &mut Expr, source: &str, environment: Environment) -> Compiled<()> {
    let mut checker = Checker {
        source,
        kubernetes: environment.kubernetes,
        inference: Inference::default(),
        objects: Vec::new(),
        scope: Vec::new(),
    };
    let own = checker.type_of(environment.own, None, "");
    let old = if environment.is_old_self_optional { Ty::optional(own.clone()) } else { own.clone() };
    checker.scope.extend([(Text::new_static("self"), own), (Text::new_static("oldSelf"), old)]);
    let checked = checker.check(expr);
    checker.settle(expr);
    if checker.inference.is_exhausted() {
        return undecided("has types that are too large to follow");
    }
    checked.map(drop)
}

struct Checker<'a> {
    source: &'a str,
    kubernetes: Kubernetes,
    inference: Inference,
    /// The objects that the expression has reached; `Ty::Object` indexes this.
    objects: Vec<Object<'a>>,
    scope: Vec<(Text, Ty)>,
}

struct Object<'a> {
    parent: Option<usize>,
    property: Text,
    view: SchemaView<'a>,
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

    /// Refuses a part of CEL that the server does not yet take in a new rule. `what` names it in a sentence.
    fn require(&self, switch: Switch, what: impl FnOnce() -> String) -> Compiled<()> {
        if self.kubernetes.has(switch) { Ok(()) } else { Err(mistakes::too_new(&what(), self.kubernetes, switch)) }
    }

    /// `parent` and `property` lead to the value, and so tell one object type from another.
    fn type_of(&mut self, view: SchemaView<'a>, parent: Option<usize>, property: &str) -> Ty {
        match view.form() {
            Form::Scalar(ty) => ty,
            Form::List(item) => Ty::list(self.type_of(item, parent, property)),
            Form::Map(value) => Ty::map(Ty::String, self.type_of(value, parent, property)),
            Form::Untyped => Ty::Dyn,
            Form::Object => {
                let known = self.objects.iter().position(|it| it.parent == parent && it.property == property);
                if let Some(index) = known {
                    return Ty::Object(index);
                }
                self.objects.push(Object { parent, property: property.into(), view });
                Ty::Object(self.objects.len() - 1)
            }
        }
    }

    fn settle(&mut self, expr: &mut Expr) {
        expr.ty = self.inference.settled(&expr.ty);
        for child in expr.children_mut() {
            self.settle(child);
        }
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
            Kind::Logic { terms, .. } => self.logic(terms),
            Kind::List(items) => self.list(items),
            Kind::Map(entries) => self.map(entries),
            Kind::Loop(each) => self.each(each),
            Kind::Unwrap(unwrap) => self.unwrap(unwrap),
        }?;
        Ok(expr.ty.clone())
    }

    /// Turns a name that stands for a type into a `TypeName`, and says whether it was one.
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
        if matches!(ty, Ty::Library(_)) {
            self.require(Switch::CelAddresses, || format!("`{name}`"))?;
        }
        expr.kind = Kind::TypeName(name);
        expr.ty = Ty::Type(Rc::new(ty));
        Ok(true)
    }

    fn variable(&mut self, name: &str) -> Compiled<Ty> {
        match self.scope.iter().rfind(|(known, _)| known == name) {
            Some((_, ty)) => Ok(ty.clone()),
            None if name == "timestamp" && !self.kubernetes.has(Switch::CelNoTimeVariables) => Ok(Ty::Timestamp),
            None if name == "duration" && !self.kubernetes.has(Switch::CelNoTimeVariables) => Ok(Ty::Duration),
            None => Err(mistakes::unknown_variable(name, &self.scope, self.objects.first().map(|own| own.view))),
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
            &Ty::Object(object) => self.property(of, object, name)?,
            Ty::Dyn | Ty::Open(_) => {
                self.inference.fits(&Ty::Dyn, holder);
                Ty::Dyn
            }
            other => {
                return refuse(
                    code::CEL_UNKNOWN_FIELD,
                    format!("{} has the type {other}, which has no field `{name}`", self.text(of)),
                );
            }
        };
        Ok(match access {
            Access::Test => Ty::Bool,
            _ if is_optional => Ty::optional(ty),
            _ => ty,
        })
    }

    fn property(&mut self, of: &Expr, object: usize, name: &str) -> Compiled<Ty> {
        let view = self.objects[object].view;
        let property = if names::is_word(name) { names::unescape(name) } else { None };
        let field = property.as_ref().and_then(|property| view.field(property));
        let (Some(property), Some(field)) = (property, field) else {
            return Err(mistakes::unknown_field(&self.text(of), view, name));
        };
        if names::is_reserved(name) && !self.kubernetes.has(Switch::CelReservedFields) {
            return Err(mistakes::reserved_field(name, self.kubernetes));
        }
        Ok(self.type_of(field, Some(object), &property))
    }

    fn call(&mut self, call: &mut Call, source: &str) -> Compiled<Ty> {
        let Some(function) = library::function(&call.name) else {
            return Err(mistakes::unknown_function(&call.name));
        };
        if let Some(switch) = function.needs {
            self.require(switch, || format!("`{}`", call.name))?;
        }
        for position in call.visiting_order() {
            self.check(&mut call.args[position])?;
        }
        match self.resolve(call, function.overloads) {
            Some(ty) => Ok(ty),
            None => {
                let types: Vec<Ty> = call.args.iter().map(|arg| self.inference.settled(&arg.ty)).collect();
                Err(mistakes::no_overload(source, call, &types))
            }
        }
    }

    /// With `dyn` among the arguments several overloads may fit. If their results differ, the result is `dyn` too.
    fn resolve(&mut self, call: &mut Call, overloads: &[library::Overload]) -> Option<Ty> {
        let mut result = None;
        for (position, overload) in overloads.iter().enumerate() {
            let has_form = overload.is_method == call.is_method && overload.params.len() == call.args.len();
            if !has_form || !overload.exists_on(self.kubernetes) {
                continue;
            }
            let mut parameters = library::TypeParameters::default();
            let fits = self.inference.attempt(|inference| {
                call.args.iter().zip(overload.params).all(|(arg, param)| {
                    let wanted = param.instance(&mut parameters, inference);
                    inference.compare(&arg.ty, &wanted)
                })
            });
            if fits {
                call.fitting |= 1 << position;
                let ty = overload.result.instance(&mut parameters, &mut self.inference);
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
        refuse(
            code::CEL_TYPE_MISMATCH,
            format!("{} has the type {found}, where {described} is needed", self.text(expr)),
        )
    }

    fn condition(&mut self, expr: &mut Expr) -> Compiled<()> {
        self.check(expr)?;
        self.demand(expr, &Ty::Bool, "a bool")
    }

    fn logic(&mut self, terms: &mut [Expr]) -> Compiled<Ty> {
        for term in terms {
            self.condition(term)?;
        }
        Ok(Ty::Bool)
    }

    fn item(&mut self, item: &mut Item) -> Compiled<Ty> {
        match self.check(&mut item.value)? {
            ty if !item.is_optional => Ok(ty),
            Ty::Optional(inner) => Ok(Ty::clone(&inner)),
            Ty::Dyn => Ok(Ty::Dyn),
            _ => refuse_with(
                code::CEL_TYPE_MISMATCH,
                format!("{} is not an optional", self.text(&item.value)),
                "remove the `?` before it",
            ),
        }
    }

    /// Takes one more item into the type that the items of a literal have in common.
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
        let mut keys = None;
        let mut values = None;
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
                return refuse(
                    code::CEL_TYPE_MISMATCH,
                    format!("{} has the type {other}, where a list or map is needed", self.text(&each.over)),
                );
            }
        })
    }

    fn each(&mut self, each: &mut Loop) -> Compiled<Ty> {
        if each.second.is_some() {
            self.require(Switch::CelTwoVariableLoops, || "a loop with two variables".to_owned())?;
        }
        if each.yields == Yield::Sorted {
            self.require(Switch::CelListExtensions, || "`sortBy`".to_owned())?;
        }
        self.check(&mut each.over)?;
        let (first, second) = self.loop_variables(each)?;
        let outer = self.scope.len();
        self.scope.push((each.first.clone(), first.clone()));
        if let Some(name) = &each.second {
            self.scope.push((name.clone(), second));
        }
        if let Some(filter) = &mut each.filter {
            self.condition(filter)?;
        }
        let body = self.check(&mut each.body)?;
        self.scope.truncate(outer);
        let ty = match each.yields {
            Yield::All | Yield::Any | Yield::ExactlyOne => {
                self.demand(&each.body, &Ty::Bool, "a bool")?;
                Ty::Bool
            }
            Yield::List => Ty::list(body),
            Yield::MapValues => Ty::map(first, body),
            Yield::MapEntries => {
                let merged = Ty::map(self.inference.open(), self.inference.open());
                self.demand(&each.body, &merged, "a map")?;
                merged
            }
            Yield::Sorted => self.sorted(each)?,
        };
        Ok(self.inference.current(&ty))
    }

    /// `sortBy` takes a list, and keys that `sort` would take.
    fn sorted(&mut self, each: &Loop) -> Compiled<Ty> {
        const ORDERED: [Ty; 8] =
            [Ty::Int, Ty::Uint, Ty::Double, Ty::Bool, Ty::Duration, Ty::Timestamp, Ty::String, Ty::Bytes];
        let list = Ty::list(self.inference.open());
        self.demand(&each.over, &list, "a list")?;
        if ORDERED.iter().any(|ordered| self.inference.fits(&each.body.ty, ordered)) {
            return Ok(list);
        }
        let found = self.inference.settled(&each.body.ty);
        refuse(
            code::CEL_TYPE_MISMATCH,
            format!("{} has the type {found}, which has no order to sort by", self.text(&each.body)),
        )
    }

    fn unwrap(&mut self, unwrap: &mut Unwrap) -> Compiled<Ty> {
        self.check(&mut unwrap.of)?;
        // An old server checks the same nodes twice, and refuses any that gets a fresh unknown type each time.
        if has_open_type(&unwrap.of) {
            self.require(Switch::CelOpenUnwrap, || format!("`optMap` or `optFlatMap` on {}", self.text(&unwrap.of)))?;
        }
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

fn has_open_type(expr: &Expr) -> bool {
    // These macros hide an empty list.
    let starts_empty = match &expr.kind {
        Kind::Loop(each) => each.yields == Yield::List,
        kind => matches!(kind, Kind::Unwrap(_)),
    };
    starts_empty || expr.ty.is_open() || expr.children().into_iter().any(has_open_type)
}
