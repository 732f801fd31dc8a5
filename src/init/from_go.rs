//! Makes each place with CRDs from the repository's Go types an output of a `go` target.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use serde_json::json;

use super::coverage::Row;
use super::draft::{Draft, Keys, Part, keys};
use super::places::{self, Place};
use super::recipes::Destination;
use super::sources::{Candidate, Sources};
use super::trial::Built;
use super::{Repository, output, paths};
use crate::crd::Crd;
use crate::files::{kustomization, reader::Reader, staged::Staged};
use crate::frontends::project::DEFAULT_OVERRIDES;
use crate::overrides::infer;
use crate::text::diagnostic::printable;

/// Where kubebuilder puts CRDs.
const USUAL_FOLDER: &str = "config/crd/bases";

struct Adopter<'a> {
    repository: &'a Repository,
    sources: Sources<'a>,
    draft: &'a mut Draft,
}

/// Fails if Go source should give some CRDs, and none of it can be read.
pub fn adopt(repository: &Repository, places: &[Place], draft: &mut Draft) -> Built<()> {
    let sources = Sources::new(repository);
    // A command's own folder comes first, so that each copy can follow its original.
    let mut ordered: Vec<&Place> = places.iter().collect();
    ordered.sort_by_key(|place| sources.recipes_of(place).is_empty());

    // kustomize takes seconds and uses one core, so all its runs start at once. The trials share what it prints.
    std::thread::scope(|threads| {
        for place in places.iter().filter(|place| sources.kustomizations_for(place).next().is_some()) {
            threads.spawn(|| drop(Sources::new(repository).for_place(place, &Draft::default())));
        }
    });

    let mut adopter = Adopter { repository, sources, draft };
    let mut errors = Vec::new();
    for place in ordered {
        match adopter.sources.for_place(place, adopter.draft) {
            Ok(candidates) if candidates.is_empty() => {}
            Ok(candidates) => adopter.add(place, &candidates),
            Err(of_place) => {
                adopter.draft.rows.push(Row::unreadable(&place.path, &of_place));
                adopter.draft.generated.extend(place.crds().map(|crd| crd.name().to_owned()));
                errors = of_place;
            }
        }
    }

    let has_own_crds = places::all_crds(&repository.survey).any(|it| repository.survey.groups.contains_key(it.group()));
    match adopter.draft.parts.is_empty() {
        true if !errors.is_empty() => Err(errors),
        true if !has_own_crds => adopter.start_afresh(),
        _ => Ok(()),
    }
}

impl Adopter<'_> {
    fn add(&mut self, place: &Place, candidates: &[Rc<Candidate>]) {
        let mut part = Part::empty(Row::from_source(&place.path, "It comes from the Go types."));
        let mut others: Vec<&str> = place.crds().map(Crd::name).collect();
        for candidate in candidates {
            let mut target = candidate.keys.clone();
            let mut built = candidate.crds.clone();
            let mut output = keys(json!({ "copy": place.path }));
            if target["source"]["go"].get("manifests").is_some() {
                let reason = "Its schemas come from the Go types. The rest of each file is kept by hand.";
                part.row = Row::in_part(&place.path, reason);
                output = keys(json!({ "folder": place.path }));
            } else if let Some(whole) = output::whole(place, &target, &built, self.repository.trial.release) {
                output = whole;
            }

            if target["source"]["go"].get("maxDescLen").is_some() {
                part.row.reason += " Its descriptions are cut.";
            }
            if let Some(path) = self.infer_rules(place, &mut built) {
                part.row.reason += " Rules for its masks and descriptions were inferred.";
                // A file of the usual name is the target's own, and a kustomization's patches come after that.
                let is_taken = target.contains_key("overrides") || target.contains_key("patches");
                let owner = if is_taken || Path::new(DEFAULT_OVERRIDES).exists() { &mut output } else { &mut target };
                owner.insert("overrides".to_owned(), path.into());
            }
            self.declare_installer(place, &mut target);

            // An earlier source of this place has its say first.
            let (own, taken): (Vec<Crd>, _) =
                built.into_iter().partition(|it| !place.has(it.name()) || others.contains(&it.name()));
            let mut output = output.into();
            output::exclude(&mut output, &Vec::from_iter(taken.iter().map(Crd::name)));
            self.draft.generated.extend(own.iter().map(|crd| crd.name().to_owned()));
            others.retain(|name| own.iter().all(|crd| crd.name() != *name));
            output::add(&mut part, target, output, &own, place, self.draft);
        }

        if !others.is_empty() {
            let reason = format!("No type here gives {}, so nothing writes that.", others.join(", "));
            self.draft.rows.push(Row::not_at_all(&place.path, reason));
            for output in part.entries.iter_mut().filter_map(|(_, output)| output.as_mut()) {
                output::exclude(output, &others);
            }
        }
        self.draft.parts.push(part);
    }

    /// Applies the general rules that hold exactly in a place, and returns the path of their file if there are any.
    fn infer_rules(&mut self, place: &Place, built: &mut [Crd]) -> Option<String> {
        let pairs = output::pairs(built, place);
        if pairs.iter().all(|(crd, copy)| crd.schemas == copy.schemas) {
            return None;
        }
        let is_upstream = |name: &str| {
            let mut modules = self.repository.survey.modules.values();
            !modules.any(|module| name.strip_prefix(module).is_some_and(|rest| rest.starts_with(['/', '.'])))
        };
        let (rules, ruled) = infer::general_rules(&pairs, &is_upstream);
        if rules.is_empty() {
            return None;
        }
        for crd in built {
            *crd = ruled.iter().find(|other| other.name() == crd.name()).unwrap_or(crd).clone();
        }
        let label = place.path.trim_end_matches(".yaml").replace('/', "-");
        let text = format!(
            "# These overrides turn the CRDs that the Go types give into those in {}.\n{rules}",
            printable(&place.path)
        );
        Some(self.draft.add_file(format!("schemapatch-config.{}.yaml", label.trim_matches('.')), text))
    }

    /// Lets validation and the snapshots see what is added on the way to a cluster.
    fn declare_installer(&mut self, place: &Place, target: &mut Keys) {
        // A copy shares the target of its original.
        for (earlier, _) in self.draft.owners(true) {
            if earlier.iter().filter(|(key, _)| *key != "atInstall").eq(target.iter()) {
                return target.clone_from(earlier);
            }
        }

        // Crossplane gives the conversion webhook of each CRD in a package the service of its provider.
        if Path::new(place.folder()).with_file_name("crossplane.yaml").exists() {
            let service = json!({ "name": "provider", "namespace": "crossplane-system" });
            let merge = json!({ "spec": { "conversion": { "webhook": { "clientConfig": { "service": service } } } } });
            let converted = place.crds().filter(|crd| crd.has_conversion_webhook());
            let patches = Vec::from_iter(converted.map(|crd| json!({ "crd": crd.name(), "merge": merge })));
            return target.extend((!patches.is_empty()).then(|| ("atInstall".to_owned(), patches.into())));
        }

        let nothing = Staged::default();
        let lists_it = |folder: &&String| {
            let gathered = kustomization::gather(folder.as_ref(), &Reader::new(&nothing, &nothing));
            gathered.is_ok_and(|it| {
                it.manifests.keys().any(|path| path.parent().is_some_and(|it| it.ends_with(place.folder())))
            })
        };
        let mut around = self.repository.survey.kustomizations.iter().filter(|it| paths::is_inside(&place.path, it));
        let is_commands_own = !self.sources.recipes_of(place).is_empty() && !target.contains_key("patches");
        if is_commands_own && let Some(folder) = around.rfind(lists_it) {
            target.insert("atInstall".to_owned(), json!([{ "kustomization": folder }]));
        }
    }

    /// For Go types whose CRDs are not checked in.
    fn start_afresh(&mut self) -> Built<()> {
        let any_group = BTreeSet::new();
        let mut starts = Vec::new();
        for recipe in self.sources.recipes() {
            if let Destination::Folder(folder) = &recipe.destination
                && starts.iter().all(|(_, taken)| taken != folder)
                && let Ok(candidate) = self.sources.build(self.sources.of_recipe(recipe, &any_group), self.draft)
                && !candidate.crds.is_empty()
            {
                starts.push((candidate, folder.clone()));
            }
        }
        if starts.is_empty() && !self.repository.survey.groups.is_empty() {
            starts.push((self.sources.guess(&any_group, self.draft)?, USUAL_FOLDER.to_owned()));
        }
        for (candidate, folder) in starts.into_iter().filter(|(candidate, _)| !candidate.crds.is_empty()) {
            let row = Row::from_source(&folder, "It is new, and comes from the Go types.");
            let part = Part::new(row, candidate.keys.clone(), Some(json!({ "folder": folder })));
            self.draft.parts.push(Part { is_new: true, ..part });
        }
        Ok(())
    }
}
