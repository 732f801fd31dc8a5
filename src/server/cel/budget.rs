//! The server's limits on estimated cost, and the bounds that would bring a rule within them.

use super::cost::{self, Cost};
use super::program::{Environment, Program};
use super::refusal::quoted;
use super::site::Site;
use super::trail::{Bound, Bounds, Trails, Trial};
use super::view::SizeKeyword;

pub const PER_EXPRESSION: u64 = 10_000_000;
/// The most that one run of a rule may really cost.
pub const PER_RUN: u64 = 1_000_000;
pub const PER_SCHEMA: u64 = 100_000_000;

/// Round bounds to offer.
struct Proposal {
    /// For lists and maps.
    count: u64,
    /// For strings.
    length: u64,
}

/// The most generous comes first.
const PROPOSALS: [Proposal; 6] = [
    Proposal { count: 100, length: 1024 },
    Proposal { count: 100, length: 256 },
    Proposal { count: 64, length: 128 },
    Proposal { count: 32, length: 64 },
    Proposal { count: 16, length: 64 },
    Proposal { count: 8, length: 32 },
];

/// Each bound is tried out with an estimate of its own.
const MOST_BOUNDS_TRIED: usize = 50;

/// Which bounds a piece of advice may change.
#[derive(Clone, Copy)]
enum Reach {
    Missing,
    MissingAndLoose,
}

/// Which expression of a rule it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Condition,
    /// A `messageExpression` is charged once, however often its rule runs.
    Message,
}

/// A compiled expression in its place.
pub struct Expense<'s> {
    pub site: Site<'s>,
    pub environment: Environment<'s>,
    pub program: Program,
    pub source: &'s str,
    pub role: Role,
}

impl Expense<'_> {
    pub fn cost(&self) -> Cost {
        self.cost_with(None)
    }

    fn cost_with(&self, mut bounds: Option<&mut Bounds>) -> Cost {
        let Environment { own, kubernetes, .. } = self.environment;
        let runs = match self.role {
            Role::Condition => self.site.runs(own, bounds.as_deref_mut()),
            Role::Message => 1,
        };
        let trial = bounds.map(|bounds| Trial { path_of_self: self.site.path(), bounds });
        let once = cost::estimate(&self.program.expr, Trails::new(own, kubernetes, trial), kubernetes);
        Cost { units: once.units.saturating_mul(runs), ..once }
    }
}

fn total(expenses: &[&Expense], bounds: &mut Bounds) -> u64 {
    expenses.iter().map(|expense| expense.cost_with(Some(bounds)).units).fold(0, u64::saturating_add)
}

impl Proposal {
    fn applied_to(&self, read: &Bounds, reach: Reach) -> Bounds {
        let mut proposed = read.clone();
        for bound in &mut proposed.0 {
            let offer = if bound.keyword == SizeKeyword::Length { self.length } else { self.count };
            bound.value = Some(match (bound.value, reach) {
                (None, _) => offer,
                (Some(value), Reach::Missing) => value,
                (Some(value), Reach::MissingAndLoose) => value.min(offer),
            });
        }
        proposed
    }
}

/// The lines of a help that says how to bring the sum of some expenses down to `allowed`.
pub fn advice(expenses: &[&Expense], allowed: u64) -> Vec<String> {
    // An estimate with no stand-ins lists the bounds that it reads.
    let mut read = Bounds::default();
    total(expenses, &mut read);
    // Adding a missing bound is the smaller change, so that is tried first.
    for reach in [Reach::Missing, Reach::MissingAndLoose] {
        for proposal in &PROPOSALS {
            let mut proposed = proposal.applied_to(&read, reach);
            if total(expenses, &mut proposed) <= allowed {
                drop_needless(expenses, allowed, &read, &mut proposed);
                return overrides(&read, &proposed);
            }
        }
    }
    vec![last_resort(expenses, &read)]
}

/// Takes back each lowered bound that the cost can do without, and each added bound that changes nothing.
fn drop_needless(expenses: &[&Expense], allowed: u64, read: &Bounds, proposed: &mut Bounds) {
    let reached = total(expenses, proposed);
    for (position, original) in read.0.iter().enumerate().take(MOST_BOUNDS_TRIED) {
        let offer = std::mem::replace(&mut proposed.0[position].value, original.value);
        let tolerated = if original.value.is_some() { allowed } else { reached };
        if total(expenses, proposed) > tolerated {
            proposed.0[position].value = offer;
        }
    }
}

/// The advice where no round bounds are enough.
fn last_resort(expenses: &[&Expense], read: &Bounds) -> String {
    let mut tightest = Proposal { count: 1, length: 1 }.applied_to(read, Reach::MissingAndLoose);
    for expense in expenses {
        if let Some(part) = expense.cost_with(Some(&mut tightest)).boundless {
            return format!(
                "no bound helps, because the server cannot tell the size of a value in {}; it loses track in \
                 `string()`, optionals, `map.key`, reserved words without their `__`, and most functions' results",
                quoted(&expense.source[part])
            );
        }
    }
    format!("{}simplify the rules, or set very tight bounds", read.0.iter().map(describe).collect::<String>())
}

fn describe(bound: &Bound) -> String {
    match bound.value {
        Some(value) => format!("{} has {} {value}; ", bound.path, bound.keyword.name()),
        None => format!("{} has no {}; ", bound.path, bound.keyword.name()),
    }
}

fn overrides(read: &Bounds, proposed: &Bounds) -> Vec<String> {
    let mut reasons = String::new();
    let mut lines = Vec::new();
    for (before, after) in read.0.iter().zip(&proposed.0).filter(|(before, after)| before != after) {
        reasons += &describe(before);
        let key = serde_json::Value::from(after.path.to_string());
        lines.push(format!("{key}:"));
        lines.push(format!("  set: {{{}: {}}}", after.keyword.name(), after.value.unwrap_or_default()));
    }
    lines.insert(0, format!("{reasons}these overrides would fit:"));
    lines
}
