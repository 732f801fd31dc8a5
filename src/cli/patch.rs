//! `crdforge patch`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::console::Console;
use super::write;
use crate::crd::Crd;
use crate::crd::Kubernetes;
use crate::files::input::{self, InputFile, STANDARD_INPUT};
use crate::files::manifest::{Manifest, Rewrite};
use crate::files::plan::OutputFile;
use crate::overrides::patch::{self, Patched};
use crate::overrides::{Engine, Overrides};
use crate::pipeline::project::DEFAULT_OVERRIDES;
use crate::server::{self, size::Budget, size::Size};
use crate::text::data::abandon;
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

pub fn run(args: Args, kubernetes: Option<Kubernetes>, console: &mut Console) -> Result<()> {
    if args.in_place && args.paths.iter().any(|path| path == STANDARD_INPUT) {
        let error = Diagnostic::error("standard input cannot be changed in place");
        return Err(error.help("leave out --in-place, and the result goes to standard output"));
    }
    let mut diagnostics = Diagnostics::default();
    let config = args.config.clone().or_else(|| Some(PathBuf::from(DEFAULT_OVERRIDES)).filter(|path| path.exists()));
    let overrides = config.as_ref().map(|path| Overrides::read(path, &mut diagnostics)).unwrap_or_default();
    let mut files = input::expand(Path::new(""), &args.paths, &mut diagnostics);
    // The overrides may lie among the manifests.
    let config_path = config.as_ref().and_then(|path| std::path::absolute(path).ok());
    files.retain(|file| std::path::absolute(&file.path).ok() != config_path);
    let mut manifests = input::load(files, &mut diagnostics);
    console.report_all(diagnostics.take());
    if console.has_errors() {
        return Ok(());
    }
    if manifests.iter().all(|(_, manifest)| manifest.crds.is_empty()) {
        let warning = Diagnostic::warning(format!("there is no CustomResourceDefinition in {}", args.paths.join(", ")));
        console.report(warning.help("name the files or folders that hold the CRDs"));
    }

    let mut engine = Engine::new(&overrides);
    let patched = patch::manifests(&mut manifests, kubernetes, &mut engine, &mut diagnostics);
    let given = manifests.iter().flat_map(|(_, manifest)| &manifest.crds);
    let pairs: Vec<(&Crd, &Patched)> = given.zip(patched.iter().flatten()).collect();
    let to_check: Vec<_> = pairs.iter().map(|(given, patched)| (Some(*given), &patched.crd)).collect();
    let rewrite = |((_, manifest), patched): (&(InputFile, Manifest), &Vec<Patched>)| {
        manifest.rewritten(&patched.iter().map(|one| one.crd.clone()).collect::<Vec<_>>(), Rewrite::ChangedLines)
    };
    let (texts, (faults, summaries)) = rayon::join(
        || manifests.par_iter().zip(&patched).map(rewrite).collect::<Result<Vec<String>>>(),
        || (server::before_writing(&to_check, &Budget::default()), pairs.par_iter().map(summary).collect::<Vec<_>>()),
    );
    let texts = texts?;
    summaries.iter().flatten().for_each(|line| console.status(line));
    if config.is_none() {
        console.status(format!("there are no overrides: write {DEFAULT_OVERRIDES}, or name a file with --config"));
    }
    console.report_all(diagnostics.into_iter().chain(engine.finish()).chain(faults));
    if console.failed() {
        return Ok(());
    }
    if args.in_place || args.out.is_some() {
        save(&manifests, texts, args.out.as_deref(), console)?;
    } else {
        console.print(&stream(&manifests, &texts));
    }
    abandon((manifests, patched));
    Ok(())
}

/// Without a folder, each file goes back where it came from.
fn save(
    manifests: &[(InputFile, Manifest)],
    texts: Vec<String>,
    out: Option<&Path>,
    console: &mut Console,
) -> Result<()> {
    let output = |((file, manifest), text): (&(InputFile, Manifest), String)| {
        let folder = out.or(file.path.ancestors().nth(file.relative.components().count())).unwrap_or(Path::new(""));
        OutputFile { edit_of: Some(manifest.source.clone()), ..OutputFile::new(folder, &file.relative, text) }
    };
    write::create(manifests.iter().zip(texts).map(output).collect(), console)
}

/// One file keeps its line ends and its mark, unless it is UTF-16. Several become one YAML stream.
fn stream(manifests: &[(InputFile, Manifest)], texts: &[String]) -> String {
    if let ([(_, manifest)], [text]) = (manifests, texts) {
        return String::from_utf8(manifest.source.encoding.encode(text).into_owned()).unwrap_or_else(|_| text.clone());
    }
    let mut all = String::with_capacity(texts.iter().map(|text| text.len() + 5).sum());
    for text in texts {
        if !all.is_empty() {
            all += if all.ends_with('\n') { "" } else { "\n" };
            all += if text.starts_with("---") { "" } else { "---\n" };
        }
        all += text;
    }
    all
}

/// A CRD's size before and after, and the outermost upstream types in it.
fn summary((given, patched): &(&Crd, &Patched)) -> Vec<String> {
    let bytes = |crd: &Crd| Size::of(crd, None, &Budget::default()).weight.bytes;
    let (before, after) = rayon::join(|| bytes(given), || bytes(&patched.crd));
    let change = match after <= before {
        true => format!("saved {} ({}%)", grouped(before - after), (before - after) * 100 / before),
        false => format!("added {}", grouped(after - before)),
    };
    let mut places: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (version, sightings) in given.versions().zip(&patched.sightings) {
        for sighting in sightings {
            let what = match &sighting.verdict {
                Recognition::Found { name, beside } if beside.is_empty() => brief_name(name).to_owned(),
                Recognition::Found { name, beside } => {
                    format!("{}, inlined beside {}", brief_name(name), some_of(beside))
                }
                Recognition::Unsure(types) if types.len() > 1 => format!("ambiguous: {}", patch::either(types)),
                _ => continue,
            };
            places.entry(format!("  {}  {what}", sighting.path)).or_default().push(version.name);
        }
    }
    let lines = places.into_iter().map(|(line, versions)| match versions.len() < given.schemas.len() {
        true => format!("{line} (in {})", versions.join(", ")),
        false => line,
    });
    let head = format!("{}: {} -> {} bytes of JSON, {change}", given.name(), grouped(before), grouped(after));
    std::iter::once(head).chain(lines).collect()
}

fn some_of(names: &[crate::text::data::Text]) -> String {
    const SHOWN: usize = 4;
    match names.split_at_checked(SHOWN) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
