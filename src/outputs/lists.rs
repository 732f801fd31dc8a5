//! The lists that name an output's CRDs: the `resources` of a kustomization, and the CRDs that a
//! ClusterServiceVersion owns. A new CRD joins those that have its siblings, and a removed one leaves them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::kept::Kept;
use super::plan::{Pending, State};
use super::stale::{Stale, Territory};
use crate::crd::Crd;
use crate::files::kustomization;
use crate::files::manifest::Manifest;
use crate::files::reader::Reader;
use crate::files::staged::{Content, OutputFile, Staged};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::repository::{self, real_path, slashed};
use crate::text::source::Source;
use crate::text::yaml::Node;

const OWNER_KIND: &str = "ClusterServiceVersion";

/// A file with such a list.
struct List {
    path: PathBuf,
    manifest: Manifest,
}

/// The edits that add an output's `new` files to the kustomizations that list most of the others in its folder.
/// A file that is there already is never added, since it may be left out on purpose.
pub fn list_in_kustomizations(folder: &Path, new: &[PathBuf], reader: &Reader) -> Result<Vec<OutputFile>> {
    let real_folder = real_path(folder);
    let is_sibling = |list: &List, item: &Node| {
        list.file_of(item).is_some_and(|file| file.parent() == Some(&real_folder) && !file.is_dir())
    };
    let lists = kustomizations_around(folder, reader);
    let count =
        |list: &List| list.resources().map_or(0, |it| it.items().iter().filter(|item| is_sibling(list, item)).count());
    let most = lists.iter().map(count).max().unwrap_or(0);
    let mut edits = Vec::new();
    for list in lists.iter().filter(|list| most > 0 && count(list) == most) {
        let Some(resources) = list.resources() else { continue };
        let listed: FxHashSet<PathBuf> = resources.items().iter().filter_map(|item| list.file_of(item)).collect();
        let last = resources.items().iter().rposition(|item| is_sibling(list, item)).unwrap_or(0);
        let beside = Path::new(resources.items()[last].as_str().unwrap_or_default());
        let names = new.iter().filter(|path| !listed.contains(&real_path(path))).filter_map(|path| path.file_name());
        let mut items: Vec<Value> = resources.items().iter().map(Node::to_value).collect();
        let is_sorted = items.is_sorted_by_key(|item| item.as_str().map(str::to_owned));
        items.splice(last + 1..last + 1, names.map(|name| slashed(&beside.with_file_name(name)).into()));
        if is_sorted {
            items.sort_by_cached_key(|item| item.as_str().map(str::to_owned));
        }
        let text = list.manifest.edited(&[(resources, resources.to_value(), items.into())])?;
        edits.push(OutputFile::edit(&list.path, &list.manifest.source, text));
    }
    Ok(edits)
}

/// The edits that make each ClusterServiceVersion in an output own the served versions of its CRDs, if it owns any.
pub fn own_in_service_versions(output: &Path, crds: &[Crd], reader: &Reader, kept: &Kept) -> Result<Vec<OutputFile>> {
    let groups: FxHashSet<&str> = crds.iter().map(Crd::group).collect();
    let mut edits = Vec::new();
    for list in service_versions_in(output, reader) {
        let Some(owned) = list.crds("owned") else { continue };
        let is_sibling =
            |item: &Node| name_and_version(item).0.split_once('.').is_some_and(|(_, group)| groups.contains(group));
        let Some(last) = owned.items().iter().rposition(is_sibling) else { continue };
        let named: FxHashSet<(&str, &str)> = owned
            .items()
            .iter()
            .chain(list.crds("required").map_or(&[][..], Node::items))
            .map(name_and_version)
            .collect();
        let has_titles = owned.items().iter().all(|item| item.get("displayName").is_some());
        let mut added = Vec::new();
        for crd in crds {
            for version in crd.versions().filter(|it| it.is_served() && !named.contains(&(crd.name(), it.name))) {
                if !kept.of(&list.path, crd.name()).may_lack(&format!("owned {}", version.name)) {
                    let mut item = if has_titles { json!({ "displayName": crd.kind() }) } else { json!({}) };
                    json_patch::merge(
                        &mut item,
                        &json!({ "kind": crd.kind(), "name": crd.name(), "version": version.name }),
                    );
                    added.push(item);
                }
            }
        }
        let mut items: Vec<Value> = owned.items().iter().map(Node::to_value).collect();
        items.splice(last + 1..last + 1, added);
        let text = list.manifest.edited(&[(owned, owned.to_value(), items.into())])?;
        edits.push(OutputFile::edit(&list.path, &list.manifest.source, text));
    }
    Ok(edits)
}

/// The items that name a file or a CRD which an output will not have once `plan` is carried out.
pub fn stale(territories: &[Territory], plan: &[Pending]) -> Vec<Stale> {
    let by_target: FxHashMap<&Path, usize> = plan.iter().map(|pending| pending.target.as_path()).zip(0..).collect();
    let planned = |path: &Path| by_target.get(real_path(path).as_path()).copied();
    let will_exist = |path: &Path| planned(path).map_or(path.exists(), |index| plan[index].state != State::Obsolete);
    let (nothing, mut seen) = (Staged::default(), FxHashSet::default());
    let reader = Reader::new(&nothing, &nothing);
    let mut found: Vec<Stale> = Vec::new();
    let mut by_list: FxHashMap<PathBuf, (List, Vec<usize>)> = FxHashMap::default();
    for territory in territories
        .iter()
        .filter(|it| !it.groups.is_empty() && matches!(it.content, Content::Objects(_)) && seen.insert(&it.path))
    {
        let real_folder = real_path(&territory.path);
        for list in kustomizations_around(&territory.path, &reader)
            .into_iter()
            .chain(service_versions_in(&territory.path, &reader))
        {
            let path = list.path.clone();
            let list = planned(&path)
                .and_then(|index| list.manifest.with_text(&plan[index].file.text).ok())
                .map_or(list, |manifest| List { path: path.clone(), manifest });
            let gone: Vec<usize> = match (list.resources(), list.crds("owned")) {
                (Some(resources), _) => {
                    let is_gone = |item: &Node| {
                        list.file_of(item).is_some_and(|file| file.parent() == Some(&real_folder) && !will_exist(&file))
                    };
                    (0..resources.items().len()).filter(|index| is_gone(&resources.items()[*index])).collect()
                }
                (_, Some(owned)) => not_in_bundle(owned, territory, plan, &by_target),
                _ => Vec::new(),
            };
            by_list.entry(real_path(&path)).or_insert((list, Vec::new())).1.extend(gone);
        }
    }
    for (list, gone) in by_list.into_values().filter(|(_, gone)| !gone.is_empty()) {
        let Some(node) = list.resources().or(list.crds("owned")) else { continue };
        let source = &list.manifest.source;
        let finding = |index: &usize| {
            let item = &node.items()[*index];
            let (name, version) = name_and_version(item);
            let what = item.as_str().map_or(format!("{name} {version}"), str::to_owned);
            Diagnostic::of(code::STALE, format!("{} lists {what}, which is gone", source.name))
                .at(source.span(item.range()))
        };
        let left: Value = node
            .items()
            .iter()
            .enumerate()
            .filter(|(index, _)| !gone.contains(index))
            .map(|(_, item)| item.to_value())
            .collect();
        let rest = list.manifest.edited(&[(node, node.to_value(), left)]).map(Some);
        found.push(Stale {
            findings: gone.iter().map(finding).collect(),
            planned: planned(&list.path),
            path: list.path.clone(),
            source: Arc::clone(source),
            rest,
        });
    }
    found.sort_by(|left, right| left.path.cmp(&right.path));
    found
}

/// The indices of the owned CRDs whose version is in none of the output's files, although their siblings are.
fn not_in_bundle(
    owned: &Node,
    territory: &Territory,
    plan: &[Pending],
    by_target: &FxHashMap<&Path, usize>,
) -> Vec<usize> {
    let mut present: FxHashSet<(String, String)> = FxHashSet::default();
    let real_top = real_path(&territory.path);
    let on_disk = territory.files().into_iter().filter(|(real, _)| !by_target.contains_key(real.as_path()));
    let planned =
        plan.iter().filter(|pending| pending.target.starts_with(&real_top)).map(|it| Source::new("", &it.file.text));
    for source in on_disk.filter_map(|(_, path)| Source::read(&path).ok()).chain(planned) {
        for crd in
            Manifest::parse(source, &mut Diagnostics::default()).map(|manifest| manifest.crds).unwrap_or_default()
        {
            present.extend(crd.versions().map(|version| (crd.name().to_owned(), version.name.to_owned())));
        }
    }
    let is_gone = |index: &usize| {
        let (name, version) = name_and_version(&owned.items()[*index]);
        let is_ours = name.split_once('.').is_some_and(|(_, group)| territory.groups.contains(group));
        is_ours && !territory.disowns(name) && !present.contains(&(name.to_owned(), version.to_owned()))
    };
    (0..owned.items().len()).filter(is_gone).collect()
}

/// kustomize reads no file that lies outside a kustomization's folder, so only those above a file can list it.
fn kustomizations_around(folder: &Path, reader: &Reader) -> Vec<List> {
    let real = real_path(folder);
    let above = real.ancestors().take_while(|folder| repository::check_reading(folder).is_ok());
    let paths = above.filter_map(kustomization::file_in);
    // One that an output writes whole is not the user's to keep.
    paths
        .filter(|path| reader.fresh(path).is_none_or(|it| matches!(it.content, Content::Any)))
        .filter_map(|path| List::read(path, reader, "resources"))
        .collect()
}

fn service_versions_in(output: &Path, reader: &Reader) -> Vec<List> {
    let mut paths = vec![output.to_owned()];
    if output.is_dir() {
        paths = reader.manifests_in(output).unwrap_or_default().into_iter().map(|file| file.path).collect();
        // OLM's tools give it such a name, which saves reading all the others.
        paths.retain(|path| {
            path.file_name().is_some_and(|name| {
                ["clusterserviceversion", "csv"].iter().any(|word| name.to_string_lossy().to_lowercase().contains(word))
            })
        });
    }
    paths.retain(|path| reader.fresh(path).is_none_or(|it| matches!(it.content, Content::Any)));
    paths.into_iter().filter_map(|path| List::read(path, reader, OWNER_KIND)).collect()
}

impl List {
    /// `None` unless its text has `word`.
    fn read(path: PathBuf, reader: &Reader, word: &str) -> Option<List> {
        let source = reader.read_unprotected(&path).ok().filter(|source| source.text.contains(word))?;
        Some(List { path, manifest: Manifest::parse(source, &mut Diagnostics::default()).ok()? })
    }

    fn resources(&self) -> Option<&Node> {
        self.manifest.documents().first()?.get("resources")
    }

    /// The real path that an item of `resources` names.
    fn file_of(&self, item: &Node) -> Option<PathBuf> {
        let name = item
            .as_str()
            .filter(|name| crate::files::input::has_manifest_extension(name.as_ref()) && !name.contains("://"))?;
        Some(real_path(&self.path.with_file_name(name)))
    }

    fn crds(&self, relation: &str) -> Option<&Node> {
        let owner =
            self.manifest.objects().find(|object| object.get("kind").and_then(Node::as_str) == Some(OWNER_KIND))?;
        owner.get("spec")?.get("customresourcedefinitions")?.get(relation)
    }
}

fn name_and_version(item: &Node) -> (&str, &str) {
    let text = |key: &str| item.get(key).and_then(Node::as_str).unwrap_or_default();
    (text("name"), text("version"))
}
