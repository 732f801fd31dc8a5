//! Go's number literals. controller-gen finds one with Go's scanner, and then reads it with `Atoi` or `ParseFloat`, each of
//! which takes only some of them.

/// What starts like a number, with its sign.
pub struct Literal<'a> {
    pub text: &'a str,
    /// It has a point or an exponent.
    pub is_float: bool,
    /// Go's scanner takes it without complaint. It refuses `09`, `1_` and `1e`.
    pub is_valid: bool,
}

impl<'a> Literal<'a> {
    /// The one at the start of `text`, if any.
    pub fn at_start_of(text: &'a str) -> Option<Literal<'a>> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        if !unsigned.strip_prefix('.').unwrap_or(unsigned).starts_with(|first: char| first.is_ascii_digit()) {
            return None;
        }
        let radix = match unsigned.get(..2).map(str::to_ascii_lowercase).as_deref() {
            Some("0x") => 16,
            Some("0o") => 8,
            Some("0b") => 2,
            _ => 10,
        };

        // The scanner takes any decimal digit, and complains afterwards.
        let split_digits = |text: &'a str, radix: u32| {
            text.split_at(
                text.find(|letter: char| !letter.is_digit(radix.max(10)) && letter != '_').unwrap_or(text.len()),
            )
        };
        let (whole, rest) = split_digits(if radix == 10 { unsigned } else { &unsigned[2..] }, radix);
        let has_point = rest.starts_with('.');
        let (fraction, rest) = if has_point { split_digits(&rest[1..], radix) } else { ("", rest) };
        let has_exponent = rest.starts_with(['e', 'E', 'p', 'P']);
        let is_binary_exponent = rest.starts_with(['p', 'P']);
        let (exponent, rest) = match has_exponent {
            true => split_digits(rest[1..].strip_prefix(['+', '-']).unwrap_or(&rest[1..]), 10),
            false => ("", rest),
        };

        let is_float = has_point || has_exponent;
        let whole = if radix == 10 { whole } else { whole.strip_prefix('_').unwrap_or(whole) };
        let separates_digits = |part: &&str| part.is_empty() || part.split('_').all(|digits| !digits.is_empty());
        let integer_radix = if radix == 10 && whole.starts_with('0') { 8 } else { radix };
        let fits_its_radix = match is_float {
            true => (radix == 10 && !is_binary_exponent) || (radix == 16 && is_binary_exponent),
            false => whole.chars().all(|digit| digit == '_' || digit.is_digit(integer_radix)),
        };
        let is_whole = !(whole.is_empty() && fraction.is_empty()) && has_exponent != exponent.is_empty();
        let is_valid = fits_its_radix && is_whole && [whole, fraction, exponent].iter().all(separates_digits);
        Some(Literal { text: &text[..text.len() - rest.len()], is_float, is_valid })
    }

    /// Only plain decimal digits make one, so `010` is ten.
    pub fn integer(&self) -> Option<i64> {
        if self.is_valid { self.text.parse().ok() } else { None }
    }

    pub fn float(&self) -> Option<f64> {
        if !self.is_valid {
            return None;
        }
        let text = self.text.replace('_', "").to_ascii_lowercase();
        let Some((sign, hexadecimal)) = text.split_once("0x") else { return text.parse().ok() };
        let (digits, exponent) = hexadecimal.split_once('p')?;
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()? as f64;
        let magnitude = mantissa * (exponent.parse::<f64>().ok()? - 4.0 * fraction.len() as f64).exp2();
        Some(if sign.is_empty() { magnitude } else { -magnitude })
    }
}
