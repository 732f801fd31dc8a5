//! Carries an edit of a template's masked text over to the template itself.

use std::ops::Range;

use similar::{Algorithm, DiffTag};

use super::Template;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Result};

impl Template {
    /// `objects` are the places of the values that were edited, in order. New lines go outside the conditions within those.
    pub fn unmask(&self, edited: &str, objects: &[Range<usize>]) -> Result<String> {
        let [original, before, after] =
            [&self.source.text, &self.masked.text, edited].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let mut starts = vec![0];
        starts.extend(original.iter().scan(0, |start, line| Some(*start + line.len()).inspect(|next| *start = *next)));

        // For each line of the template: the new lines that go before it, and whether it stays.
        let mut added: Vec<String> = vec![String::new(); original.len() + 1];
        let mut stays = vec![true; original.len()];
        for operation in similar::capture_diff_slices(Algorithm::Patience, &before, &after) {
            let (tag, old, new) = operation.as_tag_tuple();
            if tag == DiffTag::Equal {
                continue;
            }
            if let Some(line) = old.clone().find(|line| original[*line] != before[*line]) {
                let message = format!("this change would replace a directive of {}", self.source.name);
                let finding =
                    Diagnostic::of(code::EDIT_BY_HAND, message).help("make it by hand, or remove the directive");
                return Err(finding.at(self.source.span(starts[line]..starts[line + 1])));
            }
            let at =
                if old.is_empty() { self.outside_conditions(starts[old.start], objects) } else { starts[old.start] };
            added[starts.partition_point(|start| *start <= at) - 1].extend(after[new].iter().copied());
            stays[old].fill(false);
        }

        let mut text = String::with_capacity(edited.len());
        for (index, new_lines) in added.iter().enumerate() {
            text += new_lines;
            if let Some(line) = original.get(index)
                && stays[index]
            {
                text += line;
            }
        }
        Ok(text)
    }

    /// The nearest place at or above an offset where a new line is always printed, and on a line of its own.
    fn outside_conditions(&self, mut at: usize, objects: &[Range<usize>]) -> usize {
        let Some(object) = objects.iter().rfind(|object| object.start < at) else { return at };
        loop {
            // `-}}` eats the line break and the indentation that follow it.
            let above = self.source.text[..at].trim_end();
            let at_the_end = self.directives_in(above.len().saturating_sub(1)..above.len());
            let trimmer = if above.ends_with("-}}") { at_the_end.first() } else { None };
            match self.block_around(at, object).map(|block| &block.whole).or(trimmer) {
                Some(range) if range.start > object.start => at = range.start,
                _ => return at,
            }
        }
    }
}
