//! A fast reader for the plain block YAML that generators write. On anything else, and on anything
//! that deserves a warning, it gives up and the full parser starts over.

use memchr::{memchr, memchr3_iter};

use super::brackets::{self, Skipped};
use super::node::{Entry, Kind, Node};
use super::read::has_repeated_key;
use super::resolve::{Plain, resolve};
use crate::text::limits;

/// The full parser's limit on a key that has no `?`.
const LONGEST_KEY: usize = 1000;

pub fn read(text: &str) -> Option<Vec<Node>> {
    Quick::new(text, Purpose::Read).documents()
}

/// The offset at which a text is nested too deeply, if that can be seen quickly. It keeps no nodes.
pub fn find_too_deep(text: &str) -> Option<usize> {
    let text = format!("{text}\n");
    let mut reader = Quick::new(&text, Purpose::Skim);
    reader.documents();
    reader.too_deep
}

#[derive(PartialEq)]
enum Purpose {
    Read,
    /// Only the depth matters. Brackets are skipped, and a collection keeps only its last part.
    Skim,
}

/// No control character but the line feed and the tab, and nothing that some reader takes for one.
fn is_ordinary(bytes: &[u8]) -> bool {
    let is_control = |byte: u8| (byte < b' ') & (byte != b'\n') & (byte != b'\t') | (byte == 0x7F);
    // In UTF-8: the C1 controls, U+2028 and U+2029, the byte order mark, and U+FFFE and U+FFFF.
    let is_special = |at: usize| {
        matches!(
            bytes[at..],
            [0xC2, 0x80..=0x9F, ..]
                | [0xE2, 0x80, 0xA8 | 0xA9, ..]
                | [0xEF, 0xBB, 0xBF, ..]
                | [0xEF, 0xBF, 0xBE | 0xBF, ..]
        )
    };
    // The scan has no early exit, so that the compiler can vectorise it.
    !bytes.iter().fold(false, |found, byte| found | is_control(*byte))
        && !memchr3_iter(0xC2, 0xE2, 0xEF, bytes).any(is_special)
}

/// Schemas are indented deeply, so the spaces are counted eight at a time.
fn leading_spaces(bytes: &[u8]) -> usize {
    let whole = bytes.as_chunks::<8>().0.iter().take_while(|word| **word == [b' '; 8]).count() * 8;
    whole + bytes[whole..].iter().take_while(|byte| **byte == b' ').count()
}

/// Whether these bytes surely start a scalar without quotes.
fn starts_plain(bytes: &[u8]) -> bool {
    match bytes {
        [b'-', next, ..] => next.is_ascii_alphanumeric(),
        [b'.', next, ..] => *next != b'.',
        [first, ..] => first.is_ascii_alphanumeric() || !first.is_ascii() || b"_$/^(+\\".contains(first),
        [] => false,
    }
}

fn plain_value(text: &str) -> Option<Kind> {
    Kind::of_scalar(resolve(text), text)
}

fn node(kind: Kind, start: usize, end: usize) -> Node {
    Node { kind, start: start as u32, end: end as u32, flow: false, indirect: false }
}

/// What becomes of the line feed at the end of a literal block: `|` keeps it and `|-` strips it.
#[derive(PartialEq)]
enum LastFeed {
    Kept,
    Stripped,
}

/// A method that gives `None` has given up on the whole text.
struct Quick<'a> {
    text: &'a str,
    /// The start of what is to be read next.
    at: usize,
    /// Its column; `None` at the end of a document.
    column: Option<usize>,
    /// The entries of all open maps.
    entries: Vec<Entry>,
    /// The value of the scalar that is being read, if it is not a slice of the text.
    scratch: String,
    purpose: Purpose,
    /// Where it gave up, if that was for the depth.
    too_deep: Option<usize>,
}

impl<'a> Quick<'a> {
    fn new(text: &'a str, purpose: Purpose) -> Quick<'a> {
        Quick { text, at: 0, column: None, entries: Vec::new(), scratch: String::new(), purpose, too_deep: None }
    }

    fn documents(&mut self) -> Option<Vec<Node>> {
        if !self.text.ends_with('\n') || !is_ordinary(self.text.as_bytes()) {
            return None;
        }
        let mut documents = Vec::new();
        self.next_content(0);
        loop {
            if self.purpose == Purpose::Skim {
                documents.clear();
            }
            if self.column.is_some() {
                documents.push(self.collection(0)?);
            }
            match self.rest() {
                [] => return Some(documents),
                [b'-', b'-', b'-', ..] if self.column.is_none() => self.end_line(self.at + 3)?,
                _ => return None,
            }
        }
    }

    fn from(&self, at: usize) -> &'a [u8] {
        &self.text.as_bytes()[at..]
    }

    fn rest(&self) -> &'a [u8] {
        self.from(self.at)
    }

    fn line_end(&self, at: usize) -> usize {
        at + memchr(b'\n', self.from(at)).unwrap_or(0)
    }

    /// From the start of a line, past blank lines and comments.
    fn next_content(&mut self, mut line: usize) {
        loop {
            let column = leading_spaces(self.from(line));
            self.at = line + column;
            match self.rest() {
                [b'\n' | b'#', ..] => line = self.line_end(self.at) + 1,
                rest => {
                    let ends_document = rest.is_empty() || column == 0 && rest.starts_with(b"---");
                    self.column = if ends_document { None } else { Some(column) };
                    return;
                }
            }
        }
    }

    /// Only a comment may follow `at` on its line.
    fn end_line(&mut self, at: usize) -> Option<()> {
        let spaces = leading_spaces(self.from(at));
        match self.from(at + spaces) {
            [b'\n', ..] => self.next_content(at + spaces + 1),
            [b'#', ..] if spaces > 0 => self.next_content(self.line_end(at) + 1),
            _ => return None,
        }
        Some(())
    }

    fn at_item(&self) -> bool {
        self.rest().starts_with(b"- ")
    }

    fn collection(&mut self, depth: usize) -> Option<Node> {
        let column = self.column?;
        if self.skims_brackets() {
            return self.skip_brackets(depth);
        }
        if depth >= limits::YAML_DEPTH.max {
            // A scalar may stand this deep, but a collection's parts would be deeper.
            self.too_deep = (self.at_item() || self.key().is_some()).then_some(self.at);
            return None;
        }
        let collection = if self.at_item() { self.list(column, depth) } else { self.map(column, depth) };
        // A line that is indented further than the collection, and belongs to none of its parts, is malformed.
        if self.column > Some(column) { None } else { collection }
    }

    fn skims_brackets(&self) -> bool {
        self.purpose == Purpose::Skim && matches!(self.rest(), [b'[' | b'{', ..])
    }

    fn skip_brackets(&mut self, depth: usize) -> Option<Node> {
        let start = self.at;
        match brackets::skip(self.text.as_bytes(), start, depth) {
            Skipped::To(end) => self.end_line(end).map(|()| node(Kind::Null, start, end)),
            Skipped::TooDeep(at) => {
                self.too_deep = Some(at);
                None
            }
            Skipped::Unsure => None,
        }
    }

    fn list(&mut self, column: usize, depth: usize) -> Option<Node> {
        let start = self.at;
        let mut items = Vec::new();
        while self.column == Some(column) && self.at_item() {
            let dash_width = 1 + leading_spaces(self.from(self.at + 1));
            self.at += dash_width;
            self.column = Some(column + dash_width);
            let is_collection = self.at_item() || self.key().is_some() || self.skims_brackets();
            if self.purpose == Purpose::Skim {
                items.clear();
            }
            items.push(if is_collection { self.collection(depth + 1)? } else { self.scalar(column)? });
        }
        let end = items.last()?.end as usize;
        Some(node(Kind::List(items), start, end))
    }

    /// The key that stands here, and where its colon is. It has no escapes, and no spaces unless it is quoted.
    fn key(&self) -> Option<(&'a str, usize)> {
        let rest = self.rest();
        let (key, length) = if let [b'"', inner @ ..] = rest {
            let length = inner.iter().position(|byte| matches!(byte, b'"' | b'\\' | b'\n'))?;
            if inner[length] != b'"' {
                return None;
            }
            (&self.text[self.at + 1..][..length], length + 2)
        } else {
            let length = rest.iter().position(|byte| *byte <= b' ' || *byte == b':')?;
            let key = &self.text[self.at..][..length];
            if !starts_plain(rest) || !matches!(resolve(key), Plain::Str) {
                return None;
            }
            (key, length)
        };
        let has_colon = matches!(rest[length..], [b':', b' ' | b'\n', ..]);
        (has_colon && length < LONGEST_KEY).then_some((key, self.at + length))
    }

    fn map(&mut self, column: usize, depth: usize) -> Option<Node> {
        let start = self.at;
        let first = self.entries.len();
        while self.column == Some(column) {
            let key_start = self.at;
            let (key, colon) = self.key()?;
            let value = if self.end_line(colon + 1).is_none() {
                self.at = colon + 1 + leading_spaces(self.from(colon + 1));
                if self.skims_brackets() { self.skip_brackets(depth + 1)? } else { self.scalar(column)? }
            } else if self.column > Some(column) {
                self.collection(depth + 1)?
            } else if self.column == Some(column) && self.at_item() {
                // The full parser starts a list that is not indented after its first dash.
                let start = self.at + 1 + leading_spaces(self.from(self.at + 1));
                Node { start: start as u32, ..self.collection(depth + 1)? }
            } else {
                node(Kind::Null, colon, colon)
            };
            if self.purpose == Purpose::Skim {
                self.entries.truncate(first);
            }
            self.entries.push(Entry { key: key.into(), key_start: key_start as u32, key_end: colon as u32, value });
        }
        let entries: Vec<Entry> = self.entries.drain(first..).collect();
        if has_repeated_key(&entries) {
            return None;
        }
        let end = entries.last()?.value.end as usize;
        Some(node(Kind::Map(entries), start, end))
    }

    /// A value that starts here, in a collection that stands in column `parent`.
    fn scalar(&mut self, parent: usize) -> Option<Node> {
        let start = self.at;
        self.scratch.clear();
        let empty = match self.rest() {
            [b'|', b'-', b'\n', ..] => return self.literal(start + 3, parent, LastFeed::Stripped),
            [b'|', b'\n', ..] => return self.literal(start + 2, parent, LastFeed::Kept),
            [quote @ (b'"' | b'\''), ..] => return self.quoted(*quote, parent),
            [b'{', b'}', ..] => Kind::Map(Vec::new()),
            [b'[', b']', ..] => Kind::List(Vec::new()),
            rest if starts_plain(rest) => return self.plain(parent),
            _ => return None,
        };
        self.end_line(start + 2)?;
        Some(Node { flow: true, ..node(empty, start, start + 2) })
    }

    /// A scalar without quotes, which may be folded over several lines.
    fn plain(&mut self, parent: usize) -> Option<Node> {
        let start = self.at;
        loop {
            let feed = self.line_end(self.at);
            let line = self.plain_line(feed)?;
            let end = self.at + line.len();
            self.next_content(feed + 1);
            if self.column <= Some(parent) {
                if self.scratch.is_empty() {
                    return Some(node(plain_value(line)?, start, end));
                }
                self.scratch.push_str(line);
                return Some(node(plain_value(&self.scratch)?, start, end));
            }
            // A comment, a blank line or a space before the fold is left to the full parser.
            let is_on_next_line = self.column == Some(self.at - feed - 1);
            if end != feed || !is_on_next_line {
                return None;
            }
            self.scratch.push_str(line);
            self.scratch.push(' ');
        }
    }

    /// The part of a plain scalar that lies between here and `feed`, without a comment.
    fn plain_line(&self, feed: usize) -> Option<&'a str> {
        let line = &self.text[self.at..feed];
        for at in memchr3_iter(b':', b'#', b'\t', line.as_bytes()) {
            // The slice starts one byte before the one that was found.
            match self.from(self.at + at - 1) {
                [_, b':', b' ' | b'\n', ..] | [_, b'\t', ..] => return None,
                [b' ', b'#', ..] => return Some(line[..at].trim_ascii_end()),
                _ => {}
            }
        }
        Some(line.trim_ascii_end())
    }

    fn quoted(&mut self, quote: u8, parent: usize) -> Option<Node> {
        let start = self.at;
        let mut at = start + 1;
        loop {
            let found = at + memchr3_iter(quote, b'\\', b'\n', self.from(at)).next()?;
            self.scratch.push_str(&self.text[at..found]);
            // The slice starts one byte before the one that was found.
            let (character, length) = match (quote, self.from(found - 1)) {
                (_, [b' ' | b'\t', b'\n', ..]) => return None,
                (_, [_, b'\n', next_line @ ..]) => {
                    let indent = leading_spaces(next_line);
                    if indent <= parent || *next_line.get(indent)? <= b' ' {
                        return None;
                    }
                    (' ', 1 + indent)
                }
                (b'\'', [_, b'\'', b'\'', ..]) => ('\'', 2),
                (b'\'', [_, b'\\', ..]) => ('\\', 1),
                (_, [_, b'\\', b'n', ..]) => ('\n', 2),
                (_, [_, b'\\', b't', ..]) => ('\t', 2),
                (_, [_, b'\\', escaped @ (b'"' | b'\\' | b' '), ..]) => (char::from(*escaped), 2),
                (_, [_, b'\\', ..]) => return None,
                _ => {
                    self.end_line(found + 1)?;
                    return Some(node(Kind::Str(self.scratch.as_str().into()), start, found + 1));
                }
            };
            self.scratch.push(character);
            at = found + length;
        }
    }

    /// A literal block whose first line starts at `line`.
    fn literal(&mut self, mut line: usize, parent: usize, last_feed: LastFeed) -> Option<Node> {
        let indent = leading_spaces(self.from(line));
        let start = line + indent;
        if indent <= parent || *self.from(start).first()? <= b' ' {
            return None;
        }
        let mut end = line;
        loop {
            let spaces = leading_spaces(self.from(line));
            match self.from(line + spaces) {
                [b'\n', ..] if spaces == 0 => line += 1,
                [b'\n', ..] => return None,
                [_, ..] if spaces >= indent => {
                    // Only line feeds lie between the last line of text and this one.
                    self.scratch.push_str(&self.text[end..line]);
                    end = self.line_end(line + spaces);
                    self.scratch.push_str(&self.text[line + indent..end]);
                    line = end + 1;
                }
                _ => break,
            }
        }
        if last_feed == LastFeed::Kept {
            self.scratch.push('\n');
        }
        self.next_content(line);
        Some(node(Kind::Str(self.scratch.as_str().into()), start, self.text[..end].trim_end().len()))
    }
}

#[cfg(test)]
mod tests {
    use crate::text::diagnostic::Diagnostics;
    use crate::text::source::Source;
    use crate::text::yaml::{Keys, read::read_fully};

    const SAMPLE: &str = "# A comment.\n---\na:\n  b: plain text # after\n  c: |-\n    one\n\n     two\t#\n  d:\n  - e: 'it''s\n      \
        long'\n    \"on\": \"x\\n\\\"y\n      \\ z\"\n  - - 1.5\n    - word:x\n      goes on\n  f:\n    - {}\n    - |\n      é\n  g:\nh: []\n---\n- yes\n";
    const PIECES: [&str; 24] = [
        " ", "  ", "\n", "\n\n", "\n  ", "\n    ", "\t", ":", ": ", "#", " #", "-", "- ", "'", "\"", "\\", "|", "---",
        "...", "a", "y", "&", "? ", "\u{85}",
    ];

    /// The two readers are not reachable apart through the binary.
    #[test]
    fn whatever_it_reads_the_full_parser_reads_the_same() {
        let mut rng = fastrand::Rng::with_seed(9);
        let mut agreed = 0;
        for round in 0..10_000 {
            let mut characters: Vec<String> = SAMPLE.chars().map(String::from).collect();
            for _ in 0..round % 4 {
                let at = rng.usize(..characters.len());
                let piece = rng.choice(PIECES).unwrap();
                match rng.usize(..5) {
                    0 => characters[at].clear(),
                    1 | 2 => characters[at].insert_str(0, piece),
                    _ => characters[at] = piece.to_owned(),
                }
            }
            let text = characters.concat();
            let Some(quick) = super::read(&text).filter(|_| round == 0 || text != SAMPLE) else { continue };
            let mut warnings = Diagnostics::default();
            let full = read_fully(&Source::new("", text.clone()), Keys::Kubernetes, &mut warnings);
            let [quick, full] =
                [(Ok(quick), Diagnostics::default()), (full, warnings)].map(|outcome| format!("{outcome:#?}"));
            assert!(quick == full, "{text}{}", similar::TextDiff::from_lines(&quick, &full).unified_diff());
            agreed += 1;
        }
        assert!(agreed > 600, "it read only {agreed}");
    }

    /// Through the binary, each round would need a text of many megabytes.
    #[test]
    fn what_it_finds_too_deep_the_full_parser_refuses() {
        const BEFORE: [&str; 16] =
            ["[", "{", "a: ", "- ", "\n", "\n  ", "'", "\"", "\\", " #", "|", "a", ",", ":", "&a ", "]"];
        let mut rng = fastrand::Rng::with_seed(3);
        let mut found = 0;
        for _ in 0..3000 {
            let before: String = (0..rng.usize(..6)).map(|_| rng.choice(BEFORE).unwrap()).collect();
            let depth = rng.usize(248..254);
            let nested = if rng.bool() { "[".repeat(depth) + &"]".repeat(depth) } else { "- ".repeat(depth) + "a" };
            let text = before + &nested + rng.choice(["", "]", "']", "\"]", "\"}", "'", "\"", "\n]"]).unwrap();
            if super::find_too_deep(&text).is_some() {
                found += 1;
                let full = read_fully(&Source::new("", text.clone()), Keys::Kubernetes, &mut Diagnostics::default());
                assert!(full.is_err(), "{text}");
            }
        }
        assert!(found > 200, "it found only {found}");
    }
}
