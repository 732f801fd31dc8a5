//! The project's sample resources.

use super::Project;
use crate::crd::Crd;
use crate::files::input;
use crate::files::manifest::Manifest;
use crate::files::plan::real_path;
use crate::files::unchecked;
use crate::pipeline::build::{Build, Read, blame};
use crate::server;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::yaml::Node;

impl Project {
    /// What the API server would make of them.
    pub fn check_samples(&self, crds: &[Crd], diagnostics: &mut Diagnostics) {
        for pattern in self.file.samples.iter() {
            let place = pattern.span(&self.source);
            let first = diagnostics.len();
            let files = input::expand(&self.root, &[&pattern.value], diagnostics);
            blame(&mut diagnostics[first..], Some(&place));
            let manifests = input::load(files, diagnostics);
            let samples = manifests.iter().map(|(_, manifest)| manifest);
            let resources = server::check_resources(crds, samples.clone(), None, self.kubernetes);
            diagnostics.report_all(unchecked::among(crds, samples));
            if resources.checked == 0 && diagnostics.len() == first {
                let warning =
                    Diagnostic::of(code::NO_SAMPLES, "no resource here is of a kind that the project defines");
                diagnostics.report(warning.at(place).help("check their apiVersion and kind"));
            }
            diagnostics.report_all(resources.faults.into_iter().map(|fault| fault.diagnostic));
        }
    }

    /// The files among the samples that `build` would replace. A folder of samples may also hold the outputs, so only a
    /// file with a custom resource in it counts.
    pub fn sample_reads(&self, build: &Build) -> Vec<Read> {
        if self.file.samples.is_empty() {
            return Vec::new();
        }
        let outputs: Vec<_> =
            build.files.iter().filter(|file| file.edit_of.is_none()).map(|file| real_path(&file.path())).collect();
        let mut reads = Vec::new();
        for pattern in self.file.samples.iter() {
            // `check_samples` reports what is wrong with the samples.
            let ignored = &mut Diagnostics::default();
            let mut files = input::expand(&self.root, &[&pattern.value], ignored);
            files.retain(|file| outputs.contains(&real_path(&file.path)));
            for (file, manifest) in input::load(files, ignored) {
                if has_custom_resource(&manifest) {
                    let place = Some(pattern.span(&self.source));
                    reads.push(Read { path: file.path, role: "a sample", target: None, place });
                }
            }
        }
        reads
    }
}

/// The roles and webhook configurations that generators write are of Kubernetes' own groups.
fn has_custom_resource(manifest: &Manifest) -> bool {
    let generated = ["rbac.authorization.k8s.io/", "admissionregistration.k8s.io/"];
    let mut versions = manifest.resources().filter_map(|resource| resource.get("apiVersion").and_then(Node::as_str));
    versions.any(|version| !generated.iter().any(|group| version.starts_with(group)))
}
