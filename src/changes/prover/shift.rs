//! The changes to a schema that make a rule see the same resource differently, although they refuse nothing.

use super::sort::Sort;
use crate::crd::node::{Fate, Node};
use crate::crd::schema::{Schema, SchemaPath, Step};

/// How much a rule does with a value. Each use meets the shifts of those before it, and some more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Hash)]
pub enum Use {
    /// It selects from the value, loops over it, or compares it with a constant.
    Read,
    /// It compares the whole value with another.
    Compared,
    /// It passes the value to a function or an arithmetic operator.
    Computed,
    /// It may do anything with the value and its parts.
    Any,
}

#[derive(Clone)]
pub struct Shift {
    pub path: SchemaPath,
    /// Completes "now that ...".
    pub cause: &'static str,
}

/// The first shift in a value that matters to this use of it.
pub fn find(old: Node, new: Node, purpose: Use) -> Option<Shift> {
    if old.is_alike(new) {
        return None;
    }
    let sorts = Sort::of_schema(old.schema).zip(Sort::of_schema(new.schema));
    if let Some(cause) = own_shift(old, new, sorts, purpose) {
        return Some(Shift { path: SchemaPath::default(), cause });
    }
    let within = |step, mut shift: Shift| {
        shift.path.0.insert(0, step);
        shift
    };
    if let Some((before, after)) = old.schema.values().zip(new.schema.values())
        && after.nullable
        && !before.nullable
    {
        return Some(within(
            Step::Element,
            Shift { path: SchemaPath::default(), cause: "null values stay in the map" },
        ));
    }
    if purpose == Use::Read {
        return None;
    }
    for (step, _) in old.schema.children() {
        let Some((before, after)) = old.below(step).kept().zip(new.below(step).kept()) else { continue };
        // A rule takes a null field for an absent one, except when it compares whole objects.
        let keeps_null = step.is_some() && after.schema.nullable && !before.schema.nullable;
        let own = keeps_null.then(|| Shift { path: SchemaPath::default(), cause: "null stays in the object" });
        if let Some(shift) = own.or_else(|| find(before, after, purpose)) {
            return Some(within(Step::to(step), shift));
        }
    }
    None
}

fn own_shift(old: Node, new: Node, sorts: Option<(Sort, Sort)>, purpose: Use) -> Option<&'static str> {
    let keeps_others = |node: Node| matches!(node.other_fields(), Fate::Kept(_));
    Some(match sorts? {
        (Sort::Duration | Sort::Timestamp | Sort::Bytes, Sort::String | Sort::IntOrString) => {
            "the value is a plain string"
        }
        (Sort::String, Sort::Duration | Sort::Timestamp | Sort::Bytes) => "the value is no plain string",
        (Sort::Object, Sort::Map) => "the object is a map",
        (Sort::Map, Sort::Object) => "the map is an object",
        _ if purpose < Use::Compared => return None,
        (Sort::List, Sort::List) if ignores_order(old.schema) && !ignores_order(new.schema) => {
            "the order of the items counts"
        }
        (Sort::Object, Sort::Object) if keeps_others(new) && !keeps_others(old) => {
            "undeclared fields stay in the object"
        }
        _ if purpose < Use::Computed => return None,
        (Sort::Int, Sort::Double) => "the value is a double",
        (Sort::List, Sort::List) if old.schema.list_map_keys != new.schema.list_map_keys => "the items have other keys",
        _ if purpose == Use::Any && has_other_defaults(old.schema, new.schema) => OTHER_DEFAULT,
        _ => return None,
    })
}

pub const OTHER_DEFAULT: &str = "the field is defaulted differently";

fn ignores_order(list: &Schema) -> bool {
    matches!(list.list_type.as_deref(), Some("set" | "map"))
}

/// Whether a field of the object gained, lost or changed its default.
fn has_other_defaults(old: &Schema, new: &Schema) -> bool {
    new.properties.iter().any(|(name, field)| {
        field.default.as_ref() != old.properties.get(name).and_then(|field| field.default.as_ref())
    })
}
