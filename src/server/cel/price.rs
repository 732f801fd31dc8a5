//! The server's formulas for the worst-case cost of one call. All arithmetic saturates, as the server's does.

use super::ast::{Expr, Kind, Literal};
use super::library::Price;
use super::types::{LibraryType, Ty};

/// The range of a string's, list's or map's length.
#[derive(Clone, Copy)]
pub struct Size {
    pub min: u64,
    pub max: u64,
}

impl Size {
    pub const UNKNOWN: Size = Size::up_to(u64::MAX);

    pub const fn exactly(length: u64) -> Size {
        Size { min: length, max: length }
    }

    pub const fn up_to(max: u64) -> Size {
        Size { min: 0, max }
    }

    pub fn either(self, other: Size) -> Size {
        Size { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    fn plus(self, other: Size) -> Size {
        Size { min: self.min.saturating_add(other.min), max: self.max.saturating_add(other.max) }
    }

    fn times(self, other: Size) -> Size {
        Size { min: self.min.saturating_mul(other.min), max: self.max.saturating_mul(other.max) }
    }
}

pub struct Operands<'a> {
    /// The receiver first.
    pub args: &'a [Expr],
    pub sizes: &'a [Option<Size>],
    /// The size of the receiver's items.
    pub item: Size,
}

/// In floating point, as on the server, so that large counts round alike.
fn scaled(count: u64, factor: f64) -> u64 {
    (count as f64 * factor).ceil() as u64
}

fn scan(bytes: u64) -> u64 {
    scaled(bytes, 0.1)
}

/// The cost of the call without that of its arguments, and the size of its result if the formula gives one.
pub fn of(price: Price, operands: &Operands) -> (u64, Option<Size>) {
    let size = |position: usize| operands.sizes.get(position).copied().flatten().unwrap_or(Size::UNKNOWN);
    let (first, second) = (size(0), size(1));
    let matching = || scan(first.max.saturating_add(1)).saturating_mul(scaled(second.max, 0.25));
    match price {
        Price::Flat(cost) => (cost, None),
        Price::Index => (1, None),
        Price::Dyn => (1, operands.sizes[0]),
        Price::Scan(position, times) => (scaled(size(position).max, f64::from(times) * 0.1), None),
        Price::Copy => (scan(first.max), Some(first)),
        // The server lets these sizes wrap around.
        Price::Encode => (scan(first.max), Some(Size { min: first.min, max: first.max.wrapping_mul(4) })),
        Price::Decode => (scan(first.max), Some(Size { min: first.min / 4, max: first.max })),
        Price::Quote => {
            let quoted = Size { min: first.min.wrapping_add(2), max: first.max.wrapping_mul(2).wrapping_add(2) };
            (scan(first.max), Some(quoted))
        }
        Price::Equality => (library_equality(operands).unwrap_or(scan(first.max.min(second.max))), None),
        Price::Comparison => (scan(first.max.min(second.max)), None),
        Price::Choice => (0, Some(second.either(size(2)))),
        Price::Concatenation => (scan(first.plus(second).max), Some(first.plus(second))),
        Price::ListConcatenation => (1, Some(first.plus(second))),
        Price::Membership => (scaled(second.max, 1.0), None),
        Price::Substring => (scan(first.max).saturating_mul(scan(second.max)), None),
        Price::Match => (matching(), None),
        Price::Find => (matching(), Some(Size::up_to(first.max))),
        Price::EachItem => match &operands.args[0].ty {
            Ty::List(item) if matches!(**item, Ty::String | Ty::Bytes) => {
                (first.max.saturating_mul(scan(operands.item.max) + 1), None)
            }
            Ty::List(_) => (first.max, None),
            _ => (scan(first.max), None),
        },
        Price::Pairs(times) => (scaled(first.times(second).max, times.into()).saturating_add(1), None),
        Price::Replace => (scaled(first.max, 0.2), Some(replaced(first, second, size(2)))),
        Price::Split => {
            let most = match operands.args.get(2).map(|limit| &limit.kind) {
                Some(Kind::Literal(Literal::Int(limit))) => limit.cast_unsigned(),
                _ => first.max,
            };
            (scaled(first.max, 0.2), Some(Size::up_to(most)))
        }
        Price::Join => {
            let is_list = matches!(operands.args[0].ty, Ty::List(_));
            let items = if is_list { first.times(operands.item) } else { Size::exactly(0) };
            let gaps = Size { min: first.min.saturating_sub(1), max: first.max.saturating_sub(1) };
            let joined = if operands.args.len() > 1 { items.plus(second.times(gaps)) } else { items };
            (scan(joined.max), Some(joined))
        }
        Price::Containment(fixed) => (fixed + scan(second.max), None),
        Price::Validation => (scaled(scan(second.max), 32.0), None),
        Price::Selector => (scaled(scaled(second.max, 0.5), 50.0).saturating_add(10 + scan(second.max)), None),
    }
}

fn library_equality(operands: &Operands) -> Option<u64> {
    match (&operands.args[0].ty, &operands.args[1].ty) {
        (Ty::Library(left), Ty::Library(right)) if left == right => Some(match left {
            LibraryType::Url => scan(operands.sizes[1].map_or(1, |size| size.max)),
            LibraryType::Format => 7,
            _ => 1,
        }),
        _ => None,
    }
}

fn replaced(text: Size, old: Size, new: Size) -> Size {
    let extreme = |text: u64, old: u64, new: u64, can_change: bool| match old {
        0 => text.saturating_add(1).saturating_mul(new).saturating_add(text),
        _ if can_change => ((text as f64 / old as f64).ceil() as u64).saturating_mul(new),
        _ => text,
    };
    Size {
        min: extreme(text.min, old.max, new.min, new.min < old.max),
        max: extreme(text.max, old.min, new.max, new.max > old.min),
    }
}
