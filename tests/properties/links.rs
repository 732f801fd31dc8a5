//! Each link between the pages of the manual leads to a file, and to a heading in it. So does each page that the source names.

use std::path::{Path, PathBuf};

use regex::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn files(pattern: &str) -> Vec<PathBuf> {
    glob::glob(&format!("{}/{pattern}", glob::Pattern::escape(ROOT))).unwrap().flatten().collect()
}

/// As GitHub makes them of the headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap();
    let headings = text.lines().filter(|line| line.starts_with("##")).map(|line| line.trim_start_matches('#').trim());
    let is_kept = |letter: &char| letter.is_alphanumeric() || *letter == '-';
    headings.map(|heading| heading.to_lowercase().replace(' ', "-").chars().filter(is_kept).collect()).collect()
}

#[test]
fn links_lead_somewhere() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let (mut followed, mut broken) = (0, Vec::new());
    for page in [files("*.md"), files("docs/*.md")].concat() {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let anchor = found.get(2).map(|anchor| anchor.as_str().to_owned());
            if !target.exists() || anchor.is_some_and(|anchor| !anchors(&target).contains(&anchor)) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
            followed += 1;
        }
    }
    assert!(followed > 100 && broken.is_empty(), "{followed} followed: {broken:#?}");
}

#[test]
fn the_source_names_pages_that_exist() {
    let name = Regex::new(r"docs/[a-z-]+\.md").unwrap();
    for file in files("src/**/*.rs") {
        for page in name.find_iter(&std::fs::read_to_string(&file).unwrap()) {
            assert!(Path::new(ROOT).join(page.as_str()).exists(), "{} names {}", file.display(), page.as_str());
        }
    }
}
