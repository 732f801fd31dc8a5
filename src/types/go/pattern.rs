//! Patterns with `...` in them, such as `./api/...` and `example.com/m/.../v1`.

const WILDCARD: &str = "...";

/// A pattern in which `...` stands for any text, slashes included.
pub struct Wildcard {
    text: String,
    /// Where the first `...` is.
    first: usize,
}

impl Wildcard {
    /// `None` if the pattern names a single package.
    pub fn parse(pattern: &str) -> Option<Wildcard> {
        let text = pattern.replace(std::path::MAIN_SEPARATOR, "/").trim_end_matches('/').to_owned();
        Some(Wildcard { first: text.find(WILDCARD)?, text })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The path that every match is at or below: `./api` for both `./api/...` and `./api/v1...`.
    pub fn stem(&self) -> &str {
        match self.text[..self.first].rsplit_once('/') {
            Some(("", _)) => "/",
            Some((stem, _)) => stem,
            None => "",
        }
    }

    /// Whether it matches all that is below its stem.
    pub fn is_whole_tree(&self) -> bool {
        self.text[self.stem().len()..].trim_start_matches('/') == WILDCARD
    }

    /// Whether a package of the module with this path could match, as Go's `pkgpattern.TreeCanMatchPattern`.
    pub fn may_match_in(&self, module: &str) -> bool {
        let literal = &self.text[..self.first];
        module.starts_with(literal) || literal.strip_prefix(module).is_some_and(|rest| rest.starts_with('/'))
    }

    /// As Go's `pkgpattern.MatchPattern`, where `net/...` also matches `net` itself.
    pub fn matches(&self, path: &str) -> bool {
        let without_tail = self.text.strip_suffix("/...");
        self.is_whole_tree() && path == self.stem()
            || matches_exactly(&self.text, path)
            || without_tail.is_some_and(|pattern| matches_exactly(pattern, path))
    }
}

fn matches_exactly(pattern: &str, path: &str) -> bool {
    let mut literals = pattern.split(WILDCARD).collect::<Vec<_>>().into_iter();
    let Some(mut rest) = literals.next().and_then(|start| path.strip_prefix(start)) else { return false };
    let Some(end) = literals.next_back() else { return rest.is_empty() };
    // Taking the first occurrence of each part leaves the most room for those after it.
    for literal in literals {
        match rest.split_once(literal) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(end)
}
