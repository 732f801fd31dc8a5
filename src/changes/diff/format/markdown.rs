//! The summary as a GitHub comment or as upgrade notes. Users' text is always code, where nothing is a tag, link or mention.

use super::document::Size;
use super::summary::{Group, Part, Section, Tier, summarise, tally};
use super::{Witnesses, new_fields, witness};
use crate::changes::diff::change::Change;
use crate::changes::diff::wording::quote_reason;
use crate::files::unified::inert;

/// GitHub takes 65,536 characters. The rest is for the sizes, and for what a bot adds.
const BUDGET: usize = 55_000;
const SIZES_BUDGET: usize = 5_000;
/// A part with more lines than this is folded. Breaking changes get more room.
const OPEN_LINES: usize = 12;
const OPEN_BREAKING_LINES: usize = 50;
/// The most that is shown of one name or path.
const CODE_LENGTH: usize = 253;

pub fn render(changes: &[Change], witnesses: Witnesses, sizes: &[Size]) -> String {
    let mut out = format!("## CRD changes: {}\n", tally(changes));
    for part in summarise(changes.iter().filter(|change| !new_fields::tell_all_of(change))) {
        write_part(&mut out, &part, if part.impact.is_some() { witnesses } else { Witnesses::Hidden });
    }
    write_new_fields(&mut out, changes);
    let mut rows = String::new();
    for size in sizes {
        rows += &format!("| {} | {} |\n", size.crd.map_or("All that changed".to_owned(), code), size.change());
    }
    if !rows.is_empty() && out.len() + rows.len() < BUDGET + SIZES_BUDGET {
        out += &format!("\n| CRD | Size as JSON |\n|---|---|\n{rows}");
    }
    out
}

fn write_part(out: &mut String, part: &Part, witnesses: Witnesses) {
    *out += &format!("\n### {}\n", part.title());
    if let Some(impact) = part.impact {
        *out += &format!("\n{}\n", impact.advice());
    }
    let lines: Vec<String> = part.sections.iter().flat_map(|it| section(it, witnesses)).collect();
    let open_lines = if part.tier == Tier::Breaking { OPEN_BREAKING_LINES } else { OPEN_LINES };
    write_lines(out, &lines, open_lines);
}

fn write_new_fields(out: &mut String, changes: &[Change]) {
    let mut lines = vec![String::new()];
    for (type_name, rows) in new_fields::by_type(changes) {
        lines.push(format!("- {}", code(type_name)));
        for row in rows {
            // Those who read release notes have no overrides to edit.
            let advice = if row.has_line() { format!(": {}", row.advice()) } else { String::new() };
            lines.push(format!("  - {}", prose(&format!("{} {}{advice}", row.verdict(), row.place()))));
        }
    }
    if lines.len() > 1 {
        *out += &format!("\n### {}\n", new_fields::TITLE);
        write_lines(out, &lines, OPEN_LINES);
    }
}

/// They are folded if they are more than `open_lines`.
fn write_lines(out: &mut String, lines: &[String], open_lines: usize) {
    let is_folded = lines.len() > open_lines;
    if is_folded {
        *out += &format!("\n<details><summary>Show {} lines</summary>\n", lines.len());
    }
    for (shown, line) in lines.iter().enumerate() {
        if out.len() + line.len() >= BUDGET {
            *out += &format!("\n{} more lines do not fit here; `crdforge diff` prints them.\n", lines.len() - shown);
            break;
        }
        out.extend([line, "\n"]);
    }
    if is_folded {
        *out += "\n</details>\n";
    }
}

fn section(section: &Section, witnesses: Witnesses) -> Vec<String> {
    let mut lines = vec![String::new()];
    for (index, place) in section.places.iter().enumerate() {
        let start = if index == 0 { "In" } else { "and" };
        let end = if index + 1 == section.places.len() { ":\n" } else { "," };
        lines.push(format!("{start} {}{end}", place.describe(code)));
    }
    for group in &section.groups {
        lines.push(format!("- {} (`{}`)", prose(&group.message()), group.example.rule.id()));
        for path in &group.paths {
            // A path that starts with a space continues the one before it.
            let bullet = if path.starts_with(' ') { ' ' } else { '-' };
            lines.push(format!("  {bullet} {}", code(path.trim_start())));
        }
        if group.omitted > 0 {
            lines.push(format!("  - and {} more lines", group.omitted));
        }
        if witnesses == Witnesses::Shown {
            lines.push(witness_block(group));
        }
    }
    lines
}

/// One piece, so that the budget never cuts a code block short.
fn witness_block(group: &Group) -> String {
    let Some(witness) = group.witness else { return format!("  - {}", witness::NONE_FOUND) };
    let mut block = format!("  - {}: {}", witness.instruction(), prose(&quote_reason(&witness.detail)));
    let Some(lines) = witness::lines(witness) else { return format!("{block}. {}", witness::TOO_LARGE) };
    // Only a run of as many backticks would end the block.
    let longest_run = lines.iter().flat_map(|line| line.split(|other| other != '`')).map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    block += &format!("\n    {fence}yaml\n");
    for line in lines {
        block += &format!("    {line}\n");
    }
    block + "    " + &fence
}

/// A message, in which users' text stands between backticks.
fn prose(message: &str) -> String {
    let mut out = String::new();
    for (index, piece) in message.split('`').enumerate() {
        let is_users_text = index % 2 == 1;
        out += &if is_users_text { code(piece) } else { piece.to_owned() };
    }
    out
}

fn code(text: &str) -> String {
    let mut text = inert(text);
    if let Some((end, _)) = text.char_indices().nth(CODE_LENGTH) {
        text.replace_range(end.., "…");
    }
    if !text.is_empty() && !text.contains(['`', '<', '|']) && !text.contains("](") {
        return format!("`{text}`");
    }
    let escaped = text.chars().map(|character| match character {
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        _ if character.is_ascii_punctuation() && !".,-=".contains(character) => format!("&#{};", character as u32),
        _ => character.to_string(),
    });
    format!("<code>{}</code>", escaped.collect::<String>())
}
