//! The Kubernetes versions that are built in.

use std::fmt;

use crate::text::diagnostic::{Diagnostic, Result};

/// The minor and patch number of the k8s.io/api and k8s.io/apimachinery modules that each is read from.
pub const MODULES: &[(u8, u8)] =
    &[(29, 15), (30, 14), (31, 14), (32, 13), (33, 13), (34, 13), (35, 12), (36, 8), (37, 4), (38, 0)];

/// A Kubernetes version, by its minor number. The default is the newest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kubernetes(pub u8);

impl Kubernetes {
    pub fn all() -> impl DoubleEndedIterator<Item = Kubernetes> {
        MODULES.iter().map(|(minor, _)| Kubernetes(*minor))
    }

    /// Reads `1.34`. A leading `v` and a patch number are allowed, and make no difference.
    pub fn parse(text: &str) -> Result<Kubernetes> {
        let numbers: Vec<Option<u8>> =
            text.strip_prefix('v').unwrap_or(text).split('.').map(|part| part.parse().ok()).collect();
        let named = |version: &Kubernetes| match numbers[..] {
            [Some(1), Some(minor)] | [Some(1), Some(minor), Some(_)] => minor == version.0,
            _ => false,
        };
        Kubernetes::all().find(named).ok_or_else(|| {
            let known: Vec<String> = Kubernetes::all().map(|version| version.to_string()).collect();
            Diagnostic::error(format!("Kubernetes version `{text}` is not built in"))
                .help(format!("use one of: {}", known.join(", ")))
        })
    }
}

impl Default for Kubernetes {
    fn default() -> Kubernetes {
        Kubernetes(MODULES[MODULES.len() - 1].0)
    }
}

impl fmt::Display for Kubernetes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "1.{}", self.0)
    }
}
