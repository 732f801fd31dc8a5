//! URLs, IP addresses and CIDR ranges, as in urls.go, ip.go and cidr.go of k8s.io/apiserver's pkg/cel/library.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use super::value::{Evaluated, Key, KeyedValue, Val, error, parsed, worded_error};
use crate::crd::Kubernetes;
use crate::server::cel::refusal::quoted;
use crate::server::formats::url::Url;
use crate::server::go_text;
use crate::server::switch::Switch;
use crate::text::data::Text;

/// What Go's `net/url` escapes in a path.
const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~')
    .remove(b'$')
    .remove(b'&')
    .remove(b'+')
    .remove(b',')
    .remove(b'/')
    .remove(b':')
    .remove(b';')
    .remove(b'=')
    .remove(b'@');

/// What Go's `validEncoded` does not let stand in a path that is already escaped.
const REFUSED_IN_PATH: &AsciiSet = &ESCAPED_IN_PATH
    .remove(b'!')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')')
    .remove(b'*')
    .remove(b'[')
    .remove(b']')
    .remove(b'%');

pub fn call<'a>(name: &str, args: &[Val<'a>], kubernetes: Kubernetes) -> Option<Evaluated<Val<'a>>> {
    Some(match (name, args) {
        ("isURL", [Val::String(text)]) => Ok(Val::Bool(Url::of_request(text).is_some())),
        ("url", [Val::String(text)]) => url(text),
        (_, [Val::Url(text)]) => Ok(url_part(name, text)?),
        ("isIP", [Val::String(text)]) => Ok(Val::Bool(ip(text).is_ok())),
        ("isCIDR", [Val::String(text)]) => Ok(Val::Bool(cidr(text).is_ok())),
        ("ip", [Val::String(text)]) => ip(text).map(Val::Ip),
        ("cidr", [Val::String(text)]) => cidr(text).map(|(address, bits)| Val::Cidr(address, bits)),
        ("ip.isCanonical", [Val::String(text)]) => ip(text).map(|address| Val::Bool(address.to_string() == *text)),
        ("family", [Val::Ip(address)]) => Ok(Val::Int(if address.is_ipv4() { 4 } else { 6 })),
        (_, [Val::Ip(address)]) => Ok(Val::Bool(is_of_class(name, *address)?)),
        ("ip", [Val::Cidr(address, _)]) => Ok(Val::Ip(*address)),
        ("prefixLength", [Val::Cidr(_, bits)]) => Ok(Val::Int((*bits).into())),
        ("masked", &[Val::Cidr(address, bits)]) => Ok(Val::Cidr(masked(address, bits), bits)),
        ("containsIP" | "containsCIDR", &[Val::Cidr(network, bits), ref inner]) => {
            let inner = match (name, inner) {
                ("containsIP", Val::Ip(address)) => Ok((*address, u8::MAX)),
                ("containsIP", Val::String(text)) => ip(text).map(|address| (address, u8::MAX)),
                ("containsCIDR", Val::Cidr(address, bits)) => Ok((*address, *bits)),
                ("containsCIDR", Val::String(text)) => cidr(text),
                _ => return None,
            };
            let is_masked = name == "containsIP" || kubernetes.has(Switch::CelInnerRanges);
            inner.map(|(address, fixed)| {
                let start = if is_masked { masked(address, bits) } else { address };
                Val::Bool(fixed >= bits && start == masked(network, bits))
            })
        }
        _ => return None,
    })
}

fn ip(text: &str) -> Evaluated<IpAddr> {
    // An IPv4 address in IPv6 form is refused.
    parsed(text.parse().ok().filter(|address: &IpAddr| address.to_canonical() == *address), text, "an IP address")
}

fn cidr(text: &str) -> Evaluated<(IpAddr, u8)> {
    let range = text.split_once('/').and_then(|(address, digits)| {
        let address = ip(address).ok()?;
        let width = if address.is_ipv4() { 32 } else { 128 };
        // A sign or a leading zero is refused.
        let bits = digits.parse::<u8>().ok().filter(|bits| bits.to_string() == digits)?;
        (bits <= width).then_some((address, bits))
    });
    parsed(range, text, "a CIDR range")
}

fn masked(address: IpAddr, bits: u8) -> IpAddr {
    match address {
        IpAddr::V4(address) => (address & Ipv4Addr::from(!u32::MAX.unbounded_shr(bits.into()))).into(),
        IpAddr::V6(address) => (address & Ipv6Addr::from(!u128::MAX.unbounded_shr(bits.into()))).into(),
    }
}

fn is_link_local_unicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

/// As the methods of Go's `netip.Addr` with the same names.
fn is_of_class(test: &str, address: IpAddr) -> Option<bool> {
    Some(match (test, address) {
        ("isUnspecified", _) => address.is_unspecified(),
        ("isLoopback", _) => address.is_loopback(),
        ("isLinkLocalUnicast", _) => is_link_local_unicast(address),
        ("isLinkLocalMulticast", IpAddr::V4(address)) => matches!(address.octets(), [224, 0, 0, _]),
        ("isLinkLocalMulticast", IpAddr::V6(address)) => address.segments()[0] & 0xff0f == 0xff02,
        ("isGlobalUnicast", _) => {
            let is_local = address.is_unspecified() || address.is_loopback() || is_link_local_unicast(address);
            !is_local && !address.is_multicast() && address != Ipv4Addr::BROADCAST
        }
        _ => return None,
    })
}

fn url_part<'a>(getter: &str, text: &str) -> Option<Val<'a>> {
    let url = Url::with_fragment(text)?;
    let host = decoded_text(url.host)?;
    let with_port = host.rsplit_once(':').filter(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit()));
    let (hostname, port) = with_port.unwrap_or((&host, ""));
    Some(match getter {
        "getScheme" => Val::string(url.scheme.to_ascii_lowercase()),
        "getHost" => Val::string(&host),
        "getHostname" => {
            Val::string(hostname.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(hostname))
        }
        "getPort" => Val::string(port),
        "getEscapedPath" => Val::string(escaped_path(url.path)),
        "getQuery" => query(url.query),
        _ => return None,
    })
}

/// `None` if a `%` is not followed by two hexadecimal digits, which Go refuses.
fn decoded_text(text: &str) -> Option<String> {
    let has_digits = |rest: &str| rest.as_bytes().get(..2).is_some_and(|pair| pair.iter().all(u8::is_ascii_hexdigit));
    text.split('%').skip(1).all(has_digits).then(|| percent_decode_str(text).decode_utf8_lossy().into_owned())
}

/// A path is kept as written if it can be, and else encoded afresh.
fn escaped_path(path: &str) -> String {
    if percent_encode(path.as_bytes(), REFUSED_IN_PATH).to_string() == path {
        return path.to_owned();
    }
    let bytes: Vec<u8> = percent_decode_str(path).collect();
    percent_encode(&bytes, ESCAPED_IN_PATH).to_string()
}

/// A pair that cannot be read is left out.
fn query<'a>(text: &str) -> Val<'a> {
    let mut values: BTreeMap<String, Vec<Val>> = BTreeMap::new();
    for pair in text.replace('+', " ").split('&').filter(|pair| !pair.is_empty() && !pair.contains(';')) {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        if let Some((key, value)) = decoded_text(key).zip(decoded_text(value)) {
            values.entry(key).or_default().push(Val::string(value));
        }
    }
    let mut entries = BTreeMap::new();
    for (key, values) in values {
        entries.insert(Key::String((&key).into()), KeyedValue { key: Val::string(key), value: Val::list(values) });
    }
    Val::map(entries)
}

fn url<'a>(text: &Text) -> Evaluated<Val<'a>> {
    if Url::of_request(text).and(Url::with_fragment(text)).is_some() {
        return Ok(Val::Url(text.clone()));
    }
    let ours = format!("{} is not a URL", quoted(text));
    let reason = match text.as_str() {
        "" => "empty url",
        _ if !text.contains(':') && !text.starts_with('/') && !text.contains(char::is_control) => {
            "invalid URI for request"
        }
        _ => return error(ours),
    };
    worded_error(
        ours,
        format!("URL parse error during conversion from string: parse {}: {reason}", go_text::quote(text)),
    )
}
