//! A number against the numeric keywords of its schema, with Go's arithmetic.

use std::cmp::Ordering;

use serde_json::Number;

use super::breach::{Breach, Wording};
use super::cause::{Cause, Objection};
use super::go_text;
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

    /// For a number, or one of its schema's bounds, that does not fit. `what` is the server's name for that.
    fn cause(self, what: &str, format: Option<&str>, wording: Wording) -> Cause {
        let type_name = if matches!(self, Width::Float32) { "number" } else { "integer" };
        let format = format.map_or("(default format)".to_owned(), |format| format!("with format {format}"));
        wording.unplaced(format!("{what} value must be of type {type_name} {format} in {}", wording.name()))
    }
}

/// As numberValidator in kube-openapi.
pub fn breaches(
    number: &Number,
    schema: &Schema,
    width: Option<Width>,
    wording: Wording,
    format: Option<&str>,
) -> Vec<Breach> {
    let since = Switch::FormatsByType.since();
    let mut breaches = Vec::new();
    if let Some(width) = width
        && !(matches!(width, Width::Int64) && number.is_i64() || width.holds(float(number)))
    {
        let message = format!("{number} does not fit {}, which Kubernetes checks from {since}", width.noun());
        breaches.push(Breach::new(
            Diagnostic::of(code::VALUE_OUTSIDE_FORMAT, message),
            width.cause("Checked", format, wording),
        ));
    }

    let bounds = [
        ("multipleOf", "MultipleOf", &schema.multiple_of),
        ("minimum", "Minimum boundary", &schema.minimum),
        ("maximum", "Maximum boundary", &schema.maximum),
    ];
    for (keyword, their_name, bound) in bounds {
        let Some(bound) = bound else { continue };
        let mut compared = number.clone();
        if let Some(width) = width.filter(|width| !width.holds(float(bound))) {
            let message = format!(
                "the {keyword} {bound} does not fit {}, so from {since} Kubernetes takes no value",
                width.noun()
            );
            breaches.push(Breach::new(
                Diagnostic::of(code::VALUE_OUTSIDE_FORMAT, message),
                width.cause(their_name, format, wording),
            ));
            // The server goes on with floats.
            compared = Number::from_f64(float(number)).unwrap_or(compared);
        }
        breaches.extend(match keyword {
            "multipleOf" => factor_breach(&compared, bound, wording),
            _ => bound_breach(&compared, bound, keyword == "minimum", schema, wording),
        });
    }
    breaches
}

fn bound_breach(number: &Number, bound: &Number, is_least: bool, schema: &Schema, wording: Wording) -> Option<Breach> {
    let (ours, theirs) = match (is_least, compare(number, bound)) {
        (true, Ordering::Less | Ordering::Equal) if schema.exclusive_minimum => ("more than", "greater than"),
        (true, Ordering::Less) => ("at least", "greater than or equal to"),
        (false, Ordering::Greater | Ordering::Equal) if schema.exclusive_maximum => ("less than", "less than"),
        (false, Ordering::Greater) => ("at most", "less than or equal to"),
        _ => return None,
    };
    let finding =
        Diagnostic::of(code::VALUE_OUT_OF_BOUNDS, format!("{number} is not {ours} {}", as_read(bound, number)));
    let demand = format!("be {theirs} {}", go_text::number(&like(number, bound)));
    Some(Breach::new(finding, wording.should(number.clone().into(), &demand)))
}

fn factor_breach(number: &Number, factor: &Number, wording: Wording) -> Option<Breach> {
    if is_multiple(number, factor) {
        return None;
    }
    let finding = Diagnostic::of(
        code::VALUE_NOT_A_MULTIPLE,
        format!("{number} is not a multiple of {}", as_read(factor, number)),
    );
    let factor = like(number, factor);
    let shown = go_text::number(&factor);
    let cause = if float(&factor) > 0.0 {
        wording.should(number.clone().into(), &format!("be a multiple of {shown}"))
    } else {
        let detail = format!("factor MultipleOf declared for {} must be positive: {shown}", wording.name());
        wording.cause(Objection::Invalid(Some(factor.into()), detail))
    };
    Some(Breach::new(finding, cause))
}

/// A bound, in the Go type of the number that is held to it.
fn like(number: &Number, bound: &Number) -> Number {
    if number.is_i64() {
        truncated(bound).into()
    } else {
        Number::from_f64(float(bound)).unwrap_or_else(|| bound.clone())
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
