//! Input text, how it was encoded, and positions within it.

use std::borrow::Cow;
use std::fmt;
use std::hash::BuildHasher;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::limits;

/// One input, decoded. Uniform CRLF or CR line ends become LF; `encoding` can restore them.
pub struct Source {
    pub name: String,
    pub text: String,
    pub encoding: Encoding,
    /// The offset of every line feed, found when a line number is first asked for.
    line_feeds: OnceLock<Vec<u32>>,
}

/// How a file was saved, so that it can be written back the same way.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Encoding {
    /// The character set that the file's byte order mark names. A file without one is UTF-8.
    marked_as: Option<&'static encoding_rs::Encoding>,
    /// What ends every line, unless that is a line feed or the lines differ.
    line_end: Option<&'static str>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Source> {
        let encoding = Encoding::default();
        Arc::new(Source { name: name.into(), text: text.into(), encoding, line_feeds: OnceLock::new() })
    }

    pub fn read(path: &Path) -> Result<Arc<Source>> {
        super::repository::check_reading(path)?;
        let name = display_path(path);
        let file = std::fs::File::open(path).map_err(|error| Diagnostic::io("read", path, &error))?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        if size > limits::FILE_SIZE.max as u64 {
            return Err(limits::FILE_SIZE.exceeded().in_file(&name));
        }
        Source::from_reader(name, file, size as usize)
    }

    pub fn from_reader(name: String, reader: impl Read, size_hint: usize) -> Result<Arc<Source>> {
        let mut bytes = Vec::with_capacity(size_hint + 1);
        reader
            .take(limits::FILE_SIZE.max as u64 + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| Diagnostic::io("read", Path::new(&name), &error))?;
        Source::decode(name, bytes)
    }

    pub fn decode(name: String, bytes: Vec<u8>) -> Result<Arc<Source>> {
        if bytes.len() > limits::FILE_SIZE.max {
            return Err(limits::FILE_SIZE.exceeded().in_file(&name));
        }
        let (text, _, is_malformed) = UTF_8.decode(&bytes);
        // No text holds a NUL, but UTF-16 without a byte order mark is full of them.
        let unreadable = if is_malformed { text.find(['\0', '\u{FFFD}']) } else { memchr::memchr(0, text.as_bytes()) };
        if let Some(at) = unreadable {
            let shown = format!("{}\u{FFFD}", &text[..at]);
            let span = Source::new(name, &shown).span(at..shown.len());
            let error = Diagnostic::error("this line holds bytes that are not UTF-8 text").at(span);
            return Err(error.help("save the file as UTF-8, or as UTF-16 with a byte order mark"));
        }
        let marked_as = encoding_rs::Encoding::for_bom(&bytes).map(|(charset, _)| charset);
        let line_end = uniform_line_end(&text);
        let text = match line_end {
            Some(line_end) => text.replace(line_end, "\n"),
            None if marked_as.is_some() => text.into_owned(),
            // The bytes are the text, and a copy would double the memory that a run touches.
            None => String::from_utf8(bytes).expect("it was decoded without a fault"),
        };
        Ok(Arc::new(Source { name, text, encoding: Encoding { marked_as, line_end }, line_feeds: OnceLock::new() }))
    }

    /// For telling whether a file still holds this text.
    pub fn digest(&self) -> u64 {
        Source::digest_of(&self.text)
    }

    pub fn digest_of(text: &str) -> u64 {
        rustc_hash::FxBuildHasher.hash_one(text)
    }

    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        Span { source: Arc::clone(self), start: range.start as u32, end: range.end as u32 }
    }
}

/// Mixed line ends stay as they are, so that an edit never touches other lines.
fn uniform_line_end(text: &str) -> Option<&'static str> {
    let bytes = text.as_bytes();
    memchr::memchr(b'\r', bytes)?;
    let mut feeds = memchr::memchr_iter(b'\n', bytes).peekable();
    if feeds.peek().is_none() {
        return Some("\r");
    }
    feeds.all(|at| at > 0 && bytes[at - 1] == b'\r').then_some("\r\n")
}

impl Encoding {
    pub fn encode(self, text: &str) -> Cow<'_, [u8]> {
        if self == Encoding::default() {
            return Cow::Borrowed(text.as_bytes());
        }
        let text = text.replace('\n', self.line_end.unwrap_or("\n"));
        let marked = if self.marked_as.is_some() { format!("\u{FEFF}{text}") } else { text };
        // encoding_rs decodes UTF-16, but does not encode it.
        Cow::Owned(match self.marked_as {
            Some(charset) if charset == UTF_16LE => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some(charset) if charset == UTF_16BE => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => marked.into_bytes(),
        })
    }
}

/// A path as messages show it: relative to the working directory where it lies below it.
pub fn display_path(path: &Path) -> String {
    static WORKING_DIRECTORY: OnceLock<Option<PathBuf>> = OnceLock::new();
    let base = WORKING_DIRECTORY.get_or_init(|| std::env::current_dir().ok());
    let relative = base.as_ref().and_then(|base| path.strip_prefix(base).ok());
    let shown = relative.or_else(|| path.strip_prefix(".").ok()).unwrap_or(path);
    if shown.as_os_str().is_empty() {
        return ".".to_owned();
    }
    // Diffs, annotations and the project's own files have `/` on every system.
    shown.display().to_string().replace(std::path::MAIN_SEPARATOR, "/")
}

/// A byte range of a source. It displays as `file:line`.
#[derive(Clone)]
pub struct Span {
    pub source: Arc<Source>,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The number of the line that the span starts on, counted from 1.
    pub fn line(&self) -> usize {
        let Source { text, line_feeds, .. } = &*self.source;
        let feeds =
            line_feeds.get_or_init(|| memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32).collect());
        feeds.partition_point(|feed| *feed < self.start) + 1
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Span) -> bool {
        self.start == other.start && self.source.name == other.source.name
    }
}

impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.source.name, self.line())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
