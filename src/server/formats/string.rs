//! The string formats that the API server knows, each as lax or as strict as it is in kube-openapi's
//! pkg/validation/strfmt.

use std::net::Ipv6Addr;

use jiff::civil::Date;

use super::url::Url;
use super::{name, pattern};

pub struct Format {
    pub name: &'static str,
    pub accepts: fn(&str) -> bool,
    /// The formats for Kubernetes' own names came later than the rest, so not every server has them.
    pub is_name_format: bool,
}

const fn format(name: &'static str, accepts: fn(&str) -> bool) -> Format {
    Format { name, accepts, is_name_format: false }
}

pub const FORMATS: &[Format] = &[
    format("date-time", is_date_time),
    format("date", is_date),
    format("duration", is_duration),
    format("byte", is_base64),
    format("password", |_| true),
    format("uri", |text| Url::of_request(text).is_some()),
    format("email", is_email),
    format("hostname", is_hostname),
    format("ipv4", |text| text.contains('.') && address_bits(text).is_some()),
    format("ipv6", |text| text.parse::<Ipv6Addr>().is_ok()),
    format("cidr", is_cidr),
    format("mac", is_mac),
    format("uuid", |text| uuid_digits(text).is_some()),
    format("uuid3", |text| uuid_digits(text).is_some_and(|digits| digits[UUID_VERSION] == b'3')),
    format("uuid4", |text| is_rfc_uuid(text, b'4')),
    format("uuid5", |text| is_rfc_uuid(text, b'5')),
    format("bsonobjectid", |text| is_hex(text, 24)),
    format("isbn", |text| is_isbn10(text) || is_isbn13(text)),
    format("isbn10", is_isbn10),
    format("isbn13", is_isbn13),
    format("creditcard", is_card_number),
    format("ssn", |text| has_layout(&text.replace(' ', "-"), "000-00-0000")),
    format("hexcolor", is_hex_color),
    format("rgbcolor", is_rgb),
    Format { is_name_format: true, ..format("k8s-short-name", name::LABEL.accepts) },
    Format { is_name_format: true, ..format("k8s-long-name", name::SUBDOMAIN.accepts) },
];

/// Hyphens in a format's name do not count.
pub fn find(name: &str) -> Option<&'static Format> {
    let letters = |name| str::bytes(name).filter(|byte| *byte != b'-');
    FORMATS.iter().find(|format| letters(format.name).eq(letters(name)))
}

fn fits(pattern: &str, text: &str) -> bool {
    pattern::matches(pattern, text) == Ok(true)
}

/// In a layout, `0` stands for any digit.
fn has_layout(text: &str, layout: &str) -> bool {
    text.len() == layout.len()
        && text.bytes().zip(layout.bytes()).all(|(byte, slot)| byte == slot || (slot == b'0' && byte.is_ascii_digit()))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_date(text: &str) -> bool {
    has_layout(text, "0000-00-00") && text.parse::<Date>().is_ok()
}

/// This is laxer than RFC 3339: any character may stand before the fraction, an offset may be any two pairs of
/// digits, and whatever follows a second `T` is not looked at.
pub fn is_date_time(text: &str) -> bool {
    let mut parts = text.split(['T', 't']);
    let (Some(date), Some(time)) = (parts.next(), parts.next()) else { return false };
    let Some((clock, fraction)) = without_zone(time).and_then(|local| local.split_at_checked("00:00:00".len())) else {
        return false;
    };
    let is_fraction = fraction.is_empty() || fraction.strip_prefix(|first| first != '\n').is_some_and(is_digits);
    is_date(date) && is_clock(clock) && is_fraction
}

/// A time of day less its `Z` or its offset. `None` if it has neither.
fn without_zone(time: &str) -> Option<&str> {
    if let Some(local) = time.strip_suffix(['Z', 'z']) {
        return Some(local);
    }
    let (before, offset) = time.split_at_checked(time.len().checked_sub("00:00".len())?)?;
    if has_layout(offset, "00:00") { before.strip_suffix(['+', '-']) } else { None }
}

/// There are no leap seconds.
fn is_clock(text: &str) -> bool {
    has_layout(text, "00:00:00") && text.split(':').zip(["23", "59", "59"]).all(|(digits, most)| digits <= most)
}

/// Go's `1h30m`, or any text with a count and a unit somewhere in it, such as `3 days`.
fn is_duration(text: &str) -> bool {
    worded_duration(text).is_some() || fits(r"^[-+]?(0|((\d{1,18}(\.\d*)?|\.\d+)([nuµμm]?s|m|h))+)$", text)
}

/// The nanoseconds in a text such as `3 days 4 hr`, as the second half of `ParseDuration` in kube-openapi's strfmt.
pub fn worded_duration(text: &str) -> Option<i64> {
    const SECOND: i64 = 1_000_000_000;
    /// The symbols of a unit, the start of its name, and its nanoseconds.
    const UNITS: [(&[&str], &str, i64); 8] = [
        (&["ns"], "nano", 1),
        (&["us", "µs"], "micro", 1000),
        (&["ms"], "milli", 1_000_000),
        (&["s"], "sec", SECOND),
        (&["m"], "min", 60 * SECOND),
        (&["h", "hr"], "hour", 3600 * SECOND),
        (&["d"], "day", 24 * 3600 * SECOND),
        (&["w", "wk"], "week", 7 * 24 * 3600 * SECOND),
    ];
    let mut total: Option<i64> = None;
    let mut rest = text;
    while let Some(start) = rest.find(|found: char| found.is_ascii_digit()) {
        let (digits, after_count) = split_run(&rest[start..], |found| found.is_ascii_digit());
        let (word, after_word) =
            split_run(after_count.trim_ascii_start(), |found| found.is_ascii_alphabetic() || found == 'µ');
        rest = after_word;
        if word.is_empty() {
            continue;
        }
        // One count that overflows spoils the whole text, whatever word follows it.
        let count: i64 = digits.parse().ok()?;
        let word = word.to_ascii_lowercase();
        for (symbols, name, nanoseconds) in UNITS {
            if symbols.contains(&word.as_str()) || word.starts_with(name) {
                total = Some(total.unwrap_or(0).wrapping_add(count.wrapping_mul(nanoseconds)));
            }
        }
    }
    total
}

/// The characters at the start of a text that belong to a run, and the rest.
fn split_run(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|found| !belongs(found)).unwrap_or(text.len()))
}

fn is_base64(text: &str) -> bool {
    let body = text.strip_suffix("==").or(text.strip_suffix('=')).unwrap_or(text);
    !text.is_empty()
        && text.len().is_multiple_of(4)
        && body.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte))
}

/// One RFC 5322 mailbox, with or without a display name, alone or as the only member of a group.
fn is_email(text: &str) -> bool {
    const ATOM: &str = r#"[^\x00- \x7f()<>\[\]:;@\\,".]+"#;
    const QUOTED: &str = r#"([^\x00-\x08\n-\x1f\x7f"\\]|\\[^\x00-\x08\n-\x1f\x7f])"#;
    const COMMENTS: &str = r"([ \t]|\(([^()\\]|\\.|\([^()]*\))*\))*";
    let dotted = format!(r"{ATOM}(\.{ATOM})*");
    let address = format!(r#"[ \t]*({dotted}|"{QUOTED}+")@[ \t]*({dotted}|\[[[:xdigit:]]*[.:][[:xdigit:].:]+\])"#);
    let phrase = format!(r#"([ \t]*({ATOM}|\.|"{QUOTED}*"))+[ \t]*"#);
    let mailbox = format!(r"({address}|({phrase}|[ \t]*)<{address}>){COMMENTS}");
    fits(&format!("^({mailbox}|{phrase}:{mailbox};{COMMENTS})$"), text)
}

/// A name without dots may hold a hyphen only in second place.
fn is_hostname(text: &str) -> bool {
    let is_word = |word: &str| word.is_empty() || fits(r"^[\d\pS\pL]+$", word);
    let is_label = |label: &str| {
        !label.is_empty() && !label.starts_with('-') && !label.ends_with('-') && label.split('-').all(is_word)
    };
    let has_shape = match (text.rsplit_once('.'), text.split_once('-')) {
        (Some((labels, top)), _) => labels.split('.').all(is_label) && fits(r"^\pL\pL+$", top),
        (None, Some((first, rest))) => first.chars().count() == 1 && is_word(first) && is_word(rest),
        (None, None) => is_label(text),
    };
    has_shape && text.len() <= 255 && text.split('.').all(|label| label.len() <= 63)
}

/// The width of an IP address, whose numbers may have leading zeros.
fn address_bits(text: &str) -> Option<u8> {
    let is_quad = |text: &str| {
        text.split('.').count() == 4 && text.split('.').all(|part| is_digits(part) && part.parse::<u8>().is_ok())
    };
    if !text.contains(':') {
        return is_quad(text).then_some(32);
    }
    // Rust's parser refuses the leading zeros, so each group is first made plain.
    let plain = text.split(':').map(|group| {
        if is_quad(group) {
            return "0.0.0.0";
        }
        if group.is_empty() || group.contains('.') {
            return group;
        }
        let digits = group.trim_start_matches('0');
        if digits.is_empty() { "0" } else { digits }
    });
    plain.collect::<Vec<_>>().join(":").parse::<Ipv6Addr>().ok().map(|_| 128)
}

fn is_cidr(text: &str) -> bool {
    let Some((address, prefix)) = text.split_once('/') else { return false };
    is_digits(prefix) && address_bits(address).zip(prefix.parse::<u8>().ok()).is_some_and(|(bits, used)| used <= bits)
}

/// Six, eight or twenty bytes, in groups of one or two.
fn is_mac(text: &str) -> bool {
    const DIGIT_COUNTS: [usize; 3] = [12, 16, 40];
    [(':', 2), ('-', 2), ('.', 4)].into_iter().any(|(separator, width)| {
        text.split(separator).all(|group| is_hex(group, width))
            && DIGIT_COUNTS.contains(&(text.split(separator).count() * width))
    })
}

/// The indexes among a UUID's digits of those that give its version and its variant.
const UUID_VERSION: usize = 12;
const UUID_VARIANT: usize = 16;

/// Each of a UUID's hyphens is optional.
fn uuid_digits(text: &str) -> Option<Vec<u8>> {
    let mut digits = Vec::new();
    let mut rest = text;
    for length in [8, 4, 4, 4, 12] {
        if !digits.is_empty() {
            rest = rest.strip_prefix('-').unwrap_or(rest);
        }
        let (group, after) = rest.split_at_checked(length).filter(|(group, _)| is_hex(group, length))?;
        digits.extend(group.bytes());
        rest = after;
    }
    rest.is_empty().then_some(digits)
}

fn is_rfc_uuid(text: &str, version: u8) -> bool {
    uuid_digits(text).is_some_and(|digits| digits[UUID_VERSION] == version && b"89abAB".contains(&digits[UUID_VARIANT]))
}

/// An ISBN's characters, without the hyphens and spaces that may stand anywhere in it.
fn isbn_marks(text: &str) -> Vec<char> {
    text.chars().filter(|found| *found != '-' && !found.is_ascii_whitespace()).collect()
}

fn is_isbn10(text: &str) -> bool {
    let marks = isbn_marks(text);
    let value = |(mark, place): (&char, u32)| match mark {
        'X' if place == 10 => Some(10 * place),
        _ => Some(mark.to_digit(10)? * place),
    };
    marks.len() == 10 && marks.iter().zip(1..).map(value).sum::<Option<u32>>().is_some_and(|sum| sum % 11 == 0)
}

fn is_isbn13(text: &str) -> bool {
    let marks = isbn_marks(text);
    let weighted = marks.iter().zip([1, 3].into_iter().cycle()).map(|(mark, weight)| Some(mark.to_digit(10)? * weight));
    marks.len() == 13 && weighted.sum::<Option<u32>>().is_some_and(|sum| sum % 10 == 0)
}

/// Anything but digits is ignored.
fn is_card_number(text: &str) -> bool {
    /// Each length of a number, with the starts that card issuers use for it.
    const ISSUERS: [(usize, &[&str]); 4] = [
        (13, &["4"]),
        (14, &["300", "301", "302", "303", "304", "305", "36", "38"]),
        (15, &["34", "37", "1800", "2131"]),
        (16, &["35", "4", "51", "52", "53", "54", "55", "6011", "65"]),
    ];
    let digits: String = text.chars().filter(char::is_ascii_digit).collect();
    let is_issued = ISSUERS
        .iter()
        .any(|(length, starts)| digits.len() == *length && starts.iter().any(|start| digits.starts_with(start)));
    is_issued && passes_luhn_check(&digits)
}

/// Every second digit from the right is doubled, and the digits of the results must add up to a multiple of ten.
fn passes_luhn_check(digits: &str) -> bool {
    let mut sum = 0;
    for (digit, weight) in digits.bytes().rev().zip([1, 2].into_iter().cycle()) {
        let product = u32::from(digit - b'0') * weight;
        sum += product / 10 + product % 10;
    }
    sum % 10 == 0
}

fn is_hex_color(text: &str) -> bool {
    let digits = text.strip_prefix('#').unwrap_or(text);
    is_hex(digits, 3) || is_hex(digits, 6)
}

fn is_rgb(text: &str) -> bool {
    let Some(inside) = text.strip_prefix("rgb(").and_then(|rest| rest.strip_suffix(')')) else { return false };
    let is_channel = |channel: &str| channel.parse::<u8>().is_ok_and(|value| value.to_string() == channel);
    inside.split(',').count() == 3 && inside.split(',').map(str::trim_ascii).all(is_channel)
}
