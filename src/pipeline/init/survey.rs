//! The CRDs and Go API packages that a repository holds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::crd::KIND;
use crate::crd::{STAMP, Section};
use crate::files::input::has_manifest_extension;
use crate::files::manifest::Manifest;
use crate::pipeline::project::DEFAULT_OVERRIDES;
use crate::text::diagnostic::Diagnostics;
use crate::text::source::Source;
use crate::types::compat::Release;

const NOT_THE_PROJECTS_OWN: &[&str] = &["vendor", "third_party", "node_modules", "target", "testdata", "test", "tests"];

#[derive(Default)]
pub struct Survey {
    pub folders: Vec<Folder>,
    /// The folders of the Go packages of each API group.
    pub groups: BTreeMap<String, BTreeSet<String>>,
    pub overrides: Option<String>,
}

/// A folder with CRDs directly in it. Paths start at the root, and are written with `/`.
#[derive(Default)]
pub struct Folder {
    pub path: String,
    pub files: Vec<String>,
    pub groups: BTreeSet<String>,
    pub stamp: Option<Release>,
    pub has_descriptions: bool,
}

enum Found {
    Group(String),
    Crds(Manifest),
    Overrides,
}

pub fn slashed(path: &Path) -> String {
    let parts: Vec<_> = path.iter().filter(|part| *part != ".").map(|part| part.to_string_lossy()).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

impl Survey {
    pub fn of(root: &Path) -> Survey {
        let mut paths = Vec::new();
        walk(root, Path::new(""), &mut paths);
        paths.sort();
        let mut survey = Survey::default();
        let mut folders: BTreeMap<String, Folder> = BTreeMap::new();
        for (path, found) in
            paths.par_iter().filter_map(|path| Some((path, examine(&root.join(path))?))).collect::<Vec<_>>()
        {
            let parent = slashed(path.parent().unwrap_or(path));
            match found {
                Found::Overrides => drop(survey.overrides.get_or_insert(slashed(path))),
                Found::Group(group) => drop(survey.groups.entry(group).or_default().insert(parent)),
                Found::Crds(manifest) => {
                    let folder =
                        folders.entry(parent.clone()).or_insert_with(|| Folder { path: parent, ..Folder::default() });
                    folder.files.push(slashed(path));
                    folder.has_descriptions |=
                        manifest.crds.iter().flat_map(|crd| crd.schemas.iter().flatten()).any(|schema| {
                            schema.description.is_some()
                                || schema.properties.values().any(|property| property.description.is_some())
                        });
                    for crd in &manifest.crds {
                        folder.groups.insert(crd.group().to_owned());
                        let stamp =
                            crd.metadata(Section::Annotations, STAMP).and_then(|stamp| Release::parse(stamp).ok());
                        folder.stamp = folder.stamp.or(stamp);
                    }
                }
            }
        }
        survey.folders = folders.into_values().collect();
        // The project's own groups decide the release, not the CRDs that it copies from others.
        survey.folders.sort_by_key(|folder| !folder.groups.iter().any(|group| survey.groups.contains_key(group)));
        survey
    }

    /// Patterns for the packages of some groups that will also take in their later versions.
    pub fn paths_of(&self, wanted: impl Fn(&String) -> bool) -> Vec<String> {
        let packages = self.groups.iter().filter(|(group, _)| wanted(group)).flat_map(|(_, packages)| packages);
        let parents: BTreeSet<String> = packages
            .map(|package| format!("./{}/", package.rsplit_once('/').map_or(package.as_str(), |(parent, _)| parent)))
            .collect();
        let is_covered = |path: &String| parents.iter().any(|other| other != path && path.starts_with(other));
        parents.iter().filter(|path| !is_covered(path)).map(|path| format!("{path}...").replace("././", "./")).collect()
    }
}

fn walk(root: &Path, relative: &Path, paths: &mut Vec<PathBuf>) {
    for entry in std::fs::read_dir(root.join(relative)).into_iter().flatten().flatten() {
        let name = entry.file_name();
        match entry.file_type() {
            _ if name.as_encoded_bytes().starts_with(b".")
                || NOT_THE_PROJECTS_OWN.iter().any(|skipped| name == *skipped) => {}
            Ok(kind) if kind.is_dir() => walk(root, &relative.join(name), paths),
            Ok(kind) if kind.is_file() => paths.push(relative.join(name)),
            _ => {}
        }
    }
}

fn examine(path: &Path) -> Option<Found> {
    if path.file_name()? == DEFAULT_OVERRIDES {
        return Some(Found::Overrides);
    }
    let is_go = path.extension()? == "go";
    let source = (is_go || has_manifest_extension(path)).then(|| Source::read(path).ok())??;
    if is_go {
        let mut markers =
            source.text.lines().filter_map(|line| line.strip_prefix("//")?.trim().strip_prefix("+groupName="));
        return markers.next().map(|group| Found::Group(group.trim_matches('"').to_owned()));
    }
    let manifest = source.text.contains(KIND).then(|| Manifest::parse(source, &mut Diagnostics::default()).ok())??;
    // Kustomize's patches look like CRDs, but have no schemas.
    let is_whole = |crd: &crate::crd::Crd| crd.schemas.iter().any(Option::is_some) && !crd.plural().is_empty();
    (!manifest.crds.is_empty() && manifest.crds.iter().all(is_whole)).then_some(Found::Crds(manifest))
}
