//! `crdforge generate`, `check` and `accept`: three uses of one build.

use std::path::PathBuf;

use rayon::prelude::*;

use super::console::Console;
use super::write;
use crate::changes::diff::{self, Change, Format, Side};
use crate::changes::snapshot;
use crate::crd::Crd;
use crate::crd::Kubernetes;
use crate::files::plan::{self, OutputFile, Pending};
use crate::pipeline::controller_gen;
use crate::pipeline::project::{Build, FILE_NAMES, Project};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result};
use crate::text::source::display_path;
use crate::types::compat::Release;

#[derive(clap::Args)]
pub struct Args {
    /// The project file [default: crdforge.yaml, here or in a folder above]
    #[arg(long, short, value_name = "FILE")]
    project: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct AcceptArgs {
    #[command(flatten)]
    args: Args,
    /// Record breaking changes that have no waiver too
    #[arg(long)]
    allow_breaking: bool,
}

/// The flags that beat the project file.
#[derive(Clone, Copy)]
pub struct Versions {
    pub release: Option<Release>,
    pub kubernetes: Option<Kubernetes>,
}

impl Args {
    pub fn exists(&self) -> bool {
        self.project.is_some() || Project::find().is_some()
    }

    pub fn open(&self, versions: Versions, console: &mut Console) -> Result<Project> {
        let path = self
            .project
            .clone()
            .map(|path| if path.is_dir() { path.join(FILE_NAMES[0]) } else { path })
            .or_else(Project::find)
            .ok_or_else(|| {
                Diagnostic::error("there is no crdforge.yaml here or in a folder above")
                    .help("run `crdforge init`, or name one with --project")
            })?;
        let mut warnings = Diagnostics::default();
        let project = Project::read(&path, &mut warnings);
        console.report_all(warnings);
        project.map(|project| Project {
            release: versions.release.unwrap_or(project.release),
            kubernetes: versions.kubernetes.unwrap_or(project.kubernetes),
            ..project
        })
    }

    /// As the user would type it.
    fn command(&self, name: &str) -> String {
        let flag = self.project.as_ref().map(|path| format!(" --project {}", path.display()));
        format!("`crdforge {name}{}`", flag.unwrap_or_default())
    }
}

/// A project as built, beside its snapshots.
struct Run {
    project: Project,
    build: Build,
    accepted: Vec<Crd>,
    changes: Vec<Change>,
}

impl Run {
    /// `None` if it could not be built.
    fn start(args: &Args, versions: Versions, console: &mut Console) -> Result<Option<Run>> {
        let project = args.open(versions, console)?;
        let (mut diagnostics, mut of_snapshots) = (Diagnostics::default(), Diagnostics::default());
        let (build, accepted) = rayon::join(
            || project.build(&mut diagnostics),
            || snapshot::read_folder(&project.snapshots(), &mut of_snapshots),
        );
        console.report_all(diagnostics.into_iter().chain(of_snapshots).chain(Side::snapshots(&accepted).faults()));
        if console.has_errors() {
            return Ok(None);
        }
        let mut changes = diff::compare(Side::snapshots(&accepted), Side::generated(&build.crds));
        console.report_all(project.file.changes.apply(&mut changes, &project.source));
        Ok(Some(Run { project, build, accepted, changes }).filter(|_| !console.has_errors()))
    }

    /// The manifests against the disk, and the stale files.
    fn plan(&mut self, console: &mut Console) -> (Vec<Pending>, Vec<PathBuf>) {
        let mut diagnostics = Diagnostics::default();
        let stale = self.build.stale(&self.accepted, &mut diagnostics);
        let plan = plan::inspect(std::mem::take(&mut self.build.files), &mut diagnostics);
        diagnostics.report_all(controller_gen::other_release(&plan, "compat:"));
        console.report_all(diagnostics);
        (plan, stale)
    }

    /// False if there are none.
    fn show_changes(&self, console: &mut Console) -> bool {
        if !self.changes.is_empty() {
            console.print_styled(&diff::render(
                Format::Text,
                &self.changes,
                Side::snapshots(&self.accepted),
                Side::generated(&self.build.crds),
            ));
        }
        !self.changes.is_empty()
    }
}

fn files(count: usize) -> String {
    if count == 1 { "1 file".to_owned() } else { format!("{count} files") }
}

pub fn generate(args: Args, versions: Versions, console: &mut Console) -> Result<()> {
    let Some(mut run) = Run::start(&args, versions, console)? else { return Ok(()) };
    let (plan, stale) = run.plan(console);
    if console.failed() {
        return Ok(());
    }
    let written = write::write(&plan)?;
    written.iter().for_each(|pending| console.status(format!("wrote {}", display_path(&pending.file.path()))));
    write::delete(&stale, console)?;
    if written.is_empty() && stale.is_empty() {
        console.status(format!("{} up to date", files(plan.len())));
    }
    if !run.project.keeps_snapshots() {
        console.status(format!(
            "there are no snapshots yet: {} records this API, so that later changes are shown",
            args.command("accept")
        ));
    } else if run.show_changes(console) {
        console.status(format!("if these changes are meant, record them with {}", args.command("accept")));
    }
    Ok(())
}

pub fn check(args: Args, versions: Versions, console: &mut Console) -> Result<()> {
    let Some(mut run) = Run::start(&args, versions, console)? else { return Ok(()) };
    let (plan, stale) = run.plan(console);
    console.report_all(run.project.sample_faults(&run.build.crds));
    let outdated = write::show_drift(&plan, console) + stale.len();
    stale.iter().for_each(|path| console.status(format!("stale: {}", display_path(path))));
    if outdated > 0 {
        console.report(
            Diagnostic::finding(format!("{} out of date", files(outdated)))
                .help(format!("run {}", args.command("generate"))),
        );
    }
    if run.project.keeps_snapshots() && run.show_changes(console) {
        let finding = Diagnostic::finding("the API differs from its snapshots");
        console.report(finding.help(format!("if the changes are meant, run {}", args.command("accept"))));
    }
    if !console.failed() {
        console.status(format!("{} up to date", files(plan.len())));
    }
    Ok(())
}

pub fn accept(
    AcceptArgs { args, allow_breaking }: AcceptArgs,
    versions: Versions,
    console: &mut Console,
) -> Result<()> {
    const WAIVERS_SHOWN: usize = 20;
    let Some(run) = Run::start(&args, versions, console)? else { return Ok(()) };
    run.show_changes(console);
    let blocking: Vec<&Change> = run.changes.iter().filter(|change| change.blocks() && !allow_breaking).collect();
    if !blocking.is_empty() {
        let waivers: String = blocking.iter().take(WAIVERS_SHOWN).map(|change| diff::waiver_yaml(change)).collect();
        let indented: String = waivers.lines().map(|line| format!("\n    {line}")).collect();
        let help = format!(
            "waive each in {}, with a reason, or pass --allow-breaking:\nchanges:\n  waivers:{indented}",
            run.project.source.name
        );
        let message = format!("breaking changes without a waiver: {}", blocking.len());
        console.report(Diagnostic::new(Level::Finding, message).help(help));
    }
    let folder = run.project.snapshots();
    let snapshots: Vec<OutputFile> = run
        .build
        .crds
        .par_iter()
        .map(|crd| OutputFile::new(&folder, snapshot::file_name(crd), snapshot::write(crd)))
        .collect();
    // Each of these was just read as a snapshot, which shows that it is ours.
    let current: rustc_hash::FxHashSet<PathBuf> = snapshots.iter().map(OutputFile::path).collect();
    let stale: Vec<PathBuf> = snapshot::files_in(&folder)?.into_iter().filter(|path| !current.contains(path)).collect();
    let mut diagnostics = Diagnostics::default();
    let plan = plan::inspect(snapshots, &mut diagnostics);
    console.report_all(diagnostics);
    if !console.failed() {
        let written = write::write(&plan)?.len();
        write::delete(&stale, console)?;
        console.status(format!("recorded the API in {}: wrote {}", display_path(&folder), files(written)));
    }
    Ok(())
}
