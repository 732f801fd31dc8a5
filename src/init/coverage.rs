//! How far `check` will cover each generated file or folder.

use std::collections::{BTreeMap, BTreeSet};

use super::draft::Draft;
use super::paths;
use super::places::{self, Place};
use super::survey::Survey;
use crate::text::diagnostic::Diagnostic;

#[derive(Clone)]
pub struct Row {
    pub path: String,
    pub cover: Cover,
    /// Why, and the next step if there is one.
    pub reason: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cover {
    FromSource,
    InPart,
    NotAtAll,
}

impl Row {
    pub(super) fn from_source(path: &str, reason: impl Into<String>) -> Row {
        Row { path: path.to_owned(), cover: Cover::FromSource, reason: reason.into() }
    }

    pub(super) fn in_part(path: &str, reason: impl Into<String>) -> Row {
        Row { cover: Cover::InPart, ..Row::from_source(path, reason) }
    }

    pub(super) fn not_at_all(path: &str, reason: impl Into<String>) -> Row {
        Row { cover: Cover::NotAtAll, ..Row::from_source(path, reason) }
    }

    pub(super) fn unreadable(path: &str, errors: &[Diagnostic]) -> Row {
        let first = errors.first().map(Diagnostic::headline).unwrap_or_default();
        Row::not_at_all(path, format!("It cannot be generated: {first}."))
    }
}

/// One row for each path, the best covered first.
pub(super) fn table(survey: &Survey, draft: &Draft) -> Vec<Row> {
    let mut rows: Vec<Row> = draft.all_rows().cloned().collect();
    for place in &places::of(survey) {
        if rows.iter().all(|row| row.path != place.path) {
            let reason = "No type here gives its CRDs. If you maintain them, add a target with a `crds` source.";
            rows.push(Row::not_at_all(&place.path, reason));
        } else if draft.parts.iter().any(|part| part.row.path == place.path) {
            rows.extend(uncovered_objects(survey, place, draft));
        }
    }
    rows.extend(other_files(survey, draft));

    let mut by_path: BTreeMap<String, Row> = BTreeMap::new();
    for row in rows {
        let known = by_path.entry(row.path.clone()).or_insert(row.clone());
        if !known.reason.contains(&row.reason) {
            known.reason = format!("{} {}", known.reason, row.reason);
            known.cover = if known.cover == row.cover { row.cover } else { Cover::InPart };
        }
    }
    let mut rows: Vec<Row> = by_path.into_values().collect();
    rows.sort_by_key(|row| row.cover);
    rows
}

/// A bundle may be covered for its CRDs, and not for what else the markers give.
fn uncovered_objects(survey: &Survey, place: &Place, draft: &Draft) -> Vec<Row> {
    let mut rows = Vec::new();
    for (generator, sign, what) in [("rbac", "verbs:", "roles"), ("webhook", "admissionReviewVersions:", "webhooks")] {
        let copies = draft.owners(false).into_iter().filter(|(keys, _)| keys.contains_key(generator));
        let copies: Vec<&str> = copies.flat_map(|(_, copies)| copies).filter_map(|path| path.as_str()).collect();
        for file in &place.files {
            let text = &file.manifest.source.text;
            if survey.marked_generators.contains(generator)
                && file.manifest.resources().any(|object| text[object.range()].contains(sign))
                && !copies.iter().any(|copy| paths::is_inside(&file.path, copy))
            {
                rows.push(Row::not_at_all(&place.path, format!("Its {what} are not checked.")));
            }
        }
    }
    rows
}

/// What is generated, or holds CRDs, and is no place.
fn other_files(survey: &Survey, draft: &Draft) -> Vec<Row> {
    let is_ours = |text: &str| survey.groups.is_empty() || survey.groups.keys().any(|group| text.contains(group));
    let mut by_reason: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for (path, (_, error)) in survey.unreadable.iter().filter(|(_, (file, _))| is_ours(&file.text)) {
        let reason = format!("It cannot be read: {}. `crdforge validate` shows where.", error.message);
        by_reason.entry(reason).or_default().insert(path);
    }
    for (path, _) in survey.fragments.iter().filter(|(_, file)| is_ours(&file.text)) {
        let reason = "It holds CRDs in pieces or within other text. Renew them from the generated ones after a change.";
        by_reason.entry(reason.to_owned()).or_default().insert(path);
    }
    for (tool, files) in &survey.other_code {
        let uncovered = files.iter().filter(|file| !draft.go_files.contains(*file));
        by_reason.insert(format!("{tool} writes it. Keep running that."), uncovered.map(String::as_str).collect());
    }
    for (path, file) in &survey.set_aside {
        if let Some(folder) = paths::test_folder(path) {
            let reason = "Its CRDs are test data, which may be old on purpose. If not, add a `copy`.";
            by_reason.entry(reason.to_owned()).or_default().extend(is_ours(&file.text).then_some(folder));
        } else {
            let reason = "It is named after a release, so it stays as it is. If it should not, add a `copy`.";
            by_reason.entry(reason.to_owned()).or_default().extend(paths::release_part(path));
        }
    }

    // The files with one reason take one row for each top folder.
    let mut rows = Vec::new();
    for (reason, files) in by_reason {
        let files = Vec::from_iter(files);
        let groups = files.chunk_by(|left, right| left.split('/').next() == right.split('/').next());
        rows.extend(groups.map(|files| Row::not_at_all(&paths::label(files), &reason)));
    }
    rows
}
