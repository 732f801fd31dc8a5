//! The config lines that would bring a CRD under its limits.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::breakdown::{inlined_types, inlined_weight, innermost};
use super::weight::{Scale, Weight};
use crate::crd::Crd;
use crate::crd::schema::{Member, NamedType, Schema, SchemaPath, Type};

/// Longer advice would not be read.
const MOST_EDITS: usize = 8;

const KEEP_UNCHECKED: &str = "additionalMarkers:
  - kubebuilder:validation:DropProperties
  - kubebuilder:pruning:PreserveUnknownFields";

/// One way to make a CRD small enough, sufficient by itself.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Remedy {
    /// What it does and what that costs, as a sentence.
    pub effect: &'static str,
    /// Lines for the overrides file.
    pub config: String,
    /// It saves at least so many bytes of JSON.
    pub saves: u64,
}

/// The least harmful first. `excess` is the bytes that must go.
pub fn remedies(crd: &Crd, excess: u64) -> Vec<Remedy> {
    let mut survey = Survey { scale: Scale::remembering(), crd: crd.name(), ..Survey::default() };
    for root in crd.schemas.iter().flatten() {
        survey.find_types(root);
        survey.find_paths(root);
    }
    let Survey { by_type, by_path, .. } = survey;
    // An edit of a type reaches all its uses, so edits of paths are offered only where those of types do not suffice.
    let remedies = [
        DROP_DESCRIPTIONS
            .choose(&by_type.descriptions, excess)
            .or_else(|| DROP_DESCRIPTIONS.choose(&by_path.descriptions, excess)),
        HIDE_FIELDS.choose(&by_type.fields, excess),
        DROP_SCHEMA.choose(&by_type.objects, excess).or_else(|| DROP_SCHEMA.choose(&by_path.objects, excess)),
    ];
    remedies.into_iter().flatten().collect()
}

/// A kind of edit.
struct Method {
    effect: &'static str,
    /// What to write under a key of the config, given the fields that were chosen for that key.
    body: fn(&[&str]) -> String,
}

const DROP_DESCRIPTIONS: Method = Method {
    effect: "Drop descriptions. Only `kubectl explain` and editors lose anything.",
    body: |_| "maxDescLen: 0".to_owned(),
};

const HIDE_FIELDS: Method = Method {
    effect: "Hide fields that you do not support. Resources that set them lose them.",
    body: |fields| format!("dropFields: [{}]", fields.join(", ")),
};

const DROP_SCHEMA: Method = Method {
    effect: "Keep the data but not its schema. The server no longer checks or defaults it.",
    body: |_| KEEP_UNCHECKED.to_owned(),
};

impl Method {
    /// Takes the largest edits until they are enough. `None` if a few of them are not.
    fn choose(&self, savings: &Savings, excess: u64) -> Option<Remedy> {
        let mut edits: Vec<_> = savings.iter().collect();
        edits.sort_by_key(|(_, saves)| std::cmp::Reverse(**saves));
        let mut fields_by_key: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        let mut saved = 0;
        for (target, saves) in edits.into_iter().take(MOST_EDITS) {
            fields_by_key.entry(&target.key).or_default().push(&target.field);
            saved += saves;
            if saved >= excess {
                let entries = fields_by_key.iter().map(|(key, fields)| format!("{key}:\n  {}\n", (self.body)(fields)));
                return Some(Remedy { effect: self.effect, config: entries.collect(), saves: saved });
            }
        }
        None
    }
}

/// What one edit names: a key of the config, and a field or else nothing.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct EditTarget {
    key: String,
    field: String,
}

/// The bytes saved by each possible edit. No byte is counted under two edits.
type Savings = BTreeMap<EditTarget, u64>;

#[derive(Default)]
struct Edits {
    descriptions: Savings,
    fields: Savings,
    objects: Savings,
}

#[derive(Default)]
struct Survey<'a> {
    scale: Scale<'a>,
    crd: &'a str,
    by_type: Edits,
    by_path: Edits,
}

fn add(savings: &mut Savings, key: &str, field: &str, saves: u64) {
    *savings.entry(EditTarget { key: key.to_owned(), field: field.to_owned() }).or_default() += saves;
}

impl<'a> Survey<'a> {
    /// Looks for the outermost named types that are more than a wrapper around another.
    fn find_types(&mut self, schema: &'a Arc<Schema>) {
        let whole = self.scale.weigh(schema).bytes;
        let own = schema.origin.named.as_deref().filter(|named| !named.name.is_empty());
        // A wrapper has over three quarters of its bytes in one child.
        let is_wrapper = schema.children().any(|(_, child)| self.scale.weigh(child).bytes * 4 > whole * 3);
        let types: Vec<&NamedType> = match own {
            _ if is_wrapper => Vec::new(),
            Some(named) => vec![named],
            None => inlined_types(schema).collect(),
        };
        for named in &types {
            let weight = inlined_weight(&mut self.scale, schema, named);
            add(&mut self.by_type.descriptions, &named.name, "", weight.description_bytes);
            self.find_fields(schema, named);
        }
        let claimed: Vec<_> = types.iter().flat_map(|named| named.fields()).flat_map(Member::json_names).collect();
        let others = schema.children().filter(|(name, _)| name.is_none_or(|name| !claimed.contains(&name)));
        for (_, child) in others {
            self.find_types(child);
        }
    }

    fn find_fields(&mut self, schema: &'a Schema, named: &NamedType) {
        for member in named.fields() {
            let Member::Field { go_name, json_name } = member else { continue };
            let Some(property) = schema.properties.get(json_name) else { continue };
            if !schema.required.contains(json_name) {
                let saves = self.scale.weigh_property(json_name, property).bytes;
                add(&mut self.by_type.fields, &named.name, go_name, saves);
            }
            let object = innermost(property);
            if let Some(name) = object.origin.type_name() {
                let saves = self.unchecked_saving(object);
                add(&mut self.by_type.objects, name, "", saves);
            }
        }
    }

    fn find_paths(&mut self, root: &'a Arc<Schema>) {
        let whole = self.scale.weigh(root).bytes;
        for (name, property) in &root.properties {
            let path = SchemaPath::default().join(Some(name));
            let below: Weight = property.children().map(|(_, child)| self.scale.weigh(child)).sum();
            let key = self.path_key(&path);
            add(&mut self.by_path.descriptions, &key, "", below.description_bytes);
            for (name, child) in property.children() {
                self.find_objects(child, path.join(name), whole);
            }
        }
    }

    /// Goes down while one part holds most of the bytes, to keep as much validation as possible.
    fn find_objects(&mut self, schema: &'a Arc<Schema>, path: SchemaPath, whole: u64) {
        let bytes = self.scale.weigh(schema).bytes;
        // Less than a hundredth of the whole is not worth an edit.
        if bytes * 100 < whole {
            return;
        }
        if schema.children().any(|(name, child)| name.is_none() || self.scale.weigh(child).bytes * 2 > bytes) {
            for (name, child) in schema.children() {
                self.find_objects(child, path.join(name), whole);
            }
            return;
        }
        let key = self.path_key(&path);
        let saves = self.unchecked_saving(schema);
        add(&mut self.by_path.objects, &key, "", saves);
    }

    /// Nothing is saved where rules would be left naming the fields that go.
    fn unchecked_saving(&mut self, object: &'a Schema) -> u64 {
        const ADDED: usize = r#""x-kubernetes-preserve-unknown-fields":true,"#.len();
        if !object.is(Type::Object) || !object.validations.is_empty() {
            return 0;
        }
        let properties = object.properties.iter().map(|(name, property)| self.scale.weigh_property(name, property));
        properties.sum::<Weight>().bytes.saturating_sub(ADDED as u64)
    }

    fn path_key(&self, path: &SchemaPath) -> String {
        serde_json::Value::from(format!("{}:{path}", self.crd)).to_string()
    }
}
