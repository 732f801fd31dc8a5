//! Paths as the project file has them: from the repository's root, with `/` on every system.

use std::collections::BTreeSet;
use std::ffi::OsStr;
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

/// Without those that lie inside another.
pub fn outermost<'a>(paths: impl IntoIterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
    let all = BTreeSet::from_iter(paths);
    all.clone().into_iter().filter(move |path| !all.iter().any(|other| other != path && is_inside(path, other)))
}

/// Patterns for all the packages at and below some folders.
pub fn all_below<'a>(folders: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    outermost(folders).map(|path| format!("{}/...", package_pattern(path))).collect()
}

/// Patterns for some packages that also take in the versions that will stand beside them.
pub fn with_siblings<'a>(packages: impl Iterator<Item = &'a String>) -> Vec<String> {
    all_below(packages.map(|package| if parent(package) == ROOT { package } else { parent(package) }))
}

/// The folder of tests or test data that a path lies in.
pub fn test_folder(path: &str) -> Option<&str> {
    let is_for_tests =
        |name: &str| matches!(name.trim_start_matches('_'), "test" | "tests" | "testdata" | "e2e" | "fixtures");
    let folder =
        Path::new(path).ancestors().filter(|it| it.file_name().and_then(OsStr::to_str).is_some_and(is_for_tests));
    folder.last()?.to_str()
}

/// The file or the outermost folder of a path that is named after a release, as in `dist/install-v0.2.0.yaml`.
pub fn release_part(path: &str) -> Option<&str> {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(v\d+\.\d+|\d+\.\d+\.\d+)[^/]*").expect("it is valid"));
    NUMBER.find(path).map(|found| &path[..found.end()])
}

/// One name for several files: the folder that holds them all, with `**` and their name if they share one.
pub fn label(files: &[impl AsRef<str>]) -> String {
    let first = files[0].as_ref();
    if files.len() == 1 {
        return first.to_owned();
    }
    let mut folder = parent(first);
    while !files.iter().all(|file| is_inside(file.as_ref(), folder)) {
        folder = parent(folder);
    }
    let has_one_name = files.iter().all(|file| file_name(file.as_ref()) == file_name(first));
    join(folder, &if has_one_name { format!("**/{}", file_name(first)) } else { "**".to_owned() })
}
