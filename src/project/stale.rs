//! Files in the output folders that the project no longer produces.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::Build;
use super::output::MARK;
use crate::crd::Crd;
use crate::diagnostic::Diagnostic;
use crate::input::has_manifest_extension;
use crate::manifest::Manifest;
use crate::source::Source;

impl Build {
    /// The files that we can show we generated: they carry our mark, or they hold one CRD, under the
    /// name that we would give it, that is among the `accepted` and no longer built. A file that
    /// merely looks generated gets a warning.
    pub fn stale(&self, accepted: &[Crd], warnings: &mut Vec<Diagnostic>) -> Vec<PathBuf> {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let planned: FxHashSet<PathBuf> = self.files.iter().map(|file| file.path()).collect();
        let mut unknown: Vec<PathBuf> =
            self.folders.iter().flat_map(|(folder, depth)| files_in(folder, *depth)).collect();
        unknown.retain(|path| !planned.contains(path));
        if unknown.is_empty() {
            return unknown;
        }
        let mut claimed: FxHashSet<PathBuf> = planned.iter().chain(&self.inputs).map(|path| real(path)).collect();
        unknown.sort();
        unknown.retain(|path| claimed.insert(real(path)) && self.is_ours(path, accepted, warnings));
        unknown
    }

    fn is_ours(&self, path: &Path, accepted: &[Crd], warnings: &mut Vec<Diagnostic>) -> bool {
        let Ok(source) = Source::read(path) else { return false };
        if source.text.lines().take(2).any(|line| line.contains(MARK)) {
            return true;
        }
        let Ok(manifest) = Manifest::parse(source, &mut Vec::new()) else { return false };
        let ([crd], 0) = (&manifest.crds[..], manifest.resources().count()) else { return false };
        let named = |crds: &[Crd]| crds.iter().any(|known| known.name() == crd.name());
        if Path::new(&crd.file_name()).file_stem() != path.file_stem() || named(&self.crds) {
            return false;
        }
        if !named(accepted) && self.crds.iter().any(|built| built.group() == crd.group()) {
            let warning =
                Diagnostic::warning(format!("{} looks stale: no target builds {}", manifest.source.name, crd.name()));
            warnings.push(warning.help("nothing shows that crdforge wrote it, so delete it yourself, or move it"));
        }
        named(accepted)
    }
}

/// Links are not ours, whatever they lead to.
fn files_in(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let within = |entry: std::fs::DirEntry| match entry.file_type() {
        Ok(kind) if kind.is_dir() && depth > 0 => files_in(&entry.path(), depth - 1),
        Ok(kind) if kind.is_file() && has_manifest_extension(&entry.path()) => vec![entry.path()],
        _ => Vec::new(),
    };
    entries.flat_map(within).collect()
}
