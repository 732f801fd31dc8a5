//! `crdforge.yaml` as a frontend: finding and reading it, and what `generate`, `check` and `accept` make of it.
//!
//! `format` is the file's keys, and `describe` turns them into a job. `run` builds that job and sets it beside the snapshots.
//! `review` compares each output with what it shipped when last accepted, and with what it shipped at the `base`, which
//! stands for the last release.

mod allow;
mod base;
mod describe;
pub mod editor;
mod format;
mod gates;
mod generators;
mod outputs;
mod review;
mod run;
mod samples;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use base::Base;
pub use review::Comparison;
pub use run::{Plan, Run};

use crate::crd::KubernetesChoice;
use crate::pipeline::{Commands, Compat};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result};
use crate::text::repository;
use crate::text::source::Source;
use crate::text::yaml::{self, Keys, Spanned};
use format::{FORMAT_VERSION, ProjectFile};

pub const FILE_NAMES: [&str; 3] = ["crdforge.yaml", "crdforge.yml", "crdforge.json"];
pub const DEFAULT_OVERRIDES: &str = "schemapatch-config.yaml";
const DEFAULT_SNAPSHOTS: &str = "snapshots";

pub struct Project {
    pub path: PathBuf,
    /// The folder of the project file.
    pub root: PathBuf,
    pub source: Arc<Source>,
    document: yaml::Node,
    pub file: ProjectFile,
    pub compat: Compat,
    pub kubernetes: KubernetesChoice,
    pub commands: Commands,
    pub base: Option<Base>,
    /// The folders outside its repository that the command line lets it use.
    pub allowed: Vec<PathBuf>,
}

impl Project {
    /// The project file in the working directory, or in the nearest folder above it in the same repository.
    pub fn find() -> Option<PathBuf> {
        let start = std::env::current_dir().ok()?;
        let root = repository::root_around(&start);
        let folders = start.ancestors().take_while(|folder| root.is_none_or(|root| folder.starts_with(root)));
        folders.flat_map(|folder| FILE_NAMES.map(|name| folder.join(name))).find(|path| path.is_file())
    }

    /// `allowed` are the folders outside its repository that it may use.
    pub fn read(path: &Path, allowed: &[PathBuf], warnings: &mut Diagnostics) -> Result<Project> {
        // A project file that is a link may lead anywhere. A command may go on to read files that the user has named.
        repository::confine(path.parent().unwrap_or(Path::new("")), allowed);
        let source = Source::read(path);
        repository::release();
        Ok(Project { allowed: allowed.to_vec(), ..Project::parse(source?, path, warnings)? })
    }

    /// From here on, the run stays in the project's repository.
    fn confine(&self) {
        repository::confine(&self.root, &self.allowed);
        repository::admit(crate::types::go::module_cache());
    }

    pub fn parse(source: Arc<Source>, path: &Path, warnings: &mut Diagnostics) -> Result<Project> {
        let mut of_yaml = Diagnostics::default();
        let documents = yaml::read(&source, Keys::Names, &mut of_yaml)?;
        // The discarded key may be all that guards something, as `changes` with its `base` is.
        if let Some(repeated) = of_yaml.iter().find(|it| it.code == Some(code::DUPLICATE_KEY)) {
            return Err(repeated.clone().with_level(Level::Error).help("join the two under one key"));
        }
        warnings.report_all(of_yaml);
        let [document] = &documents[..] else {
            let span = source.span(documents.get(1).map_or(0..0, yaml::Node::range));
            return Err(Diagnostic::error("a project file holds exactly one document")
                .at(span)
                .help("`crdforge init` writes one"));
        };
        // Before anything else, since a newer format may have keys that we do not know.
        if let Some(version) = document
            .get("version")
            .filter(|version| version.to_value().as_u64().is_some_and(|number| number != FORMAT_VERSION))
        {
            let error =
                Diagnostic::error(format!("this crdforge reads only version {FORMAT_VERSION} of the project file"));
            return Err(error.at(source.span(version.range())).help("upgrade crdforge"));
        }
        let file: ProjectFile = yaml::deserialize(document, &source)?;
        fn setting<T>(
            text: &Option<Spanned<String>>,
            source: &Arc<Source>,
            parse: fn(&str) -> Result<T>,
        ) -> Result<Option<T>> {
            text.as_ref().map(|text| parse(text).map_err(|error| error.at(text.span(source)))).transpose()
        }
        let compat = setting(&file.compat, &source, Compat::parse)?.unwrap_or_default();
        let kubernetes = setting(&file.kubernetes, &source, KubernetesChoice::parse)?.unwrap_or_default();
        let root = path.parent().unwrap_or(Path::new("")).to_owned();
        let base =
            file.changes.base.as_ref().map(|name| Base { name: name.value.clone(), place: Some(name.span(&source)) });
        Ok(Project {
            base,
            path: path.to_owned(),
            root,
            document: document.clone(),
            source,
            file,
            compat,
            kubernetes,
            commands: Commands::default(),
            allowed: Vec::new(),
        })
    }

    /// `crdforge.kept.yaml` for `crdforge.yaml`.
    pub fn kept_file(&self) -> PathBuf {
        self.path.with_extension("kept.yaml")
    }

    pub fn snapshots(&self) -> PathBuf {
        self.root.join(self.file.snapshots.as_deref().unwrap_or(DEFAULT_SNAPSHOTS))
    }

    /// The line of a key, given the keys that lead to it from the top of the file.
    pub fn line_of(&self, keys: &[&str]) -> Option<usize> {
        let (last, above) = keys.split_last()?;
        let holder = above.iter().try_fold(&self.document, |node, key| node.get(key))?;
        Some(self.source.span(holder.entry(last)?.key_range()).line())
    }

    /// Whether it has overrides or kept differences, which controller-gen's command line knows nothing of.
    pub fn amends_its_sources(&self) -> bool {
        let names_overrides =
            self.file.overrides.is_some() || self.file.targets.iter().any(|it| it.overrides.is_some());
        names_overrides || self.root.join(DEFAULT_OVERRIDES).exists() || self.kept_file().exists()
    }

    /// The files and folders that its targets write.
    pub fn output_paths(&self) -> Vec<PathBuf> {
        let outputs = self.file.targets.iter().flat_map(|target| target.outputs.iter());
        outputs.flat_map(|output| output.paths()).map(|path| self.root.join(path)).collect()
    }

    /// A project that names no snapshots folder and has none does without.
    pub fn keeps_snapshots(&self) -> bool {
        self.file.snapshots.is_some() || self.snapshots().exists()
    }
}
