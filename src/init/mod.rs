//! Looks at a repository and proposes a project file that guards all that it generates.
//!
//! `survey` lists what is there, and `recipes` reads the controller-gen commands. Each guess at a source or a generator
//! is then built by a `trial` and held against the checked-in files. What fits goes into the `draft`, with the
//! differences that remain. The `proof` leaves out what `check` would fail on, and `coverage` names that.

mod allow;
mod code;
mod copies;
pub mod coverage;
mod draft;
mod from_go;
mod manifests;
mod output;
mod paths;
mod places;
mod proof;
mod recipes;
mod scripts;
mod settings;
mod sources;
mod survey;
mod trial;
mod without_go;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::changes::snapshot::Record;
use crate::crd::KubernetesChoice;
use crate::files::staged::{Content, OutputFile};
use crate::frontends::project::{FILE_NAMES, Run, editor};
use crate::outputs::kept::{self, DifferenceKey, Differences};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level};
use crate::types::compat::Release;
use coverage::Row;
use draft::Draft;
use survey::Survey;
use trial::Trial;

pub const KEPT_FILE: &str = "crdforge.kept.yaml";

pub struct Proposal {
    /// The project file, and the files that it names. They are the user's from now on.
    pub files: Vec<OutputFile>,
    /// The schemas for editors, and the snapshots.
    pub records: Vec<OutputFile>,
    pub coverage: Vec<Row>,
    pub kept: Differences,
    /// Of those, the ones that make the server prune or refuse what the source allows.
    pub harmful: BTreeSet<DifferenceKey>,
    /// Whether `check` passes before `generate` has run.
    pub is_current: bool,
    /// The scripts that run controller-gen.
    pub scripts: BTreeSet<String>,
    /// How many findings of each code the project file allows.
    pub allowed: BTreeMap<&'static str, usize>,
}

/// What every step knows of the repository.
struct Repository {
    survey: Survey,
    trial: Trial,
}

/// For the repository in the working directory. `None` if nothing can be adopted, which has been reported.
pub fn propose(
    release: Option<Release>,
    kubernetes: KubernetesChoice,
    allowed: &[PathBuf],
    diagnostics: &mut Diagnostics,
) -> Option<Proposal> {
    let survey = Survey::take();
    let kubernetes = settings::kubernetes(kubernetes, &survey);
    let trial = Trial { kubernetes, allowed: allowed.to_vec(), ..Trial::default() };
    let mut repository = Repository { survey, trial };
    repository.trial.release = release.unwrap_or_else(|| settings::release(&mut repository, diagnostics));

    let places = places::of(&repository.survey);
    let mut draft = Draft::default();
    if let Err(errors) = from_go::adopt(&repository, &places, &mut draft) {
        let help = "mend that and run `crdforge init` again; a project file without that source would be blind to it";
        diagnostics.report_all(errors);
        diagnostics.report(Diagnostic::error("the Go source cannot be read, so nothing was written").help(help));
        return None;
    }
    manifests::adopt(&repository, &mut draft);
    code::adopt(&repository, &mut draft);
    without_go::adopt(&repository, places, &mut draft);
    finish(&repository, draft, diagnostics)
}

fn finish(repository: &Repository, mut draft: Draft, diagnostics: &mut Diagnostics) -> Option<Proposal> {
    let mut records = editor::schema_files(Path::new(""));
    let (mut kept, mut is_current) = (Differences::new(), false);
    let mut allowed = BTreeMap::new();
    if let Some(crds) = draft.unbuilt.take() {
        let first_forms = crds.into_iter().map(|crd| (crd.name().to_owned(), crd.into())).collect();
        let snapshots = Record { first_forms, ..Record::default() }.to_files("snapshots".as_ref(), &Record::default());
        records.extend(snapshots.into_iter().filter(|file| !file.path().exists()));
    } else {
        let outcome;
        (kept, outcome) = proof::prove(&repository.trial, &mut draft);
        if draft.parts.is_empty() {
            let reasons = draft.rows.iter().map(|row| format!("{}: {}", row.path, row.reason));
            diagnostics.report(Diagnostic::error("nothing can be adopted, so nothing was written").help_lines(reasons));
            return None;
        }
        if let Some(first) = outcome.diagnostics.iter().find(|diagnostic| diagnostic.level >= Level::Finding) {
            let note = Diagnostic::note(format!("`crdforge check` will fail on this: {}", first.headline()));
            diagnostics.report(note.help("run it to see the place and the way out"));
        }
        if let Some(Run { project, job, build, review }) = &outcome.run {
            let uncovered = outcome
                .diagnostics
                .iter()
                .filter(|it| it.code.is_some_and(|code| allow::WARNINGS.contains(&code)))
                .cloned();
            let findings = Vec::from_iter(build.lint(job).into_iter().chain(uncovered));
            draft.allow = allow::existing(&findings);
            for code in findings.iter().filter_map(|finding| finding.code) {
                *allowed.entry(code.name()).or_default() += 1;
            }
            if review.accepted.files.is_empty() {
                records.extend(review.current.to_files(&project.snapshots(), &review.accepted));
            } else if review.since_accepted.changes().next().is_some() || !review.since_accepted.unrecorded.is_empty() {
                diagnostics.report(Diagnostic::note("the snapshots are behind, so `check` fails until `accept`"));
            }
        }
        // Go types get their first CRDs at once. The starter is there to be edited first.
        let new = outcome.plan.into_iter().filter(|pending| pending.digest.is_none()).map(|pending| pending.file);
        is_current = !draft.files.contains_key(without_go::STARTER);
        records.extend(new.filter(|file| is_current && !draft.files.contains_key(&paths::slashed(&file.path()))));
    }

    draft.name_the_overrides();
    let project = repository.trial.project_text(&draft);
    draft.files.retain(|path, _| !path.starts_with("schemapatch-config.") || project.contains(path));
    if !kept.is_empty() || Path::new(KEPT_FILE).exists() {
        draft.files.insert(KEPT_FILE.to_owned(), kept::text_of(&kept));
    }
    let coverage = coverage::table(&repository.survey, &draft);
    let mut files = vec![OutputFile::new("", FILE_NAMES[0], project, Content::Any)];
    files.extend(draft.files.into_iter().map(|(path, text)| OutputFile::at(Path::new(&path), text, Content::Any)));
    let scripts = repository.survey.recipes.iter().map(|recipe| recipe.script.clone()).collect();
    Some(Proposal { files, records, coverage, kept, harmful: draft.harmful, is_current, scripts, allowed })
}

#[cfg(fuzzing)]
pub fn read_as_scripts(text: &str) {
    use scripts::{Language, Script};
    for language in [Language::Make, Language::Shell, Language::GoGenerate] {
        let script = Script { path: "Makefile".to_owned(), language, text: text.to_owned() };
        recipes::find(&scripts::lines(&[script], &[]));
    }
}
