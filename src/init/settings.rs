//! The controller-gen release and the Kubernetes version of a repository.

use std::path::Path;

use super::recipes;
use super::survey::Survey;
use super::{paths, places};
use crate::crd::{Kubernetes, KubernetesChoice, STAMP, Section};
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::types::compat::{Release, v};
use crate::types::go::{pinned_controller_gen, pinned_kubernetes};

/// With no stamp, these are tried: between them, descriptions and `required` change.
const LANDMARKS: [Release; 3] = [Release::DEFAULT, v(16, 5), v(14, 0)];

pub fn kubernetes(chosen: KubernetesChoice, survey: &Survey) -> KubernetesChoice {
    let pinned = module_folders(survey).find_map(|folder| pinned_kubernetes(folder).ok()?);
    let built_in = pinned.map(|minor| Kubernetes(minor).clamp(Kubernetes::OLDEST, Kubernetes::NEWEST));
    chosen.or(built_in.map_or(KubernetesChoice::Unchosen, KubernetesChoice::One))
}

/// The releases that may have written the repository's files, the likeliest first. There is at least one.
pub fn releases(chosen: Option<Release>, survey: &Survey, diagnostics: &mut Diagnostics) -> Vec<Release> {
    if let Some(chosen) = chosen {
        return vec![chosen];
    }
    let in_go_mod = |folder: &Path| Release::parse(&pinned_controller_gen(folder).ok()??.version).ok();
    let pin = recipes::pinned_release(&survey.lines).or_else(|| module_folders(survey).find_map(in_go_mod));
    let stamps = own_stamps(survey);
    // A copy from the last release, or the file of a kind that is long gone, keeps an older stamp.
    match (pin, stamps.iter().copied().max()) {
        // A fork is pinned under the number of the release that it once came from.
        (Some(pin), None) => [pin].into_iter().chain(LANDMARKS).collect(),
        (Some(pin), _) if stamps.contains(&pin) => vec![pin],
        (Some(pin), Some(stamp)) => {
            let message = format!("the repository pins controller-gen {pin}, but {stamp} wrote its CRDs");
            let help = format!("`compat` is {stamp}, which keeps their bytes; set it to {pin} to upgrade them");
            diagnostics.report(Diagnostic::note(message).help(help));
            vec![stamp]
        }
        (None, Some(stamp)) => vec![stamp],
        (None, None) => LANDMARKS.to_vec(),
    }
}

/// A CRD that was copied from elsewhere, or kept for a test, does not decide the release.
fn own_stamps(survey: &Survey) -> Vec<Release> {
    let files = places::current_files(survey);
    let own = files.flat_map(places::whole_crds).filter(|crd| survey.groups.contains_key(crd.group()));
    own.filter_map(|crd| Release::parse(crd.metadata(Section::Annotations, STAMP)?).ok()).collect()
}

/// The root, and then the modules that hold an API.
fn module_folders(survey: &Survey) -> impl Iterator<Item = &Path> {
    let packages = survey.groups.values().flatten().map(String::as_str);
    [paths::ROOT].into_iter().chain(packages).map(Path::new)
}
