//! Loads one side of `crdforge diff`: manifests or snapshots, from the disk or from a git revision.

use std::path::Path;

use crate::changes::diff::Side;
use crate::changes::snapshot;
use crate::files::input;
use crate::files::large::{self, LazyCrd};
use crate::files::manifest::Manifest;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level};
use crate::types::recognise::recognise_above;
use crate::types::upstream::{self, Outlines};

#[derive(Default)]
pub struct Loaded {
    pub crds: Vec<LazyCrd>,
    are_snapshots: bool,
    pub diagnostics: Diagnostics,
}

impl Loaded {
    pub fn from(argument: &str) -> Loaded {
        let mut all = Loaded::default();
        let sources = input::read_sources(&[argument], is_wanted, &mut all.diagnostics);
        // Beside an empty side, every CRD would be new and no change would break anything.
        for empty in all.diagnostics.iter_mut().filter(|diagnostic| diagnostic.code == Some(code::EMPTY_PIPE)) {
            empty.level = Level::Error;
        }

        let (snapshots, manifests): (Vec<_>, Vec<_>) = sources
            .into_iter()
            .partition(|source| snapshot::is_snapshot(&source.text) || snapshot::has_extension(source.name.as_ref()));
        all.crds = large::examine(manifests, Manifest::parse, &mut all.diagnostics, |_, _, _| ()).crds;
        let is_large = large::is_large(&snapshots);
        let recorded = input::each_in_parallel(snapshots, &mut all.diagnostics, |source, _| {
            snapshot::read_lazily(&source, is_large)
        });
        all.are_snapshots = !recorded.is_empty();
        if all.are_snapshots && !all.crds.is_empty() {
            let error = Diagnostic::error(format!("`{argument}` holds both snapshots and manifests"));
            all.diagnostics.report(error.help("name only one kind"));
        }
        all.crds.extend(recorded);

        all.diagnostics.report_all(all.side().faults());
        // Recognition starts with this index. A core that waits for the other side can build it meanwhile.
        rayon::spawn(|| _ = Outlines::of(None));
        all
    }

    pub fn side(&self) -> Side<'_> {
        let side = if self.are_snapshots { Side::snapshots(&self.crds) } else { Side::manifests(&self.crds) };
        side.with_recogniser(recognise_above).with_built_in_types(upstream::schema_in)
    }
}

/// Snapshots count only directly in the folder. Those further down are of other variants of the same CRDs.
fn is_wanted(relative: &Path) -> bool {
    input::has_manifest_extension(relative) || (snapshot::has_extension(relative) && relative.iter().count() == 1)
}
