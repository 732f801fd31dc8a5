//! How far the files on the disk are from a plan.

use rayon::prelude::*;

use super::console::Console;
use crate::files::unified::unified;
use crate::outputs::plan::{Pending, State};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Level, grouped};
use crate::text::source::{Source, Span, display_path};

/// The lines of all diffs, beyond which they are cut short.
const MOST_LINES: usize = 1000;
/// What each file then shows, as long as there is room.
const MOST_LINES_OF_A_FILE: usize = 100;

pub struct Drift {
    files: Vec<OutdatedFile>,
    /// Says what has been left out.
    remark: Option<String>,
}

struct OutdatedFile {
    /// "changed: crds/widgets.yaml"
    verdict: String,
    first_difference: Span,
    diff: String,
}

impl Drift {
    pub fn of(plan: &[Pending]) -> Drift {
        let files = plan.par_iter().filter(|pending| !pending.is_current()).map(OutdatedFile::of).collect();
        Drift { files, remark: None }
    }

    pub fn count(&self) -> usize {
        self.files.len()
    }

    /// `command` is the one that shows it all.
    pub fn shorten(&mut self, command: &str) {
        let all: usize = self.files.iter().map(|file| file.diff.lines().count()).sum();
        if all <= MOST_LINES {
            return;
        }
        let mut shown = 0;
        for file in &mut self.files {
            let room = MOST_LINES_OF_A_FILE.min(MOST_LINES - shown);
            file.diff = file.diff.split_inclusive('\n').take(room).collect();
            shown += file.diff.lines().count();
        }
        self.remark = Some(format!(
            "{} more lines of the diff are left out; {command} shows them all",
            grouped((all - shown) as u64)
        ));
    }

    /// Prints a unified diff of each file, and fails the run if there is any.
    pub fn show(&self, console: &mut Console) {
        for file in &self.files {
            console.print(&file.diff);
        }
        if let Some(remark) = &self.remark {
            console.print(&format!("{remark}\n"));
        }
        for file in &self.files {
            console.status(&file.verdict);
            console.record(Level::Finding);
        }
    }

    /// One for each file, at its first line that differs.
    pub fn findings(&self) -> impl Iterator<Item = Diagnostic> {
        self.files.iter().map(|file| Diagnostic::of(code::OUT_OF_DATE, &file.verdict).at(file.first_difference.clone()))
    }
}

impl OutdatedFile {
    fn of(pending: &Pending) -> OutdatedFile {
        let name = display_path(&pending.file.path());
        let below = name.trim_start_matches('/');
        let (verdict, old_name) = match pending.state {
            State::Missing => ("missing", "/dev/null".to_owned()),
            _ => ("changed", format!("a/{below}")),
        };
        let old = pending.existing.clone().unwrap_or_else(|| Source::new(&name, ""));
        let new = &pending.file.text;

        let pairs = old.text.split_inclusive('\n').zip(new.split_inclusive('\n'));
        let shared: usize = pairs.take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum();
        OutdatedFile {
            verdict: format!("{verdict}: {name}"),
            first_difference: old.span(shared..shared),
            diff: unified(&old_name, &format!("b/{below}"), &old.text, new),
        }
    }
}
