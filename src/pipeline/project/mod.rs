//! `crdforge.yaml`: finding and reading it, and turning it into CRDs and the files that hold them.

mod amend;
mod build;
mod editor;
mod format;
mod init;
mod output;
mod source;
mod stale;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use build::Build;
pub use editor::schema_files;
pub use init::propose;

use crate::crd::Kubernetes;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::Source;
use crate::text::yaml::{self, Keys, Spanned};
use crate::types::compat::Release;
use format::{FORMAT_VERSION, ProjectFile};

pub const FILE_NAMES: [&str; 3] = ["crdforge.yaml", "crdforge.yml", "crdforge.json"];
pub const DEFAULT_OVERRIDES: &str = "schemapatch-config.yaml";

pub struct Project {
    /// The folder of the project file.
    pub root: PathBuf,
    pub source: Arc<Source>,
    pub file: ProjectFile,
    pub release: Release,
    pub kubernetes: Kubernetes,
}

impl Project {
    /// The project file in the working directory, or in the nearest folder above it.
    pub fn find() -> Option<PathBuf> {
        let start = std::env::current_dir().ok()?;
        start.ancestors().flat_map(|folder| FILE_NAMES.map(|name| folder.join(name))).find(|path| path.is_file())
    }

    pub fn read(path: &Path, warnings: &mut Diagnostics) -> Result<Project> {
        Project::parse(Source::read(path)?, path.parent().unwrap_or(Path::new("")), warnings)
    }

    pub fn parse(source: Arc<Source>, root: &Path, warnings: &mut Diagnostics) -> Result<Project> {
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
        if file.targets.is_empty() {
            return Err(Diagnostic::error("there are no targets")
                .at(file.targets.span(&source))
                .help("add one with a `source` and `outputs`"));
        }
        fn setting<T>(
            text: &Option<Spanned<String>>,
            source: &Arc<Source>,
            parse: fn(&str) -> Result<T>,
        ) -> Result<Option<T>> {
            text.as_ref().map(|text| parse(text).map_err(|error| error.at(text.span(source)))).transpose()
        }
        let release = setting(&file.compat, &source, Release::parse)?.unwrap_or(Release::DEFAULT);
        let kubernetes = setting(&file.kubernetes, &source, Kubernetes::parse)?.unwrap_or_default();
        Ok(Project { root: root.to_owned(), source, file, release, kubernetes })
    }

    pub fn snapshots(&self) -> PathBuf {
        self.root.join(self.file.snapshots.as_deref().unwrap_or("snapshots"))
    }

    /// A project that names no snapshots folder and has none does without.
    pub fn keeps_snapshots(&self) -> bool {
        self.file.snapshots.is_some() || self.snapshots().exists()
    }
}
