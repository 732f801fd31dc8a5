//! The one build: for each target, read the source, apply the overrides, amend, render and judge.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::frontend::Frontend;
use super::job::{Job, Packages, Placed, SourceKind};
use super::ship::{Delivery, Shipped};
use super::source::Sources;
use super::summary::Summary;
use super::{gates, judge};
use crate::crd::Crd;
use crate::files::reader::Reader;
use crate::files::staged::{OutputFile, Staged};
use crate::generators::{Product, Unit};
use crate::outputs::stale::Territory;
use crate::overrides::{Engine, Overrides};
use crate::server::Fault;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level};
use crate::text::source::Span;
use crate::types::go::Program;

/// All that a job makes. Nothing has been written.
#[derive(Default)]
pub struct Build {
    /// One for each target.
    pub targets: Vec<BuiltTarget>,
    pub staged: Staged,
    /// The files for standard output.
    pub printed: Vec<OutputFile>,
    pub territories: Vec<Territory>,
    /// In a project: what the API server says of the CRDs that ship.
    pub verdicts: Vec<Diagnostic>,
    /// Every file that was read, but for Go source, which the loader knows.
    pub reads: Vec<Read>,
    /// The Go source of the targets. Those that name the same packages share one program.
    pub programs: Vec<(Packages, Program)>,
}

#[derive(Default)]
pub struct BuiltTarget {
    /// Its index among the job's targets.
    pub index: usize,
    /// It makes Go code.
    is_code: bool,
    pub units: Vec<Unit>,
    /// In a project: the CRDs of `units`, in order, as they reach a cluster if no output changes them.
    pub installed: Vec<Crd>,
    /// In a project: what each output ships, unless it is only documentation.
    pub shipped: Vec<Shipped>,
    /// In a project: the faults of each CRD of `units`, before any output or installer changes it.
    pub faults: Vec<Vec<Fault>>,
    /// For a frontend that works file by file. `units` then has only the last batch.
    pub summaries: Vec<Summary>,
}

pub struct Read {
    pub path: PathBuf,
    /// What the file is to the run, as a phrase: "the overrides".
    pub role: &'static str,
    /// The index of the target whose source read it.
    pub target: Option<usize>,
    pub place: Option<Span>,
}

impl Job {
    /// Goes on after an error as far as it can, so that one run shows as many as possible.
    pub fn build(&self, diagnostics: &mut Diagnostics) -> Build {
        self.build_on(&self.given, diagnostics)
    }

    /// The same, as if the files of `given` were on disk.
    pub fn build_on(&self, given: &Staged, diagnostics: &mut Diagnostics) -> Build {
        let mut build = Build::default();
        diagnostics.report_all(self.release_warning());
        let overrides = self.read_overrides(given, &mut build.reads, diagnostics);
        let programs = self.load_programs(diagnostics);

        // One engine for each file, since a line of it is useless only if no target had a use for it.
        let mut engines =
            Engines(overrides.iter().map(|(path, rules)| (path.map(Path::to_owned), Engine::new(rules))).collect());
        let mut first_unlisted = 0;
        for (index, target) in self.targets.iter().enumerate() {
            // A kustomization must list what the earlier targets have added.
            if target.applies_a_kustomization() {
                self.update_lists(first_unlisted, given, &mut build, diagnostics);
                first_unlisted = index;
            }
            self.build_target(index, given, &programs, &mut engines, &mut build, diagnostics);
        }
        self.update_lists(first_unlisted, given, &mut build, diagnostics);

        if self.frontend.ships_its_sources() && !diagnostics.has_errors() {
            self.install(given, &mut build, diagnostics);
            build.verdicts = build.targets.iter().flat_map(|built| judge::as_shipped(self, built)).collect();
            diagnostics.report_all(build.verdicts.clone());
        }
        if !diagnostics.has_errors() {
            self.report_unused_input(&programs, engines, &build, diagnostics);
            diagnostics.report_all(build.targets.iter().flat_map(|built| judge::name_clashes(self, built)));
            diagnostics.report_all(judge::helm_budget(self, &build));
        }

        build.programs = programs;
        build
    }

    /// Only Go sources depend on the release.
    fn release_warning(&self) -> Option<Diagnostic> {
        if self.reads_go() { self.release.warning() } else { None }
    }

    /// Each file once. `None` stands for no overrides at all.
    fn read_overrides(
        &self,
        given: &Staged,
        reads: &mut Vec<Read>,
        diagnostics: &mut Diagnostics,
    ) -> BTreeMap<Option<&Path>, Overrides> {
        let mut all = BTreeMap::from([(None, Overrides::default())]);
        for Placed { value: path, place } in self.overrides_files() {
            if all.contains_key(&Some(path.as_path())) {
                continue;
            }
            let source = Reader::new(given, &Staged::default()).read(path);
            let source = source.map_err(|error| error.or_help("check the path of the overrides").or_at(place.clone()));
            let rules = diagnostics.report_err(source).map(|source| Overrides::parse(&source, diagnostics));
            all.insert(Some(path), rules.unwrap_or_default());
            reads.push(Read { path: path.clone(), role: "the overrides", target: None, place: place.clone() });
        }
        all
    }

    fn load_programs(&self, diagnostics: &mut Diagnostics) -> Vec<(Packages, Program)> {
        let mut programs: Vec<(Packages, Program)> = Vec::new();
        for target in &self.targets {
            let SourceKind::Go { packages, .. } = &target.source.value else { continue };
            if programs.iter().any(|(known, _)| known == packages) {
                continue;
            }
            let mut problems = Diagnostics::default();
            let program = self.loader.load(&self.root, &packages.patterns, &packages.build_tags, &mut problems);
            diagnostics.report_all(problems.into_iter().map(|problem| problem.or_at(target.source.place.clone())));
            programs.push((packages.clone(), program.for_release(self.release)));
        }
        programs
    }

    fn build_target<'run>(
        &self,
        index: usize,
        given: &Staged,
        programs: &'run [(Packages, Program)],
        engines: &mut Engines<'run>,
        build: &mut Build,
        diagnostics: &mut Diagnostics,
    ) {
        let target = &self.targets[index];
        let reader = Reader::new(given, &build.staged);
        let sources = Sources { job: self, target: index, programs, reader: &reader, earlier: &build.territories };
        let mut built = BuiltTarget { index, ..BuiltTarget::default() };
        let mut delivery = Delivery::default();
        for batch in sources.batches(diagnostics) {
            // Read the source.
            let is_last = batch.is_last();
            let first = diagnostics.len();
            let engine = engines.of(target.overrides.as_ref());
            engine.set_channel(target.channel.clone());
            let product = sources.read(batch, engine, diagnostics);
            let product = diagnostics.report_err(product);
            blame(&mut diagnostics[first..], target.source.place.as_ref());

            // Give it to the outputs.
            match product {
                Some(Product::Files(files)) if !diagnostics.has_errors() => {
                    built.is_code = files.iter().all(|file| file.package.is_some());
                    sources.ship_files(&files, &mut delivery, diagnostics);
                }
                Some(Product::Crds(mut units)) if !diagnostics.has_errors() => {
                    if let Some(channel) = &target.channel {
                        units.retain_mut(|unit| unit.is_left_after(|crds| gates::settle(channel, crds)));
                    }
                    built.units = units;
                    sources.ship_crds(&mut built, engines, &mut delivery, diagnostics);
                }
                _ => {}
            }

            // A large input is not held whole.
            if self.frontend.works_file_by_file() {
                built.summaries.extend(Summary::of_all(&mut built.units));
            }
            if !is_last {
                built.units.clear();
                engines.of(target.overrides.as_ref()).forget_schemas();
                delivery.forget_originals();
            }
        }

        for path in reader.into_paths() {
            build.reads.push(Read { path, role: "a source", target: Some(index), place: target.source.place.clone() });
        }
        for file in delivery.files {
            build.staged.add(file, index);
        }
        build.printed.extend(delivery.printed);
        build.territories.extend(delivery.territories);
        build.targets.push(built);
    }

    /// What the input says that nothing had a use for: lines of the overrides, and markers.
    fn report_unused_input(
        &self,
        programs: &[(Packages, Program)],
        engines: Engines,
        build: &Build,
        diagnostics: &mut Diagnostics,
    ) {
        // The overrides do not bear on a run that makes only roles, webhooks or code.
        if build.targets.iter().any(|built| !built.units.is_empty()) || self.frontend != Frontend::ControllerGen {
            for (_, engine) in engines.0 {
                diagnostics.report_all(engine.finish());
            }
        }
        // The generators of CRDs have looked for stray markers in their own packages, and none bears on Go code.
        for (packages, program) in programs {
            let readers = || build.targets.iter().filter(|built| self.targets[built.index].reads(packages));
            if readers().all(|built| built.units.is_empty()) && readers().any(|built| !built.is_code) {
                for root in &program.roots {
                    diagnostics.report_all(root.package.stray_markers(self.release));
                }
            }
        }
    }
}

/// By the path of their overrides. `None` is for no overrides at all.
pub struct Engines<'run>(BTreeMap<Option<PathBuf>, Engine<'run>>);

impl<'run> Engines<'run> {
    pub fn of(&mut self, file: Option<&Placed<PathBuf>>) -> &mut Engine<'run> {
        self.0.get_mut(&file.map(|file| file.value.clone())).expect("every file of the job has been read")
    }
}

/// An error with no place of its own, such as a missing file, gets the line that led to it.
pub fn blame(diagnostics: &mut [Diagnostic], line: Option<&Span>) {
    for diagnostic in diagnostics {
        if diagnostic.level == Level::Error && diagnostic.span.is_none() {
            diagnostic.span = line.cloned();
        }
    }
}

impl Build {
    /// Each CRD of a project once; where targets share a name, the first target's.
    pub fn crds(&self) -> Vec<Crd> {
        let mut names = FxHashSet::default();
        let all = self.targets.iter().flat_map(|built| &built.installed);
        all.filter(|crd| names.insert(crd.name())).cloned().collect()
    }
}
