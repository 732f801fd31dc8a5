//! What `check`, `validate`, `lint` and `size` share: their inputs, and their findings in each format.

use clap::ValueEnum;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::console::Console;
use crate::files::input;
use crate::files::manifest::Manifest;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result, github_annotation};
use crate::types::recognise::recognise;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// One JSON object
    Json,
    /// Annotations for GitHub Actions
    Github,
}

/// A file that cannot be read is reported, and the others are still looked at.
pub fn load(paths: &[String], console: &mut Console) -> Result<Vec<Manifest>> {
    let mut diagnostics = Diagnostics::default();
    let manifests = input::read_manifests(paths, &mut diagnostics);
    console.report_all(diagnostics);
    if manifests.iter().all(|manifest| manifest.crds.is_empty()) && !console.has_errors() {
        return Err(no_crds(paths));
    }
    Ok(manifests)
}

/// The same, with the upstream types in each CRD named.
pub fn load_with_types(paths: &[String], console: &mut Console) -> Result<Vec<Manifest>> {
    let mut manifests = load(paths, console)?;
    let crds = manifests.iter_mut().flat_map(|manifest| &mut manifest.crds);
    let roots: Vec<_> = crds.flat_map(|crd| crd.schemas.iter_mut().flatten()).collect();
    roots.into_par_iter().for_each(|root| drop(recognise(root, None, &[])));
    Ok(manifests)
}

pub fn no_crds(paths: &[String]) -> Diagnostic {
    let error = Diagnostic::error(format!("there is no CustomResourceDefinition in {}", paths.join(", ")));
    error.help("name the files or folders that hold the CRDs")
}

/// Shows a diagnostic, unless the caller does so in JSON, and counts it toward the exit code.
pub fn show(diagnostic: &Diagnostic, title: &str, format: Format, console: &mut Console) {
    if console.allows(diagnostic) {
        return;
    }
    console.record(diagnostic.level);
    match format {
        Format::Text => console.report(diagnostic.clone()),
        Format::Json => {}
        Format::Github => console.print(&annotation(diagnostic, title)),
    }
}

pub fn annotation(diagnostic: &Diagnostic, title: &str) -> String {
    let lines: Vec<&str> = [diagnostic.message.as_str()].into_iter().chain(diagnostic.help.as_deref()).collect();
    let title = diagnostic.code.map_or(title.to_owned(), |code| format!("{title} [{code}]"));
    github_annotation(diagnostic.level, diagnostic.span.as_ref(), &title, &lines.join("\n"))
}

pub fn to_json(diagnostic: &Diagnostic) -> Value {
    let level = match diagnostic.level {
        Level::Note => "note",
        Level::Warning => "warning",
        Level::Finding | Level::Error => "error",
    };
    json!({
        "level": level,
        "message": diagnostic.message,
        "help": diagnostic.help,
        "file": diagnostic.span.as_ref().map(|span| &span.source.name),
        "line": diagnostic.span.as_ref().map(|span| span.line()),
        "code": diagnostic.code.map(|code| code.name()),
    })
}

/// `1 CRD`, `2 CRDs`
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
