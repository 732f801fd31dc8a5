//! Writes one string with the quoting and folding that go-yaml would choose.

use std::fmt::Write;

use super::resolve::{is_base_60, looks_like_another_type};
use super::style::{Style, line_start};

/// go-yaml v2 folds a line at the first space past this column.
const FOLD_AFTER: usize = 80;
/// The longest key that go-yaml writes without a `?`.
const LONGEST_SIMPLE_KEY: usize = 128;

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Plain,
    Single,
    Double,
    Literal,
}

/// Whether a key needs the explicit `? ` form.
pub fn is_complex_key(key: &str) -> bool {
    key.len() > LONGEST_SIMPLE_KEY || !key.bytes().all(|byte| byte.is_ascii_graphic()) && key.contains(is_break)
}

pub fn write_key(out: &mut String, key: &str, style: Style) {
    let is_word = key.starts_with(|first: char| first.is_ascii_alphabetic())
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    // No word longer than `false` means anything but itself, which spares most keys the look-up.
    if is_word && (key.len() > "false".len() || !looks_like_another_type(key)) {
        return out.push_str(key);
    }
    // Without quotes, `<<` would be read back as a merge.
    let quoting = if key == "<<" { Quoting::Double } else { choose(key, style) };
    write_quoted(out, key, quoting, None);
}

/// Continuation lines start at `indent`, which is `step` right of the parent.
pub fn write_value(out: &mut String, text: &str, indent: usize, step: usize, style: Style) {
    match choose(text, style) {
        Quoting::Literal => write_literal(out, text, indent, step),
        quoting => write_quoted(out, text, quoting, style.is_go_yaml_v2.then_some(indent)),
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
    // The scan has no early exit, so that the compiler can vectorise it.
    let is_ascii = bytes.iter().fold(true, |so_far, byte| so_far & (matches!(byte, b' '..=b'~') | (*byte == b'\n')));
    let has_tab = !is_ascii && bytes.contains(&b'\t');
    let needs_escapes = !is_ascii && text.chars().any(|found| found != '\t' && !is_printable(found));
    if needs_escapes || has_tab && style.is_go_yaml_v2 {
        return Quoting::Double;
    }
    if memchr::memchr(b'\n', bytes).is_some() {
        let space_ends_line =
            text.ends_with(' ') || memchr::memchr_iter(b'\n', bytes).any(|at| at > 0 && bytes[at - 1] == b' ');
        let tab_hides_indent = text.trim_start_matches('\n').starts_with('\t');
        return if space_ends_line || tab_hides_indent { Quoting::Double } else { Quoting::Literal };
    }
    if style.quotes_signs && matches!(text, "=" | "<<") {
        return Quoting::Double;
    }
    if has_tab || looks_like_another_type(text) || style.is_go_yaml_v2 && is_base_60(text) {
        return Quoting::Double;
    }
    if reads_as_syntax(bytes) { Quoting::Single } else { Quoting::Plain }
}

/// Whether some part of one line of text would be taken for YAML's own punctuation if it had no quotes.
fn reads_as_syntax(bytes: &[u8]) -> bool {
    let bad_start = match bytes {
        [b'-' | b'?' | b':'] | [b'-' | b'?' | b':', b' ', ..] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => true,
        [first, ..] => b" #,[]{}&*!|>'\"%@`".contains(first),
        [] => true,
    };
    let bad_inside = memchr::memchr2_iter(b':', b'#', bytes).any(|at| match bytes[at] {
        b':' => bytes.get(at + 1).is_none_or(|next| *next == b' '),
        _ => at > 0 && bytes[at - 1] == b' ',
    });
    bad_start || bad_inside || bytes.ends_with(b" ")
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
    let text = text.strip_suffix('\n').unwrap_or(text);
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
        out.push('\n');
        if end > start {
            pad(out, indent);
            out.push_str(&text[start..end]);
        }
        start = end + 1;
    }
}

/// With `fold_to`, the first lone space past the margin becomes a line break, and the next line has that indent.
fn write_quoted(out: &mut String, text: &str, quoting: Quoting, fold_to: Option<usize>) {
    let quote = match quoting {
        Quoting::Single => "'",
        Quoting::Double => "\"",
        Quoting::Plain | Quoting::Literal => "",
    };
    out.push_str(quote);
    match fold_to {
        Some(indent) if text.as_bytes().contains(&b' ') => write_folded(out, text, quoting, indent),
        _ => write_piece(out, text, quoting),
    }
    out.push_str(quote);
}

fn write_folded(out: &mut String, text: &str, quoting: Quoting, indent: usize) {
    let is_verbatim = quoting != Quoting::Double && !text.contains('\'');
    let mut column = out[line_start(out, out.len())..].chars().count();
    let mut rest = text;
    loop {
        // No space before the margin can fold, so text that needs no escapes goes in one piece up to it.
        let sure = if is_verbatim { (FOLD_AFTER + 1).saturating_sub(column).min(rest.len()) } else { 0 };
        let Some(distance) = memchr::memchr(b' ', &rest.as_bytes()[sure..]) else {
            return write_piece(out, rest, quoting);
        };
        let piece = &rest[..sure + distance];
        rest = &rest[piece.len() + 1..];
        let written = out.len();
        write_piece(out, piece, quoting);
        column += out[written..].chars().count();

        // A fold reads back as one space. Only between double quotes can a second one be saved, by a backslash.
        let follows_word = !piece.is_empty() && !piece.ends_with(' ');
        let can_resume = !rest.is_empty() && (quoting == Quoting::Double || !rest.starts_with(' '));
        if column > FOLD_AFTER && follows_word && can_resume {
            out.push('\n');
            pad(out, indent);
            column = indent;
            if rest.starts_with(' ') {
                out.push('\\');
                column += 1;
            }
        } else {
            out.push(' ');
            column += 1;
        }
    }
}

/// Text within one line, with the escapes that its quotes call for.
fn write_piece(out: &mut String, text: &str, quoting: Quoting) {
    match quoting {
        Quoting::Single if text.contains('\'') => out.push_str(&text.replace('\'', "''")),
        Quoting::Double => {
            for character in text.chars() {
                escape(out, character);
            }
        }
        _ => out.push_str(text),
    }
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
