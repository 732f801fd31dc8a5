//! How far `check` will cover each generated file or folder.

use std::collections::BTreeSet;

use super::paths;
use super::places::{self, Place};
use super::survey::Survey;
use crate::outputs::plan::Pending;
use crate::text::source::display_path;

/// How many files that are out of date a row names.
const MOST_NAMES: usize = 3;

pub struct Row {
    pub path: String,
    pub cover: Cover,
    /// Why, and the next step if there is one.
    pub reason: String,
    /// The files that it stands for, if `path` is a pattern.
    pub(super) files: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cover {
    FromSource,
    InPart,
    NotAtAll,
}

impl Cover {
    pub fn words(self) -> &'static str {
        match self {
            Cover::FromSource => "from the source",
            Cover::InPart => "in part",
            Cover::NotAtAll => "not at all",
        }
    }
}

impl Row {
    fn new(path: &str, cover: Cover, reason: String) -> Row {
        Row { path: path.to_owned(), cover, reason, files: Vec::new() }
    }

    pub(super) fn from_source(path: &str, reason: impl Into<String>) -> Row {
        Row::new(path, Cover::FromSource, reason.into())
    }

    pub(super) fn in_part(path: &str, reason: impl Into<String>) -> Row {
        Row::new(path, Cover::InPart, reason.into())
    }

    pub(super) fn not_at_all(path: &str, reason: impl Into<String>) -> Row {
        Row::new(path, Cover::NotAtAll, reason.into())
    }

    fn stands_for(&self, file: &str) -> bool {
        self.path == file || self.path == paths::parent(file) || self.files.iter().any(|own| own == file)
    }
}

/// Adds a row for whatever holds CRDs and has none yet.
pub(super) fn add_the_rest(survey: &Survey, places: &[Place], rows: &mut Vec<Row>) {
    for place in places {
        if rows.iter().all(|row| row.path != place.path) {
            let reason = "No type here gives its CRDs. If you maintain them, add a target with a `crds` source.";
            rows.push(Row::not_at_all(&place.path, reason));
        }
    }
    let is_ours = |text: &str| survey.groups.is_empty() || survey.groups.keys().any(|group| text.contains(group));
    for (path, _, error) in survey.unreadable.iter().filter(|(_, file, _)| is_ours(&file.text)) {
        rows.push(Row::not_at_all(
            path,
            format!("It cannot be read: {}. `crdforge validate` shows where.", error.message),
        ));
    }
    // A patch has no `served`. A script that cuts a CRD into pieces for a chart leaves it in.
    let pieces = survey.fragments.iter().filter(|(_, file)| file.text.contains("served:") && is_ours(&file.text));
    for folder in pieces.map(|(path, _)| paths::parent(path)).collect::<BTreeSet<_>>() {
        rows.push(Row::not_at_all(
            folder,
            "It holds pieces of CRDs. Cut them from the generated ones again after a change.",
        ));
    }
    let released = survey.crd_files.iter().filter_map(|file| places::past_release(survey, file));
    for path in released.collect::<BTreeSet<_>>() {
        rows.push(Row::not_at_all(
            path,
            "It is named after a release, so it stays as it is. If it should not, add a `copy`.",
        ));
    }
    let has_own_crd = |file: &&_| places::whole_crds(file).any(|crd| survey.groups.contains_key(crd.group()));
    let in_tests = survey.crd_files.iter().filter(has_own_crd).filter_map(|file| paths::test_folder(&file.path));
    for folder in in_tests.collect::<BTreeSet<_>>() {
        rows.push(Row::not_at_all(
            folder,
            "Its CRDs are test data, which may be old on purpose. If not, add a `copy`.",
        ));
    }
}

/// Names the files that are out of date already.
pub(super) fn add_drift(plan: &[Pending], rows: &mut [Row]) {
    let outdated: Vec<String> =
        plan.iter().filter(|pending| !pending.is_current()).map(|pending| display_path(&pending.file.path())).collect();
    for row in rows.iter_mut().filter(|row| row.cover != Cover::NotAtAll) {
        let own = outdated.iter().filter(|file| row.stands_for(file));
        let mut names: Vec<String> =
            own.map(|file| file.trim_start_matches(&format!("{}/", row.path)).to_owned()).collect();
        if names.len() > MOST_NAMES {
            let more = names.split_off(MOST_NAMES - 1).len();
            names.push(format!("{more} more"));
        }
        if !names.is_empty() {
            row.reason += &format!(" Out of date: {}. Run `crdforge generate`.", names.join(", "));
        }
    }
}
