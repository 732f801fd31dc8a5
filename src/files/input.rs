//! Turns a PATH (a file, a folder, a glob or `-`) into manifests.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::files::manifest::Manifest;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::{Source, display_path};

pub const STANDARD_INPUT: &str = "-";

pub struct InputFile {
    pub path: PathBuf,
    /// The path below the folder that was named, or else the file's name.
    pub relative: PathBuf,
}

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
}

pub fn has_manifest_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// The files that `patterns` name, relative to `base`, each once. Folders are searched to any depth.
pub fn expand(base: &Path, patterns: &[impl AsRef<str>], diagnostics: &mut Diagnostics) -> Vec<InputFile> {
    let mut files = Vec::new();
    for pattern in patterns {
        diagnostics.report_all(expand_one(base, pattern.as_ref(), &mut files).err());
    }
    let mut seen = rustc_hash::FxHashSet::default();
    files.retain(|file: &InputFile| seen.insert(std::path::absolute(&file.path).unwrap_or_default()));
    files
}

fn expand_one(base: &Path, pattern: &str, files: &mut Vec<InputFile>) -> Result<()> {
    if pattern == STANDARD_INPUT {
        files.push(InputFile { path: pattern.into(), relative: "stdin.yaml".into() });
        return Ok(());
    }
    let literal = base.join(pattern);
    let paths: Vec<PathBuf> = if literal.exists() {
        vec![literal.clone()]
    } else {
        let full = Path::new(&glob::Pattern::escape(&base.to_string_lossy())).join(pattern);
        let matches = glob::glob(&full.to_string_lossy())
            .map_err(|error| Diagnostic::error(format!("`{pattern}` is not a valid glob: {}", error.msg)))?;
        matches.collect::<Result<_, _>>().map_err(|error| Diagnostic::io("read", error.path(), error.error()))?
    };
    if paths.is_empty() {
        let error = Diagnostic::error(format!("no file matches {}", display_path(&literal)));
        return Err(error.help("name a file, a folder, a glob, or - for standard input"));
    }
    for path in paths {
        if path.is_dir() {
            walk(&path, Path::new(""), files)?;
        } else {
            files.push(InputFile { relative: path.file_name().unwrap_or_default().into(), path });
        }
    }
    Ok(())
}

/// Hidden entries and links to folders are passed over, so the walk always ends.
fn walk(folder: &Path, relative: &Path, files: &mut Vec<InputFile>) -> Result<()> {
    let listing = std::fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let mut entries = listing.map_err(|error| Diagnostic::io("list", folder, &error))?;
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let (path, relative) = (entry.path(), relative.join(entry.file_name()));
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            walk(&path, &relative, files)?;
        } else if has_manifest_extension(&path) && (path.is_file() || !path.exists()) {
            files.push(InputFile { path, relative });
        }
    }
    Ok(())
}

/// Reads and parses in parallel. A file that fails is reported and left out.
pub fn load(files: Vec<InputFile>, diagnostics: &mut Diagnostics) -> Vec<(InputFile, Manifest)> {
    let load_one = |file: InputFile| {
        let mut warnings = Diagnostics::default();
        let manifest = file.read().and_then(|source| Manifest::parse(source, &mut warnings));
        (manifest.map(|manifest| (file, manifest)), warnings)
    };
    let mut loaded = Vec::new();
    for (result, warnings) in files.into_par_iter().map(load_one).collect::<Vec<_>>() {
        diagnostics.report_all(warnings);
        match result {
            Ok(manifest) => loaded.push(manifest),
            Err(error) => diagnostics.report(error),
        }
    }
    loaded
}
