//! What a frontend asks the pipeline to do. These types only describe; `build` does the work.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value};

use super::frontend::Frontend;
use super::kustomize::Kustomize;
use crate::crd::{Kubernetes, KubernetesChoice};
use crate::files::staged::Staged;
use crate::generators::Generator;
use crate::outputs::copy::Conversions;
use crate::outputs::folder::{Folder, InPlace};
use crate::outputs::kept::Kept;
use crate::outputs::{Destination, MetadataEntry, Options};
use crate::overrides::gates::Channel;
use crate::server::size::Budget;
use crate::text::repository::real_path;
use crate::text::source::{Source, Span};
use crate::types::compat::Release;
use crate::types::go::{DEFAULT_BUILD_TAG, Loader};

pub struct Job {
    pub frontend: Frontend,
    /// Where the patterns of sources start. Every `PathBuf` in a job has it joined on already.
    pub root: PathBuf,
    pub release: Release,
    /// The version of the upstream types. `None` if the user named none.
    pub kubernetes: Option<Kubernetes>,
    /// The API servers that must take the CRDs.
    pub servers: KubernetesChoice,
    pub budget: Budget,
    /// In order: a target may read what an earlier one writes.
    pub targets: Vec<Target>,
    /// Files that count as being on disk.
    pub given: Staged,
    pub commands: Commands,
    /// What each command has printed, so that none runs twice.
    pub printed_by: Mutex<FxHashMap<Vec<String>, Arc<Source>>>,
    /// The indices of the targets that have an output at each real path.
    pub writers: OnceLock<FxHashMap<PathBuf, Vec<usize>>>,
    /// The real paths of the overrides and of the kept differences.
    pub settings: OnceLock<FxHashSet<PathBuf>>,
    /// Empty but for a project.
    pub kept: Kept,
    pub conversions: Conversions,
    pub kustomize: Kustomize,
    /// All targets share it, so that each Go package is read once.
    pub loader: Loader,
}

/// Whether a source may run a program.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Commands {
    #[default]
    Allowed,
    Forbidden,
}

pub struct Target {
    pub source: Placed<SourceKind>,
    pub overrides: Option<Placed<PathBuf>>,
    /// Only a project has feature gates.
    pub channel: Option<Channel>,
    pub amendments: Amendments,
    /// What the installer does to the CRDs. Validation and the snapshots see it, and no output does.
    pub at_install: Amendments,
    pub outputs: Vec<Output>,
    /// For a generator of manifests: the files and folders in which its objects are kept current.
    pub copies: Vec<Placed<PathBuf>>,
}

/// A value with the line of the project file that gives it, if there is one.
#[derive(Clone)]
pub struct Placed<T> {
    pub value: T,
    pub place: Option<Span>,
}

pub enum SourceKind {
    Go {
        packages: Packages,
        generator: Box<dyn Generator>,
    },
    Templates(Vec<String>),
    JsonSchema(Vec<JsonSchemaVersion>),
    Crds(Vec<String>),
    /// A program and its arguments. It prints CRDs.
    Command(Vec<String>),
}

#[derive(Clone, PartialEq)]
pub struct Packages {
    pub patterns: Vec<String>,
    pub build_tags: Vec<String>,
}

/// One version of a resource whose spec and status are JSON Schemas.
pub struct JsonSchemaVersion {
    pub group: String,
    pub version: String,
    pub kind: Placed<String>,
    pub plural: Option<String>,
    pub is_cluster_scoped: bool,
    pub spec: SchemaSource,
    pub status: Option<SchemaSource>,
}

pub enum SchemaSource {
    /// A path, which may end in a JSON pointer.
    File(String),
    Command(Vec<String>),
}

/// What is done to finished CRDs, in the order of these fields.
#[derive(Clone, Default)]
pub struct Amendments {
    /// Patterns for the names of CRDs to leave out.
    pub exclude: Vec<Placed<String>>,
    pub metadata: Vec<MetadataEntry>,
    pub patches: Vec<PatchSource>,
}

#[derive(Clone)]
pub enum PatchSource {
    Given(Patch),
    Kustomization(Placed<PathBuf>),
}

#[derive(Clone)]
pub struct Patch {
    /// A pattern for the names of the CRDs to patch. `None` is all.
    pub crd: Option<Placed<String>>,
    /// RFC 6902 operations.
    pub json: Vec<Placed<Map<String, Value>>>,
    /// An RFC 7386 merge patch.
    pub merge: Option<Map<String, Value>>,
}

pub struct Output {
    pub destination: &'static dyn Destination,
    /// The file or folder that the user named. With none, each file goes back where it came from: a manifest to its
    /// own path, and Go code to its package.
    pub path: Option<PathBuf>,
    /// Its files are not written, but left for the frontend to print.
    pub is_printed: bool,
    pub place: Option<Span>,
    pub options: Options,
    /// Applied after the target's.
    pub overrides: Option<Placed<PathBuf>>,
    pub amendments: Amendments,
}

impl Job {
    pub fn new(frontend: Frontend, targets: Vec<Target>) -> Job {
        Job {
            frontend,
            root: PathBuf::new(),
            release: Release::NEWEST,
            kubernetes: None,
            servers: KubernetesChoice::Unchosen,
            budget: Budget::default(),
            targets,
            given: Staged::default(),
            printed_by: Mutex::default(),
            writers: OnceLock::new(),
            settings: OnceLock::new(),
            commands: Commands::default(),
            kept: Kept::default(),
            conversions: Conversions::default(),
            kustomize: Kustomize::default(),
            loader: Loader::default(),
        }
    }

    /// The paths of the outputs at or above a real path, each with the index of its target.
    pub fn outputs_around<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = (usize, &'a Path)> {
        let writers = self.writers.get_or_init(|| {
            let mut writers: FxHashMap<PathBuf, Vec<usize>> = FxHashMap::default();
            for (index, target) in self.targets.iter().enumerate() {
                for path in target.outputs.iter().filter_map(|output| output.path.as_ref()) {
                    writers.entry(real_path(path)).or_default().push(index);
                }
            }
            writers
        });
        path.ancestors().flat_map(|place| writers.get(place).into_iter().flatten().map(move |index| (*index, place)))
    }

    /// True for the real path of a file of overrides, or of the kept differences.
    pub fn is_a_setting(&self, path: &Path) -> bool {
        let settings = self.settings.get_or_init(|| {
            let overrides = self.overrides_files().map(|file| file.value.as_path());
            overrides.chain([self.kept.name.as_ref()]).map(real_path).collect()
        });
        settings.contains(path)
    }

    /// Those of the targets and of their outputs. One may come twice.
    pub fn overrides_files(&self) -> impl Iterator<Item = &Placed<PathBuf>> {
        self.targets.iter().flat_map(|target| {
            target.overrides.iter().chain(target.outputs.iter().filter_map(|output| output.overrides.as_ref()))
        })
    }
}

impl Target {
    pub fn reads(&self, wanted: &Packages) -> bool {
        matches!(&self.source.value, SourceKind::Go { packages, .. } if packages == wanted)
    }

    pub fn new(source: SourceKind, overrides: Option<PathBuf>, outputs: Vec<Output>) -> Target {
        let overrides = overrides.map(Placed::nowhere);
        Target {
            source: Placed::nowhere(source),
            overrides,
            channel: None,
            amendments: Amendments::default(),
            at_install: Amendments::default(),
            outputs,
            copies: Vec::new(),
        }
    }

    /// True if kustomize patches its CRDs before they are written.
    pub fn applies_a_kustomization(&self) -> bool {
        let amendments = self.outputs.iter().map(|output| &output.amendments).chain([&self.amendments]);
        amendments.flat_map(|it| &it.patches).any(|patch| matches!(patch, PatchSource::Kustomization(_)))
    }

    /// Whether it only documents its CRDs, so that no cluster gets them from it.
    pub fn is_only_documentation(&self) -> bool {
        !self.outputs.is_empty() && self.outputs.iter().all(|output| output.destination.is_documentation())
    }
}

impl<T> Placed<T> {
    pub fn nowhere(value: T) -> Placed<T> {
        Placed { value, place: None }
    }
}

impl Packages {
    pub fn new(patterns: &[String], build_tags: Option<&[String]>) -> Packages {
        let build_tags = build_tags.map_or_else(|| vec![DEFAULT_BUILD_TAG.to_owned()], <[String]>::to_vec);
        Packages { patterns: patterns.to_vec(), build_tags }
    }
}

impl Output {
    /// `None` is in place.
    pub fn to_folder(path: Option<PathBuf>) -> Output {
        let destination: &dyn Destination = if path.is_some() { &Folder } else { &InPlace };
        let (options, amendments) = Default::default();
        Output { destination, path, is_printed: false, place: None, options, overrides: None, amendments }
    }

    pub fn printed() -> Output {
        Output { is_printed: true, ..Output::to_folder(None) }
    }

    /// Whether it may define another API than its target does.
    pub fn is_a_variant(&self) -> bool {
        self.overrides.is_some() || !self.amendments.patches.is_empty()
    }
}
