//! What a run has to say about its input.

use std::path::Path;

use crate::text::code::Code;
use crate::text::source::{Span, display_path};

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    Note,
    /// Exit 0, or 1 under `--strict`.
    Warning,
    /// The job was done and found something wrong: exit 1.
    Finding,
    /// The job could not be done: exit 2.
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub level: Level,
    /// Every warning and finding has one.
    pub code: Option<Code>,
    pub message: String,
    pub span: Option<Span>,
    /// What it is about, if that is a CRD. Allowances go by it.
    pub subject: Option<Box<Subject>>,
    /// Other places that bear on it, each with a label.
    pub related: Vec<(Span, String)>,
    /// The way out.
    pub help: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Subject {
    pub crd: String,
    /// A schema path, or `.` for the CRD as a whole.
    pub path: String,
}

impl Diagnostic {
    pub fn new(level: Level, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            level,
            code: None,
            message: message.into(),
            span: None,
            subject: None,
            related: Vec::new(),
            help: None,
        }
    }

    /// A warning or a finding, at the level that the table of codes gives it.
    pub fn of(code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic { code: Some(code), ..Diagnostic::new(code.level(), message) }
    }

    pub fn error(message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Level::Error, message)
    }

    pub fn note(message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Level::Note, message)
    }

    pub fn io(action: &str, path: &Path, error: &std::io::Error) -> Diagnostic {
        Diagnostic::error(format!("cannot {action} {}: {error}", display_path(path)))
    }

    /// The message as people read it, with its code.
    pub fn headline(&self) -> String {
        match self.code {
            Some(code) => format!("{} [{code}]", self.message),
            None => self.message.clone(),
        }
    }

    /// Its file and offset, by which diagnostics can be sorted or told apart.
    pub fn position(&self) -> Option<(String, u32)> {
        self.span.as_ref().map(|span| (span.source.name.clone(), span.start))
    }

    pub fn at(mut self, span: impl Into<Option<Span>>) -> Diagnostic {
        self.span = span.into();
        self
    }

    pub fn about(mut self, crd: &str, path: impl ToString) -> Diagnostic {
        self.subject = Some(Box::new(Subject { crd: crd.to_owned(), path: path.to_string() }));
        self
    }

    /// Places a diagnostic that has no place of its own.
    pub fn or_at(mut self, span: impl Into<Option<Span>>) -> Diagnostic {
        self.span = self.span.or(span.into());
        self
    }

    /// Names the file, for a fault that has no line.
    pub fn in_file(mut self, name: &str) -> Diagnostic {
        self.message = format!("{name}: {}", self.message);
        self
    }

    pub fn related(mut self, span: impl Into<Option<Span>>, label: impl Into<String>) -> Diagnostic {
        self.related.extend(span.into().map(|span| (span, label.into())));
        self
    }

    /// A help of one line. A line break in it can only come from a user's name, and is spelled out.
    pub fn help(mut self, help: impl Into<String>) -> Diagnostic {
        self.help = Some(printable(&help.into()));
        self
    }

    /// For an error that may have a better help already.
    pub fn or_help(self, help: &str) -> Diagnostic {
        if self.help.is_some() { self } else { self.help(help) }
    }

    /// A help of several lines. A line break within one of `lines` is a user's, and is spelled out.
    pub fn help_lines(mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Diagnostic {
        let lines: Vec<String> = lines.into_iter().map(|line| printable(line.as_ref())).collect();
        self.help = Some(lines.join("\n"));
        self
    }

    pub fn with_level(mut self, level: Level) -> Diagnostic {
        self.level = level;
        self
    }

    /// Offers the candidate nearest to `name` as the help, if one is near enough.
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        match nearest(name, candidates) {
            Some(candidate) => self.help(format!("did you mean `{candidate}`?")),
            None => self,
        }
    }
}

/// The sink that a run's diagnostics are reported to, in order. It reads as a slice.
#[derive(Debug, Default, PartialEq)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    pub fn report_all(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.0.extend(diagnostics);
    }

    /// Reports the error, if there is one, so that the run can go on to find more.
    pub fn report_err<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.report(error)).ok()
    }

    /// Whether the job could not be done.
    pub fn has_errors(&self) -> bool {
        self.iter().any(|diagnostic| diagnostic.level == Level::Error)
    }

    /// Empties the sink, and gives what it held.
    pub fn take(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.0)
    }
}

impl std::ops::Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl std::ops::DerefMut for Diagnostics {
    fn deref_mut(&mut self) -> &mut [Diagnostic] {
        &mut self.0
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

/// The candidate that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let length = name.chars().count();
    let allowed = (length / 3).max(1).min(length.saturating_sub(1));
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}

/// Like `nearest`, for names such as `path/to/package.Type`: the type's own name counts first.
pub fn nearest_type<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    fn short(name: &str) -> &str {
        name.rsplit('.').next().unwrap_or(name)
    }
    let candidates: Vec<&str> = candidates.into_iter().filter(|candidate| !candidate.is_empty()).collect();
    let best = nearest(short(name), candidates.iter().map(|candidate| short(candidate)))?;
    let namesakes = candidates.into_iter().filter(|candidate| short(candidate) == best);
    namesakes.min_by_key(|candidate| (strsim::levenshtein(name, candidate), *candidate))
}

/// Users' text, safe to print: control characters and direction overrides are spelled out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// One annotation line for GitHub Actions. Nothing in the text can start another command.
pub fn github_annotation(level: Level, span: Option<&Span>, title: &str, message: &str) -> String {
    let data = |text: &str| {
        let lines: Vec<String> = text.replace('%', "%25").lines().map(printable).collect();
        lines.join("%0A").replace("##[", "## [")
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let command = match level {
        Level::Note => "notice",
        Level::Warning => "warning",
        Level::Finding | Level::Error => "error",
    };
    let place = span.map(|span| {
        format!("file={},line={},", property(&super::repository::path_from_root(&span.source.name)), span.line())
    });
    format!("::{command} {}title={}::{}\n", place.unwrap_or_default(), property(title), data(message))
}

/// JSON allows characters in strings that a terminal or a CI log acts on; these are escaped too.
pub fn printable_json(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string_pretty(value).unwrap_or_default().replace("##[", "#\\u0023[");
    let mut out = String::with_capacity(json.len() + 1);
    for character in json.chars() {
        // serde_json has escaped the ASCII controls within strings, so those that are left are its own layout.
        let is_harmless = character < '\u{7F}' || printable(&character.to_string()).starts_with(character);
        if is_harmless {
            out.push(character);
        } else {
            out += &format!("\\u{:04x}", character as u32);
        }
    }
    out + "\n"
}

/// `1,234,567`
pub fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}
