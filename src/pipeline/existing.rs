//! The CRDs that earlier runs left on disk.
//!
//! They only give hints: the release to match, and descriptions that need Go. So a file that cannot be read is passed
//! over, and none goes through a `Reader`, which would keep the run from replacing it.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::job::Target;
use crate::crd::{Crd, KIND};
use crate::files::disk;
use crate::files::input::has_manifest_extension;
use crate::files::manifest::Manifest;
use crate::text::diagnostic::Diagnostics;
use crate::text::repository;
use crate::text::source::Source;

/// The CRDs in a target's outputs. Only the files whose text `is_wanted` are parsed.
pub fn in_outputs(target: &Target, is_wanted: impl Fn(&str) -> bool + Sync) -> Vec<Crd> {
    let places = target.outputs.iter().filter_map(|output| output.path.as_deref());
    places.flat_map(|place| at(place, &is_wanted)).collect()
}

/// The CRDs in a file, or anywhere below a folder, in the order of their paths.
pub fn at(place: &Path, is_wanted: impl Fn(&str) -> bool + Sync) -> Vec<Crd> {
    let paths = files_below(place, |path| path == place || has_manifest_extension(path));
    let crds_in = |path: &PathBuf| {
        let source = Source::read(path).ok().filter(|source| source.text.contains(KIND) && is_wanted(&source.text))?;
        Some(Manifest::parse(source, &mut Diagnostics::default()).ok()?.crds)
    };
    paths.par_iter().filter_map(crds_in).flatten_iter().collect()
}

/// The files at or below a path, but for hidden ones and other people's.
pub fn files_below(place: &Path, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let place = if place.as_os_str().is_empty() { Path::new(".") } else { place };
    if repository::check_reading(place).is_err() {
        return Vec::new();
    }
    let entries = WalkDir::new(place).into_iter().filter_entry(is_own).flatten();
    let mut paths: Vec<PathBuf> = entries.map(DirEntry::into_path).filter(|it| is_wanted(it) && it.is_file()).collect();
    paths.sort();
    paths
}

fn is_own(entry: &DirEntry) -> bool {
    // A test's CRDs are often old or wrong on purpose.
    !disk::is_foreign(entry) && (entry.depth() == 0 || entry.file_name() != "testdata")
}
