//! Builds a draft as `check` would, and writes nothing.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::KEPT_FILE;
use super::draft::Draft;
use crate::crd::{Crd, KubernetesChoice};
use crate::files::staged::{OutputFile, Staged};
use crate::frontends::project::{FILE_NAMES, Plan, Project, Run, editor};
use crate::outputs::kept::{Differences, Kept};
use crate::outputs::plan::Pending;
use crate::pipeline::job::Job;
use crate::pipeline::kustomize::Kustomize;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result};
use crate::text::source::Source;
use crate::types::compat::Release;
use crate::types::go::Loader;

pub struct Trial {
    pub release: Release,
    kubernetes: KubernetesChoice,
    /// All trials share it, so that each Go package is read once.
    loader: Loader,
    kustomize: Kustomize,
    allowed: Vec<PathBuf>,
}

pub struct Outcome {
    /// `None` if it could not be built.
    run: Option<Run>,
    pub plan: Vec<Pending>,
    diagnostics: Diagnostics,
}

impl Trial {
    pub fn new(release: Release, kubernetes: KubernetesChoice, allowed: &[PathBuf]) -> Trial {
        Trial {
            release,
            kubernetes,
            loader: Loader::default(),
            kustomize: Kustomize::default(),
            allowed: allowed.to_vec(),
        }
    }

    pub fn project_text(&self, draft: &Draft) -> String {
        let mut project = json!({ "version": 1, "kubernetes": self.kubernetes.to_string() });
        let reads_go = draft.targets.iter().any(|target| target.keys["source"].get("go").is_some());
        if reads_go || !draft.generators.is_empty() {
            project["compat"] = self.release.to_string().into();
        }
        project["snapshots"] = "snapshots".into();
        let mut targets = Vec::new();
        for target in &draft.targets {
            let mut keys = target.keys.clone();
            keys.insert("outputs".to_owned(), json!(target.outputs));
            targets.push(Value::Object(keys));
        }
        for (key, items) in [("targets", &targets), ("generators", &draft.generators)] {
            if !items.is_empty() {
                project[key] = json!(items);
            }
        }
        if !draft.conversion_webhooks.is_empty() {
            project["changes"] = json!({ "conversionWebhooks": draft.conversion_webhooks });
        }
        project["lint"] = true.into();
        if !draft.allow.is_empty() {
            project["allow"] = json!(draft.allow);
        }
        editor::project_comment() + &serde_yaml::to_string(&project).unwrap_or_default()
    }

    pub fn run(&self, draft: &Draft) -> Outcome {
        let mut diagnostics = Diagnostics::default();
        let started = self.start(draft, &mut diagnostics);
        let mut run = diagnostics.report_err(started).flatten();
        let plan = run.as_mut().map(|run| run.job.plan(&mut run.build, &mut diagnostics)).unwrap_or_default();
        Outcome { run, plan, diagnostics }
    }

    /// The same, with what `check` says of the files that the draft does not write.
    pub fn run_whole(&self, draft: &Draft) -> Outcome {
        let mut diagnostics = Diagnostics::default();
        let started = self.start(draft, &mut diagnostics);
        let mut run = diagnostics.report_err(started).flatten();
        let Some(Plan { files, stale }) = run.as_mut().map(|run| run.plan_outputs(false, &mut diagnostics)) else {
            return Outcome { run, plan: Vec::new(), diagnostics };
        };
        diagnostics.report_all(stale);
        Outcome { run, plan: files, diagnostics }
    }

    /// Where the draft's copies and lists differ from what their sources give.
    pub fn differences(&self, draft: &Draft) -> Differences {
        let ignored = &mut Diagnostics::default();
        let Ok((_, mut job)) = self.job(draft, ignored) else { return Differences::new() };
        job.kept = job.kept.recording();
        job.build(ignored);
        job.kept.take_found()
    }

    fn start(&self, draft: &Draft, diagnostics: &mut Diagnostics) -> Result<Option<Run>> {
        let (project, job) = self.job(draft, diagnostics)?;
        Ok(Run::of_job(project, job, diagnostics))
    }

    fn job(&self, draft: &Draft, diagnostics: &mut Diagnostics) -> Result<(Project, Job)> {
        let source = Source::new(FILE_NAMES[0], self.project_text(draft));
        let mut project = Project::parse(source, Path::new(FILE_NAMES[0]), diagnostics)?;
        project.allowed.clone_from(&self.allowed);
        let mut job = project.job(diagnostics)?;
        job.loader = self.loader.clone();
        job.given = Staged::of(draft.files.iter());
        job.kustomize = self.kustomize.clone();
        job.kept =
            Kept::read(Path::new(KEPT_FILE), draft.files.get(KEPT_FILE).map(|text| Source::new(KEPT_FILE, text)))?;
        Ok((project, job))
    }
}

impl Outcome {
    /// Without their lines in the draft, which the user never sees.
    pub fn errors(&self) -> Vec<Diagnostic> {
        let mut errors: Vec<Diagnostic> =
            self.diagnostics.iter().filter(|diagnostic| diagnostic.level == Level::Error).cloned().collect();
        for error in &mut errors {
            error.span.take_if(|span| span.source.name == FILE_NAMES[0]);
        }
        errors
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.has_errors()
    }

    pub fn would_harm_a_file(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.code == Some(code::NOT_OUR_FILE))
    }

    /// How many errors and findings there are.
    pub fn faults(&self) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.level >= Level::Finding).count()
    }

    /// A note that `check` will fail for more than drift.
    pub fn first_faults(&self) -> Option<Diagnostic> {
        let first = self.diagnostics.iter().find(|diagnostic| diagnostic.level >= Level::Finding)?;
        let note = Diagnostic::note(format!("`crdforge check` will fail on this: {}", first.headline()));
        Some(note.help("run it to see the place and the way out"))
    }

    /// The CRDs of the first target, before any output shapes them.
    pub fn crds(&self) -> Vec<Crd> {
        let units = self.run.iter().filter_map(|run| run.build.targets.first()).flat_map(|built| &built.units);
        units.flat_map(|unit| unit.crds.iter().cloned()).collect()
    }

    pub fn is_current(&self) -> bool {
        self.faults() == 0 && self.plan.iter().all(Pending::is_current)
    }

    /// What `check` would say of the repository as it is, and a project may allow.
    pub fn to_live_with(&self) -> Vec<Diagnostic> {
        let mut found = self.run.as_ref().map(|run| run.build.lint(&run.job)).unwrap_or_default();
        found.extend(self.diagnostics.iter().filter(|it| it.code == Some(code::DEEPCOPY_NOT_COVERED)).cloned());
        found
    }

    /// None if the repository has some already.
    pub fn first_snapshots(&self) -> Vec<OutputFile> {
        let Some(run) = self.run.as_ref().filter(|run| run.review.accepted.files.is_empty()) else { return Vec::new() };
        run.review.current.to_files(&run.project.snapshots(), &run.review.accepted)
    }
}
