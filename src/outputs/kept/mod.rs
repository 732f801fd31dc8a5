//! Kept differences: the places where a checked-in file differs from what its source gives, and is meant to.
//!
//! Each is tied to the source's value at its place. Other changes flow into the file, and a change at that very place
//! fails the check. `init` finds them by running the build with a record that takes in whatever it is asked about.

pub mod crd;
pub mod role;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::text::code;
use crate::text::data::ToData;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::repository::{real_path, slashed};
use crate::text::source::{Source, Span};
use crate::text::yaml::{self, Keys, Kind, Node};

const FORMAT: u64 = 1;
const HEADER: &str = "\
# Where these files differ from what their source gives, and are meant to. If a file was merely stale, delete its
# line and run `crdforge generate`. When the source changes at one of these places, `crdforge check` fails.
";
/// A source's value with more bytes of JSON than this is recorded by its digest.
const LONGEST_SOURCE: usize = 160;
const LONGEST_KEY: usize = 1000;
const DIGEST_PREFIX: &str = "sha256:";

#[derive(Default)]
pub struct Kept {
    /// The folder that the paths start at.
    root: PathBuf,
    /// The name of its file, for messages.
    pub name: String,
    /// By path and subject, and then by place.
    by_subject: BTreeMap<(String, String), BTreeMap<String, Arc<KeptLine>>>,
    /// For `init`: each difference that it was asked about and does not have, with its path and subject.
    found: Option<Mutex<Differences>>,
}

/// A path, a subject and a place.
pub type DifferenceKey = (String, String, String);
pub type Differences = BTreeMap<DifferenceKey, Difference>;

/// `None` is a value that is not there.
#[derive(Clone, Default, PartialEq)]
pub struct Difference {
    /// As `tie` gives it.
    pub source: Option<Value>,
    pub kept: Option<Value>,
}

pub struct KeptLine {
    pub difference: Difference,
    span: Span,
    is_used: AtomicBool,
}

/// The differences of one CRD, role or webhook in one output.
pub struct Subject<'a> {
    kept: &'a Kept,
    pub path: String,
    name: String,
    entries: Option<&'a BTreeMap<String, Arc<KeptLine>>>,
}

impl Kept {
    /// `path` is that of its file, which lies beside the project file.
    pub fn read(path: &Path, source: Option<Arc<Source>>) -> Result<Kept> {
        let (root, name) = (path.parent().unwrap_or(Path::new("")).to_owned(), crate::text::source::display_path(path));
        let mut kept = Kept { root, name, ..Kept::default() };
        let Some(source) = source else { return Ok(kept) };
        for document in yaml::read(&source, Keys::Names, &mut Diagnostics::default())? {
            if document.get("version").and_then(|version| version.to_value().as_u64()) != Some(FORMAT) {
                let error =
                    Diagnostic::error(format!("this crdforge reads only version {FORMAT} of the kept differences"));
                return Err(error
                    .at(source.span(document.range()))
                    .help("restore the line `version: 1`, or upgrade crdforge"));
            }
            for paths in entries_of(&document, &source)?.iter().filter(|entry| entry.key != "version") {
                for subject in entries_of(&paths.value, &source)? {
                    for place in entries_of(&subject.value, &source)? {
                        let entry = Arc::new(KeptLine::read(place, &source)?);
                        for path in paths.key.split(", ") {
                            let of_subject =
                                kept.by_subject.entry((path.to_owned(), subject.key.to_string())).or_default();
                            of_subject.insert(place.key.to_string(), Arc::clone(&entry));
                        }
                    }
                }
            }
        }
        Ok(kept)
    }

    /// From now on it keeps every difference that it is asked about.
    pub fn recording(self) -> Kept {
        Kept { found: Some(Mutex::default()), ..self }
    }

    pub fn is_recording(&self) -> bool {
        self.found.is_some()
    }

    /// `path` is that of an output or a copy, and `name` that of a CRD, a role or a webhook in it.
    pub fn of(&self, path: &Path, name: &str) -> Subject<'_> {
        let path = name_of_path(path, &self.root);
        let entries = self.by_subject.get(&(path.clone(), name.to_owned()));
        Subject { kept: self, path, name: name.to_owned(), entries }
    }

    /// What it has recorded, each with its path, subject and place.
    pub fn take_found(&self) -> Differences {
        let found = self.found.as_ref().map(|found| found.lock().unwrap_or_else(PoisonError::into_inner));
        found.map(|mut found| std::mem::take(&mut *found)).unwrap_or_default()
    }

    fn entries(&self) -> Vec<&KeptLine> {
        let mut entries: Vec<&KeptLine> =
            self.by_subject.values().flat_map(BTreeMap::values).map(Arc::as_ref).collect();
        entries.sort_by_key(|entry| entry.span.start);
        entries.dedup_by_key(|entry| entry.span.start);
        entries
    }

    pub fn is_empty(&self) -> bool {
        self.by_subject.is_empty()
    }

    pub fn count(&self) -> usize {
        self.entries().len()
    }

    /// For the end of a whole build.
    pub fn unused(&self) -> Vec<Diagnostic> {
        let unused = self.entries().into_iter().filter(|entry| !entry.is_used.load(Ordering::Relaxed));
        let warning =
            Diagnostic::of(code::UNUSED_KEPT_DIFFERENCE, "nothing differs here any more").help("delete this line");
        unused.map(|entry| warning.clone().at(entry.span.clone())).collect()
    }
}

impl Difference {
    pub fn new(source: Option<&Value>, kept: Option<Value>) -> Difference {
        Difference { source: source.map(tie), kept }
    }
}

impl KeptLine {
    fn read(place: &yaml::Entry, source: &Arc<Source>) -> Result<KeptLine> {
        let values = entries_of(&place.value, source)?;
        if let Some(other) = values.iter().find(|entry| entry.key != "source" && entry.key != "kept") {
            let error = Diagnostic::error(format!("unknown key `{}`", other.key)).at(source.span(other.key_range()));
            return Err(error.help("a kept difference has `source`, `kept`, both or neither"));
        }
        let [of_source, kept] = ["source", "kept"].map(|key| place.value.get(key).map(Node::to_value));
        let difference = Difference { source: of_source, kept };
        Ok(KeptLine { difference, span: source.span(place.key_range()), is_used: AtomicBool::new(false) })
    }

    pub fn span(&self) -> Span {
        self.span.clone()
    }
}

impl<'a> Subject<'a> {
    pub fn entries(&self) -> impl Iterator<Item = (&'a String, &'a KeptLine)> + use<'a> {
        self.entries.into_iter().flatten().map(|(place, entry)| (place, &**entry))
    }

    pub fn has(&self, place: &str) -> bool {
        self.entries.is_some_and(|entries| entries.contains_key(place))
    }

    /// Whether the file may do without something that the source gives, such as a permission or a whole CRD.
    pub fn may_lack(&self, place: &str) -> bool {
        self.keeps(place, None, None, &mut Diagnostics::default())
    }

    /// For a place where the source and the file differ: whether the file keeps its value. If the source has changed
    /// there since, it does, and that is reported.
    pub fn keeps(
        &self,
        place: &str,
        source: Option<&Value>,
        in_file: Option<&Value>,
        diagnostics: &mut Diagnostics,
    ) -> bool {
        let now = Difference::new(source, in_file.cloned());
        let Some(entry) = self.entries.and_then(|entries| entries.get(place)) else {
            let Some(found) = &self.kept.found else { return false };
            let key = (self.path.clone(), self.name.clone(), place.to_owned());
            found.lock().unwrap_or_else(PoisonError::into_inner).insert(key, now);
            return true;
        };
        entry.is_used.store(true, Ordering::Relaxed);
        if entry.difference.source.as_ref().map(tie) != now.source {
            let shown = |value: Option<&Value>| value.map_or("nothing".to_owned(), abridged);
            let message =
                format!("{} {place}: the source has changed where {} keeps a difference", self.name, self.path);
            let help = [
                format!("the source gave {}", shown(entry.difference.source.as_ref())),
                format!("it now gives   {}", shown(source)),
                format!("the file keeps {}", shown(entry.difference.kept.as_ref())),
                "delete this line to take the new value, or go on keeping the difference with:".to_owned(),
                line(place, &Difference { kept: entry.difference.kept.clone(), ..now }),
            ];
            let fault = Diagnostic::of(code::KEPT_SOURCE_CHANGED, message).about(&self.name, ".");
            diagnostics.report(fault.at(entry.span()).help_lines(help));
        }
        true
    }

    /// Whether a generated file that is out of date stays as it is. An empty text stands for no file.
    pub fn keeps_file(&self, generated: &str, on_disk: &str, diagnostics: &mut Diagnostics) -> bool {
        let [generated, on_disk] = [generated, on_disk].map(|text| (!text.is_empty()).then(|| digest(text)));
        // A file that has been edited since is no longer the one that was kept.
        let is_the_kept_one = self.entries().any(|(_, entry)| entry.difference.kept == on_disk);
        generated != on_disk
            && (is_the_kept_one || self.kept.is_recording())
            && self.keeps("text", generated.as_ref(), on_disk.as_ref(), diagnostics)
    }

    /// The lines of a help that says how to keep a difference.
    pub fn how_to_keep(&self, places: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
        self.how_to_keep_lines(places.into_iter().map(|place| line(place.as_ref(), &Difference::default())))
    }

    /// The same, for differences with values.
    pub fn how_to_keep_lines(&self, new: impl IntoIterator<Item = String>) -> Vec<String> {
        let mut lines = vec![format!("to keep the difference, add this to {}:", self.kept.name)];
        lines.extend(self.kept.is_empty().then(|| format!("version: {FORMAT}")));
        lines.extend([format!("{}:", key(&self.path)), format!("  {}:", key(&self.name))]);
        lines.extend(new.into_iter().map(|line| format!("    {line}")));
        lines
    }
}

/// A path as the records have it: from the project's folder, with `/`.
pub fn name_of_path(path: &Path, root: &Path) -> String {
    // The Go loader gives its folders as real paths.
    let below = if path.is_absolute() && root.is_relative() {
        path.strip_prefix(real_path(root))
    } else {
        path.strip_prefix(root)
    };
    let below = below.unwrap_or(path);
    let name = slashed(&below.components().filter(|part| *part != std::path::Component::CurDir).collect::<PathBuf>());
    if name.is_empty() { ".".to_owned() } else { name }
}

/// The text of the record. A difference that several paths have takes one line. Blank lines keep the lines apart,
/// since git sees a conflict where two branches change neighbours.
pub fn text_of(found: &Differences) -> String {
    let mut paths_by_line: BTreeMap<(&String, String), BTreeSet<&str>> = BTreeMap::new();
    for ((path, subject, place), difference) in found {
        paths_by_line.entry((subject, line(place, difference))).or_default().insert(path);
    }
    let mut sections: BTreeMap<String, BTreeMap<&String, Vec<String>>> = BTreeMap::new();
    for ((subject, line), paths) in paths_by_line {
        sections.entry(Vec::from_iter(paths).join(", ")).or_default().entry(subject).or_default().push(line);
    }
    let mut text = format!("{HEADER}version: {FORMAT}\n");
    for (paths, subjects) in sections {
        // YAML wants a mark before a key that is this long.
        let heading = if paths.len() > LONGEST_KEY { format!("? {}\n", key(&paths)) } else { key(&paths) };
        let _ = write!(text, "\n{heading}:\n");
        for (subject, lines) in subjects {
            let _ = writeln!(text, "  {}:\n    {}", key(subject), lines.join("\n\n    "));
        }
    }
    text
}

pub fn line(place: &str, difference: &Difference) -> String {
    let values = [("source", &difference.source), ("kept", &difference.kept)];
    let values = values
        .iter()
        .filter_map(|(key, value)| Some(format!("{key}: {}", yaml::to_json(&value.as_ref()?.to_data(), ""))));
    format!("{}: {{{}}}", key(place), Vec::from_iter(values).join(", "))
}

/// As a YAML key.
fn key(text: &str) -> String {
    let is_plain = text.chars().all(|letter| letter.is_ascii_alphanumeric() || " ./_-,[]*=".contains(letter))
        && text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '.' || first == '/');
    if is_plain && text != "version" { text.to_owned() } else { Value::from(text).to_string() }
}

/// What the record has for a source's value: the value, or its digest if it is long.
fn tie(value: &Value) -> Value {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    let json = yaml::to_json(&sorted.to_data(), "");
    if json.len() <= LONGEST_SOURCE {
        return serde_json::from_str(&json).unwrap_or(sorted);
    }
    digest(&json)
}

fn digest(text: &str) -> Value {
    let digest: String = Sha256::digest(text)[..6].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{DIGEST_PREFIX}{digest}").into()
}

fn abridged(value: &Value) -> String {
    let json = value.to_string();
    match json.char_indices().nth(2 * LONGEST_SOURCE) {
        Some((end, _)) => format!("{}...", &json[..end]),
        None if json.contains(DIGEST_PREFIX) => format!("a long value with the digest {json}"),
        None => json,
    }
}

/// A heading whose last line was deleted holds nothing.
fn entries_of<'a>(node: &'a Node, source: &Arc<Source>) -> Result<&'a [yaml::Entry]> {
    if matches!(node.kind, Kind::Map(_) | Kind::Null) {
        return Ok(node.entries());
    }
    let error = Diagnostic::error("expected a map").at(source.span(node.range()));
    Err(error
        .help("below a path stands a name, and below that lines such as `v1 .spec.size maximum: {source: 7, kept: 9}`"))
}
