//! Looks at a repository and proposes a project file that guards all that it generates.
//!
//! `survey` lists what is there, and `recipes` reads the controller-gen commands. Each guess at a source or a generator
//! is then built by a `trial` and held against the checked-in files. What fits goes into the `draft`, and `coverage`
//! says what did not.

mod allow;
mod code;
mod copies;
pub mod coverage;
mod draft;
mod from_go;
mod gap;
mod manifests;
mod output;
mod paths;
mod places;
mod recipes;
mod scripts;
mod settings;
mod sources;
mod survey;
mod trial;
mod without_go;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::changes::snapshot::Record;
use crate::crd::KubernetesChoice;
use crate::files::kustomization::{self, Gathered};
use crate::files::reader::Reader;
use crate::files::staged::{Content, OutputFile, Staged};
use crate::frontends::project::{FILE_NAMES, editor};
use crate::outputs::kept;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::types::compat::Release;
use coverage::Row;
use draft::Draft;
use recipes::Recipe;
use survey::Survey;
use trial::Trial;

const KEPT_FILE: &str = "crdforge.kept.yaml";

pub struct Proposal {
    /// The project file, and the files that it names. They are the user's from now on.
    pub files: Vec<OutputFile>,
    /// The schemas for editors, and the snapshots.
    pub records: Vec<OutputFile>,
    pub coverage: Vec<Row>,
    /// Whether `check` passes before `generate` has run.
    pub is_current: bool,
}

/// What every step knows of the repository.
struct Repository {
    survey: Survey,
    recipes: Vec<Recipe>,
    /// The files of each kustomization that stays in the repository, by its folder.
    kustomizations: BTreeMap<String, Gathered>,
    trial: Trial,
}

/// For the repository in the working directory. `None` if its Go source cannot be read, which has been reported.
pub fn propose(
    release: Option<Release>,
    kubernetes: KubernetesChoice,
    allowed: &[PathBuf],
    diagnostics: &mut Diagnostics,
) -> Option<Proposal> {
    let root = Path::new(paths::ROOT);
    let survey = Survey::of(root);
    let recipes = recipes::find(root, &survey.lines);
    let kubernetes = settings::kubernetes(kubernetes, &survey);
    let releases = settings::releases(release, &survey, diagnostics);
    let nothing = Staged::default();
    let gather = |folder: &String| {
        Some((folder.clone(), kustomization::gather(folder.as_ref(), &Reader::new(&nothing, &nothing)).ok()?))
    };
    let kustomizations = survey.kustomizations.par_iter().filter_map(gather).collect();
    let mut repository =
        Repository { survey, recipes, kustomizations, trial: Trial::new(releases[0], kubernetes, allowed) };
    sources::choose_release(&mut repository, &releases);

    let places = places::of(&repository.survey);
    let mut draft = Draft::default();
    if let Err(errors) = adopt(&repository, &places, &mut draft) {
        let help = "mend that and run `crdforge init` again; a project file without that source would be blind to it";
        diagnostics.report_all(errors);
        diagnostics.report(Diagnostic::error("the Go source cannot be read, so nothing was written").help(help));
        return None;
    }
    coverage::add_the_rest(&repository.survey, &places, &mut draft.rows);
    Some(finish(&repository.trial, draft, diagnostics))
}

fn adopt(repository: &Repository, places: &[places::Place], draft: &mut Draft) -> Result<(), Vec<Diagnostic>> {
    from_go::adopt(repository, places, draft)?;
    manifests::adopt(repository, draft)?;
    code::adopt(repository, draft)?;
    if draft.targets.is_empty() {
        without_go::adopt(repository, places, draft);
    }
    Ok(())
}

/// Builds the whole draft once, to say what its first `check` will find.
fn finish(trial: &Trial, mut draft: Draft, diagnostics: &mut Diagnostics) -> Proposal {
    draft.name_the_overrides();
    let mut records = editor::schema_files(Path::new(""));
    let mut is_current = false;
    if let Some(crds) = draft.unbuilt.take() {
        let first_forms = crds.into_iter().map(|crd| (crd.name().to_owned(), crd)).collect();
        let record = Record { first_forms, ..Record::default() };
        let snapshots = record.to_files(Path::new("snapshots"), &Record::default());
        records.extend(snapshots.into_iter().filter(|file| !file.path().exists()));
    } else {
        let found = trial.differences(&draft);
        if !found.is_empty() {
            draft.files.insert(KEPT_FILE.to_owned(), kept::text_of(&found));
        }
        let outcome = trial.run_whole(&draft);
        diagnostics.report_all(outcome.first_faults());
        draft.allow = allow::existing(&outcome.to_live_with());
        coverage::add_drift(&outcome.plan, &mut draft.rows);
        is_current = outcome.is_current();
        records.extend(outcome.first_snapshots());
    }
    let mut files = vec![OutputFile::new("", FILE_NAMES[0], trial.project_text(&draft), Content::Any)];
    files.extend(draft.files.into_iter().map(|(path, text)| OutputFile::at(Path::new(&path), text, Content::Any)));
    draft.rows.sort_by(|left, right| (left.cover, &left.path).cmp(&(right.cover, &right.path)));
    Proposal { files, records, coverage: draft.rows, is_current }
}

#[cfg(fuzzing)]
pub fn read_as_scripts(text: &str) {
    use scripts::{Language, Script};
    for language in [Language::Make, Language::Shell, Language::GoGenerate] {
        let script = Script { path: "Makefile".to_owned(), language, text: text.to_owned() };
        recipes::find(Path::new(paths::ROOT), &scripts::lines(&[script], &[]));
    }
}
