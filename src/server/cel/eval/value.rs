//! The values of a running expression, and how JSON becomes them.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::rc::Rc;

use base64::Engine;
use rustc_hash::FxHashMap;
use semver::Version;
use serde_json::{Map, Value};

use super::meter::MOST_COST;
use super::quantity::Quantity;
use super::time::{self, Timestamp};
use crate::crd::Kubernetes;
use crate::server::cel::names;
use crate::server::cel::refusal::quoted;
use crate::server::cel::types::Ty;
use crate::server::cel::view::{Form, SchemaView};
use crate::server::formats::worded_duration;
use crate::text::data::Text;

#[derive(Clone)]
pub enum Stop {
    /// The server would stop too.
    Error(Reason),
    /// The run has cost more than the server allows.
    TooCostly,
    /// The server's Go code would panic. Unlike an error, that is not outvoted by the other side of `||` or `&&`.
    Abort(String),
    /// We cannot tell what the server would do. Completes "because it ...".
    Undecided(&'static str),
}

#[derive(Clone)]
pub struct Reason {
    pub ours: String,
    /// The server's words, for the errors that people meet.
    pub theirs: Option<String>,
}

impl From<String> for Reason {
    fn from(ours: String) -> Reason {
        Reason { ours, theirs: None }
    }
}

pub type Evaluated<T> = Result<T, Stop>;

pub fn error<T>(why: impl Into<String>) -> Evaluated<T> {
    Err(Stop::Error(why.into().into()))
}

pub fn worded_error<T>(ours: impl Into<String>, theirs: impl Into<String>) -> Evaluated<T> {
    Err(Stop::Error(Reason { ours: ours.into(), theirs: Some(theirs.into()) }))
}

pub fn wrong_types<T>(name: &str, args: &[Val]) -> Evaluated<T> {
    args.iter().try_for_each(Val::check_readable)?;
    error(format!("`{name}` does not take {}", args.iter().map(Val::type_name).collect::<Vec<_>>().join(" and ")))
}

/// `what` has its article: "a duration".
pub fn parsed<T>(value: Option<T>, text: &str, what: &str) -> Evaluated<T> {
    value.map_or_else(|| error(format!("{} is not {what}", quoted(text))), Ok)
}

#[derive(Clone)]
pub enum Val<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(Text),
    Bytes(Rc<[u8]>),
    /// In nanoseconds.
    Duration(i64),
    Timestamp(Timestamp),
    List(Rc<List<'a>>),
    /// With its depth.
    Map(Rc<BTreeMap<Key, KeyedValue<'a>>>, usize),
    /// An object or a map of the document.
    Object(&'a Map<String, Value>, SchemaView<'a>),
    Optional(Option<Rc<Val<'a>>>),
    Type(&'static str),
    /// Known to be valid.
    Url(Text),
    Ip(IpAddr),
    Cidr(IpAddr, u8),
    Quantity(Rc<Quantity>),
    Version(Rc<Version>),
    Format(Text),
    /// The content of a list or an optional that is an error for this reason, but only once a rule looks at it.
    Unreadable {
        why: Text,
        /// Whether its JSON is an object or a list.
        is_compound: bool,
    },
}

/// A map's key or a list's index, with its value.
#[derive(Clone)]
pub struct KeyedValue<'a> {
    pub key: Val<'a>,
    pub value: Val<'a>,
}

/// What comes of selecting something that is not there.
#[derive(Clone, Copy, PartialEq)]
pub enum Absence {
    /// `a.b` and `a[b]`
    IsError,
    /// `a.?b` and `a[?b]`, which give an optional.
    IsEmpty,
}

pub struct List<'a> {
    pub items: Vec<Val<'a>>,
    pub identity: Identity<'a>,
    pub depth: usize,
}

/// What makes an item of a list the same item, by `x-kubernetes-list-type`.
#[derive(Clone, Copy)]
pub enum Identity<'a> {
    /// A list that the expression built, which goes by position.
    Built,
    Position,
    Value,
    Keys(&'a [Text]),
}

/// Equal numbers are one key, whatever their types.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Bool(bool),
    Whole(i128),
    Fraction(u64),
    String(Text),
}

impl Key {
    pub fn of(value: &Val) -> Evaluated<Key> {
        Ok(match value {
            Val::Bool(value) => Key::Bool(*value),
            Val::Int(value) => Key::Whole((*value).into()),
            Val::Uint(value) => Key::Whole((*value).into()),
            Val::Double(value) if value.fract() == 0.0 && value.abs() < 1e20 => Key::Whole(*value as i128),
            Val::Double(value) => Key::Fraction(value.to_bits()),
            Val::String(value) => Key::String(value.clone()),
            _ => return Err(Stop::Undecided("uses a map key that is not a string, number or bool")),
        })
    }
}

impl<'a> Val<'a> {
    pub fn string(text: impl Into<Text>) -> Val<'a> {
        Val::String(text.into())
    }

    pub fn count(count: usize) -> Val<'a> {
        Val::Int(count as i64)
    }

    pub fn optional(value: Option<Val<'a>>) -> Val<'a> {
        Val::Optional(value.map(Rc::new))
    }

    pub fn list(items: Vec<Val<'a>>) -> Val<'a> {
        Val::list_with(items, Identity::Built)
    }

    pub fn list_with(items: Vec<Val<'a>>, identity: Identity<'a>) -> Val<'a> {
        let depth = 1 + items.iter().map(Val::depth).max().unwrap_or(0);
        Val::List(Rc::new(List { items, identity, depth }))
    }

    pub fn map(entries: BTreeMap<Key, KeyedValue<'a>>) -> Val<'a> {
        let depth = 1 + entries.values().map(|entry| entry.value.depth()).max().unwrap_or(0);
        Val::Map(Rc::new(entries), depth)
    }

    /// The value as CEL reads it when it has no schema.
    pub fn of_json(value: &Value) -> Val<'a> {
        match value {
            Value::Null => Val::Null,
            Value::Bool(value) => Val::Bool(*value),
            Value::Number(number) => number.as_i64().map_or(Val::Double(number.as_f64().unwrap_or(f64::NAN)), Val::Int),
            Value::String(text) => Val::string(text),
            Value::Array(items) => Val::list(items.iter().map(Val::of_json).collect()),
            Value::Object(fields) => {
                let mut entries = BTreeMap::new();
                for (key, value) in fields {
                    entries.insert(
                        Key::String(key.into()),
                        KeyedValue { key: Val::string(key), value: Val::of_json(value) },
                    );
                }
                Val::map(entries)
            }
        }
    }

    pub fn check_readable(&self) -> Evaluated<()> {
        if let Val::Unreadable { why, .. } = self { error(why.as_str()) } else { Ok(()) }
    }

    pub fn depth(&self) -> usize {
        match self {
            Val::List(list) => list.depth,
            Val::Map(_, depth) => *depth,
            Val::Optional(Some(value)) => 1 + value.depth(),
            _ => 0,
        }
    }

    /// The work of reading a string once.
    pub fn weight(&self) -> usize {
        match self {
            Val::String(text) | Val::Url(text) => text.len() / 10,
            Val::Bytes(bytes) => bytes.len() / 10,
            Val::Version(version) => version.pre.len() / 10,
            _ => 0,
        }
    }

    /// In characters, for a string.
    pub fn size(&self) -> Option<usize> {
        match self {
            Val::String(text) => Some(text.chars().count()),
            Val::Bytes(bytes) => Some(bytes.len()),
            Val::List(list) => Some(list.items.len()),
            Val::Map(entries, _) => Some(entries.len()),
            Val::Object(fields, _) => Some(fields.len()),
            _ => None,
        }
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Val::Null => "null_type",
            Val::Bool(_) => "bool",
            Val::Int(_) => "int",
            Val::Uint(_) => "uint",
            Val::Double(_) => "double",
            Val::String(_) => "string",
            Val::Bytes(_) => "bytes",
            Val::Duration(_) => "google.protobuf.Duration",
            Val::Timestamp(_) => "google.protobuf.Timestamp",
            Val::List(_) => "list",
            Val::Map(..) | Val::Object(..) => "map",
            Val::Optional(_) => "optional_type",
            Val::Type(_) => "type",
            Val::Url(_) => "kubernetes.URL",
            Val::Ip(_) => "net.IP",
            Val::Cidr(..) => "net.CIDR",
            Val::Quantity(_) => "kubernetes.Quantity",
            Val::Version(_) => "kubernetes.Semver",
            Val::Format(_) => "kubernetes.NamedFormat",
            Val::Unreadable { .. } => "error",
        }
    }
}

/// What one run shares: its cost so far, the work that it may still do, and the lists and strings that it has read.
pub struct Context<'a> {
    pub kubernetes: Kubernetes,
    /// In the server's units.
    pub cost: u64,
    /// In steps of ours. Some calls cost the server next to nothing, however large their values are.
    work_left: usize,
    read: FxHashMap<*const Value, Val<'a>>,
}

impl<'a> Context<'a> {
    pub fn new(kubernetes: Kubernetes, allowed: usize) -> Context<'a> {
        Context { kubernetes, cost: 0, work_left: allowed, read: FxHashMap::default() }
    }

    pub fn work_left(&self) -> usize {
        self.work_left
    }

    pub fn spend(&mut self, cost: u64) -> Evaluated<()> {
        self.cost = self.cost.saturating_add(cost);
        if self.cost > MOST_COST { Err(Stop::TooCostly) } else { Ok(()) }
    }

    pub fn charge(&mut self, work: usize) -> Evaluated<()> {
        self.work_left = self.work_left.saturating_sub(work);
        if self.work_left == 0 { Err(Stop::Undecided("takes too long")) } else { Ok(()) }
    }

    /// As `UnstructuredToVal` in k8s.io/apiserver's pkg/cel/common. Lists and strings are remembered, since a loop
    /// would otherwise convert them in every round.
    pub fn read(&mut self, value: &'a Value, view: SchemaView<'a>) -> Evaluated<Val<'a>> {
        if !(value.is_array() || value.is_string()) {
            return self.read_afresh(value, view);
        }
        if let Some(known) = self.read.get(&std::ptr::from_ref(value)) {
            return Ok(known.clone());
        }
        let fresh = self.read_afresh(value, view)?;
        self.read.insert(value, fresh.clone());
        Ok(fresh)
    }

    /// The same for what a list or an optional holds, whose error waits until a rule looks at it.
    pub fn read_content(&mut self, value: &'a Value, view: SchemaView<'a>) -> Evaluated<Val<'a>> {
        match self.read(value, view) {
            Err(Stop::Error(why)) => {
                Ok(Val::Unreadable { why: why.ours.into(), is_compound: value.is_object() || value.is_array() })
            }
            outcome => outcome,
        }
    }

    fn read_afresh(&mut self, value: &'a Value, view: SchemaView<'a>) -> Evaluated<Val<'a>> {
        Ok(match (view.form(), value) {
            (_, Value::Null) if view.schema().is_some_and(|schema| schema.nullable) => Val::Null,
            (Form::Untyped, _) => return Err(Stop::Undecided("reads a value that has no type")),
            (Form::Object | Form::Map(_), Value::Object(fields)) => Val::Object(fields, view),
            (Form::List(item), Value::Array(items)) => {
                let identity = match view.schema().map(|list| (list.list_type.as_deref(), &list.list_map_keys)) {
                    Some((Some("set"), _)) => Identity::Value,
                    Some((Some("map"), keys)) => Identity::Keys(keys),
                    _ => Identity::Position,
                };
                let read = |value| self.read_content(value, item);
                Val::list_with(items.iter().map(read).collect::<Evaluated<_>>()?, identity)
            }
            (Form::Scalar(Ty::Bool), Value::Bool(value)) => Val::Bool(*value),
            (Form::Scalar(Ty::Int | Ty::Dyn), Value::Number(number)) => match number.as_i64() {
                Some(whole) => Val::Int(whole),
                None => {
                    return worded_error(
                        format!("`{number}` is not an integer"),
                        "invalid data, expected int, got float64",
                    );
                }
            },
            (Form::Scalar(Ty::Double), Value::Number(number)) => Val::Double(number.as_f64().unwrap_or(f64::NAN)),
            (Form::Scalar(Ty::String | Ty::Dyn), Value::String(text)) => Val::string(text),
            (Form::Scalar(Ty::Bytes), Value::String(text)) => {
                let bytes = base64::engine::general_purpose::URL_SAFE.decode(text).ok();
                Val::Bytes(parsed(bytes, text, "base64 in the URL alphabet, which is how a rule reads bytes")?.into())
            }
            (Form::Scalar(Ty::Duration), Value::String(text)) => {
                Val::Duration(parsed(time::duration(text).or_else(|| worded_duration(text)), text, "a duration")?)
            }
            (Form::Scalar(Ty::Timestamp), Value::String(text)) if view.is_date() => {
                Val::Timestamp(Timestamp::of_field(&format!("{text}T00:00:00Z"))?)
            }
            (Form::Scalar(Ty::Timestamp), Value::String(text)) => Val::Timestamp(Timestamp::of_field(text)?),
            _ => return error("a value does not have the type of its schema"),
        })
    }

    /// What a list, map or object holds under a key.
    pub fn find(&mut self, holder: &Val<'a>, key: &Val) -> Evaluated<Option<Val<'a>>> {
        match (holder, key) {
            (Val::List(list), Val::Int(_) | Val::Uint(_) | Val::Double(_)) => match Key::of(key)? {
                Key::Whole(index) => Ok(usize::try_from(index).ok().and_then(|index| list.items.get(index)).cloned()),
                _ => error("an index is not a whole number"),
            },
            (Val::Map(entries, _), _) => Ok(entries.get(&Key::of(key)?).map(|entry| entry.value.clone())),
            (Val::Object(fields, view), Val::String(key)) => {
                let found = match view.element() {
                    Some(values) => fields.get(key.as_str()).zip(Some(values)),
                    None => names::unescape(key).and_then(|property| {
                        fields.get(&*property).filter(|value| !value.is_null()).zip(view.property(&property))
                    }),
                };
                found.map(|(value, view)| self.read(value, view)).transpose()
            }
            _ => error(format!("{} cannot be indexed by {}", holder.type_name(), key.type_name())),
        }
    }

    /// A field, a map's value or a list's item. Whatever is selected from an optional is an optional too.
    pub fn select(&mut self, holder: &Val<'a>, key: &Val, absence: Absence) -> Evaluated<Val<'a>> {
        match (holder, absence) {
            (Val::Optional(Some(inner)), _) => self.select(inner, key, Absence::IsEmpty),
            (Val::List(_) | Val::Map(..) | Val::Object(..), Absence::IsEmpty) => {
                self.find(holder, key).map(Val::optional)
            }
            (Val::Optional(None), _) | (_, Absence::IsEmpty) => Ok(Val::Optional(None)),
            _ => match (self.find(holder, key)?, key) {
                (Some(found), _) => Ok(found),
                (None, Val::String(key)) => {
                    worded_error(format!("{} is absent", quoted(key)), format!("no such key: {key}"))
                }
                (None, Val::Int(index)) if matches!(holder, Val::List(_)) => {
                    worded_error(format!("the list has no item {index}"), format!("index out of bounds: {index}"))
                }
                (None, _) => error("an index or key is absent"),
            },
        }
    }

    pub fn entries(&mut self, holder: &Val<'a>) -> Evaluated<Vec<KeyedValue<'a>>> {
        self.charge(holder.size().unwrap_or(0))?;
        match holder {
            Val::List(list) => Ok((0..)
                .zip(&list.items)
                .map(|(index, item)| KeyedValue { key: Val::Int(index), value: item.clone() })
                .collect()),
            Val::Map(entries, _) => Ok(entries.values().cloned().collect()),
            Val::Object(fields, view) => {
                let values = view.element().ok_or(Stop::Undecided("loops over an object's fields"))?;
                fields
                    .iter()
                    .map(|(key, value)| Ok(KeyedValue { key: Val::string(key), value: self.read(value, values)? }))
                    .collect()
            }
            other => error(format!("a loop cannot run over {}", other.type_name())),
        }
    }
}
