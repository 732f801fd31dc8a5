//! Describes a place as an output that crdforge writes whole, if its files have the form that controller-gen writes.

use serde_json::json;

use super::draft::{Keys, keys};
use super::places::{self, Place};
use super::sources::Candidate;
use super::survey::CrdFile;
use crate::crd::{Crd, Section};
use crate::files::helm;
use crate::outputs::{names, yaml_documents};
use crate::types::compat::Release;

/// What stands above the CRDs in each file that is in that form. `None` if no file is, or if their headers differ.
pub fn header<'a>(place: &Place<'a>, release: Release) -> Option<&'a str> {
    common(place.files.iter().filter_map(|file| header_of(file, release)))
}

fn header_of(file: &CrdFile, release: Release) -> Option<&str> {
    let documents = yaml_documents(&Vec::from_iter(&file.manifest.crds), release);
    let header = file.manifest.source.text.strip_suffix(&documents)?;
    header.lines().all(|line| line.trim().is_empty() || line.starts_with('#')).then_some(header)
}

/// `None` if only a `copy` can keep the place as it is.
pub fn whole(place: &Place, candidate: &Candidate, release: Release) -> Option<Keys> {
    let built_as = |copy: &Crd| candidate.crds.iter().find(|crd| crd.name() == copy.name());
    let is_ours = |file: &&CrdFile| file.manifest.crds.iter().any(|copy| built_as(copy).is_some());
    let files: Vec<&CrdFile> = place.files.iter().copied().filter(is_ours).collect();
    let copies: Vec<&Crd> = files.iter().flat_map(|file| &file.manifest.crds).collect();
    let pairs: Vec<(&Crd, &Crd)> = copies.iter().map(|copy| Some((built_as(copy)?, *copy))).collect::<Option<_>>()?;
    let adds_conversion =
        |(built, copy): &(&Crd, &Crd)| built.document()["spec"]["conversion"] != copy.document()["spec"]["conversion"];
    if helm::is_rendered(place.path.as_ref()) || pairs.iter().any(adds_conversion) {
        return None;
    }

    let header = common(files.iter().map(|file| header_of(file, release)))??;
    let mut output = keys(json!({ if place.is_folder() { "folder" } else { "bundle" }: place.path }));
    // A folder's files get their source's header, where a bundle would get crdforge's own.
    if !place.is_folder() || header.is_empty() == candidate.keys["source"]["go"].get("headerFile").is_some() {
        output.insert("header".to_owned(), header.into());
    }
    let has_usual_name = |file: &&CrdFile| {
        places::only_crd(file).is_some_and(|crd| file.path.ends_with(&format!("/{}", crd.file_name())))
    };
    if place.is_folder() && !files.iter().all(has_usual_name) {
        let pattern = common(files.iter().map(|file| places::name_pattern(file)))??;
        if pattern != names::DEFAULT_PATTERN {
            output.insert("fileName".to_owned(), pattern.into());
        }
    }
    for section in [Section::Labels, Section::Annotations] {
        let added = common(pairs.iter().map(|(built, copy)| added_metadata(built, copy, section)))?;
        if !added.is_empty() {
            output.insert(section.key().to_owned(), added.into());
        }
    }
    Some(output)
}

/// The labels or annotations that only the copy has. Another value under the same key is drift.
fn added_metadata(built: &Crd, copy: &Crd, section: Section) -> Keys {
    let mut entries = keys(copy.document()["metadata"][section.key()].clone());
    entries.retain(|key, _| built.metadata(section, key).is_none());
    entries
}

/// The value that all items have. `None` if there are none.
fn common<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.all(|other| other == first).then_some(first)
}
