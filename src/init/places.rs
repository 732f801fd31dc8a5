//! The folders and files in which a repository keeps CRDs. Each becomes one output.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::paths;
use super::survey::{CrdFile, Survey};
use crate::crd::{Crd, STAMP, Section};
use crate::outputs::names;

#[derive(Clone)]
pub struct Place<'a> {
    /// A folder, or the one file.
    pub path: String,
    pub files: Vec<&'a CrdFile>,
    /// The names of the CRDs in each place of the repository.
    pub everywhere: Arc<Vec<BTreeSet<&'a str>>>,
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

    let names = |files: &[&'a CrdFile]| files.iter().flat_map(|file| whole_crds(file)).map(Crd::name).collect();
    let everywhere = Arc::new(Vec::from_iter(places.iter().map(|(_, files)| names(files))));
    places.into_iter().map(|(path, files)| Place { path: path.into(), files, everywhere: everywhere.clone() }).collect()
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

pub fn whole_crds(file: &CrdFile) -> impl Iterator<Item = &Crd> {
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

    /// Whether a group's `built` CRDs are shared out among several places, and a new one belongs in a fuller one.
    pub fn is_a_minor_share(&self, built: &[Crd]) -> bool {
        let of_its_groups = built.iter().filter(|crd| self.crds().any(|own| own.group() == crd.group()));
        let (own, others): (BTreeSet<&str>, BTreeSet<&str>) = of_its_groups.map(Crd::name).partition(|it| self.has(it));
        let mut shares = self.everywhere.iter().filter(|names| names.is_disjoint(&own)).map(|names| names & &others);
        shares.any(|share| (own.len(), &share) < (share.len(), &own))
    }

    pub fn has(&self, name: &str) -> bool {
        self.crds().any(|crd| crd.name() == name)
    }
}
