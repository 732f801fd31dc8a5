//! Finds the kinds of a Go program and gives the schema of each version.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::crd::schema::{Schema, SchemaPath, Type};
use crate::crd::{Crd, OBJECT_META};
use crate::overrides::{Ending, Engine, Lookup, Shortener};
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::types::compat::Switch;
use crate::types::go::{self, Declaration, Package, Program, Types};
use crate::types::lower::{Conflicts, Lowerer};
use crate::types::marker::Marker;

#[derive(Clone, Copy)]
pub struct Settings {
    pub go: go::Options,
    pub max_description: Option<usize>,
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
    /// The packages of each group, with their versions.
    groups: FxHashMap<Text, Vec<(Text, Arc<Package>)>>,
    indexed: FxHashSet<*const Package>,
    surveyed: FxHashMap<*const Schema, Arc<Schema>>,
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

    pub(super) fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.diagnostics.report(error)).ok()
    }

    /// Files a package under its group, which it returns. `None` if it is skipped, or filed already.
    fn index(&mut self, package: &Arc<Package>) -> Option<Text> {
        if !self.indexed.insert(Arc::as_ptr(package)) {
            return None;
        }
        let release = self.settings.go.release;
        let found = package.markers(&["groupName", "versionName", "kubebuilder:skip"], release, |_| true);
        let markers: Vec<Marker> = found.into_iter().filter_map(|marker| self.keep(marker)).collect();
        let text = |name: &str| markers.iter().find(|marker| marker.is(name)).map(Marker::text);
        if text("kubebuilder:skip").is_some() {
            return None;
        }
        let place = match text("groupName") {
            Some(group) => Some((group, text("versionName").unwrap_or_else(|| package.name.clone()))),
            None => release.has(Switch::GrouplessKinds).then(Default::default),
        };
        let Some((group, version)) = place else { return Some(Text::default()) };
        self.groups.entry(group.clone()).or_default().push((version, Arc::clone(package)));
        Some(group)
    }

    /// Each kind of the root packages once, in controller-gen's order.
    pub(super) fn kinds(&mut self) -> Vec<Kind> {
        let mut kinds = BTreeMap::new();
        for root in &self.program.roots {
            self.diagnostics.report_all(root.package.stray_markers(self.settings.go.release));
            let Some(group) = self.index(&root.package) else { continue };
            for declaration in root.package.declarations().filter(|declaration| root.includes(declaration.source())) {
                if self.keep(self.program.is_kind(&declaration)) == Some(true) {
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
        let packages = self.groups.get(&kind.group).into_iter().flatten();
        let mut versions: Vec<(Text, Declaration)> = packages
            .filter_map(|(version, package)| Some((version.clone(), package.declaration(kind.declaration.name())?)))
            .collect();
        versions.sort_by(|left, right| left.0.cmp(&right.0));
        versions
    }

    /// Gives one version of `crd` the schema of `declaration`, with the overrides applied.
    pub(super) fn fill(&mut self, crd: &mut Crd, version: usize, declaration: &Declaration) {
        let id = self.types.add(declaration);
        let lowered = self.lowerer.root(&self.types.model, id);
        let Some(mut root) = self.keep(lowered) else { return };
        if let Some(metadata) = root.properties.get_mut("metadata") {
            let mut plain = Schema::of(Type::Object);
            plain.origin.place = metadata.origin.place.clone();
            *metadata = Arc::new(plain);
        }
        crd.set_schema(version, Arc::new(root));
        self.engine.apply_to_version(crd, version);
        let Some(schema) = &mut crd.schemas[version] else { return };
        self.survey(schema, false, &mut SchemaPath::default());
        if let Some(shortener) = &mut self.shortener {
            *schema = shortener.all(schema);
        }
    }

    /// Reports the faults that no override hid.
    fn survey(&mut self, schema: &Arc<Schema>, in_embedded_resource: bool, path: &mut SchemaPath) {
        if self.surveyed.insert(Arc::as_ptr(schema), Arc::clone(schema)).is_some() {
            return;
        }
        self.diagnostics.report_all(schema.origin.faults.iter().cloned());
        let is_bare =
            schema.properties.is_empty() && !schema.preserves_unknown_fields() && schema.origin.edits.is_empty();
        if schema.origin.type_name() == Some(OBJECT_META) && is_bare && !in_embedded_resource {
            let warning = Diagnostic::of(
                crate::text::code::EMBEDDED_METADATA_PRUNED,
                format!("the API server will prune the labels and annotations of {path}"),
            );
            self.diagnostics.report(warning.at(schema.origin.span()).help("pass generateEmbeddedObjectMeta=true"));
        }
        for (name, child) in schema.children() {
            path.0.push(name.cloned());
            self.survey(child, schema.embedded_resource, path);
            path.0.pop();
        }
    }

    /// Checks the names in the overrides that no schema used.
    pub fn finish(&mut self) {
        let Some(root) = self.program.roots.first() else { return };
        self.engine.check_types(|name| {
            let (path, short) = name.rsplit_once('.').unwrap_or(("", name));
            let Some(package) = Some(path)
                .filter(|path| !path.is_empty())
                .and_then(|path| self.program.import(&root.package, path).ok())
            else {
                return Lookup::Missing(self.types.model.types.iter().map(|known| known.name.clone()).collect());
            };
            let Some(declaration) = self.program.declaration(&package, short) else {
                let used = self.types.model.types.iter().map(|known| known.name.clone());
                return Lookup::Missing(
                    package.type_names().map(|known| format!("{path}.{known}").into()).chain(used).collect(),
                );
            };
            let id = self.types.add(&declaration);
            Lookup::Found(Arc::new(self.lowerer.root(&self.types.model, id).unwrap_or_default()))
        });
    }
}
