//! Lists the Go files of a folder, or of every folder that `...` reaches.

use std::ffi::OsStr;
use std::io;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::repository;

/// A folder and the Go files in it, whatever their build constraints.
pub struct Listing {
    pub folder: PathBuf,
    /// Their names, sorted.
    pub files: Vec<String>,
    /// The folder of its module, if a walk met that module's go.mod on its way here.
    pub module: Option<PathBuf>,
}

/// What a walk does with a module below the folder where it starts.
#[derive(Clone, Copy, PartialEq)]
pub enum NestedModules {
    /// As Go does.
    LeftOut,
    /// As `LoadRootsWithConfig` in controller-tools' pkg/loader does for a folder's path.
    TakenIn,
}

/// Resolves `.` and `..` as Go does, without looking at links.
pub fn clean(path: &Path) -> PathBuf {
    let mut cleaned = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if cleaned.file_name().is_some() => {
                cleaned.pop();
            }
            Component::ParentDir if cleaned.has_root() => {}
            other => cleaned.push(other),
        }
    }
    cleaned
}

/// A folder's clean path from the root of the file system. The empty path is the working directory.
pub fn absolute(folder: &Path) -> PathBuf {
    clean(&std::path::absolute(folder.join(".")).unwrap_or_default())
}

/// What `folder` is called, with `/` between the parts, if `top` is called `name`.
pub fn slashed(name: &str, top: &Path, folder: &Path) -> String {
    let mut path = name.to_owned();
    for part in folder.strip_prefix(top).unwrap_or(folder) {
        if !path.is_empty() && !path.ends_with('/') {
            path.push('/');
        }
        path += &part.to_string_lossy();
    }
    path
}

pub fn has_go_files(folder: &Path) -> bool {
    let Ok(entries) = std::fs::read_dir(folder) else { return false };
    entries.flatten().any(|entry| go_file_name(&entry.file_name()).is_some() && !entry.path().is_dir())
}

pub fn list(folder: &Path) -> Result<Listing> {
    repository::check_reading(folder)?;
    let failed = |error| Diagnostic::io("list", folder, &error);
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        if !entry.file_type().map_err(failed)?.is_dir() {
            files.extend(go_file_name(&entry.file_name()));
        }
    }
    files.sort();
    Ok(Listing { folder: folder.to_owned(), files, module: None })
}

fn go_file_name(name: &OsStr) -> Option<String> {
    name.to_str().filter(|name| name.ends_with(".go")).map(str::to_owned)
}

/// Every folder at or below `top` that holds Go files and that `...` reaches, in the order of their paths.
pub fn walk(top: &Path, nested: NestedModules) -> Result<Vec<Listing>> {
    repository::check_reading(top)?;
    let mut folders = visit(top);
    // A folder comes after its parent, so the parent's standing is settled by then.
    for index in 1..folders.len() {
        let (earlier, later) = folders.split_at_mut(index);
        let folder = &mut later[0];
        folder.inherit(&earlier[folder.parent], nested);
    }
    let mut listings = Vec::new();
    for Visited { mut listing, error, .. } in folders.into_iter().filter(|folder| folder.is_reached) {
        if let Some(error) = error {
            return Err(Diagnostic::io("list", &listing.folder, &error));
        }
        if !listing.files.is_empty() {
            listing.files.sort();
            listings.push(listing);
        }
    }
    listings.sort_by(|left, right| left.folder.cmp(&right.folder));
    Ok(listings)
}

/// A folder that a walk has been through.
struct Visited {
    listing: Listing,
    /// An index into the same list.
    parent: usize,
    is_reached: bool,
    /// It counts only if the folder is reached.
    error: Option<io::Error>,
}

impl Visited {
    fn new(folder: PathBuf, parent: usize) -> Visited {
        Visited { listing: Listing { folder, files: Vec::new(), module: None }, parent, is_reached: true, error: None }
    }

    /// Go passes over `testdata` and `_` folders, but controller-gen finds a nested module even in those.
    fn inherit(&mut self, parent: &Visited, nested: NestedModules) {
        if self.listing.module.is_some() {
            self.is_reached = nested == NestedModules::TakenIn;
        } else {
            let name = self.listing.folder.file_name().unwrap_or_default();
            let is_passed_over = name == "testdata" || name.as_encoded_bytes().starts_with(b"_");
            self.is_reached = parent.is_reached && !is_passed_over;
            self.listing.module.clone_from(&parent.listing.module);
        }
    }
}

/// Reads the folders below `top`, apart from hidden ones and those inside a vendor folder.
fn visit(top: &Path) -> Vec<Visited> {
    let mut folders = vec![Visited::new(top.to_owned(), 0)];
    // The folders that lead to the current entry, as indices, by depth.
    let mut trail = vec![0];
    let mut entries = WalkDir::new(top).min_depth(1).into_iter();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let holds_it =
                    |index: &&usize| error.path().is_none_or(|path| path.starts_with(&folders[**index].listing.folder));
                let index = trail.iter().rfind(holds_it).copied().unwrap_or(0);
                folders[index].error = error.into_io_error();
                continue;
            }
        };
        trail.truncate(entry.depth());
        let parent = trail[trail.len() - 1];
        let listing = &mut folders[parent].listing;
        let name = entry.file_name();
        if !entry.file_type().is_dir() {
            listing.files.extend(go_file_name(name));
            if name == "go.mod" {
                listing.module = Some(listing.folder.clone());
            }
        } else if name.as_encoded_bytes().starts_with(b".") || parent > 0 && listing.folder.ends_with("vendor") {
            entries.skip_current_dir();
        } else {
            trail.push(folders.len());
            folders.push(Visited::new(entry.into_path(), parent));
        }
    }
    folders
}
