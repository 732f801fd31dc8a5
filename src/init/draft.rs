//! The project file while it is being worked out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::{Map, Value, json};

use super::coverage::Row;
use crate::crd::Crd;
use crate::frontends::project::DEFAULT_OVERRIDES;
use crate::outputs::kept::{DifferenceKey, Differences};

/// The keys of one part of the project file.
pub type Keys = Map<String, Value>;

#[derive(Default)]
pub struct Draft {
    pub parts: Vec<Part>,
    /// The CRDs that have a conversion webhook in some copy.
    pub conversion_webhooks: BTreeSet<String>,
    /// The names of the CRDs that Go types give, or should.
    pub generated: BTreeSet<String>,
    /// The paths of the Go files that its generators write.
    pub go_files: BTreeSet<String>,
    pub allow: Vec<Value>,
    /// The new files that it names, such as overrides, by their paths.
    pub files: BTreeMap<String, String>,
    /// Of the kept differences, those that make the server prune or refuse what the source allows.
    pub harmful: BTreeSet<DifferenceKey>,
    /// For what is not adopted.
    pub rows: Vec<Row>,
    /// If building it would run a program: the checked-in CRDs, which stand for what that prints.
    pub unbuilt: Option<Vec<Crd>>,
}

/// What is adopted, or left out, as one.
#[derive(Clone)]
pub struct Part {
    pub row: Row,
    /// The keys of a target with one of its outputs, or those of a generator with one of its copies.
    pub entries: Vec<(Keys, Option<Value>)>,
    pub kept: Differences,
    /// Its files do not exist yet.
    pub is_new: bool,
}

/// The entries of a `json!` object, but for its nulls.
pub fn keys(object: Value) -> Keys {
    let mut keys = json!({});
    json_patch::merge(&mut keys, &object);
    keys.as_object_mut().map(std::mem::take).unwrap_or_default()
}

impl Part {
    pub fn empty(row: Row) -> Part {
        Part { row, entries: Vec::new(), kept: Differences::new(), is_new: false }
    }

    pub fn new(row: Row, owner: Keys, item: Option<Value>) -> Part {
        Part { entries: vec![(owner, item)], ..Part::empty(row) }
    }
}

impl Draft {
    /// For a trial, which may name the files of this draft.
    pub fn with_only(&self, part: Part) -> Draft {
        let (files, conversion_webhooks) = (self.files.clone(), self.conversion_webhooks.clone());
        Draft { parts: vec![part], files, conversion_webhooks, ..Draft::default() }
    }

    pub fn all_rows(&self) -> impl Iterator<Item = &Row> {
        self.parts.iter().map(|part| &part.row).chain(&self.rows)
    }

    /// The keys of its targets, or else of its generators. Entries with the same keys are one.
    pub fn owners(&self, wants_targets: bool) -> Vec<(&Keys, Vec<&Value>)> {
        let mut owners: Vec<(&Keys, Vec<&Value>)> = Vec::new();
        for (keys, item) in self.parts.iter().flat_map(|part| &part.entries) {
            match owners.iter_mut().find(|(known, _)| *known == keys) {
                Some((_, items)) => items.extend(item),
                None => owners.push((keys, Vec::from_iter(item))),
            }
        }
        owners.retain(|(keys, _)| keys.contains_key("source") == wants_targets);
        owners
    }

    /// Adds a file under this path, unless the draft has its text already. Returns the path that it has.
    pub fn add_file(&mut self, path: String, text: String) -> String {
        if let Some((known, _)) = self.files.iter().find(|(_, known)| **known == text) {
            return known.clone();
        }
        let (stem, extension) = path.rsplit_once('.').unwrap_or((&path, ""));
        let mut names = [path.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}.{extension}")));
        let free = names.find(|name| !self.files.contains_key(name)).unwrap_or_default();
        self.files.insert(free.clone(), text);
        free
    }

    /// Inferred overrides get the usual name if all targets have them, since a file of that name applies to all.
    pub fn name_the_overrides(&mut self) {
        let entries = self.parts.iter_mut().flat_map(|part| &mut part.entries);
        let targets: Vec<_> = entries.filter(|(keys, _)| keys.contains_key("source")).collect();
        let Some(path) = targets.first().and_then(|(keys, _)| keys.get("overrides")).cloned() else { return };
        if targets.iter().all(|(keys, _)| keys.get("overrides") == Some(&path))
            && !Path::new(DEFAULT_OVERRIDES).exists()
            && let Some(text) = self.files.remove(path.as_str().unwrap_or_default())
        {
            self.files.insert(DEFAULT_OVERRIDES.to_owned(), text);
            for (keys, _) in targets {
                keys.insert("overrides".to_owned(), DEFAULT_OVERRIDES.into());
            }
        }
    }
}
