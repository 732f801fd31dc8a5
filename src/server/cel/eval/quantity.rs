//! Resource quantities such as `500m` and `2Gi`, with the quirks of k8s.io/apimachinery's pkg/api/resource.

use std::cmp::Ordering;
use std::rc::Rc;

use super::numerals::{Decimal, without_sign};
use super::value::{Evaluated, Stop, Val, error, parsed};

/// Each with its power of ten.
const DECIMAL_SUFFIXES: [(&str, i32); 10] =
    [("n", -9), ("u", -6), ("m", -3), ("", 0), ("k", 3), ("M", 6), ("G", 9), ("T", 12), ("P", 15), ("E", 18)];
/// Each with its power of two.
const BINARY_SUFFIXES: [(&str, u32); 6] = [("Ki", 10), ("Mi", 20), ("Gi", 30), ("Ti", 40), ("Pi", 50), ("Ei", 60)];

/// The billionths in one.
const UNIT: i128 = 1_000_000_000;
const TOO_LARGE: Stop = Stop::Undecided("has a quantity of more than 29 digits");

#[derive(Clone, Copy)]
pub struct Quantity {
    billionths: i128,
    /// The power of ten by which Kubernetes holds it, if it does so in 64 bits. With a negative one, or none, even a
    /// whole quantity is not an integer there: `1000m`, `1.0`.
    scale: Option<i32>,
    /// The result of `add` or `sub`, which the server cannot take on the right of `==`.
    pub is_computed: bool,
}

/// A quantity as written.
struct Notation<'a> {
    is_negative: bool,
    whole: &'a str,
    fraction: &'a str,
    power_of_ten: i32,
    power_of_two: u32,
}

pub fn call<'a>(name: &str, args: &[Val<'a>]) -> Option<Evaluated<Val<'a>>> {
    let wrap = |quantity| Val::Quantity(Rc::new(quantity));
    Some(match (name, args) {
        ("isQuantity", [Val::String(text)]) => Ok(Val::Bool(Notation::parse(text).is_some())),
        ("quantity", [Val::String(text)]) => {
            parsed(Notation::parse(text), text, "a quantity").and_then(|it| it.value().ok_or(TOO_LARGE)).map(wrap)
        }
        ("sign", [Val::Quantity(it)]) => Ok(Val::Int(it.billionths.signum() as i64)),
        ("isInteger", [Val::Quantity(it)]) => Ok(Val::Bool(it.integer().is_some())),
        ("asInteger", [Val::Quantity(it)]) => {
            it.integer().map_or_else(|| error("a quantity is no integer"), |it| Ok(Val::Int(it)))
        }
        ("asApproximateFloat", [Val::Quantity(it)]) => Ok(Val::Double(it.approximately())),
        ("add" | "sub", [Val::Quantity(left), right]) => {
            let right = match right {
                Val::Quantity(right) => **right,
                Val::Int(int) => Quantity { billionths: i128::from(*int) * UNIT, scale: Some(0), is_computed: false },
                _ => return None,
            };
            let billionths = if name == "add" { right.billionths } else { right.billionths.saturating_neg() };
            left.plus(Quantity { billionths, ..right }).map(wrap).ok_or(TOO_LARGE)
        }
        (_, [Val::Quantity(left), Val::Quantity(right)]) => Ok(comparison(name, left.compare(right))?),
        _ => return None,
    })
}

/// The comparing methods that quantities and versions share.
pub fn comparison<'a>(name: &str, order: Ordering) -> Option<Val<'a>> {
    match name {
        "isGreaterThan" => Some(Val::Bool(order.is_gt())),
        "isLessThan" => Some(Val::Bool(order.is_lt())),
        "compareTo" => Some(Val::Int(order as i64)),
        _ => None,
    }
}

impl Quantity {
    pub fn compare(&self, other: &Quantity) -> Ordering {
        self.billionths.cmp(&other.billionths)
    }

    fn integer(&self) -> Option<i64> {
        self.scale.filter(|scale| *scale >= 0).and_then(|_| (self.billionths / UNIT).try_into().ok())
    }

    /// The number that Kubernetes multiplies by ten to the power of `scale`.
    fn digits_at(&self, scale: i32) -> i128 {
        10i128.checked_pow((scale + 9).unsigned_abs()).map_or(0, |step| self.billionths / step)
    }

    /// Equal quantities have one amount, however they are written.
    pub fn amount(&self) -> f64 {
        self.billionths as f64 / UNIT as f64
    }

    fn approximately(&self) -> f64 {
        let scale = self.scale.unwrap_or(-9);
        let power = 10f64.powi(scale.abs());
        self.digits_at(scale) as f64 * if scale < 0 { 1.0 / power } else { power }
    }

    fn plus(self, other: Quantity) -> Option<Quantity> {
        let sum =
            Quantity { billionths: self.billionths.checked_add(other.billionths)?, scale: None, is_computed: true };
        let scale = self.scale.zip(other.scale).map(|(ours, theirs)| match (self.billionths, other.billionths) {
            (_, 0) => ours,
            (0, _) => theirs,
            _ => ours.min(theirs),
        });
        Some(Quantity { scale: scale.filter(|scale| i64::try_from(sum.digits_at(*scale)).is_ok()), ..sum })
    }
}

impl Notation<'_> {
    fn parse(text: &str) -> Option<Notation<'_>> {
        if text.is_empty() {
            return None;
        }
        let number = Decimal::starting(without_sign(text));
        let mut notation = Notation {
            is_negative: text.starts_with('-'),
            whole: number.whole.trim_start_matches('0'),
            fraction: number.fraction,
            power_of_ten: 0,
            power_of_two: 0,
        };
        if let Some((_, power)) = DECIMAL_SUFFIXES.iter().find(|(suffix, _)| *suffix == number.rest) {
            notation.power_of_ten = *power;
        } else if let Some((_, power)) = BINARY_SUFFIXES.iter().find(|(suffix, _)| *suffix == number.rest) {
            notation.power_of_two = *power;
        } else {
            // Kubernetes reads an exponent in 64 bits, and then keeps the lower 32.
            notation.power_of_ten = number.rest.strip_prefix(['e', 'E'])?.parse::<i64>().ok()? as i32;
        }
        // Without digits it is zero, but only the parser for small quantities knows that.
        (number.has_digits() || notation.small_scale().is_some()).then_some(notation)
    }

    fn scale(&self) -> i64 {
        i64::from(self.power_of_ten) - self.fraction.len() as i64
    }

    /// The scale, if Kubernetes is sure from the number of digits that the quantity fits in 64 bits.
    fn small_scale(&self) -> Option<i32> {
        let digits = self.whole.len().max(1) + self.fraction.len();
        let is_small = match self.power_of_two {
            0 => digits <= 18 && self.scale() >= -9,
            // Ten bits are about three digits.
            power => self.fraction.is_empty() && digits + power as usize * 3 / 10 <= 14,
        };
        is_small.then(|| self.scale().min(99) as i32)
    }

    /// What is finer than a billionth is rounded away from zero.
    fn value(&self) -> Option<Quantity> {
        let digits: u128 = format!("0{}{}", self.whole, self.fraction).parse().ok()?;
        let digits = digits.checked_mul(1 << self.power_of_two)?;
        let step = u32::try_from((self.scale() + 9).abs()).ok().and_then(|power| 10u128.checked_pow(power));
        let size = match step {
            _ if digits == 0 => 0,
            _ if self.scale() < -9 => digits.div_ceil(step.unwrap_or(u128::MAX)),
            _ => digits.checked_mul(step?)?,
        };
        let largest = if self.power_of_two > 0 { i128::from(i64::MAX) * UNIT } else { i128::MAX };
        let size = i128::try_from(size).ok()?.min(largest);
        Some(Quantity {
            billionths: if self.is_negative { -size } else { size },
            scale: self.small_scale(),
            is_computed: false,
        })
    }
}
