//! Finished CRDs from templates.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::crd::Crd;
use crate::crd::schema::Schema;
use crate::overrides::{Engine, Lookup};
use crate::text::diagnostic::Diagnostics;
use crate::types::lower::standing_faults;
use crate::types::template::Templates;

/// Each template comes with the path of its file. One that fails is reported and left out.
pub fn from_templates<'a>(
    mut expander: Templates,
    templates: impl Iterator<Item = (&'a Crd, &'a Path)>,
    engine: &mut Engine,
    diagnostics: &mut Diagnostics,
) -> Vec<Crd> {
    let mut crds: Vec<Crd> =
        templates.filter_map(|(crd, path)| diagnostics.report_err(expander.expand(crd, path))).collect();
    diagnostics.report_all(expander.diagnostics.take());
    for crd in &mut crds {
        engine.apply(crd);
    }
    let mut seen = FxHashSet::default();
    for schema in crds.iter().flat_map(|crd| crd.schemas.iter().flatten()) {
        report_held_faults(schema, &mut seen, diagnostics);
    }
    engine.check_types(|name| match expander.schema_of(name) {
        Some(schema) => Lookup::Found(Arc::new(schema)),
        None => Lookup::Missing(expander.type_names()),
    });
    crds
}

/// What was wrong with the source of a schema is held back until no override can hide that schema any more.
fn report_held_faults(schema: &Arc<Schema>, seen: &mut FxHashSet<*const Schema>, diagnostics: &mut Diagnostics) {
    if !seen.insert(Arc::as_ptr(schema)) {
        return;
    }
    diagnostics.report_all(standing_faults(schema));
    for (_, child) in schema.children() {
        report_held_faults(child, seen, diagnostics);
    }
}
