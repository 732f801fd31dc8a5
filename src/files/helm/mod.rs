//! Helm's templates: manifests with `{{ directives }}` in them.
//!
//! Nothing here runs a directive. A template is read around them (`mask`), a CRD in it is seen as Helm would print it
//! where that is certain (`view`), and an edit is carried back to the template only if it touches none (`edit`).

pub mod directive;
mod edit;
pub mod escape;
mod mask;
mod unread;
mod view;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use directive::Block;
pub use unread::{UnreadObject, unread_objects};

use crate::text::diagnostic::Diagnostic;
use crate::text::repository::real_path;
use crate::text::source::Source;

/// Helm refuses to load a chart that has a larger file.
pub const LARGEST_FILE: usize = 5 << 20;

pub struct Template {
    pub source: Arc<Source>,
    /// Of the same length, with the directives hidden.
    pub masked: Arc<Source>,
    /// In order, without those that only print a string.
    pub directives: Vec<Range<usize>>,
    pub blocks: Vec<Block>,
    /// Where the first directive of each line stands that could change a schema.
    pub in_schema: Vec<usize>,
}

impl Template {
    pub fn of(source: &Arc<Source>) -> Template {
        let text = &source.text;
        let is_real = |range: &Range<usize>| directive::escaped_text(&text[range.clone()]).is_none();
        let directives: Vec<Range<usize>> = directive::all(text).filter(is_real).collect();
        let mask::Masked { text: masked, in_schema } = mask::mask(text, &directives);
        let blocks = directive::blocks(text, &directives);
        Template {
            source: Arc::clone(source),
            masked: Source::new(&source.name, masked),
            directives,
            blocks,
            in_schema,
        }
    }

    /// Those that overlap a part of the text.
    pub fn directives_in(&self, part: Range<usize>) -> &[Range<usize>] {
        let first = self.directives.partition_point(|range| range.end <= part.start);
        let count = self.directives[first..].partition_point(|range| range.start < part.end);
        &self.directives[first..first + count]
    }

    /// The directive that starts the next line with any text, or its whole block, if no YAML stands beside or in that.
    pub fn directives_at(&self, line_start: usize) -> Option<Range<usize>> {
        let first = self.directives_in(line_start..self.source.text.len()).first()?;
        let block = self.blocks.iter().find(|block| block.whole.start == first.start);
        let whole = line_start..block.map_or(first.end, |block| block.whole.end);
        let is_masked = |line: &str| line.trim().chars().all(|letter| letter == '#');
        self.masked.text[whole.clone()].lines().all(is_masked).then_some(whole)
    }

    /// The outermost block that switches the text at an offset, but not all of `whole`.
    pub fn block_around(&self, at: usize, whole: &Range<usize>) -> Option<&Block> {
        let is_partial = |branch: &Range<usize>| branch.contains(&at) && !contains(branch, whole);
        self.blocks.iter().find(|block| block.branches.iter().any(is_partial))
    }

    pub fn refusal(&self, at: usize, reason: &str) -> Diagnostic {
        Diagnostic::error(format!("{} is a Helm template {reason}", self.source.name))
            .at(self.source.span(at..at))
            .help("render it with `helm template` first, or generate the chart's CRDs with a `helm` output")
    }
}

pub fn contains(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// Whether a line's directives print no text.
pub fn prints_nothing(line: &str) -> bool {
    directive::all(line).all(|range| directive::prints_nothing(&line[range]))
}

/// The column of the first thing that some directives print, as its `indent` says or else its place. 0 if they print nothing.
pub fn printed_depth(lines: &str) -> usize {
    let Some(first) = directive::all(lines).find(|range| !directive::prints_nothing(&lines[range.clone()])) else {
        return 0;
    };
    let count = lines[first.clone()].rsplit_once("indent ").and_then(|(_, rest)| rest.split([' ', '}', '-']).next());
    let column = lines[..first.start].rsplit('\n').next().map_or(0, str::len);
    count.and_then(|count| count.parse().ok()).unwrap_or(column)
}

/// The name of the folder of a chart that a path lies in, such as `templates` or `crds`.
pub fn folder_in_chart(path: &Path) -> Option<String> {
    let path = real_path(path);
    let folder = path.ancestors().find(|folder| folder.with_file_name("Chart.yaml").is_file())?;
    Some(folder.file_name()?.to_string_lossy().into_owned())
}

/// Whether Helm renders what is at this path.
pub fn is_rendered(path: &Path) -> bool {
    folder_in_chart(path).is_some_and(|folder| folder == "templates")
}
