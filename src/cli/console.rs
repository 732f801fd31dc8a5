//! Standard output, standard error, and the exit code that a run has earned so far.

use std::cell::Cell;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anstream::AutoStream;
use rustc_hash::FxHashSet;

use super::progress::Progress;
use super::render::render;
use crate::text::diagnostic::{Diagnostic, Level, printable};

pub struct Console {
    strict: bool,
    quiet: bool,
    worst: Level,
    progress: Cell<Option<Progress>>,
    /// A type is used in many places, and each use may raise the same diagnostic.
    shown: FxHashSet<(String, Option<(String, u32)>)>,
}

impl Console {
    pub fn new(strict: bool, quiet: bool) -> Console {
        let progress = Cell::new(if quiet { None } else { Progress::start() });
        Console { strict, quiet, progress, worst: Level::Note, shown: FxHashSet::default() }
    }

    /// Prints a diagnostic to standard error and counts it toward the exit code.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.record(diagnostic.level);
        let place = diagnostic.span.as_ref().map(|span| (span.source.name.clone(), span.start));
        if !(self.quiet && diagnostic.level == Level::Note) && self.shown.insert((diagnostic.message.clone(), place)) {
            self.progress.take();
            // In one write: standard error has no buffer, and stripping colours splits the text.
            let mut text = AutoStream::new(Vec::new(), AutoStream::choice(&std::io::stderr()));
            let _ = writeln!(text, "{}", render(&diagnostic));
            let _ = anstream::stderr().write_all(&text.into_inner());
        }
    }

    pub fn report_all(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        diagnostics.into_iter().for_each(|diagnostic| self.report(diagnostic));
    }

    /// Counts something toward the exit code that the command shows in its own way.
    pub fn record(&mut self, level: Level) {
        let level = if self.strict && level == Level::Warning { Level::Finding } else { level };
        self.worst = self.worst.max(level);
    }

    /// Whether the run has failed, in which case nothing may be written.
    pub fn failed(&self) -> bool {
        self.worst >= Level::Finding
    }

    /// Whether the job could not be done.
    pub fn has_errors(&self) -> bool {
        self.worst == Level::Error
    }

    /// One line on standard error about what was done.
    pub fn status(&self, line: impl AsRef<str>) {
        if !self.quiet {
            self.progress.take();
            let _ = writeln!(std::io::stderr().lock(), "{}", printable(line.as_ref()));
        }
    }

    /// A result, byte for byte.
    pub fn print(&mut self, text: &str) {
        self.progress.take();
        let mut out = std::io::stdout().lock();
        self.printed(out.write_all(text.as_bytes()).and_then(|()| out.flush()));
    }

    /// A result with colours, which are dropped unless a terminal wants them.
    /// Users' text in it must have passed through `printable`.
    pub fn print_styled(&mut self, text: &str) {
        self.progress.take();
        let mut out = anstream::stdout().lock();
        self.printed(out.write_all(text.as_bytes()).and_then(|()| out.flush()));
    }

    fn printed(&mut self, result: std::io::Result<()>) {
        if let Err(error) = result
            && error.kind() != ErrorKind::BrokenPipe
        {
            self.report(Diagnostic::error(format!("cannot write to standard output: {error}")));
        }
    }

    pub fn finish(self) -> ExitCode {
        ExitCode::from(match self.worst {
            Level::Note | Level::Warning => 0,
            Level::Finding => 1,
            Level::Error => 2,
        })
    }
}
