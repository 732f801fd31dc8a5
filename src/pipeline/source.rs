//! Reads a target's source and applies the overrides.

use std::path::{Path, PathBuf};

use super::frontend::Frontend;
use super::job::{Job, JsonSchemaVersion, Packages, SchemaSource, SourceKind};
use super::{command, own_output, standard_comments};
use crate::crd::{Crd, Kubernetes};
use crate::files::input::InputFile;
use crate::files::large;
use crate::files::manifest::{Manifest, Rewrite};
use crate::files::reader::Reader;
use crate::generators::{self, Context, Edit, Form, Product, Unit};
use crate::outputs::stale::Territory;
use crate::overrides::{Engine, patch};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result};
use crate::types::go::Program;
use crate::types::template::{Resource, ResourceVersion, Templates};

/// What one target may read.
pub struct Sources<'run, 'call> {
    pub job: &'call Job,
    /// Its index among the job's targets.
    pub target: usize,
    pub programs: &'run [(Packages, Program)],
    pub reader: &'call Reader<'call>,
    /// Those of the earlier targets' outputs.
    pub earlier: &'call [Territory],
}

/// The part of a target's source that is built at one time.
pub enum Batch {
    Whole,
    Files { files: Vec<InputFile>, is_last: bool },
}

impl Batch {
    pub fn is_last(&self) -> bool {
        !matches!(self, Batch::Files { is_last: false, .. })
    }
}

impl<'run> Sources<'run, '_> {
    pub fn batches(&self, diagnostics: &mut Diagnostics) -> Vec<Batch> {
        match &self.job.targets[self.target].source.value {
            SourceKind::Crds(patterns) if self.job.frontend.works_file_by_file() => {
                let batches = large::batches(self.files(patterns, diagnostics));
                let count = batches.len();
                batches
                    .into_iter()
                    .zip(1..)
                    .map(|(files, number)| Batch::Files { files, is_last: number == count })
                    .collect()
            }
            _ => vec![Batch::Whole],
        }
    }

    pub fn read(&self, batch: Batch, engine: &mut Engine<'run>, diagnostics: &mut Diagnostics) -> Result<Product> {
        let job = self.job;
        let product = match &job.targets[self.target].source.value {
            SourceKind::Go { generator, .. } => {
                let Some(program) = self.program() else { return Ok(Product::Files(Vec::new())) };
                let (release, root, reader) = (job.release, &job.root, self.reader);
                let keeps_traps = job.frontend == Frontend::ControllerGen;
                let mut product = generator.generate(&mut Context {
                    program,
                    release,
                    keeps_traps,
                    root,
                    reader,
                    engine,
                    diagnostics,
                })?;
                if let Product::Crds(units) = &mut product
                    && program.lacks_standard_comments()
                {
                    standard_comments::restore(&job.targets[self.target], units, diagnostics);
                }
                product
            }
            SourceKind::Templates(patterns) => Product::Crds(self.templates(patterns, engine, diagnostics)),
            SourceKind::JsonSchema(versions) => Product::Crds(self.json_schemas(versions, engine, diagnostics)),
            SourceKind::Crds(patterns) => {
                let is_last = batch.is_last();
                let manifests = match batch {
                    Batch::Whole => self.manifests(patterns, diagnostics),
                    Batch::Files { files, .. } => self.reader.load(files, diagnostics),
                };
                let units = self.patched(manifests, engine, diagnostics);
                if is_last {
                    patch::check_unused_types(self.version_of_finished_crds(), engine);
                }
                Product::Crds(units)
            }
            SourceKind::Command(words) => Product::Crds(self.printed_crds(words, engine, diagnostics)?),
        };
        match product {
            Product::Crds(mut units) if job.frontend.ships_its_sources() => {
                // A Go kind without a group has been warned of, and is no CRD.
                let is_from_go = matches!(job.targets[self.target].source.value, SourceKind::Go { .. });
                units.retain(|unit| !unit.crds.iter().all(|crd| is_from_go && crd.group().is_empty()));
                if units.is_empty() && !diagnostics.has_errors() {
                    return Err(Diagnostic::error("this source gives no CRD").help("check its paths"));
                }
                Ok(Product::Crds(units))
            }
            product => Ok(product),
        }
    }

    /// The target's Go packages. `None` too if some files could not be read: those have been reported, and would make
    /// every type in them look unknown.
    pub fn program(&self) -> Option<&'run Program> {
        let SourceKind::Go { packages, .. } = &self.job.targets[self.target].source.value else { return None };
        let found = self.programs.iter().find(|(known, program)| known == packages && !program.is_incomplete);
        found.map(|(_, program)| program)
    }

    /// The files that `patterns` name, less the job's own overrides and outputs.
    fn files(&self, patterns: &[String], diagnostics: &mut Diagnostics) -> Vec<InputFile> {
        let files = self.reader.list(&self.job.root, patterns, diagnostics);
        self.without_outputs(patterns, files)
    }

    fn manifests(&self, patterns: &[String], diagnostics: &mut Diagnostics) -> Vec<(InputFile, Manifest)> {
        let files = self.files(patterns, diagnostics);
        let manifests = self.reader.load(files, diagnostics);
        // Without its CRDs, the project would take their outputs for stale.
        for pointer in diagnostics.iter_mut().filter(|diagnostic| diagnostic.code == Some(code::LFS_POINTER)) {
            pointer.level = Level::Error;
        }
        manifests.into_iter().filter_map(|(file, manifest)| self.without_stale_crds(file, manifest)).collect()
    }

    /// What a program prints has no file to keep the text of, so each CRD is written anew.
    fn printed_crds(&self, words: &[String], engine: &mut Engine, diagnostics: &mut Diagnostics) -> Result<Vec<Unit>> {
        let manifest = Manifest::parse(command::output_of(words, self.job)?, diagnostics)?;
        if manifest.crds.is_empty() {
            let error = Diagnostic::error(format!("`{}` printed no CRD", words.join(" ")));
            return Err(
                error.help("if it prints a JSON Schema, make it the `spec` of a `jsonSchema` source: {command: [...]}")
            );
        }
        let file = InputFile { path: PathBuf::new(), relative: PathBuf::new() };
        let mut units = Vec::new();
        for mut crd in self.patched(vec![(file, manifest)], engine, diagnostics).into_iter().flat_map(|unit| unit.crds)
        {
            // kube-rs prints `categories: []` and the like, which GitOps tools see as drift, and its users cannot stop it.
            crd.remove_empty_values();
            units.push(Unit::new(crd, None));
        }
        patch::check_unused_types(self.version_of_finished_crds(), engine);
        Ok(units)
    }

    /// A project's version is that of its templates. Its finished CRDs may come from any.
    fn version_of_finished_crds(&self) -> Option<Kubernetes> {
        if self.job.frontend.ships_its_sources() { None } else { self.job.kubernetes }
    }

    fn patched(
        &self,
        mut manifests: Vec<(InputFile, Manifest)>,
        engine: &mut Engine,
        diagnostics: &mut Diagnostics,
    ) -> Vec<Unit> {
        let patched = patch::manifests(&mut manifests, self.version_of_finished_crds(), engine, diagnostics);
        let mut units = Vec::new();
        for (patched, (file, manifest)) in patched.into_iter().zip(manifests) {
            let (crds, sightings) = patched.into_iter().map(|patched| (patched.crd, patched.sightings)).unzip();
            let edit = Edit { file, manifest, rewrite: Rewrite::ChangedLines, sightings };
            units.push(Unit { crds, form: Form::Edit(Box::new(edit)) });
        }
        units
    }

    fn templates(&self, patterns: &[String], engine: &mut Engine, diagnostics: &mut Diagnostics) -> Vec<Unit> {
        let manifests = self.manifests(patterns, diagnostics);
        let mut templates: Vec<(&Crd, &Path)> = Vec::new();
        for (file, manifest) in &manifests {
            if !own_output::is_marked(&manifest.source) {
                templates.extend(manifest.crds.iter().map(|crd| (crd, file.path.as_path())));
            } else if !manifest.crds.is_empty() && self.reader.fresh(&file.path).is_none() {
                diagnostics.report(marked_template(manifest));
            }
        }
        expand(self.expander(engine), templates, engine, diagnostics)
    }

    fn json_schemas(&self, all: &[JsonSchemaVersion], engine: &mut Engine, diagnostics: &mut Diagnostics) -> Vec<Unit> {
        let mut expander = self.expander(engine);
        for schema in all.iter().flat_map(|entry| std::iter::once(&entry.spec).chain(&entry.status)) {
            let reference = schema.reference();
            let path = self.job.root.join(reference.split('#').next().unwrap_or_default());
            let source = match schema {
                SchemaSource::File(_) => self.reader.read(&path),
                SchemaSource::Command(words) => command::output_of(words, self.job),
            };
            diagnostics.report_err(source.and_then(|source| expander.provide_json_schema(&path, source)));
        }
        if diagnostics.has_errors() {
            return Vec::new();
        }
        let templates = self.resource_templates(all);
        // A reference starts at the folder of its template's file. These have none, so any name in the root will do.
        let beside = self.job.root.join("template");
        expand(expander, templates.iter().map(|crd| (crd, beside.as_path())).collect(), engine, diagnostics)
    }

    /// One template for each group and kind, with all its versions.
    fn resource_templates(&self, all: &[JsonSchemaVersion]) -> Vec<Crd> {
        let mut templates = Vec::new();
        for (index, first) in all.iter().enumerate() {
            let is_same_kind =
                |other: &&JsonSchemaVersion| other.group == first.group && other.kind.value == first.kind.value;
            if all[..index].iter().any(|earlier| is_same_kind(&earlier)) {
                continue;
            }
            let entries: Vec<&JsonSchemaVersion> = all.iter().filter(is_same_kind).collect();
            let references: Vec<(String, Option<String>)> = entries
                .iter()
                .map(|entry| (entry.spec.reference(), entry.status.as_ref().map(SchemaSource::reference)))
                .collect();
            let versions = entries.iter().zip(&references).map(|(entry, (spec, status))| ResourceVersion {
                name: &entry.version,
                spec,
                status: status.as_deref(),
            });
            let resource = Resource {
                group: &first.group,
                kind: &first.kind.value,
                plural: first.plural.clone().unwrap_or_else(|| generators::plural(&first.kind.value, self.job.release)),
                cluster_scoped: first.is_cluster_scoped,
                versions: versions.collect(),
            };
            let mut template = resource.template();
            if let Some(place) = &first.kind.place {
                template.place("", place.clone());
            }
            templates.push(template);
        }
        templates
    }

    fn expander<'a>(&'a self, engine: &Engine<'a>) -> Templates<'a> {
        Templates::new(self.job.kubernetes.unwrap_or_default(), &engine.overrides().depths, self.reader)
    }
}

impl SchemaSource {
    /// As a `$ref` names it. What a command prints stands in for a file that is named after the command.
    fn reference(&self) -> String {
        match self {
            SchemaSource::File(reference) => reference.clone(),
            SchemaSource::Command(words) => format!("<{}>.json", words.join(" ").replace(['#', '/', '\\'], " ")),
        }
    }
}

fn expand(
    expander: Templates,
    templates: Vec<(&Crd, &Path)>,
    engine: &mut Engine,
    diagnostics: &mut Diagnostics,
) -> Vec<Unit> {
    let crds = generators::from_templates(expander, templates.into_iter(), engine, diagnostics);
    crds.into_iter().map(|crd| Unit::new(crd, None)).collect()
}

/// A new template often starts as a copy of a generated file, header and all.
fn marked_template(manifest: &Manifest) -> Diagnostic {
    let message = format!("{} starts like a generated file, so it is not read as a template", manifest.source.name);
    Diagnostic::of(code::GENERATED_TEMPLATE, message)
        .at(manifest.source.span(0..0))
        .help("if it is a template, delete that line; otherwise move it out of this source")
}
