//! The habits of a YAML writer, and telling them from a file.

use super::node::{Kind, Node};
use super::order::precedes;

#[derive(Clone, Copy, PartialEq)]
pub struct Style {
    /// The spaces that each level of a map is indented by.
    pub step: usize,
    /// Whether the dashes of a list stand to the right of its key.
    pub indent_lists: bool,
    /// go-yaml v2's habits: sorted keys, text folded after 80 columns, no tab in a block.
    pub is_go_yaml_v2: bool,
    /// Whether `=` and `<<` get quotes, without which PyYAML cannot read them.
    pub quotes_signs: bool,
}

impl Style {
    /// As controller-gen's `crd`, `rbac` and `webhook` write.
    pub const V2: Style = Style { step: 2, indent_lists: false, is_go_yaml_v2: true, quotes_signs: false };
    /// As its `schemapatch` writes.
    pub const V3: Style = Style { step: 2, indent_lists: true, is_go_yaml_v2: false, quotes_signs: false };

    /// The style of the text under `node`.
    pub fn detect(node: &Node, text: &str) -> Style {
        let mut votes = Votes::default();
        votes.visit(node, text);
        // A generated file stays one although a few of its schemas were edited by hand.
        let is_sorted = votes.unsorted_schemas == 0 || votes.unsorted_schemas * 4 < votes.sorted_schemas;
        Style {
            step: votes.step.unwrap_or(2),
            quotes_signs: false,
            indent_lists: votes.indented_lists > votes.flush_lists,
            is_go_yaml_v2: is_sorted,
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
    /// How many maps are looked at: enough to outvote a hand-written head, and few enough to cost nothing.
    const SAMPLE: usize = 400;

    fn visit(&mut self, node: &Node, text: &str) {
        if node.flow || node.indirect || self.maps_seen > Self::SAMPLE {
            return;
        }
        if !node.entries().is_empty() {
            self.maps_seen += 1;
        }
        // Only a schema with children tells the two orders apart.
        if node.get("type").and_then(Node::as_str).is_some() && node.get("properties").or(node.get("items")).is_some() {
            if node.entries().windows(2).all(|pair| precedes(&pair[0].key, &pair[1].key)) {
                self.sorted_schemas += 1;
            } else {
                self.unsorted_schemas += 1;
            }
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
                    if line.bytes().take_while(|byte| *byte == b' ').count() > key_column {
                        self.indented_lists += 1;
                    } else {
                        self.flush_lists += 1;
                    }
                }
                _ => {}
            }
            self.visit(&entry.value, text);
        }
        for item in node.items() {
            self.visit(item, text);
        }
    }
}
