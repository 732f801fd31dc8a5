//! The bounds of numbers: those that a schema states, and those of the Rust integer that its `format` names.

use serde_json::Number;

use crate::crd::schema::{Schema, Type};
use crate::text::yaml::{Kind, Node};

struct Width {
    /// As schemars names it.
    format: &'static str,
    /// The narrowest of Kubernetes' two formats that holds it.
    in_crd: &'static str,
    minimum: Option<i64>,
    /// The API server reads an integer as an int64, so a type that reaches that far needs no bound.
    maximum: Option<i64>,
}

const fn width(format: &'static str, in_crd: &'static str, minimum: Option<i64>, maximum: Option<i64>) -> Width {
    Width { format, in_crd, minimum, maximum }
}

/// Before Kubernetes 1.36 a format checks nothing, so even an `int32` needs its bounds.
const WIDTHS: [Width; 12] = [
    width("int8", "int32", Some(i8::MIN as i64), Some(i8::MAX as i64)),
    width("int16", "int32", Some(i16::MIN as i64), Some(i16::MAX as i64)),
    width("int32", "int32", Some(i32::MIN as i64), Some(i32::MAX as i64)),
    width("int64", "int64", None, None),
    width("int128", "int64", None, None),
    width("int", "int64", None, None),
    width("uint8", "int32", Some(0), Some(u8::MAX as i64)),
    width("uint16", "int32", Some(0), Some(u16::MAX as i64)),
    width("uint32", "int64", Some(0), Some(u32::MAX as i64)),
    width("uint64", "int64", Some(0), None),
    width("uint128", "int64", Some(0), None),
    width("uint", "int64", Some(0), None),
];

#[derive(Clone, Copy)]
enum Side {
    Lower,
    Upper,
}

/// A CRD has one bound on each side, so of several the strictest stands.
pub fn set_bounds(schema: &mut Schema, node: &Node) {
    for (keyword, side) in [("exclusiveMinimum", Side::Lower), ("exclusiveMaximum", Side::Upper)] {
        match node.get(keyword).map(|value| &value.kind) {
            Some(Kind::Number(limit)) => side.tighten(schema, Bound { limit: limit.clone(), is_exclusive: true }),
            // OpenAPI 3.0 writes a flag beside the bound, as a CRD does.
            Some(Kind::Bool(is_exclusive)) => *side.keywords(schema).1 = *is_exclusive,
            _ => {}
        }
    }
    let Some(width) = WIDTHS.iter().find(|width| schema.format.as_deref() == Some(width.format)) else { return };
    schema.format = Some(width.in_crd.into());
    if !schema.is(Type::Integer) {
        return;
    }
    for (limit, side) in [(width.minimum, Side::Lower), (width.maximum, Side::Upper)] {
        if let Some(limit) = limit {
            side.tighten(schema, Bound { limit: limit.into(), is_exclusive: false });
        }
    }
}

struct Bound {
    limit: Number,
    is_exclusive: bool,
}

impl Side {
    /// The bound on this side, and whether it is exclusive.
    fn keywords(self, schema: &mut Schema) -> (&mut Option<Number>, &mut bool) {
        match self {
            Side::Lower => (&mut schema.minimum, &mut schema.exclusive_minimum),
            Side::Upper => (&mut schema.maximum, &mut schema.exclusive_maximum),
        }
    }

    fn tighten(self, schema: &mut Schema, new: Bound) {
        let (limit, is_exclusive) = self.keywords(schema);
        let is_stricter = match (limit.as_ref().and_then(Number::as_f64), new.limit.as_f64()) {
            (Some(old), Some(limit)) if old == limit => new.is_exclusive,
            (Some(old), Some(limit)) => match self {
                Side::Lower => limit > old,
                Side::Upper => limit < old,
            },
            _ => true,
        };
        if is_stricter {
            *limit = Some(new.limit);
            *is_exclusive = new.is_exclusive;
        }
    }
}
