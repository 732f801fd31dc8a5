//! Loads one side of `crdforge diff`: manifests or snapshots, from the disk or from a git revision.

use std::path::Path;
use std::sync::Arc;

use crate::changes::diff::{Crds, Side};
use crate::changes::snapshot;
use crate::files::input;
use crate::files::manifest::Manifest;
use crate::files::shelf::{Shelf, Shelved};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result};
use crate::text::source::Source;
use crate::types::recognise::recognise_above;
use crate::types::upstream::{self, Outlines};

#[derive(Default)]
pub struct Loaded {
    pub crds: Vec<Shelved>,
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
        let shelf = Shelf::for_input(&sources);
        let parse = |source, warnings: &mut Diagnostics| Loaded::parse(source, shelf, warnings);
        for file in input::each_in_parallel(sources, &mut all.diagnostics, parse) {
            if file.crds.is_empty() {
                continue;
            }
            if !all.crds.is_empty() && all.are_snapshots != file.are_snapshots {
                let error = Diagnostic::error(format!("`{argument}` holds both snapshots and manifests"));
                all.diagnostics.report(error.help("name only one kind"));
            }
            all.are_snapshots = file.are_snapshots;
            all.crds.extend(file.crds);
        }
        all.diagnostics.report_all(all.side().faults());
        // Recognition starts with this index. A core that waits for the other side can build it meanwhile.
        rayon::spawn(|| _ = Outlines::of(None));
        all
    }

    fn parse(source: Arc<Source>, shelf: Shelf, warnings: &mut Diagnostics) -> Result<Loaded> {
        let are_snapshots = snapshot::is_snapshot(&source.text) || snapshot::has_extension(source.name.as_ref());
        let crds = if are_snapshots {
            vec![snapshot::read(&source)?.into()]
        } else {
            shelf.take(&mut Manifest::parse(source, warnings)?)
        };
        Ok(Loaded { crds, are_snapshots, ..Loaded::default() })
    }

    pub fn side(&self) -> Side<'_> {
        let crds = Crds::Shelved(&self.crds);
        let side = if self.are_snapshots { Side::snapshots(crds) } else { Side::manifests(crds) };
        side.with_recogniser(recognise_above).with_built_in_types(upstream::schema_in)
    }
}

/// Snapshots count only directly in the folder. Those further down are of other variants of the same CRDs.
fn is_wanted(relative: &Path) -> bool {
    input::has_manifest_extension(relative) || (snapshot::has_extension(relative) && relative.iter().count() == 1)
}
