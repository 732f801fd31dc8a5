//! `crdforge diff OLD NEW`

use std::path::PathBuf;

use clap::ValueEnum;

use super::abandon;
use super::console::Console;
use super::project::{self, Flags, without_waivers};
use crate::changes::diff;
use crate::changes::model::{Change, Severity};
use crate::changes::report::{self, Format, Witnesses};
use crate::files::input;
use crate::frontends::project::Project;
use crate::frontends::side::Loaded;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Level, Result};
use crate::text::name_pattern::NamePattern;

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
    /// Print only the changes of these severities; the exit code still counts all
    #[arg(long, value_enum, value_delimiter = ',', value_name = "SEVERITIES")]
    severity: Vec<Severity>,
    /// In text and markdown, print a resource that shows each breaking change
    #[arg(long)]
    witnesses: bool,
    /// The CRDs whose names match gain a conversion webhook at install; '*' is all of them
    #[arg(long, value_name = "GLOB")]
    conversion_webhook: Vec<NamePattern>,
    /// Apply the waivers and the policy of this project file
    #[arg(long, short, value_name = "FILE")]
    project: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum FailOn {
    #[default]
    Breaking,
    Caution,
    Any,
    Never,
}

pub fn run(args: Args, flags: Flags, console: &mut Console) -> Result<()> {
    if args.old == input::STANDARD_INPUT && args.new == input::STANDARD_INPUT {
        return Err(Diagnostic::error("standard input can be only one side").help("save the other to a file"));
    }
    let shows_documents = matches!(args.format, Format::Unified | Format::JsonPatch);
    if shows_documents && !args.severity.is_empty() {
        let error = Diagnostic::error("this format compares whole documents, so --severity cannot filter it");
        return Err(error.help("use --format text, markdown, github or json"));
    }
    let project = args.project.map(|path| project::Args::naming(path).open(flags, console)).transpose()?;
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
    let mut webhooks = args.conversion_webhook;
    let kubernetes = match &project {
        Some(project) => {
            webhooks.extend(project.file.changes.conversion_webhooks());
            project.kubernetes
        }
        None => flags.kubernetes_here(console),
    };
    let mut new_side = new.side().with_kubernetes(kubernetes).with_webhooks(&webhooks);
    if shows_documents {
        new_side = new_side.without_witnesses();
    }
    let changes_matter = !shows_documents || project.is_some() || args.fail_on != FailOn::Never;
    let mut changes = if changes_matter { diff::compare(old.side(), new_side) } else { Vec::new() };
    if let Some(project) = &project {
        apply_policy(project, &mut changes, console);
        if console.has_errors() {
            return Ok(());
        }
    }
    let fails = match args.fail_on {
        FailOn::Breaking => changes.iter().any(Change::blocks),
        FailOn::Caution => changes.iter().any(Change::needs_attention),
        FailOn::Any => !changes.is_empty(),
        FailOn::Never => false,
    };
    let is_failing = if args.fail_on == FailOn::Caution { Change::needs_attention } else { Change::blocks };
    let blocking: Vec<&Change> = changes.iter().filter(|change| is_failing(change)).collect();
    let unwaived = match &project {
        Some(project) if !blocking.is_empty() => Some(without_waivers(&blocking, project, "")),
        _ => None,
    };
    if !args.severity.is_empty() {
        changes.retain(|change| args.severity.contains(&change.severity));
    }
    let witnesses = if args.witnesses { Witnesses::Shown } else { Witnesses::Hidden };
    console.print_styled(&report::render(args.format, witnesses, &changes, old.side(), new.side()));
    if fails {
        console.record(Level::Finding);
        console.report_all(unwaived);
        if project.is_none()
            && let Some(nearby) = flags.project_here()
            && nearby.line_of(&["changes"]).is_some()
        {
            console.status(format!("to apply the project's waivers, pass --project {}", nearby.source.name));
        }
    }
    abandon((old, new));
    Ok(())
}

fn apply_policy(project: &Project, changes: &mut [Change], console: &mut Console) {
    let diagnostics = project.file.changes.apply(changes, &project.source);
    // A waiver that has no use here may have one against the snapshots, or against another release.
    console.report_all(diagnostics.into_iter().filter(|diagnostic| diagnostic.code != Some(code::UNUSED_WAIVER)));
}
