//! `oneOf` and `anyOf`, in which schemars writes enums and options.
//!
//! A CRD must declare every field outside its junctors, whose branches may only check values. So the variants are
//! merged into one schema, and each leaves behind a branch with what it alone demands.

use std::sync::Arc;

use super::merge::Merged;
use super::{Converter, any_value, is_false, is_only_null, join, unchecked};
use crate::crd::schema::{Schema, Type};
use crate::text::yaml::Node;

#[derive(Clone, Copy, PartialEq)]
pub enum Junctor {
    OneOf,
    AnyOf,
}

impl Junctor {
    pub fn keyword(self) -> &'static str {
        match self {
            Junctor::OneOf => "oneOf",
            Junctor::AnyOf => "anyOf",
        }
    }

    fn branches(self, schema: &Schema) -> &[Arc<Schema>] {
        match self {
            Junctor::OneOf => &schema.one_of,
            Junctor::AnyOf => &schema.any_of,
        }
    }

    fn set(self, schema: &mut Schema, branches: Vec<Arc<Schema>>) {
        match self {
            Junctor::OneOf => schema.one_of = branches,
            Junctor::AnyOf => schema.any_of = branches,
        }
    }

    /// A schema has room for one junctor of each sort, its inlined parts included. A second goes into `allOf`.
    pub fn add(self, schema: &mut Schema, branches: Vec<Arc<Schema>>) {
        if branches.is_empty() {
            return;
        }
        let is_taken = |holder: &Schema| !self.branches(holder).is_empty();
        if is_taken(schema) || schema.all_of.iter().any(|part| is_taken(part)) {
            let mut holder = Schema::default();
            self.set(&mut holder, branches);
            schema.all_of.push(Arc::new(holder));
        } else {
            self.set(schema, branches);
        }
    }
}

impl Converter<'_> {
    pub(super) fn add_union(&mut self, schema: &mut Schema, junctor: Junctor, branches: &[Node]) {
        // Branches that only name required fields are legal as they stand.
        let only_requires = |branch: &Node| matches!(branch.entries(), [only] if only.key == "required");
        if branches.iter().all(only_requires) {
            let checks = branches.iter().filter_map(|branch| Schema::from_value(&branch.to_value()));
            return junctor.add(schema, checks.map(Arc::new).collect());
        }
        let is_flattened = schema.is(Type::Object) && !schema.nullable;
        let mut variants = Vec::new();
        for branch in branches.iter().filter(|branch| !is_false(branch)) {
            let variant = self.convert(branch, self.source.span(branch.range()), schema.kind);
            if is_flattened {
                variants.extend(flattened(variant));
            } else if is_only_null(&variant) {
                schema.nullable = true;
            } else {
                variants.push(variant);
            }
        }
        // An `Option<T>` keeps its reference, so that the overrides still know the type.
        if variants.len() <= 1 {
            return join(schema, variants.pop().unwrap_or_default());
        }
        let mut merged = self.merge_spelled_out(&variants, schema.origin.span());
        self.check_own_fields(schema, &mut merged);
        let mut whole = merged.with_checks(junctor);
        // These were the words of one variant.
        whole.description = None;
        join(schema, whole);
    }

    /// One schema for a value that has any of these forms.
    pub(super) fn any_of(&mut self, forms: &[Schema]) -> Schema {
        self.merge(forms).with_checks(Junctor::AnyOf)
    }

    /// A field that `schema` declares itself stays as it is there, so all that a variant says of it is a check.
    fn check_own_fields(&mut self, schema: &Schema, merged: &mut Merged) {
        for (variant, check) in merged.variants.iter().zip(&mut merged.checks) {
            for (name, field) in &variant.properties {
                let Some(own) = schema.properties.get(name) else { continue };
                let mut both = self.merge(&[Schema::clone(own), Schema::clone(field)]);
                match both.checks.pop().filter(|of_field| *of_field != Schema::default()) {
                    Some(of_field) => check.properties.insert(name.clone(), Arc::new(of_field)),
                    None => check.properties.remove(name),
                };
            }
        }
    }
}

/// What serde makes of a variant among the fields of a struct. schemars sometimes gives the form that the variant
/// has when it stands alone.
fn flattened(variant: Schema) -> Vec<Schema> {
    match variant.kind {
        // An untagged unit variant adds no field.
        None if is_only_null(&variant) => vec![Schema::of(Type::Object)],
        None | Some(Type::Object) => vec![variant],
        // A tagged one adds its name, with a null.
        Some(Type::String) => variant.enumeration.iter().filter_map(|name| name.as_str()).map(null_field).collect(),
        // serde refuses to flatten anything else.
        Some(_) => Vec::new(),
    }
}

fn null_field(name: &str) -> Schema {
    let null = Schema { nullable: true, enumeration: vec![serde_json::Value::Null], ..any_value() };
    let mut object = Schema::of(Type::Object);
    object.properties.insert(name.into(), Arc::new(null));
    object.required.push(name.into());
    object
}

impl Merged {
    /// The merged schema, with a branch for each variant if that refuses anything more.
    pub fn with_checks(self, wanted: Junctor) -> Schema {
        let are_structs = !self.variants.is_empty() && self.variants.iter().all(|variant| variant.is(Type::Object));
        let is_one_of = wanted == Junctor::OneOf && are_structs && self.are_exclusive();
        let Merged { mut schema, checks, .. } = self;
        if wanted == Junctor::OneOf && are_structs && !is_one_of {
            unchecked(&mut schema, "a CRD cannot tell these variants apart, so a value may mix their fields");
        }
        let lists_values = |check: &Schema| Schema { enumeration: Vec::new(), ..check.clone() } == Schema::default();
        let takes_anything = checks.contains(&Schema::default());
        if takes_anything || (!schema.enumeration.is_empty() && checks.iter().all(lists_values)) {
            return schema;
        }
        let mut branches: Vec<Arc<Schema>> = Vec::new();
        for check in checks.into_iter().map(Arc::new) {
            if !branches.contains(&check) {
                branches.push(check);
            }
        }
        let junctor = if is_one_of { Junctor::OneOf } else { Junctor::AnyOf };
        junctor.add(&mut schema, branches);
        schema
    }

    /// Whether no variant's values pass the check of another. The checks know no types, so under `oneOf` a valid
    /// value could otherwise be refused for passing two.
    fn are_exclusive(&self) -> bool {
        let indices = 0..self.variants.len();
        indices.clone().all(|ours| indices.clone().all(|theirs| ours == theirs || self.never_passes(ours, theirs)))
    }

    fn never_passes(&self, ours: usize, theirs: usize) -> bool {
        let variant = &self.variants[ours];
        let is_closed = !variant.preserves_unknown_fields() && variant.values().is_none();
        let lacks_a_field = self.checks[theirs].required.iter().any(|name| !variant.properties.contains_key(name));
        let has_another_tag = variant.required.iter().any(|name| {
            let values = |index: usize| self.checks[index].properties.get(name).map_or(&[][..], |tag| &tag.enumeration);
            let (ours, theirs) = (values(ours), values(theirs));
            !ours.is_empty() && !theirs.is_empty() && !ours.iter().any(|value| theirs.contains(value))
        });
        (is_closed && lacks_a_field) || has_another_tag
    }
}
