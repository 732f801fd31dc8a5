//! Helm's `{{ directives }}` in the text of a manifest.

use std::ops::Range;
use std::sync::Arc;

use crate::crd::SCHEMA_KEY;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::Source;

/// Text that Helm renders back to `text`. Backquotes leave it valid YAML inside any quotes.
pub fn escape(text: &str) -> String {
    text.replace("{{", "{{`{{`}}")
}

fn refusal(source: &Arc<Source>, range: Range<usize>, reason: &str) -> Diagnostic {
    Diagnostic::error(format!("{} is a Helm template {reason}", source.name))
        .at(source.span(range))
        .help("render it with `helm template` first, or generate the chart's CRDs with a `helm` output")
}

/// For a template that cannot be read even with its directives masked.
pub fn unreadable(source: &Arc<Source>, error: &Diagnostic) -> Diagnostic {
    let at = error.span.as_ref().map_or(0, |span| span.start as usize);
    refusal(source, at..at, &format!("that is not YAML without its directives ({})", error.message))
}

/// A template's text with its directives hidden.
pub struct Masked {
    /// Of the template's length. A directive that prints whole lines is a comment here, and any other is a word.
    pub source: Arc<Source>,
    /// Where the first directive stands that could change a schema.
    in_schema: Option<usize>,
}

impl Masked {
    /// `None` if the text has no directive.
    pub fn of(template: &Source) -> Option<Masked> {
        let mut bytes = with_directives_as_nuls(&template.text)?;
        let in_schema = first_directive_in_schema(&bytes);
        fill_in_for_directives(&mut bytes);
        Some(Masked { source: Source::new(&template.name, String::from_utf8_lossy(&bytes)), in_schema })
    }

    /// What a directive would add to a schema is unknown, so such a schema cannot be judged or edited.
    pub fn check_schemas(&self, template: &Arc<Source>) -> Result<()> {
        match self.in_schema {
            Some(at) => Err(refusal(template, at..at + 2, "with a directive inside a schema")),
            None => Ok(()),
        }
    }
}

/// No source holds a NUL, so it can stand for the bytes of a directive. Line breaks stay.
fn with_directives_as_nuls(text: &str) -> Option<Vec<u8>> {
    let directives: Vec<Range<usize>> = directives(text).filter(|range| !is_escape(&text[range.clone()])).collect();
    if directives.is_empty() {
        return None;
    }
    let mut bytes = text.as_bytes().to_vec();
    for at in directives.into_iter().flatten() {
        if bytes[at] != b'\n' {
            bytes[at] = 0;
        }
    }
    Some(bytes)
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
        match directives_after_key(line).filter(|_| below.is_some_and(|below| below.is_within(own))) {
            // In `labels: {{- include "labels" . | nindent 4 }}` above more labels, the directive prints the first.
            Some(start) => {
                line[start] = b' ';
                replace_nuls(line, b'#');
            }
            None => replace_nuls(line, b'x'),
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

fn first_directive_in_schema(with_nuls: &[u8]) -> Option<usize> {
    let mut line_start = 0;
    // The column of the schema's key, for as long as the lines are within a schema.
    let mut schema_column = None;
    // The first directive since the last line with content. It is inside a schema if the next content is.
    let mut undecided = None;
    for line in with_nuls.split_inclusive(|byte| *byte == b'\n') {
        let directive = memchr::memchr(0, line).map(|at| line_start + at);
        line_start += line.len();
        undecided = undecided.or(directive);
        let Some(column) = content_column(line) else { continue };
        if schema_column.is_some_and(|outer| column > outer) {
            if undecided.is_some() {
                return undecided;
            }
        } else if line[column..].starts_with(SCHEMA_KEY.as_bytes()) {
            if directive.is_some() {
                return directive;
            }
            schema_column = Some(column);
        } else {
            schema_column = None;
        }
        undecided = None;
    }
    None
}

/// What can be told of an object in a template that is not read.
pub struct UnreadObject<'a> {
    pub kind: &'a str,
    api_version: &'a str,
    /// The line of its kind.
    pub range: Range<usize>,
}

impl UnreadObject<'_> {
    pub fn may_be_of_group(&self, group: &str) -> bool {
        let is_unknown = self.api_version.is_empty() || self.api_version.starts_with("{{");
        is_unknown || self.api_version.split('/').next() == Some(group)
    }
}

/// The objects whose `kind` stands at the start of a line.
pub fn unread_objects(template: &str) -> Vec<UnreadObject<'_>> {
    let mut objects = Vec::new();
    let mut start = 0;
    for document in template.split("\n---") {
        let api_version = document.lines().find_map(|line| value_of("apiVersion:", line)).unwrap_or_default();
        for line in document.split_inclusive('\n') {
            if let Some(kind) = value_of("kind:", line) {
                objects.push(UnreadObject { kind, api_version, range: start..start + line.trim_end().len() });
            }
            start += line.len();
        }
        start += "\n---".len();
    }
    objects
}

/// The first word after `key`, if the line starts with that.
fn value_of<'a>(key: &str, line: &'a str) -> Option<&'a str> {
    Some(line.strip_prefix(key)?.split_whitespace().next()?.trim_matches(['"', '\'']))
}

/// A directive that only prints a string, which is how charts write `{{` in a description.
fn is_escape(directive: &str) -> bool {
    let inner = directive[2..directive.len() - 2].trim();
    ['"', '`'].into_iter().any(|quote| {
        inner.strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote)).is_some_and(|text| !text.contains(quote))
    })
}

/// Whether a line's directives are only comments and conditions.
pub fn prints_nothing(line: &str) -> bool {
    directives(line).all(|range| {
        let inner = line[range].trim_start_matches(['{', '-', ' ']);
        ["/*", "if ", "end"].iter().any(|start| inner.starts_with(start))
    })
}

fn directives(text: &str) -> impl Iterator<Item = Range<usize>> {
    std::iter::successors(next_directive(text, 0), |previous| next_directive(text, previous.end))
}

/// A directive ends at the first `}}` that is not in one of its strings or in its comment.
fn next_directive(text: &str, from: usize) -> Option<Range<usize>> {
    let start = from + text[from..].find("{{")?;
    let is_comment = text[start + 2..].trim_start_matches(['-', ' ']).starts_with("/*");
    let mut at = if is_comment { start + text[start..].find("*/")? } else { start + 2 };
    let mut quote = None;
    loop {
        match (quote, &text.as_bytes()[at..]) {
            (_, []) => return None,
            (None, [b'}', b'}', ..]) => return Some(start..at + 2),
            (None, [opening @ (b'"' | b'`'), ..]) => quote = Some(*opening),
            (Some(b'"'), [b'\\', _, ..]) => at += 1,
            (Some(opening), [closing, ..]) if opening == *closing => quote = None,
            _ => {}
        }
        at += 1;
    }
}

/// Carries the edits that turned `masked` into `edited` over to the template itself.
pub fn unmask(template: &Arc<Source>, masked: &str, edited: &str) -> Result<String> {
    let [original, before, after] =
        [&template.text, masked, edited].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut out = String::with_capacity(edited.len());
    for operation in similar::capture_diff_slices(similar::Algorithm::Patience, &before, &after) {
        let (tag, old, new) = operation.as_tag_tuple();
        if tag == similar::DiffTag::Equal {
            out.extend(original[old].iter().copied());
        } else if let Some(line) = old.into_iter().find(|line| original[*line] != before[*line]) {
            let start = original[..line].iter().map(|line| line.len()).sum();
            return Err(refusal(
                template,
                start..start + original[line].len(),
                "and this change would replace a directive",
            ));
        } else {
            let is_escaped = |line: &str| directives(line).next().is_some_and(|range| is_escape(&line[range]));
            out.extend(after[new].iter().map(|line| if is_escaped(line) { (*line).to_owned() } else { escape(line) }));
        }
    }
    Ok(out)
}
