//! The `schemapatch` generator: new schemas inside manifests that are written by hand.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::kinds::{Api, Kind};
use crate::crd::Crd;
use crate::files::input::InputFile;
use crate::files::manifest::Manifest;
use crate::files::reader::Reader;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};

/// The manifests directly in `folder` that hold a CRD. Other files may be anything, even broken.
pub fn manifests(folder: &Path, reader: &Reader, diagnostics: &mut Diagnostics) -> Result<Vec<(InputFile, Manifest)>> {
    let files = reader.manifests_in(folder).map_err(|error| error.or_help("check `manifests`"))?;
    let mut problems = Diagnostics::default();
    let mut loaded = reader.load(files, &mut problems);
    diagnostics.report_all(problems.into_iter().filter(may_concern_a_crd));
    loaded.retain(|(_, manifest)| !manifest.crds.is_empty());
    Ok(loaded)
}

fn may_concern_a_crd(problem: &Diagnostic) -> bool {
    let Some(span) = &problem.span else { return true };
    // A text that could not be decoded ends at the first bad byte, and anything may follow it.
    span.source.text.contains(crate::crd::KIND) || span.source.text.ends_with('\u{FFFD}')
}

impl Api<'_, '_> {
    /// The CRDs of each manifest, with the schemas that the program defines. As `Generator.Generate` in
    /// controller-tools' pkg/schemapatcher.
    pub fn patch(&mut self, manifests: &[(InputFile, Manifest)]) -> Vec<Vec<Crd>> {
        let kinds = self.kinds();
        let by_name: FxHashMap<(&str, &str), &Kind> =
            kinds.iter().map(|kind| ((kind.group.as_str(), kind.declaration.name()), kind)).collect();
        let mut patched = Vec::new();
        for (_, manifest) in manifests {
            let mut crds: Vec<Crd> = manifest.crds.iter().map(Crd::to_edit).collect();
            for crd in &mut crds {
                match by_name.get(&(crd.group(), crd.kind())).copied() {
                    Some(kind) => self.patch_versions(crd, kind),
                    None => self.diagnostics.report(left_alone(crd, crd.name())),
                }
            }
            patched.push(crds);
        }
        patched
    }

    fn patch_versions(&mut self, crd: &mut Crd, kind: &Kind) {
        let defined = self.versions(kind);
        let names: Vec<String> = crd.versions().map(|version| version.name.to_owned()).collect();
        for (index, name) in names.iter().enumerate() {
            match defined.iter().find(|(defined_name, _)| defined_name == name) {
                Some((_, declaration)) => self.fill(crd, index, declaration),
                None => self.diagnostics.report(left_alone(crd, &format!("version {name} of {}", crd.name()))),
            }
        }
    }
}

/// The note for a CRD, or a version of it, that the Go source does not have.
fn left_alone(crd: &Crd, what: &str) -> Diagnostic {
    let file = crd.span("").map(|span| span.source.name.clone()).unwrap_or_default();
    Diagnostic::note(format!("{what} is left as it is: the given paths do not define it")).in_file(&file)
}
