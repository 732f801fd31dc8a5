//! What each output of a project ships, against what it shipped when it was last accepted, and at the base.
//!
//! The first comparison says what `accept` has yet to record. If there is a base, the second says what is breaking, and
//! the waivers are for that one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Project;
use super::base::Release;
use crate::changes::diff::{self, Side};
use crate::changes::model::{Change, Excuse, Severity};
use crate::changes::snapshot::{self, Forms, Record, RecordedOutput};
use crate::crd::Crd;
use crate::files::git;
use crate::files::large::LazyCrd;
use crate::pipeline::build::Build;
use crate::pipeline::job::Job;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::repository::slashed;
use crate::types::upstream;

pub struct Review {
    pub accepted: Record,
    /// What `accept` would record.
    pub current: Record,
    pub since_accepted: Difference,
    /// With the name of the base's revision.
    pub since_base: Option<(String, Difference)>,
}

/// Between some snapshots and what the project builds.
pub struct Difference {
    /// The first is of the first forms. The others are of what an output ships, or shipped, otherwise.
    pub comparisons: Vec<Comparison>,
    /// The paths of the outputs that are new, and that ship forms of their own.
    pub unrecorded: Vec<String>,
    /// The paths of the recorded outputs that the project no longer has.
    pub dropped: Vec<String>,
}

#[derive(Default)]
pub struct Comparison {
    /// Made from the path of its output. Empty for the first forms.
    pub name: String,
    accepted: Vec<LazyCrd>,
    built: Vec<LazyCrd>,
    pub changes: Vec<Change>,
}

impl Review {
    /// Also applies the project's policy to the changes.
    pub fn new(
        mut accepted: Record,
        release: Option<Release>,
        project: &Project,
        job: &Job,
        build: &Build,
        diagnostics: &mut Diagnostics,
    ) -> Review {
        let current = record_of(job, build, true);
        let mut since_accepted = Difference::of(&mut accepted, &current, job, build);
        let mut of_policy = compare(&mut since_accepted.comparisons, project);

        let mut since_base = None;
        if let Some(Release { name, mut snapshots }) = release {
            let mut difference = Difference::of(&mut snapshots, &current, job, build);
            of_policy = compare(&mut difference.comparisons, project);
            since_accepted.take_excuses_from(&difference);
            // The commit of a release still has that release's waivers.
            let has_unused = of_policy.iter().any(|diagnostic| diagnostic.code == Some(code::UNUSED_WAIVER));
            if has_unused && git::is_head(&project.root, &name) {
                of_policy.retain(|diagnostic| diagnostic.code != Some(code::UNUSED_WAIVER));
            }
            since_base = Some((name, difference));
        }
        diagnostics.report_all(of_policy);
        Review { accepted, current, since_accepted, since_base }
    }

    /// The breaking changes that nothing lets pass.
    pub fn blocking(&self) -> Vec<&Change> {
        let judged = self.since_base.as_ref().map_or(&self.since_accepted, |(_, difference)| difference);
        judged.changes().filter(|change| change.blocks()).collect()
    }

    /// The API groups that were accepted, and that no target builds any more.
    pub fn former_groups(&self) -> BTreeSet<String> {
        let groups = |record: &Record| {
            BTreeSet::from_iter(record.first_forms.values().map(|crd| crd.outline().group().to_owned()))
        };
        &groups(&self.accepted) - &groups(&self.current)
    }
}

impl Difference {
    /// Pairs the CRDs, and does not compare them yet.
    fn of(accepted: &mut Record, current: &Record, job: &Job, build: &Build) -> Difference {
        // Without a list of outputs, the snapshots know nothing of exclusions, or of what a copy has of its own.
        let without_copies = accepted.outputs.is_none().then(|| record_of(job, build, false));
        let now = without_copies.as_ref().unwrap_or(current);
        if accepted.outputs.is_none() {
            assume_outputs(accepted, now);
        }

        // An output goes by its path. One with a new path takes over from one that is gone, as after a renaming.
        let (before, after) =
            (accepted.outputs.as_deref().unwrap_or_default(), now.outputs.as_deref().unwrap_or_default());
        let old_by_path: FxHashMap<&String, &RecordedOutput> = before.iter().rev().map(|it| (&it.path, it)).collect();
        let new_paths: FxHashSet<&String> = after.iter().map(|output| &output.path).collect();
        let dropped: Vec<&RecordedOutput> = before.iter().filter(|output| !new_paths.contains(&output.path)).collect();
        let mut without_successor = dropped.iter().copied();
        let mut pairs: Vec<(&RecordedOutput, Option<&RecordedOutput>)> = Vec::new();
        let mut unrecorded = Vec::new();
        for output in after {
            match old_by_path.get(&output.path).copied().or_else(|| without_successor.next()) {
                Some(old) => pairs.push((old, Some(output))),
                None if output.variant.is_some() => unrecorded.push(output.path.clone()),
                None => {}
            }
        }
        pairs.extend(without_successor.map(|old| (old, None)));

        let dropped = dropped.iter().map(|output| output.path.clone()).collect();
        Difference { comparisons: comparisons(accepted, now, &pairs), unrecorded, dropped }
    }

    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.comparisons.iter().flat_map(|comparison| &comparison.changes)
    }

    /// A breaking change blocks only if it does so against the base too.
    fn take_excuses_from(&mut self, since_base: &Difference) {
        let mut released: FxHashMap<_, &Option<Excuse>> = FxHashMap::default();
        for change in since_base.changes().filter(|change| change.severity == Severity::Breaking) {
            // Of several variants, the one that blocks counts.
            let excuse = released.entry(change.key()).or_insert(&change.excuse);
            if change.blocks() {
                *excuse = &None;
            }
        }
        for change in self.comparisons.iter_mut().flat_map(|comparison| &mut comparison.changes) {
            if change.severity == Severity::Breaking {
                change.excuse =
                    released.get(&change.key()).map_or(Some(Excuse::Unreleased), |excuse| (*excuse).clone());
            }
        }
    }
}

impl Comparison {
    pub fn with_only(&self, is_wanted: impl Fn(&Change) -> bool) -> Comparison {
        let changes = self.changes.iter().filter(|change| is_wanted(change)).cloned().collect();
        Comparison { name: self.name.clone(), accepted: self.accepted.clone(), built: self.built.clone(), changes }
    }

    pub fn old(&self) -> Side<'_> {
        Side::snapshots(&self.accepted)
    }

    pub fn new_side(&self) -> Side<'_> {
        Side::generated(&self.built).with_built_in_types(upstream::schema_in)
    }
}

/// `pairs` has each accepted output with its successor. A change that all the first forms show is not shown again.
fn comparisons(
    accepted: &Record,
    now: &Record,
    pairs: &[(&RecordedOutput, Option<&RecordedOutput>)],
) -> Vec<Comparison> {
    let address = |crd: Option<&LazyCrd>| crd.map(std::ptr::from_ref);
    let names: BTreeSet<&String> = accepted.first_forms.keys().chain(now.first_forms.keys()).collect();
    let mut all: Vec<Comparison> = Vec::new();
    all.resize_with(pairs.len() + 1, Comparison::default);
    let mut pairs_by_path: FxHashMap<&String, Vec<usize>> = FxHashMap::default();
    for (index, (old, new)) in pairs.iter().enumerate() {
        for output in [Some(*old), *new].into_iter().flatten() {
            pairs_by_path.entry(&output.path).or_default().push(index);
        }
    }

    for name in names {
        // With many targets, each CRD is in few of the outputs.
        let indices: BTreeSet<usize> = match accepted.only_shippers_of(name).zip(now.only_shippers_of(name)) {
            Some((old, new)) => {
                old.iter().chain(new).filter_map(|path| pairs_by_path.get(path)).flatten().copied().collect()
            }
            None => (0..pairs.len()).collect(),
        };
        let first = (accepted.first_forms.get(name), now.first_forms.get(name));
        let mut seen = vec![(None, None)];
        for index in indices {
            let (old, new) = pairs[index];
            let old_form = accepted.shipped(old, name);
            // The users of an output that is gone are left with the first form of its CRDs.
            let new_form = new.map_or(old_form.and(first.1), |new| now.shipped(new, name));
            let addresses = (address(old_form), address(new_form));
            if !seen.contains(&addresses) {
                seen.push(addresses);
                let comparison =
                    &mut all[if addresses == (address(first.0), address(first.1)) { 0 } else { index + 1 }];
                comparison.accepted.extend(old_form.cloned());
                comparison.built.extend(new_form.cloned());
            }
        }
        // No accepted output has it, so its first form must speak for it.
        if seen.len() == 1 {
            all[0].accepted.extend(first.0.cloned());
            all[0].built.extend(first.1.cloned());
        }
    }
    for (comparison, (old, new)) in all[1..].iter_mut().zip(pairs) {
        comparison.name = variant_name(&new.unwrap_or(old).path);
    }
    all
}

/// The policy sees all the changes at once, so that it can tell which waivers have no use.
fn compare(comparisons: &mut [Comparison], project: &Project) -> Vec<Diagnostic> {
    let mut all = Vec::new();
    let mut counts = Vec::new();
    let webhooks = project.file.changes.conversion_webhooks();
    for comparison in comparisons.iter() {
        let new_side = comparison.new_side().with_kubernetes(project.kubernetes).with_webhooks(&webhooks);
        let changes = diff::compare(comparison.old(), new_side);
        counts.push(changes.len());
        all.extend(changes);
    }
    let diagnostics = project.file.changes.apply(&mut all, &project.source);
    let mut all = all.into_iter();
    for (comparison, count) in comparisons.iter_mut().zip(counts) {
        comparison.changes = all.by_ref().take(count).collect();
    }
    diagnostics.into_iter().collect()
}

/// What the build ships. A copy with a conversion webhook of its own is a variant, if `heeds_copies`.
fn record_of(job: &Job, build: &Build, heeds_copies: bool) -> Record {
    let mut record = Record::default();
    let mut variant_by_path: BTreeMap<String, Option<String>> = BTreeMap::new();
    for built in build.targets.iter().filter(|built| !job.targets[built.index].is_only_documentation()) {
        let target = &job.targets[built.index];
        let path_of = |index: usize| {
            let path = target.outputs[index].path.as_deref().unwrap_or(Path::new(""));
            slashed(&Path::new(".").join(path.strip_prefix(&job.root).unwrap_or(path))).replacen("./", "", 1)
        };

        // Where an earlier target has a CRD of the same name, this one's form is a variant.
        let own: Forms = built.installed.iter().rev().map(|crd| (crd.name().to_owned(), crd.clone().into())).collect();
        let (later, first): (Forms, Forms) =
            own.clone().into_iter().partition(|(name, _)| record.first_forms.contains_key(name));
        record.first_forms.extend(first);
        let first_path = if target.outputs.is_empty() { String::new() } else { path_of(0) };
        let of_target = add_variant(&mut record, &first_path, later.clone());

        for shipped in &built.shipped {
            let path = path_of(shipped.output);
            let mut forms = Forms::new();
            for crd in &shipped.crds {
                let conversion = |crd: &Crd| crd.document()["spec"]["conversion"].clone();
                let has_own_conversion =
                    own.get(crd.name()).is_none_or(|own| conversion(own.outline()) != conversion(crd));
                let is_a_variant = target.outputs[shipped.output].is_a_variant() || shipped.kept.contains(crd.name());
                if is_a_variant || (heeds_copies && has_own_conversion) {
                    forms.insert(crd.name().to_owned(), crd.clone().into());
                }
                record.first_forms.entry(crd.name().to_owned()).or_insert_with(|| crd.clone().into());
                record.shipped_only_by.entry(snapshot::file_name(crd)).or_default().push(path.clone());
            }
            let mut variant = of_target.clone();
            if !forms.is_empty() {
                variant = add_variant(&mut record, &path, later.clone().into_iter().chain(forms).collect());
            }
            // Several targets may write to one place, and then share its variant.
            match variant_by_path.entry(path).or_default() {
                Some(shared) => {
                    let forms = variant.and_then(|name| record.variants.get(&name).cloned()).unwrap_or_default();
                    record.variants.entry(shared.clone()).or_default().extend(forms);
                }
                none => *none = variant,
            }
        }
    }
    for crd in record.first_forms.values() {
        let paths = record.shipped_only_by.entry(snapshot::file_name(crd.outline())).or_default();
        paths.sort();
        paths.dedup();
    }
    record.shipped_only_by.retain(|_, paths| paths.len() < variant_by_path.len());
    let outputs = variant_by_path.into_iter().map(|(path, variant)| RecordedOutput { path, variant }).collect();
    Record { outputs: Some(outputs), ..record }
}

/// Returns its name, or `None` if there are no forms.
fn add_variant(record: &mut Record, path: &str, forms: Forms) -> Option<String> {
    if forms.is_empty() {
        return None;
    }
    let mut name = variant_name(path);
    while record.variants.contains_key(&name) {
        name.push('_');
    }
    record.variants.insert(name.clone(), forms);
    Some(name)
}

/// `config/crd/standard` gives `config_crd_standard`.
fn variant_name(path: &str) -> String {
    let words: Vec<&str> =
        path.split(|letter: char| !letter.is_alphanumeric() && letter != '-').filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "target".to_owned() } else { words.join("_") }
}

/// Snapshots without a list of outputs were of the outputs that there are now, with their present exclusions.
fn assume_outputs(accepted: &mut Record, now: &Record) {
    let mut outputs = now.outputs.clone().unwrap_or_default();
    let mut orphans = accepted.variants.keys().filter(|name| !now.variants.contains_key(*name)).cloned();
    for output in &mut outputs {
        let own = variant_name(&output.path);
        output.variant = match output.variant.take() {
            Some(name) if accepted.variants.contains_key(&name) => Some(name),
            _ if accepted.variants.contains_key(&own) => Some(own),
            Some(_) => orphans.next(),
            None => None,
        };
    }
    let is_taken = |name: &String| outputs.iter().any(|output| output.variant.as_ref() == Some(name));
    let gone: Vec<String> = orphans.filter(|name| !is_taken(name)).collect();
    accepted.shipped_only_by.clone_from(&now.shipped_only_by);
    for paths in accepted.shipped_only_by.values_mut() {
        paths.extend(gone.iter().cloned());
    }
    outputs.extend(gone.into_iter().map(|name| RecordedOutput { path: name.clone(), variant: Some(name) }));
    accepted.outputs = Some(outputs);
}
