//! Finds the kinds of a Go program and gives the schema of each version.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::crd::schema::{Schema, SchemaPath, Type};
use crate::crd::{Crd, OBJECT_META};
use crate::overrides::{Ending, Engine, Lookup, Shortener};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::types::compat::Switch;
use crate::types::go::{self, Declaration, Named, Package, Program, Types};
use crate::types::lower::{self, Conflicts, Lowerer};
use crate::types::marker::Marker;

#[derive(Clone, Copy)]
pub struct Settings {
    pub go: go::Options,
    pub max_description: Option<usize>,
    /// Whether a new CRD gets controller-gen's version annotation.
    pub has_stamp: bool,
}

/// One run of a generator over a program.
pub struct Api<'a, 'b> {
    pub(super) settings: Settings,
    pub(super) types: Types<'a>,
    pub(super) diagnostics: &'b mut Diagnostics,
    program: &'a Program,
    engine: &'b mut Engine<'a>,
    lowerer: Lowerer<'a>,
    shortener: Option<Shortener>,
    /// The packages of each API group.
    groups: FxHashMap<Text, Vec<VersionPackage>>,
    indexed: FxHashSet<*const Package>,
    /// The schemas whose faults are reported, by address. Each is kept so that its address is not reused.
    surveyed: FxHashMap<*const Schema, Arc<Schema>>,
}

/// A Go package that holds one version of an API group.
struct VersionPackage {
    version: Text,
    package: Arc<Package>,
}

pub struct Kind {
    pub group: Text,
    pub declaration: Declaration,
}

impl<'a, 'b> Api<'a, 'b> {
    pub fn new(
        program: &'a Program,
        settings: Settings,
        engine: &'b mut Engine<'a>,
        diagnostics: &'b mut Diagnostics,
    ) -> Self {
        let release = settings.go.release;
        let ending = if release.has(Switch::Ellipsis) { Ending::Ellipsis } else { Ending::Cut };
        Api {
            settings,
            types: Types::new(program, settings.go),
            diagnostics,
            program,
            lowerer: Lowerer::new(Conflicts::Like(release), &engine.overrides().depths),
            engine,
            shortener: settings.max_description.map(|max| Shortener::new(max, ending)),
            groups: FxHashMap::default(),
            indexed: FxHashSet::default(),
            surveyed: FxHashMap::default(),
        }
    }

    /// Files a package under its group, which it returns. `None` if it is skipped, or filed already.
    fn index(&mut self, package: &Arc<Package>) -> Option<Text> {
        if !self.indexed.insert(Arc::as_ptr(package)) {
            return None;
        }
        let release = self.settings.go.release;
        let found = package.markers(&["groupName", "versionName", "kubebuilder:skip"], release, |_| true);
        let markers: Vec<Marker> = found.into_iter().filter_map(|marker| self.diagnostics.report_err(marker)).collect();
        let text = |name: &str| markers.iter().find(|marker| marker.is(name)).map(Marker::text);
        if text("kubebuilder:skip").is_some() {
            return None;
        }
        let (group, version) = match text("groupName") {
            Some(group) => (group, text("versionName").unwrap_or_else(|| package.name.clone())),
            None if release.has(Switch::GrouplessKinds) => (Text::default(), Text::default()),
            // Older releases find the kinds of such a package, but no version of them.
            None => return Some(Text::default()),
        };
        self.groups.entry(group.clone()).or_default().push(VersionPackage { version, package: Arc::clone(package) });
        Some(group)
    }

    /// Each kind of the root packages once, in the order of `FindKubeKinds` in controller-tools' pkg/crd/gen.go.
    pub(super) fn kinds(&mut self) -> Vec<Kind> {
        let mut kinds = BTreeMap::new();
        for root in &self.program.roots {
            self.diagnostics.report_all(root.package.stray_markers(self.settings.go.release));
            let Some(group) = self.index(&root.package) else { continue };
            for declaration in root.package.declarations().filter(|declaration| root.includes(declaration.source())) {
                if self.diagnostics.report_err(self.program.is_kind(&declaration)) == Some(true) {
                    kinds
                        .entry(format!("{}.{group}", declaration.name()))
                        .or_insert(Kind { group: group.clone(), declaration });
                }
            }
        }
        kinds.into_values().collect()
    }

    /// The versions of a kind, by name. As in controller-gen, an imported package of the same group
    /// counts too, from the moment that an earlier kind has used it.
    pub(super) fn versions(&mut self, kind: &Kind) -> Vec<(Text, Declaration)> {
        for package in self.types.packages.clone() {
            self.index(&package);
        }
        let mut versions = Vec::new();
        for VersionPackage { version, package } in self.groups.get(&kind.group).into_iter().flatten() {
            if let Some(declaration) = package.declaration(kind.declaration.name()) {
                versions.push((version.clone(), declaration));
            }
        }
        versions.sort_by(|left, right| left.0.cmp(&right.0));
        versions
    }

    /// Whether a type embeds TypeMeta or ObjectMeta, itself or through the type that it is declared as.
    pub(super) fn is_resource(&self, declaration: &Declaration) -> bool {
        let underlying = self.program.underlying(&Named::of(declaration.clone()).into_type());
        let go::Kind::Struct(structure) = &underlying.kind else { return false };
        structure.fields().any(|field| field.is_embedded() && matches!(field.name(), "TypeMeta" | "ObjectMeta"))
    }

    /// Gives one version of `crd` the schema of `declaration`, with the overrides applied.
    pub(super) fn fill(&mut self, crd: &mut Crd, version: usize, declaration: &Declaration) {
        let id = self.types.add(declaration);
        let lowered = self.lowerer.root(&self.types.model, id);
        let Some(mut root) = self.diagnostics.report_err(lowered) else { return };
        // The server allows no schema for a resource's own metadata. As `FixTopLevelMetadata` in pkg/crd/gen.go.
        if let Some(metadata) = root.properties.get_mut("metadata") {
            let mut plain = Schema::of(Type::Object);
            plain.origin.place = metadata.origin.place.clone();
            *metadata = Arc::new(plain);
        }
        crd.set_schema(version, Arc::new(root));
        self.engine.apply_to_version(crd, version);
        let Some(schema) = &mut crd.schemas[version] else { return };
        self.survey(schema, None, &mut SchemaPath::default());
        if let Some(shortener) = &mut self.shortener {
            *schema = shortener.all(schema);
        }
    }

    /// Reports the faults that no override hid.
    fn survey(&mut self, schema: &Arc<Schema>, parent: Option<&Schema>, path: &mut SchemaPath) {
        if self.surveyed.insert(Arc::as_ptr(schema), Arc::clone(schema)).is_some() {
            return;
        }
        self.diagnostics.report_all(lower::standing_faults(schema));
        if is_pruned_metadata(schema, parent) {
            let message = format!("the API server will prune the labels and annotations of {path}");
            let warning = Diagnostic::of(code::EMBEDDED_METADATA_PRUNED, message).at(schema.origin.span());
            self.diagnostics.report(
                warning.help("set the option generateEmbeddedObjectMeta=true, or allow this code if they may be lost"),
            );
        }
        for (name, child) in schema.children() {
            path.push(name);
            self.survey(child, Some(schema), path);
            path.pop();
        }
    }

    /// Checks the names in the overrides that no schema used.
    pub fn finish(&mut self) {
        let Some(root) = self.program.roots.first() else { return };
        self.engine.check_types(|name| {
            let (path, _) = name.rsplit_once('.').unwrap_or_default();
            let mut candidates: Vec<Text> = Vec::new();
            if !path.is_empty() {
                if let Some(id) = self.types.add_named(name) {
                    return Lookup::Found(Arc::new(self.lowerer.root(&self.types.model, id).unwrap_or_default()));
                }
                if let Ok(package) = self.program.import(&root.package, path) {
                    candidates.extend(package.type_names().map(|known| Text::from(format!("{path}.{known}"))));
                }
            }
            candidates.extend(self.types.model.types.iter().map(|used| used.name.clone()));
            Lookup::Missing(candidates)
        });
    }
}

/// Whether this is an ObjectMeta whose schema lists no field, and that no override has attended to.
/// The server keeps the metadata of an embedded resource whatever its schema says.
fn is_pruned_metadata(schema: &Schema, parent: Option<&Schema>) -> bool {
    schema.origin.type_name() == Some(OBJECT_META)
        && schema.properties.is_empty()
        && !schema.preserves_unknown_fields()
        && schema.origin.edits.is_empty()
        && !parent.is_some_and(|parent| parent.embedded_resource)
}
