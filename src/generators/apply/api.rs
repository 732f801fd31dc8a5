//! Which types of a package get builders, and where those go.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashSet;

use super::client_tags::ClientTags;
use super::members::Member;
use crate::generators::go_code::{OwnMarkers, definition};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::source::Span;
use crate::types::compat::{Release, Switch};
use crate::types::go::{CommentsAbove, Declaration, GoType, Kind, Named, NamedKey, Program, Root};
use crate::types::marker::{self, Target};

pub const META: &str = "k8s.io/apimachinery/pkg/apis/meta/v1";
pub const DEFAULT_FOLDER: &str = "applyconfiguration";
const GENERATE: &str = "kubebuilder:ac:generate";
const FOLDER: &str = "kubebuilder:ac:output:package";

#[rustfmt::skip]
pub static MARKERS: OwnMarkers = OwnMarkers { generator: "applyconfiguration", prefix: "kubebuilder:ac:", definitions: &[
    definition(GENERATE, &[Target::Package, Target::Type], marker::Kind::Bool,
        "On a package, turns apply configurations on. On a type there, says whether it is a resource that gets one; the default is whether it has kubebuilder:resource."),
    definition(FOLDER, &[Target::Package], marker::Kind::Str,
        "The folder for the apply configurations, from the package's own. The default is applyconfiguration."),
]};

/// What holds for a whole run.
pub struct Settings<'a> {
    pub program: &'a Program,
    pub release: Release,
    pub keeps_traps: bool,
    /// The import path of each builder that exists already, by the full name of its type.
    pub external: BTreeMap<String, String>,
}

/// A package that asks for builders.
pub struct Api<'a> {
    pub root: &'a Root,
    /// The folder with utils.go, and its import path.
    pub folder: PathBuf,
    pub base_path: String,
    /// The builders' folder below that, such as `api/v1`.
    pub subfolder: String,
    pub group: String,
    pub version: String,
    /// By name, in any case.
    pub subjects: Vec<Subject>,
    /// The names of the structs that other builders take as builders.
    pub reached: FxHashSet<String>,
    /// The resources that can be applied.
    pub resources: Vec<Declaration>,
    /// The types for which controller-gen makes a schema. With none, there are no `Extract` functions.
    pub schema_roots: Vec<Declaration>,
}

pub struct Subject {
    pub declaration: Declaration,
    pub comments: CommentsAbove,
    pub tags: ClientTags,
}

impl Subject {
    pub fn name(&self) -> &str {
        self.declaration.name()
    }
}

impl Settings<'_> {
    /// For controller-gen's code where that is of no use. `effect` says why.
    pub fn broken(&self, effect: &str, place: Span, help: &str) -> Diagnostic {
        let message = format!("the apply configuration is controller-gen's, and {effect}");
        Diagnostic::of(code::BROKEN_BUILDER, message).at(place).help(format!("{help}, or use a project file"))
    }
}

impl<'a> Api<'a> {
    /// `None` unless the package has the marker.
    pub fn of(root: &'a Root, settings: &Settings, diagnostics: &mut Diagnostics) -> Option<Api<'a>> {
        let on_package = MARKERS.read(root.package.free_marker_lines(), Target::Package, settings.release, diagnostics);
        if on_package.first(GENERATE)? != true {
            return None;
        }

        let relative = on_package.first(FOLDER).and_then(|value| value.as_str()).unwrap_or(DEFAULT_FOLDER);
        let import_path = root.package.import_path.as_str();
        let mut last_parts = import_path.rsplit('/');
        let (version, parent) = (last_parts.next().unwrap_or_default(), last_parts.next().unwrap_or_default());
        let mut api = Api {
            root,
            folder: joined(&root.folder, relative),
            base_path: joined(Path::new(import_path), relative).to_string_lossy().replace('\\', "/"),
            subfolder: format!("{parent}/{version}").trim_start_matches('/').to_lowercase(),
            group: group(root, parent, settings, diagnostics)?,
            version: version.to_owned(),
            subjects: Vec::new(),
            reached: FxHashSet::default(),
            resources: Vec::new(),
            schema_roots: Vec::new(),
        };
        api.find_subjects(settings, diagnostics);
        if api.subjects.is_empty() {
            let message = format!("{import_path} asks for apply configurations, and has no resource to make one for");
            let help = "mark each kind +kubebuilder:resource or +kubebuilder:ac:generate=true";
            diagnostics.report(Diagnostic::of(code::NO_KINDS, message).help(help));
        }
        Some(api)
    }

    pub fn builders_path(&self) -> String {
        format!("{}/{}", self.base_path, self.subfolder)
    }

    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }

    fn find_subjects(&mut self, settings: &Settings, diagnostics: &mut Diagnostics) {
        let mut candidates = self.candidates(settings, diagnostics);

        // Follow the resources to all that they hold.
        let mut pending = Vec::new();
        for Subject { declaration, tags, .. } in &candidates {
            if tags.is_applied() {
                self.resources.push(declaration.clone());
                pending.push(Named::of(declaration.clone()).into_type());
            }
            let inputs = tags.applied_inputs.iter().map(|name| name.rsplit_once('.').unwrap_or(("", name)));
            let own = inputs.filter(|(path, _)| path.is_empty() || *path == self.root.package.import_path);
            pending.extend(
                own.filter_map(|(_, name)| self.root.package.declaration(name)).map(|it| Named::of(it).into_type()),
            );
        }
        let mut seen = FxHashSet::default();
        while let Some(go_type) = pending.pop() {
            self.follow(&go_type, settings, &mut seen, &mut pending);
        }

        // A resource cannot be applied without its metadata.
        candidates.retain(|subject| {
            let members = || Member::all_of(&Named::of(subject.declaration.clone()).into_type(), settings);
            self.reached.contains(subject.name())
                && (!subject.tags.is_resource || members().iter().any(|member| member.embeds_meta("ObjectMeta")))
        });
        candidates.sort_by_cached_key(|subject| subject.name().to_lowercase());
        for pair in candidates.windows(2).filter(|pair| pair[0].name().to_lowercase() == pair[1].name().to_lowercase())
        {
            let message =
                format!("the apply configurations of {} and {} would share a file", pair[0].name(), pair[1].name());
            diagnostics
                .report(Diagnostic::error(message).at(pair[1].declaration.span()).help("rename one of the types"));
        }
        self.subjects = candidates;
    }

    /// Every type of the package, with what its markers say.
    fn candidates(&mut self, settings: &Settings, diagnostics: &mut Diagnostics) -> Vec<Subject> {
        let release = settings.release;
        let (mut aliases, declared): (Vec<_>, Vec<_>) =
            self.root.package.declarations().partition(Declaration::is_alias);
        aliases.sort_by(|left, right| left.name().cmp(right.name()));
        let mut comments_of_aliases: BTreeMap<String, Vec<CommentsAbove>> = BTreeMap::new();
        for alias in aliases {
            if let Kind::Named(target) = settings.program.unaliased(&Named::of(alias.clone()).into_type()).kind {
                comments_of_aliases.entry(target.full_name()).or_default().push(alias.comments_above());
            }
        }

        let mut candidates = Vec::new();
        for declaration in declared {
            // A type without comments takes those of an alias.
            let mut comments = declaration.comments_above();
            for of_alias in comments_of_aliases.remove(&Named::of(declaration.clone()).full_name()).unwrap_or_default()
            {
                comments = comments.or(of_alias);
            }

            let resource = declaration.marker_lines().find_map(|line| {
                let parsed = marker::parse(line.text, Target::Type, release, || line.span.clone())?;
                parsed.ok().filter(|marker| marker.is("kubebuilder:resource"))
            });
            let on_type = MARKERS.read(declaration.marker_lines(), Target::Type, release, diagnostics);
            let is_enabled = on_type.first(GENERATE).map_or(resource.is_some(), |value| *value == true);
            let mut tags = ClientTags::parse(comments.lines());
            tags.is_resource |= is_enabled;
            if release.has(Switch::ExtractFunctions) {
                tags.is_cluster_scoped |=
                    is_enabled && resource.as_ref().is_some_and(|it| it.value["scope"] == "Cluster");
                let has_schema =
                    if release.has(Switch::SchemasOfEnabledTypes) { is_enabled } else { resource.is_some() };
                if has_schema {
                    self.schema_roots.push(declaration.clone());
                }
            }
            candidates.push(Subject { declaration, comments, tags });
        }
        candidates
    }

    /// Notes a struct of the package as reached, and adds the types that this one is made of to `pending`.
    fn follow(
        &mut self,
        go_type: &GoType,
        settings: &Settings,
        seen: &mut FxHashSet<NamedKey>,
        pending: &mut Vec<GoType>,
    ) {
        match &settings.program.unaliased(go_type).kind {
            Kind::Named(named) if named.declaration.package.import_path != self.root.package.import_path => {
                pending.extend(named.arguments.iter().cloned());
            }
            Kind::Named(named) if seen.insert(named.key()) => {
                let has_json = Member::all_of(go_type, settings).iter().any(|member| member.tag.is_some());
                // A generic struct is used as it is.
                if has_json && named.arguments.is_empty() {
                    self.reached.insert(named.declaration.name().to_owned());
                }
                pending.push(settings.program.underlying(go_type));
            }
            Kind::Struct(structure) => pending.extend(structure.fields().map(|field| field.go_type(settings.program))),
            Kind::Pointer(item) | Kind::Slice(item) | Kind::Array { item, .. } => pending.push(GoType::clone(item)),
            Kind::Map { key, value } => pending.extend([GoType::clone(key), GoType::clone(value)]),
            _ => {}
        }
    }
}

/// `parent` is the name of the folder above the package.
fn group(root: &Root, parent: &str, settings: &Settings, diagnostics: &mut Diagnostics) -> Option<String> {
    let markers = root.package.markers(&["groupName"], settings.release, |_| true);
    let markers: Vec<_> = markers.into_iter().filter_map(|marker| diagnostics.report_err(marker)).collect();
    if let Some(in_doc) = markers.iter().find(|marker| Path::new(&marker.span.source.name).ends_with("doc.go")) {
        return Some(in_doc.text().into());
    }
    let reads_any_file = settings.release.has(Switch::GroupOfBuildersFromAnyFile);
    match markers.first() {
        Some(marker) if reads_any_file || !settings.keeps_traps => Some(marker.text().into()),
        Some(marker) => {
            let effect = format!("takes `{parent}` for the API group");
            diagnostics.report(settings.broken(&effect, marker.span.clone(), "move this marker into doc.go"));
            Some(parent.to_owned())
        }
        None if reads_any_file => {
            let error = Diagnostic::error(format!("the package {} has no API group", root.package.import_path));
            diagnostics.report(error.help("add `// +groupName=example.com` beside its +kubebuilder:ac:generate"));
            None
        }
        None => Some(parent.to_owned()),
    }
}

/// As Go joins paths: `..` takes back a part, and a leading slash means nothing.
fn joined(start: &Path, relative: &str) -> PathBuf {
    let mut path = start.to_owned();
    for part in Path::new(relative).components() {
        match part {
            Component::ParentDir if path.file_name().is_some() => drop(path.pop()),
            Component::ParentDir | Component::Normal(_) => path.push(part),
            _ => {}
        }
    }
    path
}
