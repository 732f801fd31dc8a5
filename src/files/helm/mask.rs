//! Hides a template's directives, so that the rest reads as YAML and every byte keeps its place.

use std::ops::Range;

use crate::crd::SCHEMA_KEY;

pub struct Masked {
    /// A directive that prints whole lines is a comment here, and any other is a word.
    pub text: String,
    /// Where the first directive of each line stands that could change a schema.
    pub in_schema: Vec<usize>,
}

pub fn mask(text: &str, directives: &[Range<usize>]) -> Masked {
    // No source holds a NUL, so it can stand for the bytes of a directive. Line breaks stay.
    let mut bytes = text.as_bytes().to_vec();
    for at in directives.iter().cloned().flatten() {
        if bytes[at] != b'\n' {
            bytes[at] = 0;
        }
    }
    let in_schema = directives_in_schemas(&bytes);
    fill_in_for_directives(&mut bytes);
    Masked { text: String::from_utf8_lossy(&bytes).into_owned(), in_schema }
}

/// Turns each run of NULs into a comment or a word.
fn fill_in_for_directives(with_nuls: &mut [u8]) {
    // How a line is filled depends on the content below it, so the lines are taken from the last.
    let mut below: Option<Indentation> = None;
    for line in with_nuls.rsplit_mut(|byte| *byte == b'\n') {
        let Some(column) = content_column(line) else {
            replace_nuls(line, b'#');
            continue;
        };
        let own = Indentation::of(line, column);
        match directives_after_key(line) {
            // In `labels: {{- include "labels" . | nindent 4 }}` above more labels, the directive prints the first.
            Some(start) if below.is_some_and(|below| below.is_within(own)) => {
                line[start] = b' ';
                replace_nuls(line, b'#');
            }
            _ => replace_nuls(line, b'x'),
        }
        below = Some(own);
    }
}

fn replace_nuls(line: &mut [u8], fill: u8) {
    for byte in line.iter_mut().filter(|byte| **byte == 0) {
        *byte = fill;
    }
}

/// Where a line's content starts, and where it does after any dashes of lists.
#[derive(Clone, Copy)]
struct Indentation {
    content: usize,
    after_dashes: usize,
}

impl Indentation {
    fn of(line: &[u8], content: usize) -> Indentation {
        let mut rest = &line[content..];
        while let Some(item) = rest.strip_prefix(b"- ") {
            rest = item.trim_ascii_start();
        }
        Indentation { content, after_dashes: line.len() - rest.len() }
    }

    /// Whether this line belongs to the value of the key on the line above. A list may start in its key's column.
    fn is_within(self, key: Indentation) -> bool {
        let is_item = self.after_dashes > self.content;
        self.content > key.after_dashes || (is_item && self.content == key.after_dashes)
    }
}

/// Where the directives start in a line that has nothing else after its `key:`, but perhaps a comment.
fn directives_after_key(line: &[u8]) -> Option<usize> {
    let colon = line.windows(2).position(|pair| pair[0] == b':' && matches!(pair[1], 0 | b' ' | b'\t'))?;
    let value = &line[colon + 1..];
    if line[..colon].contains(&0) || content_column(value).is_some() {
        return None;
    }
    Some(colon + 1 + memchr::memchr(0, value)?)
}

/// Where the line's first byte stands that is no blank and no part of a directive, unless it starts a comment.
fn content_column(line: &[u8]) -> Option<usize> {
    line.iter().position(|byte| !byte.is_ascii_whitespace() && *byte != 0).filter(|at| line[*at] != b'#')
}

fn directives_in_schemas(with_nuls: &[u8]) -> Vec<usize> {
    let mut found = Vec::new();
    let mut line_start = 0;
    // The column of the schema's key, for as long as the lines are within a schema.
    let mut schema_column = None;
    // The directives since the last line with content. They are inside a schema if the next content is.
    let mut undecided = Vec::new();
    for line in with_nuls.split_inclusive(|byte| *byte == b'\n') {
        let directive = memchr::memchr(0, line).map(|at| line_start + at);
        line_start += line.len();
        undecided.extend(directive);
        let Some(column) = content_column(line) else { continue };
        if schema_column.is_some_and(|outer| column > outer) {
            found.append(&mut undecided);
        } else if line[column..].starts_with(SCHEMA_KEY.as_bytes()) {
            found.extend(directive);
            schema_column = Some(column);
        } else {
            schema_column = None;
        }
        undecided.clear();
    }
    found
}
