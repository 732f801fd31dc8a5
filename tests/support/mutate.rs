//! Seeded changes to CRDs, and random resources for them. The changes stay near the edges of the server's rules.

use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::{Map, Value, json};

pub const ADMISSION: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/admission");

const ROOT_SCHEMA: &str = "/spec/versions/0/schema/openAPIV3Schema";

static WORDS: LazyLock<Value> = LazyLock::new(|| serde_yaml::from_str(include_str!("mutate.yaml")).unwrap());

/// The admission cases: name, whether the server took it, and whether it warned.
pub fn admission_cases() -> Vec<(String, bool, bool)> {
    let table = std::fs::read_to_string(format!("{ADMISSION}/verdicts.tsv")).unwrap();
    let rows = table.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>());
    rows.map(|row| (row[0].to_owned(), row[1] == "accepted", row[4] == "yes")).collect()
}

pub struct Mutator {
    pub rng: Rng,
    seeds: Vec<Value>,
}

impl Mutator {
    pub fn new(seed: u64) -> Mutator {
        let accepted =
            admission_cases().into_iter().filter(|(name, accepted, _)| *accepted && !name.starts_with("cel-"));
        let read = |(name, ..): (String, _, _)| std::fs::read_to_string(format!("{ADMISSION}/{name}.yaml")).unwrap();
        let seeds = accepted.map(read).map(|text| serde_yaml::from_str(&text).unwrap()).collect();
        Mutator { rng: Rng::with_seed(seed), seeds }
    }

    fn pick(&mut self, list: &Value) -> Value {
        self.rng.choice(list.as_array().unwrap()).unwrap().clone()
    }

    fn pick_entry(&mut self, table: &str) -> (&'static str, Value) {
        let (key, values) = self.rng.choice(WORDS[table].as_object().unwrap()).unwrap();
        (key, self.pick(values))
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    /// A valid CRD whose `.spec` has these properties.
    pub fn holding(properties: Value) -> Value {
        let mut crd = WORDS["crd"].clone();
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"] = properties;
        crd
    }

    /// A valid CRD after one or two changes.
    pub fn crd(&mut self) -> Value {
        let mut crd = match self.one_in(3) {
            true => self.rng.choice(&self.seeds).unwrap().clone(),
            false => Mutator::holding(json!({"a": self.pick(&WORDS["schemas"]), "b": self.pick(&WORDS["schemas"])})),
        };
        for _ in 0..self.rng.u32(1..=2) {
            if self.one_in(3) { self.change_document(&mut crd) } else { self.change_schema(&mut crd) }
        }
        crd
    }

    /// A CRD with many fields and a few changes to its schema, which the server may or may not take.
    pub fn roomy_crd(&mut self) -> Value {
        let mut crd = Mutator::holding(
            ["a", "b", "c", "d"].map(|name| (name, self.pick(&WORDS["schemas"]))).into_iter().collect(),
        );
        for _ in 0..self.rng.u32(..3) {
            self.change_schema(&mut crd);
        }
        crd["spec"]["scope"] = self.pick(&json!(["Namespaced", "Cluster"]));
        crd["spec"]["versions"][0]["subresources"] = self.pick(&WORDS["subresources"]);
        crd
    }

    /// A roomy CRD with a few CEL rules, some of which compare with the old value.
    pub fn ruled_crd(&mut self) -> Value {
        let mut crd = self.roomy_crd();
        let mut pointers = Vec::new();
        find_schemas(&crd, ROOT_SCHEMA.to_owned(), &mut pointers);
        for _ in 0..self.rng.u32(..4) {
            let schema = crd.pointer_mut(self.rng.choice(&pointers).unwrap()).unwrap();
            let typed = schema["type"].as_str().and_then(|kind| WORDS["rules"].get(kind));
            let rules = typed.filter(|_| self.rng.bool()).unwrap_or(&WORDS["rules"]["any"]);
            let rule = self.pick(rules);
            schema["x-kubernetes-validations"] = json!([if rule.is_string() { json!({ "rule": rule }) } else { rule }]);
        }
        crd
    }

    /// A stored resource of this name, which need not be valid, and the same after up to three changes.
    pub fn update(&mut self, crd: &Value, name: &str) -> (Value, Value) {
        let mut stored = self.resource(crd);
        stored["metadata"] = json!({ "name": name });
        let mut updated = stored.clone();
        for _ in 0..self.rng.u32(..4) {
            let part = if self.one_in(8) { "status" } else { "spec" };
            let schema = &crd.pointer(ROOT_SCHEMA).unwrap()["properties"][part];
            self.change_value(&mut updated[part], schema);
        }
        if self.one_in(8) {
            let (key, value) = self.pick_entry("metadata");
            // With another name it would not be an update.
            if key != "name" {
                updated["metadata"][key] = value;
            }
        }
        (stored, updated)
    }

    /// Changes one place at or within a value, and leaves the rest as it is.
    fn change_value(&mut self, value: &mut Value, schema: &Value) {
        match value {
            Value::Object(fields) if !self.one_in(8) => {
                let declared = schema["properties"].as_object().into_iter().flat_map(Map::keys);
                let names: Vec<String> = declared.chain(fields.keys()).cloned().collect();
                let name = self.rng.choice(names).unwrap_or("x".to_owned());
                if self.one_in(6) {
                    fields.shift_remove(&name);
                } else {
                    let inner = schema["properties"].get(&name).unwrap_or(&schema["additionalProperties"]);
                    self.change_value(fields.entry(name).or_insert(Value::Null), inner);
                }
            }
            Value::Array(items) if !items.is_empty() && !self.one_in(8) => {
                let index = self.rng.usize(..items.len());
                match self.rng.u32(..5) {
                    0 => items.reverse(),
                    1 => drop(items.remove(index)),
                    2 => items.insert(index, self.value(&schema["items"])),
                    _ => self.change_value(&mut items[index], &schema["items"]),
                }
            }
            _ => *value = self.value(schema),
        }
    }

    fn change_document(&mut self, crd: &mut Value) {
        let (pointer, value) = self.pick_entry("document");
        if pointer.contains("/webhook/") && !crd["spec"]["conversion"]["webhook"].is_object() {
            put(crd, "/spec/conversion", WORDS["conversion"].clone());
        }
        let value = if self.one_in(12) { self.pick(&WORDS["values"]) } else { value };
        put(crd, pointer, value);
    }

    fn change_schema(&mut self, crd: &mut Value) {
        let mut pointers = Vec::new();
        find_schemas(crd, ROOT_SCHEMA.to_owned(), &mut pointers);
        let Some(pointer) = self.rng.choice(pointers) else { return };
        let schema = crd.pointer_mut(&pointer).unwrap();
        match self.rng.u32(..10) {
            0 => {
                let keywords = schema.as_object_mut().unwrap();
                self.rng.choice(keywords.keys().cloned().collect::<Vec<_>>()).map(|key| keywords.shift_remove(&key));
            }
            1 => {
                let slot = self.pick(&WORDS["slots"]);
                put(schema, slot.as_str().unwrap(), self.pick(&WORDS["schemas"]));
            }
            2..=4 => schema["default"] = self.value(&schema.clone()),
            _ => {
                let (keyword, value) = self.pick_entry("keywords");
                let value = if self.one_in(15) { self.pick(&WORDS["values"]) } else { value };
                // A documented difference: in three places the server tells an empty keyword from an absent one.
                let is_fussy =
                    ["Schema", "Schema/properties/metadata", "anyOf/0"].iter().any(|end| pointer.ends_with(end));
                if !is_fussy || value != json!([]) && value != json!({}) {
                    schema[keyword] = value;
                }
            }
        }
    }

    pub fn resource(&mut self, crd: &Value) -> Value {
        let schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        let mut resource = Value::Object(self.fields(schema));
        resource["apiVersion"] = format!("{}/v1", crd["spec"]["group"].as_str().unwrap()).into();
        resource["kind"] = "Widget".into();
        resource["metadata"] = json!({"name": "a"});
        if self.one_in(5) {
            let (key, value) = self.pick_entry("metadata");
            resource["metadata"][key] = value;
        }
        resource
    }

    /// Mostly a value that the schema takes.
    fn value(&mut self, schema: &Value) -> Value {
        if self.one_in(25) {
            return self.pick(&WORDS["values"]);
        }
        if let Some(choices) = schema.get("enum").filter(|choices| choices.get(0).is_some() && !self.one_in(8)) {
            return self.pick(choices);
        }
        if let Some(samples) = schema["format"].as_str().and_then(|format| WORDS["formats"].get(format)) {
            return self.pick(samples);
        }
        match schema["type"].as_str() {
            Some("object") => self.fields(schema).into(),
            Some("array") => (0..self.rng.u32(..4)).map(|_| self.value(&schema["items"])).collect(),
            Some(scalar @ ("string" | "integer" | "number" | "boolean")) => self.pick(&WORDS[scalar]),
            _ if schema["x-kubernetes-int-or-string"] == true && !self.one_in(4) => {
                self.pick(&json!([1, 65, "a", "5%"]))
            }
            _ => self.pick(&WORDS["values"]),
        }
    }

    fn fields(&mut self, schema: &Value) -> Map<String, Value> {
        let mut fields = Map::new();
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let is_required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            if !self.one_in(if is_required || name == "spec" { 20 } else { 2 }) {
                fields.insert(name.clone(), if self.one_in(15) { Value::Null } else { self.value(property) });
            }
        }
        if schema["x-kubernetes-embedded-resource"] == true && !self.one_in(10) {
            let (key, value) = self.pick_entry("metadata");
            fields.insert("apiVersion".to_owned(), self.pick(&json!(["v1", "v1", "a/v1", "a/v1", "a/", "a/b/c", ""])));
            fields.insert("kind".to_owned(), self.pick(&json!(["Pod", "Pod", "Pod", "a-B", "a_b", 1])));
            fields.insert("metadata".to_owned(), json!({ key: value }));
        }
        let is_open = ["additionalProperties", "x-kubernetes-preserve-unknown-fields"]
            .iter()
            .any(|key| schema.get(key).is_some());
        for key in ["x", "z"] {
            if self.one_in(if is_open { 2 } else { 40 }) {
                fields.insert(key.to_owned(), self.value(&schema["additionalProperties"]));
            }
        }
        fields
    }

    /// A string schema with a random pattern, and half the time a default to try it on.
    pub fn pattern_schema(&mut self) -> Value {
        let pieces = |mutator: &mut Mutator, table: &str, most: u32| -> String {
            (0..mutator.rng.u32(1..=most)).map(|_| mutator.pick(&WORDS[table]).as_str().unwrap().to_owned()).collect()
        };
        let mut schema = json!({"type": "string", "pattern": pieces(self, "pattern", 5)});
        if self.rng.bool() {
            schema["default"] = pieces(self, "text", 6).into();
        }
        schema
    }

    /// A string schema with a format, and a default that is at most one character away from a sample of it.
    pub fn format_schema(&mut self) -> Value {
        let (format, sample) = self.pick_entry("formats");
        let mut text: Vec<char> = sample.as_str().unwrap().chars().collect();
        let at = self.rng.usize(..=text.len());
        let removed = at..text.len().min(at + self.rng.usize(..2));
        let inserted = self.rng.choice("0019afXTz.:-+/%@=_ é[\"<(#".chars().collect::<Vec<_>>());
        text.splice(removed, inserted.filter(|_| self.rng.bool()));
        json!({"type": "string", "format": format, "default": text.into_iter().collect::<String>()})
    }
}

/// Sets the value at a JSON pointer, making what leads to it.
fn put(mut target: &mut Value, pointer: &str, value: Value) {
    for token in pointer.split('/').skip(1) {
        target = match token.parse::<usize>() {
            Ok(index) => {
                let mut items = target.as_array().cloned().unwrap_or_default();
                items.resize(items.len().max(index + 1), items.first().cloned().unwrap_or_default());
                *target = items.into();
                &mut target[index]
            }
            Err(_) => {
                *target = target.as_object().cloned().unwrap_or_default().into();
                &mut target[token]
            }
        };
    }
    *target = value;
}

fn find_schemas(crd: &Value, pointer: String, found: &mut Vec<String>) {
    let Some(schema) = crd.pointer(&pointer).filter(|schema| schema.is_object()) else { return };
    let names = schema["properties"].as_object().into_iter().flatten().map(|(name, _)| format!("properties/{name}"));
    let slots = ["items", "additionalProperties", "not", "allOf/0", "allOf/1", "anyOf/0", "oneOf/0"].map(String::from);
    names.chain(slots).for_each(|slot| find_schemas(crd, format!("{pointer}/{slot}"), found));
    found.push(pointer);
}
