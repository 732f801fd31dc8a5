//! `crdforge generate` and `accept`, and what every command that builds a project needs.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::console::Console;
use super::findings::counted;
use super::{abandon, write};
use crate::changes::model::Change;
use crate::changes::report::{self, Format};
use crate::changes::{policy, snapshot};
use crate::crd::{Crd, KubernetesChoice};
use crate::files::manifest::Manifest;
use crate::files::unified::inert;
use crate::frontends::project::{Base, Comparison, FILE_NAMES, Plan, Project, Run};
use crate::outputs::plan::{Pending, State};
use crate::pipeline::build::Build;
use crate::pipeline::job::Job;
use crate::pipeline::{Commands, Compat};
use crate::text::allowance::Allowance;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result, printable};
use crate::text::source::{Source, display_path};

/// The variable that names the base of a project which names none. The Action sets it on a pull request.
const DEFAULT_BASE: &str = "CRDFORGE_DEFAULT_BASE";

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
    #[command(flatten)]
    base: BaseArgs,
    /// Record breaking changes that have no waiver too
    #[arg(long)]
    allow_breaking: bool,
}

#[derive(clap::Args, Default)]
pub struct BaseArgs {
    /// Judge what is breaking against the snapshots of this revision, or of the newest tag that matches, as in 'v*'
    /// [default: the project's]
    #[arg(long, value_name = "REVISION")]
    base: Option<String>,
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
    /// For a command that builds no project, and only has advice to give about one.
    pub fn project_here(self) -> Option<Project> {
        Project::read(&Project::find()?, self.allowed, &mut Diagnostics::default()).ok()
    }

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

    pub fn is_named(&self) -> bool {
        self.project.is_some()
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

    /// For a command whose verdict depends on the base. `None` if the project could not be built.
    pub fn start(&self, BaseArgs { base }: BaseArgs, flags: Flags, console: &mut Console) -> Result<Option<Run>> {
        let mut project = self.open(flags, console)?;
        let named = |name: String| (!name.is_empty()).then_some(Base { name, place: None });
        let default = std::env::var(DEFAULT_BASE).ok().and_then(named);
        let base = base.and_then(named).or(project.base.take()).or(default);
        console.collecting(|diagnostics| {
            let release = base.map(|base| base.read(&project, diagnostics)).transpose()?.flatten();
            Run::start(project, release, diagnostics)
        })
    }

    pub fn help_for_stale(&self) -> String {
        let prune = self.command("generate --prune");
        format!("{prune} removes it; name a CRD that is not the project's own in the output's `exclude`")
    }

    /// As the user would type it.
    pub fn command(&self, name: &str) -> String {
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
    let project = args.open(flags, console)?;
    // The manifests do not depend on the base, so they are written in a shallow clone too.
    let release = project.base.as_ref().map_or(Ok(None), |base| base.read(&project, &mut Diagnostics::default()));
    if release.is_err() {
        console.allow(vec![Allowance::of(code::UNUSED_WAIVER.name())?, Allowance::of(code::OUTDATED_WAIVER.name())?]);
    }
    let release = release.unwrap_or_default();
    let Some(mut run) = console.collecting(|diagnostics| Run::start(project, release, diagnostics))? else {
        return Ok(());
    };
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
    } else if show_changes(&run.review.since_accepted.comparisons, Format::Text, console) {
        console.status(format!("if these changes are meant, record them with {accept}{}", remark_on_waivers(&run)));
    }
    abandon((run, files));
    Ok(())
}

/// For the end of a sentence that sends the user to `accept`.
pub fn remark_on_waivers(run: &Run) -> &'static str {
    if run.review.blocking().is_empty() { "" } else { ", which prints the waivers that the breaking ones need" }
}

/// Without snapshots, the file that is replaced is all that tells which fields go.
fn pruned_by_replacing(pending: &Pending) -> Vec<String> {
    let (State::Changed, Some(existing)) = (pending.state, &pending.existing) else { return Vec::new() };
    let crds_in = |source| Manifest::parse(source, &mut Diagnostics::default()).map(|it| it.crds).unwrap_or_default();
    let (old, new) =
        rayon::join(|| crds_in(Arc::clone(existing)), || crds_in(Source::new(&existing.name, &pending.file.text)));
    let new: FxHashMap<&str, &Crd> = new.iter().map(|crd| (crd.name(), crd)).collect();
    old.iter().filter_map(|old| Some(report::pruned_fields(old, new.get(old.name())?))).flatten().collect()
}

pub fn accept(
    AcceptArgs { args, base, allow_breaking }: AcceptArgs,
    flags: Flags,
    console: &mut Console,
) -> Result<()> {
    let Some(run) = args.start(base, flags, console)? else { return Ok(()) };
    show_changes(&run.review.since_accepted.comparisons, Format::Text, console);
    show_breaks_since_base(&run, Format::Text, console);
    let blocking = run.review.blocking();
    if !blocking.is_empty() && !allow_breaking {
        // `check` would go on failing against a base.
        let other_way = if run.review.since_base.is_some() { "" } else { ", or pass --allow-breaking" };
        console.report(without_waivers(&blocking, &run.project, other_way));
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
    let distinct: FxHashSet<_> = blocking.iter().map(|change| change.key()).collect();
    // The keys that the file has already are not printed again.
    let name = &project.source.name;
    let (place, known_keys) = match (project.line_of(&["changes", "waivers"]), project.line_of(&["changes"])) {
        (Some(line), _) => (format!("under `waivers` at {name}:{line}"), 2),
        (None, Some(line)) => (format!("under `changes` at {name}:{line}"), 1),
        (None, None) => (format!("in {name}"), 0),
    };
    let advice = format!("waive each {place}, with a reason{other_way}:");
    Diagnostic::of(code::NOT_WAIVED, format!("breaking changes without a waiver: {}", distinct.len()))
        .help_lines([advice].into_iter().chain(policy::waivers_for(blocking).into_iter().skip(known_keys)))
}

/// Returns whether there are any. A variant that changes just as an earlier one does is not shown again.
pub fn show_changes(comparisons: &[Comparison], format: Format, console: &mut Console) -> bool {
    let mut shown: Vec<String> = Vec::new();
    for variant in comparisons.iter().filter(|variant| !variant.changes.is_empty()) {
        let text =
            report::render(format, report::Witnesses::Hidden, &variant.changes, variant.old(), variant.new_side());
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

/// Shows the changes that block against the base, but for those that are among the changes since the snapshots.
pub fn show_breaks_since_base(run: &Run, format: Format, console: &mut Console) {
    let Some((base, difference)) = &run.review.since_base else { return };
    let shown: FxHashSet<_> = run.review.since_accepted.changes().filter(|it| it.blocks()).map(Change::key).collect();
    let is_news = |change: &Change| change.blocks() && !shown.contains(&change.key());
    if difference.changes().any(is_news) {
        console.print(&format!("Since {}:\n", inert(base)));
        let comparisons: Vec<Comparison> = difference.comparisons.iter().map(|it| it.with_only(is_news)).collect();
        show_changes(&comparisons, format, console);
    }
}
