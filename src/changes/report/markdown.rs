//! The summary as a GitHub comment or as upgrade notes. Users' text is code, where nothing is a tag, link or mention.
//! Only a description that has no such thing stays plain.

use super::summary::{Descriptions, Group, Part, Section, Tier, summarise, tally};
use super::{Witnesses, new_fields, witness};
use crate::changes::model::change::{Change, Excuse};
use crate::changes::model::rule::{Rule, Severity};
use crate::changes::model::wording::quote_reason;
use crate::files::unified::inert;

/// GitHub takes 65,536 characters. The rest is for what a bot adds.
const BUDGET: usize = 60_000;
/// A part with more lines than this is folded. Breaking changes get more room.
const OPEN_LINES: usize = 12;
const OPEN_BREAKING_LINES: usize = 50;
/// The most that is shown of one name or path.
const CODE_LENGTH: usize = 253;

pub fn render(changes: &[Change], witnesses: Witnesses) -> String {
    let news: Vec<&Change> = changes.iter().filter(|change| !is_rewording(change)).collect();
    if news.is_empty() && !changes.is_empty() {
        return "## CRD changes: only descriptions, messages or version stamps\n".to_owned();
    }

    let mut out = format!("## CRD changes: {}\n", tally(news.iter().copied()));
    for part in summarise(news.into_iter().filter(|change| !new_fields::tell_all_of(change)), Descriptions::Shown) {
        write_part(&mut out, &part, if part.impact.is_some() { witnesses } else { Witnesses::Hidden });
    }
    write_new_fields(&mut out, changes);
    out
}

/// Whether it is of no use to a reader of release notes. A version stamp counts as a description.
fn is_rewording(change: &Change) -> bool {
    change.severity == Severity::Cosmetic && matches!(change.cause, Rule::DescriptionChanged | Rule::CelReworded)
}

fn write_part(out: &mut String, part: &Part, witnesses: Witnesses) {
    *out += &format!("\n### {}\n", part.title());
    if let Some(impact) = part.impact {
        *out += &format!("\n{}\n", impact.advice());
    }
    let lines: Vec<String> = part.sections.iter().flat_map(|it| section(it, witnesses)).collect();
    let open_lines = if part.tier <= Tier::Caution { OPEN_BREAKING_LINES } else { OPEN_LINES };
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
        let description = group.description.and_then(first_sentence).map(|it| format!(": {it}")).unwrap_or_default();
        // A waiver's reason is written for the readers of the notes, and gets a line of its own.
        let (message, reason) = match &group.example.excuse {
            Some(Excuse::Waived(reason)) => (group.what_happened(), Some(reason)),
            _ => (group.message(), None),
        };
        lines.push(format!("- {} (`{}`){description}", prose(&message), group.example.rule.id()));
        for path in &group.paths {
            // A path that starts with a space continues the one before it.
            let bullet = if path.starts_with(' ') { ' ' } else { '-' };
            lines.push(format!("  {bullet} {}", code(path.trim_start())));
        }
        if group.omitted > 0 {
            lines.push(format!("  - and {} more lines", group.omitted));
        }
        lines.extend(reason.map(|reason| format!("  - Reason: {}", plain_or_code(reason))));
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

/// Of a description, on one line.
fn first_sentence(description: &str) -> Option<String> {
    let paragraph = description.trim().lines().take_while(|line| !line.trim().is_empty());
    let mut text = paragraph.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    // The full stop in "e.g. 5" ends no sentence.
    let ends_sentence =
        |stop: &usize| text[stop + 2..].starts_with(char::is_uppercase) && !text[..*stop].ends_with(".g");
    if let Some(stop) = text.match_indices(". ").map(|(stop, _)| stop).find(ends_sentence) {
        text.truncate(stop + 1);
    }
    (!text.is_empty()).then(|| plain_or_code(&text))
}

/// Users' text on one line. It is plain only if nothing in it can be markup.
fn plain_or_code(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let has_no_markup = text.chars().all(|letter| letter.is_alphanumeric() || " .,;'\"()-/%?".contains(letter));
    let is_plain = has_no_markup && !text.to_lowercase().contains("www.") && text.len() <= CODE_LENGTH;
    if is_plain { text } else { code(&text.replace('`', "'")) }
}

fn code(text: &str) -> String {
    let mut text = inert(text);
    if let Some((end, _)) = text.char_indices().nth(CODE_LENGTH) {
        text.replace_range(end.., "…");
    }
    // Between backticks these are text too, but people move pieces of the notes into other documents.
    let opens_tag = |rest: &str| rest.starts_with(|next: char| next.is_ascii_alphabetic() || "/!?".contains(next));
    let has_markup = text.contains('`') || text.contains("](") || text.split('<').skip(1).any(opens_tag);
    if !text.is_empty() && !has_markup {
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
