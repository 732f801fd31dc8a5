//! `crdforge.yaml` as a front door: finding and reading it, and what `generate`, `check` and `accept` make of it.

mod allow;
mod describe;
pub mod editor;
mod format;
mod gates;
mod generators;
mod outputs;
mod review;
mod run;
mod samples;
mod stale;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use run::Run;

use crate::crd::KubernetesChoice;
use crate::pipeline::{Commands, Compat};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::Source;
use crate::text::yaml::{self, Keys, Spanned};
use format::{FORMAT_VERSION, ProjectFile};

pub const FILE_NAMES: [&str; 3] = ["crdforge.yaml", "crdforge.yml", "crdforge.json"];
pub const DEFAULT_OVERRIDES: &str = "schemapatch-config.yaml";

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
}

impl Project {
    /// The project file in the working directory, or in the nearest folder above it.
    pub fn find() -> Option<PathBuf> {
        let start = std::env::current_dir().ok()?;
        start.ancestors().flat_map(|folder| FILE_NAMES.map(|name| folder.join(name))).find(|path| path.is_file())
    }

    pub fn read(path: &Path, warnings: &mut Diagnostics) -> Result<Project> {
        Project::parse(Source::read(path)?, path, warnings)
    }

    pub fn parse(source: Arc<Source>, path: &Path, warnings: &mut Diagnostics) -> Result<Project> {
        let documents = yaml::read(&source, Keys::Names, warnings)?;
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
        let compat = setting(&file.compat, &source, Compat::parse)?.unwrap_or(Compat::DEFAULT);
        let kubernetes = setting(&file.kubernetes, &source, KubernetesChoice::parse)?.unwrap_or_default();
        let root = path.parent().unwrap_or(Path::new("")).to_owned();
        Ok(Project {
            path: path.to_owned(),
            root,
            document: document.clone(),
            source,
            file,
            compat,
            kubernetes,
            commands: Commands::default(),
        })
    }

    pub fn snapshots(&self) -> PathBuf {
        self.root.join(self.file.snapshots.as_deref().unwrap_or("snapshots"))
    }

    /// A project that names no snapshots folder and has none does without.
    pub fn keeps_snapshots(&self) -> bool {
        self.file.snapshots.is_some() || self.snapshots().exists()
    }
}
