//! Small values that the old schema takes. Where there is a choice, the new schema takes them too, so that a witness
//! shows one change and not its neighbours.

use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::route::{NodePair, Route, ValueStep};
use super::scalar;
use crate::crd::Kubernetes;
use crate::crd::node::Node;
use crate::crd::schema::{Schema, Type};
use crate::server::PartJudge;

/// The most items or fields that one list or map of a witness may have.
const MOST_ENTRIES: usize = 20_000;
/// The most values that one list or map may hold at any depth. Lists of lists multiply.
const MOST_VALUES: usize = 200_000;

pub struct Sampler<'a> {
    pub judge: PartJudge<'a>,
    /// The `apiVersion` and `kind` of the resources.
    type_meta: Value,
    samples: FxHashMap<(*const Schema, Option<*const Schema>), Option<Value>>,
}

/// A value, or its absence, that must stay at the end of some steps whatever else is edited.
#[derive(Clone, Copy)]
pub struct Pin<'p, 'a> {
    pub steps: &'p [(NodePair<'a>, ValueStep)],
    pub value: Option<&'p Value>,
}

impl<'a> Sampler<'a> {
    pub fn new(type_meta: Value, server: Kubernetes) -> Sampler<'a> {
        Sampler { judge: PartJudge::new(server), type_meta, samples: FxHashMap::default() }
    }

    pub fn takes(&mut self, node: Node<'a>, value: &Value) -> bool {
        self.judge.write(node, value.clone(), None).objections() == 0
    }

    /// `None` if no value was found.
    pub fn sample(&mut self, pair: NodePair<'a>) -> Option<Value> {
        let key = (std::ptr::from_ref(pair.old.schema), pair.new.map(|new| std::ptr::from_ref(new.schema)));
        if let Some(known) = self.samples.get(&key) {
            return known.clone();
        }
        let sample = self.build(pair);
        self.samples.insert(key, sample.clone());
        sample
    }

    fn build(&mut self, pair: NodePair<'a>) -> Option<Value> {
        let schema = pair.old.schema;
        let draft = match shape(pair) {
            _ if !schema.enumeration.is_empty() => {
                let other = pair.new.map_or(schema, |new| new.schema);
                return self.choose(pair, scalar::likely_choices(schema, other));
            }
            Some(Type::Object) => self.object(pair, least(pair, |schema| schema.min_properties))?,
            Some(Type::Array) => self.list(pair, least(pair, |schema| schema.min_items))?,
            _ => {
                let mut values = scalar::ordinary(schema);
                values.extend(pair.new.iter().flat_map(|new| scalar::ordinary(new.schema)));
                if let Some(value) = self.choose(pair, values) {
                    return Some(value);
                }
                return self.choose(pair, scalar::edges(schema, schema)).or_else(|| self.mend(pair, "a".into(), None));
            }
        };
        self.mend(pair, draft, None)
    }

    /// The first value that both schemas take, or else the first that the old one takes.
    fn choose(&mut self, pair: NodePair<'a>, values: Vec<Value>) -> Option<Value> {
        let mut fallback = None;
        for value in values {
            if !self.takes(pair.old, &value) {
                continue;
            }
            if pair.new.is_none_or(|new| self.takes(new, &value)) {
                return Some(value);
            }
            fallback.get_or_insert(value);
        }
        fallback
    }

    /// An object with its required fields, and with others until it has `size`. Its own rules are not yet met.
    pub fn object(&mut self, pair: NodePair<'a>, size: usize) -> Option<Value> {
        let mut fields = Map::new();
        if pair.old.is_resource() {
            let embedded = json!({ "apiVersion": "v1", "kind": "ConfigMap" });
            let type_meta = if pair.old.is_root() { &self.type_meta } else { &embedded };
            fields.extend(type_meta.as_object()?.clone());
            let name = self.sample(pair.field("metadata")?.field("name")?)?;
            fields.insert("metadata".to_owned(), json!({ "name": name }));
        }
        for name in &pair.old.schema.required {
            if !fields.contains_key(name.as_str()) {
                fields.insert(name.to_string(), self.sample(pair.field(name)?)?);
            }
        }
        let now_required = pair.new.iter().flat_map(|new| &new.schema.required);
        for name in now_required.filter(|name| !(pair.old.is_root() && *name == "status")) {
            self.add_field(pair, name, &mut fields);
        }
        let free_keys = pair.free_keys().take(size.min(MOST_ENTRIES));
        for name in pair.old.schema.properties.keys().cloned().chain(free_keys) {
            if fields.len() >= size {
                break;
            }
            self.add_field(pair, &name, &mut fields);
        }
        Some(fields.into())
    }

    fn add_field(&mut self, pair: NodePair<'a>, name: &str, fields: &mut Map<String, Value>) {
        if !fields.contains_key(name)
            && let Some(value) = pair.field(name).and_then(|field| self.sample(field))
        {
            fields.insert(name.to_owned(), value);
        }
    }

    /// A list of items that are as distinct as its type asks. Its own rules are not yet met.
    pub fn list(&mut self, pair: NodePair<'a>, size: usize) -> Option<Value> {
        if size == 0 {
            return Some(json!([]));
        }
        let first = self.sample(pair.items())?;
        if size > MOST_ENTRIES || size * count_values(&first) > MOST_VALUES {
            return None;
        }
        let mut items = vec![first];
        for index in 1..size {
            // If only the new schema wants distinct items and there are no more, repeats will do.
            let item = self.another_item(pair, &items[0], index).unwrap_or_else(|| items[0].clone());
            items.push(item);
        }
        Some(items.into())
    }

    /// An item to stand in one list with `first`, and with those of other indexes.
    pub fn another_item(&mut self, list: NodePair<'a>, first: &Value, index: usize) -> Option<Value> {
        let keys: Vec<&str> =
            list.nodes().flat_map(|node| &node.schema.list_map_keys).map(|key| key.as_str()).collect();
        if !keys.is_empty() {
            return keys.iter().find_map(|key| self.with_other_field(list.items(), first, key, index));
        }
        let is_set = list.nodes().any(|node| node.schema.list_type.as_deref() == Some("set"));
        let has_rules = !list.old.schema.validations.is_empty();
        if is_set || has_rules { self.variant(list.items(), first, index) } else { Some(first.clone()) }
    }

    /// A value that differs from `first`, and from those of other indexes. The first index is 1.
    pub fn variant(&mut self, pair: NodePair<'a>, first: &Value, index: usize) -> Option<Value> {
        match first {
            Value::Object(fields) => {
                let declared = pair.old.schema.properties.keys().map(|name| name.as_str());
                let mut names = fields.keys().map(String::as_str).chain(declared);
                names.find_map(|name| self.with_other_field(pair, first, name, index))
            }
            Value::Array(items) => self.list(pair, items.len() + index),
            _ => {
                let variants = scalar::variants(first, pair.old.schema, index);
                variants.into_iter().find(|variant| variant != first && self.takes(pair.old, variant))
            }
        }
    }

    pub fn with_other_field(&mut self, pair: NodePair<'a>, object: &Value, name: &str, index: usize) -> Option<Value> {
        let field = pair.field(name)?;
        let present = object.get(name).or(field.old.schema.default.as_deref()).cloned();
        let first = present.or_else(|| self.sample(field))?;
        let mut object = object.clone();
        ValueStep::Key(name.into()).put(&mut object, Some(self.variant(field, &first, index)?));
        Some(object)
    }

    /// Values of a size: strings of so many characters, a list of so many items or an object of so many fields.
    pub fn of_size(&mut self, pair: NodePair<'a>, size: usize) -> Vec<Value> {
        // What only the new schema requires would make the value larger than was asked.
        let draft = match shape(pair) {
            Some(Type::Object) => self.object(NodePair { new: None, ..pair }, size),
            Some(Type::Array) => self.list(pair, size),
            _ => return scalar::texts_of_length(pair.old.schema, size).into_iter().map(Value::from).collect(),
        };
        draft.into_iter().collect()
    }

    /// Sets or removes the value at the end of some steps, and makes what is missing on the way.
    pub fn set(&mut self, value: &mut Value, pin: Pin<'_, 'a>) -> Option<()> {
        let [(_, step), rest @ ..] = pin.steps else {
            *value = pin.value?.clone();
            return Some(());
        };
        let Some((child, _)) = rest.first() else {
            step.put(value, pin.value.cloned());
            return Some(());
        };
        if step.within(value).is_none() {
            step.put(value, Some(self.sample(*child)?));
        }
        self.set(step.within(value)?, Pin { steps: rest, ..pin })
    }

    /// A value for the start of a route that has `end` at its end, or lacks the field there.
    pub fn surround(&mut self, route: &Route<'a>, end: Option<&Value>) -> Option<Value> {
        let mut inner = end.cloned();
        for (depth, (pair, step)) in route.steps.iter().enumerate().rev() {
            let mut value = self.sample(*pair)?;
            step.put(&mut value, inner);
            inner = Some(self.mend(*pair, value, Some(Pin { steps: &route.steps[depth..], value: end }))?);
        }
        inner
    }
}

/// The type to build. Where the old schema takes any, it is one that the new schema takes.
pub fn shape(pair: NodePair) -> Option<Type> {
    let of = |node: Node| {
        let has_fields = node.is_resource() || !node.schema.properties.is_empty();
        node.schema.kind.or(has_fields.then_some(Type::Object))
    };
    if pair.old.schema.int_or_string { None } else { pair.nodes().find_map(of) }
}

/// The least size that both schemas allow, or else that the old one does.
fn least(pair: NodePair, keyword: fn(&Schema) -> Option<i64>) -> usize {
    let old = pair.old.schema;
    let most = old.max_items.or(old.max_properties).unwrap_or(MOST_ENTRIES as i64);
    let sizes = pair.nodes().filter_map(|node| keyword(node.schema)).filter(|size| *size <= most);
    sizes.max().and_then(|size| size.try_into().ok()).unwrap_or(0)
}

/// A value and all those within it. A long string counts as many.
pub fn count_values(value: &Value) -> usize {
    const BYTES_PER_VALUE: usize = 16;
    match value {
        Value::Array(items) => 1 + items.iter().map(count_values).sum::<usize>(),
        Value::Object(fields) => 1 + fields.values().map(count_values).sum::<usize>(),
        Value::String(text) => 1 + text.len() / BYTES_PER_VALUE,
        _ => 1,
    }
}
