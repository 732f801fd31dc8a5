//! The disk as a tree to find files in.

use std::path::Path;

use walkdir::WalkDir;

use super::tree::{EntryKind, Reach, Resolved, Tree, TreeEntry};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::repository;
use crate::text::source::display_path;

#[derive(Default)]
pub struct Disk {
    warnings: Vec<Diagnostic>,
}

impl Tree for Disk {
    fn resolve(&mut self, path: &Path) -> Result<Option<Resolved>> {
        let path = or_working_directory(path);
        let Ok(metadata) = path.metadata() else { return Ok(None) };
        // A pipe, such as the shell makes for `<(command)`, has no canonical path.
        let real = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        Ok(Some(Resolved { real, is_folder: metadata.is_dir() }))
    }

    fn walk(&mut self, folder: &Path, reach: Reach) -> Result<Vec<TreeEntry>> {
        let folder = or_working_directory(folder);
        repository::check_reading(folder)?;
        let depth = if reach == Reach::Children { 1 } else { usize::MAX };
        let walk = WalkDir::new(folder).min_depth(1).max_depth(depth).sort_by_file_name().into_iter();
        let is_reached = |entry: &walkdir::DirEntry| {
            reach != Reach::Visible || entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let mut entries = Vec::new();
        for entry in walk.filter_entry(is_reached) {
            let entry = entry.map_err(|error| cannot_list(folder, &error))?;
            let kind = match entry.file_type() {
                kind if kind.is_dir() => EntryKind::Folder,
                kind if kind.is_symlink() => EntryKind::Link,
                kind if kind.is_file() => EntryKind::File,
                // Reading a pipe or a device could wait for ever.
                _ => continue,
            };
            entries.push(TreeEntry { relative: entry.relative_path().to_owned(), kind });
        }
        if reach != Reach::Children {
            self.look_for_git(folder);
            for entry in entries.iter().filter(|entry| entry.kind == EntryKind::Folder) {
                self.look_for_git(&folder.join(&entry.relative));
            }
        }
        Ok(entries)
    }

    fn shown(&self, path: &Path) -> String {
        display_path(path)
    }

    fn take_warnings(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings)
    }
}

impl Disk {
    /// Warns of a folder that stands for files which git has not put there.
    fn look_for_git(&mut self, folder: &Path) {
        let name = display_path(folder);
        if is_bare_repository(folder) {
            let warning =
                Diagnostic::of(code::BARE_REPOSITORY, format!("{name} is a bare repository, and is not read"));
            self.warnings.push(warning.help("check it out, or run crdforge in it and name REVISION:PATH"));
        } else if is_empty(folder) && is_submodule(folder) {
            let message = format!("{name} is a submodule that is not checked out");
            let warning = Diagnostic::of(code::SUBMODULE_NOT_READ, message);
            self.warnings.push(warning.help("run `git submodule update --init`"));
        }
    }
}

fn or_working_directory(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}

fn cannot_list(folder: &Path, error: &walkdir::Error) -> Diagnostic {
    match error.io_error() {
        Some(cause) => Diagnostic::io("list", error.path().unwrap_or(folder), cause),
        None => Diagnostic::error(error.to_string()),
    }
}

fn is_bare_repository(folder: &Path) -> bool {
    let is_part_of_checkout = folder.components().any(|name| name.as_os_str() == ".git");
    !is_part_of_checkout && folder.join("HEAD").is_file() && folder.join("objects").is_dir()
}

fn is_empty(folder: &Path) -> bool {
    folder.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}

/// Whether the `.gitmodules` of a folder around this one lists it.
fn is_submodule(folder: &Path) -> bool {
    let Ok(folder) = dunce::canonicalize(folder) else { return false };
    folder.ancestors().skip(1).any(|top| {
        let listing = std::fs::read_to_string(top.join(".gitmodules")).unwrap_or_default();
        let mut settings = listing.lines().filter_map(|line| line.split_once('='));
        settings.any(|(key, path)| key.trim() == "path" && top.join(path.trim()) == folder)
    })
}

/// True for what a search of a repository passes over: hidden entries, and folders of other people's files or of a build.
pub fn is_foreign(entry: &walkdir::DirEntry) -> bool {
    const FOREIGN_FOLDERS: [&str; 4] = ["vendor", "third_party", "node_modules", "target"];
    let name = entry.file_name().to_string_lossy();
    entry.depth() > 0 && (name.starts_with('.') || FOREIGN_FOLDERS.contains(&&*name))
}
