//! The targets of a repository whose CRDs come from Rust, or are written by hand, or do not exist yet.

use std::cmp::Reverse;
use std::path::Path;

use serde_json::json;

use super::coverage::Row;
use super::draft::{Draft, Keys, Part, keys};
use super::places::{self, Place};
use super::survey::{CrdFile, Survey};
use super::{Repository, output, paths};
use crate::crd::Crd;
use crate::files::helm;
use crate::frontends::project::{DEFAULT_OVERRIDES, editor};
use crate::pipeline::judge::are_alike;
use crate::text::source::Source;

pub const STARTER: &str = "api/widget.yaml";
const STARTER_TEMPLATE: &str = include_str!("starter/widget.yaml");
const STARTER_OVERRIDES: &str = include_str!("starter/overrides.yaml");

/// For the places that are not adopted yet.
pub fn adopt<'a>(repository: &Repository, places: Vec<Place<'a>>, draft: &mut Draft) {
    let has_go = !draft.owners(true).is_empty();
    if let (false, Some(command)) = (has_go, crd_printer(&repository.survey)) {
        return adopt_rust(&repository.survey, command, &places, draft);
    }
    if places.is_empty() && draft.parts.is_empty() {
        return add_starter(draft);
    }

    // Beside the project's own API, a CRD with a stamp is another project's.
    let is_by_hand = |crd: &Crd| !draft.generated.contains(crd.name()) && (!has_go || places::stamp(crd).is_none());
    let mut left = Vec::new();
    for mut place in places {
        let count = place.files.len();
        place.files.retain(|file| places::whole_crds(file).all(is_by_hand));
        let alone = |file: &&'a CrdFile| Place { path: file.path.clone(), files: vec![file], ..place.clone() };
        left.extend(if place.files.len() == count {
            vec![place.clone()]
        } else {
            place.files.iter().map(alone).collect()
        });
    }
    adopt_yaml(repository, left.iter().collect(), draft);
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
    let reason = format!("It comes from `{}`, which `check` runs and `init` has not run.", command.join(" "));
    let target = keys(json!({ "source": { "command": command } }));
    let is_derived = |kind: &str| survey.rust_files.values().any(|file| file.text.contains(&format!("\"{kind}\"")));
    for place in places.iter().filter(|place| place.crds().any(|crd| is_derived(crd.kind()))) {
        let row = Row::from_source(&place.path, &reason);
        draft.parts.push(Part::new(row, target.clone(), Some(json!({ "copy": place.path }))));
        draft.unbuilt.get_or_insert_with(|| place.crds().cloned().collect());
    }
    if draft.unbuilt.is_none() {
        draft.parts.push(Part::new(Row::from_source("crds", reason), target, Some(json!({ "folder": "crds" }))));
        draft.unbuilt = Some(Vec::new());
    }
}

/// The fullest place that Helm does not render is the source, and a place with only the same CRDs is its copy.
fn adopt_yaml(repository: &Repository, mut places: Vec<&Place>, draft: &mut Draft) {
    let is_chart = |place: &Place| helm::folder_in_chart(place.path.as_ref()).is_some();
    places.sort_by_key(|it| {
        (helm::is_rendered(it.path.as_ref()), Reverse(it.crds().count()), is_chart(it), !it.is_folder())
    });
    // Each source with its place, and the path that it reads.
    let mut sources: Vec<(&Place, Keys, String)> = Vec::new();
    for place in places {
        let is_copy_of = |original: &Place| {
            let has_alike = |copy: &Crd| original.crds().any(|crd| are_alike(crd, copy));
            place.crds().all(|copy| original.has(copy.name())) && (is_chart(place) || place.crds().any(has_alike))
        };
        if let Some((_, _, read)) = sources.iter().find(|(_, _, read)| paths::is_inside(&place.path, read)) {
            draft.rows.push(Row::from_source(&place.path, format!("It is a part of the source {read}.")));
        } else if let Some((original, source, _)) = sources.iter().find(|(original, ..)| is_copy_of(original)) {
            let mut part = Part::empty(Row::from_source(&place.path, format!("It follows {}.", original.path)));
            let crds: Vec<Crd> = original.crds().cloned().collect();
            output::add(&mut part, source.clone(), json!({ "copy": place.path }), &crds, place, draft);
            draft.parts.push(part);
        } else {
            // The folder lets `check` see a new file, but it may hold other things than these CRDs.
            let mut read = place.folder().to_owned();
            let mut source = keys(json!({ "source": { "crds": read } }));
            let holds_more = read == paths::ROOT || draft.all_rows().any(|row| paths::is_inside(&row.path, &read));
            if holds_more || !repository.trial.is_sound(&source, draft) {
                read.clone_from(&place.files[0].path);
                source["source"]["crds"] = place.files.iter().map(|file| file.path.as_str()).collect();
            }
            let reason = "It is the source itself. `check` validates it, and compares it with the snapshots.";
            let output = json!({ "folder": place.folder() });
            draft.parts.push(Part::new(Row::from_source(&place.path, reason), source.clone(), Some(output)));
            sources.push((place, source, read));
        }
    }
}

fn add_starter(draft: &mut Draft) {
    let files =
        [(STARTER, STARTER_TEMPLATE.to_owned()), (DEFAULT_OVERRIDES, editor::overrides_comment() + STARTER_OVERRIDES)];
    for (path, text) in files.into_iter().filter(|(path, _)| !Path::new(path).exists()) {
        draft.add_file(path.to_owned(), text);
    }
    let target = keys(json!({ "source": { "templates": ["api"] }, "overrides": DEFAULT_OVERRIDES }));
    let row = Row::from_source("crds", format!("It will come from {STARTER}."));
    draft.parts.push(Part { is_new: true, ..Part::new(row, target, Some(json!({ "folder": "crds" }))) });
}
