//! Edits within JSON, and within YAML's brackets and braces.

use std::fmt::Write;
use std::ops::Range;

use super::Editor;
use super::align::{self, Step};
use super::edit::{Edit, indentation};
use crate::text::data::Data;
use crate::text::yaml::node::Node;
use crate::text::yaml::resolve::looks_like_another_type;
use crate::text::yaml::scalar::is_printable;
use crate::text::yaml::write::to_json;

/// How one collection is laid out.
struct Layout<'a> {
    /// The indentation of its parts, if each has a line.
    indent: Option<&'a str>,
    /// What each further level adds to the indentation.
    step: &'a str,
    /// What follows a comma or a colon: a space, or nothing.
    space: &'a str,
    is_json: bool,
}

impl<'a> Editor<'a> {
    /// False means that the caller must replace the collection whole.
    pub fn within_flow(&mut self, node: &Node, wanted: &Data) -> bool {
        let is_bracketed = self.text[node.start as usize..].starts_with(['{', '[']);
        is_bracketed
            && node.flow
            && !node.indirect
            && self.attempt(|editor| editor.flow_parts(node, align::steps(node, wanted, editor.style)?))
    }

    pub fn replace_flow(&mut self, node: &Node, wanted: &Data) {
        let mut layout = self.layout(node);
        if layout.indent.is_some() {
            layout.indent = Some(indentation(self.text, node.start as usize));
        }
        self.edits.push(Edit::new(node.range(), layout.part(None, wanted)));
    }

    /// `None` for a key without a value, and where an anchor or a tag comes first.
    fn flow_slot(&self, node: &Node, at: usize) -> Option<Range<usize>> {
        let (start, value) = match node.entries().get(at) {
            Some(entry) => (entry.key_start as usize, &entry.value),
            None => node.items().get(at).map(|item| (item.start as usize, item))?,
        };
        let head = self.text[..start].trim_end_matches([' ', '\t']);
        (head.ends_with(['{', '[', ',', '\n']) && value.start < value.end).then_some(start..value.end as usize)
    }

    fn flow_parts(&mut self, node: &Node, steps: Vec<Step>) -> Option<()> {
        let layout = self.layout(node);
        let separator = layout.indent.map_or(format!(",{}", layout.space), |indent| format!(",\n{indent}"));
        let start = self.flow_slot(node, 0)?.start;
        let mut steps = steps.into_iter().peekable();

        // The first part has no comma before it, so all that comes before the first part that stays is one edit.
        let mut head = Vec::new();
        let mut end = start;
        while let Some(step) = steps.next_if(|step| !matches!(step, Step::Keep(..))) {
            match step {
                Step::Add(key, value) => head.push(layout.part(key, &value)),
                Step::Drop(at) | Step::Keep(at, _) => end = self.flow_slot(node, at)?.end,
            }
        }
        if let Some(Step::Keep(at, _)) = steps.peek() {
            let added: String = head.into_iter().map(|text| text + &separator).collect();
            self.edits.push(Edit::new(start..self.flow_slot(node, *at)?.start, added));
        } else {
            self.edits.push(Edit::new(start..end, head.join(&separator)));
        }

        for step in steps {
            match step {
                Step::Add(key, value) => {
                    self.edits.push(Edit::new(end..end, separator.clone() + &layout.part(key, &value)));
                }
                Step::Drop(at) => {
                    let slot = self.flow_slot(node, at)?;
                    self.edits.push(Edit::new(end..slot.end, String::new()));
                    end = slot.end;
                }
                Step::Keep(at, wanted) => {
                    end = self.flow_slot(node, at)?.end;
                    let (from, colon, value) = match node.entries().get(at) {
                        Some(entry) => (entry.key_end, format!(":{}", layout.space), &entry.value),
                        None => (node.items()[at].start, String::new(), &node.items()[at]),
                    };
                    if !self.leaves(value, &wanted) && !self.within_flow(value, &wanted) {
                        self.edits.push(Edit::new(from as usize..end, colon + &layout.part(None, &wanted)));
                    }
                }
            }
        }
        Some(())
    }

    fn layout(&self, node: &Node) -> Layout<'a> {
        let text = self.text;
        let start = node.start as usize;
        let first = node.entries().first().map(|entry| entry.key_start).or(node.items().first().map(|item| item.start));
        let on_own_line = |first: &u32| text.get(start..*first as usize).is_some_and(|gap| gap.contains('\n'));
        let indent = first.filter(on_own_line).map(|first| indentation(text, first as usize));
        let step = indent.and_then(|indent| indent.strip_prefix(indentation(text, start))).unwrap_or("");
        let has_quoted_key = node.entries().first().is_some_and(|entry| text[entry.key_range()].starts_with('"'));
        let is_json = has_quoted_key || text.trim_start().starts_with(['{', '[']);
        let is_minified = is_json && text[start..].split_once("\":").is_some_and(|(_, rest)| !rest.starts_with(' '));
        Layout { indent, step, space: if is_minified { "" } else { " " }, is_json }
    }
}

impl Layout<'_> {
    fn part(&self, key: Option<&str>, value: &Data) -> String {
        let mut out = String::new();
        self.write(&mut out, key, value.clone(), self.indent);
        out
    }

    fn write(&self, out: &mut String, key: Option<&str>, value: Data, indent: Option<&str>) {
        if let Some(key) = key {
            self.string(out, key);
            out.extend([":", self.space]);
        }
        let (open, parts, close): (_, Vec<_>, _) = match value.open() {
            Data::Map(entries) => ('{', entries.into_iter().map(|(key, value)| (Some(key), value)).collect(), '}'),
            Data::List(items) => ('[', items.into_iter().map(|item| (None, item)).collect(), ']'),
            Data::Str(text) => return self.string(out, text),
            scalar => return out.push_str(&to_json(&scalar, "")),
        };
        let indent = if !parts.is_empty() { indent } else { None };
        let inner = indent.map(|indent| format!("{indent}{}", self.step));
        out.push(open);
        for (at, (key, value)) in parts.into_iter().enumerate() {
            if at > 0 {
                out.push(',');
            }
            match &inner {
                Some(inner) => out.extend(["\n", inner]),
                None if at > 0 => out.push_str(self.space),
                None => {}
            }
            self.write(out, key, value, inner.as_deref());
        }
        if let Some(indent) = indent {
            out.extend(["\n", indent]);
        }
        out.push(close);
    }

    /// JSON's quoting is YAML's too, once the characters that only JSON may hold bare are escaped.
    fn string(&self, out: &mut String, text: &str) {
        let is_word = text.starts_with(|first: char| first.is_ascii_alphabetic())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte));
        if is_word && !self.is_json && !looks_like_another_type(text) {
            return out.push_str(text);
        }
        for character in to_json(&Data::Str(text), "").chars() {
            if is_printable(character) || character > '\u{FFFF}' {
                out.push(character);
            } else {
                let _ = write!(out, "\\u{:04x}", u32::from(character));
            }
        }
    }
}
