//! The Go sources that may have given a place its CRDs, each built once.

use std::collections::BTreeSet;
use std::rc::Rc;

use serde_json::{Value, json};

use super::draft::{Draft, Keys, keys};
use super::gap::{self, Evidence};
use super::places::{self, Place};
use super::recipes::{Destination, Recipe};
use super::{Repository, paths};
use crate::crd::schema::Schema;
use crate::crd::{Crd, KIND};
use crate::frontends::project::DEFAULT_OVERRIDES;
use crate::text::diagnostic::Diagnostic;
use crate::types::compat::Release;

/// The options of `crd` that a `go` source has too.
const OPTIONS: [&str; 8] = [
    "manifests",
    "maxDescLen",
    "allowDangerousTypes",
    "ignoreUnexportedFields",
    "generateEmbeddedObjectMeta",
    "omitToolVersion",
    "headerFile",
    "year",
];
/// Without these, some Go types are errors. A guessed source gets the first set that builds.
const PERMISSIONS: [&[&str]; 4] =
    [&[], &["allowDangerousTypes"], &["ignoreUnexportedFields"], &["allowDangerousTypes", "ignoreUnexportedFields"]];

/// How many times nearer another release must come than the likeliest. A script's edits blur small differences.
const DOUBT: usize = 3;

/// The keys of a target, and the CRDs that they give.
pub struct Candidate {
    pub keys: Keys,
    pub crds: Vec<Crd>,
}

/// A candidate, or the errors that it cannot be built for.
type Built = Result<Rc<Candidate>, Vec<Diagnostic>>;

pub struct Sources<'a> {
    repository: &'a Repository,
    /// Each trial so far.
    built: Vec<(Keys, Built)>,
}

impl<'a> Sources<'a> {
    pub fn new(repository: &'a Repository) -> Sources<'a> {
        Sources { repository, built: Vec::new() }
    }

    /// The recipes for CRDs that write to this place.
    pub fn recipes_of(&self, place: &Place) -> Vec<&'a Recipe> {
        let writes_here = |recipe: &&Recipe| match &recipe.destination {
            Destination::Folder(path) => path == place.folder() && place.is_folder(),
            Destination::File(path) | Destination::Pipe(path) => *path == place.path,
            Destination::Packages | Destination::Unknown => false,
        };
        self.recipes().filter(writes_here).collect()
    }

    pub fn recipes(&self) -> impl Iterator<Item = &'a Recipe> + use<'a> {
        self.repository.recipes.iter().filter(|recipe| matches!(recipe.generator, "crd" | "schemapatch"))
    }

    pub fn build(&mut self, keys: Keys, draft: &Draft) -> Built {
        if let Some((_, known)) = self.built.iter().find(|(known, _)| *known == keys) {
            return known.clone();
        }
        let outcome = self.repository.trial.run(&draft.with_only(&keys, Vec::new()));
        let result = match outcome.has_errors() {
            true => Err(outcome.errors()),
            false => Ok(Rc::new(Candidate { keys: keys.clone(), crds: outcome.crds() })),
        };
        self.built.push((keys, result.clone()));
        result
    }

    /// The source of one recipe. If its script works out the paths as it runs, they are those of `groups`.
    pub fn of_recipe(&self, recipe: &Recipe, groups: &BTreeSet<&str>) -> Keys {
        let paths = if recipe.paths.is_empty() { self.paths_of(groups) } else { recipe.paths.clone() };
        let mut go = json!({ "paths": paths });
        for name in OPTIONS {
            if let Some(value) = recipe.options.get(name) {
                go[name] = value.clone();
            }
        }
        let mut target = json!({ "source": { "go": go } });
        if let Some(overrides) = &recipe.overrides {
            target["overrides"] = overrides.as_str().into();
        }
        keys(target)
    }

    fn paths_of(&self, groups: &BTreeSet<&str>) -> Vec<String> {
        let known = self.repository.survey.groups.iter();
        let wanted = known.filter(|(group, _)| groups.is_empty() || groups.contains(group.as_str()));
        paths::with_siblings(wanted.flat_map(|(_, packages)| packages))
    }

    /// The packages of `groups`, with the options that they cannot be built without.
    pub fn guess(&mut self, groups: &BTreeSet<&str>, draft: &Draft) -> Built {
        let mut last = Err(Vec::new());
        for permissions in PERMISSIONS {
            let mut target = json!({ "source": { "go": { "paths": self.paths_of(groups) } } });
            for name in permissions {
                target["source"]["go"][name] = true.into();
            }
            if let Some(overrides) = self.repository.survey.overrides.as_deref().filter(|it| *it != DEFAULT_OVERRIDES) {
                target["overrides"] = overrides.into();
            }
            last = self.build(keys(target), draft);
            if last.is_ok() {
                break;
            }
        }
        last
    }

    /// The source that comes nearest to a place. `None` if no Go package has any of its CRDs.
    pub fn best_for(&mut self, place: &Place, draft: &Draft) -> Result<Option<Rc<Candidate>>, Vec<Diagnostic>> {
        let known = &self.repository.survey.groups;
        let groups: BTreeSet<&str> = place.crds().map(Crd::group).filter(|it| known.contains_key(*it)).collect();
        let own_recipes = self.recipes_of(place);
        if groups.is_empty() && own_recipes.is_empty() {
            return Ok(None);
        }
        let mut starts = Vec::new();
        for recipe in &own_recipes {
            starts.push(self.build(self.of_recipe(recipe, &groups), draft)?);
        }
        // Several commands may fill one folder, and a bundle may gather the folders of several.
        if !starts.iter().any(|start| lacking(start, place, &groups) == 0) {
            let targets = draft.targets.iter().map(|target| target.keys.clone());
            let others: Vec<Keys> = targets.chain(self.recipes().map(|it| self.of_recipe(it, &groups))).collect();
            // A schemapatch source is tied to its own folder.
            for keys in others.into_iter().filter(|keys| keys["source"]["go"].get("manifests").is_none()) {
                starts.extend(self.build(keys, draft).ok());
            }
        }
        if !starts.iter().any(|start| lacking(start, place, &groups) == 0) {
            match self.guess(&groups, draft) {
                Ok(guessed) => starts.push(guessed),
                Err(errors) if starts.is_empty() => return Err(errors),
                Err(_) => {}
            }
        }
        let distance = |candidate: &Rc<Candidate>| (lacking(candidate, place, &groups), gap_size(candidate, place));
        let Some(mut best) = starts.into_iter().min_by_key(distance) else { return Ok(None) };
        if !best.crds.iter().any(|crd| place.has(crd.name())) {
            return Ok(None);
        }
        // A command's own options are what they are. Any other place may have been written with others.
        let changes = if own_recipes.is_empty() { self.likely_changes(place, &best) } else { Vec::new() };
        for change in changes {
            if distance(&best).1 == 0 {
                break;
            }
            let mut changed = Value::Object(best.keys.clone());
            json_patch::merge(&mut changed, &change);
            if let Ok(candidate) = self.build(keys(changed), draft)
                && distance(&candidate) < distance(&best)
            {
                best = candidate;
            }
        }
        Ok(Some(best))
    }

    /// Merge patches for a target's keys, each of which may bring it nearer to a place.
    fn likely_changes(&self, place: &Place, start: &Candidate) -> Vec<Value> {
        let option = |name: &str, value: Value| json!({ "source": { "go": { name: value } } });
        let mut changes = Vec::new();
        let longest = |crd: &Crd| crd.schemas().map(|schema| longest_description(schema)).max();
        let limit = place.crds().filter(|crd| start.crds.iter().any(|it| it.name() == crd.name())).filter_map(longest);
        let limit = limit.max().unwrap_or(0);
        if start.crds.iter().filter_map(longest).any(|length| length > limit) {
            // A text is cut at the end of a sentence, so the limit is likely the next round number.
            let without_ellipsis = limit.saturating_sub("...".len());
            let mut limits = [100, 50, 10, 1].map(|round| without_ellipsis.next_multiple_of(round)).to_vec();
            limits.push(limit);
            changes.extend(limits.into_iter().map(|limit| option("maxDescLen", limit.into())));
        }
        changes.push(option("generateEmbeddedObjectMeta", true.into()));
        // The innermost is the quickest to build, and the others mostly add nothing to its CRDs.
        let patching = self.kustomizations_of(&start.crds).into_iter().filter(|(_, has_patch)| *has_patch);
        let size = |folder: &str| self.repository.kustomizations[folder].manifests.len();
        if let Some((folder, _)) = patching.rev().min_by_key(|(folder, _)| size(folder)) {
            changes.push(json!({ "patches": [{ "kustomization": folder }] }));
        }
        changes
    }

    /// The folders of the kustomizations that list some of these CRDs, the outermost first. Each comes with whether
    /// its files mention a CRD outside the manifests, as a patch of one does.
    pub fn kustomizations_of(&self, crds: &[Crd]) -> Vec<(&'a str, bool)> {
        let mut found = Vec::new();
        for (folder, gathered) in &self.repository.kustomizations {
            let texts = gathered.manifests.values().flatten().map(|source| &source.text);
            let names_one = |text: &String| {
                text.contains(KIND) && crds.iter().any(|crd| text.contains(&format!("name: {}", crd.name())))
            };
            if texts.into_iter().any(names_one) {
                let has_patch =
                    gathered.others.values().any(|bytes| memchr::memmem::find(bytes, KIND.as_bytes()).is_some());
                found.push((folder.as_str(), gathered.changes_objects && has_patch));
            }
        }
        found.sort_by_key(|(folder, _)| folder.matches('/').count());
        found
    }
}

/// How many CRDs of `groups` a place has that the candidate does not give.
fn lacking(candidate: &Candidate, place: &Place, groups: &BTreeSet<&str>) -> usize {
    let is_given = |copy: &Crd| candidate.crds.iter().any(|crd| crd.name() == copy.name());
    place.crds().filter(|copy| groups.contains(copy.group()) && !is_given(copy)).count()
}

fn gap_size(candidate: &Candidate, place: &Place) -> usize {
    let evidence = Evidence { is_processed: false, modules: &[] };
    let sizes = gap::pairs(&candidate.crds, place).into_iter();
    sizes.map(|(built, copy)| gap::between(built, &copy, &evidence).size).sum()
}

fn longest_description(schema: &Schema) -> usize {
    let own = schema.description.as_ref().map_or(0, |text| text.len());
    schema.children().map(|(_, child)| longest_description(child)).fold(own, usize::max)
}

/// Sets the trials to the one of `releases` that comes nearest to the repository's CRDs.
pub fn choose_release(repository: &mut Repository, releases: &[Release]) {
    if releases.len() == 1 {
        return;
    }
    let mut sizes = Vec::new();
    for release in releases {
        repository.trial.release = *release;
        let mut sources = Sources::new(repository);
        let mut size = 0;
        for place in places::of(&repository.survey) {
            if let Ok(Some(best)) = sources.best_for(&place, &Draft::default()) {
                size += gap_size(&best, &place);
            }
        }
        sizes.push((if sizes.is_empty() { size } else { size * DOUBT }, *release));
    }
    if let Some((_, nearest)) = sizes.into_iter().min_by_key(|(size, _)| *size) {
        repository.trial.release = nearest;
    }
}
