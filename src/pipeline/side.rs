//! Loads one side of `crdforge diff`: manifests or snapshots, from the disk or from a git revision.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use crate::changes::diff::Side;
use crate::changes::snapshot;
use crate::crd::Crd;
use crate::files::manifest::Manifest;
use crate::files::{git, input};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::Source;

#[derive(Default)]
pub struct Loaded {
    pub crds: Vec<Crd>,
    are_snapshots: bool,
    pub diagnostics: Diagnostics,
}

impl Loaded {
    pub fn from(argument: &str) -> Loaded {
        let mut all = Loaded::default();
        let sources = match git::split(argument) {
            Some((revision, path)) => from_git(revision, path),
            None => from_disk(argument, &mut all.diagnostics),
        };
        let sources = sources.unwrap_or_else(|error| vec![Err(error)]);
        for file in sources.into_par_iter().map(Loaded::parse).collect::<Vec<_>>() {
            all.diagnostics.report_all(file.diagnostics);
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
        all
    }

    fn parse(source: Result<Arc<Source>>) -> Loaded {
        let mut file = Loaded::default();
        let crds = source.and_then(|source| {
            file.are_snapshots = snapshot::is_snapshot(&source.text) || snapshot::has_extension(source.name.as_ref());
            match file.are_snapshots {
                true => Ok(vec![snapshot::read(&source)?]),
                false => Ok(Manifest::parse(source, &mut file.diagnostics)?.crds),
            }
        });
        file.crds = crds.map_err(|error| file.diagnostics.report(error)).unwrap_or_default();
        file
    }

    pub fn side(&self) -> Side<'_> {
        let side = if self.are_snapshots { Side::snapshots(&self.crds) } else { Side::manifests(&self.crds) };
        side.with_recogniser(|root| drop(crate::types::recognise::recognise(root, None, &[])))
    }
}

fn from_disk(argument: &str, diagnostics: &mut Diagnostics) -> Result<Vec<Result<Arc<Source>>>> {
    let is_folder = argument != input::STANDARD_INPUT && Path::new(argument).is_dir();
    let snapshots = if is_folder { snapshot::files_in(Path::new(argument))? } else { Vec::new() };
    let manifests = input::expand(Path::new(""), &[argument], diagnostics);
    let snapshots = snapshots.par_iter().map(|path| Source::read(path));
    Ok(snapshots.chain(manifests.par_iter().map(input::InputFile::read)).collect())
}

/// Picks the files that `from_disk` would pick in a checkout of the revision.
fn from_git(revision: &str, path: &str) -> Result<Vec<Result<Arc<Source>>>> {
    let mut repository = git::Repository::open()?;
    let files = repository.list(revision, path)?;
    let wanted = files.iter().filter(|file| {
        file.relative.is_empty()
            || input::has_manifest_extension(file.relative.as_ref())
            || (snapshot::has_extension(file.relative.as_ref()) && !file.relative.contains('/'))
    });
    wanted.map(|file| repository.read(file).map(Ok)).collect()
}
