//! The text around the `spec` of a new copy: the conditions, comments and metadata that all its siblings have.
//!
//! What only one of them has, or what names one of them, is that sibling's own and is left out.

use std::ops::Range;

use rustc_hash::FxHashSet;
use serde_json::json;

use super::hosts::by_hand;
use crate::crd::{API_VERSION, Crd, KIND, STAMP, Section};
use crate::files::documents::{json_text, with_line_end};
use crate::files::helm::{self, directive, escape};
use crate::files::manifest::Manifest;
use crate::text::code;
use crate::text::data::ToData;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::yaml::{self, Node, Style};

#[derive(Clone, Copy)]
pub struct Sibling<'a> {
    pub manifest: &'a Manifest,
    pub copy: &'a Crd,
    pub node: &'a Node,
    /// `None` if it is stale.
    pub source: Option<&'a Crd>,
}

pub struct Frame<'a> {
    model: Sibling<'a>,
    /// The text before the spec, and after it. `None` if the siblings are not written in block style.
    parts: Option<[String; 2]>,
    /// A condition of an only sibling, which may be meant for that one or for all.
    doubtful: Option<Range<usize>>,
}

impl<'a> Frame<'a> {
    /// Each sibling has a file of its own.
    pub fn for_a_file(siblings: &[Sibling<'a>]) -> Frame<'a> {
        Frame::of(siblings, |sibling| {
            let extent = sibling.manifest.extent_of(sibling.node);
            let is_first = sibling.manifest.objects().next().is_some_and(|first| std::ptr::eq(first, sibling.node));
            let is_closed =
                sibling.manifest.template().is_none_or(|it| it.block_around(extent.end, &(0..usize::MAX)).is_none());
            if is_first && is_closed { 0..extent.end } else { extent }
        })
    }

    /// The siblings share a file.
    pub fn for_a_document(siblings: &[Sibling<'a>]) -> Frame<'a> {
        let mut frame = Frame::of(siblings, |sibling| sibling.manifest.extent_of(sibling.node));
        // The new document gets separators that no condition switches.
        for part in frame.parts.iter_mut().flatten() {
            *part = part.split_inclusive('\n').filter(|line| line.trim_end() != "---").collect();
        }
        frame
    }

    fn of(siblings: &[Sibling<'a>], extent_of: impl Fn(&Sibling) -> Range<usize>) -> Frame<'a> {
        let all_lines: Vec<FxHashSet<&str>> = siblings
            .iter()
            .map(|sibling| {
                sibling.lines_around_spec(extent_of(sibling)).map(|line| sibling.text(line).trim()).collect()
            })
            .collect();
        let index = (0..siblings.len()).min_by_key(|index| all_lines[*index].len()).unwrap_or(0);
        let model = siblings[index];
        let extent = extent_of(&model);
        let (Some(spec), Some(name)) =
            (model.spec_lines(), model.node.get("metadata").filter(|it| !it.flow).and_then(|it| it.get("name")))
        else {
            return Frame { model, parts: None, doubtful: None };
        };

        // A block goes whole if its first line does. Its other directives follow that line.
        let is_shared =
            |line: &str| all_lines.iter().all(|lines| lines.contains(line.trim())) && !model.has_as_its_own(line);
        let mut dropped: Vec<Range<usize>> = model.lines_from_source();
        let mut settled: Vec<Range<usize>> = Vec::new();
        let mut doubtful = None;
        for block in
            model.manifest.template().iter().flat_map(|it| &it.blocks).filter(|it| helm::contains(&extent, &it.whole))
        {
            let opening = block.whole.start..block.branches[0].start;
            let closing = block.branches[0].end..block.whole.end;
            let wraps = block.whole.contains(&spec.start) && block.whole.start < model.node.range().start;
            let line = model.text(model.line_at(opening.start));
            if is_shared(line) && (wraps || !block.whole.contains(&spec.start)) {
                if wraps && siblings.len() == 1 && !line.to_lowercase().contains("crd") {
                    doubtful = Some(opening.clone());
                }
                settled.push(block.whole.end - 1..block.whole.end);
                settled.extend(block.branches.iter().map(|branch| branch.end..branch.end + 1));
            } else if wraps {
                dropped.extend([opening, closing]);
            } else {
                dropped.push(block.whole.clone());
            }
        }
        let directives = model.manifest.template().map_or(&[][..], |template| &template.directives);
        settled.extend(directives.iter().filter(|range| model.text((*range).clone()).contains('\n')).cloned());

        let mut parts = [String::new(), String::new()];
        for line in model.lines_around_spec(extent) {
            let overlaps =
                |ranges: &[Range<usize>]| ranges.iter().any(|range| range.start < line.end && line.start < range.end);
            let text = model.text(line.clone());
            let is_late_comment = line.start >= spec.end && text.trim_start().starts_with('#');
            let part = &mut parts[usize::from(line.start >= spec.end)];
            if line.contains(&name.range().start) {
                part.extend([model.text(line.start..name.range().start), "\0", "\n"]);
            } else if !overlaps(&dropped)
                && !is_late_comment
                && (overlaps(&settled) || is_shared(text) || text.contains(STAMP))
            {
                *part += &with_line_end(text);
            }
        }
        Frame { model, parts: Some(parts.map(|part| without_empty_keys(&part))), doubtful }
    }

    /// A copy of `crd` that has its name and its spec.
    pub fn around(&self, crd: &Crd) -> Result<String> {
        let manifest = self.model.manifest;
        if let Some(condition) = self.doubtful.clone()
            && crd.kind() != self.model.copy.kind()
        {
            let message =
                format!("cannot tell whether {} belongs under the condition of {}", crd.name(), self.model.copy.name());
            let finding = Diagnostic::of(code::EDIT_BY_HAND, message).at(manifest.source.span(condition));
            let version = json!({ "name": crd.versions().next().map(|version| version.name), "schema": { "openAPIV3Schema": {} } });
            let spec = json!({ "group": crd.group(), "names": { "plural": crd.plural() }, "versions": [version] });
            let stub =
                json!({ "apiVersion": API_VERSION, "kind": KIND, "metadata": { "name": crd.name() }, "spec": spec });
            let help = by_hand(finding.clone(), Some(stub)).help.unwrap_or_default();
            let lead = "add this document with the condition that it needs, and `generate` fills it in:";
            return Err(finding.help_lines([lead].into_iter().chain(help.lines().skip(1))));
        }

        let mut value = crd.to_value();
        if manifest.is_template() {
            value = escape::each_string(value, &escape::in_data);
        }
        let style = Style::detect(self.model.node, manifest.yaml_text());
        let mut text = String::new();
        match &self.parts {
            Some([before, after]) => {
                yaml::to_yaml(&mut text, json!({ "spec": value["spec"].take() }).to_data(), style);
                text = format!("{before}{text}{after}").replace('\0', crd.name());
            }
            None if manifest.source.text.trim_start().starts_with("{\n") => text = json_text(&value),
            None => yaml::to_yaml(&mut text, value.to_data(), style),
        }
        Ok(escape::finish(&text))
    }
}

impl<'a> Sibling<'a> {
    fn text(&self, range: Range<usize>) -> &'a str {
        &self.manifest.source.text[range]
    }

    fn line_at(&self, at: usize) -> Range<usize> {
        self.text(0..at).rfind('\n').map_or(0, |feed| feed + 1)..self.manifest.line_end(at)
    }

    /// With the end of any block that starts in them.
    fn spec_lines(&self) -> Option<Range<usize>> {
        if self.node.flow || !self.manifest.is_document(self.node) {
            return None;
        }
        let entry = self.node.entry("spec")?;
        let mut lines = entry.key_start as usize..self.manifest.lines_of(&entry.value).end;
        for block in self.manifest.template().iter().flat_map(|template| &template.blocks) {
            if lines.contains(&block.whole.start) {
                lines.end = lines.end.max(self.manifest.line_end(block.whole.end));
            }
        }
        Some(lines)
    }

    fn lines_around_spec(&self, extent: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let (manifest, spec) = (self.manifest, self.spec_lines().unwrap_or(extent.clone()));
        let line_from = move |start: usize| {
            let start = if start == spec.start { spec.end } else { start };
            (start < extent.end).then(|| start..manifest.line_end(start))
        };
        std::iter::successors(line_from(extent.start), move |line| line_from(line.end))
    }

    /// The labels and annotations that it has from its source, but for the stamp.
    fn lines_from_source(&self) -> Vec<Range<usize>> {
        let mut lines = Vec::new();
        for section in [Section::Labels, Section::Annotations] {
            let entries = self.node.get("metadata").and_then(|it| it.get(section.key())).map_or(&[][..], Node::entries);
            let is_from_source =
                |key: &str| key != STAMP && self.source.is_some_and(|it| it.metadata(section, key).is_some());
            lines.extend(
                entries
                    .iter()
                    .filter(|it| is_from_source(&it.key))
                    .map(|it| it.key_start as usize..it.value.range().end),
            );
        }
        lines
    }

    /// Whether a line names it, or serves its conversion webhook.
    fn has_as_its_own(&self, line: &str) -> bool {
        let is_for_webhook = self.copy.has_conversion_webhook() && line.contains("inject-ca");
        // A kind may be called as a key is, or after the project, which a chart's helpers are called after too.
        let is_fixed = ["apiVersion:", "kind:", "metadata:", "labels:", "annotations:"]
            .iter()
            .any(|key| line.trim_start().starts_with(key) && !line.contains('{'));
        let is_helper =
            directive::all(line).any(|range| ["include", "template"].contains(&directive::first_word(&line[range])));
        is_for_webhook || (!is_fixed && !is_helper && self.is_named_in(line))
    }

    /// As in `.Values.widgets.enabled`, `createWidget` or `# Source: widget.yaml`. Its group does not count.
    pub fn is_named_in(&self, text: &str) -> bool {
        let text = text.to_lowercase().replace(self.copy.group(), "").replace(['_', '-'], "");
        [self.copy.plural().to_owned(), self.copy.kind().to_lowercase()].iter().any(|name| text.contains(name.as_str()))
    }
}

/// Takes out a `labels:` or `annotations:` that has lost all its entries.
fn without_empty_keys(text: &str) -> String {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let depth = |line: &str| line.len() - line.trim_start().len();
    let is_empty_key = |index: usize| {
        let has_value = |next: &&str| depth(next) > depth(lines[index]) || next.trim_start().starts_with("{{");
        ["labels:", "annotations:"].contains(&lines[index].trim()) && !lines.get(index + 1).is_some_and(has_value)
    };
    (0..lines.len()).filter(|index| !is_empty_key(*index)).map(|index| lines[index]).collect()
}
