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

/// Whether a directive may be why the source is not YAML: one opens a line or a value.
pub fn may_explain(source: &Source, error: &Diagnostic) -> bool {
    let error_at = error.span.as_ref().map_or(0, |span| span.start as usize);
    let line_end = memchr::memchr(b'\n', source.text.as_bytes().get(error_at..).unwrap_or_default())
        .map_or(usize::MAX, |feed| error_at + feed);
    directives(&source.text).take_while(|range| range.start < line_end).any(|range| {
        let before = source.text[..range.start].trim_end_matches([' ', '"']);
        range.end >= error_at || before.is_empty() || before.ends_with(['\n', ':', '-'])
    })
}

pub fn unreadable(source: &Arc<Source>, error: &Diagnostic) -> Diagnostic {
    let at = error.span.as_ref().map_or(0, |span| span.start as usize);
    refusal(source, at..at, &format!("that is not YAML without its directives ({})", error.message))
}

/// The source as plain YAML of the same length: a directive on a line of its own becomes a comment,
/// and one within a line becomes a word.
pub fn masked(source: &Arc<Source>) -> Result<Arc<Source>> {
    let text = &source.text;
    let directives: Vec<Range<usize>> = directives(text).filter(|range| !is_escape(&text[range.clone()])).collect();
    let mut bytes = text.as_bytes().to_vec();
    // First as NULs, which no source holds, to see which lines have nothing else.
    directives.iter().flat_map(Clone::clone).filter(|at| text.as_bytes()[*at] != b'\n').for_each(|at| bytes[at] = 0);
    let (mut offset, mut schema_indent, mut undecided) = (0, None, None);
    for line in bytes.split_inclusive_mut(|byte| *byte == b'\n') {
        let directive = line.iter().position(|byte| *byte == 0).map(|at| offset + at);
        let content =
            line.iter().position(|byte| !byte.is_ascii_whitespace() && *byte != 0).filter(|at| line[*at] != b'#');
        // A directive on its own line is inside the schema if the next content is.
        undecided = undecided.or(directive);
        if let Some(indent) = content {
            let inside = schema_indent.is_some_and(|outer| indent > outer);
            let opens = line[indent..].starts_with(SCHEMA_KEY.as_bytes());
            if let Some(at) = undecided.take().filter(|_| inside).or(directive.filter(|_| opens)) {
                return Err(refusal(source, at..at + 2, "with a directive inside a schema"));
            }
            schema_indent = if opens && !inside { Some(indent) } else { schema_indent.filter(|_| inside) };
        }
        let fill = if content.is_some() { b'x' } else { b'#' };
        line.iter_mut().filter(|byte| **byte == 0).for_each(|byte| *byte = fill);
        offset += line.len();
    }
    Ok(Source::new(&source.name, String::from_utf8_lossy(&bytes)))
}

/// A directive that only prints a string, which is how charts write `{{` in a description.
fn is_escape(directive: &str) -> bool {
    let inner = directive[2..directive.len() - 2].trim();
    ['"', '`'].into_iter().any(|quote| {
        inner.strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote)).is_some_and(|text| !text.contains(quote))
    })
}

fn directives(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + text[from..].find("{{")?;
        let is_comment = text[start + 2..].trim_start_matches(['-', ' ']).starts_with("/*");
        let mut quote = None;
        let mut at = if is_comment { start + text[start..].find("*/")? } else { start + 2 };
        loop {
            match (quote, &text.as_bytes()[at..]) {
                (_, []) => return None,
                (None, [b'}', b'}', ..]) => break,
                (None, [opening @ (b'"' | b'`'), ..]) => quote = Some(*opening),
                (Some(b'"'), [b'\\', _, ..]) => at += 1,
                (Some(opening), [closing, ..]) if opening == *closing => quote = None,
                _ => {}
            }
            at += 1;
        }
        from = at + 2;
        Some(start..from)
    })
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
