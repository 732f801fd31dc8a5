//! The folders and files in which a repository keeps CRDs. Each becomes one output.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::paths;
use super::survey::{CrdFile, Survey};
use crate::crd::{Crd, STAMP, Section};
use crate::outputs::names;

pub struct Place<'a> {
    /// A folder, or the one file.
    pub path: String,
    pub files: Vec<&'a CrdFile>,
    /// The kinds of its group are shared out among several places, and a new one belongs in a fuller one.
    pub is_a_minor_share: bool,
}

pub fn of<'a>(survey: &'a Survey) -> Vec<Place<'a>> {
    let mut folders: BTreeMap<&str, Vec<&CrdFile>> = BTreeMap::new();
    for file in &survey.crd_files {
        folders.entry(paths::parent(&file.path)).or_default().push(file);
    }
    let mut places = Vec::new();
    for (folder, mut files) in folders {
        // Beside a file for each CRD may stand one with all of them.
        let single: Vec<&CrdFile> = files.iter().copied().filter(|file| name_pattern(file).is_some()).collect();
        if let Some(set) = [files.clone(), single].into_iter().find(|set| is_one_set(set)) {
            files.retain(|file| set.iter().all(|other| other.path != file.path));
            places.push((folder, set));
        }
        places.extend(files.into_iter().map(|file| (file.path.as_str(), vec![file])));
    }

    let names = |files: &[&'a CrdFile]| {
        BTreeSet::from_iter(files.iter().flat_map(|it| whole_crds(it)).map(|it| (it.group(), it.name())))
    };
    let all = Vec::from_iter(places.iter().map(|(_, files)| names(files)));
    let place = |(path, files): (&str, Vec<&'a CrdFile>)| {
        let own = names(&files);
        let mut fuller =
            all.iter().filter(|other| (own.len(), *other) < (other.len(), &own) && other.is_disjoint(&own));
        let is_a_minor_share = fuller.any(|other| other.iter().any(|(group, _)| own.iter().any(|it| it.0 == *group)));
        Place { path: path.to_owned(), files, is_a_minor_share }
    };
    places.into_iter().map(place).collect()
}

/// Whether the files of a folder share its CRDs among them, so that a new kind would get a file there too.
fn is_one_set(files: &[&CrdFile]) -> bool {
    let mut names = BTreeSet::new();
    let has_each_once = files.iter().flat_map(|file| whole_crds(file)).all(|crd| names.insert(crd.name()));
    match files {
        [only] => name_pattern(only).is_some(),
        _ => has_each_once && files.iter().any(|file| only_crd(file).is_some()),
    }
}

pub fn all_crds(survey: &Survey) -> impl Iterator<Item = &Crd> {
    survey.crd_files.iter().flat_map(whole_crds)
}

/// The controller-gen release that a CRD names.
pub fn stamp(crd: &Crd) -> Option<&str> {
    crd.metadata(Section::Annotations, STAMP)
}

fn whole_crds(file: &CrdFile) -> impl Iterator<Item = &Crd> {
    file.manifest.crds.iter().filter(|crd| crd.is_whole())
}

/// The CRD of a file that holds nothing else.
pub fn only_crd(file: &CrdFile) -> Option<&Crd> {
    match &file.manifest.crds[..] {
        [crd] if file.manifest.resources().next().is_none() => Some(crd),
        _ => None,
    }
}

pub fn name_pattern(file: &CrdFile) -> Option<String> {
    names::pattern_of(Path::new(&file.path), only_crd(file)?)
}

impl<'a> Place<'a> {
    pub fn is_folder(&self) -> bool {
        self.files[0].path != self.path
    }

    pub fn folder(&self) -> &'a str {
        paths::parent(&self.files[0].path)
    }

    pub fn crds(&self) -> impl Iterator<Item = &'a Crd> {
        self.files.iter().flat_map(|file| whole_crds(file))
    }

    pub fn has(&self, name: &str) -> bool {
        self.crds().any(|crd| crd.name() == name)
    }
}
