//! Semantic versions.

use std::rc::Rc;

use super::quantity::comparison;
use super::value::{Outcome, Val, parsed};

/// The fields are in the order that versions are compared in. Build metadata does not count.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    numbers: [u64; 3],
    is_release: bool,
    pre_release: Vec<Label>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    Number(u64),
    Word(String),
}

pub fn call<'a>(name: &str, args: &[Val<'a>]) -> Option<Outcome<Val<'a>>> {
    Some(match (name, args) {
        ("semver" | "isSemver", [Val::String(text), option @ ..]) => {
            let version = match option {
                [] | [Val::Bool(false)] => Version::parse(text),
                [Val::Bool(true)] => normalized(text).and_then(|text| Version::parse(&text)),
                _ => return None,
            };
            match name {
                "isSemver" => Ok(Val::Bool(version.is_some())),
                _ => parsed(version, text, "a semantic version").map(|version| Val::Version(Rc::new(version))),
            }
        }
        (_, [Val::Version(version)]) => {
            let position = ["major", "minor", "patch"].iter().position(|part| *part == name)?;
            Ok(Val::Int(version.numbers[position].cast_signed()))
        }
        (_, [Val::Version(left), Val::Version(right)]) => Ok(comparison(name, left.cmp(right))?),
        _ => return None,
    })
}

fn number(digits: &str) -> Option<u64> {
    digits.parse().ok().filter(|number: &u64| number.to_string() == digits)
}

fn is_word(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

/// Without a `v` or leading zeros, and with all three numbers.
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

impl Version {
    fn parse(text: &str) -> Option<Version> {
        let (text, build) = text.split_once('+').map_or((text, None), |(text, build)| (text, Some(build)));
        let (core, labels) = text.split_once('-').map_or((text, None), |(core, labels)| (core, Some(labels)));
        let label = |word: &str| match word.bytes().all(|byte| byte.is_ascii_digit()) {
            true => number(word).map(Label::Number),
            false => is_word(word).then(|| Label::Word(word.to_owned())),
        };
        let version = Version {
            numbers: core.split('.').map(number).collect::<Option<Vec<_>>>()?.try_into().ok()?,
            is_release: labels.is_none(),
            pre_release: labels.iter().flat_map(|labels| labels.split('.')).map(label).collect::<Option<_>>()?,
        };
        build.is_none_or(|build| build.split('.').all(is_word)).then_some(version)
    }

    /// Roughly, in bytes.
    pub fn length(&self) -> usize {
        self.pre_release.iter().map(|label| if let Label::Word(word) = label { word.len() } else { 1 }).sum()
    }
}
