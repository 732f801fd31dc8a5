//! What is done to CRDs after the overrides: exclusions, labels, annotations and patches.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::job::{Amendments, Job, Patch, PatchSource, Placed};
use super::kustomize::{Input, Outcome};
use crate::crd::Crd;
use crate::crd::schema::Schema;
use crate::files::reader::Reader;
use crate::generators::Unit;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::name_pattern::NamePattern;
use crate::text::source::display_path;

/// Applies amendments to the CRDs of one target or output.
pub struct Amender<'a> {
    pub job: &'a Job,
    pub amendments: &'a Amendments,
    pub reader: &'a Reader<'a>,
    /// Whether some output ships a CRD, so that a kustomization must not lose it.
    pub is_shipped: &'a dyn Fn(&Crd) -> bool,
}

impl Amender<'_> {
    /// Labels, annotates and patches.
    pub fn apply(&self, mut crds: Vec<&mut Crd>, diagnostics: &mut Diagnostics) {
        for crd in &mut crds {
            for entry in &self.amendments.metadata {
                crd.set_metadata(entry.section, &entry.key, &entry.value);
            }
        }
        for source in &self.amendments.patches {
            match source {
                PatchSource::Given(patch) => {
                    for crd in &mut crds {
                        diagnostics.report_err(patch.apply(crd));
                    }
                }
                PatchSource::Kustomization(path) => {
                    let given: Vec<&Crd> = crds.iter().map(|crd| &**crd).collect();
                    let outcomes = self.job.kustomize.run(&path.value, &given, Input::Given, self.reader);
                    let outcomes = diagnostics.report_err(outcomes.map_err(|error| error.or_at(path.place.clone())));
                    for (crd, outcome) in crds.iter_mut().zip(outcomes.unwrap_or_default()) {
                        diagnostics
                            .report_all((self.is_shipped)(crd).then(|| loss(self.job, path, crd, &outcome)).flatten());
                        outcome.apply(crd);
                    }
                }
            }
        }
    }
}

impl Patch {
    pub fn apply(&self, crd: &mut Crd) -> Result<()> {
        if self.crd.as_ref().is_some_and(|pattern| !matches(pattern, crd.name())) {
            return Ok(());
        }
        let mut value = crd.to_value();
        for operation in &self.json {
            apply_operation(&mut value, operation, crd.name())?;
        }
        if let Some(merge) = &self.merge {
            json_patch::merge(&mut value, &Value::Object(merge.clone()));
        }
        *crd = rebuilt(value, crd);
        Ok(())
    }
}

impl Outcome {
    /// `crd` may be another form than kustomize was given. It keeps a conversion of its own, and a change that has no
    /// place in it is left out.
    pub fn apply(&self, crd: &mut Crd) {
        let Outcome::Shipped { changes, given } = self else { return };
        if changes.is_empty() {
            return;
        }
        let has_own_conversion = crd.document()["spec"]["conversion"] != *given;
        let is_overruled = |pointer: &str| has_own_conversion && pointer.starts_with("/spec/conversion");

        // Most kustomizations leave the versions alone, and with them the bulk of a CRD.
        let is_beside_versions = changes.iter().all(|change| !change.path().as_str().starts_with("/spec/versions"));
        let mut value = if is_beside_versions { crd.document().clone() } else { crd.to_value() };
        for change in changes.iter().filter(|change| !is_overruled(change.path().as_str())) {
            let _ = json_patch::patch_unsafe(&mut value, std::slice::from_ref(change));
        }
        if is_beside_versions {
            restore_order(&mut value, crd.document());
            crd.set_document(value);
        } else {
            *crd = rebuilt(value, crd);
        }
    }
}

/// The fault of a CRD that does not come out of a kustomization.
pub fn loss(job: &Job, kustomization: &Placed<PathBuf>, crd: &Crd, outcome: &Outcome) -> Option<Diagnostic> {
    let (verb, way_out) = match outcome {
        Outcome::Shipped { .. } => return None,
        Outcome::NotListed => ("never lists", "add its file to the `resources`, or"),
        Outcome::Dropped => ("drops", "`exclude` it, or"),
    };
    let kept = job.kept.of(&kustomization.value, crd.name());
    if kept.may_lack("shipped") {
        return None;
    }
    let message = format!(
        "the kustomization {} {verb} {}, so that does not ship",
        display_path(&kustomization.value),
        crd.name()
    );
    let fault = Diagnostic::of(code::NOT_SHIPPED, message).about(crd.name(), ".").at(kustomization.place.clone());
    Some(fault.help_lines([way_out.to_owned()].into_iter().chain(kept.how_to_keep(["shipped"]))))
}

impl Amendments {
    pub fn excludes(&self, crd: &Crd) -> bool {
        self.exclude.iter().any(|pattern| matches(pattern, crd.name()))
    }

    /// Warnings for the names that match none of `units`. An exclusion may also match what `has_match` knows of.
    pub fn idle_names(&self, units: &[Unit], has_match: impl Fn(&NamePattern) -> bool) -> Vec<Diagnostic> {
        let names = names(units);
        let is_idle = |pattern: &Placed<String>| !has_match(&NamePattern::new(&pattern.value));
        let mut warnings = Vec::new();
        for pattern in &self.exclude {
            if let Some(warning) = unmatched(pattern, &names)
                && is_idle(pattern)
            {
                warnings.push(warning);
            }
        }
        for source in &self.patches {
            if let PatchSource::Given(Patch { crd: Some(pattern), .. }) = source {
                warnings.extend(unmatched(pattern, &names));
            }
        }
        warnings
    }
}

fn names(units: &[Unit]) -> Vec<&str> {
    units.iter().flat_map(|unit| &unit.crds).map(Crd::name).collect()
}

fn matches(pattern: &Placed<String>, name: &str) -> bool {
    NamePattern::new(&pattern.value).matches(name)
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
pub fn rebuilt(mut value: Value, original: &Crd) -> Crd {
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
