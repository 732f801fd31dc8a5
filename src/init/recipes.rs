//! What a repository's controller-gen commands generate, with their paths made to start at the root.

use std::path::Path;

use serde_json::{Map, Value};

use super::paths;
use super::scripts::{Call, Line};
use crate::frontends::controller_gen::{Invocation, Output};
use crate::generators;

/// The options whose values are paths.
const PATH_OPTIONS: [&str; 2] = ["headerFile", "manifests"];

/// One run of one generator.
#[derive(Clone, Default)]
pub struct Recipe {
    /// The path of the script that has the command. Empty for a guess.
    pub script: String,
    pub generator: &'static str,
    /// Less a path that leads nowhere, such as that of a temporary file.
    pub options: Map<String, Value>,
    /// Empty if a script works them out as it runs.
    pub paths: Vec<String>,
    pub build_tags: Option<Vec<String>>,
    pub destination: Destination,
    pub overrides: Option<String>,
}

#[derive(Clone, Default, PartialEq)]
pub enum Destination {
    Folder(String),
    /// Standard output, sent to a file, or to a pipe that ends in one.
    File(String),
    /// Go code goes into the package that it belongs to.
    Packages,
    #[default]
    Unknown,
}

impl Recipe {
    pub fn makes_crds(&self) -> bool {
        matches!(self.generator, "crd" | "schemapatch")
    }
}

impl Destination {
    pub fn path(&self) -> Option<&str> {
        if let Destination::Folder(path) | Destination::File(path) = self { Some(path) } else { None }
    }
}

pub fn find(lines: &[Line]) -> Vec<Recipe> {
    let calls = lines.iter().flat_map(|line| line.calls().into_iter().map(move |call| (line, call)));
    calls.filter_map(|(line, call)| of_call(line, &call)).flatten().collect()
}

fn of_call(line: &Line, call: &Call) -> Option<Vec<Recipe>> {
    let is_ours = |word: &&String| {
        let head = word.trim_start_matches('+').split([':', '=']).next().unwrap_or_default();
        generators::named(head).is_some() || ["paths", "output", "typeOverrides"].contains(&head)
    };
    let words: Vec<String> = call.words.iter().filter(is_ours).cloned().collect();
    let invocation = Invocation::parse(&words).ok()?;
    // A `cd` to a variable that is not known leads to `.`, which leaves the choice among the folders open.
    let folders: Vec<String> =
        line.folders.iter().map(|folder| paths::join(folder, call.entered.as_deref().unwrap_or("."))).collect();
    let with_patterns = folders.iter().find_map(|folder| Some((folder, patterns(folder, &invocation.paths)?)));
    let (folder, mut patterns) = with_patterns.unwrap_or((folders.first()?, Vec::new()));
    if invocation.paths.is_empty() && Path::new(folder).join("doc.go").exists() {
        patterns.push(paths::package_pattern(folder));
    }
    let existing =
        |path: &str| Some(paths::join(folder, path)).filter(|path| path != paths::ROOT && Path::new(path).exists());
    let arguments = call.words.join(" ");
    let tags = arguments.split_once("--load-build-tags").and_then(|(_, rest)| rest.get(1..)?.split(' ').next());
    let mut recipes = Vec::new();
    for generator_call in &invocation.calls {
        let mut options = generator_call.arguments.as_object().cloned().unwrap_or_default();
        for name in PATH_OPTIONS {
            match options.get(name).and_then(Value::as_str).and_then(existing) {
                Some(path) => options.insert(name.to_owned(), path.into()),
                None => options.shift_remove(name),
            };
        }
        recipes.push(Recipe {
            script: line.script.clone(),
            generator: generator_call.generator.name,
            options,
            paths: patterns.clone(),
            build_tags: tags.map(|tags| tags.split(',').map(str::to_owned).collect()),
            destination: destination(generator_call.generator.name, &generator_call.output, call, folder),
            overrides: invocation.overrides.as_deref().and_then(Path::to_str).and_then(existing),
        });
    }
    Some(recipes)
}

/// `None` unless each names a folder when the command runs in `folder`. An import path stays as it is.
fn patterns(folder: &str, given: &[String]) -> Option<Vec<String>> {
    let rebased = |pattern: &String| {
        let is_import_path =
            pattern.split('/').next().is_some_and(|first| first.contains('.') && !first.starts_with('.'));
        if is_import_path {
            return Some(pattern.clone());
        }
        let (start, wildcard) = pattern.strip_suffix("...").map_or((pattern.as_str(), ""), |start| (start, "/..."));
        let start = paths::join(folder, start);
        Path::new(&start).exists().then(|| paths::package_pattern(&start) + wildcard)
    };
    given.iter().map(rebased).collect()
}

fn destination(generator: &str, output: &Output, call: &Call, folder: &str) -> Destination {
    let in_folder = |path: &Path| match path.is_absolute() {
        true => Destination::Unknown,
        false => Destination::Folder(paths::join(folder, &paths::slashed(path))),
    };
    match (output, &call.redirect) {
        _ if generator == "applyconfiguration" => Destination::Packages,
        (Output::Artifacts { code: None, .. }, _) if generator == "object" => Destination::Packages,
        (Output::Artifacts { code: Some(path), .. }, _) if generator == "object" => in_folder(path),
        (Output::Folder(path) | Output::Artifacts { config: path, .. }, _) => in_folder(path),
        (Output::Stdout, Some(file)) => Destination::File(paths::join(folder, file)),
        (Output::Stdout | Output::Nothing, _) => Destination::Unknown,
    }
}
