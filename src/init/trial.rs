//! Builds a draft as `check` would, and writes nothing.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::KEPT_FILE;
use super::coverage::Row;
use super::draft::{Draft, Keys, Part, keys};
use crate::crd::KubernetesChoice;
use crate::files::staged::Staged;
use crate::frontends::project::{FILE_NAMES, Project, Run, editor};
use crate::outputs::kept::{self, Differences, Kept};
use crate::outputs::plan::Pending;
use crate::pipeline::build::Build;
use crate::pipeline::job::Job;
use crate::pipeline::kustomize::Kustomize;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result};
use crate::text::source::Source;
use crate::types::compat::Release;
use crate::types::go::Loader;

/// What was built, or the errors that it cannot be built for.
pub type Built<T> = std::result::Result<T, Vec<Diagnostic>>;

#[derive(Default)]
pub struct Trial {
    pub release: Release,
    pub kubernetes: KubernetesChoice,
    /// All trials share it, so that each Go package is read once.
    pub loader: Loader,
    pub kustomize: Kustomize,
    pub allowed: Vec<PathBuf>,
}

pub struct Outcome {
    /// `None` if it could not be built.
    pub run: Option<Run>,
    pub plan: Vec<Pending>,
    pub diagnostics: Diagnostics,
}

impl Trial {
    pub fn project_text(&self, draft: &Draft) -> String {
        let list = |wants_targets: bool, key: &str| {
            let with_items = |(owner, items): (&Keys, Vec<&Value>)| {
                let items = (wants_targets || !items.is_empty()).then(|| (key.to_owned(), json!(items)));
                Keys::from_iter(owner.clone().into_iter().chain(items))
            };
            Vec::from_iter(draft.owners(wants_targets).into_iter().map(with_items))
        };
        let (targets, generators) = (list(true, "outputs"), list(false, "copy"));
        let reads_go = !generators.is_empty() || targets.iter().any(|keys| keys["source"].get("go").is_some());
        let webhooks = &draft.conversion_webhooks;
        let mut project = keys(json!({
            "version": 1, "kubernetes": self.kubernetes.to_string(), "compat": reads_go.then(|| self.release.to_string()),
            "snapshots": "snapshots", "targets": targets, "generators": generators,
            "changes": (!webhooks.is_empty()).then(|| json!({ "conversionWebhooks": webhooks })),
            "allow": draft.allow,
        }));
        project.retain(|_, value| *value != json!([]));
        editor::project_comment() + &serde_yaml::to_string(&project).unwrap_or_default()
    }

    /// Builds one target or generator alone. Its errors lack their lines in the draft, which the user never sees.
    pub fn build(&self, owner: &Keys, draft: &Draft) -> Built<Build> {
        let alone = draft.with_only(Part::new(Row::from_source("", ""), owner.clone(), None));
        let mut diagnostics = Diagnostics::default();
        let job = self.job(&alone, &Differences::new(), &mut diagnostics);
        let build = diagnostics.report_err(job).map(|(_, job)| job.build(&mut diagnostics));
        let mut errors: Vec<Diagnostic> = diagnostics.into_iter().filter(|it| it.level == Level::Error).collect();
        for error in &mut errors {
            error.span.take_if(|span| span.source.name == FILE_NAMES[0]);
        }
        match build {
            Some(build) if errors.is_empty() => Ok(build),
            _ => Err(errors),
        }
    }

    /// Whether a target can be built, and the server takes its CRDs.
    pub fn is_sound(&self, target: &Keys, draft: &Draft) -> bool {
        self.build(target, draft).is_ok_and(|build| build.verdicts.iter().all(|it| it.level < Level::Finding))
    }

    /// The differences of its parts, and all others that its copies, lists and generated files have.
    pub fn differences(&self, draft: &Draft) -> Differences {
        let mut all: Differences = draft.parts.iter().flat_map(|part| part.kept.clone()).collect();
        if let Ok((_, mut job)) = self.job(draft, &all, &mut Diagnostics::default()) {
            job.kept = job.kept.recording();
            job.build(&mut Diagnostics::default());
            all.append(&mut job.kept.take_found());
        }
        all
    }

    pub fn check(&self, draft: &Draft, kept: &Differences) -> Outcome {
        let mut diagnostics = Diagnostics::default();
        let job = self.job(draft, kept, &mut diagnostics);
        let mut run =
            diagnostics.report_err(job).and_then(|(project, job)| Run::of_job(project, job, None, &mut diagnostics));
        let Some(plan) = run.as_mut().map(|run| run.plan_outputs(false, &mut diagnostics)) else {
            return Outcome { run, plan: Vec::new(), diagnostics };
        };
        diagnostics.report_all(plan.stale);
        Outcome { run, plan: plan.files, diagnostics }
    }

    fn job(&self, draft: &Draft, kept: &Differences, diagnostics: &mut Diagnostics) -> Result<(Project, Job)> {
        let source = Source::new(FILE_NAMES[0], self.project_text(draft));
        let mut project = Project::parse(source, Path::new(FILE_NAMES[0]), diagnostics)?;
        project.allowed.clone_from(&self.allowed);
        let kept = Kept::read(Path::new(KEPT_FILE), Some(Source::new(KEPT_FILE, kept::text_of(kept))))?;
        let (loader, kustomize) = (self.loader.clone(), self.kustomize.clone());
        let job =
            Job { loader, kustomize, given: Staged::of(draft.files.iter()), ..project.job_with(kept, diagnostics)? };
        Ok((project, job))
    }
}
