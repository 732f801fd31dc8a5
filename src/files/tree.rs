//! Finds the files that a folder or a glob names, in the same way on the disk and in a git revision.

use std::collections::VecDeque;
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};

/// Folders, files and links: the disk, or one revision of a repository.
pub trait Tree {
    /// What a path leads to through any links. `None` if nothing is there.
    fn resolve(&mut self, path: &Path) -> Result<Option<Resolved>>;

    /// What lies below a folder, depth first and by name. Links are listed, but not followed.
    fn walk(&mut self, folder: &Path, reach: Reach) -> Result<Vec<TreeEntry>>;

    /// A path as messages show it.
    fn shown(&self, path: &Path) -> String;

    /// Warnings about the parts that the calls so far could not look into.
    fn take_warnings(&mut self) -> Vec<Diagnostic>;
}

pub struct Resolved {
    /// The same for every path that leads here.
    pub real: PathBuf,
    pub is_folder: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Only what lies directly in the folder.
    Children,
    /// To any depth, without the entries whose names start with a dot.
    Visible,
    /// To any depth.
    All,
}

pub struct TreeEntry {
    /// Its path below the folder that was walked.
    pub relative: PathBuf,
    pub kind: EntryKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum EntryKind {
    File,
    Folder,
    Link,
}

/// A file that a PATH names.
pub struct InputFile {
    pub path: PathBuf,
    /// The path below the folder that was named, or else the file's name.
    pub relative: PathBuf,
}

/// Which of the files in a folder are meant, by their path below it.
pub type Wanted = fn(&Path) -> bool;

/// The files that a path or a glob names, relative to `base`. `None` if it matches nothing at all.
pub fn find(
    tree: &mut impl Tree,
    base: &Path,
    pattern: &str,
    wanted: Wanted,
    warnings: &mut Diagnostics,
) -> Result<Option<Vec<InputFile>>> {
    // A name such as `a[1].yaml` means that file, if there is one.
    let literal = base.join(pattern);
    let matches = if tree.resolve(&literal)?.is_some() { vec![literal] } else { glob(tree, base, pattern)? };
    let mut files = Vec::new();
    for path in &matches {
        if !is_folder(tree, path)? {
            files.push(InputFile { path: path.clone(), relative: path.file_name().unwrap_or_default().into() });
            continue;
        }
        let below = walk_through_links(tree, path, Reach::Visible)?;
        for TreeEntry { relative, kind } in below.entries {
            if kind != EntryKind::Folder && wanted(&relative) {
                files.push(InputFile { path: path.join(&relative), relative });
            }
        }
        for link in below.links_upward {
            let message = format!("{} is a link to a folder above it, and is not read", tree.shown(&link));
            let help = "name the folders that you mean, or use a glob that leaves the link out";
            warnings.report(Diagnostic::of(code::LINK_NOT_FOLLOWED, message).help(help));
        }
    }
    warnings.report_all(tree.take_warnings());
    Ok(if matches.is_empty() { None } else { Some(files) })
}

fn is_folder(tree: &mut impl Tree, path: &Path) -> Result<bool> {
    Ok(tree.resolve(path)?.is_some_and(|found| found.is_folder))
}

#[derive(Default)]
struct Below {
    /// In the order of their paths. A link that is left leads to a file, or to nothing.
    entries: Vec<TreeEntry>,
    /// The links that lead to a folder around the one that was walked. Through them, all the disk might be read.
    links_upward: Vec<PathBuf>,
}

/// Enters each real folder once, so that a loop of links ends. Links wait until the real folders are done, so a
/// folder that can be reached both ways keeps its own name.
fn walk_through_links(tree: &mut impl Tree, top: &Path, reach: Reach) -> Result<Below> {
    let mut below = Below::default();
    let Some(Resolved { real: real_top, .. }) = tree.resolve(top)? else { return Ok(below) };
    let mut entered = FxHashSet::default();
    let mut waiting = VecDeque::from([(PathBuf::new(), real_top.clone())]);
    while let Some((folder, real)) = waiting.pop_front() {
        if !entered.insert(real.clone()) {
            continue;
        }
        if !folder.as_os_str().is_empty() {
            below.entries.push(TreeEntry { relative: folder.clone(), kind: EntryKind::Folder });
        }
        let mut repeated: Option<PathBuf> = None;
        for entry in tree.walk(&top.join(&folder), reach)? {
            if repeated.as_ref().is_some_and(|repeated| entry.relative.starts_with(repeated)) {
                continue;
            }
            if entry.kind == EntryKind::Folder && !entered.insert(real.join(&entry.relative)) {
                repeated = Some(entry.relative);
                continue;
            }
            let relative = folder.join(&entry.relative);
            let target = if entry.kind == EntryKind::Link { tree.resolve(&top.join(&relative))? } else { None };
            match target.filter(|target| target.is_folder) {
                Some(target) if real_top != target.real && real_top.starts_with(&target.real) => {
                    below.links_upward.push(top.join(relative));
                }
                Some(target) => waiting.push_back((relative, target.real)),
                None => below.entries.push(TreeEntry { relative, kind: entry.kind }),
            }
        }
    }
    below.entries.sort_by(|left, right| left.relative.cmp(&right.relative));
    Ok(below)
}

/// The paths that a glob matches, in order. It is followed one name at a time, so only `**` walks deeply.
fn glob(tree: &mut impl Tree, base: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let mut paths = vec![base.to_owned()];
    for component in Path::new(pattern).components() {
        let name = component.as_os_str().to_string_lossy();
        let has_wildcard = matches!(component, Component::Normal(_)) && name.contains(['*', '?', '[']);
        let mut next = Vec::new();
        if has_wildcard {
            let wildcard = glob::Pattern::new(&name)
                .map_err(|error| Diagnostic::error(format!("`{pattern}` is not a valid glob: {}", error.msg)))?;
            for folder in paths {
                if is_folder(tree, &folder)? {
                    next.extend(matches_in(tree, folder, &wildcard)?);
                }
            }
        } else {
            for path in paths.iter().map(|folder| folder.join(component)) {
                if tree.resolve(&path)?.is_some() {
                    next.push(path);
                }
            }
        }
        next.sort();
        next.dedup();
        paths = next;
    }
    // In `crds/**`, a file is named by its path below the first subfolder that holds it, so `crds` itself comes last.
    if Path::new(pattern).ends_with("**") && !paths.is_empty() {
        paths.rotate_left(1);
    }
    let mut matches = Vec::new();
    for path in paths {
        if !pattern.ends_with('/') || is_folder(tree, &path)? {
            matches.push(path);
        }
    }
    Ok(matches)
}

/// `**` matches the folder itself and every folder below it. Any other wildcard matches names in the folder.
fn matches_in(tree: &mut impl Tree, folder: PathBuf, wildcard: &glob::Pattern) -> Result<Vec<PathBuf>> {
    if wildcard.as_str() == "**" {
        let below = walk_through_links(tree, &folder, Reach::All)?.entries;
        let folders = below.iter().filter(|entry| entry.kind == EntryKind::Folder);
        return Ok(folders.map(|entry| folder.join(&entry.relative)).chain([folder.clone()]).collect());
    }
    let children = tree.walk(&folder, Reach::Children)?;
    let matching = children.iter().filter(|entry| wildcard.matches_path(&entry.relative));
    Ok(matching.map(|entry| folder.join(&entry.relative)).collect())
}
