//! Builds a draft as `check` would, and writes nothing.

use std::path::Path;

use serde_json::{Value, json};

use super::draft::Draft;
use crate::crd::{Crd, KubernetesChoice};
use crate::files::plan::{OutputFile, Pending};
use crate::frontends::project::{FILE_NAMES, Project, Run, editor};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result};
use crate::text::source::Source;
use crate::types::compat::Release;
use crate::types::go::Loader;

pub struct Trial {
    pub release: Release,
    kubernetes: KubernetesChoice,
    /// All trials share it, so that each Go package is read once.
    loader: Loader,
}

pub struct Outcome {
    /// `None` if it could not be built.
    run: Option<Run>,
    pub plan: Vec<Pending>,
    diagnostics: Diagnostics,
}

impl Trial {
    pub fn new(release: Release, kubernetes: KubernetesChoice) -> Trial {
        Trial { release, kubernetes, loader: Loader::default() }
    }

    pub fn project_text(&self, draft: &Draft) -> String {
        let mut project = json!({ "version": 1, "kubernetes": self.kubernetes.to_string() });
        let reads_go = draft.targets.iter().any(|target| target.keys["source"].get("go").is_some());
        if reads_go || !draft.generators.is_empty() {
            project["compat"] = self.release.to_string().into();
        }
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
        let plan = run.as_mut().map(|run| run.build.plan(&mut diagnostics)).unwrap_or_default();
        Outcome { run, plan, diagnostics }
    }

    fn start(&self, draft: &Draft, diagnostics: &mut Diagnostics) -> Result<Option<Run>> {
        let source = Source::new(FILE_NAMES[0], self.project_text(draft));
        let project = Project::parse(source, Path::new(FILE_NAMES[0]), diagnostics)?;
        let mut job = project.job(diagnostics)?;
        job.loader = self.loader.clone();
        job.given = draft.files.iter().map(|(path, text)| Source::new(path, text)).collect();
        Ok(Run::of_job(project, job, diagnostics))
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

    pub fn lint(&self) -> Vec<Diagnostic> {
        self.run.as_ref().map(|run| run.build.lint(&run.job)).unwrap_or_default()
    }

    /// The record of the outputs that are current, so that the file of a kind that is removed later can be deleted.
    pub fn ledger(self) -> Vec<OutputFile> {
        let Some(run) = self.run else { return Vec::new() };
        run.ledger_of_current(self.plan, &mut Diagnostics::default()).into_iter().map(|pending| pending.file).collect()
    }
}
