//! The server's limits on estimated cost, and the bounds that would bring a rule within them.

use super::cost::{self, Cost};
use super::fault::quoted;
use super::program::Program;
use super::shape::Shape;
use super::site::Site;
use super::trail::{Bound, Trails};

pub const PER_EXPRESSION: u64 = 10_000_000;
pub const PER_SCHEMA: u64 = 100_000_000;

/// Bounds to try, the most generous first: for lists and maps, and for strings.
const PROPOSALS: [(u64, u64); 6] = [(100, 1024), (100, 256), (64, 128), (32, 64), (16, 64), (8, 32)];

/// Each bound is tried out with an estimate of its own.
const MOST_BOUNDS_TRIED: usize = 50;

/// A compiled expression in its place.
pub struct Expense<'s> {
    pub site: Site<'s>,
    pub shape: Shape<'s>,
    pub program: Program,
    pub source: &'s str,
    /// A message is charged once, however often its rule runs.
    pub is_message: bool,
}

impl Expense<'_> {
    pub fn cost(&self) -> Cost {
        self.cost_with(None)
    }

    fn cost_with(&self, mut bounds: Option<&mut Vec<Bound>>) -> Cost {
        let runs = if self.is_message { 1 } else { self.site.runs(self.shape, bounds.as_deref_mut()) };
        let path = bounds.is_some().then(|| self.site.path());
        let once = cost::estimate(&self.program.expr, Trails::new(self.shape, path.as_ref().zip(bounds)));
        Cost { units: once.units.saturating_mul(runs), ..once }
    }
}

/// How to bring the sum of some expenses down to `allowed`.
pub fn advice(expenses: &[&Expense], allowed: u64) -> String {
    let cost = |bounds: &mut Vec<Bound>| {
        expenses.iter().map(|expense| expense.cost_with(Some(bounds)).units).fold(0, u64::saturating_add)
    };
    let mut read = Vec::new();
    cost(&mut read);
    // Adding a missing bound is the smaller change, so that is tried first.
    for may_lower in [false, true] {
        for (count, length) in PROPOSALS {
            let propose = |bound: &Bound| {
                let proposed = if bound.keyword == "maxLength" { length } else { count };
                let value = bound.value.map_or(proposed, |value| if may_lower { value.min(proposed) } else { value });
                Bound { value: Some(value), ..bound.clone() }
            };
            let mut proposal: Vec<Bound> = read.iter().map(propose).collect();
            let reached = cost(&mut proposal);
            if reached > allowed {
                continue;
            }
            for position in 0..read.len().min(MOST_BOUNDS_TRIED) {
                let proposed = std::mem::replace(&mut proposal[position].value, read[position].value);
                if cost(&mut proposal) > if read[position].value.is_some() { allowed } else { reached } {
                    proposal[position].value = proposed;
                }
            }
            return overrides(&read, &proposal);
        }
    }
    let mut tightest: Vec<Bound> = read.iter().map(|bound| Bound { value: Some(1), ..bound.clone() }).collect();
    let boundless = expenses.iter().find_map(|it| Some(&it.source[it.cost_with(Some(&mut tightest)).boundless?]));
    match boundless {
        Some(part) => format!(
            "no bound helps, because the server cannot tell the size of a value in {}; it loses track in \
             `string()`, optionals, `map.key`, reserved words without their `__`, and most functions' results",
            quoted(part)
        ),
        None => format!("{}simplify the rules, or set very tight bounds", lacking(read.iter())),
    }
}

fn lacking<'b>(bounds: impl Iterator<Item = &'b Bound>) -> String {
    let describe = |bound: &Bound| match bound.value {
        Some(value) => format!("{} has {} {value}; ", bound.path, bound.keyword),
        None => format!("{} has no {}; ", bound.path, bound.keyword),
    };
    bounds.map(describe).collect()
}

fn overrides(read: &[Bound], proposal: &[Bound]) -> String {
    let changes = || read.iter().zip(proposal).filter(|(before, after)| before != after);
    let mut help = lacking(changes().map(|(before, _)| before)) + "these overrides would fit:";
    for (_, Bound { path, keyword, value }) in changes() {
        let key = serde_json::Value::from(path.to_string());
        help += &format!("\n{key}:\n  set: {{{keyword}: {}}}", value.unwrap_or_default());
    }
    help
}
