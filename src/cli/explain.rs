//! `crdforge explain`

use super::console::Console;
use super::project::{self, Flags};
use crate::frontends::explain;
use crate::text::diagnostic::{Diagnostics, Result, printable};

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Examples:
  crdforge explain .spec.template.spec.hostNetwork
  crdforge explain 'widgets.example.com/v1:.spec.containers[*]'
  crdforge explain corev1.PodSpec --kubernetes 1.31")]
pub struct Args {
    /// A schema path in the project's CRDs, after an optional CRD: or CRD/VERSION:, or a type
    #[arg(value_name = "PATH|TYPE")]
    subject: String,
    #[command(flatten)]
    project: project::Args,
}

pub fn run(args: Args, flags: Flags, console: &mut Console) -> Result<()> {
    let has_project = explain::needs_a_project(&args.subject) || args.project.exists();
    let project = if has_project { Some(args.project.open(flags, console)?) } else { None };
    let kubernetes =
        project.as_ref().map_or(flags.kubernetes, |project| project.kubernetes).newest().unwrap_or_default();
    let mut diagnostics = Diagnostics::default();
    let text = explain::explain(&args.subject, project.as_ref(), kubernetes, &mut diagnostics);
    console.report_all(diagnostics);
    if !console.has_errors() {
        console.print(&text?.lines().map(|line| printable(line) + "\n").collect::<String>());
    }
    Ok(())
}
