//! The text that `format` is called on.

use super::refusal::quoted;

pub enum Piece<'a> {
    Text(&'a str),
    Value { verb: char, precision: Option<usize> },
}

impl Piece<'_> {
    pub fn verb(&self) -> Option<char> {
        match self {
            Piece::Text(_) => None,
            Piece::Value { verb, .. } => Some(*verb),
        }
    }
}

pub fn parse(template: &str) -> Result<Vec<Piece<'_>>, String> {
    let mut pieces = Vec::new();
    let mut rest = template;
    while let Some((text, clause)) = rest.split_once('%') {
        let invalid =
            || format!("{} does not start with %s, %d, %f, %e, %b, %o, %x, %X or %%", quoted(&rest[text.len()..]));
        let (precision, after) = match clause.strip_prefix('.') {
            Some(digits) => {
                let after = digits.trim_start_matches(|found: char| found.is_ascii_digit());
                (Some(digits[..digits.len() - after.len()].parse().map_err(|_| invalid())?), after)
            }
            None => (None, clause),
        };
        let piece = match after.chars().next() {
            Some('%') if precision.is_none() => Piece::Text("%"),
            Some(verb) if "sdfeboxX".contains(verb) => Piece::Value { verb, precision },
            _ => return Err(invalid()),
        };
        pieces.extend([Piece::Text(text), piece]);
        rest = &after[1..];
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}
