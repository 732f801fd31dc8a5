//! The targets of a repository whose CRDs come from Rust, or are written by hand, or do not exist yet.

use std::path::Path;

use serde_json::{Value, json};

use super::coverage::Row;
use super::draft::{Draft, keys};
use super::places::Place;
use super::survey::Survey;
use super::{Repository, paths};
use crate::files::helm;
use crate::frontends::project::{DEFAULT_OVERRIDES, editor};
use crate::pipeline::judge::are_alike;
use crate::text::source::Source;

const STARTER_TEMPLATE: &str = include_str!("starter/widget.yaml");
const STARTER_OVERRIDES: &str = include_str!("starter/overrides.yaml");

pub fn adopt(repository: &Repository, places: &[Place], draft: &mut Draft) {
    if let Some(command) = crd_printer(&repository.survey) {
        adopt_rust(&repository.survey, command, places, draft);
    } else if !places.is_empty() {
        adopt_yaml(repository, places, draft);
    } else if draft.generators.is_empty() {
        add_starter(draft);
    }
}

/// The command that runs the binary with which a kube-rs project prints its CRDs.
fn crd_printer(survey: &Survey) -> Option<Vec<String>> {
    let prints_crds = |text: &str| text.contains("fn main") && text.contains("::crd()") && text.contains("print");
    let (path, _) =
        survey.rust_files.iter().find(|(path, file)| prints_crds(&file.text) && !path.ends_with("src/main.rs"))?;
    let manifest = Path::new(path).ancestors().map(|folder| folder.join("Cargo.toml")).find(|file| file.is_file())?;
    let below = paths::slashed(Path::new(path).strip_prefix(manifest.parent()?).ok()?);
    let mut command: Vec<String> = ["cargo", "run", "--quiet"].map(str::to_owned).to_vec();
    if manifest != Path::new("Cargo.toml") {
        command.extend(["--manifest-path".to_owned(), paths::slashed(&manifest)]);
    }
    command.extend(["--bin".to_owned(), binary_name(&Source::read(&manifest).ok()?.text, &below)?]);
    Some(command)
}

/// The name that Cargo gives the binary in this file: that of its `[[bin]]` table, or else that of the file.
fn binary_name(manifest: &str, file: &str) -> Option<String> {
    let tables = manifest.split("[[bin]]").skip(1).map(|rest| rest.split("\n[").next().unwrap_or_default());
    let value = |table: &'_ str, key: &str| -> Option<String> {
        let (_, value) = table.lines().filter_map(|line| line.split_once('=')).find(|(name, _)| name.trim() == key)?;
        Some(value.split('"').nth(1)?.to_owned())
    };
    let declared =
        tables.filter(|table| value(table, "path").as_deref() == Some(file)).find_map(|it| value(it, "name"));
    let implied = file.strip_prefix("src/bin/").map(|name| name.trim_end_matches(".rs").trim_end_matches("/main"));
    declared.or(implied.map(str::to_owned))
}

/// `init` does not run the program, which may take minutes to compile.
fn adopt_rust(survey: &Survey, command: Vec<String>, places: &[Place], draft: &mut Draft) {
    let reason = format!("It comes from `{}`, which `check` runs.", command.join(" "));
    let target = keys(json!({ "source": { "command": command } }));
    let is_derived = |kind: &str| survey.rust_files.iter().any(|(_, file)| file.text.contains(&format!("\"{kind}\"")));
    for place in places.iter().filter(|place| place.crds().any(|crd| is_derived(crd.kind()))) {
        draft.add_output(&target, keys(json!({ "copy": place.path })));
        draft.rows.push(Row::from_source(&place.path, &reason));
        draft.unbuilt.get_or_insert_with(|| place.crds().cloned().collect());
    }
    if draft.targets.is_empty() {
        draft.add_output(&target, keys(json!({ "folder": "crds" })));
        draft.rows.push(Row::from_source("crds", reason));
    }
    draft.unbuilt.get_or_insert_default();
}

/// The fullest place that Helm does not render is the source, and a place with only the same CRDs is its copy.
fn adopt_yaml(repository: &Repository, places: &[Place], draft: &mut Draft) {
    let mut places: Vec<&Place> = places.iter().collect();
    places.sort_by_key(|place| {
        let is_chart = Path::new(&place.path).ancestors().any(|folder| folder.join("Chart.yaml").is_file());
        (helm::is_rendered(place.path.as_ref()), std::cmp::Reverse(place.crds().count()), is_chart, !place.is_folder())
    });
    // Each source with its place, and the path that it reads.
    let mut sources: Vec<(&Place, Value, String)> = Vec::new();
    for place in places {
        let is_copy_of = |original: &Place| {
            place.crds().all(|copy| original.crds().any(|crd| crd.name() == copy.name() && are_alike(crd, copy)))
        };
        if let Some((_, _, read)) = sources.iter().find(|(_, _, read)| paths::is_inside(&place.path, read)) {
            draft.rows.push(Row::from_source(&place.path, format!("It is a part of the source {read}.")));
        } else if let Some((original, source, _)) = sources.iter().find(|(original, ..)| is_copy_of(original)) {
            let mut output = json!({ "copy": place.path });
            let absent: Vec<&str> = original.crds().map(|crd| crd.name()).filter(|name| !place.has(name)).collect();
            if !absent.is_empty() {
                output["exclude"] = absent.into();
            }
            draft.add_output(&keys(source.clone()), keys(output));
            draft.rows.push(Row::from_source(&place.path, format!("It follows {}.", original.path)));
        } else {
            let output = keys(json!({ "folder": place.folder() }));
            let mut read = place.folder().to_owned();
            let mut source = json!({ "source": { "crds": read } });
            // The folder lets `check` see a new file, but it may hold other things than these CRDs.
            let whole_folder = draft.with_only(&keys(source.clone()), vec![output.clone()]);
            if read == paths::ROOT || repository.trial.run(&whole_folder).faults() > 0 {
                read.clone_from(&place.files[0].path);
                source["source"]["crds"] = place.files.iter().map(|file| file.path.as_str()).collect();
            }
            draft.add_output(&keys(source.clone()), output);
            let reason = "It is the source itself. `check` validates it, and compares it with the snapshots.";
            draft.rows.push(Row::from_source(&place.path, reason));
            sources.push((place, source, read));
        }
    }
}

fn add_starter(draft: &mut Draft) {
    let files = [
        ("api/widget.yaml", STARTER_TEMPLATE.to_owned()),
        (DEFAULT_OVERRIDES, editor::overrides_comment() + STARTER_OVERRIDES),
    ];
    for (path, text) in files.into_iter().filter(|(path, _)| !Path::new(path).exists()) {
        draft.add_file(path.to_owned(), text);
    }
    draft.add_output(
        &keys(json!({ "source": { "templates": ["api"] }, "overrides": DEFAULT_OVERRIDES })),
        keys(json!({ "folder": "crds" })),
    );
}
