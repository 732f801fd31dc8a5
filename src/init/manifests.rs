//! Adopts the roles and webhook configurations that markers give.

use std::path::Path;

use serde_json::{Value, json};

use super::copies::Candidates;
use super::coverage::Row;
use super::draft::{Draft, Keys, Part, keys};
use super::recipes::{Destination, Recipe};
use super::trial::Built;
use super::{Repository, paths};
use crate::crd::SCHEMA_KEY;
use crate::generators::push_document;
use crate::text::data::ToData;
use crate::text::diagnostic::Diagnostics;
use crate::text::source::Source;
use crate::text::yaml;

/// Each generator with the name that its file has by default.
const GENERATORS: [(&str, &str); 2] = [("rbac", "role.yaml"), ("webhook", "manifests.yaml")];
/// Where the output goes that a repository keeps only in an edited form, or not at all.
const UNEDITED_FOLDER: &str = ".crdforge/unedited";

/// A run of a generator, apart from where its file goes.
struct Generated {
    generator: &'static str,
    default_name: &'static str,
    /// The item of `generators`, without a folder or a header.
    entry: Value,
    /// It is empty if there are no markers.
    text: String,
}

struct Adopter<'a> {
    repository: &'a Repository,
    draft: &'a mut Draft,
    /// The files that have a generator.
    taken: Vec<String>,
    /// For each run that has something to write: its objects, its item of `generators`, and its file.
    runs: Vec<(Vec<Value>, Keys, String)>,
    /// Those that a script edits after they are generated, each with the objects that it starts from.
    edited: Vec<(String, Vec<Value>)>,
}

pub fn adopt(repository: &Repository, draft: &mut Draft) {
    let mut adopter = Adopter { repository, draft, taken: Vec::new(), runs: Vec::new(), edited: Vec::new() };
    for (generator, default_name) in GENERATORS {
        let (mut runs, mut errors) = (Vec::new(), Vec::new());
        let mut recipes =
            Vec::from_iter(repository.survey.recipes.iter().filter(|it| it.generator == generator).cloned());
        let is_marked = repository.survey.marked_generators.contains(generator);
        if recipes.is_empty() && is_marked {
            recipes = adopter.likely_recipes(generator, default_name);
        }
        for recipe in &recipes {
            match adopter.run(recipe, default_name) {
                Ok(run) => runs.push(run),
                Err(of_run) => errors = of_run,
            }
        }

        // Of two commands that write one file, the later has the last word, unless it has nothing to write.
        runs.reverse();
        runs.sort_by_key(|(generated, _)| generated.text.is_empty());
        for (generated, path) in &runs {
            adopter.add_recipe(generated, path.as_deref());
        }
        let markers = format!("+kubebuilder:{generator} markers");
        if !errors.is_empty() {
            adopter.draft.rows.push(Row::unreadable(&markers, &errors));
        } else if is_marked && adopter.draft.owners(false).iter().all(|(keys, _)| !keys.contains_key(generator)) {
            let reason = format!("No checked-in file comes from them. To get one, add `{generator}` to `generators`.");
            adopter.draft.rows.push(Row::not_at_all(&markers, reason));
        }
    }
    adopter.add_other_copies();
}

impl Adopter<'_> {
    /// With no command to go by, a file is adopted if it has the usual path, or if the repository's markers give it.
    fn likely_recipes(&self, generator: &'static str, default_name: &str) -> Vec<Recipe> {
        let mut recipes = Vec::new();
        for (path, file) in &self.repository.survey.roles_and_webhooks {
            if file.text.contains(SCHEMA_KEY) || self.header_of(&file.text).is_none() {
                continue;
            }
            let options = keys(json!({ "roleName": role_name(&file.text) }));
            let is_usual = path.ends_with(&format!("config/{generator}/{default_name}"));
            let destination = if is_usual { Destination::File(path.clone()) } else { Destination::Unknown };
            if options.is_empty() == (generator == "webhook") {
                recipes.push(Recipe { generator, options, destination, ..Recipe::default() });
            }
        }
        recipes
    }

    /// With the path of its file, if that is known.
    fn run(&self, recipe: &Recipe, default_name: &'static str) -> Built<(Generated, Option<String>)> {
        let name = recipe.options.get("fileName").and_then(Value::as_str).unwrap_or(default_name);
        let path = match &recipe.destination {
            Destination::Folder(folder) => Some(paths::join(folder, name)),
            other => other.path().map(str::to_owned),
        };
        let file = path.as_ref().and_then(|path| Source::read(path.as_ref()).ok());
        let text = file.as_ref().map(|file| file.text.as_str()).filter(|text| self.header_of(text).is_some());
        // The header and the role's name are taken from the file as it is.
        let mut options = Value::from(recipe.options.clone());
        let name = text.and_then(role_name).map(Value::from).or(options.get("roleName").cloned());
        json_patch::merge(&mut options, &json!({ "headerFile": null, "year": null, "roleName": name }));
        let generate = |paths: &[String]| -> Built<Generated> {
            let entry = json!({ recipe.generator: options, "paths": paths, "buildTags": recipe.build_tags });
            let build = self.repository.trial.build(&keys(entry.clone()), self.draft)?;
            let text = build.staged.files.first().map(|staged| staged.file.text.clone()).unwrap_or_default();
            Ok(Generated { generator: recipe.generator, default_name, entry, text })
        };
        let everything = paths::all_below(self.repository.survey.modules.keys().map(String::as_str));
        let mut generated = generate(if recipe.paths.is_empty() { &everything } else { &recipe.paths });

        // A script may work out more paths than could be read from it.
        let gives_file =
            |run: &Built<Generated>| run.as_ref().is_ok_and(|it| text.is_none_or(|text| it.header_in(text).is_some()));
        if !gives_file(&generated) && text.is_some() {
            generated = Some(generate(&everything)).filter(gives_file).unwrap_or(generated);
        }
        Ok((generated?, path))
    }

    fn add_recipe(&mut self, generated: &Generated, path: Option<&str>) {
        // One command may print CRDs too, and a filter then picks those.
        let path = path.filter(|path| self.repository.survey.crd_files.iter().all(|file| file.path != *path));
        let path = path.filter(|path| !self.taken.iter().any(|taken| taken == path));
        if let Some(path) = path {
            self.taken.push(path.to_owned());
            let can_be_named = generated.can_be_named(path);
            match Source::read(Path::new(path)) {
                // The first marker that somebody adds must not pass unseen.
                Err(_) if generated.text.is_empty() && can_be_named => self.add(generated, path, ""),
                Err(_) => {}
                Ok(_) if generated.text.is_empty() => {
                    self.draft.rows.push(Row::not_at_all(path, "No marker gives it."))
                }
                Ok(file) => {
                    // A role keeps its differences in its own file, and webhooks keep theirs as a copy does.
                    let is_own = generated.generator == "rbac" || generated.header_in(&file.text).is_some();
                    match self.header_of(&file.text) {
                        Some(header) if can_be_named && is_own => self.add(generated, path, header),
                        _ => self.edited.push((path.to_owned(), generated.objects())),
                    }
                }
            }
        }

        // Every other file that has just this text.
        for (path, file) in &self.repository.survey.roles_and_webhooks {
            if let Some(header) = generated.header_in(&file.text)
                && self.header_of(&file.text) == Some(header)
                && generated.can_be_named(path)
                && !self.taken.contains(path)
            {
                self.add(generated, path, header);
            }
        }

        // If no checked-in file has it as it is generated, its copies follow one that does.
        let objects = generated.objects();
        if path.is_some() && !objects.is_empty() && self.runs.iter().all(|run| run.0 != objects) {
            let path =
                self.draft.add_file(paths::join(UNEDITED_FOLDER, generated.default_name), generated.text.clone());
            self.add(generated, &path, "");
        }
    }

    fn add(&mut self, generated: &Generated, path: &str, header: &str) {
        let mut entry = generated.entry.clone();
        entry["folder"] = paths::parent(path).into();
        let options = &mut entry[generated.generator];
        options["fileName"] = json!(Some(paths::file_name(path)).filter(|name| *name != generated.default_name));
        if !header.is_empty() {
            let known = self.repository.survey.header_files.iter().find(|(_, file)| file.text == header);
            options["headerFile"] = match known {
                Some((path, _)) => path.as_str().into(),
                None => self.draft.add_file(".crdforge/header.yaml.txt".to_owned(), header.to_owned()).into(),
            };
        }

        let objects = generated.objects();
        let verb = if objects.is_empty() { "will come" } else { "comes" };
        let packages = Vec::from_iter(entry["paths"].as_array().into_iter().flatten().filter_map(Value::as_str));
        let reason =
            format!("It {verb} from the +kubebuilder:{} markers in {}.", generated.generator, packages.join(", "));
        if !objects.is_empty() && self.runs.iter().all(|(known, ..)| *known != objects) {
            self.runs.push((objects, keys(entry.clone()), path.to_owned()));
        }
        self.draft.parts.push(Part::new(Row::from_source(path, reason), keys(entry), None));
        self.taken.push(path.to_owned());
    }

    /// Gives each run the files that have its roles or webhooks in another form.
    fn add_other_copies(&mut self) {
        let survey = &self.repository.survey;
        self.taken.retain(|path| self.edited.iter().all(|(edited, _)| edited != path));
        let candidates = Candidates::of(survey, &self.taken);
        let all: Vec<&Value> = self.runs.iter().flat_map(|(objects, ..)| objects).collect();
        for (objects, entry, own_file) in &self.runs {
            let (copies, reason) = match entry.contains_key("rbac") {
                true => {
                    (candidates.of_roles(objects, &all, survey), "Its role must grant what the rbac markers ask for.")
                }
                false => (candidates.of_webhooks(objects, own_file), "Its webhooks follow the webhook markers."),
            };
            for path in copies {
                self.edited.retain(|(edited, _)| !paths::is_inside(edited, &path));
                self.draft.parts.push(Part::new(Row::from_source(&path, reason), entry.clone(), Some(path.into())));
            }
            for (path, _) in self.edited.iter().filter(|(_, start)| start == objects) {
                let reason = format!("It is edited after it is generated. When {own_file} changes, carry that over.");
                self.draft.rows.push(Row::in_part(path, reason));
            }
        }

        for path in candidates.templates_with_webhooks() {
            if self.draft.all_rows().all(|row| !paths::is_inside(&path, &row.path)) {
                self.draft.rows.push(Row::not_at_all(&path, "No marker that is read gives its webhooks."));
            }
        }
    }

    /// What stands above the documents of a file that is laid out as controller-gen does it. `None` for any other.
    fn header_of<'t>(&self, text: &'t str) -> Option<&'t str> {
        let mut rewritten = String::new();
        for document in documents(text) {
            document.get("kind")?;
            push_document(&mut rewritten, document.to_value().to_data(), self.repository.trial.release);
        }
        if rewritten.is_empty() { None } else { text.strip_suffix(&rewritten) }
    }
}

impl Generated {
    fn objects(&self) -> Vec<Value> {
        documents(&self.text).iter().map(yaml::Node::to_value).collect()
    }

    /// What stands above its text in a file that ends with that.
    fn header_in<'t>(&self, file: &'t str) -> Option<&'t str> {
        if self.text.is_empty() { None } else { file.strip_suffix(&self.text) }
    }

    /// Only `rbac` takes a `fileName`.
    fn can_be_named(&self, path: &str) -> bool {
        self.generator == "rbac" || paths::file_name(path) == self.default_name
    }
}

fn documents(text: &str) -> Vec<yaml::Node> {
    yaml::read(&Source::new("", text), yaml::Keys::Kubernetes, &mut Diagnostics::default()).unwrap_or_default()
}

fn role_name(text: &str) -> Option<String> {
    let role = documents(text).into_iter().find(|document| document.get("rules").is_some())?;
    Some(role.get("metadata")?.get("name")?.as_str()?.to_owned())
}
