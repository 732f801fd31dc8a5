//! `crdforge patch`

use std::collections::BTreeMap;
use std::path::PathBuf;

use rayon::prelude::*;

use super::console::{Console, Verbosity};
use super::project::Flags;
use super::{abandon, write};
use crate::crd::Crd;
use crate::files::input::STANDARD_INPUT;
use crate::files::plan::OutputFile;
use crate::overrides::patch::either;
use crate::pipeline::Build;
use crate::pipeline::patch::{self, Goal};
use crate::pipeline::project::DEFAULT_OVERRIDES;
use crate::server::size::{Budget, Size};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result, grouped};
use crate::types::recognise::{Recognition, Sighting};
use crate::types::upstream::brief_name;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  crdforge patch crds/ --config schemapatch-config.yaml --out slim/
  crdforge patch charts/operator/crds --in-place
  kustomize build config/crd | crdforge patch - | kubectl apply -f -")]
pub struct Args {
    /// Files, folders or globs of CRDs, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<String>,
    /// The overrides [default: schemapatch-config.yaml, if there is one]
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Write the files into this folder, not to standard output
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Change the files themselves
    #[arg(long, short, conflicts_with = "out")]
    in_place: bool,
}

pub fn run(args: Args, flags: Flags, console: &mut Console) -> Result<()> {
    if args.in_place && args.paths.iter().any(|path| path == STANDARD_INPUT) {
        let error = Diagnostic::error("standard input cannot be changed in place");
        return Err(error.help("leave out --in-place, and the result goes to standard output"));
    }
    let config = args.config.or_else(|| Some(PathBuf::from(DEFAULT_OVERRIDES)).filter(|path| path.exists()));
    let goal = match args.out {
        Some(folder) => Goal::Folder(folder),
        None if args.in_place => Goal::InPlace,
        None => Goal::Stdout,
    };
    let mut diagnostics = Diagnostics::default();
    // The CRDs may have been made from the types of any version, so a project's choice does not narrow those.
    let mut job = patch::job(args.paths.clone(), config.clone(), goal, flags.kubernetes.newest());
    job.servers = flags.kubernetes_here(console);
    let mut build = job.build(&mut diagnostics);
    let plan = build.plan(&mut diagnostics);
    if !diagnostics.has_errors() {
        if build.targets.iter().all(|target| target.crds().next().is_none()) {
            let message = format!("there is no CustomResourceDefinition in {}", args.paths.join(", "));
            console.report(Diagnostic::of(code::NO_CRDS, message).help("name the files or folders that hold the CRDs"));
        }
        summarise(&build, console);
        if config.is_none() {
            console.status(format!("there are no overrides: write {DEFAULT_OVERRIDES}, or name a file with --config"));
        }
    }
    console.report_all(diagnostics);
    if !console.failed() {
        console.print(&stream(&build.printed));
        write::carry_out(&plan, &[])?;
        write::announce(&plan, &[], console);
    }
    abandon((build, plan));
    Ok(())
}

/// One file keeps its line ends and its mark, unless it is UTF-16. Several become one YAML stream.
fn stream(files: &[OutputFile]) -> String {
    if let [OutputFile { text, edit_of: Some(original), .. }] = files {
        return String::from_utf8(original.source.encoding.encode(text).into_owned()).unwrap_or_else(|_| text.clone());
    }
    let mut all = String::with_capacity(files.iter().map(|file| file.text.len() + "\n---\n".len()).sum());
    for OutputFile { text, .. } in files {
        if !all.is_empty() && !all.ends_with('\n') {
            all.push('\n');
        }
        if !all.is_empty() && !text.starts_with("---") {
            all.push_str("---\n");
        }
        all.push_str(text);
    }
    all
}

fn summarise(build: &Build, console: &Console) {
    let mut patched: Vec<(&Crd, &Crd, &[Vec<Sighting>])> = Vec::new();
    for unit in build.targets.iter().flat_map(|target| &target.units) {
        let Some(edit) = unit.edit() else { continue };
        for ((given, crd), sightings) in edit.manifest.crds.iter().zip(&unit.crds).zip(&edit.sightings) {
            patched.push((given, crd, sightings));
        }
    }
    let sizes: Vec<String> = patched.par_iter().map(|(given, crd, _)| sizes(given, crd)).collect();
    for (line, (given, _, sightings)) in sizes.iter().zip(&patched) {
        console.status(line);
        if console.verbosity == Verbosity::Verbose {
            for line in recognised_types(given, sightings) {
                console.status(line);
            }
        }
    }
}

fn sizes(given: &Crd, patched: &Crd) -> String {
    let bytes = |crd: &Crd| Size::of(crd, None, &Budget::default()).weight.bytes;
    let (before, after) = rayon::join(|| bytes(given), || bytes(patched));
    let change = match after <= before {
        true => format!("saved {} ({}%)", grouped(before - after), (before - after) * 100 / before),
        false => format!("added {}", grouped(after - before)),
    };
    format!("{}: {} -> {} bytes of JSON, {change}", given.name(), grouped(before), grouped(after))
}

/// A line for each of the outermost upstream types in a CRD. `sightings` has a list for each version.
fn recognised_types(crd: &Crd, sightings: &[Vec<Sighting>]) -> Vec<String> {
    let mut versions_of: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (version, sightings) in crd.versions().zip(sightings) {
        for sighting in sightings {
            let what = match &sighting.verdict {
                Recognition::Found { name, beside } if beside.is_empty() => brief_name(name).to_owned(),
                Recognition::Found { name, beside } => {
                    format!("{}, inlined beside {}", brief_name(name), some_of(beside))
                }
                Recognition::Unsure(types) if types.len() > 1 => format!("ambiguous: {}", either(types)),
                _ => continue,
            };
            versions_of.entry(format!("  {}  {what}", sighting.path)).or_default().push(version.name);
        }
    }
    let lines = versions_of.into_iter().map(|(line, versions)| match versions.len() < crd.schemas.len() {
        true => format!("{line} (in {})", versions.join(", ")),
        false => line,
    });
    lines.collect()
}

fn some_of(names: &[crate::text::data::Text]) -> String {
    const SHOWN: usize = 4;
    match names.split_at_checked(SHOWN) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
