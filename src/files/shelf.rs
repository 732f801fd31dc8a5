//! Holds the CRDs of a large input without their schemas, and reads each again when it is needed.
//!
//! A parsed schema takes four times the room of its text. The text has to stay, since messages quote it.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::manifest::Manifest;
use crate::crd::{Crd, canonical};
use crate::text::diagnostic::Diagnostics;
use crate::text::source::Source;

/// Up to this many bytes of text are kept parsed, which is quicker than reading them twice.
pub const ROOM: usize = 8 << 20;

/// A CRD that may have to be read again before its schemas can be seen.
pub trait Held: Sync {
    /// The CRD for its names, versions and places. Its schemas may be missing.
    fn outline(&self) -> &Crd;
    fn whole(&self) -> Cow<'_, Crd>;

    /// See `canonical::size`.
    fn size(&self) -> usize {
        canonical::size(&self.whole())
    }
}

impl Held for Crd {
    fn outline(&self) -> &Crd {
        self
    }

    fn whole(&self) -> Cow<'_, Crd> {
        Cow::Borrowed(self)
    }
}

pub struct Shelved {
    crd: Crd,
    /// The text whose only CRD this is, if its schemas were let go.
    source: Option<Arc<Source>>,
    /// Measured when it is first read again, so that a summary need not read it a third time.
    size: OnceLock<usize>,
}

impl From<Crd> for Shelved {
    fn from(crd: Crd) -> Shelved {
        Shelved { crd, source: None, size: OnceLock::new() }
    }
}

impl Held for Shelved {
    fn outline(&self) -> &Crd {
        &self.crd
    }

    fn whole(&self) -> Cow<'_, Crd> {
        let Some(source) = &self.source else { return Cow::Borrowed(&self.crd) };
        // Its warnings were reported when it was first read.
        let manifest = Manifest::parse(Arc::clone(source), &mut Diagnostics::default());
        let crd = manifest.expect("the same text has been read before").crds.remove(0);
        self.size.get_or_init(|| canonical::size(&crd));
        Cow::Owned(crd)
    }

    fn size(&self) -> usize {
        self.size.get().copied().unwrap_or_else(|| canonical::size(&self.whole()))
    }
}

/// Decides, for the files of one input, whether their schemas stay in memory.
#[derive(Clone, Copy)]
pub struct Shelf {
    is_large: bool,
}

impl Shelf {
    pub fn for_input(sources: &[Arc<Source>]) -> Shelf {
        Shelf { is_large: sources.iter().map(|source| source.text.len()).sum::<usize>() > ROOM }
    }

    /// Takes the CRDs out of a manifest, which keeps its other objects.
    pub fn take(self, manifest: &mut Manifest) -> Vec<Shelved> {
        let mut crds = std::mem::take(&mut manifest.crds);
        // A file can only be read whole, so a bundle would be read once for each of its CRDs.
        if !self.is_large || crds.len() != 1 {
            return crds.into_iter().map(Shelved::from).collect();
        }
        manifest.forget_specs_of_crds();
        let mut crd = crds.remove(0);
        crd.schemas.fill(None);
        vec![Shelved { crd, source: Some(Arc::clone(&manifest.source)), size: OnceLock::new() }]
    }
}
