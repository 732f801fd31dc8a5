//! Makes each place with CRDs from the repository's Go types an output of a `go` target.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::coverage::Row;
use super::draft::{Draft, Keys, keys};
use super::gap::{self, Evidence, Gap};
use super::places::Place;
use super::recipes::Destination;
use super::sources::{Candidate, Sources};
use super::{Repository, output, paths};
use crate::crd::Crd;
use crate::frontends::project::DEFAULT_OVERRIDES;
use crate::overrides::infer;
use crate::text::diagnostic::Diagnostic;

/// Where kubebuilder puts CRDs.
const USUAL_FOLDER: &str = "config/crd/bases";
/// The words of a script that edit a file.
const EDITORS: [&str; 8] = ["sed", "yq", "jq", "awk", "perl", "patch", "python", "kustomize"];

struct Adopter<'a> {
    repository: &'a Repository,
    sources: Sources<'a>,
    draft: &'a mut Draft,
    /// The CRDs that a command would write, and that are not in its folder yet.
    unwritten: BTreeSet<String>,
    /// The places so far whose CRDs are current.
    current: Vec<String>,
}

pub fn adopt(repository: &Repository, places: &[Place], draft: &mut Draft) -> Result<(), Vec<Diagnostic>> {
    let sources = Sources::new(repository);
    // A command's own folder comes first, and then the plainer places, so that each copy can follow its original.
    let mut places: Vec<&Place> = places.iter().collect();
    places.sort_by_key(|place| {
        let is_raw = output::header(place, repository.trial.release).is_some();
        (sources.recipes_of(place).is_empty(), !is_raw, is_staged_elsewhere(place, places_around(repository)))
    });
    let mut adopter = Adopter { repository, sources, draft, unwritten: BTreeSet::new(), current: Vec::new() };
    for place in places {
        if let Some(candidate) = adopter.sources.best_for(place, adopter.draft)? {
            adopter.add(place, &candidate);
        }
    }
    if adopter.draft.targets.is_empty() {
        adopter.start_afresh()?;
    }
    Ok(())
}

fn places_around(repository: &Repository) -> impl Iterator<Item = &str> {
    repository.survey.crd_files.iter().flat_map(|file| [file.path.as_str(), paths::parent(&file.path)])
}

/// Whether another path is this one below a folder of its own, as `staging/deploy` is to `deploy`.
fn is_staged_elsewhere<'p>(place: &Place, mut others: impl Iterator<Item = &'p str>) -> bool {
    others.any(|other| other != place.path && Path::new(other).ends_with(&place.path))
}

impl Adopter<'_> {
    fn add(&mut self, place: &Place, candidate: &Candidate) {
        let survey = &self.repository.survey;
        let modules: Vec<String> = survey.modules.iter().map(|(_, import_path)| import_path.clone()).collect();
        let evidence = Evidence { is_processed: self.is_processed(place), modules: &modules };
        let pairs = gap::pairs(&candidate.crds, place);
        let gaps: Vec<(&Crd, Gap)> =
            pairs.iter().map(|(built, copy)| (*built, gap::between(built, copy, &evidence))).collect();
        let is_stale = gaps.iter().any(|(_, gap)| gap.is_stale);
        if is_stale && is_staged_elsewhere(place, self.current.iter().map(String::as_str)) {
            let reason =
                "It looks like the last release's copy of a staged one. To keep it current, add it as a `copy`.";
            return self.draft.rows.push(Row::not_at_all(&place.path, reason));
        }
        if !is_stale {
            self.current.push(place.path.clone());
        }

        let mut target = candidate.keys.clone();
        let mut edits = self.edits(place, &gaps);
        let is_edited = !edits.is_empty();
        // A target's overrides come before its checks, so they can mend a CRD that the server would refuse.
        let has_edits = ["overrides", "patches"].iter().any(|key| target.contains_key(*key));
        if !has_edits && !Path::new(DEFAULT_OVERRIDES).exists() {
            target.append(&mut edits);
        }
        // What schemapatch has no types for, it leaves alone.
        let patches_schemas = target["source"]["go"].get("manifests").is_some();
        let excluded = if patches_schemas { Vec::new() } else { self.excluded(place, candidate) };
        if !excluded.is_empty() {
            edits.insert("exclude".to_owned(), json!(excluded));
        }
        self.declare_conversion(place, candidate, &mut target);
        let output = self.choose_output(place, candidate, &target, edits, is_stale);
        self.draft.add_output(&target, output);

        let edited = if is_edited { ", with the edits that were inferred from it" } else { "" };
        self.draft.rows.push(if patches_schemas {
            let reason = format!("Its schemas come from the Go types{edited}. The rest of each file is kept by hand.");
            Row::in_part(&place.path, reason)
        } else if excluded.is_empty() {
            Row::from_source(&place.path, format!("It comes from the Go types{edited}."))
        } else {
            let names = excluded.join(", ");
            Row::in_part(&place.path, format!("It lacks {names}. To add them, delete its `exclude`."))
        });
    }

    /// Whether a script, a program or a patch of the repository may edit this place's schemas.
    fn is_processed(&self, place: &Place) -> bool {
        let survey = &self.repository.survey;
        let lines = survey.lines.iter().filter(|line| line.text.contains(&place.path));
        let is_editor = |word: &str| EDITORS.iter().any(|editor| paths::file_name(word).starts_with(editor));
        let is_piped = self.sources.recipes_of(place).iter().any(|it| matches!(it.destination, Destination::Pipe(_)));
        let is_named = is_piped
            || lines.flat_map(|line| line.text.split_whitespace()).any(|word| is_editor(word.trim_start_matches('@')))
            || survey.tools.iter().any(|tool| tool.text.contains(&place.path) || !tool.name.ends_with(".go"));
        let is_raw = output::header(place, self.repository.trial.release).is_some();
        let has_editors = !survey.fragments.is_empty() || !survey.tools.is_empty();
        is_named || (!is_raw && has_editors)
    }

    /// The `overrides` and `patches` that make the wanted CRDs of the built ones.
    fn edits(&mut self, place: &Place, gaps: &[(&Crd, Gap)]) -> Keys {
        let mut edits = Keys::new();
        if gaps.iter().any(|(built, gap)| built.schemas != gap.wanted.schemas) {
            let pairs: Vec<(&Crd, &Crd)> = gaps.iter().map(|(built, gap)| (*built, &gap.wanted)).collect();
            let label = place.path.trim_end_matches(".yaml").replace('/', "-");
            let comment = format!("# What makes the CRDs in {} of those that the Go types give.\n", place.path);
            let text = comment + &infer::from_generated(&pairs).config;
            let path = self.draft.add_file(format!("schemapatch-config.{}.yaml", label.trim_matches('.')), text);
            edits.insert("overrides".to_owned(), path.into());
        }
        let patches = patches(gaps);
        if !patches.is_empty() {
            edits.insert("patches".to_owned(), patches.into());
        }
        edits
    }

    /// Patterns for the CRDs that a place does without. What a command has yet to write to its own folder is drift.
    fn excluded(&mut self, place: &Place, candidate: &Candidate) -> Vec<String> {
        let is_commands_own = !self.sources.recipes_of(place).is_empty();
        let mut patterns = BTreeSet::new();
        for crd in candidate.crds.iter().filter(|crd| !place.has(crd.name())) {
            let file_name = crd.file_name();
            // controller-gen's `_.yaml`, for types with no group, is no whole CRD but may be checked in.
            if self.unwritten.contains(crd.name()) || Path::new(&place.path).join(&file_name).exists() {
                continue;
            }
            let is_moved = self.repository.survey.lines.iter().any(|line| line.text.contains(&file_name));
            if !place.crds().any(|copy| copy.group() == crd.group()) && !crd.group().is_empty() {
                patterns.insert(format!("*.{}", crd.group()));
            } else if is_commands_own && !is_moved && !crd.group().is_empty() {
                self.unwritten.insert(crd.name().to_owned());
            } else {
                patterns.insert(crd.name().to_owned());
            }
        }
        patterns.into_iter().collect()
    }

    /// Lets validation and the snapshots see what a kustomization or a chart adds on the way to a cluster.
    fn declare_conversion(&mut self, place: &Place, candidate: &Candidate, target: &mut Keys) {
        let folders = self.sources.kustomizations_of(&candidate.crds);
        let around =
            folders.into_iter().map(|(folder, _)| folder).filter(|folder| paths::is_inside(&place.path, folder));
        if let Some(folder) = around.max_by_key(|folder| folder.len())
            && !self.sources.recipes_of(place).is_empty()
            && !target.contains_key("patches")
        {
            let mut installed = target.clone();
            installed.insert("atInstall".to_owned(), json!([{ "kustomization": folder }]));
            let faults = |keys: &Keys| self.repository.trial.run(&self.draft.with_only(keys, Vec::new())).faults();
            // Its patches may leave blanks that only another tool fills.
            if faults(&installed) <= faults(target) {
                *target = installed;
            } else {
                let reason =
                    "What it makes of the CRDs is not checked. To see why, name it under the target's `atInstall`.";
                self.draft.rows.push(Row::not_at_all(&paths::join(folder, "kustomization.yaml"), reason));
            }
        }
        for copy in place.crds().filter(|copy| copy.has_conversion_webhook()) {
            let is_added = candidate.crds.iter().any(|crd| crd.name() == copy.name() && !crd.has_conversion_webhook());
            if is_added && !self.draft.conversion_webhooks.iter().any(|name| name == copy.name()) {
                self.draft.conversion_webhooks.push(copy.name().to_owned());
            }
        }
    }

    /// An output that writes the place whole if that gives its bytes, and otherwise a `copy`.
    fn choose_output(&self, place: &Place, candidate: &Candidate, target: &Keys, edits: Keys, is_stale: bool) -> Keys {
        let with_edits = |mut output: Keys| {
            output.extend(edits.clone());
            output
        };
        let copy = with_edits(keys(json!({ "copy": place.path })));
        let whole = match target["source"]["go"].get("manifests") {
            Some(_) => Some(keys(json!({ "folder": place.path }))),
            None => output::whole(place, candidate, self.repository.trial.release),
        };
        let Some(whole) = whole.map(with_edits) else { return copy };
        let drift = |output: &Keys| {
            let outcome = self.repository.trial.run(&self.draft.with_only(target, vec![output.clone()]));
            (
                outcome.has_errors() || outcome.would_harm_a_file(),
                outcome.plan.iter().filter(|pending| !pending.is_current()).count(),
            )
        };
        let of_whole = drift(&whole);
        if of_whole == (false, 0) || (is_stale && !of_whole.0) || of_whole <= drift(&copy) { whole } else { copy }
    }

    /// For Go types whose CRDs are not checked in.
    fn start_afresh(&mut self) -> Result<(), Vec<Diagnostic>> {
        let any_group = BTreeSet::new();
        let mut starts = Vec::new();
        for recipe in self.sources.recipes() {
            if let Destination::Folder(folder) = &recipe.destination
                && starts.iter().all(|(_, taken)| taken != folder)
            {
                starts.push((
                    self.sources.build(self.sources.of_recipe(recipe, &any_group), self.draft)?,
                    folder.clone(),
                ));
            }
        }
        if starts.is_empty() && !self.repository.survey.groups.is_empty() {
            starts.push((self.sources.guess(&any_group, self.draft)?, USUAL_FOLDER.to_owned()));
        }
        for (candidate, folder) in starts.into_iter().filter(|(candidate, _)| !candidate.crds.is_empty()) {
            self.draft.add_output(&candidate.keys, keys(json!({ "folder": folder })));
            self.draft.rows.push(Row::from_source(&folder, "It comes from the Go types."));
        }
        Ok(())
    }
}

/// The patches for what differs outside the schemas. One that every CRD needs names none, and so reaches new kinds too.
fn patches(gaps: &[(&Crd, Gap)]) -> Vec<Value> {
    let operations = |(built, gap): &(&Crd, Gap)| json!(json_patch::diff(built.document(), gap.wanted.document()));
    let all: Vec<Value> = gaps.iter().map(operations).collect();
    if all.len() > 1 && all[0] != json!([]) && all.iter().all(|other| *other == all[0]) {
        return vec![json!({ "json": all[0] })];
    }
    let needed = gaps.iter().zip(all).filter(|(_, operations)| *operations != json!([]));
    needed.map(|((built, _), operations)| json!({ "crd": built.name(), "json": operations })).collect()
}
