//! Go's string literals, which markers and struct tags both hold.

/// The letters that may follow a backslash, and the byte that each stands for.
const SIMPLE_ESCAPES: [(u8, u8); 9] = [
    (b'a', 0x07),
    (b'b', 0x08),
    (b'f', 0x0C),
    (b'n', b'\n'),
    (b'r', b'\r'),
    (b't', b'\t'),
    (b'v', 0x0B),
    (b'\\', b'\\'),
    (b'"', b'"'),
];

/// The length of the literal that `text` starts with, quotes included. `None` if it is not closed.
pub fn literal_length(text: &str) -> Option<usize> {
    let mut characters = text.char_indices();
    let (_, quote) = characters.next()?;
    while let Some((at, character)) = characters.next() {
        if character == quote {
            return Some(at + 1);
        }
        // Between backquotes a backslash is an ordinary character.
        if character == '\\' && quote == '"' {
            characters.next();
        }
    }
    None
}

/// The value of a literal that is given with its quotes. As Go's `strconv.Unquote`.
pub fn unquote(literal: &str) -> Option<String> {
    let inner = literal.get(1..literal.len().checked_sub(1)?)?;
    if literal.starts_with('`') || !inner.contains('\\') {
        return Some(inner.replace('\r', ""));
    }
    let mut bytes = Vec::with_capacity(inner.len());
    let mut rest = inner;
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        rest = push_escape(escape, &mut bytes)?;
    }
    bytes.extend(rest.bytes());
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Decodes the escape that follows a backslash, and gives the text after it.
fn push_escape<'a>(escape: &'a str, bytes: &mut Vec<u8>) -> Option<&'a str> {
    let letter = *escape.as_bytes().first()?;
    match letter {
        b'x' | b'0'..=b'7' => {
            let (code, rest) = if letter == b'x' { digits(&escape[1..], 2, 16)? } else { digits(escape, 3, 8)? };
            bytes.push(u8::try_from(code).ok()?);
            Some(rest)
        }
        b'u' | b'U' => {
            let count = if letter == b'u' { 4 } else { 8 };
            let (code, rest) = digits(&escape[1..], count, 16)?;
            bytes.extend(char::from_u32(code)?.to_string().bytes());
            Some(rest)
        }
        _ => {
            let (_, byte) = SIMPLE_ESCAPES.iter().find(|(known, _)| *known == letter)?;
            bytes.push(*byte);
            Some(&escape[1..])
        }
    }
}

/// The number that the first `count` characters spell, and the text after them.
fn digits(text: &str, count: usize, radix: u32) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at_checked(count)?;
    // Rust's parser would take a sign.
    if digits.starts_with('+') {
        return None;
    }
    Some((u32::from_str_radix(digits, radix).ok()?, rest))
}
