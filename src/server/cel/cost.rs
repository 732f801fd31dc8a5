//! The server's estimate of what one run of an expression can cost.

use std::ops::Range;

use super::ast::{Access, Call, Expr, Item, Kind, Literal, Loop, Unwrap, Yield};
use super::library::{self, Price};
use super::price::{self, Operands, Size};
use super::trail::{Step, Trail, Trails};
use super::types::Ty;

const NEW_LIST: u64 = 10;
const NEW_MAP: u64 = 30;

/// Only a size that the server does not know leads to a cost this high in one step.
const BOUNDLESS: u64 = 1 << 58;

pub struct Cost {
    pub units: u64,
    /// The innermost part that works on a value of unknown size.
    pub boundless: Option<Range<usize>>,
}

pub fn estimate<'a>(expr: &'a Expr, trails: Trails<'a>) -> Cost {
    let mut estimator = Estimator { trails, scope: Vec::new(), boundless: None };
    Cost { units: estimator.estimate(expr).cost, boundless: estimator.boundless }
}

/// What is known of a value, and what it costs to get.
#[derive(Clone, Copy, Default)]
struct Estimate {
    cost: u64,
    size: Option<Size>,
    /// Followed when the size is first needed, and no sooner: it may have been overwritten by then.
    trail: Option<Trail>,
    /// The size if the trail leads nowhere.
    fallback: Option<Size>,
    entries: Option<Entries>,
}

/// The sizes of what a literal or a loop put in a list or map.
#[derive(Clone, Copy)]
struct Entries {
    is_list: bool,
    key: Size,
    value: Size,
}

impl Entries {
    fn of_list(value: Size) -> Entries {
        Entries { is_list: true, key: Size::exactly(1), value }
    }

    fn either(left: &Estimate, right: &Estimate) -> Option<Entries> {
        let (left, right) = left.entries.zip(right.entries)?;
        Some(Entries { is_list: left.is_list, key: left.key.either(right.key), value: left.value.either(right.value) })
    }
}

fn total(costs: impl IntoIterator<Item = u64>) -> u64 {
    costs.into_iter().fold(0, u64::saturating_add)
}

fn size_by_type(ty: &Ty) -> Option<Size> {
    ty.is_scalar().then_some(Size::exactly(1))
}

struct Estimator<'a> {
    trails: Trails<'a>,
    scope: Vec<(&'a str, Estimate)>,
    boundless: Option<Range<usize>>,
}

impl<'a> Estimator<'a> {
    fn size(&mut self, value: &mut Estimate) -> Option<Size> {
        value.size = value.size.or_else(|| self.trails.size(value.trail?, None));
        value.size.or(value.fallback)
    }

    fn estimate(&mut self, expr: &'a Expr) -> Estimate {
        let mut value = match &expr.kind {
            Kind::Literal(literal) => {
                let length = match literal {
                    Literal::String(text) => text.chars().count(),
                    Literal::Bytes(bytes) => bytes.len(),
                    _ => 1,
                };
                Estimate { size: Some(Size::exactly(length as u64)), ..Estimate::default() }
            }
            Kind::Variable(name) => self.variable(name),
            Kind::TypeName(name) => self.variable(name),
            Kind::Field { of, name, access } => self.field(of, name, *access),
            Kind::Call(call) => self.call(call, &expr.ty),
            Kind::Logic { terms, .. } => {
                Estimate { cost: total(terms.iter().map(|term| self.estimate(term).cost)), ..Estimate::default() }
            }
            Kind::List(items) => self.list(items),
            Kind::Map(entries) => self.map(entries),
            Kind::Loop(each) => self.each(each),
            Kind::Unwrap(unwrap) => self.unwrap(unwrap, &expr.ty),
        };
        value.fallback = size_by_type(&expr.ty).or(value.fallback);
        if value.cost > BOUNDLESS {
            self.boundless.get_or_insert(expr.range.clone());
        }
        value
    }

    fn variable(&mut self, name: &str) -> Estimate {
        match self.scope.iter().rfind(|(known, _)| *known == name) {
            Some((_, local)) => Estimate { cost: 1, ..*local },
            None => Estimate { cost: 1, trail: Some(self.trails.extend(None, Step::Other)), ..Estimate::default() },
        }
    }

    fn field(&mut self, of: &'a Expr, name: &'a str, access: Access) -> Estimate {
        let holder = self.estimate(of);
        let (own, trail) = match access {
            Access::Test => (0, None),
            Access::Optional => (1, None),
            Access::Plain => {
                let is_charged = matches!(of.ty, Ty::Map(..) | Ty::Object(_));
                (u64::from(is_charged), Some(self.trails.extend(holder.trail, Step::Field(name))))
            }
        };
        Estimate { cost: holder.cost.saturating_add(own), trail, ..Estimate::default() }
    }

    fn call(&mut self, call: &'a Call, ty: &Ty) -> Estimate {
        let count = call.args.len();
        let mut args = vec![Estimate::default(); count];
        // No function takes more, and the receiver is looked at last.
        let mut sizes = [None; 4];
        let first = usize::from(call.is_method);
        for position in (first..count).chain(0..first) {
            args[position] = self.estimate(&call.args[position]);
            sizes[position] = self.size(&mut args[position]);
        }
        self.dearest_overload(call, ty, &args, &sizes[..count])
    }

    fn dearest_overload(&mut self, call: &Call, ty: &Ty, args: &[Estimate], sizes: &[Option<Size>]) -> Estimate {
        let mut result = Estimate { fallback: size_by_type(ty), ..Estimate::default() };
        let mut arguments_cost = total(args.iter().map(|arg| arg.cost));
        let mut result_size: Option<Size> = None;
        let overloads = library::overloads(&call.name).iter().enumerate();
        for (_, overload) in overloads.filter(|(position, _)| call.fitting >> position & 1 == 1) {
            let item = match (overload.price, &call.args[..]) {
                (Price::EachItem | Price::Join, [Expr { ty: Ty::List(_), .. }, ..]) => {
                    args[0].trail.and_then(|list| self.trails.size(list, Some(Step::Element)))
                }
                _ => None,
            };
            let operands = Operands { args: &call.args, sizes, item: item.unwrap_or(Size::UNKNOWN) };
            let (cost, size) = price::of(overload.price, &operands);
            result.cost = result.cost.max(cost);
            result_size = result_size.into_iter().chain(size).reduce(Size::either);
            match overload.price {
                Price::Choice => {
                    arguments_cost = args[0].cost.saturating_add(args[1].cost.max(args[2].cost));
                    result.entries = Entries::either(&args[1], &args[2]);
                }
                Price::Concatenation | Price::ListConcatenation => result.entries = Entries::either(&args[0], &args[1]),
                Price::Dyn => result.entries = args[0].entries,
                Price::Index => {
                    result_size = args[0].entries.map(|entries| entries.value);
                    result.trail = Some(self.trails.extend(args[0].trail, Step::Element));
                }
                _ => {}
            }
            result_size = result_size.or_else(|| self.size(&mut result));
        }
        Estimate { cost: result.cost.saturating_add(arguments_cost), size: result_size, ..result }
    }

    /// Adds a part of a literal to its cost and to the range of its parts' sizes.
    fn gather(&mut self, mut part: Estimate, cost: &mut u64, sizes: &mut Option<Size>) {
        let size = self.size(&mut part).unwrap_or(Size::UNKNOWN);
        *cost = cost.saturating_add(part.cost);
        *sizes = Some(sizes.map_or(size, |sizes| sizes.either(size)));
    }

    fn list(&mut self, items: &'a [Item]) -> Estimate {
        let (mut cost, mut sizes) = (NEW_LIST, None);
        for item in items {
            let item = self.estimate(&item.value);
            self.gather(item, &mut cost, &mut sizes);
        }
        let entries = Some(Entries::of_list(sizes.unwrap_or(Size::exactly(0))));
        Estimate { cost, size: Some(Size::exactly(items.len() as u64)), entries, ..Estimate::default() }
    }

    fn map(&mut self, pairs: &'a [(Expr, Item)]) -> Estimate {
        let (mut cost, mut keys, mut values) = (NEW_MAP, None, None);
        for (key, item) in pairs {
            let (key, value) = (self.estimate(key), self.estimate(&item.value));
            self.gather(key, &mut cost, &mut keys);
            self.gather(value, &mut cost, &mut values);
        }
        let [key, value] = [keys, values].map(|sizes| sizes.unwrap_or(Size::exactly(0)));
        let entries = Some(Entries { is_list: false, key, value });
        Estimate { cost, size: Some(Size::exactly(pairs.len() as u64)), entries, ..Estimate::default() }
    }

    fn declare_loop_variables(&mut self, each: &'a Loop, over: &Estimate) {
        let is_list = over.entries.map_or(matches!(each.over.ty, Ty::List(_)), |entries| entries.is_list);
        let key = (if is_list { Step::Other } else { Step::Key }, over.entries.map(|entries| entries.key));
        let value = (Step::Element, over.entries.map(|entries| entries.value));
        let first = (&each.first, if is_list && each.second.is_none() { value } else { key });
        for (name, (step, fallback)) in [first].into_iter().chain(each.second.iter().map(|name| (name, value))) {
            let trail = Some(self.trails.extend(over.trail, step));
            self.scope.push((name, Estimate { trail, fallback, ..Estimate::default() }));
        }
    }

    fn each(&mut self, each: &'a Loop) -> Estimate {
        let mut over = self.estimate(&each.over);
        let outer = self.scope.len();
        self.declare_loop_variables(each, &over);
        let filter = each.filter.as_ref().map_or(0, |filter| self.estimate(filter).cost);
        let mut body = self.estimate(&each.body);
        let entries = (each.yields == Yield::List)
            .then(|| Entries::of_list(Size::up_to(self.size(&mut body).unwrap_or(Size::UNKNOWN).max)));
        self.scope.truncate(outer);
        let rounds = self.size(&mut over).unwrap_or(Size::UNKNOWN);
        // The server rewrites a loop as a fold, and charges for its upkeep: once, and in each round.
        let (once, upkeep, size) = match each.yields {
            Yield::All => (1, 3, None),
            Yield::Any => (1, 4, None),
            Yield::ExactlyOne => (2, 2, None),
            Yield::List => (NEW_LIST + 1, NEW_LIST + 2, Some(rounds)),
            Yield::MapValues => (NEW_MAP + 1, 3, Some(rounds)),
            Yield::MapEntries => (NEW_MAP + 1, 2, Some(rounds)),
        };
        let cost = total([over.cost, once, rounds.max.saturating_mul(total([upkeep, filter, body.cost]))]);
        Estimate { cost, size, entries, ..Estimate::default() }
    }

    /// The server reads `a.optMap(x, b)` as `a.hasValue() ? optional.of(b where x = a.value()) : optional.none()`.
    fn unwrap(&mut self, unwrap: &'a Unwrap, ty: &Ty) -> Estimate {
        let of = self.estimate(&unwrap.of).cost.saturating_add(1);
        self.scope.push((&unwrap.name, Estimate::default()));
        let mut body = self.estimate(&unwrap.body);
        self.scope.pop();
        let none = size_by_type(ty).unwrap_or(Size::UNKNOWN);
        let size = if unwrap.is_flat { self.size(&mut body).unwrap_or(Size::UNKNOWN).either(none) } else { none };
        let cost = total([of, of, NEW_LIST, body.cost, u64::from(!unwrap.is_flat)]);
        Estimate { cost, size: Some(size), ..Estimate::default() }
    }
}
