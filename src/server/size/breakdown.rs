//! Where the bytes of a CRD go, by type and by path, summed over its versions.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::weight::{Scale, Weight};
use crate::crd::Crd;
use crate::crd::schema::{Member, NamedType, Schema, SchemaPath};

const MOST_PARTS: usize = 10;
/// A path with less than one part in so many of the bytes is left out.
const LEAST_PATH_SHARE: u64 = 500;

/// A type or a path, with all that is below it.
#[derive(Serialize)]
pub struct Part {
    pub name: String,
    pub uses: usize,
    #[serde(flatten)]
    pub weight: Weight,
}

/// The heaviest first.
#[derive(Serialize)]
pub struct Breakdown {
    pub types: Vec<Part>,
    pub paths: Vec<Part>,
}

impl Breakdown {
    pub fn of(crd: &Crd) -> Breakdown {
        let mut tally = Tally { scale: Scale::remembering(), ..Tally::default() };
        let total: Weight = crd.schemas.iter().flatten().map(|schema| tally.scale.weigh(schema)).sum();
        tally.least_path = total.bytes / LEAST_PATH_SHARE;
        for schema in crd.schemas.iter().flatten() {
            tally.visit(schema, &mut SchemaPath::default());
        }
        Breakdown { types: heaviest(tally.types), paths: heaviest(tally.paths) }
    }
}

/// The parts by name.
type Sums = BTreeMap<String, Part>;

#[derive(Default)]
struct Tally<'a> {
    scale: Scale<'a>,
    /// A lighter path cannot be among the heaviest, and is not worth spelling out.
    least_path: u64,
    types: Sums,
    paths: Sums,
}

impl<'a> Tally<'a> {
    fn visit(&mut self, schema: &'a Arc<Schema>, path: &mut SchemaPath) {
        let weight = self.scale.weigh(schema);
        let is_telling = !is_wrapper(&mut self.scale, schema);
        let name = schema.origin.type_name();
        if let Some(name) = name
            && is_telling
        {
            add(&mut self.types, name, weight);
        }
        for inlined in inlined_types(schema) {
            let part = inlined_weight(&mut self.scale, schema, inlined);
            if name.is_none() || !is_nearly_all(part, weight) {
                add(&mut self.types, &inlined.name, part);
            }
        }
        let is_field = path.0.last().is_some_and(|step| step.field().is_some());
        if is_telling && is_field && weight.bytes >= self.least_path {
            add(&mut self.paths, &path.to_string(), weight);
        }
        for (name, child) in schema.children() {
            path.push(name);
            self.visit(child, path);
            path.pop();
        }
    }
}

/// Whether nearly all of a schema is one of its fields, whose row then says more than its own would.
fn is_wrapper<'a>(scale: &mut Scale<'a>, schema: &'a Arc<Schema>) -> bool {
    let whole = scale.weigh(schema);
    innermost(schema).properties.values().any(|property| is_nearly_all(scale.weigh(property), whole))
}

/// Whether a part is over nine tenths of the whole, so that rows for both would say the same.
fn is_nearly_all(part: Weight, whole: Weight) -> bool {
    part.bytes * 10 > whole.bytes * 9
}

/// The schema itself, or what the list or map that it is holds.
fn innermost(schema: &Arc<Schema>) -> &Arc<Schema> {
    schema.element().map_or(schema, innermost)
}

/// The named types whose fields stand among the schema's own.
fn inlined_types(schema: &Schema) -> impl Iterator<Item = &NamedType> {
    let members = schema.origin.named.iter().flat_map(|named| named.fields());
    members.filter_map(|member| match member {
        Member::Inline { inlined, .. } if !inlined.name.is_empty() => Some(&**inlined),
        _ => None,
    })
}

/// The properties that a type contributes to a schema.
fn inlined_weight<'a>(scale: &mut Scale<'a>, schema: &'a Schema, named: &NamedType) -> Weight {
    let properties =
        named.fields().iter().flat_map(Member::json_names).filter_map(|name| schema.properties.get_key_value(name));
    properties.map(|(name, property)| scale.weigh_property(name, property)).sum()
}

fn add(sums: &mut Sums, name: &str, weight: Weight) {
    match sums.get_mut(name) {
        Some(part) => {
            part.uses += 1;
            part.weight += weight;
        }
        None => _ = sums.insert(name.to_owned(), Part { name: name.to_owned(), uses: 1, weight }),
    }
}

fn heaviest(sums: Sums) -> Vec<Part> {
    let mut parts: Vec<Part> = sums.into_values().collect();
    parts.sort_by_key(|part| std::cmp::Reverse(part.weight.bytes));
    parts.truncate(MOST_PARTS);
    parts
}
