//! URLs as Go's net/url takes them. The parts stay percent-encoded.

use std::net::Ipv6Addr;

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
    /// An absolute URL or an absolute path, in which `#` is nothing special.
    pub fn of_request(text: &'a str) -> Option<Url<'a>> {
        if text.bytes().any(|byte| byte.is_ascii_control()) {
            return None;
        }
        let is_scheme =
            |scheme: &str| scheme.starts_with(|first: char| first.is_ascii_alphabetic()) && holds_only(scheme, "+-.");
        let (scheme, rest) = text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", text));
        let (mut path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut url = Url { scheme, query, ..Url::default() };
        if !path.starts_with('/') {
            return (!scheme.is_empty() || text == "*").then_some(url);
        }
        if let Some(after) = path.strip_prefix("//").filter(|_| !scheme.is_empty()) {
            let authority;
            (authority, path) = after.split_at(after.find('/').unwrap_or(after.len()));
            let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
            (url.has_user, url.host) = (authority.contains('@'), host);
            if !(holds_only(user, "-._:~!$&'()*+,;=%@") && escapes_are(user, |_| true) && is_host(host)) {
                return None;
            }
        }
        escapes_are(path, |_| true).then_some(Url { path, ..url })
    }

    /// The same, with an optional fragment.
    pub fn with_fragment(text: &'a str) -> Option<Url<'a>> {
        let (rest, fragment) = text.split_once('#').unwrap_or((text, ""));
        Url::of_request(rest).filter(|_| escapes_are(fragment, |_| true)).map(|url| Url { fragment, ..url })
    }
}

fn is_host(host: &str) -> bool {
    let is_port = |port: &str| port.bytes().all(|byte| byte.is_ascii_digit());
    if let Some((_, literal)) = host.rsplit_once('[') {
        let Some((address, after)) = literal.rsplit_once(']') else { return false };
        let address = address.split_once("%25").filter(|(_, zone)| !zone.is_empty()).map_or(address, |parts| parts.0);
        return address.parse::<Ipv6Addr>().is_ok()
            && (after.is_empty() || after.strip_prefix(':').is_some_and(is_port));
    }
    host.rsplit_once(':').is_none_or(|(_, port)| is_port(port))
        && host.split(|found: char| !found.is_ascii()).all(|run| holds_only(run, "-._~!$&'()*+,;=:]<>\"%"))
        && escapes_are(host, |byte| !byte.is_ascii() || byte == b'%')
}

fn holds_only(text: &str, punctuation: &str) -> bool {
    text.chars().all(|found| found.is_ascii_alphanumeric() || punctuation.contains(found))
}

fn escapes_are(text: &str, allowed: fn(u8) -> bool) -> bool {
    text.split('%').skip(1).all(|after| {
        let digits = after.get(..2).filter(|digits| !digits.starts_with('+'));
        digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()).is_some_and(allowed)
    })
}
