//! The versions of modules and of Go, and their order.

use std::cmp::Ordering;
use std::fmt;

use crate::text::data::Text;

/// A module at one version. It displays as `k8s.io/api@v0.34.0`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Module {
    pub path: Text,
    /// Empty where a `replace` line speaks of every version.
    pub version: Text,
}

impl Module {
    pub fn new(path: &str, version: &str) -> Module {
        Module { path: path.into(), version: version.into() }
    }
}

impl fmt::Display for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.version.as_str() {
            "" => write!(formatter, "{}", self.path),
            version => write!(formatter, "{}@{version}", self.path),
        }
    }
}

/// Reads a module's version. A pseudo-version is a semantic version too.
pub fn semantic(version: &str) -> Option<semver::Version> {
    semver::Version::parse(version.strip_prefix('v')?).ok()
}

/// As in Go, `+incompatible` does not count, and a malformed version is lower than any other.
pub fn compare_versions(left: &str, right: &str) -> Ordering {
    match (semantic(left), semantic(right)) {
        (Some(left), Some(right)) => left.cmp_precedence(&right),
        (left, right) => left.is_some().cmp(&right.is_some()),
    }
}

/// A release of Go 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct GoVersion {
    pub minor: u32,
    patch: u32,
}

impl GoVersion {
    pub const fn first_of(minor: u32) -> GoVersion {
        GoVersion { minor, patch: 0 }
    }

    /// Reads `1.21`, `1.21.3`, `1.21rc1` or `go1.21.3`. A release candidate counts as the first release.
    pub fn parse(text: &str) -> Option<GoVersion> {
        let is_number = |letter: char| letter.is_ascii_digit() || letter == '.';
        let numbers = text.trim_start_matches("go").split(|letter| !is_number(letter)).next()?.strip_prefix("1.")?;
        let (minor, patch) = numbers.split_once('.').unwrap_or((numbers, "0"));
        Some(GoVersion { minor: minor.parse().ok()?, patch: patch.parse().ok()? })
    }
}
