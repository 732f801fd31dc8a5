//! The user's files that copies stand in.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;

use crate::files::input::has_manifest_extension;
use crate::files::manifest::Manifest;
use crate::files::reader::Reader;
use crate::files::staged::{Content, OutputFile};
use crate::outputs::kept::Kept;
use crate::text::data::ToData;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::Source;
use crate::text::yaml::{self, Style};

pub struct Host {
    pub path: PathBuf,
    /// `None` for a new file.
    pub original: Option<Arc<Source>>,
    pub manifest: Manifest,
}

/// One copy of a generator's file, and what it is to follow.
pub struct GeneratedCopy<'a> {
    /// A file, or a folder of them.
    pub path: &'a Path,
    /// The objects that the markers give.
    pub objects: &'a [Value],
    /// Those in the generator's own file on disk, which the markers gave before.
    pub earlier: &'a [Value],
    pub reader: &'a Reader<'a>,
    pub kept: &'a Kept,
}

impl Host {
    pub fn with_text(&self, text: String) -> OutputFile {
        match &self.original {
            Some(original) => OutputFile::edit(&self.path, original, text),
            None => OutputFile::at(&self.path, text, Content::Any),
        }
    }
}

impl GeneratedCopy<'_> {
    /// Its files as they must be. `kinds` are those that the generator writes.
    pub fn follow(&self, kinds: &[&str], diagnostics: &mut Diagnostics) -> Result<Vec<OutputFile>> {
        if kinds == crate::generators::rbac::KINDS {
            super::roles::follow(self, diagnostics)
        } else {
            super::webhooks::follow(self, diagnostics)
        }
    }

    /// The files that have one of `words` in their text.
    pub(super) fn hosts(&self, words: &[&str]) -> Result<Vec<Host>> {
        let mut paths = BTreeSet::from([self.path.to_owned()]);
        if self.path.is_dir() {
            crate::text::repository::check_reading(self.path)?;
            let below = walkdir::WalkDir::new(self.path).into_iter().flatten().map(walkdir::DirEntry::into_path);
            paths = below.filter(|path| has_manifest_extension(path) && path.is_file()).collect();
        }
        let load = |path: PathBuf| -> Result<Option<Host>> {
            let original = self.reader.read_unprotected(&path)?;
            if !words.iter().any(|word| original.text.contains(word)) {
                return Ok(None);
            }
            match Manifest::parse_to_edit(Arc::clone(&original)) {
                // A chart's other templates may be anything. What the copy lacks for that is reported.
                Err(_) if path != self.path => Ok(None),
                parsed => Ok(Some(Host { path, original: Some(original), manifest: parsed? })),
            }
        };
        let loaded: Vec<Result<Option<Host>>> = paths.into_par_iter().map(load).collect();
        loaded.into_iter().filter_map(Result::transpose).collect()
    }
}

/// Gives a finding the lines that the user is to add.
pub fn by_hand(finding: Diagnostic, wanted: impl IntoIterator<Item = Value>) -> Diagnostic {
    let lines: Vec<String> = wanted.into_iter().flat_map(|value| yaml_lines(&value)).collect();
    if lines.is_empty() {
        return finding.or_help("make the change by hand");
    }
    let lead = "add this by hand, outside every condition that does not wrap the whole document:".to_owned();
    finding.help_lines([lead].into_iter().chain(lines))
}

pub fn yaml_lines(value: &Value) -> Vec<String> {
    let mut text = String::new();
    yaml::to_yaml(&mut text, value.to_data(), Style::V2);
    text.lines().map(str::to_owned).collect()
}

/// The part of `new` that `old` does not have. A null stands for a key that must go.
pub fn change(old: &Value, new: &Value) -> Option<Value> {
    let (Value::Object(old), Value::Object(new)) = (old, new) else { return (old != new).then(|| new.clone()) };
    let mut changes = serde_json::Map::new();
    for key in new.keys().chain(old.keys()) {
        let [old, new] = [old, new].map(|side| side.get(key).unwrap_or(&Value::Null));
        changes.extend(change(old, new).map(|change| (key.clone(), change)));
    }
    (!changes.is_empty()).then_some(changes.into())
}
