//! The lists that name an output's CRDs: the `resources` of a kustomization, and the CRDs that a
//! ClusterServiceVersion owns. A new CRD joins those that have its siblings, and a removed one leaves them.

pub mod owned;
pub mod resources;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::plan::Pending;
use super::stale::{Stale, Territory};
use crate::files::manifest::Manifest;
use crate::files::reader::Reader;
use crate::files::staged::{Content, OutputFile, Staged};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::repository::real_path;
use crate::text::yaml::Node;

/// A file with such a list.
struct List {
    path: PathBuf,
    manifest: Manifest,
    /// Finds the list in the file.
    find: fn(&Manifest) -> Option<&Node>,
}

/// The files of a plan, by their real paths.
type Planned<'a> = FxHashMap<&'a Path, &'a Pending>;

/// The items that name a file or a CRD which an output will not have once `plan` is carried out.
pub fn stale(territories: &[Territory], plan: &[Pending]) -> Vec<Stale> {
    let planned: Planned = plan.iter().map(|pending| (pending.target.as_path(), pending)).collect();
    let nothing = Staged::default();
    let reader = Reader::new(&nothing, &nothing);

    // One list may name the files of several outputs.
    let mut by_path: BTreeMap<PathBuf, (List, BTreeSet<usize>)> = BTreeMap::new();
    let mut seen = FxHashSet::default();
    for territory in territories {
        if territory.groups.is_empty()
            || !matches!(territory.content, Content::Objects(_))
            || !seen.insert(&territory.path)
        {
            continue;
        }
        let kustomizations = resources::around(&territory.path, &reader).into_iter().map(|list| (list, true));
        let owners = owned::within(&territory.path, &reader).into_iter().map(|list| (list, false));
        for (list, names_files) in kustomizations.chain(owners) {
            let (list, gone) =
                by_path.entry(real_path(&list.path)).or_insert((list.with_planned_text(&planned), BTreeSet::new()));
            gone.extend(if names_files {
                resources::gone(list, territory, &planned)
            } else {
                owned::gone(list, territory, &planned)
            });
        }
    }

    let mut found = Vec::new();
    for (real, (list, gone)) in by_path.into_iter().filter(|(_, (_, gone))| !gone.is_empty()) {
        let source = &list.manifest.source;
        let (mut findings, mut left) = (Vec::new(), Vec::new());
        for (index, item) in list.items().iter().enumerate() {
            if !gone.contains(&index) {
                left.push(item.to_value());
                continue;
            }
            let (name, version) = owned::name_and_version(item);
            let what = item.as_str().map_or(format!("{name} {version}"), str::to_owned);
            let finding = Diagnostic::of(code::STALE, format!("{} lists {what}, which is gone", source.name));
            findings.push(finding.at(source.span(item.range())));
        }
        let planned = plan.iter().position(|pending| pending.target == real);
        let rest = list.with_items(left).map(|file| Some(file.text));
        found.push(Stale { findings, planned, path: list.path.clone(), source: Arc::clone(source), rest });
    }
    found
}

impl List {
    /// `None` unless the file has `word` and the list. One that an output writes whole is not the user's to keep.
    fn read(path: PathBuf, reader: &Reader, word: &str, find: fn(&Manifest) -> Option<&Node>) -> Option<List> {
        if reader.fresh(&path).is_some_and(|file| !matches!(file.content, Content::Any)) {
            return None;
        }
        let source = reader.read_unprotected(&path).ok().filter(|source| source.text.contains(word))?;
        let manifest = Manifest::parse(source, &mut Diagnostics::default()).ok()?;
        find(&manifest)?;
        Some(List { path, manifest, find })
    }

    fn with_planned_text(mut self, planned: &Planned) -> List {
        if let Some(pending) = planned.get(real_path(&self.path).as_path())
            && let Ok(manifest) = self.manifest.with_text(&pending.file.text)
        {
            self.manifest = manifest;
        }
        self
    }

    fn items(&self) -> &[Node] {
        (self.find)(&self.manifest).map_or(&[], Node::items)
    }

    fn with_items(&self, items: Vec<Value>) -> Result<OutputFile> {
        let change = (self.find)(&self.manifest).map(|list| (list, list.to_value(), items.into()));
        Ok(OutputFile::edit(&self.path, &self.manifest.source, self.manifest.edited(change.as_slice())?))
    }
}
