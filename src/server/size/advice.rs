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
    let same_body = |body: &'static str| move |_: &[&str]| body.to_owned();
    let (undescribe, uncheck) = (same_body("maxDescLen: 0"), same_body(KEEP_UNCHECKED));
    let drop_fields = |fields: &[&str]| format!("dropFields: [{}]", fields.join(", "));
    let Survey { by_type, by_path, .. } = survey;
    let options = [
        (
            "Drop descriptions. Only `kubectl explain` and editors lose anything.",
            choose(&by_type.descriptions, excess, undescribe)
                .or_else(|| choose(&by_path.descriptions, excess, undescribe)),
        ),
        (
            "Hide fields that you do not support. Resources that set them lose them.",
            choose(&by_type.fields, excess, drop_fields),
        ),
        (
            "Keep the data but not its schema. The server no longer checks or defaults it.",
            choose(&by_type.objects, excess, uncheck).or_else(|| choose(&by_path.objects, excess, uncheck)),
        ),
    ];
    let remedy = |(effect, chosen): (_, Option<_>)| chosen.map(|(config, saves)| Remedy { effect, config, saves });
    options.into_iter().filter_map(remedy).collect()
}

/// The bytes saved by each possible edit: a key of the config, and a field if the edit names one.
/// No byte is counted under two edits.
type Savings = BTreeMap<(String, String), u64>;

/// Takes the largest edits until they are enough.
fn choose(savings: &Savings, excess: u64, body: impl Fn(&[&str]) -> String) -> Option<(String, u64)> {
    let mut edits: Vec<_> = savings.iter().collect();
    edits.sort_by_key(|(_, saves)| std::cmp::Reverse(**saves));
    let (mut chosen, mut saved) = (BTreeMap::<&str, Vec<&str>>::new(), 0);
    for ((key, field), saves) in edits.into_iter().take(MOST_EDITS) {
        chosen.entry(key).or_default().push(field);
        saved += saves;
        if saved >= excess {
            return Some((chosen.iter().map(|(key, fields)| format!("{key}:\n  {}\n", body(fields))).collect(), saved));
        }
    }
    None
}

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
    *savings.entry((key.to_owned(), field.to_owned())).or_default() += saves;
}

impl<'a> Survey<'a> {
    /// Looks for the outermost named types that are more than a wrapper around another.
    fn find_types(&mut self, schema: &'a Arc<Schema>) {
        let whole = self.scale.weigh(schema).bytes;
        let own = schema.origin.named.as_deref().filter(|named| !named.name.is_empty());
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
        others.for_each(|(_, child)| self.find_types(child));
    }

    fn find_fields(&mut self, schema: &'a Schema, named: &NamedType) {
        for member in named.fields() {
            let Member::Field { go_name, json_name } = member else { continue };
            let Some(property) = schema.properties.get(json_name) else { continue };
            if !schema.required.contains(json_name) {
                add(
                    &mut self.by_type.fields,
                    &named.name,
                    go_name,
                    self.scale.weigh_property(json_name, property).bytes,
                );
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
            property.children().for_each(|(name, child)| self.find_objects(child, path.join(name), whole));
        }
    }

    /// Goes down while one part holds most of the bytes, to keep as much validation as possible.
    fn find_objects(&mut self, schema: &'a Arc<Schema>, path: SchemaPath, whole: u64) {
        let bytes = self.scale.weigh(schema).bytes;
        if bytes * 100 < whole {
            return;
        }
        if schema.children().any(|(name, child)| name.is_none() || self.scale.weigh(child).bytes * 2 > bytes) {
            return schema.children().for_each(|(name, child)| self.find_objects(child, path.join(name), whole));
        }
        let (key, saves) = (self.path_key(&path), self.unchecked_saving(schema));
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
