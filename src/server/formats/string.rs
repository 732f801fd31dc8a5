//! The string formats that the API server knows, each as lax or as strict as it is there.

use std::net::Ipv6Addr;

use super::url::Url;
use super::{name, pattern};

pub struct Format {
    pub name: &'static str,
    pub accepts: fn(&str) -> bool,
    /// Kubernetes 1.34 holds defaults to its newest formats, but not yet resources.
    pub only_in_defaults: bool,
}

const fn format(name: &'static str, accepts: fn(&str) -> bool) -> Format {
    Format { name, accepts, only_in_defaults: false }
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
    format("uuid3", |text| uuid_digits(text).is_some_and(|digits| digits[12] == b'3')),
    format("uuid4", |text| is_rfc_uuid(text, b'4')),
    format("uuid5", |text| is_rfc_uuid(text, b'5')),
    format("bsonobjectid", |text| is_hex(text, 24)),
    format("isbn", |text| is_isbn(text, 10) || is_isbn(text, 13)),
    format("isbn10", |text| is_isbn(text, 10)),
    format("isbn13", |text| is_isbn(text, 13)),
    format("creditcard", is_card_number),
    format("ssn", |text| has_layout(&text.replace(' ', "-"), "000-00-0000")),
    format("hexcolor", |text| [3, 6].iter().any(|length| is_hex(text.strip_prefix('#').unwrap_or(text), *length))),
    format("rgbcolor", is_rgb),
    Format { only_in_defaults: true, ..format("k8s-short-name", name::LABEL.accepts) },
    Format { only_in_defaults: true, ..format("k8s-long-name", name::SUBDOMAIN.accepts) },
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
        && text.bytes().zip(layout.bytes()).all(|(byte, slot)| byte == slot || slot == b'0' && byte.is_ascii_digit())
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_date(text: &str) -> bool {
    if !has_layout(text, "0000-00-00") {
        return false;
    }
    let [year, month, day] = [&text[..4], &text[5..7], &text[8..]].map(|digits| digits.parse().unwrap_or(0_u32));
    let days = match month {
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    };
    (1..=days).contains(&day)
}

/// Any character may stand before the fraction, and whatever follows a second `T` is not looked at.
pub fn is_date_time(text: &str) -> bool {
    let mut parts = text.split(['T', 't']);
    let (Some(date), Some(time)) = (parts.next(), parts.next()) else { return false };
    let without_offset = || {
        let (before, offset) = time.split_at_checked(time.len().checked_sub(5)?)?;
        before.strip_suffix(['+', '-']).filter(|_| has_layout(offset, "00:00"))
    };
    let local = time.strip_suffix(['Z', 'z']).or_else(without_offset);
    let Some((clock, fraction)) = local.and_then(|local| local.split_at_checked(8)) else { return false };
    is_date(date)
        && has_layout(clock, "00:00:00")
        && (&clock[..2] <= "23" && &clock[3..5] <= "59" && &clock[6..] <= "59")
        && (fraction.is_empty() || fraction.strip_prefix(|first| first != '\n').is_some_and(is_digits))
}

/// Go's `1h30m`, or any text with a count and a unit somewhere in it, such as `3 days`.
fn is_duration(text: &str) -> bool {
    const WORDS: [&str; 8] = ["nano", "micro", "milli", "sec", "min", "hour", "day", "week"];
    const SYMBOLS: [&str; 11] = ["ns", "us", "µs", "ms", "s", "m", "h", "hr", "d", "w", "wk"];
    let (mut rest, mut has_unit) = (text, false);
    while let Some(start) = rest.find(|found: char| found.is_ascii_digit()) {
        let after = rest[start..].trim_start_matches(|found: char| found.is_ascii_digit());
        let count = &rest[start..rest.len() - after.len()];
        let spaced = after.trim_ascii_start();
        rest = spaced.trim_start_matches(|found: char| found.is_ascii_alphabetic() || found == 'µ');
        let unit = spaced[..spaced.len() - rest.len()].to_ascii_lowercase();
        if !unit.is_empty() && count.parse::<i64>().is_err() {
            has_unit = false;
            break;
        }
        has_unit |= SYMBOLS.contains(&unit.as_str()) || WORDS.iter().any(|word| unit.starts_with(word));
    }
    has_unit || fits(r"^[-+]?(0|((\d{1,18}(\.\d*)?|\.\d+)([nuµμm]?s|m|h))+)$", text)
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
    let plain = text.split(':').map(|group| match group.trim_start_matches('0') {
        _ if is_quad(group) => "0.0.0.0",
        "" if !group.is_empty() => "0",
        _ if group.contains('.') => group,
        trimmed => trimmed,
    });
    plain.collect::<Vec<_>>().join(":").parse::<Ipv6Addr>().ok().map(|_| 128)
}

fn is_cidr(text: &str) -> bool {
    let Some((address, prefix)) = text.split_once('/') else { return false };
    is_digits(prefix) && address_bits(address).zip(prefix.parse::<u8>().ok()).is_some_and(|(bits, used)| used <= bits)
}

fn is_mac(text: &str) -> bool {
    [(':', 2), ('-', 2), ('.', 4)].into_iter().any(|(separator, width)| {
        text.split(separator).all(|group| is_hex(group, width))
            && [12, 16, 40].contains(&(text.split(separator).count() * width))
    })
}

/// Each of a UUID's hyphens is optional.
fn uuid_digits(text: &str) -> Option<Vec<u8>> {
    let (mut rest, mut digits) = (text, Vec::new());
    for length in [8, 4, 4, 4, 12] {
        let group;
        (group, rest) = rest.split_at_checked(length).filter(|(group, _)| is_hex(group, length))?;
        digits.extend(group.bytes());
        rest = rest.strip_prefix('-').filter(|_| length != 12).unwrap_or(rest);
    }
    rest.is_empty().then_some(digits)
}

fn is_rfc_uuid(text: &str, version: u8) -> bool {
    uuid_digits(text).is_some_and(|digits| digits[12] == version && b"89abAB".contains(&digits[16]))
}

fn is_isbn(text: &str, length: usize) -> bool {
    let marks = text.chars().filter(|found| *found != '-' && !found.is_ascii_whitespace());
    let value =
        |(place, mark): (usize, char)| mark.to_digit(10).or((mark == 'X' && place == 9 && length == 10).then_some(10));
    let Some(digits) = marks.enumerate().map(value).collect::<Option<Vec<u32>>>() else { return false };
    let weighted =
        |weight: fn(u32) -> u32| digits.iter().zip(0..).map(|(digit, place)| digit * weight(place)).sum::<u32>();
    digits.len() == length
        && if length == 10 {
            weighted(|place| place + 1) % 11 == 0
        } else {
            weighted(|place| 1 + place % 2 * 2) % 10 == 0
        }
}

fn is_card_number(text: &str) -> bool {
    const ISSUERS: [(usize, &str); 4] = [
        (13, "4"),
        (14, "300 301 302 303 304 305 36 38"),
        (15, "34 37 1800 2131"),
        (16, "35 4 51 52 53 54 55 6011 65"),
    ];
    let digits: String = text.chars().filter(char::is_ascii_digit).collect();
    let is_issued = |(length, prefixes): &(usize, &str)| {
        digits.len() == *length && prefixes.split(' ').any(|prefix| digits.starts_with(prefix))
    };
    let luhn = digits.bytes().rev().zip([1, 2].into_iter().cycle()).map(|(digit, weight)| (digit - b'0') * weight);
    ISSUERS.iter().any(is_issued) && luhn.map(|product| product / 10 + product % 10).sum::<u8>() % 10 == 0
}

fn is_rgb(text: &str) -> bool {
    let Some(inside) = text.strip_prefix("rgb(").and_then(|rest| rest.strip_suffix(')')) else { return false };
    let is_channel = |channel: &str| channel.parse::<u8>().is_ok_and(|value| value.to_string() == channel);
    inside.split(',').count() == 3 && inside.split(',').map(str::trim_ascii).all(is_channel)
}
