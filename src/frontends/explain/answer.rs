//! What `explain` has to say, as data for `--format json` and as text.

use std::fmt::Write;

use serde::Serialize;

use crate::crd::schema::{Member, NamedType, Schema, Type};
use crate::text::data::Text;

/// A line is `FILE:LINE`.
#[derive(Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    /// The path, or the type's full name.
    pub subject: String,
    /// For a path: each `CRD/VERSION` of which all this holds.
    pub versions: Vec<String>,
    pub go_name: Option<Text>,
    pub declared_by: Option<Text>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// The line that declares the field or the type.
    pub source: Option<String>,
    pub gates: Vec<Text>,
    pub changed: Vec<Changed>,
    pub hidden: Option<Hiding>,
    pub fields: Vec<Field>,
}

#[derive(PartialEq, Serialize)]
pub struct Changed {
    pub line: String,
    pub effect: Text,
}

#[derive(PartialEq, Serialize)]
pub struct Hiding {
    pub line: String,
    /// The subject, or a field above it.
    pub path: String,
    /// The gate that is closed, if that is the reason.
    pub gate: Option<Text>,
}

#[derive(PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Field {
    go_name: Option<Text>,
    /// `None` for an inlined struct.
    json_name: Option<Text>,
    #[serde(rename = "type")]
    kind: Option<String>,
    state: State,
    /// The line that hides or forbids it.
    line: Option<String>,
    /// Those of an inlined struct.
    fields: Vec<Field>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Optional,
    Required,
    Inline,
    Hidden,
    Forbidden,
    /// The type has it, and the CRD came without it.
    Absent,
}

/// As Go would write it, with JSON's words for what has no name.
pub fn type_of(schema: &Schema, spell: fn(&NamedType) -> &str) -> String {
    match (schema.origin.named.as_deref().filter(|named| !named.name.is_empty()), &schema.items, schema.values()) {
        (Some(named), ..) => spell(named).to_owned(),
        (None, Some(items), _) => format!("[]{}", type_of(items, spell)),
        (None, None, Some(values)) => format!("map[string]{}", type_of(values, spell)),
        (None, None, None) => form(schema),
    }
}

/// What the value is in JSON.
pub fn form(schema: &Schema) -> String {
    let untyped = if schema.int_or_string { "integer or string" } else { "any" };
    let format = schema.format.as_ref().map(|format| format!(" ({format})")).unwrap_or_default();
    format!("{}{format}", schema.kind.map_or(untyped, Type::name))
}

/// An object as a CRD has it, and as its type was before any override, which tells the types of its hidden fields.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    pub schema: &'a Schema,
    pub whole: &'a Schema,
}

impl Object<'_> {
    /// Every field, hidden or not: the members of its type, and then the properties that the type lacks.
    pub fn all_fields(self) -> Vec<Field> {
        let members = self.schema.origin.named.as_deref().map_or(&[][..], NamedType::fields);
        let declared: Vec<&Text> = members.iter().flat_map(Member::json_names).collect();
        let names = self.schema.properties.keys().chain(self.schema.origin.hidden.iter().map(|hidden| &hidden.name));
        let others = names.filter(|name| !declared.contains(name)).map(|name| self.field(None, name));
        self.fields(members).into_iter().chain(others).collect()
    }

    pub fn fields(self, members: &[Member]) -> Vec<Field> {
        let of_member = |member: &Member| match member {
            Member::Field { go_name, json_name } => self.field(Some(go_name), json_name),
            Member::Inline { go_name, inlined } => Field {
                go_name: Some(go_name.clone()),
                json_name: None,
                kind: Some(inlined.short_name().to_owned()),
                state: State::Inline,
                line: None,
                fields: self.fields(inlined.fields()),
            },
        };
        members.iter().map(of_member).collect()
    }

    fn field(self, go_name: Option<&Text>, name: &Text) -> Field {
        let property = self.schema.properties.get(name);
        let (state, line) = match (property, self.schema.origin.find_hidden(name)) {
            (Some(property), _) if property.is_forbidden() => (State::Forbidden, property.origin.span()),
            (Some(_), _) if self.schema.required.contains(name) => (State::Required, None),
            (Some(_), _) => (State::Optional, None),
            (None, Some(hidden)) => (State::Hidden, Some(hidden.by.clone())),
            (None, None) => (State::Absent, None),
        };
        Field {
            go_name: go_name.cloned(),
            json_name: Some(name.clone()),
            kind: self.whole.properties.get(name).or(property).map(|found| type_of(found, NamedType::short_name)),
            state,
            line: line.map(|span| span.to_string()),
            fields: Vec::new(),
        }
    }
}

impl Answer {
    pub fn text(&self) -> String {
        let is_a_type = self.versions.is_empty();
        let mut facts: Vec<(&str, String)> = Vec::new();
        if let Some((name, owner)) = self.go_name.as_ref().zip(self.declared_by.as_ref()) {
            facts.push(("field", format!("{name} of {owner}")));
        }
        if let Some(Hiding { line, path, gate }) = &self.hidden {
            facts.push(("hidden", format!("{line} hides {path}")));
            facts.extend(gate.iter().map(|gate| ("gate", format!("{gate}, which is closed in this target"))));
        }
        facts.extend(self.kind.clone().map(|kind| ("type", kind)));
        facts.extend(self.source.clone().map(|line| (if is_a_type { "declared" } else { "source" }, line)));
        facts.extend(self.gates.iter().map(|gate| ("gate", gate.to_string())));
        facts.extend(self.changed.iter().map(|Changed { line, effect }| ("changed", format!("{line} {effect}"))));

        let place = if is_a_type { String::new() } else { format!(" in {}", self.versions.join(", ")) };
        let mut text = format!("{}{place}\n", self.subject);
        for (label, value) in facts {
            let _ = writeln!(text, "  {label:9}{value}");
        }
        text + &table(&self.fields)
    }
}

fn table(fields: &[Field]) -> String {
    if fields.is_empty() {
        return String::new();
    }
    let mut rows = vec![["Go name", "JSON name", "Type", ""].map(str::to_owned)];
    add_rows(fields, 0, &mut rows);
    let [go, json, kind] =
        [0, 1, 2].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line =
        |[a, b, c, note]: &[String; 4]| format!("\n  {a:go$}  {b:json$}  {c:kind$}  {note}").trim_end().to_owned();
    rows.iter().map(line).collect::<String>() + "\n"
}

/// The fields of an inlined struct stand indented below its name.
fn add_rows(fields: &[Field], indent: usize, rows: &mut Vec<[String; 4]>) {
    for field in fields {
        let by = field.line.as_ref().map(|line| format!(" by {line}")).unwrap_or_default();
        let note = match field.state {
            State::Optional | State::Inline => String::new(),
            State::Required => "required".to_owned(),
            State::Hidden => format!("hidden{by}"),
            State::Forbidden => format!("forbidden{by}"),
            State::Absent => "not in the source".to_owned(),
        };
        let go_name = format!("{:indent$}{}", "", field.go_name.as_deref().unwrap_or_default());
        let json_name = field.json_name.as_deref().unwrap_or("(inline)").to_owned();
        rows.push([go_name, json_name, field.kind.clone().unwrap_or_default(), note]);
        add_rows(&field.fields, indent + 2, rows);
    }
}
