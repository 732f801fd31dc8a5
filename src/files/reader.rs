//! Reads the files of one target, and remembers which.
//!
//! Everything that a build reads goes through a `Reader`, so that the plan can keep outputs off it. A file that an
//! earlier target is about to write reads as its new text.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashSet;

use super::input::{self, InputFile};
use super::manifest::Manifest;
use super::staged::{OutputFile, Staged};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::repository::{self, real_path};
use crate::text::source::{Source, display_path};

pub struct Reader<'a> {
    /// Files that count as being on disk: those that `init` or this run is about to write, and the library's inputs.
    given: &'a Staged,
    /// What the earlier targets will write.
    earlier: &'a Staged,
    read_from_disk: Mutex<Vec<PathBuf>>,
}

impl<'a> Reader<'a> {
    pub fn new(given: &'a Staged, earlier: &'a Staged) -> Reader<'a> {
        Reader { given, earlier, read_from_disk: Mutex::default() }
    }

    pub fn read(&self, path: &Path) -> Result<Arc<Source>> {
        self.protect(path);
        self.read_unprotected(path)
    }

    /// For a file that an output is about to edit or replace.
    pub fn read_unprotected(&self, path: &Path) -> Result<Arc<Source>> {
        match self.earlier.get(path).or_else(|| self.given.get(path)) {
            Some(file) => Ok(Source::new(display_path(path), &file.text)),
            None => Source::read(path),
        }
    }

    /// Keeps every output off a file.
    pub fn protect(&self, path: &Path) {
        if self.fresh(path).is_none() {
            self.read_from_disk.lock().unwrap_or_else(PoisonError::into_inner).push(path.to_owned());
        }
    }

    /// Like `input::expand`, as it will be once the earlier targets' files are written.
    pub fn list(&self, base: &Path, patterns: &[String], diagnostics: &mut Diagnostics) -> Vec<InputFile> {
        let mut files: Vec<InputFile> = Vec::new();
        let mut seen = FxHashSet::default();
        for pattern in patterns {
            let mut found = self.unwritten_matches(base, pattern);
            let mut problems = Diagnostics::default();
            let on_disk = input::expand(base, &[pattern], &mut problems);
            // That nothing matches on disk is no fault if something is about to.
            if found.is_empty() || !on_disk.is_empty() {
                diagnostics.report_all(problems);
            }
            let is_mixed = !found.is_empty();
            found.extend(on_disk);
            if is_mixed {
                found.sort_by_cached_key(|file| real_path(&file.path));
            }
            found.retain(|file| seen.insert(std::path::absolute(&file.path).unwrap_or_default()));
            files.extend(found);
        }
        files
    }

    /// The manifests directly in a folder, by name, as it will be once the earlier targets' files are written.
    pub fn manifests_in(&self, folder: &Path) -> Result<Vec<InputFile>> {
        repository::check_reading(folder)?;
        let unwritten = self.unwritten_matches(folder, "").into_iter().map(|file| file.relative);
        let mut names: BTreeSet<PathBuf> = unwritten.filter(|name| name.iter().count() == 1).collect();
        match std::fs::read_dir(folder.join(".")).and_then(Iterator::collect::<std::io::Result<Vec<_>>>) {
            Ok(entries) => names.extend(entries.iter().map(|entry| entry.file_name().into())),
            Err(error) if names.is_empty() => return Err(Diagnostic::io("list", folder, &error)),
            // An earlier target is about to make the folder.
            Err(_) => {}
        }
        let files = names.into_iter().map(|name| InputFile { path: folder.join(&name), relative: name });
        Ok(files.filter(|file| input::has_manifest_extension(&file.path) && !file.path.is_dir()).collect())
    }

    /// Like `input::load`.
    pub fn load(&self, files: Vec<InputFile>, diagnostics: &mut Diagnostics) -> Vec<(InputFile, Manifest)> {
        for file in &files {
            self.protect(&file.path);
        }
        input::each_in_parallel(files, diagnostics, |file, warnings| {
            let source = if file.is_standard_input() { file.read()? } else { self.read_unprotected(&file.path)? };
            Ok((file, Manifest::parse(source, warnings)?))
        })
    }

    /// What an earlier target writes to this path.
    pub fn fresh(&self, path: &Path) -> Option<&OutputFile> {
        self.earlier.get(path)
    }

    /// The files that were read from the disk.
    pub fn into_paths(self) -> Vec<PathBuf> {
        self.read_from_disk.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// The files that `pattern` names and that are not on disk yet.
    fn unwritten_matches(&self, base: &Path, pattern: &str) -> Vec<InputFile> {
        if self.earlier.files.is_empty() && self.given.files.is_empty() {
            return Vec::new();
        }
        let literal = real_path(&base.join(pattern));
        let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
        let glob = glob::Pattern::new(&literal.to_string_lossy()).ok();
        let is_named =
            |path: &&Path| *path == literal || glob.as_ref().is_some_and(|glob| glob.matches_path_with(path, options));
        let top = real_path(&base.join(folder_of_pattern(pattern)));
        let paths: BTreeSet<&PathBuf> = self.earlier.paths_below(&top).chain(self.given.paths_below(&top)).collect();
        let mut matches = Vec::new();
        for path in paths.into_iter().filter(|path| !path.exists()) {
            let Some(named) = path.ancestors().find(is_named) else { continue };
            let relative: PathBuf = if named == path {
                path.file_name().unwrap_or_default().into()
            } else {
                path.strip_prefix(named).unwrap_or(path).to_owned()
            };
            let is_hidden = relative.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
            if named == path || (input::has_manifest_extension(path) && !is_hidden) {
                matches.push(InputFile { path: path.clone(), relative });
            }
        }
        matches
    }
}

/// The part of a path or a glob before its first wildcard. All that it matches lies at or below that.
pub fn folder_of_pattern(pattern: &str) -> PathBuf {
    Path::new(pattern).iter().take_while(|name| !name.to_string_lossy().contains(['*', '?', '['])).collect()
}
