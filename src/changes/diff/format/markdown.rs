//! The summary as a GitHub comment. Users' text is always code, where nothing is a tag, link or mention.

use super::document::Size;
use super::summary::{Section, Tier, summarise, tally};
use crate::changes::diff::change::Change;
use crate::files::unified::inert;

/// GitHub takes 65,536 characters. The rest is for the sizes, and for what a bot adds.
const BUDGET: usize = 55_000;
/// A part with more lines than this is folded. Breaking changes get more room.
const OPEN_LINES: usize = 12;
const OPEN_BREAKING_LINES: usize = 50;
/// The most that is shown of one name or path.
const CODE_LENGTH: usize = 253;

pub fn render(changes: &[Change], sizes: &[Size]) -> String {
    let mut out = format!("## CRD changes: {}\n", tally(changes));
    for (tier, sections) in summarise(changes) {
        let lines: Vec<String> = sections.iter().flat_map(section).collect();
        let is_folded = lines.len() > if tier == Tier::Breaking { OPEN_BREAKING_LINES } else { OPEN_LINES };
        out += &format!("\n### {}\n", tier.title());
        if is_folded {
            out += &format!("\n<details><summary>Show {} lines</summary>\n", lines.len());
        }
        let mut shown = 0;
        while let Some(line) = lines.get(shown).filter(|line| out.len() + line.len() < BUDGET) {
            out.extend([line, "\n"]);
            shown += 1;
        }
        if shown < lines.len() {
            out += &format!("\n{} more lines do not fit here; `crdforge diff` prints them.\n", lines.len() - shown);
        }
        if is_folded {
            out += "\n</details>\n";
        }
    }
    let rows = sizes
        .iter()
        .map(|size| format!("| {} | {} |\n", size.crd.map_or("All that changed".to_owned(), code), size.change()));
    let rows: String = rows.collect();
    if !rows.is_empty() && out.len() + rows.len() < BUDGET + 5_000 {
        out += &format!("\n| CRD | Size as JSON |\n|---|---|\n{rows}");
    }
    out
}

fn section(section: &Section) -> Vec<String> {
    let mut lines = vec![String::new()];
    let last = section.places.len().saturating_sub(1);
    for (index, place) in section.places.iter().enumerate() {
        lines.push(format!(
            "{} {}{}",
            if index == 0 { "In" } else { "and" },
            place.describe(code),
            if index == last { ":\n" } else { "," }
        ));
    }
    for group in &section.groups {
        let message = group.message();
        let parts = message
            .split('`')
            .enumerate()
            .map(|(index, part)| if index % 2 == 1 { code(part) } else { part.to_owned() });
        lines.push(format!("- {} (`{}`)", parts.collect::<String>(), group.example.rule.id()));
        for path in &group.paths {
            let bullet = if path.starts_with(' ') { ' ' } else { '-' };
            lines.push(format!("  {bullet} {}", code(path.trim_start())));
        }
        lines.extend((group.omitted > 0).then(|| format!("  - and {} more lines", group.omitted)));
    }
    lines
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
