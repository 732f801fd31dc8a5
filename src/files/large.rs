//! How every command gets through a large input: it works on a CRD while that is parsed, and then lets the schemas go.
//!
//! A parsed schema takes four times the room of its text, and a snapshot's twelve times. The text has to stay, since
//! messages quote it. So above `ROOM`, what is kept of a CRD is a `LazyCrd`, which parses its text again when it is needed.
//! `patch` needs nothing again, but its overrides take the CRDs in order, so it reads them in `batches` of that size.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::input::{self, InputFile};
use super::manifest::Manifest;
use crate::crd::{Crd, canonical};
use crate::text::diagnostic::{Diagnostics, Result};
use crate::text::source::Source;
use crate::text::yaml::Node;

/// Up to this many bytes of text are kept parsed, which is quicker than reading them twice.
const ROOM: usize = 8 << 20;
pub const READ_BEFORE: &str = "the same text has been read before";

/// `Manifest::parse`, or a function that does more.
pub type Parser = fn(Arc<Source>, &mut Diagnostics) -> Result<Manifest>;

/// A CRD that may have to be parsed again before its schemas can be seen.
#[derive(Clone)]
pub struct LazyCrd {
    crd: Crd,
    /// `None` if `crd` has its schemas.
    parse_again: Option<Arc<dyn Fn() -> Crd + Send + Sync>>,
    /// Measured when it is first parsed again, so that a summary need not do that a third time.
    size: OnceLock<usize>,
}

/// What is left of some manifests once each of their CRDs has been worked on.
pub struct Examined<T> {
    /// Without their CRDs.
    pub manifests: Vec<Manifest>,
    pub crds: Vec<LazyCrd>,
    /// One for each of `crds`.
    pub results: Vec<T>,
    /// The files that hold a CRD.
    pub sources_of_crds: Vec<Arc<Source>>,
}

impl From<Crd> for LazyCrd {
    fn from(crd: Crd) -> LazyCrd {
        LazyCrd { crd, parse_again: None, size: OnceLock::new() }
    }
}

impl LazyCrd {
    pub fn new(mut crd: Crd, parse_again: impl Fn() -> Crd + Send + Sync + 'static) -> LazyCrd {
        crd.schemas.fill(None);
        LazyCrd { parse_again: Some(Arc::new(parse_again)), ..crd.into() }
    }

    /// The CRD for its names, versions and places. Its schemas may be missing.
    pub fn outline(&self) -> &Crd {
        &self.crd
    }

    pub fn whole(&self) -> Cow<'_, Crd> {
        let Some(parse_again) = &self.parse_again else { return Cow::Borrowed(&self.crd) };
        let crd = parse_again();
        self.size.get_or_init(|| canonical::size(&crd));
        Cow::Owned(crd)
    }

    /// See `canonical::size`.
    pub fn size(&self) -> usize {
        self.size.get().copied().unwrap_or_else(|| canonical::size(&self.whole()))
    }
}

pub fn is_large<'a>(sources: impl IntoIterator<Item = &'a Arc<Source>>) -> bool {
    sources.into_iter().map(|source| source.text.len()).sum::<usize>() > ROOM
}

/// Parses the files in parallel, and gives each CRD to `work` with its node and its file. A file that fails is reported
/// and left out.
pub fn examine<T: Send>(
    sources: Vec<Arc<Source>>,
    parse: Parser,
    diagnostics: &mut Diagnostics,
    work: impl Fn(&Crd, &Node, &Manifest) -> T + Sync,
) -> Examined<T> {
    let is_large = is_large(&sources);
    let files = input::each_in_parallel(sources, diagnostics, |source, warnings| {
        let mut manifest = parse(source, warnings)?;
        let written: Vec<(&Crd, &Node)> = manifest.crds_as_written().collect();
        let results: Vec<T> = written.into_par_iter().map(|(crd, node)| work(crd, node, &manifest)).collect();
        let crds = take_crds(&mut manifest, parse, is_large);
        Ok((manifest, crds, results))
    });

    let mut all =
        Examined { manifests: Vec::new(), crds: Vec::new(), results: Vec::new(), sources_of_crds: Vec::new() };
    for (manifest, crds, results) in files {
        if !crds.is_empty() {
            all.sources_of_crds.push(Arc::clone(&manifest.source));
        }
        all.manifests.push(manifest);
        all.crds.extend(crds);
        all.results.extend(results);
    }
    all
}

/// The manifest keeps its other objects.
fn take_crds(manifest: &mut Manifest, parse: Parser, is_large: bool) -> Vec<LazyCrd> {
    let mut crds = std::mem::take(&mut manifest.crds);
    // A file can only be parsed whole, so a bundle would be parsed once for each of its CRDs.
    if !is_large || crds.len() != 1 {
        return crds.into_iter().map(LazyCrd::from).collect();
    }
    manifest.forget_specs_of_crds();
    let source = Arc::clone(&manifest.source);
    // Its warnings have been reported.
    let parse_again =
        move || parse(Arc::clone(&source), &mut Diagnostics::default()).expect(READ_BEFORE).crds.remove(0);
    vec![LazyCrd::new(crds.remove(0), parse_again)]
}

/// At least one, even for no files.
pub fn batches(files: Vec<InputFile>) -> Vec<Vec<InputFile>> {
    let mut batches = Vec::new();
    let mut batch = Vec::new();
    let mut bytes = 0;
    for file in files {
        if bytes > ROOM as u64 {
            batches.push(std::mem::take(&mut batch));
            bytes = 0;
        }
        // A file that cannot be measured is reported when it is read.
        bytes += file.path.metadata().map_or(0, |metadata| metadata.len());
        batch.push(file);
    }
    batches.push(batch);
    batches
}
