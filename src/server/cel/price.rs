//! The server's formulas for the worst-case cost of one call. All arithmetic saturates, as the server's does.
//!
//! They are those of `functionCost` in cel-go's checker/cost.go, of its ext/lists.go and ext/sets.go, and of
//! `EstimateCallCost` in k8s.io/apiserver's pkg/cel/library/cost.go.

use super::ast::{Expr, Kind, Literal};
use super::types::{LibraryType, Ty};
use crate::crd::Kubernetes;
use crate::server::switch::Switch;

pub const NEW_LIST: u64 = 10;
pub const NEW_MAP: u64 = 30;

/// The cost of reading one byte of a string.
const PER_BYTE: f64 = 0.1;
/// The server reckons that a regular expression has a state for every four characters.
const PER_PATTERN_BYTE: f64 = 0.25;
/// The length that the server assumes for the regular expression of a named format.
const FORMAT_PATTERN_LENGTH: f64 = 128.0;
/// The size that the server assumes for a named format itself.
const FORMAT_SIZE: u64 = 64;

/// Which formula prices an overload. "The first" is a method's receiver, or else the first argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Price {
    Flat(u64),
    /// Reads the first.
    Scan,
    ScanTwice,
    /// Reads the argument of a method.
    ScanArgument,
    /// Reads the first, and gives something no longer.
    Copy,
    /// From a string to bytes.
    Encode,
    /// From bytes to a string.
    Decode,
    Quote,
    Equality,
    Comparison,
    /// `?:`
    Choice,
    Concatenation,
    ListConcatenation,
    Index,
    /// `in` a list.
    Membership,
    Substring,
    /// `a.matches(b)`
    Match,
    /// `matches(a, b)`
    MatchFunction,
    Find,
    /// Compares each item of a list, or each character of a string.
    EachItem,
    Includes,
    /// Compares each item of one list with each of another, this many times.
    Pairs(u8),
    Replace,
    Split,
    Join,
    Slice,
    Reverse,
    Range,
    Flatten,
    Sort,
    SortText,
    ParseUrl,
    /// A part of a URL, which may be this many times as long as the URL.
    UrlPart(u64),
    ParseQuantity,
    /// A fixed part, and the parsing of the argument.
    Containment(u64),
    Validation,
    Selector,
    Dyn,
}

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

/// The cost of a call without that of its arguments.
pub struct Charge {
    pub cost: u64,
    /// The size of the result, if the formula gives one.
    pub size: Option<Size>,
}

impl Charge {
    fn of(cost: u64) -> Charge {
        Charge { cost, size: None }
    }

    fn giving(cost: u64, size: Size) -> Charge {
        Charge { cost, size: Some(size) }
    }
}

pub struct Operands<'a> {
    /// The receiver first.
    pub args: &'a [Expr],
    pub sizes: &'a [Option<Size>],
    /// The size of the receiver's items.
    pub item: Size,
}

impl Operands<'_> {
    fn size(&self, position: usize) -> Size {
        self.sizes.get(position).copied().flatten().unwrap_or(Size::UNKNOWN)
    }

    /// The argument at a position, if it is an integer that is written out.
    fn integer(&self, position: usize) -> Option<i64> {
        match self.args.get(position)?.kind {
            Kind::Literal(Literal::Int(integer)) => Some(integer),
            _ => None,
        }
    }

    /// As `integer`, where a negative one counts as zero.
    fn count(&self, position: usize) -> Option<u64> {
        self.integer(position).map(|integer| integer.max(0).unsigned_abs())
    }

    fn item_type(&self) -> Option<&Ty> {
        match &self.args[0].ty {
            Ty::List(item) => Some(item),
            _ => None,
        }
    }
}

/// In floating point, as on the server, so that large counts round alike.
pub fn scaled(count: u64, factor: f64) -> u64 {
    (count as f64 * factor).ceil() as u64
}

pub fn scan(bytes: u64) -> u64 {
    scaled(bytes, PER_BYTE)
}

fn scan_twice(bytes: u64) -> u64 {
    scaled(bytes, 2.0 * PER_BYTE)
}

impl Price {
    /// Before the server had a formula for a call, the call cost 1.
    pub fn on(self, kubernetes: Kubernetes) -> Price {
        match self {
            Price::ParseQuantity if !kubernetes.has(Switch::CelQuantityPrice) => Price::Flat(1),
            Price::ParseUrl if !kubernetes.has(Switch::CelLibraryEquality) => Price::Scan,
            Price::Equality if !kubernetes.has(Switch::CelLibraryEquality) => Price::Comparison,
            Price::Dyn if !kubernetes.has(Switch::CelEntrySizes) => Price::Flat(1),
            Price::MatchFunction if !kubernetes.has(Switch::CelMatchesPrice) => Price::Flat(1),
            Price::UrlPart(_) if !kubernetes.has(Switch::CelUrlPartSizes) => Price::Flat(1),
            price => price,
        }
    }

    pub fn charge(self, operands: &Operands) -> Charge {
        let first = operands.size(0);
        let second = operands.size(1);
        match self {
            Price::Flat(cost) => Charge::of(cost),
            Price::Index => Charge::of(1),
            Price::Dyn => Charge { cost: 1, size: operands.sizes[0] },
            Price::Scan | Price::ParseQuantity => Charge::of(scan(first.max)),
            Price::ScanTwice => Charge::of(scan_twice(first.max)),
            Price::ScanArgument => Charge::of(scan(second.max)),
            Price::Copy | Price::ParseUrl => Charge::giving(scan(first.max), first),
            // The server lets the sizes of `Encode` and `Quote` wrap around.
            Price::Encode => Charge::giving(scan(first.max), Size { min: first.min, max: first.max.wrapping_mul(4) }),
            Price::Decode => Charge::giving(scan(first.max), Size { min: first.min / 4, max: first.max }),
            Price::Quote => {
                let quoted = Size { min: first.min.wrapping_add(2), max: first.max.wrapping_mul(2).wrapping_add(2) };
                Charge::giving(scan(first.max), quoted)
            }
            Price::Equality => library_equality(operands).unwrap_or_else(|| Price::Comparison.charge(operands)),
            Price::Comparison => Charge::of(scan(first.max.min(second.max))),
            Price::Choice => Charge::giving(0, second.either(operands.size(2))),
            Price::Concatenation => Charge::giving(scan(first.plus(second).max), first.plus(second)),
            Price::ListConcatenation => Charge::giving(1, first.plus(second)),
            Price::Membership => Charge::of(scaled(second.max, 1.0)),
            Price::Substring => Charge::of(scan(first.max).saturating_mul(scan(second.max))),
            Price::Match | Price::MatchFunction => Charge::of(matching(first, second)),
            Price::Find => Charge::giving(matching(first, second), Size::up_to(first.max)),
            Price::EachItem => Charge::of(each_item(operands).unwrap_or(scan(first.max))),
            Price::Includes => Charge::of(each_item(operands).unwrap_or(first.max)),
            Price::Pairs(times) => Charge::of(scaled(first.times(second).max, times.into()).saturating_add(1)),
            Price::Replace => Charge::giving(scan_twice(first.max), replaced(first, second, operands.size(2))),
            Price::Split => {
                let most = operands.integer(2).map_or(first.max, i64::cast_unsigned);
                Charge::giving(scan_twice(first.max), Size::up_to(most))
            }
            Price::Join => joining(operands),
            Price::Slice => {
                let start = operands.count(1).unwrap_or(0);
                let end = operands.count(2).unwrap_or(first.max);
                new_list(Size::exactly(end.wrapping_sub(start)), 1.0)
            }
            Price::Reverse => new_list(first, 1.0),
            Price::Range => new_list(Size::exactly(operands.count(0).unwrap_or(u64::MAX)), 1.0),
            Price::Flatten => {
                let depth = if operands.args.len() == 1 { 1 } else { operands.count(1).unwrap_or(u64::MAX) };
                new_list(first, depth as f64)
            }
            // The server takes the number of comparisons for the size of the result, too.
            Price::Sort => new_list(first.times(first), 2.0),
            Price::SortText => new_list(first.times(first), 2.0 + PER_BYTE),
            Price::UrlPart(growth) => Charge::giving(1, first.times(Size { min: 1, max: growth })),
            Price::Containment(fixed) => Charge::of(fixed + scan(second.max)),
            Price::Validation => Charge::of(scaled(scan(second.max), FORMAT_PATTERN_LENGTH * PER_PATTERN_BYTE)),
            Price::Selector => {
                const PER_REQUIREMENT: f64 = 50.0;
                let requirements = scaled(second.max, 0.5);
                Charge::of(scaled(requirements, PER_REQUIREMENT).saturating_add(NEW_LIST + scan(second.max)))
            }
        }
    }
}

fn matching(text: Size, pattern: Size) -> u64 {
    scan(text.max.saturating_add(1)).saturating_mul(scaled(pattern.max, PER_PATTERN_BYTE))
}

/// `None` if the receiver is not known to be a list.
fn each_item(operands: &Operands) -> Option<u64> {
    let per_item = match operands.item_type()? {
        Ty::String | Ty::Bytes => 1 + scan(operands.item.max),
        _ => 1,
    };
    Some(operands.size(0).max.saturating_mul(per_item))
}

fn new_list(size: Size, per_item: f64) -> Charge {
    Charge::giving(scaled(size.max, per_item).saturating_add(1 + NEW_LIST), size)
}

fn joining(operands: &Operands) -> Charge {
    let count = operands.size(0);
    let mut joined = if operands.item_type().is_some() { count.times(operands.item) } else { Size::exactly(0) };
    if operands.args.len() > 1 {
        let gaps = Size { min: count.min.saturating_sub(1), max: count.max.saturating_sub(1) };
        joined = joined.plus(operands.size(1).times(gaps));
    }
    Charge::giving(scan(joined.max), joined)
}

fn library_equality(operands: &Operands) -> Option<Charge> {
    match (&operands.args[0].ty, &operands.args[1].ty) {
        (Ty::Library(left), Ty::Library(right)) if left == right => Some(Charge::of(match left {
            // The server looks at the right side twice, and never at the left.
            LibraryType::Url => scan(operands.sizes[1].map_or(1, |size| size.max)),
            LibraryType::Format => scan(FORMAT_SIZE),
            _ => 1,
        })),
        _ => None,
    }
}

/// The size of `text.replace(old, new)`.
fn replaced(text: Size, old: Size, new: Size) -> Size {
    // An empty `old` is found between every two characters.
    let filled = |text: u64, new: u64| text.saturating_add(1).saturating_mul(new).saturating_add(text);
    let all_replaced = |text: u64, old: u64, new: u64| ((text as f64 / old as f64).ceil() as u64).saturating_mul(new);
    let min = match old.max {
        0 => filled(text.min, new.min),
        longest if new.min < longest => all_replaced(text.min, longest, new.min),
        _ => text.min,
    };
    let max = match old.min {
        0 => filled(text.max, new.max),
        shortest if new.max > shortest => all_replaced(text.max, shortest, new.max),
        _ => text.max,
    };
    Size { min, max }
}
