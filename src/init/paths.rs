//! Paths as the project file has them: from the repository's root, with `/` on every system.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

pub const ROOT: &str = ".";

pub fn slashed(path: &Path) -> String {
    join(ROOT, &crate::text::repository::slashed(path))
}

/// `path` as seen from `folder`, with no `.` and `..` where they can be left out.
pub fn join(folder: &str, path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    if parts.is_empty() { ROOT.to_owned() } else { parts.join("/") }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or(ROOT, |(parent, _)| parent)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn is_inside(path: &str, folder: &str) -> bool {
    folder == ROOT || Path::new(path).starts_with(folder)
}

/// As controller-gen's `paths` names the folder.
pub fn package_pattern(folder: &str) -> String {
    if folder == ROOT || folder.starts_with("../") { folder.to_owned() } else { format!("./{folder}") }
}

/// Patterns for some packages that also take in the versions that will stand beside them.
pub fn with_siblings<'a>(packages: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut parents: Vec<&str> =
        packages.map(|package| if parent(package) == ROOT { package } else { parent(package) }).collect();
    parents.sort_unstable();
    parents.dedup();
    let is_outermost = |path: &&&str| !parents.iter().any(|other| other != *path && is_inside(path, other));
    parents.iter().filter(is_outermost).map(|path| format!("{}/...", package_pattern(path))).collect()
}

/// The folder of tests or test data that a path lies in.
pub fn test_folder(path: &str) -> Option<&str> {
    let is_for_tests = |name: &str| matches!(name, "test" | "tests" | "testdata" | "e2e" | "fixtures");
    let mut end = 0;
    for part in path.split('/') {
        end += part.len();
        if is_for_tests(part) {
            return Some(&path[..end]);
        }
        end += 1;
    }
    None
}

/// The file or the outermost folder of a path that is named after a release, as in `dist/install-v0.2.0.yaml`.
pub fn release_part(path: &str) -> Option<&str> {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(v\d+\.\d+|\d+\.\d+\.\d+)[^/]*").expect("it is valid"));
    NUMBER.find(path).map(|found| &path[..found.end()])
}
