//! The overrides, checked and ready to apply.

use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::crd::schema::{NamedType, PathPattern, Schema, SchemaPath};
use crate::text::data::Text;
use crate::text::source::Span;
use crate::types::lower::Depths;
use crate::types::marker::{Effect, Marker};

pub(super) const KEEP_UNKNOWN: &str = "kubebuilder:pruning:PreserveUnknownFields";

#[derive(Default)]
pub struct Overrides {
    /// By import path and name.
    pub(super) types: FxHashMap<Text, Override>,
    /// By import path.
    pub(super) packages: FxHashMap<Text, Override>,
    /// In file order.
    pub(super) paths: Vec<PathRule>,
    pub depths: Depths,
    index: OnceLock<Index>,
}

/// What is asked of the whole file again for each CRD or node, worked out once.
#[derive(Default)]
struct Index {
    /// The positions in `paths`, by the CRD that they name.
    by_crd: FxHashMap<Option<Text>, Vec<usize>>,
    /// The same, of only the rules that name a type.
    with_type_by_crd: FxHashMap<Option<Text>, Vec<usize>>,
    /// The offsets of the markers for unknown fields, in the rules that open an object only to save bytes.
    saving_markers: FxHashSet<u32>,
    has_masks: bool,
}

pub(super) struct PathRule {
    /// `None` for every CRD.
    pub crd: Option<Text>,
    /// `None` for every version.
    pub version: Option<Text>,
    pub pattern: PathPattern,
    /// For a key such as `CRD:TYPE`, whose pattern is `.**`: the type, or `PACKAGE.*`, that a node must have.
    pub only_type: Option<Text>,
    pub body: Override,
    /// The `goType` key.
    pub pinned_type: Option<Word>,
}

/// A path that the user declares to hold an upstream type.
pub struct Pin<'a> {
    pub path: SchemaPath,
    pub type_name: &'a str,
    pub span: &'a Span,
}

/// A name or text of the file, with its place.
pub(super) struct Word {
    pub text: Text,
    pub span: Span,
}

/// What to change in one type, field or path. format.rs has the keys that these come from.
pub(super) struct Override {
    /// The place of its key.
    pub span: Span,
    pub mask: Option<Mask>,
    pub drop_fields: Vec<Word>,
    pub forbid_fields: Vec<Word>,
    pub fields: Vec<(Text, Override)>,
    pub item: Option<Box<Override>>,
    pub description: Option<Word>,
    pub markers: Vec<Marker>,
    pub keywords: Vec<KeywordChange>,
    pub drop_rules: Vec<Word>,
    pub add_fields: Vec<(Text, Arc<Schema>)>,
    pub max_description: Option<DescriptionLimit>,
}

pub(super) struct Mask {
    /// The place of the `fieldMask` key, which says more about a hidden field than any name that is kept.
    pub key: Span,
    pub kept: Vec<Word>,
}

/// One keyword of `set` or `unset`.
pub(super) struct KeywordChange {
    pub name: Word,
    /// A schema that has only this keyword, or is empty if the keyword is to be removed.
    pub holder: Schema,
}

pub(super) struct DescriptionLimit {
    pub bytes: usize,
    pub span: Span,
}

impl Overrides {
    pub fn is_empty(&self) -> bool {
        self.types.is_empty() && self.packages.is_empty() && self.paths.is_empty()
    }

    /// Those at the top level of the file.
    pub(super) fn rules(&self) -> impl Iterator<Item = &Override> {
        self.types.values().chain(self.packages.values()).chain(self.paths.iter().map(|rule| &rule.body))
    }

    /// False for a line of other overrides, as those of a target are to those of its output.
    pub(super) fn has_line(&self, line: &Span) -> bool {
        self.rules().next().is_some_and(|rule| Arc::ptr_eq(&rule.span.source, &line.source))
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::default();
            for (position, rule) in self.paths.iter().enumerate() {
                index.by_crd.entry(rule.crd.clone()).or_default().push(position);
                if rule.only_type.is_some() {
                    index.with_type_by_crd.entry(rule.crd.clone()).or_default().push(position);
                }
            }
            for rule in self.rules() {
                if rule.opens_to_save_bytes() {
                    index.saving_markers.extend(rule.marker(KEEP_UNKNOWN).map(|marker| marker.span.start));
                }
                index.has_masks |= !rule.only_saves_bytes() && rule.hiding_line().or(rule.forbidding_line()).is_some();
            }
            index
        })
    }

    /// True if some rule hides or forbids fields for another reason than to save bytes.
    pub(super) fn has_masks(&self) -> bool {
        self.index().has_masks
    }

    /// True if this marker for unknown fields stands in a rule at the top level that only saves bytes.
    pub(super) fn is_to_save_bytes(&self, marker: &Span) -> bool {
        self.index().saving_markers.contains(&marker.start)
    }

    /// The positions of the path rules that apply to this version of this CRD, in file order.
    pub(super) fn paths_for(&self, crd: &str, version: &str) -> Vec<usize> {
        self.applying(&self.index().by_crd, crd, version)
    }

    fn applying(&self, by_crd: &FxHashMap<Option<Text>, Vec<usize>>, crd: &str, version: &str) -> Vec<usize> {
        if by_crd.is_empty() {
            return Vec::new();
        }
        let lists = [by_crd.get(&None), by_crd.get(&Some(crd.into()))];
        let mut positions: Vec<usize> = lists.into_iter().flatten().flatten().copied().collect();
        positions.retain(|position| self.paths[*position].version.as_ref().is_none_or(|name| name == version));
        positions.sort_unstable();
        positions
    }

    /// The overrides that name a type or its package, and that apply in this version of this CRD.
    pub(super) fn of_type(&self, named: &NamedType, crd: &str, version: &str) -> Vec<&Override> {
        let mut rules = Vec::from_iter(self.types.get(&named.name));
        rules.extend(self.of_package(&named.name));
        for position in self.applying(&self.index().with_type_by_crd, crd, version) {
            if self.paths[position].names_type(named) {
                rules.push(&self.paths[position].body);
            }
        }
        rules
    }

    /// The override of the package that a type belongs to.
    pub(super) fn of_package(&self, type_name: &str) -> Option<&Override> {
        // This is asked of every node of every schema, and few files have a rule for a package.
        if self.packages.is_empty() {
            return None;
        }
        let (package, _) = type_name.rsplit_once('.')?;
        self.packages.get(package)
    }

    pub fn pins(&self, crd: &str, version: &str) -> Vec<Pin<'_>> {
        let mut pins = Vec::new();
        for position in self.paths_for(crd, version) {
            let rule = &self.paths[position];
            if let Some(pinned) = &rule.pinned_type
                && let Some(path) = rule.pattern.only_path()
            {
                pins.push(Pin { path, type_name: &pinned.text, span: &pinned.span });
            }
        }
        pins
    }
}

impl PathRule {
    pub fn names_type(&self, named: &NamedType) -> bool {
        self.only_type.as_ref().is_some_and(|key| named.is_named_by(key))
    }
}

impl Override {
    /// The line that hides fields, if there is one.
    pub fn hiding_line(&self) -> Option<&Span> {
        let first_dropped = self.drop_fields.first().map(|word| &word.span);
        self.mask.as_ref().map(|mask| &mask.key).or(first_dropped)
    }

    pub fn forbidding_line(&self) -> Option<&Span> {
        self.forbid_fields.first().map(|word| &word.span)
    }

    /// Whether it only drops descriptions, or makes an open object of the value. Where such a rule misses, a CRD is
    /// larger and no more.
    pub fn only_saves_bytes(&self) -> bool {
        let opens = self.marker(KEEP_UNKNOWN).is_some();
        let other_markers = self.markers.len() - usize::from(opens) - usize::from(self.drops_properties().is_some());
        let hides = self.hiding_line().is_some() || self.drops_properties().is_some();
        let edits_fields = self.forbidding_line().is_some() || !self.fields.is_empty() || !self.add_fields.is_empty();
        let edits_keywords = other_markers > 0 || !self.keywords.is_empty() || !self.drop_rules.is_empty();
        (opens || !hides) && !edits_fields && !edits_keywords && self.item.is_none() && self.description.is_none()
    }

    /// Whether it drops checks and does nothing else, as a rule of `size --fit` does.
    pub fn opens_to_save_bytes(&self) -> bool {
        self.only_saves_bytes() && (!self.drop_fields.is_empty() || self.drops_properties().is_some())
    }

    pub fn marker(&self, name: &str) -> Option<&Marker> {
        self.markers.iter().find(|marker| marker.is(name))
    }

    /// The markers that change the CRD around the schema.
    pub fn crd_markers(&self) -> impl Iterator<Item = &Marker> {
        self.markers.iter().filter(|marker| matches!(marker.definition.effect, Effect::Crd(_)))
    }

    /// The marker that removes everything below the value, if there is one.
    pub fn drops_properties(&self) -> Option<&Marker> {
        self.marker("kubebuilder:validation:DropProperties")
            .or_else(|| self.marker("kubebuilder:validation:Schemaless"))
    }
}
