//! A unified diff whose cost is bounded by counting lines, not by a clock, so that it is repeatable.

use std::fmt::Write;
use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashSet};
use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, DiffOp, DiffTag};

use crate::text::diagnostic::printable;

const CONTEXT: usize = 3;
/// The lines of each side that one search looks at.
const WINDOW: usize = 20_000;
/// A run of equal lines this long shows that the two sides are in step.
const IN_STEP: usize = 16;
/// After this many changed lines nobody is reading: the rest is one replacement.
const CHANGED_LINES: usize = 40_000;

/// Empty if the texts are equal. Control characters other than tabs are spelled out.
pub fn unified(old_name: &str, new_name: &str, old_text: &str, new_text: &str) -> String {
    if old_text == new_text {
        return String::new();
    }
    let old: Vec<&str> = old_text.split_inclusive('\n').collect();
    let new: Vec<&str> = new_text.split_inclusive('\n').collect();
    let mut out = format!("--- {}\n+++ {}\n", inert(old_name), inert(new_name));
    for hunk in similar::group_diff_ops(edits_by_outline(&old, &new), CONTEXT) {
        let _ = writeln!(out, "{}", UnifiedHunkHeader::new(&hunk));
        for (tag, old_range, new_range) in hunk.iter().map(DiffOp::as_tag_tuple) {
            if tag == DiffTag::Equal {
                write_lines(&mut out, ' ', &old[old_range]);
            } else {
                write_lines(&mut out, '-', &old[old_range]);
                write_lines(&mut out, '+', &new[new_range]);
            }
        }
    }
    out
}

/// A schema repeats its lines, so a plain search would pair those of a deleted field with those of the next one. This
/// first pairs only lines that stand below the same keys, and then what is left between them by its text.
fn edits_by_outline(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let (old_places, new_places) = (places(old), places(new));
    let (old_positions, old_shared) = shared(&old_places, &new_places);
    let (new_positions, new_shared) = shared(&new_places, &old_places);
    let mut pairs: Vec<(usize, usize)> = Vec::new();
    for (tag, old_range, new_range) in edits(&old_shared, &new_shared).iter().map(DiffOp::as_tag_tuple) {
        if tag == DiffTag::Equal {
            pairs.extend(old_positions[old_range].iter().copied().zip(new_positions[new_range].iter().copied()));
        }
    }

    let mut script = Script::default();
    // Two places can have one hash.
    for (old_line, new_line) in pairs.into_iter().filter(|(old_line, new_line)| old[*old_line] == new[*new_line]) {
        script.append(&edits(&old[script.old..old_line], &new[script.new..new_line]));
        script.keep(1);
    }
    script.append(&edits(&old[script.old..], &new[script.new..]));
    script.edits
}

/// For each line, a hash of it and of the lines that it is indented below.
fn places(lines: &[&str]) -> Vec<u64> {
    let mut parents: Vec<(usize, u64)> = Vec::new();
    let mut places = Vec::with_capacity(lines.len());
    for line in lines {
        // A list's dash may stand in the column of its key, and a blank line belongs to the text around it.
        let depth = if line.trim().is_empty() {
            usize::MAX
        } else {
            line.len() - line.trim_start_matches([' ', '\t', '-']).len()
        };
        parents.truncate(parents.partition_point(|(above, _)| *above < depth));
        let place = FxBuildHasher.hash_one((parents.last().map(|(_, place)| place), line));
        parents.push((depth, place));
        places.push(place);
    }
    places
}

/// The positions and the places of the lines whose place the other side has too.
fn shared(places: &[u64], others: &[u64]) -> (Vec<usize>, Vec<u64>) {
    let others: FxHashSet<u64> = others.iter().copied().collect();
    places.iter().copied().enumerate().filter(|(_, place)| others.contains(place)).unzip()
}

fn edits<Line: Hash + Ord>(old: &[Line], new: &[Line]) -> Vec<DiffOp> {
    let mut script = Script::default();
    while script.old < old.len() && script.new < new.len() && script.changed < CHANGED_LINES {
        let window = |start: usize, lines: &[Line]| -> Range<usize> { start..lines.len().min(start + WINDOW) };
        let (old_window, new_window) = (window(script.old, old), window(script.new, new));
        let is_last = old_window.end == old.len() && new_window.end == new.len();
        let found = similar::capture_diff_slices(Algorithm::Myers, &old[old_window], &new[new_window]);
        // The edits at a window's end may be an artefact of the cut, so the next window redoes them.
        let is_anchor = |edit: &DiffOp| {
            let (tag, old, new) = edit.as_tag_tuple();
            tag == DiffTag::Equal && old.len() >= IN_STEP && old.end.max(new.end) >= WINDOW / 2
        };
        let sure = match found.iter().rposition(is_anchor) {
            Some(anchor) if !is_last => anchor + 1,
            _ => found.len(),
        };
        script.append(&found[..sure]);
    }
    script.replace(old.len() - script.old, new.len() - script.new);
    script.edits
}

/// Edits that alternate between kept and replaced lines, and how far they reach on each side.
#[derive(Default)]
struct Script {
    edits: Vec<DiffOp>,
    old: usize,
    new: usize,
    /// How many lines they remove and add.
    changed: usize,
}

impl Script {
    fn append(&mut self, edits: &[DiffOp]) {
        for (tag, old, new) in edits.iter().map(DiffOp::as_tag_tuple) {
            if tag == DiffTag::Equal {
                self.keep(old.len());
            } else {
                self.replace(old.len(), new.len());
            }
        }
    }

    fn keep(&mut self, lines: usize) {
        match self.edits.last_mut() {
            Some(DiffOp::Equal { len, .. }) => *len += lines,
            _ => self.edits.push(DiffOp::Equal { old_index: self.old, new_index: self.new, len: lines }),
        }
        self.old += lines;
        self.new += lines;
    }

    fn replace(&mut self, removed: usize, added: usize) {
        match self.edits.last_mut() {
            Some(DiffOp::Replace { old_len, new_len, .. }) => {
                *old_len += removed;
                *new_len += added;
            }
            _ if removed + added == 0 => {}
            _ => self.edits.push(DiffOp::Replace {
                old_index: self.old,
                old_len: removed,
                new_index: self.new,
                new_len: added,
            }),
        }
        self.old += removed;
        self.new += added;
        self.changed += removed + added;
    }
}

fn write_lines(out: &mut String, sign: char, lines: &[&str]) {
    for line in lines {
        let text = line.strip_suffix('\n').unwrap_or(line);
        out.push(sign);
        // Most lines hold nothing that `inert` would change.
        if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'#') && !text.contains("::") {
            out.push_str(text);
        } else {
            out.push_str(&text.split('\t').map(inert).collect::<Vec<_>>().join("\t"));
        }
        out.push_str(if text.len() == line.len() { "\n\\ No newline at end of file\n" } else { "\n" });
    }
}

/// Users' text that neither a terminal nor a CI log acts on. GitHub runs a line that starts with `::` or holds `##[`.
pub fn inert(text: &str) -> String {
    let shown = printable(text).replace("##[", "#\\u{23}[");
    if shown.trim_start().starts_with("::") { shown.replacen(':', "\\u{3a}", 1) } else { shown }
}
