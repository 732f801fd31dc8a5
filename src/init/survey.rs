//! What a repository holds that bears on generated files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use regex::{Regex, RegexSet};
use walkdir::{DirEntry, WalkDir};

use super::recipes::{self, Recipe};
use super::scripts::{self, Language, Line, Script};
use super::{paths, places};
use crate::crd::{Crd, KIND, SCHEMA_KEY};
use crate::files::{disk, git, input::has_manifest_extension, manifest::Manifest};
use crate::frontends::project::DEFAULT_OVERRIDES;
use crate::generators::go_code;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::source::Source;
use crate::types::go::DEEPCOPY_FILE;

const PASSED_OVER: [&str; 8] = ["_test.go", ".png", ".jpg", ".gif", ".svg", ".pdf", ".gz", ".tgz"];
const SCRIPT_NAMES: [&str; 4] = ["justfile", "Justfile", "Taskfile.yml", "Taskfile.yaml"];

/// By path.
type Files = BTreeMap<String, Arc<Source>>;

/// Every path starts at the root. Tests' files are left out, but for their CRDs and scripts.
#[derive(Default)]
pub struct Survey {
    /// Those that should follow the source.
    pub crd_files: Vec<CrdFile>,
    /// The CRDs of tests are often old or wrong on purpose, and those of a release must stay as they were released.
    pub set_aside: Files,
    /// Files that look like CRDs, each with the reason why it cannot be read as one.
    pub unreadable: BTreeMap<String, (Arc<Source>, Diagnostic)>,
    /// Any other file with a CRD's version in it: a chart's fragment, a script, a page of a manual.
    pub fragments: Files,
    /// Manifests that may have roles, their bindings or webhook configurations.
    pub roles_and_webhooks: Files,
    pub deepcopy_files: Files,
    /// The folders of the Go packages that ask for apply configurations.
    pub packages_with_builders: BTreeSet<String>,
    pub header_files: Files,
    /// The Go files that other tools have generated, by the name of the tool.
    pub other_code: BTreeMap<String, BTreeSet<String>>,
    /// The Go types that a marker makes a kind.
    pub marked_kinds: BTreeSet<String>,
    /// The folders of the Go packages of each API group.
    pub groups: BTreeMap<String, BTreeSet<String>>,
    /// Of `rbac` and `webhook`, those that some Go file has markers for.
    pub marked_generators: BTreeSet<String>,
    /// The import path of each Go module, by its folder.
    pub modules: BTreeMap<String, String>,
    pub rust_files: Files,
    pub kustomizations: BTreeSet<String>,
    pub overrides: BTreeSet<String>,
    scripts: Vec<Script>,
    pub lines: Vec<Line>,
    pub recipes: Vec<Recipe>,
}

pub struct CrdFile {
    pub path: String,
    pub manifest: Manifest,
}

/// Files are examined side by side, and each adds what it is.
#[derive(Default)]
struct Surveyor(Mutex<Survey>);

impl Survey {
    /// Of the working directory.
    pub fn take() -> Survey {
        let ignored = BTreeSet::from_iter(git::ignored());
        let is_own = |entry: &DirEntry| {
            !disk::is_foreign(entry) && entry.file_name() != "snapshots" && !ignored.contains(entry.path())
        };
        let entries = WalkDir::new(paths::ROOT).into_iter().filter_entry(is_own).flatten();
        let files: Vec<String> =
            entries.filter(|it| it.file_type().is_file()).map(|it| paths::slashed(it.path())).collect();
        let surveyor = Surveyor::default();
        files.par_iter().for_each(|path| surveyor.examine(path).unwrap_or_default());

        let mut survey = surveyor.survey();
        let is_home = |path: &&String| matches!(paths::file_name(path), "Makefile" | "GNUmakefile" | "go.mod");
        let homes: Vec<String> = files.iter().filter(is_home).map(|path| paths::parent(path).to_owned()).collect();
        // The root's Makefile speaks for the repository before any other.
        survey.scripts.sort_by_cached_key(|script| (script.path.matches('/').count(), script.path.clone()));
        survey.lines = scripts::lines(&survey.scripts, &homes);
        survey.recipes = recipes::find(&survey.lines);

        // What a command writes is current after all, and so is a release's file with the only copy of its CRDs.
        let names = BTreeSet::from_iter(places::all_crds(&survey).map(|crd| regex::escape(crd.name())));
        let names = RegexSet::new(names).unwrap_or_default();
        let written = survey.recipes.iter().filter(|it| it.makes_crds()).filter_map(|it| it.destination.path());
        let written: Vec<String> = written.map(str::to_owned).collect();
        let is_current = |(path, source): &(String, Arc<Source>)| {
            written.iter().any(|place| place == path || place == paths::parent(path))
                || (paths::test_folder(path).is_none() && !names.is_match(&source.text))
        };
        let current: Files;
        (current, survey.set_aside) = std::mem::take(&mut survey.set_aside).into_iter().partition(is_current);
        drop(survey);
        for (path, source) in current {
            surveyor.examine_manifest(&path, source);
        }
        let mut survey = std::mem::take(&mut *surveyor.survey());
        survey.crd_files.sort_by(|left, right| left.path.cmp(&right.path));
        survey
    }
}

impl Surveyor {
    fn survey(&self) -> MutexGuard<'_, Survey> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` for a file that is passed over, or is not text.
    fn examine(&self, path: &str) -> Option<()> {
        let (name, folder) = (paths::file_name(path), paths::parent(path).to_owned());
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let is_manifest = has_manifest_extension(Path::new(name));
        let is_makefile = extension == "mk" || name.starts_with("Makefile") || name == "GNUmakefile";
        let is_script = is_makefile || ["sh", "bash"].contains(&extension) || SCRIPT_NAMES.contains(&name);
        let is_set_aside = paths::test_folder(path).is_some() || (is_manifest && paths::release_part(path).is_some());
        if PASSED_OVER.iter().any(|end| name.ends_with(end))
            || (is_set_aside && !is_manifest && (!is_script || path.contains("testdata/")))
        {
            return None;
        }

        let source = Source::read(Path::new(path)).ok()?;
        let has_any = |words: &[&str]| words.iter().any(|word| source.text.contains(word));
        let keep_in = |files: fn(&mut Survey) -> &mut Files| {
            drop(files(&mut self.survey()).insert(path.to_owned(), source.clone()))
        };
        match name {
            _ if is_script => {
                self.add_script(path, if is_makefile { Language::Make } else { Language::Shell }, &source)
            }
            _ if is_set_aside && has_any(&[KIND]) && has_any(&["plural"]) => keep_in(|it| &mut it.set_aside),
            _ if is_set_aside => {}
            DEFAULT_OVERRIDES => self.survey().overrides.extend([path.to_owned()]),
            "kustomization.yaml" | "kustomization.yml" => self.survey().kustomizations.extend([folder]),
            "go.mod" => {
                let module = source.text.lines().find_map(|line| line.strip_prefix("module "))?;
                self.survey().modules.insert(folder, module.trim().to_owned());
            }
            DEEPCOPY_FILE if go_code::is_marked(&source.text) => keep_in(|it| &mut it.deepcopy_files),
            _ if extension == "go" => self.examine_go(path, &source),
            _ if extension == "rs" && has_any(&["CustomResource", "::crd()"]) => keep_in(|it| &mut it.rust_files),
            _ if name.contains("boilerplate") || (name.contains("header") && extension == "txt") => {
                keep_in(|it| &mut it.header_files)
            }
            _ if is_manifest => {
                if has_any(&["verbs:", "Role\n", "admissionReviewVersions:"]) {
                    keep_in(|it| &mut it.roles_and_webhooks);
                }
                self.examine_manifest(path, source);
            }
            _ => self.add_if_fragment(path, &source),
        }
        Some(())
    }

    fn add_script(&self, path: &str, language: Language, source: &Arc<Source>) {
        self.survey().scripts.push(Script { path: path.to_owned(), language, text: source.text.clone() });
        self.add_if_fragment(path, source);
    }

    /// A patch has no `served`. A script that cuts a CRD into pieces leaves it in.
    fn add_if_fragment(&self, path: &str, source: &Arc<Source>) {
        if source.text.contains(SCHEMA_KEY) && ["served:", "\"served\""].iter().any(|it| source.text.contains(it)) {
            self.survey().fragments.insert(path.to_owned(), Arc::clone(source));
        }
    }

    fn examine_go(&self, path: &str, source: &Arc<Source>) {
        static GENERATED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^ Code generated (?:by )?(\S*[^\s.;]).*DO NOT EDIT").expect("it is valid"));
        let mut is_marked = false;
        for line in source.text.lines().map(str::trim_start).filter(|line| !line.is_empty()) {
            let Some(comment) = line.strip_prefix("//") else {
                if std::mem::take(&mut is_marked) {
                    self.survey()
                        .marked_kinds
                        .extend(line.trim_start_matches("type ").split(' ').next().map(str::to_owned));
                }
                continue;
            };
            if let Some(tool) = GENERATED.captures(comment) {
                self.survey().other_code.entry(tool[1].to_owned()).or_default().insert(path.to_owned());
            }
            if let Some(group) = comment.trim().strip_prefix("+groupName=") {
                self.survey()
                    .groups
                    .entry(group.trim_matches('"').into())
                    .or_default()
                    .insert(paths::parent(path).into());
            }
            match comment.trim().strip_prefix("+kubebuilder:").and_then(|rest| rest.split(':').next()) {
                Some(generator @ ("rbac" | "webhook")) => self.survey().marked_generators.extend([generator.into()]),
                Some("ac") if comment.contains("generate=true") => {
                    self.survey().packages_with_builders.insert(paths::parent(path).into());
                }
                Some("object" | "resource" | "subresource" | "printcolumn" | "storageversion") => is_marked = true,
                _ => {}
            }
        }
        match source.text.contains("//go:generate") {
            true => self.add_script(path, Language::GoGenerate, source),
            false => self.add_if_fragment(path, source),
        }
    }

    fn examine_manifest(&self, path: &str, source: Arc<Source>) {
        // A v1beta1 CRD may do without a schema.
        let may_be_crd =
            source.text.contains(KIND) && (source.text.contains(SCHEMA_KEY) || source.text.contains("plural:"));
        match may_be_crd.then(|| Manifest::parse(Arc::clone(&source), &mut Diagnostics::default())) {
            Some(Ok(manifest)) if manifest.crds.iter().any(Crd::is_whole) => {
                self.survey().crd_files.push(CrdFile { path: path.to_owned(), manifest });
            }
            Some(Err(reason)) => drop(self.survey().unreadable.insert(path.to_owned(), (source, reason))),
            _ => self.add_if_fragment(path, &source),
        }
    }
}
