//! The one build: for each target, read the source, apply the overrides, amend, judge and render.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::amend::Amender;
use super::batch::{Batch, Summary};
use super::door::Door;
use super::job::{Destination, Job, Packages, Placed, SourceKind};
use super::shape::{self, Shaped};
use super::source::Sources;
use super::{gates, judge};
use crate::crd::Crd;
use crate::files::plan::OutputFile;
use crate::files::reader::Reader;
use crate::generators::{Product, Unit};
use crate::outputs;
use crate::outputs::Rendered;
use crate::outputs::go_code::{Leftover, Placer};
use crate::overrides::gates::Channel;
use crate::overrides::{Engine, Overrides};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level};
use crate::text::source::Span;
use crate::types::go::{Loader, Program};

/// All that a job makes. Nothing has been written.
pub struct Build {
    pub door: Door,
    /// One for each target.
    pub targets: Vec<BuiltTarget>,
    pub files: Vec<OutputFile>,
    /// The files for standard output.
    pub printed: Vec<OutputFile>,
    /// The copies of CRDs that are gone from their source.
    pub stale: Vec<PathBuf>,
    pub leftovers: Vec<Leftover>,
    /// Every file that was read, but for Go source, which the loader knows.
    pub reads: Vec<Read>,
    pub loader: Loader,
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
    /// The CRDs of `units`, in order, as they reach a cluster.
    pub installed: Vec<Crd>,
    pub output_forms: Vec<OutputForm>,
    /// For a door that works file by file. `units` and `installed` then have only the last batch.
    pub summaries: Vec<Summary>,
    /// Its part of `Build::files`.
    pub files: std::ops::Range<usize>,
}

/// The CRDs of an output that changes them, as they reach a cluster.
pub struct OutputForm {
    /// Its index among the target's outputs.
    pub output: usize,
    /// False if only labels and annotations differ.
    pub is_a_variant: bool,
    pub crds: Vec<Crd>,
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
        let first = diagnostics.len();
        let mut build = Build {
            door: self.door,
            targets: Vec::new(),
            files: Vec::new(),
            printed: Vec::new(),
            stale: Vec::new(),
            leftovers: Vec::new(),
            reads: Vec::new(),
            loader: self.loader.clone(),
            programs: Vec::new(),
        };
        diagnostics.report_all(self.release_warning());
        let overrides = self.read_overrides(&mut build.reads, diagnostics);
        let programs = self.load_programs(diagnostics);
        // One engine for each file, since a line of it is useless only if no target had a use for it.
        let mut engines = Engines(overrides.iter().map(|(path, rules)| (*path, Engine::new(rules))).collect());
        for index in 0..self.targets.len() {
            self.build_target(index, &programs, &mut engines, &mut build, diagnostics);
        }
        if !diagnostics.has_errors() {
            self.report_leftovers(&programs, engines, &build, diagnostics);
            diagnostics.report_all(judge::helm_budget(self, &build.crds()));
        }
        for diagnostic in &mut diagnostics[first..] {
            self.door.reword(diagnostic);
        }
        build.programs = programs;
        build
    }

    /// Only Go sources depend on the release.
    fn release_warning(&self) -> Option<Diagnostic> {
        let reads_go = self.targets.iter().any(|target| matches!(target.source.value, SourceKind::Go { .. }));
        self.release.warning().filter(|_| reads_go)
    }

    /// Each file once. `None` stands for no overrides at all.
    fn read_overrides(&self, reads: &mut Vec<Read>, diagnostics: &mut Diagnostics) -> Vec<(Option<&Path>, Overrides)> {
        let mut all = vec![(None, Overrides::default())];
        for Placed { value: path, place } in self.overrides_files() {
            if all.iter().any(|(known, _)| *known == Some(path.as_path())) {
                continue;
            }
            let source = Reader::new(&self.given, &[]).read(path);
            let source =
                source.map_err(|error| error.help("check the path of the overrides file").or_at(place.clone()));
            let rules = diagnostics.report_err(source).map(|source| Overrides::parse(&source, diagnostics));
            all.push((Some(path), rules.unwrap_or_default()));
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
        programs: &'run [(Packages, Program)],
        engines: &mut Engines<'run>,
        build: &mut Build,
        diagnostics: &mut Diagnostics,
    ) {
        let target = &self.targets[index];
        let reader = Reader::new(&self.given, &build.files);
        let sources = Sources { job: self, target: index, programs, reader: &reader };
        let mut built = BuiltTarget { index, ..BuiltTarget::default() };
        let mut rendered = Rendered::default();
        for batch in sources.batches(diagnostics) {
            let is_last = batch.is_last();
            let mut of_batch = self.build_batch(batch, &sources, engines, &mut built, diagnostics);
            if self.door.works_file_by_file() {
                built.summaries.extend(Summary::of_all(&mut built.units));
            }
            if !is_last {
                built.units.clear();
                built.installed.clear();
                engines.of(target.overrides.as_ref()).forget_schemas();
                of_batch.forget_originals();
            }
            rendered.append(of_batch);
        }
        for path in reader.into_paths() {
            build.reads.push(Read { path, role: "a source", target: Some(index), place: target.source.place.clone() });
        }
        built.files = build.files.len()..build.files.len() + rendered.files.len();
        build.files.extend(rendered.files);
        build.printed.extend(rendered.printed);
        build.stale.extend(rendered.stale);
        build.leftovers.extend(rendered.leftovers);
        build.targets.push(built);
    }

    fn build_batch<'run>(
        &self,
        batch: Batch,
        sources: &Sources<'run, '_>,
        engines: &mut Engines<'run>,
        built: &mut BuiltTarget,
        diagnostics: &mut Diagnostics,
    ) -> Rendered {
        let target = &self.targets[built.index];
        let first = diagnostics.len();
        let engine = engines.of(target.overrides.as_ref());
        engine.set_channel(target.channel.clone());
        let product = sources.read(batch, engine, diagnostics);
        let product = diagnostics.report_err(product);
        blame(&mut diagnostics[first..], target.source.place.as_ref());

        let mut rendered = Rendered::default();
        match product.filter(|_| !diagnostics.has_errors()) {
            Some(Product::Files(files)) => outputs::place_files(target, &files, &mut rendered),
            Some(Product::Code(code)) => {
                built.is_code = true;
                if let Some((_, program)) = sources.programs.iter().find(|(packages, _)| target.reads(packages)) {
                    for output in &target.outputs {
                        Placer { job: self, program, code: &code }.place(output, &mut rendered, diagnostics);
                    }
                }
            }
            Some(Product::Crds(units)) => {
                built.units = units;
                if let Some(channel) = &target.channel {
                    built.units.retain_mut(|unit| {
                        let had_crds = !unit.crds.is_empty();
                        gates::settle(channel, &mut unit.crds);
                        !(had_crds && unit.crds.is_empty())
                    });
                }
                rendered = self.finish(built, sources.program(), sources.reader, engines, diagnostics);
            }
            None => {}
        }
        rendered
    }

    /// Amends a target's CRDs, shapes them for each output, and then judges and renders them.
    fn finish(
        &self,
        built: &mut BuiltTarget,
        program: Option<&Program>,
        reader: &Reader,
        engines: &mut Engines,
        diagnostics: &mut Diagnostics,
    ) -> Rendered {
        let target = &self.targets[built.index];
        target.amendments.warn_of_idle_exclusions(&built.units, diagnostics);
        Amender::new(&target.amendments, &built.units, reader, diagnostics).apply(&mut built.units, diagnostics);
        let units = &built.units;
        let at_install = Amender::new(&target.at_install, units, reader, diagnostics);
        built.installed = shape::installed(units.iter().flat_map(|unit| &unit.crds), &at_install, diagnostics);
        let mut all_shaped = Vec::new();
        for (index, output) in target.outputs.iter().enumerate() {
            // A copy may also exclude what only it holds.
            if !matches!(output.destination, Destination::Copy(_)) {
                output.amendments.warn_of_idle_exclusions(units, diagnostics);
            }
            let amender = Amender::new(&output.amendments, units, reader, diagnostics);
            let engine = engines.of(output.overrides.as_ref());
            // The tags have been read, and only the output's own overrides can add a gate.
            engine.set_channel(target.channel.clone().map(|channel| Channel { tags: Vec::new(), ..channel }));
            let shaped = Shaped::new(output, units, &amender, engine, diagnostics);
            if shaped.is_a_variant() || !output.amendments.metadata.is_empty() {
                let crds = shaped.installed(&at_install, diagnostics);
                built.output_forms.push(OutputForm { output: index, is_a_variant: shaped.is_a_variant(), crds });
            }
            all_shaped.push(shaped);
        }
        // Judging and rendering take about as long as each other, so they run side by side.
        let mut rendered = Rendered::default();
        let mut of_rendering = Diagnostics::default();
        let render = || {
            for shaped in &all_shaped {
                let result = outputs::render(self, shaped, program, &mut rendered, &mut of_rendering);
                of_rendering.report_err(result);
            }
        };
        let (faults, ()) = rayon::join(|| judge::target(self, built), render);
        diagnostics.report_all(faults);
        diagnostics.report_all(of_rendering);
        rendered
    }

    /// What the input says that nothing had a use for: lines of the overrides, and markers.
    fn report_leftovers(
        &self,
        programs: &[(Packages, Program)],
        engines: Engines,
        build: &Build,
        diagnostics: &mut Diagnostics,
    ) {
        let with_crds = || build.targets.iter().filter(|built| !built.units.is_empty());
        // The overrides do not bear on a run that makes only roles, webhooks or code.
        if with_crds().next().is_some() || self.door != Door::ControllerGen {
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

/// The first is for no overrides at all.
struct Engines<'run>(Vec<(Option<&'run Path>, Engine<'run>)>);

impl<'run> Engines<'run> {
    fn of(&mut self, file: Option<&Placed<PathBuf>>) -> &mut Engine<'run> {
        let wanted = file.map(|file| file.value.as_path());
        let index = self.0.iter().position(|(path, _)| *path == wanted).unwrap_or(0);
        &mut self.0[index].1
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

impl BuiltTarget {
    pub fn crds(&self) -> impl Iterator<Item = &Crd> {
        self.installed.iter()
    }
}

impl Build {
    /// Each CRD once; where targets share a name, the first target's.
    pub fn crds(&self) -> Vec<Crd> {
        let mut names = FxHashSet::default();
        self.targets.iter().flat_map(BuiltTarget::crds).filter(|crd| names.insert(crd.name())).cloned().collect()
    }
}
