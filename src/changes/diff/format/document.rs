//! What is said of whole CRDs rather than of single changes: their sizes and their line diffs.

use std::collections::BTreeSet;

use anstyle::{AnsiColor, Style};
use rayon::prelude::*;

use crate::changes::diff::change::Change;
use crate::changes::diff::side::{Knows, Side};
use crate::changes::snapshot;
use crate::crd::Crd;
use crate::crd::canonical;
use crate::files::unified;
use crate::text::data::ToData;
use crate::text::yaml;

/// The most CRDs whose sizes are listed one by one.
const SIZE_ROWS: usize = 8;

pub struct Size<'a> {
    /// `None` for the sum of all CRDs that changed.
    pub crd: Option<&'a str>,
    pub change: String,
}

/// The bytes of compact JSON before and after, largest difference first. A snapshot has no size.
pub fn sizes<'a>(changes: &[Change], old: Side<'a>, new: Side<'a>) -> Vec<Size<'a>> {
    if !old.shared_with(new).prose {
        return Vec::new();
    }
    let changed: BTreeSet<&str> = changes.iter().map(|change| change.crd.as_str()).collect();
    let bytes = |crd: Option<&Crd>| {
        crd.and_then(|crd| serde_json::to_vec(&tidied(crd).to_data()).ok()).map_or(0, |json| json.len())
    };
    let pairs = old.paired_with(new).into_par_iter().filter(|(name, ..)| changed.contains(name));
    let mut rows: Vec<_> = pairs.map(|(name, old, new)| (Some(name), bytes(old), bytes(new))).collect();
    rows.sort_by_key(|(_, old, new)| std::cmp::Reverse(old.abs_diff(*new)));
    if rows.len() > 1 {
        let total = (None, rows.iter().map(|row| row.1).sum(), rows.iter().map(|row| row.2).sum());
        rows.truncate(SIZE_ROWS);
        rows.push(total);
    }
    rows.into_iter().map(|(crd, old, new)| Size { crd, change: size_change(old, new) }).collect()
}

fn size_change(old: usize, new: usize) -> String {
    let shown = |bytes: usize| match bytes {
        0..1024 => format!("{bytes} B"),
        _ => format!("{:.1} KiB", bytes as f64 / 1024.0),
    };
    let percent = ((new as f64 / old as f64 - 1.0) * 100.0).round();
    let share = if percent.is_normal() && new > 0 { format!(" ({percent:+}%)") } else { String::new() };
    format!("{} → {}{share}", shown(old), shown(new))
}

/// With sorted keys and no server-set parts, so that only content differs.
pub fn unified(old: Side, new: Side) -> String {
    let knows = old.shared_with(new);
    let one = |(name, old, new): (&str, Option<&Crd>, Option<&Crd>)| {
        let label = |side: &str, crd: Option<&Crd>| crd.map_or("/dev/null".to_owned(), |_| format!("{side}/{name}"));
        let (before, after) = rayon::join(|| text(old, knows), || text(new, knows));
        coloured(&unified::unified(&label("old", old), &label("new", new), &before, &after))
    };
    old.paired_with(new).into_par_iter().map(one).collect()
}

fn text(crd: Option<&Crd>, knows: Knows) -> String {
    let mut out = String::new();
    match crd {
        Some(crd) if knows.prose => yaml::to_yaml(&mut out, tidied(crd).to_data(), yaml::Style::V2),
        Some(crd) if knows.hidden => out = snapshot::write(crd),
        Some(crd) => out = snapshot::write_visible(crd),
        None => {}
    }
    out
}

fn tidied(crd: &Crd) -> Crd {
    Crd::new(canonical::document(crd), crd.schemas.clone())
}

fn coloured(diff: &str) -> String {
    let mut out = String::with_capacity(diff.len());
    for (index, line) in diff.lines().enumerate() {
        let style = match line.as_bytes().first() {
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
