//! The API that a project builds, against the one that its snapshots record.
//!
//! The snapshots folder has each CRD as the first target builds it. Every other form of a CRD that ships, such as a
//! second release channel, is a variant, with a folder of its own below `variants`.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Project;
use crate::changes::diff::{self, Change, Crds, Side};
use crate::changes::snapshot;
use crate::crd::Crd;
use crate::files::plan::OutputFile;
use crate::pipeline::build::Build;
use crate::pipeline::job::{Job, Output};
use crate::text::diagnostic::Diagnostics;

const VARIANTS: &str = "variants";

pub struct Review {
    /// The first is the snapshots folder itself.
    pub variants: Vec<Variant>,
}

#[derive(Default)]
pub struct Variant {
    /// Made from the path of its first output. Empty for the snapshots folder itself.
    pub name: String,
    /// False for a variant that has had no `accept` yet, and so has nothing to be compared with.
    pub is_recorded: bool,
    pub accepted: Vec<Crd>,
    pub built: Vec<Crd>,
    pub changes: Vec<Change>,
    /// Where `accept` records it. `None` if the project no longer builds it.
    folder: Option<PathBuf>,
    /// The files that `accepted` was read from.
    files: Vec<PathBuf>,
}

impl Review {
    /// The snapshots alone.
    pub fn read(project: &Project, diagnostics: &mut Diagnostics) -> Review {
        let top = project.snapshots();
        let mut variants = vec![Variant::read(String::new(), &top, diagnostics)];
        let listing = std::fs::read_dir(top.join(VARIANTS)).into_iter().flatten().flatten();
        let mut folders: Vec<PathBuf> = listing.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
        folders.sort();
        for folder in folders {
            let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let variant = Variant::read(name, &folder, diagnostics);
            if !variant.files.is_empty() {
                variants.push(variant);
            }
        }
        Review { variants }
    }

    /// Pairs the snapshots with what was built, and applies the project's policy to the changes.
    pub fn against(mut self, project: &Project, job: &Job, build: &Build, diagnostics: &mut Diagnostics) -> Review {
        let top = project.snapshots();
        let first_forms = build.crds();
        let shipped = shipped_variants(job, build);
        for (name, forms) in &shipped {
            let variant = self.variant_named(name, &shipped);
            // A CRD stays in a variant that has it, also once no earlier target builds it.
            let is_accepted = |crd: &Crd| variant.accepted.iter().any(|accepted| accepted.name() == crd.name());
            let built = forms.iter().filter(|form| form.is_variant || is_accepted(form.crd));
            variant.built = built.map(|form| form.crd.clone()).collect();
            variant.folder = Some(top.join(VARIANTS).join(name));
        }
        // The users of a variant that is gone are left with the first form of its CRDs.
        for gone in self.variants[1..].iter_mut().filter(|variant| variant.folder.is_none()) {
            let was_in_it = |crd: &&Crd| gone.accepted.iter().any(|accepted| accepted.name() == crd.name());
            gone.built = first_forms.iter().filter(was_in_it).cloned().collect();
        }
        self.variants[0].built = first_forms;
        self.variants[0].folder = Some(top);
        self.compare(project, diagnostics);
        self
    }

    /// The variant of that name; or else one that has lost its target, since an output may have been renamed.
    fn variant_named(&mut self, name: &str, shipped: &[(String, Vec<Form>)]) -> &mut Variant {
        let is_orphan = |variant: &Variant| shipped.iter().all(|(name, _)| *name != variant.name);
        let others = || self.variants.iter().enumerate().skip(1);
        let known =
            others().find(|(_, variant)| variant.name == name).or_else(|| others().find(|(_, it)| is_orphan(it)));
        let index = known.map_or(self.variants.len(), |(index, _)| index);
        if index == self.variants.len() {
            self.variants.push(Variant::default());
        }
        self.variants[index].name = name.to_owned();
        &mut self.variants[index]
    }

    /// The policy sees all the changes at once, so that it can tell which waivers have no use.
    fn compare(&mut self, project: &Project, diagnostics: &mut Diagnostics) {
        let mut all = Vec::new();
        let mut counts = Vec::new();
        let webhooks = project.file.changes.conversion_webhooks();
        for variant in &self.variants {
            let before = all.len();
            if variant.is_recorded {
                let new_side = variant.new_side().with_kubernetes(project.kubernetes).with_webhooks(&webhooks);
                all.extend(diff::compare(variant.old(), new_side));
            }
            counts.push(all.len() - before);
        }
        diagnostics.report_all(project.file.changes.apply(&mut all, &project.source));
        let mut all = all.into_iter();
        for (variant, count) in self.variants.iter_mut().zip(counts) {
            variant.changes = all.by_ref().take(count).collect();
        }
    }

    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.variants.iter().flat_map(|variant| &variant.changes)
    }

    pub fn accepted(&self) -> impl Iterator<Item = &Crd> {
        self.variants.iter().flat_map(|variant| &variant.accepted)
    }

    /// The snapshot files that were read.
    pub fn files(&self) -> Vec<PathBuf> {
        self.variants.iter().flat_map(|variant| variant.files.clone()).collect()
    }

    /// The snapshots of what was built, and the files that they leave stale.
    pub fn snapshots(&self) -> (Vec<OutputFile>, Vec<PathBuf>) {
        let mut snapshots: Vec<OutputFile> = Vec::new();
        for variant in &self.variants {
            let Some(folder) = &variant.folder else { continue };
            let file = |crd: &Crd| {
                let accepted = variant.accepted.iter().find(|accepted| accepted.name() == crd.name());
                OutputFile::new(folder, snapshot::file_name(crd), snapshot::write_after(accepted, crd))
            };
            snapshots.par_extend(variant.built.par_iter().map(file));
        }
        let current: FxHashSet<PathBuf> = snapshots.iter().map(OutputFile::path).collect();
        // Each of these was read as a snapshot, and the changes that drop it have been shown.
        let stale = self.files().into_iter().filter(|path| !current.contains(path)).collect();
        (snapshots, stale)
    }
}

impl Variant {
    fn read(name: String, folder: &Path, diagnostics: &mut Diagnostics) -> Variant {
        let accepted = snapshot::read_folder(folder, diagnostics);
        diagnostics.report_all(Side::snapshots(Crds::Whole(&accepted)).faults());
        let files = snapshot::files_in(folder).unwrap_or_default();
        Variant { name, is_recorded: true, accepted, files, ..Variant::default() }
    }

    pub fn old(&self) -> Side<'_> {
        Side::snapshots(Crds::Whole(&self.accepted))
    }

    pub fn new_side(&self) -> Side<'_> {
        Side::generated(Crds::Whole(&self.built))
    }
}

/// A CRD as one target or output ships it.
struct Form<'a> {
    crd: &'a Crd,
    /// Whether an earlier target has a CRD of its name.
    is_variant: bool,
}

/// The name and the CRDs of each target and each output that has a variant of some CRD.
fn shipped_variants<'a>(job: &Job, build: &'a Build) -> Vec<(String, Vec<Form<'a>>)> {
    let mut shipped: Vec<(String, Vec<Form>)> = Vec::new();
    let mut earlier: FxHashSet<&str> = FxHashSet::default();
    for built in build.targets.iter().filter(|built| !job.targets[built.index].is_only_documentation()) {
        let outputs = &job.targets[built.index].outputs;
        let path_of = |output: &Output| {
            output.destination.path().map(|path| path.strip_prefix(&job.root).unwrap_or(path).to_owned())
        };
        let mut own = FxHashSet::default();
        let distinct = built.crds().filter(|crd| own.insert(crd.name()));
        let forms: Vec<Form> = distinct.map(|crd| Form { crd, is_variant: earlier.contains(crd.name()) }).collect();
        earlier.extend(own);
        if forms.iter().any(|form| form.is_variant) {
            shipped.push((unused_name(outputs.iter().find_map(path_of), &shipped), forms));
        }
        for form in built.output_forms.iter().filter(|form| form.is_a_variant) {
            let forms = form.crds.iter().map(|crd| Form { crd, is_variant: true }).collect();
            shipped.push((unused_name(path_of(&outputs[form.output]), &shipped), forms));
        }
    }
    shipped
}

/// `config/crd/standard` gives `config_crd_standard`.
fn unused_name(output: Option<PathBuf>, taken: &[(String, Vec<Form>)]) -> String {
    let path = output.unwrap_or_default().display().to_string();
    let words: Vec<&str> =
        path.split(|letter: char| !letter.is_alphanumeric() && letter != '-').filter(|word| !word.is_empty()).collect();
    let mut name = if words.is_empty() { "target".to_owned() } else { words.join("_") };
    while taken.iter().any(|(other, _)| *other == name) {
        name.push('_');
    }
    name
}
