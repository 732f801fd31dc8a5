//! Explains a schema path.

use std::borrow::Cow;

use super::answer::{Answer, Changed, Hiding, Object, type_of};
use crate::crd::schema::{Schema, SchemaPath};
use crate::files::large::LazyCrd;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Result};

/// Where a path stops existing.
struct DeadEnd<'a> {
    /// How many of its steps exist.
    reach: usize,
    schema: &'a Schema,
}

/// An empty name of a CRD or version stands for all.
pub fn explain(crds: &[LazyCrd], (crd_name, version_name): (&str, &str), path: &str) -> Result<Vec<Answer>> {
    let path = SchemaPath::parse(path).ok_or_else(|| {
        Diagnostic::error(format!("`{path}` is not a schema path")).help("write it like .spec.containers[*].name")
    })?;
    let mut answers: Vec<(Answer, Vec<String>)> = Vec::new();
    // The error of the version in which most of the path exists, after how much that is.
    let mut furthest: Option<(usize, Diagnostic)> = None;
    let mut not_meant: Vec<String> = Vec::new();
    for lazy in crds {
        let is_named = ["", lazy.outline().name()].contains(&crd_name);
        let crd = if is_named { lazy.whole() } else { Cow::Borrowed(lazy.outline()) };
        for version in crd.versions() {
            let subject = format!("{}/{}", crd.name(), version.name);
            let is_meant = is_named && ["", version.name].contains(&version_name);
            let (Some(root), true) = (version.schema, is_meant) else {
                not_meant.push(subject);
                continue;
            };
            match follow(root, &path) {
                Ok(answer) => match answers.iter_mut().find(|(known, _)| *known == answer) {
                    Some((_, versions)) => versions.push(subject),
                    None => answers.push((answer, vec![subject])),
                },
                Err(dead_end) if furthest.as_ref().is_none_or(|(reach, _)| dead_end.reach > *reach) => {
                    furthest = Some((dead_end.reach, no_such_path(&path, dead_end)));
                }
                Err(_) => {}
            }
        }
    }
    if answers.is_empty() {
        return Err(match furthest {
            Some((_, error)) => error,
            None => Diagnostic::error("there is no such CRD or version")
                .help(format!("there are: {}", not_meant.join(", "))),
        });
    }
    Ok(answers.into_iter().map(|(answer, versions)| Answer { versions, ..answer }).collect())
}

/// What there is to say of the path in one version.
fn follow<'a>(root: &'a Schema, path: &SchemaPath) -> Result<Answer, DeadEnd<'a>> {
    let mut schema = root;
    let mut answer = Answer { subject: path.to_string(), ..Answer::default() };
    for (reach, step) in path.0.iter().enumerate() {
        let owner = schema.origin.named.as_ref().zip(step.field()).and_then(|(named, name)| named.owner_of(name));
        answer.go_name = owner.map(|(_, go_name)| go_name.clone());
        answer.declared_by = owner.map(|(owner, _)| owner.name.clone());

        schema = match (schema.child(step), step.field().and_then(|name| schema.origin.find_hidden(name))) {
            (Some(child), _) => child,
            (None, Some(hidden)) => {
                let path = SchemaPath(path.0[..=reach].to_vec()).to_string();
                let hiding = Hiding { line: hidden.by.to_string(), path, gate: hidden.gate.clone() };
                return Ok(Answer { hidden: Some(hiding), ..answer });
            }
            (None, None) => return Err(DeadEnd { reach, schema }),
        };
    }
    let origin = &schema.origin;
    Ok(Answer {
        kind: Some(type_of(schema, |named| &named.name)),
        source: origin.span().map(|span| span.to_string()),
        gates: origin.whole_gates().map(|gated| gated.gate.clone()).collect(),
        changed: origin
            .edits
            .iter()
            .map(|it| Changed { line: it.span.to_string(), effect: it.effect.clone() })
            .collect(),
        fields: Object { schema, whole: schema }.all_fields(),
        ..answer
    })
}

fn no_such_path(path: &SchemaPath, DeadEnd { reach, schema }: DeadEnd) -> Diagnostic {
    let error = Diagnostic::error(format!("no CRD has {path}"));
    let matched = SchemaPath(path.0[..reach].to_vec());
    match (path.0[reach].field(), schema.origin.edits.last()) {
        (Some(_), _) if schema.element().is_some() => {
            error.help(format!("{matched} is a list or map: write [*] after it"))
        }
        (_, Some(edit)) if schema.children().next().is_none() => {
            error.related(edit.span.clone(), edit.effect.as_str()).help(format!("there is nothing under {matched}"))
        }
        (name, _) => error
            .help(format!("`crdforge explain '{matched}'` lists what there is"))
            .suggest(name.map_or("", Text::as_str), schema.properties.keys().map(Text::as_str)),
    }
}
