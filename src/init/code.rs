//! Adopts the generated Go code: deepcopy files and apply configurations.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::coverage::Row;
use super::draft::{Draft, Part, keys};
use super::recipes::Destination;
use super::{Repository, paths};
use crate::generators::go_code;
use crate::text::source::{Source, display_path};

const APPLY: &str = "applyconfiguration";

struct Adopter<'a> {
    repository: &'a Repository,
    draft: &'a mut Draft,
}

pub fn adopt(repository: &Repository, draft: &mut Draft) {
    let mut adopter = Adopter { repository, draft };
    for recipe in &repository.survey.recipes {
        if recipe.generator == "object" && recipe.destination == Destination::Packages && !recipe.paths.is_empty() {
            adopter.try_to_add(
                "object",
                json!({ "object": recipe.options, "paths": recipe.paths, "buildTags": recipe.build_tags }),
            );
        }
    }

    // What no command covers is grouped by header, since one run gives all its files the same.
    let files = &repository.survey.deepcopy_files;
    let mut by_header: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (path, file) in files.iter().filter(|(path, _)| !adopter.draft.go_files.contains(*path)) {
        by_header.entry(go_code::header_of(&file.text)).or_default().push(paths::parent(path).to_owned());
    }
    for packages in by_header.into_values() {
        if !adopter.try_to_add("object", json!({ "object": {}, "paths": paths::with_siblings(packages.iter()) })) {
            let exact: Vec<String> = packages.iter().map(|folder| paths::package_pattern(folder)).collect();
            adopter.try_to_add("object", json!({ "object": {}, "paths": exact }));
        }
    }

    adopter.add_apply_configurations();

    let left: Vec<&String> = files.keys().filter(|path| !adopter.draft.go_files.contains(*path)).collect();
    if !left.is_empty() {
        let reason = "No marker gives it, or its package cannot be read. `crdforge object paths=PACKAGE` shows which.";
        adopter.draft.rows.push(Row::not_at_all(&paths::label(&left), reason));
    }
}

impl Adopter<'_> {
    fn add_apply_configurations(&mut self) {
        let survey = &self.repository.survey;
        let mut entries = Vec::new();
        for recipe in survey.recipes.iter().filter(|recipe| recipe.generator == APPLY && !recipe.paths.is_empty()) {
            entries.push(json!({ APPLY: recipe.options, "paths": recipe.paths, "buildTags": recipe.build_tags }));
        }
        if entries.is_empty() && !survey.packages_with_builders.is_empty() {
            entries.push(json!({ APPLY: {}, "paths": paths::with_siblings(survey.packages_with_builders.iter()) }));
        }
        for entry in entries {
            self.try_to_add(APPLY, entry);
        }
    }

    /// Adds a generator, unless it would write a file of another tool or of another entry. Returns whether it did.
    fn try_to_add(&mut self, generator: &str, mut entry: Value) -> bool {
        let Ok(build) = self.repository.trial.build(&keys(entry.clone()), self.draft) else { return false };
        let built = build.staged.files;
        let files: Vec<String> = built.iter().map(|staged| display_path(&staged.file.path())).collect();
        let existing: Vec<_> = files.iter().filter_map(|path| Source::read(path.as_ref()).ok()).collect();
        if files.is_empty()
            || existing.iter().any(|file| !go_code::is_marked(&file.text))
            || files.iter().any(|path| self.draft.go_files.contains(path))
        {
            return false;
        }

        // A command's year often comes from the clock, so the header of most files decides.
        let headers: Vec<&str> = existing.iter().map(|file| go_code::header_of(&file.text)).collect();
        let usual = headers.iter().max_by_key(|header| headers.iter().filter(|other| other == header).count());
        if let Some(header) = usual.filter(|header| **header != go_code::header_of(&built[0].file.text)) {
            let mut options = self.options_for(header, generator);
            for kept in ["externalApplyConfigurations", "omitToolVersion"] {
                options[kept] = entry[generator][kept].take();
            }
            entry[generator] = options;
        }
        let row = Row::from_source(&paths::label(&files), "It comes from the Go types.");
        self.draft.parts.push(Part::new(row, keys(entry), None));
        self.draft.go_files.extend(files);
        true
    }

    /// The options that give this header: a boilerplate file of the repository, with its year, or else a new one.
    fn options_for(&mut self, header: &str, generator: &str) -> Value {
        if header.is_empty() {
            return json!({});
        }
        for (path, file) in &self.repository.survey.header_files {
            let text = file.text.trim();
            match text.split_once(" YEAR").and_then(|(before, after)| header.strip_prefix(before)?.strip_suffix(after))
            {
                // Apply configurations keep the year that they have.
                Some(year) if !year.contains('\n') => {
                    return json!({ "headerFile": path, "year": (generator != APPLY).then(|| year.trim()) });
                }
                _ if text == header => return json!({ "headerFile": path }),
                _ => {}
            }
        }
        json!({ "headerFile": self.draft.add_file(".crdforge/header.go.txt".to_owned(), format!("{header}\n")) })
    }
}
