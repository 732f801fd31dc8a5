//! `crdforge init`

use std::path::Path;

use super::console::Console;
use super::project::Versions;
use super::write;
use crate::diagnostic::{Diagnostic, Result};
use crate::plan::{self, OutputFile};
use crate::project::{self, FILE_NAMES};
use crate::source::display_path;

const EXAMPLES: &str = "\
Examples:
  crdforge init && crdforge check   Adopt the CRDs of this repository, and see that nothing differs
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
}

pub fn run(args: Args, versions: Versions, console: &mut Console) -> Result<()> {
    let root = Path::new(".");
    if args.schemas {
        return create(project::schema_files(root), console);
    }
    if let Some(existing) = FILE_NAMES.iter().find(|name| Path::new(name).exists()).filter(|_| !args.force) {
        return Err(Diagnostic::error(format!("{existing} exists already")).help("pass --force to replace it"));
    }
    let mut notes = Vec::new();
    let proposal = project::propose(root, versions.release, versions.kubernetes.unwrap_or_default(), &mut notes);
    console.report_all(notes);
    create(proposal.files, console)?;
    console.status(match proposal.is_current {
        true => "next: `crdforge check` shows that it gives your CRDs, and `crdforge accept` records them",
        false => "next: `crdforge generate` writes the CRDs, and `crdforge accept` records them",
    });
    Ok(())
}

fn create(files: Vec<OutputFile>, console: &mut Console) -> Result<()> {
    let mut diagnostics = Vec::new();
    let plan = plan::inspect(files, &mut diagnostics);
    console.report_all(diagnostics);
    if !console.failed() {
        write::write(&plan)?
            .iter()
            .for_each(|pending| console.status(format!("wrote {}", display_path(&pending.file.path()))));
    }
    Ok(())
}
