//! One side of a comparison, and how much it records.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::crd::schema::{Schema, SchemaPath};
use crate::crd::{Kubernetes, KubernetesChoice, canonical};
use crate::files::large::LazyCrd;
use crate::text::diagnostic::Diagnostic;
use crate::text::name_pattern::NamePattern;

/// In a schema that was read from a manifest, gives the nodes above some paths the names of their upstream types.
pub type Recogniser = fn(&mut Arc<Schema>, &[SchemaPath]);

/// An upstream type, by its full name, as one version of Kubernetes has it.
pub type BuiltIn = fn(&str, Kubernetes) -> Option<&'static Schema>;

#[derive(Clone, Copy)]
pub struct Side<'a> {
    crds: &'a [LazyCrd],
    origin: Origin,
    /// The names of the CRDs that gain a conversion webhook when they are installed.
    webhooks: &'a [NamePattern],
    pub(super) recogniser: Option<Recogniser>,
    pub(super) built_in: BuiltIn,
    pub(super) kubernetes: KubernetesChoice,
    pub(super) wants_witnesses: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Manifests,
    Generated,
    Snapshots,
}

/// What one side does not record cannot have changed.
#[derive(Clone, Copy)]
pub struct RecordedParts {
    /// Descriptions, messages, labels and annotations.
    pub prose: bool,
    /// The upstream fields that masks hide.
    pub hidden: bool,
}

/// The CRDs of one name. At least one side has it.
pub struct Namesakes<'a> {
    pub name: &'a str,
    pub old: Option<&'a LazyCrd>,
    pub new: Option<&'a LazyCrd>,
}

impl<'a> Side<'a> {
    fn new(crds: &'a [LazyCrd], origin: Origin) -> Side<'a> {
        Side {
            crds,
            origin,
            webhooks: &[],
            recogniser: None,
            built_in: |_, _| None,
            kubernetes: KubernetesChoice::Unchosen,
            wants_witnesses: true,
        }
    }

    /// CRDs read from YAML or JSON.
    pub fn manifests(crds: &'a [LazyCrd]) -> Side<'a> {
        Side::new(crds, Origin::Manifests)
    }

    /// CRDs built in this run.
    pub fn generated(crds: &'a [LazyCrd]) -> Side<'a> {
        Side::new(crds, Origin::Generated)
    }

    pub fn snapshots(crds: &'a [LazyCrd]) -> Side<'a> {
        Side::new(crds, Origin::Snapshots)
    }

    /// Declares, on the new side, that the CRDs whose names match gain a conversion webhook at install, as by a
    /// kustomize patch.
    pub fn with_webhooks(self, webhooks: &'a [NamePattern]) -> Side<'a> {
        Side { webhooks, ..self }
    }

    /// Lets a new side that was not generated in this run say which changes came from upstream types.
    /// The recogniser is called only for versions that changed.
    pub fn with_recogniser(self, recogniser: Recogniser) -> Side<'a> {
        Side { recogniser: Some(recogniser), ..self }
    }

    /// Lets a new side tell a change that Kubernetes made to one of its types from one that an override made.
    pub fn with_built_in_types(self, built_in: BuiltIn) -> Side<'a> {
        Side { built_in, ..self }
    }

    /// Says, on the new side, which API servers the CRDs are for.
    pub fn with_kubernetes(self, kubernetes: KubernetesChoice) -> Side<'a> {
        Side { kubernetes, ..self }
    }

    /// Says, on the new side, that no witness is needed. A change's impact is then what its rule suggests.
    pub fn without_witnesses(self) -> Side<'a> {
        Side { wants_witnesses: false, ..self }
    }

    /// Errors for the CRDs that cannot be paired by name. Identical copies of one CRD are fine.
    pub fn faults(self) -> Vec<Diagnostic> {
        let by_name = self.by_name();
        let mut errors = Vec::new();
        for lazy in self.crds {
            let crd = lazy.outline();
            let first = by_name[crd.name()];
            if crd.name().is_empty() {
                let error = Diagnostic::error("this CRD has no metadata.name").at(crd.span(""));
                errors.push(error.help("add one: CRDs are paired by name"));
            } else if !is_same(first, lazy) {
                let error = Diagnostic::error(format!("`{}` is defined twice, in different ways", crd.name()))
                    .at(crd.span(""))
                    .related(first.outline().span(""), "also defined here");
                errors.push(error.help("name a folder or glob that holds only one of them"));
            }
        }
        errors
    }

    /// The first CRD of each name.
    pub fn by_name(self) -> BTreeMap<&'a str, &'a LazyCrd> {
        let mut by_name = BTreeMap::new();
        for crd in self.crds {
            by_name.entry(crd.outline().name()).or_insert(crd);
        }
        by_name
    }

    pub(super) fn gains_webhook(self, crd: &str) -> bool {
        self.webhooks.iter().any(|pattern| pattern.matches(crd))
    }

    /// A snapshot is not a whole CRD, and generated CRDs have been validated already.
    pub(super) fn needs_validation(self) -> bool {
        self.origin == Origin::Manifests
    }

    /// Whether it was built in this run, so that its schemas say what the overrides did.
    pub(super) fn is_generated(self) -> bool {
        self.origin == Origin::Generated
    }

    pub fn shared_with(self, other: Side) -> RecordedParts {
        let origins = [self.origin, other.origin];
        RecordedParts { prose: !origins.contains(&Origin::Snapshots), hidden: !origins.contains(&Origin::Manifests) }
    }

    /// Each name on this side, the old one, or on the new, in order.
    pub fn paired_with(self, new: Side<'a>) -> Vec<Namesakes<'a>> {
        let old = self.by_name();
        let new = new.by_name();
        let names: BTreeSet<&str> = old.keys().chain(new.keys()).copied().collect();
        let namesakes = |name| Namesakes { name, old: old.get(name).copied(), new: new.get(name).copied() };
        names.into_iter().map(namesakes).collect()
    }
}

fn is_same(first: &LazyCrd, second: &LazyCrd) -> bool {
    if std::ptr::eq(first.outline(), second.outline()) {
        return true;
    }
    let (first, second) = (first.whole(), second.whole());
    first.schemas == second.schemas && canonical::document(&first) == canonical::document(&second)
}
