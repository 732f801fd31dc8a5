//! Lays out the facts and the table of fields in an explanation.

use std::fmt::Write;

use crate::crd::schema::{Hidden, Member, NamedType, Schema, Type};
use crate::text::data::Text;

pub fn hidden<'a>(schema: &'a Schema, name: &str) -> Option<&'a Hidden> {
    schema.origin.hidden.iter().find(|hidden| hidden.name == name)
}

pub fn fact(text: &mut String, label: &str, value: &str) {
    let _ = writeln!(text, "  {label:9}{value}");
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

/// Every field, hidden or not. Those of an inlined struct stand indented below its name.
pub fn field_table(schema: &Schema, named: Option<&NamedType>) -> String {
    let mut rows = vec![["Go name", "JSON name", "Type", ""].map(str::to_owned)];
    member_rows(schema, named.map_or(&[], NamedType::fields), 0, &mut rows);
    if named.is_none_or(|named| schema.origin.named.as_deref().is_some_and(|own| std::ptr::eq(own, named))) {
        let all = schema.properties.keys().chain(schema.origin.hidden.iter().map(|hidden| &hidden.name));
        let others: Vec<&Text> = all.filter(|name| rows[1..].iter().all(|row| row[1] != **name)).collect();
        rows.extend(others.into_iter().map(|name| row(schema, String::new(), name)));
    }
    if rows.len() == 1 {
        return String::new();
    }
    let [go, json, kind] =
        [0, 1, 2].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line =
        |[a, b, c, note]: &[String; 4]| format!("\n  {a:go$}  {b:json$}  {c:kind$}  {note}").trim_end().to_owned();
    rows.iter().map(line).collect::<String>() + "\n"
}

fn member_rows(schema: &Schema, members: &[Member], indent: usize, rows: &mut Vec<[String; 4]>) {
    for member in members {
        let go_name = format!("{:indent$}{}", "", member.go_name());
        match member {
            Member::Field { json_name, .. } => rows.push(row(schema, go_name, json_name)),
            Member::Inline { inlined, .. } => {
                rows.push([go_name, "(inline)".to_owned(), inlined.short_name().to_owned(), String::new()]);
                member_rows(schema, inlined.fields(), indent + 2, rows);
            }
        }
    }
}

fn row(schema: &Schema, go_name: String, name: &Text) -> [String; 4] {
    let property = schema.properties.get(name);
    let note = match (property, hidden(schema, name)) {
        (Some(_), _) if schema.required.contains(name) => "required".to_owned(),
        (Some(_), _) => String::new(),
        (None, Some(hidden)) => format!("hidden by {}", hidden.by),
        (None, None) => "not in the source".to_owned(),
    };
    [go_name, name.to_string(), property.map(|found| type_of(found, NamedType::short_name)).unwrap_or_default(), note]
}
