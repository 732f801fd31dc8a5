//! `crdforge generate`, `check` and `accept`: three uses of one build.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::console::Console;
use super::findings::counted;
use super::{abandon, write};
use crate::changes::diff::{self, Change, Format};
use crate::changes::snapshot;
use crate::crd::{Crd, KubernetesChoice};
use crate::files::manifest::Manifest;
use crate::frontends::project::{FILE_NAMES, Plan, Project, Run};
use crate::outputs::plan::{Pending, State};
use crate::pipeline::build::Build;
use crate::pipeline::job::Job;
use crate::pipeline::{Commands, Compat};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result, printable};
use crate::text::source::{Source, display_path};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The project file [default: crdforge.yaml, here or in a folder above]
    #[arg(long, short, value_name = "FILE")]
    project: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct GenerateArgs {
    #[command(flatten)]
    args: Args,
    /// Also remove what no target builds any more from the outputs
    #[arg(long)]
    prune: bool,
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
pub struct Flags<'a> {
    pub compat: Option<Compat>,
    pub kubernetes: KubernetesChoice,
    pub commands: Commands,
    pub allowed: &'a [PathBuf],
}

impl Flags<'_> {
    /// For a command that builds no project: the flag's choice, or else that of the project around the working
    /// directory. Such a command can do its job without the project, so a fault in that is only a warning.
    pub fn kubernetes_here(self, console: &mut Console) -> KubernetesChoice {
        if self.kubernetes != KubernetesChoice::Unchosen {
            return self.kubernetes;
        }
        match Project::find().map(|path| Project::read(&path, self.allowed, &mut Diagnostics::default())) {
            None => KubernetesChoice::Unchosen,
            Some(Ok(project)) => project.kubernetes,
            Some(Err(error)) => {
                let message = format!("the project's Kubernetes version is not used: {}", error.message);
                let warning = Diagnostic::of(code::PROJECT_VERSION_UNREAD, message).at(error.span);
                console.report(warning.help("mend the project file, or pass --kubernetes"));
                KubernetesChoice::Unchosen
            }
        }
    }
}

impl Args {
    pub fn naming(project: PathBuf) -> Args {
        Args { project: Some(project) }
    }

    pub fn exists(&self) -> bool {
        self.project.is_some() || Project::find().is_some()
    }

    pub fn open(&self, flags: Flags, console: &mut Console) -> Result<Project> {
        let path = self
            .project
            .clone()
            .map(|path| if path.is_dir() { path.join(FILE_NAMES[0]) } else { path })
            .or_else(Project::find)
            .ok_or_else(|| {
                Diagnostic::error("there is no crdforge.yaml here or in a folder above, within the repository")
                    .help("run `crdforge init`, or name one with --project")
            })?;
        let mut warnings = Diagnostics::default();
        let project = Project::read(&path, flags.allowed, &mut warnings);
        if let Ok(project) = &project {
            console.allow(project.allowances()?);
        }
        console.report_all(warnings);
        let mut project = project?;
        project.commands = flags.commands;
        project.compat = flags.compat.unwrap_or(project.compat);
        project.kubernetes = flags.kubernetes.or(project.kubernetes);
        Ok(project)
    }

    /// `None` if the project could not be built.
    fn start(&self, flags: Flags, console: &mut Console) -> Result<Option<Run>> {
        let project = self.open(flags, console)?;
        console.collecting(|diagnostics| Run::start(project, diagnostics))
    }

    fn help_for_stale(&self) -> String {
        let prune = self.command("generate --prune");
        format!("{prune} removes it; name a CRD that is not the project's own in the output's `exclude`")
    }

    /// As the user would type it.
    fn command(&self, name: &str) -> String {
        let flag = self.project.as_ref().map(|path| format!(" --project {}", path.display()));
        format!("`crdforge {name}{}`", flag.unwrap_or_default())
    }
}

/// For a command that only looks at what a project builds. The build's warnings and findings are for `generate` and
/// `check` to tell. `None` if it could not be built.
pub fn build_quietly(project: &Project, console: &mut Console) -> Result<Option<(Job, Build)>> {
    let mut diagnostics = Diagnostics::default();
    let job = project.job(&mut diagnostics)?;
    let build = job.build(&mut diagnostics);
    console.report_all(diagnostics.into_iter().filter(|diagnostic| diagnostic.level == Level::Error));
    Ok(if console.has_errors() { None } else { Some((job, build)) })
}

pub fn generate(GenerateArgs { args, prune }: GenerateArgs, flags: Flags, console: &mut Console) -> Result<()> {
    let Some(mut run) = args.start(flags, console)? else { return Ok(()) };
    let Plan { files, stale } = console.collecting(|diagnostics| run.plan_outputs(prune, diagnostics));
    if console.failed() {
        return Ok(());
    }

    write::carry_out(&files)?;
    for Diagnostic { message, .. } in &stale {
        console.status(format!("{}: {message}", if prune { "pruned" } else { "stale" }));
    }
    write::announce(&files, console);
    if !stale.is_empty() && !prune {
        console.report(Diagnostic::note("`check` fails while anything is stale").help(args.help_for_stale()));
    } else if files.iter().all(Pending::is_current) {
        console.status(format!("{} up to date", counted(files.len(), "file")));
    }

    let accept = args.command("accept");
    if run.review.accepted.files.is_empty() {
        for line in files.iter().flat_map(pruned_by_replacing) {
            console.status(line);
        }
        console
            .status(format!("there are no snapshots yet: {accept} records this API, so that later changes are shown"));
    } else if show_changes(&run, console) {
        console.status(format!("if these changes are meant, record them with {accept}"));
    }
    abandon((run, files));
    Ok(())
}

/// Without snapshots, the file that is replaced is all that tells which fields go.
fn pruned_by_replacing(pending: &Pending) -> Vec<String> {
    let (State::Changed, Some(existing)) = (pending.state, &pending.existing) else { return Vec::new() };
    let crds_in = |source| Manifest::parse(source, &mut Diagnostics::default()).map(|it| it.crds).unwrap_or_default();
    let (old, new) =
        rayon::join(|| crds_in(Arc::clone(existing)), || crds_in(Source::new(&existing.name, &pending.file.text)));
    let new: FxHashMap<&str, &Crd> = new.iter().map(|crd| (crd.name(), crd)).collect();
    old.iter().filter_map(|old| Some(diff::pruned_fields(old, new.get(old.name())?))).flatten().collect()
}

pub fn check(args: Args, flags: Flags, console: &mut Console) -> Result<()> {
    console.is_checking = true;
    let Some(mut run) = args.start(flags, console)? else { return Ok(()) };
    let mut diagnostics = Diagnostics::default();
    let plan = run.plan_outputs(false, &mut diagnostics);
    run.check_samples(&mut diagnostics);
    console.report_all(diagnostics);

    let outdated = write::show_drift(&plan.files, console);
    if outdated > 0 {
        let finding = Diagnostic::of(code::OUT_OF_DATE, format!("{} out of date", counted(outdated, "file")));
        console.report(finding.help(format!("run {}", args.command("generate"))));
    }
    for finding in &plan.stale {
        let message = format!("stale: {}", finding.message);
        console.report(Diagnostic { message, ..finding.clone() }.help(args.help_for_stale()));
    }

    if run.project.keeps_snapshots() {
        let help = format!("if the changes are meant, run {}", args.command("accept"));
        if show_changes(&run, console) {
            let lacks_all = run.review.accepted.files.is_empty();
            let message =
                if lacks_all { "the project's snapshots are missing" } else { "the API differs from its snapshots" };
            console.report(Diagnostic::of(code::NOT_ACCEPTED, message).help(&help));
        }
        for path in &run.review.unrecorded {
            console.report(
                Diagnostic::of(code::NOT_ACCEPTED, format!("the output {path} has no snapshots yet")).help(&help),
            );
        }
    }
    if run.project.file.lint {
        console.report_all(run.build.lint(&run.job));
    } else {
        console.forget_lint_allowances();
    }
    console.report_unused_allowances();
    if !console.failed() {
        let kept = run.job.kept.count();
        let kept = if kept == 0 { String::new() } else { format!(", with {}", counted(kept, "kept difference")) };
        console.status(format!("{} up to date{kept}", counted(plan.files.len(), "file")));
    }
    abandon((run, plan));
    Ok(())
}

pub fn accept(AcceptArgs { args, allow_breaking }: AcceptArgs, flags: Flags, console: &mut Console) -> Result<()> {
    let Some(run) = args.start(flags, console)? else { return Ok(()) };
    show_changes(&run, console);
    let blocking: Vec<&Change> = run.review.changes().filter(|change| change.blocks()).collect();
    if !blocking.is_empty() && !allow_breaking {
        console.report(without_waivers(&blocking, &run.project, ", or pass --allow-breaking"));
    }
    let mut plan = console.collecting(|diagnostics| run.plan_snapshots(diagnostics));
    if !console.failed() {
        write::carry_out(&plan)?;
        plan.retain(|pending| !pending.is_current() && snapshot::has_extension(&pending.target));
        let (deleted, written): (Vec<_>, Vec<_>) = plan.into_iter().partition(|it| it.state == State::Obsolete);
        write::announce(&deleted, console);
        let folder = display_path(&run.project.snapshots());
        console.status(format!("recorded the API in {folder}: wrote {}", counted(written.len(), "file")));
    }
    Ok(())
}

/// `other_way` is another way out that the command has, if any, as the end of a sentence.
pub fn without_waivers(blocking: &[&Change], project: &Project, other_way: &str) -> Diagnostic {
    // A change that several variants share counts once.
    let distinct: FxHashSet<_> =
        blocking.iter().map(|change| (change.rule.id(), &change.crd, &change.version, &change.path)).collect();
    let advice = format!("waive each in {}, with a reason{other_way}:", project.source.name);
    Diagnostic::of(code::NOT_WAIVED, format!("breaking changes without a waiver: {}", distinct.len()))
        .help_lines([advice].into_iter().chain(diff::waivers_for(blocking)))
}

/// Returns whether there are any. A variant that changes just as an earlier one does is not shown again.
fn show_changes(run: &Run, console: &mut Console) -> bool {
    let mut shown: Vec<String> = Vec::new();
    for variant in run.review.comparisons.iter().filter(|variant| !variant.changes.is_empty()) {
        let text =
            diff::render(Format::Text, diff::Witnesses::Hidden, &variant.changes, variant.old(), variant.new_side());
        if shown.contains(&text) {
            continue;
        }
        if !variant.name.is_empty() {
            console.print(&format!("In the variant {}:\n", printable(&variant.name)));
        }
        console.print_styled(&text);
        shown.push(text);
    }
    !shown.is_empty()
}
