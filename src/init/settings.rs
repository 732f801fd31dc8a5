//! The controller-gen release and the Kubernetes version of a repository.

use std::collections::BTreeSet;
use std::path::Path;

use super::draft::Draft;
use super::sources::{Sources, is_nearer};
use super::survey::Survey;
use super::{Repository, output, paths, places};
use crate::crd::{Kubernetes, KubernetesChoice};
use crate::pipeline::release::Clue;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::source::Source;
use crate::types::compat::{Release, v};
use crate::types::go::pinned_kubernetes;

/// With no stamp, these are tried: between them, descriptions and `required` change.
const LANDMARKS: [Release; 4] = [Release::NEWEST, v(21, 0), v(16, 5), v(14, 0)];

pub fn kubernetes(chosen: KubernetesChoice, survey: &Survey) -> KubernetesChoice {
    let pinned = module_folders(survey).find_map(|folder| pinned_kubernetes(folder).ok()?);
    let built_in = pinned.map(|minor| Kubernetes(minor).clamp(Kubernetes::OLDEST, Kubernetes::NEWEST));
    chosen.or(built_in.map_or(KubernetesChoice::Unchosen, KubernetesChoice::One))
}

/// The release that wrote the repository's files.
pub fn release(repository: &mut Repository, diagnostics: &mut Diagnostics) -> Release {
    let survey = &repository.survey;
    let scripts = survey.lines.iter().filter(|line| line.text.contains("0."));
    let in_scripts = scripts.filter_map(|line| Clue::in_script(&Source::new("", &line.text)));
    let in_go_mod = module_folders(survey).filter_map(|folder| Clue::in_go_mod(folder).ok()?);
    let pin = in_scripts.chain(in_go_mod).find_map(|clue| clue.release().ok());
    // A CRD that was copied from elsewhere does not decide, and nor does the old stamp of a kind that is long gone.
    let all = survey.crd_files.iter().flat_map(|file| Clue::stamps_in(&file.manifest.source));
    let own = all.filter(|(group, _)| survey.groups.contains_key(group.as_str()));
    let stamps: BTreeSet<Release> = own.filter_map(|(_, stamp)| stamp.release().ok()).collect();
    match (pin, stamps.last()) {
        (_, None) => nearest(repository, pin),
        (Some(pin), _) if stamps.contains(&pin) => pin,
        (Some(pin), Some(stamp)) => {
            let message = format!("the repository pins controller-gen {pin}, but {stamp} wrote its CRDs");
            let help = format!("`compat` is {stamp}, which keeps their bytes; set it to {pin} to upgrade them");
            diagnostics.report(Diagnostic::note(message).help(help));
            *stamp
        }
        (None, Some(stamp)) => *stamp,
    }
}

/// A fork is pinned under the number that it once came from, so a pin gives way to a release that fits exactly.
fn nearest(repository: &mut Repository, pin: Option<Release>) -> Release {
    let mut best: Option<(Release, BTreeSet<_>)> = None;
    for release in pin.into_iter().chain(LANDMARKS) {
        repository.trial.release = release;
        let (mut sources, mut left) = (Sources::new(repository), BTreeSet::new());
        for place in places::of(&repository.survey) {
            let candidates = sources.for_place(&place, &Draft::default()).unwrap_or_default();
            left.extend(candidates.iter().flat_map(|candidate| output::differences(&candidate.crds, &place)));
        }
        if left.is_empty() {
            return release;
        }
        if best.as_ref().is_none_or(|(_, known)| pin.is_none() && is_nearer(&left, known)) {
            best = Some((release, left));
        }
    }
    best.map_or(Release::NEWEST, |(release, _)| release)
}

/// The root, and then the modules that hold an API.
fn module_folders(survey: &Survey) -> impl Iterator<Item = &Path> {
    let packages = survey.groups.values().flatten().map(String::as_str);
    [paths::ROOT].into_iter().chain(packages).map(Path::new)
}
