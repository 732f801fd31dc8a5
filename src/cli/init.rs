//! `crdforge init`

use std::path::Path;

use super::console::Console;
use super::project::Flags;
use super::{findings, write};
use crate::crd::Crd;
use crate::files::manifest::Manifest;
use crate::files::staged::{Content, OutputFile};
use crate::frontends::project::{DEFAULT_OVERRIDES, FILE_NAMES, editor};
use crate::init::{self, coverage::Row};
use crate::overrides::infer;
use crate::pipeline::Compat;
use crate::text::diagnostic::{Diagnostic, Result, printable};
use crate::text::repository;
use crate::text::source::display_path;

const EXAMPLES: &str = "\
Examples:
  crdforge init && crdforge check   Adopt all that this repository generates, and see that nothing differs
  crdforge init --infer crds/       Write the overrides that give these hand-pruned CRDs
  crdforge init --schemas           Refresh the schemas for editors after an upgrade";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Replace what init would write, if it exists
    #[arg(long)]
    force: bool,
    /// Write only the JSON Schemas that editors use for crdforge's own files
    #[arg(long)]
    schemas: bool,
    /// Write only a schemapatch-config.yaml: the one that gives these pruned CRDs
    #[arg(long, num_args = 1.., value_name = "PATH", conflicts_with = "schemas")]
    infer: Vec<String>,
    /// The same CRDs before they were pruned [default: the built-in upstream types]
    #[arg(long, num_args = 1.., value_name = "PATH", requires = "infer")]
    from: Vec<String>,
}

pub fn run(args: Args, flags: Flags, console: &mut Console) -> Result<()> {
    let root = Path::new(".");
    repository::confine(root, flags.allowed);
    if args.schemas {
        return write::create(editor::schema_files(root), console);
    }
    let names: &[&str] = if args.infer.is_empty() { &FILE_NAMES } else { &[DEFAULT_OVERRIDES] };
    if let Some(existing) = names.iter().find(|name| Path::new(name).exists()).filter(|_| !args.force) {
        return Err(exists_already(existing));
    }
    if !args.infer.is_empty() {
        return infer_overrides(&args, flags, root, console);
    }
    let release = flags.compat.and_then(Compat::named);
    let Some(proposal) =
        console.collecting(|diagnostics| init::propose(release, flags.kubernetes, flags.allowed, diagnostics))
    else {
        return Ok(());
    };
    if let Some(existing) = proposal.files.iter().map(OutputFile::path).find(|path| path.exists() && !args.force) {
        return Err(exists_already(&display_path(&existing)));
    }
    write::create(proposal.files.into_iter().chain(proposal.records).collect(), console)?;
    console.print(&table(&proposal.coverage));
    console.status(match proposal.is_current {
        true => "next: `crdforge check` shows that it gives your files",
        false => "next: `crdforge generate` writes the files",
    });
    Ok(())
}

fn exists_already(name: &str) -> Diagnostic {
    Diagnostic::error(format!("{name} exists already")).help("pass --force to replace it")
}

fn table(rows: &[Row]) -> String {
    let Some(width) = rows.iter().map(|row| row.path.chars().count().max("FILES".len())).max() else {
        return String::new();
    };
    let line = |path: &str, cover: &str, reason: &str| {
        printable(&format!("{path:width$}  {cover:15}  {reason}"))
            + "
"
    };
    let mut text = line("FILES", "CHECKED", "WHY, AND WHAT TO DO");
    for row in rows {
        text += &line(&row.path, row.cover.words(), &row.reason);
    }
    text
}

fn infer_overrides(args: &Args, flags: Flags, root: &Path, console: &mut Console) -> Result<()> {
    fn crds(manifests: &[Manifest]) -> Vec<&Crd> {
        manifests.iter().flat_map(|manifest| &manifest.crds).collect()
    }
    repository::release();
    let pruned = findings::load(&args.infer, console)?;
    let unpruned = (!args.from.is_empty()).then(|| findings::load(&args.from, console)).transpose()?;
    if console.has_errors() {
        return Ok(());
    }
    let inferred = match &unpruned {
        Some(unpruned) => infer::from_crds(&crds(&pruned), &crds(unpruned), flags.kubernetes.newest()),
        None => infer::from_catalogue(&crds(&pruned), flags.kubernetes.newest()),
    };
    console.report_all(inferred.warnings);
    if inferred.config.is_empty() {
        console.status("nothing was pruned, so there are no overrides");
    }
    repository::confine(root, flags.allowed);
    let baseline = inferred.kubernetes.map(|version| format!("# For the built-in types of Kubernetes {version}.\n"));
    write::create(
        vec![OutputFile::new(root, DEFAULT_OVERRIDES, baseline.unwrap_or_default() + &inferred.config, Content::Any)],
        console,
    )
}
