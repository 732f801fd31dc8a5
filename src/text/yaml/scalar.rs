//! Writes one string with the quoting and folding that go-yaml would choose.

use std::fmt::Write;

use super::resolve::looks_like_another_type;
use super::style::{Style, line_start};

const FOLD_AFTER: usize = 80;

#[derive(PartialEq)]
enum Quoting {
    Plain,
    Single,
    Double,
    Literal,
}

/// Whether a key needs the explicit `? ` form.
pub fn is_complex_key(key: &str) -> bool {
    key.len() > 128 || !key.bytes().all(|byte| byte.is_ascii_graphic()) && key.contains(is_break)
}

pub fn write_key(out: &mut String, key: &str, style: Style) {
    let word = key.starts_with(|first: char| first.is_ascii_alphabetic())
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    if word && (key.len() > 5 || !looks_like_another_type(key, false)) {
        return out.push_str(key);
    }
    // Bare, it would be read back as a merge.
    let quoting = if key == "<<" { Quoting::Double } else { choose(key, style) };
    write_quoted(out, key, quoting, None);
}

/// Continuation lines start at `indent`, which is `step` right of the parent.
pub fn write_value(out: &mut String, text: &str, indent: usize, step: usize, style: Style) {
    match choose(text, style) {
        Quoting::Literal => write_literal(out, text, indent, step),
        quoting => write_quoted(out, text, quoting, style.legacy.then_some(indent)),
    }
}

pub fn write_escaped(out: &mut String, text: &str) {
    write_quoted(out, text, Quoting::Double, None);
}

pub fn pad(out: &mut String, mut width: usize) {
    const SPACES: &str = "                                                                ";
    while width > 0 {
        let run = width.min(SPACES.len());
        out.push_str(&SPACES[..run]);
        width -= run;
    }
}

fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// go-yaml escapes all that lies outside the basic plane, emoji included. It leaves U+2028 and
/// U+2029 bare, but YAML 1.1 and 1.2 read those differently, so they are escaped too.
pub fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{A0}'..='\u{FFFD}')
        && !matches!(character, '\u{FEFF}' | '\u{2028}' | '\u{2029}')
}

fn choose(text: &str, style: Style) -> Quoting {
    let bytes = text.as_bytes();
    // No early exit, so that the scan is vectorised.
    let simple = bytes.iter().fold(true, |simple, byte| simple & (matches!(byte, b' '..=b'~') | (*byte == b'\n')));
    let has_tab = !simple && bytes.contains(&b'\t');
    if !simple && (has_tab && style.legacy || text.chars().any(|found| found != '\t' && !is_printable(found))) {
        return Quoting::Double;
    }
    if memchr::memchr(b'\n', bytes).is_some() {
        let space_ends_line =
            text.ends_with(' ') || memchr::memchr_iter(b'\n', bytes).any(|at| at > 0 && bytes[at - 1] == b' ');
        let tab_hides_indent = text.trim_start_matches('\n').starts_with('\t');
        return if space_ends_line || tab_hides_indent { Quoting::Double } else { Quoting::Literal };
    }
    if has_tab || looks_like_another_type(text, style.legacy) {
        return Quoting::Double;
    }
    let bad_start = match bytes {
        [b'-' | b'?' | b':'] | [b'-' | b'?' | b':', b' ', ..] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => true,
        [first, ..] => b" #,[]{}&*!|>'\"%@`".contains(first),
        [] => true,
    };
    let bad_inside = memchr::memchr2_iter(b':', b'#', bytes).any(|at| match bytes[at] {
        b':' => bytes.get(at + 1).is_none_or(|next| *next == b' '),
        _ => at > 0 && bytes[at - 1] == b' ',
    });
    if bad_start || bad_inside || text.ends_with(' ') { Quoting::Single } else { Quoting::Plain }
}

fn write_literal(out: &mut String, text: &str, indent: usize, step: usize) {
    out.push('|');
    if text.starts_with([' ', '\n']) {
        let _ = write!(out, "{step}");
    }
    if !text.ends_with('\n') {
        out.push('-');
    } else if text == "\n" || text.ends_with("\n\n") {
        out.push('+');
    }
    let (text, mut start) = (text.strip_suffix('\n').unwrap_or(text), 0);
    for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
        out.push('\n');
        if end > start {
            pad(out, indent);
            out.push_str(&text[start..end]);
        }
        start = end + 1;
    }
}

/// With `fold_to`, the first lone space past the margin becomes a line break.
fn write_quoted(out: &mut String, text: &str, quoting: Quoting, fold_to: Option<usize>) {
    let fold_to = fold_to.filter(|_| text.as_bytes().contains(&b' '));
    if quoting == Quoting::Plain && fold_to.is_none() {
        return out.push_str(text);
    }
    let mut column = out[line_start(out, out.len())..].chars().count();
    let quote = match quoting {
        Quoting::Single => "'",
        Quoting::Double => "\"",
        Quoting::Plain | Quoting::Literal => "",
    };
    out.push_str(quote);
    column += quote.len();
    let mut end = 0;
    let is_verbatim = quoting != Quoting::Double && !text.contains('\'');
    loop {
        // No space before the margin can fold, so text that needs no escapes goes in one piece up to it.
        let from = (end + if is_verbatim { (FOLD_AFTER + 1).saturating_sub(column) } else { 0 }).min(text.len());
        let word = &text[end..memchr::memchr(b' ', &text.as_bytes()[from..]).map_or(text.len(), |at| from + at)];
        let written = out.len();
        match quoting {
            Quoting::Single if word.contains('\'') => out.push_str(&word.replace('\'', "''")),
            Quoting::Double => word.chars().for_each(|character| escape(out, character)),
            _ => out.push_str(word),
        }
        column += out[written..].chars().count();
        end += word.len() + 1;
        let Some(rest) = text.get(end..) else { break };
        let may_fold = column > FOLD_AFTER && !word.is_empty() && !word.ends_with(' ') && !rest.is_empty();
        match fold_to.filter(|_| may_fold && (quoting == Quoting::Double || !rest.starts_with(' '))) {
            Some(indent) => {
                out.push('\n');
                pad(out, indent);
                column = indent;
                if rest.starts_with(' ') {
                    out.push('\\');
                    column += 1;
                }
            }
            None => {
                out.push(' ');
                column += 1;
            }
        }
    }
    out.push_str(quote);
}

fn escape(out: &mut String, character: char) {
    let letter = match character {
        '"' | '\\' => character,
        '\0' => '0',
        '\x07' => 'a',
        '\x08' => 'b',
        '\t' => 't',
        '\n' => 'n',
        '\x0B' => 'v',
        '\x0C' => 'f',
        '\r' => 'r',
        '\x1B' => 'e',
        '\u{85}' => 'N',
        '\u{2028}' => 'L',
        '\u{2029}' => 'P',
        _ if is_printable(character) => return out.push(character),
        _ => {
            let _ = match u32::from(character) {
                code @ ..=0xFF => write!(out, "\\x{code:02X}"),
                code @ ..=0xFFFF => write!(out, "\\u{code:04X}"),
                code => write!(out, "\\U{code:08X}"),
            };
            return;
        }
    };
    out.push('\\');
    out.push(letter);
}
