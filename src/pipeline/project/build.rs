//! Builds every target of a project. `generate`, `check` and `accept` all start from the result.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::format::Target;
use super::source::{self, Unit};
use super::{DEFAULT_OVERRIDES, Project, amend, output};
use crate::crd::Crd;
use crate::files::input;
use crate::files::plan::OutputFile;
use crate::overrides::{Engine, Overrides};
use crate::server;
use crate::server::size::Helm;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level};
use crate::text::source::display_path;

#[derive(Default)]
pub struct Build {
    /// Each CRD once; where targets share a name, the first target's.
    pub crds: Vec<Crd>,
    pub files: Vec<OutputFile>,
    /// The output folders, each with whether it holds JSON Schemas, which stand one level down.
    pub(super) folders: Vec<(PathBuf, bool)>,
    /// The manifests that were read, which are never stale.
    pub(super) inputs: Vec<PathBuf>,
}

impl Project {
    pub fn build(&self, diagnostics: &mut Diagnostics) -> Build {
        let targets = &self.file.targets;
        let mut paths: Vec<Option<PathBuf>> = Vec::new();
        let mut overrides = Vec::new();
        for target in targets.iter() {
            let path = self.overrides_of(target);
            if !paths.contains(&path) {
                let first = diagnostics.len();
                overrides.push(path.as_deref().map(|path| Overrides::read(path, diagnostics)).unwrap_or_default());
                self.blame(&mut diagnostics[first..], target.overrides.as_ref().or(self.file.overrides.as_ref()));
                paths.push(path);
            }
        }
        let programs: Vec<_> = targets.iter().map(|target| source::program(self, target, diagnostics)).collect();
        let mut engines: Vec<Engine> = overrides.iter().map(Engine::new).collect();
        let mut build = Build::default();
        let mut names = FxHashSet::default();
        for (target, program) in targets.iter().zip(&programs) {
            let engine = &mut engines[paths.iter().position(|path| *path == self.overrides_of(target)).unwrap_or(0)];
            let (first, first_file, mut read) = (diagnostics.len(), build.files.len(), Vec::new());
            let built = source::units(self, target, program.as_ref(), engine, &mut read, diagnostics);
            let mut units = built.map_err(|error| diagnostics.report(error)).unwrap_or_default();
            self.blame(&mut diagnostics[first..], Some(&target.source));
            if diagnostics.has_errors() {
                continue;
            }
            amend::apply(self, target, &mut units, diagnostics);
            diagnostics.report_all(self.faults(&units));
            for keys in target.outputs.iter() {
                diagnostics.report_err(output::add(self, keys, &units, &mut build));
                diagnostics.report_all(output::metadata_faults(keys, &units, &self.source));
            }
            diagnostics.report_all(
                replaced_source(&build.files[first_file..], &read)
                    .map(|error| error.at(target.source.span(&self.source))),
            );
            if target.source.templates.is_some() || target.outputs.iter().any(|keys| keys.bundle.is_some()) {
                diagnostics.report_all(defined_twice(&units));
            }
            build.inputs.append(&mut read);
            build
                .crds
                .extend(units.into_iter().flat_map(|unit| unit.crds).filter(|crd| names.insert(crd.name().to_owned())));
        }
        if !diagnostics.has_errors() {
            diagnostics.report_all(engines.into_iter().flat_map(Engine::finish));
            diagnostics.report_all(self.helm_budget(&build.crds));
        }
        build
    }

    fn overrides_of(&self, target: &Target) -> Option<PathBuf> {
        let named = target.overrides.as_ref().or(self.file.overrides.as_ref()).map(|path| self.root.join(&path.value));
        named.or_else(|| Some(self.root.join(DEFAULT_OVERRIDES)).filter(|path| path.exists()))
    }

    /// An error with no place of its own, such as a missing file, gets the line that led to it.
    fn blame<T>(&self, diagnostics: &mut [Diagnostic], line: Option<&crate::text::yaml::Spanned<T>>) {
        for diagnostic in
            diagnostics.iter_mut().filter(|diagnostic| diagnostic.level == Level::Error && diagnostic.span.is_none())
        {
            diagnostic.span = line.map(|line| line.span(&self.source));
        }
    }

    fn faults(&self, units: &[Unit]) -> Vec<Diagnostic> {
        let pairs: Vec<(Option<&Crd>, &Crd)> = units.iter().flat_map(Unit::pairs).collect();
        server::before_writing(&pairs, &self.file.size)
    }

    fn helm_budget(&self, crds: &[Crd]) -> Option<Diagnostic> {
        self.file.size.helm?;
        let texts: Vec<String> =
            crds.iter().map(|crd| output::yaml_documents(std::slice::from_ref(crd), self.release)).collect();
        Helm::estimate(&texts.iter().map(String::as_str).collect::<Vec<_>>()).diagnostic(&self.file.size)
    }

    /// What the API server would make of the project's sample resources.
    pub fn sample_faults(&self, crds: &[Crd]) -> Diagnostics {
        let mut diagnostics = Diagnostics::default();
        for pattern in self.file.samples.iter() {
            let first = diagnostics.len();
            let files = input::expand(&self.root, &[&pattern.value], &mut diagnostics);
            self.blame(&mut diagnostics[first..], Some(pattern));
            let manifests = input::load(files, &mut diagnostics);
            let resources = server::resources(crds, manifests.iter().map(|(_, manifest)| manifest));
            if resources.checked == 0 && diagnostics.len() == first {
                let warning = Diagnostic::warning("no resource here is of a kind that the project defines");
                diagnostics.report(warning.at(pattern.span(&self.source)).help("check their apiVersion and kind"));
            }
            diagnostics.report_all(resources.faults.into_iter().map(|fault| fault.diagnostic));
        }
        diagnostics
    }
}

/// A file that was read may be written only as an edit of itself.
fn replaced_source(files: &[OutputFile], read: &[PathBuf]) -> Option<Diagnostic> {
    let read: FxHashSet<PathBuf> = read.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let mut fresh = files.iter().filter(|file| file.edit_of.is_none() && !read.is_empty()).map(OutputFile::path);
    let path = fresh.find(|path| path.canonicalize().is_ok_and(|real| read.contains(&real)))?;
    Some(
        Diagnostic::error(format!("an output would replace {}, which this source reads", display_path(&path)))
            .help("write the output elsewhere"),
    )
}

fn defined_twice(units: &[Unit]) -> Option<Diagnostic> {
    let mut seen = FxHashMap::default();
    let (second, first) =
        units.iter().flat_map(|unit| &unit.crds).find_map(|crd| Some((crd, seen.insert(crd.name(), crd)?)))?;
    let error = Diagnostic::error(format!("{} is defined twice in one target", second.name())).at(second.span(""));
    Some(error.related(first.span(""), "also defined here").help("rename or remove one"))
}
