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
/// The half that judges CRDs knows nothing of how they are made.
const MAKERS: [&str; 3] = ["types", "overrides", "generators"];
const JUDGES: [&str; 2] = ["server", "changes"];

fn may_import(importer: &str, imported: &str) -> bool {
    let position = |folder: &str| FOLDERS.iter().position(|known| *known == folder);
    let is_in_order = position(imported).zip(position(importer)).is_some_and(|(earlier, later)| earlier <= later);
    is_in_order && !(JUDGES.contains(&importer) && MAKERS.contains(&imported))
}

#[test]
fn each_folder_imports_only_those_before_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    // `crate::{a, b}` would hide its folders, so it counts as an import of none that is allowed.
    let import = regex::Regex::new(r"\bcrate::(\w*)|((?:super::)+)").unwrap();
    let mut wrong = Vec::new();
    let mut imports = 0;
    for entry in walkdir::WalkDir::new(&source).min_depth(2).into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(&source).unwrap();
        if path.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let folder = path.iter().next().unwrap().to_str().unwrap();
        assert!(FOLDERS.contains(&folder), "src/{folder} is none of the folders");
        let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
        let text = std::fs::read_to_string(entry.path()).unwrap();
        // A module of unit tests lies one level deeper than its file.
        for found in import.captures_iter(text.split("#[cfg(test)]\nmod tests").next().unwrap()) {
            let is_allowed = match (found.get(1), found.get(2)) {
                (Some(imported), _) => may_import(folder, imported.as_str()),
                (_, supers) => supers.unwrap().as_str().matches("super").count() < depth,
            };
            imports += 1;
            if !is_allowed {
                wrong.push(format!("src/{}: {}", path.display(), &found[0]));
            }
        }
    }
    assert!(wrong.is_empty() && imports > 1000, "of {imports} imports, these go the wrong way: {wrong:#?}");
}
