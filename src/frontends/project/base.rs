//! The base: the revision whose snapshots say what has been released.

use std::path::Path;

use super::{DEFAULT_SNAPSHOTS, Project};
use crate::changes::snapshot::Record;
use crate::files::git::{self, Revision};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::repository;
use crate::text::source::Span;
use crate::text::yaml::{self, Keys};

const FETCH_ALL: &str = "run `git fetch --unshallow --tags`; with actions/checkout, set `fetch-depth: 0`";

/// A revision, or a pattern of tags.
pub struct Base {
    pub name: String,
    /// Where the project file names it.
    pub place: Option<Span>,
}

pub struct Release {
    /// The revision, or the tag that the pattern stands for.
    pub name: String,
    pub snapshots: Record,
}

impl Base {
    /// `None`, with a note, if nothing has been released with snapshots yet.
    pub fn read(&self, project: &Project, notes: &mut Diagnostics) -> Result<Option<Release>> {
        let reason = match self.revision(&project.root).map_err(|error| error.at(self.place.clone()))? {
            None => format!("no tag in the history matches `{}`", self.name),
            Some((name, mut revision)) => {
                let snapshots = snapshots_in(&mut revision, project)?;
                if !snapshots.files.is_empty() {
                    return Ok(Some(Release { name, snapshots }));
                }
                format!("`{name}` has no snapshots of this project")
            }
        };
        let message = format!("{reason}, so changes are judged against the snapshots on the disk");
        notes.report(Diagnostic::of(code::BASE_NOT_USED, message));
        Ok(None)
    }

    fn revision(&self, root: &Path) -> Result<Option<(String, Revision)>> {
        let unreadable = |error: Diagnostic| error.help("a base needs git on PATH, and the project in a repository");
        let mut name = self.name.clone();
        if name.contains(['*', '?', '[']) {
            // A source archive has no history, and so no release to protect.
            let folder = std::path::absolute(Path::new(".").join(root)).unwrap_or_default();
            if repository::root_around(&folder).is_none() {
                return Ok(None);
            }
            match git::newest_tag(root, &name).map_err(unreadable)? {
                Some(tag) => name = tag,
                None if git::is_shallow(root) => {
                    let message = format!("this clone is shallow, so it may lack the newest tag that matches `{name}`");
                    return Err(Diagnostic::error(message).help(FETCH_ALL));
                }
                None => return Ok(None),
            }
        }

        match Revision::open(Some(root), &name).map_err(unreadable)? {
            Some(revision) => Ok(Some((name, revision))),
            None if git::is_shallow(root) => {
                Err(Diagnostic::error(format!("this clone is shallow, and lacks the base `{name}`")).help(FETCH_ALL))
            }
            None => Err(Diagnostic::error(format!("git knows no revision `{name}`, which is the base")).help(
                "fetch it, or name a commit, a branch such as origin/main, a tag, or a pattern of tags such as 'v*'",
            )),
        }
    }
}

fn snapshots_in(revision: &mut Revision, project: &Project) -> Result<Record> {
    // The folder may have moved since, so the project file of that time says where it was.
    let mut folder = project.file.snapshots.as_deref().unwrap_or(DEFAULT_SNAPSHOTS).to_owned();
    if let Some(source) = revision.file(project.path.file_name().unwrap_or_default().as_ref())?
        && let Ok(documents) = yaml::read(&source, Keys::Names, &mut Diagnostics::default())
        && let Some(document) = documents.first()
    {
        folder = document.to_value()["snapshots"].as_str().unwrap_or(DEFAULT_SNAPSHOTS).to_owned();
    }

    let files = revision.files_below(folder.as_ref(), Record::has_file)?;
    let mut errors = Diagnostics::default();
    let snapshots = Record::of_files(folder.as_ref(), files, &mut errors);
    match errors.into_iter().next() {
        Some(error) => Err(error.help("name another base, whose snapshots can be read")),
        None => Ok(snapshots),
    }
}
