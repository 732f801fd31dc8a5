//! The CRDs that a ClusterServiceVersion owns.

use std::path::Path;

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::{List, Planned};
use crate::crd::Crd;
use crate::files::manifest::Manifest;
use crate::files::reader::Reader;
use crate::files::staged::OutputFile;
use crate::outputs::kept::Kept;
use crate::outputs::stale::Territory;
use crate::text::diagnostic::{Diagnostics, Result};
use crate::text::repository::real_path;
use crate::text::source::Source;
use crate::text::yaml::Node;

const OWNER_KIND: &str = "ClusterServiceVersion";

/// The edits that make each ClusterServiceVersion in an output own the served versions of its CRDs, if it owns any.
pub fn add(output: &Path, crds: &[Crd], reader: &Reader, kept: &Kept) -> Result<Vec<OutputFile>> {
    let groups: FxHashSet<&str> = crds.iter().map(Crd::group).collect();
    let mut edits = Vec::new();
    for list in within(output, reader) {
        // A kind keeps its name when its group is renamed.
        let is_sibling =
            |item: &Node| groups.contains(group_of(item)) || crds.iter().any(|it| it.kind() == kind_of(item));
        let Some(last) = list.items().iter().rposition(is_sibling) else { continue };
        let required = related(&list.manifest, "required").map_or(&[][..], Node::items);
        let named: FxHashSet<(&str, &str)> = list.items().iter().chain(required).map(name_and_version).collect();
        let has_titles = list.items().iter().all(|item| item.get("displayName").is_some());

        let mut added = Vec::new();
        for crd in crds {
            let kept = kept.of(&list.path, crd.name());
            for version in crd.versions().filter(|it| it.is_served() && !named.contains(&(crd.name(), it.name))) {
                if kept.may_lack(&format!("owned {}", version.name)) {
                    continue;
                }
                let mut item = json!({ "kind": crd.kind(), "name": crd.name(), "version": version.name });
                if has_titles {
                    item["displayName"] = crd.kind().into();
                    item.sort_all_objects();
                }
                added.push(item);
            }
        }
        let mut items: Vec<Value> = list.items().iter().map(Node::to_value).collect();
        items.splice(last + 1..last + 1, added);
        edits.push(list.with_items(items)?);
    }
    Ok(edits)
}

/// The indices of the items whose version is in none of the output's files, although their group or kind is the output's.
pub(super) fn gone(list: &List, territory: &Territory, planned: &Planned) -> Vec<usize> {
    let top = real_path(&territory.path);
    let unplanned = territory.files().into_iter().filter(|(real, _)| !planned.contains_key(real.as_path()));
    let on_disk = unplanned.filter_map(|(_, path)| Source::read(&path).ok());
    let fresh = planned.values().filter(|it| it.target.starts_with(&top)).map(|it| Source::new("", &it.file.text));

    let mut present: FxHashSet<(String, String)> = FxHashSet::default();
    for manifest in on_disk.chain(fresh).filter_map(|it| Manifest::parse(it, &mut Diagnostics::default()).ok()) {
        for crd in manifest.crds {
            present.extend(crd.versions().map(|version| (crd.name().to_owned(), version.name.to_owned())));
        }
    }

    let mut gone = Vec::new();
    for (index, item) in list.items().iter().enumerate() {
        let (name, version) = name_and_version(item);
        let is_ours = territory.groups.contains(group_of(item)) || territory.kinds.contains(kind_of(item));
        if is_ours && !territory.disowns(name) && !present.contains(&(name.to_owned(), version.to_owned())) {
            gone.push(index);
        }
    }
    gone
}

pub(super) fn within(output: &Path, reader: &Reader) -> Vec<List> {
    let mut paths = vec![output.to_owned()];
    if output.is_dir() {
        paths = reader.manifests_in(output).unwrap_or_default().into_iter().map(|file| file.path).collect();
        paths.retain(|path| is_named_as_an_owner(path));
    }
    paths.into_iter().filter_map(|path| List::read(path, reader, OWNER_KIND, |it| related(it, "owned"))).collect()
}

/// OLM's tools give the file such a name, which saves reading all the others.
fn is_named_as_an_owner(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.contains("clusterserviceversion") || name.contains("csv")
}

/// `relation` is `owned` or `required`.
fn related<'a>(manifest: &'a Manifest, relation: &str) -> Option<&'a Node> {
    let owner = manifest.objects().find(|object| object.get("kind").and_then(Node::as_str) == Some(OWNER_KIND))?;
    owner.get("spec")?.get("customresourcedefinitions")?.get(relation)
}

pub(super) fn name_and_version(item: &Node) -> (&str, &str) {
    let text = |key: &str| item.get(key).and_then(Node::as_str).unwrap_or_default();
    (text("name"), text("version"))
}

fn kind_of(item: &Node) -> &str {
    item.get("kind").and_then(Node::as_str).unwrap_or_default()
}

fn group_of(item: &Node) -> &str {
    name_and_version(item).0.split_once('.').map_or("", |(_, group)| group)
}
