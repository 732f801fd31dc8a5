//! Turns a PATH (a file, a folder, a glob, `REVISION:PATH` or `-`) into manifests.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::disk::Disk;
use super::git;
use super::manifest::Manifest;
pub use super::tree::InputFile;
use super::tree::{self, Wanted};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::{Source, display_path};

pub const STANDARD_INPUT: &str = "-";

impl InputFile {
    pub fn is_standard_input(&self) -> bool {
        self.path == Path::new(STANDARD_INPUT)
    }

    pub fn read(&self) -> Result<Arc<Source>> {
        if self.is_standard_input() {
            return Source::from_reader("<stdin>".to_owned(), std::io::stdin().lock(), 0);
        }
        Source::read(&self.path)
    }

    /// The warning for a pipe that holds nothing. A command that fails leaves it so, which must not pass for a cluster
    /// or a chart with nothing in it.
    fn empty_pipe(&self, source: &Source) -> Option<Diagnostic> {
        let is_empty_pipe = source.text.trim_start().is_empty() && (self.is_standard_input() || !self.path.is_file());
        let help = "check that the command before the pipe worked; to mean no objects, name an empty folder";
        is_empty_pipe.then(|| Diagnostic::of(code::EMPTY_PIPE, format!("{} is empty", source.name)).help(help))
    }
}

pub fn has_manifest_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// The manifests on the disk that `patterns` name, relative to `base`, each once. Folders are searched to any depth.
pub fn expand(base: &Path, patterns: &[impl AsRef<str>], diagnostics: &mut Diagnostics) -> Vec<InputFile> {
    let mut seen = FxHashSet::default();
    let mut files = Vec::new();
    for pattern in patterns {
        files.extend(on_disk(base, pattern.as_ref(), has_manifest_extension, &mut seen, diagnostics));
    }
    files
}

/// The files that one pattern names, and that no earlier one has added to `seen`.
fn on_disk(
    base: &Path,
    pattern: &str,
    wanted: Wanted,
    seen: &mut FxHashSet<PathBuf>,
    diagnostics: &mut Diagnostics,
) -> Vec<InputFile> {
    let found = if pattern == STANDARD_INPUT {
        Ok(vec![InputFile { path: pattern.into(), relative: "stdin.yaml".into() }])
    } else {
        let no_match = || {
            Diagnostic::error(format!("no file matches {}", display_path(&base.join(pattern))))
                .help("name a file, a folder, a glob, or - for standard input")
        };
        tree::find(&mut Disk::default(), base, pattern, wanted, diagnostics)
            .and_then(|files| files.ok_or_else(no_match))
    };
    let mut files = diagnostics.report_err(found).unwrap_or_default();
    files.retain(|file| seen.insert(std::path::absolute(&file.path).unwrap_or_default()));
    files
}

/// Reads and parses in parallel. A file that fails is reported and left out.
pub fn load(files: Vec<InputFile>, diagnostics: &mut Diagnostics) -> Vec<(InputFile, Manifest)> {
    each_in_parallel(files, diagnostics, |file, warnings| {
        let manifest = Manifest::parse(file.read()?, warnings)?;
        Ok((file, manifest))
    })
}

/// The texts that the PATHs of a command name, for commands that only read. Unlike `expand`, it also takes
/// `REVISION:PATH`. Of the files in a folder, those are read whose path below it is `wanted`.
pub fn read_sources(paths: &[impl AsRef<str>], wanted: Wanted, diagnostics: &mut Diagnostics) -> Vec<Arc<Source>> {
    let mut seen = FxHashSet::default();
    let mut sources = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        if let Some((revision, pattern)) = git::split(path) {
            let results = git::read(revision, pattern, wanted, diagnostics).unwrap_or_else(|error| vec![Err(error)]);
            sources.extend(results.into_iter().filter_map(|result| diagnostics.report_err(result)));
        } else {
            let files = on_disk(Path::new(""), path, wanted, &mut seen, diagnostics);
            sources.extend(each_in_parallel(files, diagnostics, |file, warnings| {
                let source = file.read()?;
                warnings.report_all(file.empty_pipe(&source));
                Ok(source)
            }));
        }
    }
    sources
}

/// `read_sources` for manifests, parsed. A file that fails is reported and left out.
pub fn read_manifests(paths: &[impl AsRef<str>], diagnostics: &mut Diagnostics) -> Vec<Manifest> {
    let sources = read_sources(paths, has_manifest_extension, diagnostics);
    each_in_parallel(sources, diagnostics, Manifest::parse)
}

/// The results of the inputs that did not fail. What each has to say is reported in the order of the inputs.
pub fn each_in_parallel<Input: Send, Output: Send>(
    inputs: Vec<Input>,
    diagnostics: &mut Diagnostics,
    work: impl Fn(Input, &mut Diagnostics) -> Result<Output> + Sync,
) -> Vec<Output> {
    let with_warnings = |input| {
        let mut warnings = Diagnostics::default();
        (work(input, &mut warnings), warnings)
    };
    let mut outputs = Vec::new();
    for (result, warnings) in inputs.into_par_iter().map(with_warnings).collect::<Vec<_>>() {
        diagnostics.report_all(warnings);
        if let Some(output) = diagnostics.report_err(result) {
            outputs.push(output);
        }
    }
    outputs
}
