//! Edits a document's text so that only the lines whose data changed are touched.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::node::{Entry, Kind, Node};
use super::order;
use super::read::{Keys, read};
use super::scalar::pad;
use super::style::{Style, column, line_start};
use super::write::{Writer, to_json};
use crate::data::Data;
use crate::source::Source;

/// `node` was understood as `before`, and must come to mean `after`. Whatever the node holds that
/// `before` does not mention, such as `nullable: false`, stays.
pub struct Change<'a> {
    pub node: &'a Node,
    pub before: Data<'a>,
    pub after: Data<'a>,
    pub style: Style,
    /// The value of a key with this name is written afresh if anything in it changed.
    pub rewrite_key: Option<&'a str>,
}

/// Applies changes to nodes of `text` that do not overlap.
pub fn splice(text: &str, changes: &[Change]) -> String {
    let edited = apply(text, changes, false);
    if !changes.iter().any(|change| has_indirection(change.node)) || anchors_survive(text, &edited, changes) {
        return edited;
    }
    // An edit reached an anchor that others rely on, so the aliases have to be spelled out.
    apply(text, changes, true)
}

fn apply(text: &str, changes: &[Change], rewrite_aliased: bool) -> String {
    let mut edits = Vec::new();
    for change in changes.iter().filter(|change| change.before != change.after) {
        let mut splicer = Splicer { text, style: change.style, rewrite_key: change.rewrite_key, edits: &mut edits };
        let (node, before, after) = (change.node, &change.before, &change.after);
        if node.flow {
            splicer.flow(node, before, after, json_indent(node, text));
        } else if rewrite_aliased && has_indirection(node) || !splicer.block(node, before, after) {
            splicer.rewrite_map(node, before, after);
        }
    }
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let mut out = String::with_capacity(text.len());
    let mut copied = 0;
    for edit in edits {
        out.push_str(&text[copied..edit.range.start.max(copied)]);
        out.push_str(&edit.text);
        copied = copied.max(edit.range.end);
    }
    out + &text[copied..]
}

fn has_indirection(node: &Node) -> bool {
    node.indirect
        || node.entries().iter().any(|entry| has_indirection(&entry.value))
        || node.items().iter().any(has_indirection)
}

fn anchors_survive(original: &str, edited: &str, changes: &[Change]) -> bool {
    let parse = |text: &str| read(&Source::new("", text), Keys::Kubernetes, &mut Vec::new()).ok();
    let (Some(old), Some(new)) = (parse(original), parse(edited)) else { return false };
    old.len() == new.len() && old.iter().zip(&new).all(|(old, new)| expected(old, changes) == new.to_value())
}

fn expected(node: &Node, changes: &[Change]) -> Value {
    if let Some(change) = changes.iter().find(|change| change.node.range() == node.range()) {
        return merged(node, &change.before, &change.after).into_value();
    }
    match &node.kind {
        Kind::List(items) => items.iter().map(|item| expected(item, changes)).collect(),
        Kind::Map(entries) => {
            entries.iter().map(|entry| (entry.key.as_str(), expected(&entry.value, changes))).collect()
        }
        _ => node.to_value(),
    }
}

type Fields<'a> = Vec<(&'a str, Data<'a>)>;

fn index<'a, 'b>(fields: &'b Fields<'a>) -> FxHashMap<&'a str, &'b Data<'a>> {
    fields.iter().map(|(key, value)| (*key, value)).collect()
}

/// What the node holds once changed, in the order it had.
fn merged<'a>(node: &'a Node, before: &Data<'a>, after: &Data<'a>) -> Data<'a> {
    if before == after {
        return Data::Lazy(node);
    }
    match (&node.kind, before.clone().open(), after.clone().open()) {
        (Kind::Map(entries), Data::Map(before), Data::Map(after)) => {
            let (old, new) = (index(&before), index(&after));
            let kept = entries.iter().filter_map(|entry| {
                let value = match (old.get(entry.key.as_str()), new.get(entry.key.as_str())) {
                    (Some(old), Some(new)) => merged(&entry.value, old, new),
                    (None, Some(new)) => (*new).clone(),
                    (Some(_), None) => return None,
                    (None, None) => Data::Lazy(&entry.value),
                };
                Some((entry.key.as_str(), value))
            });
            let added = after.iter().filter(|(key, _)| !old.contains_key(key) && node.get(key).is_none());
            Data::Map(kept.chain(added.cloned()).collect())
        }
        (Kind::List(items), Data::List(before), Data::List(after))
            if [before.len(), after.len()] == [items.len(); 2] =>
        {
            Data::List(
                items.iter().zip(before.iter().zip(&after)).map(|(item, (old, new))| merged(item, old, new)).collect(),
            )
        }
        (_, _, after) => after,
    }
}

/// One level of the indentation of a JSON object; empty if it stands on one line.
fn json_indent<'a>(node: &Node, text: &'a str) -> &'a str {
    let Some(first) = node.entries().first() else { return "" };
    let outer = indentation(text, node.start as usize);
    indentation(text, first.key_start as usize).strip_prefix(outer).unwrap_or("")
}

fn indentation(text: &str, at: usize) -> &str {
    let line = &text[line_start(text, at)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

struct Edit {
    range: Range<usize>,
    text: String,
}

struct Splicer<'a> {
    text: &'a str,
    style: Style,
    rewrite_key: Option<&'a str>,
    edits: &'a mut Vec<Edit>,
}

impl Splicer<'_> {
    /// Edits within a block map or list. False means that the caller must replace it whole.
    fn block(&mut self, node: &Node, before: &Data, after: &Data) -> bool {
        if node.flow || node.indirect {
            return false;
        }
        let undo = self.edits.len();
        let done = match (&node.kind, before.clone().open(), after.clone().open()) {
            (Kind::Map(entries), Data::Map(before), Data::Map(after)) => self.map(entries, &before, after),
            (Kind::List(items), Data::List(before), Data::List(after)) => self.list(items, &before, &after),
            _ => false,
        };
        if !done {
            self.edits.truncate(undo);
        }
        done
    }

    fn map<'a>(&mut self, entries: &[Entry], before: &Fields<'a>, mut after: Fields<'a>) -> bool {
        let Some(first) = entries.first().filter(|_| !after.is_empty()) else { return false };
        let explicit_key = |entry: &Entry| self.text[..entry.key_start as usize].trim_end_matches(' ').ends_with('?');
        if entries.iter().any(explicit_key) {
            return false;
        }
        if self.style.legacy {
            order::sort(&mut after);
        }
        let indent = column(self.text, first.key_start as usize);
        let (old, new) = (index(before), index(&after));
        let mut present: FxHashMap<&str, usize> = FxHashMap::default();
        for entry in entries {
            let range = entry.key_start as usize..self.end_of(&entry.value, indent);
            present.insert(&entry.key, range.end);
            match (old.get(entry.key.as_str()), new.get(entry.key.as_str())) {
                (None, None) => {}
                (Some(old), Some(new)) if old == new => {}
                (Some(_), None) if self.delete(range.clone()) => {}
                (Some(_), None) => return false,
                (_, Some(new)) if self.rewrite_key == Some(&entry.key) => {
                    self.write(range, indent, |writer| writer.entry(&entry.key, (*new).clone(), indent));
                }
                (Some(old), Some(new)) if self.block(&entry.value, old, new) => {}
                (old, Some(new)) => {
                    let value = old.map_or_else(|| (*new).clone(), |old| merged(&entry.value, old, new));
                    self.write(range, indent, |writer| writer.entry(&entry.key, value, indent));
                }
            }
        }
        let mut previous_end = None;
        for (key, value) in &after {
            match (present.get(key), previous_end) {
                (Some(end), _) => previous_end = Some(*end),
                (None, Some(end)) => self.write(end..end, 0, |writer| {
                    writer.new_line(indent);
                    writer.entry(key, value.clone(), indent);
                }),
                // Nothing that stays comes before it, so it goes above the first line.
                (None, None) => {
                    let Some(at) = self.end_of_previous_line(first.key_start as usize) else { return false };
                    self.write(at..at, 0, |writer| {
                        writer.new_line(indent);
                        writer.entry(key, value.clone(), indent);
                    });
                }
            }
        }
        true
    }

    fn list(&mut self, items: &[Node], before: &[Data], after: &[Data]) -> bool {
        if items.len() != before.len() || after.is_empty() {
            return false;
        }
        let mut wanted = after.iter().peekable();
        let mut last = None;
        for (position, (item, old)) in items.iter().zip(before).enumerate() {
            let head = self.text[..item.start as usize].trim_end_matches(' ');
            let Some(dash) = head.strip_suffix('-').map(str::len) else { return false };
            let indent = column(self.text, dash);
            let range = dash..self.end_of(item, indent);
            last = Some((range.end, indent));
            if wanted.next_if(|new| *new == old).is_some() {
                continue;
            }
            if items.len() - position > wanted.len() {
                if !self.delete(range) {
                    return false;
                }
            } else if let Some(new) = wanted.next()
                && !self.block(item, old, new)
            {
                self.write(range, indent, |writer| writer.after_indicator("- ", merged(item, old, new), indent));
            }
        }
        let Some((end, indent)) = last else { return false };
        for new in wanted {
            self.write(end..end, 0, |writer| {
                writer.new_line(indent);
                writer.after_indicator("- ", new.clone(), indent);
            });
        }
        true
    }

    /// JSON is valid flow YAML, so it serves for both.
    fn flow(&mut self, node: &Node, before: &Data, after: &Data, step: &str) {
        if before == after {
            return;
        }
        match (&node.kind, before.clone().open(), after.clone().open()) {
            (Kind::Map(entries), Data::Map(before), Data::Map(after))
                if !node.indirect
                    && before.len() == after.len()
                    && before.iter().zip(&after).all(|(old, new)| old.0 == new.0) =>
            {
                let (old, new) = (index(&before), index(&after));
                for entry in entries {
                    if let (Some(old), Some(new)) = (old.get(entry.key.as_str()), new.get(entry.key.as_str())) {
                        self.flow(&entry.value, old, new, step);
                    }
                }
            }
            (Kind::List(items), Data::List(before), Data::List(after))
                if !node.indirect && [before.len(), after.len()] == [items.len(); 2] =>
            {
                for (item, (old, new)) in items.iter().zip(before.iter().zip(&after)) {
                    self.flow(item, old, new, step);
                }
            }
            _ => {
                let line_break = format!("\n{}", indentation(self.text, node.start as usize));
                let text = to_json(&merged(node, before, after), step).replace('\n', &line_break);
                self.edits.push(Edit { range: node.range(), text });
            }
        }
    }

    fn rewrite_map(&mut self, node: &Node, before: &Data, after: &Data) {
        let start = node.start as usize;
        let indent = column(self.text, start);
        let Data::Map(fields) = merged(node, before, after).open() else { return };
        self.write(start..self.end_of(node, indent), indent, |writer| {
            for (position, (key, value)) in fields.into_iter().enumerate() {
                if position > 0 {
                    writer.new_line(indent);
                }
                writer.entry(key, value, indent);
            }
        });
    }

    /// Replaces `range`, which starts in column `indent`: folding depends on the column.
    fn write(&mut self, range: Range<usize>, indent: usize, content: impl FnOnce(&mut Writer)) {
        let mut text = String::new();
        pad(&mut text, indent);
        content(&mut Writer { out: &mut text, style: self.style });
        text.drain(..indent);
        self.edits.push(Edit { range, text });
    }

    /// Removes whole lines, which it cannot if the range shares its first line with a dash.
    fn delete(&mut self, range: Range<usize>) -> bool {
        let Some(start) = self.end_of_previous_line(range.start) else { return false };
        self.edits.push(Edit { range: start..range.end, text: String::new() });
        true
    }

    fn end_of_previous_line(&self, at: usize) -> Option<usize> {
        let head = self.text[..at].trim_end_matches(' ').strip_suffix('\n')?;
        Some(head.strip_suffix('\r').unwrap_or(head).len())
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
