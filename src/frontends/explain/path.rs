//! Explains a schema path.

use super::table::{fact, field_table, hidden, type_of};
use crate::crd::Crd;
use crate::crd::schema::{Schema, SchemaPath};
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Result};

/// What some versions of some CRDs say alike of a path.
struct Answer {
    /// Each as `CRD/VERSION`.
    versions: Vec<String>,
    text: String,
}

/// Where a path stops existing.
struct DeadEnd<'a> {
    /// How many of its steps exist.
    reach: usize,
    schema: &'a Schema,
}

/// An empty name of a CRD or version stands for all.
pub fn explain(crds: &[Crd], (crd_name, version_name): (&str, &str), path: &str) -> Result<String> {
    let path = SchemaPath::parse(path).ok_or_else(|| {
        Diagnostic::error(format!("`{path}` is not a schema path")).help("write it like .spec.containers[*].name")
    })?;
    let mut answers: Vec<Answer> = Vec::new();
    let mut furthest: Option<DeadEnd> = None;
    let mut not_meant: Vec<String> = Vec::new();
    for crd in crds {
        for version in crd.versions() {
            let subject = format!("{}/{}", crd.name(), version.name);
            let is_meant = ["", crd.name()].contains(&crd_name) && ["", version.name].contains(&version_name);
            let Some(root) = version.schema.filter(|_| is_meant) else {
                not_meant.push(subject);
                continue;
            };
            match follow(root, &path) {
                Ok(text) => match answers.iter_mut().find(|known| known.text == text) {
                    Some(known) => known.versions.push(subject),
                    None => answers.push(Answer { versions: vec![subject], text }),
                },
                Err(dead_end) if furthest.as_ref().is_none_or(|known| dead_end.reach > known.reach) => {
                    furthest = Some(dead_end)
                }
                Err(_) => {}
            }
        }
    }
    if answers.is_empty() {
        return Err(match furthest {
            Some(dead_end) => no_such_path(&path, dead_end),
            None => Diagnostic::error("the project has no such CRD or version")
                .help(format!("it has: {}", not_meant.join(", "))),
        });
    }
    let section = |answer: &Answer| format!("{path} in {}\n{}", answer.versions.join(", "), answer.text);
    Ok(answers.iter().map(section).collect::<Vec<_>>().join("\n"))
}

/// What there is to say of the path.
fn follow<'a>(root: &'a Schema, path: &SchemaPath) -> Result<String, DeadEnd<'a>> {
    let mut schema = root;
    let mut text = String::new();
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
                if let Some(gate) = &hidden.gate {
                    fact(&mut text, "gate", &format!("{gate}, which is closed in this target"));
                }
                return Ok(text);
            }
            (None, None) => return Err(DeadEnd { reach, schema }),
        };
    }
    fact(&mut text, "type", &type_of(schema, |named| &named.name));
    if let Some(span) = schema.origin.span() {
        fact(&mut text, "source", &span.to_string());
    }
    for gated in schema.origin.whole_gates() {
        fact(&mut text, "gate", &gated.gate);
    }
    for edit in &schema.origin.edits {
        fact(&mut text, "changed", &format!("{} {}", edit.span, edit.effect));
    }
    Ok(text + &field_table(schema, schema.origin.named.as_deref()))
}

fn no_such_path(path: &SchemaPath, DeadEnd { reach, schema }: DeadEnd) -> Diagnostic {
    let error = Diagnostic::error(format!("no CRD has {path}"));
    let matched = SchemaPath(path.0[..reach].to_vec());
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
