//! Asks kustomize what a kustomization makes of fresh CRDs. It runs on a copy of the files, and with no plugins.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::crd::{Crd, KIND};
use crate::files::kustomization::{self, Gathered};
use crate::files::manifest::Manifest;
use crate::files::program;
use crate::files::reader::Reader;
use crate::text::code;
use crate::text::data::ToData;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::{Source, display_path};
use crate::text::yaml;

/// Clones share what kustomize has printed, so that it never builds the same files twice.
#[derive(Clone, Default)]
pub struct Kustomize(Arc<Mutex<FxHashMap<u64, Result<Arc<Manifest>>>>>);

/// What a kustomization does to one CRD.
pub enum Outcome {
    NotListed,
    Dropped,
    /// It ships, with these changes. `given` is the conversion that it had before them.
    Shipped {
        changes: json_patch::Patch,
        given: Value,
    },
}

/// Which text a listed file has for a CRD.
#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    /// The CRD as it is given, whatever the file holds.
    Given,
    /// The same, unless an output writes that file.
    AsWritten,
}

impl Kustomize {
    /// One outcome for each of `crds`.
    pub fn run(&self, path: &Path, crds: &[&Crd], input: Input, reader: &Reader) -> Result<Vec<Outcome>> {
        let Gathered { top, others: mut files, manifests, changes_objects } = kustomization::gather(path, reader)?;
        let by_name: FxHashMap<&str, &Crd> = crds.iter().map(|crd| (crd.name(), *crd)).collect();
        let mut listed: FxHashMap<String, Crd> = FxHashMap::default();
        for (path, read) in manifests {
            let is_written = input == Input::AsWritten && reader.fresh(&path).is_some();
            // The file of a new kind may be listed before it is first written.
            let new_kind = || crds.iter().find(|crd| path.ends_with(crd.file_name()) && !path.exists());
            let source = read.or_else(|error| Ok(Source::new("", documents([new_kind().ok_or(error)?.to_data()]))))?;
            let mut text = source.text.clone();
            if source.text.contains(KIND) {
                let manifest = Manifest::parse(source, &mut Diagnostics::default())?;
                let fresh = |written: &Crd| match by_name.get(written.name()) {
                    Some(given) if !is_written => (*given).clone(),
                    _ => written.clone(),
                };
                let own: Vec<Crd> = manifest.crds.iter().map(fresh).collect();
                if changes_objects && !is_written {
                    text = documents(own.iter().map(Crd::to_data).chain(manifest.resources().map(ToData::to_data)));
                }
                listed.extend(own.into_iter().map(|crd| (crd.name().to_owned(), crd)));
            }
            files.insert(path, text.into());
        }

        let is_needed = changes_objects && crds.iter().any(|crd| listed.contains_key(crd.name()));
        let built = if is_needed { Some(self.build(&top, &files)?) } else { None };
        let built: Option<FxHashMap<&str, &Crd>> =
            built.as_ref().map(|built| built.crds.iter().map(|crd| (crd.name(), crd)).collect());
        let outcome = |crd: &&Crd| {
            let Some(given) = listed.get(crd.name()) else { return Outcome::NotListed };
            let changes = match built.as_ref().map(|built| built.get(crd.name())) {
                Some(None) => return Outcome::Dropped,
                Some(Some(built)) => json_patch::diff(&given.to_value(), &built.to_value()),
                None => json_patch::Patch::default(),
            };
            Outcome::Shipped { changes, given: given.document()["spec"]["conversion"].clone() }
        };
        Ok(crds.iter().map(outcome).collect())
    }

    fn build(&self, top: &Path, files: &BTreeMap<PathBuf, Vec<u8>>) -> Result<Arc<Manifest>> {
        let digest = rustc_hash::FxBuildHasher.hash_one((top, files));
        if let Some(known) = self.0.lock().unwrap_or_else(PoisonError::into_inner).get(&digest) {
            return known.clone();
        }
        let built =
            printed_by_kustomize(top, files).and_then(|printed| Manifest::parse(printed, &mut Diagnostics::default()));
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(digest).or_insert(built.map(Arc::new)).clone()
    }
}

fn documents<'a>(all: impl IntoIterator<Item = crate::text::data::Data<'a>>) -> String {
    let mut text = String::new();
    for document in all {
        text += "---\n";
        yaml::to_yaml(&mut text, document, yaml::Style::V2);
    }
    text
}

fn printed_by_kustomize(top: &Path, files: &BTreeMap<PathBuf, Vec<u8>>) -> Result<Arc<Source>> {
    let name = display_path(top);
    let found = program::on_path("kustomize")
        .map(|it| (it, "build"))
        .or_else(|| Some((program::on_path("kubectl")?, "kustomize")));
    let Some((program, command)) = found else {
        let message = format!(
            "the kustomization {name} does more than to list files, and neither kustomize nor kubectl is on PATH"
        );
        return Err(Diagnostic::of(code::NO_KUSTOMIZE, message).help("install one of them"));
    };

    // Each file has its whole path below the scratch folder, so that every `..` leads where it did.
    let scratch = tempfile::tempdir().map_err(|error| Diagnostic::io("write in", &std::env::temp_dir(), &error))?;
    let in_scratch = |path: &Path| {
        scratch.path().join(PathBuf::from_iter(path.components().filter(|part| matches!(part, Component::Normal(_)))))
    };
    for (path, bytes) in files {
        let copy = in_scratch(path);
        let written =
            std::fs::create_dir_all(copy.parent().unwrap_or(&copy)).and_then(|()| std::fs::write(&copy, bytes));
        written.map_err(|error| Diagnostic::io("write", &copy, &error))?;
    }
    let mut build = Command::new(&program);
    // On large CRDs, Go's collector takes a third of the time unless it is told to wait.
    let output =
        build.args([command, "."]).env("GOGC", "400").current_dir(in_scratch(top)).stdin(Stdio::null()).output();
    let output = output.map_err(|error| Diagnostic::io("run", &program, &error))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr).replace(&*scratch.path().to_string_lossy(), "");
        let lines = said.lines().filter(|line| !line.starts_with("# Warning")).map(|line| format!("> {line}"));
        let help = ["mend what it says; it runs with no plugins and no Helm:".to_owned()].into_iter().chain(lines);
        return Err(Diagnostic::error(format!("kustomize cannot build {name}")).help_lines(help));
    }
    Source::decode(format!("<kustomize build {name}>"), output.stdout)
}
