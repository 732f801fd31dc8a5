//! A fast reader for the plain block YAML that generators write. On anything else, and on anything
//! that deserves a warning, it gives up and the full parser starts over.

use memchr::{memchr, memchr3_iter};

use super::node::{Entry, Kind, Node};
use super::read::has_repeated_key;
use super::resolve::{Plain, resolve};
use crate::text::limits;

/// The full parser's limit on a key that has no `?`.
const LONGEST_KEY: usize = 1000;

pub fn read(text: &str) -> Option<Vec<Node>> {
    if !text.ends_with('\n') || !is_ordinary(text.as_bytes()) {
        return None;
    }
    let mut reader = Quick { text, at: 0, column: None, entries: Vec::new(), scratch: String::new() };
    let mut documents = Vec::new();
    reader.next_content(0);
    loop {
        if reader.column.is_some() {
            documents.push(reader.collection(0)?);
        }
        match reader.rest() {
            [] => return Some(documents),
            [b'-', b'-', b'-', ..] if reader.column.is_none() => reader.end_line(reader.at + 3)?,
            _ => return None,
        }
    }
}

/// No control character but the line feed and the tab, and nothing that some reader takes for one.
fn is_ordinary(bytes: &[u8]) -> bool {
    let is_control = |byte: u8| (byte < b' ') & (byte != b'\n') & (byte != b'\t') | (byte == 0x7F);
    let is_special = |at: usize| {
        matches!(
            bytes[at..],
            [0xC2, 0x80..=0x9F, ..]
                | [0xE2, 0x80, 0xA8 | 0xA9, ..]
                | [0xEF, 0xBB, 0xBF, ..]
                | [0xEF, 0xBF, 0xBE | 0xBF, ..]
        )
    };
    !bytes.iter().fold(false, |found, byte| found | is_control(*byte))
        && !memchr3_iter(0xC2, 0xE2, 0xEF, bytes).any(is_special)
}

fn leading_spaces(bytes: &[u8]) -> usize {
    let whole = bytes.as_chunks::<8>().0.iter().take_while(|word| **word == [b' '; 8]).count() * 8;
    whole + bytes[whole..].iter().take_while(|byte| **byte == b' ').count()
}

fn starts_plain(bytes: &[u8]) -> bool {
    match bytes {
        [b'-', next, ..] => next.is_ascii_alphanumeric(),
        [b'.', next, ..] => *next != b'.',
        [first, ..] => first.is_ascii_alphanumeric() || !first.is_ascii() || b"_$/^(+\\".contains(first),
        [] => false,
    }
}

fn node(kind: Kind, start: usize, end: usize) -> Node {
    Node { kind, start: start as u32, end: end as u32, flow: false, indirect: false }
}

struct Quick<'a> {
    text: &'a str,
    /// The start of what is to be read next.
    at: usize,
    /// Its column; `None` at the end of a document.
    column: Option<usize>,
    /// The entries of all open maps.
    entries: Vec<Entry>,
    scratch: String,
}

impl<'a> Quick<'a> {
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
                    self.column = (!rest.is_empty() && (column > 0 || !rest.starts_with(b"---"))).then_some(column);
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
        let column = self.column.filter(|_| depth < limits::YAML_DEPTH.max)?;
        let collection = if self.at_item() { self.list(column, depth) } else { self.map(column, depth) };
        collection.filter(|_| self.column <= Some(column))
    }

    fn list(&mut self, column: usize, depth: usize) -> Option<Node> {
        let (start, mut items) = (self.at, Vec::new());
        while self.column == Some(column) && self.at_item() {
            let skipped = 1 + leading_spaces(self.from(self.at + 1));
            (self.at, self.column) = (self.at + skipped, Some(column + skipped));
            items.push(if self.at_item() || self.key().is_some() {
                self.collection(depth + 1)?
            } else {
                self.scalar(column)?
            });
        }
        let end = items.last()?.end as usize;
        Some(node(Kind::List(items), start, end))
    }

    /// The key that stands here, and where its colon is.
    fn key(&self) -> Option<(&'a str, usize)> {
        let rest = self.rest();
        let (key, length) = if let [b'"', inner @ ..] = rest {
            let length =
                inner.iter().position(|byte| matches!(byte, b'"' | b'\\' | b'\n')).filter(|at| inner[*at] == b'"')?;
            (&self.text[self.at + 1..][..length], length + 2)
        } else {
            let length = rest.iter().position(|byte| *byte <= b' ' || *byte == b':').filter(|_| starts_plain(rest))?;
            (Some(&self.text[self.at..][..length]).filter(|key| matches!(resolve(key), Plain::Str))?, length)
        };
        (length < LONGEST_KEY && matches!(rest[length..], [b':', b' ' | b'\n', ..])).then_some((key, self.at + length))
    }

    fn map(&mut self, column: usize, depth: usize) -> Option<Node> {
        let (start, first) = (self.at, self.entries.len());
        while self.column == Some(column) {
            let (key_start, (key, colon)) = (self.at, self.key()?);
            let value = if self.end_line(colon + 1).is_none() {
                self.at = colon + 1 + leading_spaces(self.from(colon + 1));
                self.scalar(column)?
            } else if self.column > Some(column) {
                self.collection(depth + 1)?
            } else if self.column == Some(column) && self.at_item() {
                // The full parser starts a list that is not indented after its first dash.
                let start = self.at + 1 + leading_spaces(self.from(self.at + 1));
                Node { start: start as u32, ..self.collection(depth + 1)? }
            } else {
                node(Kind::Null, colon, colon)
            };
            self.entries.push(Entry { key: key.into(), key_start: key_start as u32, key_end: colon as u32, value });
        }
        let entries: Vec<Entry> = self.entries.drain(first..).collect();
        let end = entries.last().filter(|_| !has_repeated_key(&entries))?.value.end as usize;
        Some(node(Kind::Map(entries), start, end))
    }

    /// A value that starts here, in a collection that stands in column `parent`.
    fn scalar(&mut self, parent: usize) -> Option<Node> {
        let start = self.at;
        self.scratch.clear();
        let empty = match self.rest() {
            [b'|', b'-', b'\n', ..] => return self.literal(start + 3, parent, false),
            [b'|', b'\n', ..] => return self.literal(start + 2, parent, true),
            [quote @ (b'"' | b'\''), ..] => return self.quoted(*quote, parent),
            [b'{', b'}', ..] => Kind::Map(Vec::new()),
            [b'[', b']', ..] => Kind::List(Vec::new()),
            rest => return starts_plain(rest).then(|| self.plain(parent))?,
        };
        self.end_line(start + 2)?;
        Some(Node { flow: true, ..node(empty, start, start + 2) })
    }

    fn plain(&mut self, parent: usize) -> Option<Node> {
        let start = self.at;
        loop {
            let feed = self.line_end(self.at);
            let mut line = &self.text[self.at..feed];
            for at in memchr3_iter(b':', b'#', b'\t', line.as_bytes()) {
                match self.from(self.at + at - 1) {
                    [_, b':', b' ' | b'\n', ..] | [_, b'\t', ..] => return None,
                    [b' ', b'#', ..] => {
                        line = &line[..at];
                        break;
                    }
                    _ => {}
                }
            }
            let line = line.trim_ascii_end();
            let (is_first, end) = (self.at == start, self.at + line.len());
            self.next_content(feed + 1);
            let goes_on = self.column > Some(parent);
            if goes_on && (end != feed || self.column != Some(self.at - feed - 1)) {
                return None;
            }
            if goes_on || !is_first {
                self.scratch.extend([line, if goes_on { " " } else { "" }]);
            }
            if !goes_on {
                let text = if is_first { line } else { &self.scratch };
                let kind = match resolve(text) {
                    Plain::Null => Kind::Null,
                    Plain::Bool(value) => Kind::Bool(value),
                    Plain::Number(number) => Kind::Number(number),
                    Plain::Str => Kind::Str(text.into()),
                    Plain::NotFinite => return None,
                };
                return Some(node(kind, start, end));
            }
        }
    }

    fn quoted(&mut self, quote: u8, parent: usize) -> Option<Node> {
        let (start, mut at) = (self.at, self.at + 1);
        loop {
            let found = at + memchr3_iter(quote, b'\\', b'\n', self.from(at)).next()?;
            self.scratch.push_str(&self.text[at..found]);
            let (character, length) = match (quote, self.from(found - 1)) {
                (_, [b' ' | b'\t', b'\n', ..]) => return None,
                (_, [_, b'\n', next_line @ ..]) => {
                    let indent = leading_spaces(next_line);
                    next_line.get(indent).filter(|first| indent > parent && **first > b' ')?;
                    (' ', 1 + indent)
                }
                (b'\'', [_, b'\'', b'\'', ..]) => ('\'', 2),
                (b'\'', [_, b'\\', ..]) => ('\\', 1),
                (_, [_, b'\\', b'n', ..]) => ('\n', 2),
                (_, [_, b'\\', b't', ..]) => ('\t', 2),
                (_, [_, b'\\', escaped @ (b'"' | b'\\' | b' '), ..]) => (char::from(*escaped), 2),
                (_, [_, b'\\', ..]) => return None,
                _ => {
                    break self
                        .end_line(found + 1)
                        .map(|()| node(Kind::Str(self.scratch.as_str().into()), start, found + 1));
                }
            };
            self.scratch.push(character);
            at = found + length;
        }
    }

    fn literal(&mut self, mut line: usize, parent: usize, keeps_last_feed: bool) -> Option<Node> {
        let indent = leading_spaces(self.from(line));
        let (start, mut end) = (line + indent, line);
        self.from(start).first().filter(|first| indent > parent && **first > b' ')?;
        loop {
            let spaces = leading_spaces(self.from(line));
            match self.from(line + spaces) {
                [b'\n', ..] if spaces == 0 => line += 1,
                [b'\n', ..] => return None,
                [_, ..] if spaces >= indent => {
                    self.scratch.push_str(&self.text[end..line]);
                    end = self.line_end(line + spaces);
                    self.scratch.push_str(&self.text[line + indent..end]);
                    line = end + 1;
                }
                _ => break,
            }
        }
        self.scratch.extend(keeps_last_feed.then_some('\n'));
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
        let (mut rng, mut agreed) = (fastrand::Rng::with_seed(9), 0);
        for round in 0..10_000 {
            let mut characters: Vec<String> = SAMPLE.chars().map(String::from).collect();
            for _ in 0..round % 4 {
                let at = rng.usize(..characters.len());
                characters[at] = [rng.choice(PIECES).unwrap(), &characters[at]][rng.usize(..2)..]
                    .concat()
                    .repeat(rng.usize(..5).min(1));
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
}
