//! `crdforge lint`

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::abandon;
use super::console::Console;
use super::findings::{self, Format, counted};
use super::project::{self, Flags};
use crate::files::large::Examined;
use crate::files::manifest::Manifest;
use crate::pipeline::lint;
use crate::text::diagnostic::{Diagnostic, Result};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  crdforge lint
  crdforge lint config/crd/bases --format github")]
pub struct Args {
    /// Files, folders or globs of CRDs, or - for standard input [default: the project's CRDs, with their source]
    #[arg(value_name = "PATH", conflicts_with = "project")]
    paths: Vec<String>,
    #[command(flatten)]
    project: project::Args,
    /// How to report
    #[arg(long, short, value_enum, default_value = "text")]
    format: Format,
}

struct Report {
    crds: usize,
    findings: Vec<Diagnostic>,
}

pub fn run(args: Args, flags: Flags, console: &mut Console) -> Result<()> {
    let report = match args.paths.is_empty() {
        true => of_project(&args.project, flags, console)?,
        false => Some(of_files(&args.paths, console)?),
    };
    let Some(Report { crds, mut findings }) = report else { return Ok(()) };
    // One line of Go may be part of many CRDs. It is shown once, for the first of them that does not allow it.
    let mut seen = FxHashSet::default();
    findings.retain(|finding| !console.allows(finding) && seen.insert((finding.message.clone(), finding.position())));
    if !console.is_verbose() {
        findings = lint::fold_boilerplate(findings);
    }

    for finding in &findings {
        let crd = finding.subject.as_ref().map_or("", |subject| &subject.crd);
        findings::show(finding, crd, args.format, console);
    }
    if args.format == Format::Json {
        let report = json!({ "findings": Value::from_iter(findings.iter().map(to_json)), "checked": { "crds": crds } });
        console.print(&format!("{report:#}\n"));
    } else if crds > 0 {
        let tally = if findings.is_empty() { "no findings".to_owned() } else { counted(findings.len(), "finding") };
        console.status(format!("Checked {}: {tally}.", counted(crds, "CRD")));
    }
    Ok(())
}

/// `None` if the project could not be built.
fn of_project(args: &project::Args, flags: Flags, console: &mut Console) -> Result<Option<Report>> {
    let project = args.open(flags, console)?;
    let Some((job, build)) = project::build_quietly(&project, console)? else { return Ok(None) };
    let report = Report { crds: build.crds().len(), findings: build.lint(&job) };
    abandon(build);
    if report.crds == 0 {
        return Err(
            Diagnostic::error("this project builds no CRD").help("name the files or folders that hold the CRDs")
        );
    }
    Ok(Some(report))
}

fn of_files(paths: &[String], console: &mut Console) -> Result<Report> {
    let examined = findings::examine(paths, Manifest::parse, console, |crd, node, _| lint::of_manifest(crd, node))?;
    let Examined { results, manifests, crds, .. } = examined;
    let report = Report { crds: crds.len(), findings: results.into_iter().flatten().collect() };
    abandon((manifests, crds));
    Ok(report)
}

fn to_json(finding: &Diagnostic) -> Value {
    let subject = finding.subject.as_ref();
    let mut entry = json!({ "crd": subject.map(|it| &it.crd), "path": subject.map(|it| &it.path) });
    if let (Value::Object(entry), Value::Object(details)) = (&mut entry, findings::to_json(finding)) {
        entry.extend(details);
    }
    entry
}
