//! A project as built, beside its snapshots. `generate`, `check` and `accept` are three uses of it.

use std::path::PathBuf;

use rayon::prelude::*;

use super::review::Review;
use super::{DEFAULT_OVERRIDES, Project, stale};
use crate::files::ledger::{self, Ledger};
use crate::files::plan::{self, Pending, State, real_path};
use crate::outputs::go_code::Leftover;
use crate::pipeline::build::{Build, Read};
use crate::pipeline::job::Job;
use crate::text::diagnostic::{Diagnostics, Result};

pub struct Run {
    pub project: Project,
    pub job: Job,
    pub build: Build,
    pub review: Review,
}

/// What must change on disk.
pub struct Plan {
    pub files: Vec<Pending>,
    pub stale: Vec<PathBuf>,
    /// The new ledger, if it changes. It is written with the files, but is no output: `check` does not look at it.
    pub ledger: Vec<Pending>,
}

impl Run {
    /// `None` if it could not be built, which has been reported.
    pub fn start(project: Project, diagnostics: &mut Diagnostics) -> Result<Option<Run>> {
        let job = project.job(diagnostics)?;
        Ok(Run::of_job(project, job, diagnostics))
    }

    /// The same, for a caller that adjusts the project's job first.
    pub fn of_job(project: Project, job: Job, diagnostics: &mut Diagnostics) -> Option<Run> {
        let mut of_snapshots = Diagnostics::default();
        let (mut build, recorded) =
            rayon::join(|| job.build(diagnostics), || Review::read(&project, &mut of_snapshots));
        diagnostics.report_all(of_snapshots);
        if diagnostics.has_errors() {
            return None;
        }
        let review = recorded.against(&project, &job, &build, diagnostics);
        let mut own_files = vec![
            (project.path.clone(), "the project file"),
            // Even if there is none yet, for the next run would read it.
            (project.root.join(DEFAULT_OVERRIDES), "the overrides"),
        ];
        own_files.extend(review.files().into_iter().map(|path| (path, "a snapshot")));
        build.reads.extend(own_files.into_iter().map(|(path, role)| Read { path, role, target: None, place: None }));
        Some(Run { project, job, build, review }).filter(|_| !diagnostics.has_errors())
    }

    /// For `generate` and `check`.
    pub fn plan_outputs(&mut self, diagnostics: &mut Diagnostics) -> Plan {
        self.build.reads.extend(self.project.sample_reads(&self.build));
        let files = self.build.plan(diagnostics);
        let mut stale = stale::find(self, &files, diagnostics);
        // The leftovers that are not provably ours stay in the build, to be reported.
        let is_ours = |leftover: &mut Leftover| self.job.ledger.proves(&leftover.path, &leftover.source.text);
        stale.extend(self.build.leftovers.extract_if(.., is_ours).map(|leftover| leftover.path));
        Plan { files, stale, ledger: Vec::new() }
    }

    /// Adds the ledger as it will be once `plan` has been carried out.
    pub fn add_ledger(&self, plan: &mut Plan, diagnostics: &mut Diagnostics) {
        let mut ledger = self.job.ledger.clone();
        let has_released_a_file = self.release_sources(&mut ledger);
        // A run with nothing else to do leaves the tree as it is, as `git status` in a CI script expects.
        if plan.files.iter().all(Pending::is_current) && plan.stale.is_empty() && !has_released_a_file {
            return;
        }
        ledger.forget_missing();
        for path in &plan.stale {
            ledger.forget(path);
            ledger.forget_parts_of(path);
        }
        plan.ledger = record(ledger, &plan.files, diagnostics);
    }

    /// For `accept`. It also enters the outputs that are current in the ledger, which a project may have had before
    /// it had crdforge.
    pub fn plan_snapshots(&mut self, diagnostics: &mut Diagnostics) -> Plan {
        let (snapshots, stale) = self.review.snapshots();
        let files = plan::inspect(snapshots, diagnostics);
        let outputs = self.build.plan(&mut Diagnostics::default());
        Plan { files, stale, ledger: self.ledger_of_current(outputs, diagnostics) }
    }

    /// The write of the ledger with those of `outputs` entered that are current.
    pub fn ledger_of_current(&self, mut outputs: Vec<Pending>, diagnostics: &mut Diagnostics) -> Vec<Pending> {
        outputs.retain(Pending::is_current);
        let mut ledger = self.job.ledger.clone();
        self.release_sources(&mut ledger);
        record(ledger, &outputs, diagnostics)
    }

    /// A file that was an output once and is a source now is the user's. Returns whether there was one.
    fn release_sources(&self, ledger: &mut Ledger) -> bool {
        let mut has_released = false;
        for read in &self.build.reads {
            has_released |= ledger.forget(&real_path(&read.path));
        }
        has_released
    }
}

/// The write of `ledger` with the files of `plan` that are crdforge's entered in it.
fn record(mut ledger: Ledger, plan: &[Pending], diagnostics: &mut Diagnostics) -> Vec<Pending> {
    // A manifest that is edited in place stays the user's. So does one that only happens to equal our copy of another.
    let is_ours = |pending: &&Pending| match (&pending.file.edit_of, &pending.state) {
        (None, _) => pending.file.parts.is_empty(),
        (Some(_), State::Current) => ledger.lists(&pending.target) && !pending.is_edit_in_place(),
        (Some(_), _) => !pending.is_edit_in_place(),
    };
    let digests: Vec<(&Pending, String)> =
        plan.par_iter().filter(is_ours).map(|pending| (pending, ledger::digest(&pending.file.text))).collect();
    let has_copies = plan.iter().any(|pending| !pending.file.parts.is_empty());
    if digests.is_empty() && !has_copies && !ledger.is_on_disk() {
        return Vec::new();
    }
    for (pending, digest) in digests {
        ledger.record(&pending.target, digest);
    }
    for pending in plan.iter().filter(|pending| !pending.file.parts.is_empty()) {
        ledger.forget_parts_of(&pending.target);
        for (name, digest) in &pending.file.parts {
            ledger.record(&ledger::part(&pending.target, name), digest.clone());
        }
    }
    plan::inspect(vec![ledger.to_file()], diagnostics)
}
