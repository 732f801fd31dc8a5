//! Standard output, standard error, and the exit code that a run has earned so far.

use std::cell::Cell;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anstream::AutoStream;
use rustc_hash::FxHashSet;
use serde_json::{Map, Value};

use super::findings::{self, Format};
use super::fold::fold;
use super::progress::Progress;
use super::render::render;
use crate::files::unified::inert;
use crate::text::allowance::Allowance;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, printable_json};

#[derive(Clone, Copy, PartialEq)]
pub enum Verbosity {
    /// Only results, warnings and errors.
    Quiet,
    Normal,
    /// Nothing is folded.
    Verbose,
}

pub struct Console {
    strict: bool,
    /// The run is `check`, which some warnings fail.
    pub is_checking: bool,
    pub verbosity: Verbosity,
    format: Format,
    /// What the JSON format prints when the run ends: the findings, and the other keys.
    findings: Vec<Value>,
    json: Map<String, Value>,
    worst: Level,
    allowances: Vec<Allowance>,
    progress: Cell<Option<Progress>>,
    /// A type is used in many places, and each use may raise the same diagnostic.
    shown: FxHashSet<(String, Option<(String, u32)>)>,
}

impl Console {
    pub fn new(strict: bool, verbosity: Verbosity) -> Console {
        let progress = Cell::new(if verbosity == Verbosity::Quiet { None } else { Progress::start() });
        Console {
            strict,
            is_checking: false,
            verbosity,
            progress,
            format: Format::Text,
            findings: Vec::new(),
            json: Map::new(),
            worst: Level::Note,
            allowances: Vec::new(),
            shown: FxHashSet::default(),
        }
    }

    /// From here on, all that is reported is in this format.
    pub fn report_as(&mut self, format: Format) {
        self.format = format;
    }

    pub fn add_to_json(&mut self, key: &str, value: Value) {
        self.json.insert(key.to_owned(), value);
    }

    pub fn is_verbose(&self) -> bool {
        self.verbosity == Verbosity::Verbose
    }

    pub fn allow(&mut self, allowances: Vec<Allowance>) {
        self.allowances.extend(allowances);
    }

    /// An allowed diagnostic is neither shown nor counted.
    pub fn allows(&mut self, diagnostic: &Diagnostic) -> bool {
        let mut is_allowed = false;
        for allowance in self.allowances.iter_mut().filter(|allowance| allowance.covers(diagnostic)) {
            allowance.is_used = true;
            is_allowed = true;
        }
        is_allowed
    }

    /// For a run without lint, which cannot tell whether they are still needed.
    pub fn forget_lint_allowances(&mut self) {
        self.allowances.retain(|allowance| !allowance.code.is_lint());
    }

    /// For the end of a run that has looked at everything. One variable may serve the many runs of a Makefile, so
    /// what a flag allows in vain gets only a note.
    pub fn report_unused_allowances(&mut self) {
        let mut unused = Vec::new();
        for allowance in self.allowances.iter().filter(|allowance| !allowance.is_used) {
            let can_be_allowed = allowance.code.level() <= Level::Warning || allowance.code.is_lint();
            let remark = if can_be_allowed { "" } else { ", since a finding cannot be allowed" };
            let message = format!("`{}` is allowed, but the allowance matches nothing{remark}", allowance.code);
            let level = if allowance.place.is_some() { Level::Warning } else { Level::Note };
            let diagnostic = Diagnostic::of(code::UNUSED_ALLOWANCE, message).at(allowance.place.clone());
            unused.push(diagnostic.with_level(level).help("delete it; only warnings and lint can be allowed"));
        }
        self.report_all(unused);
    }

    /// Prints a diagnostic to standard error and counts it toward the exit code.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.report_all([diagnostic]);
    }

    /// The same for several, of which many warnings of one code become one message.
    pub fn report_all(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        let mut to_show = Vec::new();
        for mut diagnostic in diagnostics {
            if self.is_checking && diagnostic.code.is_some_and(|code| code.fails_check()) {
                diagnostic.level = Level::Finding;
            }
            if self.allows(&diagnostic) {
                continue;
            }
            self.record(diagnostic.level);
            if self.is_news(&diagnostic) {
                to_show.push(diagnostic);
            }
        }
        match self.format {
            Format::Text => {}
            Format::Json => self.findings.extend(to_show.iter().map(findings::to_json)),
            Format::Github => {
                self.print(&String::from_iter(to_show.iter().map(|it| findings::annotation(it, "crdforge"))))
            }
        }
        // A log should say why a job could not be done, whatever reads the output.
        to_show.retain(|diagnostic| self.format == Format::Text || diagnostic.level == Level::Error);
        if !self.is_verbose() {
            to_show = fold(to_show);
        }
        for diagnostic in to_show {
            self.progress.take();
            // In one write: standard error has no buffer, and stripping colours splits the text.
            let mut text = AutoStream::new(Vec::new(), AutoStream::choice(&std::io::stderr()));
            let _ = writeln!(text, "{}", render(&diagnostic));
            let _ = anstream::stderr().write_all(&text.into_inner());
        }
    }

    fn is_news(&mut self, diagnostic: &Diagnostic) -> bool {
        // A warning that names its CRD is told once, however many copies of the CRD there are.
        let is_about_a_crd =
            diagnostic.subject.as_ref().is_some_and(|subject| diagnostic.message.contains(&subject.crd));
        let place = if !is_about_a_crd || diagnostic.level > Level::Warning { diagnostic.span.as_ref() } else { None };
        let key = (diagnostic.message.clone(), place.map(|span| (span.source.name.clone(), span.start)));
        !(self.verbosity == Verbosity::Quiet && diagnostic.level == Level::Note) && self.shown.insert(key)
    }

    /// Runs a step that has things to say, and reports them.
    pub fn collecting<T>(&mut self, step: impl FnOnce(&mut Diagnostics) -> T) -> T {
        let mut diagnostics = Diagnostics::default();
        let result = step(&mut diagnostics);
        self.report_all(diagnostics);
        result
    }

    /// Counts something toward the exit code that the command shows in its own way.
    pub fn record(&mut self, level: Level) {
        self.worst = self.worst.max(level);
    }

    /// Whether the run has failed, in which case nothing may be written.
    pub fn failed(&self) -> bool {
        self.worst >= Level::Finding || self.fails_on_warnings()
    }

    fn fails_on_warnings(&self) -> bool {
        self.strict && self.worst == Level::Warning
    }

    /// Whether the job could not be done.
    pub fn has_errors(&self) -> bool {
        self.worst == Level::Error
    }

    /// One line on standard error about what was done.
    pub fn status(&self, line: impl AsRef<str>) {
        if self.verbosity != Verbosity::Quiet {
            self.progress.take();
            let _ = writeln!(std::io::stderr().lock(), "{}", inert(line.as_ref()));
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
        let stdout = anstream::stdout();
        if stdout.current_choice() == anstream::ColorChoice::Never {
            // The stream would drop them too, but with a system call for each coloured line.
            return self.print(&anstream::adapter::strip_str(text).to_string());
        }
        self.progress.take();
        let mut out = stdout.lock();
        self.printed(out.write_all(text.as_bytes()).and_then(|()| out.flush()));
    }

    fn printed(&mut self, result: std::io::Result<()>) {
        if let Err(error) = result
            && error.kind() != ErrorKind::BrokenPipe
        {
            self.format = Format::Text;
            self.report(Diagnostic::error(format!("cannot write to standard output: {error}")));
        }
    }

    pub fn finish(mut self) -> ExitCode {
        if self.format == Format::Json {
            let mut report = Map::from_iter([("findings".to_owned(), std::mem::take(&mut self.findings).into())]);
            report.append(&mut self.json);
            self.print(&printable_json(&report));
        }
        if self.fails_on_warnings() {
            self.status("--strict makes these warnings fail the run, so nothing was written");
            return ExitCode::from(1);
        }
        ExitCode::from(match self.worst {
            Level::Note | Level::Warning => 0,
            Level::Finding => 1,
            Level::Error => 2,
        })
    }
}
