//! `crdforge explain`: why a field is or is not there, and what fields a type has.

mod path;
mod table;
mod types;

use super::project::Project;
use crate::crd::schema::SchemaPath;
use crate::crd::{Crd, Kubernetes};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result};
use crate::types::upstream::{Outlines, canonical_name};

/// Whether `subject` is a schema path, which only a project can explain. Otherwise it is a type.
pub fn needs_a_project(subject: &str) -> bool {
    SchemaPath::scoped(subject).is_some()
}

pub fn explain(
    subject: &str,
    project: Option<&Project>,
    kubernetes: Kubernetes,
    diagnostics: &mut Diagnostics,
) -> Result<String> {
    if let Some((scope, path)) = SchemaPath::scoped(subject) {
        return path::explain(&crds_of(project, diagnostics)?, scope, path);
    }
    let outlines = Outlines::of(Some(kubernetes));
    match canonical_name(subject) {
        Some(name) if outlines.find(name).is_none() => {
            let error = Diagnostic::error(format!("Kubernetes {kubernetes} has no {name}"));
            Err(error.help("choose another with --kubernetes"))
        }
        Some(name) => types::explain(&[], outlines, name),
        None => types::explain(&crds_of(project, diagnostics)?, outlines, subject),
    }
}

/// Only errors are reported: a CRD that the server would refuse is when an explanation is needed most.
fn crds_of(project: Option<&Project>, diagnostics: &mut Diagnostics) -> Result<Vec<Crd>> {
    let Some(project) = project else { return Ok(Vec::new()) };
    let mut all = Diagnostics::default();
    let crds = project.job(&mut all)?.build(&mut all).crds();
    diagnostics.report_all(all.into_iter().filter(|diagnostic| diagnostic.level == Level::Error));
    Ok(crds)
}
