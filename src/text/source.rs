//! Input text, how it was encoded, and positions within it.

use std::borrow::Cow;
use std::fmt;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::limits;

/// One input, decoded. Uniform CRLF or CR line ends become LF; `encoding` can restore them.
pub struct Source {
    pub name: String,
    pub text: String,
    pub encoding: Encoding,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Encoding {
    charset: Charset,
    line_end: Option<&'static str>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Charset {
    #[default]
    Utf8,
    Utf8WithBom,
    Utf16Le,
    Utf16Be,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Source> {
        Arc::new(Source { name: name.into(), text: text.into(), encoding: Encoding::default() })
    }

    pub fn read(path: &Path) -> Result<Arc<Source>> {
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

    pub fn decode(name: String, mut bytes: Vec<u8>) -> Result<Arc<Source>> {
        if bytes.len() > limits::FILE_SIZE.max {
            return Err(limits::FILE_SIZE.exceeded().in_file(&name));
        }
        let (charset, decoded) = match bytes.as_slice() {
            [0xFF, 0xFE, rest @ ..] => (Charset::Utf16Le, utf16(rest, u16::from_le_bytes)),
            [0xFE, 0xFF, rest @ ..] => (Charset::Utf16Be, utf16(rest, u16::from_be_bytes)),
            [0xEF, 0xBB, 0xBF, ..] => (Charset::Utf8WithBom, utf8(bytes.split_off(3))),
            _ => (Charset::Utf8, utf8(bytes)),
        };
        let text = decoded.map_err(|valid| {
            let end = valid.len();
            Diagnostic::error("this line holds bytes that are not UTF-8 text")
                .at(Source::new(&name, valid + "\u{FFFD}").span(end..end + 3))
                .help("save the file as UTF-8, or as UTF-16 with a byte order mark")
        })?;
        let line_end = uniform_line_end(&text);
        let text = match line_end {
            Some(line_end) => text.replace(line_end, "\n"),
            None => text,
        };
        Ok(Arc::new(Source { name, text, encoding: Encoding { charset, line_end } }))
    }

    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        Span { source: Arc::clone(self), start: range.start as u32, end: range.end as u32 }
    }
}

/// On failure, the text before the first bad byte. A NUL is the mark of UTF-16 without a BOM.
fn utf8(bytes: Vec<u8>) -> Result<String, String> {
    let valid = match String::from_utf8(bytes) {
        Ok(text) => match memchr::memchr(0, text.as_bytes()) {
            None => return Ok(text),
            Some(nul) => text[..nul].to_owned(),
        },
        Err(error) => String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]).into_owned(),
    };
    Err(valid)
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let mut text = String::with_capacity(pairs.len());
    for decoded in char::decode_utf16(pairs.iter().copied().map(unit)) {
        match decoded {
            Ok(character) if character != '\0' => text.push(character),
            _ => return Err(text),
        }
    }
    if odd_byte.is_empty() { Ok(text) } else { Err(text) }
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
        let units = || std::iter::once(0xFEFF).chain(text.encode_utf16());
        Cow::Owned(match self.charset {
            Charset::Utf8 => text.into_bytes(),
            Charset::Utf8WithBom => format!("\u{FEFF}{text}").into_bytes(),
            Charset::Utf16Le => units().flat_map(u16::to_le_bytes).collect(),
            Charset::Utf16Be => units().flat_map(u16::to_be_bytes).collect(),
        })
    }
}

/// A path as messages show it: relative to the working directory where it lies below it.
pub fn display_path(path: &Path) -> String {
    static WORKING_DIRECTORY: std::sync::OnceLock<Option<std::path::PathBuf>> = std::sync::OnceLock::new();
    let base = WORKING_DIRECTORY.get_or_init(|| std::env::current_dir().ok());
    let relative = base.as_ref().and_then(|base| path.strip_prefix(base).ok());
    let shown = relative.or_else(|| path.strip_prefix(".").ok()).unwrap_or(path);
    if shown.as_os_str().is_empty() { ".".to_owned() } else { shown.display().to_string() }
}

/// A byte range of a source. It displays as `file:line`.
#[derive(Clone)]
pub struct Span {
    pub source: Arc<Source>,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn line(&self) -> usize {
        let before = &self.source.text.as_bytes()[..(self.start as usize).min(self.source.text.len())];
        memchr::memchr_iter(b'\n', before).count() + 1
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
