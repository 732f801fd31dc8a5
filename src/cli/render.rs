//! Draws a diagnostic with its source snippets.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Renderer, Snippet};

use crate::text::diagnostic::{Diagnostic, Level, printable};
use crate::text::source::Span;

/// Minified JSON is one long line; only this much of it is drawn on either side.
const CONTEXT: usize = 200;

pub fn render(diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.level {
        Level::Note => annotate_snippets::Level::NOTE,
        Level::Warning => annotate_snippets::Level::WARNING,
        Level::Finding | Level::Error => annotate_snippets::Level::ERROR,
    };
    let mut group = Group::with_title(level.primary_title(printable(&diagnostic.headline())));
    if let Some(span) = &diagnostic.span {
        group = group.element(snippet(span, |range| AnnotationKind::Primary.span(range)));
    }
    for (span, label) in &diagnostic.related {
        group = group.element(snippet(span, |range| AnnotationKind::Context.span(range).label(printable(label))));
    }
    if let Some(help) = &diagnostic.help {
        let lines: Vec<String> = help.lines().map(printable).collect();
        group = group.element(annotate_snippets::Level::HELP.message(lines.join("\n")));
    }
    // GitHub runs what follows `##[`, wherever that stands in a line.
    Renderer::styled().render(&[group]).replace("##[", "#\\u{23}[")
}

/// The first line of the span.
fn snippet<'a>(span: &'a Span, annotate: impl FnOnce(Range<usize>) -> Annotation<'a>) -> Snippet<'a, Annotation<'a>> {
    let text = span.source.text.as_str();
    let boundary = |at: usize| (0..=at.min(text.len())).rfind(|at| text.is_char_boundary(*at)).unwrap_or(0);
    let start = boundary(span.start as usize);
    let (near, far) = (boundary(start.saturating_sub(CONTEXT)), boundary(start + CONTEXT));
    let from = text[near..start].rfind('\n').map_or(near, |feed| near + feed + 1);
    let to = text[start..far].find(['\n', '\r']).map_or(far, |feed| start + feed);
    let end = boundary(span.end as usize).clamp(start, to);
    // The renderer spells out the C0 controls but not the C1. `¿` has their length in bytes.
    Snippet::source(text[from..to].replace(|found| matches!(found, '\u{80}'..='\u{9F}'), "¿"))
        .path(printable(&span.source.name))
        .line_start(span.line())
        .annotation(annotate(start - from..end - from))
}
