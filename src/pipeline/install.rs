//! The last stage of a project's build: lists follow the outputs, and the installer's patches are applied.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::amend::loss;
use super::build::Build;
use super::job::{Job, PatchSource, Placed};
use super::kustomize::{Input, Outcome};
use crate::crd::Crd;
use crate::files::reader::Reader;
use crate::files::staged::Staged;
use crate::outputs::lists;
use crate::text::diagnostic::Diagnostics;
use crate::text::repository::real_path;

/// What some targets put into one output.
struct Additions<'a> {
    output: &'a Path,
    /// The first of the targets.
    target: usize,
    crds: Vec<Crd>,
    /// By their real paths.
    new_files: Vec<PathBuf>,
}

impl Job {
    /// Adds the CRDs of the targets from `first_target` on to the lists of their siblings. An output that several of them
    /// share is done once.
    pub(super) fn update_lists(
        &self,
        first_target: usize,
        given: &Staged,
        build: &mut Build,
        diagnostics: &mut Diagnostics,
    ) {
        let mut by_folder: BTreeMap<PathBuf, Additions> = BTreeMap::new();
        for built in &build.targets[first_target..] {
            for shipped in &built.shipped {
                let Some(output) = &self.targets[built.index].outputs[shipped.output].path else { continue };
                let additions = Additions { output, target: built.index, crds: Vec::new(), new_files: Vec::new() };
                let additions = by_folder.entry(real_path(output)).or_insert(additions);
                additions.crds.extend(shipped.crds.iter().cloned());
            }
        }
        for staged in build.staged.files.iter().filter(|staged| staged.writer >= first_target) {
            let path = &staged.real_path;
            if let Some(additions) = path.parent().and_then(|folder| by_folder.get_mut(folder))
                && !path.exists()
                && given.get(path).is_none()
                && !build.targets[staged.writer].shipped.is_empty()
            {
                additions.new_files.push(path.clone());
            }
        }

        for Additions { output, target, crds, new_files } in by_folder.into_values() {
            let reader = Reader::new(given, &build.staged);
            let listed =
                if new_files.is_empty() { Ok(Vec::new()) } else { lists::resources::add(output, &new_files, &reader) };
            let owned = lists::owned::add(output, &crds, &reader, &self.kept);
            for file in [listed, owned].into_iter().flat_map(|edits| diagnostics.report_err(edits)).flatten() {
                build.staged.add(file, target);
            }
        }
    }

    /// Applies each target's `atInstall`. That waits for all the outputs, since a kustomization may list any of them.
    pub(super) fn install(&self, given: &Staged, build: &mut Build, diagnostics: &mut Diagnostics) {
        let mut users: BTreeMap<&Path, (&Placed<PathBuf>, Vec<&Crd>)> = BTreeMap::new();
        for built in &build.targets {
            for source in &self.targets[built.index].at_install.patches {
                if let PatchSource::Kustomization(path) = source {
                    users.entry(&path.value).or_insert((path, Vec::new())).1.extend(&built.installed);
                }
            }
        }
        let reader = Reader::new(given, &build.staged);
        let mut outcomes: FxHashMap<(&Path, String), Outcome> = FxHashMap::default();
        for (path, (named, crds)) in users {
            let found = self.kustomize.run(path, &crds, Input::AsWritten, &reader);
            let found =
                diagnostics.report_err(found.map_err(|error| error.or_at(named.place.clone()))).unwrap_or_default();
            outcomes.extend(crds.iter().map(|crd| (path, crd.name().to_owned())).zip(found));
        }

        for built in &mut build.targets {
            for source in &self.targets[built.index].at_install.patches {
                let shipped = built.shipped.iter_mut().flat_map(|shipped| &mut shipped.crds).map(|crd| (crd, true));
                for (crd, is_shipped) in built.installed.iter_mut().map(|crd| (crd, false)).chain(shipped) {
                    match source {
                        PatchSource::Given(patch) => drop(diagnostics.report_err(patch.apply(crd))),
                        PatchSource::Kustomization(path) => {
                            let Some(outcome) = outcomes.get(&(path.value.as_path(), crd.name().to_owned())) else {
                                continue;
                            };
                            diagnostics.report_all(is_shipped.then(|| loss(self, path, crd, outcome)).flatten());
                            outcome.apply(crd);
                        }
                    }
                }
            }
        }
    }
}
