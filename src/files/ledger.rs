//! The record of the files that a project wrote, which is how crdforge shows that it may delete one.
//!
//! It has the form that `sha256sum` writes. The digest is of the decoded text, so it survives a checkout that
//! changes line ends. Losing a line is harmless: that file is then never deleted.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::plan::{OutputFile, real_path};
use crate::text::diagnostic::Result;
use crate::text::source::Source;

const FOLDER: &str = ".crdforge";
const HEADER: &str = "# The files that crdforge wrote. It deletes no other, and none that has been edited.\n";
const PART: &str = " # ";
const DIGEST_LENGTH: usize = 64;

#[derive(Clone, Default)]
pub struct Ledger {
    /// The real path of the project's folder, where the entries' paths start.
    root: PathBuf,
    name: PathBuf,
    /// A file has several digests after a merge that kept both sides.
    entries: BTreeMap<String, BTreeSet<String>>,
    is_on_disk: bool,
}

impl Ledger {
    /// The ledger of a project file. Each project in a folder has its own.
    pub fn of(project_file: &Path) -> Result<Ledger> {
        let root = real_path(project_file.parent().unwrap_or(Path::new("")));
        let name = Path::new(project_file.file_name().unwrap_or_default()).with_extension("sum");
        let path = root.join(FOLDER).join(&name);
        let mut ledger = Ledger { root, name, entries: BTreeMap::new(), is_on_disk: path.exists() };
        if !ledger.is_on_disk {
            return Ok(ledger);
        }
        // Comments and git's conflict markers are passed over, so that `generate` can mend a failed merge.
        for line in Source::read(&path)?.text.lines() {
            if let Some((digest, file)) = line.split_once("  ").filter(|(digest, _)| digest.len() == DIGEST_LENGTH) {
                ledger.entries.entry(file.to_owned()).or_default().insert(digest.to_owned());
            }
        }
        Ok(ledger)
    }

    /// False for a project that no crdforge with a ledger has written yet.
    pub fn is_on_disk(&self) -> bool {
        self.is_on_disk
    }

    /// Whether the project wrote this file once, whatever it holds now.
    pub fn lists(&self, path: &Path) -> bool {
        !self.entries.is_empty() && self.entries.contains_key(&self.key(path))
    }

    /// The real paths of the whole files that the project wrote and that are still there.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let keys = self.entries.keys().filter(|key| !key.contains(PART));
        keys.map(|key| real_path(&self.root.join(key))).filter(|path| path.is_file())
    }

    /// Whether the project has kept some CRD current in this file.
    pub fn lists_a_part_of(&self, path: &Path) -> bool {
        let prefix = format!("{}{PART}", self.key(path));
        self.entries.keys().any(|key| key.starts_with(&prefix))
    }

    /// Whether the project wrote just this text to this file.
    pub fn proves(&self, path: &Path, text: &str) -> bool {
        self.entries.get(&self.key(path)).is_some_and(|digests| digests.contains(&digest(text)))
    }

    /// Whether the project wrote just this text, under any name.
    pub fn knows_text(&self, text: &str) -> bool {
        let digest = digest(text);
        self.entries.values().any(|digests| digests.contains(&digest))
    }

    pub fn record(&mut self, path: &Path, digest: String) {
        self.entries.insert(self.key(path), BTreeSet::from([digest]));
    }

    /// Drops the entries for the CRDs inside a file.
    pub fn forget_parts_of(&mut self, path: &Path) {
        let prefix = format!("{}{PART}", self.key(path));
        self.entries.retain(|key, _| !key.starts_with(&prefix));
    }

    /// Returns whether it was listed.
    pub fn forget(&mut self, path: &Path) -> bool {
        !self.entries.is_empty() && self.entries.remove(&self.key(path)).is_some()
    }

    /// Drops the entries whose files are gone.
    pub fn forget_missing(&mut self) {
        self.entries
            .retain(|key, _| self.root.join(key.rsplit_once(PART).map_or(key.as_str(), |(file, _)| file)).exists());
    }

    pub fn to_file(&self) -> OutputFile {
        let mut text = HEADER.to_owned();
        for (key, digests) in self.entries.iter().filter(|(key, _)| !key.contains(['\n', '\r'])) {
            for digest in digests {
                let _ = writeln!(text, "{digest}  {key}");
            }
        }
        OutputFile::new(self.root.join(FOLDER), &self.name, text)
    }

    /// The way from the root to a file, with `/` on every system.
    fn key(&self, path: &Path) -> String {
        let path = real_path(path);
        let shared = self.root.iter().zip(&path).take_while(|(ours, theirs)| ours == theirs).count();
        let up = self.root.iter().skip(shared).map(|_| "..".into());
        let down = path.iter().skip(shared).map(|part| part.to_string_lossy());
        up.chain(down).collect::<Vec<_>>().join("/")
    }
}

/// What the ledger calls one CRD inside a file of the user's.
pub fn part(file: &Path, crd: &str) -> PathBuf {
    let mut name = real_path(file).into_os_string();
    name.push(format!("{PART}{crd}"));
    name.into()
}

pub fn digest(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}
