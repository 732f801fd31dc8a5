//! Finds the end of a list or map in brackets without reading it.

use crate::text::limits;

pub enum Skipped {
    /// The offset after the closing bracket.
    To(usize),
    /// The offset of a bracket that is nested too deeply.
    TooDeep(usize),
    /// It is not closed, or holds something unusual.
    Unsure,
}

/// `start` is an opening bracket that stands `depth` levels deep.
pub fn skip(bytes: &[u8], start: usize, depth: usize) -> Skipped {
    let mut open = 0;
    // Within a scalar without quotes, as in `it's`, a quote is an ordinary character.
    let mut is_in_plain_scalar = false;
    let mut at = start;
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'[' | b'{' if depth + open > limits::YAML_DEPTH.max => return Skipped::TooDeep(at),
            b'[' | b'{' => {
                open += 1;
                is_in_plain_scalar = false;
            }
            b']' | b'}' if open == 1 => return Skipped::To(at + 1),
            b']' | b'}' => open -= 1,
            b',' => is_in_plain_scalar = false,
            b':' if !is_in_plain_scalar || bytes.get(at + 1).is_some_and(u8::is_ascii_whitespace) => {
                is_in_plain_scalar = false
            }
            // After an anchor, a tag or a `?`, a quote does start a string. The full parser can tell.
            b'&' | b'!' | b'?' if !is_in_plain_scalar => break,
            b'"' | b'\'' if !is_in_plain_scalar => at = closing_quote(bytes, at),
            b'#' if !is_in_plain_scalar || bytes[at - 1].is_ascii_whitespace() => {
                at += memchr::memchr(b'\n', &bytes[at..]).unwrap_or(bytes.len());
            }
            b' ' | b'\t' | b'\n' => {}
            _ => is_in_plain_scalar = true,
        }
        at += 1;
    }
    Skipped::Unsure
}

/// The `''` within single quotes needs no care: it reads as the end of one string and the start of another.
fn closing_quote(bytes: &[u8], opening: usize) -> usize {
    let quote = bytes[opening];
    let mut at = opening + 1;
    while bytes.get(at).is_some_and(|byte| *byte != quote) {
        at += if quote == b'"' && bytes[at] == b'\\' { 2 } else { 1 };
    }
    at
}
