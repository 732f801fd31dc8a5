//! What a CEL rule gives when one field is absent and all others are there, whatever their values.

use crate::crd::schema::SchemaPath;
use crate::server::cel::ast::{Access, Call, Connective, Expr, Kind, Literal, Loop, Yield};
use crate::server::cel::unescape;
use crate::text::data::Text;

/// The results that an expression may have. One that is no condition may be both true and false.
#[derive(Clone, Copy, PartialEq)]
pub struct Outcomes {
    pub may_be_true: bool,
    pub may_be_false: bool,
    pub may_fail: bool,
}

const TRUE: Outcomes = Outcomes { may_be_true: true, may_be_false: false, may_fail: false };
pub const FALSE: Outcomes = Outcomes { may_be_true: false, may_be_false: true, may_fail: false };
const ANY_VALUE: Outcomes = Outcomes { may_be_true: true, may_be_false: true, may_fail: false };
const FAILS: Outcomes = Outcomes { may_be_true: false, may_be_false: false, may_fail: true };

/// Each variable with the path of its value from the rule's schema, if it is a part of the resource.
#[derive(Clone)]
pub struct Scope(Vec<(Text, Option<SchemaPath>)>);

impl Outcomes {
    fn or(self, other: Outcomes) -> Outcomes {
        Outcomes {
            may_be_true: self.may_be_true || other.may_be_true,
            may_be_false: self.may_be_false || other.may_be_false,
            may_fail: self.may_fail || other.may_fail,
        }
    }

    fn negated(self) -> Outcomes {
        Outcomes { may_be_true: self.may_be_false, may_be_false: self.may_be_true, ..self }
    }

    /// Of `&&`, where a false term outvotes an error.
    fn and(self, other: Outcomes) -> Outcomes {
        let may_not_be_false = |it: Outcomes| it.may_be_true || it.may_fail;
        Outcomes {
            may_be_true: self.may_be_true && other.may_be_true,
            may_be_false: self.may_be_false || other.may_be_false,
            may_fail: (self.may_fail && may_not_be_false(other)) || (other.may_fail && may_not_be_false(self)),
        }
    }
}

impl Scope {
    pub fn of_rule() -> Scope {
        Scope(["self", "oldSelf"].map(|name| (name.into(), Some(SchemaPath::default()))).into())
    }

    /// Of a chain of plain selections, such as `self.a.b`.
    pub fn path_of(&self, expr: &Expr) -> Option<SchemaPath> {
        match &expr.kind {
            Kind::Variable(name) => self.0.iter().rfind(|(known, _)| known == name)?.1.clone(),
            Kind::Field { of, name, access: Access::Plain } => self.path_to(of, name),
            Kind::Call(Call { name, args, .. }) if name == "[]" => match &args[1].kind {
                Kind::Literal(Literal::String(key)) => Some(self.path_of(&args[0])?.join(Some(key))),
                _ => None,
            },
            _ => None,
        }
    }

    fn path_to(&self, holder: &Expr, name: &Text) -> Option<SchemaPath> {
        let property = unescape(name).map_or(name.clone(), Text::from);
        Some(self.path_of(holder)?.join(Some(&property)))
    }

    fn within(&self, each: &Loop) -> Scope {
        let is_list = matches!(each.over.ty, crate::server::cel::Ty::List(_));
        let element = self.path_of(&each.over).map(|path| path.join(None));
        let mut inner = self.clone();
        match &each.second {
            Some(second) => inner.0.extend([(each.first.clone(), None), (second.clone(), element)]),
            None => inner.0.push((each.first.clone(), if is_list { element } else { None })),
        }
        inner
    }

    /// The paths of all the fields that an expression reads.
    pub fn read_paths(&self, expr: &Expr, paths: &mut Vec<SchemaPath>) {
        paths.extend(self.path_of(expr));
        match &expr.kind {
            Kind::Loop(each) => {
                self.read_paths(&each.over, paths);
                for part in each.filter.iter().chain([&each.body]) {
                    self.within(each).read_paths(part, paths);
                }
            }
            Kind::Unwrap(unwrap) => self.read_paths(&unwrap.of, paths),
            _ => {
                for child in expr.children() {
                    self.read_paths(child, paths);
                }
            }
        }
    }

    /// Whether a rule needs something to be in a field, as `size(self.a) > 0` and `has(self.a.b)` do. To refuse a resource
    /// without the field is then its purpose.
    pub fn demands_content(&self, expr: &Expr, field: &SchemaPath) -> bool {
        let is_within = |expr: &Expr| self.path_of(expr).is_some_and(|path| path.0.starts_with(&field.0));
        let is_size =
            |expr: &Expr| matches!(&expr.kind, Kind::Call(call) if call.name == "size" && is_within(&call.args[0]));
        let is_int = |expr: &Expr, wanted: i64| matches!(expr.kind, Kind::Literal(Literal::Int(int)) if int == wanted);
        match &expr.kind {
            Kind::Field { of, access: Access::Test, .. } => is_within(of),
            Kind::Logic { connective: Connective::And, terms } => {
                terms.iter().any(|term| self.demands_content(term, field))
            }
            Kind::Logic { connective: Connective::Or, terms } => {
                terms.iter().all(|term| self.demands_content(term, field))
            }
            Kind::Call(call) => match (call.name.as_str(), &call.args[..]) {
                (">" | "!=", [size, bound]) | ("<" | "!=", [bound, size]) if is_size(size) => is_int(bound, 0),
                (">=", [size, bound]) | ("<=", [bound, size]) if is_size(size) => is_int(bound, 1),
                _ => false,
            },
            _ => false,
        }
    }

    /// A list on the way to `absent` has one item.
    pub fn outcomes(&self, expr: &Expr, absent: &SchemaPath) -> Outcomes {
        if self.path_of(expr).is_some_and(|path| path.0.starts_with(&absent.0)) {
            return FAILS;
        }
        let of = |part: &Expr| self.outcomes(part, absent);
        match &expr.kind {
            Kind::Literal(Literal::Bool(value)) => {
                if *value {
                    TRUE
                } else {
                    FALSE
                }
            }
            Kind::Field { of: holder, name, access: Access::Test } => match self.path_to(holder, name) {
                Some(path) if path == *absent => FALSE,
                Some(_) if of(holder) != FAILS => TRUE,
                _ => after_all([of(holder)]),
            },
            Kind::Logic { connective: Connective::And, terms } => terms.iter().map(of).fold(TRUE, Outcomes::and),
            Kind::Logic { connective: Connective::Or, terms } => {
                terms.iter().map(|term| of(term).negated()).fold(TRUE, Outcomes::and).negated()
            }
            Kind::Call(call) => match (call.name.as_str(), &call.args[..]) {
                ("!", [operand]) => of(operand).negated(),
                ("?:", [condition, then, otherwise]) => match of(condition) {
                    FAILS => FAILS,
                    TRUE => of(then),
                    FALSE => of(otherwise),
                    _ => of(then).or(of(otherwise)),
                },
                // The second is run only if the first is empty.
                ("or" | "orValue", [first, _]) => after_all([of(first)]),
                (_, args) => after_all(args.iter().map(of)),
            },
            Kind::Loop(each) if of(&each.over) == FAILS => FAILS,
            Kind::Loop(each) if self.path_of(&each.over).is_some_and(|list| absent.0.starts_with(&list.0)) => {
                let first = self.within(each).outcomes(each.filter.as_ref().unwrap_or(&each.body), absent);
                match each.yields {
                    Yield::All => first,
                    // Another item may be the one.
                    Yield::Any => ANY_VALUE,
                    _ => after_all([first]),
                }
            }
            Kind::Loop(_) => ANY_VALUE,
            Kind::Unwrap(unwrap) => after_all([of(&unwrap.of)]),
            _ => after_all(expr.children().into_iter().map(of)),
        }
    }
}

/// Of something that needs the values of all these.
fn after_all(parts: impl IntoIterator<Item = Outcomes>) -> Outcomes {
    if parts.into_iter().any(|part| part == FAILS) { FAILS } else { ANY_VALUE }
}
