//! The controller-gen command lines in a repository's Makefile and scripts.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::survey::slashed;
use crate::pipeline::controller_gen::{Invocation, Output};
use crate::text::source::Source;
use crate::types::compat::Release;

/// One run of `crd` or `schemapatch`.
pub struct Recipe {
    /// As under `go:` in the project file.
    pub source: Map<String, Value>,
    pub folder: String,
    pub overrides: Option<String>,
}

const OPTIONS: [&str; 7] = [
    "manifests",
    "maxDescLen",
    "allowDangerousTypes",
    "ignoreUnexportedFields",
    "generateEmbeddedObjectMeta",
    "headerFile",
    "year",
];
const WORDS: [&str; 8] = [
    "crd:",
    "schemapatch:",
    "paths=",
    "typeOverrides=",
    "output:crd:",
    "output:schemapatch:",
    "output:dir",
    "output:artifacts",
];

/// Logical lines, with continuations joined.
fn lines(root: &Path) -> Vec<String> {
    let base = PathBuf::from(glob::Pattern::escape(&root.to_string_lossy()));
    let paths = ["Makefile*", "*.mk", "hack/*.sh", "scripts/*.sh"]
        .into_iter()
        .filter_map(|pattern| glob::glob(&base.join(pattern).to_string_lossy()).ok());
    let texts = paths
        .flatten()
        .flatten()
        .filter_map(|path| Source::read(&path).ok())
        .map(|source| source.text.replace("\\\n", " "));
    texts
        .flat_map(|text| text.lines().map(|line| line.trim().to_owned()).collect::<Vec<_>>())
        .filter(|line| !line.starts_with('#'))
        .collect()
}

pub fn pinned_release(root: &Path) -> Option<Release> {
    static PIN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)controller[-_](?:gen|tools)[\w/-]*\s*(?:@|[:?]?=)\s*(v?0\.\d+\.\d+)").expect("valid")
    });
    lines(root).iter().find_map(|line| Release::parse(&PIN.captures(line)?[1]).ok())
}

pub fn find(root: &Path) -> Vec<Recipe> {
    static ASSIGNMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u:^(?:export\s+)?(\w+)\s*[:?]*=\s*)(.*)").expect("valid"));
    let lines = lines(root);
    let mut variables: FxHashMap<&str, &str> = FxHashMap::default();
    for (_, [name, value]) in lines.iter().filter_map(|line| ASSIGNMENT.captures(line)).map(|found| found.extract()) {
        variables.entry(name).or_insert(value);
    }
    let calls = lines
        .iter()
        .filter(|line| ["controller-gen", "controller_gen"].iter().any(|name| line.to_lowercase().contains(name)));
    calls.filter_map(|line| recipe(root, &expand(line, &variables))).collect()
}

/// A variable that is unknown, or that runs a command, is taken for the repository's root.
fn expand(line: &str, variables: &FxHashMap<&str, &str>) -> String {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$[({]([^(){}]*)[)}]").expect("valid"));
    const ROUNDS: usize = 8;
    const LONGEST: usize = 1 << 16;
    let value = |found: &Captures| variables.get(&found[1]).copied().unwrap_or(".");
    (0..ROUNDS).fold(line.to_owned(), |line, _| {
        if line.len() > LONGEST { line } else { REFERENCE.replace_all(&line, value).into_owned() }
    })
}

fn recipe(root: &Path, line: &str) -> Option<Recipe> {
    let mut words = shlex::split(line)?;
    words.retain(|word| word == "crd" || WORDS.iter().any(|start| word.starts_with(start)));
    let invocation = Invocation::parse(&words).ok()?;
    let call = invocation.calls.first()?;
    let (Output::Folder(folder) | Output::Artifacts { config: folder, .. }) = &call.output else { return None };
    let options = OPTIONS.iter().filter_map(|name| Some(((*name).to_owned(), call.arguments.get(name)?.clone())));
    let paths = if invocation.paths.is_empty() { vec![".".to_owned()] } else { invocation.paths.clone() };
    Some(Recipe {
        source: super::go_source(&paths, Value::Object(options.collect())),
        folder: slashed(folder),
        overrides: invocation.overrides.as_deref().filter(|path| root.join(path).is_file()).map(slashed),
    })
}
