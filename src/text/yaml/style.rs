//! The habits of a YAML writer, and telling them from a file.

use super::node::{Kind, Node};
use super::order::precedes;

#[derive(Clone, Copy, PartialEq)]
pub struct Style {
    pub step: usize,
    pub indent_lists: bool,
    /// go-yaml v2's habits: sorted keys, text folded after 80 columns, no tab in a block.
    pub legacy: bool,
}

impl Style {
    /// As controller-gen's `crd`, `rbac` and `webhook` write.
    pub const V2: Style = Style { step: 2, indent_lists: false, legacy: true };
    /// As its `schemapatch` writes.
    pub const V3: Style = Style { step: 2, indent_lists: true, legacy: false };

    /// The style of the text under `node`.
    pub fn detect(node: &Node, text: &str) -> Style {
        let mut votes = Votes::default();
        votes.visit(node, text);
        Style {
            step: votes.step.unwrap_or(2),
            indent_lists: votes.indented_lists > votes.flush_lists,
            legacy: votes.unsorted_schemas == 0 || votes.unsorted_schemas * 4 < votes.sorted_schemas,
        }
    }
}

pub fn line_start(text: &str, at: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..at]).map_or(0, |feed| feed + 1)
}

pub fn column(text: &str, at: usize) -> usize {
    at - line_start(text, at)
}

#[derive(Default)]
struct Votes {
    step: Option<usize>,
    indented_lists: usize,
    flush_lists: usize,
    sorted_schemas: usize,
    unsorted_schemas: usize,
    maps_seen: usize,
}

impl Votes {
    /// Enough to outvote a hand-written head, and little enough to cost nothing.
    const SAMPLE: usize = 400;

    fn visit(&mut self, node: &Node, text: &str) {
        if node.flow || node.indirect || self.maps_seen > Self::SAMPLE {
            return;
        }
        self.maps_seen += usize::from(!node.entries().is_empty());
        // Only a schema with children tells the two orders apart.
        if node.get("type").and_then(Node::as_str).is_some() && node.get("properties").or(node.get("items")).is_some() {
            let sorted = node.entries().windows(2).all(|pair| precedes(&pair[0].key, &pair[1].key));
            *if sorted { &mut self.sorted_schemas } else { &mut self.unsorted_schemas } += 1;
        }
        for entry in node.entries().iter().filter(|entry| !entry.value.flow && !entry.value.indirect) {
            let key_column = column(text, entry.key_start as usize);
            match &entry.value.kind {
                Kind::Map(children) if self.step.is_none() => {
                    let inner = children.first().map_or(0, |child| column(text, child.key_start as usize));
                    self.step = inner.checked_sub(key_column).filter(|step| (2..=8).contains(step));
                }
                Kind::List(_) => {
                    let line = &text[line_start(text, entry.value.start as usize)..];
                    let indented = line.bytes().take_while(|byte| *byte == b' ').count() > key_column;
                    *if indented { &mut self.indented_lists } else { &mut self.flush_lists } += 1;
                }
                _ => {}
            }
            self.visit(&entry.value, text);
        }
        node.items().iter().for_each(|item| self.visit(item, text));
    }
}
