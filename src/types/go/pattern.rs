//! The folders that a `...` pattern covers.

use std::path::{Component, Path, PathBuf};

use rayon::prelude::*;

use crate::text::diagnostic::{Diagnostic, Result};

/// A folder and the names of the Go files in it.
pub struct Listing {
    pub folder: PathBuf,
    pub files: Vec<String>,
    pub subfolders: Vec<String>,
    is_module: bool,
}

/// Resolves `.` and `..` as Go does, without looking at links.
pub fn clean(path: &Path) -> PathBuf {
    let mut cleaned = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if cleaned.pop() => {}
            other => cleaned.push(other),
        }
    }
    cleaned
}

pub fn list(folder: &Path) -> Result<Listing> {
    let mut listing =
        Listing { folder: folder.to_owned(), files: Vec::new(), subfolders: Vec::new(), is_module: false };
    let failed = |error| Diagnostic::io("list", folder, &error);
    for entry in std::fs::read_dir(folder).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let Ok(name) = entry.file_name().into_string() else { continue };
        if entry.file_type().map_err(failed)?.is_dir() {
            listing.subfolders.push(name);
        } else if name.ends_with(".go") {
            listing.files.push(name);
        } else {
            listing.is_module |= name == "go.mod";
        }
    }
    listing.files.sort();
    listing.subfolders.sort();
    Ok(listing)
}

/// Every folder at or below `folder` that holds Go files. Go passes over `testdata` and `_` folders,
/// but controller-gen takes in nested modules wherever they are.
pub fn walk(folder: &Path, passed_over: bool) -> Result<Vec<Listing>> {
    let listing = match list(folder) {
        Err(_) if passed_over => return Ok(Vec::new()),
        listing => listing?,
    };
    let passed_over = passed_over && !listing.is_module;
    let searched = listing.subfolders.par_iter().filter(|name| !name.starts_with('.') && *name != "vendor");
    let below: Vec<Vec<Listing>> = searched
        .map(|name| walk(&folder.join(name), passed_over || name.starts_with('_') || name == "testdata"))
        .collect::<Vec<_>>()
        .into_iter()
        .collect::<Result<_>>()?;
    let own = (!passed_over && !listing.files.is_empty()).then_some(listing);
    Ok(own.into_iter().chain(below.into_iter().flatten()).collect())
}
