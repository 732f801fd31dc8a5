//! `crdforge explain`

use std::fmt::Write;

use super::console::Console;
use super::project::{self, Versions};
use crate::crd::Crd;
use crate::crd::schema::{Hidden, Member, NamedType, Schema, SchemaPath, Type};
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result, nearest_type, printable};
use crate::types::upstream::{Outlines, canonical_name};

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Examples:
  crdforge explain .spec.template.spec.hostNetwork
  crdforge explain 'widgets.example.com/v1:.spec.containers[*]'
  crdforge explain corev1.PodSpec --kubernetes 1.31")]
pub struct Args {
    /// A schema path in the project's CRDs, after an optional CRD: or CRD/VERSION:, or a type
    #[arg(value_name = "PATH|TYPE")]
    subject: String,
    #[command(flatten)]
    project: project::Args,
}

pub fn run(args: Args, versions: Versions, console: &mut Console) -> Result<()> {
    let subject = args.subject.as_str();
    let (scope, path) = SchemaPath::scoped(subject).unzip();
    let project =
        (path.is_some() || args.project.exists()).then(|| args.project.open(versions, console)).transpose()?;
    // A CRD that the server would refuse is when an explanation is needed most.
    let mut build = || {
        let mut diagnostics = Diagnostics::default();
        let crds = project.as_ref().map(|project| project.build(&mut diagnostics).crds).unwrap_or_default();
        console.report_all(diagnostics.into_iter().filter(|diagnostic| diagnostic.level == Level::Error));
        crds
    };
    let kubernetes = project.as_ref().map(|project| project.kubernetes).or(versions.kubernetes).unwrap_or_default();
    let outlines = Outlines::of(Some(kubernetes));
    let text = match (path, canonical_name(subject)) {
        (Some(path), _) => of_path(&build(), scope.unwrap_or_default(), path),
        (None, Some(name)) if outlines.find(name).is_none() => {
            Err(Diagnostic::error(format!("Kubernetes {kubernetes} has no {name}"))
                .help("choose another with --kubernetes"))
        }
        (None, Some(name)) => of_type(&[], outlines, name),
        (None, None) => of_type(&build(), outlines, subject),
    };
    if !console.has_errors() {
        console.print(&text?.lines().map(|line| printable(line) + "\n").collect::<String>());
    }
    Ok(())
}

/// `name` may lack its package where that leaves one type, and the project's own come first.
fn of_type(crds: &[Crd], outlines: &Outlines, name: &str) -> Result<String> {
    let mut used = Vec::new();
    crds.iter().flat_map(|crd| crd.schemas.iter().flatten()).for_each(|schema| named_types(schema, &mut used));
    used.retain(|(named, _)| canonical_name(&named.name).is_none());
    let is_meant =
        |known: &str| known.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with(['.', '/']));
    let mut matches: Vec<(&NamedType, &Schema)> =
        used.iter().filter(|(named, _)| is_meant(&named.name)).copied().collect();
    if matches.is_empty() {
        let schemas =
            outlines.all().iter().filter(|outline| is_meant(outline.name)).map(|outline| outlines.schema(outline));
        matches.extend(schemas.filter_map(|schema| Some((schema.origin.named.as_deref()?, schema))));
    }
    let [(named, schema)] = matches[..] else {
        let names: Vec<&str> = matches.iter().map(|(named, _)| named.name.as_str()).collect();
        if !names.is_empty() {
            return Err(Diagnostic::error(format!("several types are named {name}"))
                .help(format!("name one of: {}", names.join(", "))));
        }
        let known =
            used.iter().map(|(named, _)| named.name.as_str()).chain(outlines.all().iter().map(|outline| outline.name));
        return Err(Diagnostic::error(format!("unknown type {name}")).help(match nearest_type(name, known) {
            Some(guess) => format!("did you mean `{guess}`?"),
            None => "name a type as in k8s.io/api/core/v1.PodSpec; a schema path starts with a dot".to_owned(),
        }));
    };
    let mut text = format!("{}\n", named.name);
    if named.fields().is_empty() {
        fact(&mut text, "type", &form(schema));
    }
    named.declared.iter().for_each(|span| fact(&mut text, "declared", &span.to_string()));
    Ok(text + &field_table(schema, Some(named)))
}

/// The first use of each type.
fn named_types<'a>(schema: &'a Schema, found: &mut Vec<(&'a NamedType, &'a Schema)>) {
    let mut pending = Vec::from_iter(schema.origin.named.as_deref());
    while let Some(named) = pending.pop() {
        if !named.name.is_empty() && found.iter().all(|(known, _)| known.name != named.name) {
            found.push((named, schema));
        }
        pending.extend(named.inlined());
    }
    schema.children().for_each(|(_, child)| named_types(child, found));
}

fn of_path(crds: &[Crd], (crd_name, version_name): (&str, &str), path: &str) -> Result<String> {
    let path = SchemaPath::parse(path).ok_or_else(|| {
        Diagnostic::error(format!("`{path}` is not a schema path")).help("write it like .spec.containers[*].name")
    })?;
    let (mut answers, mut dead_ends, mut subjects): (Vec<(Vec<String>, String)>, _, _) = Default::default();
    for (crd, version) in crds.iter().flat_map(|crd| crd.versions().map(move |version| (crd, version))) {
        let subject = format!("{}/{}", crd.name(), version.name);
        let is_meant = ["", crd.name()].contains(&crd_name) && ["", version.name].contains(&version_name);
        match version.schema.filter(|_| is_meant).map(|root| follow(root, &path)) {
            Some(Ok(answer)) => match answers.iter_mut().find(|(_, known)| *known == answer) {
                Some((others, _)) => others.push(subject),
                None => answers.push((vec![subject], answer)),
            },
            Some(Err(dead_end)) => Vec::push(&mut dead_ends, dead_end),
            None => Vec::push(&mut subjects, subject),
        }
    }
    if answers.is_empty() {
        return Err(match dead_ends.into_iter().min_by_key(|(reach, _)| std::cmp::Reverse(*reach)) {
            Some((reach, schema)) => no_such_path(&path, reach, schema),
            None => Diagnostic::error("the project has no such CRD or version")
                .help(format!("it has: {}", subjects.join(", "))),
        });
    }
    let sections: Vec<String> =
        answers.iter().map(|(subjects, answer)| format!("{path} in {}\n{answer}", subjects.join(", "))).collect();
    Ok(sections.join("\n"))
}

/// What there is to say of the path, or else how many steps of it exist and where they lead.
fn follow<'a>(root: &'a Schema, path: &SchemaPath) -> Result<String, (usize, &'a Schema)> {
    let (mut schema, mut text) = (root, String::new());
    for (reach, step) in path.0.iter().enumerate() {
        let child = step.as_ref().map_or(schema.element(), |name| schema.properties.get(name));
        if (child.is_none() || reach + 1 == path.0.len())
            && let Some((owner, field)) =
                schema.origin.named.as_ref().zip(step.as_ref()).and_then(|(named, name)| named.owner_of(name))
        {
            fact(&mut text, "field", &format!("{field} of {}", owner.name));
        }
        schema = match (child, step.as_ref().and_then(|name| hidden(schema, name))) {
            (Some(child), _) => child,
            (None, Some(hidden)) => {
                let whole = SchemaPath(path.0[..=reach].to_vec());
                fact(&mut text, "hidden", &format!("{} hides {whole}", hidden.by));
                return Ok(text);
            }
            (None, None) => return Err((reach, schema)),
        };
    }
    fact(&mut text, "type", &type_of(schema, |named| &named.name));
    schema.origin.span().iter().for_each(|span| fact(&mut text, "source", &span.to_string()));
    schema.origin.edits.iter().for_each(|edit| fact(&mut text, "changed", &format!("{} {}", edit.span, edit.effect)));
    Ok(text + &field_table(schema, schema.origin.named.as_deref()))
}

fn no_such_path(path: &SchemaPath, reach: usize, schema: &Schema) -> Diagnostic {
    let (error, matched) = (Diagnostic::error(format!("no CRD has {path}")), SchemaPath(path.0[..reach].to_vec()));
    match (&path.0[reach], schema.origin.edits.last()) {
        (Some(_), _) if schema.element().is_some() => {
            error.help(format!("{matched} is a list or map: write [*] after it"))
        }
        (_, Some(edit)) if schema.children().next().is_none() => {
            error.related(edit.span.clone(), edit.effect.as_str()).help(format!("there is nothing under {matched}"))
        }
        (name, _) => error
            .help(format!("`crdforge explain '{matched}'` lists what there is"))
            .suggest(name.as_deref().unwrap_or_default(), schema.properties.keys().map(Text::as_str)),
    }
}

fn hidden<'a>(schema: &'a Schema, name: &str) -> Option<&'a Hidden> {
    schema.origin.hidden.iter().find(|hidden| hidden.name == name)
}

fn fact(text: &mut String, label: &str, value: &str) {
    let _ = writeln!(text, "  {label:9}{value}");
}

/// As Go would write it, with JSON's words for what has no name.
fn type_of(schema: &Schema, spell: fn(&NamedType) -> &str) -> String {
    match (schema.origin.named.as_deref().filter(|named| !named.name.is_empty()), &schema.items, schema.values()) {
        (Some(named), ..) => spell(named).to_owned(),
        (None, Some(items), _) => format!("[]{}", type_of(items, spell)),
        (None, None, Some(values)) => format!("map[string]{}", type_of(values, spell)),
        (None, None, None) => form(schema),
    }
}

/// What the value is in JSON.
fn form(schema: &Schema) -> String {
    let untyped = if schema.int_or_string { "integer or string" } else { "any" };
    let format = schema.format.as_ref().map(|format| format!(" ({format})")).unwrap_or_default();
    format!("{}{format}", schema.kind.map_or(untyped, Type::name))
}

/// Every field, hidden or not. Those of an inlined struct stand indented below its name.
fn field_table(schema: &Schema, named: Option<&NamedType>) -> String {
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
