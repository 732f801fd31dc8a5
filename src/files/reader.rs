//! Reads the files of one target, and remembers which.
//!
//! Everything that a build reads goes through a `Reader`, so that the plan can keep outputs off it. A file that an
//! earlier target is about to write reads as its new text.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::input::{self, InputFile};
use super::manifest::Manifest;
use super::plan::{OutputFile, real_path};
use crate::text::diagnostic::{Diagnostics, Result};
use crate::text::source::{Source, display_path};

#[derive(Default)]
pub struct Reader<'a> {
    /// Texts that stand in for files of their names.
    given: &'a [Arc<Source>],
    /// What the earlier targets will write.
    earlier: &'a [OutputFile],
    /// Their indices by real path. Most targets never ask, so it is made on first use.
    fresh: OnceLock<BTreeMap<PathBuf, usize>>,
    read_from_disk: Mutex<Vec<PathBuf>>,
}

impl<'a> Reader<'a> {
    pub fn new(given: &'a [Arc<Source>], earlier: &'a [OutputFile]) -> Reader<'a> {
        Reader { given, earlier, ..Reader::default() }
    }

    pub fn read(&self, path: &Path) -> Result<Arc<Source>> {
        if let Some(given) = self.given.iter().find(|given| Path::new(&given.name) == path) {
            return Ok(Arc::clone(given));
        }
        if let Some(fresh) = self.fresh_source(path) {
            return Ok(fresh);
        }
        self.record(path);
        Source::read(path)
    }

    /// Like `input::expand`, as it will be once the earlier targets' files are written.
    pub fn list(&self, base: &Path, patterns: &[String], diagnostics: &mut Diagnostics) -> Vec<InputFile> {
        if self.earlier.is_empty() {
            return input::expand(base, patterns, diagnostics);
        }
        let mut files: Vec<InputFile> = Vec::new();
        for pattern in patterns {
            let mut found = self.unwritten_matches(base, pattern);
            let mut problems = Diagnostics::default();
            let on_disk = input::expand(base, &[pattern], &mut problems);
            // That nothing matches on disk is no fault if something is about to.
            if found.is_empty() || !on_disk.is_empty() {
                diagnostics.report_all(problems);
            }
            found.extend(on_disk);
            found.sort_by_cached_key(|file| real_path(&file.path));
            found.retain(|file| files.iter().all(|known| known.path != file.path));
            files.extend(found);
        }
        files
    }

    /// Like `input::load`.
    pub fn load(&self, files: Vec<InputFile>, diagnostics: &mut Diagnostics) -> Vec<(InputFile, Manifest)> {
        let mut loaded = Vec::new();
        // The files on disk are loaded in runs, which keeps both their order and their parallel reading.
        let mut run = Vec::new();
        for file in files {
            let Some(fresh) = self.fresh_source(&file.path) else {
                self.record(&file.path);
                run.push(file);
                continue;
            };
            loaded.extend(input::load(std::mem::take(&mut run), diagnostics));
            let parsed = Manifest::parse(fresh, diagnostics);
            if let Some(manifest) = diagnostics.report_err(parsed) {
                loaded.push((file, manifest));
            }
        }
        loaded.extend(input::load(run, diagnostics));
        loaded
    }

    /// Whether an earlier target writes this file.
    pub fn is_fresh(&self, path: &Path) -> bool {
        !self.earlier.is_empty() && self.fresh().contains_key(&real_path(path))
    }

    /// The files that were read from the disk.
    pub fn into_paths(self) -> Vec<PathBuf> {
        self.read_from_disk.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn record(&self, path: &Path) {
        self.read_from_disk.lock().unwrap_or_else(PoisonError::into_inner).push(path.to_owned());
    }

    fn fresh(&self) -> &BTreeMap<PathBuf, usize> {
        self.fresh.get_or_init(|| self.earlier.iter().map(|file| real_path(&file.path())).zip(0..).collect())
    }

    fn fresh_source(&self, path: &Path) -> Option<Arc<Source>> {
        if self.earlier.is_empty() {
            return None;
        }
        let file = &self.earlier[*self.fresh().get(&real_path(path))?];
        Some(Source::new(display_path(path), &file.text))
    }

    /// The earlier targets' files that `pattern` names and that are not on disk yet.
    pub fn unwritten_matches(&self, base: &Path, pattern: &str) -> Vec<InputFile> {
        let literal = real_path(&base.join(pattern));
        let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
        let glob = glob::Pattern::new(&literal.to_string_lossy()).ok();
        let is_named =
            |path: &&Path| *path == literal || glob.as_ref().is_some_and(|glob| glob.matches_path_with(path, options));
        let mut matches = Vec::new();
        for path in self.fresh().keys().filter(|path| !path.exists()) {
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
