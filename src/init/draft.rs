//! The project file while it is being worked out.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value};

use super::coverage::Row;
use crate::crd::Crd;
use crate::frontends::project::DEFAULT_OVERRIDES;

/// The keys of one part of the project file.
pub type Keys = Map<String, Value>;

#[derive(Default)]
pub struct Draft {
    pub targets: Vec<Target>,
    pub generators: Vec<Value>,
    /// The CRDs that have a conversion webhook in some copy.
    pub conversion_webhooks: Vec<String>,
    pub allow: Vec<Value>,
    /// The new files that it names, such as overrides, by their paths.
    pub files: BTreeMap<String, String>,
    pub rows: Vec<Row>,
    /// If building it would run a program: the checked-in CRDs, which stand for what that prints.
    pub unbuilt: Option<Vec<Crd>>,
}

#[derive(Clone)]
pub struct Target {
    /// All but `outputs`.
    pub keys: Keys,
    pub outputs: Vec<Keys>,
}

/// The entries of a `json!` object.
pub fn keys(object: Value) -> Keys {
    match object {
        Value::Object(keys) => keys,
        _ => Keys::new(),
    }
}

impl Draft {
    /// For a trial of one target, which may name the files of this draft.
    pub fn with_only(&self, keys: &Keys, outputs: Vec<Keys>) -> Draft {
        Draft { targets: vec![Target { keys: keys.clone(), outputs }], files: self.files.clone(), ..Draft::default() }
    }

    /// For a trial of one generator.
    pub fn with_only_generator(&self, generator: Value) -> Draft {
        Draft { generators: vec![generator], files: self.files.clone(), ..Draft::default() }
    }

    /// Outputs with the same keys share one target.
    pub fn add_output(&mut self, keys: &Keys, output: Keys) {
        match self.targets.iter_mut().find(|target| target.keys == *keys) {
            Some(target) => target.outputs.push(output),
            None => self.targets.push(Target { keys: keys.clone(), outputs: vec![output] }),
        }
    }

    /// Adds a file under this path, unless the draft has its text already. Returns the path that it has.
    pub fn add_file(&mut self, path: String, text: String) -> String {
        if let Some((known, _)) = self.files.iter().find(|(_, known)| **known == text) {
            return known.clone();
        }
        let mut free = path.clone();
        let (stem, extension) = path.rsplit_once('.').unwrap_or((&path, ""));
        for number in 2.. {
            if !self.files.contains_key(&free) {
                break;
            }
            free = format!("{stem}-{number}.{extension}");
        }
        self.files.insert(free.clone(), text);
        free
    }

    /// Inferred overrides get the usual name if all targets have them, since a file of that name applies to all.
    pub fn name_the_overrides(&mut self) {
        let named: Vec<Option<&Value>> = self.targets.iter().map(|target| target.keys.get("overrides")).collect();
        let Some(Some(Value::String(path))) = named.first().filter(|first| named.iter().all(|other| other == *first))
        else {
            return;
        };
        let path = path.clone();
        let is_of_an_output = |output: &Keys| output.get("overrides").is_some_and(|other| *other == *path);
        if Path::new(DEFAULT_OVERRIDES).exists() || self.targets.iter().flat_map(|it| &it.outputs).any(is_of_an_output)
        {
            return;
        }
        if let Some(text) = self.files.remove(&path) {
            self.files.insert(DEFAULT_OVERRIDES.to_owned(), text);
            for target in &mut self.targets {
                target.keys.insert("overrides".to_owned(), DEFAULT_OVERRIDES.into());
            }
        }
    }
}
