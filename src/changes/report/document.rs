//! What is said of whole CRDs rather than of single changes: their sizes and their line diffs.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anstyle::{AnsiColor, Style};
use rayon::prelude::*;

use crate::changes::diff::side::{Namesakes, RecordedParts, Side};
use crate::changes::model::change::Change;
use crate::changes::snapshot;
use crate::crd::canonical;
use crate::files::large::LazyCrd;
use crate::files::unified;
use crate::text::data::ToData;
use crate::text::yaml;

/// The most CRDs whose sizes are listed one by one.
const SIZE_ROWS: usize = 8;

/// The bytes of compact JSON that a CRD has on each side, which is 0 where it is missing.
pub struct Size<'a> {
    /// `None` for the sum of all CRDs that changed.
    pub crd: Option<&'a str>,
    old: usize,
    new: usize,
}

/// The sizes of the CRDs that changed, largest difference first. A snapshot has no size.
pub fn sizes<'a>(changes: &[Change], old: Side<'a>, new: Side<'a>) -> Vec<Size<'a>> {
    if !old.shared_with(new).prose {
        return Vec::new();
    }
    let changed: BTreeSet<&str> = changes.iter().map(|change| change.crd.as_str()).collect();
    let pairs = old.paired_with(new).into_par_iter().filter(|pair| changed.contains(pair.name));
    let mut sizes: Vec<Size> = pairs
        .map(|pair| {
            let (old, new) = rayon::join(|| pair.old.map_or(0, LazyCrd::size), || pair.new.map_or(0, LazyCrd::size));
            Size { crd: Some(pair.name), old, new }
        })
        .collect();
    sizes.sort_by_key(|size| Reverse(size.old.abs_diff(size.new)));
    if sizes.len() > 1 {
        let total = Size {
            crd: None,
            old: sizes.iter().map(|size| size.old).sum(),
            new: sizes.iter().map(|size| size.new).sum(),
        };
        sizes.truncate(SIZE_ROWS);
        sizes.push(total);
    }
    sizes
}

impl Size<'_> {
    /// "1.1 KiB → 1.2 KiB (+9%)"
    pub fn change(&self) -> String {
        let shown = |bytes: usize| match bytes {
            0..1024 => format!("{bytes} B"),
            _ => format!("{:.1} KiB", bytes as f64 / 1024.0),
        };
        let mut change = format!("{} → {}", shown(self.old), shown(self.new));
        if self.old > 0 && self.new > 0 {
            let percent = ((self.new as f64 / self.old as f64 - 1.0) * 100.0).round();
            if percent != 0.0 {
                change += &format!(" ({percent:+}%)");
            }
        }
        change
    }
}

/// A line diff of each CRD, with sorted keys and no server-set parts, so that only content differs.
pub fn unified(old: Side, new: Side) -> String {
    let recorded = old.shared_with(new);
    old.paired_with(new).into_par_iter().map(|pair| unified_pair(&pair, recorded)).collect()
}

fn unified_pair(pair: &Namesakes, recorded: RecordedParts) -> String {
    let label = |side: &str, crd: Option<&LazyCrd>| match crd {
        Some(_) => format!("{side}/{}", pair.name),
        None => "/dev/null".to_owned(),
    };
    let (before, after) = rayon::join(|| text(pair.old, recorded), || text(pair.new, recorded));
    coloured(&unified::unified(&label("old", pair.old), &label("new", pair.new), &before, &after))
}

/// As much of a CRD as both sides know.
fn text(crd: Option<&LazyCrd>, recorded: RecordedParts) -> String {
    let mut out = String::new();
    match crd.map(LazyCrd::whole).as_deref() {
        Some(crd) if recorded.prose => yaml::to_yaml(&mut out, canonical::tidied(crd).to_data(), yaml::Style::V2),
        Some(crd) if recorded.hidden => out = snapshot::write(crd),
        Some(crd) => out = snapshot::write_visible(crd),
        None => {}
    }
    out
}

fn coloured(diff: &str) -> String {
    let mut out = String::with_capacity(diff.len());
    for (index, line) in diff.lines().enumerate() {
        let style = match line.as_bytes().first() {
            // The first two lines name the files.
            _ if index < 2 => Style::new().bold(),
            Some(b'-') => AnsiColor::Red.on_default(),
            Some(b'+') => AnsiColor::Green.on_default(),
            Some(b'@') => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        out += &format!("{style}{line}{style:#}\n");
    }
    out
}
