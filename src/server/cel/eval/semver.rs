//! Semantic versions, as in k8s.io/apiserver's pkg/cel/library/semverlib.go.

use std::rc::Rc;

use semver::{BuildMetadata, Version};

use super::quantity::comparison;
use super::value::{Evaluated, Val, parsed};

pub fn call<'a>(name: &str, args: &[Val<'a>]) -> Option<Evaluated<Val<'a>>> {
    Some(match (name, args) {
        ("semver" | "isSemver", [Val::String(text), should_normalize @ ..]) => {
            let version = match should_normalize {
                [] | [Val::Bool(false)] => parse(text),
                [Val::Bool(true)] => normalized(text).and_then(|text| parse(&text)),
                _ => return None,
            };
            match name {
                "isSemver" => Ok(Val::Bool(version.is_some())),
                _ => parsed(version, text, "a semantic version").map(|version| Val::Version(Rc::new(version))),
            }
        }
        ("major", [Val::Version(version)]) => Ok(Val::Int(version.major.cast_signed())),
        ("minor", [Val::Version(version)]) => Ok(Val::Int(version.minor.cast_signed())),
        ("patch", [Val::Version(version)]) => Ok(Val::Int(version.patch.cast_signed())),
        (_, [Val::Version(left), Val::Version(right)]) => Ok(comparison(name, left.cmp(right))?),
        _ => return None,
    })
}

/// The build metadata is dropped, since no comparison looks at it.
fn parse(text: &str) -> Option<Version> {
    let version = Version::parse(text).ok()?;
    // The server holds a number in the pre-release in 64 bits.
    let is_too_large = |label: &str| label.bytes().all(|byte| byte.is_ascii_digit()) && label.parse::<u64>().is_err();
    if !version.pre.is_empty() && version.pre.split('.').any(is_too_large) {
        return None;
    }
    Some(Version { build: BuildMetadata::EMPTY, ..version })
}

/// Without a `v` or leading zeros, and with all three numbers. As `normalizeAndParse`.
fn normalized(text: &str) -> Option<String> {
    let without_zeros = |part: &str| match part.trim_start_matches('0') {
        rest if part.is_empty() || rest.starts_with(|first: char| first.is_ascii_digit()) => rest.to_owned(),
        _ if part.len() == 1 => part.to_owned(),
        rest => format!("0{rest}"),
    };
    let mut parts: Vec<String> = text.strip_prefix('v').unwrap_or(text).splitn(3, '.').map(without_zeros).collect();
    if parts.len() < 3 && parts.last()?.contains(['+', '-']) {
        return None;
    }
    parts.resize(3, "0".to_owned());
    Some(parts.join("."))
}
