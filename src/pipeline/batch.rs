//! Splits a large source into batches, for a frontend that has no use for a CRD once its file is rendered.

use rayon::prelude::*;

use crate::changes::report::pruned_fields;
use crate::crd::Crd;
use crate::files::input::InputFile;
use crate::files::shelf::ROOM;
use crate::generators::{Form, Unit};
use crate::server::size::{Budget, Size};
use crate::text::data::Text;
use crate::types::recognise::Sighting;

/// The part of a target's source that is built at one time.
pub enum Batch {
    Whole,
    Files { files: Vec<InputFile>, is_last: bool },
}

impl Batch {
    /// At least one, even for no files.
    pub fn split(all: Vec<InputFile>) -> Vec<Batch> {
        let mut batches = Vec::new();
        let mut files = Vec::new();
        let mut bytes = 0;
        for file in all {
            if bytes > ROOM as u64 {
                batches.push(Batch::Files { files: std::mem::take(&mut files), is_last: false });
                bytes = 0;
            }
            // A file that cannot be measured is reported when it is read.
            bytes += file.path.metadata().map_or(0, |metadata| metadata.len());
            files.push(file);
        }
        batches.push(Batch::Files { files, is_last: true });
        batches
    }

    pub fn is_last(&self) -> bool {
        !matches!(self, Batch::Files { is_last: false, .. })
    }
}

/// What is left to say about a patched CRD after its batch.
pub struct Summary {
    pub name: String,
    /// In bytes of JSON.
    pub size_before: u64,
    pub size_after: u64,
    /// The lines that name the fields that it has lost.
    pub pruned: Vec<String>,
    /// Each version's name, and the upstream types that were recognised in it.
    pub versions: Vec<(Text, Vec<Sighting>)>,
}

impl Summary {
    /// One for each CRD that was read from a manifest. It takes the units' sightings.
    pub fn of_all(units: &mut [Unit]) -> Vec<Summary> {
        let of_unit = |unit: &mut Unit| {
            let Form::Edit(edit) = &mut unit.form else { return Vec::new() };
            let sightings = std::mem::take(&mut edit.sightings);
            let crds = edit.manifest.crds.par_iter().zip(&unit.crds).zip(sightings);
            crds.map(|((given, patched), sightings)| Summary::of(given, patched, sightings)).collect()
        };
        units.par_iter_mut().flat_map_iter(of_unit).collect()
    }

    fn of(given: &Crd, patched: &Crd, mut sightings: Vec<Vec<Sighting>>) -> Summary {
        let size = |crd: &Crd| Size::of(crd, None, &Budget::default()).weight.bytes;
        let (size_before, size_after) = rayon::join(|| size(given), || size(patched));
        // A span would keep the whole text of its file alive.
        for sighting in sightings.iter_mut().flatten() {
            sighting.span = None;
        }
        let versions = given.versions().map(|version| version.name.into()).zip(sightings).collect();
        Summary {
            name: given.name().to_owned(),
            size_before,
            size_after,
            pruned: pruned_fields(given, patched),
            versions,
        }
    }
}
