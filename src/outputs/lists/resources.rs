//! The `resources` of a kustomization.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::{List, Planned};
use crate::files::input::has_manifest_extension;
use crate::files::kustomization;
use crate::files::manifest::Manifest;
use crate::files::reader::Reader;
use crate::files::staged::OutputFile;
use crate::outputs::plan::State;
use crate::outputs::stale::Territory;
use crate::text::diagnostic::Result;
use crate::text::repository::{self, real_path, slashed};
use crate::text::yaml::Node;

/// The edits that add an output's `new` files to the kustomizations that list most of the others in its folder.
/// A file that is there already is never added, since it may be left out on purpose.
pub fn add(folder: &Path, new: &[PathBuf], reader: &Reader) -> Result<Vec<OutputFile>> {
    let lists = around(folder, reader);
    let siblings: Vec<Vec<(usize, PathBuf)>> = lists.iter().map(|list| files_in(list, folder)).collect();
    let most = siblings.iter().map(Vec::len).max().unwrap_or(0);

    let mut edits = Vec::new();
    for (list, siblings) in lists.iter().zip(siblings) {
        if siblings.len() < most {
            continue;
        }
        let Some((last, _)) = siblings.last() else { continue };
        let listed: FxHashSet<&PathBuf> = siblings.iter().map(|(_, file)| file).collect();
        let names = new.iter().filter(|path| !listed.contains(path)).filter_map(|path| path.file_name());

        // Each is spelled as the last sibling is, and a sorted list stays sorted.
        let beside = Path::new(list.items()[*last].as_str().unwrap_or_default());
        let mut items: Vec<Value> = list.items().iter().map(Node::to_value).collect();
        let is_sorted = items.is_sorted_by_key(|item| item.as_str().map(str::to_owned));
        items.splice(last + 1..last + 1, names.map(|name| slashed(&beside.with_file_name(name)).into()));
        if is_sorted {
            items.sort_by_cached_key(|item| item.as_str().map(str::to_owned));
        }
        edits.push(list.with_items(items)?);
    }
    Ok(edits)
}

/// The indices of the items that name a file which the output will not have.
pub(super) fn gone(list: &List, territory: &Territory, planned: &Planned) -> Vec<usize> {
    let will_exist = |file: &Path| planned.get(file).map_or(file.exists(), |pending| pending.state != State::Obsolete);
    files_in(list, &territory.path).into_iter().filter(|(_, file)| !will_exist(file)).map(|(index, _)| index).collect()
}

/// kustomize reads no file that lies outside a kustomization's folder, so only those above a file can list it.
pub(super) fn around(folder: &Path, reader: &Reader) -> Vec<List> {
    let real = real_path(folder);
    let above = real.ancestors().take_while(|folder| repository::check_reading(folder).is_ok());
    above.filter_map(kustomization::file_in).filter_map(|path| List::read(path, reader, "resources", find)).collect()
}

fn find(manifest: &Manifest) -> Option<&Node> {
    manifest.documents().first()?.get("resources")
}

/// The items that name a file directly in a folder: the index of each, and the file's real path.
fn files_in(list: &List, folder: &Path) -> Vec<(usize, PathBuf)> {
    let folder = real_path(folder);
    let mut files = Vec::new();
    for (index, item) in list.items().iter().enumerate() {
        let name = item.as_str().unwrap_or_default();
        let file = real_path(&list.path.with_file_name(name));
        if has_manifest_extension(name.as_ref()) && file.parent() == Some(&folder) && !file.is_dir() {
            files.push((index, file));
        }
    }
    files
}
