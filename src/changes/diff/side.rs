//! One side of a comparison, and how much it knows.

use std::collections::BTreeMap;

use crate::crd::Crd;
use crate::crd::canonical;
use crate::text::diagnostic::Diagnostic;

#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub(super) crds: &'a [Crd],
    pub(super) knows: Knows,
}

/// What one side does not record cannot have changed.
#[derive(Clone, Copy)]
pub struct Knows {
    /// Descriptions, messages, labels and annotations.
    pub prose: bool,
    /// The upstream fields that masks hide.
    pub hidden: bool,
}

impl<'a> Side<'a> {
    /// CRDs read from YAML or JSON.
    pub fn manifests(crds: &'a [Crd]) -> Side<'a> {
        Side { crds, knows: Knows { prose: true, hidden: false } }
    }

    /// CRDs built in this run.
    pub fn generated(crds: &'a [Crd]) -> Side<'a> {
        Side { crds, knows: Knows { prose: true, hidden: true } }
    }

    pub fn snapshots(crds: &'a [Crd]) -> Side<'a> {
        Side { crds, knows: Knows { prose: false, hidden: true } }
    }

    /// Errors for the CRDs that cannot be paired by name. Identical copies of one CRD are fine.
    pub fn faults(self) -> Vec<Diagnostic> {
        let by_name = self.by_name();
        let fault = |crd: &Crd| {
            let first = by_name[crd.name()];
            let is_copy = || first.schemas == crd.schemas && canonical::document(first) == canonical::document(crd);
            let error = if crd.name().is_empty() {
                Diagnostic::error("this CRD has no metadata.name").help("add one: CRDs are paired by name")
            } else if std::ptr::eq(first, crd) || is_copy() {
                return None;
            } else {
                Diagnostic::error(format!("`{}` is defined twice, in different ways", crd.name()))
                    .related(first.span(""), "also defined here")
                    .help("name a folder or glob that holds only one of them")
            };
            Some(error.at(crd.span("")))
        };
        self.crds.iter().filter_map(fault).collect()
    }

    /// The first CRD of each name.
    pub(super) fn by_name(self) -> BTreeMap<&'a str, &'a Crd> {
        self.crds.iter().rev().map(|crd| (crd.name(), crd)).collect()
    }

    pub(super) fn shared_with(self, other: Side) -> Knows {
        Knows { prose: self.knows.prose && other.knows.prose, hidden: self.knows.hidden && other.knows.hidden }
    }

    /// Each name on either side, in order, with its CRD on this side and on the other.
    pub(super) fn paired_with(self, other: Side<'a>) -> Vec<(&'a str, Option<&'a Crd>, Option<&'a Crd>)> {
        let (here, there) = (self.by_name(), other.by_name());
        let mut names: Vec<&str> = here.keys().chain(there.keys()).copied().collect();
        names.sort_unstable();
        names.dedup();
        names.into_iter().map(|name| (name, here.get(name).copied(), there.get(name).copied())).collect()
    }
}
