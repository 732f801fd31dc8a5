//! What a target does to its CRDs after the overrides: exclusions, labels, annotations and patches.

use std::sync::Arc;

use serde_json::Value;

use super::Project;
use super::format::{Patch, Target};
use super::source::Unit;
use crate::crd::schema::Schema;
use crate::crd::{Crd, Section};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::yaml::{Entries, Spanned};

pub fn apply(project: &Project, target: &Target, units: &mut Vec<Unit>, diagnostics: &mut Diagnostics) {
    let names: Vec<String> = units.iter().flat_map(|unit| &unit.crds).map(|crd| crd.name().to_owned()).collect();
    let patterns = target.exclude.iter().chain(target.patches.iter().filter_map(|patch| patch.crd.as_ref()));
    for pattern in patterns.filter(|pattern| !names.iter().any(|name| matches(pattern, name))) {
        let warning = Diagnostic::warning(format!("no CRD of this target is named {}", pattern.value))
            .at(pattern.span(&project.source));
        diagnostics
            .report(warning.help("a CRD's name is PLURAL.GROUP").suggest(pattern, names.iter().map(String::as_str)));
    }
    for unit in units.iter_mut() {
        unit.crds.retain(|crd| !target.exclude.iter().any(|pattern| matches(pattern, crd.name())));
    }
    units.retain(|unit| !unit.crds.is_empty());
    for crd in units.iter_mut().flat_map(|unit| &mut unit.crds) {
        label(crd, "labels", &target.labels);
        label(crd, "annotations", &target.annotations);
        let chosen =
            target.patches.iter().filter(|patch| patch.crd.as_ref().is_none_or(|pattern| matches(pattern, crd.name())));
        diagnostics.report_all(patch(project, crd, &chosen.collect::<Vec<_>>()).err());
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(name))
}

pub fn label(crd: &mut Crd, section: &str, entries: &Entries<String>) {
    for (key, value) in &entries.0 {
        crd.set_metadata(if section == "labels" { Section::Labels } else { Section::Annotations }, key, value);
    }
}

fn patch(project: &Project, crd: &mut Crd, patches: &[&Spanned<Patch>]) -> Result<()> {
    if patches.is_empty() {
        return Ok(());
    }
    let original = crd.to_value();
    let mut value = original.clone();
    for patch in patches {
        if patch.json.is_empty() && patch.merge.is_none() {
            return Err(Diagnostic::error("this patch is empty")
                .at(patch.span(&project.source))
                .help("give it `json` or `merge`"));
        }
        for operation in patch.json.iter() {
            let failed =
                |problem: String, help: &str| Diagnostic::error(problem).at(operation.span(&project.source)).help(help);
            let parsed = serde_json::from_value(Value::Object(operation.value.clone())).map_err(|error| {
                failed(format!("malformed patch operation: {error}"), "write it as {op: add, path: /spec/x, value: 1}")
            })?;
            json_patch::patch(&mut value, &[parsed]).map_err(|error| {
                failed(
                    format!("cannot patch {} at {}: {}", crd.name(), error.path, error.kind),
                    "correct the path, or narrow the patch with `crd`",
                )
            })?;
        }
        patch.merge.iter().for_each(|merge| json_patch::merge(&mut value, &Value::Object(merge.clone())));
    }
    restore_order(&mut value, &original);
    let mut patched = Crd::from_value(&value);
    patched.take_places_of(crd);
    let names: Vec<String> = patched.versions().map(|version| version.name.to_owned()).collect();
    for (name, schema) in names.iter().zip(&mut patched.schemas) {
        if let (Some(schema), Some(old)) =
            (schema, crd.versions().find(|version| version.name == name).and_then(|version| version.schema))
        {
            restore_origins(schema, old);
        }
    }
    *crd = patched;
    Ok(())
}

/// json-patch moves the last key into the place of one that it removes.
fn restore_order(value: &mut Value, original: &Value) {
    match (value, original) {
        (Value::Object(map), Value::Object(old)) => {
            let mut shuffled = std::mem::take(map);
            for (key, old_value) in old {
                if let Some(mut kept) = shuffled.remove(key) {
                    restore_order(&mut kept, old_value);
                    map.insert(key.clone(), kept);
                }
            }
            shuffled.sort_keys();
            map.extend(shuffled);
        }
        (Value::Array(items), Value::Array(old)) => {
            items.iter_mut().zip(old).for_each(|(item, old)| restore_order(item, old))
        }
        _ => {}
    }
}

/// Snapshots and diagnostics need to know where each schema came from, which JSON does not carry.
fn restore_origins(schema: &mut Arc<Schema>, old: &Arc<Schema>) {
    if schema == old {
        return schema.clone_from(old);
    }
    let schema = Arc::make_mut(schema);
    schema.origin = old.origin.clone();
    for (name, property) in &mut schema.properties {
        old.properties.get(name).into_iter().for_each(|old| restore_origins(property, old));
    }
    if let (Some(element), Some(old)) = (schema.element_mut(), old.element()) {
        restore_origins(element, old);
    }
}
