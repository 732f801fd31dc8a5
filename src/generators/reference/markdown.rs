//! Users' text as Markdown that shows just that text, on GitHub and in the usual site generators.

use std::fmt::Write;

use crate::text::diagnostic::printable;

/// A table's cell is one line of Markdown, so lines within it are parted by this.
pub const LINE_BREAK: &str = "<br />";

/// Text of any length as one line of Markdown. What the author put between backquotes is shown as code.
pub fn prose(text: &str) -> String {
    let mut out = String::new();
    for line in unwrapped(text) {
        if !out.is_empty() {
            out.push_str(LINE_BREAK);
        }
        let indentation = line.len() - line.trim_start().len();
        out += &"&nbsp;".repeat(indentation);
        let line = line.trim_start();
        let pieces: Vec<&str> = line.split('`').collect();
        let are_paired = !pieces.len().is_multiple_of(2) && !line.contains("``");
        if !are_paired {
            out += &escaped(line);
            continue;
        }
        for (index, piece) in pieces.into_iter().enumerate() {
            out += &if index.is_multiple_of(2) { escaped(piece) } else { code(piece) };
        }
    }
    with_harmless_start(out)
}

/// Joins the lines that were broken only to fit a width. An empty line parts paragraphs. The lines of an example, which is
/// indented or stands between fences, stay as they are.
fn unwrapped(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let (mut is_fenced, mut is_in_list, mut follows_example) = (false, false, false);
    for line in text.trim_matches('\n').trim_end().lines() {
        let content = line.trim().replace('\t', " ");
        let is_indented = line.starts_with([' ', '\t']);
        let is_fence = content.starts_with("```");
        // The further lines of a list's item are indented too.
        is_in_list = (is_in_list && is_indented) || (!content.is_empty() && !goes_on(&content) && !follows_example);
        let is_example = is_fenced || is_fence || (is_indented && !is_in_list && !lines.is_empty());
        is_fenced ^= is_fence;
        match lines.last_mut() {
            Some(last) if last.is_empty() && content.is_empty() => {}
            _ if is_example => lines.push(line.trim_end().replace('\t', "  ")),
            Some(last) if !last.is_empty() && !last.ends_with(['.', ':']) && goes_on(&content) && !follows_example => {
                last.push(' ');
                last.push_str(&content);
            }
            _ => lines.push(content),
        }
        follows_example = is_example;
    }
    lines
}

/// Whether a line may be the rest of a sentence, and is no item of a list.
fn goes_on(line: &str) -> bool {
    let after_number = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let is_numbered = after_number.len() < line.len() && after_number.starts_with(". ");
    !line.is_empty() && !is_numbered && !["- ", "* ", "Deprecated:"].iter().any(|start| line.starts_with(start))
}

/// At the start of a paragraph, `#`, `-` or `1.` would make it a heading or a list.
fn with_harmless_start(mut line: String) -> String {
    let digits = line.len() - line.trim_start_matches(|letter: char| letter.is_ascii_digit()).len();
    let marks: &[char] = if digits == 0 { &['#', '-', '+', '=', ':'] } else { &['.', ')'] };
    if line[digits..].starts_with(marks) {
        let mark = line.remove(digits);
        line.insert_str(digits, &format!("&#{};", u32::from(mark)));
    }
    line
}

/// Character references are the one escape that every flavour of Markdown reads. Braces are escaped for the site
/// generators that take them for a template.
pub fn escaped(text: &str) -> String {
    let characters: Vec<char> = printable(text).chars().collect();
    let mut out = String::with_capacity(text.len());
    for (at, character) in characters.iter().copied().enumerate() {
        let is_letter = |at: Option<usize>| at.and_then(|at| characters.get(at)).is_some_and(|it| it.is_alphanumeric());
        match character {
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            '_' if is_letter(at.checked_sub(1)) && is_letter(Some(at + 1)) => out.push(character),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '{' | '}' => {
                let _ = write!(out, "&#{};", u32::from(character));
            }
            _ => out.push(character),
        }
    }
    out
}

pub fn code(text: &str) -> String {
    let is_plain = !text.trim().is_empty() && !["`", "|", "{{", "{%"].iter().any(|mark| text.contains(mark));
    if is_plain { format!("`{}`", printable(text)) } else { format!("<code>{}</code>", escaped(text)) }
}

/// A name as part of a heading. It keeps only the characters from which all renderers make the same anchor.
pub fn heading_word(name: &str) -> String {
    let is_kept = |letter: char| letter.is_ascii_alphanumeric() || letter == '.' || letter == '/';
    let words: Vec<&str> = name.split(|letter| !is_kept(letter)).filter(|word| !word.is_empty()).collect();
    if words.iter().any(|word| word.contains(char::is_alphanumeric)) { words.join("-") } else { "unnamed".to_owned() }
}

/// The anchor that GitHub and MkDocs give a heading of such words.
pub fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|letter| letter.is_ascii_alphanumeric() || *letter == '-' || *letter == ' ');
    kept.collect::<String>().to_ascii_lowercase().replace(' ', "-")
}

pub fn link_to(heading: &str) -> String {
    format!("[{heading}](#{})", anchor(heading))
}
