//! The Go sources that may have given a place its CRDs, each built once.

use std::collections::BTreeSet;
use std::rc::Rc;

use serde_json::{Value, json};

use super::draft::{Draft, Keys, keys};
use super::places::{self, Place};
use super::recipes::Recipe;
use super::trial::Built;
use super::{Repository, output, paths};
use crate::crd::Crd;
use crate::crd::schema::Schema;
use crate::frontends::project::DEFAULT_OVERRIDES;

/// The options of `crd` that a `go` source has too.
const OPTIONS: [&str; 7] = [
    "manifests",
    "maxDescLen",
    "allowDangerousTypes",
    "ignoreUnexportedFields",
    "omitToolVersion",
    "headerFile",
    "year",
];
/// Without these, some Go types are errors. A guessed source gets the first set that builds.
const PERMISSIONS: [&[&str]; 4] =
    [&[], &["allowDangerousTypes"], &["ignoreUnexportedFields"], &["allowDangerousTypes", "ignoreUnexportedFields"]];

/// The keys of a target, and the CRDs that they give.
pub struct Candidate {
    pub keys: Keys,
    pub crds: Vec<Crd>,
}

pub struct Sources<'a> {
    repository: &'a Repository,
    /// Each trial so far.
    built: Vec<(Keys, Built<Rc<Candidate>>)>,
}

impl<'a> Sources<'a> {
    pub fn new(repository: &'a Repository) -> Sources<'a> {
        Sources { repository, built: Vec::new() }
    }

    /// The recipes for CRDs that write to this place. One writes a folder, and not a bundle that lies in it.
    pub fn recipes_of(&self, place: &Place) -> Vec<&'a Recipe> {
        self.recipes().filter(|recipe| recipe.destination.path() == Some(&place.path)).collect()
    }

    pub fn recipes(&self) -> impl Iterator<Item = &'a Recipe> + use<'a> {
        self.repository.survey.recipes.iter().filter(|recipe| recipe.makes_crds())
    }

    pub fn build(&mut self, keys: Keys, draft: &Draft) -> Built<Rc<Candidate>> {
        if let Some((_, known)) = self.built.iter().find(|(known, _)| *known == keys) {
            return known.clone();
        }
        let result = self.repository.trial.build(&keys, draft).map(|build| {
            let crds = build.targets.into_iter().flat_map(|built| built.units).flat_map(|unit| unit.crds).collect();
            Rc::new(Candidate { keys: keys.clone(), crds })
        });
        self.built.push((keys, result.clone()));
        result
    }

    /// The source of one recipe. If its script works out the paths as it runs, they are those of `groups`.
    pub fn of_recipe(&self, recipe: &Recipe, groups: &BTreeSet<&str>) -> Keys {
        let paths = if recipe.paths.is_empty() { self.paths_of(groups) } else { recipe.paths.clone() };
        let mut go = json!({ "paths": paths, "buildTags": recipe.build_tags });
        for name in OPTIONS {
            go[name] = json!(recipe.options.get(name));
        }
        keys(json!({ "source": { "go": go }, "overrides": recipe.overrides }))
    }

    fn paths_of(&self, groups: &BTreeSet<&str>) -> Vec<String> {
        let known = self.repository.survey.groups.iter();
        let wanted = known.filter(|(group, _)| groups.is_empty() || groups.contains(group.as_str()));
        paths::with_siblings(wanted.flat_map(|(_, packages)| packages))
    }

    /// The packages of `groups`, with the options that they cannot be built without.
    pub fn guess(&mut self, groups: &BTreeSet<&str>, draft: &Draft) -> Built<Rc<Candidate>> {
        let overrides = self.repository.survey.overrides.first().filter(|path| *path != DEFAULT_OVERRIDES);
        let mut last = Err(Vec::new());
        for permissions in PERMISSIONS {
            let mut target = json!({ "source": { "go": { "paths": self.paths_of(groups) } }, "overrides": overrides });
            for name in permissions {
                target["source"]["go"][name] = true.into();
            }
            last = self.build(keys(target), draft);
            if last.is_ok() {
                break;
            }
        }
        last
    }

    /// The sources that give a place its CRDs, the fullest first. There are none if those are written by hand.
    pub fn for_place(&mut self, place: &Place, draft: &Draft) -> Built<Vec<Rc<Candidate>>> {
        let (survey, own_recipes) = (&self.repository.survey, self.recipes_of(place));
        let is_own = |crd: &&Crd| survey.groups.contains_key(crd.group());
        let groups: BTreeSet<&str> = place.crds().filter(is_own).map(Crd::group).collect();
        let is_generated = |crd: &&Crd| {
            !own_recipes.is_empty()
                || survey.marked_kinds.contains(crd.kind())
                || places::all_crds(survey).any(|other| other.name() == crd.name() && places::stamp(other).is_some())
        };

        // A command is only a hint, so one that cannot be built is passed over.
        let mut starts = Vec::new();
        let mut missing: Vec<&Crd> = place.crds().collect();
        // A schemapatch source is tied to its own folder.
        let others = self.recipes().filter(|recipe| recipe.generator == "crd").collect();
        for recipes in [own_recipes.clone(), others] {
            if !starts.iter().any(|start: &Rc<Candidate>| start.lacking(&missing).is_empty()) {
                starts.extend(recipes.iter().filter_map(|it| self.build(self.of_recipe(it, &groups), draft).ok()));
            }
        }
        let guessable: Vec<&Crd> = place.crds().filter(is_own).filter(is_generated).collect();
        if !guessable.is_empty() && !starts.iter().any(|start| start.lacking(&guessable).is_empty()) {
            match self.guess(&guessable.iter().map(|crd| crd.group()).collect(), draft) {
                Ok(guessed) => starts.push(self.narrowed(guessed, place, draft)),
                Err(errors) if starts.iter().all(|it| it.lacking(&guessable).len() == guessable.len()) => {
                    return Err(errors);
                }
                Err(_) => {}
            }
        }

        // Several commands may fill one folder, and a bundle may gather the folders of several.
        let mut chosen = Vec::new();
        while !missing.is_empty() {
            let differences = |start: &Candidate| output::differences(&start.crds, place).len();
            let distance = |start: &&Rc<Candidate>| (start.lacking(&missing).len(), differences(start));
            let best = starts.iter().min_by_key(distance).filter(|best| best.lacking(&missing).len() < missing.len());
            let Some(best) = best.cloned() else { break };
            missing = best.lacking(&missing);
            let best = self.with_embedded_metadata_as_found(best, place, draft);
            chosen.push(self.with_likely_options(best, place, draft));
        }
        Ok(chosen)
    }

    /// Where each package's CRDs lie in a folder of their own, a folder's source is only its package.
    fn narrowed(&mut self, wide: Rc<Candidate>, place: &Place, draft: &Draft) -> Rc<Candidate> {
        let survey = &self.repository.survey;
        let extra: Vec<&Crd> = wide.crds.iter().filter(|crd| !place.has(crd.name())).collect();
        let is_elsewhere = |crd: &&Crd| places::all_crds(survey).any(|it| it.name() == crd.name());
        if extra.is_empty() || !extra.iter().all(is_elsewhere) {
            return wide;
        }
        let mut packages = BTreeSet::new();
        for crd in place.crds() {
            let of_group = survey.groups.get(crd.group()).into_iter().flatten();
            let of_versions = of_group.filter(|folder| crd.versions().any(|it| it.name == paths::file_name(folder)));
            packages.extend(of_versions.map(|folder| paths::package_pattern(folder)));
        }
        let mut keys = wide.keys.clone();
        keys["source"]["go"]["paths"] = json!(packages);
        let own = wide.crds.iter().map(Crd::name).filter(|name| place.has(name));
        let narrow = self.build(keys, draft).ok().filter(|narrow| narrow.crds.iter().map(Crd::name).eq(own));
        narrow.unwrap_or(wide)
    }

    /// A project keeps embedded metadata unless it is told otherwise, and controller-gen drops it unless it is.
    fn with_embedded_metadata_as_found(&mut self, start: Rc<Candidate>, place: &Place, draft: &Draft) -> Rc<Candidate> {
        let left = output::differences(&start.crds, place).len();
        if left == 0 {
            return start;
        }
        let mut keys = start.keys.clone();
        keys["source"]["go"]["generateEmbeddedObjectMeta"] = false.into();
        self.build(keys, draft)
            .ok()
            .filter(|without| output::differences(&without.crds, place).len() < left)
            .unwrap_or(start)
    }

    fn with_likely_options(&mut self, mut best: Rc<Candidate>, place: &Place, draft: &Draft) -> Rc<Candidate> {
        let mut left = output::differences(&best.crds, place);
        for change in self.likely_changes(place, &best, draft) {
            let mut changed = Value::Object(best.keys.clone());
            json_patch::merge(&mut changed, &change);
            if !left.is_empty()
                && let Ok(candidate) = self.build(keys(changed), draft)
                && let differences = output::differences(&candidate.crds, place)
                && (is_nearer(&differences, &left) || (differences.is_empty() && change["source"].is_null()))
            {
                (best, left) = (candidate, differences);
            }
        }
        best
    }

    /// Merge patches for a target's keys, each of which may bring it nearer to a place.
    fn likely_changes(&self, place: &Place, start: &Candidate, draft: &Draft) -> Vec<Value> {
        let option = |name: &str, value: Value| json!({ "source": { "go": { name: value } } });
        let mut changes = Vec::new();
        let longest = |crd: &Crd| crd.schemas().map(|schema| longest_description(schema)).max();
        let limit = output::pairs(&start.crds, place).into_iter().filter_map(|(_, it)| longest(it)).max().unwrap_or(0);
        if start.crds.iter().filter_map(longest).any(|length| length > limit) {
            // A text is cut at the end of a sentence, so the limit is likely the next round number.
            let without_ellipsis = limit.saturating_sub("...".len());
            let mut limits = [100, 50, 10, 1].map(|round| without_ellipsis.next_multiple_of(round)).to_vec();
            limits.push(limit);
            changes.extend(limits.into_iter().map(|limit| option("maxDescLen", limit.into())));
        }
        if start.crds.iter().filter_map(longest).all(|length| length < limit) {
            changes.push(option("maxDescLen", Value::Null));
        }
        let of_others = draft.owners(true).into_iter().filter_map(|(keys, _)| keys.get("patches").cloned());
        let built = self.kustomizations_for(place).map(|folder| json!([{ "kustomization": folder }]));
        changes.extend(built.chain(of_others).map(|patches| json!({ "patches": patches })));
        changes
    }

    /// A script may write a bundle with `kustomize build FOLDER > FILE`.
    pub fn kustomizations_for(&self, place: &Place) -> impl Iterator<Item = String> {
        let survey = &self.repository.survey;
        let lines = survey.lines.iter().filter(|line| !place.is_folder() && line.text.contains(&place.path));
        let words = lines.flat_map(|line| line.text.split([' ', '"', '\'']));
        words.map(|word| paths::join(paths::ROOT, word)).filter(|folder| survey.kustomizations.contains(folder))
    }
}

impl Candidate {
    /// Those of these CRDs that it does not give.
    fn lacking<'c>(&self, wanted: &[&'c Crd]) -> Vec<&'c Crd> {
        wanted.iter().copied().filter(|copy| self.crds.iter().all(|crd| crd.name() != copy.name())).collect()
    }
}

fn longest_description(schema: &Schema) -> usize {
    let own = schema.description.as_ref().map_or(0, |text| text.len());
    schema.children().map(|(_, child)| longest_description(child)).fold(own, usize::max)
}

/// A setting is taken only if it settles some differences and makes no new one. A single one is no sign of a rule.
pub fn is_nearer<T: Ord>(with_it: &BTreeSet<T>, without_it: &BTreeSet<T>) -> bool {
    with_it.len() + 1 < without_it.len() && with_it.is_subset(without_it)
}
