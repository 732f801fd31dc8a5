//! Adopts the deepcopy files.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::coverage::Row;
use super::draft::Draft;
use super::recipes::Destination;
use super::{Repository, paths};
use crate::generators::object;
use crate::outputs::plan::Pending;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::{Source, display_path};
use crate::types::go::DEEPCOPY_FILE;

struct Adopter<'a> {
    repository: &'a Repository,
    draft: &'a mut Draft,
    /// The files that have a generator.
    taken: Vec<String>,
}

pub fn adopt(repository: &Repository, draft: &mut Draft) -> Result<(), Vec<Diagnostic>> {
    let mut adopter = Adopter { repository, draft, taken: Vec::new() };
    for recipe in &repository.recipes {
        if recipe.generator == "object" && recipe.destination == Destination::Packages && !recipe.paths.is_empty() {
            adopter.try_to_add(recipe.options.clone().into(), &recipe.paths)?;
        }
    }
    // What no command covers is grouped by header, since one run gives all its files the same.
    let mut by_header: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (path, file) in &repository.survey.deepcopy_files {
        if object::is_marked(&file.text) && !adopter.taken.contains(path) {
            by_header.entry(object::header_of(&file.text)).or_default().push(paths::parent(path).to_owned());
        }
    }
    for packages in by_header.into_values() {
        if !adopter.try_to_add(json!({}), &paths::with_siblings(packages.iter()))? {
            let exact: Vec<String> = packages.iter().map(|folder| paths::package_pattern(folder)).collect();
            adopter.try_to_add(json!({}), &exact)?;
        }
    }
    let left = repository.survey.deepcopy_files.iter().filter(|(path, _)| !adopter.taken.contains(path));
    let (marked, others): (Vec<_>, Vec<_>) = left.partition(|(_, file)| object::is_marked(&file.text));
    let reasons = [
        (marked, "No marker asks for it any more. Delete it, or mark its types again."),
        (others, "Another tool writes it, such as deepcopy-gen. Keep running that."),
    ];
    for (files, reason) in reasons {
        if !files.is_empty() {
            let paths: Vec<String> = files.into_iter().map(|(path, _)| path.clone()).collect();
            draft.rows.push(Row::not_at_all(&label(&paths), reason));
        }
    }
    Ok(())
}

impl Adopter<'_> {
    /// Adds a generator, unless it would write a file of another tool or of another entry. Returns whether it did.
    fn try_to_add(&mut self, mut options: Value, patterns: &[String]) -> Result<bool, Vec<Diagnostic>> {
        let mut plan = self.plan(&options, patterns)?;
        let files: Vec<String> = plan.iter().map(|pending| display_path(&pending.file.path())).collect();
        let existing: Vec<&Arc<Source>> = self.existing(&files).collect();
        let is_free = existing.iter().all(|file| object::is_marked(&file.text))
            && !files.iter().any(|it| self.taken.contains(it));
        if files.is_empty() || !is_free {
            return Ok(false);
        }
        // A command's year often comes from the clock, so the header of most files decides.
        let headers: Vec<&str> = existing.iter().map(|file| object::header_of(&file.text)).collect();
        let usual = headers.iter().max_by_key(|header| headers.iter().filter(|other| other == header).count());
        if let Some(header) = usual.filter(|header| **header != object::header_of(&plan[0].file.text)) {
            let header = (*header).to_owned();
            options = self.options_for(&header);
            plan = self.plan(&options, patterns)?;
        }
        self.draft.generators.push(json!({ "object": options, "paths": patterns }));
        let mut row = Row::from_source(&label(&files), "It comes from the Go types.");
        row.files = plan.iter().map(|pending| display_path(&pending.file.path())).collect();
        self.draft.rows.push(row);
        self.taken.extend(files);
        Ok(true)
    }

    fn existing(&self, paths: &[String]) -> impl Iterator<Item = &Arc<Source>> {
        let files = self.repository.survey.deepcopy_files.iter();
        files.filter(|(path, _)| paths.contains(path)).map(|(_, file)| file)
    }

    fn plan(&self, options: &Value, patterns: &[String]) -> Result<Vec<Pending>, Vec<Diagnostic>> {
        let entry = json!({ "object": options, "paths": patterns });
        let outcome = self.repository.trial.run(&self.draft.with_only_generator(entry));
        if outcome.has_errors() { Err(outcome.errors()) } else { Ok(outcome.plan) }
    }

    /// The options that give this header: a boilerplate file of the repository, with its year, or else a new one.
    fn options_for(&mut self, header: &str) -> Value {
        if header.is_empty() {
            return json!({});
        }
        for (path, file) in &self.repository.survey.header_files {
            let text = file.text.trim();
            let year =
                text.split_once(" YEAR").and_then(|(before, after)| header.strip_prefix(before)?.strip_suffix(after));
            match year {
                Some(year) if !year.contains('\n') => return json!({ "headerFile": path, "year": year.trim() }),
                _ if text == header => return json!({ "headerFile": path }),
                _ => {}
            }
        }
        json!({ "headerFile": self.draft.add_file(".crdforge/header.go.txt".to_owned(), format!("{header}\n")) })
    }
}

/// One name for several deepcopy files.
fn label(files: &[String]) -> String {
    if let [only] = files {
        return only.clone();
    }
    let mut folder = paths::parent(&files[0]);
    while !files.iter().all(|file| paths::is_inside(file, folder)) {
        folder = paths::parent(folder);
    }
    paths::join(folder, &format!("**/{DEEPCOPY_FILE}"))
}
