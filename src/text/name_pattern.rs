//! The pattern by which users name CRDs and versions: in `exclude`, `patches`, `allow`, waivers and `--conversion-webhook`.

use std::fmt;

/// `*` stands for any text, as in `*.example.com`. `?` and `[abc]` mean what they do in a glob.
#[derive(Clone, Debug)]
pub struct NamePattern(glob::Pattern);

impl NamePattern {
    pub fn new(text: &str) -> NamePattern {
        // To a glob, two stars are for folders, and a name has none.
        let mut glob = text.to_owned();
        while glob.contains("**") {
            glob = glob.replace("**", "*");
        }
        // What remains to go wrong is a `[` that is never closed, which then stands for itself.
        glob::Pattern::new(&glob).map_or_else(|_| NamePattern::exactly(text), NamePattern)
    }

    pub fn exactly(name: &str) -> NamePattern {
        NamePattern(glob::Pattern::new(&glob::Pattern::escape(name)).expect("every special character is escaped"))
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.matches(name)
    }
}

impl From<String> for NamePattern {
    fn from(text: String) -> NamePattern {
        NamePattern::new(&text)
    }
}

impl fmt::Display for NamePattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
