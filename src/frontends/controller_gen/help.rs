//! The markers and the command-line options, described from their tables.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::{Value, json};

use super::invocation::Invocation;
use crate::generators::go_code::OwnMarkers;
use crate::generators::{GENERATORS, apply, object, rbac, webhook};
use crate::types::compat::Release;
use crate::types::marker::{self, Arguments, DEFINITIONS, Definition, Effect, Kind, Target};

const TARGETS: [(Target, &str); 3] = [(Target::Package, "package"), (Target::Type, "type"), (Target::Field, "field")];

/// A marker as one release knows it.
struct MarkerHelp {
    name: String,
    definition: &'static Definition,
    targets: Vec<&'static str>,
    help: String,
}

/// The heading that a marker goes under, and the generators that read it.
fn category(definition: &Definition) -> (&'static str, &'static [&'static str]) {
    const SCHEMAS: &[&str] = &["crd", "schemapatch"];
    match (definition.targets, definition.effect) {
        _ if rbac::MARKERS.contains(&definition.name) => ("RBAC", &["rbac"]),
        _ if webhook::MARKERS.contains(&definition.name) => ("Webhook", &["webhook"]),
        _ if is_among(definition, &object::MARKERS) => ("Object", &["object"]),
        _ if is_among(definition, &apply::MARKERS) => ("Apply configuration", &["applyconfiguration"]),
        ([Target::Override], _) => ("Overrides", SCHEMAS),
        ([Target::Package], _) | ([Target::Type], Effect::Crd(_) | Effect::Flag) => ("CRD", SCHEMAS),
        _ => ("CRD validation", SCHEMAS),
    }
}

fn all_definitions() -> impl Iterator<Item = &'static Definition> {
    DEFINITIONS.iter().chain(object::MARKERS.definitions).chain(apply::MARKERS.definitions)
}

fn is_among(definition: &Definition, markers: &OwnMarkers) -> bool {
    markers.definitions.iter().any(|marker| marker.name == definition.name)
}

fn entry(name: String, definition: &'static Definition, help: String, release: Release) -> Option<MarkerHelp> {
    let is_for_code = is_among(definition, &object::MARKERS) || is_among(definition, &apply::MARKERS);
    let known = TARGETS.iter().filter(|(target, _)| match is_for_code {
        true => definition.targets.contains(target),
        false => marker::is_known(&name, *target, release),
    });
    let targets: Vec<_> = match definition.targets {
        [Target::Override] => vec!["override"],
        _ => known.map(|(_, name)| *name).collect(),
    };
    (!targets.is_empty()).then_some(MarkerHelp { name, definition, targets, help })
}

/// The form of a validation marker that applies to a list's items, if it has one.
fn on_items(definition: &'static Definition, release: Release) -> Option<MarkerHelp> {
    let name = definition.name.replacen(":validation:", ":validation:items:", 1);
    let help = format!("For each item of a list. {}", definition.help);
    matches!(definition.effect, Effect::Schema { on_items: true, .. })
        .then(|| entry(name, definition, help, release))?
}

/// The markers of the invoked generators, or of all if none is. `detail` counts the `-w`s.
pub fn markers(invocation: &Invocation, detail: u8, release: Release) -> String {
    let mut categories: BTreeMap<&str, Vec<MarkerHelp>> = BTreeMap::new();
    for definition in all_definitions() {
        let (heading, generators) = category(definition);
        if invocation.calls.is_empty() || generators.iter().any(|name| invocation.runs(name)) {
            let plain = entry(definition.name.to_owned(), definition, definition.help.to_owned(), release);
            for entry in plain.into_iter().chain(on_items(definition, release)) {
                categories.entry(heading).or_default().push(entry);
            }
        }
    }
    categories.values_mut().for_each(|entries| entries.sort_by(|left, right| left.name.cmp(&right.name)));
    if detail >= 4 {
        return as_json(&categories);
    }
    let mut out = String::new();
    for (heading, entries) in &categories {
        let _ = writeln!(out, "{}{heading}\n", if out.is_empty() { "" } else { "\n" });
        for MarkerHelp { name, definition, targets, help } in entries {
            let _ = writeln!(out, "+{name}{}  ({})", definition.arguments, targets.join(", "));
            if detail >= 2 {
                let _ = writeln!(out, "    {help}");
            }
            if detail >= 3 {
                for (name, kind, required) in fields(&definition.arguments) {
                    let name = if name.is_empty() { "value" } else { name };
                    let _ = writeln!(out, "    {name}: {kind}{}", if required { "" } else { ", optional" });
                }
            }
        }
    }
    out
}

/// Each argument's name, its type, and whether it is required.
fn fields(arguments: &Arguments) -> Vec<(&'static str, Kind, bool)> {
    match arguments {
        Arguments::None => Vec::new(),
        Arguments::One(kind) => vec![("", *kind, true)],
        Arguments::Maybe(kind) => vec![("", *kind, false)],
        Arguments::Named(known) => known.iter().map(|field| (field.name, field.kind, field.required)).collect(),
    }
}

/// In the shape of controller-gen's `-wwww`, which documentation tools read.
fn as_json(categories: &BTreeMap<&str, Vec<MarkerHelp>>) -> String {
    fn argument(kind: Kind, required: bool) -> Value {
        match kind {
            Kind::List(item) => json!({ "type": "slice", "optional": !required, "itemType": argument(*item, true) }),
            _ => json!({ "type": kind.to_string(), "optional": !required }),
        }
    }
    let field = |(name, kind, required): (&str, Kind, bool)| {
        let mut field = argument(kind, required);
        field["name"] = name.into();
        field["summary"] = "".into();
        field
    };
    let category = |(heading, entries): (&&str, &Vec<MarkerHelp>)| {
        let markers = entries.iter().flat_map(|entry| entry.targets.iter().map(move |target| (entry, target)));
        let markers = markers.map(|(MarkerHelp { name, definition, help, .. }, target)| {
            let fields: Value = fields(&definition.arguments).into_iter().map(field).collect();
            json!({ "name": name, "target": target, "summary": help, "category": heading, "fields": fields })
        });
        json!({ "category": heading, "markers": markers.collect::<Value>() })
    };
    format!("{}\n", categories.iter().map(category).collect::<Value>())
}

/// The words that the command line takes.
pub fn options() -> String {
    let generators = GENERATORS.iter().map(|it| (format!("{}{}", it.name, it.arguments), it.help));
    let others = [
        ("paths=<[]string>", "Names Go packages: ./api/..., ./a;./b, a file or an import path. The default is `.`."),
        ("typeOverrides=<string>", "Applies this overrides file in crd and schemapatch."),
        ("output[:GENERATOR]:dir=<string>", "Writes into this folder. The default is config/GENERATOR."),
        ("output[:GENERATOR]:artifacts:config=<string>[,code=<string>]", "The same, leaving Go code in its package."),
        ("output[:GENERATOR]:stdout", "Writes to standard output."),
        ("output[:GENERATOR]:none", "Writes nothing."),
    ];
    let rows = generators.chain(others.map(|(usage, help)| (usage.to_owned(), help)));
    rows.fold("Each OPTION is one of:".to_owned(), |text, (usage, help)| format!("{text}\n  {usage}\n      {help}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const INTRODUCTION: &str = "# Markers

A marker is a comment line that starts with `+`. One for a type or a field stands directly above it. One for a
package stands above the package clause, or in a comment of its own with a blank line below. The overrides'
`additionalMarkers` take the markers of types and fields, and those under [Overrides](#overrides).

| Argument | Written as |
|---|---|
| `string` | Bare text up to the next `,`, `;`, `:` or `}`; or a Go string in `\"quotes\"` or backquotes |
| `int`, `number`, `bool` | `-3`, `0.5`, `true` |
| `[]string`, `[]any` | `a;b` or `{a,b}` |
| `any` | Any of these, or a map such as `{key: 1}` |
| `json` | JSON, to the end of the line |

`[...]` is optional. **Since** is the first [release](compatibility.md) that `--compat` applies the marker for.
A marker with **items** also exists as `kubebuilder:validation:items:NAME`, for each item of a list.
`crdforge crd -w` prints the list; `-ww` and `-www` say more, and `-wwww` gives JSON.

Generated from the tables of markers by `CRDFORGE_UPDATE=1 cargo test --lib`.
";

    #[test]
    fn the_manual_lists_every_marker() {
        let mut tables: BTreeMap<&str, String> = BTreeMap::new();
        for definition in all_definitions() {
            let Definition { name, arguments, since, help, .. } = definition;
            let mut targets = entry((*name).to_owned(), definition, String::new(), Release::NEWEST).unwrap().targets;
            targets.extend(on_items(definition, Release::NEWEST).map(|_| "items"));
            let since = if *since == Release::OLDEST { String::new() } else { since.to_string() };
            let arguments = arguments.to_string().replace("[,", " [,").replace(">,", ">, ");
            let row = format!("| `+{name}{arguments}` | {} | {since} | {help} |\n", targets.join(", "));
            tables.entry(category(definition).0).or_default().push_str(&row);
        }
        let page = tables.iter().fold(INTRODUCTION.to_owned(), |page, (heading, rows)| {
            format!("{page}\n## {heading}\n\n| Marker | On | Since | Effect |\n|---|---|---|---|\n{rows}")
        });
        crate::text::manual::assert_page("markers.md", |_| page);
    }
}
