//! What a repository holds that bears on generated files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::paths;
use super::scripts::{self, Language, Line, Script};
use crate::crd::{Crd, KIND, SCHEMA_KEY};
use crate::files::input::has_manifest_extension;
use crate::files::manifest::Manifest;
use crate::frontends::project::DEFAULT_OVERRIDES;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::source::Source;
use crate::types::go::DEEPCOPY_FILE;

const NOT_THE_PROJECTS_OWN: [&str; 5] = ["vendor", "third_party", "node_modules", "target", "snapshots"];
const SCRIPT_NAMES: [&str; 4] = ["justfile", "Justfile", "Taskfile.yml", "Taskfile.yaml"];
/// Programs that may edit a generated file, by their extensions.
const PROGRAMS: [&str; 5] = ["jq", "py", "js", "rb", "jsonnet"];

/// Every path starts at the root. Tests' files are left out, but for their CRDs.
#[derive(Default)]
pub struct Survey {
    pub crd_files: Vec<CrdFile>,
    /// Files that look like CRDs, each with the reason why it cannot be read as one.
    pub unreadable: Vec<(String, Arc<Source>, Diagnostic)>,
    /// YAML that has a part of a CRD's schema: a patch, or a chart's fragment.
    pub fragments: Vec<(String, Arc<Source>)>,
    /// Manifests that may have roles, their bindings or webhook configurations.
    pub roles_and_webhooks: Vec<(String, Arc<Source>)>,
    pub deepcopy_files: Vec<(String, Arc<Source>)>,
    pub header_files: Vec<(String, Arc<Source>)>,
    /// Programs that deal with CRDs' schemas, and so may edit them.
    pub tools: Vec<Arc<Source>>,
    /// The folders of the Go packages of each API group.
    pub groups: BTreeMap<String, BTreeSet<String>>,
    /// Of `rbac` and `webhook`, those that some Go file has markers for.
    pub marked_generators: BTreeSet<&'static str>,
    /// The folder and the import path of each Go module.
    pub modules: Vec<(String, String)>,
    pub rust_files: Vec<(String, Arc<Source>)>,
    pub kustomizations: Vec<String>,
    pub overrides: Option<String>,
    pub lines: Vec<Line>,
}

pub struct CrdFile {
    pub path: String,
    pub manifest: Manifest,
}

enum Found {
    Crds(Manifest),
    Unreadable(Arc<Source>, Diagnostic),
    Fragment(Arc<Source>),
    RoleOrWebhook(Arc<Source>),
    Deepcopy(Arc<Source>),
    Header(Arc<Source>),
    Tool(Arc<Source>),
    Group(String),
    Marker(&'static str),
    Module(String),
    Rust(Arc<Source>),
    Kustomization,
    Overrides,
    Script(Language, String),
}

impl Survey {
    pub fn of(root: &Path) -> Survey {
        let is_own = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with('.') || NOT_THE_PROJECTS_OWN.contains(&&*name))
        };
        let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_own).flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        let files: Vec<String> =
            files.filter_map(|entry| entry.path().strip_prefix(root).ok().map(paths::slashed)).collect();
        let found: Vec<Vec<Found>> = files.par_iter().map(|path| examine(root, path).unwrap_or_default()).collect();
        let mut survey = Survey::default();
        let mut scripts = Vec::new();
        for (path, found) in files.iter().zip(found) {
            for item in found {
                survey.add(path.clone(), item, &mut scripts);
            }
        }
        let is_home = |path: &&String| matches!(paths::file_name(path), "Makefile" | "GNUmakefile" | "go.mod");
        let homes: Vec<String> = files.iter().filter(is_home).map(|path| paths::parent(path).to_owned()).collect();
        // The root's Makefile speaks for the repository before any other.
        scripts.sort_by_key(|script| script.path.matches('/').count());
        survey.lines = scripts::lines(&scripts, &homes);
        survey
    }

    fn add(&mut self, path: String, item: Found, scripts: &mut Vec<Script>) {
        let folder = paths::parent(&path).to_owned();
        match item {
            Found::Crds(manifest) => self.crd_files.push(CrdFile { path, manifest }),
            Found::Unreadable(source, reason) => self.unreadable.push((path, source, reason)),
            Found::Fragment(source) => self.fragments.push((path, source)),
            Found::RoleOrWebhook(source) => self.roles_and_webhooks.push((path, source)),
            Found::Deepcopy(source) => self.deepcopy_files.push((path, source)),
            Found::Header(source) => self.header_files.push((path, source)),
            Found::Tool(source) => self.tools.push(source),
            Found::Group(group) => drop(self.groups.entry(group).or_default().insert(folder)),
            Found::Marker(generator) => drop(self.marked_generators.insert(generator)),
            Found::Module(name) => self.modules.push((folder, name)),
            Found::Rust(source) => self.rust_files.push((path, source)),
            Found::Kustomization => self.kustomizations.push(folder),
            Found::Overrides => drop(self.overrides.get_or_insert(path)),
            Found::Script(language, text) => scripts.push(Script { path, language, text }),
        }
    }
}

/// `None` for a file of no interest, or one that is not text.
fn examine(root: &Path, path: &str) -> Option<Vec<Found>> {
    let name = paths::file_name(path);
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let read = || Source::read(&root.join(path)).ok();
    if paths::test_folder(path).is_some() {
        let found = has_manifest_extension(Path::new(name)).then(read)?.and_then(examine_manifest);
        return found.filter(|found| matches!(found, Found::Crds(_))).map(|found| vec![found]);
    }
    let found = match (name, extension) {
        (DEFAULT_OVERRIDES, _) => Found::Overrides,
        ("kustomization.yaml" | "kustomization.yml", _) => Found::Kustomization,
        ("go.mod", _) => {
            Found::Module(read()?.text.lines().find_map(|line| line.strip_prefix("module "))?.trim().to_owned())
        }
        (DEEPCOPY_FILE, _) => Found::Deepcopy(read()?),
        (_, "go") if !name.ends_with("_test.go") => return Some(examine_go(path, read()?)),
        (_, "rs") => Found::Rust(
            read().filter(|source| source.text.contains("CustomResource") || source.text.contains("::crd()"))?,
        ),
        (_, "mk") => Found::Script(Language::Make, read()?.text.clone()),
        _ if name.starts_with("Makefile") || name == "GNUmakefile" => {
            Found::Script(Language::Make, read()?.text.clone())
        }
        (_, "sh" | "bash") => Found::Script(Language::Shell, read()?.text.clone()),
        _ if SCRIPT_NAMES.contains(&name) => Found::Script(Language::Shell, read()?.text.clone()),
        _ if name.contains("boilerplate") || name.contains("header") && extension == "txt" => Found::Header(read()?),
        _ if PROGRAMS.contains(&extension) => Found::Tool(read().filter(|source| names_schemas(&source.text))?),
        _ if has_manifest_extension(Path::new(name)) => {
            let source = read()?;
            let is_of_generators =
                ["verbs:", "roleRef:", "admissionReviewVersions:"].iter().any(|key| source.text.contains(key));
            let other = is_of_generators.then(|| Found::RoleOrWebhook(Arc::clone(&source)));
            return Some(other.into_iter().chain(examine_manifest(source)).collect());
        }
        _ => return None,
    };
    Some(vec![found])
}

fn names_schemas(program: &str) -> bool {
    program.contains(SCHEMA_KEY) || program.contains("x-kubernetes-")
}

fn examine_go(path: &str, source: Arc<Source>) -> Vec<Found> {
    let mut found = Vec::new();
    let comments = source.text.lines().filter_map(|line| line.trim_start().strip_prefix("//"));
    for marker in comments.filter_map(|comment| comment.trim().strip_prefix('+')) {
        if let Some(group) = marker.strip_prefix("groupName=") {
            found.push(Found::Group(group.trim_matches('"').to_owned()));
        }
        let name = marker.strip_prefix("kubebuilder:").and_then(|rest| rest.split(':').next());
        found.extend(["rbac", "webhook"].into_iter().filter(|generator| name == Some(generator)).map(Found::Marker));
    }
    if source.text.contains("//go:generate") {
        found.push(Found::Script(Language::GoGenerate, source.text.clone()));
    }
    let is_a_program = source.text.lines().any(|line| line == "package main") || path.starts_with("hack/");
    if is_a_program && source.text.contains(SCHEMA_KEY) {
        found.push(Found::Tool(source));
    }
    found
}

fn examine_manifest(source: Arc<Source>) -> Option<Found> {
    if !source.text.contains(SCHEMA_KEY) {
        return None;
    }
    if !source.text.contains(KIND) {
        return Some(Found::Fragment(source));
    }
    Some(match Manifest::parse(Arc::clone(&source), &mut Diagnostics::default()) {
        Ok(manifest) if manifest.crds.iter().any(Crd::is_whole) => Found::Crds(manifest),
        Ok(_) => Found::Fragment(source),
        Err(reason) => Found::Unreadable(source, reason),
    })
}
