//! `crdforge patch`

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::console::{Console, Verbosity};
use super::project::Flags;
use super::{abandon, write};
use crate::files::input::STANDARD_INPUT;
use crate::files::staged::OutputFile;
use crate::frontends::patch;
use crate::frontends::project::DEFAULT_OVERRIDES;
use crate::overrides::patch::either;
use crate::pipeline::Summary;
use crate::pipeline::job::Output;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result, grouped};
use crate::types::recognise::Recognition;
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
    let output = if args.out.is_some() || args.in_place { Output::to_folder(args.out) } else { Output::printed() };
    let mut diagnostics = Diagnostics::default();
    // The CRDs may have been made from the types of any version, so a project's choice does not narrow those.
    let mut job = patch::job(args.paths.clone(), config.clone(), output, flags.kubernetes.newest());
    job.servers = flags.kubernetes_here(console);
    let mut build = job.build(&mut diagnostics);
    let plan = job.plan(&mut build, &mut diagnostics);
    if !diagnostics.has_errors() {
        let summaries: Vec<&Summary> = build.targets.iter().flat_map(|target| &target.summaries).collect();
        if summaries.is_empty() {
            let message = format!("there is no CustomResourceDefinition in {}", args.paths.join(", "));
            console.report(Diagnostic::of(code::NO_CRDS, message).help("name the files or folders that hold the CRDs"));
        }
        summarise(&summaries, console);
        if config.is_none() {
            console.status(format!("there are no overrides: write {DEFAULT_OVERRIDES}, or name a file with --config"));
        }
    }
    console.report_all(diagnostics);
    if !console.failed() {
        print(&build.printed, console);
        write::carry_out(&plan)?;
        write::announce(&plan, console);
    }
    abandon((build, plan));
    Ok(())
}

/// One file keeps its line ends and its mark, unless it is UTF-16. Several become one YAML stream.
fn print(files: &[OutputFile], console: &mut Console) {
    if let [OutputFile { text, edit_of: Some(original), .. }] = files {
        return console.print(str::from_utf8(&original.encoding.encode(text)).unwrap_or(text));
    }
    let mut last = "";
    for OutputFile { text, .. } in files {
        if !last.is_empty() && !last.ends_with('\n') {
            console.print("\n");
        }
        if !last.is_empty() && !text.starts_with("---") {
            console.print("---\n");
            last = "---\n";
        }
        console.print(text);
        if !text.is_empty() {
            last = text;
        }
    }
}

fn summarise(summaries: &[&Summary], console: &Console) {
    for summary in summaries {
        console.status(sizes(summary));
        if console.verbosity == Verbosity::Verbose {
            for line in recognised_types(summary) {
                console.status(line);
            }
        }
        for line in &summary.pruned {
            console.status(line);
        }
    }
}

fn sizes(summary: &Summary) -> String {
    let (before, after) = (summary.size_before, summary.size_after);
    let change = match after <= before {
        true => format!("saved {} ({}%)", grouped(before - after), (before - after) * 100 / before),
        false => format!("added {}", grouped(after - before)),
    };
    format!("{}: {} -> {} bytes of JSON, {change}", summary.name, grouped(before), grouped(after))
}

/// A line for each of the outermost upstream types in a CRD.
fn recognised_types(summary: &Summary) -> Vec<String> {
    let mut versions_of: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (version, sightings) in &summary.versions {
        for sighting in sightings {
            let what = match &sighting.verdict {
                Recognition::Found { name, beside } if beside.is_empty() => brief_name(name).to_owned(),
                Recognition::Found { name, beside } => {
                    format!("{}, inlined beside {}", brief_name(name), some_of(beside))
                }
                Recognition::Unsure(types) if types.len() > 1 => format!("ambiguous: {}", either(types)),
                _ => continue,
            };
            versions_of.entry(format!("  {}  {what}", sighting.path)).or_default().push(version);
        }
    }
    let lines = versions_of.into_iter().map(|(line, versions)| match versions.len() < summary.versions.len() {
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
