//! URLs, IP addresses and CIDR ranges.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::value::{Key, Outcome, Val, parsed};
use crate::server::formats::url::Url;

pub fn call<'a>(name: &str, args: &[Val<'a>]) -> Option<Outcome<Val<'a>>> {
    Some(match (name, args) {
        ("isURL", [Val::String(text)]) => Ok(Val::Bool(Url::of_request(text).is_some())),
        ("url", [Val::String(text)]) => {
            parsed(Url::of_request(text).and(Url::with_fragment(text)), text, "a URL").map(|_| Val::Url(text.clone()))
        }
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
            inner.map(|(address, fixed)| Val::Bool(fixed >= bits && masked(address, bits) == masked(network, bits)))
        }
        _ => return None,
    })
}

fn ip(text: &str) -> Outcome<IpAddr> {
    // An IPv4 address in IPv6 form is refused.
    parsed(text.parse().ok().filter(|address: &IpAddr| address.to_canonical() == *address), text, "an IP address")
}

fn cidr(text: &str) -> Outcome<(IpAddr, u8)> {
    let range = text.split_once('/').and_then(|(address, digits)| {
        let (address, bits) = (ip(address).ok()?, digits.parse::<u8>().ok()?);
        (bits.to_string() == digits && bits <= if address.is_ipv4() { 32 } else { 128 }).then_some((address, bits))
    });
    parsed(range, text, "a CIDR range")
}

fn masked(address: IpAddr, bits: u8) -> IpAddr {
    match address {
        IpAddr::V4(address) => (address & Ipv4Addr::from(!u32::MAX.unbounded_shr(bits.into()))).into(),
        IpAddr::V6(address) => (address & Ipv6Addr::from(!u128::MAX.unbounded_shr(bits.into()))).into(),
    }
}

fn is_of_class(test: &str, address: IpAddr) -> Option<bool> {
    let (is_link_local, is_local_multicast, is_broadcast) = match address {
        IpAddr::V4(it) => (it.is_link_local(), matches!(it.octets(), [224, 0, 0, _]), it.is_broadcast()),
        IpAddr::V6(it) => (it.is_unicast_link_local(), it.segments()[0] & 0xff0f == 0xff02, false),
    };
    Some(match test {
        "isUnspecified" => address.is_unspecified(),
        "isLoopback" => address.is_loopback(),
        "isLinkLocalUnicast" => is_link_local,
        "isLinkLocalMulticast" => is_local_multicast,
        "isGlobalUnicast" => {
            !(address.is_unspecified()
                || address.is_loopback()
                || address.is_multicast()
                || is_link_local
                || is_broadcast)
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
        "getEscapedPath" => Val::string(escaped_path(url.path)?),
        "getQuery" => query(url.query),
        _ => return None,
    })
}

fn decoded(text: &str) -> Option<Vec<u8>> {
    let mut parts = text.split('%');
    let mut bytes = Vec::from(parts.next()?);
    for part in parts {
        let (digits, rest) = part.split_at_checked(2).filter(|_| !part.starts_with('+'))?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    Some(bytes)
}

fn decoded_text(text: &str) -> Option<String> {
    decoded(text).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// A path is kept as written if it can be, and else encoded afresh.
fn escaped_path(path: &str) -> Option<String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~$&+,/:;=@".contains(&byte);
    if path.bytes().all(|byte| is_plain(byte) || b"!'()*[]%".contains(&byte)) {
        return Some(path.to_owned());
    }
    let escape = |byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") };
    Some(decoded(path)?.into_iter().map(escape).collect())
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
    let entry = |(key, values): (String, _)| (Key::String((&key).into()), (Val::string(key), Val::list(values)));
    Val::map(values.into_iter().map(entry).collect())
}
