//! Builds positioned nodes from parser events, resolving scalars, aliases and merge keys.

use std::ops::Range;
use std::sync::Arc;

use base64::Engine;
use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, StrInput, StructureStyle};
use rustc_hash::FxHashMap;

use super::kubectl::has_json_only_escape;
use super::node::{Entry, Kind, Node};
use super::resolve::{Plain, resolve};
use super::respell::{Respelled, parser_options};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::limits;
use crate::text::source::Source;

#[derive(Clone, Copy, PartialEq)]
pub enum Keys {
    /// As kubectl reads them: `on` is the key `true`.
    Kubernetes,
    /// As written, for our own files, where `On` is a field's name.
    Names,
}

/// How a text that has been read was written.
#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    /// In the plain block style of generators, which every parser reads alike.
    Plain,
    /// With more of YAML, so that `obstacles_to_kubectl` may find something.
    Free,
}

/// In bytes.
const LARGE_TEXT: usize = 8 << 20;

/// Reads every document that is not empty.
pub fn read(source: &Arc<Source>, keys: Keys, warnings: &mut Diagnostics) -> Result<Vec<Node>> {
    Ok(read_with_spelling(source, keys, warnings)?.0)
}

pub fn read_with_spelling(
    source: &Arc<Source>,
    keys: Keys,
    warnings: &mut Diagnostics,
) -> Result<(Vec<Node>, Spelling)> {
    // Reading a large text takes seconds and gigabytes, which would be spent in vain if its end breaks the bound.
    if source.text.len() > LARGE_TEXT
        && let Some(at) = super::quick::find_too_deep(&source.text)
    {
        return Err(limits::YAML_DEPTH.exceeded().at(source.span(at..at)));
    }
    match super::quick::read(&source.text) {
        Some(documents) => Ok((documents, Spelling::Plain)),
        None => Ok((read_fully(source, keys, warnings)?, Spelling::Free)),
    }
}

pub(super) fn read_fully(source: &Arc<Source>, keys: Keys, warnings: &mut Diagnostics) -> Result<Vec<Node>> {
    let as_written = Respelled::unchanged(&source.text);
    let (documents, found) = match Reader::new(source, &as_written, keys).documents() {
        Ok(read) => read,
        Err(error) => {
            let respelled = Respelled::of(&source.text).ok_or(error)?;
            Reader::new(source, &respelled, keys).documents()?
        }
    };
    warnings.report_all(found);
    Ok(documents)
}

/// The parser's id for the anchor of a node that has none.
const NO_ANCHOR: usize = 0;

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// The text that the parser reads. Every range that `next` gives is one of `source`.
    respelled: &'a Respelled<'a>,
    source: &'a Arc<Source>,
    keys: Keys,
    looks_like_json: bool,
    anchors: FxHashMap<usize, Node>,
    /// How many nodes anchors and aliases have copied so far.
    expanded: usize,
    /// The entries of all open maps, so that each map is allocated once, at its final size.
    pending_entries: Vec<Entry>,
    warnings: Diagnostics,
}

impl<'a> Reader<'a> {
    fn new(source: &'a Arc<Source>, respelled: &'a Respelled<'a>, keys: Keys) -> Reader<'a> {
        Reader {
            parser: Parser::new_from_str_with_options(&respelled.text, parser_options()),
            respelled,
            source,
            keys,
            looks_like_json: source.text.trim_start().starts_with(['{', '[']),
            anchors: FxHashMap::default(),
            expanded: 0,
            pending_entries: Vec::new(),
            warnings: Diagnostics::default(),
        }
    }

    /// The documents that are not empty, and the warnings about them.
    fn documents(mut self) -> Result<(Vec<Node>, Diagnostics)> {
        let mut documents = Vec::new();
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok((documents, self.warnings)),
                (event, range) if event.is_node() => {
                    let document = self.node(event, range, 0)?;
                    if !document.is_null() {
                        documents.push(document);
                    }
                }
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Range<usize>)> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                Ok((event, self.respelled.original_range(span.byte_range().unwrap_or_default())))
            }
            Some(Err(error)) => {
                let at = error.marker().byte_offset().unwrap_or(0);
                let span = self.source.span(self.respelled.original_range(at..at));
                if *error.kind() == ErrorKind::RecursionLimitExceeded {
                    return Err(limits::YAML_DEPTH.exceeded().at(span));
                }
                let reason = error.info();
                Err(Diagnostic::error(format!("malformed YAML: {reason}"))
                    .at(span)
                    .help("check the indentation (spaces only), quotes and brackets on this line and the one above"))
            }
            None => Err(Diagnostic::error("malformed YAML: unexpected end").in_file(&self.source.name)),
        }
    }

    fn error(&self, range: Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.source.span(range))
    }

    fn node(&mut self, event: Event<'a>, range: Range<usize>, depth: usize) -> Result<Node> {
        if depth > limits::YAML_DEPTH.max {
            return Err(limits::YAML_DEPTH.exceeded().at(self.source.span(range)));
        }
        let mut node =
            Node { kind: Kind::Null, start: range.start as u32, end: range.end as u32, flow: false, indirect: false };
        let anchor = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let tag = tag.as_deref().map(|tag| tag.core_suffix().unwrap_or(tag.suffix()));
                node.kind = self.scalar(&value, style, tag, range.clone())?;
                if matches!(style, ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. }) {
                    node.end = self.block_scalar_end(&value, range) as u32;
                    node.start = node.start.min(node.end);
                }
                anchor_id
            }
            Event::SequenceStart { style, anchor_id, .. } => {
                node.flow = style == StructureStyle::Flow;
                self.list(&mut node, depth)?;
                anchor_id
            }
            Event::MappingStart { style, anchor_id, .. } => {
                node.flow = style == StructureStyle::Flow;
                self.map(&mut node, depth)?;
                anchor_id
            }
            Event::Alias { anchor_id, .. } => {
                let anchored = self.anchors.remove(&anchor_id);
                let anchored =
                    anchored.ok_or_else(|| self.error(range.clone(), "this alias stands inside its own anchor"))?;
                node.kind = self.copy(&anchored, range, depth)?.kind;
                node.indirect = true;
                self.anchors.insert(anchor_id, anchored);
                NO_ANCHOR
            }
            _ => return Err(self.error(range, "malformed YAML: expected a value")),
        };
        if anchor != NO_ANCHOR {
            let anchored = self.copy(&node, node.range(), depth)?;
            self.anchors.insert(anchor, anchored);
        }
        Ok(node)
    }

    /// Clones an anchored node, within the limits.
    fn copy(&mut self, node: &Node, range: Range<usize>, depth: usize) -> Result<Node> {
        let Extent { size, height } = Extent::of(node);
        self.expanded += size;
        if self.expanded > limits::ALIAS_EXPANSION.max {
            return Err(limits::ALIAS_EXPANSION.exceeded().at(self.source.span(range)));
        }
        if depth + height > limits::YAML_DEPTH.max {
            return Err(limits::YAML_DEPTH.exceeded().at(self.source.span(range)));
        }
        Ok(node.clone())
    }

    /// The end of the last line that belongs to the value; the parser's span runs on past it.
    fn block_scalar_end(&self, value: &str, range: Range<usize>) -> usize {
        let text = &self.source.text[..range.end];
        let content_end = text.trim_end().len();
        let kept_blank_lines = (value.len() - value.trim_end_matches('\n').len()).saturating_sub(1);
        match kept_blank_lines {
            0 => content_end,
            count => text[content_end..].match_indices('\n').nth(count).map_or(text.len(), |(at, _)| content_end + at),
        }
    }

    fn scalar(&self, value: &str, style: ScalarStyle, tag: Option<&str>, range: Range<usize>) -> Result<Kind> {
        if matches!(style, ScalarStyle::DoubleQuoted { .. })
            && !self.looks_like_json
            && has_json_only_escape(&self.source.text[range.clone()])
        {
            return Err(self
                .error(range, r"kubectl does not read the escapes \/ and \uD800 to \uDFFF in YAML")
                .help("write the character itself"));
        }
        let resolved = match tag {
            None if matches!(style, ScalarStyle::Plain { .. }) => resolve(value),
            Some(tag @ ("int" | "float" | "bool" | "null")) => match (tag, resolve(value)) {
                ("int" | "float", number @ (Plain::Number(_) | Plain::NotFinite)) => number,
                ("bool", truth @ Plain::Bool(_)) => truth,
                ("null", Plain::Null) => Plain::Null,
                _ => return Err(self.error(range, format!("`{value}` is not a !!{tag}")).help("remove the tag")),
            },
            Some("binary") => {
                let bytes = base64::engine::general_purpose::STANDARD.decode(value.replace(['\n', ' '], ""));
                let bytes = bytes.map_err(|_| self.error(range, "this !!binary value is not base64"))?;
                return Ok(Kind::Str(String::from_utf8_lossy(&bytes).into()));
            }
            _ => Plain::Str,
        };
        Kind::of_scalar(resolved, value)
            .ok_or_else(|| self.error(range, format!("JSON has no number `{value}`")).help("quote it to mean a string"))
    }

    fn list(&mut self, node: &mut Node, depth: usize) -> Result<()> {
        let mut items: Vec<Node> = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, range) => {
                    node.end = match items.last() {
                        Some(last) if !node.flow => last.end,
                        _ => range.end as u32,
                    };
                    node.kind = Kind::List(items);
                    return Ok(());
                }
                (event, range) => items.push(self.node(event, range, depth + 1)?),
            }
        }
    }

    fn map(&mut self, node: &mut Node, depth: usize) -> Result<()> {
        let first = self.pending_entries.len();
        let mut merged = false;
        loop {
            let (event, key_range) = self.next()?;
            if let Event::MappingEnd { .. } = event {
                if node.flow {
                    node.end = key_range.end as u32;
                }
                break;
            }
            let key = self.key(event, key_range.clone(), depth)?;
            let (event, range) = self.next()?;
            let mut value = self.node(event, range, depth + 1)?;
            if value.start == value.end && value.is_null() {
                // A value that is left out stands at the end of its key.
                value.start = key_range.end as u32;
                value.end = value.start;
            }
            node.end = value.end;
            match key {
                Some(key) => {
                    let (key_start, key_end) = (key_range.start as u32, key_range.end as u32);
                    self.pending_entries.push(Entry { key, key_start, key_end, value });
                }
                None => {
                    merged = true;
                    self.merge(value)?;
                }
            }
        }
        let mut entries: Vec<Entry> = self.pending_entries.drain(first..).collect();
        node.indirect = merged;
        if has_repeated_key(&entries) {
            node.indirect = true;
            // To override a merged key is what merging is for.
            if !merged {
                self.warn_of_duplicates(&entries);
            }
            entries = last_of_each_key(entries);
        }
        node.kind = Kind::Map(entries);
        Ok(())
    }

    /// `None` is the merge key.
    fn key(&mut self, event: Event<'a>, range: Range<usize>, depth: usize) -> Result<Option<Text>> {
        if let Event::Scalar { value, style: ScalarStyle::Plain { .. }, tag: None, anchor_id: NO_ANCHOR, .. } = &event {
            if value == "<<" {
                return Ok(None);
            }
            if self.keys == Keys::Names || matches!(resolve(value), Plain::Str) {
                return Ok(Some(value.as_ref().into()));
            }
        }
        let key: Text = match self.node(event, range.clone(), depth + 1)?.kind {
            Kind::Str(text) => return Ok(Some(text)),
            Kind::Bool(value) => value.to_string().into(),
            Kind::Number(number) if number.is_f64() => (number.as_f64().unwrap_or(0.0) as f32).to_string().into(),
            Kind::Number(number) => number.to_string().into(),
            Kind::Null | Kind::List(_) | Kind::Map(_) => {
                return Err(self.error(range, "a key must be a string").help("quote it"));
            }
        };
        let written = &self.source.text[range.clone()];
        if key != written {
            let warning =
                Diagnostic::of(code::KEY_NOT_A_STRING, format!("Kubernetes reads the key `{written}` as `{key}`"));
            self.warnings
                .report(warning.at(self.source.span(range)).help(format!("write \"{written}\" to keep the name")));
        }
        Ok(Some(key))
    }

    /// As in go-yaml v2, merged keys beat the keys above them, and the first of a list wins.
    fn merge(&mut self, value: Node) -> Result<()> {
        let range = value.range();
        let maps = if let Kind::List(items) = value.kind { items } else { vec![value] };
        for map in maps.into_iter().rev() {
            let Kind::Map(entries) = map.kind else {
                return Err(self.error(range, "`<<` merges a map or a list of maps").help("quote `<<` to mean a key"));
            };
            self.pending_entries.extend(entries);
        }
        Ok(())
    }

    fn warn_of_duplicates(&mut self, entries: &[Entry]) {
        let mut latest: FxHashMap<&str, &Entry> = FxHashMap::default();
        for entry in entries {
            let Some(earlier) = latest.insert(&entry.key, entry) else { continue };
            let warning =
                Diagnostic::of(code::DUPLICATE_KEY, format!("duplicate key `{}`: the last one wins", entry.key))
                    .at(self.source.span(entry.key_range()))
                    .related(self.source.span(earlier.key_range()), "this one is discarded")
                    .help("remove one, or check whether indentation was lost");
            self.warnings.report(warning);
        }
    }
}

/// Each key keeps the position of its first entry and the value of its last.
fn last_of_each_key(entries: Vec<Entry>) -> Vec<Entry> {
    let mut positions: FxHashMap<Text, usize> = FxHashMap::default();
    let mut kept: Vec<Entry> = Vec::new();
    for entry in entries {
        let position = *positions.entry(entry.key.clone()).or_insert(kept.len());
        match kept.get_mut(position) {
            Some(earlier) => *earlier = entry,
            None => kept.push(entry),
        }
    }
    kept
}

pub(super) fn has_repeated_key(entries: &[Entry]) -> bool {
    // Most maps are so small that comparing every pair is faster than hashing.
    if entries.len() <= 12 {
        return (1..entries.len()).any(|at| entries[..at].iter().any(|earlier| earlier.key == entries[at].key));
    }
    let mut seen = rustc_hash::FxHashSet::with_capacity_and_hasher(entries.len(), Default::default());
    !entries.iter().all(|entry| seen.insert(entry.key.as_str()))
}

/// What a copy of a node costs.
struct Extent {
    /// In nodes.
    size: usize,
    /// In levels below the node.
    height: usize,
}

impl Extent {
    /// So many bytes of text count as one more node.
    const TEXT_PER_NODE: usize = 64;

    fn of(node: &Node) -> Extent {
        let mut extent = Extent { size: 1 + node.as_str().map_or(0, str::len) / Self::TEXT_PER_NODE, height: 0 };
        for entry in node.entries() {
            extent.size += entry.key.len() / Self::TEXT_PER_NODE;
            extent.add(&entry.value);
        }
        for item in node.items() {
            extent.add(item);
        }
        extent
    }

    fn add(&mut self, child: &Node) {
        let child = Extent::of(child);
        self.size += child.size;
        self.height = self.height.max(child.height + 1);
    }
}
