//! The repository around a project, which the project may not leave.
//!
//! A project file may come from a stranger's pull request. Once `confine` has been called, every read of a file, every
//! listing of a folder and every write asks this module first.

use std::path::{Component, Path, PathBuf};
use std::sync::{LazyLock, PoisonError, RwLock};

use rustc_hash::FxHashSet;

use super::diagnostic::{Diagnostic, Result};
use super::source::display_path;

/// A path that takes more links than this is a loop. Linux has the same bound.
pub const MOST_LINKS: usize = 40;

static BOUNDARY: LazyLock<RwLock<Boundary>> = LazyLock::new(RwLock::default);

#[derive(Default)]
struct Boundary {
    /// The real paths of the repository and of the folders that the command line allows. Empty if nothing is confined.
    own: Vec<PathBuf>,
    /// Go's module cache and GOROOT.
    read_only: Vec<PathBuf>,
    /// Folders that may be read, as they were spelled. A file in one of them costs one system call, not one per folder.
    known: FxHashSet<PathBuf>,
}

/// The nearest folder at or above an absolute path that is the root of a repository.
pub fn root_around(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// Keeps the rest of the run inside the repository of the project in `folder`, and inside `allowed`.
pub fn confine(folder: &Path, allowed: &[PathBuf]) {
    let folder = real_path(folder);
    let working_directory = real_path(Path::new(""));
    // A tree without git, such as a container build, reaches up to the Go module or the folder that the user is in.
    let is_top = |above: &&Path| *above == working_directory || above.join("go.mod").is_file();
    let root = root_around(&folder).or_else(|| folder.ancestors().filter(is_top).last()).unwrap_or(&folder);
    let mut boundary = BOUNDARY.write().unwrap_or_else(PoisonError::into_inner);
    boundary.own = allowed.iter().map(|folder| real_path(folder)).chain([root.to_owned()]).collect();
}

/// Ends the confinement, for a command whose other files the user has named.
pub fn release() {
    BOUNDARY.write().unwrap_or_else(PoisonError::into_inner).own.clear();
}

/// Lets a folder of Go's be read, wherever it is.
pub fn admit(folder: &Path) {
    BOUNDARY.write().unwrap_or_else(PoisonError::into_inner).read_only.push(real_path(folder));
}

pub fn check_reading(path: &Path) -> Result<()> {
    let boundary = BOUNDARY.read().unwrap_or_else(PoisonError::into_inner);
    if boundary.own.is_empty() {
        return Ok(());
    }
    let is_plain_name = path.file_name().is_some_and(|name| !name.eq_ignore_ascii_case(".git")) && !path.is_symlink();
    let folder = if is_plain_name { path.parent() } else { None };
    if folder.is_some_and(|folder| boundary.known.contains(folder)) {
        return Ok(());
    }
    let real = real_path(path);
    let tops = || boundary.own.iter().chain(&boundary.read_only);
    check_inside(path, &real, tops())?;
    let is_top = tops().any(|top| *top == real);
    drop(boundary);
    if let Some(folder) = folder
        && !is_top
    {
        BOUNDARY.write().unwrap_or_else(PoisonError::into_inner).known.insert(folder.to_owned());
    }
    Ok(())
}

/// `real` is where `path` leads.
pub fn check_writing(path: &Path, real: &Path) -> Result<()> {
    let boundary = BOUNDARY.read().unwrap_or_else(PoisonError::into_inner);
    if boundary.own.is_empty() { Ok(()) } else { check_inside(path, real, boundary.own.iter()) }
}

fn check_inside<'a>(path: &Path, real: &Path, tops: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
    let Some(below) = tops.filter_map(|top| real.strip_prefix(top).ok()).min_by_key(|below| below.iter().count())
    else {
        let error = Diagnostic::error(format!("{} leads out of the repository", display_path(path)));
        return Err(error.help("if you trust this project with that folder, pass --allow-outside FOLDER"));
    };
    // In CI, .git/config holds a token, and a file in .git/hooks is a program.
    if below.iter().any(|name| name.eq_ignore_ascii_case(".git")) {
        let error = Diagnostic::error(format!("{} leads into git's own files", display_path(path)));
        return Err(error.help("name a file of the checkout"));
    }
    Ok(())
}

/// The one name of a file that may not exist yet, whatever links and `..` lead to it.
pub fn real_path(path: &Path) -> PathBuf {
    follow_links(path, 0)
}

fn follow_links(path: &Path, links_followed: usize) -> PathBuf {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    if let Ok(real) = dunce::canonicalize(path) {
        return real;
    }
    let (Some(parent), Some(last)) = (path.parent(), path.components().next_back()) else { return path.to_owned() };
    if last == Component::CurDir {
        return path.to_owned();
    }
    let parent = follow_links(parent, links_followed);
    if last == Component::ParentDir {
        return parent.parent().unwrap_or(&parent).to_owned();
    }
    match parent.join(last).read_link() {
        Ok(link) if links_followed < MOST_LINKS => follow_links(&parent.join(link), links_followed + 1),
        _ => parent.join(last),
    }
}

/// A path as GitHub wants it in an annotation: from the root of the repository, wherever the run starts. A name that
/// is no file of the repository around the working directory, such as `<stdin>`, stays as it is.
pub fn path_from_root(name: &str) -> String {
    let from_root = || {
        let working_directory = real_path(Path::new(""));
        let file = dunce::canonicalize(name).ok()?;
        Some(slashed(file.strip_prefix(root_around(&working_directory)?).ok()?))
    };
    from_root().unwrap_or_else(|| name.to_owned())
}

/// With `/` on every system.
pub fn slashed(path: &Path) -> String {
    let names: Vec<_> = path.iter().map(|name| name.to_string_lossy()).collect();
    names.join("/")
}
