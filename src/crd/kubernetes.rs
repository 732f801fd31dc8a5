//! The Kubernetes versions that are built in, and the user's choice among them.

use std::fmt;

use crate::text::diagnostic::{Diagnostic, Result};

/// The minor and patch number of the k8s.io/api and k8s.io/apimachinery modules that each is read from.
pub const MODULES: &[(u8, u8)] =
    &[(29, 15), (30, 14), (31, 14), (32, 13), (33, 13), (34, 13), (35, 12), (36, 8), (37, 4), (38, 0)];

/// A Kubernetes version, by its minor number. The default is the newest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kubernetes(pub u8);

impl Kubernetes {
    pub const OLDEST: Kubernetes = Kubernetes(MODULES[0].0);
    pub const NEWEST: Kubernetes = Kubernetes(MODULES[MODULES.len() - 1].0);
    /// Upstream supports three versions at a time.
    const OLDEST_SUPPORTED: Kubernetes = Kubernetes(Kubernetes::NEWEST.0 - 2);

    pub fn all() -> impl DoubleEndedIterator<Item = Kubernetes> + Clone {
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

    /// Names some versions, which must be in order, with each run of three or more shortened: `1.29, 1.31 to 1.35`.
    pub fn list(versions: &[Kubernetes]) -> String {
        let mut parts = Vec::new();
        for run in versions.chunk_by(|earlier, later| earlier.0 + 1 == later.0) {
            match run {
                [first, _, .., last] => parts.push(format!("{first} to {last}")),
                _ => parts.extend(run.iter().map(Kubernetes::to_string)),
            }
        }
        match parts.split_last() {
            Some((last, earlier)) if !earlier.is_empty() => format!("{} and {last}", earlier.join(", ")),
            _ => parts.concat(),
        }
    }
}

impl Default for Kubernetes {
    fn default() -> Kubernetes {
        Kubernetes::NEWEST
    }
}

impl fmt::Display for Kubernetes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "1.{}", self.0)
    }
}

/// What the user said about their clusters. It decides the upstream types and the API servers that judge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum KubernetesChoice {
    /// The supported servers judge, and upstream types are those of any version, the newest first.
    #[default]
    Unchosen,
    One(Kubernetes),
    Range {
        oldest: Kubernetes,
        newest: Kubernetes,
    },
}

/// As a project file pins it.
impl fmt::Display for KubernetesChoice {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.servers()[..] {
            [oldest, .., newest] => write!(formatter, "{oldest}-{newest}"),
            _ => self.newest().unwrap_or_default().fmt(formatter),
        }
    }
}

impl KubernetesChoice {
    /// Reads `1.34`, `1.30-1.37`, or `all` for every version that is built in.
    pub fn parse(text: &str) -> Result<KubernetesChoice> {
        if text == "all" {
            return Ok(KubernetesChoice::Range { oldest: Kubernetes::OLDEST, newest: Kubernetes::NEWEST });
        }
        let Some((oldest, newest)) = text.split_once('-') else {
            return Kubernetes::parse(text).map(KubernetesChoice::One);
        };
        let oldest = Kubernetes::parse(oldest.trim())?;
        if !newest.trim().trim_start_matches('v').starts_with("1.") {
            // This is most likely what `kubectl version` prints for a managed cluster, as in v1.31.4-eks-2d5f260.
            let error = Diagnostic::error(format!("`{text}` is not a Kubernetes version or a range of them"));
            return Err(error.help(format!("write `{oldest}`, or a range such as `{oldest}-{}`", Kubernetes::NEWEST)));
        }
        let newest = Kubernetes::parse(newest.trim())?;
        if newest < oldest {
            let error = Diagnostic::error(format!("the range of Kubernetes versions `{text}` runs backward"));
            return Err(error.help(format!("write `{newest}-{oldest}`")));
        }
        Ok(KubernetesChoice::Range { oldest, newest })
    }

    /// This choice if one was made, and else the other.
    pub fn or(self, other: KubernetesChoice) -> KubernetesChoice {
        if self == KubernetesChoice::Unchosen { other } else { self }
    }

    /// The version to take upstream types from, if one was chosen.
    pub fn newest(self) -> Option<Kubernetes> {
        match self {
            KubernetesChoice::Unchosen => None,
            KubernetesChoice::One(newest) | KubernetesChoice::Range { newest, .. } => Some(newest),
        }
    }

    /// The API servers whose verdicts count, oldest first.
    pub fn servers(self) -> Vec<Kubernetes> {
        let (oldest, newest) = match self {
            KubernetesChoice::Unchosen => (Kubernetes::OLDEST_SUPPORTED, Kubernetes::NEWEST),
            KubernetesChoice::One(only) => (only, only),
            KubernetesChoice::Range { oldest, newest } => (oldest, newest),
        };
        (oldest.0..=newest.0).map(Kubernetes).collect()
    }
}
