//! What `check`, `validate`, `lint` and `size` share: their inputs, and their findings in each format.

use std::sync::Arc;

use clap::ValueEnum;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::console::Console;
use crate::crd::Crd;
use crate::files::input;
use crate::files::large::{self, Examined, Parser};
use crate::files::manifest::Manifest;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result, github_annotation};
use crate::text::source::Source;
use crate::text::yaml::Node;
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

/// Reads the PATHs of a command, and gives each CRD to `work`. A file that cannot be read is reported, and the others are
/// still looked at.
pub fn examine<T: Send>(
    paths: &[String],
    parse: Parser,
    console: &mut Console,
    work: impl Fn(&Crd, &Node, &Manifest) -> T + Sync,
) -> Result<Examined<T>> {
    let examined = console.collecting(|diagnostics| {
        let sources = input::read_sources(paths, input::has_manifest_extension, diagnostics);
        large::examine(sources, parse, diagnostics, work)
    });
    if examined.crds.is_empty() && !console.has_errors() {
        return Err(no_crds(paths));
    }
    Ok(examined)
}

/// A `Parser` that also names the upstream types in each CRD.
pub fn parse_with_types(source: Arc<Source>, warnings: &mut Diagnostics) -> Result<Manifest> {
    let mut manifest = Manifest::parse(source, warnings)?;
    let roots: Vec<_> = manifest.crds.iter_mut().flat_map(Crd::schemas_mut).collect();
    roots.into_par_iter().for_each(|root| drop(recognise(root, None, &[])));
    Ok(manifest)
}

fn no_crds(paths: &[String]) -> Diagnostic {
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
