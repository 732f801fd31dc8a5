//! controller-gen's own grammar: `crdforge crd paths=./... output:dir=config/crd`.

use super::console::Console;
use super::write;
use crate::compat::Release;
use crate::diagnostic::{Diagnostic, Result};
use crate::generator::{self, Context, Invocation};
use crate::{go, plan};

#[derive(clap::Args)]
#[command(next_help_heading = "As controller-gen")]
pub struct Args {
    /// Generators, paths=, output rules and typeOverrides=, as controller-gen takes them
    #[arg(value_name = "OPTION")]
    pub options: Vec<String>,
    /// Write nothing: print a unified diff, and exit 1 if a file is out of date
    #[arg(long)]
    check: bool,
    /// The build tags to read Go source with
    #[arg(long, value_name = "TAGS", value_delimiter = ',', default_value = go::DEFAULT_BUILD_TAG)]
    load_build_tags: Vec<String>,
}

pub fn run(args: Args, release: Release, console: &mut Console) -> Result<()> {
    let invocation = Invocation::parse(&args.options)?;
    if invocation.calls.is_empty() {
        return Err(Diagnostic::error("no generator is given").help("add crd, schemapatch, rbac or webhook"));
    }
    let mut diagnostics = Vec::new();
    let generated =
        generator::run(&invocation, &Context { release, build_tags: &args.load_build_tags }, &mut diagnostics);
    let plan = plan::inspect(generated.files, &mut diagnostics);
    diagnostics.extend(generator::other_release(&plan, "--compat"));
    console.report_all(diagnostics);
    if args.check && !console.has_errors() {
        if write::show_drift(&plan, console) > 0 {
            console
                .report(Diagnostic::finding("the files are out of date").help("run the same command without --check"));
        }
    } else if !console.failed() {
        write::write(&plan)?;
        console.print(&generated.stdout);
    }
    Ok(())
}
