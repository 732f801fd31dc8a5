//! What a front door asks the pipeline to do. These types only describe; `build` does the work.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::door::Door;
use crate::crd::{Kubernetes, KubernetesChoice, Section};
use crate::files::ledger::Ledger;
use crate::generators::Generator;
use crate::overrides::gates::Channel;
use crate::server::size::Budget;
use crate::text::source::{Source, Span};
use crate::types::compat::Release;
use crate::types::go::{DEFAULT_BUILD_TAG, Loader};

pub struct Job {
    pub door: Door,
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
    /// Texts that stand in for files of their names.
    pub given: Vec<Arc<Source>>,
    /// Empty but for a project.
    pub ledger: Ledger,
    pub commands: Commands,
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
pub struct MetadataEntry {
    pub section: Section,
    pub key: String,
    pub value: String,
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
    pub destination: Destination,
    pub place: Option<Span>,
    /// What a new YAML file starts with, in place of its source's header or crdforge's mark.
    pub header: Option<String>,
    /// A pattern such as `crd-{plural}.yaml`.
    pub file_name: Option<String>,
    /// Applied after the target's.
    pub overrides: Option<Placed<PathBuf>>,
    pub drops_descriptions: bool,
    pub amendments: Amendments,
}

pub enum Destination {
    Folder(PathBuf, Syntax),
    Bundle(PathBuf, Syntax),
    Helm(PathBuf, HelmOptions),
    JsonSchema(PathBuf),
    /// The API reference: one page if the path ends in `.md`, and otherwise a folder with a page for each kind.
    Reference(PathBuf),
    /// A file or folder of the user's, in which only the CRDs are kept current.
    Copy(PathBuf),
    /// Each file goes back where it came from: a manifest to its own path, and Go code to its package.
    InPlace,
    /// The files that a folder would get, for the door to print.
    Stdout,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Yaml,
    Json,
}

/// The conditions and the sources of labels and annotations are expressions of Helm's.
pub struct HelmOptions {
    /// The strings with a `{{` that the project file gave, and that Helm is to render.
    pub directives: Vec<String>,
    pub conditionals: Vec<Conditional>,
    pub condition: Option<String>,
    pub labels_from: Option<String>,
    pub annotations_from: Option<String>,
}

/// Labels and annotations that are rendered only if a condition holds.
pub struct Conditional {
    pub condition: String,
    pub metadata: Vec<MetadataEntry>,
}

impl Job {
    pub fn new(door: Door, targets: Vec<Target>) -> Job {
        Job {
            door,
            root: PathBuf::new(),
            release: Release::DEFAULT,
            kubernetes: None,
            servers: KubernetesChoice::Unchosen,
            budget: Budget::default(),
            targets,
            given: Vec::new(),
            ledger: Ledger::default(),
            commands: Commands::default(),
            loader: Loader::default(),
        }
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
        }
    }

    /// Whether it only documents its CRDs, so that no cluster gets them from it.
    pub fn is_only_documentation(&self) -> bool {
        let is_reference = |output: &Output| matches!(output.destination, Destination::Reference(_));
        !self.outputs.is_empty() && self.outputs.iter().all(is_reference)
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
    pub fn to(destination: Destination) -> Output {
        Output {
            destination,
            place: None,
            header: None,
            file_name: None,
            overrides: None,
            drops_descriptions: false,
            amendments: Amendments::default(),
        }
    }
}

impl Destination {
    /// The folder or file that the user named.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Destination::Folder(path, _)
            | Destination::Bundle(path, _)
            | Destination::Helm(path, _)
            | Destination::JsonSchema(path)
            | Destination::Reference(path)
            | Destination::Copy(path) => Some(path),
            Destination::InPlace | Destination::Stdout => None,
        }
    }
}
