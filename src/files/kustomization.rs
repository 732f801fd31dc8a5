//! Gathers the files that a kustomization reads, so that kustomize can run on a copy of them. Nothing here knows what
//! kustomize does with them.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::reader::Reader;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::repository::{self, real_path};
use crate::text::source::{Source, display_path};
use crate::text::yaml::{self, Keys, Node};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// The keys whose items are manifests, or the folders of other kustomizations.
const LISTS: [&str; 3] = ["resources", "bases", "components"];
/// Those, and the keys that change no object by themselves.
const IDLE_KEYS: [&str; 7] = ["resources", "bases", "apiVersion", "kind", "metadata", "configurations", "sortOptions"];
/// The keys whose items are files that name more files.
const CONFIGURATIONS: [&str; 3] = ["generators", "transformers", "validators"];
/// The keys, at any depth, whose values kustomize loads.
const PATH_KEYS: [&str; 6] = ["path", "paths", "files", "envs", "env", "targetFilePath"];

/// Every path is absolute and has no `..`. It is the one that kustomize will ask for, which may lead through links.
#[derive(Default)]
pub struct Gathered {
    pub top: PathBuf,
    /// The kustomizations, patches and other files, with their bytes.
    pub others: BTreeMap<PathBuf, Vec<u8>>,
    /// Each listed manifest with its text, or else with the error of reading it.
    pub manifests: BTreeMap<PathBuf, Result<Arc<Source>>>,
    /// Whether it does more than to list files.
    pub changes_objects: bool,
}

pub fn file_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

/// `path` is a kustomization, or its folder.
pub fn gather(path: &Path, reader: &Reader) -> Result<Gathered> {
    let folder = if path.is_file() { path.parent().unwrap_or(path) } else { path };
    let mut gathered = Gathered { top: real_path(folder), ..Gathered::default() };
    gathered.add_folder(&real_path(folder), reader)?;
    Ok(gathered)
}

impl Gathered {
    fn add_folder(&mut self, folder: &Path, reader: &Reader) -> Result<()> {
        repository::check_reading(folder)?;
        let file = file_in(folder).ok_or_else(|| {
            Diagnostic::error(format!("there is no kustomization at {}", display_path(folder))).help("name its folder")
        })?;
        // kustomize itself reports a circle, unless it is one of links, which would never end here.
        if self.others.contains_key(&file) || folder.iter().count() > crate::text::limits::YAML_DEPTH.max {
            return Ok(());
        }
        let source = reader.read_unprotected(&file)?;
        self.others.insert(file, source.text.clone().into());
        let documents = yaml::read(&source, Keys::Kubernetes, &mut Diagnostics::default())?;
        for entry in documents.iter().flat_map(Node::entries) {
            // kustomize reads keys as Go's JSON decoder does, whatever their case.
            let is_among = |keys: &[&str]| keys.iter().any(|key| key.eq_ignore_ascii_case(&entry.key));
            let is_empty = entry.value.to_value().as_array().map_or(entry.value.is_null(), Vec::is_empty);
            self.changes_objects |= !is_empty && !is_among(&IDLE_KEYS);
            for item in entry.value.items() {
                let name = item.as_str().unwrap_or_default();
                let (path, place) = (joined(folder, name), source.span(item.range()));
                // An item may also be a whole patch or configuration, written as a string.
                if !name.contains('\n') && !name.starts_with('{') {
                    refuse_unless_local(name, &path, true).map_err(|error| error.at(place.clone()))?;
                }
                if is_among(&LISTS) && path.is_dir() {
                    self.add_folder(&path, reader).map_err(|error| error.or_at(place))?;
                } else if is_among(&LISTS) {
                    self.manifests.insert(path.clone(), reader.read_unprotected(&path).map_err(|it| it.or_at(place)));
                }
            }
            if !is_among(&LISTS) {
                self.add_named_files(&entry.value, &source, folder, is_among(&CONFIGURATIONS), reader)?;
            }
        }
        Ok(())
    }

    /// Any string may name a file, so each that does is taken. `are_configurations` if those name more in turn.
    fn add_named_files(
        &mut self,
        node: &Node,
        source: &Arc<Source>,
        folder: &Path,
        are_configurations: bool,
        reader: &Reader,
    ) -> Result<()> {
        for entry in node.entries() {
            if PATH_KEYS.iter().any(|key| key.eq_ignore_ascii_case(&entry.key)) {
                for text in entry.value.items().iter().chain([&entry.value]).filter_map(Node::as_str) {
                    // A generator's file may be written as KEY=PATH, and a URL may have a `=` too.
                    let name = text.split_once('=').filter(|(key, _)| !key.contains('/')).map_or(text, |(_, it)| it);
                    let refusal = refuse_unless_local(name, &joined(folder, name), false);
                    refusal.map_err(|error| error.at(source.span(entry.key_range())))?;
                }
            }
            self.add_named_files(&entry.value, source, folder, false, reader)?;
        }
        for item in node.items() {
            self.add_named_files(item, source, folder, are_configurations, reader)?;
        }

        // A generator's file may be written as KEY=PATH.
        let Some(text) = node.as_str() else { return Ok(()) };
        let path = joined(folder, text.rsplit_once('=').map_or(text, |(_, path)| path));
        let mut configuration = are_configurations.then(|| Source::new(&source.name, text));
        if are_configurations && path.is_dir() {
            let mut inner = Gathered::default();
            inner.add_folder(&path, reader)?;
            self.others.extend(inner.others);
            for (path, read) in inner.manifests {
                self.add_named_files(&Node::from_value(&path.to_string_lossy().into()), source, folder, true, reader)
                    .and(read)?;
            }
        } else if path.is_file() && (path.starts_with(folder) || are_configurations) && !self.others.contains_key(&path)
        {
            repository::check_reading(&path)?;
            reader.protect(&path);
            let bytes = std::fs::read(&path).map_err(|error| Diagnostic::io("read", &path, &error))?;
            configuration = configuration.and(Source::decode(display_path(&path), bytes.clone()).ok());
            self.others.insert(path, bytes);
        }
        let Some(configuration) = configuration else { return Ok(()) };
        for document in yaml::read(&configuration, Keys::Kubernetes, &mut Diagnostics::default()).unwrap_or_default() {
            self.add_named_files(&document, &configuration, folder, false, reader)?;
        }
        Ok(())
    }
}

/// kustomize fetches a URL wherever it takes a path. Where it takes a folder, it also clones what is not on disk.
fn refuse_unless_local(name: &str, path: &Path, may_be_a_folder: bool) -> Result<()> {
    let is_url = name.to_lowercase().starts_with("http://") || name.to_lowercase().starts_with("https://");
    let is_repository = name.contains(':') || name.contains('@') || name.to_lowercase().starts_with("github.com");
    if is_url || (may_be_a_folder && (Path::new(name).is_absolute() || (is_repository && !path.exists()))) {
        let error = Diagnostic::error(format!("this kustomization names {name}, which is not in the repository"));
        return Err(error.help("name a kustomization that has only the CRDs, or keep a copy of that in the repository"));
    }
    Ok(())
}

/// As kustomize joins paths: a `..` takes back the name before it, even that of a link.
fn joined(folder: &Path, name: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for part in folder.join(name).components() {
        match part {
            Component::ParentDir => drop(path.pop()),
            _ => path.push(part),
        }
    }
    path
}
