//! `crdforge diff OLD NEW`

use std::path::Path;
use std::sync::Arc;

use clap::ValueEnum;
use rayon::prelude::*;

use super::console::Console;
use crate::changes::diff::{self, Change, Format, Side};
use crate::changes::snapshot;
use crate::crd::Crd;
use crate::files::git;
use crate::files::input;
use crate::files::manifest::Manifest;
use crate::text::data::abandon;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result};
use crate::text::source::Source;

const EXAMPLES: &str = "\
Examples:
  crdforge diff v1.2.0:crds crds                       What changed since a release?
  crdforge diff main:snapshots snapshots -f markdown   A pull-request comment
  kubectl get crd -o yaml | crdforge diff - crds       What would applying crds/ do?";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A file, folder, glob or snapshots folder, the same as REVISION:PATH in git, or - for standard input
    old: String,
    /// The CRDs that replace them, named in any of the same ways
    new: String,
    /// How to print the changes
    #[arg(long, short, value_enum, default_value_t)]
    format: Format,
    /// Which changes make the exit code 1
    #[arg(long, value_enum, default_value_t, value_name = "CHANGES")]
    fail_on: FailOn,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum FailOn {
    #[default]
    Breaking,
    Any,
    Never,
}

pub fn run(args: Args, console: &mut Console) -> Result<()> {
    if args.old == input::STANDARD_INPUT && args.new == input::STANDARD_INPUT {
        return Err(Diagnostic::error("standard input can be only one side").help("save the other to a file"));
    }
    let (mut old, mut new) = rayon::join(|| Loaded::from(&args.old), || Loaded::from(&args.new));
    console.report_all(old.diagnostics.take().into_iter().chain(new.diagnostics.take()));
    if console.has_errors() {
        return Ok(());
    }
    let help = "name CRD manifests (.yaml, .yml or .json) or a snapshots folder";
    if old.crds.is_empty() && new.crds.is_empty() {
        return Err(Diagnostic::error(format!("neither `{}` nor `{}` holds a CRD", args.old, args.new)).help(help));
    }
    for (argument, _) in [(&args.old, &old), (&args.new, &new)].iter().filter(|(_, side)| side.crds.is_empty()) {
        console.report(Diagnostic::warning(format!("`{argument}` holds no CRD")).help(help));
    }
    let changes = diff::compare(old.side(), new.side());
    console.print_styled(&diff::render(args.format, &changes, old.side(), new.side()));
    let fails = match args.fail_on {
        FailOn::Breaking => changes.iter().any(Change::blocks),
        FailOn::Any => !changes.is_empty(),
        FailOn::Never => false,
    };
    if fails {
        console.record(Level::Finding);
    }
    abandon((old, new));
    Ok(())
}

#[derive(Default)]
struct Loaded {
    crds: Vec<Crd>,
    are_snapshots: bool,
    diagnostics: Diagnostics,
}

impl Loaded {
    fn from(argument: &str) -> Loaded {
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

    fn side(&self) -> Side<'_> {
        if self.are_snapshots { Side::snapshots(&self.crds) } else { Side::manifests(&self.crds) }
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
