//! A number against the numeric keywords of its schema, with Go's arithmetic.

use std::cmp::Ordering;

use serde_json::Number;

use super::switch::Switch;
use crate::crd::schema::{Schema, Type};
use crate::text::code;
use crate::text::diagnostic::Diagnostic;

/// From here on a float cannot hold every integer.
const FIRST_INEXACT_INTEGER: f64 = (1_u64 << 53) as f64;
/// The relative error that the server forgives in a whole number.
const ROUNDING_ERROR: f64 = 1e-9;

pub fn float(number: &Number) -> f64 {
    number.as_f64().unwrap_or_default()
}

/// Go's conversion of a float to an integer on amd64, where whatever is out of range becomes the least.
pub fn truncated(number: &Number) -> i64 {
    if float(number) < i64::MAX as f64 { float(number) as i64 } else { i64::MIN }
}

/// As IsFloat64AJSONInteger in go-openapi/swag, which forgives a rounding error just above a positive integer and
/// no other.
pub fn is_whole(value: f64) -> bool {
    let is_near = value > 1.0 && value.fract() / (value + value.trunc()) < ROUNDING_ERROR;
    value.abs() < FIRST_INEXACT_INTEGER && (value.fract() == 0.0 || is_near)
}

/// The Go type that must be able to hold a number, on a server with `Switch::FormatsByType`.
#[derive(Clone, Copy)]
pub enum Width {
    Int32,
    Int64,
    Float32,
}

/// A keyword whose value a `Width` cannot hold.
pub struct UnfitBound<'a> {
    pub keyword: &'static str,
    pub value: &'a Number,
}

impl Width {
    /// `None` where any number fits.
    pub fn of(types: &[Type], format: Option<&str>) -> Option<Width> {
        match (types, format) {
            ([Type::Integer], Some("int32")) => Some(Width::Int32),
            ([Type::Integer], _) => Some(Width::Int64),
            ([Type::Number], Some("float")) => Some(Width::Float32),
            _ => None,
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Width::Int32 => "the format int32",
            Width::Int64 => "a 64-bit integer",
            Width::Float32 => "the format float",
        }
    }

    /// As IsValueValidAgainstRange in kube-openapi, which prints the number and parses it as the Go type.
    fn holds(self, value: f64) -> bool {
        match self {
            Width::Int32 => value.fract() == 0.0 && (f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(&value),
            // The least integer is printed with too few digits, and so no longer fits.
            Width::Int64 => value.fract() == 0.0 && value.abs() < i64::MAX as f64,
            Width::Float32 => (value as f32).is_finite(),
        }
    }

    /// The server keeps bounds as floats, so even the greatest 64-bit integer is rounded up until it does not fit.
    pub fn unfit_bounds(self, schema: &Schema) -> Vec<UnfitBound<'_>> {
        let bounds = [("minimum", &schema.minimum), ("maximum", &schema.maximum), ("multipleOf", &schema.multiple_of)];
        let mut unfit = Vec::new();
        for (keyword, value) in bounds {
            if let Some(value) = value
                && !self.holds(float(value))
            {
                unfit.push(UnfitBound { keyword, value });
            }
        }
        unfit
    }

    /// Why the server refuses a number for its width, if it does.
    pub fn objection(self, number: &Number, schema: &Schema) -> Option<Diagnostic> {
        let since = Switch::FormatsByType.since();
        let is_exact = matches!(self, Width::Int64) && number.is_i64();
        let message = if !is_exact && !self.holds(float(number)) {
            format!("{number} does not fit {}, which Kubernetes checks from {since}", self.noun())
        } else {
            let UnfitBound { keyword, value } = self.unfit_bounds(schema).into_iter().next()?;
            format!("the {keyword} {value} does not fit {}, so from {since} Kubernetes takes no value", self.noun())
        };
        Some(Diagnostic::of(code::VALUE_OUTSIDE_FORMAT, message))
    }
}

/// As numberValidator in kube-openapi, once the width has been checked.
pub fn check(number: &Number, schema: &Schema, found: &mut Vec<Diagnostic>) {
    let mut out_of_bounds = |phrase: &str, bound: &Number| {
        let message = format!("{number} is not {phrase} {}", as_read(bound, number));
        found.push(Diagnostic::of(code::VALUE_OUT_OF_BOUNDS, message));
    };
    if let Some(minimum) = &schema.minimum {
        let order = compare(number, minimum);
        if schema.exclusive_minimum && order.is_le() {
            out_of_bounds("more than", minimum);
        } else if order.is_lt() {
            out_of_bounds("at least", minimum);
        }
    }
    if let Some(maximum) = &schema.maximum {
        let order = compare(number, maximum);
        if schema.exclusive_maximum && order.is_ge() {
            out_of_bounds("less than", maximum);
        } else if order.is_gt() {
            out_of_bounds("at most", maximum);
        }
    }
    if let Some(factor) = &schema.multiple_of
        && !is_multiple(number, factor)
    {
        let message = format!("{number} is not a multiple of {}", as_read(factor, number));
        found.push(Diagnostic::of(code::VALUE_NOT_A_MULTIPLE, message));
    }
}

/// The server compares an integer with the bound's integer part, whatever the schema's type is.
fn compare(number: &Number, bound: &Number) -> Ordering {
    match number.as_i64() {
        Some(whole) => whole.cmp(&truncated(bound)),
        None => float(number).total_cmp(&float(bound)),
    }
}

pub fn is_multiple(number: &Number, factor: &Number) -> bool {
    if let Some(whole) = number.as_i64() {
        return truncated(factor) > 0 && whole % truncated(factor) == 0;
    }
    let factor = float(factor);
    // The server multiplies by the inverse of a small factor, which rounds differently from dividing.
    let quotient = if factor < 1.0 { 1.0 / factor * float(number) } else { float(number) / factor };
    factor > 0.0 && is_whole(quotient)
}

/// A bound for a message, with what the server makes of it where that differs.
fn as_read(bound: &Number, number: &Number) -> String {
    let read = truncated(bound);
    if number.is_i64() && Number::from(read) != *bound {
        format!("{bound}, which for an integer is read as {read}")
    } else {
        bound.to_string()
    }
}
