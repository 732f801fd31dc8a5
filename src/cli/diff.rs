//! `crdforge diff OLD NEW`

use clap::ValueEnum;

use super::abandon;
use super::console::Console;
use crate::changes::diff::{self, Change, Format};
use crate::files::input;
use crate::pipeline::side::Loaded;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Level, Result};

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
        console.report(Diagnostic::of(code::NO_CRDS, format!("`{argument}` holds no CRD")).help(help));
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
