//! Looks at a repository and proposes a project file that reproduces the CRDs in it.

mod recipes;
mod survey;

use std::path::Path;

use serde_json::{Map, Value, json};

use super::project::{DEFAULT_OVERRIDES, FILE_NAMES, Project, editor};
use crate::crd::KubernetesChoice;
use crate::files::plan::{OutputFile, State};
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::source::Source;
use crate::types::compat::{Release, v};
use recipes::Recipe;
use survey::{Folder, Survey};

const STARTER_TEMPLATE: &str = include_str!("starter/widget.yaml");
const STARTER_OVERRIDES: &str = include_str!("starter/overrides.yaml");

/// With no stamp and no pin, these are tried: between them, descriptions and `required` change.
const LANDMARKS: [Release; 3] = [Release::DEFAULT, v(16, 5), v(14, 0)];

pub struct Proposal {
    pub files: Vec<OutputFile>,
    /// Whether `check` passes before `generate` has run.
    pub is_current: bool,
}

pub fn propose(
    root: &Path,
    release: Option<Release>,
    kubernetes: KubernetesChoice,
    notes: &mut Vec<Diagnostic>,
) -> Proposal {
    let (survey, recipes) = (Survey::of(root), recipes::find(root));
    let overrides = recipes.iter().find_map(|recipe| recipe.overrides.clone()).or(survey.overrides.clone());
    let project = |release: Option<Release>, targets: Vec<Value>| {
        let mut project = json!({ "version": 1, "kubernetes": kubernetes.to_string() });
        release.into_iter().for_each(|release| project["compat"] = release.to_string().into());
        overrides.iter().for_each(|path| project["overrides"] = path.as_str().into());
        project["targets"] = targets.into();
        project
    };
    let mut releases: Vec<Release> =
        release.or_else(|| survey.folders.iter().find_map(|folder| folder.stamp)).into_iter().collect();
    if releases.is_empty() {
        releases.extend(recipes::pinned_release(root).map_or(LANDMARKS.to_vec(), |pinned| vec![pinned]));
    }
    let reproduced = releases.iter().find_map(|release| {
        let reproduce = |folder| {
            candidates(folder, &survey, &recipes)
                .find_map(|target| exact(root, target, &|target| project(Some(*release), vec![target])))
        };
        let targets: Vec<Value> = survey.folders.iter().filter_map(reproduce).collect();
        (!targets.is_empty()).then(|| project(Some(*release), targets))
    });
    let mut files = editor::schema_files(root);
    let is_current = !survey.folders.is_empty();
    let project = if let Some(project) = reproduced {
        let is_output = |folder: &&Folder| {
            project["targets"]
                .as_array()
                .into_iter()
                .flatten()
                .any(|target| target["outputs"][0]["folder"] == *folder.path)
        };
        notes.extend(survey.folders.iter().filter(|folder| !is_output(folder)).map(|folder| {
            Diagnostic::note(format!("{} has no target: the Go types do not give its CRDs byte for byte", folder.path))
                .help("if they are edited or copied after generation, docs/recipes.md shows how to say that")
        }));
        project
    } else if is_current {
        if !survey.groups.is_empty() {
            let note = Diagnostic::note(
                "the Go types do not give the existing CRDs byte for byte, so the CRDs themselves are the source",
            );
            notes.push(note.help("if they are edited after generation, docs/recipes.md shows how to say that in overrides; if modules are missing, run `go mod download` and `crdforge init --force`"));
        }
        let in_place =
            |folder: &Folder| json!({ "source": { "crds": folder.files }, "outputs": [{ "folder": folder.path }] });
        project(None, survey.folders.iter().map(in_place).collect())
    } else if !recipes.is_empty() || !survey.groups.is_empty() {
        let guess = || Recipe {
            source: go_source(&survey.paths_of(|_| true), json!({})),
            folder: "config/crd/bases".to_owned(),
            overrides: None,
        };
        let recipes = if recipes.is_empty() { vec![guess()] } else { recipes };
        project(
            releases.first().copied(),
            recipes.iter().map(|recipe| target(recipe.source.clone(), &recipe.folder)).collect(),
        )
    } else {
        let starter = [
            ("api/widget.yaml", STARTER_TEMPLATE.to_owned()),
            (DEFAULT_OVERRIDES, editor::overrides_comment() + STARTER_OVERRIDES),
        ];
        files.extend(
            starter
                .into_iter()
                .filter(|(name, _)| !root.join(name).exists())
                .map(|(name, text)| OutputFile::new(root, name, text)),
        );
        project(None, vec![json!({ "source": { "templates": ["api"] }, "outputs": [{ "folder": "crds" }] })])
    };
    files.push(OutputFile::new(root, FILE_NAMES[0], text(&project)));
    Proposal { files, is_current }
}

fn text(project: &Value) -> String {
    editor::project_comment() + &serde_yaml::to_string(project).unwrap_or_default()
}

fn go_source(paths: &[String], options: Value) -> Map<String, Value> {
    std::iter::once(("paths".to_owned(), json!(paths)))
        .chain(options.as_object().cloned().unwrap_or_default())
        .collect()
}

fn target(source: Map<String, Value>, folder: &str) -> Value {
    json!({ "source": { "go": source }, "outputs": [{ "folder": folder }] })
}

/// The ways that a folder may have been generated, likeliest first.
fn candidates<'a>(folder: &'a Folder, survey: &Survey, recipes: &'a [Recipe]) -> impl Iterator<Item = Value> + use<'a> {
    let paths = survey.paths_of(|group| folder.groups.contains(group));
    let mut sources: Vec<Map<String, Value>> = Vec::new();
    if !paths.is_empty() {
        let (own, others): (Vec<&Recipe>, Vec<&Recipe>) =
            recipes.iter().partition(|recipe| recipe.folder == folder.path);
        sources.extend(own.into_iter().chain(others).map(|recipe| recipe.source.clone()));
        let switches = ["generateEmbeddedObjectMeta", "allowDangerousTypes", "ignoreUnexportedFields"];
        sources.extend([0, 1, 2, 3, 4, 5, 6, 7].map(|set: u8| {
            let on = switches
                .iter()
                .enumerate()
                .filter(|(bit, _)| set >> bit & 1 == 1)
                .map(|(_, name)| (*name, json!(true)));
            go_source(&paths, on.chain((!folder.has_descriptions).then(|| ("maxDescLen", json!(0)))).collect())
        }));
    }
    // Failing whole files, the schemas alone may match, inside manifests that are kept by hand.
    let patched = sources.clone().into_iter().map(|mut source| {
        source.retain(|key, _| key != "headerFile" && key != "year");
        source.insert("manifests".to_owned(), folder.path.as_str().into());
        source
    });
    sources
        .into_iter()
        .filter(|source| !source.contains_key("manifests"))
        .chain(patched)
        .map(|source| target(source, &folder.path))
}

/// The target, if it gives what is on disk once the CRDs that are not there are excluded.
fn exact(root: &Path, mut target: Value, project: &dyn Fn(Value) -> Value) -> Option<Value> {
    let mut diagnostics = Diagnostics::default();
    let source = Source::new(FILE_NAMES[0], text(&project(target.clone())));
    let job = Project::parse(source, &root.join(FILE_NAMES[0]), &mut diagnostics).ok()?.job(&mut diagnostics).ok()?;
    let mut build = job.build(&mut diagnostics);
    let plan = build.plan(&mut diagnostics);
    let crds = build.crds();
    let is_from_go =
        crds.iter().flat_map(|crd| crd.schemas.iter().flatten()).any(|schema| schema.origin.named.is_some());
    let has = |wanted: fn(&State) -> bool| plan.iter().any(|pending| wanted(&pending.state));
    if diagnostics.has_errors()
        || !is_from_go
        || has(|state| matches!(state, State::Changed(_)))
        || !has(|state| matches!(state, State::Current))
    {
        return None;
    }
    let is_missing = |name: String| {
        plan.iter().any(|pending| matches!(pending.state, State::Missing) && pending.file.name == Path::new(&name))
    };
    let missing: Vec<&str> = crds.iter().filter(|crd| is_missing(crd.file_name())).map(|crd| crd.name()).collect();
    // A folder with a few copies, such as a test's, is no output of this source.
    if missing.len() * 2 > plan.len() {
        return None;
    }
    if !missing.is_empty() {
        target["exclude"] = missing.into();
    }
    Some(target)
}
