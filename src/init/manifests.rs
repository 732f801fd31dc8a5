//! Adopts the roles and webhook configurations that markers give.

use std::path::Path;

use serde_json::{Value, json};

use super::copies::Candidates;
use super::coverage::Row;
use super::draft::Draft;
use super::recipes::{Destination, Recipe};
use super::{Repository, paths};
use crate::crd::SCHEMA_KEY;
use crate::generators::push_document;
use crate::text::data::ToData;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::source::Source;
use crate::text::yaml::{self, Keys};

/// Each generator with the name that its file has by default.
const GENERATORS: [(&str, &str); 2] = [("rbac", "role.yaml"), ("webhook", "manifests.yaml")];
/// Where the output goes that a repository keeps only in an edited form.
const UNEDITED_FOLDER: &str = ".crdforge/unedited";

/// A run of a generator, apart from where its file goes.
#[derive(Clone)]
struct Generated {
    generator: &'static str,
    options: Value,
    paths: Vec<String>,
    /// Without a header. It is empty if there are no markers.
    text: String,
}

struct Adopter<'a> {
    repository: &'a Repository,
    draft: &'a mut Draft,
    /// The files that have a generator.
    taken: Vec<String>,
    /// For each run that has something to write: its text, its index among the draft's generators, and its file.
    entries: Vec<(String, usize, String)>,
    /// Those that a script edits after they are generated.
    edited: Vec<String>,
}

pub fn adopt(repository: &Repository, draft: &mut Draft) -> Result<(), Vec<Diagnostic>> {
    let mut adopter = Adopter { repository, draft, taken: Vec::new(), entries: Vec::new(), edited: Vec::new() };
    for (generator, file_name) in GENERATORS {
        let mut runs = Vec::new();
        for recipe in repository.recipes.iter().filter(|recipe| recipe.generator == generator) {
            let paths = if recipe.paths.is_empty() { adopter.whole_modules() } else { recipe.paths.clone() };
            runs.push((adopter.generate(generator, recipe.options.clone().into(), paths)?, recipe));
        }
        // Of two commands that write one file, the later has the last word, unless it has nothing to write.
        runs.reverse();
        runs.sort_by_key(|(generated, _)| generated.text.is_empty());
        for (generated, recipe) in &runs {
            adopter.add_recipe(generated, recipe, file_name);
        }
        if runs.is_empty() {
            adopter.guess(generator, file_name)?;
        }
    }
    adopter.add_other_copies();
    Ok(())
}

impl Adopter<'_> {
    fn whole_modules(&self) -> Vec<String> {
        let folders: Vec<&String> = self.repository.survey.modules.iter().map(|(folder, _)| folder).collect();
        let is_outermost =
            |folder: &&&String| !folders.iter().any(|other| other != *folder && paths::is_inside(folder, other));
        folders.iter().filter(is_outermost).map(|folder| format!("{}/...", paths::package_pattern(folder))).collect()
    }

    fn generate(
        &self,
        generator: &'static str,
        mut options: Value,
        paths: Vec<String>,
    ) -> Result<Generated, Vec<Diagnostic>> {
        // The header is taken from the file as it is.
        json_patch::merge(&mut options, &json!({ "headerFile": null, "year": null }));
        let entry = json!({ generator: options, "paths": paths, "folder": UNEDITED_FOLDER });
        let outcome = self.repository.trial.run(&self.draft.with_only_generator(entry));
        if outcome.has_errors() {
            return Err(outcome.errors());
        }
        let text = outcome.plan.first().map(|pending| pending.file.text.clone()).unwrap_or_default();
        Ok(Generated { generator, options, paths, text })
    }

    fn add_recipe(&mut self, generated: &Generated, recipe: &Recipe, default_name: &str) {
        let name = generated.options["fileName"].as_str().unwrap_or(default_name);
        let path = match &recipe.destination {
            Destination::Folder(folder) => paths::join(folder, name),
            Destination::File(path) | Destination::Pipe(path) => path.clone(),
            Destination::Packages | Destination::Unknown => {
                self.add_copies(generated, default_name);
                return;
            }
        };
        // One command may print CRDs too, and a filter then picks those.
        if self.taken.contains(&path) || self.repository.survey.crd_files.iter().any(|file| file.path == path) {
            return;
        }
        self.taken.push(path.clone());
        let can_be_named = generated.generator == "rbac" || paths::file_name(&path) == default_name;
        match Source::read(Path::new(&path)) {
            // The first marker that somebody adds must not pass unseen.
            Err(_) if generated.text.is_empty() && can_be_named => self.add(generated, &path, "", default_name),
            Err(_) => {
                if !self.add_copies(generated, default_name) {
                    let reason = "It is not checked in. If it should be, add it to `generators`.";
                    self.draft.rows.push(Row::not_at_all(&path, reason));
                }
                return;
            }
            Ok(_) if generated.text.is_empty() => {
                let reason = "No marker in force gives it, so controller-gen leaves it alone too.";
                self.draft.rows.push(Row::not_at_all(&path, reason));
            }
            Ok(file) => match self.header_of(&file.text).filter(|_| can_be_named) {
                Some(header) => self.add(generated, &path, header, default_name),
                None => self.add_unedited(generated, &path, default_name),
            },
        }
        self.add_copies(generated, default_name);
    }

    /// With no command to go by, a file is adopted if the markers of the whole repository give it.
    fn guess(&mut self, generator: &'static str, default_name: &str) -> Result<(), Vec<Diagnostic>> {
        let survey = &self.repository.survey;
        if !survey.marked_generators.contains(generator) {
            return Ok(());
        }
        let usual_path = format!("config/{generator}/{default_name}");
        let mut is_adopted = false;
        for (path, file) in survey.roles_and_webhooks.iter().filter(|(_, file)| !file.text.contains(SCHEMA_KEY)) {
            let Some(header) = self.header_of(&file.text).filter(|_| !self.taken.contains(path)) else { continue };
            let options = match (generator, role_name(&file.text)) {
                ("rbac", Some(name)) => json!({ "roleName": name }),
                ("webhook", None) => json!({}),
                _ => continue,
            };
            let generated = self.generate(generator, options, self.whole_modules())?;
            is_adopted |= self.add_copies(&generated, default_name);
            if path.ends_with(&usual_path) && !self.taken.contains(path) && !generated.text.is_empty() {
                self.add(&generated, path, header, default_name);
                is_adopted = true;
            }
        }
        if !is_adopted {
            let reason =
                format!("No command or file uses them. To generate from them, add `{generator}` to `generators`.");
            self.draft.rows.push(Row::not_at_all(&format!("+kubebuilder:{generator} markers"), reason));
        }
        Ok(())
    }

    /// Adopts every other file that has just this text. Returns whether there is one.
    fn add_copies(&mut self, generated: &Generated, default_name: &str) -> bool {
        let mut has_any = false;
        for (path, file) in &self.repository.survey.roles_and_webhooks {
            let can_be_named = generated.generator == "rbac" || paths::file_name(path) == default_name;
            if let Some(header) = file.text.strip_suffix(&generated.text)
                && self.header_of(&file.text) == Some(header)
                && can_be_named
                && !self.taken.contains(path)
            {
                self.add(generated, path, header, default_name);
                has_any = true;
            }
        }
        has_any
    }

    fn add(&mut self, generated: &Generated, path: &str, header: &str, default_name: &str) {
        self.add_entry(generated, path, header, default_name);
        self.taken.push(path.to_owned());
        if !generated.text.is_empty() {
            let reason = format!("It comes from the +kubebuilder:{} markers.", generated.generator);
            self.draft.rows.push(Row::from_source(path, reason));
        }
    }

    /// crdforge cannot write a file that is edited afterwards, but `check` can still say when it needs another edit.
    fn add_unedited(&mut self, generated: &Generated, path: &str, default_name: &str) {
        let unedited = self.draft.add_file(format!("{UNEDITED_FOLDER}/{default_name}"), generated.text.clone());
        if !self.taken.contains(&unedited) {
            self.add_entry(generated, &unedited, "", default_name);
            self.taken.push(unedited.clone());
        }
        self.edited.push(path.to_owned());
    }

    /// Gives each run the files that have its roles or webhooks in another form.
    fn add_other_copies(&mut self) {
        let survey = &self.repository.survey;
        let candidates = Candidates::of(survey, |path| {
            self.taken.iter().any(|it| it == path) && !self.edited.iter().any(|it| it == path)
        });
        for (text, index, own_file) in &self.entries {
            let objects: Vec<Value> = documents(text).iter().map(yaml::Node::to_value).collect();
            let entry = &mut self.draft.generators[*index];
            let (generator, copies) = match entry.get("rbac") {
                Some(_) => ("rbac", candidates.of_roles(&objects, survey)),
                None => ("webhook", candidates.of_webhooks(&objects, own_file)),
            };
            for path in &copies {
                self.edited.retain(|edited| !paths::is_inside(edited, path));
                let what = if generator == "rbac" { "role has all that is in" } else { "webhooks follow" };
                self.draft
                    .rows
                    .push(Row::from_source(path, format!("Its {what} the +kubebuilder:{generator} markers.")));
            }
            if !copies.is_empty() {
                entry["copy"] = copies.into();
            }
        }
        for path in &self.edited {
            let reason =
                format!("It is edited after it is generated. When {UNEDITED_FOLDER} changes, carry that over.");
            self.draft.rows.push(Row::in_part(path, reason));
        }
    }

    fn add_entry(&mut self, generated: &Generated, path: &str, header: &str, default_name: &str) {
        let mut options = generated.options.clone();
        let name = Some(paths::file_name(path)).filter(|name| *name != default_name);
        json_patch::merge(&mut options, &json!({ "fileName": name }));
        if !header.is_empty() {
            let known = self.repository.survey.header_files.iter().find(|(_, file)| file.text == header);
            options["headerFile"] = match known {
                Some((path, _)) => path.as_str().into(),
                None => self.draft.add_file(".crdforge/header.yaml.txt".to_owned(), header.to_owned()).into(),
            };
        }
        let entry = json!({ generated.generator: options, "paths": generated.paths, "folder": paths::parent(path) });
        if !generated.text.is_empty() && self.entries.iter().all(|(text, ..)| *text != generated.text) {
            self.entries.push((generated.text.clone(), self.draft.generators.len(), path.to_owned()));
        }
        self.draft.generators.push(entry);
    }

    /// What stands above the documents of a file that is laid out as controller-gen does it. `None` for any other.
    fn header_of<'t>(&self, text: &'t str) -> Option<&'t str> {
        let mut rewritten = String::new();
        for document in documents(text) {
            document.get("kind")?;
            push_document(&mut rewritten, document.to_value().to_data(), self.repository.trial.release);
        }
        text.strip_suffix(&rewritten).filter(|_| !rewritten.is_empty())
    }
}

fn documents(text: &str) -> Vec<yaml::Node> {
    yaml::read(&Source::new("", text), Keys::Kubernetes, &mut Diagnostics::default()).unwrap_or_default()
}

fn role_name(text: &str) -> Option<String> {
    let role = documents(text).into_iter().find(|document| document.get("rules").is_some())?;
    Some(role.get("metadata")?.get("name")?.as_str()?.to_owned())
}
