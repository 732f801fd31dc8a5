//! What git knows of the history of the repository around a folder.

use std::path::Path;

use super::store::ask;
use crate::text::diagnostic::Result;

/// So many ids fit on a command line of Windows.
const MOST_TAGS: usize = 400;

/// Of the tags that match a pattern and that HEAD contains, the one that no other contains. If there are several, as after
/// a maintenance branch was merged, it is the highest version.
pub fn newest_tag(folder: &Path, pattern: &str) -> Result<Option<String>> {
    // Before the first commit there is no HEAD.
    if ask(Some(folder), &["rev-parse", "--revs-only", "HEAD"])?.is_empty() {
        return Ok(None);
    }
    // An annotated tag has the commit's id second.
    let format = "--format=%(refname:strip=2) %(objectname) %(*objectname)";
    let list =
        ["-c", "versionsort.suffix=-", "tag", "--list", "--no-column", "--merged=HEAD", "--sort=-version:refname"];
    let listing = ask(Some(folder), &[&list[..], &[format, "--", pattern]].concat())?;
    let mut tags: Vec<(&str, &str)> = Vec::new();
    for mut words in listing.lines().take(MOST_TAGS).map(str::split_whitespace) {
        tags.extend(words.next().zip(words.last()));
    }

    if tags.len() > 1 {
        let mut arguments = vec!["merge-base", "--independent"];
        arguments.extend(tags.iter().map(|(_, commit)| commit));
        let newest = ask(Some(folder), &arguments)?;
        tags.retain(|(_, commit)| newest.contains(commit));
    }
    Ok(tags.first().map(|(name, _)| (*name).to_owned()))
}

pub fn is_shallow(folder: &Path) -> bool {
    ask(Some(folder), &["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
}

pub fn is_head(folder: &Path, revision: &str) -> bool {
    let commit =
        |name: &str| ask(Some(folder), &["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]);
    matches!((commit(revision), commit("HEAD")), (Ok(one), Ok(other)) if one == other)
}
