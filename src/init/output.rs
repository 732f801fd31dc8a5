//! Describes a place as an output of a target, with the differences that it keeps.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde_json::{Value, json};

use super::draft::{Draft, Keys, Part, keys};
use super::places::{self, Place};
use super::survey::CrdFile;
use crate::changes::diff::{self, Side};
use crate::changes::model::{Change, Severity};
use crate::crd::Crd;
use crate::files::helm;
use crate::outputs::kept::Difference;
use crate::outputs::kept::crd::{self as kept, WRITTEN};
use crate::outputs::{names, yaml_documents};
use crate::types::compat::Release;

/// Each built CRD that a place has, with its copy as Helm would render that.
pub fn pairs<'a>(built: &'a [Crd], place: &Place<'a>) -> Vec<(&'a Crd, &'a Crd)> {
    place.crds().filter_map(|copy| Some((built.iter().find(|crd| crd.name() == copy.name())?, copy))).collect()
}

/// Where a place differs from the built CRDs, each with the name of the CRD.
pub fn differences(built: &[Crd], place: &Place) -> BTreeSet<(String, kept::Place)> {
    let of_pair = |(crd, copy): (&Crd, &Crd)| {
        Vec::from_iter(kept::places_that_differ(crd, copy).into_iter().map(|at| (crd.name().to_owned(), at)))
    };
    pairs(built, place).into_par_iter().flat_map_iter(of_pair).collect()
}

/// Adds `output` to a part, with all that makes the `built` CRDs of `target` into those of the place.
pub fn add(part: &mut Part, target: Keys, mut output: Value, built: &[Crd], place: &Place, draft: &mut Draft) {
    let key = |crd: &Crd, at: String| (place.path.clone(), crd.name().to_owned(), at);
    for (crd, copy) in pairs(built, place) {
        let differing = kept::places_that_differ(crd, copy);
        let [old, new] = [crd, copy].map(|crd| [crd.clone().into()]);
        let changes =
            if differing.is_empty() { Vec::new() } else { diff::compare(Side::manifests(&old), Side::manifests(&new)) };
        let breaking: Vec<&Change> = changes.iter().filter(|it| it.severity == Severity::Breaking).collect();
        for at in differing {
            // A chart's directives make its conversion webhook its own.
            if at.to_string() == "/spec/conversion" && helm::is_rendered(place.path.as_ref()) {
                continue;
            }
            let difference = at.difference(crd, copy);
            if at.can_harm(&difference) && breaking.iter().any(|change| is_at(change, &at)) {
                draft.harmful.insert(key(crd, at.to_string()));
            }
            part.kept.insert(key(crd, at.to_string()), difference);
        }
        if copy.has_conversion_webhook() && !crd.has_conversion_webhook() {
            draft.conversion_webhooks.insert(copy.name().to_owned());
        }
    }

    // A place does without the groups that lie elsewhere, and may lack any other kind.
    let (mut excluded, is_a_minor_share) = (BTreeSet::new(), place.is_a_minor_share(built));
    for crd in built.iter().filter(|crd| !place.has(crd.name())) {
        if place.crds().all(|it| it.group() != crd.group()) && place.everywhere.iter().any(|it| it.contains(crd.name()))
        {
            excluded.insert(format!("*.{}", crd.group()));
        } else if is_a_minor_share {
            part.kept.insert((place.path.clone(), kept::ANY_OTHER.into(), WRITTEN.into()), Difference::default());
        } else {
            part.kept.insert(key(crd, WRITTEN.to_owned()), Difference::default());
        }
    }
    exclude(&mut output, &Vec::from_iter(excluded));
    part.entries.push((target, Some(output)));
}

fn is_at(change: &Change, at: &kept::Place) -> bool {
    let kept::Place::Schema { version, path, .. } = at else { return change.path.is_none() };
    change.version.as_deref() == Some(version) && change.path.as_ref().is_some_and(|it| it.0.starts_with(&path.0))
}

pub fn exclude(output: &mut Value, names: &[impl AsRef<str>]) {
    let known = output.get("exclude").and_then(Value::as_array).cloned().unwrap_or_default();
    if !names.is_empty() {
        output["exclude"] = known.into_iter().chain(names.iter().map(|name| name.as_ref().into())).collect();
    }
}

/// What stands above the CRDs of a file that has the form that controller-gen writes.
fn header_of(file: &CrdFile, release: Release) -> Option<&str> {
    let documents = yaml_documents(&Vec::from_iter(&file.manifest.crds), release);
    let header = file.manifest.source.text.strip_suffix(&documents)?;
    header.lines().all(|line| line.trim().is_empty() || line.starts_with('#')).then_some(header)
}

/// An output that writes the place whole. `None` if only a `copy` can keep it as it is.
pub fn whole(place: &Place, target: &Keys, built: &[Crd], release: Release) -> Option<Keys> {
    let built_as = |copy: &Crd| built.iter().find(|crd| crd.name() == copy.name());
    let is_ours = |file: &&CrdFile| file.manifest.crds.iter().any(|copy| built_as(copy).is_some());
    let files: Vec<&CrdFile> = place.files.iter().copied().filter(is_ours).collect();
    // Labels, annotations and a conversion webhook that do not come from the source belong to the file.
    let is_plain = |copy: &Crd| {
        let Some(crd) = built_as(copy) else { return false };
        let parts = ["/metadata", "/spec/conversion", "/status"];
        parts.iter().all(|pointer| crd.document().pointer(pointer) == copy.document().pointer(pointer))
    };
    if helm::is_rendered(place.path.as_ref())
        || place.is_a_minor_share(built)
        || !files.iter().flat_map(|file| &file.manifest.crds).all(is_plain)
    {
        return None;
    }

    let header = common(files.iter().map(|file| header_of(file, release)))??;
    let mut output = keys(json!({ if place.is_folder() { "folder" } else { "bundle" }: place.path }));
    // A folder's files get their source's header, where a bundle would get crdforge's own.
    if !place.is_folder() || header.is_empty() == target["source"]["go"].get("headerFile").is_some() {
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
    Some(output)
}

/// The value that all items have. `None` if there are none.
fn common<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.all(|other| other == first).then_some(first)
}
