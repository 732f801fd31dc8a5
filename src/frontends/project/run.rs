//! A project as built, beside its snapshots. `generate`, `check` and `accept` are three uses of it.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::base::Release;
use super::review::Review;
use super::{DEFAULT_OVERRIDES, Project};
use crate::changes::snapshot::Record;
use crate::crd::Crd;
use crate::files::large::LazyCrd;
use crate::generators::go_code;
use crate::outputs::lists;
use crate::outputs::plan::{self, Pending, Replacing};
use crate::outputs::stale::{self, Stale};
use crate::pipeline::build::{Build, Read};
use crate::pipeline::existing;
use crate::pipeline::job::Job;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::repository::real_path;
use crate::text::source::Source;
use crate::types::go::DEEPCOPY_FILE;

pub struct Run {
    pub project: Project,
    pub job: Job,
    pub build: Build,
    pub review: Review,
}

pub struct Plan {
    pub files: Vec<Pending>,
    /// What no target builds any more.
    pub stale: Vec<Diagnostic>,
}

impl Run {
    /// `None` if it could not be built, which has been reported.
    pub fn start(project: Project, release: Option<Release>, diagnostics: &mut Diagnostics) -> Result<Option<Run>> {
        let job = project.job(diagnostics)?;
        Ok(Run::of_job(project, job, release, diagnostics))
    }

    /// The same, for a caller that adjusts the project's job first.
    pub fn of_job(
        project: Project,
        mut job: Job,
        release: Option<Release>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Run> {
        let mut of_snapshots = Diagnostics::default();
        let mut read_snapshots = || Record::read(&project.snapshots(), &mut of_snapshots);
        let (mut build, accepted) =
            if job.targets.iter().flat_map(|it| &it.outputs).any(|it| it.destination.edits_copies()) {
                // A copy loses the conversion webhook that its source had, which only the snapshots know.
                let accepted = read_snapshots();
                let conversion =
                    |crd: &Crd| Some((crd.name().to_owned(), crd.document()["spec"].get("conversion")?.clone()));
                let has_installer = job.targets.iter().any(|target| !target.at_install.patches.is_empty());
                if !has_installer {
                    job.conversions.accepted =
                        accepted.first_forms.values().map(LazyCrd::outline).filter_map(conversion).collect();
                }
                (job.build(diagnostics), accepted)
            } else {
                rayon::join(|| job.build(diagnostics), read_snapshots)
            };
        diagnostics.report_all(of_snapshots);
        if diagnostics.has_errors() {
            return None;
        }
        let mut own_files = vec![
            (project.path.clone(), "the project file"),
            (project.kept_file(), "the kept differences"),
            // Even if there is none yet, for the next run would read it.
            (project.root.join(DEFAULT_OVERRIDES), "the overrides"),
        ];
        own_files.extend(accepted.files.iter().map(|(path, _)| (path.clone(), "a snapshot")));
        build.reads.extend(own_files.into_iter().map(|(path, role)| Read { path, role, target: None, place: None }));
        let review = Review::new(accepted, release, &project, &job, &build, diagnostics);
        (!diagnostics.has_errors()).then_some(Run { project, job, build, review })
    }

    /// For `generate` and `check`. With `prunes`, the plan removes what is stale.
    pub fn plan_outputs(&mut self, prunes: bool, diagnostics: &mut Diagnostics) -> Plan {
        let (job, build) = (&self.job, &mut self.build);
        let reads_go = job.reads_go();
        let find_code = || existing::files_below(&job.root, |path| path.ends_with(DEEPCOPY_FILE));
        let (mut files, code) = rayon::join(|| job.plan(build, diagnostics), || reads_go.then(find_code));
        diagnostics.report_all(job.check_second_run(build, &files));

        let read: FxHashSet<PathBuf> = build.reads.iter().map(|read| real_path(&read.path)).collect();
        let mut stale = Vec::new();
        let mut settle = |found: Vec<Stale>, files: &mut Vec<Pending>, diagnostics: &mut Diagnostics| {
            for mut one in found {
                stale.append(&mut one.findings);
                diagnostics.report_all(prunes.then(|| one.prune(files).err()).flatten());
            }
        };
        settle(
            stale::find(&build.territories, &files, &read, &self.review.former_groups(), diagnostics),
            &mut files,
            diagnostics,
        );
        // A list names what has just been pruned.
        settle(lists::stale(&build.territories, &files), &mut files, diagnostics);
        diagnostics.report_all(job.kept.unused());
        self.warn_of_uncovered_files(code.unwrap_or_default(), diagnostics);
        Plan { files, stale }
    }

    /// Generated files in no output go on shipping, and nothing checks them.
    fn warn_of_uncovered_files(&self, code: Vec<PathBuf>, diagnostics: &mut Diagnostics) {
        let covered: FxHashSet<PathBuf> = self.build.territories.iter().map(|it| real_path(&it.path)).collect();
        for path in code.iter().filter(|path| !covered.contains(&real_path(path))) {
            if let Some(source) = Source::read(path).ok().filter(|source| go_code::is_marked(&source.text)) {
                let warning =
                    Diagnostic::of(code::DEEPCOPY_NOT_COVERED, format!("no generator covers {}", source.name));
                let help = "add its package to the `paths` of an `object` generator, or delete it";
                diagnostics.report(warning.at(source.span(0..0)).help(help));
            }
        }
        for path in &self.review.since_accepted.dropped {
            if !existing::at(&self.project.root.join(path), |_| true).is_empty() {
                let warning =
                    Diagnostic::of(code::LOOKS_STALE, format!("{path} looks stale: it is no longer an output"));
                diagnostics.report(warning.help("delete it, or keep it as your own and run `crdforge accept`"));
            }
        }
    }

    /// For `accept`.
    pub fn plan_snapshots(&self, diagnostics: &mut Diagnostics) -> Vec<Pending> {
        let files = self.review.current.to_files(&self.project.snapshots(), &self.review.accepted);
        let wanted: FxHashSet<PathBuf> = files.iter().map(|file| file.path()).collect();
        let mut plan = plan::inspect(files, Replacing::DropsObjects, diagnostics);
        // Each of these was read as a snapshot, and the changes that drop it have been shown.
        let obsolete = self.review.accepted.files.iter().filter(|(path, _)| !wanted.contains(path));
        plan.extend(obsolete.map(|(path, source)| Pending::edit(path, source, None)));
        plan
    }
}
