//! The folders of `src` import one another in one direction only. docs/architecture.md says what each is for.

use std::path::Path;

/// A folder may import those before it.
const FOLDERS: [&str; 13] = [
    "text",
    "crd",
    "files",
    "types",
    "overrides",
    "generators",
    "server",
    "changes",
    "outputs",
    "pipeline",
    "frontends",
    "init",
    "cli",
];
/// The same for the folders of `changes`.
const FOLDERS_OF_CHANGES: [&str; 7] = ["snapshot", "model", "prover", "witness", "diff", "policy", "report"];
/// The half that judges CRDs knows nothing of how they are made.
const MAKERS: [&str; 3] = ["types", "overrides", "generators"];
const JUDGES: [&str; 2] = ["server", "changes"];

fn is_in_order(folders: &[&str], imported: &str, importer: &str) -> bool {
    let position = |folder: &str| folders.iter().position(|known| *known == folder);
    position(imported).zip(position(importer)).is_some_and(|(earlier, later)| earlier <= later)
}

/// Holds the files in the subfolders of `top` to `may_import(importer, imported)`. `prefix` is the path of `top` in Rust.
/// Returns the number of imports.
fn check_imports(top: &str, prefix: &str, may_import: impl Fn(&str, &str) -> bool) -> usize {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(top);
    // `crate::{a, b}` would hide its folders, so it counts as an import of none that is allowed.
    let import = regex::Regex::new(&format!(r"\b{prefix}::(\w*)|((?:super::)+)")).unwrap();
    let mut wrong = Vec::new();
    let mut imports = 0;
    for entry in walkdir::WalkDir::new(&source).min_depth(2).into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(&source).unwrap();
        if path.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let folder = path.iter().next().unwrap().to_str().unwrap();
        assert!(may_import(folder, folder), "{top}/{folder} is none of the folders");
        let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
        let text = std::fs::read_to_string(entry.path()).unwrap().replace("\r\n", "\n");
        // A module of unit tests lies one level deeper than its file.
        for found in import.captures_iter(text.split("#[cfg(test)]\nmod tests").next().unwrap()) {
            let is_allowed = match (found.get(1), found.get(2)) {
                (Some(imported), _) => may_import(folder, imported.as_str()),
                (_, supers) => supers.unwrap().as_str().matches("super").count() < depth,
            };
            imports += 1;
            if !is_allowed {
                wrong.push(format!("{top}/{}: {}", path.display(), &found[0]));
            }
        }
    }
    assert!(wrong.is_empty(), "these imports go the wrong way: {wrong:#?}");
    imports
}

#[test]
fn each_folder_imports_only_those_before_it() {
    let imports = check_imports("src", "crate", |importer, imported| {
        is_in_order(&FOLDERS, imported, importer) && !(JUDGES.contains(&importer) && MAKERS.contains(&imported))
    });
    assert!(imports > 1000);
}

#[test]
fn each_folder_of_changes_imports_only_those_before_it() {
    let may_import = |importer: &str, imported: &str| is_in_order(&FOLDERS_OF_CHANGES, imported, importer);
    assert!(check_imports("src/changes", "crate::changes", may_import) > 100);
}
