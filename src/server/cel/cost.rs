//! The server's estimate of what one run of an expression can cost, as `Cost` in cel-go's checker/cost.go.

use std::ops::Range;

use super::ast::{Access, Call, Expr, Item, Kind, Literal, Loop, Unwrap, Yield};
use super::library;
use super::price::{NEW_LIST, NEW_MAP, Operands, Price, Size};
use super::trail::{Step, Trail, Trails};
use super::types::Ty;
use crate::crd::Kubernetes;
use crate::server::switch::Switch;

/// Only a size that the server does not know leads to a cost this high in one step.
const BOUNDLESS: u64 = 1 << 58;

/// The most that any function takes, its receiver included.
const MOST_ARGUMENTS: usize = 4;

pub struct Cost {
    pub units: u64,
    /// The innermost part that works on a value of unknown size.
    pub boundless: Option<Range<usize>>,
}

pub fn estimate<'a>(expr: &'a Expr, trails: Trails<'a>, kubernetes: Kubernetes) -> Cost {
    let mut estimator = Estimator { kubernetes, trails, scope: Vec::new(), boundless: None };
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

/// A variable that a macro declares.
#[derive(Clone, Copy)]
enum Local<'a> {
    Known(Estimate),
    /// Without `Switch::CelEntrySizes`, each use of a loop's variable extends the trail of what the loop runs over.
    Within {
        over: Option<Trail>,
        step: Step<'a>,
    },
}

/// The server rewrites a loop as a fold, and charges for the fold's own work.
struct Upkeep {
    once: u64,
    each_round: u64,
}

impl Upkeep {
    fn of(yields: Yield) -> Upkeep {
        match yields {
            Yield::All => Upkeep { once: 1, each_round: 3 },
            Yield::Any => Upkeep { once: 1, each_round: 4 },
            Yield::ExactlyOne => Upkeep { once: 2, each_round: 2 },
            Yield::List => Upkeep { once: NEW_LIST + 1, each_round: NEW_LIST + 2 },
            // `sortBy` binds its list to a variable, which takes an empty list, and reads the variable twice.
            Yield::Sorted => Upkeep { once: 2 * NEW_LIST + 3, each_round: NEW_LIST + 2 },
            Yield::MapValues => Upkeep { once: NEW_MAP + 1, each_round: 3 },
            Yield::MapEntries => Upkeep { once: NEW_MAP + 1, each_round: 2 },
        }
    }
}

fn total(costs: impl IntoIterator<Item = u64>) -> u64 {
    costs.into_iter().fold(0, u64::saturating_add)
}

/// Whether a chain such as `(a ? b : f(c)).d` starts at a `?:` with a branch that is no such chain itself.
fn starts_at_computed_branch(chain: &Expr) -> bool {
    let is_computed = |branch: &Expr| match &branch.kind {
        Kind::Variable(_) | Kind::TypeName(_) => false,
        Kind::Field { access: Access::Test, .. } => true,
        Kind::Field { .. } => starts_at_computed_branch(branch),
        Kind::Call(call) if matches!(call.name.as_str(), "[]" | "[?]" | "?:") => starts_at_computed_branch(branch),
        _ => true,
    };
    match &chain.kind {
        Kind::Field { of, .. } => starts_at_computed_branch(of),
        Kind::Call(call) if call.name == "?:" => call.args[1..].iter().any(is_computed),
        Kind::Call(call) if matches!(call.name.as_str(), "[]" | "[?]") => starts_at_computed_branch(&call.args[0]),
        _ => false,
    }
}

fn widen(sizes: &mut Option<Size>, size: Size) {
    *sizes = Some(sizes.map_or(size, |earlier| earlier.either(size)));
}

struct Estimator<'a> {
    kubernetes: Kubernetes,
    trails: Trails<'a>,
    scope: Vec<(&'a str, Local<'a>)>,
    boundless: Option<Range<usize>>,
}

impl<'a> Estimator<'a> {
    fn tracks_entries(&self) -> bool {
        self.kubernetes.has(Switch::CelEntrySizes)
    }

    fn size(&mut self, value: &mut Estimate) -> Option<Size> {
        value.size = value.size.or_else(|| self.trails.size(value.trail?, None));
        value.size.or(value.fallback)
    }

    fn size_or_unknown(&mut self, value: &mut Estimate) -> Size {
        self.size(value).unwrap_or(Size::UNKNOWN)
    }

    fn size_by_type(&self, ty: &Ty) -> Option<Size> {
        match ty {
            Ty::Optional(value) if self.tracks_entries() => self.size_by_type(value),
            _ => ty.is_scalar().then_some(Size::exactly(1)),
        }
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
        value.fallback = self.size_by_type(&expr.ty).or(value.fallback);
        if !self.tracks_entries() {
            value.entries = None;
        }
        if value.cost > BOUNDLESS {
            self.boundless.get_or_insert(expr.range.clone());
        }
        value
    }

    fn variable(&mut self, name: &str) -> Estimate {
        let trail = match self.scope.iter().rfind(|(known, _)| *known == name) {
            Some((_, Local::Known(local))) => return Estimate { cost: 1, ..*local },
            Some((_, Local::Within { over, step })) => self.trails.extend(*over, *step),
            None => self.trails.extend(None, Step::Other),
        };
        Estimate { cost: 1, trail: Some(trail), ..Estimate::default() }
    }

    fn field(&mut self, of: &'a Expr, name: &'a str, access: Access) -> Estimate {
        let holder = self.estimate(of);
        // It is asked last, so that a rule which it does not bear on is priced once for all servers.
        let kubernetes = self.kubernetes;
        let is_revised = || kubernetes.has(Switch::CelSelectionPrice);
        let own_cost = match access {
            Access::Test => u64::from(starts_at_computed_branch(of) && is_revised()),
            Access::Plain if !matches!(of.ty, Ty::Map(..) | Ty::Object(_)) && !is_revised() => 0,
            Access::Plain | Access::Optional => 1,
        };
        let has_trail = access == Access::Plain && (holder.trail.is_some() || !is_revised());
        let trail = has_trail.then(|| self.trails.extend(holder.trail, Step::Field(name)));
        Estimate { cost: holder.cost.saturating_add(own_cost), trail, ..Estimate::default() }
    }

    fn call(&mut self, call: &'a Call, ty: &Ty) -> Estimate {
        let count = call.args.len();
        let mut args = vec![Estimate::default(); count];
        for position in call.visiting_order() {
            args[position] = self.estimate(&call.args[position]);
            // A later argument may overwrite this one's trail. Only the newer estimate has followed it by then.
            if self.tracks_entries() {
                self.size(&mut args[position]);
            }
        }
        let mut sizes = [None; MOST_ARGUMENTS];
        for (size, arg) in sizes.iter_mut().zip(&mut args) {
            *size = if self.tracks_entries() { arg.size.or(arg.fallback) } else { self.size(arg) };
        }
        self.dearest_overload(call, ty, &args, &sizes[..count])
    }

    /// The size of the items of a method's receiver, for the prices that depend on it.
    fn item_size(&mut self, price: Price, call: &Call, args: &[Estimate]) -> Option<Size> {
        let is_needed = matches!(price, Price::EachItem | Price::Includes | Price::Join);
        if !is_needed || !matches!(call.args[0].ty, Ty::List(_)) {
            return None;
        }
        self.trails.size(args[0].trail?, Some(Step::Element))
    }

    fn dearest_overload(&mut self, call: &Call, ty: &Ty, args: &[Estimate], sizes: &[Option<Size>]) -> Estimate {
        let mut result = Estimate { fallback: self.size_by_type(ty), ..Estimate::default() };
        let mut arguments_cost = total(args.iter().map(|arg| arg.cost));
        let mut result_size: Option<Size> = None;
        let overloads = library::function(&call.name).map_or(&[][..], |function| function.overloads);
        for (_, overload) in overloads.iter().enumerate().filter(|(position, _)| call.fits(*position)) {
            let price = overload.price.on(self.kubernetes);
            let item = self.item_size(price, call, args).unwrap_or(Size::UNKNOWN);
            let charge = price.charge(&Operands { args: &call.args, sizes, item });
            result.cost = result.cost.max(charge.cost);
            if let Some(size) = charge.size {
                widen(&mut result_size, size);
            }
            match price {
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
            if self.tracks_entries() {
                result_size = result_size.or_else(|| self.size(&mut result));
            }
        }
        Estimate { cost: result.cost.saturating_add(arguments_cost), size: result_size, ..result }
    }

    /// Adds a part of a literal to its cost and to the range of its parts' sizes.
    fn gather(&mut self, mut part: Estimate, cost: &mut u64, sizes: &mut Option<Size>) {
        *cost = cost.saturating_add(part.cost);
        widen(sizes, self.size_or_unknown(&mut part));
    }

    fn list(&mut self, items: &'a [Item]) -> Estimate {
        let mut cost = NEW_LIST;
        let mut sizes = None;
        for item in items {
            let item = self.estimate(&item.value);
            self.gather(item, &mut cost, &mut sizes);
        }
        let entries = Some(Entries::of_list(sizes.unwrap_or(Size::exactly(0))));
        let is_none =
            |item: &&Item| item.is_optional && matches!(&item.value.kind, Kind::Call(it) if it.name == "optional.none");
        let nones = items.iter().filter(is_none).count();
        let left_out = if nones > 0 && self.kubernetes.has(Switch::CelSelectionPrice) { nones } else { 0 };
        Estimate { cost, size: Some(Size::exactly((items.len() - left_out) as u64)), entries, ..Estimate::default() }
    }

    fn map(&mut self, pairs: &'a [(Expr, Item)]) -> Estimate {
        let mut cost = NEW_MAP;
        let mut keys = None;
        let mut values = None;
        for (key, item) in pairs {
            let key = self.estimate(key);
            let value = self.estimate(&item.value);
            self.gather(key, &mut cost, &mut keys);
            self.gather(value, &mut cost, &mut values);
        }
        let empty = Size::exactly(0);
        let entries = Some(Entries { is_list: false, key: keys.unwrap_or(empty), value: values.unwrap_or(empty) });
        Estimate { cost, size: Some(Size::exactly(pairs.len() as u64)), entries, ..Estimate::default() }
    }

    fn declare(&mut self, name: &'a str, over: &Estimate, step: Step<'a>, fallback: Option<Size>) {
        let trail = Some(self.trails.extend(over.trail, step));
        self.scope.push((name, Local::Known(Estimate { trail, fallback, ..Estimate::default() })));
    }

    fn declare_loop_variables(&mut self, each: &'a Loop, over: &Estimate) {
        if !self.tracks_entries() {
            let local = match each.over.ty {
                Ty::List(_) => Local::Within { over: over.trail, step: Step::Element },
                Ty::Map(..) => Local::Within { over: over.trail, step: Step::Key },
                _ => Local::Known(Estimate::default()),
            };
            return self.scope.push((&each.first, local));
        }
        let is_list = over.entries.map_or(matches!(each.over.ty, Ty::List(_)), |entries| entries.is_list);
        let key_size = over.entries.map(|entries| entries.key);
        let value_size = over.entries.map(|entries| entries.value);
        match &each.second {
            None if is_list => self.declare(&each.first, over, Step::Element, value_size),
            None => self.declare(&each.first, over, Step::Key, key_size),
            Some(second) => {
                self.declare(&each.first, over, if is_list { Step::Other } else { Step::Key }, key_size);
                self.declare(second, over, Step::Element, value_size);
            }
        }
    }

    fn each(&mut self, each: &'a Loop) -> Estimate {
        let mut over = self.estimate(&each.over);
        let outer = self.scope.len();
        self.declare_loop_variables(each, &over);
        let filter_cost = each.filter.as_ref().map_or(0, |filter| self.estimate(filter).cost);
        let mut body = self.estimate(&each.body);
        let mut entries = None;
        if each.yields == Yield::List {
            entries = Some(Entries::of_list(Size::up_to(self.size_or_unknown(&mut body).max)));
        }
        self.scope.truncate(outer);

        let rounds = self.size_or_unknown(&mut over);
        let upkeep = Upkeep::of(each.yields);
        let round_cost = total([upkeep.each_round, filter_cost, body.cost]);
        let cost = total([over.cost, upkeep.once, rounds.max.saturating_mul(round_cost)]);
        let size = match each.yields {
            Yield::Sorted => return Self::sorted(each, cost, rounds),
            _ if !self.kubernetes.has(Switch::CelLoopSizes) => None,
            Yield::All | Yield::Any | Yield::ExactlyOne if self.tracks_entries() => None,
            _ => Some(rounds),
        };
        Estimate { cost, size, entries, ..Estimate::default() }
    }

    /// `keys_cost` is that of working out the key of each item.
    fn sorted(each: &Loop, keys_cost: u64, length: Size) -> Estimate {
        let price = if each.body.ty.is_scalar() { Price::Sort } else { Price::SortText };
        let charge = price.charge(&Operands { args: &[], sizes: &[Some(length)], item: Size::UNKNOWN });
        Estimate { cost: keys_cost.saturating_add(charge.cost), size: charge.size, ..Estimate::default() }
    }

    /// The server reads `a.optMap(x, b)` as `a.hasValue() ? optional.of(b where x = a.value()) : optional.none()`.
    fn unwrap(&mut self, unwrap: &'a Unwrap, ty: &Ty) -> Estimate {
        let method_cost = self.estimate(&unwrap.of).cost.saturating_add(1);
        let outer = self.scope.len();
        // The older estimate does not know the variable, and so takes it for `self`.
        if self.tracks_entries() {
            self.scope.push((&unwrap.name, Local::Known(Estimate::default())));
        }
        let mut body = self.estimate(&unwrap.body);
        self.scope.truncate(outer);
        let mut size = self.size_by_type(ty).unwrap_or(Size::UNKNOWN);
        let mut cost = total([method_cost, method_cost, NEW_LIST, body.cost]);
        if unwrap.is_flat {
            size = size.either(self.size_or_unknown(&mut body));
        } else {
            cost = cost.saturating_add(1);
        }
        Estimate { cost, size: Some(size), ..Estimate::default() }
    }
}
