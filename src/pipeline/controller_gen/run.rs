//! Runs the native generators of a command line, and gathers what they would write.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;

use super::invocation::{Invocation, Output};
use crate::crd::Crd;
use crate::crd::STAMP;
use crate::files::manifest::Rewrite;
use crate::files::plan::{OutputFile, Pending};
use crate::generators::{self, rbac, webhook};
use crate::generators::{Api, Settings};
use crate::generators::{header, push_document, text};
use crate::overrides::{Engine, Overrides};
use crate::server;
use crate::text::data::{ToData, abandon};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result};
use crate::types::compat::Release;
use crate::types::go::{self, Program, Root};
use crate::types::marker::Marker;

pub struct Context<'a> {
    pub release: Release,
    pub build_tags: &'a [String],
}

#[derive(Default)]
pub struct Generated {
    pub files: Vec<OutputFile>,
    pub stdout: String,
}

pub fn run(invocation: &Invocation, context: &Context, diagnostics: &mut Diagnostics) -> Generated {
    if !invocation.has_native() {
        return Generated::default();
    }
    let release = context.release;
    let overrides = invocation.overrides.as_deref().map(|path| Overrides::read(path, diagnostics)).unwrap_or_default();
    let program = Program::load(Path::new(""), &invocation.paths, context.build_tags, diagnostics).for_release(release);
    let mut generated = Generated::default();
    // Files that could not be read would make every type in them look unknown.
    if program.is_incomplete {
        return generated;
    }
    let mut engine = Engine::new(&overrides);
    for call in &invocation.calls {
        let arguments = &call.arguments;
        let files = match call.generator.name {
            "crd" => whole_crds(&program, arguments, release, &mut engine, diagnostics),
            "schemapatch" => patched_crds(&program, arguments, release, &mut engine, diagnostics),
            "rbac" => roles(&program, arguments, release, diagnostics),
            "webhook" => webhooks(&program, arguments, release, diagnostics),
            _ => continue,
        };
        match (files, &call.output) {
            (Err(error), _) => diagnostics.report(error),
            (Ok(_), Output::Nothing) => {}
            (Ok(files), Output::Stdout) => generated.stdout.extend(files.into_iter().map(|file| file.text)),
            (Ok(files), Output::Folder(folder)) => {
                generated.files.extend(
                    files
                        .into_iter()
                        .map(|file| OutputFile { folder: folder.iter().chain(&file.folder).collect(), ..file }),
                );
            }
        }
    }
    if invocation.runs("crd") || invocation.runs("schemapatch") {
        diagnostics.report_all(engine.finish());
    } else {
        diagnostics.report_all(program.roots.iter().flat_map(|root| root.package.stray_markers(release)));
    }
    abandon(program);
    generated
}

fn settings(arguments: &Value, release: Release) -> Settings {
    let go = go::Options {
        release,
        ignore_unexported_fields: arguments["ignoreUnexportedFields"] == true,
        allow_floats: arguments["allowDangerousTypes"] == true,
        embedded_object_meta: arguments["generateEmbeddedObjectMeta"] == true,
    };
    Settings { go, max_description: arguments["maxDescLen"].as_u64().map(|length| length as usize) }
}

fn header_of(arguments: &Value) -> Result<String> {
    header(arguments["headerFile"].as_str().map(Path::new), arguments["year"].as_str())
}

/// The markers with these names, for each root.
fn package_markers(
    program: &Program,
    names: &[&str],
    release: Release,
    diagnostics: &mut Diagnostics,
) -> Vec<Vec<Marker>> {
    let of_root = |root: &Root| root.package.markers(names, release, |source| root.includes(source));
    let mut well_formed = |markers: Vec<Result<Marker>>| {
        markers.into_iter().filter_map(|marker| marker.map_err(|error| diagnostics.report(error)).ok()).collect()
    };
    program.roots.par_iter().map(of_root).collect::<Vec<_>>().into_iter().map(&mut well_formed).collect()
}

/// One file of several documents.
fn bundle(name: &str, documents: &[Value], arguments: &Value, release: Release) -> Result<OutputFile> {
    let mut text = header_of(arguments)?;
    documents.iter().for_each(|document| push_document(&mut text, document.to_data(), release));
    let (folder, name) = name.rsplit_once('/').unwrap_or(("", name));
    Ok(OutputFile::new(folder.trim_start_matches('/'), name, text))
}

fn roles(
    program: &Program,
    arguments: &Value,
    release: Release,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<OutputFile>> {
    let markers: Vec<Marker> =
        package_markers(program, rbac::MARKERS, release, diagnostics).into_iter().flatten().collect();
    let roles = rbac::roles(&markers, arguments["roleName"].as_str().unwrap_or_default(), release, diagnostics);
    let name = text(&arguments["fileName"]).unwrap_or("role.yaml");
    (!roles.is_empty()).then(|| bundle(name, &roles, arguments, release)).into_iter().collect()
}

fn webhooks(
    program: &Program,
    arguments: &Value,
    release: Release,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<OutputFile>> {
    let mut packages = package_markers(program, webhook::MARKERS, release, diagnostics);
    if webhook::depends_on_order(&packages, release) {
        packages = program.load_order(release).into_iter().map(|root| std::mem::take(&mut packages[root])).collect();
    }
    let files = webhook::files(&packages, release, diagnostics);
    files.iter().map(|(name, documents)| bundle(name, documents, arguments, release)).collect()
}

fn whole_crds<'a>(
    program: &'a Program,
    arguments: &Value,
    release: Release,
    engine: &mut Engine<'a>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<OutputFile>> {
    if let Some(other) = arguments["crdVersions"].as_array().into_iter().flatten().find(|version| *version != "v1") {
        let error = Diagnostic::error(format!("crdVersions={} is not supported", other.as_str().unwrap_or_default()));
        return Err(error.help("use crdVersions=v1; Kubernetes stopped serving v1beta1 CRDs in 1.22"));
    }
    let header = header_of(arguments)?;
    if let Some(file) = ["inflections.json", "acronyms.json"].into_iter().find(|file| Path::new(file).is_file()) {
        let warning = Diagnostic::warning(format!("{file} is ignored, but controller-gen takes plurals from it"));
        diagnostics.report(warning.help("give those kinds +kubebuilder:resource:path=PLURAL, and remove the file"));
    }
    let mut api = Api::new(program, settings(arguments, release), engine, diagnostics);
    let mut crds = api.crds();
    api.finish();
    abandon(api);
    if let Some(value) = arguments.get("deprecatedV1beta1CompatibilityPreserveUnknownFields") {
        crds.iter_mut().for_each(|crd| crd.document_mut()["spec"]["preserveUnknownFields"] = value.clone());
    }
    let render = |crd: &Crd| {
        let mut text = header.clone();
        push_document(&mut text, crd.to_data(), release);
        OutputFile::new("", crd.file_name(), text)
    };
    let grouped = crds.iter().filter(|crd| !crd.group().is_empty()).collect();
    let (files, ()) = rayon::join(|| crds.par_iter().map(render).collect(), || warn_of_faults(grouped, diagnostics));
    abandon(crds);
    Ok(files)
}

fn patched_crds<'a>(
    program: &'a Program,
    arguments: &Value,
    release: Release,
    engine: &mut Engine<'a>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<OutputFile>> {
    let manifests = generators::manifests(Path::new(arguments["manifests"].as_str().unwrap_or_default()), diagnostics)?;
    let mut api = Api::new(program, settings(arguments, release), engine, diagnostics);
    let patched = api.patch(&manifests);
    api.finish();
    abandon(api);
    let read = manifests.iter().flat_map(|(_, manifest)| &manifest.crds);
    let is_ours = |(new, old): &(&Crd, &Crd)| {
        new.schemas
            .iter()
            .zip(&old.schemas)
            .any(|(new, old)| new.as_ref().map(Arc::as_ptr) != old.as_ref().map(Arc::as_ptr))
    };
    let filled = patched.iter().flatten().zip(read).filter(is_ours).map(|(new, _)| new).collect();
    let files = manifests.par_iter().zip(&patched).map(|((file, manifest), crds)| {
        let text = manifest.rewritten(crds, Rewrite::WholeSchemas)?;
        Ok(OutputFile { edit_of: Some(manifest.source.clone()), ..OutputFile::new("", &file.relative, text) })
    });
    let (files, ()) = rayon::join(|| files.collect(), || warn_of_faults(filled, diagnostics));
    abandon((manifests, patched));
    files
}

/// controller-gen writes what the API server would refuse, so here that is only a warning.
fn warn_of_faults(crds: Vec<&Crd>, diagnostics: &mut Diagnostics) {
    if !diagnostics.has_errors() {
        let faults = server::before_writing(
            &crds.into_iter().map(|crd| (None, crd)).collect::<Vec<_>>(),
            &server::size::Budget::default(),
        );
        diagnostics
            .report_all(faults.into_iter().map(|fault| Diagnostic { level: fault.level.min(Level::Warning), ..fault }));
    }
}

/// If the files on disk come from another release, that explains the diff better than the diff does.
pub fn other_release(plan: &[Pending], setting: &str) -> Option<Diagnostic> {
    fn stamp(text: &str) -> Option<(usize, &str)> {
        let start = text.find(STAMP)? + STAMP.len();
        Some((start, text[start..].lines().next()?.trim_matches([':', ' ', '"', '\'', ','])))
    }
    plan.iter().find_map(|pending| {
        let existing = pending.existing()?;
        let ((start, theirs), (_, ours)) = (stamp(&existing.text)?, stamp(&pending.file.text)?);
        let note = Diagnostic::note(format!(
            "the existing files were written by controller-gen {theirs}, and this run matches {ours}"
        ));
        let help = match Release::parse(theirs) {
            Ok(_) => Some(format!("to keep their bytes, use {setting} {theirs}")),
            Err(unsupported) => unsupported.help.map(|list| format!("{setting} does not take {theirs}; {list}")),
        };
        (theirs != ours).then(|| Diagnostic { help, ..note.at(existing.span(start - STAMP.len()..start)) })
    })
}
