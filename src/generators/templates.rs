//! Finished CRDs from templates.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::crd::Crd;
use crate::crd::schema::Schema;
use crate::overrides::{Engine, Lookup};
use crate::text::diagnostic::Diagnostics;
use crate::types::template::Templates;

/// Each template comes with the path of its file. One that fails is reported and left out.
pub fn from_templates<'a>(
    mut reader: Templates,
    templates: impl Iterator<Item = (&'a Crd, &'a Path)>,
    engine: &mut Engine,
    diagnostics: &mut Diagnostics,
) -> Vec<Crd> {
    let mut crds: Vec<Crd> = templates
        .filter_map(|(crd, path)| reader.expand(crd, path).map_err(|error| diagnostics.report(error)).ok())
        .collect();
    diagnostics.report_all(reader.diagnostics.take());
    crds.iter_mut().for_each(|crd| engine.apply(crd));
    let mut seen = FxHashSet::default();
    crds.iter()
        .flat_map(|crd| crd.schemas.iter().flatten())
        .for_each(|schema| held_faults(schema, &mut seen, diagnostics));
    engine.check_types(|name| {
        reader
            .schema_of(name)
            .map_or_else(|| Lookup::Missing(reader.type_names()), |schema| Lookup::Found(Arc::new(schema)))
    });
    crds
}

fn held_faults(schema: &Arc<Schema>, seen: &mut FxHashSet<*const Schema>, diagnostics: &mut Diagnostics) {
    if seen.insert(Arc::as_ptr(schema)) {
        diagnostics.report_all(schema.origin.faults.iter().cloned());
        schema.children().for_each(|(_, child)| held_faults(child, seen, diagnostics));
    }
}
