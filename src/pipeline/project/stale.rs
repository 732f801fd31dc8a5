//! Files in the output folders that the project no longer produces.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::Build;
use super::output::is_marked;
use crate::crd::Crd;
use crate::files::input::has_manifest_extension;
use crate::files::manifest::Manifest;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::source::Source;

impl Build {
    /// The files that we can show we generated: they carry our mark and one of our groups, or they hold one CRD, under the
    /// name that we would give it, that is among the `accepted` and no longer built. A file that
    /// merely looks generated gets a warning.
    pub fn stale(&self, accepted: &[Crd], warnings: &mut Diagnostics) -> Vec<PathBuf> {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let planned: FxHashSet<PathBuf> = self.files.iter().map(|file| file.path()).collect();
        let mut unknown: Vec<PathBuf> =
            self.folders.iter().flat_map(|(folder, of_schemas)| files_in(folder, *of_schemas)).collect();
        unknown.retain(|path| !planned.contains(path));
        if unknown.is_empty() {
            return unknown;
        }
        let mut claimed: FxHashSet<PathBuf> = planned.iter().chain(&self.inputs).map(|path| real(path)).collect();
        unknown.sort();
        unknown.retain(|path| claimed.insert(real(path)) && self.is_ours(path, accepted, warnings));
        unknown
    }

    fn is_ours(&self, path: &Path, accepted: &[Crd], warnings: &mut Diagnostics) -> bool {
        let Ok(source) = Source::read(path) else { return false };
        // Another project may write to the same folder, with the same mark.
        if is_marked(&source) {
            let names = |group: &str| {
                [format!("group: {group}\n"), format!("\"{group}/")].iter().any(|text| source.text.contains(text))
            };
            return self.crds.iter().chain(accepted).any(|crd| names(crd.group()));
        }
        let Ok(manifest) = Manifest::parse(source, &mut Diagnostics::default()) else { return false };
        let ([crd], 0) = (&manifest.crds[..], manifest.resources().count()) else { return false };
        let named = |crds: &[Crd]| crds.iter().any(|known| known.name() == crd.name());
        if Path::new(&crd.file_name()).file_stem() != path.file_stem() || named(&self.crds) {
            return false;
        }
        if !named(accepted) && self.crds.iter().any(|built| built.group() == crd.group()) {
            let warning =
                Diagnostic::warning(format!("{} looks stale: no target builds {}", manifest.source.name, crd.name()));
            warnings.report(warning.help("nothing shows that crdforge wrote it, so delete it yourself, or move it"));
        }
        named(accepted)
    }
}

/// Links are not ours, whatever they lead to.
fn files_in(folder: &Path, of_schemas: bool) -> Vec<PathBuf> {
    let entries = |folder: &Path, wanted: fn(&std::fs::FileType) -> bool| {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        entries.filter(move |entry| entry.file_type().is_ok_and(|kind| wanted(&kind))).map(|entry| entry.path())
    };
    let files = |folder: &Path| entries(folder, std::fs::FileType::is_file).collect::<Vec<_>>();
    if !of_schemas {
        return files(folder).into_iter().filter(|path| has_manifest_extension(path)).collect();
    }
    let below = entries(folder, std::fs::FileType::is_dir).flat_map(|group| files(&group));
    below.filter(|path| path.extension().is_some_and(|extension| extension == "json")).collect()
}
