//! Merges the variants of an enum into one schema that takes them all.
//!
//! What the variants agree on goes into that schema. What they differ in goes into a check for each: a schema
//! without types, such as may stand in a branch of `oneOf`.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Converter, any_value, dropped, is_only_null, move_enum_to_all_of, set_kinds, unchecked, without_prose};
use crate::crd::schema::{Additional, Schema, Type};
use crate::text::data::Text;
use crate::text::source::Span;
use crate::types::template::reference;

const NUMBERS: &[Type] = &[Type::Integer, Type::Number];

/// Keywords that go together, with the types that they check. A value of another type passes them.
const TYPED_CHECKS: [(&[&str], &[Type]); 10] = [
    (&["minimum", "exclusiveMinimum"], NUMBERS),
    (&["maximum", "exclusiveMaximum"], NUMBERS),
    (&["multipleOf"], NUMBERS),
    (&["minLength"], &[Type::String]),
    (&["maxLength"], &[Type::String]),
    (&["pattern"], &[Type::String]),
    (&["minItems"], &[Type::Array]),
    (&["maxItems"], &[Type::Array]),
    (&["minProperties"], &[Type::Object]),
    (&["maxProperties"], &[Type::Object]),
];

/// What tells a variant from the others, and so always goes into its check.
const OWN_CHECKS: [&str; 5] = ["required", "allOf", "oneOf", "anyOf", "not"];

/// What may not stand in a branch, so it is kept only if the variants agree on it.
const STRUCTURAL: [&[&str]; 5] = [
    &["default"],
    &["x-kubernetes-validations"],
    &["x-kubernetes-list-type", "x-kubernetes-list-map-keys"],
    &["x-kubernetes-map-type"],
    &["x-kubernetes-embedded-resource"],
];

pub struct Merged {
    pub schema: Schema,
    /// With their references spelled out. Empty if they did not have to be, or could not be.
    pub variants: Vec<Schema>,
    /// One for each variant, with what it demands beyond `schema`.
    pub checks: Vec<Schema>,
}

impl Merged {
    fn without_checks(schema: Schema, count: usize) -> Merged {
        Merged { schema, variants: Vec::new(), checks: vec![Schema::default(); count] }
    }

    /// The indices of the variants that have one of these types.
    fn of_kind(&self, kinds: &[Type]) -> Vec<usize> {
        let has_kind = |index: &usize| self.variants[*index].kind.is_some_and(|kind| kinds.contains(&kind));
        (0..self.variants.len()).filter(has_kind).collect()
    }

    /// Gives the merged schema these keywords if those variants agree on them, and says whether they do.
    fn take_if_agreed(&mut self, keywords: &[&str], indices: &[usize]) -> bool {
        let mut stated = indices.iter().map(|index| only(keywords, &self.variants[*index]));
        let Some(first) = stated.next() else { return true };
        let is_agreed = stated.all(|other| other == first);
        if is_agreed {
            copy(keywords, &first, &mut self.schema);
        }
        is_agreed
    }

    fn leave_to_checks(&mut self, keywords: &[&str], indices: &[usize]) {
        for index in indices {
            copy(keywords, &self.variants[*index], &mut self.checks[*index]);
        }
    }

    fn merge_keywords(&mut self) {
        let typed = self.of_kind(&Type::ALL);
        for (keywords, kinds) in TYPED_CHECKS {
            let indices = self.of_kind(kinds);
            if !self.take_if_agreed(keywords, &indices) {
                self.leave_to_checks(keywords, &indices);
            }
        }
        self.leave_to_checks(&OWN_CHECKS, &typed);
        if !self.take_if_agreed(&["format"], &typed) {
            // The format of a number says no more than its bounds do.
            self.leave_to_checks(&["format"], &self.of_kind(&[Type::String]));
        }
        for keywords in STRUCTURAL {
            if !self.take_if_agreed(keywords, &typed) {
                dropped(&mut self.schema, &format!("the variants differ in `{}`, so it is dropped", keywords[0]));
            }
        }
    }

    fn merge_enums(&mut self) {
        if self.variants.iter().all(|variant| !variant.enumeration.is_empty()) {
            for value in self.variants.iter().flat_map(|variant| &variant.enumeration) {
                if !value.is_null() && !self.schema.enumeration.contains(value) {
                    self.schema.enumeration.push(value.clone());
                }
            }
        }
        for (variant, check) in self.variants.iter().zip(&mut self.checks) {
            if variant.enumeration != self.schema.enumeration {
                check.enumeration.clone_from(&variant.enumeration);
            }
            if variant.nullable {
                move_enum_to_all_of(check);
            }
        }
    }

    /// A branch may state no type, and a string passes any check that is meant for an object. So that a misspelt
    /// unit variant does not pass for a variant with data, their checks refuse all but the empty string.
    fn keep_strings_apart(&mut self) {
        let strings = self.of_kind(&[Type::String]);
        if strings.is_empty() || strings.iter().any(|index| self.checks[*index] == Schema::default()) {
            return;
        }
        for index in self.of_kind(&Type::ALL) {
            if !strings.contains(&index) {
                self.checks[index].max_length = Some(0);
            }
        }
    }
}

impl Converter<'_> {
    /// `forms` is not empty. If they are all one type, a reference to it stays a reference.
    pub(super) fn merge(&mut self, forms: &[Schema]) -> Merged {
        let essence = |form: &Schema| Schema { nullable: false, ..without_prose(form) };
        if forms.iter().all(|form| essence(form) == essence(&forms[0])) {
            let nullable = forms.iter().any(|form| form.nullable);
            return Merged::without_checks(Schema { nullable, ..forms[0].clone() }, forms.len());
        }
        self.merge_spelled_out(forms, forms[0].origin.span())
    }

    pub(super) fn merge_spelled_out(&mut self, forms: &[Schema], place: Option<Span>) -> Merged {
        let mut schema = Schema::default();
        schema.origin.place.0 = place;
        schema.description = forms.iter().find_map(|form| form.description.clone());
        let attempt = |converter: &mut Self| {
            let variants: Option<Vec<Schema>> = forms.iter().map(|form| converter.spelled_out(form)).collect();
            Some(converter.merge_variants(schema.clone(), variants?))
        };
        // Two recursive types would be merged for ever, one level after another.
        let references: Vec<&str> = forms.iter().filter_map(|form| reference::of(form)?.as_str()).collect();
        let merged = if references.is_empty() {
            attempt(self)
        } else {
            self.unless_recursive(&format!("merge {}", references.join(" ")), attempt)
        };
        merged.unwrap_or_else(|| {
            let mut schema = Schema { nullable: true, preserve_unknown_fields: Some(true), ..schema };
            unchecked(&mut schema, "a variant is recursive or defined in another file, so the value goes unchecked");
            Merged::without_checks(schema, forms.len())
        })
    }

    fn merge_variants(&mut self, mut schema: Schema, variants: Vec<Schema>) -> Merged {
        schema.nullable = variants.iter().any(|variant| variant.nullable);
        if let Some(untyped) = variants.iter().find(|variant| variant.kind.is_none() && !is_only_null(variant)) {
            schema.preserve_unknown_fields = Some(true);
            schema.origin.faults.extend(untyped.origin.faults.iter().cloned());
            // Where one variant is any value, there was nothing to check.
            if without_prose(untyped) == Schema::default() {
                schema.nullable = true;
            } else if without_prose(untyped) != (Schema { nullable: true, ..any_value() }) {
                unchecked(&mut schema, "a variant has several types itself, so the value goes unchecked");
            }
            return Merged::without_checks(schema, variants.len());
        }
        let kinds: Vec<Type> = variants.iter().filter_map(|variant| variant.kind).collect();
        set_kinds(&mut schema, &kinds);
        for variant in &variants {
            schema.origin.faults.extend(variant.origin.faults.iter().cloned());
        }
        let mut merged = Merged { schema, checks: vec![Schema::default(); variants.len()], variants };
        merged.merge_keywords();
        merged.merge_enums();
        self.merge_properties(&mut merged);
        self.merge_maps(&mut merged);
        self.merge_items(&mut merged);
        merged.keep_strings_apart();
        merged
    }

    fn merge_properties(&mut self, merged: &mut Merged) {
        let objects = merged.of_kind(&[Type::Object]);
        let names: BTreeSet<&Text> = merged.variants.iter().flat_map(|variant| variant.properties.keys()).collect();
        for name in names {
            let mut owners = Vec::new();
            let mut forms = Vec::new();
            for index in &objects {
                if let Some(field) = merged.variants[*index].properties.get(name) {
                    owners.push(*index);
                    forms.push(Schema::clone(field));
                }
            }
            if forms.is_empty() {
                continue;
            }
            // The API server would put the default into the other variants too.
            let has_own_default = owners.len() < objects.len() && forms.iter().any(|form| form.default.is_some());
            if has_own_default {
                for form in &mut forms {
                    form.default = None;
                }
            }
            let Merged { schema: mut field, checks, .. } = self.merge(&forms);
            if has_own_default {
                dropped(&mut field, "not every variant has this field, so its default is dropped");
            }
            merged.schema.properties.insert(name.clone(), Arc::new(field));
            for (index, check) in owners.into_iter().zip(checks) {
                if check != Schema::default() {
                    merged.checks[index].properties.insert(name.clone(), Arc::new(check));
                }
            }
        }
    }

    fn merge_maps(&mut self, merged: &mut Merged) {
        let objects = merged.of_kind(&[Type::Object]);
        let values: Vec<Schema> =
            merged.variants.iter().filter_map(Schema::values).map(|values| Schema::clone(values)).collect();
        if objects.iter().any(|index| merged.variants[*index].preserves_unknown_fields()) {
            merged.schema.preserve_unknown_fields = Some(true);
        }
        if values.is_empty() {
            return;
        }
        if values.len() == objects.len() && merged.schema.properties.is_empty() {
            merged.schema.additional_properties = Some(Additional::Schema(Arc::new(self.any_of(&values))));
        } else {
            merged.schema.preserve_unknown_fields = Some(true);
            unchecked(&mut merged.schema, "one variant is a map and another a struct, so the map goes unchecked");
        }
    }

    fn merge_items(&mut self, merged: &mut Merged) {
        let lists = merged.of_kind(&[Type::Array]);
        let forms: Vec<Schema> = lists
            .iter()
            .map(|index| merged.variants[*index].items.as_deref().cloned().unwrap_or_else(any_value))
            .collect();
        if forms.is_empty() {
            return;
        }
        let Merged { schema: items, checks, .. } = self.merge(&forms);
        merged.schema.items = Some(Arc::new(items));
        for (index, check) in lists.into_iter().zip(checks) {
            if check != Schema::default() {
                merged.checks[index].items = Some(Arc::new(check));
            }
        }
    }
}

fn copy(keywords: &[&str], from: &Schema, into: &mut Schema) {
    for keyword in keywords {
        into.copy_keyword(keyword, from);
    }
}

fn only(keywords: &[&str], from: &Schema) -> Schema {
    let mut schema = Schema::default();
    copy(keywords, from, &mut schema);
    schema
}
