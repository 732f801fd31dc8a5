//! What is done to CRDs after the overrides: exclusions, labels, annotations and patches.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::job::{Amendments, Patch, PatchSource, Placed};
use super::kustomize;
use crate::crd::Crd;
use crate::crd::schema::Schema;
use crate::files::reader::Reader;
use crate::generators::Unit;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};

/// Amendments that are ready to apply: the patches of their kustomizations have been read.
pub struct Amender<'a> {
    amendments: &'a Amendments,
    patches: Vec<Patch>,
}

impl<'a> Amender<'a> {
    /// `units` are what it will be applied to. A patch that is for none of their CRDs is warned of.
    pub fn new(amendments: &'a Amendments, units: &[Unit], reader: &Reader, diagnostics: &mut Diagnostics) -> Self {
        let names = names(units);
        let mut patches = Vec::new();
        for source in &amendments.patches {
            match source {
                PatchSource::Given(patch) => {
                    diagnostics.report_all(patch.crd.as_ref().and_then(|pattern| unmatched(pattern, &names)));
                    patches.push(patch.clone());
                }
                PatchSource::Kustomization(path) => {
                    let read = kustomize::patches(&path.value, &names, reader)
                        .map_err(|error| error.or_at(path.place.clone()));
                    patches.extend(diagnostics.report_err(read).unwrap_or_default());
                }
            }
        }
        Amender { amendments, patches }
    }

    /// Drops the CRDs that are excluded, and amends the rest.
    pub fn apply(&self, units: &mut Vec<Unit>, diagnostics: &mut Diagnostics) {
        units.retain_mut(|unit| unit.is_left_after(|crds| crds.retain(|crd| !self.amendments.excludes(crd))));
        for crd in units.iter_mut().flat_map(|unit| &mut unit.crds) {
            diagnostics.report_err(self.apply_to(crd));
        }
    }

    /// Labels, annotates and patches one CRD.
    pub fn apply_to(&self, crd: &mut Crd) -> Result<()> {
        for entry in &self.amendments.metadata {
            crd.set_metadata(entry.section, &entry.key, &entry.value);
        }
        let is_chosen = |patch: &&Patch| patch.crd.as_ref().is_none_or(|pattern| matches(pattern, crd.name()));
        let patches: Vec<&Patch> = self.patches.iter().filter(is_chosen).collect();
        if patches.is_empty() {
            return Ok(());
        }
        let mut value = crd.to_value();
        for patch in patches {
            for operation in &patch.json {
                apply_operation(&mut value, operation, crd.name())?;
            }
            if let Some(merge) = &patch.merge {
                json_patch::merge(&mut value, &Value::Object(merge.clone()));
            }
        }
        *crd = rebuilt(value, crd);
        Ok(())
    }
}

impl Amendments {
    pub fn excludes(&self, crd: &Crd) -> bool {
        self.exclude.iter().any(|pattern| matches(pattern, crd.name()))
    }

    /// Warnings for the exclusions that match none of `units`, and nothing else that `has_match` knows of.
    pub fn idle_exclusions(&self, units: &[Unit], has_match: impl Fn(&glob::Pattern) -> bool) -> Vec<Diagnostic> {
        let names = names(units);
        let is_idle = |pattern: &Placed<String>| !glob::Pattern::new(&pattern.value).is_ok_and(|it| has_match(&it));
        self.exclude.iter().filter_map(|pattern| unmatched(pattern, &names).filter(|_| is_idle(pattern))).collect()
    }
}

fn names(units: &[Unit]) -> Vec<&str> {
    units.iter().flat_map(|unit| &unit.crds).map(Crd::name).collect()
}

fn matches(pattern: &Placed<String>, name: &str) -> bool {
    glob::Pattern::new(&pattern.value).is_ok_and(|pattern| pattern.matches(name))
}

fn unmatched(pattern: &Placed<String>, names: &[&str]) -> Option<Diagnostic> {
    if names.iter().any(|name| matches(pattern, name)) {
        return None;
    }
    let warning = Diagnostic::of(code::UNKNOWN_CRD, format!("no CRD of this target is named {}", pattern.value));
    Some(
        warning
            .at(pattern.place.clone())
            .help("a CRD's name is PLURAL.GROUP")
            .suggest(&pattern.value, names.iter().copied()),
    )
}

fn apply_operation(value: &mut Value, operation: &Placed<Map<String, Value>>, name: &str) -> Result<()> {
    let failed = |problem: String, help: &str| Diagnostic::error(problem).at(operation.place.clone()).help(help);
    let parsed = serde_json::from_value(Value::Object(operation.value.clone())).map_err(|error| {
        failed(format!("malformed patch operation: {error}"), "write it as {op: add, path: /spec/x, value: 1}")
    })?;
    json_patch::patch(value, &[parsed]).map_err(|error| {
        let problem = format!("cannot patch {name} at {}: {}", error.path, error.kind);
        failed(problem, "correct the path, or narrow the patch with `crd`")
    })
}

/// The CRD that `value` spells, with what JSON does not carry taken from the `original` that it is an edit of.
fn rebuilt(mut value: Value, original: &Crd) -> Crd {
    restore_order(&mut value, &original.to_value());
    let mut crd = Crd::from_value(&value);
    crd.take_places_of(original);
    let names: Vec<String> = crd.versions().map(|version| version.name.to_owned()).collect();
    for (name, schema) in names.iter().zip(&mut crd.schemas) {
        let old = original.versions().find(|version| version.name == name).and_then(|version| version.schema);
        if let (Some(schema), Some(old)) = (schema, old) {
            restore_origins(schema, old);
        }
    }
    crd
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
            for (item, old) in items.iter_mut().zip(old) {
                restore_order(item, old);
            }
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
        if let Some(old) = old.properties.get(name) {
            restore_origins(property, old);
        }
    }
    if let (Some(element), Some(old)) = (schema.element_mut(), old.element()) {
        restore_origins(element, old);
    }
}
