//! URLs as Go's net/url takes them. The parts stay percent-encoded.

use std::net::Ipv6Addr;

use percent_encoding::percent_decode_str;

#[derive(Default)]
pub struct Url<'a> {
    pub scheme: &'a str,
    pub has_user: bool,
    /// With its port.
    pub host: &'a str,
    pub path: &'a str,
    pub query: &'a str,
    pub fragment: &'a str,
}

impl<'a> Url<'a> {
    /// As ParseRequestURI: an absolute URL or an absolute path, in which `#` is nothing special.
    pub fn of_request(text: &'a str) -> Option<Url<'a>> {
        if text.bytes().any(|byte| byte.is_ascii_control()) {
            return None;
        }
        let is_scheme =
            |scheme: &str| scheme.starts_with(|first: char| first.is_ascii_alphabetic()) && holds_only(scheme, "+-.");
        let (scheme, rest) = text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", text));
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut url = Url { scheme, query, ..Url::default() };
        if !path.starts_with('/') {
            // Go does not look into an opaque URL such as `mailto:a`, and takes the `*` of an OPTIONS request.
            return (!scheme.is_empty() || text == "*").then_some(url);
        }
        url.path = path;
        if !scheme.is_empty()
            && let Some(after) = path.strip_prefix("//")
        {
            let (authority, path) = after.split_at(after.find('/').unwrap_or(after.len()));
            let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
            if !is_user(user) || !is_host(host) {
                return None;
            }
            url = Url { has_user: authority.contains('@'), host, path, ..url };
        }
        has_sound_escapes(url.path).then_some(url)
    }

    /// The same, with an optional fragment.
    pub fn with_fragment(text: &'a str) -> Option<Url<'a>> {
        let (rest, fragment) = text.split_once('#').unwrap_or((text, ""));
        if !has_sound_escapes(fragment) {
            return None;
        }
        Some(Url { fragment, ..Url::of_request(rest)? })
    }
}

fn is_user(user: &str) -> bool {
    holds_only(user, "-._:~!$&'()*+,;=%@") && has_sound_escapes(user)
}

fn is_host(host: &str) -> bool {
    let is_port = |port: &str| port.bytes().all(|byte| byte.is_ascii_digit());
    if let Some((_, literal)) = host.rsplit_once('[') {
        let Some((address, after)) = literal.rsplit_once(']') else { return false };
        let address = match address.split_once("%25") {
            Some((without_zone, zone)) if !zone.is_empty() => without_zone,
            _ => address,
        };
        return address.parse::<Ipv6Addr>().is_ok()
            && (after.is_empty() || after.strip_prefix(':').is_some_and(is_port));
    }
    // A host may escape only what is not ASCII, and the percent sign itself.
    let may_be_escaped = |byte: u8| !byte.is_ascii() || byte == b'%';
    host.rsplit_once(':').is_none_or(|(_, port)| is_port(port))
        && host.split(|found: char| !found.is_ascii()).all(|run| holds_only(run, "-._~!$&'()*+,;=:]<>\"%"))
        && escaped_bytes(host).all(|byte| byte.is_some_and(may_be_escaped))
}

fn holds_only(text: &str, punctuation: &str) -> bool {
    text.chars().all(|found| found.is_ascii_alphanumeric() || punctuation.contains(found))
}

fn has_sound_escapes(text: &str) -> bool {
    escaped_bytes(text).all(|byte| byte.is_some())
}

/// The byte that each `%` stands for, or `None` where no two hexadecimal digits follow it.
fn escaped_bytes(text: &str) -> impl Iterator<Item = Option<u8>> {
    text.match_indices('%').map(|(start, _)| {
        // The decoder leaves a malformed escape as the three bytes that it is.
        let decoded: Vec<u8> = percent_decode_str(text.get(start..start + "%00".len())?).collect();
        if let [byte] = decoded[..] { Some(byte) } else { None }
    })
}
