//! Derives JSON Schema for Rust types of each shape that serde has, and makes a CRD of it. The real API server must
//! store every value of the type whole, and refuse the values that are listed as none of the type's.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroI32;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::{Value, json};

use crate::apiserver::server;
use crate::support::Sandbox;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
enum Level {
    Low,
    High,
}

/// schemars writes an enum in another way once a variant has a comment.
#[derive(Clone, Serialize, JsonSchema)]
enum Commented {
    /// The first.
    One,
    Two,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Wrapper(Level);

#[derive(Clone, Serialize, JsonSchema)]
struct Disk {
    size: u32,
    level: Option<Level>,
}

const DISK: Disk = Disk { size: u32::MAX, level: None };

#[derive(Clone, Serialize, JsonSchema)]
enum External {
    Off,
    /// With a comment.
    Auto,
    Newtype(Disk),
    Tuple(u8, String),
    Struct {
        name: String,
    },
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(tag = "type")]
enum Internal {
    Unit,
    Newtype(Disk),
    Small {
        size: u8,
        #[serde(default)]
        retries: i32,
    },
    Named {
        size: String,
        level: Level,
    },
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(tag = "tag", content = "content")]
enum Adjacent {
    Unit,
    Newtype(Disk),
    Struct { name: String, size: Option<i8> },
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(tag = "tag", content = "content")]
enum AdjacentMixed {
    Text(String),
    Flag(bool),
    List(Vec<Disk>),
    Map(BTreeMap<String, u8>),
    Nothing(()),
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(untagged)]
enum Untagged {
    Unit,
    Short { host: String },
    Long { host: String, port: u16 },
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(untagged)]
enum OneOrMany {
    One(Level),
    Many(Vec<Level>),
    Described(Disk),
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(untagged)]
enum CountOrLevel {
    Count(u16),
    Level(Level),
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(tag = "tag", content = "content")]
enum Expression {
    Not(Box<Expression>),
    Leaf(Disk),
}

#[derive(Clone, Serialize, JsonSchema)]
struct Field<T> {
    value: T,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Flat<T> {
    id: String,
    #[serde(flatten)]
    rest: T,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Several {
    #[serde(flatten)]
    first: Internal,
    #[serde(flatten)]
    second: Option<Untagged>,
    #[serde(flatten)]
    third: Adjacent,
    #[serde(flatten)]
    fourth: External,
}

/// One type as the spec of a resource.
struct Shape {
    name: String,
    /// In each of the dialects that schemars writes.
    schemas: Vec<Value>,
    values: Vec<Value>,
    strangers: Vec<Value>,
}

fn spec<T: Serialize + JsonSchema>(values: impl IntoIterator<Item = T>, strangers: Value) -> Shape {
    let dialects = [SchemaSettings::draft2020_12(), SchemaSettings::draft07(), SchemaSettings::openapi3()];
    Shape {
        name: std::any::type_name::<T>().replace("external::rust_types::", ""),
        schemas: dialects.map(|dialect| dialect.into_generator().into_root_schema_for::<T>().to_value()).into(),
        values: values.into_iter().map(|value| json!(value)).collect(),
        strangers: strangers.as_array().unwrap().clone(),
    }
}

fn field<T: Serialize + JsonSchema>(values: impl IntoIterator<Item = T>, strangers: Value) -> Shape {
    let strangers = strangers.as_array().unwrap().iter().map(|value| json!({ "value": value })).collect();
    spec(values.into_iter().map(|value| Field { value }), strangers)
}

fn flat<T: Serialize + JsonSchema>(values: impl IntoIterator<Item = T>, mut strangers: Value) -> Shape {
    for stranger in strangers.as_array_mut().unwrap() {
        stranger["id"] = "a".into();
    }
    spec(values.into_iter().map(|rest| Flat { id: "a".to_owned(), rest }), strangers)
}

fn optional<T: Clone>(values: &[T]) -> Vec<Option<T>> {
    values.iter().cloned().map(Some).chain([None]).collect()
}

/// An enum as a field and flattened, each both plain and optional. serde reads a flattened option that it cannot
/// make sense of as `None`, so that one has no strangers.
fn in_every_position<T: Clone + Serialize + JsonSchema>(values: &[T], strangers: Value) -> [Shape; 4] {
    let objects = strangers.as_array().unwrap().iter().filter(|stranger| stranger.is_object()).cloned().collect();
    [
        field(values.to_vec(), strangers.clone()),
        field(optional(values), strangers),
        flat(values.to_vec(), objects),
        flat(optional(values), json!([])),
    ]
}

fn enums() -> Vec<Shape> {
    let text = || "text".to_owned();
    let high = Disk { size: 0, level: Some(Level::High) };
    let external = [
        External::Off,
        External::Auto,
        External::Newtype(DISK),
        External::Tuple(1, text()),
        External::Struct { name: text() },
    ];
    let internal = [
        Internal::Unit,
        Internal::Newtype(DISK),
        Internal::Newtype(high.clone()),
        Internal::Small { size: 255, retries: 3 },
        Internal::Named { size: text(), level: Level::Low },
    ];
    let adjacent = [Adjacent::Unit, Adjacent::Newtype(high), Adjacent::Struct { name: text(), size: None }];
    let mixed = [
        AdjacentMixed::Text(text()),
        AdjacentMixed::Flag(false),
        AdjacentMixed::List(vec![DISK]),
        AdjacentMixed::Map([(text(), 1)].into()),
        AdjacentMixed::Nothing(()),
    ];
    let untagged = [Untagged::Unit, Untagged::Short { host: text() }, Untagged::Long { host: text(), port: 80 }];

    let mut shapes = Vec::new();
    shapes.extend(in_every_position(&[Level::Low, Level::High], json!(["Other", 1, {}])));
    shapes.extend(in_every_position(&[Commented::One, Commented::Two], json!(["Three", {}])));
    shapes.extend(in_every_position(&external, json!(["Of", {}, {"Newtype": {"size": -1}}, {"Struct": {}}])));
    shapes.extend(in_every_position(
        &internal,
        json!([{"type": "Other"}, {"type": "Newtype"}, {"type": "Small", "size": 256}, {"size": 1}]),
    ));
    shapes.extend(in_every_position(
        &adjacent,
        json!([{"tag": "Newtype"}, {"tag": "Struct", "content": {"size": 1}}, {"tag": "Struct", "content": {"name": 1}}]),
    ));
    shapes.extend(in_every_position(&mixed, json!([{"tag": "Text"}, {"tag": "List", "content": [{}]}])));
    shapes.extend(in_every_position(&untagged, json!([{"host": 1}, {"host": "a", "port": 65536}])));

    let one_or_many = [OneOrMany::One(Level::Low), OneOrMany::Many(vec![Level::High]), OneOrMany::Described(DISK)];
    shapes.push(field(optional(&one_or_many), json!(["Other", ["Other"], {"size": "big"}])));
    let counts = [CountOrLevel::Count(65535), CountOrLevel::Level(Level::Low)];
    shapes.push(field(optional(&counts), json!([65536, -1, "Other", true])));
    shapes.push(field(optional(&[Wrapper(Level::Low)]), json!(["Other"])));
    shapes.push(field([optional(&[Level::Low])], json!([["Other"]])));
    shapes.push(field([Ok(1u8), Err(text())], json!([{}, {"Ok": 1, "Err": "both"}])));
    let nested =
        Expression::Not(Box::new(Expression::Not(Box::new(Expression::Not(Box::new(Expression::Leaf(DISK)))))));
    shapes.push(field([nested, Expression::Leaf(DISK)], json!([{"tag": "Other"}, {"tag": "Leaf", "content": {}}])));

    let several = (0..external.len()).map(|index| Several {
        first: internal[index % internal.len()].clone(),
        second: optional(&untagged)[index % 4].clone(),
        third: adjacent[index % adjacent.len()].clone(),
        fourth: external[index].clone(),
    });
    let each_lacks_one = json!([
        {"tag": "Unit", "Off": null},
        {"type": "Unit", "Off": null},
        {"type": "Unit", "tag": "Unit"},
    ]);
    shapes.push(spec(several, each_lacks_one));
    shapes
}

fn other_types() -> Vec<Shape> {
    vec![
        field([i8::MIN, i8::MAX], json!([-129, 128])),
        field([u16::MIN, u16::MAX], json!([-1, 65536])),
        field([i32::MIN, i32::MAX], json!([-2147483649i64, 2147483648i64])),
        field(optional(&[u32::MIN, u32::MAX]), json!([-1, 4294967296i64])),
        field([i64::MIN, i64::MAX], json!([0.5])),
        field([0, i64::MAX as u64], json!([-1])),
        field(optional(&[NonZeroI32::MIN]), json!([0])),
        field([0.5f64], json!(["0.5"])),
        field(['x'], json!(["xy"])),
        field([()], json!([0])),
        field([json!(null), json!(1), json!({"any": [null, {"thing": true}]})], json!([])),
        field([(1u8, "text".to_owned(), DISK)], json!([[1]])),
        field([BTreeSet::from([Level::Low, Level::High])], json!([["Low", "Low"]])),
        field([BTreeMap::from([(7u8, Some(Level::Low)), (8, None)])], json!([{"7": "Other"}])),
        field([BTreeMap::from([(Level::Low, DISK)])], json!([{"Low": {}}])),
        flat([DISK], json!([{}])),
        flat(optional(&[DISK]), json!([{"size": "big"}])),
        flat([BTreeMap::from([("more".to_owned(), DISK)])], json!([])),
    ]
}

fn crd_of(schema: &Value, kind: &str) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write("spec.json", schema.to_string());
    let source = json!({ "group": "rust.example.com", "version": "v1", "kind": kind, "spec": "spec.json" });
    let project = json!({ "targets": [{ "source": { "jsonSchema": [source] }, "outputs": { "bundle": "crd.json" } }] });
    sandbox.write("crdforge.yaml", project.to_string());
    let run = sandbox.run(&["generate", "--strict"]);
    assert_eq!(run.code, 0, "{schema}\n{}", run.stderr);
    let bundle: Value = serde_json::from_str(&sandbox.read("crd.json")).unwrap();
    bundle["items"].get(0).unwrap_or(&bundle).clone()
}

#[test]
fn the_server_stores_every_value_whole() {
    let shapes: Vec<Shape> = enums().into_iter().chain(other_types()).collect();
    // The dialects mostly give the same CRD, which is then tried once.
    let mut tried: Vec<(&Shape, Value)> = Vec::new();
    for shape in &shapes {
        let mut versions = Vec::new();
        for schema in &shape.schemas {
            let crd = crd_of(schema, &format!("Shape{}", tried.len()));
            if !versions.contains(&crd["spec"]["versions"]) {
                versions.push(crd["spec"]["versions"].clone());
                tried.push((shape, crd));
            }
        }
    }
    server().install(&Vec::from_iter(tried.iter().map(|(_, crd)| crd.clone())));

    let mut faults = Vec::new();
    for (shape, crd) in &tried {
        let resource = |spec: &Value| {
            let kind = &crd["spec"]["names"]["kind"];
            json!({ "apiVersion": "rust.example.com/v1", "kind": kind, "metadata": { "name": "a" }, "spec": spec })
        };
        let resources: Vec<Value> = shape.values.iter().chain(&shape.strangers).map(resource).collect();
        let verdicts = server().resource_verdicts(&Vec::from_iter(resources.iter().map(|one| (crd, one))), "Strict");
        let (of_values, of_strangers) = verdicts.split_at(shape.values.len());
        for (value, verdict) in shape.values.iter().zip(of_values) {
            if !verdict.accepted || verdict.object["spec"] != *value {
                faults.push(format!("{}: {value} became {} {}", shape.name, verdict.object["spec"], verdict.message));
            }
        }
        for (stranger, verdict) in shape.strangers.iter().zip(of_strangers) {
            if verdict.accepted {
                faults.push(format!("{}: {stranger} was accepted", shape.name));
            }
        }
    }
    let values: usize = shapes.iter().map(|shape| shape.values.len()).sum();
    let strangers: usize = shapes.iter().map(|shape| shape.strangers.len()).sum();
    println!("{} types, {} CRDs, {values} values, {strangers} values of other types", shapes.len(), tried.len());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
