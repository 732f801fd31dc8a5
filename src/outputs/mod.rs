//! The files of one output.

mod copy;
pub mod follow;
pub mod go_code;
mod helm;
mod json_schema;
pub mod names;
pub mod reference;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub use copy::is_in_a_chart;
pub use helm::as_rendered;

use crate::crd::Crd;
use crate::files::plan::{Original, OutputFile, real_path};
use crate::generators::{Edit, Form, GeneratedFile, Unit, push_document};
use crate::pipeline::job::{Destination, Job, Output, Syntax, Target};
use crate::pipeline::own_output::MARK;
use crate::pipeline::shape::Shaped;
use crate::text::data::{Data, ToData};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::yaml;
use crate::types::compat::Release;
use crate::types::go::Program;
use copy::Copier;
use go_code::Leftover;

#[derive(Default)]
pub struct Rendered {
    pub files: Vec<OutputFile>,
    /// The files for standard output.
    pub printed: Vec<OutputFile>,
    /// The copies of CRDs that are gone from their source.
    pub stale: Vec<PathBuf>,
    pub leftovers: Vec<Leftover>,
}

/// Gives the files of a generator that makes no CRDs their folders.
pub fn place_files(target: &Target, files: &[GeneratedFile], rendered: &mut Rendered) {
    for output in &target.outputs {
        for file in files {
            place_file(&output.destination, file, rendered);
        }
    }
}

fn place_file(destination: &Destination, file: &GeneratedFile, rendered: &mut Rendered) {
    let folder = destination.path().or(file.package.as_deref()).unwrap_or(Path::new(""));
    // controller-gen joins the name to the folder as it is, so it may hold folders of its own, even `..`.
    let (below, name) = file.name.rsplit_once('/').unwrap_or(("", &file.name));
    let folder = folder.iter().chain(Path::new(below.trim_start_matches('/'))).collect::<PathBuf>();
    rendered.add(destination, vec![OutputFile::new(folder, name, file.text.clone())]);
}

/// `program` is the target's Go source, if it has one.
pub fn render(
    job: &Job,
    shaped: &Shaped,
    program: Option<&Program>,
    rendered: &mut Rendered,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let output = shaped.output;
    refuse_helm_templates(shaped)?;
    let crds: Vec<&Crd> = shaped.crds().collect();
    let yaml_files = |folder: Option<&Path>| -> Result<Vec<OutputFile>> {
        shaped.units.par_iter().map(|(unit, crds)| yaml_file(folder, output, unit, crds, job.release)).collect()
    };
    let files = match &output.destination {
        Destination::Folder(folder, Syntax::Yaml) => yaml_files(Some(folder))?,
        Destination::InPlace | Destination::Stdout => yaml_files(None)?,
        Destination::Folder(folder, Syntax::Json) => {
            let pattern = output.file_name.as_deref().unwrap_or("{group}_{plural}.json");
            let text = |crd: &Crd| yaml::to_json(&crd.to_data(), "  ") + "\n";
            crds.par_iter().map(|crd| OutputFile::new(folder, names::file_name(pattern, crd), text(crd))).collect()
        }
        Destination::Bundle(path, Syntax::Yaml) => {
            let header = output.header.clone().unwrap_or_else(|| format!("# {MARK}\n"));
            vec![OutputFile::at(path, header + &yaml_documents(&crds, job.release))]
        }
        Destination::Bundle(path, Syntax::Json) => vec![OutputFile::at(path, json_list(&crds))],
        Destination::Helm(folder, options) => {
            let directives: Vec<&str> = options.directives.iter().map(String::as_str).collect();
            let text = |crd: &Crd| helm::template(crd, &directives, options, output.header.as_deref());
            crds.par_iter().map(|crd| OutputFile::new(folder, file_name(output, crd), text(crd))).collect()
        }
        Destination::JsonSchema(folder) => {
            let files = crds.par_iter().flat_map_iter(|crd| json_schema::files(crd));
            files.map(|(name, text)| OutputFile::new(folder, name, text)).collect()
        }
        Destination::Reference(path) => reference::files(job, output, path, &crds, program),
        Destination::Copy(path) => {
            let copied = Copier { path, output, crds, ledger: &job.ledger }.run(diagnostics)?;
            rendered.stale.extend(copied.stale);
            copied.files
        }
    };
    rendered.add(&output.destination, files);
    Ok(())
}

impl Rendered {
    pub fn append(&mut self, other: Rendered) {
        self.files.extend(other.files);
        self.printed.extend(other.printed);
        self.stale.extend(other.stale);
        self.leftovers.extend(other.leftovers);
    }

    /// Lets go of the texts that the files are edits of.
    pub fn forget_originals(&mut self) {
        for original in self.files.iter_mut().chain(&mut self.printed).filter_map(|file| file.edit_of.as_mut()) {
            original.source = None;
        }
    }

    fn add(&mut self, destination: &Destination, files: Vec<OutputFile>) {
        match destination {
            Destination::Stdout => self.printed.extend(files),
            _ => self.files.extend(files),
        }
    }
}

/// A source's directives survive only where its text is edited and not written anew.
fn refuse_helm_templates(Shaped { output, units }: &Shaped) -> Result<()> {
    let keeps_text =
        matches!(output.destination, Destination::Folder(_, Syntax::Yaml) | Destination::InPlace | Destination::Stdout);
    match units.iter().filter_map(|(unit, _)| unit.edit()).find(|edit| edit.manifest.is_template()) {
        Some(Edit { manifest, .. }) if !keeps_text => {
            let message = format!("{} is a Helm template, which can go only to a folder of YAML", manifest.source.name);
            Err(Diagnostic::error(message).at(output.place.clone()).help("render it first"))
        }
        _ => Ok(()),
    }
}

fn file_name(output: &Output, crd: &Crd) -> String {
    names::file_name(output.file_name.as_deref().unwrap_or(names::DEFAULT_PATTERN), crd)
}

pub fn yaml_documents(crds: &[&Crd], release: Release) -> String {
    let document = |crd: &&Crd| {
        let mut text = String::new();
        push_document(&mut text, crd.to_data(), release);
        text
    };
    crds.par_iter().map(document).collect()
}

fn json_list(crds: &[&Crd]) -> String {
    let items = Data::List(crds.iter().map(|crd| crd.to_data()).collect());
    let list = Data::Map(vec![("apiVersion", Data::Str("v1")), ("kind", Data::Str("List")), ("items", items)]);
    yaml::to_json(&list, "  ") + "\n"
}

/// With no folder, an edited manifest goes back where it came from.
fn yaml_file(
    folder: Option<&Path>,
    output: &Output,
    unit: &Unit,
    crds: &[Crd],
    release: Release,
) -> Result<OutputFile> {
    let Edit { file, manifest, rewrite, .. } = match &unit.form {
        Form::Edit(edit) => &**edit,
        Form::New { header } => {
            let mut text = output.header.clone().or(header.clone()).unwrap_or_else(|| format!("# {MARK}\n"));
            push_document(&mut text, crds[0].to_data(), release);
            return Ok(OutputFile::new(folder.unwrap_or(Path::new("")), file_name(output, &crds[0]), text));
        }
    };
    let own_folder = file.path.ancestors().nth(file.relative.components().count()).unwrap_or(Path::new(""));
    let folder = folder.unwrap_or(own_folder);
    let name: PathBuf = match crds {
        [crd] if output.file_name.is_some() => file_name(output, crd).into(),
        _ => file.relative.clone(),
    };
    let text = if crds.len() == manifest.crds.len() {
        manifest.rewritten(crds, *rewrite)?
    } else if manifest.is_template() || real_path(&folder.join(&name)) == real_path(&file.path) {
        let message = format!("cannot exclude some CRDs of {}, which is edited as it stands", manifest.source.name);
        return Err(Diagnostic::error(message).help("split the file"));
    } else {
        let mut text = yaml_documents(&Vec::from_iter(crds), release);
        for resource in manifest.resources() {
            push_document(&mut text, resource.to_data(), release);
        }
        text
    };
    let original = Original::new(&file.path, &manifest.source);
    // An edit in place starts from the last run's result, which has the header already.
    let text = match output.header.as_deref().filter(|header| !text.starts_with(header)) {
        Some(header) => format!("{header}{text}"),
        None => text,
    };
    Ok(OutputFile { edit_of: Some(original), ..OutputFile::new(folder, name, text) })
}
