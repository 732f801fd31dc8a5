//! Adds whole objects to the text of a manifest, and takes them out, with no change to any other line.

use std::ops::Range;

use serde_json::Value;

use super::helm::{self, directive::Block};
use super::manifest::Manifest;
use crate::text::data::ToData;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::yaml::{self, Node};

/// What tells the objects of a file apart.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ObjectId {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl ObjectId {
    pub fn of(object: &Node) -> ObjectId {
        let metadata = |key: &str| object.get("metadata")?.get(key);
        let text = |node: Option<&Node>| node.and_then(Node::as_str).unwrap_or_default().to_owned();
        ObjectId {
            kind: text(object.get("kind")),
            namespace: text(metadata("namespace")),
            name: text(metadata("name")),
        }
    }
}

impl std::fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.kind.as_str() {
            "" => formatter.write_str("other text"),
            crate::crd::KIND => write!(formatter, "the CRD {}", self.name),
            kind => write!(formatter, "the {kind} {}", self.name),
        }
    }
}

impl Manifest {
    /// The whole lines that a node stands on, with the directives that print or switch its last entries.
    pub fn lines_of(&self, node: &Node) -> Range<usize> {
        let text = &self.source.text;
        let start = text[..node.range().start].rfind('\n').map_or(0, |feed| feed + 1);
        let mut end = self.line_end(text[..node.range().end].trim_end().len());
        let Some(template) = self.template() else { return start..end };

        // At the margin, a directive below a document prints another one.
        let column = (node.range().start - start).max(1);
        loop {
            let inner = template.blocks.iter().filter(|block| (node.range().start..end).contains(&block.whole.start));
            end = inner.map(|block| self.line_end(block.whole.end - 1)).fold(end, usize::max);
            match template.directives_at(end) {
                Some(next) if helm::printed_depth(&text[next.clone()]) >= column => end = self.line_end(next.end - 1),
                _ => return start..end,
            }
        }
    }

    /// Those of an object, with the conditions that switch nothing else. They reach over whole lines.
    pub fn extent_of(&self, object: &Node) -> Range<usize> {
        let mut extent = self.lines_of(object);
        let Some(template) = self.template() else { return extent };
        // An inner block comes after the outer, and is met first.
        for block in template.blocks.iter().rev() {
            let wider = block.whole.start.min(extent.start)..block.whole.end.max(extent.end);
            let is_around = block.whole.start < extent.end && extent.start < block.whole.end;
            let is_bare = |part: Range<usize>| {
                let mut lines = template.masked.text[part.clone()].lines().zip(self.source.text[part].lines());
                lines.all(|(masked, line)| {
                    let is_comment = masked.trim_start().starts_with('#') && helm::prints_nothing(line);
                    is_comment || ["", "---"].contains(&masked.trim())
                })
            };
            if is_around && is_bare(wider.start..extent.start) && is_bare(extent.end..wider.end) {
                let start = self.source.text[..wider.start].rfind('\n').map_or(0, |feed| feed + 1);
                extent = start..self.line_end(wider.end - 1);
            }
        }
        extent
    }

    /// The text without some of its objects, which are in order. Comments above and below them stay.
    pub fn without(&self, objects: &[&Node]) -> Result<String> {
        if let Some(mut list) = self.json_list() {
            let gone: Vec<Value> = objects.iter().map(|object| object.to_value()).collect();
            list["items"].as_array_mut().into_iter().for_each(|items| items.retain(|item| !gone.contains(item)));
            return Ok(json_text(&list));
        }
        let text = &self.source.text;
        let mut kept = String::new();
        let mut copied = 0;
        for object in objects {
            // The conditions around it go with it, unless a note or a separator that others need stands among them.
            let (own, extent) = (self.own_lines(object)?, self.extent_of(object));
            let mut around = text[extent.start..own.start].lines().chain(text[own.end..extent.end].lines());
            let is_bare = around.all(|line| line.trim().is_empty() || line.trim_start().starts_with("{{"));
            let lines = if is_bare { extent } else { own };
            let is_cut = |block: &Block| lines.contains(&block.whole.start) != lines.contains(&(block.whole.end - 1));
            if self.template().is_some_and(|template| template.blocks.iter().any(is_cut)) {
                return Err(self.cannot_cut(object));
            }
            kept += &text[copied.min(lines.start)..lines.start];
            copied = lines.end;
            // One of the two separators that would meet goes too.
            if text[copied..].starts_with("---\n") {
                copied += "---\n".len();
            } else if self.is_document(object) {
                kept.truncate(kept.strip_suffix("---\n").unwrap_or(&kept).len());
            }
        }
        Ok(kept + &text[copied..])
    }

    /// The text with those objects of `old` that it lacks, each before the one that followed it there.
    pub fn with_the_rest_of(&self, old: &Manifest) -> Result<String> {
        let own: rustc_hash::FxHashMap<ObjectId, &Node> = self.objects().map(|it| (ObjectId::of(it), it)).collect();
        let mut additions: Vec<(Option<&Node>, &Node)> = Vec::new();
        let mut next = None;
        for object in old.objects().collect::<Vec<_>>().into_iter().rev() {
            match own.get(&ObjectId::of(object)) {
                Some(namesake) => next = Some(*namesake),
                None => additions.push((next, object)),
            }
        }
        additions.reverse();
        let place = |next: Option<&Node>| next.map_or(self.source.text.len(), |next| self.lines_of(next).start);
        additions.sort_by_key(|(next, _)| place(*next));

        if let Some(mut list) = self.json_list() {
            let mut items: Vec<(usize, &Node)> = additions.iter().map(|(next, it)| (place(*next), *it)).collect();
            items.extend(self.objects().map(|object| (place(Some(object)), object)));
            items.sort_by_key(|(place, _)| *place);
            list["items"] = items.iter().map(|(_, object)| object.to_value()).collect();
            return Ok(json_text(&list));
        }
        let mut text = String::new();
        let mut copied = 0;
        for (next, object) in additions {
            let is_yaml = |manifest: &Manifest, object: &Node| manifest.is_document(object) && !object.flow;
            if !is_yaml(old, object) || !self.objects().next().is_some_and(|first| is_yaml(self, first)) {
                return Err(old.cannot_cut(object));
            }
            let document = with_line_end(&old.source.text[old.lines_of(object)]);
            text += &self.source.text[copied..place(next)];
            copied = place(next);
            text = if next.is_some() { text + &document + "---\n" } else { with_line_end(&text) + "---\n" + &document };
        }
        Ok(text + &self.source.text[copied..])
    }

    /// The lines of a document, or of an item of a list in block style.
    pub fn own_lines(&self, object: &Node) -> Result<Range<usize>> {
        let lines = self.lines_of(object);
        let before = &self.source.text[lines.start..object.range().start];
        let is_alone_on_its_lines = before.is_empty() || before.trim() == "-";
        if is_alone_on_its_lines { Ok(lines) } else { Err(self.cannot_cut(object)) }
    }

    fn cannot_cut(&self, object: &Node) -> Diagnostic {
        let message = format!("{} is no YAML document of its own in {}", ObjectId::of(object), self.source.name);
        Diagnostic::error(message).at(self.source.span(object.range())).help("remove or move it by hand")
    }

    /// A `List` as a JSON bundle has it. Such a file has no comments or layout to keep.
    fn json_list(&self) -> Option<Value> {
        serde_json::from_str(&self.source.text).ok().filter(|list: &Value| list["items"].is_array())
    }
}

pub fn json_text(value: &impl ToData) -> String {
    yaml::to_json(&value.to_data(), "  ") + "\n"
}

pub fn with_line_end(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") }
}
