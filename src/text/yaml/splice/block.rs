//! Edits within block maps and lists.

use std::ops::Range;

use super::align::{self, Step};
use super::edit::{Comments, Edit};
use super::{Editor, Pass};
use crate::text::data::Data;
use crate::text::yaml::node::{Entry, Node};
use crate::text::yaml::scalar::pad;
use crate::text::yaml::style::{column, line_start};
use crate::text::yaml::write::Writer;

impl Editor<'_> {
    pub fn document(&mut self, node: &Node, wanted: &Data) {
        if self.leaves(node, wanted) || self.within(node, wanted) {
            return;
        }
        if node.flow {
            return self.replace_flow(node, wanted);
        }
        let indent = column(self.text, node.start as usize);
        let text = self.written(indent, |writer| writer.in_line(wanted.clone(), indent, 2));
        self.edits.push(Edit::new(node.start as usize..self.end_of(node, indent), text));
    }

    /// Edits the parts of a map or list. False means that the caller must replace it whole.
    fn within(&mut self, node: &Node, wanted: &Data) -> bool {
        if node.flow {
            return self.within_flow(node, wanted);
        }
        self.attempt(|editor| {
            if editor.is_alias(node) {
                return None;
            }
            let steps = align::steps(node, wanted, editor.style)?;
            if node.indirect { editor.merging_map(node, steps) } else { editor.collection(node, steps) }
        })
    }

    /// An entry from its key, or an item from its dash. `None` if an anchor, a tag or `?` comes first.
    fn slot(&self, node: &Node, at: usize) -> Option<Range<usize>> {
        let (start, value) = match node.entries().get(at) {
            Some(entry) => (entry.key_start as usize, &entry.value),
            None => (self.dash(node, at)?, node.items().get(at)?),
        };
        let head = &self.text[line_start(self.text, start)..start];
        head.bytes().all(|byte| b" -".contains(&byte)).then(|| start..self.end_of(value, head.len()))
    }

    /// The first dash after the item before, passing over comments.
    fn dash(&self, list: &Node, at: usize) -> Option<usize> {
        let start = list.items().get(at)?.start as usize;
        if at == 0 {
            // A list that is not indented starts after its first dash, and any other list starts at it.
            let from = (list.start as usize).min(start);
            if self.text[from..].starts_with('-') && from < start {
                return Some(from);
            }
            return self.text[..from].trim_end_matches(' ').strip_suffix('-').map(str::len);
        }
        let mut offset = list.items()[at - 1].end as usize;
        for (position, line) in self.text.get(offset..start)?.split_inclusive('\n').enumerate() {
            let content = line.trim_start_matches(' ');
            if position > 0 && content.starts_with('-') {
                return Some(offset + line.len() - content.len());
            }
            offset += line.len();
        }
        None
    }

    fn collection(&mut self, node: &Node, steps: Vec<Step>) -> Option<()> {
        let start = self.slot(node, 0)?.start;
        let indent = column(self.text, start);
        let mut steps = steps.into_iter().peekable();

        // The first line may share the dash of an outer list, so it cannot be deleted or pushed down. Instead, all
        // that comes before the first part that stays is replaced as one piece.
        let mut head = Vec::new();
        let mut end = start;
        while let Some(step) = steps.next_if(|step| !matches!(step, Step::Keep(..))) {
            match step {
                Step::Add(key, value) => head.push(self.written(indent, |writer| part(writer, key, value, indent))),
                Step::Drop(at) | Step::Keep(at, _) => end = self.slot(node, at)?.end,
            }
        }
        let line_break = self.written(0, |writer| writer.new_line(indent));
        if steps.peek().is_none() {
            self.edits.push(Edit::new(start..end, head.join(&line_break)));
        } else if end > start || !head.is_empty() {
            let next_content = self.text.len() - self.text[end..].trim_start().len();
            let added: String = head.into_iter().map(|text| text + &line_break).collect();
            self.edits.push(Edit::new(start..next_content, added));
        }

        for step in steps {
            match step {
                Step::Add(key, value) => self.append(end, key, value, indent),
                Step::Drop(at) => {
                    let slot = self.slot(node, at)?;
                    end = slot.end;
                    self.delete(slot)?;
                }
                Step::Keep(at, value) => {
                    let slot = self.slot(node, at)?;
                    end = slot.end;
                    match node.entries().get(at) {
                        Some(entry) => self.entry(entry, slot.end, value, indent),
                        None => self.item(&node.items()[at], slot, value, indent),
                    }
                }
            }
        }
        Some(())
    }

    /// A map with `<<` or a repeated key. What it takes from elsewhere is overridden at its end.
    fn merging_map(&mut self, node: &Node, steps: Vec<Step>) -> Option<()> {
        if self.pass == Pass::WithoutAliases {
            return None;
        }
        let indent = column(self.text, node.start as usize);
        let end = self.end_of(node, indent);
        let text = self.text;
        let is_own = |at: usize| {
            let start = node.entries()[at].key_start;
            start >= node.start && column(text, start as usize) == indent
        };
        for step in steps {
            match step {
                Step::Add(key, value) => self.append(end, key, value, indent),
                Step::Keep(at, value) if is_own(at) => {
                    self.entry(&node.entries()[at], self.slot(node, at)?.end, value, indent);
                }
                Step::Drop(at) if is_own(at) => self.delete(self.slot(node, at)?)?,
                _ if self.pass == Pass::First => {}
                Step::Keep(at, value) if Data::Lazy(&node.entries()[at].value) == value => {}
                Step::Keep(at, value) => self.append(end, Some(&node.entries()[at].key), value, indent),
                Step::Drop(_) => return None,
            }
        }
        Some(())
    }

    fn entry(&mut self, entry: &Entry, end: usize, wanted: Data, indent: usize) {
        let is_rewritten = self.rewrite_key == Some(&entry.key) && self.pass != Pass::Mend;
        if self.leaves(&entry.value, &wanted) || !is_rewritten && self.within(&entry.value, &wanted) {
            return;
        }
        let start = entry.key_end as usize;
        // One block map in place of another cannot reach further, unless it ends in a block scalar.
        let was_block_map = !entry.value.flow && !entry.value.entries().is_empty();
        let is_contained = is_rewritten && was_block_map && !self.style.is_go_yaml_v2 && !ends_in_lines(wanted.clone());
        let key_width = self.text[line_start(self.text, start)..start].chars().count();
        let text = self.written(key_width, |writer| writer.after_key(wanted, indent));
        let mut edit = self.replacement(start..end, &entry.value, text);
        edit.is_contained = is_contained;
        if is_rewritten {
            edit.comments = Comments::Dropped;
        }
        self.edits.push(edit);
    }

    fn item(&mut self, item: &Node, slot: Range<usize>, wanted: Data, indent: usize) {
        if !self.leaves(item, &wanted) && !self.within(item, &wanted) {
            let text = self.written(indent, |writer| part(writer, None, wanted, indent));
            self.edits.push(self.replacement(slot, item, text));
        }
    }

    /// Replaces the value `old`. Both `range` and `text` start at the colon or dash before it.
    fn replacement(&self, range: Range<usize>, old: &Node, text: String) -> Edit {
        let was_one_line = old.start < old.end
            && self.text.get(range.start..old.end as usize).is_some_and(|before| !before.contains('\n'));
        let takes_comment = match text.split_once('\n') {
            // Where one line replaces one line, the rest of it is not touched at all.
            None if was_one_line => return Edit::new(range.start..old.end as usize, text),
            None => true,
            // A comment would cut a folded scalar short, but may follow a bare colon or the header of a block.
            Some((first_line, _)) => {
                first_line == ":" || first_line.starts_with(": |") || first_line.starts_with("- |")
            }
        };
        Edit { comments: if takes_comment { Comments::Beside } else { Comments::Above }, ..Edit::new(range, text) }
    }

    fn append(&mut self, at: usize, key: Option<&str>, value: Data, indent: usize) {
        let text = self.written(0, |writer| {
            writer.new_line(indent);
            part(writer, key, value, indent);
        });
        self.edits.push(Edit::new(at..at, text));
    }

    /// Removes whole lines, which it cannot if the range shares its first line with a dash.
    fn delete(&mut self, range: Range<usize>) -> Option<()> {
        let head = self.text[..range.start].trim_end_matches(' ').strip_suffix('\n')?;
        let previous_line_end = head.strip_suffix('\r').unwrap_or(head).len();
        let comments = Comments::InPlace { indent: column(self.text, range.start) };
        self.edits.push(Edit { comments, ..Edit::new(previous_line_end..range.end, String::new()) });
        Some(())
    }

    /// Text that will start in `column`: folding depends on it.
    fn written<'data>(&self, column: usize, content: impl FnOnce(&mut Writer<'_, 'data>)) -> String {
        let mut text = String::new();
        pad(&mut text, column);
        let mut writer = Writer::new(&mut text, self.style);
        // A block scalar is what most often goes wrong: it takes in the blank lines after it, or lacks a final one.
        writer.quotes_line_ends = self.pass == Pass::Mend;
        content(&mut writer);
        text.drain(..column);
        text
    }

    /// The end of a value's last line, or of the comments indented under it: left behind, those
    /// could become part of a block scalar above.
    fn end_of(&self, value: &Node, indent: usize) -> usize {
        let mut offset = value.end as usize;
        let mut end = offset;
        for (position, line) in self.text[offset..].split_inclusive('\n').enumerate() {
            let content = line.trim_start_matches(' ');
            if position == 0 || content.starts_with('#') && line.len() - content.len() > indent {
                end = offset + line.trim_end_matches(['\n', '\r']).len();
            } else if !content.trim().is_empty() {
                break;
            }
            offset += line.len();
        }
        end
    }
}

/// An entry if there is a key, and otherwise an item.
fn part<'data>(writer: &mut Writer<'_, 'data>, key: Option<&'data str>, value: Data<'data>, indent: usize) {
    match key {
        Some(key) => writer.entry(key, value, indent),
        None => writer.after_indicator("- ", value, indent),
    }
}

/// Whether the last scalar to be written has several lines, and so could take in what follows it.
fn ends_in_lines(data: Data) -> bool {
    match data.open() {
        Data::Str(text) => text.contains('\n'),
        Data::List(mut items) => items.pop().is_some_and(ends_in_lines),
        Data::Map(mut entries) => entries.pop().is_some_and(|(_, last)| ends_in_lines(last)),
        _ => false,
    }
}
