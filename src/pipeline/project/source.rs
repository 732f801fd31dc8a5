//! Reads a target's source and applies the overrides.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Project;
use super::format::{GoSource, JsonSchemaSource, Scope, SourceKeys, Target};
use crate::crd::Crd;
use crate::files::input::{self, InputFile};
use crate::files::manifest::{Manifest, Rewrite};
use crate::generators::{self, Api, Settings};
use crate::overrides::Engine;
use crate::overrides::patch;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::Source;
use crate::types::go::{self, Program};
use crate::types::template::{Resource, ResourceVersion, Templates};

/// The CRDs that share a file in a folder output.
pub struct Unit {
    pub crds: Vec<Crd>,
    /// The manifest that they are an edit of.
    pub input: Option<(InputFile, Manifest, Rewrite)>,
    /// What a new file starts with. `None` is crdforge's own mark.
    pub header: Option<String>,
}

impl Unit {
    fn new(crd: Crd, header: Option<String>) -> Unit {
        Unit { crds: vec![crd], input: None, header }
    }

    /// Each CRD, after the form in which it came if its faults there are not ours.
    pub fn pairs(&self) -> impl Iterator<Item = (Option<&Crd>, &Crd)> {
        let given = self
            .input
            .as_ref()
            .filter(|(_, manifest, rewrite)| *rewrite == Rewrite::ChangedLines || manifest.is_template());
        self.crds.iter().map(move |crd| {
            (given.and_then(|(_, manifest, _)| manifest.crds.iter().find(|old| old.name() == crd.name())), crd)
        })
    }
}

pub fn program(project: &Project, target: &Target, diagnostics: &mut Diagnostics) -> Option<Program> {
    let source = target.source.go.as_ref()?;
    let tags = source.build_tags.as_ref().map_or_else(|| vec![go::DEFAULT_BUILD_TAG.to_owned()], |tags| tags.to_vec());
    let mut problems = Diagnostics::default();
    let program = Program::load(&project.root, &source.paths, &tags, &mut problems).for_release(project.release);
    diagnostics.report_all(problems.into_iter().map(|problem| problem.or_at(target.source.span(&project.source))));
    Some(program)
}

/// `read` gets the path of each manifest that was read.
pub fn units<'a>(
    project: &Project,
    target: &Target,
    program: Option<&'a Program>,
    engine: &mut Engine<'a>,
    read: &mut Vec<PathBuf>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Unit>> {
    let SourceKeys { go, templates, json_schema, crds } = &target.source.value;
    let units = match (go.as_ref().zip(program), templates, json_schema, crds) {
        (Some((_, program)), None, None, None) if program.is_incomplete => Vec::new(),
        (Some((source, program)), None, None, None) => from_go(project, source, program, engine, diagnostics)?,
        (None, Some(patterns), None, None) => from_templates(project, patterns, engine, read, diagnostics),
        (None, None, Some(resources), None) => from_json_schema(project, resources, engine, diagnostics),
        (None, None, None, Some(patterns)) => from_crds(project, patterns, engine, diagnostics),
        _ => {
            return Err(
                Diagnostic::error("a source has exactly one key").help("give one of: go, templates, jsonSchema, crds")
            );
        }
    };
    read.extend(units.iter().filter_map(|unit| Some(unit.input.as_ref()?.0.path.clone())));
    let is_explained = diagnostics.has_errors() || program.is_some_and(|program| program.is_incomplete);
    if units.iter().all(|unit| unit.crds.is_empty()) && !is_explained {
        return Err(Diagnostic::error("this source gives no CRD").help("check its paths"));
    }
    Ok(units)
}

fn from_go<'a>(
    project: &Project,
    source: &GoSource,
    program: &'a Program,
    engine: &mut Engine<'a>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Unit>> {
    let go = go::Options {
        release: project.release,
        ignore_unexported_fields: source.ignore_unexported_fields,
        allow_floats: source.allow_dangerous_types,
        embedded_object_meta: source.generate_embedded_object_meta,
    };
    let settings =
        Settings { go, max_description: source.max_desc_len.and_then(|length| usize::try_from(length).ok()) };
    let header = generators::header(
        source.header_file.as_ref().map(|file| project.root.join(file)).as_deref(),
        source.year.as_deref(),
    )?;
    let manifests = source
        .manifests
        .as_ref()
        .map(|folder| generators::manifests(&project.root.join(folder), diagnostics))
        .transpose()?;
    let mut api = Api::new(program, settings, engine, diagnostics);
    let units = match manifests {
        Some(manifests) => edits(api.patch(&manifests), manifests, Rewrite::WholeSchemas),
        // A kind without a group has been warned of, and is no CRD.
        None => api
            .crds()
            .into_iter()
            .filter(|crd| !crd.group().is_empty())
            .map(|crd| Unit::new(crd, Some(header.clone())))
            .collect(),
    };
    api.finish();
    Ok(units)
}

fn edits(crds: Vec<Vec<Crd>>, manifests: Vec<(InputFile, Manifest)>, rewrite: Rewrite) -> Vec<Unit> {
    let unit = |(crds, (file, manifest))| Unit { crds, input: Some((file, manifest, rewrite)), header: None };
    crds.into_iter().zip(manifests).map(unit).collect()
}

fn from_crds(project: &Project, patterns: &[String], engine: &mut Engine, diagnostics: &mut Diagnostics) -> Vec<Unit> {
    let mut manifests = input::load(input::expand(&project.root, patterns, diagnostics), diagnostics);
    manifests.retain(|(_, manifest)| !manifest.crds.is_empty());
    let patched = patch::manifests(&mut manifests, None, engine, diagnostics);
    let patched = patched.into_iter().map(|crds| crds.into_iter().map(|patched| patched.crd).collect()).collect();
    edits(patched, manifests, Rewrite::ChangedLines)
}

fn from_templates(
    project: &Project,
    patterns: &[String],
    engine: &mut Engine,
    read: &mut Vec<PathBuf>,
    diagnostics: &mut Diagnostics,
) -> Vec<Unit> {
    let mut manifests = input::load(input::expand(&project.root, patterns, diagnostics), diagnostics);
    manifests.retain(|(_, manifest)| !super::output::is_marked(&manifest.source));
    read.extend(manifests.iter().map(|(file, _)| file.path.clone()));
    let templates =
        manifests.iter().flat_map(|(file, manifest)| manifest.crds.iter().map(|crd| (crd, file.path.as_path())));
    expanded(Templates::new(project.kubernetes, &engine.overrides().depths), templates, engine, diagnostics)
}

fn from_json_schema(
    project: &Project,
    entries: &[JsonSchemaSource],
    engine: &mut Engine,
    diagnostics: &mut Diagnostics,
) -> Vec<Unit> {
    let mut reader = Templates::new(project.kubernetes, &engine.overrides().depths);
    let mut resources: Vec<(Resource, &JsonSchemaSource)> = Vec::new();
    for entry in entries {
        for reference in std::iter::once(&entry.spec).chain(&entry.status) {
            let path = project.root.join(reference.split('#').next().unwrap_or(reference));
            diagnostics.report_all(
                Source::read(&path).and_then(|source: Arc<Source>| reader.provide(&path, source, true)).err(),
            );
        }
        let version = ResourceVersion { name: &entry.version, spec: &entry.spec, status: entry.status.as_deref() };
        match resources.iter_mut().find(|(known, _)| known.group == entry.group && known.kind == *entry.kind) {
            Some((known, _)) => known.versions.push(version),
            None => {
                let plural = entry.plural.clone().unwrap_or_else(|| generators::plural(&entry.kind, project.release));
                let cluster_scoped = entry.scope == Scope::Cluster;
                resources.push((
                    Resource {
                        group: &entry.group,
                        kind: &entry.kind,
                        plural,
                        cluster_scoped,
                        versions: vec![version],
                    },
                    entry,
                ));
            }
        }
    }
    if diagnostics.has_errors() {
        return Vec::new();
    }
    let placed = |(resource, entry): &(Resource, &JsonSchemaSource)| {
        let mut crd = resource.template();
        crd.place("", entry.kind.span(&project.source));
        crd
    };
    let (templates, beside): (Vec<Crd>, _) =
        (resources.iter().map(placed).collect(), project.root.join(super::FILE_NAMES[0]));
    expanded(reader, templates.iter().map(|crd| (crd, beside.as_path())), engine, diagnostics)
}

fn expanded<'a>(
    reader: Templates,
    templates: impl Iterator<Item = (&'a Crd, &'a Path)>,
    engine: &mut Engine,
    diagnostics: &mut Diagnostics,
) -> Vec<Unit> {
    generators::from_templates(reader, templates, engine, diagnostics)
        .into_iter()
        .map(|crd| Unit::new(crd, None))
        .collect()
}
