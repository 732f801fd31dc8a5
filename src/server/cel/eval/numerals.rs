//! Takes apart the numbers in durations, timestamps and quantities.

/// A number as it is written, without its sign. Either run of digits may be empty.
pub struct Decimal<'a> {
    pub whole: &'a str,
    pub fraction: &'a str,
    /// The text after the number.
    pub rest: &'a str,
}

/// The digits at the start, and what follows them.
pub fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

pub fn without_sign(text: &str) -> &str {
    text.strip_prefix(['-', '+']).unwrap_or(text)
}

impl Decimal<'_> {
    pub fn starting(text: &str) -> Decimal<'_> {
        let (whole, rest) = split_digits(text);
        let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        Decimal { whole, fraction, rest }
    }

    pub fn has_digits(&self) -> bool {
        !self.whole.is_empty() || !self.fraction.is_empty()
    }
}
