//! Finished CRDs from templates.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::crd::Crd;
use crate::crd::schema::{Schema, SchemaPath};
use crate::overrides::{Engine, Lookup};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level};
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
    let mut held = HeldFaults { path: SchemaPath::default(), seen: FxHashSet::default(), diagnostics };
    for crd in &crds {
        for schema in crd.schemas() {
            held.report(crd, schema);
        }
    }
    engine.check_types(|name| match expander.schema_of(name) {
        Some(schema) => Lookup::Found(Arc::new(schema)),
        None => Lookup::Missing(expander.type_names()),
    });
    crds
}

/// What was wrong with the source of a schema is held back until no override can hide that schema any more.
struct HeldFaults<'a> {
    path: SchemaPath,
    seen: FxHashSet<*const Schema>,
    diagnostics: &'a mut Diagnostics,
}

impl HeldFaults<'_> {
    fn report(&mut self, crd: &Crd, schema: &Arc<Schema>) {
        if !self.seen.insert(Arc::as_ptr(schema)) {
            return;
        }
        for fault in standing_faults(schema) {
            let path = &self.path;
            // The notes on JSON Schema were written before their schema had a path.
            let message = if fault.level == Level::Note { format!("{path}: {}", fault.message) } else { fault.message };
            self.diagnostics.report(Diagnostic { message, ..fault }.about(crd.name(), path));
        }
        for (name, child) in schema.children() {
            self.path.push(name);
            self.report(crd, child);
            self.path.pop();
        }
    }
}
