//! Turns an expression into the cases of its value.

use std::rc::Rc;

use super::Proof;
use super::key::{ClaimKey, TermKey};
use super::place::Side;
use super::term::{Case, Constant, Make, Term, Truth, Value, always};
use crate::changes::prover::logic::Claim;
use crate::changes::prover::sort::Sort;
use crate::server::cel::ast::{Access, Connective, Expr, Item, Kind, Literal, Unwrap};
use crate::server::cel::{Ty, unescape};
use crate::text::data::Text;

/// What lies deeper in an expression is not followed, which keeps the recursion off the end of the stack.
const DEEPEST: usize = 48;

/// What the names in an expression stand for, and which CRD it runs under.
#[derive(Clone)]
pub struct Scope {
    pub side: Side,
    variables: Vec<(Text, Value)>,
}

impl Scope {
    pub fn new(side: Side) -> Scope {
        Scope { side, variables: Vec::new() }
    }

    pub fn with(&self, name: &str, value: Value) -> Scope {
        let mut scope = self.clone();
        scope.variables.push((name.into(), value));
        scope
    }
}

impl<'a> Proof<'a> {
    pub(super) fn condition(&mut self, expr: &'a Expr, scope: &Scope) -> Truth {
        let value = self.value(expr, scope);
        self.truth(&value)
    }

    pub(super) fn value(&mut self, expr: &'a Expr, scope: &Scope) -> Value {
        if self.depth > DEEPEST || self.is_spent() {
            return self.unknown(Sort::of_type(&expr.ty));
        }
        self.depth += 1;
        self.translated += 1;
        let value = match &expr.kind {
            Kind::Literal(literal) => always(self.literal(literal)),
            Kind::TypeName(name) => always(self.constant(Sort::Other, Constant::Type(name))),
            Kind::Variable(name) => {
                let variable = scope.variables.iter().rfind(|(known, _)| known == name);
                variable.map(|(_, value)| value.clone()).unwrap_or_default()
            }
            Kind::Field { of, name, access } => self.field(of, name, *access, &expr.ty, scope),
            Kind::Call(call) => self.call(expr, call, scope),
            Kind::Logic { connective, terms } => self.connect(*connective, terms, scope),
            Kind::List(items) if items.iter().all(|item| !item.is_optional) => self.list(items, scope),
            Kind::List(_) | Kind::Map(_) => self.opaque_literal(expr, scope),
            Kind::Loop(each) => self.each(each, &expr.ty, scope),
            Kind::Unwrap(unwrap) => self.unwrap(unwrap, scope),
        };
        self.depth -= 1;
        value
    }

    fn literal(&mut self, literal: &Literal) -> Term {
        match literal {
            Literal::Null => self.constant(Sort::Other, Constant::Null),
            Literal::Bool(truth) => self.constant(Sort::Bool, Constant::Bool(*truth)),
            Literal::Int(number) => self.whole(Sort::Int, (*number).into()),
            Literal::Uint(number) => self.whole(Sort::Uint, (*number).into()),
            // Next to a larger double, an integer is rounded before the two are compared.
            Literal::Double(number) if number + 1.0 != *number && number - 1.0 != *number => {
                self.constant(Sort::Double, Constant::Number(*number))
            }
            Literal::Double(number) => self.named(TermKey::LargeDouble(number.to_bits()), Sort::Double, Make::Unknown),
            Literal::String(text) => self.string(text),
            Literal::Bytes(bytes) => self.named(TermKey::Bytes(bytes.to_vec()), Sort::Bytes, Make::Unknown),
        }
    }

    fn connect(&mut self, connective: Connective, terms: &'a [Expr], scope: &Scope) -> Value {
        // `a || b` is `!(!a && !b)`, errors included.
        let oriented = |truth: Truth| if connective == Connective::Or { truth.negated() } else { truth };
        let parts: Vec<Truth> = terms.iter().map(|term| oriented(self.condition(term, scope))).collect();
        let holds = self.logic.all(parts.iter().map(|part| part.holds));
        let fails = self.logic.any(parts.iter().map(|part| part.fails));
        self.boolean(oriented(Truth { holds, fails }))
    }

    fn list(&mut self, items: &'a [Item], scope: &Scope) -> Value {
        let values: Rc<[Value]> = items.iter().map(|item| self.value(&item.value, scope)).collect();
        let defined: Vec<Claim> = values.iter().map(|value| self.is_defined(value)).collect();
        // The server may do anything with the items, so they must mean the same on both sides for the lists to.
        let used: Vec<Value> = values.iter().map(|value| self.as_computed(value, scope.side)).collect();
        let term = self.named(TermKey::List(used.clone()), Sort::List, Make::Items(used.into()));
        vec![Case { when: self.logic.all(defined), term }]
    }

    /// A map, or a list with optional items, which is only known to equal one that is written alike.
    fn opaque_literal(&mut self, expr: &'a Expr, scope: &Scope) -> Value {
        let marks: Vec<bool> = match &expr.kind {
            Kind::List(items) => items.iter().map(|item| item.is_optional).collect(),
            Kind::Map(entries) => entries.iter().map(|(_, item)| item.is_optional).collect(),
            _ => Vec::new(),
        };
        let mut parts = Vec::new();
        for child in expr.children() {
            let value = self.value(child, scope);
            parts.push(self.as_computed(&value, scope.side));
        }
        let sort = Sort::of_type(&expr.ty);
        self.opaque(TermKey::Literal(sort, marks, parts), sort)
    }

    /// The result of something that the proof knows only by its key. It may be an error.
    pub(super) fn opaque(&mut self, key: TermKey, sort: Sort) -> Value {
        let term = self.named(key, sort, Make::Unknown);
        let is_defined = self.named_claim(ClaimKey::IsDefined(term));
        let cases = self.split(term);
        self.only_if(is_defined, &cases)
    }

    fn field(&mut self, of: &'a Expr, name: &str, access: Access, ty: &Ty, scope: &Scope) -> Value {
        let holder = self.value(of, scope);
        self.each_case(&holder, |proof, holder| {
            let object = match proof.about(holder).make {
                Make::Optional(Some(content)) => content,
                _ => holder,
            };
            // A field's name is escaped, and a map's key is not.
            let key = match (proof.sort(object), unescape(name)) {
                (Sort::Object, Some(property)) => proof.string(&property),
                _ => proof.string(name),
            };
            proof.access(holder, key, access, ty, scope.side)
        })
    }

    /// `a.b`, `a.?b`, `has(a.b)`, `a[b]` or `a[?b]`, whose result has the type `ty`.
    pub(super) fn access(&mut self, holder: Term, key: Term, access: Access, ty: &Ty, side: Side) -> Value {
        match (&self.about(holder).make, access) {
            (Make::Optional(None), Access::Test) => return self.boolean(Truth::of(Claim::FALSE)),
            (Make::Optional(None), _) => return always(holder),
            (&Make::Optional(Some(content)), Access::Test) => return self.access(content, key, access, ty, side),
            (&Make::Optional(Some(content)), _) => return self.access(content, key, Access::Optional, ty, side),
            _ => {}
        }
        let can_select = match self.sort(holder) {
            Sort::Object => self.as_text(key).is_some(),
            Sort::Map => self.sort(key) == Sort::String,
            Sort::List => self.sort(key) == Sort::Int,
            _ => false,
        };
        if !can_select {
            return self.opaque(TermKey::Access(holder, access, key), Sort::of_type(ty));
        }
        let fallback = match (ty, access) {
            (Ty::Optional(content), Access::Optional) => Sort::of_type(content),
            (_, Access::Plain) => Sort::of_type(ty),
            _ => Sort::Other,
        };
        let selected = self.select(holder, key, fallback, side);
        match access {
            Access::Plain => selected.value,
            Access::Optional => self.optional_if(selected.is_present, &selected.value),
            Access::Test => self.boolean(Truth::of(selected.is_present)),
        }
    }

    /// Applies one function to the content of a full optional, and gives `otherwise` for an empty one.
    pub(super) fn unwrapped(
        &mut self,
        optional: &[Case],
        otherwise: &[Case],
        mut full: impl FnMut(&mut Self, Term) -> Value,
    ) -> Value {
        self.each_case(optional, |proof, term| match proof.about(term).make {
            Make::Optional(Some(content)) => full(proof, content),
            Make::Optional(None) => otherwise.to_vec(),
            _ => proof.unknown(Sort::Other),
        })
    }

    fn unwrap(&mut self, unwrap: &'a Unwrap, scope: &Scope) -> Value {
        let optional = self.value(&unwrap.of, scope);
        let empty = always(self.optional(None));
        self.unwrapped(&optional, &empty, |proof, content| {
            let body = proof.value(&unwrap.body, &scope.with(&unwrap.name, always(content)));
            if unwrap.is_flat { body } else { proof.optional_if(Claim::TRUE, &body) }
        })
    }
}
