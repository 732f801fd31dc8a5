//! `crdforge explain`

use clap::ValueEnum;
use serde_json::json;

use super::console::Console;
use super::findings;
use super::project::{self, Flags};
use crate::crd::KubernetesChoice;
use crate::files::large::LazyCrd;
use crate::frontends::explain::{self, Answer, Sources};
use crate::text::diagnostic::{Diagnostics, Level, Result, printable};
use crate::types::compat::Release;
use crate::types::upstream::canonical_name;

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Examples:
  crdforge explain .spec.template.spec.hostNetwork
  crdforge explain 'widgets.example.com/v1:.spec.containers[*]'
  crdforge explain .spec.template.spec vendor/crds --format json
  crdforge explain corev1.PodSpec --kubernetes 1.31")]
pub struct Args {
    /// A schema path, after an optional CRD: or CRD/VERSION:, or a type
    #[arg(value_name = "PATH|TYPE")]
    subject: String,
    /// Files, folders or globs of CRDs, or - for standard input [default: the project's]
    #[arg(value_name = "CRDS", conflicts_with = "project")]
    paths: Vec<String>,
    #[command(flatten)]
    project: project::Args,
    /// How to answer
    #[arg(long, short, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// For people
    Text,
    /// One JSON object
    Json,
}

pub fn run(args: Args, flags: Flags, console: &mut Console) -> Result<()> {
    let answers = if args.paths.is_empty() && (explain::is_a_path(&args.subject) || args.project.exists()) {
        of_project(&args, flags, console)?
    } else {
        let mut crds = Vec::new();
        if !args.paths.is_empty() {
            crds = findings::examine(&args.paths, findings::parse_with_types, console, |_, _, _| ())?.crds;
        }
        explain::explain(&args.subject, &without_go(&crds, flags.kubernetes))?
    };
    if console.has_errors() {
        return Ok(());
    }
    match args.format {
        Format::Text => {
            let text = answers.iter().map(Answer::text).collect::<Vec<_>>().join("\n");
            console.print(&text.lines().map(|line| printable(line) + "\n").collect::<String>());
        }
        Format::Json => console.print(&format!("{:#}\n", json!({ "answers": answers }))),
    }
    Ok(())
}

fn without_go(crds: &[LazyCrd], kubernetes: KubernetesChoice) -> Sources<'_> {
    Sources {
        crds,
        programs: Vec::new(),
        release: Release::NEWEST,
        kubernetes: kubernetes.newest().unwrap_or_default(),
    }
}

fn of_project(args: &Args, flags: Flags, console: &mut Console) -> Result<Vec<Answer>> {
    let project = args.project.open(flags, console)?;
    let mut diagnostics = Diagnostics::default();
    let job = project.job(&mut diagnostics)?;
    // `--kubernetes` asks for a built-in type as that version has it.
    let is_upstream_type = canonical_name(&args.subject).is_some();
    if is_upstream_type && flags.kubernetes != KubernetesChoice::Unchosen {
        return explain::explain(&args.subject, &without_go(&[], project.kubernetes));
    }

    let build = job.build(&mut diagnostics);
    let crds: Vec<LazyCrd> = build.crds().into_iter().map(LazyCrd::from).collect();
    let programs = build.programs.iter().map(|(_, program)| program).collect();
    let sources = Sources { programs, release: job.release, ..without_go(&crds, project.kubernetes) };
    let answers = explain::explain(&args.subject, &sources);

    // A type's fields are looked up to mend a mask, so a project that does not build must not keep them back. And a CRD
    // that the server would refuse is when an explanation is needed most.
    let is_read_from_go = answers.as_ref().is_ok_and(|answers| answers[0].source.is_some());
    let stands_without_build = is_upstream_type && (is_read_from_go || !job.reads_go());
    if !stands_without_build {
        console.report_all(diagnostics.into_iter().filter(|diagnostic| diagnostic.level == Level::Error));
    }
    if console.has_errors() { Ok(Vec::new()) } else { answers }
}
