//! What `patch` keeps of a CRD once its file is rendered.

use rayon::prelude::*;

use crate::changes::report::pruned_fields;
use crate::crd::Crd;
use crate::generators::{Form, Unit};
use crate::server::size::{Budget, Size};
use crate::text::data::Text;
use crate::types::recognise::Sighting;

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
