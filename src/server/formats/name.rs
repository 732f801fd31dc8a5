//! The kinds of name that Kubernetes tells apart.

use super::name_wording as wording;
use crate::crd::Kubernetes;

/// A kind of name: its test, and what it takes, as a phrase.
#[derive(Clone, Copy)]
pub struct Name {
    pub accepts: fn(&str) -> bool,
    pub takes: &'static str,
    /// What a server says of a text, which is nothing if it takes that.
    pub complaints: fn(&str, Kubernetes) -> Vec<String>,
}

pub const LONGEST_LABEL: usize = 63;
pub const LONGEST_SUBDOMAIN: usize = 253;

/// RFC 1123.
pub const LABEL: Name = Name {
    accepts: |text| text.len() <= LONGEST_LABEL && is_dns_word(text),
    takes: "up to 63 lower-case letters, digits and inner hyphens",
    complaints: wording::label,
};

/// RFC 1035.
pub const LETTER_LABEL: Name = Name {
    accepts: |text| (LABEL.accepts)(text) && text.starts_with(|first: char| first.is_ascii_lowercase()),
    takes: "up to 63 lower-case letters, digits and inner hyphens, starting with a letter",
    complaints: wording::letter_label,
};

pub const KIND: Name = Name {
    accepts: |text| (LETTER_LABEL.accepts)(&text.to_lowercase()),
    takes: "up to 63 letters, digits and inner hyphens, starting with a letter",
    complaints: wording::kind,
};

pub const SUBDOMAIN: Name = Name {
    accepts: |text| text.len() <= LONGEST_SUBDOMAIN && text.split('.').all(is_dns_word),
    takes: "up to 253 lower-case letters, digits, inner hyphens and inner dots",
    complaints: wording::subdomain,
};

/// The key of a label or annotation, or a finalizer.
pub const QUALIFIED: Name = Name {
    accepts: |text| {
        let (domain, name) = text.split_once('/').map_or((None, text), |(domain, name)| (Some(domain), name));
        domain.is_none_or(SUBDOMAIN.accepts) && !name.is_empty() && (LABEL_VALUE.accepts)(name)
    },
    takes: "an optional DOMAIN/ and then up to 63 letters, digits and inner `-`, `_` and `.`",
    complaints: wording::qualified,
};

pub const LABEL_VALUE: Name = Name {
    accepts: |text| text.is_empty() || text.len() <= LONGEST_LABEL && is_label_word(text),
    takes: "up to 63 letters, digits and inner `-`, `_` and `.`",
    complaints: wording::label_value,
};

pub const PATH_SEGMENT: Name = Name {
    accepts: |text| !matches!(text, "." | "..") && !text.contains(['/', '%']),
    takes: "no `/` or `%`, and something other than `.` and `..`",
    complaints: wording::path_segment,
};

pub const PATH_SEGMENT_PREFIX: Name = Name {
    accepts: |text| !text.contains(['/', '%']),
    takes: "no `/` or `%`",
    complaints: wording::path_segment_prefix,
};

pub(super) fn is_label_word(text: &str) -> bool {
    is_word(text, u8::is_ascii_alphanumeric, b"-_.")
}

pub(super) fn is_dns_word(text: &str) -> bool {
    is_word(text, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(), b"-")
}

/// Whether the text starts and ends with bytes that may stand `anywhere`, and has only those and `inside` between.
fn is_word(text: &str, anywhere: fn(&u8) -> bool, inside: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(anywhere)
        && bytes.last().is_some_and(anywhere)
        && bytes.iter().all(|byte| anywhere(byte) || inside.contains(byte))
}
