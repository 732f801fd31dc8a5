//! Keeps a job from reading its own outputs back as source, where they lie inside a source's folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::job::SourceKind;
use super::source::Sources;
use crate::crd::Crd;
use crate::files::documents::ObjectId;
use crate::files::input::InputFile;
use crate::files::manifest::Manifest;
use crate::outputs::MARK;
use crate::text::diagnostic::Diagnostics;
use crate::text::repository::real_path;
use crate::text::source::Source;
use crate::text::yaml::Node;

pub fn is_marked(source: &Source) -> bool {
    source.text.lines().take(2).any(|line| line.contains(MARK))
}

impl Sources<'_, '_> {
    /// `files`, which the source's `patterns` name, less the settings and the outputs. A file that is not known to be
    /// an output stays a source, and the plan then refuses to write over it.
    pub fn without_outputs(&self, patterns: &[String], mut files: Vec<InputFile>) -> Vec<InputFile> {
        let job = self.job;
        let named: Vec<PathBuf> = patterns.iter().map(|pattern| real_path(&job.root.join(pattern))).collect();
        let holds_templates = matches!(job.targets[self.target].source.value, SourceKind::Templates(_));
        files.retain(|file| {
            let path = real_path(&file.path);
            let is_output = |(writer, place): (usize, &Path)| {
                if writer < self.target {
                    // A chain: this target reads what an earlier one writes, but not what that one wrote before.
                    return self.reader.fresh(&file.path).is_none() && self.is_stale(file);
                }
                // A folder that the source only passes on its way down is the output's alone.
                if place != path && !named.iter().any(|named| named.starts_with(place)) {
                    return true;
                }
                if named.contains(&path) {
                    return false;
                }
                // Beside a source, the mark tells the two apart, unless finished CRDs are being edited in place.
                self.reader.read_unprotected(&file.path).is_ok_and(|source| {
                    let is_in_place = writer == self.target && place != path && source.text.starts_with('#');
                    is_marked(&source) && (holds_templates || !is_in_place)
                })
            };
            !job.is_a_setting(&path) && !job.outputs_around(&path).any(is_output)
        });
        files
    }

    fn is_stale(&self, file: &InputFile) -> bool {
        let parsed = Source::read(&file.path).and_then(|source| Manifest::parse(source, &mut Diagnostics::default()));
        parsed.is_ok_and(|manifest| manifest.crds.iter().any(|crd| self.is_claimed(crd, file, &manifest)))
    }

    /// An earlier target's copy still holds the CRDs that are stale in it. `None` if it holds nothing else.
    pub fn without_stale_crds(&self, file: InputFile, manifest: Manifest) -> Option<(InputFile, Manifest)> {
        let Some(built) = self.reader.fresh(&file.path).and_then(|fresh| fresh.built.as_ref()) else {
            return Some((file, manifest));
        };
        let is_stale = |(crd, node): &(&Crd, &Node)| {
            !built.contains(&ObjectId::of(node)) && self.is_claimed(crd, &file, &manifest)
        };
        let stale: Vec<&Node> = manifest.crds_as_written().filter(is_stale).map(|(_, node)| node).collect();
        let rest = manifest.without(&stale).map(|text| Source::new(&manifest.source.name, text));
        let rest = rest.and_then(|source| Manifest::parse(source, &mut Diagnostics::default())).unwrap_or(manifest);
        (!rest.crds.is_empty()).then_some((file, rest))
    }

    /// Whether an earlier target's output takes this CRD for its own.
    fn is_claimed(&self, crd: &Crd, file: &InputFile, manifest: &Manifest) -> bool {
        let path = real_path(&file.path);
        let mut around = self.earlier.iter().filter(|territory| path.starts_with(real_path(&territory.path)));
        around.any(|territory| territory.owns(crd, &file.path, manifest, &BTreeSet::new()))
    }
}
