//! Rewrites JSON Schema, as schemars writes it, into the structural subset that CRDs allow.
//! References stay, for the template reader to resolve.

use std::cmp::Ordering;

use serde_json::{Map, Value, json};

use super::pointer::unescape;
use crate::crd::schema::Schema;

const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";

type Object = Map<String, Value>;

pub fn structural(document: &Value) -> Value {
    let rewriter = Rewriter { document, budget: std::cell::Cell::new(crate::text::limits::SCHEMA_SIZE.max) };
    let mut root = rewriter.schema(document, &[]);
    for key in ["$defs", "definitions"] {
        if let Some(definitions) = document[key].as_object() {
            root.insert(key.to_owned(), rewriter.each(definitions, &[]));
        }
    }
    Value::Object(root)
}

struct Rewriter<'a> {
    document: &'a Value,
    /// References are followed only within unions, but unions of unions can multiply.
    budget: std::cell::Cell<usize>,
}

fn any_value() -> Object {
    Object::from_iter([(PRESERVE.to_owned(), json!(true))])
}

/// Adds the keywords that `out` lacks.
fn fill(out: &mut Object, more: Object) {
    for (key, value) in more {
        out.entry(key).or_insert(value);
    }
}

fn is_null_schema(schema: &Value) -> bool {
    schema["type"] == "null" || schema.get("const") == Some(&Value::Null) || schema["enum"] == json!([null])
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

impl<'a> Rewriter<'a> {
    fn each(&self, schemas: &Object, following: &[&str]) -> Value {
        schemas
            .iter()
            .filter(|(_, schema)| **schema != false)
            .map(|(name, schema)| (name.clone(), Value::Object(self.schema(schema, following))))
            .collect()
    }

    fn target(&self, reference: &Value) -> Option<&'a Value> {
        let tokens = reference.as_str()?.strip_prefix('#')?.split('/').skip(1);
        tokens.map(unescape).try_fold(self.document, |value, token| value.get(token))
    }

    /// `following` holds the references that are being spelled out around this schema.
    fn schema(&self, schema: &Value, following: &[&str]) -> Object {
        self.budget.set(self.budget.get().saturating_sub(1));
        let Some(input) = schema.as_object() else { return any_value() };
        let mut out = Object::new();
        let rewritten = |inner: &Value| Value::Object(self.schema(inner, following));
        // A CRD has one bound for each side, so the stricter of the two stands.
        let is_exclusive = |bound: &str, stricter: Ordering| {
            let exclusive = schema[format!("exclusiveM{}", &bound[1..])].as_f64();
            exclusive
                .is_some_and(|open| schema[bound].as_f64().is_none_or(|closed| closed.total_cmp(&open) != stricter))
        };
        for (key, value) in input {
            let (key, value) = match (key.as_str(), value) {
                ("properties", Value::Object(properties)) => ("properties", self.each(properties, following)),
                ("items" | "prefixItems", Value::Array(tuple)) => ("items", common(tuple.iter().map(rewritten))),
                ("items", _) if !input.contains_key("prefixItems") => ("items", rewritten(value)),
                ("additionalProperties" | "unevaluatedProperties", Value::Bool(true)) => (PRESERVE, json!(true)),
                ("additionalProperties" | "unevaluatedProperties", Value::Object(_))
                    if input.contains_key("properties") =>
                {
                    (PRESERVE, json!(true))
                }
                ("additionalProperties", Value::Object(_)) => ("additionalProperties", rewritten(value)),
                ("patternProperties", _) if input.contains_key("properties") => (PRESERVE, json!(true)),
                ("patternProperties", Value::Object(patterns)) => {
                    ("additionalProperties", common(patterns.values().map(rewritten)))
                }
                ("allOf", Value::Array(parts)) => ("allOf", parts.iter().map(rewritten).collect()),
                ("const", _) => ("enum", json!([value])),
                ("examples", Value::Array(examples)) if !examples.is_empty() => ("example", examples[0].clone()),
                ("exclusiveMinimum", Value::Number(_)) if !is_exclusive("minimum", Ordering::Greater) => continue,
                ("exclusiveMaximum", Value::Number(_)) if !is_exclusive("maximum", Ordering::Less) => continue,
                ("exclusiveMinimum" | "exclusiveMaximum", Value::Number(_)) => {
                    out.insert(key.replace("exclusiveM", "m"), value.clone());
                    (key.as_str(), json!(true))
                }
                ("minimum", _) if is_exclusive("minimum", Ordering::Greater) => continue,
                ("maximum", _) if is_exclusive("maximum", Ordering::Less) => continue,
                ("format", Value::String(format)) => match format.as_str() {
                    "int8" | "int16" | "uint8" | "uint16" => ("format", json!("int32")),
                    "int" | "int128" | "uint" | "uint32" | "uint64" | "uint128" => ("format", json!("int64")),
                    _ => ("format", value.clone()),
                },
                ("type" | "items" | "additionalProperties" | "oneOf" | "anyOf" | "not" | "uniqueItems", _) => continue,
                (key, _) if key == "$ref" || Schema::KEYWORDS.contains(&key) => (key, value.clone()),
                _ => continue,
            };
            out.insert(key.to_owned(), value);
        }
        let values = out.get("enum").and_then(Value::as_array).into_iter().flatten();
        let types: Vec<&str> = match &schema["type"] {
            Value::String(one) => vec![one],
            Value::Array(several) => several.iter().filter_map(Value::as_str).collect(),
            _ => values.map(type_of).collect(),
        };
        set_types(&mut out, types);
        for union in ["oneOf", "anyOf"] {
            if let Some(branches) = schema[union].as_array() {
                self.union(&mut out, union, branches, following);
            }
        }
        self.finish(out, schema)
    }

    fn finish(&self, mut out: Object, schema: &Value) -> Object {
        if out.get("type").is_some_and(|kind| kind == "array") {
            let items = out.entry("items").or_insert_with(|| any_value().into());
            let items = self.target(&items["$ref"]).unwrap_or(items);
            let is_scalar = ["string", "integer", "number", "boolean"].iter().any(|kind| items["type"] == *kind)
                && items["nullable"] != true;
            if schema["uniqueItems"] == true && is_scalar {
                out.entry("x-kubernetes-list-type").or_insert(json!("set"));
            }
        }
        if !["type", "$ref", "allOf", INT_OR_STRING].iter().any(|key| out.contains_key(*key)) {
            if out.contains_key("properties") {
                out.insert("type".to_owned(), json!("object"))
            } else {
                out.insert(PRESERVE.to_owned(), json!(true))
            };
        }
        // The server checks null against the enum too.
        if out.get("nullable") == Some(&json!(true)) {
            let values = out.get("enum").cloned().or_else(|| listed_values(self.target(out.get("$ref")?)?));
            if let Some(Value::Array(mut values)) = values {
                values.extend((!values.contains(&Value::Null)).then_some(Value::Null));
                out.insert("enum".to_owned(), values.into());
            }
        }
        out
    }

    /// A branch with its reference replaced by what it points at. `None` if that is the union itself.
    fn spelled_out(&self, branch: &Value, following: &[&str]) -> Option<Object> {
        let mut own = self.schema(branch, following);
        let Some(reference) = branch["$ref"].as_str() else { return Some(own) };
        if following.contains(&reference)
            || following.len() > crate::text::limits::MARKER_DEPTH.max
            || self.budget.get() == 0
        {
            return None;
        }
        let mut target = self.spelled_out(self.target(&branch["$ref"])?, &[following, &[reference]].concat())?;
        own.remove("$ref");
        for (key, value) in own {
            match (target.get_mut(&key), value) {
                (Some(Value::Object(properties)), Value::Object(more)) if key == "properties" => {
                    properties.extend(more)
                }
                (Some(Value::Array(required)), Value::Array(more)) if key == "required" => required.extend(more),
                (_, value) => drop(target.insert(key, value)),
            }
        }
        Some(target)
    }

    /// A CRD declares every field outside of `oneOf` and `anyOf`, which may only check values.
    fn union(&self, out: &mut Object, junctor: &str, branches: &[Value], following: &[&str]) {
        let (nulls, branches): (Vec<&Value>, Vec<&Value>) = branches.iter().partition(|branch| is_null_schema(branch));
        if !nulls.is_empty() {
            out.insert("nullable".to_owned(), json!(true));
        }
        let is_check =
            |branch: &&Value| branch.as_object().is_some_and(|keys| keys.keys().all(|key| key == "required"));
        if branches.iter().all(is_check) {
            return drop(out.insert(junctor.to_owned(), branches.into_iter().cloned().collect()));
        }
        if let [only] = branches[..] {
            return fill(out, self.schema(only, following));
        }
        let Some(branches) =
            branches.iter().map(|branch| self.spelled_out(branch, following)).collect::<Option<Vec<Object>>>()
        else {
            return drop(out.insert(PRESERVE.to_owned(), json!(true)));
        };
        let types: Vec<&str> =
            branches.iter().map(|branch| branch.get("type").and_then(Value::as_str).unwrap_or("any")).collect();
        if types.iter().any(|kind| *kind != "object") {
            if let Value::Object(mut merged) = common(branches.iter().cloned().map(Value::Object))
                && merged.contains_key("type")
            {
                merged.remove("description");
                fill(out, merged);
            }
            return set_types(out, types);
        }
        out.insert("type".to_owned(), json!("object"));
        let properties_of =
            |branch: &Object| branch.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
        let variants: Vec<Object> = branches.iter().map(properties_of).collect();
        let mut properties = properties_of(out);
        for name in variants.iter().flat_map(Object::keys) {
            let declared = || common(variants.iter().filter_map(|variant| variant.get(name)).cloned());
            properties.entry(name).or_insert_with(declared);
        }
        out.insert("properties".to_owned(), properties.into());
        if branches.iter().any(|branch| {
            branch.contains_key(PRESERVE) || branch.contains_key("additionalProperties") || branch.contains_key("allOf")
        }) {
            out.insert(PRESERVE.to_owned(), json!(true));
        }
        let checks: Vec<Value> =
            branches.iter().zip(&variants).map(|(branch, variant)| check_of(branch, variant)).collect();
        if checks.iter().enumerate().all(|(at, check)| *check != json!({}) && !checks[..at].contains(check)) {
            out.insert(junctor.to_owned(), checks.into());
        }
    }
}

/// The values of a plain enum, which schemars writes as `oneOf` once its variants have comments.
fn listed_values(schema: &Value) -> Option<Value> {
    let own = |schema: &Value| schema["enum"].as_array().cloned().or_else(|| Some(vec![schema.get("const")?.clone()]));
    let of_variants = || Some(schema["oneOf"].as_array()?.iter().map(own).collect::<Option<Vec<_>>>()?.concat());
    own(schema).or_else(of_variants).map(Value::Array)
}

/// What tells one variant from the others: the fields that it needs, and the value of its tag.
fn check_of(branch: &Object, properties: &Object) -> Value {
    let tag = |(name, schema): (&String, &Value)| {
        Some((name.clone(), json!({ "enum": schema["enum"].as_array().filter(|values| values.len() == 1)? })))
    };
    let tags: Object = properties.iter().filter_map(tag).collect();
    let tags = (!tags.is_empty()).then(|| ("properties", Value::Object(tags)));
    branch.get("required").map(|required| ("required", required.clone())).into_iter().chain(tags).collect()
}

fn set_types(out: &mut Object, mut types: Vec<&str>) {
    if types.contains(&"null") {
        out.insert("nullable".to_owned(), json!(true));
    }
    types.retain(|kind| *kind != "null");
    types.sort_unstable();
    types.dedup();
    match types[..] {
        [] | ["any"] => {}
        [one] | ["integer", one @ "number"] => drop(out.insert("type".to_owned(), json!(one))),
        ["integer", "string"] => {
            out.insert(INT_OR_STRING.to_owned(), json!(true));
            out.insert("anyOf".to_owned(), json!([{ "type": "integer" }, { "type": "string" }]));
        }
        _ => out.retain(|key, _| !matches!(key.as_str(), "items" | "properties" | "additionalProperties")),
    }
}

/// One schema that takes whatever any of these takes.
fn common(schemas: impl Iterator<Item = Value>) -> Value {
    let bare = |schema: &Value, ignored: &[&str]| -> Object {
        schema
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| !ignored.contains(&key.as_str()))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    };
    let widen = |mut wide: Value, next: Value| {
        let alike = |ignored: &[&str]| bare(&wide, ignored) == bare(&next, ignored);
        if alike(&["description", "title"]) {
            return wide;
        }
        if let (true, Some(values), Some(more)) =
            (alike(&["description", "title", "enum"]), wide["enum"].as_array(), next["enum"].as_array())
        {
            wide["enum"] = values.iter().chain(more.iter().filter(|value| !values.contains(value))).cloned().collect();
            return wide;
        }
        match wide["type"].as_str() {
            Some(kind) if next["type"] == kind && kind != "object" && kind != "array" => {
                json!({ "type": kind, "nullable": wide["nullable"] == true || next["nullable"] == true })
            }
            _ => any_value().into(),
        }
    };
    schemas.reduce(widen).unwrap_or_else(|| any_value().into())
}
